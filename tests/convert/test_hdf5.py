"""HDF5 files, made and read back with h5py."""

import os
import pathlib

import h5py
import numpy as np
import pytest

import logs
from programs import counts, digest, hlogtool, records_of, refused, refused_for_space

ROW = np.dtype([("history", "u8"), ("r", [("x", "f8"), ("y", "f4")]), ("m", "i2", (2, 3)),
                ("alive", "?"), ("name", "S4"), ("kind", "i1"), ("hits", [("n", "u4")], (2,))])
ATTRIBUTES = {"seed": -7, "scale": 0.1, "title": "é\n", "nul": "a\0b", "none": "",
              "deck": bytes(range(256)) * 400, "nothing": b""}


def save(**datasets):
    with h5py.File("in.h5", "w") as file:
        for name, data in datasets.items():
            file[name] = data


def imported(*options):
    hlogtool("import", "in.h5", "out.hlog", *options)
    return records_of("out.hlog")


@pytest.fixture
def rows():
    """Also writes them to in.hlog, in three batches that reuse their IDs."""
    rows = np.zeros(6, ROW)
    rows["history"] = [1, 1, 4, 1, 4, 4]
    rows["r"]["x"] = [np.nan, -0.0, np.inf, 1, 2, 3]
    rows["m"] = np.arange(36).reshape(6, 2, 3)
    rows["alive"][1], rows["name"][:2], rows["kind"][:3] = True, [b"full", b"a"], [-1, 1, 99]
    with logs.Writer("in.hlog", ROW, units={"r": "cm", "y": "mm"}, attributes=ATTRIBUTES,
                     enums={"kind": {"hole": -1, "photon": 1}}) as log:
        for batch, part in [(0, rows[:3]), (2, rows[:0]), (5, rows[3:])]:
            log.send("set_batch", batch)
            for history in range(batch + 5):
                log.append(history, part[part["history"] == history])
        log.close()
    return rows


def test_an_export_reads_back_equal_in_h5py(rows):
    hlogtool("export", "in.hlog", "out.h5", "--dataset", "run/hits")
    with h5py.File("out.h5") as file:
        data = file["run/hits"]
        assert data.dtype == ROW and data[:].tobytes() == rows.tobytes()
        assert h5py.check_enum_dtype(data.dtype["kind"]) == {"hole": -1, "photon": 1}
        assert (file.attrs["seed"], file.attrs["title"]) == (-7, "é\n")
        assert (data.attrs["hlog.histories"], data.attrs["hlog.unit.r.y"]) == (22, "mm")
        assert data.attrs["hlog.batches"].tolist() == [[0, 3, 5], [2, 0, 7], [5, 3, 10]]


def test_export_then_import_keeps_key_units_batches_counts_and_attributes(rows):
    hlogtool("export", "in.hlog", "out.h5")
    hlogtool("import", "out.h5", "out.hlog")
    before, after = logs.dump_json("in.hlog"), logs.dump_json("out.hlog")
    del after["attributes"]["hlog.lineage"]
    for part in ["fields", "key", "attributes", "histories"]:
        assert after[part] == before[part]
    assert digest("out.hlog") == digest("in.hlog")
    assert counts("out.hlog", "--batch", 2) == (0, 7)


@pytest.mark.parametrize("selection, expected", [
    (["--where", "r.x > 1"], (3, 22)), (["--batch", 5], (3, 10)), (["--limit", 4], (4, None)),
    (["--fields", "m"], (6, 22)), (["--where", "r.y > 1"], (0, 22))])
def test_a_selection_carries_its_count_of_histories(rows, selection, expected):
    hlogtool("export", "in.hlog", "out.h5", *selection)
    hlogtool("import", "out.h5", "out.hlog")
    assert counts("out.hlog") == expected


