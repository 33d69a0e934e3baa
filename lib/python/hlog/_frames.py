"""pandas DataFrames as records. pandas is imported only once a caller has passed one."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Mapping

import numpy as np

from ._errors import InvalidArgumentError, MismatchError
from ._schema import Array, Schema
from ._values import check_for, text_bytes

if TYPE_CHECKING:
    import pandas

Enumerators = Mapping[str, Mapping[str, int]]


def is_frame(records: object) -> bool:
    module = sys.modules.get("pandas")
    return module is not None and isinstance(records, module.DataFrame)


def frame_schema(frame: pandas.DataFrame, key: str | None, units: Mapping[str, str] | None,
                 enumerators: Enumerators | None) -> Schema:
    """A field for each column. `units` and `enumerators` add to those in the frame's `attrs`."""
    columns = _columns(frame)

    def stated(what: str) -> dict[str, Any]:
        return {name: value for name, value in frame.attrs.get(what, {}).items() if name in columns}

    enumerators = {**stated("enumerators"), **(enumerators or {})}
    dtype = [(name, _type_of(_values(name, column, enumerators.get(name, {}))))
             for name, column in columns.items()]
    return Schema(dtype, key, {**stated("units"), **(units or {})}, enumerators)


def frame_records(frame: pandas.DataFrame, schema: Schema) -> Array:
    """The rows of a frame whose columns are those of `schema`, such as "E", "r.x" and "u[2]"."""
    columns, wanted = _columns(frame), schema.columns()
    for name in sorted(set(columns) ^ set(wanted)):
        side = "the log lacks" if name in columns else "the records lack"
        raise MismatchError(f"{side} field {name!r}")
    records = np.zeros(len(frame), schema.dtype)
    for part in map(schema._part, wanted):
        values = _values(part.name, columns[part.name], part.field.enumerators)
        target, check = records.getfield(part.dtype, part.offset), check_for(part.dtype, part.name)
        if values.dtype.kind in "biu" and target.dtype.kind in "biu" and len(values) > 0:
            check(values.min())
            check(values.max())
            target[:] = values
        else:
            target[:] = values if values.dtype == target.dtype else list(map(check, values))
    return records


def _columns(frame: pandas.DataFrame) -> dict[str, Any]:
    """An index that has a name is a column too."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = {}
    for name, column in (frame.reset_index(levels) if levels else frame).items():
        if not isinstance(name, str) or name in columns:
            raise InvalidArgumentError(f"column {name!r} needs a name that is a str and its own")
        columns[name] = column
    return columns


def _values(name: str, column: Any, enumerators: Mapping[str, int]) -> Array:
    """A column as NumPy's numbers if it has such a type, or else as objects."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column)
    if column.isna().any():
        raise InvalidArgumentError(f"field {name!r} has missing values, which a log cannot hold; "
                                   "fill them in or leave their rows out")
    if enumerators:
        codes, labels = column.factorize()
        numbers = [enumerators.get(label, label) for label in labels]
        is_large = any(isinstance(n, int) and n >= 2**63 for n in [*numbers, *enumerators.values()])
        dtype = np.dtype(np.uint64 if is_large else np.int64)
        return np.array(list(map(check_for(dtype, name), numbers)), dtype).take(np.asarray(codes))
    return np.asarray(column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))


def _type_of(values: Array) -> np.dtype[Any]:
    import pandas

    if values.dtype.kind != "O":
        return values.dtype
    if all(isinstance(value, (str, bytes)) for value in values):
        longest = max((len(text_bytes(text) or b"") for text in values), default=0)
        return np.dtype(f"S{max(longest, 1)}")
    return np.asarray(pandas.Series(values, dtype=object).infer_objects()).dtype
