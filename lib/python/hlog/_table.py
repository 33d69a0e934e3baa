"""Writing a whole table as a log, with the right count of histories."""

from __future__ import annotations

import collections
import contextlib
import operator
import warnings
from typing import Any, Iterator, Mapping

import numpy as np

from ._errors import HistoriesWarning, InvalidArgumentError
from ._frames import Enumerators
from ._grouping import Histories, Piece
from ._schema import Path, Schema
from ._sources import Source, are_whole, source_of
from ._writer import Writer, on_all_ranks


def write(path: Path, records: Any, *, key: str | None = None, batch_field: str | None = None,
          units: Mapping[str, str] | None = None, enumerators: Enumerators | None = None,
          histories: int | Mapping[int, int] | None = None, **options: Any) -> None:
    """Makes a log of a table. If it refuses that, no file is touched.

    `records` is a structured array, a dict of arrays, a DataFrame, or any Arrow table or stream.
    A stream takes bounded memory, and room in TMPDIR. What a table from a log has in its metadata
    or `attrs` stands in for the arguments that are not given.

    Rows with one `key` are one history; without a key, each row is. `batch_field` is a column
    that gives each row's batch, and is no field of the log. `histories` is the number of finished
    histories that the rows stand for, those without a row included, or a dict of that by batch;
    with `comm`, this rank's. If nothing states it, it is the number that have a row, with a
    `HistoriesWarning`. `Schema` and `Writer` explain the other arguments.
    """
    with contextlib.ExitStack() as cleanup:
        with on_all_ranks(options.get("comm")):
            if histories is not None and not options.get("histories_known", True):
                raise InvalidArgumentError("give histories or histories_known=False, not both")
            source = source_of(records, batch_field, enumerators or {}, cleanup)
            schema = _schema(source, key, units or {}, enumerators or {})
            origin = source.origin
            indexed = source.history_column is not None and (key is None or not origin.fields
                                                             or schema.key == origin.key)
            if schema.key is None and not indexed and origin.records is not None:
                options.setdefault("grouping_known", False)  # Rows need not be whole histories.
            grouped = options.get("grouping_known", True)
            options["attributes"] = {**origin.attributes, **(options.get("attributes") or {})}
            options.setdefault("source_precision", source.precision)

            pieces = Histories(_pieces(source, schema, indexed and grouped), cleanup)
            census = _Census(source, schema, pieces, grouped)
            if histories is None and origin.states_histories and options.setdefault(
                    "histories_known", origin.histories is not None):
                histories = census.stated_count()
            known = options.get("histories_known", True)
            without_rows = census.without_rows(histories) if known else {}
            for doubt in census.doubts:
                warnings.warn(doubt, HistoriesWarning, stacklevel=2)

        tables: dict[str, Schema] = {origin.table: schema}
        with Writer(path, tables, **options) as log:
            _append(log, pieces, without_rows, source.batch_column is not None)


def _schema(source: Source, key: str | None, units: Mapping[str, str],
            enumerators: Enumerators) -> Schema:
    def renamed(given: Mapping[str, Any]) -> dict[str, Any]:
        return {source.field_of.get(name, name): value for name, value in given.items()}

    dtype, names = source.dtype, source.dtype.names or ()
    key = source.origin.key if key is None and source.origin.key in names else key
    key = key if key is None or key in names else source.field_of.get(key, key)
    kind = dtype[key].kind if key is not None and key in names else ""
    if key is not None and (kind == "f" or kind in ("i", "u") and dtype[key].itemsize < 8):
        wide = np.dtype(np.uint64 if kind == "u" else np.int64)
        dtype = np.dtype([(name, wide if name == key else dtype[name]) for name in names])
    return Schema(dtype, key, {**source.units, **renamed(units)},
                  {**source.enumerators, **renamed(enumerators)})


def _pieces(source: Source, schema: Schema, by_index: bool) -> Iterator[Piece]:
    """The key of `schema` may be wider than the source's."""
    key = schema.key
    for rows, batches, indexes in source.rows(Schema(source.dtype)):
        if key is not None and rows.dtype[key] != schema.dtype[key]:
            if not are_whole(rows[key]):
                raise InvalidArgumentError(f"the key {key!r} has floats that are not whole "
                                           "numbers, or too large to be exact")
            rows = rows.astype(schema.dtype)
        yield Piece.of(rows, batches, indexes if by_index else None if key is None else rows[key])


def _append(log: Writer, pieces: Histories, without_rows: dict[int, int], in_batches: bool) -> None:
    """Without `in_batches` all goes into the current batch, which a resume may have moved on."""
    due = collections.deque(sorted(without_rows.items()))

    def count_those_before(batch: int) -> None:
        while due and due[0][0] < batch:
            number, histories = due.popleft()
            if in_batches:
                log.set_batch(number)
            if histories > 0:
                log.append_unnamed(histories)

    for piece in pieces:
        batch = piece.identity(0)[0]
        count_those_before(batch)
        if in_batches:
            log.set_batch(batch)
        log._append_packed(piece.records, piece.lengths())
    count_those_before(2**64)


