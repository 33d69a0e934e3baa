"""Runs the programs under test in the current folder."""

import os
import resource
import subprocess

import numpy as np

import jobs
import logs


def hlogtool(*arguments, code=0, **options):
    done = subprocess.run([os.environ["HLOGTOOL"], *map(str, arguments)], capture_output=True,
                          text=True, timeout=logs.TIMEOUT, **options)
    assert done.returncode == code, done.stderr
    return done


def refused(*arguments, code=2, **options):
    """The one line with which hlogtool refuses a call. No file may appear."""
    before = set(os.listdir())
    done = hlogtool(*arguments, code=code, **options)
    assert set(os.listdir()) == before
    assert done.stdout == "" and len(done.stderr.splitlines()) == 1, done
    return done.stderr


def refused_for_space(*arguments):
    """As `refused`, when no file may grow past 64 KiB."""
    # After a failed write, HDF5 and MCPL keep memory that nothing can free.
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return refused(*arguments, env=dict(os.environ, ASAN_OPTIONS=sanitizer),
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16,) * 2))


def records_of(log, *selection):
    hlogtool("export", log, "records.npy", "--force", *selection)
    return np.load("records.npy")


def counts(log, *selection):
    summary = logs.dump_json(log, *selection)
    return summary["records"], summary["histories"]


def attributes_of(log):
    """All but the one by which a merge recognises an imported file."""
    attributes = logs.dump_json(log)["attributes"]
    attributes.pop("hlog.lineage", None)
    return attributes


def digest(log):
    return logs.dump(log, "--digest")


def _launch(ranks, program, arguments):
    """Returns the exit code of each rank, the rest of standard output, and standard error."""
    report_exit = ["sh", "-c", '"$@"; echo "exit $?"', "sh"]
    done = subprocess.run(
        [*jobs.mpiexec(ranks), *report_exit, os.environ[program], *map(str, arguments)],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=jobs.PATIENCE)
    lines = done.stdout.splitlines()
    codes = [int(line.split()[1]) for line in lines if line.startswith("exit ")]
    return codes, "\n".join(line for line in lines if not line.startswith("exit ")), done.stderr


def run_on(ranks, program, *arguments):
    """`program` names an environment variable. Returns what was printed."""
    codes, out, errors = _launch(ranks, program, arguments)
    assert codes == [0] * ranks, errors
    return out


def refused_on(ranks, program, *arguments):
    """The one line with which all ranks refuse a call."""
    codes, out, errors = _launch(ranks, program, arguments)
    assert codes == [2] * ranks and out == "" and len(errors.splitlines()) == 1, (out, errors)
    return errors
