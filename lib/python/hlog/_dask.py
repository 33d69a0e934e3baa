"""A selection as a Dask DataFrame. Importing this needs Dask, pandas and pyarrow."""

from __future__ import annotations

import operator
from typing import Any, Sequence

import dask.dataframe
import pyarrow as pa
from dask.dataframe.utils import clear_known_categories

from ._errors import InvalidArgumentError
from ._selection import Selection

_PARTITION_BYTES = 128 << 20


def dask_frame(selection: Selection, partitions: int | None) -> Any:
    log, query = selection._reader, selection._query
    for name in sorted({"share", "order", "skip", "limit"} & set(query)):
        raise InvalidArgumentError(f"dask takes no {name}: each partition is a share of the log")
    if partitions is None:
        partitions = 1 + log.count(**query).records * log.dtype.itemsize // _PARTITION_BYTES
    if operator.index(partitions) < 1:
        raise InvalidArgumentError(f"partitions is {partitions}; there must be at least 1")
    empty = selection._bare_schema(selection.columns).empty_table().to_pandas()
    return dask.dataframe.from_map(
        _partition, [(index, partitions) for index in range(partitions)], selection=selection,
        meta=clear_known_categories(empty), label="read-hlog")


def _partition(share: tuple[int, int], selection: Selection,
               columns: Sequence[str] | None = None) -> Any:
    """Dask passes `columns` if it needs only those."""
    names = selection.columns if columns is None else list(columns)
    schema = selection._bare_schema(names or selection.columns[:1])
    batches = selection._record_batches(schema, {**selection._query, "share": share})
    return pa.Table.from_batches(batches, schema).to_pandas()[names]