def test_padding_byte_order_and_narrow_types_are_converted():
    kind = h5py.enum_dtype({"low": -2, "high": 300}, ">i2")
    data = np.array([(3, 1.5, -2, b"ab", 1 + 2j), (2, -0.25, 17, b"cd", 3j)], np.dtype(
        [("id", ">u2"), ("half", "f2"), ("kind", kind), ("raw", "V2"), ("z", "c16")], align=True))
    save(table=data)
    back = imported("--key", "id")
    assert back[["id", "half", "kind", "z"]].tolist() == [(2, -0.25, 17, (0, 3)),
                                                          (3, 1.5, -2, (1, 2))]
    assert back["raw"].tobytes() == b"cdab"
    assert [row["kind"] for row in logs.dump_csv("out.hlog")] == ["17", "low"]


def test_a_boolean_of_another_value_is_true():
    save(table=np.array([0, 1, 7], "u1").view([("flag", "?")]))
    assert imported().tobytes() == b"\0\1\1"


@pytest.mark.parametrize("shape", [(), (0,), (7, 5, 3), (3, 50001)])
def test_any_shape_is_read_in_c_order(shape):
    data = np.zeros(shape, [("row", "u4"), ("filler", "f8")])
    data["row"] = np.arange(data.size).reshape(shape)
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        file.create_dataset("table", data=data, compression="gzip" if data.size > 1 else None)
    assert np.array_equal(imported(), data.ravel())


def test_attributes_are_taken_or_noted():
    save(table=np.zeros(1, [("a", "u1")]))
    with h5py.File("in.h5", "a") as file:
        file.attrs.update(filetype=np.bytes_("source"), version=[18, 1], big=np.zeros(1000))
        file["table"].attrs.update(count=np.uint64(2**64 - 1), names=["a", "b"], flag=True)
    assert "'big' is left out" in hlogtool("import", "in.h5", "out.hlog").stderr
    attributes = logs.dump_json("out.hlog")["attributes"]
    assert attributes.pop("hlog.lineage") and attributes == {
        "filetype": "source", "version[0]": 18, "version[1]": 1, "count": 2**64 - 1,
        "names[0]": "a", "names[1]": "b", "flag": 1}


def test_the_data_set_must_be_chosen_among_several():
    save(**{"a": np.zeros(1, [("x", "u1")]), "g/b": np.zeros(2, [("x", "u1")]), "plain": [1]})
    assert "from 'a', 'g/b'" in refused("import", "in.h5", "out.hlog")
    for name in ["g", "missing/deep"]:
        assert f"no compound data set '{name}'" in refused("import", "in.h5", "out.hlog",
                                                           "--dataset", name)
    assert len(imported("--dataset", "/g/b")) == 2


@pytest.mark.parametrize("dtype", [h5py.vlen_dtype("i4"), h5py.ref_dtype, "g"])
def test_a_type_that_cannot_be_held_is_refused_by_name(dtype):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("table", (1,), [("outer", [("bad", dtype)])])
    assert "in.h5: field 'outer.bad'" in refused("import", "in.h5", "out.hlog")


def test_a_cut_off_or_corrupt_file_leaves_no_output():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("table", data=np.ones(300000, [("x", "f8")]), fletcher32=True)
    whole = pathlib.Path("in.h5").read_bytes()
    pathlib.Path("in.h5").write_bytes(whole[:-1000])
    assert "truncated" in refused("import", "in.h5", "out.hlog")
    pathlib.Path("in.h5").write_bytes(whole[:-100000] + b"\7" + whole[-99999:])
    assert "in.h5: HDF5" in refused("import", "in.h5", "out.hlog")


def test_a_full_disk_leaves_no_output(rows):
    assert "too large" in refused_for_space("export", "in.hlog", "out.h5")
    hlogtool("import", os.environ["TRACKS"], "tracks.hlog")
    assert "too large" in refused_for_space("export", "tracks.hlog", "out.h5")


