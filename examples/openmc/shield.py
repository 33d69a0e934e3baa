"""An OpenMC model that needs no nuclear data: a source in three nested spheres.

Its multi-group cross sections are invented, and describe no real material.
"""

import os

import numpy as np
import openmc

GROUPS = 12
EDGES = np.geomspace(1e-2, 2e7, GROUPS + 1)  # eV
RADII = {"fuel": 3.0, "moderator": 8.0, "shield": 14.0}  # cm; the IDs are 1, 2 and 3.


def write_cross_sections(path: str) -> None:
    library = openmc.MGXSLibrary(openmc.mgxs.EnergyGroups(EDGES))
    slowness = np.linspace(0, 1, GROUPS)  # Group 0 is the fastest.
    # A scattered neutron stays in its group, or drops by one or two.
    transfer = 0.5 * np.eye(GROUPS) + 0.3 * np.eye(GROUPS, k=1) + 0.2 * np.eye(GROUPS, k=2)
    transfer /= transfer.sum(axis=1, keepdims=True)
    for name, fast_total, absorbed in [("fuel", 0.25, 0.25), ("moderator", 0.3, 0.03),
                                       ("shield", 0.2, 0.3)]:
        total = fast_total * (1 + slowness)
        data = openmc.XSdata(name, library.energy_groups)
        data.order = 0
        data.set_total(total)
        data.set_absorption(absorbed * total)
        data.set_scatter_matrix(((1 - absorbed) * total[:, None] * transfer)[:, :, None])
        if name == "fuel":
            data.set_fission(0.5 * absorbed * total)
            data.set_nu_fission(1.2 * absorbed * total)
            data.set_chi(transfer[0])
        library.add_xsdata(data)
    library.export_to_hdf5(path)


def model(cross_sections: str = "mgxs.h5") -> openmc.Model:
    """A fixed-source model, with a tally of the flux in each cell. Writes the file if need be."""
    if not os.path.exists(cross_sections):
        write_cross_sections(cross_sections)
    openmc.reset_auto_ids()
    result = openmc.Model()
    result.materials.cross_sections = os.path.abspath(cross_sections)
    spheres = [openmc.Sphere(r=radius) for radius in RADII.values()]
    spheres[-1].boundary_type = "vacuum"
    cells = []
    for name, region in zip(RADII, openmc.model.subdivide(spheres)):
        material = openmc.Material(name=name)
        material.add_macroscopic(name)
        material.set_density("macro", 1.0)
        result.materials.append(material)
        cells.append(openmc.Cell(fill=material, region=region))
    result.geometry = openmc.Geometry(cells)
    result.settings = openmc.Settings(
        energy_mode="multi-group", run_mode="fixed source", particles=2000, batches=20,
        source=openmc.IndependentSource(energy=openmc.stats.Uniform(1e5, 1e7)))
    flux = openmc.Tally(name="flux")
    flux.filters, flux.scores, flux.estimator = [openmc.CellFilter(cells)], ["flux"], "collision"
    result.tallies = [flux]
    return result
