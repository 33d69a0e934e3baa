"""Runs the same records through hlog and other writers, interleaved, and compares them."""

import argparse
import json
import os
import platform
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

from cases import BASELINE, CASES, LOCAL_CASES, TRACK_BYTES, WRITERS, Entry
from results import Case, Results
from tables import cases_table, targets_table


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(f"failed with status {done.returncode}: {shlex.join(map(str, command))}")
    return done.stdout


def measure(entry: Entry, options: argparse.Namespace) -> dict[str, float]:
    """Runs one job, which checks its own output, and then deletes that output."""
    records = entry.records or int(
        options.mib * 2**20 * entry.scale / (entry.record_bytes * entry.ranks * entry.threads))
    kind = "--real" if entry.record_bytes == TRACK_BYTES else f"--record-bytes={entry.record_bytes}"
    with tempfile.TemporaryDirectory(prefix="hlog-bench-", dir=options.dir) as scratch:
        output = Path(scratch, "output")
        sample: dict[str, float] = json.loads(output_of(
            *shlex.split(options.mpiexec), "-n", str(entry.ranks), options.program, entry.writer,
            output, f"--records={records}", kind, f"--threads={entry.threads}", *entry.flags))
        files = [path.stat() for path in output.rglob("*") if path.is_file()]
    sample["apparent_bytes"] = sum(file.st_size for file in files)
    sample["allocated_bytes"] = sum(file.st_blocks * 512 for file in files)
    return sample


def with_pace(entries: list[Entry], options: argparse.Namespace) -> list[Entry]:
    """Has the ranks together compute data at half the speed at which the baseline stores it."""
    samples = [measure(replace(entries[0], writer=BASELINE), options) for _ in range(3)]
    speed = median(sample["bytes"] / sample["write_seconds"] for sample in samples)
    return [replace(entry, flags=(*entry.flags, f"--pace={speed / 2 / entry.ranks}"))
            for entry in entries]


def run_case(name: str, entries: list[Entry], options: argparse.Namespace) -> Case:
    """Round 0 warms up. Each round has its own order, so no writer always follows another."""
    if entries[0].paced:
        entries = with_pace(entries, options)
    rounds: dict[str, list[dict[str, float]]] = {entry.label: [] for entry in entries}
    for number in range(options.rounds + 1):
        print(f"{name}: round {number} of {options.rounds}", file=sys.stderr)
        for entry in random.Random(number).sample(entries, len(entries)):
            sample = measure(entry, options)
            if number > 0:
                rounds[entry.label].append(sample)
    return {
        label: {
            "bytes": int(samples[0]["bytes"]),
            "write_seconds": [round(each["write_seconds"], 6) for each in samples],
            "inside_seconds": [round(each["inside_seconds"], 6) for each in samples],
            "cpu_seconds": [round(each["cpu_seconds"], 6) for each in samples],
            "read_seconds": [round(each["read_seconds"], 6) for each in samples],
            "memory_bytes": [int(each["memory_bytes"]) for each in samples],
            "apparent_bytes": [int(each["apparent_bytes"]) for each in samples],
            "allocated_bytes": [int(each["allocated_bytes"]) for each in samples],
        }
        for label, samples in rounds.items()
    }


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", description=__doc__,
        epilog="example: bench/run --cases page-cache --writers hlog raw --dir /scratch")
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=LOCAL_CASES, metavar="CASE",
                        help=f"of {', '.join(CASES)} (default: all but cephfs)")
    parser.add_argument("--writers", nargs="+", choices=WRITERS, metavar="WRITER",
                        help=f"of {', '.join(WRITERS)} (default: all that are built)")
    parser.add_argument("--rounds", type=positive, default=7, help="after a warm-up (default: 7)")
    parser.add_argument("--mib", type=positive, default=512,
                        help="what all ranks write together (default: 512)")
    parser.add_argument("--dir", type=Path, default=Path(), help="where to write (default: .)")
    parser.add_argument("--json", type=Path, metavar="FILE",
                        help="stores every sample; the file's other cases are kept")
    parser.add_argument("--mpiexec", default=os.environ.get("HLOG_MPIEXEC", "mpiexec"),
                        help="the launcher with its flags (default: %(default)s)")
    options = parser.parse_args()
    for directory in (options.dir, options.json.parent if options.json else options.dir):
        if not directory.is_dir():
            parser.error(f"{directory} is not a directory")
    return options


def main() -> None:
    options = parse_options()
    built = dict(line.split("\t", 1) for line in output_of(options.program, "--list").splitlines())
    machine = {
        "cores": str(os.cpu_count()),
        "system": f"{platform.system()} {platform.release().split('-')[0]} {platform.machine()}",
        "file_system": output_of("df", "--output=fstype", options.dir).split()[-1],
        "mpi": " ".join(built["mpi"].split()),
    }
    if missing := [name for name in options.writers or WRITERS if name not in built]:
        print(f"not built: {', '.join(missing)}; run bench/install-peers", file=sys.stderr)
        if options.writers:
            sys.exit(1)

    results: Results = {"machine": machine, "settings": {}, "cases": {}}
    if options.json and options.json.exists():
        results = json.loads(options.json.read_text())
        if results.get("machine") != machine:
            sys.exit(f"{options.json} is not from this machine and MPI; name another file")

    writers = [name for name in options.writers or WRITERS if name in built]
    results["settings"].update({name: built[name] for name in writers})
    measured = []
    for name in options.cases:
        if entries := [entry for entry in CASES[name] if entry.writer in writers]:
            results["cases"][name] = run_case(name, entries, options)
            measured.append(name)
            if options.json:
                options.json.write_text(json.dumps(results) + "\n")
    print(cases_table(results, measured), targets_table(results), sep="\n", end="")


if __name__ == "__main__":
    main()
