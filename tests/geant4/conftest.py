"""Runs application.cpp, and makes logs for it to replay."""

import os
import re
import subprocess

import numpy as np
import pytest

import hlog

MANAGERS = ["Serial", "MT", "Tasking"]
REALS = ["ekin", "x", "y", "z", "ux", "uy", "uz", "time", "weight"]
PARTICLE = np.dtype([("history", "u8"), ("pdgcode", "i4"), *[(name, "f8") for name in REALS]])
UNITS = {"ekin": "MeV", "x": "cm", "y": "cm", "z": "cm", "time": "ms"}
INIT = "/run/initialize"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("G4RUN_MANAGER_TYPE", "G4FORCE_RUN_MANAGER_TYPE", "G4FORCENUMBEROFTHREADS"):
        monkeypatch.delenv(name, raising=False)


class Application:
    """One process, which has ended."""

    def __init__(self, *commands, manager="MT", threads=2, physics="none", errors=(), status=0):
        """`errors` has a pattern for each error that the commands must give."""
        done = subprocess.run(
            [os.environ["APPLICATION"], manager, str(threads), physics, *commands],
            capture_output=True, text=True, timeout=120)
        self.output = done.stdout + done.stderr
        assert done.returncode == status, self.output
        assert len(self.said("error")) == len(errors), self.said("error")
        for pattern, error in zip(errors, self.said("error")):
            assert re.search(pattern, error), error

    def said(self, subject):
        return re.findall(f"^@{subject} (.*)$", self.output, re.MULTILINE)

    def count(self, subject):
        return int(self.said(subject)[0])


def photons(ids, **fields):
    """From 5 cm before the target along z, each with an energy of its own."""
    rows = np.zeros(len(ids), PARTICLE)
    usual = dict(history=ids, pdgcode=22, ekin=1 + np.arange(len(ids)), z=-5, uz=1, weight=1)
    for name, values in {**usual, **fields}.items():
        rows[name] = values
    return rows


def write(path, rows, unnamed=0, key="history", units=UNITS, **options):
    with hlog.Writer(path, hlog.Schema(rows.dtype, key=key, units=units), sync_on_close=False,
                     **options) as log:
        log.append_grouped(rows) if key else log.append_each(rows)
        if unnamed:
            log.append_unnamed(unnamed)


def read(path, **query):
    return hlog.read(path, order="key", **query)


def histories(path, **query):
    return hlog.Reader(path).count(**query).histories


def assert_same_particles(found, expected):
    assert found["pdgcode"].tolist() == expected["pdgcode"].tolist()
    for name in REALS:
        np.testing.assert_allclose(found[name], expected[name], 1e-12, 1e-14, err_msg=name)
