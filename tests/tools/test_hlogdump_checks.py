"""--verify, --digest, --diff and --follow, and logs that are damaged or unclosed."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import threading

import numpy as np
import pytest

import logs
from logs import dump, dump_csv, dump_json, run

HIT = np.dtype([("history", "u8"), ("E", "f8")])


def hits(*ids):
    return np.array([(history, history / 2) for history in ids], HIT)


def test_verify_passes_a_closed_log(tracks):
    assert "closed, no damage found" in dump(tracks.path, "--verify")
    assert dump_json(tracks.path, "--verify")["records"] == len(tracks.records)


def test_repeated_ids_are_reported_but_are_not_damage(tmp_path):
    path = logs.write(tmp_path / "a.hlog", hits(1, 7, 2, 7))
    assert "  history 7\n" in dump(path, "--verify")
    assert dump_json(path, "--verify")["repeated"] == [{"batch": 0, "id": 7}]


def test_verify_keeps_to_its_memory_by_sending_scattered_ids_to_a_file(tmp_path):
    records = np.zeros(100_001, HIT)
    records["history"] = np.arange(len(records), dtype="u8") % 100_000 * 0x9E3779B97F4A7C15
    path = logs.write(tmp_path / "a.hlog", records)
    assert dump_json(path, "--verify", "--memory", "1M")["repeated"] == [{"batch": 0, "id": 0}]
    nowhere = {**os.environ, "TMPDIR": str(tmp_path / "missing")}
    assert "  history 0\n" in dump(path, "--verify", env=nowhere)
    assert "set TMPDIR" in run(path, "--verify", "--memory", "1M", code=2, env=nowhere).stderr


def test_an_unclosed_log_reads_with_one_notice(tracks, tmp_path):
    path = tracks.rewrite(tmp_path / "a.hlog", close=False)
    for flags in [[], ["--count"], ["--format", "csv"], ["--stats"], ["--diff", tracks.path]]:
        notice, = run(path, *flags).stderr.splitlines()
        assert "unclosed" in notice
    assert dump(path, "--count") == f"{len(tracks.records)}\n"
    assert dump_json(path)["state"] == "unclosed"
    assert "unclosed" in dump(path, "--verify", code=4)


def test_damage_is_named_and_costs_only_its_block(tracks, tmp_path):
    path = tracks.rewrite(tmp_path / "a.hlog")
    lost = logs.damage_block(path, 3)
    left = len(tracks.records) - lost["records"]
    for flags in [["--format", "csv"], ["--digest"], ["--hist", "E"], ["--ordered"], ["--follow"],
                  ["--count", "--where", "sqrt(E) != step"], ["--diff", tracks.path]]:
        notice, = run(path, *flags, code=3).stderr.splitlines()
        assert str(lost["offset"]) in notice and str(path) in notice
    run(tracks.path, "--diff", path, code=3)
    assert len(dump_csv(path, code=3)) == left
    statistics = dump_json(path, "--stats", code=3)
    assert (statistics["records"], statistics["histories"]) == (left, 600 - lost["histories"])
    assert str(lost["offset"]) in dump(path, "--verify", code=3)
    verdict = dump_json(path, "--verify", code=3)
    assert (verdict["state"], verdict["records"]) == ("damaged", left)
    assert verdict["damage"][0]["block"]["first_id"] == lost["first_id"]


def test_the_overview_admits_damage_in_the_records_it_shows(tracks, tmp_path):
    path = tracks.rewrite(tmp_path / "a.hlog")
    logs.damage_block(path, 0)
    assert dump(path, code=3).startswith(f"{path}: damaged\n")


def test_a_half_copied_log_is_damaged_and_gives_what_is_there(tracks, tmp_path):
    blocks = logs.dump_jsonl(tracks.path, "--blocks")
    path = tmp_path / "a.hlog"
    path.write_bytes(tracks.path.read_bytes()[:blocks[5]["offset"]])
    assert dump_json(path, code=3)["state"] == "damaged"
    assert len(dump_csv(path, code=3)) == sum(block["records"] for block in blocks[:5])


def test_the_order_of_writing_changes_neither_digest_nor_diff(tracks, tmp_path):
    path = tracks.rewrite(tmp_path / "a.hlog", ids=range(600))
    assert re.fullmatch("[0-9a-f]{32}\n", dump(path, "--digest"))
    assert dump(path, "--digest") == dump(tracks.path, "--digest")
    assert dump(path, "--digest") != dump(path, "--digest", "--history", "1..")
    assert dump(path, "--diff", tracks.path).endswith("No differences.\n")


def test_diff_names_histories_fields_and_values(tmp_path):
    changed = hits(1, 2, 3, 3, 5)
    changed["E"][1] = np.nextafter(1, 2)
    logs.write(tmp_path / "a", hits(1, 2, 3, 4), [1, 2, 3, 4])
    logs.write(tmp_path / "b", changed, [5, 3, 2, 1])
    text = dump("a", "--diff", "b", code=1, cwd=tmp_path)
    assert text.startswith("history 2: 1 column differs\n"
                           "  record 0, E: 1.0 against 1.0000000000000002\n"
                           "history 3: 1 record against 2\n"
                           "history 4: 1 record, only in a\n"
                           "history 5: 1 record, only in b\n")
    assert text.endswith("1 equal, 2 changed, 1 only in a, 1 only in b\n")
    result = dump_json("a", "--diff", "b", "--limit", 1, code=1, cwd=tmp_path)
    assert result["differences"] == [{"batch": 0, "id": 2, "records": [1, 1], "values": [
        {"record": 0, "column": "E", "first": 1.0, "second": 1.0000000000000002}]}]
    assert (result["same"], result["only_in"]) == (False, [1, 1])
    for flags, code in [([], 1), (["--rtol", "1e-15"], 0), (["--fields", "history"], 0)]:
        run("a", "--diff", "b", "--history", "1..2", *flags, code=code, cwd=tmp_path)
    assert "missing" in run("a", "--diff", "missing", code=2, cwd=tmp_path).stderr
    assert "rtol" in run("a", "--diff", "b", "--rtol", "-1", code=2, cwd=tmp_path).stderr


def test_diff_of_keyless_logs_leaves_no_temporary_file(tmp_path):
    values = np.arange(500.0)
    first = logs.write(tmp_path / "a", values.view([("x", "f8")]))
    second = logs.write(tmp_path / "b", values[::-1].copy().view([("x", "f8")]))
    scratch = tmp_path / "scratch"
    environment = {**os.environ, "TMPDIR": str(scratch)}
    assert "TMPDIR" in run(first, "--diff", second, code=2, env=environment).stderr
    scratch.mkdir()
    run(first, "--diff", second, env=environment)
    assert list(scratch.iterdir()) == []


@contextlib.contextmanager
def following(path, *flags):
    with subprocess.Popen(logs.command(path, "--follow", "--fields", "history", *flags), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        watchdog = threading.Timer(logs.TIMEOUT, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def next_words(process, lines):
    return [process.stdout.readline().strip() for _ in range(lines)]


@pytest.mark.parametrize("form", ["table", "csv"])
def test_follow_shows_each_flushed_record_once_until_the_log_closes(tmp_path, form):
    with logs.Writer(tmp_path / "a", HIT) as log:
        log.append_each(hits(1, 2))
        log.flush()
        with following(tmp_path / "a", "--format", form, "--where", "history != 4") as process:
            assert next_words(process, 3) == ["history", "1", "2"]
            log.append_each(hits(3, 4, 5))
            log.flush()
            assert next_words(process, 2) == ["3", "5"]
            log.append_each(hits(6))
            log.close()
            assert process.stdout.read().split() == ["6"]
            assert (process.wait(), process.stderr.read()) == (0, "")


def test_follow_ends_with_4_when_the_writer_is_killed(tmp_path):
    with logs.Writer(tmp_path / "a", HIT) as log, following(tmp_path / "a") as process:
        log.append_each(hits(1))
        log.flush()
        assert next_words(process, 2) == ["history", "1"]
        log.process.kill()
        assert process.wait() == 4
        assert process.stdout.read() == "" and "unclosed" in process.stderr.read()


def test_follow_stops_at_its_limit_while_the_job_runs(tmp_path):
    with logs.Writer(tmp_path / "a", HIT) as log:
        log.append_each(hits(1, 2))
        log.flush()
        with following(tmp_path / "a", "--skip", 1, "--limit", 2) as process:
            assert next_words(process, 2) == ["history", "2"]
            log.append_each(hits(3, 4))
            log.flush()
            assert (process.stdout.read().split(), process.wait()) == (["3"], 0)


def test_follow_ends_when_its_pipe_closes_though_the_job_is_idle(tmp_path):
    with logs.Writer(tmp_path / "a", HIT), following(tmp_path / "a", "--format", "csv") as process:
        assert next_words(process, 1) == ["history"]
        process.stdout.close()
        assert process.wait() == -signal.SIGPIPE


@pytest.mark.parametrize("flags, label", [
    (["--stats"], b"tallying"), (["--hist", "E"], b"tallying"), (["--digest"], b"hashing"),
    (["--diff", "a"], b"comparing")])
def test_long_work_shows_a_percentage_on_a_terminal(tmp_path, flags, label):
    logs.write(tmp_path / "a", hits(*range(50_000)))
    slow = "E" + "%7" * 30_000 + " < 9"
    terminal, stderr = pty.openpty()
    with subprocess.Popen(logs.command("a", *flags, "--where", slow), stderr=stderr,
                          cwd=tmp_path) as job:
        os.close(stderr)
        shown = b""
        while b"%" not in shown:
            shown += os.read(terminal, 100)
        job.terminate()
    os.close(terminal)
    assert re.search(rb"\r" + label + rb": \d+%", shown)


@pytest.mark.parametrize("filled", [False, True])
def test_the_overview_tells_how_to_compact_a_log_that_is_mostly_holes(tmp_path, filled):
    path = logs.write(tmp_path / "a", hits(1, 2, 3))
    assert "holes" not in dump(path).replace(str(path), "")
    with open(path, "ab") as file:
        file.write(bytes(70 << 20)) if filled else file.truncate(70 << 20)
    logs.write(path, hits(4), resume=True)
    shown = dump(path)
    assert re.search(r"holes: the log needs at most [\d.]+ KiB of the file's 70.\d MiB", shown)
    assert f"hlogtool merge NEW.hlog {path}" in shown
    path.unlink()