def test_a_virtual_data_set_is_pointed_out():
    layout = h5py.VirtualLayout((10,), np.dtype([("x", "f8")]))
    layout[:] = h5py.VirtualSource("gone.h5", "table", (10,))
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("table", layout)
    assert "virtual" in hlogtool("import", "in.h5", "out.hlog").stderr


def test_a_file_in_use_and_a_missing_filter_are_named():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("table", data=np.ones(1000, [("x", "f8")]), compression="lzf")
        file.flush()
        assert "has it open" in refused("import", "in.h5", "out.hlog")
    assert "lzf" in refused("import", "in.h5", "out.hlog",
                            env=dict(os.environ, HDF5_PLUGIN_PATH=os.getcwd()))


def make_too_new(member):
    """Gives the type `[(member, "f8")]` in in.h5 a version that no HDF5 knows.

    That is how HDF5 1.10 sees a table which 1.14 saved with libver="latest".
    """
    path = pathlib.Path("in.h5")
    content = bytearray(path.read_bytes())
    start = content.index(member.encode()) - 8
    assert content[start] == 0x16  # Version 1 of class 6, compound.
    content[start] = 0xF6
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["hits", "run/hits"])
def test_a_table_that_is_too_new_is_named_and_no_other_is_taken_for_it(name):
    save(**{"config": np.zeros(1, [("x", "u1")]), name: np.ones(5, [("energy", "f8")])})
    make_too_new("energy")
    for options in [(), ("--dataset", name)]:
        assert f"cannot read '{name}': too new for this HDF5" in refused(
            "import", "in.h5", "out.hlog", *options)
    assert "from 'config'" in refused("import", "in.h5", "out.hlog")
    assert len(imported("--dataset", "config")) == 1


def test_a_group_that_cannot_be_read_is_named():
    save(**{"config": np.zeros(1, [("x", "u1")]), "run/hits": np.ones(5, [("energy", "f8")])})
    with h5py.File("in.h5") as file:
        header = h5py.h5o.get_info(file["run"].id).addr
    with open("in.h5", "r+b") as file:
        file.seek(header)
        file.write(b"\x7f")  # Its version.
    for options in [(), ("--dataset", "run/hits")]:
        assert "cannot read 'run': too new" in refused("import", "in.h5", "out.hlog", *options)
    assert len(imported("--dataset", "config")) == 1


@pytest.mark.parametrize("owner, text", [("/", "the file's attributes"),
                                         ("table", "the attributes of 'table'")])
def test_attributes_that_are_too_new_are_named(owner, text):
    save(table=np.zeros(1, [("x", "u1")]))
    with h5py.File("in.h5", "a") as file:
        file[owner].attrs["source"] = np.ones((), [("energy", "f8")])
    make_too_new("energy")
    assert f"{text}: too new" in refused("import", "in.h5", "out.hlog")


def test_links_that_are_not_followed_are_named():
    with h5py.File("other.h5", "w") as file:
        file["hits"] = np.ones(5, [("energy", "f8")])
    save(config=np.zeros(1, [("x", "u1")]), alias=h5py.SoftLink("/config"),
         dangling=h5py.SoftLink("/nowhere"), gone=h5py.ExternalLink("gone.h5", "/hits"),
         hits=h5py.ExternalLink("other.h5", "/hits"))
    assert "not searched: 'dangling', 'gone', 'hits'" in hlogtool(
        "import", "in.h5", "first.hlog").stderr
    for name in ["dangling", "gone"]:
        assert f"cannot read '{name}'" in refused("import", "in.h5", "out.hlog", "--dataset", name)
    assert len(imported("--dataset", "hits")) == 5


def test_precision_comes_back_from_an_export():
    hlogtool("import", os.environ["TRACKS"], "log.hlog", "--precision", "u=15")
    hlogtool("export", "log.hlog", "log.h5")
    hlogtool("import", "log.h5", "back.hlog")
    assert logs.dump_json("back.hlog")["precision"] == {"u": 15}
