#!/usr/bin/env python3
"""Holds a reader of hlog files to the corpus. corpus/README.md says what the reader must print.

example:
  spec/conform.py -- python3 spec/verify.py --records
"""

import argparse
import fnmatch
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Collection

CORPUS = Path(__file__).resolve().parent / "corpus"
REFUSED = 2
MINIMAL, FEATURES, RECOVERY, STRICT, VERIFIER = LEVELS = range(1, 6)
# A file has the level of the first pattern that its name matches, or else the lowest.
PATTERNS = {
    VERIFIER: ["untrue-*"],
    STRICT: ["invalid-*", "damaged-padding", "damaged-payloads", "damaged-sequences",
             "damaged-streams", "damaged-tables*"],
    RECOVERY: ["*unclosed*", "torn*", "cut-*", "damaged-*", "holes", "resumed-after-crash",
               "unknown-frame", "refused-frame", "compressed-parts"],
    FEATURES: ["compressed-*", "tables-*", "refused-section-codec", "refused-tables-codec"],
}
# The damage in these lies where a reader that never scans need not look.
UNSEEN = "damaged-run-start", "damaged-header-copy"
# The keys that a minimal reader may leave out.
BEYOND_MINIMAL = "digest", "attributes", "arrays", "name", "empty"


def level_of(name: str) -> int:
    return next((level for level, patterns in PATTERNS.items()
                 if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)), MINIMAL)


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


def faults(expected: dict[str, Any], code: int, text: bytes, output: Any,
           without: Collection[str] = ()) -> list[str]:
    """Those of an answer: its exit code, all that was printed, and the JSON of that."""
    if code != expected["exit"]:
        return [difference("the exit code", expected["exit"], code)]
    if expected.get("names", "").encode() not in text:
        return [f"the refusal does not name {expected['names']!r}"]
    if "output" not in expected:
        return []
    if not isinstance(output, dict):
        return ["the output is not one JSON object"]
    return [difference(key, value, output[key]) if key in output else f"{key} is missing"
            for key, value in expected["output"].items()
            if key not in without and not (key in output and same(value, output[key]))]


def try_reader(case: Path, options: argparse.Namespace) -> list[str]:
    """The faults of its answer. Above its level, a refusal is none."""
    try:
        result = subprocess.run([*options.command, case.with_suffix(".hlog")], capture_output=True,
                                check=False, stdin=subprocess.DEVNULL, timeout=options.timeout)
    except subprocess.TimeoutExpired:
        return [f"no answer within {options.timeout} s"]
    if result.returncode == REFUSED and level_of(case.stem) > options.level:
        return []
    try:
        output = json.loads(result.stdout)
    except ValueError:
        output = None
    without = options.without
    if options.level == MINIMAL and isinstance(output, dict):
        without = without + [key for key in BEYOND_MINIMAL if key not in output]
    return faults(json.loads(case.read_bytes()), result.returncode, result.stdout + result.stderr,
                  output, without)


def is_tried(name: str, level: int) -> bool:
    """Above its level, a reader is tried on the files that it has the means to refuse."""
    return level_of(name) <= (level if name in UNSEEN else max(level, RECOVERY))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", nargs="+", help="the reader; a file's path is added to it")
    parser.add_argument("--without", action="append", default=[], metavar="KEY",
                        help="a key that the reader does not print; may be repeated")
    parser.add_argument("--only", default="*", metavar="PATTERN",
                        help="the files to try, such as 'damaged-*'")
    parser.add_argument("--level", type=int, choices=LEVELS, default=VERIFIER,
                        help="the hardest files that the reader must read: 1 minimal, 2 features, "
                             "3 recovery, 4 strict, 5 verifier (default: 5)")
    parser.add_argument("--minimal", dest="level", action="store_const", const=MINIMAL,
                        help="the same as --level 1")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS",
                        help="for each file (default: 60)")
    options = parser.parse_args()

    cases = sorted((case for case in CORPUS.glob(f"{options.only}.json")
                    if is_tried(case.stem, options.level)),
                   key=lambda case: (level_of(case.stem), case.stem))
    if not cases:
        parser.error(f"no file in {CORPUS} matches {options.only!r} at level {options.level}")
    own: list[bool] = []
    harder: list[bool] = []
    for case in cases:
        try:
            found = try_reader(case, options)
        except OSError as error:
            parser.error(str(error))
        (own if level_of(case.stem) <= options.level else harder).append(not found)
        for fault in found:
            print(f"{case.stem}: {fault}")
    print(f"{sum(own)} of {len(own)} files passed")
    if harder:
        print(f"{harder.count(False)} of {len(harder)} harder files were neither refused nor read "
              "correctly")
    return 0 if all(own + harder) else 1


if __name__ == "__main__":
    sys.exit(main())
