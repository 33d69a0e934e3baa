"""Runs pytest with these arguments. In CI, a skipped test makes the run fail.

The exception is a skip whose reason starts with "this machine cannot".
"""

import os
import sys

import pytest


class Skips:
    """A pytest plugin that lists the skips for which the machine is not to blame."""

    def __init__(self):
        self.found = []

    def pytest_runtest_logreport(self, report):
        if report.skipped:
            reason = "expected to fail" if hasattr(report, "wasxfail") else report.longrepr[2]
            reason = reason.removeprefix("Skipped: ")
            if not reason.startswith("this machine cannot"):
                self.found.append(f"{report.nodeid}: {reason}")

    pytest_collectreport = pytest_runtest_logreport  # A whole file may be skipped.


def main():
    skips = Skips()
    status = pytest.main(sys.argv[1:], plugins=[skips])
    if os.environ.get("CI") != "true" or not skips.found:
        return status
    print("In CI, these skips are failures:", *skips.found, sep="\n  ")
    return status or 1


if __name__ == "__main__":
    sys.exit(main())
