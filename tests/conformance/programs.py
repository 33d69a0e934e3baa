"""The library's writer and reader, and the verifier, as functions of a path."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SPEC = Path(__file__).resolve().parents[2] / "spec"
CORPUS = SPEC / "corpus"
sys.path.insert(0, str(SPEC))

from conform import difference, level_of, same  # noqa: E402, F401
from verifier.encoding import File  # noqa: E402
from verifier.header import Header  # noqa: E402
from verifier.report import verify  # noqa: E402

BUILD = Path(os.environ["HLOG_CONFORMANCE_BUILD"])
SERIAL_WRITER = (BUILD / "write-run",)
STATES = {0: "closed", 2: "refused", 3: "damaged", 4: "unclosed"}


def call(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)


def write_run(run, path, writer=SERIAL_WRITER):
    script = path.with_suffix(".script")
    script.write_text(json.dumps(run.script()))
    result = call(*writer, path, script)
    script.unlink()
    assert result.returncode == 0, result.stderr


def written(log, writer=SERIAL_WRITER):
    """The bytes of a file with all the runs of `log`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "log.hlog"
        for run in log.runs:
            write_run(run, path, writer)
        return path.read_bytes()


def recover(path):
    return call(*SERIAL_WRITER, path)


def by_library(path):
    result = call(BUILD / "read-log", path)
    assert result.returncode in STATES, result.stderr
    report = json.loads(result.stdout) if result.stdout else {"error": result.stderr}
    return report | {"state": STATES[result.returncode]}


def by_verifier(path):
    return verify(str(path), with_records=True)


def recorded_precision(path):
    with open(path, "rb") as stream:
        return Header(File(stream), 0).precision


def unordered(report):
    """Where the library ends a full block, and so the order of rows, is its own choice."""
    report = report | {key: sorted(map(json.dumps, report[key]))
                       for key in ("rows", "lengths") if key in report}
    if "tables" in report:
        report["tables"] = list(map(unordered, report["tables"]))
    return report


def differences(expected, found):
    """Over the keys of `expected`; the wording of messages is free."""
    return [difference(key, value, found.get(key)) for key, value in expected.items()
            if key not in ("damage", "error") and not same(value, found.get(key))]
