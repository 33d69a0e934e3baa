"""Arrow tables and streams as sources for `hlog.write`. Importing this needs pyarrow."""

from __future__ import annotations

import contextlib
import itertools
import re
import tempfile
from typing import Any, Iterable, Iterator

import numpy as np
import pyarrow as pa

from ._arrow_values import Decoder
from ._errors import InvalidArgumentError
from ._frames import Enumerators
from ._grouping import PIECE_BYTES
from ._metadata import Origin
from ._schema import Field, Schema, _dtype_of, _walk, leaves
from ._sources import Rows, Source, added_columns, whole_numbers


def frame_table(frame: Any) -> pa.Table:
    named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return pa.Table.from_pandas(frame, preserve_index=named)


def arrow_source(data: Any, origin: Origin | None, batch: str | None, enumerators: Enumerators,
                 cleanup: contextlib.ExitStack) -> Source:
    """Columns that a log's field was cut into make up that field again. Others are a field each."""
    schema, batches = _stream(data)
    origin = origin or Origin.of_arrow(schema.metadata or {})
    decoders = _decoders(schema, origin, enumerators)
    if any(decoder.needs_measuring() for decoder in decoders.values()):
        batches = _measured(schema, batches, decoders, cleanup)

    added = added_columns(origin, batch, decoders)
    columns = {name: decoder for name, decoder in decoders.items() if name not in added}
    restored = {names[0]: (field, names) for field, names in origin.fields
                if _fits(field, names, columns)}
    used = {name for _, names in restored.values() for name in names}

    def rows(packed: Schema) -> Iterator[Rows]:
        by_name = {field.name: field for field in packed.fields}
        cut = [pair for field, names in restored.values()
               for pair in zip(names, leaves(by_name[field.name]))]
        for piece in _slices(batches, 1 + PIECE_BYTES // (packed.dtype.itemsize + 16)):
            def column(name: str) -> Any:
                return decoders[name].values(piece.column(name), decoders[name].dtype())

            records = np.zeros(len(piece), packed.dtype)
            for name, leaf in cut:
                leaf.of(records)[:] = decoders[name].values(piece.column(name),
                                                            _dtype_of(leaf.field))
            for name in columns.keys() - used:
                records[name] = column(name)
            yield records, whole_numbers(added[0], column), whole_numbers(added[1], column)

    members: list[tuple[str, np.dtype[Any]]] = []
    source = Source(origin, np.dtype([]), rows, *added)
    for name, decoder in columns.items():
        if name in restored:
            field, names = restored[name]
            members.append((field.name, _dtype_of(field)))
            _describe_restored(source, field, names)
        elif name not in used:
            members.append((name, decoder.dtype()))
            _describe_column(source, name, decoder)
    source.dtype = np.dtype(members)
    return source


def _stream(data: Any) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    """The batches are a list if they are in memory already."""
    if isinstance(data, pa.Table):
        return data.schema, data.to_batches()
    if isinstance(data, pa.RecordBatchReader):
        return data.schema, data
    if hasattr(data, "to_reader"):  # Errors keep their types this way.
        return _stream(data.to_reader())
    if hasattr(data, "__arrow_c_stream__"):
        return _stream(pa.RecordBatchReader.from_stream(data))
    if hasattr(data, "__arrow_c_array__"):
        return _stream(pa.Table.from_batches([pa.record_batch(data)]))
    if hasattr(data, "to_batches"):
        return data.schema, data.to_batches(batch_readahead=1, fragment_readahead=1)
    first = next(data, None)
    if not isinstance(first, pa.RecordBatch):
        raise InvalidArgumentError("an iterator must give at least one pyarrow.RecordBatch, not "
                                   + type(first).__name__)
    return _stream(pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], data)))


def _decoders(schema: pa.Schema, origin: Origin, enumerators: Enumerators) -> dict[str, Decoder]:
    own = {name for _, names in origin.fields for name in names}
    decoders = {}
    for place, column in enumerate(schema):
        name = column.name
        if not name or name in decoders:
            raise InvalidArgumentError(f"column {place} is named {name!r}; give it a name of its "
                                       "own, or leave it out")
        if not re.fullmatch(r"__index_level_\d+__", name):  # An index of pandas without a name.
            decoders[name] = Decoder(name, column.type, name in own,
                                     enumerators.get(name, origin.enumerators.get(name)))
    return decoders


def _slices(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    return (batch.slice(first, rows) for batch in batches for first in range(0, len(batch), rows))


def _measured(schema: pa.Schema, batches: Iterable[pa.RecordBatch], decoders: dict[str, Decoder],
              cleanup: contextlib.ExitStack) -> Iterable[pa.RecordBatch]:
    """Shows the batches to the decoders, and gives them again: a stream by way of a file."""
    def measure(batch: pa.RecordBatch) -> pa.RecordBatch:
        for piece in _slices([batch], 1 << 16):
            for name, decoder in decoders.items():
                if decoder.needs_measuring():
                    decoder.measure(piece.column(name))
        return batch

    if isinstance(batches, list):
        return list(map(measure, batches))
    file = cleanup.enter_context(tempfile.TemporaryFile())
    with pa.ipc.new_stream(file, schema) as writer:
        for batch in batches:
            writer.write_batch(measure(batch))
    file.seek(0)
    again: Iterable[pa.RecordBatch] = pa.ipc.open_stream(file)
    return again


def _fits(field: Field, names: list[str], columns: dict[str, Decoder]) -> bool:
    """Whether the field's columns are all there, and still of its types."""
    if field.name in columns and field.name not in names:
        return False
    for name, leaf in itertools.zip_longest(names, leaves(field)):
        if leaf is None or name not in columns:
            return False
        found, wanted = columns[name].dtype(), _dtype_of(leaf.field)
        if not (found == wanted or columns[name].labels and leaf.field.enumerators
                or found.kind == wanted.kind == "S" and found.itemsize <= wanted.itemsize):
            return False
    return True


def _describe_restored(source: Source, field: Field, names: list[str]) -> None:
    for path, member in _walk([field]):
        if member.unit:
            source.units[path] = member.unit
        if member.enumerators:
            source.enumerators[path] = member.enumerators
    for name, leaf in zip(names, leaves(field)):
        source.field_of[name] = leaf.path
        unit = source.origin.units.get(name, "")
        if unit != leaf.field.unit:  # It was changed in a DataFrame's `attrs`.
            source.units[leaf.path] = unit
        if name in source.origin.precision:
            source.precision[leaf.path] = source.origin.precision[name]


def _describe_column(source: Source, name: str, decoder: Decoder) -> None:
    origin, kind = source.origin, decoder.dtype().kind
    if name in origin.units:
        source.units[name] = origin.units[name]
    if name in origin.enumerators and kind in "iu":
        source.enumerators[name] = origin.enumerators[name]
    if name in origin.precision and kind == "f":
        source.precision[name] = origin.precision[name]
