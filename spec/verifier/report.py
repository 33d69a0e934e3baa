"""What the verifier says about a file, as JSON values. corpus/README.md describes the keys."""

import math
from typing import Any

import xxhash

from .encoding import File, Invalid, Refused, u64s
from .log import Log
from .schema import TYPE_NAMES, Field, column_names, digest_encoding

EXIT_CODES = {"closed": 0, "refused": 2, "damaged": 3, "unclosed": 4}


def json_value(value: int | float | bytes) -> object:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"hex": value.hex()}
    return value if math.isfinite(value) else str(value)


def json_field(field: Field) -> dict[str, object]:
    items = {
        "name": json_value(field.name),
        "type": TYPE_NAMES[field.type],
        "unit": json_value(field.unit),
        "key": field.key,
        "length": field.text_length,
        "shape": field.shape,
        "enumerators": [[json_value(name), value] for name, value in field.enumerators.items()],
        "members": list(map(json_field, field.members)),
    }
    return {key: value for key, value in items.items() if value}


def digest(log: Log, history_sum: int, histories: int | None) -> str:
    total = (history_sum % (1 << 128)).to_bytes(16, "little")
    count = u64s(0, 0) if histories is None else u64s(1, histories % (1 << 64))
    return xxhash.xxh3_128_hexdigest(digest_encoding(log.schema.fields) + total + count)


def describe(log: Log, with_records: bool) -> dict[str, Any]:
    blocks = records = finished = history_sum = 0
    rows, empty = [], []
    for block in log.blocks():
        counts = block.summary.counts
        blocks += 1
        records += counts.records
        finished += counts.histories if log.header.grouping_known else counts.unnamed
        for id_, length, packed in block.histories():
            history_sum += xxhash.xxh3_128_intdigest(u64s(block.batch, id_, length) + packed)
        if with_records:
            empty += [[block.batch, id_] for id_ in block.empty_ids]
            for row in block.rows:
                values = (v.rstrip(b"\0") if isinstance(v, bytes) else v for v in row)
                rows.append([block.batch, *map(json_value, values)])

    histories = finished if log.header.histories_known else None
    report = {
        "state": "damaged" if log.damage else "closed" if log.closed() else "unclosed",
        "records": records,
        "histories": histories,
        "blocks": blocks,
        "digest": digest(log, history_sum, histories),
        "fields": list(map(json_field, log.schema.fields)),
        "attributes": [
            [json_value(name), kind, {"hex": value.hex()}
             if kind == "bytes" and isinstance(value, bytes) else json_value(value)]
            for name, (kind, value) in sorted(log.attributes().items())],
        "damage": list(dict.fromkeys(log.damage)),
    }
    if with_records:
        names = list(map(json_value, column_names(log.schema.fields)))
        report |= {"columns": names, "rows": rows, "empty": sorted(empty)}
    return report


def verify(path: str, with_records: bool = False) -> dict[str, Any]:
    damage: list[str] = []
    nothing = {"records": None, "histories": None, "digest": None}
    try:
        with open(path, "rb") as stream:
            return describe(Log(File(stream), damage), with_records)
    except Invalid as fault:
        return {"state": "damaged", **nothing, "damage": [*damage, str(fault)]}
    except (Refused, OSError) as cause:
        return {"state": "refused", **nothing, "error": str(cause)}
