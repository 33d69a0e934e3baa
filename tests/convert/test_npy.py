"""Files that NumPy saved, and some that it never would."""

import pathlib

import numpy as np
import pytest
from numpy.lib import format as npy

import logs
from programs import counts, hlogtool, records_of, refused

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NUMBERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]


def imported(array, version=None):
    with open("in.npy", "wb") as file:
        npy.write_array(file, array, version)
    hlogtool("import", "in.npy", "out.hlog", "--force")
    return records_of("out.hlog")


def packed_native(dtype):
    if dtype.subdtype:
        return np.dtype((packed_native(dtype.base), dtype.shape))
    if dtype.names:
        return np.dtype([(name, packed_native(dtype[name])) for name in dtype.names])
    return dtype.newbyteorder("=")


def random_dtype(random, depth=0):
    formats, offsets, end = [], [], 0
    for _ in range(random.integers(1, 5)):
        nested = depth < 2 and random.random() < 0.25
        base = random_dtype(random, depth + 1) if nested else (
            random.choice(["<", ">"]) + random.choice(NUMBERS + ["S5"]))
        formats.append(np.dtype((base, tuple(random.integers(1, 4, random.integers(0, 3))))))
        offsets.append(end + random.choice([0, 0, 3]))
        end = offsets[-1] + formats[-1].itemsize
    names = [f"f{index}" for index in range(len(formats))]
    titles = [random.choice([None, f"title of {name}"]) for name in names]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "titles": titles,
                     "itemsize": int(end + random.choice([0, 5]))})


def write_header(text, data=b"", version=b"\2\0"):
    header = text.encode("latin-1")
    pathlib.Path("in.npy").write_bytes(
        b"\x93NUMPY" + version + len(header).to_bytes(4, "little") + header + data)


