"""The write benchmark runs, and checks what it wrote."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "bench" / "write"
PROGRAM = os.environ["HLOG_BENCH_WRITE"]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=240)


def launch(*arguments):
    return run(*shlex.split(os.environ["HLOG_MPIEXEC"]), "-n", "2", PROGRAM, *arguments)


def test_a_tiny_run_stores_every_writer_and_leaves_no_output(tmp_path):
    stored = tmp_path / "results.json"
    done = run(sys.executable, "-B", SCRIPTS / "compare.py", "--program", PROGRAM, "--mib=3",
               "--rounds=1", "--cases=real-page-cache", "--dir", tmp_path, "--json", stored)
    assert done.returncode == 0, done.stderr
    assert "real histories: speed against `raw-shared`" in done.stdout
    case = json.loads(stored.read_text())["cases"]["real-page-cache"]
    assert case.keys() >= {"hlog", "raw", "raw-tuned", "raw-fwrite", "mpiio-collective"}
    for samples in case.values():
        assert samples["bytes"] == 3 << 20
        assert samples["apparent_bytes"][0] >= (3 << 20) // 96 * 88  # hlog drops the padding.
        assert 0 < samples["inside_seconds"][0] <= samples["write_seconds"][0]
        assert len(samples["write_seconds"]) == 1
    assert list(tmp_path.iterdir()) == [stored]


def test_threads_with_shuffled_histories_read_back(tmp_path):
    done = launch("hlog", tmp_path / "out", "--records=20000", "--record-bytes=104", "--threads=2",
                  "--shuffled", "--history-records=8", "--sync")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["bytes"] == 2 * 2 * 20000 * 104


def test_time_spent_on_computing_is_not_time_in_calls(tmp_path):
    done = launch("hlog", tmp_path / "out", "--records=10000", "--real", "--pace=9.6e6",
                  "--io=background", "--compression=fast")
    assert done.returncode == 0, done.stderr
    times = json.loads(done.stdout)
    assert times["write_seconds"] - times["inside_seconds"] > 0.099


@pytest.mark.parametrize("flags, place, spoiled, complaint", [
    ([], slice(72, 80), lambda data: bytes(8), "1 with wrong values"),
    ([], slice(64, 128), lambda data: data[:64], "0 with wrong values, other IDs"),
    (["--real"], slice(16, 24), lambda data: bytes(8), "some with wrong values, the same IDs"),
], ids=["changed value", "repeated record", "changed value of a track"])
def test_a_spoiled_output_fails_the_check(tmp_path, flags, place, spoiled, complaint):
    job = ("raw", tmp_path / "out", "--records=100", *flags)
    assert launch(*job).returncode == 0
    file = tmp_path / "out" / "1"
    data = bytearray(file.read_bytes())
    data[place] = spoiled(data)
    file.write_bytes(data)
    done = launch(*job, "--check-only")
    assert done.returncode != 0
    assert complaint in done.stderr
