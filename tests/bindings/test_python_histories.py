"""The count of histories through `read`, `dataframe` and `write`."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

import hlog
from programs import ROOT

pytestmark = pytest.mark.filterwarnings("error")

HIT = np.dtype([("history", "u8"), ("cell", "u1"), ("r", "f8", 3), ("energy", "f8")])
SCHEMA = hlog.Schema(HIT, "history", {"energy": "MeV"}, {"cell": {"fuel": 1}})


def make(path):
    """100 histories. The 50 of them with 2 or 3 rows have one in cell 1."""
    with hlog.Writer(path, SCHEMA, sync_on_close=False) as log:
        for id in range(100):
            log.append(id, [(id, cell, id, 2 / 2**cell) for cell in range(id % 4)])
    return hlog.Reader(path)


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make("run.hlog")


def written(records, **arguments):
    hlog.write("out.hlog", records, mode="replace", sync_on_close=False, **arguments)
    return hlog.Reader("out.hlog")


def tally(log):
    found = log.histogram("energy", bins=1, limits=(0, 9), weight="energy")
    return found.per_history[0], found.standard_error[0]


def test_a_cut_with_its_count_keeps_the_tally_and_its_error(log):
    cut = written(log.read("cell == 1"), key="history", histories=100)
    assert tally(cut) == pytest.approx((0.5, (0.25 / 99) ** 0.5))
    assert written(log.read("cell == 9"), key="history", histories=100).count().histories == 100


@pytest.mark.parametrize("arguments, counted", [
    ({"key": "history"}, 75), ({}, 150), ({"grouping_known": False}, 0)])
def test_an_array_without_a_count_gets_a_warning(log, arguments, counted):
    with pytest.warns(UserWarning, match=f"counting {counted} histories.*histories=N") as caught:
        assert written(log.read(), **arguments).count().histories == counted
    assert caught[0].filename == __file__
    assert written(log.read(), histories_known=False, **arguments).count().histories is None


@pytest.mark.parametrize("arguments, text", [
    ({"histories": 74}, "75 histories, more than the 74"), ({"histories": 100.5}, "an integer"),
    ({"histories": -1}, "an integer"), ({"histories": True}, "an integer"),
    ({"histories": 2**63}, "an integer"), ({"histories": 100, "key": None}, "150 histories"),
    ({"histories": 100, "histories_known": False}, "not both")])
def test_a_wrong_count_is_refused_before_the_file_is_touched(log, arguments, text):
    before = log.digest()
    with pytest.raises(ValueError, match=text):
        hlog.write("run.hlog", log.read()[::-1], mode="replace", **{"key": "history", **arguments})
    assert hlog.Reader("run.hlog").digest() == before


@pytest.mark.parametrize("query, histories", [
    ({}, 100), ({"where": "cell == 1"}, 100), ({"where": "cell == 9"}, 100),
    ({"history": range(10)}, 10), ({"limit": 5}, None)])
def test_a_dataframe_carries_its_count_into_a_log(log, query, histories):
    frame = log.dataframe(**query)
    assert json.loads(json.dumps(frame.attrs))["histories"] == histories
    out = written(frame, key="history")
    assert (out.count().histories, out.units) == (histories, {"energy": "MeV"})
    assert out.dataframe().equals(frame)


def test_sorting_or_dropping_columns_keeps_the_count(log):
    frame = log.dataframe().sort_values("energy")
    narrow = written(frame[["history", "energy"]], key="history")
    assert tally(narrow) == pytest.approx(tally(log))
    assert written(frame.set_index("history"), key="history").count().histories == 100
    keyless = written(frame[["energy"]])
    assert (keyless.count().histories, keyless.grouping_known) == (100, False)


@pytest.mark.parametrize("change", [
    lambda frame: frame[frame["cell"] == "fuel"], lambda frame: frame.head(10),
    lambda frame: pd.concat([frame.head(75), frame.head(75)])])
def test_a_dataframe_with_other_rows_keeps_the_count_with_a_warning(log, change):
    frame = change(log.dataframe())
    with pytest.warns(UserWarning, match="keeping the count of 100"):
        assert written(frame, key="history").count().histories == 100
    assert written(frame, key="history", histories=60).count().histories == 60


def test_joined_dataframes_never_pass_for_one_of_them(log):
    frame, other = (each.dataframe(fields="history,r") for each in (log, make("other.hlog")))
    with pytest.raises(ValueError, match="grown from 150 rows to 300"):
        written(pd.concat([frame, frame]), key="history")
    joined = pd.concat([frame[:75], other[75:]])
    assert "histories" not in joined.attrs
    with pytest.warns(UserWarning, match="counting 75 histories"):
        written(joined, key="history")


def test_a_dataframe_of_ones_own_may_state_its_count(log):
    frame = pd.DataFrame({"energy": [1.0, 2.0]})
    frame.attrs["histories"] = 7
    assert written(frame).count().histories == 7


def test_the_example_of_a_cut_keeps_the_count(log):
    runpy.run_path(ROOT / "examples/python/cut.py")
    counts = [hlog.Reader(name).count() for name in ("fast.hlog", "slow.hlog")]
    assert [(each.records, each.histories) for each in counts] == [(75, 100), (75, 100)]


def test_a_histogram_warns_of_repeated_ids(log):
    with hlog.Writer("rows.hlog", SCHEMA, sync_on_close=False) as rows:
        rows.append_each(log.read())
    with pytest.warns(hlog.HistoriesWarning, match="repeats history IDs in batch 0"):
        hlog.Reader("rows.hlog").histogram("energy")


def test_shares_divide_the_histories_that_have_no_row(log):
    cut = written(log.read(limit=8), histories=1000)
    assert [cut.count(share=(index, 4)).histories for index in range(4)] == [250] * 4
