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
               "--rounds=1", "--cases=page-cache", "--dir", tmp_path, "--json", stored)
    assert done.returncode == 0, done.stderr
    assert "Page cache, against `raw`" in done.stdout
    case = json.loads(stored.read_text())["cases"]["page-cache"]
    assert case.keys() >= {"hlog", "raw", "raw-tuned", "raw-fwrite", "mpiio-collective"}
    for samples in case.values():
        assert samples["bytes"] == 3 << 20 <= samples["apparent_bytes"][0]
        assert len(samples["write_seconds"]) == 1
    assert list(tmp_path.iterdir()) == [stored]


def test_threads_with_shuffled_histories_read_back(tmp_path):
    done = launch("hlog", tmp_path / "out", "--records=20000", "--record-bytes=104", "--threads=2",
                  "--shuffled", "--history-records=8", "--sync")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["bytes"] == 2 * 2 * 20000 * 104


@pytest.mark.parametrize("place, spoiled, complaint", [
    (slice(72, 80), lambda data: bytes(8), "1 with wrong values"),
    (slice(64, 128), lambda data: data[:64], "0 with wrong values, other IDs"),
], ids=["changed value", "repeated record"])
def test_a_spoiled_output_fails_the_check(tmp_path, place, spoiled, complaint):
    job = ("raw", tmp_path / "out", "--records=100")
    assert launch(*job).returncode == 0
    file = tmp_path / "out" / "1"
    data = bytearray(file.read_bytes())
    data[place] = spoiled(data)
    file.write_bytes(data)
    done = launch(*job, "--check-only")
    assert done.returncode != 0
    assert complaint in done.stderr
