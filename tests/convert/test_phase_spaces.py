"""Importing the phase spaces of medical physics."""

import os
import pathlib
import re

import numpy as np
import pytest

import logs
from phase_spaces import PARTICLES, write_egsnrc, write_iaea, write_topas
from programs import attributes_of, counts, hlogtool, records_of, refused


def imported(path, *flags):
    hlogtool("import", path, "out.hlog", "--force", *flags)
    return records_of("out.hlog")


def changed(rows=PARTICLES, **columns):
    rows = rows.copy()
    for name, values in columns.items():
        rows[name] = values
    return rows


def assert_same(found, wanted=PARTICLES):
    assert found.dtype.names[:len(wanted.dtype)] == wanted.dtype.names
    for name in wanted.dtype.names:
        assert found[name] == pytest.approx(wanted[name], rel=1e-6), name


def edit(path, change):
    pathlib.Path(path).write_bytes(change(pathlib.Path(path).read_bytes()))


def replacing(old, new):
    def change(text):
        assert old in text
        return text.replace(old, new, 1)
    return change


@pytest.mark.parametrize("order", "<>")
def test_iaea_gives_the_vocabulary_the_count_and_the_extras(order):
    found = imported(write_iaea(order=order, floats=[(0, 0.5), (3, [1, 2, 3, 4]), (0, 7)],
                                longs=[(2, 9), (7, -1), (0, 3), (2, 4)]))
    assert_same(found)
    assert found.dtype.names[11:] == ("extra_float_0", "zlast", "extra_float_1", "latch", "ilb1",
                                      "extra_long_0", "extra_long_1")
    assert found[1].tolist()[11:] == (0.5, 2, 7, 9, -1, 3, 4)
    assert counts("out.hlog") == (4, 50000)
    assert attributes_of("out.hlog") == {"iaea.title": "A beam"}
    units = {field["name"]: field["unit"] for field in logs.dump_json("out.hlog")["fields"]}
    assert [units[name] for name in ("ekin", "x", "time", "zlast")] == ["MeV", "cm", "ms", "cm"]


def test_any_iaea_column_can_be_constant():
    pencil = changed(x=1, y=2, ux=0.6, uy=0, uz=-0.8, weight=0.5)
    everything = "x y z ux uy uz weight".split()
    assert_same(imported(write_iaea(pencil, constants=everything)), pencil)
    # As IAEA's library states the sizes when w is constant.
    assert_same(imported(write_iaea(pencil, constants=["uz"], RECORD_LENGTH=25, CHECKSUM=100)),
                pencil)
    assert_same(imported(write_iaea(constants=["z", "uz"], RECORD_CONSTANT="80")))


def test_constants_out_of_place_go_by_their_comments():
    write_iaea(RECORD_CONSTANT="1.0 // Constant Weight\n80 // Constant Z")
    assert "constant Z" in hlogtool("import", "in.IAEAphsp", "out.hlog").stderr
    assert_same(records_of("out.hlog"))


def test_incremental_history_numbers_become_ids():
    found = imported(write_iaea(longs=[(1, [3, 0, 1, 10])], marks=[False] * 4))
    assert_same(found, changed(history=[2, 2, 3, 13]))
    assert len(found.dtype) == 11 and counts("out.hlog") == (4, 50000)


def test_cosines_that_rounding_made_too_long_are_shortened():
    found = imported(write_iaea(changed(ux=0.6001, uy=0.8001, uz=0)))
    assert np.hypot(found["ux"], found["uy"]) == pytest.approx(1, rel=1e-15)
    assert not found["uz"].any()


@pytest.mark.parametrize("write", [write_iaea, write_egsnrc])
def test_a_file_without_marks_has_no_grouping_and_its_first_particle_needs_none(write):
    assert "grouping is unknown" in hlogtool("import", write(marks=[False] * 4), "a.hlog").stderr
    assert "history" not in records_of("a.hlog").dtype.names and counts("a.hlog") == (4, 50000)
    assert imported(write(marks=[False, False, True, True]))["history"].tolist() == [0, 0, 1, 2]


def test_one_mark_for_a_long_file_is_no_grouping():
    rows = changed(np.resize(PARTICLES, 2000), history=0)
    assert "only one particle is marked" in hlogtool("import", write_iaea(rows), "a.hlog").stderr
    assert "history" not in records_of("a.hlog").dtype.names
    assert "history" in imported(write_iaea(rows, ORIG_HISTORIES=1)).dtype.names


