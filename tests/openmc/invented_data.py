"""Continuous-energy data in OpenMC's format, with made-up numbers under the name of carbon."""

import numpy as np
import openmc.data
from openmc.data import Tabulated1D

ENERGIES = np.geomspace(1e-5, 2e7, 60)


def reaction(mt, barns, particle, energy=None):
    result = openmc.data.Reaction(mt)
    result.xs["294K"] = Tabulated1D(ENERGIES, barns)
    product = openmc.data.Product(particle)
    isotropic = openmc.data.AngleDistribution(ENERGIES[[0, -1]], [openmc.stats.Uniform(-1, 1)] * 2)
    product.distribution = [openmc.data.UncorrelatedAngleEnergy(isotropic, energy)]
    result.products = [product]
    return result


def neutron_data():
    """Elastic scattering, and capture with one photon."""
    data = openmc.data.IncidentNeutron("C12", 6, 12, 0, 11.9, [294 * openmc.data.K_BOLTZMANN])
    data.energy["294K"] = ENERGIES
    data.reactions[2] = reaction(2, np.linspace(5, 2, len(ENERGIES)), "neutron")
    data.reactions[102] = reaction(102, np.linspace(2, 0.3, len(ENERGIES)), "photon",
                                   openmc.data.DiscretePhoton(0, 4e6, 11.9))
    return data


def photon_data():
    data = openmc.data.IncidentPhoton(6)
    energies = np.array([1e2, 1e8])
    # Coherent, incoherent, pairs, photoelectric and its K shell.
    for mt, barns in {502: 0.1, 504: 1.5, 517: 1e-9, 522: 0.5, 534: 0.5}.items():
        data.reactions[mt] = openmc.data.PhotonReaction(mt)
        data.reactions[mt].xs = Tabulated1D(energies, np.full(2, barns))
    for mt in (502, 504):
        data.reactions[mt].scattering_factor = Tabulated1D([0.0, 1e9], [6.0, 6.0])
    data.atomic_relaxation = openmc.data.AtomicRelaxation({"K": 100.0}, {"K": 6.0}, {})
    data.compton_profiles = {"num_electrons": [6.0], "binding_energy": [100.0],
                             "J": [Tabulated1D([0.0, 1.0, 100.0], [0.5, 0.1, 1e-9])]}
    return data


def write_library(folder):
    """Returns the path of its cross_sections.xml."""
    library = openmc.data.DataLibrary()
    for name, data in [("neutron.h5", neutron_data()), ("photon.h5", photon_data())]:
        data.export_to_hdf5(folder / name)
        library.register_file(folder / name)
    library.export_to_xml(folder / "cross_sections.xml")
    return folder / "cross_sections.xml"
