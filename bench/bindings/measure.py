"""Fortran's appends against C++'s, and hlog.read against numpy.load, in the page cache.

Prints medians of interleaved rounds after a warm-up, and exits with 1 if a target is missed.
Each program runs twice and the second run counts, since a virtual machine can be several times
slower to hand out memory that has not been touched lately.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

import numpy as np

import hlog

RECORD_BYTES = 64

# In a new process, so that its peak memory is that of one read.
READ = """
import sys, time, numpy, hlog
def memory(name):
    with open("/proc/self/status") as status:
        return next(1024 * int(line.split()[1]) for line in status if line.startswith(name))
before, start = memory("VmRSS"), time.perf_counter()
records = {}(sys.argv[1])
print(time.perf_counter() - start, (memory("VmHWM") - before) / records.nbytes)
"""

Figures = list[float]


def figures_of(*command: object) -> Figures:
    return [float(word) for word in subprocess.check_output(list(map(str, command))).split()]


def second_of(run: Callable[[], Figures]) -> Figures:
    run()
    return run()


def medians(rounds: int, *contestants: Callable[[], Figures]) -> list[Figures]:
    results = [[second_of(run) for run in contestants] for _ in range(1 + rounds)][1:]
    return [[statistics.median(figure) for figure in zip(*runs)] for runs in zip(*results)]


def compare(cpp: Path, fortran: Path, directory: Path, records: int, rounds: int) -> bool:
    def append(program: Path, *flush_interval: float) -> Figures:
        log.unlink(missing_ok=True)
        figures = figures_of(program, log, records, *flush_interval)
        if program not in digests:
            digests[program] = hlog.Reader(log).digest()
        return figures

    def load_with(function: str, path: Path) -> Figures:
        return figures_of(sys.executable, "-c", READ.format(function), path)

    log, array = directory / "bench.hlog", directory / "bench.npy"
    digests: dict[Path, str] = {}
    (in_cpp,), (in_fortran,), (with_interval,) = medians(
        rounds, lambda: append(cpp), lambda: append(fortran), lambda: append(cpp, 1))
    if digests[cpp] != digests[fortran]:
        sys.exit("the two programs wrote different histories")
    gigabytes = records * RECORD_BYTES / 1e9
    print(f"append: C++ {gigabytes / in_cpp:.2f} GB/s, Fortran {gigabytes / in_fortran:.2f} GB/s; "
          f"speed ratio {in_cpp / in_fortran:.2f} (target: at least 0.7)")
    print(f"append in C++ with a flush interval of 1 s: speed ratio {in_cpp / with_interval:.2f}")

    np.save(array, hlog.read(log))
    (load, _), (read, memory) = medians(rounds, lambda: load_with("numpy.load", array),
                                        lambda: load_with("hlog.read", log))
    print(f"read: numpy.load {load:.3f} s, hlog.read {read:.3f} s; "
          f"time ratio {read / load:.2f} (target: at most 1.5)")
    print(f"peak memory of hlog.read: {memory:.3f} times the array (target: at most 1.1)")
    return in_cpp / in_fortran >= 0.7 and read / load <= 1.5 and memory <= 1.1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpp", type=Path)
    parser.add_argument("fortran", type=Path)
    parser.add_argument("--mib", type=int, default=1024, help="size of the records in all")
    parser.add_argument("--rounds", type=int, default=21)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        records = (given.mib << 20) // RECORD_BYTES
        return 0 if compare(given.cpp, given.fortran, Path(directory), records, given.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
