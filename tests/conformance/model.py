"""A log as the calls that fill it, and what a reader must then find. It reads no file.

Fields and attributes are held in the JSON forms of spec/corpus/README.md. A row is a list with a
number or bytes for each column.
"""

import itertools
import math
import re
import struct
from dataclasses import dataclass, field

import xxhash

CODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "uint8": "B", "uint16": "H",
         "uint32": "I", "uint64": "Q", "float32": "f", "float64": "d", "boolean": "B"}
TYPE_NUMBERS = {name: at for at, name in enumerate([*CODES, "text", "structure"], start=1)}
# The bits of mantissa, and the exponent of the least normal value.
FLOATS = {"float32": (23, -126), "float64": (52, -1022)}
EXITS = {"closed": 0, "refused": 2, "damaged": 3, "unclosed": 4}
ARRAY_TAG = bytes.fromhex("8941525241590a")


def u64(*values):
    return b"".join((value % 2**64).to_bytes(8, "little") for value in values)


def string(data):
    data = data.encode() if isinstance(data, str) else data
    return u64(len(data)) + bytes(data)


def columns(fields, prefix=""):
    """The name and the field of each column."""
    for item in fields:
        for place in itertools.product(*map(range, item.get("shape", []))):
            name = prefix + item["name"] + "".join(f"[{index}]" for index in place)
            if "members" in item:
                yield from columns(item["members"], name + ".")
            else:
                yield name, item


def field_name(column):
    return re.sub(r"\[\d+\]", "", column)


def rounded(value, kind, bits):
    """By arithmetic, not on the bits of the value."""
    _, least = FLOATS[kind]
    if not math.isfinite(value) or abs(value) < 2.0**least:
        return value
    fraction, exponent = math.frexp(value)
    steps = round(math.ldexp(fraction, bits + 1))
    if abs(steps) == 2**(bits + 1) and exponent == 2 - least:
        steps = math.trunc(math.ldexp(fraction, bits + 1))
    return math.ldexp(steps, exponent - bits - 1)


def as_json(value):
    if isinstance(value, bytes):
        try:
            return value.rstrip(b"\0").decode()
        except UnicodeDecodeError:
            return {"hex": value.rstrip(b"\0").hex()}
    return value if math.isfinite(value) else str(value)


def digest_fields(fields):
    return u64(len(fields)) + b"".join(
        string(f["name"])
        + u64(8 if f.get("key") else TYPE_NUMBERS[f["type"]], f.get("length", 0))
        + u64(len(f.get("shape", [])), *f.get("shape", []))
        + (digest_fields(f["members"]) if "members" in f else b"") for f in fields)


def json_attributes(attributes):
    """One that is given with a type such as "float64[]" is an array of numbers."""
    found = {"attributes": []}
    for name, kind, value in attributes:
        if kind.endswith("[]"):
            kind = kind.removesuffix("[]")
            found.setdefault("arrays", []).append([name, kind, value])
            tag = ARRAY_TAG + bytes([1 + ["int64", "uint64", "float64"].index(kind)])
            numbers = struct.pack(f"<{len(value)}{CODES[kind]}", *value)
            kind, value = "bytes", {"hex": (tag + numbers).hex()}
        found["attributes"].append([name, kind, value])
    return found


@dataclass
class Block:
    """What one writer finished between two flushes. The library splits it if it is large."""

    batch: int
    histories: list = field(default_factory=list)  # Of (ID, rows).
    unnamed: int = 0

    def in_order(self):
        return sorted(self.histories, key=lambda history: history[0])


