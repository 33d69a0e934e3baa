#!/usr/bin/env python3
"""Holds a reader of hlog files to the corpus. corpus/README.md says what the reader must print.

example:
  spec/conform.py -- python3 spec/verify.py --records
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parent / "corpus"
REFUSED = 2
# How the names of the intact files start that a minimal reader may refuse.
OPTIONAL = "compressed-", "tables-"


def same(expected: Any, found: Any) -> bool:
    """Equality that tells -0.0 from 0.0, and lets 1 stand for 1.0 but not the other way."""
    if isinstance(expected, list):
        return (isinstance(found, list) and len(found) == len(expected)
                and all(map(same, expected, found)))
    if isinstance(expected, float):
        return type(found) in (int, float) and float(found).hex() == expected.hex()
    if isinstance(expected, dict):
        return (isinstance(found, dict) and found.keys() == expected.keys()
                and all(same(value, found[key]) for key, value in expected.items()))
    return type(found) is type(expected) and bool(expected == found)


def difference(key: str, expected: Any, found: Any) -> str:
    if isinstance(expected, list) and isinstance(found, list):
        for at, (wanted, given) in enumerate(zip(expected, found)):
            if not same(wanted, given):
                return difference(f"{key}[{at}]", wanted, given)
        return f"{key} has {len(found)} items, not {len(expected)}"
    if isinstance(expected, dict) and isinstance(found, dict) and expected.keys() == found.keys():
        for name, wanted in expected.items():
            if not same(wanted, found[name]):
                return difference(f"{key}.{name}", wanted, found[name])
    return f"{key} is {json.dumps(found):.200}, not {json.dumps(expected):.200}"


def faults(expected: dict[str, Any], options: argparse.Namespace, log: Path) -> list[str]:
    try:
        result = subprocess.run([*options.command, log], capture_output=True, check=False,
                                stdin=subprocess.DEVNULL, timeout=options.timeout)
    except subprocess.TimeoutExpired:
        return [f"no answer within {options.timeout} s"]
    optional = expected["exit"] not in (0, REFUSED) or log.name.startswith(OPTIONAL)
    if options.minimal and optional and result.returncode == REFUSED:
        return []
    if result.returncode != expected["exit"]:
        return [difference("the exit code", expected["exit"], result.returncode)]
    if expected.get("names", "").encode() not in result.stdout + result.stderr:
        return [f"the refusal does not name {expected['names']!r}"]
    if "output" not in expected:
        return []
    try:
        output = json.loads(result.stdout)
    except ValueError:
        output = None
    if not isinstance(output, dict):
        return ["the output is not one JSON object"]
    return [difference(key, value, output[key]) if key in output else f"{key} is missing"
            for key, value in expected["output"].items()
            if key not in options.without and not (key in output and same(value, output[key]))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", nargs="+", help="the reader; a file's path is added to it")
    parser.add_argument("--without", action="append", default=[], metavar="KEY",
                        help="a key that the reader does not print; may be repeated")
    parser.add_argument("--only", default="*", metavar="PATTERN",
                        help="the files to try, such as 'damaged-*'")
    parser.add_argument("--minimal", action="store_true",
                        help="let the reader refuse unclosed, damaged and compressed logs, and "
                             "those of several tables")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS",
                        help="for each file (default: 60)")
    options = parser.parse_args()

    cases = sorted(CORPUS.glob(f"{options.only}.json"))
    if not cases:
        parser.error(f"no file in {CORPUS} matches {options.only!r}")
    failed = 0
    for case in cases:
        try:
            found = faults(json.loads(case.read_bytes()), options, case.with_suffix(".hlog"))
        except OSError as error:
            parser.error(str(error))
        failed += bool(found)
        for fault in found:
            print(f"{case.stem}: {fault}")
    print(f"{len(cases) - failed} of {len(cases)} files passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
