"""The same histories from every language, and the examples that the guides show."""

import json
import os
import re
import subprocess
import sys

import pytest

from programs import HERE, ROOT, on_ranks, python_on_ranks, run, setting


def python():
    setting("HAS_PYTHON")
    return sys.executable


WRITERS = {
    "C": lambda: [setting("SAME_C")],
    "C on 3 ranks": lambda: on_ranks(3, "SAME_C_MPI"),
    "Fortran": lambda: [setting("SAME_FORTRAN")],
    "Fortran, use mpi": lambda: on_ranks(3, "SAME_FORTRAN_MPI"),
    "Fortran, use mpi_f08": lambda: on_ranks(3, "SAME_FORTRAN_MPI_F08"),
    "Python": lambda: [python(), HERE / "same/same.py"],
    "Python on 3 ranks": lambda: [*python_on_ranks(3), HERE / "same/same.py", "--mpi"],
}


@pytest.fixture(scope="module")
def from_cpp(tmp_path_factory):
    path = tmp_path_factory.mktemp("cpp") / "same.hlog"
    printed = run(setting("SAME_CPP"), path)
    assert re.fullmatch(r"[0-9a-f]{32} 200\.0\n", printed)
    return printed


@pytest.mark.parametrize("writer", WRITERS)
def test_the_same_histories_give_one_digest(writer, from_cpp, tmp_path):
    path = tmp_path / "same.hlog"
    assert run(*WRITERS[writer](), path) == from_cpp

    if "HAS_PYTHON" in os.environ:  # What the digest leaves out.
        import hlog
        log = hlog.Reader(path)
        assert log.attributes == {"seed": 7, "code": "same", "keff": 1.25}
        assert log.units == {"r": "cm"}
        assert log.schema.enumerators == {"kind": {"neutron": 1, "photon": 2}}
        assert (log.count(rank=2).records > 0) == (writer not in ("C", "Fortran", "Python"))


@pytest.mark.parametrize("writer, io", [("C", "direct"), ("Fortran", "background"),
                                        ("Python", "direct"), ("C on 3 ranks", "blocking")])
def test_each_language_can_choose_io(writer, io, tmp_path):
    run(*WRITERS[writer](), tmp_path / "same.hlog")
    described, = json.loads(run(setting("HLOGDUMP"), tmp_path / "same.hlog", "--json"))["runs"]
    assert ("direct" if described["direct_refused"] else described["io"]) == io


def test_a_bad_c_argument_on_one_rank_fails_the_open_on_all(tmp_path):
    run(*on_ranks(2, "MPI_REFUSAL"), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_fortran_module(tmp_path):
    assert run(setting("FORTRAN_TEST"), cwd=tmp_path) == "passed\n"


@pytest.mark.parametrize("call, log", [("open", "absent.hlog"), ("append", "stopped.hlog")])
def test_a_fortran_error_without_stat_ends_the_program(call, log, tmp_path):
    done = subprocess.run([setting("FORTRAN_TEST"), call], cwd=tmp_path, capture_output=True,
                          text=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"hlog: {log}")


READERS = {
    "C": lambda: [setting("C_READ")],
    "Fortran": lambda: [setting("FORTRAN_READ")],
    "Python": lambda: [python(), ROOT / "examples/python/read.py"],
}


@pytest.mark.parametrize("writer", [
    pytest.param(lambda: on_ranks(2, "C_WRITE"), id="C"),
    pytest.param(lambda: [*python_on_ranks(2), ROOT / "examples/python/write.py"], id="Python"),
])
def test_each_reading_example_reads_what_a_writing_example_wrote(writer, tmp_path):
    run(*writer(), cwd=tmp_path)
    for reader in READERS.values():
        # Of 4 histories, one keeps 2 MeV above the cut and two keep 3 MeV.
        assert run(*reader(), cwd=tmp_path).startswith("2.000 MeV per history\n")


@pytest.mark.parametrize("language", READERS)
def test_no_reading_example_divides_by_an_unknown_count(language, tmp_path):
    run(python(), "-c", """import hlog, numpy
hits = numpy.ones(1, [("history", "u8"), ("r", "f8", 3), ("energy", "f8")])
hlog.write("run.hlog", hits, key="history", units={"r": "cm", "energy": "MeV"},
           histories_known=False)""", cwd=tmp_path)
    done = subprocess.run(READERS[language](), cwd=tmp_path, capture_output=True, text=True,
                          timeout=60)
    assert (done.returncode, done.stdout) == (1, "") and "no count of histories" in done.stderr


@pytest.mark.parametrize("program", ["C_CHECK", "FORTRAN_CHECK"])
def test_each_checking_example_names_the_damage(program, tmp_path):
    path = tmp_path / "run.hlog"
    run(setting("SAME_C"), path)
    blocks = run(setting("HLOGDUMP"), path, "--blocks", "--format", "jsonl")
    block = json.loads(blocks.splitlines()[0])
    records = int(run(setting("HLOGDUMP"), path, "--count"))
    assert run(setting(program), cwd=tmp_path) == f"{records} records are intact\n"
    data = bytearray(path.read_bytes())
    data[block["offset"] + block["bytes"]] ^= 1
    path.write_bytes(data)
    intact, lost = run(setting(program), cwd=tmp_path).splitlines()
    assert intact == f"{records - block['records']} records are intact" and "checksum" in lost


def test_the_spectrum_example_draws_a_picture(tmp_path):
    pytest.importorskip("matplotlib")
    run(*on_ranks(2, "C_WRITE"), cwd=tmp_path)
    run(python(), ROOT / "examples/python/spectrum.py", cwd=tmp_path)
    assert (tmp_path / "spectrum.png").read_bytes().startswith(b"\x89PNG")


def test_the_fortran_example_counts_the_histories_of_all_ranks(tmp_path):
    run(*on_ranks(2, "FORTRAN_WRITE"), cwd=tmp_path)
    from_c, from_fortran = (run(*READERS[name](), cwd=tmp_path) for name in ("C", "Fortran"))
    assert from_c == from_fortran
    assert 0.4 < float(from_c.split()[0]) < 0.8  # A fifth are absorbed at once, with 2 MeV.


@pytest.mark.parametrize("language, suffixes", [
    ("c", (".c", ".h")), ("fortran", (".f90",)), ("python", (".py",))])
def test_a_guide_shows_its_examples_and_no_other_code(language, suffixes):
    guide = (ROOT / "docs" / f"{language}.md").read_text()
    shown = re.findall(f"^```{language}\n(.*?)^```$", guide, re.DOTALL | re.MULTILINE)
    examples = (ROOT / "examples" / language).iterdir()
    assert sorted(shown) == sorted(path.read_text() for path in examples if path.suffix in suffixes)
