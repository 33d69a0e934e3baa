"""HDF5 tables that are not one compound data set: columns, plain arrays and text of any length."""

import pathlib
import shutil

import h5py
import numpy as np
import pytest

import logs
from programs import attributes_of, counts, digest, hlogtool, records_of, refused
from test_hdf5 import imported, save

TEXT = h5py.string_dtype()


def fields_of(log):
    return [(field["name"], field.get("unit") or "") for field in logs.dump_json(log)["fields"]]


def test_a_group_of_columns_is_a_table():
    save(**{"tracks/evtid": [0, 0, 1], "tracks/ekin": [1.0, 2.0, 4.0]})
    assert imported("--key", "evtid").tolist() == [(1.0, 0), (2.0, 0), (4.0, 1)]
    assert counts("out.hlog") == (3, 2)


@pytest.mark.parametrize("group, options", [("/", []), ("/", ["--dataset", "/"]), ("a/b", []),
                                            ("a/b", ["--dataset", "/a/b/"])])
def test_columns_keep_their_types_shapes_units_and_order(group, options):
    rows = np.zeros(70000, [("id", "u4"), ("r", "f4", (3,)), ("name", "S6"), ("alive", "?")])
    rows["id"], rows["r"] = np.arange(len(rows)), np.arange(3 * len(rows)).reshape(-1, 3)
    rows["name"][[0, -1]], rows["alive"][::3] = [b"e-", "éèê".encode()], True
    with h5py.File("in.h5", "w", track_order=True) as file:
        table = file if group == "/" else file.create_group(group, track_order=True)
        table["id"] = rows["id"].astype(">u4")
        table.create_dataset("r", data=rows["r"], chunks=(999, 1), compression="gzip")
        table.create_dataset("name", data=rows["name"].tolist(), dtype=TEXT)
        table["alive"], table["scale"] = rows["alive"], 2.5
        table["r"].attrs["units"], table.attrs["seed"] = "mm", 7
    assert "left out: 'scale'" in hlogtool("import", "in.h5", "out.hlog", *options).stderr
    back = records_of("out.hlog")
    assert back.dtype == rows.dtype and back.tobytes() == rows.tobytes()
    assert fields_of("out.hlog")[1] == ("r", "mm") and attributes_of("out.hlog") == {"seed": 7}


def test_columns_of_different_lengths_are_refused_with_both():
    save(**{"t/a": [1, 2, 3], "t/b": [1, 2]})
    assert "'a' has 3 rows, but 'b' has 2" in refused("import", "in.h5", "out.hlog")
    assert imported("--dataset", "t/b")["value"].tolist() == [1, 2]


def test_a_group_must_be_chosen_among_several_and_lesser_tables_are_noted():
    columns = {"hits/a": [1], "hits/b": [2], "edges": [1, 2, 3]}
    save(**columns)
    assert "only 'hits'; --dataset picks one of 'edges'" in hlogtool(
        "import", "in.h5", "first.hlog").stderr
    save(**columns, **{"steps/a": [3], "steps/b": [4]})
    assert "from 'hits', 'steps', 'edges'" in refused("import", "in.h5", "out.hlog")
    assert imported("--dataset", "steps").tolist() == [(3, 4)]


def save_ntuple(**columns):
    """As Geant4's analysis manager does, beside a histogram."""
    forms = {"i": "int", "f": "double", "O": "string"}
    with h5py.File("in.h5", "w") as file:
        file["default_histograms/h/bin_Sw"] = file["default_histograms/h/bin_Sw2"] = [0.0, 1.0]
        table = file.create_group("default_ntuples/hits")
        for name, words in [("names", columns),
                            ("forms", [forms[values.dtype.kind] for values in columns.values()])]:
            text = np.array(("\0".join(words) + "\0\0").encode())
            kind = h5py.h5t.C_S1.copy()  # To HDF5, this type ends at the first NUL.
            kind.set_size(text.itemsize)
            h5py.h5d.create(table.id, name.encode(), kind, h5py.h5s.create(h5py.h5s.SCALAR)).write(
                h5py.h5s.ALL, h5py.h5s.ALL, text, mtype=kind)
        table["columns"] = len(columns)
        for name, values in columns.items():
            table[name + "/entries"] = len(values)
            if len(values):
                table[name + "/pages"] = values
        table["entries"] = len(values)


