"""Runs OpenMC and hlog-openmc, and reads their results."""

import os
import subprocess
from types import SimpleNamespace

import numpy as np
import openmc

import hlog
from jobs import PATIENCE, mpiexec


def start(model, folder, *arguments, program="hlog-openmc", ranks=1, env=None):
    folder.mkdir(exist_ok=True)
    model.export_to_model_xml(folder / "model.xml")
    command = [*(mpiexec(ranks) if ranks > 1 else []), program, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env={**os.environ, **(env or {})}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, timeout=PATIENCE)


def run(model, folder, *arguments, **how):
    """The last statepoint's tallies by name, their errors, k, the output and the default log."""
    done = start(model, folder, *arguments, **how)
    assert done.returncode == 0, done.stdout
    last = max(folder.glob("statepoint.*.h5"), key=lambda path: int(path.name.split(".")[1]))
    with openmc.StatePoint(last, autolink=False) as state:
        tallies = state.tallies.values()
        log = folder / "histories.hlog"
        return SimpleNamespace(mean={tally.name: tally.mean.ravel() for tally in tallies},
                               error={tally.name: tally.std_dev.ravel() for tally in tallies},
                               k=state.k_generation, batches=state.current_batch,
                               output=" ".join(done.stdout.split()),
                               log=hlog.Reader(log) if log.exists() else None)


def refusal(model, folder, *arguments, **how):
    """What a run that must fail printed, on one line."""
    done = start(model, folder, *arguments, **how)
    assert done.returncode != 0, done.stdout
    return " ".join(done.stdout.split())


def add_tally(model, name, score, *filters):
    tally = openmc.Tally(name=name)
    tally.filters, tally.scores = list(filters), [score]
    model.tallies.append(tally)


def per_history(log, ids, scores):
    """The sums of `scores` for IDs 1, 2 and 3."""
    return np.bincount(ids, scores, minlength=4)[1:4] / log.count().histories


def flux_in(log):
    rows = log.table("collisions").read()
    return per_history(log, rows["cell"], rows["weight"] / rows["sigma_t"])


def current_in(log):
    rows = log.read()
    return per_history(log, rows["surface"], rows["weight"] * rows["sense"])