class Run:
    """Has the calls of an appender, each with the writer's number first."""

    def __init__(self, log, first_batch, ranks=1, threads=1, **options):
        self.log, self.first_batch, self.ranks = log, first_batch, ranks
        self.options = {"attributes": [], "allocator": "fetch-add", "block_bytes": 16384,
                        "extent_bytes": 16384, "rollback_to_batch": None, "close": None,
                        "threads": threads, "resume": bool(log.runs), **options}
        self.steps = []
        self.batches = [first_batch] * (ranks * threads)
        self.blocks = [[] for _ in self.batches]
        self.synced = [0 for _ in self.batches]
        self._filling = set()

    def append(self, writer, id_, rows):
        self._step(writer, "append", id=id_ % 2**64, records=self.log.pack(rows).hex())
        rows = self.log.stored(rows)
        if self.log.key is not None:
            self._block(writer).histories.append((id_ % 2**64, rows))
        elif rows:
            self._block(writer).histories.append((0, rows))
        else:
            self._block(writer).unnamed += 1

    def append_each(self, writer, rows):
        self._step(writer, "append_each", records=self.log.pack(rows).hex())
        for row in self.log.stored(rows):
            id_ = 0 if self.log.key is None else row[self.log.key] % 2**64
            self._block(writer).histories.append((id_, [row]))

    def append_unnamed(self, writer, histories):
        self._step(writer, "append_unnamed", histories=histories)
        self._block(writer).unnamed += histories

    def flush(self, writer):
        self._step(writer, "flush")
        self._filling.discard(writer)

    def sync(self, writer):
        self._step(writer, "sync")
        self._filling.discard(writer)
        self.synced[writer] = len(self.blocks[writer])

    def set_batch(self, writer, batch):
        self._step(writer, "set_batch", batch=batch)
        self._filling.discard(writer)
        self.batches[writer] = batch

    def close(self, attributes=()):
        self.options["close"] = list(attributes)

    @property
    def closed(self):
        return self.options["close"] is not None

    def resume_batch(self):
        """At close, writers that did nothing do not count."""
        return min((batch for writer, batch in enumerate(self.batches)
                    if not self.closed or any(step["writer"] == writer for step in self.steps
                                              if step["call"] == "set_batch")
                    or self.blocks[writer]), default=self.first_batch)

    def attributes(self):
        return self.options["attributes"] + (self.options["close"] or [])

    def script(self):
        """For script.cpp."""
        return {"tables": self.log.schemas(), "histories_known": self.log.histories_known,
                "grouping_known": self.log.grouping_known, "compression": self.log.compression,
                "precision": ",".join(f"{name}={bits}" if name else str(bits)
                                      for name, bits in self.log.precision.items()),
                "steps": self.steps, **self.options}

    def _step(self, writer, call, **arguments):
        self.steps.append({"writer": writer, "call": call, **arguments})

    def _block(self, writer):
        if writer not in self._filling:
            self._filling.add(writer)
            self.blocks[writer].append(Block(self.batches[writer]))
        return self.blocks[writer][-1]


class Log:
    run_type = Run

    def __init__(self, fields, histories_known=True, grouping_known=True, compression="none",
                 precision=(), name="records"):
        """`precision` gives the bits to keep by the name of a field, or by "" for all."""
        self.fields, self.compression, self.precision = fields, compression, dict(precision)
        self.name, self.histories_known, self.grouping_known = name, histories_known, grouping_known
        self.names, self.columns = zip(*columns(fields))
        self.key = next((at for at, f in enumerate(self.columns) if f.get("key")), None)
        self.record = struct.Struct(
            "<" + "".join(CODES.get(f["type"]) or f"{f['length']}s" for f in self.columns))
        # The bits that each float column keeps, by its place.
        self.kept = {at: min(self._bits(self.names[at]), FLOATS[f["type"]][0])
                     for at, f in enumerate(self.columns) if f["type"] in FLOATS}
        self.runs = []

    def schemas(self):
        return [{"name": self.name, "fields": self.fields}]

    def _bits(self, column):
        name = field_name(column)
        while name and name not in self.precision:
            name = name.rpartition(".")[0]
        return self.precision.get(name, 52)

    def kept_by_field(self):
        return {field_name(self.names[at]): bits for at, bits in self.kept.items()}

    def stored(self, rows):
        if not self.precision:
            return rows
        return [[rounded(value, self.columns[at]["type"], self.kept[at]) if at in self.kept
                 else value for at, value in enumerate(row)] for row in rows]

    def open(self, **options):
        """Starts the first run, or resumes."""
        first_batch = self.runs[-1].resume_batch() if self.runs else 0
        if options.get("rollback_to_batch") is not None:
            first_batch = options["rollback_to_batch"] + 1
        self.runs.append(self.run_type(self, first_batch, **options))
        return self.runs[-1]

    def pack(self, rows):
        return b"".join(self.record.pack(*row) for row in rows)

    def blocks(self, lost=()):
        """In stored order, less those rolled back and those whose (run, writer, sequence) is
        in `lost`."""
        kept = []
        for number, run in enumerate(self.runs):
            if run.options["rollback_to_batch"] is not None:
                kept = [block for block in kept if block.batch < run.first_batch]
            kept += [block for writer, blocks in enumerate(run.blocks)
                     for sequence, block in enumerate(blocks, start=1)
                     if (number, writer, sequence) not in lost]
        return kept

    def expected(self, state=None, lost=()):
        """A reader's output. The order of the rows holds if no unsorted block was split."""
        blocks = self.blocks(lost)
        histories = [(b.batch, id_, rows) for b in blocks for id_, rows in b.in_order()]
        finished = sum(b.unnamed for b in blocks) + len(histories) * self.grouping_known
        hashed = [(batch, id_, rows) for batch, id_, rows in histories if self.count(rows)]
        total = sum(xxhash.xxh3_128_intdigest(u64(batch, id_) + self.digest_rows(rows))
                    for batch, id_, rows in hashed)
        count = u64(1, finished) if self.histories_known else u64(0, 0)
        attributes = {item[0].encode(): item for run in self.runs for item in run.attributes()}
        return {
            "state": state or ("closed" if self.runs[-1].closed else "unclosed"),
            "records": sum(self.count(rows) for _, _, rows in histories),
            "histories": finished if self.histories_known else None,
            "digest": xxhash.xxh3_128_hexdigest(
                self.digest_schema() + u64(total, total >> 64) + count),
            **json_attributes(attributes[name] for name in sorted(attributes)),
            **self.content(histories),
        }

    def count(self, rows):
        return len(rows)

    def digest_schema(self):
        return digest_fields(self.fields)

    def digest_rows(self, rows):
        return u64(len(rows)) + self.pack(rows)

    def content(self, histories):
        """`histories` has the batch, the ID and the rows of each."""
        return {
            **({} if self.name == "records" else {"name": self.name}),
            "fields": self.fields,
            "columns": list(self.names),
            "rows": [[batch, *map(as_json, row)] for batch, _, rows in histories for row in rows],
            "empty": sorted([batch, id_] for batch, id_, rows in histories
                            if not rows and self.key is not None),
        }


