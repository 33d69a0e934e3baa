"""The kinds of table that `hlog.write` takes, each as fields and pieces of records."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import Any, Callable, Collection, Iterable, Iterator, Mapping

import numpy as np

from ._errors import InvalidArgumentError
from ._frames import Enumerators, frame_arrays, is_frame
from ._metadata import Origin
from ._records import Packer, refuse_masked
from ._schema import Array, Schema

# Records, their batches, and the indexes of their histories.
Rows = tuple[Array, "Array | None", "Array | None"]


@dataclass
class Source:
    """A table without its columns for the batch and the history's index.

    `rows` is called once, with a schema of `dtype`.
    """

    origin: Origin
    dtype: np.dtype[Any]
    rows: Callable[[Schema], Iterable[Rows]]
    batch_column: str | None
    history_column: str | None
    units: dict[str, str] = field(default_factory=dict)
    enumerators: dict[str, dict[str, int]] = field(default_factory=dict)
    precision: dict[str, int] = field(default_factory=dict)
    field_of: dict[str, str] = field(default_factory=dict)  # By column, where the names differ.
    noun: str = "table"
    repeats_rows: bool = False


def source_of(data: Any, batch: str | None, enumerators: Enumerators,
              cleanup: contextlib.ExitStack) -> Source:
    if is_frame(data, "Series"):
        data = data.to_frame("value" if data.name is None else data.name)
    if is_frame(data):
        return _frame_source(data, batch, enumerators, cleanup)
    if isinstance(data, (np.ndarray, np.void)):
        return _array_source(data, batch)
    if isinstance(data, Mapping):
        arrays = {name: np.asanyarray(values) for name, values in data.items()}
        return _columns_source(arrays, Origin.of_attrs({}), batch)
    if not any(hasattr(data, name) for name in (
            "__arrow_c_stream__", "__arrow_c_array__", "to_batches", "__next__")):
        raise InvalidArgumentError("records must be a structured array, a dict of arrays, a "
                                   f"DataFrame or Arrow data, not {type(data).__name__}")
    from ._arrow_source import arrow_source

    return arrow_source(data, None, batch, enumerators, cleanup)


def added_columns(origin: Origin, batch: str | None,
                  columns: Collection[str]) -> tuple[str | None, str | None]:
    """The names of those for the batch and the history's index, if the table has them."""
    if batch is not None and batch not in columns:
        raise InvalidArgumentError(f"batch is {batch!r}; it must name one of {list(columns)}")
    batch = batch or origin.batch_column
    return (batch if batch in columns else None,
            origin.history_column if origin.history_column in columns else None)


def are_whole(values: Array) -> bool:
    """Floats count up to where they skip integers. Text files often have IDs as such."""
    if values.dtype.kind != "f":
        return values.dtype.kind in "iu"
    exact = 2.0 ** (np.finfo(values.dtype).nmant + 1)
    return bool(np.all((np.abs(values) < exact) & (values == np.floor(values))))


def whole_numbers(name: str | None, column: Callable[[str], Array]) -> Array | None:
    if name is None:
        return None
    values = column(name)
    if isinstance(values, np.ma.MaskedArray):
        refuse_masked(np.asarray(values.mask), name)
    if values.ndim != 1 or not are_whole(values) or np.any(values < 0):
        raise InvalidArgumentError(f"column {name!r} must hold an integer from 0 up in each row")
    return np.asarray(values, "u8")


def _array_source(records: Any, batch: str | None) -> Source:
    origin = Origin.of_attrs({})
    added_columns(origin, batch, records.dtype.names or ())
    batches = whole_numbers(batch, records.reshape(-1).__getitem__)
    if batch is not None:
        records = records[[name for name in records.dtype.names if name != batch]]
    return Source(origin, records.dtype,
                  lambda schema: [(Packer(schema).pack(records), batches, None)], batch, None)


def _frame_source(frame: Any, batch: str | None, enumerators: Enumerators,
                  cleanup: contextlib.ExitStack) -> Source:
    origin = Origin.of_attrs(frame.attrs)
    if origin.fields:  # It came by way of Arrow, and goes back the same way.
        from ._arrow_source import arrow_source, frame_table

        source = arrow_source(frame_table(frame), origin, batch, enumerators, cleanup)
    else:
        arrays = frame_arrays(frame, {**origin.enumerators, **enumerators})
        source = _columns_source(arrays, origin, batch)
    source.noun = "DataFrame"
    source.repeats_rows = frame.index.names == [None] and not frame.index.is_unique
    return source


def _columns_source(arrays: dict[str, Array], origin: Origin, batch: str | None) -> Source:
    shapes = {name: values.shape for name, values in arrays.items()}
    if len({shape[:1] for shape in shapes.values()}) > 1 or () in shapes.values():
        raise InvalidArgumentError(f"the columns need one length, but have the shapes {shapes}")
    added = added_columns(origin, batch, arrays)
    batches, indexes = (whole_numbers(name, arrays.pop) for name in added)
    arrays = {name: _storable(name, values) for name, values in arrays.items()}

    def rows(schema: Schema) -> Iterator[Rows]:
        records = np.zeros(len(next(iter(arrays.values()))), schema.dtype)
        for name, values in arrays.items():
            records[name] = values
        yield records, batches, indexes

    return Source(
        origin, np.dtype([(name, each.dtype, each.shape[1:]) for name, each in arrays.items()]),
        rows, *added, {name: unit for name, unit in origin.units.items() if name in arrays},
        {name: named for name, named in origin.enumerators.items() if name in arrays})


def _storable(name: str, values: Array) -> Array:
    if not isinstance(name, str) or not name:
        raise InvalidArgumentError(f"column {name!r} needs a name that is a str and not empty")
    if isinstance(values, np.ma.MaskedArray):
        refuse_masked(np.asarray(values.mask), name)
    if values.dtype.kind == "U":
        texts = [text.encode("utf-8", "surrogateescape") for text in values.ravel().tolist()]
        return np.array(texts, "S").reshape(values.shape)
    return values.astype("f4") if values.dtype.char == "e" else values
