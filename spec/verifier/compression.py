"""The payload of a compressed block: its chunks, their sequences, and the streams in those."""

import itertools
import math
from typing import Iterator

from .encoding import MIB, Cursor, Invalid, Refused, require
from .frames import PAYLOAD_LIMIT
from .schema import TEXT, Field, Schema

RAW, BY_COLUMNS, BY_ROWS = CODECS = range(3)
PLAIN, PLANES, DIFFERENCES, DICTIONARY, REPEATS = ENCODINGS = range(5)


def unzstd(data: bytes, size: int) -> bytes:
    try:
        import zstandard
    except ImportError:
        raise Refused("it is compressed, and this Python lacks the module zstandard: install it "
                      "with pip, or as Debian's python3-zstandard") from None
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    decoded, at = bytearray(), 0
    while at < len(data):
        frame = decompressor.decompressobj()
        while not frame.eof:
            # A little at a time, since 4 bytes can stand for 128 KiB.
            piece = data[at:at + 512]
            require(len(piece) > 0, "its Zstandard data ends inside a frame")
            try:
                decoded += frame.decompress(piece)
            except zstandard.ZstdError as error:
                raise Invalid(f"its Zstandard data does not decode: {error}") from None
            require(len(decoded) <= size, "its Zstandard data decodes to too many bytes")
            at += len(piece) - len(frame.unused_data)
    require(len(decoded) == size, "its Zstandard data decodes to too few bytes")
    return bytes(decoded)


def read_stream(cursor: Cursor, size: int) -> bytes:
    data = cursor.take(cursor.unsigned(4))
    if len(data) == size:
        return data
    require(0 < len(data) < size, "a stream has a bad size")
    return data * size if len(data) == 1 else unzstd(data, size)


def split(data: bytes, width: int) -> Iterator[bytes]:
    return (data[at:at + width] for at in range(0, len(data), width))


def add_up(differences: bytes, width: int) -> bytes:
    folded = (int.from_bytes(value, "little") for value in split(differences, width))
    sums = itertools.accumulate(-(z + 1) // 2 if z % 2 else z // 2 for z in folded)
    return b"".join((value % 256**width).to_bytes(width, "little") for value in sums)


def read_planes(cursor: Cursor, count: int, width: int) -> bytes:
    values = bytearray(count * width)
    for plane in range(width):
        values[plane::width] = read_stream(cursor, count)
    return bytes(values)


def read_dictionary(cursor: Cursor, count: int, width: int) -> bytes:
    known = [cursor.take(width) for _ in range(cursor.unsigned(1))]
    indices = read_stream(cursor, count)
    left_out = sum(index >= len(known) for index in indices)
    others = split(read_sequence(cursor, left_out, width, DICTIONARY), width)
    return b"".join(known[index] if index < len(known) else next(others) for index in indices)


def read_repeats(cursor: Cursor, count: int, width: int) -> bytes:
    bits = [byte >> at & 1 for byte in read_stream(cursor, (count + 7) // 8) for at in range(8)]
    require(bits[0] == 1, "its first value is a repeat")
    require(not any(bits[count:]), "it has a bit set past its last value")
    fresh = list(split(read_sequence(cursor, sum(bits), width, REPEATS), width))
    return b"".join(fresh[seen - 1] for seen in itertools.accumulate(bits[:count]))


def read_sequence(cursor: Cursor, count: int, width: int, below: int = len(ENCODINGS)) -> bytes:
    """`count` values of `width` bytes, joined. The encoding must be less than `below`."""
    if count == 0:
        return b""
    encoding = cursor.unsigned(1)
    require(encoding < below, f"a sequence has encoding {encoding} where it may not")
    if encoding == PLAIN:
        return read_stream(cursor, count * width)
    if encoding == PLANES:
        return read_planes(cursor, count, width)
    if encoding == DIFFERENCES:
        return add_up(read_sequence(cursor, count, width, DIFFERENCES), width)
    if encoding == DICTIONARY:
        return read_dictionary(cursor, count, width)
    return read_repeats(cursor, count, width)


def chunk_shapes(fields: list[Field]) -> list[tuple[int, int]]:
    """For each chunk, how many values it holds of each record, and their width."""
    shapes: list[tuple[int, int]] = []
    for field in fields:
        elements = math.prod(field.shape)
        width = field.size() // elements
        if field.members:
            shapes += chunk_shapes(field.members) * elements
        elif field.type == TEXT:
            shapes.append((field.size(), 1))
        else:
            shapes += [(elements, width)] if elements > 16 else [(1, width)] * elements
    return shapes


def read_chunks(cursor: Cursor, records: int, schema: Schema) -> bytes:
    shapes = chunk_shapes(schema.fields)
    sizes = [cursor.unsigned(4) for _ in shapes]
    pieces = []
    for size, (values, width) in zip(sizes, shapes):
        chunk = Cursor(cursor.take(size))
        pieces.append(split(read_sequence(chunk, records * values, width), values * width))
        require(chunk.at == size, "a chunk goes on past its sequence")
    return b"".join(map(b"".join, zip(*pieces)))


def decode(payload: bytes, codec: int, records: int, schema: Schema, tables: int = 1) -> bytes:
    """The records and the trailer, as a raw block has them. `payload` may be the section of one of
    several `tables`."""
    if codec == RAW:
        return payload
    cursor = Cursor(payload)
    trailer_bytes = cursor.unsigned()
    size = records * schema.record_bytes + trailer_bytes
    require(size <= min(16 * MIB // tables + 64 * len(payload), PAYLOAD_LIMIT),
            "it decodes to more than its payload may")
    if codec == BY_ROWS:
        return read_stream(cursor, size)
    return read_chunks(cursor, records, schema) + read_stream(cursor, trailer_bytes)
