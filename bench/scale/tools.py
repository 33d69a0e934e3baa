"""Times the tools on many batches and many inputs, and how soon long calls stop at Ctrl-C.

Usage: tools.py HLOGTOOL FOLDER {batches,inputs,interrupts} [SIZE]

The package hlog must be importable. SIZE multiplies the work, and FOLDER is for scratch files.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from typing import Callable

import numpy as np

import hlog

SCHEMA = hlog.Schema([("history", "u8"), ("E", "f8")], key="history")


def rows(ids: "np.typing.NDArray[np.uint64]") -> "np.typing.NDArray[np.void]":
    records = np.empty(len(ids), SCHEMA.dtype)
    records["history"], records["E"] = ids, ids % 1000
    return records


def bytes_read() -> int:
    """By this process and the children that have ended."""
    with open("/proc/self/io") as counts:
        return int(counts.readline().split()[1])


def time_tool(label: str, *command: str) -> None:
    def limit_files() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    start, read = time.perf_counter(), bytes_read()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, preexec_fn=limit_files)
    print(f"| {label} | {time.perf_counter() - start:.2f} s | "
          f"{(bytes_read() - read) / 1e6:.0f} MB read |", flush=True)


def batches(hlogtool: str, size: int) -> None:
    count = 100_000 * size
    with hlog.Writer("a.hlog", SCHEMA, sync_on_close=False) as log:
        records = rows(np.arange(10, dtype=np.uint64))
        for batch in range(count):
            log.set_batch(batch)
            log.append_each(records)
    time_tool(f"Export {count:,} batches", hlogtool, "export", "a.hlog", "a.h5")
    time_tool("Import them", hlogtool, "import", "a.h5", "b.hlog")
    if hlog.Reader("a.hlog").digest() != hlog.Reader("b.hlog").digest():
        sys.exit("the import differs from the original")


def inputs(hlogtool: str, size: int) -> None:
    names = [f"{job}.hlog" for job in range(2000 * size)]
    for job, name in enumerate(names):
        with hlog.Writer(name, SCHEMA, sync_on_close=False, extent_bytes=1 << 16) as log:
            log.append_each(rows(np.arange(1000 * job, 1000 * job + 1000, dtype=np.uint64)))
    time_tool(f"Merge {len(names):,} logs", hlogtool, "merge", "all.hlog", *names)
    if hlog.Reader("all.hlog").count().histories != 1000 * len(names):
        sys.exit("the merge lacks histories")


def longest_wait(call: Callable[[], object]) -> tuple[float, float]:
    """The time that `call` takes, and the longest in which it runs no signal handler.

    The second is how long a Ctrl-C at the worst moment would wait to be noticed.
    """
    times = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: times.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    times.append(time.perf_counter())
    return times[-1] - times[0], float(np.diff(times).max())


def time_to_stop(call: Callable[[], object], delay: float) -> float:
    """From a SIGINT after `delay` seconds until `call` has raised KeyboardInterrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    start = time.perf_counter()
    try:
        timer.start()
        call()
        timer.join()
    except KeyboardInterrupt:
        pass
    return time.perf_counter() - start - delay


def interrupts(_hlogtool: str, size: int) -> None:
    records = rows(np.random.default_rng(1).integers(0, 2**63, 10_000_000 * size, np.uint64))
    writer = hlog.Writer("a.hlog", SCHEMA, sync_on_close=False)
    _, wait = longest_wait(lambda: writer.append_each(records))
    writer.close()
    print(f"| append_each | | {wait:.2f} s | |")
    log = hlog.Reader("a.hlog")
    calls: dict[str, Callable[[], object]] = {
        "verify": log.verify,
        "histogram": lambda: log.histogram("E"),
        "digest": log.digest,
        "count": lambda: log.count("E % 7 == 1"),
        "read in key order": lambda: log.read(order="key")}
    for name, call in calls.items():
        whole, wait = longest_wait(call)
        print(f"| {name} | {whole:.1f} s in all | {wait:.2f} s to notice at worst | "
              f"{time_to_stop(call, whole / 2):.2f} s to stop halfway |", flush=True)


def main() -> None:
    cases = {"batches": batches, "inputs": inputs, "interrupts": interrupts}
    if len(sys.argv) not in (4, 5) or sys.argv[3] not in cases:
        sys.exit(__doc__)
    hlogtool = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory(dir=os.path.abspath(sys.argv[2])) as folder:
        os.chdir(folder)
        cases[sys.argv[3]](hlogtool, int(sys.argv[4]) if len(sys.argv) == 5 else 1)


if __name__ == "__main__":
    main()
