"""In CI a skipped test fails, whether pytest, doctest or Meson skips it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def exit_codes(*command):
    """Outside CI, and in it."""
    return [subprocess.run(command, env={**os.environ, "CI": ci}, timeout=120).returncode
            for ci in ("", "true")]


@pytest.mark.parametrize("source, in_ci", [
    ("def test_it(): pytest.skip('no time')", 1),
    ("pytest.importorskip('no_such_module')", 1),
    ("@pytest.mark.xfail\ndef test_it(): assert False", 1),
    ("def test_it(): pytest.skip('this machine cannot fly')", 0),
])
def test_pytest(source, in_ci, tmp_path):
    (tmp_path / "test_a.py").write_text(f"import pytest\n{source}\n")
    (tmp_path / "test_b.py").write_text("def test_it(): assert True\n")
    assert exit_codes(sys.executable, ROOT / "tests/support/run_pytest.py", tmp_path) == [0, in_ci]


def test_doctest():
    assert exit_codes(os.environ["SKIPPING"]) == [0, 1]


def test_a_doctest_filter_that_matches_nothing_fails_anywhere():
    assert exit_codes(os.environ["SKIPPING"], "--source-file=*/renamed.cpp") == [1, 1]


@pytest.mark.parametrize("printed, in_ci", [("", 1), ("this machine cannot fly\n", 0)])
def test_meson(printed, in_ci, tmp_path):
    (tmp_path / "meson-logs").mkdir()
    (tmp_path / "meson-logs/testlog.json").write_text(
        json.dumps({"name": "flight", "result": "SKIP", "stdout": printed}))
    assert exit_codes(sys.executable, ROOT / "scripts/count_tests.py", tmp_path) == [0, in_ci]
