"""What the verifier says about a file, as JSON values. corpus/README.md describes the keys."""

import math
import struct
from typing import Any

import xxhash

from .block import Block, Section
from .encoding import NUMBERS, Attributes, File, Invalid, Refused, u64s
from .header import DEFAULT_NAME
from .log import Log
from .schema import TYPE_NAMES, Field, Schema, column_names, digest_encoding

EXIT_CODES = {"closed": 0, "refused": 2, "damaged": 3, "unclosed": 4}
ARRAY_TAG = b"\x89ARRAY\n"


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


def json_arrays(attributes: Attributes) -> list[list[object]]:
    arrays = []
    for name, (kind, value) in sorted(attributes.items()):
        if (kind == "bytes" and isinstance(value, bytes) and len(value) % 8 == 0
                and value.startswith(ARRAY_TAG) and value[7] in NUMBERS):
            number_type, code = NUMBERS[value[7]]
            numbers = [json_value(number) for number, in struct.iter_unpack(code, value[8:])]
            arrays.append([json_value(name), number_type, numbers])
    return arrays


class Table:
    """Collects what is said of one table."""

    def __init__(self, schema: Schema) -> None:
        self.fields = schema.fields
        self.rows: list[list[object]] = []
        self.empty: list[list[int]] = []

    def add(self, block: Block, section: Section) -> None:
        self.empty += [[block.batch, id_] for id_ in block.empty_ids(section)]
        for row in section.rows:
            values = (v.rstrip(b"\0") if isinstance(v, bytes) else v for v in row)
            self.rows.append([block.batch, *map(json_value, values)])

    def report(self, with_records: bool) -> dict[str, Any]:
        report: dict[str, Any] = {"fields": list(map(json_field, self.fields))}
        if with_records:
            names = list(map(json_value, column_names(self.fields)))
            report |= {"columns": names, "rows": self.rows, "empty": sorted(self.empty)}
        return report


def digest(log: Log, history_sum: int, histories: int | None) -> str:
    schemas = b"".join((u64s(len(name)) + name if log.header.several else b"")
                       + digest_encoding(schema.fields)
                       for name, schema in log.header.tables.items())
    total = (history_sum % (1 << 128)).to_bytes(16, "little")
    count = u64s(0, 0) if histories is None else u64s(1, histories % (1 << 64))
    return xxhash.xxh3_128_hexdigest(schemas + total + count)


def describe(log: Log, with_records: bool) -> dict[str, Any]:
    blocks = records = finished = history_sum = 0
    tables = {name: Table(schema) for name, schema in log.header.tables.items()}
    lengths = []
    for block in log.blocks():
        counts = block.summary.counts
        blocks += 1
        records += sum(table.records for table in block.summary.tables)
        finished += counts.histories if log.header.grouping_known else counts.unnamed
        for id_, parts in block.histories():
            content = b"".join(u64s(length) + packed for length, packed in parts)
            history_sum += xxhash.xxh3_128_intdigest(u64s(block.batch, id_) + content)
            if with_records and log.header.several:
                lengths.append([block.batch, id_, *(length for length, _ in parts)])
        if with_records:
            for table, section in zip(tables.values(), block.sections):
                table.add(block, section)

    histories = finished if log.header.histories_known else None
    report: dict[str, Any] = {
        "state": "damaged" if log.damage else "closed" if log.closed() else "unclosed",
        "records": records,
        "histories": histories,
        "blocks": blocks,
        "digest": digest(log, history_sum, histories),
        "attributes": [
            [json_value(name), kind, {"hex": value.hex()}
             if kind == "bytes" and isinstance(value, bytes) else json_value(value)]
            for name, (kind, value) in sorted(log.attributes().items())],
        "damage": list(dict.fromkeys(log.damage)),
    }
    if arrays := json_arrays(log.attributes()):
        report["arrays"] = arrays
    if log.header.several:
        report["tables"] = [{"name": name.decode()} | table.report(with_records)
                            for name, table in tables.items()]
        return report | ({"lengths": lengths} if with_records else {})
    [(name, table)] = tables.items()
    if name != DEFAULT_NAME:
        report["name"] = name.decode()
    return report | table.report(with_records)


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
