"""hlogdoctor on the real MPI, and on one with a defect planted by broken_mpi.cpp."""

import os
import re
import shlex
import subprocess
import time

import pytest

from jobs import PATIENCE, mpiexec

DOCTOR = os.environ["HLOGDOCTOR"]
PROBES = ["locks", "windows", "fetch-add", "sync", "bandwidth", "options", "large-transfers",
          "rma", "progress", "shared-pointer"]
SMALL = ["--size", "1M", "--transfer", "1M"]
AROUND_RMA = ["--only", "locks,rma,shared-pointer"]


def launcher(ranks, defect=None):
    preload = f"{os.environ['HLOG_BROKEN_MPI']} {os.environ.get('LD_PRELOAD', '')}".split()
    planted = ["env", f"LD_PRELOAD={':'.join(preload)}", f"HLOG_DEFECT={defect}"]
    return mpiexec(ranks) + (planted if defect else [])


def run(*command):
    return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=PATIENCE)


def run_alone(directory, defect, *flags):
    return run(DOCTOR, directory, "--launcher", " ".join(launcher(2, defect)), *flags)


def verdicts(result):
    found = re.findall(r"^([a-z-]+) +([a-z]+)  ", result.stdout, re.MULTILINE)
    assert len(found) == len(dict(found)), result.stdout
    return {probe: verdict for probe, verdict in found if probe != "start"}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def directory(tmp_path):
    """A directory with an awkward name, in which hlogdoctor must leave nothing."""
    path = tmp_path / "my runs é"
    path.mkdir()
    yield path
    wait_until(lambda: not any(path.iterdir()))


def test_inside_a_job_it_runs_every_probe_and_reports_once(directory):
    result = run(*mpiexec(3), DOCTOR, directory, *SMALL)
    found = verdicts(result)
    assert result.returncode == 0, result.stdout + result.stderr
    assert list(found) == PROBES
    assert found.pop("progress") in ("ok", "limited")  # MPIs differ in this.
    assert found.pop("options") in ("ok", "limited")  # File systems differ in direct writes.
    assert set(found.values()) == {"ok"}, result.stdout
    assert "3 ranks" in result.stdout
    assert result.stdout.count("Keep the default allocator") == 1
    assert not any(directory.iterdir())


def test_alone_it_starts_its_own_job(directory):
    result = run(DOCTOR, "--skip", ",".join(PROBES[1:]), directory)
    assert (result.returncode, verdicts(result)) == (0, {"locks": "ok"})
    assert "2 ranks" in result.stdout


def test_the_advised_options_are_among_the_fastest_that_it_measured(directory, monkeypatch):
    monkeypatch.setenv("HLOG_OPTIONS", "nonsense")  # It must not reach the probes.
    result = run_alone(directory, None, "--only", "options", *SMALL)
    speeds = {words: float(speed) for speed, words in
              re.findall(r"([\d.]+) MB/s for [\d.]+ CPU seconds a GB: (.*)", result.stdout)}
    assert speeds.keys() >= {f"io={io} compression={compression}" for io in
                             ("blocking", "background") for compression in ("none", "fast")}
    (advised,) = re.findall(r'^  export HLOG_OPTIONS="(.*)"$', result.stdout, re.MULTILINE)
    assert speeds[advised] + 0.1 >= max(speeds.values()) / 1.1


def test_a_slow_transfer_is_not_called_hung(directory):
    result = run_alone(directory, "slow-storage", "--only", "large-transfers", "--timeout", "2",
                       "--transfer", "3M")
    assert (result.returncode, verdicts(result)) == (0, {"large-transfers": "ok"})


def test_missing_windows_are_a_limit_and_rule_out_rma(directory):
    result = run_alone(directory, "no-windows", "--only", "windows,fetch-add,rma")
    assert verdicts(result) == {"windows": "limited", "fetch-add": "ok", "rma": "limited"}
    assert "Do not use rma." in result.stdout
    assert result.returncode == 0


