"""The Python package without MPI."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hlog

pytestmark = pytest.mark.filterwarnings("ignore::hlog.HistoriesWarning")

POINT = [("x", "f8"), ("y", "f4")]
DTYPE = np.dtype([("history", "i8"), ("r", POINT), ("u", "f8", (2, 2)), ("kind", "u1"),
                  ("tag", "S3"), ("alive", "?")])
HIT = hlog.Schema([("history", "u8"), ("energy", "f8")], key="history")


@pytest.fixture(scope="module")
def rows():
    """3 rows for each of 1000 IDs, scattered."""
    random = np.random.default_rng(1)
    made = np.zeros(3000, DTYPE)
    made["history"] = random.permutation(3000) // 3
    made["r"]["x"], made["r"]["y"] = random.normal(size=(2, 3000))
    made["u"] = random.normal(size=(3000, 2, 2))
    made["kind"] = random.integers(0, 3, 3000)
    made["tag"] = random.choice([b"", b"abc", b"\xff"], 3000)
    made["alive"] = made["kind"] == 1
    return made


@pytest.fixture(scope="module")
def ordered(rows):
    return rows[np.argsort(rows["history"], kind="stable")]


@pytest.fixture(scope="module")
def log(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("python") / "a log: é.hlog"
    hlog.write(path, rows, key="history", units={"r": "cm", "r.y": "mm"}, block_bytes=8192,
               enumerators={"kind": {"neutron": 0, "photon": 1}})
    return hlog.Reader(path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.hlog"


def test_scattered_rows_come_back_as_histories(log, ordered):
    assert log.dtype == DTYPE
    assert np.array_equal(hlog.read(log.path), ordered)
    assert (log.count().records, log.count().histories) == (3000, 1000)
    assert np.array_equal(log.history(17), ordered[51:54])
    assert len(log.history(5000)) == 0
    assert (log.verify().state, log.verify().damage) == ("closed", [])


def test_a_reader_tells_the_schema(log):
    assert (log.schema.key, log.units) == ("history", {"r": "cm", "r.y": "mm"})
    assert log.schema.columns("r") == ["r.x", "r.y"]
    assert pickle.loads(pickle.dumps(log.schema)).fields == log.schema.fields


def test_where_and_fields_select_as_numpy_does(log, ordered):
    found = hlog.read(log.path, "r.x > 0 && kind == photon", ["u[1]", "r", "r.y", "u[0][1]"])
    kept = ordered[(ordered["r"]["x"] > 0) & (ordered["kind"] == 1)]
    assert found.dtype.names == ("u[1]", "r", "r.y", "u[0][1]")
    assert np.array_equal(found["u[1]"], kept["u"][:, 1])
    assert np.array_equal(found["r"], kept["r"])
    assert np.array_equal(found["r.y"], kept["r"]["y"])
    assert np.array_equal(found["u[0][1]"], kept["u"][:, 0, 1])
    counts = log.count("r.x > 0 && kind == photon")
    assert (counts.records, counts.histories) == (len(kept), 1000)
    assert log.read("r.x > 99", "kind, tag").shape == (0,)


def test_ranges_skip_and_limit(log, ordered):
    for ids in (range(10, 20), (10, 19)):
        assert np.array_equal(log.read(history=ids), ordered[30:60])
    assert np.array_equal(log.read(order="key", skip=4, limit=5), ordered[4:9])
    assert log.count(limit=5).histories is None


def test_chunks_and_shares_cover_the_log_once(log, ordered):
    chunks = list(log.chunks(records=700))
    assert [len(chunk) for chunk in chunks] == [700] * 4 + [200]
    assert np.array_equal(np.concatenate(chunks), ordered)
    with ThreadPoolExecutor(3) as pool:
        shares = list(pool.map(lambda index: log.read(share=(index, 3)), range(3)))
    assert all(len(share) > 0 and len(share) % 3 == 0 for share in shares)
    assert np.array_equal(np.concatenate(shares), ordered)


def test_a_dataframe_has_flat_columns(log, ordered):
    frame = log.dataframe()
    assert list(frame) == ["history", "r.x", "r.y", "u[0][0]", "u[0][1]", "u[1][0]", "u[1][1]",
                           "kind", "tag", "alive"]
    assert np.array_equal(frame["u[1][0]"], ordered["u"][:, 1, 0])
    assert list(frame["kind"]) == [("neutron", "photon", 2)[kind] for kind in ordered["kind"]]
    assert set(frame["tag"]) == {"", "abc", "\udcff"}
    assert frame.attrs["units"] == {"r.x": "cm", "r.y": "mm"}
    assert log.dataframe("r.x > 99", "r,kind").shape == (0, 3)


@pytest.fixture(scope="module")
def large_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.hlog"
    hlog.write(path, np.ones(1 << 19, [("x", "f8", 8)]), sync_on_close=False)
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def large(large_path):
    return hlog.Reader(large_path)


# In a new process, by the kernel's count: NumPy 2.5 has tracemalloc count a resized array twice.
PEAK_OF_READ = """
import sys, hlog
def memory(name):
    with open("/proc/self/status") as status:
        return next(1024 * int(line.split()[1]) for line in status if line.startswith(name))
