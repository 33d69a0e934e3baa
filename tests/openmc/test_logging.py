"""hlog-openmc against the program openmc."""

import shutil

import h5py
import numpy as np
import openmc
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hlog
from runs import add_tally, current_in, flux_in, refusal, run, start

EIGENVALUE = {"run_mode": "eigenvalue", "inactive": 2, "batches": 5, "generations_per_batch": 2}


def add_weight_windows(model):
    mesh = openmc.RegularMesh.from_domain(model.geometry, (5, 5, 5))
    lower = np.full((5, 5, 5), 0.05)
    lower[2, 2, 2] = 0.5
    model.settings.weight_windows = openmc.WeightWindows(mesh, lower, upper_bound_ratio=3.0)
    model.settings.weight_window_checkpoints = {"collision": True, "surface": True}


def add_strong_sources(model):
    model.settings.source[0].strength = 3e9
    model.settings.source.append(openmc.IndependentSource(
        openmc.stats.Point((5, 0, 0)), energy=openmc.stats.Uniform(1, 9), strength=1e9))
    model.settings.uniform_source_sampling = True


def empty_the_moderator(model):
    model.geometry.get_all_cells()[2].fill = None


@pytest.mark.parametrize("continuous, settings, change", [
    pytest.param(False, {}, None, id="multi-group"),
    pytest.param(False, {"survival_biasing": True}, add_strong_sources, id="weights"),
    pytest.param(False, EIGENVALUE, None, id="eigenvalue"),
    pytest.param(True, {}, empty_the_moderator, id="photons and a void"),
    pytest.param(True, {"cutoff": {"time_neutron": 2e-8}}, add_weight_windows, id="windows"),
])
def test_tallies_are_unchanged_and_the_log_gives_them(make_model, make_continuous, tmp_path,
                                                      continuous, settings, change):
    model = (make_continuous if continuous else make_model)(**settings)
    add_tally(model, "track length", "flux", *model.tallies[0].filters)
    add_tally(model, "current", "current", openmc.SurfaceFilter([1, 2, 3]))
    if change:
        change(model)
    plain = run(model, tmp_path / "plain", program="openmc")
    logged = run(model, tmp_path / "logged")
    for name in plain.mean:
        assert plain.mean[name].any()
        assert_array_equal(logged.mean[name], plain.mean[name])
        assert_array_equal(logged.error[name], plain.error[name])
    assert_array_equal(logged.k, plain.k)
    assert logged.log.count().histories == (3000 if settings is EIGENVALUE else 2000)
    assert_allclose(flux_in(logged.log), plain.mean["flux"], rtol=1e-10)
    assert_allclose(current_in(logged.log), plain.mean["current"], rtol=1e-10)
    tally = logged.log.table("collisions").tally({"cell": [1, 2, 3, 4]}, weight="weight / sigma_t",
                                                 errors="batches")
    assert_allclose(tally.standard_error, plain.error["flux"], rtol=1e-8)
    if continuous:
        collisions = logged.log.table("collisions").read()
        assert set(collisions["pdgcode"]) == {2112, 22, 11}
        assert set(collisions["mt"][collisions["pdgcode"] == 2112]) == {2, 101}


def test_crossings_are_those_of_the_surface_source_which_still_works(make_continuous, tmp_path):
    model = make_continuous(surf_source_write={"surface_ids": [2, 3], "max_particles": 10**5})
    log = run(model, tmp_path, "--surfaces", "2,3", "--cells", "none").log
    with h5py.File(tmp_path / "surface_source.h5") as file:
        bank = file["source_bank"][:]
    rows = log.read(order="key")
    assert len(rows) == len(bank) > 1000 and log.table("collisions").count().records == 0
    for axis in "xyz":
        assert_array_equal(rows[axis], bank["r"][axis])
        assert_array_equal(rows["u" + axis], bank["u"][axis])
    assert_array_equal(rows["ekin"], bank["E"] / 1e6)
    assert_array_equal(rows["time"], bank["time"] * 1e3)
    assert_array_equal(rows["pdgcode"], np.array([2112, 22])[bank["particle"]])
    assert_array_equal(rows["surface"], bank["surf_id"])
    assert set(rows[["surface", "sense", "cell", "next_cell"]].tolist()) == {
        (2, 1, 2, 3), (2, -1, 3, 2), (3, 1, 3, -1)}


