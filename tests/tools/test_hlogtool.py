"""hlogtool's filter, merge and recover, as a user calls them."""

import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pytest

import logs

HIT = np.dtype([("history", "<u8"), ("E", "<f8")])


def command(*arguments):
    return [os.environ["HLOGTOOL"], *map(str, arguments)]


def tool(*arguments, code=0, **options):
    done = subprocess.run(command(*arguments), capture_output=True, text=True,
                          timeout=logs.TIMEOUT, **options)
    assert done.returncode == code, done.stderr
    return done


def hits(ids):
    return np.array([(history, history / 2) for history in ids], HIT)


def counts(path):
    summary = logs.dump_json(path)
    return summary["records"], summary["histories"]


def names(directory):
    return sorted(path.name for path in directory.iterdir())


@pytest.mark.parametrize("words", [[], ["filter"], ["merge"], ["recover"]])
def test_help_has_examples(words):
    assert "\n  hlogtool " + "".join(words) in tool(*words, "--help").stdout


def test_version_names_the_program():
    assert tool("--version").stdout.split() == ["hlogtool", logs.dump("--version").split()[1]]


@pytest.mark.parametrize("words", [[], ["sort"], ["filter", "a"], ["merge", "out"], ["recover"],
                                   ["merge", "out", "a", "--memory", "1K"], ["recover", "missing"],
                                   ["merge", "out", "missing"], ["filter", __file__, "out"]])
def test_a_wrong_call_exits_with_2_and_makes_nothing(words, tmp_path):
    assert tool(*words, code=2, cwd=tmp_path).stderr.startswith("hlogtool: ")
    assert names(tmp_path) == []


@pytest.mark.parametrize("size, code", [
    ("1048576", 0), ("1024K", 0), ("01024KiB", 0), ("2G", 0), ("1T", 0), ("1023K", 2), ("0K", 2),
    ("M", 2), ("-1", 2), ("-1M", 2), ("1.5M", 2), ("1X", 2), ("99999999999T", 2), ("", 2)])
def test_a_size_is_decimal_with_a_unit_of_powers_of_1024(size, code, tracks, tmp_path):
    done = tool("filter", tracks.path, "out", "--memory", size, code=code, cwd=tmp_path)
    assert code == 0 or "--memory" in done.stderr


@pytest.mark.parametrize("call", [["filter", "cut", "out"], ["merge", "out", "cut"]])
def test_a_log_that_is_cut_off_before_its_first_run_is_salvaged_as_empty(call, tmp_path):
    logs.write(tmp_path / "whole", hits([1, 2]))
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:4 * 4096])
    tool(*call, "--salvage", code=3, cwd=tmp_path)
    assert counts(tmp_path / "out") == (0, 0)


def test_where_keeps_the_count_of_histories(tracks, tmp_path):
    done = tool("filter", tracks.path, tmp_path / "out", "--where", "E > 1e6 && kind == neutron")
    kept = np.count_nonzero((tracks.records["E"] > 1e6) & (tracks.records["kind"] == 0))
    assert counts(tmp_path / "out") == (kept, tracks.histories)
    assert f"{kept} records from 600 histories" in done.stdout
    assert done.stderr == ""


