"""Applications build against the installed files, as the manual says."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import histories, read

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/geant4"


def attempt(*command, **env):
    return subprocess.run([str(word) for word in command], env={**os.environ, **env},
                          capture_output=True, text=True, timeout=1000)


def run(*command, **env):
    done = attempt(*command, **env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", os.environ["BUILD_DIR"], "--destdir", root)
    yield root / os.environ["INSTALL_PREFIX"].lstrip("/")
    shutil.rmtree(root)


def test_the_example_with_cmake(prefix):
    run("cmake", "-G", "Ninja", "-S", EXAMPLE, "-B", "build",
        f"-DCMAKE_PREFIX_PATH={prefix};{os.environ['GEANT4_PREFIX']}")
    run("cmake", "--build", "build")
    run("build/stage1", "beam.hlog", 300, G4FORCENUMBEROFTHREADS="2")
    run("build/stage2", "beam.hlog", "dose.hlog", G4FORCENUMBEROFTHREADS="2")
    assert histories("beam.hlog") == histories("dose.hlog") == 300
    assert 0 < read("dose.hlog")["edep"].sum() < read("beam.hlog")["ekin"].sum() < 6 * 300
    refused = attempt("build/stage2", "dose.txt", "more.hlog")
    assert refused.returncode == 1 and "dose.txt" in refused.stderr


@pytest.mark.parametrize("first, printed", [
    ("", "links Geant4::"),
    ("set(Geant4_FOUND ON)\nset(Geant4_VERSION 10.7.4)", "hlog-geant4 was built with Geant4 11"),
], ids=["finds its own", "refuses another"])
def test_the_cmake_package_and_the_release_of_geant4(prefix, first, printed):
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.19)
        project(user LANGUAGES CXX)
        {first}
        find_package(hlog-geant4 1.0 REQUIRED)
        message("links ${{Geant4_LIBRARIES}}")""")
    done = attempt("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert printed in done.stderr and (done.returncode == 0) == (not first)


def test_pkg_config(prefix):
    libdir = prefix / os.environ["LIBDIR"]
    flags = run("pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs",
                "hlog-geant4",
                PKG_CONFIG_PATH=f"{libdir}/pkgconfig:{os.getenv('PKG_CONFIG_PATH', '')}").split()
    run("c++", "-std=c++20", EXAMPLE / "stage1.cpp", *flags)
    run("./a.out", "beam.hlog", 10, G4RUN_MANAGER_TYPE="Serial",
        LD_LIBRARY_PATH=f"{libdir}:{os.environ['GEANT4_PREFIX']}/lib")
    assert histories("beam.hlog") == 10
