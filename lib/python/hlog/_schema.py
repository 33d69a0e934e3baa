"""A log's fields as a NumPy dtype, and back."""

from __future__ import annotations

import itertools
import os
import re
from dataclasses import dataclass, replace
from typing import Any, Iterator, Mapping, NamedTuple, Sequence, Union

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _hlog
from ._errors import InvalidArgumentError, UnsupportedError

Array = NDArray[Any]
Attribute = Union[int, float, str, bytes, Array, Sequence[float]]
Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]


class UInt64(int):
    """An int that is stored as a uint64 attribute. A plain int is an int64 wherever it fits."""

    __slots__ = ()


@dataclass(frozen=True)
class Field:
    """One named member of a record, as `hlog::Field`."""

    name: str
    type: str  # "int8" to "uint64", "float32", "float64", "boolean", "text" or "structure"
    shape: tuple[int, ...]
    unit: str
    key: bool
    enumerators: dict[str, int]
    fields: tuple[Any, ...]  # A structure's members, each a Field.
    size: int
    offset: int


class Part(NamedTuple):
    """A field, or a piece of one such as `r.x` or `u[2]`, and where it lies in a record."""

    name: str
    field: Field
    shape: tuple[int, ...]
    offset: int

    @property
    def dtype(self) -> np.dtype[Any]:
        return _dtype_of(replace(self.field, shape=self.shape))


class Leaf(NamedTuple):
    """One number or text of a record. `path` is its `name` without indexes, as units go by."""

    name: str
    path: str
    field: Field  # A scalar, at its offset in the record and with its structure's unit.

    def of(self, records: Array) -> Array:
        """A view of this column."""
        return records.getfield(_dtype_of(self.field), self.field.offset)


def leaves(field: Field, parent: Leaf | None = None) -> Iterator[Leaf]:
    """The columns of a field, in order."""
    name = path = field.name
    if parent is not None:
        name, path = f"{parent.name}.{name}", f"{parent.path}.{path}"
        field = replace(field, unit=field.unit or parent.field.unit,
                        offset=parent.field.offset + field.offset)
    for place, index in enumerate(itertools.product(*map(range, field.shape))):
        element = Leaf(name + "".join(f"[{i}]" for i in index), path,
                       replace(field, shape=(), offset=field.offset + place * field.size))
        if not field.fields:
            yield element
        for member in field.fields:
            yield from leaves(member, element)


class Schema:
    """The fields of a structured `dtype`, with what a dtype cannot say.

    `key` names the int64 or uint64 field that holds a history's ID. `units` and `enumerators` go
    by field names such as "energy" or "r.x". Text is fixed-length bytes, such as "S16".
    """

    def __init__(self, dtype: DTypeLike, key: str | None = None,
                 units: Mapping[str, str] | None = None,
                 enumerators: Mapping[str, Mapping[str, int]] | None = None) -> None:
        given = np.dtype(dtype)
        if given.names is None:
            raise InvalidArgumentError(f"records need a dtype with named fields, not {given}")
        units, enumerators = units or {}, enumerators or {}
        fields = _fields_of(given, "", key, units, enumerators)
        known = dict(_walk(fields))
        for name in (*units, *enumerators, *([] if key is None else [key])):
            if name not in known:
                raise InvalidArgumentError(f"no field is named {name!r}; see {list(known)}")
        self._adopt(_hlog.Schema(fields, given.itemsize))

    @classmethod
    def _of(cls, native: _hlog.Schema) -> Schema:
        schema = cls.__new__(cls)
        schema._adopt(native)
        return schema

    def _adopt(self, native: _hlog.Schema) -> None:
        self._native = native
        self.fields: tuple[Field, ...] = _fields_from(native.fields())
        self.dtype: np.dtype[Any] = _structure(self.fields, native.record_bytes())

    @property
    def key(self) -> str | None:
        """The name of the field that holds a history's ID."""
        return next((field.name for field in self.fields if field.key), None)

    @property
    def units(self) -> dict[str, str]:
        """Of the fields that have one."""
        return {name: field.unit for name, field in _walk(self.fields) if field.unit}

    @property
    def enumerators(self) -> dict[str, dict[str, int]]:
        """Of the fields that have them."""
        return {name: field.enumerators for name, field in _walk(self.fields) if field.enumerators}

    def columns(self, name: str | None = None) -> list[str]:
        """The names, such as "r.x" and "u[2]", of the numbers and texts in a record or a field."""
        return self._native.columns(name)

    def _part(self, name: str) -> Part:
        part = _find(self.fields, name, 0, 0)
        if part is None:
            self.columns(name)  # Its error suggests the nearest name.
            raise InvalidArgumentError(f"no field is named {name!r}")
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, (self.dtype, self.key, self.units, self.enumerators)

    def __repr__(self) -> str:
        return f"hlog.Schema({self.dtype}, key={self.key!r}, units={self.units})"