def test_selecting_histories_counts_the_empty_ones_among_them(tracks, tmp_path):
    tool("filter", tracks.path, tmp_path / "out", "--history", "100..199")
    kept = np.count_nonzero(tracks.records["history"] // 100 == 1)
    assert counts(tmp_path / "out") == (kept, 100)


def test_a_limit_makes_the_count_unknown_and_keeps_the_rows_that_hlogdump_shows(tracks, tmp_path):
    flags = ["--ordered", "--skip", 50, "--limit", 20, "--fields", "history,r.x,u,kind"]
    tool("filter", tracks.path, tmp_path / "out", *flags)
    assert counts(tmp_path / "out") == (20, None)
    assert logs.dump_csv(tmp_path / "out") == logs.dump_csv(tracks.path, *flags)


def test_a_mistyped_field_gets_its_position_and_the_nearest_name(tracks, tmp_path):
    done = tool("filter", tracks.path, tmp_path / "out", "--where", "E > 1 && wtg < 1", code=2)
    assert "position 10" in done.stderr and "'wgt'" in done.stderr
    assert names(tmp_path) == []


def test_halves_merge_into_the_same_log_in_key_order(tracks, tmp_path):
    tool("filter", tracks.path, "low", "--history", "..299", cwd=tmp_path)
    tool("filter", tracks.path, "high", "--history", "300..", cwd=tmp_path)
    tool("merge", "out", "high", "low", "--ordered", "--memory", "1M", cwd=tmp_path)
    assert logs.dump(tmp_path / "out", "--digest") == logs.dump(tracks.path, "--digest")
    assert logs.dump_csv(tmp_path / "out") == logs.dump_csv(tracks.path, "--ordered")
    assert names(tmp_path) == ["high", "low", "out"]


def test_repeated_ids_and_seeds_are_refused_until_each_is_allowed(tmp_path):
    for name in "ab":
        logs.write(tmp_path / name, hits(range(5, 15)), attributes={"seed": 42})
    call = ["merge", "out", "a", "b"]
    assert "history 5 of batch 0 is in both a and b" in tool(*call, code=2, cwd=tmp_path).stderr
    call.append("--renumber")
    assert "a and b have the same seed 42" in tool(*call, code=2, cwd=tmp_path).stderr
    tool(*call, "--allow-same-seed", cwd=tmp_path)
    assert [row["history"] for row in logs.dump_jsonl(tmp_path / "out")] == list(range(5, 25))


def test_halves_cut_by_value_are_refused_until_they_are_allowed(tmp_path):
    logs.write(tmp_path / "a", np.arange(100.0).view([("e", "f8")]))
    tool("filter", "a", "low", "--where", "e < 50", cwd=tmp_path)
    tool("filter", "a", "high", "--where", "e >= 50", cwd=tmp_path)
    refusal = tool("merge", "out", "low", "high", code=2, cwd=tmp_path).stderr
    assert "low and high" in refusal and "--allow-overlap" in refusal
    done = tool("merge", "out", "low", "high", "--allow-overlap", cwd=tmp_path)
    assert "count twice" in done.stderr and counts(tmp_path / "out") == (100, 200)


def test_attributes_that_differ_are_named_as_text(tmp_path):
    logs.write(tmp_path / "a", hits([1]), attributes={"thickness_cm": 5, "code": "slab"})
    logs.write(tmp_path / "b", hits([2]),
               attributes={"thickness_cm": 20, "code": "slab", "\x1b[2J": 1})
    notice = tool("merge", "out", "a", "b", cwd=tmp_path).stderr
    assert "'thickness_cm'" in notice and "code" not in notice and "\x1b" not in notice


def test_the_seed_of_an_earlier_run_is_checked_too(tmp_path):
    logs.write(tmp_path / "a", hits([1]), attributes={"seed": 1})
    logs.write(tmp_path / "a", hits([2]), attributes={"seed": 2}, resume=True)
    logs.write(tmp_path / "b", hits([3]), attributes={"seed": 1})
    assert "same seed 1" in tool("merge", "out", "a", "b", code=2, cwd=tmp_path).stderr


def test_a_count_of_histories_that_would_overflow_is_refused(tmp_path):
    for job in range(3):
        logs.write(tmp_path / str(job), hits([job]), unnamed=2**63 - 2)
    assert "histories" in tool("merge", "out", 0, 1, 2, code=2, cwd=tmp_path).stderr


def test_differing_schemas_are_refused_by_field(tmp_path):
    logs.write(tmp_path / "a", hits([1]))
    logs.write(tmp_path / "b", hits([2]).astype([("history", "<u8"), ("E", "<f4")]))
    assert "'E'" in tool("merge", "out", "a", "b", code=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("call", [["merge", "out", "bad"], ["filter", "bad", "out"]])
def test_damage_is_refused_unless_salvaged_and_exits_with_3(call, tracks, tmp_path):
    lost = logs.damage_block(tracks.rewrite(tmp_path / "bad"), 2)
    refusal = tool(*call, code=3, cwd=tmp_path).stderr
    assert "bad: block 3" in refusal and "--salvage" in refusal
    assert names(tmp_path) == ["bad"]
    assert "bad" in tool(*call, "--salvage", code=3, cwd=tmp_path).stderr
    assert counts(tmp_path / "out") == (len(tracks.records) - lost["records"],
                                        tracks.histories - lost["histories"])
    logs.run(tmp_path / "out", "--verify")


def test_an_unclosed_input_merges_with_a_notice(tmp_path):
    logs.write(tmp_path / "a", hits(range(10)), close=False)
    assert "a is unclosed" in tool("merge", "out", "a", cwd=tmp_path).stderr
    assert counts(tmp_path / "out") == (10, 10)


@pytest.mark.parametrize("flags", [[], ["--ordered", "--renumber"]])
def test_more_inputs_than_the_hard_limit_on_open_files(tmp_path, flags):
    inputs = [tmp_path / f"job-{job}" for job in range(40)]
    for job, path in enumerate(inputs):
        with logs.Writer(path, HIT) as log:
            for batch in range(3):
                log.send("set_batch", batch)
                log.append_each(hits([job]))
            if job % 2:
                log.close()
            else:
                log.flush()
    tool("merge", tmp_path / "few", *inputs, *flags,
         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)))
    tool("merge", tmp_path / "many", *inputs, *flags)
    assert counts(tmp_path / "few") == (120, 120)
    assert logs.dump(tmp_path / "few", "--digest") == logs.dump(tmp_path / "many", "--digest")


