"""The fields of a record, and its columns."""

import itertools
import math
import struct
from dataclasses import dataclass
from typing import Iterator

from .encoding import MIB, Cursor, require, u64s

INT64, UINT64, FLOAT32, FLOAT64, BOOLEAN, TEXT, STRUCTURE = 4, 8, 9, 10, 11, 12, 13
TYPE_NAMES = dict(enumerate(
    "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 boolean text structure"
    .split(), start=1))
# The `struct` code of each type of a fixed size.
CODES = dict(enumerate("bhiqBHIQfdB", start=1))


@dataclass
class Field:
    name: bytes
    unit: bytes
    type: int
    key: bool
    text_length: int
    shape: list[int]
    enumerators: dict[bytes, int]
    members: list["Field"]

    def size(self) -> int:
        element = struct.calcsize("<" + CODES.get(self.type, "")) + self.text_length
        return (element + sum(member.size() for member in self.members)) * math.prod(self.shape)


def leaves(fields: list[Field]) -> list[Field]:
    """The field of each column."""
    found: list[Field] = []
    for field in fields:
        found += (leaves(field.members) or [field]) * math.prod(field.shape)
    return found


def mantissa_bits(fields: list[Field]) -> list[int]:
    """Those of the type of each float field, nested ones included."""
    found: list[int] = []
    for field in fields:
        found += {FLOAT32: [23], FLOAT64: [52]}.get(field.type) or mantissa_bits(field.members)
    return found


def column_names(fields: list[Field], prefix: bytes = b"") -> Iterator[bytes]:
    for field in fields:
        for place in itertools.product(*map(range, field.shape)):
            name = prefix + field.name + b"".join(b"[%d]" % index for index in place)
            yield from column_names(field.members, name + b".") if field.members else [name]


def digest_encoding(fields: list[Field]) -> bytes:
    parts = [u64s(len(fields))]
    for field in fields:
        parts += [u64s(len(field.name)), field.name, u64s(UINT64 if field.key else field.type)]
        parts.append(u64s(field.text_length, len(field.shape), *field.shape))
        if field.members:
            parts.append(digest_encoding(field.members))
    return b"".join(parts)


class Schema:
    def __init__(self, cursor: Cursor) -> None:
        self._fields_left, self._enumerators_left = 4096, 32768
        self.fields = self._read_list(cursor, depth=1)
        self.record_bytes = sum(field.size() for field in self.fields)
        require(self.record_bytes <= MIB, "a record is over 1 MiB")
        self.columns = leaves(self.fields)
        self.record = struct.Struct(
            "<" + "".join(CODES.get(f.type, f"{f.text_length}s") for f in self.columns))
        keys = [at for at, field in enumerate(self.columns) if field.key]
        require(len(keys) <= 1, "the schema has two keys")
        self.key = keys[0] if keys else None
        self.booleans = [at for at, field in enumerate(self.columns) if field.type == BOOLEAN]
        self.bounded = [at for at, field in enumerate(self.columns) if field.type != TEXT][:256]
        # The `struct` code of each bounded column's min and max.
        self.bound_codes = ["qqqqQQQQddQ"[self.columns[at].type - 1] for at in self.bounded]

    def _read_list(self, cursor: Cursor, depth: int) -> list[Field]:
        count = cursor.unsigned()
        self._fields_left -= count
        require(count >= 1, "a field list is empty")
        require(self._fields_left >= 0 and depth <= 32, "the fields are too many or too deep")
        fields = [self._read_field(cursor, depth) for _ in range(count)]
        require(len({field.name for field in fields}) == count, "a field's name repeats")
        return fields

    def _read_field(self, cursor: Cursor, depth: int) -> Field:
        name, unit = cursor.string(), cursor.string()
        kind, flags, text_length, dimensions = (cursor.unsigned() for _ in range(4))
        require(1 <= len(name) <= 255 and len(unit) <= 255, "a name or a unit has a bad length")
        require(1 <= kind <= STRUCTURE, f"a field has type {kind}")
        require((text_length > 0) == (kind == TEXT), "a field has a bad text length")
        require(dimensions <= 32, "a field has over 32 dimensions")
        shape = [cursor.unsigned() for _ in range(dimensions)]
        require(0 not in shape, "a field has an extent of 0")
        key = bool(flags & 1)
        require(not key or (depth == 1 and not shape and kind in (INT64, UINT64)),
                "the key is not a top-level scalar of 64 bits")

        count = cursor.unsigned()
        self._enumerators_left -= count
        require(self._enumerators_left >= 0, "the schema has over 32768 enumerators")
        require(count == 0 or kind <= UINT64, "a field that is no integer has enumerators")
        enumerators = {cursor.string(): struct.unpack("<q", cursor.take(8))[0]
                       for _ in range(count)}
        require(len(enumerators) == count and all(1 <= len(n) <= 255 for n in enumerators),
                "an enumerator has a bad name")

        members = self._read_list(cursor, depth + 1) if kind == STRUCTURE else []
        return Field(name, unit, kind, key, text_length, shape, enumerators, members)
