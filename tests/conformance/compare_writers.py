"""Checks that another build of write-run-fixed writes the same bytes as this one. How a block is
compressed may depend on the machine, so of logs with features it checks the content.

usage: compare_writers.py COMMAND...
"""

import sys
import tempfile
from pathlib import Path

from programs import BUILD, by_verifier, differences, unordered, written
from random_logs import compact_log, random_log, tables_log

SEEDS = range(100)


def same_bytes(seed, writer):
    log = random_log(seed)
    return written(log, [BUILD / "write-run-fixed"]) == written(log, writer)


def right_content(seed, writer):
    log = (tables_log if seed % 2 else compact_log)(seed)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "log.hlog"
        path.write_bytes(written(log, writer))
        found = by_verifier(path)
    return "blocks" in found and not differences(unordered(log.expected()), unordered(found))


def main():
    status = 0
    for holds, what in (same_bytes, "the same bytes"), (right_content, "the right content"):
        failed = [seed for seed in SEEDS if not holds(seed, sys.argv[1:])]
        for seed in failed:
            print(f"seed {seed}: not {what}")
        print(f"{len(SEEDS) - len(failed)} of {len(SEEDS)} logs have {what}")
        status |= bool(failed)
    return status


if __name__ == "__main__":
    sys.exit(main())
