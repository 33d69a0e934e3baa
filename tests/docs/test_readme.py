"""The README's program and commands do what it shows."""

import shutil

from pages import ROOT, blocks, check_commands

PAGE = ROOT / "README.md"
PROGRAM = ROOT / "examples/quickstart.cpp"


def test_the_program_is_the_compiled_example():
    assert blocks(PAGE, "cpp") == [PROGRAM.read_text()]


def test_each_command_prints_what_follows_it(tmp_path):
    shutil.copy(PROGRAM, tmp_path)
    check_commands(PAGE, tmp_path)