def test_a_colon_in_the_path_rules_out_only_the_shared_pointer(directory):
    inner = directory / "12:00"
    inner.mkdir()
    result = run_alone(inner, None, "--only", "fetch-add,shared-pointer")
    assert verdicts(result) == {"fetch-add": "ok", "shared-pointer": "limited"}
    assert "without a colon" in result.stdout
    inner.rmdir()


def test_a_write_that_lands_in_the_wrong_place_is_found(directory):
    result = run_alone(directory, "32-bit-offsets", "--only", "large-transfers", *SMALL)
    assert (result.returncode, verdicts(result)) == (1, {"large-transfers": "failed"})


@pytest.mark.parametrize("defect, verdict, flags", [("abort", "aborted", []),
                                                    ("hang", "hung", ["--timeout", "3"])])
def test_alone_it_goes_on_after_a_probe_that_ends_the_job(directory, defect, verdict, flags):
    result = run_alone(directory, defect, *AROUND_RMA, *flags)
    assert verdicts(result) == {"locks": "ok", "rma": verdict, "shared-pointer": "ok"}
    assert "Do not use rma." in result.stdout
    assert result.returncode == 1
    assert not any(directory.iterdir())


@pytest.mark.parametrize("defect, verdict, flags", [("crash", "aborted", []),
                                                    ("hang", "hung", ["--timeout", "3"])])
def test_inside_a_job_it_reports_the_probe_that_ends_it(directory, defect, verdict, flags):
    result = run(*launcher(2, defect), DOCTOR, directory, *AROUND_RMA, *flags)
    assert verdicts(result) == {"locks": "ok", "rma": verdict, "shared-pointer": "untried"}
    assert "run without a launcher" in result.stdout
    assert result.returncode != 0


def test_it_leaves_no_file_when_the_launcher_kills_it(directory):
    result = run(*launcher(2, "abort"), DOCTOR, directory, *AROUND_RMA)
    assert result.returncode != 0
    wait_until(lambda: not any(directory.iterdir()))


def test_it_leaves_no_file_when_it_is_killed(directory):
    command = [DOCTOR, directory, "--launcher", " ".join(launcher(2, "hang")), "--only", "rma"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as doctor:
        wait_until(lambda: any(directory.glob("*/rma")))
        doctor.kill()
    wait_until(lambda: not any(directory.iterdir()))


def test_a_launcher_that_makes_separate_jobs_is_named(directory, tmp_path):
    twice = tmp_path / "twice"
    one = shlex.join(mpiexec(1))
    twice.write_text(f'{one} "$@"; {one} "$@"')
    result = run(DOCTOR, directory, "--only", "locks", "--launcher", f"sh {twice}")
    assert result.returncode == 2
    assert "do not form one MPI job" in result.stderr


@pytest.mark.parametrize("flags, text", [
    (["--only", "luck"], "luck"),
    (["--only", "sync", "--skip", "sync"], "no probe"),
    (["--timeout", "0"], "--timeout takes 1 to"),
    (["--transfer", "2G"], "--transfer takes 1 to"),
    (["--launcher", "/no/such/launcher"], "cannot run /no/such/launcher"),
    (["--launcher", "false"], "did not start"),
])
def test_a_wrong_call_is_explained(directory, flags, text):
    result = run(DOCTOR, directory, *flags)
    assert result.returncode == 2
    assert text in result.stderr


def test_a_missing_directory_is_named(directory):
    result = run(DOCTOR, directory / "missing")
    assert result.returncode == 2
    assert "missing: No such file or directory" in result.stderr


def test_help_lists_every_probe_and_version_names_the_program():
    assert ", ".join(PROBES) in run(DOCTOR, "--help").stdout
    assert re.fullmatch(r"hlogdoctor \d+\.\d+\.\d+\n", run(DOCTOR, "--version").stdout)
