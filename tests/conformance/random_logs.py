"""Seeded random logs of one to three runs, as models."""

import math
import random
import struct

from model import CODES, Log

ODD_FLOATS = [0.0, -0.0, math.nan, math.inf, -math.inf, 2.0**-149]


class RandomLog:
    def __init__(self, seed):
        self.random = random.Random(seed)
        fields = self.schema()
        keyed = any(item.get("key") for item in fields)
        self.log = Log(fields, not self.one_in(8), keyed or self.one_in(2))
        self.odd_floats = self.random.choice([0, 0.1, 0.5, 1])
        self.shuffled = self.one_in(3)
        self.stride = self.random.randrange(5)
        self.id = self.random.choice([0, 0, 2**63 - 40, 2**64 - 40])
        for _ in range(self.random.randint(1, 3)):
            self.add_run()

    def one_in(self, odds):
        return self.random.randrange(odds) == 0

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


def random_log(seed):
    return RandomLog(seed).log
