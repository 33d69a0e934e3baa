#!/usr/bin/env python3
"""Prints the totals of the latest `meson test` in each of the given build directories.

DIRECTORY:NAME stands for the run that had `--logbase NAME`.
In CI a skipped test counts as failed, unless it printed "this machine cannot ...".
"""

import json
import os
import sys
from pathlib import Path


def result_of(test: dict[str, str]) -> str:
    excused = "this machine cannot" in test.get("stdout", "")
    if test["result"] == "SKIP" and os.environ.get("CI") == "true" and not excused:
        print(f"In CI, this skip is a failure: {test['name']}")
        return "FAIL"
    return test["result"]


def results(build: str) -> list[str]:
    """The result of each test. A build that ran none counts as one failure."""
    directory, _, name = build.partition(":")
    log = Path(directory, "meson-logs", f"{name or 'testlog'}.json")
    lines = log.read_bytes().splitlines() if log.exists() else []
    return [result_of(json.loads(line)) for line in lines] or ["FAIL"]


def main() -> int:
    found = [result for build in sys.argv[1:] for result in results(build)]
    passed = found.count("OK")
    skipped = found.count("SKIP")
    failed = len(found) - passed - skipped
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
