"""What Python tells about a log's histories, and the tools' work from Python."""

import copy
import os
import pickle
import runpy
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timezone

import numpy as np
import pandas as pd
import pytest

import hlog
from programs import ROOT
from sample_logs import HIT, make, written

pytestmark = pytest.mark.filterwarnings("error")

STEP = hlog.Schema([("history", "u8"), ("E", "f8")], key="history")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    path = tmp_path_factory.mktemp("analysis") / "run.hlog"
    return path, make(path, attributes={"seed": 1})


@pytest.fixture
def log(made):
    return hlog.Reader(made[0])


@pytest.fixture
def histories(made):
    return made[1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_statistics_count_the_empty_histories(log, histories):
    sums = np.array([(rows["E"] * rows["r"]["x"])[rows["alive"]].sum() for _, rows in histories])
    alive = log.read("alive")
    found = log.statistics("r", "alive", weight="E")
    x = found["r.x"]
    assert list(found.columns) == ["r.x", "r.y"]
    assert (found.records, found.histories) == (len(alive), 600)
    assert (x.per_history, x.standard_error, x.mean, found.weight.sum) == pytest.approx((
        sums.mean(), sums.std(ddof=1) / 600**0.5, np.average(alive["r"]["x"], weights=alive["E"]),
        alive["E"].sum()))
    assert (x.min, x.max) == (alive["r"]["x"].min(), alive["r"]["x"].max())
    assert log.statistics()["u[0][1]"].nans == np.isnan(log.read()["u"][:, 0, 1]).sum()
    assert log.statistics("E", "E < 0")["E"].max is None
    assert np.isnan(log.statistics("E", limit=9)["E"].per_history)
    with pytest.raises(ValueError, match="tag"):
        log.statistics("tag")


@pytest.mark.parametrize("query", [{}, {"where": "E > 2"}, {"history": (5, 50)}, {"batch": (1, 9)},
                                   {"order": "key", "skip": 400}])
def test_batches_are_counted_as_the_log_is(log, query):
    found = log.batches(**query)
    rows = log.read(with_batch=True, **query)
    assert [(each.number, each.records) for each in found] == list(
        zip(*np.unique(rows["batch"], return_counts=True)))
    assert {each.histories for each in found} == {log.count(**{**query, "batch": 4}).histories}


def test_the_batches_of_shares_add_up(log):
    shares = [log.batches(share=(index, 4)) for index in range(4)]
    assert [sum(each.histories for each in share) for share in shares] == [
        log.count(share=(index, 4)).histories for index in range(4)]
    assert sum(each.histories for share in shares for each in share if each.number == 1) == 200


def test_runs_and_blocks_tell_how_a_log_was_written():
    before = datetime.now(timezone.utc)
    for id in range(2):
        with hlog.Writer("a.hlog", STEP, mode="create_or_resume", attributes={"n": id}) as log:
            log.append(id, [(id, 1.0), (id, 2.5 + id)])
            log.append(id + 5, [])
    log = hlog.Reader("a.hlog")
    first, second = log.runs()
    assert before <= first.started <= first.ended <= second.started
    assert (second.end, second.ranks, second.io, second.replaced) == (
        "closed", 1, "blocking", {"n": 0})
    assert [(each.run, each.records, each.histories, each.ids, each.bounds["E"])
            for each in log.blocks()] == [(0, 2, 2, (0, 5), (1, 2.5)), (1, 2, 2, (1, 6), (1, 3.5))]
    assert [each.run for each in log.blocks("E > 3")] == [1]


@pytest.mark.parametrize("key", ["history", None])
@pytest.mark.parametrize("query", [{}, {"where": "E > 1"}, {"order": "key"}])
def test_each_row_knows_its_batch_and_its_history(key, query):
    histories = make("a.hlog", key=key, histories=60)
    log = hlog.Reader("a.hlog")
    rows = log.read(fields="E", with_batch=True, with_history_index="n", **query)
    lengths = log.lengths(**query)
    assert np.array_equal(rows["n"], np.repeat(np.arange(180), lengths))
    kept = [(batch, each["E"][each["E"] > ("where" in query)]) for batch, each in histories]
    assert sorted((part["batch"][0], part["E"].tolist())
                  for part in np.split(rows, np.cumsum(lengths)) if len(part)) == sorted(
        (batch, energies.tolist()) for batch, energies in kept if len(energies))
    assert np.array_equal(log.lengths(empty=False, **query), lengths[lengths > 0])


def test_an_added_column_never_hides_a_field():
    log = written(np.array([(7,)], [("batch", "u1")]), histories=1)
    assert log.read(with_batch=True).dtype.names == ("batch", "batch_")
    with pytest.raises(ValueError, match="named 'batch' already"):
        log.read(with_batch="batch")


@pytest.mark.parametrize("records", [1, 4, 37, 10**5])
@pytest.mark.parametrize("fields", [None, "history,E"])
def test_chunks_of_whole_histories(log, records, fields):
    chunks = list(log.chunks(fields=fields, records=records, whole_histories=True))
    assert b"".join(map(bytes, chunks)) == bytes(log.read(fields=fields))
    lengths = iter(log.lengths(empty=False))
    length = next(lengths)
    for chunk in chunks:
        taken = 0
        while length and (taken == 0 or taken + length <= records):
            taken, length = taken + length, next(lengths, 0)
        assert len(chunk) == taken


def test_a_history_of_many_mebibytes_stays_whole():
    rows = np.zeros(300_001, STEP.dtype)
    rows["history"][1:] = 1
    chunks = written(rows, key="history", histories=2).chunks(
        fields="E", records=9, whole_histories=True, with_history_index=True)
    assert [(len(each), set(each["history_index"])) for each in chunks] == [(1, {0}), (300000, {1})]


def test_a_log_without_grouping_refuses_to_show_histories():
    log = written(np.zeros(3, STEP.dtype), grouping_known=False, histories=9)
    assert log.batches() == log.batches("E == 0") == [hlog.Batch(0, 3, 9)]
    for call in (log.lengths, lambda: log.chunks(whole_histories=True),
                 lambda: log.read(with_history_index=True)):
        with pytest.raises(hlog.UnsupportedError, match="which records belong"):
            call()


def test_a_dataframe_does_not_join_batches_in_silence(log):
    with pytest.warns(hlog.HistoriesWarning, match="same IDs in several batches") as caught:
        frame = log.dataframe(fields="history,E")
    assert caught[0].filename == __file__ and list(frame) == ["history", "E"]
    with pytest.warns(hlog.HistoriesWarning, match="come from several batches"):
        written(frame, key="history")
    assert "batch" not in log.dataframe(batch=1)

    frame = log.dataframe(fields="history,E", with_batch=True)
    assert frame.groupby(["batch", "history"]).ngroups == len(log.lengths(empty=False))
    hlog.filter(log, "narrow.hlog", fields="history,E")
    out = written(frame.sort_values("history", kind="stable"), key="history")
    assert (out.digest(), out.batches()) == (hlog.Reader("narrow.hlog").digest(), log.batches())


def test_an_array_goes_into_batches(log):
    rows = log.read(with_batch=True)
    out = written(rows, key="history", batch_field="batch", histories={0: 200, 1: 200, 4: 200})
    assert (out.digest(), out.batches()) == (log.digest(), log.batches())
    with pytest.warns(hlog.HistoriesWarning, match="all count in the last"):
        out = written(rows, key="history", batch_field="batch", histories=600)
    assert out.digest() == log.digest()
    with pytest.warns(hlog.HistoriesWarning, match="Pass batch_field="):
        written(rows, key="history", histories=600)
    for arguments, text in [({"batch_field": "batch", "histories": {0: 200, 1: 200}}, "of batch 4"),
                            ({"batch_field": "E"}, "an integer from 0"),
                            ({"batch_field": "b"}, "one of"),
                            ({"histories": {0: 600}}, "need batch_field=")]:
        with pytest.raises(ValueError, match=text):
            hlog.write("never.hlog", rows, key="history", **arguments)
    assert not os.path.exists("never.hlog")


def test_other_programs_files_come_in_through_pandas_and_numpy():
    columns = {"id": np.array([2, 1, 2], "i4"), "E": np.array([0.5, 1, 2], ">f8"),
               "w": np.ones(3, "f2"), "name": np.array(["é", "neutron", "n"])}
    expected = [(1, 1, 1, b"neutron"), (2, 0.5, 1, "é".encode()), (2, 2, 1, b"n")]
    np.savez("in.npz", **columns)
    with open("in.csv", "w", encoding="utf-8-sig", newline="\r\n") as file:
        file.write("id,E,w,name\n2,0.5,1,é\n1,1,1,neutron\n2,2,1,n\n")
    with np.load("in.npz") as arrays:
        for data in (pd.read_csv("in.csv"), pd.DataFrame(dict(arrays)), arrays):
            log = written(data, key="id", histories=5)
            assert (log.read().tolist(), log.dtype["name"]) == (expected, "S7")
            assert log.lengths().tolist() == [1, 2, 0, 0, 0]
    assert written({"r": np.ones((2, 3))}, histories=2).schema.columns() == ["r[0]", "r[1]", "r[2]"]
    assert written(pd.DataFrame(np.eye(2)), histories=2).dtype.names == ("0", "1")
    assert written(pd.Series([1.5], name="E"), histories=1).read().tolist() == [(1.5,)]
    assert written(pd.DataFrame({"r": [[1, 2], [3, 4]]}), histories=2).dtype["r"].shape == (2,)
    assert written({"id": [-2.0, 1.0]}, key="id", histories=2).read().tolist() == [(1,), (-2,)]
    for id in 0.5, np.nan, 2.0**53:
        with pytest.raises(ValueError, match="not whole numbers"):
            written({"id": [id]}, key="id")
    for wrong, text in [({"a": [1], "b": [1, 2]}, "one length"), ("in.csv", "not str")]:
        with pytest.raises(ValueError, match=text):
            written(wrong)


def test_follow_gives_each_history_once_until_the_log_is_closed():
    with hlog.Writer("a.hlog", STEP, sync_on_close=False) as writer:
        log = hlog.Reader("a.hlog")
        arrays = log.follow("E > 0", with_batch=True, interval=0)
        for id in range(3):
            writer.set_batch(id)
            writer.append(id, [(id, 1.0), (id, 0.0), (id, 2.0)])
            writer.flush()
            assert next(arrays).tolist() == [(id, 1, id), (id, 2, id)]
        assert log.writer == "alive"
        assert sum(map(len, log.follow(limit=4))) == 4
        with pytest.raises(TimeoutError):
            list(log.follow(interval=0, timeout=0))
        writer.append(9, [(9, 1.0)])
        writer.close({"done": 1})
    assert [each.tolist() for each in arrays] == [[(9, 1, 2)]]
    assert (log.state, log.writer, log.attributes) == ("closed", "gone", {"done": 1})


def test_follow_ends_when_the_job_has_died():
    subprocess.run([sys.executable, "-c", """import hlog, os
log = hlog.Writer("a.hlog", [("E", "f8")])
log.append((1.5,))
log.flush()
os._exit(0)"""], check=True, timeout=60)
    with pytest.warns(hlog.HistoriesWarning, match="without closing"):
        assert [each.tolist() for each in hlog.Reader("a.hlog").follow()] == [[(1.5,)]]
    with pytest.warns(hlog.HistoriesWarning, match="a.hlog is unclosed"):
        assert hlog.filter("a.hlog", "b.hlog").records == 1


def count_share(log, index):
    return log.count(share=(index, 3)).histories


def test_a_reader_pickles_with_its_table():
    with hlog.Writer("a.hlog", {"source": STEP, "hits": hlog.Schema(HIT, "history")}) as writer:
        for id in range(30):
            writer.append(id, {"source": [(id, 1.0)]})
    log = hlog.Reader("a.hlog")
    hits = log.table("hits")
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    for reader in (log, hits):
        twin = pickle.loads(pickle.dumps(copy.deepcopy(reader)))
        assert (twin.tables(), twin.dtype, twin.digest()) == (
            reader.tables(), reader.dtype, reader.digest())
    with ProcessPoolExecutor(1) as pool:
        assert list(pool.map(count_share, [log] * 3, range(3))) == [10] * 3


def test_a_pickled_reader_notices_that_its_log_has_changed():
    with hlog.Writer("a.hlog", STEP) as writer:
        pickled = pickle.dumps(hlog.Reader("a.hlog"))
        writer.append((1, 1.0))
    assert pickle.loads(pickled).count().records == 1
    with pytest.raises(hlog.MismatchError, match="shares could overlap"):
        pickle.loads(pickled).read(share=(0, 2))
    hlog.Writer("a.hlog", STEP, mode="replace").close()
    with pytest.raises(hlog.MismatchError, match="replaced"):
        pickle.loads(pickled).read()


def test_parts_that_are_filtered_and_merged_are_the_log_again(log):
    parts = [hlog.filter(log, f"{index}.hlog", share=(index, 2)) for index in range(2)]
    assert sum(part.histories for part in parts) == 600
    merged = hlog.merge(["0.hlog", hlog.Reader("1.hlog")], "all.hlog", compression="fast")
    assert merged == hlog.Outcome(log.count().records, 600, [])
    assert hlog.diff(log, "all.hlog").same and hlog.Reader("all.hlog").compression == "fast"
    with pytest.raises(FileExistsError, match="force=True"):
        hlog.merge(["0.hlog"], "all.hlog")
    with pytest.raises(hlog.MismatchError):
        hlog.merge([log, "0.hlog"], "twice.hlog")
    assert hlog.filter(log.path, "all.hlog", "E > 99", force=True) == hlog.Outcome(0, 600, [])


def test_diff_names_the_history_and_the_value(log):
    rows = log.read(with_batch=True)
    row = np.flatnonzero(rows["history"] < 0)[0]
    old = rows["E"][row]
    rows["E"][row] *= 1.001
    other = written(rows, key="history", batch_field="batch", histories={0: 200, 1: 200, 4: 201},
                    units=log.units, enumerators=log.schema.enumerators)
    found = hlog.diff(log, other)
    assert (found.same, found.schema, found.histories) == (False, None, (600, 601))
    [history] = found.differences
    assert (history.batch, history.id, history.values) == (
        rows["batch"][row], rows["history"][row], [(0, "E", old, rows["E"][row])])
    assert found.columns == {"E": (1, pytest.approx(0.001 / 1.001))}
    assert hlog.diff(log, other, rtol=0.01, batch=(0, 1)).same
    assert hlog.diff(log, other, most=0).differences == []


def test_export_and_import_say_what_they_lose(log):
    with pytest.warns(hlog.HistoriesWarning, match="give histories=200"):
        hlog.export_file(log, "a.npy", "E > 1", "history,E", batch=1)
    assert np.array_equal(np.load("a.npy"), log.read("E > 1", "history,E", batch=1))
    with pytest.warns(hlog.HistoriesWarning, match="distinct IDs"):
        hlog.import_file("a.npy", "a.hlog", key="history")
    done = hlog.import_file("a.npy", "a.hlog", key="history", histories=200, units={"E": "MeV"},
                            force=True)
    assert (done.histories, hlog.Reader("a.hlog").units) == (200, {"E": "MeV"})
    np.save("all.npy", log.read(with_batch=True))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        hlog.import_file("all.npy", "all.hlog", key="history", batch_field="batch")
    assert [(each.number, each.records) for each in hlog.Reader("all.hlog").batches()] == [
        (each.number, each.records) for each in log.batches()]
    with pytest.raises(FileNotFoundError):
        hlog.import_file("none.npy", "b.hlog")


@pytest.mark.parametrize("ending", ["npy", *os.environ.get("CONVERT_FORMATS", "").split()])
def test_each_format_of_the_build_keeps_the_count(ending):
    rows = np.array([(1, 1.5, (0, 0, 1)), (4, 2.5, (0, 1, 0))],
                    [("history", "u8"), ("E", "f8"), ("u", "f8", 3)])
    log = written(rows, key="history", histories=7)
    mapping = {"ekin": "E", "position": "u", "direction": "u", "pdgcode": "22", "time": "0",
               "weight": "1"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        hlog.export_file(log, f"a.{ending}", mapping=mapping if ending == "mcpl" else None)
        done = hlog.import_file(f"a.{ending}", "a.hlog", histories=7 if ending == "npy" else None)
    assert (done.records, done.histories) == (2, 7)
    assert hlog.read("a.hlog")["ekin" if ending == "mcpl" else "E"].tolist() == [1.5, 2.5]
    if ending == "h5":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            hlog.export_file(log, "source.h5", mapping=mapping, as_="openmc")
            hlog.import_file("source.h5", "source.hlog")
        assert hlog.read("source.hlog")["E"].tolist() == [1.5e6, 2.5e6]


def test_importing_hlog_loads_no_optional_library():
    subprocess.run([sys.executable, "-c", """import hlog, sys
from hlog import *
assert filter.__module__ == "builtins" and hlog.filter and hlog.openmc.source
assert not {"pandas", "pyarrow", "dask", "openmc", "hlog._convert"} & set(sys.modules)"""],
                   check=True, timeout=60)


def test_the_examples_of_histories_and_files(capsys):
    schema = hlog.Schema([("history", "u8"), ("energy", "f8")], "history")
    with hlog.Writer("run.hlog", schema) as log:
        for id in range(4):
            log.append(id, [(id, 1.0)] * id)
    runpy.run_path(ROOT / "examples/python/histories.py")
    assert capsys.readouterr().out.splitlines()[:2] == ["1.500 +- 0.645", "1.500"]
    runpy.run_path(ROOT / "examples/python/files.py")
    assert capsys.readouterr().out == "True\n"
