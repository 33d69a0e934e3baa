"""The tutorial's programs and commands do what it shows.

Its ranks signal themselves at fixed histories, so nothing here waits for a moment or sends a kill.
"""

import shutil

from pages import ROOT, blocks, check_commands

PAGE = ROOT / "docs/tutorial.md"
EXAMPLE = ROOT / "examples/tutorial"


def test_the_code_is_that_of_the_example():
    names = ["physics.hpp", "simple.cpp", "resumable.cpp", "plot.py"]
    shown = blocks(PAGE, "cpp") + blocks(PAGE, "python")
    assert shown == [(EXAMPLE / name).read_text() for name in names]


def test_the_commands_give_the_output_and_the_plots_shown(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    check_commands(PAGE, tmp_path)
    assert (tmp_path / "first.svg").read_text() == (ROOT / "docs/tutorial.svg").read_text()
    assert (tmp_path / "spectrum.png").read_bytes().startswith(b"\x89PNG")
