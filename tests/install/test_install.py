"""Users' programs build against the installed files, then write and read a log."""

import json
import os
import re
import shutil
import sys
import sysconfig
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from conftest import LIBRARIES_ONLY, OPTIONS, ROOT, SAME, attempt, run

HERE = ROOT / "tests/install"
MPIEXEC = [*os.environ["HLOG_MPIEXEC"].split(), "-n", "2"]

# By CMake's name: the source, the compiler with its standard, and the package's suffix.
LANGUAGES = {
    "CXX": ("same.cpp", ["c++", "-std=c++20"], ""),
    "C": ("same.c", ["cc", "-std=c99"], ""),
    "Fortran": ("same.F90", ["gfortran", "-std=f2008"], "-fortran"),
}


@pytest.fixture(scope="session")
def check_program(work):
    """Runs one of the programs in bindings/same, which must all print the same."""
    printed = set()

    def check(*command, **env):
        log = work / "same.hlog"
        printed.add(run(*command, log, cwd=work, **env))
        log.unlink()
        assert len(printed) == 1 and re.fullmatch(r"[0-9a-f]{32} 200\.0\n", min(printed))

    return check


def configure_cmake(prefix, language, build, *options):
    return attempt("cmake", "-G", "Ninja", "-S", HERE / "cmake", "-B", build,
                   f"-DLANGUAGE={language}", f"-DSOURCE={SAME / LANGUAGES[language][0]}",
                   f"-DCMAKE_PREFIX_PATH={prefix}", *options)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("origin", ["from_archive", "from_git"])
def test_pkg_config(origin, language, request, check_program, tmp_path):
    prefix, with_mpi = request.getfixturevalue(origin), origin == "from_archive"
    source, compiler, suffix = LANGUAGES[language]
    flags = prefix.flags(("hlog-mpi" if with_mpi else "hlog") + suffix, "--cflags", "--libs")
    run(*compiler, *["-DWITH_MPI"] * with_mpi, SAME / source, *flags, "-o", "same", cwd=tmp_path)
    check_program(*MPIEXEC * with_mpi, tmp_path / "same", **prefix.env)


@pytest.mark.parametrize("language", LANGUAGES)
def test_cmake_finds_the_mpi_that_was_built_with(language, from_archive, check_program, tmp_path):
    configured = configure_cmake(from_archive.path, language, tmp_path, "-DWITH_MPI=ON")
    assert configured.returncode == 0, configured.stderr
    run("cmake", "--build", tmp_path)
    check_program(*MPIEXEC, tmp_path / "same", **from_archive.env)


def test_cmake_refuses_another_mpi_by_name(from_archive, tmp_path):
    is_open_mpi = "-DHLOG_OPEN_MPI=1" in from_archive.flags("hlog-mpi", "--cflags")
    other = shutil.which("mpicc.mpich" if is_open_mpi else "mpicc.openmpi")
    if other is None or attempt("pkg-config", "mpich" if is_open_mpi else "ompi-c").returncode != 0:
        pytest.skip("needs a second MPI, with its headers")
    configured = configure_cmake(from_archive.path, "C", tmp_path, "-DWITH_MPI=ON",
                                 f"-DMPI_C_COMPILER={other}")
    assert configured.returncode != 0 and "hlog-mpi was built with" in configured.stderr


def test_cmake_uses_a_moved_installation_without_mpi(from_git, check_program, tmp_path):
    moved = shutil.copytree(from_git.path, tmp_path / "moved", symlinks=True)
    assert configure_cmake(moved, "Fortran", tmp_path / "build").returncode == 0
    assert str(from_git.path) not in run("cmake", "--build", tmp_path / "build", "--verbose")
    check_program(tmp_path / "build/same")


def test_users_keep_their_own_floating_point_flags(from_archive):
    assert not [flag for flag in from_archive.flags("hlog-mpi", "--cflags", "--libs")
                if "math" in flag]


def test_a_build_without_mpi_has_no_trace_of_it(from_git):
    assert not [path for path in from_git.path.rglob("*mpi*")]
    assert "libmpi" not in run("readelf", "--dynamic", from_git.path / "lib/libhlog.so")


@pytest.mark.parametrize("name", ["hlog", "hlog-mpi", "hlog-fortran", "hlog-mpi-fortran"])
def test_a_library_has_a_versioned_name_and_exports_only_its_own(name, from_archive):
    library = from_archive.path / f"lib/lib{name}.so"
    assert f"[lib{name}.so.1]" in run("readelf", "--dynamic", library)
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library)
    own = re.compile(r"HLOG_(1|CXX_1.1|PRIVATE)$|_*hlog_|"
                     r"((typeinfo|typeinfo name|vtable) for )?hlog::")
    assert symbols and not [line for line in symbols.splitlines() if not own.match(line)]
    assert "hlog::format::Encoder" not in symbols and "hlog::write::Stream" not in symbols


def test_internals_are_outside_the_public_symbol_version(from_archive):
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols",
                  from_archive.path / "lib/libhlog.so").splitlines()
    internal = re.compile(r"([a-z ]+ for )?hlog::(c|io|read|write|analysis|Task)::")
    named = [line.partition("@@") for line in symbols if "hlog" in line]
    versions = {(bool(internal.match(name)), "::" in name, version) for name, _, version in named}
    assert versions == {(False, False, "HLOG_1"), (False, True, "HLOG_CXX_1.1"),
                        (True, True, "HLOG_PRIVATE")}


