"""Makes logs from NumPy arrays, and runs hlogdump on them."""

import csv
import io
import json
import os
import subprocess

import numpy as np

TIMEOUT = 120
TYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "b1", "S", "V"]


def hexed(data):
    return "x" + (data if isinstance(data, bytes) else os.fsencode(data)).hex()


def describe(dtype, key, units, enums):
    words = [len(dtype.names or ())]
    for name in dtype.names or ():
        base, shape = dtype[name].base, dtype[name].shape
        code = base.kind if base.kind in "SV" else base.str[1:]
        words += [hexed(name), TYPES.index(code) + 1, base.itemsize, hexed(units.get(name, "")),
                  int(name == key), len(shape), *shape, len(enums.get(name, {}))]
        for label, value in enums.get(name, {}).items():
            words += [hexed(label), value]
        words += describe(base, None, units, enums)
    return words


class Writer:
    """An open log with blocks of 4 KiB. The key is the field "history", if there is one.

    Leaving a `with` block without `close()` leaves the log unclosed.
    """

    def __init__(self, path, dtype, *, units=None, enums=None, attributes=None, resume=False,
                 histories_known=True, grouping_known=True):
        self.process = subprocess.Popen([os.environ["WRITE_LOG"]], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True)
        self.send(hexed(path), *describe(np.dtype(dtype), "history", units or {}, enums or {}),
                  int(resume), int(histories_known), int(grouping_known), len(attributes or {}))
        for name, value in (attributes or {}).items():
            self.send(hexed(name), type(value).__name__,
                      hexed(value) if isinstance(value, (str, bytes)) else repr(value))
        self.flush()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate(timeout=TIMEOUT)

    def send(self, *words):
        print(*words, file=self.process.stdin)

    def append(self, history, records):
        self.send("append", history, hexed(records.tobytes()))

    def append_each(self, records):
        self.send("append_each", hexed(records.tobytes()))

    def flush(self):
        print("flush", file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "flushed\n"

    def close(self):
        print("close", file=self.process.stdin, flush=True)


def write(path, records, ids=None, *, unnamed=0, close=True, **options):
    """Writes the histories `ids`, in that order; by default each record is a history."""
    with Writer(path, records.dtype, **options) as log:
        if ids is None:
            log.append_each(records)
        else:
            for history in ids:
                log.append(history, records[records["history"] == history])
        log.send("append_unnamed", unnamed)
        if close:
            log.close()
    assert log.process.returncode == 0
    return path


def command(*arguments):
    return [os.environ["HLOGDUMP"], *map(str, arguments)]


def run(*arguments, code=0, **options):
    """Runs hlogdump, checks its exit code, and decodes its output strictly."""
    done = subprocess.run(command(*arguments), capture_output=True, timeout=TIMEOUT, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == code, done.stderr
    return done


def dump(*arguments, **options):
    return run(*arguments, **options).stdout


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def dump_json(*arguments, **options):
    return strict_json(dump(*arguments, "--json", **options))


def dump_jsonl(*arguments, **options):
    text = dump(*arguments, "--format", "jsonl", **options)
    return [strict_json(line) for line in text.splitlines()]


def dump_csv(*arguments, **options):
    text = dump(*arguments, "--format", "csv", **options)
    return list(csv.DictReader(io.StringIO(text, newline="")))


def damage_block(path, index):
    """Flips a bit in the records of a block, and returns what --blocks said of it."""
    block = dump_jsonl(path, "--blocks")[index]
    data = bytearray(path.read_bytes())
    data[block["offset"] + block["bytes"] // 2 + 256] ^= 1
    path.write_bytes(data)
    return block
