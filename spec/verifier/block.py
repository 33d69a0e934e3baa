"""Blocks: their parts, their payloads, and whether their summaries are true."""

import itertools
import struct
from typing import Iterator

from .compression import CODECS, RAW, decode
from .encoding import U64_MAX, Cursor, Refused, require
from .frames import BLOCK, Frame, Frames
from .header import Header
from .schema import Schema
from .summary import Counts, check_one_block, encode_bounds, read_summary


def codecs(header: Header) -> range:
    return CODECS if header.compression else CODECS[:1]


class Part:
    """The header of one frame of a block."""

    def __init__(self, frame: Frame, header: Header) -> None:
        cursor = Cursor(frame.fields)
        self.number, self.next, self.total, record_type, self.codec = struct.unpack(
            "<3Q2I", cursor.take(32))
        if record_type or self.codec not in ([RAW] if header.several else codecs(header)):
            raise Refused(f"a block has record type {record_type} and codec {self.codec}")
        self.summary = read_summary(cursor, header)
        raw = not header.compression if header.several else self.codec == RAW
        check_one_block(self.summary, self.total, header, raw)
        require(self.summary.first == (frame.writer, frame.sequence),
                "its summary is that of another block")


def join_parts(frames: Frames, frame: Frame, header: Header) -> bytes:
    first = part = Part(frame, header)
    payloads: list[bytes] = []
    left = first.total
    while True:
        require((part.number, part.total, part.codec, part.summary)
                == (len(payloads), first.total, first.codec, first.summary), "its parts disagree")
        require(frame.payload_bytes > 0 or part.next == 0, "a part is empty")
        left -= frame.payload_bytes
        require(left >= 0 and (left == 0) == (part.next == 0), "its parts do not add up")
        payloads.append(frame.payload())
        if part.next == 0:
            return b"".join(payloads)
        frame = frames.expect(part.next, BLOCK, frame.run)
        part = Part(frame, header)


def read_lengths(cursor: Cursor, histories: int, counts: Counts) -> list[int]:
    lengths: list[int] = []
    while len(lengths) < histories:
        length, repeat = cursor.varint(), cursor.varint()
        require(1 <= repeat <= histories - len(lengths), "it has a bad length")
        lengths += [length] * repeat
    require(sum(lengths) == counts.records, "its lengths do not add up to its records")
    require(histories - lengths.count(0) == counts.with_records,
            "it has a wrong number of lengths of 0")
    return lengths


def read_ids(cursor: Cursor, wanted: int) -> list[int]:
    ids: list[int] = []
    while len(ids) < wanted:
        first, count = cursor.varint() + (ids[-1] if ids else 0), cursor.varint()
        require(1 <= count <= wanted - len(ids), "it has a bad run of IDs")
        stride = cursor.varint() if count > 1 else 0
        ids += [first + stride * step for step in range(count)]
        require(ids[-1] <= U64_MAX, "an ID is past 2^64 - 1")
    return ids


class Section:
    """One table's records in a block. It has a length for each of the block's listed histories."""

    def __init__(self, schema: Schema, records: bytes, lengths: list[int]) -> None:
        self.schema, self.records, self.lengths = schema, records, lengths
        self.rows = list(schema.record.iter_unpack(records))
        self.keys = [0 if schema.key is None else row[schema.key] & U64_MAX for row in self.rows]
        self.starts = list(itertools.accumulate(lengths, initial=0))[:-1]

    def histories(self) -> Iterator[tuple[int, bytes]]:
        size = self.schema.record_bytes
        for start, length in zip(self.starts, self.lengths):
            yield length, self.records[start * size:(start + length) * size]


class Block:
    """The intact block whose part 0 is `frame`."""

    def __init__(self, frames: Frames, frame: Frame, header: Header) -> None:
        self.header = header
        part = Part(frame, header)
        self.summary, self.size = part.summary, part.total
        self.batch = self.summary.batches[0]
        self.sections: list[Section] = []
        # The IDs of the histories that have lengths, or zeros without a key; and of the others.
        self._listed: list[int] = []
        self._unlisted: list[int] = []
        payload = join_parts(frames, frame, header)
        if header.several:
            cursor = Cursor(payload)
            self._read_tables(cursor)
        else:
            records = self.summary.counts.records
            cursor = Cursor(decode(payload, part.codec, records, header.schemas[0]))
            self._read_only_table(cursor)
        require(cursor.at == len(cursor.data), "its payload goes on past its end")

    def _read_only_table(self, cursor: Cursor) -> None:
        [schema], [counts] = self.header.schemas, self.summary.tables
        records = cursor.take(counts.records * schema.record_bytes)
        lengths = ([1] * counts.records if counts.with_records == counts.records
                   else read_lengths(cursor, counts.with_records, counts))
        self.sections = [section] = [Section(schema, records, lengths)]
        self._listed = [section.keys[start] for start in section.starts]
        self._unlisted = read_ids(cursor, counts.empty)

    def _read_tables(self, cursor: Cursor) -> None:
        header, first = self.header, self.summary.counts
        listed = cursor.unsigned()
        require(listed <= min(1 << 20, first.histories)
                and (not header.keyed or listed == first.histories - first.unnamed),
                "it lists a wrong number of histories")
        forms = [(cursor.unsigned(4), cursor.unsigned(4)) for _ in header.schemas]
        for codec, _ in forms:
            if codec not in codecs(header):
                raise Refused(f"a section has codec {codec}")
        for (codec, size), schema, counts in zip(forms, header.schemas, self.summary.tables):
            section = Cursor(decode(cursor.take(size), codec, counts.records, schema, len(forms)))
            records = section.take(counts.records * schema.record_bytes)
            self.sections.append(Section(schema, records, read_lengths(section, listed, counts)))
            require(section.at == len(section.data), "a section goes on past its lengths")
        self._listed = read_ids(cursor, listed) if header.keyed else [0] * listed

    def ids(self) -> list[int]:
        """Those of all its histories, empty ones included, in ascending order."""
        return sorted(self._listed + self._unlisted) if self.header.keyed else []

    def empty_ids(self, section: Section) -> list[int]:
        """Those of the histories that have no record in that section."""
        listed = [id_ for id_, length in zip(self._listed, section.lengths) if not length]
        return listed + self._unlisted if self.header.keyed else []

    def histories(self) -> Iterator[tuple[int, list[tuple[int, bytes]]]]:
        """Of each history that has records: its ID, and its length and records in each table."""
        for id_, *tables in zip(self._listed, *(section.histories() for section in self.sections)):
            if any(length for length, _ in tables):
                yield id_, tables

    def verify(self) -> None:
        """Checks what only a verifier must."""
        summary = self.summary
        require(self._listed == sorted(self._listed), "its histories do not ascend")
        for section in self.sections:
            require(section.keys == [id_ for id_, length in zip(self._listed, section.lengths)
                                     for _ in range(length)],
                    "a record's key is not its history's ID")
            require(all(row[at] <= 1 for row in section.rows for at in section.schema.booleans),
                    "a boolean is neither 0 nor 1")
        columns = [[row[at] for row in section.rows]
                   for section in self.sections for at in section.schema.bounded]
        require(summary.bounds == encode_bounds(self.header, columns, columns),
                "a min or a max is untrue")
        ids = self.ids()
        require(summary.ids == ((ids[0], ids[-1]) if ids else (U64_MAX, 0)),
                "its range of IDs is untrue")
        require(summary.admits(ids), "its residues exclude one of its IDs")
        require(not summary.regular or all(b - a == summary.stride for a, b in zip(ids, ids[1:])),
                "its IDs are not one stride apart")