def test_a_deprecated_class_warns_and_still_works(from_git, tmp_path):
    (tmp_path / "old.cpp").write_text("""
        #include <fstream>
        #include <hlog/output_file.hpp>
        int main() {
            hlog::OutputFile file("made", false);
            std::ofstream(file.path()) << "text";
            file.commit();
        }""")
    built = attempt(*LANGUAGES["CXX"][1], "old.cpp", *from_git.flags("hlog", "--cflags", "--libs"),
                    cwd=tmp_path)
    assert built.returncode == 0 and "deprecated" in built.stderr
    run("./a.out", cwd=tmp_path, **from_git.env)
    assert (tmp_path / "made").read_text() == "text"


def test_each_public_header_compiles_alone(from_archive):
    def compile_alone(header):
        package = "hlog-mpi" if header.parent.name == "mpi" else "hlog"
        compiler = ["cc", "-std=c99", "-xc"] if header.suffix == ".h" else LANGUAGES["CXX"][1]
        run(*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", "-include",
            header, *from_archive.flags(package, "--cflags"),
            *["-xc++"] * (header.suffix != ".h"), os.devnull)

    installed = sorted((from_archive.path / "include").rglob("*.h*"))
    assert len(installed) == len(list((ROOT / "include").rglob("*.h*")))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compile_alone, installed))


def test_a_meson_subproject(work, git_url, check_program):
    project = shutil.copytree(SAME, work / "subproject")
    shutil.copy(HERE / "subproject/meson.build", project)
    (project / "subprojects").mkdir()
    wrap = f"[wrap-git]\nurl = {git_url}\nrevision = main\n"
    (project / "subprojects/hlog.wrap").write_text(wrap)
    run("meson", "setup", "build", "--force-fallback-for=hlog", *OPTIONS, cwd=project)
    programs = ["same-cpp", "same-c", "same-fortran"]
    run("meson", "compile", "-C", "build", *programs, cwd=project)
    for program in programs:
        check_program(project / "build" / program)

    # A program that uses a Fortran module is compiled again when the module changes.
    with open(project / "subprojects/hlog/lib/fortran/hlog_writers.f90", "a") as module:
        module.write("! Changed.\n")
    assert "same.F90.o" in run("meson", "compile", "-C", "build", "same-fortran", cwd=project)


def test_installing_builds_no_test_or_benchmark(tmp_path):
    run("meson", "setup", tmp_path, ROOT, f"-Dmpi_package={os.environ['MPI_PACKAGE']}")
    commands = run("ninja", "-C", tmp_path, "-t", "commands", "all")
    folders = set(re.findall(r" -o (\w+)/", commands))
    assert folders == {"lib", "tools", "examples"} and "quickstart" not in commands


@pytest.mark.parametrize("header, text, complaint", [
    ("version", "", "hlog needs the C++20 of GCC 11 or Clang 14"),
    ("boost/version.hpp", "#define BOOST_VERSION 106600", "Boost 1.71 or later, not 1.66"),
])
def test_what_is_too_old_is_named_in_one_line(header, text, complaint, tmp_path):
    (tmp_path / "old/boost").mkdir(parents=True)
    (tmp_path / "old" / header).write_text(text + "\n")
    refused = attempt("meson", "setup", tmp_path / "build", ROOT, CXXFLAGS=f"-I{tmp_path}/old")
    [line] = [line for line in refused.stdout.splitlines() if "ERROR" in line]
    assert refused.returncode != 0 and complaint in line


def test_the_default_prefix_puts_the_package_where_python_looks(tmp_path):
    run("meson", "setup", tmp_path, ROOT, f"--prefix={sysconfig.get_path('data')}",
        "-Dpython=enabled", "-Dmpi=disabled", "-Dfortran=disabled", *LIBRARIES_ONLY)
    places = map(Path, json.loads(run("meson", "introspect", "--installed", tmp_path)).values())
    folders = {place.parent for place in places if place.name.startswith(("_hlog", "__init__"))}
    assert folders == {Path(sysconfig.get_path("platlib"), "hlog")}


@pytest.mark.parametrize("origin", ["archive", "git_url"])
def test_the_python_wheel(origin, request, check_program, tmp_path):
    source = request.getfixturevalue(origin)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-build-isolation", "--no-index", "--no-deps", "--no-cache-dir",
        "--config-settings=setup-args=-Dwerror=true",
        source if origin == "archive" else f"git+{source}", cwd=tmp_path)
    wheel = next(tmp_path.glob("hlog-*.whl"))
    with zipfile.ZipFile(wheel) as content:
        names = content.namelist()
    assert {"hlog/py.typed", "hlog/_hlog.pyi"} <= set(names)
    assert all(re.match(r"hlog/|hlog-[^/]*\.dist-info/", name) for name in names)

    run(*pip, "install", "--no-index", "--no-deps", "--target", tmp_path / "site", wheel)
    check_program(sys.executable, SAME / "same.py", PYTHONPATH=str(tmp_path / "site"))
    run(sys.executable, "-c", """import hlog, numpy
numpy.save("in.npy", numpy.ones(3, [("id", "u8")]))
assert hlog.import_file("in.npy", "in.hlog", key="id", histories=5).histories == 5
assert hlog.export_file("in.hlog", "out.npy").records == len(numpy.load("out.npy")) == 3""",
        cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
