"""The start of a file: the two copies of the header, and the commit slots."""

import re
import struct
from typing import NamedTuple

from .encoding import MIB, PAGE, Attributes, Cursor, File, Invalid, Refused, checksum, require, u64s
from .schema import Schema, mantissa_bits

HEADER_MAGIC = b"\x89HLOG\r\n\x1a"
SLOT_MAGIC = b"\x89HLSLOT\n"
HEADER_LIMIT = 40 * MIB
FEATURES = b"compression", b"precision", b"tables"
TABLE_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_]{0,254}")
DEFAULT_NAME = b"records"


def refuse_other_versions(header: bytes) -> None:
    version, algorithm = struct.unpack_from("<II", header, 24)
    if version != 1:
        raise Refused(f"it has format version {version}")
    if algorithm != 1:
        raise Refused(f"it uses checksum algorithm {algorithm}")


def read_features(cursor: Cursor) -> list[bytes]:
    names: list[bytes] = []
    for _ in range(cursor.unsigned()):
        name = cursor.string()
        if name not in FEATURES:
            raise Refused(f"it requires the feature {repr(name[:255])[1:]}")
        require(name not in names, "a feature's name repeats")
        names.append(name)
    return names


def read_tables(settings: bytes, first: Schema) -> dict[bytes, Schema]:
    cursor = Cursor(settings)
    count = cursor.unsigned()
    require(2 <= count <= 64, f"it has {count} as its number of tables")
    tables = {cursor.string(): first}
    for _ in range(count - 1):
        name = cursor.string()
        tables[name] = Schema(cursor)
    require(len(tables) == count and all(map(TABLE_NAME.fullmatch, tables)),
            "a table has a bad name")
    require(len({schema.key is None for schema in tables.values()}) == 1,
            "only some of its tables have a key")
    require(sum(len(schema.bounded) for schema in tables.values()) <= 2048,
            "its tables have over 2048 bounded columns")
    return tables


def take_table_name(attributes: Attributes) -> bytes:
    """That of a log's only table. An attribute that gives it is removed."""
    kind, name = attributes.get(b"hlog.table", ("", b""))
    if kind != "text" or not isinstance(name, bytes) or not TABLE_NAME.fullmatch(name):
        return DEFAULT_NAME
    del attributes[b"hlog.table"]
    return name


class Header:
    """The intact copy at `offset`."""

    def __init__(self, file: File, offset: int) -> None:
        magic, stated, self.size = struct.unpack("<8sQQ", file.read(offset, 24))
        require(magic == HEADER_MAGIC, "it lacks the magic")
        require(0 < self.size <= HEADER_LIMIT and self.size % PAGE == 0, "it has a bad size")
        self.bytes = file.read(offset, self.size)
        require(checksum(self.bytes[16:]) == stated, "its checksum fails")
        refuse_other_versions(self.bytes)

        cursor = Cursor(self.bytes, 32)
        self.file_id = cursor.take(16)
        flags = cursor.unsigned()
        self.histories_known, self.grouping_known = not flags & 1, not flags & 2
        features = read_features(cursor)
        first = Schema(cursor)
        self.keyed = first.key is not None
        require(self.grouping_known or not self.keyed, "it has a key but no grouping")
        self.attributes = cursor.attributes()
        settings = {name: cursor.string() for name in features}
        self.compression = b"compression" in settings
        self.several = b"tables" in settings
        require(self.grouping_known or not self.several, "it has several tables but no grouping")
        self.tables = (read_tables(settings[b"tables"], first) if self.several
                       else {take_table_name(self.attributes): first})
        self.schemas = list(self.tables.values())
        # The `struct` code of the min and max of each bounded column of each table.
        self.bound_codes = [code for schema in self.schemas for code in schema.bound_codes]
        # The bits of mantissa that each float field has kept.
        self.precision = full = [bits for s in self.schemas for bits in mantissa_bits(s.fields)]
        if b"precision" in settings:
            self.precision = list(settings[b"precision"])
            require(len(self.precision) == len(full)
                    and all(1 <= kept <= most for kept, most in zip(self.precision, full)),
                    "its precision does not fit its float fields")


def find_header(file: File, damage: list[str]) -> Header:
    """Raises `Invalid` if the file is a log that has lost both copies."""
    try:
        header = Header(file, 0)
        if not file.holds(header.size, header.bytes):
            damage.append("the header's second copy differs from the first")
        return header
    except Invalid as fault:
        damage.append(f"the header's first copy: {fault}")
    for offset in range(PAGE, min(HEADER_LIMIT + 1, file.size), PAGE):
        if file.holds(offset + 16, u64s(offset)):
            try:
                return Header(file, offset)
            except Invalid:
                pass
    if not file.holds(0, HEADER_MAGIC):
        raise Refused("it is not an hlog file")
    if file.size >= 32:
        refuse_other_versions(file.read(0, 32))
    raise Invalid("no copy of the header is intact")


class Slot(NamedTuple):
    generation: int
    closed: int
    last_run: int
    run_start: int
    footer: int
    committed: int


def read_slot(file: File, header: Header, number: int) -> Slot:
    data = file.read(2 * header.size + number * PAGE, 512)
    magic, stated, file_id = struct.unpack_from("<8sQ16s", data)
    require(magic == SLOT_MAGIC and stated == checksum(data[16:]) and file_id == header.file_id,
            f"commit slot {number} is not intact")
    slot = Slot(*struct.unpack_from("<6Q", data, 32))
    require(slot.closed <= 1, f"commit slot {number} is neither open nor closed")
    return slot
