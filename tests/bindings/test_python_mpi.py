"""The Python package on mpi4py's own MPI, which need not be the one that hlog was built with."""

import os

import hlog
from programs import HERE, python_on_ranks, run


def test_ranks_write_fail_and_resume_together(tmp_path):
    run(*python_on_ranks(3), HERE / "mpi4py_cases.py", cwd=tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["busy.hlog", "failed.hlog", "late.hlog", "whole.hlog"]
    assert hlog.Reader(tmp_path / "late.hlog").count().records == 15


def test_the_extension_links_no_mpi():
    libraries = run("readelf", "--dynamic", hlog._hlog.__file__)
    assert "libstdc++" in libraries and "libmpi" not in libraries