class _Census:
    """Counts the histories that have rows, and holds that against what is stated."""

    def __init__(self, source: Source, schema: Schema, pieces: Histories, grouped: bool) -> None:
        self.doubts: list[str] = []
        self._source = source
        self._rows = 0
        self._with_rows: dict[int, int] = collections.Counter()
        joins_batches = source.origin.needs_batch
        may_be_batch = "batch" in (schema.dtype.names or ()) and not source.origin.fields
        for piece in pieces:
            lengths = piece.lengths()
            self._rows += len(piece)
            histories = len(piece) if lengths is None else len(lengths)
            self._with_rows[piece.identity(0)[0]] += histories if grouped else 0
            if may_be_batch and piece.labels is not None:
                batches = piece.records.view(schema.dtype)["batch"]
                joins_batches |= batches.ndim == 1 and bool(np.any(
                    (batches[1:] != batches[:-1]) & (piece.labels[1:] == piece.labels[:-1])))
        if joins_batches and schema.key is not None and source.batch_column is None:
            self.doubts.append(
                f"the rows come from several batches, but all with one {schema.key!r} become one "
                "history in one batch. Pass batch_field=; with_batch=True reads that from a log")
        if schema.key is None and grouped:
            self._doubt_indexes(schema)

    def _doubt_indexes(self, schema: Schema) -> None:
        """Without a key, only the column of history indexes holds a history's rows together."""
        source, read = self._source, self._source.origin.records
        if source.history_column is None and "history_index" in (schema.dtype.names or ()):
            self.doubts.append("each row becomes a history of its own; to keep the rows of one "
                               "'history_index' together, pass key='history_index'")
        elif source.history_column is not None and read is not None and self._rows > read:
            self.doubts.append(
                f"all rows with one {source.history_column!r} become one history, which is wrong "
                "if they come from several logs; join those with hlog.merge")

    def stated_count(self) -> int | Mapping[int, Any] | None:
        """It may no longer hold: pandas and Arrow keep it as rows come and go."""
        source, origin, rows = self._source, self._source.origin, self._rows
        if origin.records is not None and rows > origin.records:
            raise InvalidArgumentError(
                f"the {source.noun} has grown from {origin.records} rows to {rows}, so its count "
                f"of {origin.histories} histories may not hold; pass histories=N")
        if origin.records is not None and (rows < origin.records or source.repeats_rows):
            self.doubts.append(
                f"keeping the count of {origin.histories} histories, though the {source.noun}'s "
                f"rows are no longer the {origin.records} that were read. That is right after a "
                "cut on values, but not after head, sample or a choice of IDs. Pass histories=N")
        return origin.histories

    def without_rows(self, histories: int | Mapping[int, int] | None) -> dict[int, int]:
        """By batch: the histories that the rows fall short of."""
        source, with_rows = self._source, sum(self._with_rows.values())
        if histories is None:
            self.doubts.append(
                f"counting {with_rows} histories, as the rows show no more; if some left no row, "
                "tallies per history will be too high. Pass histories=N, or histories_known=False")
            return {}
        if isinstance(histories, Mapping):
            if source.batch_column is None:
                raise InvalidArgumentError("histories by batch need batch_field=, a column's name")
            return self._by_batch(histories)
        missing = _checked("histories", histories) - with_rows
        if missing < 0:
            raise InvalidArgumentError(f"the rows hold {with_rows} histories, more than the "
                                       f"{histories} stated; check key and histories")
        stated: dict[int, Any] = source.origin.batches
        if source.batch_column is not None and source.batch_column == source.origin.batch_column \
                and None not in stated.values() and sum(stated.values()) == histories:
            return self._by_batch(stated)
        if missing > 0 and len(self._with_rows) > 1:
            self.doubts.append(f"the batches of {missing} histories without a row are not known, "
                               "so all count in the last. Pass histories={batch: N, ...}")
        return {max(self._with_rows, default=0): missing}

    def _by_batch(self, histories: Mapping[int, int]) -> dict[int, int]:
        stated = {_checked("a batch", batch, 64): _checked("histories", count)
                  for batch, count in histories.items()}
        for batch, with_rows in self._with_rows.items():
            if with_rows > stated.get(batch, 0):
                raise InvalidArgumentError(
                    f"the rows of batch {batch} hold {with_rows} histories, more than the "
                    f"{stated.get(batch, 0)} stated; check key and histories")
        return {batch: count - self._with_rows[batch] for batch, count in stated.items()}


def _checked(name: str, given: Any, bits: int = 63) -> int:
    if isinstance(given, bool) or not hasattr(given, "__index__") or not 0 <= given < 2**bits:
        raise InvalidArgumentError(f"{name} is {given!r}; it must be an integer from 0 to "
                                   f"2**{bits} - 1")
    return operator.index(given)