def _type_of(name: str, element: np.dtype[Any]) -> str:
    if element.names is not None:
        return "structure"
    if element.kind in "iu" or element.char in "fd":
        return element.name
    if element.kind in "bS":
        return "boolean" if element.kind == "b" else "text"
    remedy = "; encode it to bytes, such as 'S16'" if element.kind in "UO" else ""
    raise UnsupportedError(f"field {name!r} is {element}, which a log cannot hold{remedy}")


def _fields_of(dtype: np.dtype[Any], prefix: str, key: str | None, units: Mapping[str, str],
               enumerators: Mapping[str, Mapping[str, int]]) -> tuple[Field, ...]:
    fields = []
    members: Any = dtype.fields
    for name in dtype.names or ():
        element, offset, *_ = members[name]
        shape: tuple[int, ...] = ()
        while element.subdtype is not None:
            element, shape = element.base, shape + element.shape
        path = prefix + name
        fields.append(Field(name, _type_of(path, element), shape, units.get(path, ""), path == key,
                            dict(enumerators.get(path, {})),
                            _fields_of(element, path + ".", key, units, enumerators),
                            element.itemsize, offset))
    return tuple(fields)


def _fields_from(described: Sequence[Any]) -> tuple[Field, ...]:
    fields = (Field(*arguments) for arguments in described)
    return tuple(replace(field, shape=tuple(field.shape), fields=_fields_from(field.fields))
                 for field in fields)


def _structure(fields: Sequence[Field], size: int) -> np.dtype[Any]:
    return np.dtype({"names": [field.name for field in fields],
                     "formats": [_dtype_of(field) for field in fields],
                     "offsets": [field.offset for field in fields], "itemsize": size})


def _dtype_of(field: Field) -> np.dtype[Any]:
    if field.type == "structure":
        element = _structure(field.fields, field.size)
    else:
        element = np.dtype({"boolean": "?", "text": f"S{field.size}"}.get(field.type, field.type))
    return np.dtype((element, field.shape)) if field.shape else element


def _walk(fields: Sequence[Field], prefix: str = "") -> Iterator[tuple[str, Field]]:
    for field in fields:
        yield prefix + field.name, field
        yield from _walk(field.fields, f"{prefix}{field.name}.")


def _find(fields: Sequence[Field], name: str, start: int, offset: int) -> Part | None:
    """Looks for `name[start:]`. A field's own name may hold dots, so the longest is tried first."""
    fitting = (field for field in fields if name.startswith(field.name, start))
    for field in sorted(fitting, key=lambda field: -len(field.name)):
        at, shape, place = start + len(field.name), field.shape, offset + field.offset
        while shape and (index := re.match(r"\[([0-9]{1,9})\]", name[at:])):
            if int(index[1]) >= shape[0]:
                break
            at, shape = at + index.end(), shape[1:]
            place += int(index[1]) * field.size * int(np.prod(shape))
        if at == len(name):
            return Part(name, field, shape, place)
        if not shape and name[at] == ".":
            inner = _find(field.fields, name, at + 1, place)
            if inner is not None:
                unit = inner.field.unit or field.unit
                return inner._replace(field=replace(inner.field, unit=unit))
    return None
