"""Runs the programs that meson.build names in the environment."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def setting(name):
    if name not in os.environ:
        pytest.skip(f"this build has no {name}")
    return os.environ[name]


def on_ranks(ranks, name):
    return [*setting("HLOG_MPIEXEC").split(), "-n", str(ranks), setting(name)]


def python_on_ranks(ranks):
    return [*setting("MPI4PY_MPIEXEC").split(), "-n", str(ranks), sys.executable, "-m", "mpi4py"]
