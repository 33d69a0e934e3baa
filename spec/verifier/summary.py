"""Summaries, and the index entries that hold them."""

import math
import struct
from dataclasses import dataclass, field
from typing import Iterable, NamedTuple, Sequence

from .encoding import GIB, MIB, U64_MAX, Cursor, require
from .frames import BLOCK, INDEX, PAYLOAD_LIMIT, Frame
from .header import Header
from .id_list import split_lists
from .schema import Schema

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

    counts: Counts
    batches: tuple[int, int]
    first: Place
    last: Place
    ids: tuple[int, int]
    stride: int
    residues: tuple[int, int]
    regular: bool
    bounds: bytes

    def admits(self, ids: Iterable[int]) -> bool:
        return all(self.residues[0] <= id_ % self.stride <= self.residues[1] for id_ in ids)


def read_summary(cursor: Cursor, schema: Schema) -> Summary:
    v = struct.unpack("<17Q", cursor.take(136))
    summary = Summary(Counts(*v[:5]), (v[5], v[6]), (v[7], v[8]), (v[9], v[10]), (v[11], v[12]),
                      v[13], (v[14], v[15]), bool(v[16] & 1), cursor.take(16 * len(schema.bounded)))
    counts = summary.counts
    require(counts.blocks >= 1 and 0 <= counts.with_records <= counts.records
            and summary.batches[0] <= summary.batches[1]
            and summary.first <= summary.last and min(summary.first[1], summary.last[1]) >= 1
            and summary.residues[0] <= summary.residues[1] < summary.stride,
            "a summary contradicts itself")
    return summary


def check_one_block(summary: Summary, payload_bytes: int, schema: Schema, raw: bool) -> None:
    """`raw` is whether the block is known not to be compressed."""
    counts = summary.counts
    require(counts.blocks == 1 and summary.batches[0] == summary.batches[1]
            and summary.first == summary.last, "a summary is not that of one block")
    require(counts.records * schema.record_bytes <= (min(payload_bytes, GIB) if raw else GIB)
            and payload_bytes <= PAYLOAD_LIMIT
            and counts.empty <= (0 if schema.key is None else 1 << 20),
            "a block's counts are impossible")
    steps = counts.histories - counts.unnamed - 1
    require(not summary.regular or 0 <= summary.ids[1] - summary.ids[0] == steps * summary.stride,
            "a block's IDs cannot be one stride apart")


def encode_bounds(schema: Schema, mins: Iterable[Sequence[float]],
                  maxes: Iterable[Sequence[float]]) -> bytes:
    """The least of each column of `mins` and the greatest of each of `maxes`."""
    def order(value: float) -> tuple[float, float]:
        return value, math.copysign(1, value)

    encoded = []
    for code, lows, highs in zip(schema.bound_codes, mins, maxes):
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
    summary = read_summary(cursor, header.schema)
    if kind == BLOCK:
        check_one_block(summary, size, header.schema, raw=not header.compression)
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

    layout = "<" + "".join(code * 2 for code in header.schema.bound_codes)
    bounds = list(zip(*(struct.unpack(layout, summary.bounds) for summary in below)))
    stated = parent.summary
    require(size == parent.size
            and stated.counts == tuple(map(sum, zip(*(summary.counts for summary in below))))
            and stated.batches == (min(s.batches[0] for s in below),
                                   max(s.batches[1] for s in below))
            and stated.ids == (min(s.ids[0] for s in below), max(s.ids[1] for s in below))
            and (stated.first, stated.last) == (below[0].first, below[-1].last)
            and stated.bounds == encode_bounds(header.schema, bounds[0::2], bounds[1::2]),
            "it differs from its entry")
    for entry, id_list in zip(entries, split_lists(frame.fields[8:], len(entries))):
        require(entry.kind == BLOCK or not id_list, "it has an ID list for an index frame")
        entry.above, entry.id_list = parent.above + [parent], id_list
    return entries
