"""A log on Dask, against the serial answers. The cluster listens on 127.0.0.1 alone."""

import json
import re
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hlog
from programs import ROOT, run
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


def test_the_guide_sums_a_tally_over_a_cluster(tmp_path):
    random = np.random.default_rng(2)
    hlog.write(tmp_path / "run.hlog", {"history": random.integers(0, 900, 3000),
                                       "energy": random.exponential(size=3000)},
               key="history", histories=1000, block_bytes=4096)
    guide = (ROOT / "docs/arrow.md").read_text()
    code = re.findall("^```python\n(.*?)^```$", guide, re.DOTALL | re.MULTILINE)[-1]
    (tmp_path / "example.py").write_text(code + """
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None):
        print(log.dask(partitions=3)["energy"].sum().compute())
""")
    printed = map(json.loads, run(sys.executable, "example.py", cwd=tmp_path).splitlines())
    serial = hlog.Reader(tmp_path / "run.hlog").tally({"energy": [0, 0.5, 1, 2]}, weight="energy")
    assert list(printed) == [1000, *(pytest.approx(each, rel=1e-12) for each in (
        serial.per_history.tolist(), serial.standard_error.tolist(), serial.total.sum))]