def test_an_existing_output_needs_force_and_an_input_is_never_replaced(tracks, tmp_path):
    out = tmp_path / "out"
    out.write_text("precious")
    assert "--force" in tool("filter", tracks.path, out, code=2).stderr
    assert out.read_text() == "precious"
    tool("filter", tracks.path, out, "--force")
    assert "also an input" in tool("filter", out, out, "--limit", 1, "--force", code=2).stderr
    assert counts(out) == counts(tracks.path)


def test_a_failed_write_leaves_the_old_output_and_nothing_else(tracks, tmp_path):
    (tmp_path / "out").write_text("precious")
    tool("merge", "out", tracks.path, "--force", code=2, cwd=tmp_path,
         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000)))
    assert names(tmp_path) == ["out"]
    assert (tmp_path / "out").read_text() == "precious"


def test_paths_stay_text_on_the_terminal(tracks, tmp_path):
    name = "a: \x1b[2J\n"
    assert "\x1b" not in tool("filter", tracks.path, name, cwd=tmp_path).stdout
    assert "\x1b" not in tool("filter", tracks.path, name, code=2, cwd=tmp_path).stderr
    assert names(tmp_path) == [name]


def test_long_work_shows_progress_and_an_interrupt_leaves_nothing(tmp_path):
    logs.write(tmp_path / "a", hits(range(100_000)))
    slow = "E" + "%7" * 30_000 + " < 9"
    terminal, stderr = pty.openpty()
    with subprocess.Popen(command("filter", "a", "out", "--where", slow), stderr=stderr,
                          cwd=tmp_path,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as job:
        os.close(stderr)
        shown = os.read(terminal, 100)
        job.send_signal(signal.SIGINT)
        assert job.wait(logs.TIMEOUT) == -signal.SIGINT
    os.close(terminal)
    assert shown.startswith(b"\rfiltering: ")
    assert names(tmp_path) == ["a"]


def test_recover_closes_a_log_once_its_writer_is_gone(tmp_path):
    path = tmp_path / "a"
    with logs.Writer(path, HIT) as log:
        log.append_each(hits(range(10)))
        log.flush()
        assert str(path) in tool("recover", path, code=2).stderr
    assert "10 records from 10 histories" in tool("recover", path).stdout
    assert logs.dump_json(path)["state"] == "closed"
    recovered = path.read_bytes()
    assert "already closed" in tool("recover", path).stderr
    assert path.read_bytes() == recovered
