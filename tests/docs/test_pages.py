"""Links between the pages lead somewhere, and what the pages show is checked."""

import re
import sys

import pytest

from pages import ROOT, matches

PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "bench/*.md", "spec/**/*.md")
               for page in ROOT.glob(pattern))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_has_a_target(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_the_pages_show_the_stored_results(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "bench/write"), *sys.path])
    from report import generated_files

    for path, text in generated_files().items():
        assert path.read_text() == text, "run python3 bench/write/report.py"


def test_shown_output_may_differ_only_where_the_page_says_so():
    assert not matches("7 records\n", "8 records\n")
    assert matches("    7 records\n", "1,024 records\n", numbers_vary=True)
    assert not matches("7 blocks\n", "7 records\n", numbers_vary=True)
    assert matches("one\ntwo\nend\n", "...\nend\n")
    assert not matches("one\nend\nmore\n", "...\nend\n")
