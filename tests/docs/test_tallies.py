"""The page on tallies shows what its calls and commands give."""

import doctest

from pages import ROOT, blocks, check_commands

PAGE = ROOT / "docs/tallies.md"


def test_the_output_and_the_plots_are_those_shown(tmp_path, monkeypatch):
    check_commands(PAGE, tmp_path)
    for plot in (ROOT / "docs/tallies").iterdir():
        assert (tmp_path / plot.name).read_text() == plot.read_text(), plot.name

    monkeypatch.chdir(tmp_path)
    session = doctest.DocTestParser().get_doctest("\n".join(blocks(PAGE, "pycon")), {}, "", "", 0)
    failed, tried = doctest.DocTestRunner().run(session)
    assert tried > 0 and failed == 0
