"""Logs as Arrow streams for pyarrow, Parquet, pandas and DuckDB, and the way back."""

import datetime
import decimal
import json
import os
import re
import sys

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import hlog
from programs import ROOT, run
from sample_logs import make, written

pytestmark = pytest.mark.filterwarnings("error::hlog.HistoriesWarning")

ATTRIBUTES = {"seed": hlog.UInt64(7), "title": "é\udcff", "blob": b"\0\xff", "cut": float("inf"),
              "n": -2**63, "ratio": 1.0, "edges": np.array([0, np.nan]), "cells": np.array([1, 2])}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("arrow") / "run.hlog"
    make(path, attributes=ATTRIBUTES)
    return hlog.Reader(path)


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection


@pytest.fixture
def small_pieces(monkeypatch):
    """So that a small table takes the way of a large one."""
    for module in "_grouping", "_selection", "_arrow_source":
        monkeypatch.setattr(f"hlog.{module}.PIECE_BYTES", 5000)
    monkeypatch.setattr("hlog._grouping._HELD_BYTES", 20000)


def through_parquet(data):
    pq.write_table(pa.table(data), "log.parquet", row_group_size=100)
    return pq.read_table("log.parquet")


def described(log):
    return (log.digest(), log.batches(), log.schema.fields, log.grouping_known, log.precision,
            log.tables(), repr(log.attributes), list(map(type, log.attributes.values())))


def test_a_table_has_flat_columns_and_says_what_they_stand_for(log):
    table, rows = pa.table(log), log.read(with_batch=True)
    table.validate(full=True)
    assert table.column_names == (
        "history r_x r_y u_0_0 u_0_1 u_1_0 u_1_1 kind tag alive stops_0_x stops_0_y stops_1_x "
        "stops_1_y E batch").split()
    assert np.array_equal(table["stops_1_y"], rows["stops"]["y"][:, 1])
    assert np.array_equal(table["batch"], rows["batch"]) and table["u_0_0"].null_count == 0
    assert table["kind"].to_pylist() == [
        {0: "neutron", -1: "photon", 5: "2", 2: "2 "}.get(kind, str(kind)) for kind in rows["kind"]]
    assert set(table["tag"].to_pylist()) == {
        "", "abc", "a\0b", "é", "\uefff", "\uefee\uefbe\uef80"}
    stated = json.loads(table.schema.metadata[b"hlog"])
    assert (stated["histories"], stated["key"], stated["batches"], stated["units"]) == (
        600, "history", [[0, 200], [1, 200], [4, 200]], {"r_x": "cm", "r_y": "mm", "E": "MeV"})
    assert table.to_pandas().attrs["histories"] == 600


@pytest.mark.parametrize("options", [
    {}, {"key": None}, {"batches": [0]}, {"batches": [3]}, {"histories": 0},
    {"histories_known": False}, {"compression": "fast", "precision": {"r": 20, "stops.y": 9}}])
@pytest.mark.parametrize("way", [
    through_parquet, lambda log: log, lambda log: pa.table(log).to_pandas(),
    lambda log: (through_parquet(log), pq.ParquetFile("log.parquet").iter_batches(70))[1],
    lambda log: (through_parquet(log), pyarrow.dataset.dataset("log.parquet"))[1],
    lambda log: (through_parquet(log), pd.read_parquet("log.parquet"))[1]],
    ids=["parquet", "direct", "pandas", "batches", "dataset", "read_parquet"])
def test_a_round_trip_keeps_the_log(options, way, small_pieces):
    make("a.hlog", **{"histories": 40, "attributes": ATTRIBUTES, **options})
    log = hlog.Reader("a.hlog")
    data = way(log)
    if hasattr(data, "__next__") and log.count().records == 0:
        with pytest.raises(ValueError, match="at least one"):
            written(data)
    else:
        assert described(written(data)) == described(log)


def test_a_round_trip_keeps_logs_whose_key_does_not_group_them():
    rows = np.array([(1, 1.0), (1, 2.0), (2, 3.0)], [("id", "u8"), ("E", "f8")])
    hlog.write("ungrouped.hlog", rows, grouping_known=False, histories=9)
    log = hlog.Reader("ungrouped.hlog")
    assert described(written(through_parquet(log))) == described(log)

    with hlog.Writer("repeats.hlog", {"hits": hlog.Schema(rows.dtype, "id")}) as writer:
        writer.append_each(rows)
        writer.set_batch(2)
        writer.append(7, [])
    log = hlog.Reader("repeats.hlog")
    with pytest.warns(hlog.HistoriesWarning, match="with_history_index=True"):
        pa.table(log)
    indexed = log.select(with_history_index=True)
    assert described(written(through_parquet(indexed))) == described(log)


