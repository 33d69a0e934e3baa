"""The README's program and commands do what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def block(language):
    readme = (ROOT / "README.md").read_text()
    (only,) = re.findall(f"^```{language}\n(.*?)^```$", readme, re.DOTALL | re.MULTILINE)
    return only


def test_the_program_is_the_compiled_example():
    assert block("cpp") == (ROOT / "examples/quickstart.cpp").read_text()


def test_each_command_prints_what_follows_it(tmp_path):
    (tmp_path / "quickstart.cpp").write_text(block("cpp"))
    search = [os.path.dirname(os.environ["HLOGDUMP"]), os.path.dirname(sys.executable)]
    env = {**os.environ, "PATH": os.pathsep.join([*search, os.environ["PATH"]])}
    steps = re.split(r"^\$ ", block("console"), flags=re.MULTILINE)[1:]
    assert steps
    for step in steps:
        command, shown = step.split("\n", 1)
        done = subprocess.run(command.replace("mpiexec.mpich", env["HLOG_MPIEXEC"]), shell=True,
                              cwd=tmp_path, env=env, capture_output=True, text=True, timeout=200)
        assert (done.returncode, done.stdout) == (0, shown), command + "\n" + done.stderr
