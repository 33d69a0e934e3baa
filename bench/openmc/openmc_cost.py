#!/usr/bin/env python3
"""The cost of hlog-openmc and of its source, beside that of OpenMC's own files.

Needs hlog's Python package, and openmc and hlog-openmc on the PATH. Each round runs every case
once. A time is that of the whole process, over that of the group's first case in the same round;
the median of these ratios is shown.
"""

import argparse
import contextlib
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import openmc

import hlog.openmc

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/openmc"))
import shield  # noqa: E402

BATCHES = 5
LOG = "histories.hlog"
RAW = ["--compress", "none"]


class Case(NamedTuple):
    name: str
    command: list[str]
    settings: dict[str, Any] = {}
    output: str = ""


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: int
    written: int


def peak_memory(process: "subprocess.Popen[bytes]") -> int:
    """Waits for its end. `getrusage` would count the memory of this process too."""
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        if found := re.search(r"VmHWM:\s*(\d+) kB", status):
            peak = int(found[1]) * 1024
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.005)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak


def measure(case: Case, histories: int, threads: int, folder: Path) -> Cost:
    """Runs the case in a new `folder`, and leaves its output there."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    model = shield.model(str(folder.parent / "mgxs.h5"))
    settings = {"particles": histories // BATCHES, "batches": BATCHES, **case.settings}
    for name, value in settings.items():
        setattr(model.settings, name, value)
    model.export_to_model_xml(folder / "model.xml")
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    memory = peak_memory(subprocess.Popen([*case.command, "-s", str(threads)], cwd=folder,
                                          stdout=subprocess.DEVNULL))
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if not case.output:
        return Cost(wall, cpu, memory, 0)
    with open(folder / case.output, "rb") as file:
        os.fsync(file.fileno())  # Or the next case would pay for it.
        return Cost(wall, cpu, memory, os.fstat(file.fileno()).st_blocks * 512)  # Without holes.


def compare(cases: list[Case], histories: int, args: argparse.Namespace, folder: Path) -> None:
    folder.mkdir()
    rounds = [[measure(case, histories, args.threads, folder / str(index))
               for index, case in enumerate(cases)] for _ in range(args.rounds)]
    for index, case in enumerate(cases):
        seconds = statistics.median(costs[index].wall for costs in rounds)
        wall = statistics.median(costs[index].wall / costs[0].wall for costs in rounds)
        cpu = statistics.median(costs[index].cpu / costs[0].cpu for costs in rounds)
        last, base = rounds[-1][index], rounds[-1][0]
        size = f"{last.written / base.written:.2f} ({last.written / 1e6:.0f} MB)" \
            if last.written else ""
        title = f"{case.name}, {histories:,} histories" if index == 0 else case.name
        print(f"| {f'**{title}**' if index == 0 else title} | {seconds:.2f} | {wall:.2f} | "
              f"{cpu:.2f} | {size} | {last.memory / 1e6:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="where to write; by default TMPDIR")
    parser.add_argument("--histories", type=int, default=400_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Spinning would count as CPU time.
    bank = {"surface_ids": [1, 2], "max_particles": 4 * args.histories}  # Room for all.
    tracked = args.histories // 40  # Track output is slow.
    plain = Case("`openmc` with no such output", ["openmc"])
    crossings = ["hlog-openmc", "--cells", "none", "--surfaces", "1,2"]

    print("| Run | Seconds | Wall time | CPU time | Bytes | Memory, MB |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory(dir=args.folder) as name:
        folder = Path(name).resolve()
        compare([Case("OpenMC's surface source", ["openmc"], {"surf_source_write": bank},
                      "surface_source.h5"),
                 Case("`hlog-openmc --cells none`", crossings, output=LOG),
                 Case("The same with `--compress none`", crossings + RAW, output=LOG), plain],
                args.histories, args, folder / "crossings")
        compare([Case("OpenMC's tracks", ["openmc", "--track"], {"max_tracks": tracked},
                      "tracks.h5"),
                 Case("`hlog-openmc`", ["hlog-openmc"], output=LOG), plain],
                tracked, args, folder / "tracks")
        theirs = openmc.FileSource(folder / "crossings/0/surface_source.h5")
        with h5py.File(theirs.path, "r+") as file:
            file["source_bank"]["surf_id"] = 0  # With these, OpenMC 0.15.3 loses particles here.
        ours = hlog.openmc.source(folder / "crossings/1" / LOG)
        compare([Case("Stage 2 from that surface source", ["openmc"], {"source": theirs}),
                 Case("From that log", ["openmc"], {"source": ours})],
                args.histories, args, folder / "stage2")


if __name__ == "__main__":
    main()
