"""The overview, records, selections and wrong calls."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import numpy as np
import pytest

import logs
from logs import dump, dump_csv, dump_json, dump_jsonl, run


def test_overview_shows_state_counts_attributes_fields_and_ten_records(tracks):
    done = run(tracks.path)
    head, attributes, fields, table = [part.splitlines() for part in done.stdout.split("\n\n")]
    assert done.stderr == ""
    assert head[0] == f"{tracks.path}: closed"
    assert head[1] == f"{len(tracks.records):,} records from 600 finished histories"
    assert head[3].startswith("run 0: 1 rank")
    assert [line.split() for line in attributes[1:]] == [["code", "demo"], ["seed", "7"]]
    energy = tracks.records["E"]
    assert fields[8].split() == ["E", "float64", "eV", f"{energy.min():.6g}", f"{energy.max():.6g}"]
    assert fields[10].endswith("0=neutron, 1=photon")
    assert table[0].split() == "history step r.x r.y u[0] u[1] u[2] E wgt kind".split()
    assert table[1].split() == ["[cm]", "[cm]", "[eV]"]
    assert len(table) == 13 and "--limit" in table[-1]
    ends = {tuple(word.end() for word in re.finditer(r"\S+", line))[:-1]
            for line in [table[0], *table[2:-1]]}
    assert len(ends) == 1


def test_json_summary_has_the_fixed_keys(tracks):
    summary = dump_json(tracks.path)
    assert (summary["state"], summary["histories"]) == ("closed", 600)
    assert summary["records"] == len(tracks.records)
    assert summary["record_bytes"] == tracks.records.itemsize
    assert summary["blocks"] == len(dump_csv(tracks.path, "--blocks")) > 10
    assert summary["attributes"] == {"code": "demo", "seed": 7}
    assert summary["bounds"]["E"]["max"] == tracks.records["E"].max()
    assert summary["fields"][3]["shape"] == [3]


def test_a_resume_that_changed_an_attribute_is_shown(tmp_path):
    path, hits = tmp_path / "log", np.zeros(1, [("history", "u8")])
    for resume, seed in ((False, 7), (True, 7), (True, 8)):
        logs.write(path, hits, resume=resume, attributes={"seed": seed, "cut": float("nan")})
    assert [each["replaced"] for each in dump_json(path)["runs"]] == [{}, {}, {"seed": 7}]
    assert re.findall("changed the .*", dump(path)) == ["changed the attribute seed, which was 7"]


@pytest.mark.parametrize("flags, histories", [
    (["--where", "E > 1"], 600), (["--history", "10..19"], 10), (["--limit", "5"], None)])
def test_json_summary_counts_the_selection(tracks, flags, histories):
    assert dump_json(tracks.path, *flags)["histories"] == histories


def test_a_log_without_records_works_with_every_command(tmp_path):
    path = logs.write(tmp_path / "empty.hlog", np.zeros(0, [("history", "u8"), ("E", "f8")]))
    assert dump(path).endswith("No records.\n")
    assert dump(path, "--format", "csv") == "history,E\n"
    assert dump(path, "--format", "jsonl") == ""
    assert dump(path, "--format", "table") == "history  E\n"
    assert dump_json(path)["bounds"]["E"] == {"min": None, "max": None}
    assert dump_json(path, "--stats")["columns"]["E"]["mean"] is None
    assert "No values" in dump(path, "--hist", "E", "--svg", tmp_path / "empty.svg")
    assert "No differences" in dump(path, "--diff", path)


@pytest.mark.parametrize("read", [dump_csv, dump_jsonl])
def test_ordered_records_read_back_exactly(tracks, read):
    rows = read(tracks.path, "--ordered", "--memory", "1M")
    records = tracks.records
    for name, expected in [("history", records["history"]), ("step", records["step"]),
                           ("r.y", records["r"]["y"]), ("u[2]", records["u"][:, 2])]:
        assert [float(row[name]) for row in rows] == expected.tolist()
    assert [str(row["kind"]) for row in rows] == [["neutron", "photon", "2"][kind]
                                                  for kind in records["kind"]]


@pytest.mark.parametrize("read", [dump_csv, dump_jsonl])
def test_extreme_numbers_read_back_bit_for_bit(tmp_path, read):
    floats = [np.nan, np.inf, -np.inf, -0.0, 5e-324, 1.7976931348623157e308, 1e22, 0.1]
    records = np.zeros(8, [("history", "u8"), ("x", "f8"), ("i", "i8"), ("ok", "?")])
    records["history"] = np.array([0, 1, 2, 3, 4, 2**53 + 1, 2**64 - 2, 2**64 - 1], "u8")
    records["x"], records["i"], records["ok"][1] = floats, -2**63, True
    path = logs.write(tmp_path / "extreme.hlog", records)
    rows = read(path)
    assert np.array([float(row["x"]) for row in rows]).tobytes() == records["x"].tobytes()
    assert [int(row["history"]) for row in rows] == records["history"].tolist()
    assert int(rows[0]["i"]) == -2**63
    assert [str(row["ok"]).lower() for row in rows[:2]] == ["false", "true"]
    assert [float(row["x"]) for row in read(path, "--history", 2**64 - 1)] == [0.1]
    assert dump_json(path)["bounds"]["x"] == {"min": "-Infinity", "max": "Infinity"}


def test_history_alone_shows_all_its_records_in_order(tracks):
    lines = dump(tracks.path, "--history", 373).splitlines()[2:]
    assert [line.split()[:2] for line in lines] == [["373", str(step)] for step in range(78)]


def test_other_selections_show_ten_records_unless_asked_for_more(tracks):
    selection = [tracks.path, "--fields", "step", "--where", "step >= 5"]
    assert len(dump(*selection).splitlines()) == 12
    assert dump(*selection, "--limit", 30).split() == ["step", *map(str, range(5, 35))]
    assert dump(*selection, "--format", "table").split() == ["step", *map(str, range(5, 78))]


def test_fields_skip_and_limit_choose_columns_and_rows(tracks):
    rows = dump_jsonl(tracks.path, "--ordered", "--fields", "E,r,u[1]", "--skip", "010",
                      "--limit", "1e1")
    assert list(rows[0]) == ["E", "r.x", "r.y", "u[1]"]
    assert [row["E"] for row in rows] == tracks.records["E"][10:20].tolist()


def test_count_agrees_with_numpy(tracks):
    records = tracks.records
    for flags, chosen in [
        ([], records["E"] > 0),
        (["--where", 'E > 1e3 && (u[2] < 0 || kind == "photon")'],
         (records["E"] > 1e3) & ((records["u"][:, 2] < 0) | (records["kind"] == 1))),
        (["--history", "100..199"], records["history"] // 100 == 1),
        (["--history", "500.."], records["history"] >= 500),
        (["--history", "..9", "--rank", "0"], records["history"] < 10),
        (["--rank", "1"], records["E"] < 0),
    ]:
        assert dump(tracks.path, "--count", *flags) == f"{chosen.sum()}\n"


def test_batches_select_and_order(tmp_path):
    dtype = [("history", "u8"), ("t", "i4")]
    with logs.Writer(tmp_path / "steps.hlog", dtype) as log:
        for batch in range(3):
            log.send("set_batch", batch)
            log.append_each(np.array([(2, batch), (1, batch)], dtype))
        log.close()
    assert dump(tmp_path / "steps.hlog", "--batch", "1..2", "--ordered", "--format", "csv") == (
        "history,t\n1,1\n2,1\n1,2\n2,2\n")


def test_blocks_give_the_bounds_of_their_records(tracks):
    rows = dump_jsonl(tracks.path)
    blocks = dump_jsonl(tracks.path, "--blocks", "--fields", "E")
    for block in blocks:
        energies = [rows.pop(0)["E"] for _ in range(block["records"])]
        assert (block["min(E)"], block["max(E)"]) == (min(energies), max(energies))
    assert rows == [] and sum(block["histories"] for block in blocks) == 600
    assert len(dump(tracks.path, "--blocks").splitlines()) == 1 + len(blocks)


def test_a_very_wide_schema_gives_a_short_overview(tmp_path):
    records = np.ones(3, [("spectrum", "f4", (5000,)), *((f"f{i}", "i2") for i in range(200))])
    path = logs.write(tmp_path / "wide.hlog", records)
    overview = dump(path)
    assert len(overview.splitlines()) < 60 and len(overview) < 8000
    assert "spectrum[0]..spectrum[4999]" in overview and "of 5,200 columns" in overview
    assert len(dump_csv(path)[2]) == len(dump_json(path, "--stats")["columns"]) == 5200
    assert "first 256" in run(path, "--blocks", "--fields", "f3", code=2).stderr


def test_a_narrow_terminal_gets_panels_that_repeat_the_first_column(tracks):
    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 50, 0, 0))
    subprocess.run(logs.command(tracks.path, "--limit", 2), stdout=device, check=True,
                   timeout=logs.TIMEOUT)
    os.write(device, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(screen, 4096)
    os.close(device)
    os.close(screen)
    lines = shown.decode().splitlines()
    headings = [line.split()[1:] for line in lines if line.startswith("history")]
    assert max(map(len, lines)) <= 50 and len(headings) > 1
    assert sum(headings, []) == "step r.x r.y u[0] u[1] u[2] E wgt kind".split()


@pytest.mark.parametrize("flags, message", [
    ("--limit -1", "--limit takes a whole number"),
    ("--skip 0x10", "--skip takes a whole number"),
    ("--limit 1.5e0", "--limit takes a whole number"),
    ("--history 18446744073709551616", "--history takes"),
    ("--history 9..3", "smaller number first"),
    ("--format xml", "table, csv or jsonl"),
    ("--fields wgtt", "wgt'"),
    ("--fields r,r.x", "'r.x' twice"),
    ("--fields E,", "between commas"),
    ("--where Ee>1 --format csv", "Ee"),
    ("--verify --where E>1", "--where does not go with --verify"),
    ("--count --digest", "--count does not go with --digest"),
    ("--follow --ordered", "--ordered does not go with --follow"),
    ("--json --format csv", "--format does not go with --json"),
    ("--stats --json --format csv", "--json does not go with --format"),
    ("--weight wgt", "--weight needs --stats or --hist"),
    ("--stats --log", "--log does not go with --stats"),
    ("--rtol 1e-3", "--rtol needs --diff"),
    ("--memory 8M", "--memory needs --ordered"),
    ("--ordered --memory 1K", "1M or more"),
    ("--ordered --memory 99999999999T", "--memory takes a size"),
    ("--hist u", "try 'u[0]'"),
    ("--hist E --bins 0", "1 to 100000 bins"),
    ("--hist E --bins 1e12", "1 to 100000 bins"),
    ("--hist E --range 5..1", "lower one first"),
    ("--hist E --range -1..1 --log", "above 0"),
    ("--hist E --log-y --json", "--log-y needs a plot"),
    ("--limit 1 --limit 2", "--limit"),
    ("--colour", "--colour"),
])
def test_a_wrong_call_names_its_mistake_and_prints_nothing(tracks, flags, message):
    done = run(tracks.path, *flags.split(), code=2)
    assert done.stdout == "" and message in done.stderr


def test_what_is_not_a_log_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("not a log\n" * 1000)
    (tmp_path / "nothing").touch()
    for path in [tmp_path / "missing", tmp_path / "notes.txt", tmp_path / "nothing", tmp_path]:
        assert str(path) in run(path, code=2).stderr
    assert "FILE" in run(code=2).stderr


def test_help_has_examples_and_version_a_number():
    assert "hlogdump run.hlog --history" in dump("--help")
    assert re.fullmatch(r"hlogdump \d+\.\d+\.\d+\n", dump("--version"))


@pytest.mark.parametrize("restore_signals", [True, False])
def test_a_closed_pipe_ends_it_quietly(tracks, restore_signals):
    with subprocess.Popen(logs.command(tracks.path, "--format", "jsonl"), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, restore_signals=restore_signals) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait(logs.TIMEOUT) == -signal.SIGPIPE


@pytest.mark.parametrize("flags", [[], ["--count"], ["--format", "csv"], ["--help"]])
def test_a_full_disk_under_standard_output_is_an_error(tracks, flags):
    with open("/dev/full", "wb") as full:
        done = subprocess.run(logs.command(tracks.path, *flags), stdout=full,
                              stderr=subprocess.PIPE, timeout=logs.TIMEOUT)
    assert done.returncode == 2 and b"No space left" in done.stderr