def test_rows_in_any_order_make_the_same_histories(log, small_pieces):
    table = pa.table(log)
    rows = log.read(with_history_index=True)["history_index"]
    steps = np.arange(len(rows)) - np.searchsorted(rows, rows)
    scattered = table.take(np.lexsort([np.random.default_rng(1).random(len(rows)), steps]))
    assert described(written(scattered.to_reader(50))) == described(log)


@pytest.mark.parametrize("query", [
    {"where": "E > 1"}, {"where": "E < 0"}, {"batch": 4}, {"share": (1, 3)}, {"limit": 10},
    {"history": (5, 9), "order": "key"}, {"fields": "E,history,u[1],stops[0].y,r"}])
def test_a_selection_is_what_filter_writes(log, query):
    hlog.filter(log, "cut.hlog", **query)
    cut, out = hlog.Reader("cut.hlog"), written(through_parquet(log.select(**query)))
    assert (out.digest(), out.batches(), out.units) == (cut.digest(), cut.batches(), cut.units)


def test_a_wrong_selection_is_refused_at_once(log):
    for arguments in {"where": "energy > 1"}, {"fields": "energy"}, {"share": (3, 3)}:
        with pytest.raises(ValueError):
            log.select(**arguments)


def test_a_changed_table_keeps_what_still_holds(log):
    table = pa.table(log)
    changed = table.drop_columns("r_y").append_column("twice", pa.array(2 * log.read()["E"]))
    out = written(changed.set_column(7, "tag", pa.array(["longer than 6"] * len(table))))
    assert out.dtype.names == ("history", "r_x", "u", "kind", "tag", "alive", "stops", "E", "twice")
    assert (out.batches(), out.units, out.dtype["tag"]) == (
        log.batches(), {"r_x": "cm", "E": "MeV"}, "S13")
    out = written(pa.table(log.select(fields="E")))
    assert (out.dtype.names, out.grouping_known, out.count().histories) == (("E",), False, 600)

    with pytest.warns(hlog.HistoriesWarning, match="keeping the count of 600"):
        written(table.slice(5))
    with pytest.warns(hlog.HistoriesWarning, match="come from several batches"):
        written(table.drop_columns("batch"))
    with pytest.raises(ValueError, match="has grown"):
        written(pa.concat_tables([table, table]))
    with pytest.raises(ValueError, match="metadata is malformed"):
        written(table.replace_schema_metadata({"hlog": '{"fields": [1]}'}))


def test_a_dataframe_keeps_its_count_through_parquet(log):
    log.dataframe(fields="history,E", with_batch=True).to_parquet("frame.parquet")
    out = written(pq.read_table("frame.parquet"), key="history")
    assert (out.batches(), out.units) == (log.batches(), {"E": "MeV"})


def test_duckdb_queries_a_log_and_a_selection(log, database):
    fast = log.select("E > 1", "history,E")  # noqa: F841
    assert database.sql("select count(distinct (batch, history)) from log").fetchone() == (
        len(log.lengths(empty=False)),)
    assert database.sql("select sum(r_x) from log where kind = 'photon'").fetchone() == (
        pytest.approx((log.statistics("r.x", "kind == -1")["r.x"].sum,)))
    assert database.sql("select count(*) from fast union all select count(*) from fast where E > 0"
                        ).fetchall() == [(log.count("E > 1").records,)] * 2
    out = written(database.sql("select history, batch, sum(kind = 'photon') as n, 1.1 as w "
                               "from log group by all"),
                  key="history", batch_field="batch", histories={0: 200, 1: 200, 4: 200})
    assert out.statistics()["n"].per_history == log.count("kind == -1").records / 600
    assert set(out.read()["w"]) == {1.1}


def test_python_exits_after_a_query_that_stops_early():
    run(sys.executable, "-c", """import duckdb, hlog, numpy
hlog._selection.PIECE_BYTES = 1000
hlog.write("a.hlog", {"E": numpy.ones(10**6)}, histories=10**6, sync_on_close=False)
log = hlog.Reader("a.hlog")
duckdb.execute("set autoinstall_known_extensions = false")
assert duckdb.sql("select E from log limit 1").fetchall() == [(1,)]""")


def test_no_column_name_needs_quotes(database):
    words = [row[0] for row in database.sql("from duckdb_keywords()").fetchall()]
    names = [*words, "Order", "def", "None", "E", "e", "r.x", "r_x", "2 MeV", "µ", "a'b", "\udcff"]
    log = written(np.array([tuple(range(len(names)))], [(name, "i2") for name in names]),
                  histories=1)
    table = pa.table(log.select(with_history_index=False))
    columns = table.column_names
    assert columns[-9:] == ["None_", "E", "e_", "r_x_", "r_x", "_2_MeV", "μ", "a_b", "_"]
    assert database.sql(f"select {', '.join(columns)} from log").fetchone() == (*range(len(names)),)
    frame = table.to_pandas()
    for place, name in enumerate(columns):
        assert len(frame[[name]].query(f"{name} == {place}", engine="python")) == 1, name
    assert written(pa.table(log)).digest() == log.digest()


