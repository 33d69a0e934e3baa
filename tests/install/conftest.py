"""Builds hlog as users do, outside the checkout: from a release archive and from a git URL."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAME = ROOT / "tests/bindings/same"

# There are five builds, in different places. They have the options of the build under test and no
# paths in their preprocessed source, so that ccache, if installed, compiles each file once.
OPTIONS = os.environ["BUILD_OPTIONS"].split()
os.environ["CXXFLAGS"] = os.getenv("CXXFLAGS", "") + " -Xpreprocessor -P"
LIBRARIES_ONLY = [f"-D{part}=disabled" for part in ("tools", "tests", "bench", "hdf5", "mcpl")]


def attempt(*command, cwd=None, **env):
    return subprocess.run([str(word) for word in command], cwd=cwd, env={**os.environ, **env},
                          capture_output=True, text=True, timeout=1500)


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Prefix:
    """An installed hlog."""

    def __init__(self, path):
        self.path = path
        self.env = {"PKG_CONFIG_PATH": f"{path}/lib/pkgconfig:{os.getenv('PKG_CONFIG_PATH', '')}",
                    "LD_LIBRARY_PATH": f"{path}/lib:{os.getenv('LD_LIBRARY_PATH', '')}"}

    def flags(self, package, *kinds):
        return run("pkg-config", *kinds, package, **self.env).split()


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    path = tmp_path_factory.mktemp("install")
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def git_url(work):
    """A repository whose one commit is the source tree as it is now."""
    git = ["git", "--git-dir", work / "hlog.git", "-c", "user.name=test", "-c", "user.email="]
    run(*git, "init", "--bare", "--initial-branch=main")
    run(*git, "--work-tree", ROOT, "add", "--all", cwd=ROOT)
    run(*git, "--work-tree", ROOT, "commit", "--no-gpg-sign", "--message=Snapshot", cwd=ROOT)
    return (work / "hlog.git").as_uri()


@pytest.fixture(scope="session")
def clone(work, git_url):
    """Configured for an installation with no MPI."""
    run("git", "clone", git_url, work / "clone")
    run("meson", "setup", "build", f"--prefix={work}/serial", "--libdir=lib", "-Dmpi=disabled",
        *OPTIONS, *LIBRARIES_ONLY, cwd=work / "clone")
    return work / "clone"


@pytest.fixture(scope="session")
def archive(clone):
    run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=clone)
    return next((clone / "build/meson-dist").glob("*.tar.gz"))


def install(source, prefix):
    run("meson", "install", "-C", "build", cwd=source)
    return Prefix(prefix)


@pytest.fixture(scope="session")
def from_git(work, clone):
    return install(clone, work / "serial")


@pytest.fixture(scope="session")
def from_archive(work, archive):
    """With the MPI of the build under test."""
    shutil.unpack_archive(archive, work)
    source = work / archive.name.removesuffix(".tar.gz")
    run("meson", "setup", "build", f"--prefix={work}/full", "--libdir=lib",
        f"-Dmpi_package={os.environ['MPI_PACKAGE']}", *OPTIONS, *LIBRARIES_ONLY, cwd=source)
    prefix = install(source, work / "full")
    shutil.rmtree(source)
    return prefix
