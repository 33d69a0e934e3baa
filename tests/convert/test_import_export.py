"""What import and export do whatever the format."""

import ast
import gzip
import os
import pathlib

import numpy as np
import pytest

import logs
from programs import counts, hlogtool, records_of, refused, refused_for_space

TRACKS = os.environ["TRACKS"]


@pytest.fixture
def tracks():
    hlogtool("import", TRACKS, "tracks.hlog", "--key", "history")
    return np.load(TRACKS)


@pytest.mark.parametrize("options, histories, grouped", [
    ([], None, False),
    (["--histories", 5000], 5000, False),
    (["--key", "history"], 2000, True),
    (["--key", "history", "--histories", 5000], 5000, True)])
def test_an_import_claims_only_what_is_known_of_the_histories(options, histories, grouped):
    hlogtool("import", TRACKS, "out.hlog", *options)
    summary = logs.dump_json("out.hlog")
    assert (summary["histories"], summary["grouping_known"]) == (histories, grouped)
    assert records_of("out.hlog").tobytes() == np.load(TRACKS).tobytes()
    logs.run("out.hlog", "--verify")


def test_a_count_that_is_only_assumed_or_cannot_be_exported_is_noted():
    assert "distinct IDs, 2000" in hlogtool("import", TRACKS, "a.hlog", "--key", "history").stderr
    assert not hlogtool("import", TRACKS, "b.hlog", "--key", "history", "--histories", 2500).stderr
    for name in ("out.npy", "out.csv"):
        assert "2500" in hlogtool("export", "b.hlog", name).stderr


@pytest.mark.parametrize("options", [["--histories", 5000], ["--key", "history"],
                                     ["--key", "cell_id"]])
def test_a_file_that_was_imported_twice_does_not_merge_with_itself(options):
    np.save("other.npy", np.load(TRACKS)[::-1])
    for source, log in [(TRACKS, "a.hlog"), (TRACKS, "b.hlog"), ("other.npy", "other.hlog")]:
        hlogtool("import", source, log, *options)
    hlogtool("merge", "mixed.hlog", "a.hlog", "other.hlog", "--renumber")
    assert counts("mixed.hlog")[1] == 2 * counts("a.hlog")[1]
    for first in ("a.hlog", "mixed.hlog"):
        assert f"{first} and b.hlog" in refused("merge", "out", first, "b.hlog", "--renumber")
    done = hlogtool("merge", "out", "a.hlog", "b.hlog", "--renumber", "--allow-overlap")
    assert "count twice" in done.stderr and counts("out") == counts("mixed.hlog")


def test_two_imports_by_release_1_0_are_compared_by_content():
    rows = np.arange(4.0).view([("e", "f8")])
    for name, order in [("a", [0, 1, 2, 3]), ("b", [0, 1, 2, 3]), ("c", [0, 1, 1, 3])]:
        logs.write(name, rows[order], unnamed=10, grouping_known=False)
    logs.write("uncounted", rows, histories_known=False, grouping_known=False)
    assert "a and b go back" in refused("merge", "out", "a", "c", "b")
    assert "a and uncounted go back" in refused("merge", "out", "a", "uncounted")
    hlogtool("merge", "out", "a", "c")
    assert counts("out") == (8, 20)


def test_an_import_sets_the_units_of_fields_and_nested_fields():
    np.save("in.npy", np.ones(3, [("id", "u2"), ("E", "f8"), ("r", [("x", "f4"), ("y", "f4")])]))
    hlogtool("import", "in.npy", "out.hlog", "--key", "id", "--unit", "E=eV", "--unit", "r.y=cm")
    _, energy, position = logs.dump_json("out.hlog")["fields"]
    assert energy["unit"] == "eV"
    assert [field.get("unit") or "" for field in position["fields"]] == ["", "cm"]


def test_scattered_rows_are_gathered_in_order_past_the_memory_budget():
    rows = np.zeros(300000, [("id", "u2"), ("row", "u4")])
    rows["id"] = np.random.default_rng(3).integers(0, 5000, len(rows))
    rows["id"][::2] = 77  # A history of several pieces.
    rows["row"] = np.arange(len(rows))
    np.save("in.npy", rows)
    os.mkdir("scratch")
    hlogtool("import", "in.npy", "out.hlog", "--key", "id", "--memory", "1M",
             env=dict(os.environ, TMPDIR="scratch"))
    assert os.listdir("scratch") == []
    assert counts("out.hlog") == (len(rows), 5000)
    assert np.array_equal(records_of("out.hlog", "--ordered")["row"],
                          np.argsort(rows["id"], kind="stable"))
    assert "set TMPDIR" in refused("import", "in.npy", "other.hlog", "--key", "id",
                                   env=dict(os.environ, TMPDIR="missing"))