def test_an_ntuple_of_geant4_has_a_history_for_each_run_and_event():
    columns = dict(RunID=np.repeat(np.int32([0, 1]), 3), EventID=np.tile(np.int32([0, 1, 2]), 2),
                   E=np.tile([1.0, 2.0, 3.0], 2), name=np.array(["e-", "gamma"] * 3, TEXT))
    save_ntuple(**columns)
    back = imported("--key", "EventID", "--batch-field", "RunID")
    assert back.dtype.names == tuple(columns) and back[-1].tolist() == (1, 2, 3.0, b"gamma")
    assert counts("out.hlog") == (6, 6)


def test_the_ntuples_of_several_threads_merge_whatever_their_texts():
    for thread, names in enumerate([["e-"], [], ["gamma", "neutron"]]):
        save_ntuple(id=np.arange(len(names), dtype="i4") + thread, name=np.array(names, TEXT))
        hlogtool("import", "in.h5", thread, "--key", "id")
    hlogtool("merge", "all.hlog", 0, 1, 2)
    assert records_of("all.hlog").tolist() == [(0, b"e-"), (2, b"gamma"), (3, b"neutron")]


def save_lh5(lengths, **changes):
    """remage's table of the steps of each event."""
    ends = np.cumsum(lengths)
    steps = np.arange(ends[-1])
    save(**{"stp/det/evtid": np.arange(len(lengths)) * 2, "number_of_simulated_events": 10**6,
            "stp/det/edep/flattened_data": steps * 0.5, "stp/det/edep/cumulative_length": ends,
            "stp/det/step/flattened_data": steps, "stp/det/step/cumulative_length": ends,
            **{"stp/det/step/" + name: values for name, values in changes.items()}})
    with h5py.File("in.h5", "a") as file:
        file["stp/det"].attrs["datatype"] = "table{evtid,step,edep}"
        file["stp/det/edep/flattened_data"].attrs["units"] = "keV"


def test_the_lists_of_an_lh5_table_become_rows():
    lengths = np.random.default_rng(1).integers(0, 4, 100000)
    lengths[[0, 500, -1]], lengths[20000:70000] = [0, 90000, 0], 0
    save_lh5(lengths)
    notes = hlogtool("import", "in.h5", "out.hlog", "--key", "evtid").stderr
    assert f"{np.sum(lengths == 0)} of the table's 100000 entries have empty lists" in notes
    back = records_of("out.hlog")
    assert np.array_equal(back["evtid"], np.repeat(np.arange(len(lengths)) * 2, lengths))
    assert np.array_equal(back["step"], np.arange(lengths.sum()))
    assert np.array_equal(back["edep"], back["step"] * 0.5)
    assert fields_of("out.hlog") == [("evtid", ""), ("step", ""), ("edep", "keV")]
    assert counts("out.hlog") == (lengths.sum(), 10**6)


@pytest.mark.parametrize("changes, message", [
    ({"cumulative_length": [2, 3]}, "lists of other lengths"),
    ({"cumulative_length": [4, 3]}, "falls"),
    ({"cumulative_length": [1.0, 3.0]}, "no list of integers"),
    ({"flattened_data": [1, 2]}, "has 2 values, but its cumulative_length ends at 3")])
def test_lists_that_make_no_rows_are_refused(changes, message):
    save_lh5([1, 2], **changes)
    assert message in refused("import", "in.h5", "out.hlog")