@pytest.mark.parametrize("flags", [["--batch-field", "run_id"], ["--key", "event_id"]])
def test_the_count_of_primaries_outlasts_another_key_or_batches(flags):
    imported(write_topas("text", extras=[("i4", "Run ID", [0, 0, 1, 1]),
                                         ("i4", "Event ID", [7, 7, 8, 9])]), *flags)
    assert counts("out.hlog") == (4, 50000)


def test_a_topas_header_may_have_rules_remarks_and_equals_signs():
    write_topas("text")
    for old, new in [(b"follows:", b"follows:\n-----"), (b"Histories:", b"Histories ="),
                     (b"Energy [MeV]", b"Energy (kinetic) [keV]")]:
        edit("in.header", replacing(old, new))
    assert_same(imported("in.phsp"), changed(ekin=PARTICLES["ekin"] / 1000))
    assert counts("out.hlog") == (4, 50000)


@pytest.mark.parametrize("stated", [0, None])
def test_a_header_without_a_count_leaves_it_unknown(stated):
    notice = hlogtool("import", write_iaea(ORIG_HISTORIES=stated), "a.hlog").stderr
    assert "give --histories" in notice and counts("a.hlog") == (4, None)


def test_the_callers_count_replaces_one_that_is_too_low():
    assert_same(imported(write_iaea(ORIG_HISTORIES=2), "--histories", 7))
    assert counts("out.hlog") == (4, 7)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("zlast", [None, [1, 2, 3, 4]], ids=["MODE0", "MODE2"])
def test_egsnrc_gives_kinetic_energies_and_the_latch_without_the_charge(order, zlast):
    found = imported(write_egsnrc(order=order, zlast=zlast))
    assert_same(found, changed(z=0))
    assert found["latch"].tolist() == [5] * 4 and counts("out.hlog") == (4, 50000)
    assert found[3].tolist()[12:] == (() if zlast is None else (4,))


def test_what_egsnrc_leaves_open_is_noted():
    write_egsnrc(latch=np.array([0, 1 << 31, 0, 0]), histories=99.75)
    notices = hlogtool("import", "in.egsphsp1", "out.hlog").stderr
    assert all(part in notices for part in ("z is 0", "99.75, is rounded to 100", "latch >= 0"))
    assert counts("out.hlog", "--where", "latch >= 0") == (3, 100)


@pytest.mark.parametrize("form", ["text", "binary", "old"])
def test_topas_gives_the_time_of_flight_and_the_other_columns(form):
    found = imported(write_topas(form, extras=[
        ("f4", "Time of Flight [ns]", [1, 2, 3, 4]), ("i4", "Event ID", [7, 7, 8, 9]),
        ("f4", "Vertex Position X [cm]", [0.5] * 4), ("f8", "X", [3] * 4)]))
    assert_same(found, changed(time=[1e-6, 2e-6, 3e-6, 4e-6]))
    assert found.dtype.names[11:] == ("event_id", "vertex_position_x", "column_14")
    assert found[2].tolist()[11:] == (8, 0.5, 3) and found["event_id"].dtype == "i4"
    assert counts("out.hlog") == (4, 50000)


@pytest.mark.parametrize("form", ["text", "binary"])
def test_a_topas_header_needs_no_list_of_the_standard_columns(form):
    write_topas(form)
    edit("in.header", lambda text: b"\n\n".join(text.split(b"\n\n")[:2]))
    assert_same(imported("in.phsp"))


def test_topas_text_keeps_names():
    names = ["Primary", "compt", "conv", "eBrem"]
    found = imported(write_topas("text", extras=[("S", "Creator Process Name", names)]))
    assert found["creator_process_name"].astype(str).tolist() == names


@pytest.mark.parametrize("form", ["text", "binary"])
def test_topas_records_for_empty_histories_are_no_particles(form):
    rows = np.zeros(7, PARTICLES.dtype)
    rows[[1, 2, 4, 5]] = PARTICLES
    rows["weight"][[0, 3, 6]], rows["history"] = [-1, -5, -0.0], [0, 1, 1, 2, 3, 4, 5]
    assert_same(imported(write_topas(form, rows, histories=9)), changed(history=[1, 1, 7, 8]))
    assert counts("out.hlog") == (4, 9)
    write_topas(form, rows, histories=8)
    assert re.search("gives 8 .* marks 9", refused("import", "in.phsp", "low.hlog"))


