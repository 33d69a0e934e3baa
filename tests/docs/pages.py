"""Takes the code and the commands out of a page of the manual, and runs the commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NUMBER = r"\d[\d,.]*(e[-+]\d+)?"


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def without_numbers(text):
    """Spaces go too, since the columns of a table are as wide as its numbers."""
    return re.sub(NUMBER, "#", text).replace(" ", "")


def matches(printed, shown, numbers_vary=False):
    """A line of just "..." in `shown` stands for any lines, or none."""
    if numbers_vary:
        printed, shown = without_numbers(printed), without_numbers(shown)
    parts = re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)
    return re.fullmatch(r"(.*\n)*".join(map(re.escape, parts)), printed) is not None


def check_commands(page, folder):
    """Runs each command of the page's console blocks in `folder`, in order.

    Each must succeed, and its standard output must be the lines that follow it. In a block that
    comes after the line <!-- numbers vary -->, any number stands for any other.
    """
    search = [os.path.dirname(os.environ["HLOGDUMP"]), os.path.dirname(sys.executable)]
    env = {**os.environ, "PATH": os.pathsep.join([*search, os.environ["PATH"]])}
    sessions = re.findall(r"^(<!-- numbers vary -->\n)?```console\n(.*?)^```$", page.read_text(),
                          re.DOTALL | re.MULTILINE)
    steps = [(*step.split("\n", 1), bool(mark)) for mark, session in sessions
             for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]
    assert steps
    for command, shown, numbers_vary in steps:
        done = subprocess.run(command.replace("mpiexec.mpich", env["HLOG_MPIEXEC"]), shell=True,
                              cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=200)
        assert done.returncode == 0 and matches(done.stdout, shown, numbers_vary), (
            f"$ {command}\n{done.stdout}{done.stderr}"
            f"It exited with {done.returncode}. The page shows:\n{shown}")
