"""Release 1.0, built from the repository's history, beside today's installation."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import ROOT, attempt, run

RELEASE = "a53e4d0"
MPIEXEC = [*os.environ["HLOG_MPIEXEC"].split(), "-n", "2"]
SLAB = ["--flush-every", "500", "--histories"]
OWN_LIBRARIES = {"LD_LIBRARY_PATH": ""}  # Meson points it to today's.


@pytest.fixture(scope="module")
def source(work):
    if attempt("git", "archive", "--prefix=release/", "-o", work / "release.tar", RELEASE,
               cwd=ROOT).returncode != 0:
        pytest.skip("this machine cannot build release 1.0, as the checkout lacks its history")
    run("tar", "xf", "release.tar", cwd=work)
    return work / "release"


@pytest.fixture(scope="module")
def old(source):
    """Its build directory."""
    run("meson", "setup", "build", "-Doptimization=0", f"-Dmpi_package={os.environ['MPI_PACKAGE']}",
        *[f"-D{part}=disabled" for part in ("tests", "bench", "hdf5", "mcpl", "fortran")],
        cwd=source)
    run("ninja", "-C", "build", "tools/hlogdump/hlogdump", "examples/hlog-slab", cwd=source)
    return source / "build"


@pytest.fixture(scope="module")
def rebuilt(source, from_archive):
    """A folder with its example programs, built unchanged on today's headers and libraries."""
    folder = source / "rebuilt"
    folder.mkdir()
    shared = ["examples/mpi_program.cpp", *map(str, (source / "tools/common").glob("*.cpp"))]
    cpp = ["c++", "-std=c++20", "-Itools", "-Iexamples", '-DHLOG_VERSION="1.0.0"']
    fortran = ["gfortran", f"-J{folder}"]

    def build(name, compiler, sources, *packages):
        flags = [flag for each in packages
                 for flag in from_archive.flags(each, "--cflags", "--libs")]
        run(*compiler, *sources, *flags, "-o", folder / name, cwd=source)

    def build_tool(name, *packages):
        """As one unit, which takes a third of the time."""
        parts = [*shared, *(source / "examples" / name).glob("*.cpp")]
        unit = folder / f"{name}.cpp"
        unit.write_text("".join(f'#include "{source / part}"\n' for part in parts))
        build(name, cpp, [unit], "hlog-mpi", "fmt", *packages)

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(build_tool, "slab"), pool.submit(build_tool, "replay", "hlog-convert")]
        jobs += [pool.submit(build, name, cpp, [f"examples/{name}.cpp"], "hlog-mpi")
                 for name in ("quickstart", "second_stage")]
        for name in "write", "read":
            build(f"{name}-c", ["cc"], [f"examples/c/{name}.c"], "hlog-mpi")
            build(f"{name}-fortran", fortran,
                  ["examples/fortran/hits.f90", f"examples/fortran/{name}.f90"], "hlog-mpi-fortran")
        for job in jobs:
            job.result()
    return folder


@pytest.fixture
def today(from_archive, tmp_path):
    """Runs a command on today's libraries."""
    return lambda *command: run(*command, cwd=tmp_path, **from_archive.env)


def test_its_compiled_examples_build_and_run_unchanged(rebuilt, source, today):
    assert today(*MPIEXEC, rebuilt / "quickstart") == "2.5 MeV per history\n"
    today(*MPIEXEC, rebuilt / "write-c")
    assert today(rebuilt / "read-c") == "2.000 MeV per history\n"
    today(*MPIEXEC, rebuilt / "write-fortran")
    assert "per history" in today(rebuilt / "read-fortran")
    assert "2,000 histories" in today(*MPIEXEC, rebuilt / "slab", "slab.hlog", *SLAB, "2000")
    today(*MPIEXEC, rebuilt / "second_stage", "slab.hlog", "disc.hlog")
    assert "15,601 records" in today(*MPIEXEC, rebuilt / "replay", "--key", "history",
                                     source / "examples/data/openmc_tracks.npy", "tracks.hlog")


def test_its_python_examples_run_unchanged(source, tmp_path):
    printed = [run(sys.executable, source / f"examples/python/{name}.py", cwd=tmp_path,
                   PYTHONPATH=os.environ["HLOG_PYTHON"]) for name in ("write", "read", "spectrum")]
    assert printed[1].startswith("2.000 MeV per history\n")
    assert (tmp_path / "spectrum.png").read_bytes().startswith(b"\x89PNG")


def test_its_c_examples_run_without_recompiling(source, old, from_archive, today, tmp_path):
    mpi = [flag for flag in from_archive.flags("hlog-mpi", "--cflags", "--libs")
           if str(from_archive.path) not in flag]
    for name in "write", "read":
        run("cc", f"examples/c/{name}.c", "-Iinclude", f"-L{old}/lib", *mpi, "-o", tmp_path / name,
            cwd=source)
    assert str(from_archive.path) in today("ldd", "./read")
    today(*MPIEXEC, "./write")
    assert today("./read") == "2.000 MeV per history\n"


def test_its_cpp_programs_stop_in_the_loader_until_they_are_recompiled(old, from_archive, tmp_path):
    done = attempt(old / "tools/hlogdump/hlogdump", "any.hlog", cwd=tmp_path, **from_archive.env)
    assert done.returncode == 127 and "version HLOG_1" in done.stderr


def test_its_files_open_and_resume_and_it_reads_the_result(old, tmp_path):
    def slab(program, log, *words):
        run(*MPIEXEC, program, log, *SLAB, *words, cwd=tmp_path, **OWN_LIBRARIES)

    old_slab, new_slab = old / "examples/hlog-slab", os.environ["HLOG_SLAB"]
    slab(old_slab, "old.hlog", "3000")
    slab(new_slab, "new.hlog", "3000")
    slab(old_slab, "resumed.hlog", "1200")
    slab(new_slab, "resumed.hlog", "3000", "--resume")
    digests = set()
    for dump in old / "tools/hlogdump/hlogdump", os.environ["HLOGDUMP"]:
        for log in "old.hlog", "new.hlog", "resumed.hlog":
            run(dump, log, "--verify", cwd=tmp_path, **OWN_LIBRARIES)
            digests.add(run(dump, log, "--digest", cwd=tmp_path, **OWN_LIBRARIES))
    assert len(digests) == 1


@pytest.mark.parametrize("flag, feature", [("--compress=fast", "compression"),
                                           ("--precision=23", "precision"),
                                           ("--all-tables", "tables")])
def test_its_hlogdump_refuses_a_later_feature_by_name(flag, feature, old, tmp_path):
    run(*MPIEXEC, os.environ["HLOG_SLAB"], "new.hlog", *SLAB, "10", flag, cwd=tmp_path)
    done = attempt(old / "tools/hlogdump/hlogdump", "new.hlog", cwd=tmp_path, **OWN_LIBRARIES)
    assert done.returncode == 2 and f"'{feature}'" in done.stderr
