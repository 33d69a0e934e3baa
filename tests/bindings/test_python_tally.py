"""Tallies from Python, held against NumPy."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import hlog

HIT = np.dtype([("history", "u8"), ("cell", "i4"), ("E", "f8"), ("r", "f4", (2,)), ("dE", "f8"),
                ("wgt", "f8")])
GROUPS = [0, 0.1, 0.625, 1, 2, 20]
RADIUS = "sqrt(r[0]*r[0] + r[1]*r[1])"


def make_run(path, seed):
    """IDs start again with each batch. `owner` numbers each row's history through the whole run."""
    random = np.random.default_rng(seed)
    sizes = random.integers(20, 200, random.integers(2, 6))
    batch_of = np.repeat(np.arange(len(sizes)), sizes)
    ids = np.concatenate([np.arange(size) for size in sizes])
    owner = np.repeat(np.arange(len(ids)), random.integers(0, 6, len(ids)))
    rows = np.zeros(len(owner), HIT)
    rows["history"] = ids[owner]
    rows["cell"] = random.integers(0, 4, len(rows))
    rows["E"] = np.where(random.random(len(rows)) < 0.2, random.choice(GROUPS, len(rows)),
                         random.exponential(4, len(rows)))
    rows["r"] = random.normal(size=(len(rows), 2))
    rows["dE"] = random.random(len(rows))
    rows["wgt"] = random.normal(1, 1, len(rows))
    with hlog.Writer(path, hlog.Schema(HIT, "history"), block_bytes=4096,
                     compression=["none", "fast"][seed % 2]) as log:
        for history, batch in enumerate(batch_of):
            log.set_batch(batch)
            log.append(ids[history], rows[owner == history])
    return SimpleNamespace(log=hlog.Reader(path), rows=rows, owner=owner, batch_of=batch_of,
                           n=len(ids))


@pytest.fixture(params=range(6))
def run(tmp_path, request):
    return make_run(tmp_path / "run.hlog", request.param)


@pytest.fixture
def log(tmp_path):
    return make_run(tmp_path / "run.hlog", 0).log


def by_history(run, owner, values, edges, weights=None):
    """Each history's own histogram."""
    histories = np.arange(run.n + 1) - 0.5
    return np.histogramdd([owner, *values], [histories, *edges], weights=weights)[0]


def check(tally, run, owner, values, edges, weights=None):
    scores = by_history(run, owner, values, edges, weights)
    assert tally.histories == run.n
    assert all(np.allclose(*pair, rtol=1e-15) for pair in zip(tally.edges, edges))
    assert np.array_equal(tally.records, by_history(run, owner, values, edges).sum(0))
    close = dict(rtol=1e-11, atol=1e-14)
    np.testing.assert_allclose(tally.sum, scores.sum(0), **close)
    np.testing.assert_allclose(tally.per_history, scores.mean(0), **close)
    np.testing.assert_allclose(tally.standard_error, scores.std(0, ddof=1) / run.n**0.5, **close)
    assert tally.outside.records == len(owner) - tally.records.sum()


def test_a_spectrum_by_groups(run):
    tally = run.log.tally({"E": GROUPS}, weight="wgt")
    check(tally, run, run.owner, [run.rows["E"]], [GROUPS], run.rows["wgt"])
    assert tally.axes[0].above.records == np.sum(run.rows["E"] > 20)


def test_a_map_with_a_computed_weight_and_a_filter(run):
    tally = run.log.tally({"E": hlog.Logarithmic(4, 1e-3, 10), RADIUS: hlog.Regular(5, 0, 2.5)},
                          weight="wgt*E", where="cell != 2")
    taken = run.rows["cell"] != 2
    rows = run.rows[taken]
    r = rows["r"].astype(float)
    check(tally, run, run.owner[taken], [rows["E"], np.sqrt((r * r).sum(1))],
          [10.0 ** np.arange(-3, 2), np.linspace(0, 2.5, 6)], rows["wgt"] * rows["E"])


def test_a_pulse_height_spectrum_counts_every_history_once(run):
    edges = [0, 1e-9, 0.5, 1, 2]
    heights = np.bincount(run.owner, run.rows["dE"] * (run.rows["cell"] == 2), run.n)
    tally = run.log.tally({"sum(dE * (cell == 2))": edges})
    check(tally, run, np.arange(run.n), [heights], [edges])
    assert tally.counts_histories and tally.total.records == run.n


def test_a_coincidence_rate(run):
    both = np.logical_and(*(np.bincount(run.owner, run.rows["cell"] == c, run.n) for c in (1, 2)))
    coincident = "any(cell == 1) && any(cell == 2)"
    rate = run.log.tally(weight=coincident)
    assert rate.per_history == pytest.approx(both.mean())
    assert rate.standard_error == pytest.approx(both.std(ddof=1) / run.n**0.5)
    assert run.log.count(coincident).records == both[run.owner].sum()


