"""Python stores a value as it is, or refuses it and stores nothing."""

import enum
import json
import pathlib
import pickle
import re
import struct
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import hlog

F4_MAX = float(np.finfo("f4").max)

REFUSED = {
    "u1": [300, -1, np.int64(256), np.array(300), 256.0, "300", np.ma.array(1, mask=True)],
    "i4": [1.9, np.float32(0.5), np.nan, np.inf, Fraction(3, 2), Decimal("1.5"), "1.5", 1 + 1j],
    "u8": [-1, np.int8(-1), 2**64, -1.0, 10**5000],
    "i8": [2**63, np.uint64(2**63), 2.0**63, np.timedelta64("NaT"), pd.NaT],
    "f4": [1e300, -1e39, np.float64(1e300), 2**24 + 1, np.int32(2**24 + 1), "1e300"],
    "f8": [2**53 + 1, np.int64(2**53 + 1), np.uint64(2**64 - 1), 10**400, Decimal("1e400"),
           str(2**53 + 1), np.complex128(1j), "high"],
    "?": ["False", b"0", "0", "", 2, -1, 0.5, np.nan],
    "S4": [b"abcdefg", "abcde", "ééé", np.bytes_(b"abcde"), b"abcd\0e", 12345, "\ud800"],
}
NEVER = [None, pd.NA, np.ma.masked, {"a": 1}]
KEPT = [
    ("u1", 255, 255), ("u1", True, 1), ("u1", np.int64(7), 7), ("i4", -2.0, -2), ("i4", "12", 12),
    ("i4", np.array(3), 3), ("i4", Fraction(4, 2), 2), ("i8", Decimal(2**53 + 1), 2**53 + 1),
    ("i8", -2**63, -2**63), ("u8", 2**64 - 1, 2**64 - 1), ("u8", 2.0**63, 2**63),
    ("u8", np.uint64(2**64 - 1), 2**64 - 1), ("f4", 0.1, float(np.float32(0.1))),
    ("f4", np.float64(0.1), float(np.float32(0.1))), ("f4", 3.4028235e38, F4_MAX),
    ("f4", 1e-60, 0.0), ("f4", -np.inf, -np.inf), ("f4", np.float32("inf"), np.inf),
    ("f4", 2**30, 2.0**30), ("f8", 2**53 + 2, 2.0**53 + 2), ("f8", np.nan, np.nan),
    ("f8", -0.0, -0.0), ("f8", "1.5", 1.5), ("f8", Fraction(1, 3), 1 / 3), ("f8", True, 1.0),
    ("f8", np.ma.array(2.5), 2.5), ("?", 1, True), ("?", 0.0, False), ("?", np.True_, True),
    ("S4", b"abcd", b"abcd"), ("S4", "ab", b"ab"), ("S4", b"ab\0\0\0", b"ab"),
    ("S4", np.str_("ab"), b"ab"), ("S4", 12, b"12"), ("S4", pathlib.Path("a/b"), b"a/b"),
    ("S4", enum.Enum("Tag", {"first": "ab"}, type=str).first, b"ab"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.hlog"


def writer(path, dtype, key=None):
    return hlog.Writer(path, hlog.Schema(dtype, key), mode="replace", sync_on_close=False)


def assert_refused(path, dtype, name, *calls, key=None):
    with writer(path, dtype, key) as log:
        for call in calls:
            with pytest.raises(ValueError, match=re.escape(repr(name))):
                call(log)
    counts = hlog.Reader(path).count()
    assert (counts.records, counts.histories) == (0, 0)


@pytest.mark.parametrize("kind, value", [
    pytest.param(kind, value, id=f"{kind}-{index}")
    for kind, values in REFUSED.items() for index, value in enumerate(values + NEVER)])
def test_a_value_that_would_change_is_refused_wherever_it_lies(path, kind, value):
    good = np.zeros((), kind).item()
    rows = [(good,), (value,)]
    frame = pd.DataFrame({"v": pd.Series([good, value], dtype=object)})
    assert_refused(path, [("v", kind)], "v", lambda log: log.append((value,)),
                   lambda log: log.append(1, rows), lambda log: log.append_each(rows),
                   lambda log: log.append_grouped(rows), lambda log: log.append_each(frame))
    assert_refused(path, [("v", kind, (2, 2))], "v", lambda log: log.append((value,)),
                   lambda log: log.append(([[good, good], (good, value)],)))
    assert_refused(path, [("s", [("v", kind)], 2)], "s.v", lambda log: log.append((rows,)))


@pytest.mark.parametrize("kind, value, stored", KEPT)
def test_a_value_that_fits_is_stored(path, kind, value, stored):
    with writer(path, [("v", kind), ("a", kind, 2), ("s", [("v", kind)])]) as log:
        log.append((value, [value, value], (value,)))
    assert hlog.read(path).tobytes() == np.array([stored] * 4, kind).tobytes()


def test_array_and_nested_fields_take_what_numpy_takes(path):
    point = np.dtype([("x", "f4"), ("n", "u1")])
    dtype = np.dtype([("m", "i2", (2, 2)), ("p", point), ("ps", point, 2)])
    points = np.array([(0.5, 1), (1.5, 2)], point)
    rows = [(0, 0, 0), (range(2), points[1], points), (np.eye(2), (1, 2), [(3, 4), points[0]]),
            (pd.Series([5, 6]), points[:1], (7, 8)), (np.ones((1, 2, 2)), 0, 0)]
    with writer(path, dtype) as log:
        log.append_each(rows)
    assert np.array_equal(hlog.read(path), np.array(rows, dtype))


def test_a_row_in_a_nested_field_is_matched_by_name(path):
    with writer(path, [("p", [("x", "f8"), ("y", "f8")])]) as log:
        log.append((np.array([(2, 1)], [("y", "f8"), ("x", "f8")])[0],))
    assert hlog.read(path).tolist() == [((1, 2),)]


@pytest.mark.parametrize("value", [
    [1, 2], [[1, 2, 3], [4]], np.array([1, 2, 300]), np.array([1, 2, 2.5]),
    np.ma.array([1, 2, 3], "u1", mask=[0, 1, 0])])
def test_an_array_field_refuses_a_wrong_shape_or_element(path, value):
    assert_refused(path, [("r", "u1", 3)], "r", lambda log: log.append((value,)))


def test_a_record_of_the_wrong_length_or_kind_is_refused(path):
    with writer(path, [("a", "u1"), ("b", "u1")]) as log:
        for record in [(1,), (1, 2, 3)]:
            with pytest.raises(ValueError, match="a value for each of a, b"):
                log.append(record)
        for record in [{"a": 1, "b": 300}, [1, 300]]:
            with pytest.raises(ValueError, match="must be a tuple"):
                log.append_each([record])
    assert len(hlog.read(path)) == 0


@pytest.mark.parametrize("kind, value", [
    ("i8", 2**53 + 1), (">i8", -2**53 - 1), ("i8", 2**63 - 1), ("u8", 2**64 - 1)])
def test_an_array_of_integers_goes_into_floats_only_if_none_is_rounded(path, kind, value):
    rows = np.array([(([1, 2**62],),), (([0, value],),)], [("s", [("v", kind, 2)])])
    dtype = [("s", [("v", "f8", 2)])]
    assert_refused(path, dtype, "s.v", lambda log: log.append_each(rows),
                   lambda log: log.append(rows[1]), lambda log: log.append(1, list(rows)))
    with writer(path, dtype) as log:
        log.append_each(rows[:1])
    assert hlog.read(path)["s"]["v"].tolist() == [[1, 2**62]]


@pytest.mark.parametrize("kind", ["f8", "f4"])
def test_masked_values_are_not_data(path, kind):
    rows = np.ma.array(np.ones(2, [("id", "u8"), ("e", kind)]), mask=[(0, 0), (0, 1)])
    dtype = [("id", "u8"), ("e", "f8")]
    assert_refused(path, dtype, "e", lambda log: log.append_each(rows),
                   lambda log: log.append(1, rows), lambda log: log.append(rows[1]),
                   lambda log: log.append(tuple(rows[1])))
    with writer(path, dtype) as log:
        log.append_each(rows[:1])
    with pytest.raises(ValueError, match="'e' has masked values"):
        hlog.write(path, rows, mode="replace")
    assert hlog.read(path).tolist() == [(1, 1.0)]


@pytest.mark.parametrize("kind, id", [("u8", -1), ("i8", 2**63), ("u8", 1.5), ("i8", None)])
def test_an_id_must_fit_the_key(path, kind, id):
    assert_refused(path, [("history", kind)], "history", lambda log: log.append(id, []),
                   lambda log: log.append((id,)), lambda log: log.done(id), key="history")


@pytest.mark.parametrize("number", [-1, 1.5, 2**64, None, "1", np.ma.masked])
def test_a_batch_or_a_count_must_be_a_whole_number(path, number):
    assert_refused(path, [("v", "u1")], "batch", lambda log: log.set_batch(number))
    assert_refused(path, [("v", "u1")], "histories", lambda log: log.append_unnamed(number))


@pytest.mark.parametrize("kind, value", [("u8", -1), ("i8", 2**63), ("i1", 2**64 - 1)])
def test_an_enumerator_must_fit_its_field(kind, value):
    with pytest.raises(ValueError, match="'kind.odd'"):
        hlog.Schema([("kind", kind)], enumerators={"kind": {"odd": value}})


@pytest.mark.parametrize("kind", ["Int64", "UInt8", "Float64", "boolean", "string", "category",
                                  object])
def test_a_missing_value_in_a_dataframe_is_refused(path, kind):
    frame = pd.DataFrame({"v": pd.Series([1, None], dtype=kind)})
    with pytest.raises(ValueError, match="'v' has missing values"):
        hlog.write(path, frame, histories=2)
    assert not path.exists()


def test_the_columns_of_a_dataframe_keep_their_types_and_values(path):
    frame = pd.DataFrame({
        "id": [4, 5], "big": pd.array(np.array([2**64 - 1, 0], "u8")), "e": [np.nan, 0.1],
        "f": pd.array([0.5, 1], "Float32"), "on": pd.array([True, False], "boolean"),
        "tag": pd.Series(["é", "\udcff"], dtype=object), "name": pd.Categorical(["up", "down"]),
        "n": pd.Series([2**53 + 1, 1], dtype=object)}).set_index("id")
    hlog.write(path, frame, key="id", histories=2)
    expected = np.array([(4, 2**64 - 1, np.nan, 0.5, True, b"\xc3\xa9", b"up", 2**53 + 1),
                         (5, 0, 0.1, 1, False, b"\xff", b"down", 1)], "i8,u8,f8,f4,?,S2,S4,i8")
    assert hlog.read(path).tobytes() == expected.tobytes()


def test_a_dataframe_fills_a_schema_by_the_names_of_its_columns(path):
    dtype = [("n", "u1"), ("r", [("x", "f4")]), ("u", "f8", 2)]
    frame = pd.DataFrame({"u[1]": [4], "u[0]": [3.0], "r.x": [0.5], "n": [1]})
    for name, value in [("n", 256), ("n", -1), ("n", 1.5), ("r.x", 1e300), ("u[1]", 2**53 + 1),
                        ("other", 1)]:
        assert_refused(path, dtype, name,
                       lambda log: log.append_each(frame.assign(**{name: value})))
    with writer(path, dtype) as log:
        log.append_each(frame)
    assert np.array_equal(hlog.read(path), np.array([(1, (0.5,), [3, 4])], dtype))


@pytest.mark.parametrize("value", [2**64, -2**63 - 1, Fraction(10**400), None, np.ma.masked])
def test_an_attribute_that_would_change_is_refused(path, value):
    with pytest.raises(ValueError, match="'seed'"):
        hlog.Writer(path, [("v", "u1")], attributes={"seed": value})
    assert not path.exists()


def test_a_uint64_attribute_stays_one_and_acts_as_an_int(path):
    def stored_types(attributes):
        hlog.Writer(path, [("v", "u1")], mode="replace", attributes=attributes).close()
        content = path.read_bytes()
        return [struct.unpack_from("<Q", content, content.index(name) + 8)[0]
                for name in (b"unsigned", b"a_signed")]

    first = stored_types({"unsigned": np.uint64(1), "a_signed": 1})
    attributes = hlog.Reader(path).attributes
    assert first[0] != first[1]
    assert stored_types(attributes) == stored_types(pickle.loads(pickle.dumps(attributes))) == first
    seed = attributes["unsigned"]
    assert isinstance(seed, int) and (seed - 2, f"{seed!r} {seed}") == (-1, "1 1")
    assert json.dumps(attributes) == '{"a_signed": 1, "unsigned": 1}'
    with pytest.raises(ValueError, match="'seed'"):
        stored_types({"seed": hlog.UInt64(-1)})