def test_topas_limited_is_iaea_with_less_in_the_header():
    write_iaea(constants=[], **dict.fromkeys(
        ["FILE_TYPE", "CHECKSUM", "RECORD_CONSTANT", "BYTE_ORDER", "PHOTONS"]), EXTRA_FLOATS=0)
    os.rename("in.IAEAphsp", "in.phsp")
    os.rename("in.IAEAheader", "in.header")
    assert_same(imported("in.phsp"))


@pytest.mark.parametrize("write", [write_iaea, lambda rows: write_topas("text", rows)])
def test_histories_keep_their_ids_through_a_long_file(write):
    rows = np.resize(PARTICLES, 40000)
    rows["history"] = np.cumsum(np.random.default_rng(1).random(len(rows)) < 0.3)
    rows["history"] -= rows["history"][0]
    rows["x"] = np.arange(len(rows))
    found = imported(write(rows))
    assert np.array_equal(found[["history", "x"]], rows[["history", "x"]])


def test_either_file_of_a_pair_names_it_in_any_case():
    write_iaea()
    os.rename("in.IAEAphsp", "in.1.IAEAPHSP")
    assert "needs in.IAEAphsp beside it" in refused("import", "in.IAEAheader", "out.hlog")
    os.rename("in.IAEAheader", "in.1.iaeaheader")
    assert "also an input" in refused("import", "in.1.IAEAPHSP", "in.1.iaeaheader", "--force")
    assert_same(imported("in.1.IAEAPHSP"))
    assert_same(imported("in.1.iaeaheader"))
    os.rename(write_egsnrc(), "egsnrc.phsp")
    assert len(imported("egsnrc.phsp")) == 4


SAVED = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: re.sub(b"  +", b"\t", text),
    "indented and spaced": lambda text: text.replace(b"\n", b"  \n\n "),
    "no last newline": lambda text: text.rstrip(),
    "lower case": lambda text: text.lower().replace(b"mev", b"MeV"),
    "exponent": lambda text: text.replace(b"50000", b"5.0E+04"),
}


@pytest.mark.parametrize("change", SAVED.values(), ids=SAVED)
def test_text_reads_the_same_however_it_was_saved(change):
    for path, texts in [(write_iaea(), ["in.IAEAheader"]),
                        (write_topas("text"), ["in.header", "in.phsp"])]:
        for text in texts:
            edit(text, change)
        assert_same(imported(path))
        assert counts("out.hlog") == (4, 50000)


def test_an_iaea_header_may_have_comments_and_blocks_of_its_own():
    write_iaea(TITLE="See http://example.org/*.dat // not this", MD5SUM="2896a0",
               PARTICLES="// all\n4 // of them")
    edit("in.IAEAheader", lambda text: b"/* $PARTICLES:\n9 */\n" + text.replace(
        b"$ORIG_HISTORIES:\n", b"$ORIG_HISTORIES ") + b"/* The end */")
    assert_same(imported("in.IAEAphsp"))
    assert counts("out.hlog") == (4, 50000)
    assert attributes_of("out.hlog")["iaea.title"] == "See http://example.org/*.dat"


