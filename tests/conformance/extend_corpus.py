"""Adds the cases of corpus_cases.py that spec/corpus lacks. It never changes a file that is there.

Build the targets write-run and write-run-mpi first, with MPICH.

usage: HLOG_CONFORMANCE_BUILD=build/tests/conformance python3 tests/conformance/extend_corpus.py
"""

import hashlib
import json

from corpus_cases import CASES
from programs import CORPUS


def layout(value, indent=""):
    """JSON with a line for each key and for each row."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], (list, dict)):
        return "[\n" + ",\n".join(inner + json.dumps(item) for item in value) + f"\n{indent}]"
    return json.dumps(value)


def add(name, data):
    with open(CORPUS / name, "xb") as file:
        file.write(data)
    with open(CORPUS / "SHA256SUMS", "a") as sums:
        print(f"{hashlib.sha256(data).hexdigest()}  {name}", file=sums)


def main():
    for name, make in CASES.items():
        if not (CORPUS / f"{name}.hlog").exists():
            data, expected = make()
            about = " ".join(make.__doc__.split())
            add(f"{name}.hlog", data)
            add(f"{name}.json", layout({"about": about, **expected}).encode() + b"\n")
            print(f"added {name}: {len(data)} bytes")


if __name__ == "__main__":
    main()
