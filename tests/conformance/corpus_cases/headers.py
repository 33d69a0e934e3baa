"""A file for each rule of the header. To be small, it is just the two copies."""

from forge import PAGE, Fields, checksum, field, sealed_header
from model import string, u64

from .common import case, found, named_case, tagged_blocks

BYTE, FLOAT, ID = field("n", 5), field("E", 9), field("id", 8, flags=1)


def fields(*items):
    return u64(len(items)) + b"".join(items)


def content(*items, flags=0, features=(), attributes=()):
    """The header from offset 48 on. `features` has names and settings."""
    return (u64(flags, len(features)) + b"".join(string(name) for name, _ in features)
            + fields(*items) + u64(len(attributes))
            + b"".join(string(name) + u64(1) + string(value) for name, value in attributes)
            + b"".join(string(settings) for _, settings in features))


def tables(*others, first=BYTE, **options):
    """`others` has a name and the only field of each."""
    settings = u64(1 + len(others)) + string("t") + b"".join(
        string(name) + fields(item) for name, item in others)
    return content(first, features=[("tables", settings)], **options)


def precision(*bits):
    return content(FLOAT, features=[("precision", bits)])


def enumerated(*names, kind=5):
    return content(field("n", kind, enumerators=[(name, 1) for name in names]))


WIDE = field("n", 5, shape=[256])
FAULTS = {
    "no-fields": ("no field", content()),
    "name-empty": ("a field without a name", content(field("", 5))),
    "name-long": ("a name of 256 bytes", content(field("n" * 256, 5))),
    "name-twice": ("two fields of one name", content(BYTE, BYTE)),
    "unit-long": ("a unit of 256 bytes", content(field("n", 5, unit="u" * 256))),
    "type-0": ("a field of type 0", content(field("n", 0))),
    "type-14": ("a field of type 14", content(field("n", 14))),
    "text-length": ("a number with a text length", content(field("n", 5, length=1))),
    "text-empty": ("a text of length 0", content(BYTE, field("t", 12))),
    "extent": ("an extent of 0", content(BYTE, field("a", 5, shape=[0]))),
    "dimensions": ("33 dimensions", content(field("n", 5, shape=[1] * 33))),
    "depth": ("33 levels of fields", content((field("s", 13) + u64(1)) * 32 + BYTE)),
    "record-size": ("a record over 1 MiB", content(field("t", 12, length=2**20 + 1))),
    "two-keys": ("two keys", content(ID, field("n", 8, flags=1))),
    "key-type": ("a key of 32 bits", content(field("id", 7, flags=1))),
    "key-array": ("an array as its key", content(field("id", 8, flags=1, shape=[1]))),
    "key-nested": ("a key in a structure", content(field("s", 13) + fields(ID))),
    "key-ungrouped": ("a key but no grouping", content(ID, flags=2)),
    "enumerator-type": ("an enumerator of a boolean", enumerated("on", kind=11)),
    "enumerator-twice": ("two enumerators of one name", enumerated("a", "a")),
    "enumerator-empty": ("an enumerator without a name", enumerated("")),
    "enumerator-long": ("an enumerator's name of 256 bytes", enumerated("a" * 256)),
    "attribute-order": ("attributes out of order",
                        content(BYTE, attributes=[("b", u64(1)), ("a", u64(1))])),
    "attribute-twice": ("two attributes of one name",
                        content(BYTE, attributes=[("a", u64(1))] * 2)),
    "attribute-size": ("a number of 9 bytes", content(BYTE, attributes=[("a", bytes(9))])),
    "feature-twice": ("a feature twice", content(BYTE, features=[("compression", b"\1")] * 2)),
    "precision-count": ("two precisions for one float", precision(7, 7)),
    "precision-0": ("a precision of 0", precision(0)),
    "precision-24": ("a precision of 24 for a float32", precision(24)),
    "one-table": ("the feature `tables` and one table", tables()),
    "65-tables": ("65 tables", tables(*[(f"t{at}", BYTE) for at in range(64)])),
    "table-name": ("a table's name that starts with a digit", tables(("9", BYTE))),
    "table-keys": ("a key in only one of two tables", tables(("u", ID))),
    "table-ungrouped": ("two tables but no grouping", tables(("u", BYTE), flags=2)),
    "table-columns": ("2049 bounded columns", tables(*[(f"t{at}", WIDE) for at in range(8)])),
    "size": ("a size of 2048", content(BYTE), 2048),
}


def two_copies(data, size=None):
    log, image = tagged_blocks(0)
    first = Fields(image.header[:48] + data)
    room = len(first) + -len(first) % PAGE
    first.put(16, size or room)
    image.header.put(16, room)
    copies = sealed_header(first).ljust(room, b"\0") + sealed_header(image.header)
    return copies, found(log, "damaged")


for name, (fault, *arguments) in FAULTS.items():
    named_case(f"invalid-header-{name}", f"""Under a good checksum, the first copy of the header has
               {fault}. The second serves, and the file ends there.""", two_copies, *arguments)


@case
def invalid_header_size_0():
    """The first copy of the header has a size of 0, and the checksum of no bytes. The second
    serves, and the file ends there."""
    data, expected = two_copies(content(BYTE))
    return data[:8] + checksum(b"") + u64(0) + data[24:], expected