def runs(order):
    """Saves the given ones of the events 0 to 2, in runs 0 and 1."""
    rows = np.array([(run, event, event + 1) for run in range(2) for event in range(3)],
                    [("RunID", "i4"), ("EventID", "i4"), ("E", "f8")])
    np.save("in.npy", rows[order])


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [5, 0, 3, 2, 4, 1]])
def test_ids_that_restart_with_each_run_are_different_histories(order):
    runs(order)
    hlogtool("import", "in.npy", "out.hlog", "--key", "EventID", "--batch-field", "RunID")
    assert counts("out.hlog") == (6, 6) and counts("out.hlog", "--batch", 1) == (3, 3)
    assert "0.365" in logs.dump("out.hlog", "--stats", "--fields", "E")


def test_scattered_runs_are_gathered_with_their_rows_in_order():
    random = np.random.default_rng(4)
    rows = np.zeros(300000, [("run", "f4"), ("id", "u2"), ("row", "u4")])
    rows["run"] = random.choice([0, 3, 70], len(rows))
    rows["id"] = random.integers(0, 99, len(rows))
    rows["row"] = np.arange(len(rows))
    np.save("in.npy", rows)
    hlogtool("import", "in.npy", "out.hlog", "--key", "id", "--batch-field", "run")
    assert counts("out.hlog") == (len(rows), 3 * 99)
    assert np.array_equal(records_of("out.hlog", "--ordered")["row"],
                          np.lexsort((rows["id"], rows["run"])))


def test_columns_of_a_plain_array_can_be_the_key_and_the_batch():
    np.save("in.npy", [[1, 7, 0.5], [1, 7, 1.5], [2, 7, -1]])
    hlogtool("import", "in.npy", "out.hlog", "--key", "value[1]", "--batch-field", "value[0]")
    assert counts("out.hlog") == (3, 2) and records_of("out.hlog")["history"].tolist() == [7] * 3
    for flag in ["--key", "--batch-field"]:
        assert "'value[2]' is 0.5 in row 0" in refused("import", "in.npy", "x", flag, "value[2]")
    np.save("in.npy", [[0], [-1]])
    assert "is -1 in row 1" in refused("import", "in.npy", "x", "--batch-field", "value[0]")


def python_line(name, content, *options):
    """What import says of a file, and the arguments of the call to hlog.write that it prints."""
    pathlib.Path(name).write_bytes(content)
    kind, line = refused("import", name, "out.hlog", *options).split(": import hlog, ")
    call = ast.parse("import " + line).body[1].value
    assert ast.unparse(call.func) == "hlog.write" and call.args[0].value == "out.hlog"
    return kind, ", ".join(map(ast.unparse, call.args[1:] + call.keywords))


@pytest.mark.parametrize("name, content, kind, arguments", [
    ("a.csv", b"e\n1\n", "CSV", "pandas.read_csv('a.csv')"),
    ("a", b"\xef\xbb\xbfid,e\r\n1,2.5\r\n", "CSV", "pandas.read_csv('a')"),
    ("A.CSV", b"id;e\n1;2,5\n", "CSV", "pandas.read_csv('A.CSV', sep=';', decimal=',')"),
    ("a.txt", "id\te\r\n1\t2\r\n".encode("utf-16"), "CSV",
     r"pandas.read_csv('a.txt', encoding='utf-16', sep='\t')"),
    ("a.csv", b"1,2e3\n2,3\n", "CSV", "pandas.read_csv('a.csv', names=['c0', 'c1'])"),
    ("a.csv", b"#separator 44\n#column int id\n#column double E\n1,2\n", "CSV",
     "pandas.read_csv('a.csv', comment='#', names=['id', 'E'])"),
    ("a.csv.gz", gzip.compress(b"e\n1\n", mtime=0), "CSV", "pandas.read_csv('a.csv.gz')"),
    ("a.pq", b"PAR1\0", "Parquet", "pyarrow.parquet.read_table('a.pq')"),
    ("a", b"ARROW1\0\0", "Arrow", "pyarrow.ipc.open_file('a').read_all()"),
    ("a.npz", b"PK\3\4", ".npz", "pandas.DataFrame(dict(numpy.load('a.npz')))")])
def test_formats_that_python_reads_get_the_line_that_does_it(name, content, kind, arguments):
    said, printed = python_line(name, content)
    assert kind in said and printed == arguments


def test_the_python_line_has_the_options_and_any_name_as_text():
    name = 'a"); \\\n\x1b é\U0001f600\udcff.csv'
    pathlib.Path(name).write_text("id,e\n")
    line = hlogtool("import", name, "out.hlog", "--key", 'i"d', "--histories", 9, "--unit", "e=eV",
                    "--batch-field", "run", code=2).stderr.split(": import hlog, pandas; ")[1]
    assert ast.unparse(ast.parse(line)) == (
        f"hlog.write('out.hlog', pandas.read_csv({name!r}), key='i\"d', batch_field='run', "
        "histories=9, units={'e': 'eV'})")


