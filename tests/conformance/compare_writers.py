"""Checks that another build of write-run-fixed writes the same bytes as this one.

usage: compare_writers.py COMMAND...
"""

import sys

from programs import BUILD, written
from random_logs import random_log

SEEDS = range(100)


def main():
    unlike = [seed for seed in SEEDS
              if written(log := random_log(seed), [BUILD / "write-run-fixed"])
              != written(log, sys.argv[1:])]
    for seed in unlike:
        print(f"seed {seed}: the files differ")
    print(f"{len(SEEDS) - len(unlike)} of {len(SEEDS)} logs have the same bytes")
    return 1 if unlike else 0


if __name__ == "__main__":
    sys.exit(main())