@pytest.mark.parametrize("shape", [(0, 3), (5,), (40000, 7), (4, 3, 2)])
def test_a_plain_array_is_what_numpy_would_give(shape):
    data = np.arange(np.prod(shape), dtype="f8").reshape(shape)
    save(data=data)
    np.save("in.npy", data)
    hlogtool("import", "in.npy", "npy.hlog")
    assert np.array_equal(imported()["value"], data) and digest("out.hlog") == digest("npy.hlog")


def test_text_of_variable_length_gets_the_width_of_the_longest():
    kind = np.dtype([("id", "u1"), ("hit", [("volume", TEXT), ("e", "f4")]),
                     ("tags", h5py.string_dtype("ascii"), (2,)), ("none", TEXT)])
    data = np.array([(row % 256, ("é" * (row % 3), row), ["a", ""], "") for row in range(9000)],
                    kind)
    data[-1]["tags"][1] = "the longest"
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("table", (len(data) + 1,), kind)[:-1] = data  # The last is never set.
    back = imported()
    assert back.dtype == [("id", "u1"), ("hit", [("volume", "S4"), ("e", "f4")]),
                          ("tags", "S11", (2,)), ("none", "S1")]
    assert back["hit"][:-1].tolist() == [(name.encode(), e) for name, e in data["hit"].tolist()]
    assert back["tags"][-2:].tolist() == [[b"a", b"the longest"], [b"", b""]]


def test_a_text_that_no_record_can_hold_is_refused():
    save(names=np.array(["x" * (2**20 + 1)], TEXT))
    assert "1048577 bytes" in refused("import", "in.h5", "out.hlog")


def test_a_missing_filter_is_named_with_the_remedy():
    with h5py.File("in.h5", "w") as file:
        file["t/a"] = [1] * 4
        packed = file.create_dataset("t/b", (4,), "u1", chunks=(4,), compression=399,
                                     allow_unknown_filter=True)
        packed.id.write_direct_chunk((0,), b"1234")
    message = refused("import", "in.h5", "out.hlog")
    assert "number 399" in message and "HDF5_PLUGIN_PATH" in message and "gzip" in message


def test_endings_match_in_any_case_and_a_user_block_hides_nothing():
    with h5py.File("in.h5", "w", userblock_size=1024) as file:
        file["table"] = np.ones(2, [("x", "f8")])
    for name in ["IN.H5", "in.dat"]:
        shutil.copy("in.h5", name)
        hlogtool("import", name, "out.hlog", "--force")
    for name in ["OUT.H5", "out.Hdf5"]:
        hlogtool("export", "out.hlog", name)
        assert h5py.is_hdf5(name)
    pathlib.Path("CUT.H5").write_bytes(b"")
    assert "HDF5" in refused("import", "CUT.H5", "cut.hlog")


@pytest.mark.parametrize("kind, members, reader", [
    ("frame", {"axis0": [b"e"], "axis1": [0], "block0_values": [[1.0]]}, 'read_hdf("in.h5"))'),
    ("frame_table", {"table": np.ones(1, [("index", "i8")])}, 'read_hdf("in.h5"))'),
    ("series", {"index": [0], "values": [1.0]}, 'read_hdf("in.h5").to_frame())')])
def test_the_layouts_of_pandas_are_left_to_it(kind, members, reader):
    save(**{"df/" + name: values for name, values in members.items()})
    with h5py.File("in.h5", "a") as file:
        file["df"].attrs["pandas_type"] = np.bytes_(kind)
    message = refused("import", "in.h5", "out.hlog")
    assert "layout of pandas" in message
    assert message.endswith(f'import hlog, pandas; hlog.write("out.hlog", pandas.{reader}\n')
    with h5py.File("in.h5", "a") as file:
        file.copy("df", "other")
    assert "from 'df', 'other'" in refused("import", "in.h5", "out.hlog")
    assert 'read_hdf("in.h5", "other")' in refused("import", "in.h5", "x", "--dataset", "other")
    assert len(imported("--dataset", "df/" + [*members][-1])) == 1