def test_foreign_columns_become_fields():
    table = pa.table({
        "id": pa.array([2, 1], pa.int16()), "name": pa.array(["é", "neutron"], pa.string_view()),
        "kind": pa.array(["a", "bc"]).dictionary_encode(), "E": [None, 1.5], "on": [True, False],
        "r": [{"x": 1.0, "tag": "abc"}, {"x": 2.0, "tag": ""}], "m": [[[1, 2]], [[3, 4]]],
        "u": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "raw": [b"\xff", b"\xee\xbe\x80"], "n": [decimal.Decimal(2**62 + 1), decimal.Decimal(0)]})
    expected = np.array(
        [(1, b"neutron", b"bc", 1.5, False, (2, b""), [[3, 4]], [3, 4], b"\xee\xbe\x80", 0),
         (2, "é".encode(), b"a", np.nan, True, (1, b"abc"), [[1, 2]], [1, 2], b"\xff", 2**62 + 1)],
        [("id", "i8"), ("name", "S7"), ("kind", "S2"), ("E", "f8"), ("on", "?"),
         ("r", [("x", "f8"), ("tag", "S3")]), ("m", "i8", (1, 2)), ("u", "f4", 2), ("raw", "S3"),
         ("n", "i8")])
    for data in table, table.to_reader(1), table.to_batches()[0], through_parquet(table):
        log = written(data, key="id", histories=3)
        assert (log.dtype, log.read().tobytes()) == (expected.dtype, expected.tobytes())
    assert written(table.slice(0, 0), histories=3).count().histories == 3
    with pytest.warns(hlog.HistoriesWarning, match="counting 2 histories"):
        written(table)
    pd.DataFrame({"E": [1.0, 2.0]}, index=[5, 3]).to_parquet("in.parquet")
    assert written(pq.read_table("in.parquet"), histories=2).dtype.names == ("E",)


@pytest.mark.parametrize("values, text", [
    ([1, None], "missing"), (["a", None], "missing"), ([[1], [1, 2]], "differ in length"),
    ([[], [1]], "empty"), ([datetime.date(2020, 1, 1)] * 2, "cast it"), ([None, None], "missing"),
    ([decimal.Decimal(2**70)] * 2, "int64"), (["a" * 2**21, ""], "limit")])
def test_a_column_that_a_log_cannot_hold_is_refused_by_name(values, text):
    with pytest.raises(hlog.Error, match=text) as caught:
        hlog.write("never.hlog", pa.table({"v": values}).to_reader(1), histories=2)
    assert ("'v'" in str(caught.value) or text == "limit") and os.listdir() == []


def test_damage_is_raised_or_left_out_of_the_count():
    make("a.hlog")
    block = hlog.Reader("a.hlog").blocks()[1]
    with open("a.hlog", "r+b") as file:
        file.seek(block.offset + 500)
        file.write(b"damage")
    with pytest.raises(pa.ArrowException, match="a.hlog"):
        pa.table(hlog.Reader("a.hlog"))
    out = written(pa.table(hlog.Reader("a.hlog", on_damage="skip")))
    assert out.count().histories == 600 - block.histories


def test_the_code_of_the_guide_runs(capsys):
    """test_python_dask.py runs the last example."""
    with hlog.Writer("run.hlog", hlog.Schema([("history", "u8"), ("r", "f8", 3), ("energy", "f8")],
                                             "history")) as log:
        for id in range(4):
            log.append(id, [(id, 1, 1.0)] * id)
    guide = (ROOT / "docs/arrow.md").read_text()
    for code in re.findall("^```python\n(.*?)^```$", guide, re.DOTALL | re.MULTILINE)[:-1]:
        exec(code, {})
    assert capsys.readouterr().out.splitlines() == ["4", "1.5", "True"]


def test_rows_that_lose_or_share_their_history_index_get_a_warning():
    with hlog.Writer("keyless.hlog", np.dtype([("E", "f8")])) as out:
        out.append(0, np.ones(2, [("E", "f8")]))
    table = pa.table(hlog.Reader("keyless.hlog"))
    with pytest.warns(hlog.HistoriesWarning, match="hlog.merge"):
        written(pa.concat_tables([table, table]), histories=2)
    with pytest.warns(hlog.HistoriesWarning, match="key='history_index'"):
        written(table.replace_schema_metadata(), histories=2)


def test_a_selection_counts_what_a_refresh_took_in():
    with hlog.Writer("live.hlog", np.dtype([("E", "f8")])) as out:
        log = hlog.Reader("live.hlog")
        selection = log.select()
        for histories in (1, 2):
            out.append(np.ones(1, [("E", "f8")]))
            out.flush()
            log.refresh()
            described = json.loads(pa.table(selection).schema.metadata[b"hlog"])
            assert described["histories"] == histories
