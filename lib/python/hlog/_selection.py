"""A selection of a log as a stream of Arrow record batches."""

from __future__ import annotations

import atexit
import json
import re
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Iterator, Sequence

from . import _hlog, _metadata
from ._column_names import plain_names
from ._errors import HistoriesWarning
from ._grouping import PIECE_BYTES
from ._scan import Added, Names, Scan, added_names, field_names, require_grouping
from ._schema import Field, Leaf, Schema, leaves

if TYPE_CHECKING:
    import pyarrow

    from ._reader import Reader

atexit.register(_hlog.shut_streams)


class Selection:
    """What `Reader.select` gives: `pyarrow.table`, DuckDB and `hlog.write` take it as a table.

    Each of them reads the log anew, 8 MiB of whole histories at a time. It needs pyarrow.
    """

    def __init__(self, log: Reader, where: str | None, fields: Names, with_batch: Added,
                 with_history_index: Added, query: dict[str, Any]) -> None:
        self._reader, self._where, self._query = log, where, query
        Scan(log, where, fields, {**query, "order": "stored"})  # Refuses what is wrong at once.
        chosen = {field.name: field for name in field_names(fields)
                  for field in _fields_named(log.schema, name)}
        self._names = list(chosen)  # Empty for all.
        self._fields = list(chosen.values() or log.schema.fields)
        self._key = log.schema.key if any(field.key for field in self._fields) else None
        if with_batch is None:
            with_batch = (fields is None or self._key is not None) and log._has_batches()
        if with_history_index is None:
            with_history_index = fields is None and self._key is None and log.grouping_known
        if with_history_index:
            require_grouping(log)

        found = [leaf for field in self._fields for leaf in leaves(field)]
        self._leaves = dict(zip(plain_names([leaf.name for leaf in found]), found))
        self._batch, self._index = added_names(
            {*self._leaves, *map(str.lower, self._leaves)}, with_batch, with_history_index)
        self.columns: list[str] = [*self._leaves, *filter(None, (self._batch, self._index))]
        self._described: tuple[object, pyarrow.Schema] | None = None

    @property
    def schema(self) -> pyarrow.Schema:
        """With N, the key, units, batches and attributes in its metadata."""
        counts = self._reader.count()  # A refresh may have changed them.
        if self._described is None or self._described[0] != counts:
            self._described = counts, self._full_schema()
        return self._described[1]

    def _full_schema(self) -> pyarrow.Schema:
        described = self._describe()
        text = json.dumps(described, allow_nan=False)
        attrs = {"histories": described["histories"], "units": described["units"], "hlog": text}
        # From this entry `to_pandas` and `pandas.read_parquet` take a DataFrame's `attrs`.
        for_pandas = {"index_columns": [], "column_indexes": [], "columns": [], "attributes": attrs}
        return self._bare_schema(self.columns).with_metadata(
            {"hlog": text, "pandas": json.dumps(for_pandas)})

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        capsule = self.to_reader().__arrow_c_stream__(requested_schema)
        _hlog.guard_stream(capsule)
        return capsule

    def to_reader(self) -> pyarrow.RecordBatchReader:
        """One pass, for the calls of pyarrow that take nothing else."""
        import pyarrow

        return pyarrow.RecordBatchReader.from_batches(
            self.schema, self._record_batches(self.schema, self._query))

    def __repr__(self) -> str:
        return f"<hlog.Selection of {self._reader.path!r}: {', '.join(self.columns)}>"

    def _bare_schema(self, columns: Sequence[str]) -> pyarrow.Schema:
        import pyarrow

        from ._arrow_values import arrow_field

        return pyarrow.schema([
            arrow_field(name, self._leaves[name].field) if name in self._leaves
            else pyarrow.field(name, pyarrow.uint64()) for name in columns])

    def _record_batches(self, schema: pyarrow.Schema,
                        query: dict[str, Any]) -> Iterator[pyarrow.RecordBatch]:
        """`schema` has some of the columns, or all."""
        import pyarrow

        from ._arrow_values import encoder, numbers

        log = self._reader
        wanted = [self._leaves[name] for name in schema.names if name in self._leaves]
        some = len(wanted) < len(self._leaves)
        fields = [leaf.name for leaf in wanted or self._leaves.values()] if some else self._names
        scan = Scan(log, self._where, fields or None, query, whole=True,
                    with_batch=self._batch in schema.names,
                    with_history_index=self._index in schema.names,
                    find_repeats=self._key is not None and self._index is None)
        places = self._places(scan, some)
        encoders = {name: encoder(self._leaves[name].field) for name in schema.names
                    if name in self._leaves}
        for rows in scan.chunks(1 + PIECE_BYTES // scan.dtype.itemsize):
            yield pyarrow.RecordBatch.from_arrays([
                encoders[name](places[name].of(rows)) if name in encoders
                else numbers(rows[scan.batch_name if name == self._batch else scan.history_name])
                for name in schema.names], schema=schema)
        if self._index is None and (batch := scan.native.batch_with_repeats()) is not None:
            warnings.warn(f"{log.path} repeats history IDs in batch {batch}, so its key does not "
                          "tell histories apart; use select(with_history_index=True)",
                          HistoriesWarning)

    def _places(self, scan: Scan, some: bool) -> dict[str, Leaf]:
        """Where each column lies in the rows of `scan`."""
        layout: Any = scan.dtype.fields
        if some:
            return {name: leaf._replace(field=replace(leaf.field, offset=layout[leaf.name][1]))
                    for name, leaf in self._leaves.items() if leaf.name in layout}
        return dict(zip(self._leaves, (
            leaf for field in self._fields
            for leaf in leaves(replace(field, offset=layout[field.name][1])))))

    def _describe(self) -> dict[str, Any]:
        log = self._reader
        batches = log.batches(self._where, **self._query)  # First, since it may meet damage.
        columns = iter(self._leaves)
        attributes = log._log.attributes_for(log._query(self._where, **self._query))
        bits = {name: _bits_kept(log.precision, leaf) for name, leaf in self._leaves.items()}
        return {
            "version": _metadata.VERSION,
            "histories": log.count(**self._query).histories,
            "key": self._key,
            "batches": [[each.number, each.histories] for each in batches],
            "batch_column": self._batch,
            "history_column": self._index,
            "needs_batch": len(batches) > 1,
            "units": {name: leaf.field.unit for name, leaf in self._leaves.items()
                      if leaf.field.unit},
            "enumerators": {name: leaf.field.enumerators for name, leaf in self._leaves.items()
                            if leaf.field.enumerators},
            "precision": {name: kept for name, kept in bits.items() if kept},
            "attributes": {name: _metadata.attribute_json(value)
                           for name, value in attributes.items()},
            "table": log.tables()[0],
            "fields": [{**_metadata.field_json(field),
                        "columns": [next(columns) for _ in leaves(field)]}
                       for field in self._fields],
            "source": {"path": log._absolute, "records": sum(each.records for each in batches),
                       "selection": repr({"where": self._where, **self._query})},
        }


def _fields_named(schema: Schema, name: str) -> list[Field]:
    """A part of a field becomes a field for each of its columns, as in `hlog.filter`."""
    part = schema._part(name)
    field = replace(part.field, name=name, shape=part.shape, offset=part.offset)
    if name in (schema.dtype.names or ()):
        return [field]
    return [replace(leaf.field, name=leaf.name) for leaf in leaves(field)]


def _bits_kept(precision: dict[str, int], leaf: Leaf) -> int | None:
    """`precision` may name a structure for all the floats in it. The longest name counts."""
    path = leaf.path if leaf.path in precision else re.sub(r"\[\d+\]", "", leaf.path)
    while path and path not in precision:
        path = path.rpartition(".")[0]
    return precision.get(path) if leaf.field.type.startswith("float") else None
