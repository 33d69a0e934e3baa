"""The real OpenMC writes the files that hlog imports, and runs from those that it exports."""

import os
import subprocess

import h5py
import numpy as np
import openmc

import logs
from programs import counts, hlogtool, records_of

PRIMARIES = 2000


def run(source, **settings):
    """Two shells of one invented material. Returns the outer one's flux and its error."""
    groups = openmc.mgxs.EnergyGroups([0, 1e5, 2e7])
    data = openmc.XSdata("stuff", groups)
    data.order = 0
    data.set_total([0.3, 0.5])
    data.set_absorption([0.05, 0.2])
    data.set_scatter_matrix(np.array([[[0.15], [0.1]], [[0], [0.3]]]))
    library = openmc.MGXSLibrary(groups)
    library.add_xsdata(data)
    library.export_to_hdf5("mgxs.h5")
    openmc.reset_auto_ids()
    stuff = openmc.Material()
    stuff.add_macroscopic("stuff")
    stuff.set_density("macro", 1)
    inner, outer = openmc.Sphere(r=2), openmc.Sphere(r=5, boundary_type="vacuum")
    cells = [openmc.Cell(fill=stuff, region=region) for region in (-inner, +inner & -outer)]
    flux = openmc.Tally()
    flux.filters, flux.scores = [openmc.CellFilter(cells[1])], ["flux"]
    model = openmc.Model(
        openmc.Geometry(cells), openmc.Materials([stuff]),
        openmc.Settings(run_mode="fixed source", energy_mode="multi-group", batches=10,
                        particles=PRIMARIES // 10, source=source, **settings),
        openmc.Tallies([flux]))
    model.materials.cross_sections = "mgxs.h5"
    model.export_to_model_xml()
    done = subprocess.run([os.environ["OPENMC"], "--threads", "1"], capture_output=True, text=True,
                          timeout=logs.TIMEOUT, env=dict(os.environ, UCX_TLS="self,sm"))
    assert done.returncode == 0, done.stdout + done.stderr
    with openmc.StatePoint("statepoint.10.h5") as results:
        tally = results.tallies[flux.id]
        return tally.mean.item(), tally.std_dev.item()


def point():
    return openmc.IndependentSource(energy=openmc.stats.Discrete([1e6], [1]))


def test_an_imported_filtered_and_exported_source_runs_as_one_that_h5py_filtered():
    run(point(), surf_source_write={"surface_ids": [1], "max_particles": 10 * PRIMARIES})
    with h5py.File("surface_source.h5") as file, h5py.File("expected.h5", "w") as expected:
        sites = file["source_bank"][:]
        expected["source_bank"] = sites[sites["r"]["z"] > 0]
        expected.attrs.update(file.attrs)
    expected = run(openmc.FileSource("expected.h5"))
    hlogtool("import", "surface_source.h5", "all.hlog", "--histories", PRIMARIES)
    hlogtool("filter", "all.hlog", "upper.hlog", "--where", "r.z > 0")
    for options in [[], ["--as", "openmc"]]:
        hlogtool("export", "upper.hlog", "upper.h5", "--force", *options)
        assert run(openmc.FileSource("upper.h5")) == expected and expected[0] > 0
        assert len(openmc.read_source_file("upper.h5")) == counts("upper.hlog")[0]


def test_a_log_of_particles_runs_per_primary_with_the_strength_that_export_gives():
    names = "ekin x y z ux uy uz time weight".split()
    rows = np.zeros(500, [("history", "u8"), ("pdgcode", "i4")] + [(name, "f4") for name in names])
    rows["history"], rows["pdgcode"] = np.arange(500), [2112, 2212] * 250
    rows["ekin"], rows["ux"], rows["uz"], rows["weight"] = 1, 0.6, 0.8, 1
    np.save("beam.npy", rows)
    hlogtool("import", "beam.npy", "beam.hlog", "--key", "history", "--histories", 1000)
    assert "strength=0.25," in hlogtool("export", "beam.hlog", "beam.h5", "--as", "openmc").stderr
    mean, error = run(openmc.FileSource("beam.h5", strength=0.25))
    whole, its_error = run(point())
    assert abs(mean - whole / 4) < 4 * np.hypot(error, its_error / 4) < 0.2 * mean


def test_tracks_are_those_that_openmc_reads():
    run(point(), track=[(batch, 1, number) for batch in (1, 2, 10) for number in range(1, 13)])
    tracks = openmc.Tracks("tracks.h5")
    hlogtool("import", "tracks.h5", "tracks.hlog")
    states = np.concatenate([part.states for track in tracks for part in track])
    back = records_of("tracks.hlog")
    assert back[list(states.dtype.names)].tolist() == states.tolist()
    assert counts("tracks.hlog") == (len(states), 36)
    assert counts("tracks.hlog", "--batch", 10)[1] == 12
