"""Frames, the scan for them, and the payloads that describe a run."""

import struct
from dataclasses import dataclass
from typing import Iterator

from .encoding import GIB, MIB, PAGE, Cursor, File, Invalid, Refused, checksum, pad, require
from .header import Header

FRAME_MAGIC = b"\x89HLFRAME"
BLOCK, INDEX, MARKER, RUN_START, FOOTER = KINDS = range(1, 6)
PAYLOAD_LIMIT = GIB + MIB


@dataclass
class Frame:
    """An intact frame header."""

    file: File
    offset: int
    header_bytes: int
    kind: int
    flags: int
    payload_bytes: int
    payload_checksum: int
    run: int
    writer: int
    sequence: int
    synced: int
    fields: bytes

    @property
    def end(self) -> int:
        return self.offset + pad(self.header_bytes + self.payload_bytes)

    def payload(self) -> bytes:
        start = self.offset + self.header_bytes
        padded = self.file.read(start, self.end - start)
        require(checksum(padded) == self.payload_checksum, "its payload's checksum fails")
        return padded[:self.payload_bytes]


class Frames:
    def __init__(self, file: File, header: Header) -> None:
        self.file = file
        self.file_id = header.file_id
        self.first = 2 * header.size + 2 * PAGE

    def at(self, offset: int) -> Frame:
        require(offset >= self.first and offset % PAGE == 0, "no frame can start there")
        magic, stated, size = struct.unpack("<8sQI", self.file.read(offset, 20))
        require(magic == FRAME_MAGIC and 104 <= size <= 65536, "no frame starts there")
        data = self.file.read(offset, size)
        require(checksum(data[16:]) == stated, "its header's checksum fails")
        kind, flags, file_id, own, *numbers = struct.unpack_from("<HH16s7Q", data, 20)
        payload_bytes, payload_checksum, run, writer, sequence, synced = numbers
        require(file_id == self.file_id and own in (0, offset), "its frame belongs elsewhere")
        require(payload_bytes <= PAYLOAD_LIMIT, "its payload is past the limit")
        return Frame(self.file, offset, size, kind, flags, payload_bytes, payload_checksum,
                     run, writer, sequence, synced, data[104:])

    def expect(self, offset: int, kind: int, run: int) -> Frame:
        frame = self.at(offset)
        require((frame.kind, frame.run) == (kind, run), "its frame is of another kind or run")
        return frame

    def scan(self, start: int, end: int) -> Iterator[Frame]:
        """The frames of known kinds that start in this range."""
        offset = max(pad(start), self.first)
        while offset < end:
            try:
                frame = self.at(offset)
            except Invalid:
                offset += PAGE
                continue
            if frame.kind in KINDS:
                yield frame
            elif frame.flags & 1:
                raise Refused(f"it has a required frame of kind {frame.kind}")
            offset = frame.end


class Description:
    def __init__(self, cursor: Cursor) -> None:
        ranks, threads, _, extent, _, self.first_batch, flags = struct.unpack(
            "<7Q", cursor.take(56))
        self.writers = ranks * threads
        require(0 < self.writers < 1 << 32, "it has a bad number of writers")
        require(0 < extent <= GIB and extent % PAGE == 0, "it has a bad extent size")
        self.rollback = bool(flags & 1)
        require(self.first_batch > 0 or not self.rollback, "it rolls back to before batch 0")
        self.attributes = cursor.attributes()


class Footer:
    def __init__(self, frame: Frame) -> None:
        cursor = Cursor(frame.payload())
        self.offset = frame.offset
        ending, _, self.run_start, self.previous, _ = struct.unpack("<5Q", cursor.take(40))
        require(ending in (1, 2), "its run is neither closed nor recovered")
        require((self.previous == 0) == (frame.run == 0), "it has a bad link to the run before")
        require(self.previous < self.run_start < self.offset, "it points forwards")
        self.root = cursor.string()
        self.torn = list(struct.iter_unpack("<3Q", cursor.take(24 * cursor.unsigned())))
        self.description = Description(cursor)

    def lists_as_torn(self, writer: int, sequence: int) -> bool:
        return any(w == writer and first <= sequence <= last for w, first, last in self.torn)
