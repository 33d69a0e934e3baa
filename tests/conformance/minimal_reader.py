"""Takes the steps of "A minimal reader" in format.md, and no others."""

import json
import math
import struct
import sys
from pathlib import Path

from xxhash import xxh3_64_intdigest as checksum

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "spec"))

# The steps leave the field list to the rest of the spec.
from verifier.encoding import Cursor  # noqa: E402
from verifier.report import json_field, json_value  # noqa: E402
from verifier.schema import Schema, column_names  # noqa: E402


def check(holds, cause="a check fails"):
    if not holds:
        print(cause, file=sys.stderr)
        sys.exit(2)


def number(data, at, size=8):
    return int.from_bytes(data[at:at + size], "little")


def is_sealed(data, magic):
    return data[:8] == magic and number(data, 8) == checksum(data[16:])


def frame(file, offset, kind, run):
    """Its header and its payload."""
    h, n = number(file, offset + 16, 4), number(file, offset + 48)
    header = file[offset:offset + h]
    padded = file[offset + h:offset + math.ceil((h + n) / 4096) * 4096]
    check(is_sealed(header, b"\x89HLFRAME") and header[24:40] == file[32:48]
          and (number(header, 20, 2), number(header, 64)) == (kind, run)
          and number(header, 40) in (0, offset) and number(header, 56) == checksum(padded))
    return header, padded[:n]


def blocks(file, entry, run, cut):
    """The first frame's header and the joined payloads of each."""
    if not entry or number(entry, 64) >= cut:
        return
    first, payload = frame(file, number(entry, 8), number(entry, 0), run)
    if number(entry, 0) == 2:
        size = number(first, 104)
        for at in range(0, len(payload), size):
            yield from blocks(file, payload[at:at + size], run, cut)
        return
    check(number(first, 128) == 0, struct.unpack_from("<II", first, 128))
    header = first
    while number(header, 112):
        header, more = frame(file, number(header, 112), 1, run)
        payload += more
    yield first, payload


def read(file):
    check(file.startswith(b"\x89HLOG\r\n\x1a"))
    check(file[24:32] == struct.pack("<II", 1, 1), (number(file, 24, 4), number(file, 28, 4)))
    size, flags = number(file, 16), number(file, 48)
    check(is_sealed(file[:size], file[:8]))
    cursor = Cursor(file, 64)
    for name in [cursor.string() for _ in range(number(file, 56))]:
        check(name == b"precision", name)
    schema = Schema(cursor)

    slots = [file[at:at + 512] for at in (2 * size, 2 * size + 4096)]
    check(all(is_sealed(slot, b"\x89HLSLOT\n") and slot[16:32] == file[32:48] for slot in slots))
    slot = max(slots, key=lambda slot: number(slot, 32))
    check(number(slot, 40) == 1 and len(file) >= number(slot, 72))

    found, offset, cut = [], number(slot, 64), math.inf
    for run in range(number(slot, 48), -1, -1):
        _, footer = frame(file, offset, 5, run)
        offset, s = number(footer, 24), number(footer, 40)
        t = number(footer, 48 + s)
        found[:0] = blocks(file, footer[48:48 + s], run, cut)
        if number(footer, 104 + s + 24 * t) & 1:
            cut = min(cut, number(footer, 96 + s + 24 * t))

    rows = [[number(header, 176), *(json_value(v.rstrip(b"\0") if isinstance(v, bytes) else v)
                                    for v in row)]
            for header, payload in found
            for row in schema.record.iter_unpack(
                payload[:number(header, 144) * schema.record.size])]
    histories = sum(number(header, 168 if flags & 2 else 152) for header, _ in found)
    return {"state": "closed", "records": len(rows), "histories": None if flags & 1 else histories,
            "fields": list(map(json_field, schema.fields)), "rows": rows,
            "columns": list(map(json_value, column_names(schema.fields)))}


if __name__ == "__main__":
    print(json.dumps(read(Path(sys.argv[1]).read_bytes())))
