#!/usr/bin/env python3
"""Prints the totals of the latest `meson test` in each of the given build directories."""

import json
import sys
from pathlib import Path


def results(build: Path) -> list[str]:
    """The result of each test. A build that ran none counts as one failure."""
    log = build / "meson-logs" / "testlog.json"
    lines = log.read_bytes().splitlines() if log.exists() else []
    return [json.loads(line)["result"] for line in lines] or ["FAIL"]


def main() -> int:
    found = [result for build in sys.argv[1:] for result in results(Path(build))]
    passed = found.count("OK")
    skipped = found.count("SKIP")
    failed = len(found) - passed - skipped
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
