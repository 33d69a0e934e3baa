"""The start of a file: the two copies of the header, and the commit slots."""

import struct
from typing import NamedTuple

from .encoding import MIB, PAGE, Cursor, File, Invalid, Refused, checksum, require, u64s
from .schema import Schema, mantissa_bits

HEADER_MAGIC = b"\x89HLOG\r\n\x1a"
SLOT_MAGIC = b"\x89HLSLOT\n"
HEADER_LIMIT = 40 * MIB
FEATURES = b"compression", b"precision"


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
        self.schema = Schema(cursor)
        require(self.grouping_known or self.schema.key is None, "it has a key but no grouping")
        self.attributes = cursor.attributes()
        settings = {name: cursor.string() for name in features}
        self.compression = b"compression" in settings
        # The bits of mantissa that each float field has kept.
        self.precision = full = mantissa_bits(self.schema.fields)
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
    require(data[:32] == SLOT_MAGIC + u64s(checksum(data[16:])) + header.file_id,
            f"commit slot {number} is not intact")
    slot = Slot(*struct.unpack_from("<6Q", data, 32))
    require(slot.closed <= 1, f"commit slot {number} is neither open nor closed")
    return slot
