"""What a table says of the log that it came from. docs/arrow.md lists the keys.

A DataFrame has some of them in `attrs`. An Arrow schema has all, as JSON under "hlog".
"""

from __future__ import annotations

import base64
import json
import math
from dataclasses import dataclass
from typing import Any, Mapping

import numpy as np

from ._errors import InvalidArgumentError, UnsupportedError
from ._schema import Attribute, Field, UInt64

VERSION = 1


@dataclass(frozen=True)
class Origin:
    """The checked form of those keys. Units, enumerators and precision go by column."""

    states_histories: bool
    histories: int | None
    batches: dict[int, int | None]  # The histories of each.
    records: int | None  # None unless the table came from a log.
    needs_batch: bool  # Batches may reuse IDs.
    batch_column: str | None
    history_column: str | None
    key: str | None
    table: str
    fields: list[tuple[Field, list[str]]]  # Each with the names of its columns.
    units: dict[str, str]
    enumerators: dict[str, dict[str, int]]
    precision: dict[str, int]
    attributes: dict[str, Attribute]

    @classmethod
    def of_attrs(cls, attrs: Mapping[Any, Any]) -> Origin:
        try:
            given = {**json.loads(attrs.get("hlog", "{}")), **attrs}
            if given.get("version", VERSION) != VERSION and "hlog" in attrs:
                raise UnsupportedError(f"the table's metadata is of version {given['version']}, "
                                       "which needs a newer hlog")
            return cls._parse(given, given if "hlog" in attrs else {})
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise _malformed(error) from error

    @classmethod
    def of_arrow(cls, metadata: Mapping[bytes, bytes]) -> Origin:
        if b"hlog" in metadata:
            return cls.of_attrs({"hlog": metadata[b"hlog"]})
        try:  # pandas has two places for `attrs`.
            attrs = dict(json.loads(metadata.get(b"PANDAS_ATTRS", "{}"))
                         or json.loads(metadata.get(b"pandas", "{}")).get("attributes", {}))
        except (AttributeError, TypeError, ValueError) as error:
            raise _malformed(error) from error
        return cls.of_attrs(attrs)

    @classmethod
    def _parse(cls, given: dict[str, Any], own: dict[str, Any]) -> Origin:
        """Common words such as "key" count only in `own`: a user's `attrs` may have them too."""
        def mapping(name: str) -> dict[str, Any]:
            return dict(given[name]) if isinstance(given.get(name), Mapping) else {}

        batches = given.get("batches", []) if "batch_column" in given else []
        return cls(
            "histories" in given, given.get("histories"),
            {int(number): histories for number, histories in batches},
            mapping("source").get("records"),
            bool(given.get("needs_batch")), given.get("batch_column"), given.get("history_column"),
            own.get("key"), own.get("table", "records"),
            [(_field(each), list(each["columns"])) for each in own.get("fields", [])],
            mapping("units"), mapping("enumerators"), dict(own.get("precision", {})),
            {name: _attribute(value) for name, value in own.get("attributes", {}).items()})


def _malformed(error: Exception) -> InvalidArgumentError:
    return InvalidArgumentError(f"the table's metadata is malformed ({error!r}); remove it, and "
                                "pass key= and histories=")


def field_json(field: Field) -> dict[str, Any]:
    return {"name": field.name, "type": field.type, "shape": field.shape, "size": field.size,
            "unit": field.unit, "enumerators": field.enumerators,
            "fields": [{**field_json(member), "offset": member.offset} for member in field.fields]}


def _field(given: Any) -> Field:
    return Field(given["name"], given["type"], tuple(given["shape"]), given["unit"], False,
                 dict(given["enumerators"]), tuple(map(_field, given["fields"])), given["size"],
                 given.get("offset", 0))


def attribute_json(value: Attribute) -> Any:
    """Plain where JSON keeps the type, and otherwise as in {"uint64": 7}."""
    if isinstance(value, np.ndarray):
        return {value.dtype.name: [x if math.isfinite(x) else str(x) for x in value.tolist()]}
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float64": str(value)}
    return {"uint64": int(value)} if isinstance(value, UInt64) else value


def _attribute(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    (kind, value), = given.items()
    if isinstance(value, list):
        return np.array([float(x) if isinstance(x, str) else x for x in value], kind)
    if kind == "base64":
        return base64.b64decode(value)
    return UInt64(value) if kind == "uint64" else float(value)