def test_a_lattice_in_a_reflective_box(make_model, tmp_path):
    model = make_model()
    fuel, moderator, _ = model.materials
    pin = openmc.Sphere(r=1.0)
    inner = [openmc.Cell(11, fill=fuel, region=-pin), openmc.Cell(12, fill=moderator, region=+pin)]
    lattice = openmc.RectLattice()
    lattice.lower_left, lattice.pitch = (-4.5,) * 3, (3,) * 3
    lattice.universes = np.full((3, 3, 3), openmc.Universe(cells=inner))
    box = openmc.model.RectangularParallelepiped(*[-4.5, 4.5] * 3, boundary_type="reflective")
    model.geometry = openmc.Geometry([openmc.Cell(10, fill=lattice, region=-box)])
    model.tallies[0].filters = [openmc.CellFilter([11, 12])]
    model.settings.particles = 50
    result = run(model, tmp_path, "--cells", "10")
    rows = result.log.table("collisions").read()
    flux = [(rows["weight"] / rows["sigma_t"])[rows["cell"] == id].sum() / 200 for id in (11, 12)]
    assert_allclose(flux, result.mean["flux"], rtol=1e-10)
    assert set(rows[["cell", "material"]].tolist()) == {(11, 1), (12, 2)}
    walls = result.log.read(f"surface != {pin.id}")
    assert len(set(walls["surface"])) == 6
    assert_allclose(np.abs([walls[axis] for axis in "xyz"]).max(axis=0), 4.5)


@pytest.mark.parametrize("settings", [{"particles": 501}, EIGENVALUE], ids=["fixed", "eigenvalue"])
def test_the_digest_is_the_same_on_any_ranks_and_threads(make_model, tmp_path, settings):
    model = make_model(**settings)
    one = run(model, tmp_path / "one").log
    many = run(model, tmp_path / "many", "-s", 2, ranks=2, env={"OMP_SCHEDULE": "dynamic,7"})
    assert many.log.count(rank=1).records > 0 and "OpenMP Threads | 2" in many.output
    assert many.log.digest() == one.digest()
    assert many.log.verify().repeats == 0
    assert_allclose(flux_in(many.log), many.mean["flux"], rtol=1e-10)


def test_an_event_based_model_gives_its_tallies_and_a_notice(make_model, tmp_path):
    model = make_model(event_based=True)
    logged = run(model, tmp_path / "logged")
    assert "event-based mode is turned off" in logged.output
    plain = run(model, tmp_path / "plain", program="openmc")
    assert_allclose(flux_in(logged.log), plain.mean["flux"], rtol=1e-10)


def test_a_trigger_ends_the_log_where_it_ends_the_run(make_model, tmp_path):
    model = make_model(trigger_active=True, trigger_max_batches=99, trigger_batch_interval=1)
    model.tallies[0].triggers = [openmc.Trigger("rel_err", 0.015)]
    model.tallies[0].triggers[0].scores = ["flux"]
    result = run(model, tmp_path)
    assert 4 < result.batches < 99 and result.log.count().histories == 500 * result.batches
    assert_allclose(flux_in(result.log), result.mean["flux"], rtol=1e-10)


@pytest.mark.parametrize("mode, batch", [("fixed source", 2), ("eigenvalue", 1), ("eigenvalue", 3)])
def test_a_restart_rolls_the_log_back(make_model, tmp_path, mode, batch):
    model = make_model(run_mode=mode, inactive=2, batches=5, statepoint={"batches": [batch, 5]})
    whole = run(model, tmp_path)
    digest = whole.log.digest()
    again = run(model, tmp_path, "-r", f"statepoint.{batch}.h5", ranks=2)
    assert again.log.count(rank=1).records > 0
    assert again.log.digest() == digest
    assert_allclose(flux_in(again.log), whole.mean["flux"], rtol=1e-10)