def test_endings_match_in_any_case(tracks):
    hlogtool("export", "tracks.hlog", "OUT.NPY")
    hlogtool("export", "tracks.hlog", "OUT.Csv")
    assert np.array_equal(np.load("OUT.NPY"), tracks)
    assert pathlib.Path("OUT.Csv").read_text().startswith("history,")


def test_an_export_takes_the_selection_flags(tracks):
    back = records_of("tracks.hlog", "--history", "500..599", "--where", "E > 1e6", "--skip", 2,
                      "--limit", 100, "--fields", "E,u[2],r")
    expected = tracks[(tracks["history"] // 100 == 5) & (tracks["E"] > 1e6)][2:102]
    assert back.dtype.names == ("E", "u[2]", "r") and len(back) == 100
    assert np.array_equal(back["u[2]"], expected["u"][:, 2])
    assert np.array_equal(back["r"], expected["r"])
    assert len(records_of("tracks.hlog", "--where", "E < 0")) == 0


def test_a_csv_export_is_what_hlogdump_prints(tracks):
    selection = ["--where", "cell_id == 20 && r[0] > 1.5", "--fields", "history,r"]
    done = hlogtool("export", "tracks.hlog", "out.csv", *selection)
    assert done.stdout == "out.csv: 1,231 records from 2,000 histories\n"
    assert pathlib.Path("out.csv").read_text() == logs.dump("tracks.hlog", "--format", "csv",
                                                            *selection)


def test_the_loss_of_batches_is_noted():
    records = np.zeros(1, [("history", "u8")])
    with logs.Writer("steps.hlog", records.dtype) as log:
        for batch in range(3):
            log.send("set_batch", batch)
            log.append_each(records)
        log.close()
    assert "3 batches" in hlogtool("export", "steps.hlog", "out.npy").stderr


@pytest.mark.parametrize("name", ["out.npy", "out.csv"])
def test_damage_is_refused_unless_salvaged(name):
    logs.write("in.hlog", np.arange(5000, dtype="u8").view([("history", "u8")]))
    lost = logs.damage_block(pathlib.Path("in.hlog"), 1)["records"]
    assert "--salvage" in refused("export", "in.hlog", name, code=3)
    done = hlogtool("export", "in.hlog", name, "--salvage", code=3)
    assert f"{5000 - lost:,} records from {5000 - lost:,} histories" in done.stdout
    assert os.path.exists(name)


@pytest.mark.parametrize("arguments, message", [
    (["import", "missing.npy", "out.hlog"], "missing.npy"),
    (["import", ".", "out.hlog"], "directory"),
    (["import", "tracks.hlog", "out.hlog"], "a log already"),
    (["import", __file__, "out.hlog"], "not a .npy, HDF5 or MCPL file"),
    (["import", TRACKS, "tracks.hlog"], "--force"),
    (["import", TRACKS, "out.hlog", "--key", "histroy"], "try one of 'history', 'track'"),
    (["import", TRACKS, "out.hlog", "--key", "history", "--histories", 1999], "holds 2000"),
    (["import", TRACKS, "out.hlog", "--batch-field", "run"], "the batch field 'run'"),
    (["import", TRACKS, "out.hlog", "--dataset", "a"], "not an HDF5 file"),
    (["import", TRACKS, "out.hlog", "--unit", "energy=eV"], "no field 'energy'"),
    (["import", TRACKS, "out.hlog", "--unit", "E"], "E=eV"),
    (["import", TRACKS, "out.hlog", "--unit", "E=eV,E=MeV"], "'E' twice"),
    (["import", TRACKS, "out.hlog", "--unit", "E=" + "e" * 300], "255"),
    (["export", "tracks.hlog", "out.txt"], ".mcpl.gz"),
    (["export", "tracks.hlog", "nowhere/out.npy"], "nowhere"),
    (["export", "tracks.hlog", "out.npy", "--map", "ekin=E"], "MCPL"),
    (["export", "tracks.hlog", "out.csv", "--dataset", "a"], "CSV"),
    (["export", "tracks.hlog", "out.npy", "--where", "energy > 1"], "energy"),
    (["export", TRACKS, "out.npy"], "openmc_tracks.npy"),
])
def test_bad_calls_are_refused_and_leave_nothing(tracks, arguments, message):
    assert message in refused(*arguments)


def test_a_full_disk_leaves_no_output(tracks):
    assert "too large" in refused_for_space("export", "tracks.hlog", "out.npy")
    assert "too large" in refused_for_space("export", "tracks.hlog", "out.csv")
    assert "out.hlog" in refused_for_space("import", TRACKS, "out.hlog")
