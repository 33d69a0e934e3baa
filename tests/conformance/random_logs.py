"""Seeded random logs of one to three runs, as models."""

import math
import random
import struct

from model import CODES, FLOATS, Log, Tables, columns, field_name, u64

ODD_FLOATS = [0.0, -0.0, math.nan, math.inf, -math.inf, 2.0**-149]


class RandomLog:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.log = self.new_log()
        self.odd_floats = self.random.choice([0, 0.1, 0.5, 1])
        self.shuffled = self.one_in(3)
        self.stride = self.random.randrange(5)
        self.id = self.random.choice([0, 0, 2**63 - 40, 2**64 - 40])
        for _ in range(self.random.randint(1, 3)):
            self.add_run()

    def one_in(self, odds):
        return self.random.randrange(odds) == 0

    def new_log(self):
        fields = self.schema()
        keyed = any(item.get("key") for item in fields)
        return Log(fields, not self.one_in(8), keyed or self.one_in(2), **self.features(fields))

    def features(self, fields):
        return {}

    def fields(self, depth):
        fields = []
        for at in range(self.random.randint(1, 4)):
            kind = self.random.choice([*CODES, "text"] + ["structure"] * (depth < 2))
            item = {"name": f"f{at}", "type": kind}
            if self.one_in(3):
                item["unit"] = "cm"
            if self.one_in(4):
                item["shape"] = self.random.choices([1, 2, 3], k=self.random.randint(1, 2))
            if kind == "structure":
                item["members"] = self.fields(depth + 1)
            elif kind == "text":
                item["length"] = self.random.randint(1, 9)
            elif "int" in kind and self.one_in(4):
                item["enumerators"] = [["on", 1], ["off", 0]]
            fields.append(item)
        return fields

    def schema(self):
        fields = self.fields(0)
        if self.one_in(25):
            fields.append({"name": "wide", "type": "int16", "shape": [260]})
        if not self.one_in(4):
            key = {"name": "id", "type": self.random.choice(["int64", "uint64"]), "key": True}
            fields.insert(self.random.randint(0, len(fields)), key)
        return fields

    def attributes(self):
        values = [["int64", -7], ["uint64", self.random.getrandbits(64)], ["float64", 0.25],
                  ["text", "é" * self.random.randrange(3000)],
                  ["bytes", {"hex": self.random.randbytes(self.random.randrange(4)).hex()}]]
        names = self.random.sample(["a", "b", "Z", "é"], self.random.randrange(3))
        return [[name, *self.random.choice(values)] for name in names]

    def value(self, column, id_):
        kind = column["type"]
        if kind == "text":
            return self.random.randbytes(self.random.randint(0, column["length"]))
        if kind == "boolean":
            return self.random.randrange(2)
        if kind.startswith("float"):
            if self.random.random() < self.odd_floats:
                return self.random.choice(ODD_FLOATS)
            return self.random.randint(-2**15, 2**15) / 64
        bits = id_.to_bytes(8, "little") if column.get("key") else self.random.randbytes(8)
        return struct.unpack_from("<" + CODES[kind], bits)[0]

    def row(self, id_):
        return [self.value(column, id_) for column in self.log.columns]

    def next_id(self):
        if self.shuffled:
            return self.random.getrandbits(self.random.randint(1, 64))
        self.id = (self.id + self.stride) % 2**64
        return self.id

    def append_some(self, run, writer):
        past_an_extent = 1 + 20000 // max(self.log.record.size, 8)
        if self.one_in(8):
            run.append_unnamed(writer, self.random.randint(1, 1000))
        elif not self.log.grouping_known or self.one_in(2):
            count = self.random.randrange(past_an_extent if self.one_in(40) else 8)
            run.append_each(writer, [self.row(self.next_id()) for _ in range(count)])
        else:
            for _ in range(self.random.randint(1, 6)):
                id_ = self.next_id()
                count = past_an_extent if self.one_in(200) else self.random.randrange(4)
                run.append(writer, id_, [self.row(id_) for _ in range(count)])

    def rollback(self):
        """A batch to keep, or None. The writers of a closed run ended their last batch too."""
        if not self.log.runs or self.one_in(2):
            return None
        last = self.log.runs[-1]
        ended = last.resume_batch() + last.closed
        return self.random.randrange(ended) if ended else None

    def add_run(self):
        threads = self.random.randint(1, 3)
        run = self.log.open(threads=threads, attributes=self.attributes(),
                            block_bytes=4096 << self.random.randrange(4),
                            extent_bytes=4096 * self.random.randint(4, 9),
                            rollback_to_batch=self.rollback())
        for _ in range(self.random.randrange(100 if self.one_in(10) else 20)):
            writer = self.random.randrange(threads)
            self.append_some(run, writer)
            if self.one_in(3):
                run.flush(writer)
            elif self.one_in(6):
                run.sync(writer)
            elif self.one_in(3):
                run.set_batch(writer, run.batches[writer] + self.random.randint(1, 2))
        if not self.one_in(3):
            run.close(self.attributes())


