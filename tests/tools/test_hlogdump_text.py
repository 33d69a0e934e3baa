"""Names, units, attributes and text fields stay text in every output."""

import re
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pytest

import logs
from logs import dump, dump_csv, dump_json, dump_jsonl, run

TEXTS = [b"plain", b"", b'say "a,b"', b"two\nlines\r\n", b"\x1b[2J\x07\x7f", b"=1+1", b"-2", b"@x",
         b"'quoted", b"\xff\xc0\xaf\xed\xa0\x80\xe2\x82", b"nul\0inside", b"C:\\x41\\n",
         "\u4e2d\u6027\u5b50 \u00b5".encode(), "\u009b1m\u202e\uffff".encode(), b"</text>&<script>"]
NAME = '=E,"<b>&\x1b[31m\n\udcff'


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    records = np.zeros(len(TEXTS), [("history", "u8"), ("text", "S24"), (NAME, "i4")])
    records["history"], records["text"] = range(len(TEXTS)), TEXTS
    return logs.write(tmp_path_factory.mktemp("text") / "a\x1b[0m<\udcfe.hlog", records,
                      units={NAME: NAME}, enums={NAME: {NAME: 0}},
                      attributes={NAME: NAME, "raw": b"\0\x1b", "limit": float("inf")})


def assert_inert(text):
    assert [c for c in text if unicodedata.category(c) in ("Cc", "Cf") and c != "\n"] == []


def from_csv(cell):
    return re.sub(rb"\\x(..)", lambda match: bytes.fromhex(match[1].decode()),
                  cell.removeprefix("'").encode())


@pytest.mark.parametrize("flags", [
    [], ["--format", "table"], ["--format", "csv"], ["--format", "jsonl"], ["--json"], ["--verify"],
    ["--blocks", "--fields", NAME], ["--stats", "--weight", NAME], ["--hist", NAME]])
def test_no_control_character_reaches_the_terminal(path, flags):
    assert_inert(dump(path, *flags))


def test_errors_that_quote_names_are_inert(path):
    assert_inert(run(path, "--fields", NAME + "x", code=2).stderr)
    assert_inert(run(f"{path}.missing", code=2).stderr)


def test_diff_is_inert(path, tmp_path):
    records = np.ones(len(TEXTS), [("history", "u8"), ("text", "S24"), (NAME, "i8")])
    records["history"] = range(len(TEXTS))
    other = logs.write(tmp_path / "other.hlog", records)
    assert_inert(dump(path, "--diff", other, code=1))
    assert dump_json(path, "--diff", other, code=1)["changed"] == len(TEXTS)


def test_table_stays_aligned_and_one_line_a_record(path):
    lines = dump(path, "--fields", "text,history", "--format", "table").splitlines()
    assert len(lines) == 1 + len(TEXTS)
    assert len({sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line)
                for line in lines}) == 1


def test_csv_holds_no_formula_and_can_be_undone(path):
    rows = dump_csv(path)
    assert [from_csv(row["text"]) for row in rows] == TEXTS
    assert from_csv(list(rows[0])[2]) == NAME.encode(errors="surrogateescape")
    cells = [cell for row in rows for cell in [*row, *row.values()]]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert len(dump_csv(path, "--fields", "text")) == len(TEXTS)


def test_json_keeps_valid_text_and_spells_out_other_bytes(path):
    assert [row["text"] for row in dump_jsonl(path)] == [
        text.decode(errors="backslashreplace") for text in TEXTS]
    spelt = NAME.replace("\udcff", "\\xff")
    assert dump_json(path)["attributes"] == {spelt: spelt, "raw": {"hex": "001b"},
                                             "limit": "Infinity"}


def test_svg_gains_no_markup(path, tmp_path):
    dump(path, "--hist", NAME, "--where", 'text != "<script>"', "--svg", tmp_path / "plot.svg")
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert {node.tag.split("}")[1] for node in root.iter()} == {
        "svg", "title", "rect", "path", "text"}
    assert '=E,"<b>&\\x1b[31m' in "".join(root.itertext())
