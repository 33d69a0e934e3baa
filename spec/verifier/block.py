"""Blocks: their parts, their payloads, and whether their summaries are true."""

import itertools
import struct
from typing import Iterator

from .compression import CODECS, RAW, decode
from .encoding import U64_MAX, Cursor, Refused, require
from .frames import BLOCK, Frame, Frames
from .header import Header
from .summary import check_one_block, encode_bounds, read_summary


class Part:
    """The header of one frame of a block."""

    def __init__(self, frame: Frame, header: Header) -> None:
        cursor = Cursor(frame.fields)
        self.number, self.next, self.total, record_type, self.codec = struct.unpack(
            "<3Q2I", cursor.take(32))
        if record_type or self.codec not in (CODECS if header.compression else [RAW]):
            raise Refused(f"a block has record type {record_type} and codec {self.codec}")
        self.summary = read_summary(cursor, header.schema)
        check_one_block(self.summary, self.total, header.schema, raw=self.codec == RAW)
        require(self.summary.first == (frame.writer, frame.sequence),
                "its summary is that of another block")


def join_parts(frames: Frames, frame: Frame, header: Header) -> bytes:
    first = part = Part(frame, header)
    payloads: list[bytes] = []
    left = first.total
    while True:
        require((part.number, part.total, part.codec, part.summary)
                == (len(payloads), first.total, first.codec, first.summary), "its parts disagree")
        require(frame.payload_bytes > 0 or part.number == part.next == 0, "a part is empty")
        left -= frame.payload_bytes
        require(left >= 0 and (left == 0) == (part.next == 0), "its parts do not add up")
        payloads.append(frame.payload())
        if part.next == 0:
            return b"".join(payloads)
        frame = frames.expect(part.next, BLOCK, frame.run)
        part = Part(frame, header)


def read_lengths(cursor: Cursor, histories: int, records: int) -> list[int]:
    if histories == records:
        return [1] * histories
    lengths: list[int] = []
    while len(lengths) < histories:
        length, repeat = cursor.varint(), cursor.varint()
        require(length >= 1 and 1 <= repeat <= histories - len(lengths), "it has a bad length")
        lengths += [length] * repeat
    require(sum(lengths) == records, "its lengths do not add up to its records")
    return lengths


def read_empty_ids(cursor: Cursor, wanted: int) -> list[int]:
    ids: list[int] = []
    while len(ids) < wanted:
        first, count = cursor.varint() + (ids[-1] if ids else 0), cursor.varint()
        require(1 <= count <= wanted - len(ids), "it has a bad run of empty IDs")
        stride = cursor.varint() if count > 1 else 0
        ids += [first + stride * step for step in range(count)]
        require(ids[-1] <= U64_MAX, "an empty ID is past 2^64 - 1")
    return ids


class Block:
    """The intact block whose part 0 is `frame`."""

    def __init__(self, frames: Frames, frame: Frame, header: Header) -> None:
        self.schema = schema = header.schema
        part = Part(frame, header)
        self.summary, self.size = part.summary, part.total
        self.batch = self.summary.batches[0]
        counts = self.summary.counts
        payload = join_parts(frames, frame, header)
        cursor = Cursor(decode(payload, part.codec, counts.records, schema))
        self.records = cursor.take(counts.records * schema.record_bytes)
        self.lengths = read_lengths(cursor, counts.with_records, counts.records)
        self.empty_ids = read_empty_ids(cursor, counts.empty)
        require(cursor.at == len(cursor.data), "its payload goes on past its end")

        self.rows = list(schema.record.iter_unpack(self.records))
        key = schema.key
        self.keys = [0 if key is None else row[key] & U64_MAX for row in self.rows]
        self.starts = list(itertools.accumulate(self.lengths, initial=0))[:-1]

    def ids(self) -> list[int]:
        """Those of all its histories, empty ones included, in ascending order."""
        if self.schema.key is None:
            return []
        return sorted([self.keys[start] for start in self.starts] + self.empty_ids)

    def histories(self) -> Iterator[tuple[int, int, bytes]]:
        """The ID, the length and the packed records of each history that has records."""
        size = self.schema.record_bytes
        for start, length in zip(self.starts, self.lengths):
            yield self.keys[start], length, self.records[start * size:(start + length) * size]

    def verify(self) -> None:
        """Checks what only a verifier must."""
        schema, summary = self.schema, self.summary
        require(self.keys == sorted(self.keys), "its histories do not ascend")
        require(all(self.keys[start] == self.keys[start + length - 1]
                    for start, length in zip(self.starts, self.lengths)),
                "the keys differ within a history")
        require(all(row[at] <= 1 for row in self.rows for at in schema.booleans),
                "a boolean is neither 0 nor 1")
        columns = [[row[at] for row in self.rows] for at in schema.bounded]
        require(summary.bounds == encode_bounds(schema, columns, columns),
                "a min or a max is untrue")
        ids = self.ids()
        require(summary.ids == ((ids[0], ids[-1]) if ids else (U64_MAX, 0)),
                "its range of IDs is untrue")
        require(summary.admits(ids), "its residues exclude one of its IDs")
        require(not summary.regular or all(b - a == summary.stride for a, b in zip(ids, ids[1:])),
                "its IDs are not one stride apart")
