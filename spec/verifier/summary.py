"""Summaries, and the index entries that hold them."""

import math
import struct
from dataclasses import dataclass, field
from typing import Iterable, NamedTuple, Sequence

from .encoding import GIB, MIB, U64_MAX, Cursor, require
from .frames import BLOCK, INDEX, PAYLOAD_LIMIT, Frame
from .header import Header
from .id_list import split_lists

# A block's writer and sequence.
Place = tuple[int, int]
# The min and the max of a column that has no value, by `struct` code.
NO_BOUNDS = {"q": ((1 << 63) - 1, -1 << 63), "Q": (U64_MAX, 0), "d": (math.inf, -math.inf)}


class Counts(NamedTuple):
    blocks: int
    records: int
    histories: int
    empty: int
    unnamed: int

    @property
    def with_records(self) -> int:
        return self.histories - self.empty - self.unnamed


@dataclass
class Summary:
    """Two summaries are equal if their defined fields are."""

    tables: list[Counts]
    batches: tuple[int, int]
    first: Place
    last: Place
    ids: tuple[int, int]
    stride: int
    residues: tuple[int, int]
    regular: bool
    bounds: bytes  # Of all tables.

    @property
    def counts(self) -> Counts:
        """Those of the first table."""
        return self.tables[0]

    def admits(self, ids: Iterable[int]) -> bool:
        return all(self.residues[0] <= id_ % self.stride <= self.residues[1] for id_ in ids)


def read_summary(cursor: Cursor, header: Header) -> Summary:
    v = struct.unpack("<17Q", cursor.take(136))
    tables, bounds = [Counts(*v[:5])], cursor.take(16 * len(header.schemas[0].bounded))
    for schema in header.schemas[1:]:
        records, empty, unnamed = struct.unpack("<3Q", cursor.take(24))
        tables.append(tables[0]._replace(records=records, empty=empty, unnamed=unnamed))
        bounds += cursor.take(16 * len(schema.bounded))
    summary = Summary(tables, (v[5], v[6]), (v[7], v[8]), (v[9], v[10]), (v[11], v[12]),
                      v[13], (v[14], v[15]), bool(v[16] & 1), bounds)
    require(all(counts.blocks >= 1 and 0 <= counts.with_records <= counts.records
                for counts in tables)
            and (not header.keyed or len({counts.unnamed for counts in tables}) == 1)
            and summary.batches[0] <= summary.batches[1]
            and summary.first <= summary.last and min(summary.first[1], summary.last[1]) >= 1
            and summary.residues[0] <= summary.residues[1] < summary.stride,
            "a summary contradicts itself")
    return summary


def check_one_block(summary: Summary, payload_bytes: int, header: Header, raw: bool) -> None:
    """`raw` is whether the block is known not to be compressed."""
    require(summary.counts.blocks == 1 and summary.batches[0] == summary.batches[1]
            and summary.first == summary.last, "a summary is not that of one block")
    for counts, schema in zip(summary.tables, header.schemas):
        require(counts.records * schema.record_bytes <= (min(payload_bytes, GIB) if raw else GIB)
                and payload_bytes <= PAYLOAD_LIMIT
                and counts.empty <= (1 << 20 if header.keyed else 0),
                "a block's counts are impossible")
    steps = summary.counts.histories - summary.counts.unnamed - 1
    require(not summary.regular or 0 <= summary.ids[1] - summary.ids[0] == steps * summary.stride,
            "a block's IDs cannot be one stride apart")


def encode_bounds(header: Header, mins: Iterable[Sequence[float]],
                  maxes: Iterable[Sequence[float]]) -> bytes:
    """The least of each column of `mins` and the greatest of each of `maxes`."""
    def order(value: float) -> tuple[float, float]:
        return value, math.copysign(1, value)

    encoded = []
    for code, lows, highs in zip(header.bound_codes, mins, maxes):
        no_min, no_max = NO_BOUNDS[code]
        low = min((v for v in lows if not math.isnan(v)), key=order, default=no_min)
        high = max((v for v in highs if not math.isnan(v)), key=order, default=no_max)
        encoded.append(struct.pack(f"<2{code}", low, high))
    return b"".join(encoded)


@dataclass
class Entry:
    kind: int
    offset: int
    size: int
    summary: Summary
    # The entries through which the index leads to this one, from the root.
    above: list["Entry"] = field(default_factory=list)
    id_list: bytes = b""


def read_entry(data: bytes, header: Header) -> Entry:
    cursor = Cursor(data)
    kind, offset, size = (cursor.unsigned() for _ in range(3))
    require(kind in (BLOCK, INDEX), f"an entry has kind {kind}")
    summary = read_summary(cursor, header)
    if kind == BLOCK:
        check_one_block(summary, size, header, raw=not header.compression)
    return Entry(kind, offset, size, summary)


def read_index(frame: Frame, parent: Entry, header: Header) -> list[Entry]:
    """The entries of the index frame that `parent` points to."""
    step, size = Cursor(frame.fields).unsigned(), frame.payload_bytes
    require(len(parent.above) < 64, "it is over 64 frames deep")
    require(0 < step <= size <= MIB and size % step == 0, "it has a bad size")
    payload = frame.payload()
    entries = [read_entry(payload[at:at + step], header) for at in range(0, size, step)]
    below = [entry.summary for entry in entries]
    require(all(a.last < b.first for a, b in zip(below, below[1:])), "it is out of order")

    layout = "<" + "".join(code * 2 for code in header.bound_codes)
    bounds = list(zip(*(struct.unpack(layout, summary.bounds) for summary in below)))
    stated = parent.summary
    require(size == parent.size
            and all(counts == tuple(map(sum, zip(*(s.tables[at] for s in below))))
                    for at, counts in enumerate(stated.tables))
            and stated.batches == (min(s.batches[0] for s in below),
                                   max(s.batches[1] for s in below))
            and stated.ids == (min(s.ids[0] for s in below), max(s.ids[1] for s in below))
            and (stated.first, stated.last) == (below[0].first, below[-1].last)
            and stated.bounds == encode_bounds(header, bounds[0::2], bounds[1::2]),
            "it differs from its entry")
    for entry, id_list in zip(entries, split_lists(frame.fields[8:], len(entries))):
        require(entry.kind == BLOCK or not id_list, "it has an ID list for an index frame")
        entry.above, entry.id_list = parent.above + [parent], id_list
    return entries
