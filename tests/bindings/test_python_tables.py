"""Several tables, open histories and arrays as attributes, from Python."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hlog

SOURCE = hlog.Schema([("history", "i8"), ("E", "f8")], key="history")
HITS = hlog.Schema([("cell", "u1"), ("history", "i8"), ("dE", "f4")], key="history")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tables.hlog"


def test_tables_share_their_histories(path):
    with hlog.Writer(path, {"source": SOURCE, "hits": HITS}, compression="fast") as log:
        for id in range(-1, 299):
            log.append(id, {"source": [(id, 14.0)], "hits": [(k, id, 0.5) for k in range(id % 3)]})
        log.append(299, {})
        with pytest.raises(ValueError, match="no table 'hit', only 'source', 'hits'"):
            log.append(300, {"hit": []})
        with pytest.raises(ValueError, match="has the key 1"):
            log.append(300, {"source": [(300, 1.0)], "hits": [(0, 1, 0.5)]})

    log = hlog.Reader(path)
    assert log.tables() == ["source", "hits"] and log.dtype.names == ("history", "E")
    with pytest.raises(ValueError, match="no field 'cell'; it is in table 'hits'"):
        log.tally(weight="cell")
    hits = log.table("hits")
    assert (hits.count().records, hits.count().histories) == (300, 301)
    assert hits.history(5).tolist() == [(0, 5, 0.5), (1, 5, 0.5)]
    assert hits.histogram("dE", bins=1, limits=(0, 1)).per_history == [300 / 301]
    assert len(hlog.read(path, "cell == 1", table="hits")) == 100

    def deposits(share):
        return {history.id: (len(history["source"]), float(history["hits"]["dE"].sum()))
                for history in log.histories("cell < 9", where_table="hits", share=(share, 3))}

    with ThreadPoolExecutor(3) as pool:
        shares = list(pool.map(deposits, range(3)))
    assert sorted(map(len, shares)) == [100, 100, 101]
    assert {**shares[0], **shares[1], **shares[2]} == {
        299: (0, 0), **{id: (1, id % 3 / 2) for id in range(-1, 299)}}


def test_an_open_history_leaves_nothing_unless_it_is_finished(path):
    log = hlog.Writer(path, {"source": SOURCE, "hits": HITS})
    forgotten = log.begin_history(1)
    with log.begin_history(2) as history:
        with pytest.raises(ValueError, match="another key in table 'hits'"):
            history.add({"source": (2, 1.0), "hits": [(1, 1, 0.5)]})
        history.add((2, 14.0))
        forgotten.add({"hits": (1, 1, 0.5)})
        history.add({"hits": [(1, 2, 0.5), (2, 2, 0.25)]})
    with log.begin_history(3) as history:
        history.discard()
    with pytest.raises(ValueError, match="1 history was begun and never finished"):
        log.close()
    assert [(each.id, each["source"].tolist(), each["hits"]["cell"].tolist())
            for each in hlog.Reader(path).histories()] == [(2, [(2, 14.0)], [1, 2])]


@pytest.mark.parametrize("dtype", [{"names": ["x"], "formats": ["f8"]}, {"x": ("f8", 0)}])
def test_a_dict_that_numpy_takes_for_a_dtype_is_still_one_table(dtype, path):
    with hlog.Writer(path, dtype) as log, log.begin_history(0) as history:
        history.add([(1.0,), (2.0,)])
    assert [each["records"]["x"].tolist() for each in hlog.Reader(path).histories()] == [[1, 2]]


def test_attributes_may_be_arrays(path):
    given = {"edges": np.geomspace(1, 1e7, 8), "cells": [-1, 2], "large": (2**64 - 1, 0),
             "short": np.array([1, 2], "u2")[::-1], "mixed": [1, 2.5], "none": []}
    hlog.Writer(path, SOURCE, attributes=given).close()
    found = hlog.Reader(path).attributes
    assert {name: (array.dtype.str[1:], array.tolist()) for name, array in found.items()} == {
        "edges": ("f8", given["edges"].tolist()), "cells": ("i8", [-1, 2]), "none": ("f8", []),
        "large": ("u8", [2**64 - 1, 0]), "short": ("u8", [2, 1]), "mixed": ("f8", [1, 2.5])}
    for wrong in ([[1]], ["1"], np.ones((2, 2)), [-1, 2**63], [0.5, 2**53 + 1], np.ones(1, "c8")):
        with pytest.raises(ValueError, match="'wrong'"):
            hlog.Writer(path, SOURCE, mode="replace", attributes={"wrong": wrong})