@pytest.mark.parametrize("options, message", [
    ({"PARTICLES": 5}, r"gives 5 for \$PARTICLES, .* 100 bytes hold 4 records of 25"),
    ({"CHECKSUM": 99}, r"gives 99 for \$CHECKSUM, but the file has 100"),
    ({"RECORD_LENGTH": 29}, r"gives 29 for \$RECORD_LENGTH, .* make 25"),
    ({"PHOTONS": 3}, r"gives 3 for \$PHOTONS, but the data has 2"),
    ({"ORIG_HISTORIES": 2}, r"gives 2 for \$ORIG_HISTORIES, but the data marks 3"),
    ({"longs": [(1, [1, 0, 1, 50000])]}, "gives 50000 .* marks 50002"),
    ({"longs": [(1, -1)]}, "record 1: its incremental history number is -1"),
    ({"BYTE_ORDER": 4321}, "record 2: .*byte order"),
    ({"BYTE_ORDER": 3412}, "1234 or 4321"),
    ({"ORIG_HISTORIES": "50,000"}, "'50,000'"),
    ({"ORIG_HISTORIES": "50.000"}, "'50.000'"),
    ({"ORIG_HISTORIES": "50 000"}, "'50 000'"),
    ({"ORIG_HISTORIES": "5\n$ORIG_HISTORIES:\n6"}, "twice"),
    ({"RECORD_CONSTANT": "80,5"}, "constant Z is '80,5'"),
    ({"RECORD_CONSTANT": "1 // Constant Weight"}, "'Constant Weight' where the line for Z is due"),
    ({"RECORD_CONTENTS": "1\n0 // Z is stored ?\n" + "1\n" * 5 + "0\n0"}, "line for Y is due"),
    ({"constants": ["z", "uz"], "RECORD_CONSTANT": "80\n1"}, "record 1: .*constant W of 1"),
    ({"RECORD_CONSTANT": None}, "has 0 values, but 1 are not stored: Z"),
    ({"RECORD_CONTENTS": "1\n" * 8}, "has 8 lines, but needs 9"),
    ({"RECORD_CONTENTS": "1\n" * 8 + "1e9"}, "past the limit"),
    ({"RECORD_CONTENTS": None}, "neither"),
    ({"FILE_TYPE": 1}, "event generator"),
    ({"TITLE": "x\n" * 600000}, "1 MiB"),
    ({"rows": changed(x=[0, np.nan, 0, 0])}, "record 2: .* nan"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_an_iaea_header_that_is_wrong_is_refused(options, message):
    assert re.search(message, refused("import", write_iaea(**options), "out.hlog"))


@pytest.mark.parametrize("options, message", [
    ({"particles": 5}, "gives 5 for the number of particles, .* hold 4"),
    ({"particles": 3, "order": ">"}, "gives 3 for the number of particles, .* hold 4"),
    ({"photons": 1}, "gives 1 for the number of photons, but the data has 2"),
    ({"histories": 2}, "gives 2 .* marks 3"),
    ({"mode": b"MODE1"}, "only MODE0 and MODE2"),
    ({"rows": changed(ekin=[1, -0.2, 1, 1])}, "record 2: .*rest mass"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_an_egsnrc_header_that_is_wrong_is_refused(options, message):
    assert re.search(message, refused("import", write_egsnrc(**options), "out.hlog"))


@pytest.mark.parametrize("form, path, change, message", [
    ("text", "in.header", replacing(b"Particles: 4", b"Particles: 5"), "gives 5 .* has 4"),
    ("binary", "in.header", replacing(b"Space: 3", b"Space: 2"), "gives 2 .*Reached.* has 3"),
    ("binary", "in.header", replacing(b"e-: 1", b"e-: 2"), "gives 2 for 'Number of e-'.* has 1"),
    ("binary", "in.header", replacing(b"Particle: 34", b"Particle: 38"), "gives 38 .* make 34"),
    ("binary", "in.header", replacing(b"f4: Weight", b"f2: Weight"), "unknown type 'f2'"),
    ("binary", "in.phsp", lambda data: data[:-1], "gives 4 .* hold 3 records of 34 and 33 more"),
    ("text", "in.header", replacing(b"Weight", b"Dose"), "no column 'weight'"),
    ("text", "in.header", lambda text: text + b"Byte order of each record:", "two lists"),
    ("text", "in.header", replacing(b"[MeV]", b"[J]"), "unknown unit"),
    ("text", "in.header", replacing(b"[cm]", b"[in mm]"), "unknown unit"),
    ("text", "in.header", lambda text: re.sub(rb"(\d):", rb"\1.", text), "no line such as '1: "),
    ("text", "in.header", lambda text: text.decode().encode("utf-16"), "in.header: it is UTF-16"),
    ("text", "in.phsp", lambda data: data[:-14], "line 4: it has 9 values .* 10 columns"),
    ("text", "in.phsp", replacing(b"0.25", b"0,25"), "line 2: .*Energy.* is '0,25'"),
    ("text", "in.phsp", lambda data: b"1" * 70000, "64 KiB"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_topas_pair_that_is_wrong_is_refused(form, path, change, message):
    write_topas(form)
    edit(path, change)
    assert re.search(message, refused("import", "in.phsp", "out.hlog"))