class CompactLog(RandomLog):
    """With compression, precision or both. Each column follows a pattern of its own, so that the
    library finds a use for every encoding."""

    def features(self, fields):
        self.patterns = [self.pattern(column) for _, column in columns(fields)]
        floats = [field_name(name) for name, column in columns(fields) if column["type"] in FLOATS]
        names = sorted({"", *floats, *(name.partition(".")[0] for name in floats)})
        chosen = [name for name in names if floats and self.one_in(2)]
        return {"compression": self.random.choice(["fast", "small"] * 2 + ["none"] * bool(chosen)),
                "precision": {name: self.random.randint(1, self.random.choice([23, 52]))
                              for name in chosen}}

    def schema(self):
        """Now and then with an array on either side of the most that has a chunk per element."""
        fields = super().schema()
        if self.one_in(3):
            fields.append({"name": "bins", "type": self.random.choice(list(CODES)),
                           "shape": self.random.choice([[16], [17], [4, 4], [3, 6]])})
        return fields

    def value(self, column, id_):
        kind = column["type"]
        if kind not in FLOATS:
            return super().value(column, id_)
        if self.random.random() < self.odd_floats / 4:
            bits, least = FLOATS[kind]
            greatest = math.ldexp(2 - 2.0**-bits, 1 - least)
            tie = 1 + self.random.choice([1, 3]) * 2.0**-self.random.randint(2, bits)
            subnormal = math.ldexp(1 - 2.0**-bits, least)
            return self.random.choice([*ODD_FLOATS, greatest, -greatest, tie, -tie, subnormal])
        return struct.unpack(CODES[kind], struct.pack(CODES[kind], self.random.gauss(0, 100)))[0]

    def pattern(self, column):
        """The values of a column, without end."""
        few = [self.value(column, 0) for _ in range(self.random.choice([1, 3, 40]))]
        repeats, common = self.random.choice([0, 0, 0.8]), self.random.choice([0, 0, 0.7, 1])
        rises = "int" in column["type"] and self.one_in(3)
        value = few[0]
        while True:
            yield value
            if self.random.random() < repeats:
                continue
            if rises:
                code = "<" + CODES[column["type"]]
                value = struct.unpack_from(code, u64(value + self.random.randint(-1, 5)))[0]
            elif self.random.random() < common:
                value = self.random.choice(few)
            else:
                value = self.value(column, 0)

    def row(self, id_):
        return [self.value(column, id_) if column.get("key") else next(pattern)
                for column, pattern in zip(self.log.columns, self.patterns)]

    def add_run(self):
        self.long_appends = 2
        super().add_run()

    def append_some(self, run, writer):
        if self.long_appends and self.one_in(3):
            self.long_appends -= 1
            count = self.random.randint(1, 1 + 4000 // max(len(self.log.columns), 8))
            run.append_each(writer, [self.row(self.next_id()) for _ in range(count)])
        else:
            super().append_some(run, writer)


class RandomTables(RandomLog):
    """Of several tables, of which some seldom or never get a record."""

    def new_log(self):
        keyed, tables = not self.one_in(3), {}
        for at in range(self.random.choice([2, 2, 3, 3, 5, 12])):
            tables[f"t{at}"] = fields = self.fields(0)
            if keyed:
                key = {"name": f"id{at}", "type": self.random.choice(["int64", "uint64"])}
                fields.insert(self.random.randint(0, len(fields)), key | {"key": True})
        self.filled = [self.random.choice([0, 0.1, 0.7, 0.7, 1, 1]) for _ in tables]
        floats = [(table, field_name(name)) for table, fields in tables.items()
                  for name, column in columns(fields) if column["type"] in FLOATS]
        names = sorted({name for table, item in floats for name in ("", table, f"{table}.{item}")})
        chosen = [name for name in names if self.one_in(3)] if self.one_in(2) else []
        return Tables(tables, histories_known=not self.one_in(8),
                      compression=self.random.choice(["none", "fast", "small"]),
                      precision={name: self.random.randint(1, 16) for name in chosen})

    def attributes(self):
        kind, numbers = self.random.choice([("int64[]", [-1, 2**62]), ("uint64[]", [2**64 - 1]),
                                            ("float64[]", [0.1, -0.0, 2.0]), ("float64[]", [])])
        return super().attributes() + [["groups", kind, numbers]] * self.one_in(3)

    def rows(self, table, id_, count):
        """Of few different values, so that they compress."""
        few = [[self.value(column, id_) for column in table.columns] for _ in range(min(count, 3))]
        return [self.random.choice(few) for _ in range(count)]

    def append_some(self, run, writer):
        if self.one_in(8):
            run.append_unnamed(writer, self.random.randint(1, 1000))
        elif self.one_in(6):
            run.append_each(writer, [self.row(self.next_id()) for _ in range(3)])
        else:
            for _ in range(self.random.randint(1, 6)):
                id_ = self.next_id()
                rows = [self.rows(table, id_, self.length(table) * (self.random.random() < filled))
                        for table, filled in zip(self.log.tables, self.filled)]
                run.append(writer, id_, rows, stepwise=self.one_in(3))

    def length(self, table):
        if self.one_in(400):
            return 1 + 20000 // max(table.record.size, 8)
        return self.random.randint(1, 60 if self.one_in(30) else 2)


def random_log(seed):
    return RandomLog(seed).log


def compact_log(seed):
    return CompactLog(seed).log


def tables_log(seed):
    return RandomTables(seed).log
