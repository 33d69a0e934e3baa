"""Records as pandas DataFrames, and back. pandas is imported only once a caller needs it."""

from __future__ import annotations

import sys
import warnings
from typing import TYPE_CHECKING, Any, Mapping

import numpy as np

from ._errors import HistoriesWarning, InvalidArgumentError, MismatchError
from ._scan import Added, Names, added_names, field_names
from ._schema import Array, Part, Schema
from ._values import check_for, text_bytes

if TYPE_CHECKING:
    import pandas

    from ._reader import Reader

Enumerators = Mapping[str, Mapping[str, int]]


def read_frame(log: Reader, where: str | None, fields: Names, with_batch: Added,
               with_history_index: Added, query: dict[str, Any]) -> pandas.DataFrame:
    import pandas

    names = log.schema.columns() if fields is None else [
        column for name in field_names(fields) for column in log.schema.columns(name)]
    parts = {name: log.schema._part(name) for name in names}
    key = log.schema.key
    checks_ids = not with_batch and not with_history_index and key in parts and log._has_batches()
    batch, index = added_names(parts, with_batch or checks_ids, with_history_index)
    records = log.read(where, list(parts), with_batch=batch, with_history_index=index, **query)
    columns = {name: _series(part, records[name]) for name, part in parts.items()}
    columns.update({name: records[name] for name in (with_batch and batch, index) if name})

    frame = pandas.DataFrame(columns)
    frame.attrs["units"] = {name: part.field.unit for name, part in parts.items()
                            if part.field.unit}
    frame.attrs["enumerators"] = {name: dict(part.field.enumerators) for name, part in parts.items()
                                  if part.field.enumerators}
    frame.attrs["histories"] = log.count(**query).histories
    # By this `write` notices that rows have come or gone. And since pandas.concat keeps only
    # attrs that are equal, frames of different selections lose their counts there.
    frame.attrs["source"] = {"path": log._absolute, "records": len(frame),
                             "selection": repr({"where": where, **query})}
    if with_batch:
        frame.attrs["batch_column"] = batch
        frame.attrs["batches"] = [[each.number, each.histories] for each in log.batches(**query)]
    if with_history_index:
        frame.attrs["history_column"] = index
    if checks_ids and key and batch and _batches_share_ids(records[batch], records[key]):
        frame.attrs["needs_batch"] = True
        if with_batch is None:
            warnings.warn(f"{log.path} uses the same IDs in several batches, so {key!r} alone does "
                          "not tell its histories apart. Pass with_batch=True, and group by both",
                          HistoriesWarning, stacklevel=3)
    return frame


def _batches_share_ids(batches: Array, ids: Array) -> bool:
    order = np.argsort(ids, kind="stable")
    batches, ids = batches[order], ids[order]
    return bool(np.any((ids[1:] == ids[:-1]) & (batches[1:] != batches[:-1])))


def _series(part: Part, values: Array) -> object:
    import pandas

    if part.field.type == "text":
        texts = [text.decode("utf-8", "surrogateescape") for text in values.tolist()]
        return pandas.Series(texts, dtype=object)
    if not part.field.enumerators:
        return values
    names = {value: name for name, value in reversed(part.field.enumerators.items())}
    present, codes = np.unique(values, return_inverse=True)
    return pandas.Categorical.from_codes(
        codes, [names.get(value, value) for value in present.tolist()])


def is_frame(records: object, kind: str = "DataFrame") -> bool:
    module = sys.modules.get("pandas")
    return module is not None and isinstance(records, getattr(module, kind))


def frame_arrays(frame: pandas.DataFrame, enumerators: Enumerators) -> dict[str, Array]:
    """Each column in a type of NumPy's that holds its values."""
    arrays = {}
    for name, column in _columns(frame).items():
        values = _values(name, column, enumerators.get(name, {}))
        if len(values) > 0 and isinstance(values[0], (list, np.ndarray)):
            if len({np.shape(value) for value in values}) > 1:
                raise InvalidArgumentError(f"column {name!r} has lists that differ in length; give "
                                           "each element a row of its own")
            values = np.array(values.tolist())
        dtype = _type_of(values) if values.ndim == 1 else values.dtype
        arrays[name] = values if dtype == values.dtype or dtype.kind not in "biufS" else np.array(
            list(map(check_for(dtype, name), values)), dtype)
    return arrays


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
    """An index that has a name is a column too. A column that has a number is named by that."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = {}
    for name, column in (frame.reset_index(levels) if levels else frame).items():
        name = str(name) if isinstance(name, (int, np.integer)) else name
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