def test_a_tally_by_batch_and_errors_over_batches(run):
    sizes = np.bincount(run.batch_of)
    tally = run.log.tally({"batch()": range(len(sizes))}, weight="wgt")
    check(tally, run, run.owner, [run.batch_of[run.owner]], [np.arange(len(sizes) + 1) - 0.5],
          run.rows["wgt"])

    means = tally.sum / sizes
    variance = np.cov(means, aweights=sizes, bias=True) / (len(sizes) - 1)
    over_batches = run.log.tally(weight="wgt", errors="batches")
    assert over_batches.standard_error == pytest.approx(variance**0.5)


@pytest.mark.parametrize("errors", ["histories", "batches"])
def test_shares_pickle_and_add_up_to_the_whole(run, errors):
    def tally(**query):
        return run.log.tally({"E": GROUPS, "cell": range(4)}, weight="wgt", errors=errors, **query)

    whole = tally(threads=1)
    shares = [pickle.loads(pickle.dumps(tally(share=(i, 3)))) for i in range(3)]
    for added in sum(shares), tally(threads=3):
        assert added.histories == whole.histories and np.array_equal(added.records, whole.records)
        np.testing.assert_allclose(added.standard_error, whole.standard_error, rtol=1e-12)
    assert shares[0].histories < whole.histories


def test_unlike_tallies_do_not_add(log):
    with pytest.raises(ValueError, match="the edges of 'E' differ"):
        log.tally({"E": 5}, batch=0) + log.tally({"E": 5}, batch=1)
    with pytest.raises(ValueError, match="their filters differ"):
        log.tally(where="cell == 1") + log.tally(where="cell == 2")


@pytest.mark.parametrize("use", [{"weight": "E"}, {"where": "E > 0"}, {"weight": "sum(E)"}])
def test_tallies_in_other_units_do_not_add(tmp_path, use):
    def tally(**units):
        hlog.write(tmp_path / "log", {"x": [1.0], "E": [1.0]}, units=units, histories=1,
                   mode="replace")
        return pickle.loads(pickle.dumps(hlog.Reader(tmp_path / "log").tally(**use)))

    assert (tally(E="eV", x="m") + tally(E="eV", x="cm")).histories == 2
    with pytest.raises(ValueError, match="one has 'E' in eV, and one in MeV"):
        tally() + tally(E="eV") + tally(E="MeV")


def test_integers_that_doubles_cannot_tell_apart_are_refused(log):
    with pytest.raises(ValueError, match="below 2"):
        log.tally({"history": range(2**60, 2**60 + 1000)})


def test_an_empty_selection_keeps_the_shape(log):
    tally = log.tally({"E": GROUPS, "dE": 7, "wgt": hlog.Logarithmic(2)}, where="cell > 9")
    for array in tally.records, tally.sum, tally.per_history, tally.standard_error:
        assert array.shape == (5, 7, 2) and not array.any()


def test_the_plotting_protocol(log):
    tally = log.tally({"E": GROUPS}, weight="wgt")
    assert np.array_equal(tally.values(), tally.sum) and tally.kind == "COUNT"
    np.testing.assert_allclose(np.sqrt(tally.variances()) / tally.histories, tally.standard_error)
    axis, = tally.axes
    assert list(axis) == list(zip(GROUPS, GROUPS[1:])) and axis[-1] == (2, 20)
    assert axis == log.tally({"E": axis}).axes[0] and not axis.traits.discrete
    assert log.tally({"E": GROUPS}, limit=5).variances() is None


@pytest.mark.parametrize("axes, message", [
    ({"E": GROUPS[::-1]}, "the axis 'E': edges must rise.*reverse them"),
    ({"E": [0, np.nan]}, "edges must rise"),
    ({"E": [1]}, "two or more edges"),
    ({"E": "log"}, "two or more edges"),
    ({"E": range(0, 9, 3)}, "step must be 1"),
    ({"E": range(0)}, "at least 1 bin"),
    ({"E": hlog.Regular(3, 0)}, "both of its limits"),
    ({"E": hlog.Logarithmic(3, 0, 1)}, "limits above 0"),
    ({"Ee": GROUPS}, "in the axis 'Ee' at position 1"),
    ("E", "axes map expressions to bins"),
])
def test_bad_axes_are_refused_by_name(log, axes, message):
    with pytest.raises(ValueError, match=message):
        log.tally(axes)


def test_a_tally_too_large_for_memory_is_refused(log):
    with pytest.raises(hlog.LimitError, match="would take .* MiB of memory"):
        log.tally({name: hlog.Regular(10**4, 0, 1) for name in ["E", "dE", "wgt"]})