def test_a_failed_write_ends_the_run_and_a_restart_completes_it(make_model, tmp_path):
    model = make_model(batches=9, particles=4000, statepoint={"batches": range(1, 10)})
    whole = run(model, tmp_path / "whole", "--compress", "none").log
    folder = tmp_path / "cut"
    said = refusal(model, folder, f"--fsize={20 << 20}", "hlog-openmc", "--compress", "none",
                   "-s", 2, program="prlimit")
    assert "hlog-openmc: " in said and "histories.hlog" in said
    assert hlog.Reader(folder / "histories.hlog").state == "unclosed"
    last = max(folder.glob("statepoint.*.h5")).name
    assert last != "statepoint.9.h5"
    assert run(model, folder, "-r", last).log.digest() == whole.digest()


def test_a_restart_needs_the_log_of_its_own_run(make_model, tmp_path):
    model = make_model(statepoint={"batches": [2, 4]})
    digest = run(model, tmp_path).log.digest()
    restart = ("-r", "statepoint.2.h5")
    assert "it has openmc.surfaces = all, but this run has 2" in refusal(
        model, tmp_path, *restart, "--surfaces", 2)
    assert "other.hlog: there is no such log" in refusal(
        model, tmp_path, *restart, "--log", "other.hlog")
    assert hlog.Reader(tmp_path / "histories.hlog").digest() == digest

    shutil.copy(tmp_path / "statepoint.4.h5", tmp_path / "ahead.h5")
    assert run(make_model(batches=2), tmp_path, "--replace").log.count().histories == 1000
    assert "batch 4" in refusal(make_model(batches=6), tmp_path, "-r", "ahead.h5")
    assert run(model, tmp_path, *restart, "--replace").log.count(batch=(0, 2)).histories == 0


def test_options_come_from_the_environment_too(make_model, tmp_path):
    model = make_model()
    (tmp_path / "a b.hlog").write_text("precious")
    env = {"HLOG_OPENMC_LOG": "a b.hlog", "HLOG_OPENMC_SURFACES": "1, 3", "HLOG_OPENMC_CELLS": "2"}
    assert refusal(model, tmp_path, env=env, ranks=2).count("ERROR: a b.hlog exists") == 1
    assert (tmp_path / "a b.hlog").read_text() == "precious"
    run(model, tmp_path, "--precision", 23, "-n", 70, "model.xml",
        env={**env, "HLOG_OPENMC_REPLACE": "1"})
    log = hlog.Reader(tmp_path / "a b.hlog")
    assert log.count().histories == 280 and log.precision["x"] == 23
    assert set(log.read()["surface"]) == {1, 3}
    assert set(log.table("collisions").read()["cell"]) == {2}


@pytest.mark.parametrize("arguments, words", [
    (["--surfaces", "1,9"], "the model has no surface 9"),
    (["--cells", "4294967297"], "the model has no cell 4294967297"),
    (["--cells", "fuel"], "--cells"),
    (["--surface", "1"], "an option is neither OpenMC's nor its own"),
    (["-r"], "-r needs a value"),
    (["-s", "two"], "OpenMC cannot read a number"),
    (["--volume"], "a volume calculation has no batches"),
    (["--plot"], "plotting has no batches"),
])
def test_what_cannot_be_done_is_refused_by_name(make_model, tmp_path, arguments, words):
    model = make_model()
    model.plots = [openmc.Plot()]
    done = start(model, tmp_path, *arguments)
    assert done.returncode == 2 and words in done.stdout
    assert not list(tmp_path.glob("*.hlog"))


def test_random_ray_is_refused_by_name(make_model, tmp_path):
    rays = openmc.IndependentSource(openmc.stats.Box((-8,) * 3, (8,) * 3))
    model = make_model(run_mode="eigenvalue", inactive=1, source=[], random_ray={
        "distance_active": 10.0, "distance_inactive": 1.0, "ray_source": rays})
    model.tallies = []
    assert "the random ray solver has no batches" in refusal(model, tmp_path)
