"""Every test file is named in a meson.build, so that it runs."""

import json
import os
import re
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
# These need what Debian lacks, so only `./dev conda` runs them.
NEED_CONDA = ("bindings/test_python_arrow.py", "bindings/test_python_dask.py",
              "convert/test_hdf5_in_openmc.py", "geant4/", "openmc/")


def is_test_file(path):
    """Helpers in Python are imported, but those in a compiled language must be built too."""
    if path.suffix == ".py":
        return path.name.startswith("test_") or re.search(r"^def test_", path.read_text(), re.M)
    return path.suffix.lower() in (".c", ".cc", ".cpp", ".f90")


def files_under(folder):
    return sorted(path for path in folder.rglob("*") if is_test_file(path))


def named_files(folder):
    """The paths that the meson.build of `folder`, and those that it includes, spell out."""
    text = (folder / "meson.build").read_text()
    code = re.sub(r"('[^'\n]*')|#.*", lambda found: found[1] or "", text)
    words = set(re.findall(r"'([^'\n]*)'", code))
    # As in 'test_@0@.py'.format(name), where the names are listed in the same file.
    words |= {form.replace("@0@", word) for form in words if "@0@" in form for word in words}
    named = {folder / word for word in words}
    for below in re.findall(r"subdir\('(.*?)'\)", code):
        named |= named_files(folder / below)
    return named


def unregistered(folder, named):
    return [str(path.relative_to(folder)) for path in files_under(folder) if path not in named]


def test_every_test_file_is_registered():
    simulator = TESTS / "support/sim"  # The top meson.build includes it, for the benchmarks too.
    assert unregistered(TESTS, named_files(TESTS) | named_files(simulator)) == []

    if "FULL_BUILD" in os.environ:
        listing = Path(os.environ["FULL_BUILD"], "meson-info/intro-tests.json").read_text()
        run = {Path(word).resolve() for test in json.loads(listing) for word in test["cmd"]}
        if left_out := [name for name in unregistered(TESTS, run)
                        if name.endswith(".py") and not name.startswith(NEED_CONDA)]:
            pytest.skip(f"this build has every feature, yet does not run {left_out}")


def test_a_forgotten_file_is_found_in_each_language(tmp_path):
    forgotten = ["a.c", "a.cpp", "a.f90", "b.F90", "checks.py", "lost/test_a.py", "test_b.py"]
    (tmp_path / "lost").mkdir()
    for name in [*forgotten, "kept.cpp", "test_kept.py"]:
        (tmp_path / name).write_text("def test_it(): pass\n")
    (tmp_path / "helper.py").write_text("def help(): pass\n")
    (tmp_path / "lost/meson.build").write_text("files('test_a.py')\n")
    (tmp_path / "meson.build").write_text(
        "files('kept.cpp', 'test_@0@.py'.format('kept'))  # 'a.cpp'\n# subdir('lost')\n")
    assert unregistered(tmp_path, named_files(tmp_path)) == forgotten
