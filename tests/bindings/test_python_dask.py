"""A log on Dask, against the serial answers. The cluster listens on 127.0.0.1 alone."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hlog
from sample_logs import make

pytestmark = pytest.mark.filterwarnings("error::hlog.HistoriesWarning")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("dask") / "run.hlog"
    make(path, compression="fast")
    return hlog.Reader(path)


def plain(frame):
    return frame.astype({"kind": str, "tag": str}).reset_index(drop=True)


@pytest.mark.parametrize("partitions", [None, 7])
@pytest.mark.parametrize("query", [{}, {"where": "E > 1", "batch": (1, 4)}, {"where": "E < 0"}])
def test_the_partitions_make_up_the_selection(log, partitions, query):
    frame = log.dask(partitions=partitions, **query)
    assert frame.npartitions == (partitions or 1)
    pd.testing.assert_frame_equal(plain(frame.compute()),
                                  plain(pa.table(log.select(**query)).to_pandas()))


@pytest.mark.parametrize("key, names", [("history", ["batch", "history"]),
                                        (None, ["history_index"])])
def test_no_history_is_split(tmp_path, key, names):
    sums = [rows["E"].sum() for _, rows in make(tmp_path / "a.hlog", key=key) if len(rows)]
    with hlog.Reader(tmp_path / "a.hlog") as log:
        frame = log.dask(partitions=11)
    found = frame.map_partitions(lambda part: part.groupby(names)["E"].sum()).compute()
    assert found.index.is_unique and np.allclose(sorted(found), sorted(sums))


def test_some_columns_are_read_without_the_others(log):
    frame, rows = log.dask(partitions=3), log.read(with_batch=True)
    assert len(frame) == len(rows) and frame["batch"].sum().compute() == rows["batch"].sum()
    some = frame.query("r_x > 0")[["stops_1_y", "E"]].compute()
    assert np.array_equal(some["stops_1_y"], rows["stops"]["y"][rows["r"]["x"] > 0, 1])
    counts = frame.groupby("kind", observed=True).size().compute()
    assert counts["photon"] == log.count("kind == -1").records


@pytest.mark.parametrize("arguments", [{"share": (0, 2)}, {"limit": 5}, {"partitions": 0}])
def test_what_partitions_cannot_honour_is_refused(log, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        log.dask(**arguments)