log, before = hlog.Reader(sys.argv[1]), memory("VmRSS")
records = log.read(**{})
print(memory("VmHWM") - before, records.nbytes, int(records["x"].min()))
"""


@pytest.mark.parametrize("query", [{}, {"where": "x[0] > 0"}, {"fields": "x"}])
def test_reading_makes_no_second_array(large_path, query):
    printed = subprocess.check_output(
        [sys.executable, "-c", PEAK_OF_READ.format(query), large_path], timeout=120,
        env={**os.environ, "NUMPY_MADVISE_HUGEPAGE": "0"})
    peak, size, least = map(int, printed.split())
    assert (size, least) == (32 << 20, 1)
    assert peak < 1.2 * size


def test_another_thread_runs_while_one_reads(large):
    """The second thread can see a filled first row and an empty last one only in mid-call."""
    def watch():
        while not finished.is_set():
            if out["x"][0, 0] == 1 and out["x"][-1, 0] == 0:
                seen.set()

    out = np.zeros(1 << 19, large.dtype)
    seen, finished = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(watch)
        try:
            for _ in range(200):
                out["x"][0] = 0
                out["x"][-1] = 0
                hlog._scan.Scan(large, None, None, {})._read_piece(out)
                if seen.is_set():
                    break
        finally:
            finished.set()
    assert seen.is_set()


def test_records_are_matched_by_name_whatever_their_layout(path):
    swapped = np.array([(0.5, 1), (9, 9), (1.5, 2)], [("energy", ">f4"), ("history", "u2")])
    with hlog.Writer(path, HIT) as log:
        log.append_each(swapped[::2])
        log.append(swapped[1])
        log.append((2**64 - 1, 3.0))
        log.append(7, [])
        with pytest.raises(hlog.MismatchError, match="the records lack field 'energy'"):
            log.append_each(swapped[["history"]])
        with pytest.raises(hlog.MismatchError, match="field 'history' is float64"):
            log.append_each(np.zeros(1, [("history", "f8"), ("energy", "f8")]))
        with pytest.raises(ValueError, match="must be a tuple"):
            log.append_each([1, 2])
        with pytest.raises(ValueError, match="takes one record"):
            log.append(swapped)
    assert hlog.read(path).tolist() == [(1, 0.5), (2, 1.5), (9, 9), (2**64 - 1, 3)]
    assert hlog.Reader(path).count().histories == 5


def test_padding_never_reaches_the_file(path):
    padded = np.dtype({"names": ["b", "a"], "formats": ["i2", "f8"], "offsets": [12, 0],
                       "itemsize": 24})
    hlog.write(path, np.array([(1, 2.5)], padded))
    assert hlog.read(path).dtype == np.dtype([("b", "i2"), ("a", "f8")])
    assert hlog.read(path).tolist() == [(1, 2.5)]


def test_attributes_and_odd_names_survive(path):
    attributes = {"low": -2**63, "high": 2**64 - 1, "keff": np.float32(1.25), "blob": b"\0\xff",
                  "seed": np.int16(3), "\udcff\n": "é\0\udc80"}
    hlog.write(path, np.array([(1, (2,))], [("a.b", "i1"), ("a", [("\udcfe", "i1")])]),
               attributes=attributes)
    assert hlog.Reader(path).attributes == attributes
    assert hlog.read(path, fields=["a.\udcfe", "a.b"]).tolist() == [(2, 1)]


def test_an_exception_leaves_a_log_that_resumes(path):
    with pytest.raises(KeyError), hlog.Writer(path, HIT) as log:
        log.append((1, 1.0))
        log.set_batch(2)
        log.append((1, 2.0))
        raise KeyError
    assert hlog.Reader(path).state == "unclosed"
    assert not hlog.recover(path).was_closed
    with hlog.Writer(path, HIT, mode="resume") as log:
        assert (log.batch, log.resumed_histories, log.done(1), log.done(2)) == (2, 2, True, False)
    assert hlog.read(path, batch=2).tolist() == [(1, 2.0)]


def test_threads_may_share_a_writer(path):
    with hlog.Writer(path, HIT, block_bytes=4096) as log, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id: log.append(id, [(id, 1.0)] * 50), range(200)))
    counts = hlog.Reader(path).verify().counts
    assert (counts.records, counts.histories) == (10000, 200)


def test_damage_raises_unless_it_is_to_be_skipped(log, ordered, path):
    with open(log.path, "rb") as file:
        content = bytearray(file.read())
    content[content.index(ordered[1500].tobytes())] ^= 1
    path.write_bytes(content)
    with pytest.raises(hlog.DamagedError, match="test.hlog"):
        hlog.read(path)
    reader = hlog.Reader(path, on_damage="skip")
    assert 2700 < len(reader.read()) < 3000
    assert reader.state == "damaged" and [each.loses_data for each in reader.damage] == [True]


def test_plain_numbers_are_right_when_blocks_land_in_the_array_itself(path):
    hits = np.zeros(30000, HIT.dtype)
    hits["history"], hits["energy"] = np.arange(30000) // 3, np.arange(30000)
    hlog.write(path, hits, key="history", block_bytes=8192)
    reader = hlog.Reader(path)
    for order in ("stored", "batch", "key"):
        assert np.array_equal(reader.read(order=order), hits)
        assert np.array_equal(reader.read(order=order, skip=1001, limit=20000), hits[1001:21001])
    assert np.array_equal(reader.read(history=(7, 8999)), hits[21:27000])
    assert np.array_equal(reader.read("energy < 5 || energy > 99"), np.r_[hits[:5], hits[100:]])
    assert np.array_equal(np.concatenate(list(reader.chunks(records=2500))), hits)

    content = bytearray(path.read_bytes())
    content[content.index(hits[15000].tobytes()) + 8] ^= 1
    path.write_bytes(content)
    kept = hlog.read(path, on_damage="skip")
    lost = np.setdiff1d(hits["energy"], kept["energy"]).astype(int)
    assert 15000 in lost and len(lost) < 600
    assert np.array_equal(kept, np.delete(hits, lost))


@pytest.mark.parametrize("error, text, call", [
    (FileNotFoundError, "absent", lambda log: hlog.read(log.path + "absent")),
    (FileExistsError, "a log", lambda log: hlog.Writer(log.path, HIT)),
    (hlog.NotALogError, "test_python.py", lambda log: hlog.read(__file__)),
    (ValueError, "NUL", lambda log: hlog.read(log.path + "\0")),
    (ValueError, "'kind'", lambda log: log.read(fields=["knd"])),
    (ValueError, r"u\[2\]", lambda log: log.read(fields=["u[2]"])),
    (ValueError, "knd", lambda log: log.chunks("knd > 1")),
    (ValueError, "share", lambda log: log.read(share=(3, 3))),
    (ValueError, "'limit' must be an integer", lambda log: log.read(limit=-1)),
    (ValueError, "stored, batch, key", lambda log: log.read(order="id")),
    (ValueError, "at least 1", lambda log: log.chunks(records=0)),
    (ValueError, "named fields", lambda log: hlog.Schema("f8")),
    (ValueError, "no field is named 'id'", lambda log: hlog.Schema(DTYPE, key="id")),
    (ValueError, "key", lambda log: hlog.Schema(DTYPE, key="kind")),
    (ValueError, "attribute 'a'", lambda log: hlog.Writer(log.path, HIT, attributes={"a": {}})),
    (hlog.UnsupportedError, "'a.b' is <U3", lambda log: hlog.Schema([("a", [("b", "U3")])])),
    (hlog.LimitError, "record", lambda log: hlog.Schema([("a", "f8", 1 << 20)])),
])
def test_errors_name_their_cause(error, text, call, log):
    with pytest.raises(error, match=text) as raised:
        call(log)
    assert isinstance(raised.value, hlog.Error) and raised.value.code in hlog.ErrorCode


def test_a_closed_reader_has_let_go_of_its_file(log):
    before = len(os.listdir("/proc/self/fd"))
    with hlog.Reader(log.path) as reader:
        assert len(os.listdir("/proc/self/fd")) == before + 1
    assert len(os.listdir("/proc/self/fd")) == before
    with pytest.raises(ValueError, match="closed"):
        reader.read()


def test_a_histogram_has_the_errors_of_the_histories_own_sums(log, rows):
    found = log.histogram("r.x", "alive", bins=4, limits=(-1, 1), weight="u[0][1]")
    kept = rows[rows["alive"]]
    sums, _, edges = np.histogram2d(kept["history"], kept["r"]["x"], (1000, 4),
                                    ((0, 1000), (-1, 1)), weights=kept["u"][:, 0, 1])
    assert found.edges.tolist() == edges.tolist()
    assert found.records.tolist() == np.histogram(kept["r"]["x"], edges)[0].tolist()
    assert found.sum == pytest.approx(sums.sum(axis=0))
    assert found.per_history == pytest.approx(sums.mean(axis=0))
    assert found.standard_error == pytest.approx(sums.std(axis=0, ddof=1) / np.sqrt(1000))
    assert (found.below, found.above) == (sum(kept["r"]["x"] < -1), sum(kept["r"]["x"] > 1))
    with pytest.raises(hlog.InvalidArgumentError, match="'r' is not one column; try 'r.x'"):
        log.histogram("r")


def test_create_or_resume_serves_the_first_run_and_the_next(path):
    for history in range(2):
        with hlog.Writer(path, HIT, mode="create_or_resume") as writer:
            assert writer.done(0) == (history == 1)
            writer.append(history, np.array([(history, 1.0)], HIT.dtype))
    assert hlog.read(path)["history"].tolist() == [0, 1]


@pytest.mark.parametrize("how", ["fast", "small"])
def test_a_compressed_log_gives_the_same_rows_and_fields(how, path, rows, ordered):
    hlog.write(path, rows, key="history", compression=how)
    log = hlog.Reader(path)
    assert (log.compression, log.precision) == (how, {})
    assert log.read().tobytes() == ordered.tobytes()
    some = log.read("kind == 1", fields=["r.y", "u[1]"])
    kept = ordered[ordered["kind"] == 1]
    assert np.array_equal(some["r.y"], kept["r"]["y"])
    assert np.array_equal(some["u[1]"], kept["u"][:, 1])


def test_precision_is_a_number_or_a_dict_by_field(path, rows, ordered):
    hlog.write(path, rows, key="history", precision={"u": 23})
    found = hlog.read(path)
    assert np.array_equal(found["u"], ordered["u"].astype("f4"))
    assert np.array_equal(found["r"], ordered["r"])
    hlog.write(path, rows, key="history", precision=30, mode="replace")
    assert hlog.Reader(path).precision == {"r.x": 30, "u": 30}
    for wrong, message in [({"kind": 9}, "'kind' is not a float"), ({"v": 9}, "no field 'v'"),
                           (53, "1 to 52"), (2.5, "1 to 52")]:
        with pytest.raises(hlog.InvalidArgumentError, match=message):
            hlog.write(path, rows, key="history", precision=wrong, mode="replace")
