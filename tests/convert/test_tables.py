"""Logs of several tables in the tools, and through HDF5."""

import h5py
import numpy as np
import pytest

import logs
from programs import attributes_of, counts, digest, hlogtool, records_of, refused

SOURCE = np.array([(id, 10.0 + id) for id in range(8)], [("history", "u8"), ("E", "f8")])
HITS = np.array([(9, 0.5), (2, 1.5), (5, 2.5), (2, 3.5)], [("history", "u8"), ("dE", "f8")])


def write_h5(keyed):
    """As an export would: 12 histories, of which 9 have records."""
    with h5py.File("in.h5", "w") as file:
        file.attrs.update({"hlog.tables": "source,hits", "hlog.arrays": 1, "edges": [0.5, 2.0]})
        for name, rows in {"source": SOURCE, "hits": HITS}.items():
            file[name] = rows
            file[name].attrs["hlog.histories"] = 12
            if keyed:
                file[name].attrs["hlog.key"] = "history"
        if not keyed:
            file["hlog.lengths"] = np.array([(0, 1), (1, 2), (1, 1)] + [(1, 0)] * 6,
                                            [("source", "u4"), ("hits", "u4")])


@pytest.fixture
def log():
    write_h5(keyed=True)
    hlogtool("import", "in.h5", "log.hlog", "--compress", "fast")
    return "log.hlog"


def test_the_overview_shows_all_tables_and_other_commands_one(log):
    overview = logs.dump(log)
    for part in ("12 records from 12 finished histories", "2 tables", "[0.5, 2.0]",
                 "table source: 8 records of 16 bytes", "table hits: 4 records of 16 bytes"):
        assert part in overview
    assert "table source" not in logs.dump(log, "--table", "hits")
    assert [(table["name"], table["records"]) for table in logs.dump_json(log)["tables"]] == [
        ("source", 8), ("hits", 4)]
    assert counts(log) == (8, 12) and counts(log, "--table", "hits") == (4, 12)
    assert logs.dump(log, "--table", "hits", "--history", 2, "--count") == "2\n"
    tallies = logs.dump_json(log, "--table", "hits", "--stats")
    assert tallies["columns"]["dE"]["per_history"] == 8 / 12
    assert "intact: 12 records" in logs.dump(log, "--verify")
    assert [row["hlog.table"] for row in logs.dump_jsonl(log, "--follow")] == (
        ["source"] * 8 + ["hits"] * 4)
    assert "only the first table, 'source'" in hlogtool("export", log, "first.npy").stderr
    assert "no table 'hit', only 'source'" in refused("export", log, "x.npy", "--table", "hit")


def test_filter_cuts_one_table_and_keeps_the_others(log):
    hlogtool("filter", log, "cut.hlog", "--table", "hits", "--where", "dE > 2")
    assert records_of("cut.hlog", "--table", "hits").tolist() == [(2, 3.5), (5, 2.5)]
    assert records_of("cut.hlog").tolist() == SOURCE.tolist() and counts("cut.hlog") == (8, 12)
    assert digest("cut.hlog") != digest(log)
    differences = logs.dump_json(log, "--diff", "cut.hlog", code=1)["differences"]
    assert [(each["table"], each["id"]) for each in differences] == [("hits", 2), ("hits", 9)]
    assert "No differences" in logs.dump(log, "--diff", "cut.hlog", "--table", "source")
    assert "skip or limit" in refused("filter", log, "x.hlog", "--limit", 3)


@pytest.mark.parametrize("keyed", [True, False])
def test_a_trip_through_hdf5_keeps_the_digest_the_precision_and_arrays(keyed):
    write_h5(keyed)
    hlogtool("import", "in.h5", "log.hlog", "--precision", "hits=20")
    hlogtool("export", "log.hlog", "out.h5")
    with h5py.File("out.h5") as file:
        assert sorted(file["hits"][:].tolist()) == sorted(HITS.tolist())
        assert file.attrs["edges"].tolist() == [0.5, 2.0]
    hlogtool("import", "out.h5", "back.hlog")
    assert digest("back.hlog") == digest("log.hlog") and counts("back.hlog") == (8, 12)
    assert logs.dump_json("back.hlog", "--table", "hits")["precision"] == {"dE": 20}
    assert attributes_of("back.hlog") == {"edges": [0.5, 2.0]}
    hlogtool("import", "out.h5", "hits.hlog", "--dataset", "hits")
    assert counts("hits.hlog") == (4, 12)


def test_tables_that_disagree_with_their_counts_or_lengths_are_refused():
    write_h5(keyed=True)
    assert "more histories in batch 0" in refused("import", "in.h5", "x.hlog", "--histories", 8)
    write_h5(keyed=False)
    with h5py.File("in.h5", "r+") as file:
        file["hlog.lengths"][0] = (0, 2)
    assert "do not fit its tables" in refused("import", "in.h5", "x.hlog")


def test_one_table_keeps_its_name_through_hdf5(log):
    hlogtool("export", log, "hits.h5", "--table", "hits")
    hlogtool("import", "hits.h5", "hits.hlog")
    assert logs.dump("hits.hlog", "--table", "hits", "--digest") == logs.dump(
        log, "--table", "hits", "--digest")
