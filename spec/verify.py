#!/usr/bin/env python3
"""Checks an hlog file against format.md with none of the library's code, and prints JSON.

exit codes:
  0  closed, and no damage
  2  a wrong call, an unreadable file, not a log, or a log that version 1 cannot read
  3  damaged; the counts and the digest cover what is intact
  4  no damage, but never closed
"""

import argparse
import importlib.util
import json
import signal
import sys


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--records", action="store_true",
                        help="add the columns' names, a row for each record (its batch, then its "
                             "columns), and the batch and ID of each empty history; with several "
                             "tables, also each history's number of records in each")
    arguments = parser.parse_args()
    if importlib.util.find_spec("xxhash") is None:
        print(f"{sys.executable} lacks the module xxhash: install it with pip, or use Debian's "
              "/usr/bin/python3 with python3-xxhash", file=sys.stderr)
        return 2
    from verifier.report import EXIT_CODES, verify

    report = verify(arguments.file, arguments.records)
    print(json.dumps(report))
    if "error" in report:
        print(f"cannot read {arguments.file!r}: {report['error']}", file=sys.stderr)
    return EXIT_CODES[report["state"]]


if __name__ == "__main__":
    sys.exit(main())
