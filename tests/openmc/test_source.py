"""The compiled source, in the program openmc."""

import numpy as np
import openmc
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hlog
import hlog.openmc
from runs import add_tally, flux_in, refusal, run

REALS = ["ekin", "x", "y", "z", "ux", "uy", "uz", "time", "weight"]


def beam(count, **fields):
    """Neutrons that leave the centre along z, as another code might log them."""
    rows = np.zeros(count, [("history", "i8"), ("note", "S3"), ("pdgcode", "i8"),
                            *((name, "f4") for name in REALS)])
    given = {"history": np.arange(count) // 2, "pdgcode": 2112, "ekin": 1, "uz": 1, "weight": 1}
    for name, values in {**given, **fields}.items():
        rows[name] = values
    return rows


def logged(path, rows, **options):
    hlog.write(path, rows, key="history", **{"histories": 10**6, **options})
    return path


def empty(model):
    """With nothing in its cells, each particle crosses surface 3 as it was born."""
    for cell in model.geometry.get_all_cells().values():
        cell.fill = None
    add_tally(model, "leakage", "current", openmc.SurfaceFilter([3]))
    return model


def cut_at(model, surface):
    model.geometry.get_all_surfaces()[surface].boundary_type = "vacuum"
    return model


def assert_agrees(result, reference, cell):
    errors = np.hypot(result.error["flux"], reference.error["flux"])[cell - 1]
    expected = reference.mean["flux"][cell - 1]
    assert errors < 0.02 * expected
    assert abs(result.mean["flux"][cell - 1] - expected) < 3 * errors


@pytest.mark.parametrize("continuous", [False, True], ids=["multi-group", "continuous"])
def test_stage_2_agrees_with_one_stage(make_model, make_continuous, tmp_path, continuous):
    def make(**settings):
        return (make_continuous if continuous else make_model)(batches=30, **settings)

    whole = run(make(seed=7), tmp_path / "whole", program="openmc")
    first = run(cut_at(make(), 2), tmp_path / "1", "--surfaces", 2, "--cells", "none").log
    assert abs(first.count().records / first.count().histories - 1) > 0.05
    second = make(seed=2, source=hlog.openmc.source(first.path))
    assert_agrees(run(second, tmp_path / "2", program="openmc"), whole, cell=3)


def test_three_stages_keep_the_strength_of_the_first(make_model, tmp_path):
    model = make_model(batches=30, survival_biasing=True)
    model.settings.source[0].strength = 1e12
    whole = run(model, tmp_path / "whole", program="openmc")
    for stage in (1, 2):
        model = cut_at(make_model(batches=30, seed=10 + stage, survival_biasing=True,
                                  source=model.settings.source), stage)
        log = run(model, tmp_path / str(stage)).log
        model.settings.source = hlog.openmc.source(log.path, f"surface == {stage}")
    last = run(make_model(batches=30, source=model.settings.source), tmp_path / "3")
    assert_agrees(last, whole, cell=3)
    assert_allclose(flux_in(last.log), last.mean["flux"], rtol=1e-10)
    assert 0.5 < last.log.read()["weight"].max() / last.log.attributes["source_strength"] < 2


def test_a_geometry_that_begins_at_the_surface_gets_every_particle(make_model, tmp_path):
    first = run(make_model(batches=30), tmp_path / "1")
    with pytest.warns(UserWarning, match="crossings of all surfaces"):
        hlog.openmc.source(first.log.path)
    model = cut_at(make_model(batches=30, seed=2, source=hlog.openmc.source(
        first.log.path, "surface == 2 && sense > 0")), 2)
    model.geometry = openmc.Geometry([model.geometry.get_all_cells()[3]])
    model.tallies[0].filters = [openmc.CellFilter([3])]
    second = run(model, tmp_path / "2", program="openmc")
    assert "outside the geometry" not in second.output
    error = np.hypot(first.error["flux"][2], second.error["flux"][0])
    assert abs(second.mean["flux"][0] - first.mean["flux"][2]) < 3 * error


@pytest.mark.parametrize("where, repeats, ranks", [(None, 1, 1), ("time >= 20000", 2, 2)])
def test_each_record_is_played_equally_often(make_continuous, tmp_path, where, repeats, ranks):
    """Wide records, so that the log has several pieces. `time` numbers them."""
    plain = beam(30000, time=np.arange(30000), weight=np.arange(30000) % 4 + 1)
    rows = np.zeros(len(plain), [*plain.dtype.descr, ("padding", "S500")])
    rows[list(plain.dtype.names)] = plain
    source = hlog.openmc.source(logged(tmp_path / "in.hlog", rows, compression="fast"), where)
    played = rows[20000:] if where else rows
    model = empty(make_continuous(source=source, particles=len(played) * repeats // 4))
    result = run(model, tmp_path, "--surfaces", 3, "-s", ranks, ranks=ranks)
    assert_array_equal(result.log.read(order="key")["time"].round(), played["time"].repeat(repeats))
    assert_allclose(result.mean["leakage"], played["weight"].sum(dtype=float) / 1e6, rtol=1e-12)


@pytest.mark.parametrize("where", [None, "ekin < 2"])
def test_each_batch_plays_its_own_primaries(make_continuous, tmp_path, where):
    """So the error is that of the first stage, however often the records are repeated."""
    history = np.sort(np.random.default_rng(1).integers(0, 1000, 600))
    history[[0, -1]] = 0, 999
    rows = beam(600, history=history, time=history, ekin=[1, 1, 3] * 200)
    source = hlog.openmc.source(logged(tmp_path / "in.hlog", rows, histories=1000), where)
    result = run(empty(make_continuous(source=source, batches=10)), tmp_path, "-s", 2)
    per_batch = np.bincount(history[rows["ekin"] < (2 if where else 9)] // 100) / 100
    assert_allclose(result.mean["leakage"], per_batch.mean(), rtol=1e-12)
    assert_allclose(result.error["leakage"], per_batch.std(ddof=1) / 10**0.5, rtol=1e-9)
    played = result.log.read("surface == 3")
    assert_array_equal(played["time"].round() // 100, (played["history"] - 1) // 500)
    assert "will lack the noise" not in result.output


def test_a_short_run_samples_the_whole_log(make_continuous, tmp_path):
    path = logged(tmp_path / "in.hlog", beam(20000, time=np.arange(20000)))
    result = run(empty(make_continuous(source=hlog.openmc.source(path))), tmp_path)
    numbers = result.log.read("surface == 3", order="key")["time"].round()
    assert_array_equal(numbers // 10, np.arange(2000))
    assert np.bincount(numbers.astype(int) % 10).min() > 150
    assert "will lack the noise in their number" in result.output


def test_units_kinds_and_strengths_of_two_sources(make_continuous, tmp_path):
    photons = beam(10, pdgcode=22, ekin=2.5, x=1, uy=0.6, uz=-0.8)
    one = hlog.openmc.source(logged(tmp_path / "a.hlog", photons, histories=20), strength=4.0)
    unknown = logged(tmp_path / "b.hlog", beam(7), histories=None, histories_known=False)
    with pytest.raises(hlog.InvalidArgumentError, match="histories=N"):
        hlog.openmc.source(unknown)
    other = hlog.openmc.source(unknown, histories=14)
    result = run(empty(make_continuous(source=[one, other])), tmp_path)
    assert "pulse-height" not in result.output
    assert_allclose(result.mean["leakage"], 4 * 0.5 + 0.5)
    rows = result.log.read("surface == 3 && pdgcode == 22")
    assert abs(len(rows) - 1600) < 60
    assert_allclose([rows[0][name] for name in ("ekin", "x", "uy", "uz", "time")],
                    [2.5, 1, 0.6, -0.8, 195**0.5 / 2.99792458e7], rtol=1e-6)


def test_particles_outside_the_geometry_count_and_get_a_warning(make_continuous, tmp_path):
    path = logged(tmp_path / "in.hlog", beam(2000, x=np.arange(2000) % 2 * 99), histories=1000)
    result = run(empty(make_continuous(source=hlog.openmc.source(path))), tmp_path,
                 program="openmc")
    assert result.output.count("start outside the geometry") == 1
    assert_allclose(result.mean["leakage"], 1.0)


@pytest.mark.parametrize("seed", [1, 2])
def test_the_seed_of_the_first_stage_gets_a_warning(make_continuous, tmp_path, seed):
    path = logged(tmp_path / "in.hlog", beam(9), attributes={"seed": 1})
    model = make_continuous(source=hlog.openmc.source(path), particles=9, seed=seed)
    assert ("the same seed" in run(model, tmp_path, program="openmc").output) == (seed == 1)


def test_pulse_heights_get_a_warning(make_continuous, tmp_path):
    path = logged(tmp_path / "in.hlog", beam(9, pdgcode=22))
    model = make_continuous(source=hlog.openmc.source(path), particles=9)
    add_tally(model, "pulses", "pulse-height", *model.tallies[0].filters,
              openmc.EnergyFilter([0, 2e6]))
    assert "pulse-height tallies miss the coincidences" in run(model, tmp_path).output


def test_a_constraint_that_resamples_gets_other_records(make_continuous, tmp_path):
    source = hlog.openmc.source(logged(tmp_path / "in.hlog", beam(100, ekin=[1, 2] * 50)))
    source.constraints = {"energy_bounds": [1.5e6, 3e6], "rejection_strategy": "resample"}
    rows = run(empty(make_continuous(source=source)), tmp_path).log.read("surface == 3")
    assert_array_equal(rows["ekin"], np.full(2000, 2.0))


def test_an_eigenvalue_run_starts_from_a_log(make_model, tmp_path):
    source = hlog.openmc.source(logged(tmp_path / "in.hlog", beam(500, x=np.arange(500) / 256)))
    result = run(make_model(run_mode="eigenvalue", inactive=0, source=source), tmp_path)
    first = result.log.read("surface == 1 && uz == 1", batch=1)
    assert len(first) > 100
    assert_array_equal(first["x"], (first["history"] - 1) / 256)


@pytest.mark.parametrize("rows, options, words", [
    (beam(9, pdgcode=[2112] * 8 + [22]), {}, "pdgcode 22, but multi-group mode takes only"),
    (beam(9, ekin=21), {}, "21 MeV, outside the model's cross sections"),
    (beam(9, uz=0), {}, "an impossible particle"),
    (beam(9), {"units": {"x": "mm"}}, "field 'x' is in mm, and must be in cm"),
    (beam(9)[["history", "pdgcode", *REALS[:-1]]], {}, "no field 'weight'"),
    (beam(0), {}, "it has no particle"),
], ids=["kind", "energy", "direction", "unit", "field", "empty"])
def test_what_cannot_be_played_is_refused_by_name(make_model, tmp_path, rows, options, words):
    source = hlog.openmc.source(logged(tmp_path / "in.hlog", rows, **options))
    assert words in refusal(make_model(source=source), tmp_path, program="openmc")


def test_other_particles_can_be_left_out(make_continuous, tmp_path):
    path = logged(tmp_path / "in.hlog", beam(9, pdgcode=[2112, 22, 2212] * 3), histories=6)
    model = empty(make_continuous(source=hlog.openmc.source(path)))
    assert "pdgcode 2212, but OpenMC transports only" in refusal(model, tmp_path)
    model.settings.source = hlog.openmc.source(path, "pdgcode != 2212")
    assert_allclose(run(model, tmp_path).mean["leakage"], 1.0)


def test_mistakes_show_in_python(tmp_path):
    path = logged(tmp_path / "in.hlog", beam(9))
    with pytest.raises(FileNotFoundError):
        hlog.openmc.source(tmp_path / "missing.hlog")
    with pytest.raises(hlog.Error, match="ekin"):
        hlog.openmc.source(path, "ekim > 1")
    with pytest.raises(hlog.Error, match="crossings"):
        hlog.openmc.source(path, table="crossings")


def test_a_bare_path_will_do_and_damage_ends_the_run(make_model, tmp_path):
    path = logged(tmp_path / "in.hlog", beam(2000))
    source = hlog.openmc.source(path)
    source.parameters = "in.hlog"
    model = make_model(source=source)
    assert run(model, tmp_path, program="openmc").mean["flux"].all()
    content = bytearray(path.read_bytes())
    content[content.index(np.float32(1).tobytes(), 20000)] ^= 1
    path.write_bytes(content)
    assert "checksum" in refusal(model, tmp_path, "-s", 2, program="openmc")