class TablesRun(Run):
    def append(self, writer, id_, rows, stepwise=False):
        """`rows` has a list for each table."""
        tables = list(zip(self.log.tables, rows, strict=True))
        self._step(writer, "append_tables", id=id_ % 2**64, stepwise=stepwise,
                   tables=[table.pack(part).hex() for table, part in tables])
        self._finish(writer, id_, [table.stored(part) for table, part in tables])

    def append_each(self, writer, rows):
        """To the first table."""
        first, *others = self.log.tables
        self._step(writer, "append_each", records=first.pack(rows).hex())
        for row in first.stored(rows):
            id_ = 0 if first.key is None else row[first.key]
            self._finish(writer, id_, [[row]] + [[] for _ in others])

    def _finish(self, writer, id_, rows):
        self._block(writer).histories.append((0 if self.log.key is None else id_ % 2**64, rows))


class Tables(Log):
    """A log of several tables. The rows of a history are a list for each."""

    run_type = TablesRun

    def __init__(self, tables, precision=(), **options):
        """`tables` has the fields by name. A name in `precision` may start with a table's."""
        super().__init__(next(iter(tables.values())), precision=precision, **options)
        self.tables = [Log(fields, name=name, precision=self._precision_of(name))
                       for name, fields in tables.items()]

    def _precision_of(self, table):
        own = {name.partition(".")[2]: bits for name, bits in self.precision.items()
               if name.partition(".")[0] == table}
        return self.precision | own

    def schemas(self):
        return [schema for table in self.tables for schema in table.schemas()]

    def kept_by_field(self):
        return {f"{table.name}.{name}": bits
                for table in self.tables for name, bits in table.kept_by_field().items()}

    def count(self, rows):
        return sum(map(len, rows))

    def digest_schema(self):
        return b"".join(string(table.name) + table.digest_schema() for table in self.tables)

    def digest_rows(self, rows):
        return b"".join(table.digest_rows(part) for table, part in zip(self.tables, rows))

    def content(self, histories):
        return {
            "tables": [{"name": table.name}
                       | table.content([(batch, id_, rows[at]) for batch, id_, rows in histories])
                       for at, table in enumerate(self.tables)],
            "lengths": [[batch, id_, *map(len, rows)]
                        for batch, id_, rows in histories if any(rows)],
        }
