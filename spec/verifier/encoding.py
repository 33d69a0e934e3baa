"""The conventions of the format, and the ways in which a file can fail them."""

import os
import struct
from typing import BinaryIO

import xxhash

PAGE = 4096
MIB = 1 << 20
GIB = 1 << 30
U64_MAX = (1 << 64) - 1

Attributes = dict[bytes, tuple[str, int | float | bytes]]
# The name and the `struct` format of each numeric type of attribute.
NUMBERS = {1: ("int64", "<q"), 2: ("uint64", "<Q"), 3: ("float64", "<d")}


class Invalid(Exception):
    """A structure is not intact."""


class Refused(Exception):
    """The file is not a log, or needs something that this reader does not know."""


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise Invalid(fault)


def pad(size: int, unit: int = PAGE) -> int:
    return -(-size // unit) * unit


def checksum(data: bytes) -> int:
    return xxhash.xxh3_64_intdigest(data)


def u64s(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


class File:
    """An open file, as long as it was when it was opened."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.size = stream.seek(0, os.SEEK_END)

    def read(self, offset: int, size: int) -> bytes:
        require(offset + size <= self.size, "the file ends before it does")
        self._stream.seek(offset)
        data = self._stream.read(size)
        require(len(data) == size, "the file has shrunk")
        return data

    def holds(self, offset: int, expected: bytes) -> bool:
        try:
            return self.read(offset, len(expected)) == expected
        except Invalid:
            return False


class Cursor:
    """Decodes bytes from the front, and raises `Invalid` at their end."""

    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data = data
        self.at = at

    def take(self, size: int) -> bytes:
        require(self.at + size <= len(self.data), "it ends too soon")
        self.at += size
        return self.data[self.at - size:self.at]

    def unsigned(self, size: int = 8) -> int:
        return int.from_bytes(self.take(size), "little")

    def string(self) -> bytes:
        return self.take(self.unsigned())

    def varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self.unsigned(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                require(value <= U64_MAX, "a varint is over 64 bits")
                return value
        raise Invalid("a varint is over 10 bytes")

    def attributes(self) -> Attributes:
        strings = {4: "text", 5: "bytes"}
        found: Attributes = {}
        start, previous = self.at, None
        for _ in range(self.unsigned()):
            name, kind, value = self.string(), self.unsigned(), self.string()
            require(self.at - start <= 16 * MIB, "its attributes are over 16 MiB")
            require(previous is None or previous < name, "its attributes' names do not ascend")
            previous = name
            if kind in NUMBERS:
                require(len(value) == 8, "a numeric attribute is not 8 bytes")
                found[name] = NUMBERS[kind][0], struct.unpack(NUMBERS[kind][1], value)[0]
            elif kind in strings:
                found[name] = strings[kind], value
        return found