@pytest.mark.parametrize("seed", range(24))
def test_any_layout_shape_and_version_keeps_every_bit(seed):
    random = np.random.default_rng(seed)
    dtype = random_dtype(random)
    shape = [(7,), (), (0,), (3, 4), (2, 3, 4), (4, 0), (5, 1), (300,)][seed % 8]
    array = np.frombuffer(random.bytes(dtype.itemsize * int(np.prod(shape))), dtype)
    array = array.reshape(shape, order="CF"[seed // 8 % 2])
    back = imported(array, (seed % 3 + 1, 0))
    expected = array.ravel().astype(packed_native(dtype))
    assert back.dtype == expected.dtype and back.tobytes() == expected.tobytes()


@pytest.mark.parametrize("shape", [(), (5,), (4, 2, 3), (70000, 3)])
@pytest.mark.parametrize("order", "CF")
def test_a_plain_array_has_a_row_for_each_index_of_its_first_axis(shape, order):
    array = np.arange(np.prod(shape), dtype=">f8").reshape(shape, order=order)
    assert np.array_equal(imported(array)["value"], np.atleast_1d(array))


def test_every_float16_widens_exactly():
    halves = np.arange(1 << 16, dtype=">u2").view(">f2")
    back = imported(halves)["value"]
    assert back.dtype == np.float32 and np.array_equal(back, halves, equal_nan=True)
    assert np.array_equal(np.signbit(back), np.signbit(halves))


def test_types_that_a_log_lacks_are_mapped_without_loss():
    array = np.array([(1.5 - 2j, "aé€😀", "1970-01-02", 7, b"\1\0\2", False, 3)], [
        ("z", ">c16"), ("text", ">U4"), ("when", "M8[s]"), ("wait", "m8[25us]"), ("raw", "V3"),
        ("flag", "?"), ("noted", np.dtype("u1", metadata={"enum": {"a": 1}}))])
    array["flag"].view("u1")[0] = 200
    row, = imported(array)
    assert (row["z"]["real"], row["z"]["imag"]) == (1.5, -2)
    assert row["text"].decode() == "aé€😀" and list(row["raw"]) == [1, 0, 2]
    assert (row["when"], row["wait"], row["noted"]) == (86400, 7, 3)
    assert row.tobytes()[-2] == 1
    units = {field["name"]: field["unit"] for field in logs.dump_json("out.hlog")["fields"]}
    assert (units["when"], units["wait"]) == ("s since 1970", "25us")


@pytest.mark.parametrize("names", [["é", "a'b\"c\\", "tab\t\x1b", "), ("], ["λ", "😀", "\u200b"]])
def test_names_stay_as_they_are(names):
    assert imported(np.zeros(1, [(name, "u1") for name in names])).dtype.names == tuple(names)


def test_the_most_fields_that_a_log_can_have_go_both_ways():
    array = np.ones(2, [(f"field_{index}", "u1") for index in range(4096)])
    np.save("in.npy", array)
    hlogtool("import", "in.npy", "out.hlog")
    hlogtool("export", "out.hlog", "out.npy")
    hlogtool("import", "out.npy", "again.hlog")
    assert pathlib.Path("out.npy").read_bytes()[6] == 2  # The header needs version 2.
    assert logs.dump_csv("again.hlog") == [dict.fromkeys(array.dtype.names, "1")] * 2


def test_headers_from_python_2_are_read_and_what_follows_the_array_is_reported():
    write_header("{'descr': [(u'a', '|u1')], 'fortran_order': False, 'shape': (2L,)}", b"12345")
    assert "3 bytes after" in hlogtool("import", "in.npy", "out.hlog").stderr
    assert counts("out.hlog") == (2, None)


@pytest.mark.parametrize("dtype, message", [
    ("O", "Python objects"), ("g", "long double"), ("G", "long double"),
    (("f4", (0,)), "no bytes"), (("f8", (1 << 18,)), "1 MiB")])
def test_a_type_that_cannot_be_held_is_refused_by_name(dtype, message):
    np.save("in.npy", np.zeros(1, [("fine", "u1"), ("outer", [("a", "u1"), ("bad", dtype)])]))
    error = refused("import", "in.npy", "out.hlog")
    assert "in.npy: field 'outer.bad'" in error and message in error


@pytest.mark.parametrize("size", [6, 7, 9, 40, 127, 128, 151])
def test_a_cut_off_file_is_refused(size):
    np.save("in.npy", np.zeros(3))
    path = pathlib.Path("in.npy")
    path.write_bytes(path.read_bytes()[:size])
    assert f"cut off after {size} bytes" in refused("import", "in.npy", "out.hlog")


@pytest.mark.parametrize("descr, shape, message", [
    ("'<f8'", f"({2**61},)", "cut off"),
    ("[('a', '<f8')]", f"({2**32}, {2**32})", "cut off"),
    ("'<f8'", f"({2**64},)", "whole numbers"),
    ("'<f8'", "(-1,)", "whole numbers"),
    (f"[('a', '<f8', ({2**32}, {2**32}))]", "(0,)", "1 MiB"),
    (f"[('a', '<U{2**62}')]", "(0,)", "1 MiB"),
    ("[('a', '<f8'), ('a', '<f8')]", "(0,)", "'a'"),
    ("[('a', '<q8')]", "(0,)", "unknown type '<q8'"),
    ("[('a',)]", "(0,)", "malformed"),
    ("[]", "(1,)", "field"),
    ("__import__('os')", "(0,)", "malformed"),
    ("[" * 100000, "(0,)", "limit"),
    ("[" + "0," * 1000000 + "]", "(0,)", "limit"),
    ("'<f8'" + " " * (5 << 20), "(0,)", "4 MiB"),
], ids=lambda value: value[:24])
def test_a_hostile_header_is_refused(descr, shape, message):
    write_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}")
    assert message in refused("import", "in.npy", "out.hlog")


def test_a_later_version_and_an_archive_are_refused():
    write_header("{}", version=b"\4\0")
    assert "version" in refused("import", "in.npy", "out.hlog")
    np.savez("in.npz", np.zeros(1))
    assert "unzip" in refused("import", "in.npz", "out.hlog")
