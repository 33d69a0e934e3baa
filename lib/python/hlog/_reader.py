"""Reading a log."""

from __future__ import annotations

import copy
import os
import time
import warnings
from dataclasses import replace
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, Iterator, Literal, Mapping

import numpy as np

from . import _hlog
from ._errors import HistoriesWarning, InvalidArgumentError, MismatchError, choice
from ._frames import read_frame
from ._results import (Batch, Block, ColumnStatistics, Counts, Damage, Histogram, Run, Statistics,
                       Sum, Verification, WholeHistory)
from ._scan import (CHUNK_BYTES, Added, Names, Scan, field_names, pair, query_arguments,
                    require_grouping)
from ._schema import Array, Attribute, Path, Schema
from ._selection import Selection
from ._tally import Bins, ErrorsOver, Tally, tally

if TYPE_CHECKING:
    import pandas

OnDamage = Literal["raise", "skip"]


class Reader:
    """An open log, closed or not. Any number of threads may use it; reading releases the GIL.

    With `on_damage="skip"`, lost blocks leave the results and the counts instead of raising.
    In a log of several tables, the calls that deal in records see the first; `table` gives another.

    The calls that take `**query` accept these, which apply in this order:
      history, batch, rank: a number, `(first, last)` with both included, or a `range`
      share: `(i, n)` for part i of n, from 0; each history lies whole in one part
      where: a C-like filter, such as "E > 1e6 && u[2] < 0"
      order: "stored" (the fastest), "batch", or "key" for (batch, ID)
      skip, limit: rows to pass over, and to deliver
      memory_bytes: what `order="key"` may use before it sorts through temporary files
    `fields` names fields or parts of them, such as `["E", "r.x", "u[2]"]` or "E,r.x".

    `with_batch=True` adds a column "batch". `with_history_index=True` adds "history_index", which
    rises from one history to the next, also in a log without a key. A str renames either.

    A reader pickles as its absolute path, and the copy opens the log when it is first used. Arrow's
    consumers take a reader as they take `select()`.
    """

    def __init__(self, path: Path, *, on_damage: OnDamage = "raise",
                 checksums: bool = True) -> None:
        self.path: str = os.fsdecode(path)
        self._options = choice("on_damage", on_damage, ("raise", "skip")), checksums
        self._open: _hlog.Reader | None = _hlog.Reader(native_path(path), *self._options)
        self._skips_damage = on_damage == "skip"
        self._absolute = os.path.realpath(self.path)
        self._table: str | None = None
        self._pickled: tuple[int, ...] | None = None  # The `_version` that is yet to be opened.
        self._has_changed = False  # Between pickling and opening.
        self._describe()

    def _describe(self) -> None:
        self.schema: Schema = Schema._of(self._log.schema())
        self.attributes: dict[str, Attribute] = self._log.attributes()
        self.grouping_known: bool = self._log.grouping_known()
        self.compression: str = self._log.compression()
        self.precision: dict[str, int] = self._log.precision()  # Of the fields that were rounded.

    @property
    def _log(self) -> _hlog.Reader:
        if (pickled := self._pickled) is not None:
            log = _hlog.Reader(native_path(self.path), *self._options)
            version = _version(log)
            if version[0] != pickled[0]:
                raise MismatchError(f"{self.path} has been replaced since its reader was pickled")
            self._open = log if self._table is None else log.table(self._table)
            self._has_changed, self._pickled = version != pickled, None
        if self._open is None:
            raise InvalidArgumentError(f"{self.path}: the reader is closed")
        return self._open

    def _query(self, where: str | None, **query: Any) -> _hlog.Query:
        native = _hlog.Query(query_arguments(where, **query))
        if self._log and self._has_changed and query.get("share", (0, 1))[1] != 1:
            raise MismatchError(f"{self.path} has changed since its reader was pickled, so shares "
                                "could overlap or leave gaps; wait until the log is closed")
        return native

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "path": self._absolute, "_open": None,
                "_pickled": self._pickled or _version(self._log)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)

    def __copy__(self) -> Reader:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of whole records."""
        return self.schema.dtype

    @property
    def units(self) -> dict[str, str]:
        """Of the fields that have one."""
        return self.schema.units

    @property
    def state(self) -> str:
        """"closed", "unclosed", or "damaged" once damage has been met."""
        return self._log.state()

    @property
    def damage(self) -> list[Damage]:
        """What has been met so far. `verify` looks for all of it."""
        return [Damage(*found) for found in self._log.damage()]

    @property
    def writer(self) -> str:
        """Whether a job is writing the log, going by locks: "alive", "gone" or "unknown"."""
        return ("alive", "gone", "unknown")[self._log.writer()]

    def tables(self) -> list[str]:
        """Their names. A table that was given none is called "records"."""
        return self._log.tables()

    def table(self, name: str) -> Reader:
        """A reader that sees the log as if it had only this table, and the same histories."""
        native = self._log.table(name)
        one = copy.copy(self)
        one._open, one._table = native, name
        one._describe()
        return one

    def histories(self, where: str | None = None, *, where_table: str | None = None,
                  **query: Any) -> Iterator[WholeHistory]:
        """The selected histories, empty ones included, each with its records in all tables.

        Shares are even in histories. `where` drops records of `where_table`, by default the first.
        `order="key"`, `skip` and `limit` are refused.
        """
        walk = self._log.histories(self._query(where, **query), where_table or "")
        dtypes = {name: self.table(name).dtype for name in self.tables()}

        def whole(batch: int, id: int | None, rows: list[bytearray]) -> WholeHistory:
            return WholeHistory(
                batch, self._id(id),
                {name: np.frombuffer(packed, dtype)
                 for (name, dtype), packed in zip(dtypes.items(), rows)})

        return (whole(*found) for found in iter(walk.next, None))

    def _id(self, bits: int | None) -> int | None:
        """As the key's type has it."""
        if bits is None or bits < 2**63 or self.dtype[self.schema.key or 0].kind != "i":
            return bits
        return bits - 2**64

    def count(self, where: str | None = None, **query: Any) -> Counts:
        """The selected records, and the finished histories that they stand for (None if unknown).

        `where` leaves the histories as they are; `skip` and `limit` make them unknown.
        """
        return Counts(*self._log.count(self._query(where, **query)))

    def batches(self, where: str | None = None, **query: Any) -> list[Batch]:
        """What `count` gives for each batch that holds some of the selection, in rising order."""
        # Blocks that are lost or torn leave the counts only once they have been read.
        trust_index = self.state == "closed" and not self._skips_damage
        found = self._log.batches(self._query(where, **query), trust_index)
        known = self.count(**query).histories is not None
        return [Batch(number, records, histories if known else None)
                for number, records, histories in found if records or histories]

    def _has_batches(self) -> bool:
        return self.count(batch=(1, 2**64 - 1)).blocks > 0

    def runs(self) -> list[Run]:
        """Oldest first."""
        return [Run(("unclosed", "closed", "recovered")[end], _time(started),
                    _time(ended) if ended else None, *rest)
                for end, started, ended, *rest in self._log.runs()]

    def blocks(self, where: str | None = None, **query: Any) -> list[Block]:
        """Those that may hold some of the selection, in stored order, from the index."""
        blocks = [Block(*found) for found in self._log.blocks(self._query(where, **query))]
        known = self.count().histories is not None
        return blocks if known else [replace(block, histories=None) for block in blocks]

    def lengths(self, where: str | None = None, *, empty: bool = True, **query: Any) -> Array:
        """The number of rows of each history, in the order in which `read` gives them.

        A 0 follows for each history without a row, unless `empty` is false or `count` does not
        know their number.
        """
        require_grouping(self)
        lengths = self._log.lengths(self._query(where, **query))
        histories = self.count(**query).histories if empty else None
        return lengths if histories is None else np.pad(lengths, (0, histories - len(lengths)))

    def read(self, where: str | None = None, fields: Names = None, *, with_batch: Added = False,
             with_history_index: Added = False, **query: Any) -> Array:
        """The selected records as one structured array."""
        scan = Scan(self, where, fields, query, with_batch=with_batch,
                    with_history_index=with_history_index)
        # Counting what a filter keeps would read everything twice.
        return scan.read_all(0 if where else self.count(**query).records)

    def history(self, id: int, fields: Names = None) -> Array:
        """The records with this ID, in every batch, found through the index."""
        return self.read(fields=fields, history=id)

    def chunks(self, where: str | None = None, fields: Names = None, *, records: int | None = None,
               whole_histories: bool = False, with_batch: Added = False,
               with_history_index: Added = False, **query: Any) -> Iterator[Array]:
        """The selection in new arrays of `records` rows (64 MiB by default), for logs of any size.

        The last may be shorter, and a history may go on in the next. With `whole_histories` none
        does: an array ends early instead, or is longer if it holds just one history.
        """
        if whole_histories:
            require_grouping(self)
        scan = Scan(self, where, fields, query, with_batch=with_batch,
                    with_history_index=with_history_index, whole=whole_histories)
        if records is not None and records < 1:
            raise InvalidArgumentError(f"records is {records}; a chunk needs at least 1")
        return scan.chunks(records or CHUNK_BYTES // scan.dtype.itemsize)

    def refresh(self) -> None:
        """Takes in what has been written since opening or the last refresh."""
        self._log.refresh()
        self._describe()

    def follow(self, where: str | None = None, fields: Names = None, *, interval: float = 0.2,
               timeout: float | None = None, with_batch: Added = False,
               with_history_index: Added = False, **query: Any) -> Iterator[Array]:
        """Arrays of whole histories: first what is there, and then what a job flushes.

        It refreshes every `interval` seconds. It ends once the log is closed, or with a
        `HistoriesWarning` once its job has died. After `timeout` seconds without a new block it
        raises TimeoutError. Shares and other orders than "stored" are refused.
        """
        if not interval >= 0:
            raise InvalidArgumentError(f"interval is {interval}; it must be 0 seconds or more")
        scan = Scan(self, where, fields, query, with_batch=with_batch,
                    with_history_index=with_history_index, whole=True, follow=True)

        def arrays() -> Iterator[Array]:
            rows, blocks, last_news = 0, 0, time.monotonic()
            while True:
                gone = self.writer == "gone"  # If so, this refresh finds all that will ever come.
                self.refresh()
                closed = all(run.end != "unclosed" for run in self.runs()[-1:])
                for chunk in scan.chunks(CHUNK_BYTES // scan.dtype.itemsize):
                    rows += len(chunk)
                    yield chunk
                if closed or rows == query.get("limit"):
                    return
                if gone:
                    warnings.warn(f"{self.path}: its job ended without closing it, so histories "
                                  "may be missing", HistoriesWarning, stacklevel=2)
                    return
                if blocks != (blocks := self.count().blocks):
                    last_news = time.monotonic()
                elif timeout is not None and time.monotonic() - last_news >= timeout:
                    raise TimeoutError(f"{self.path}: nothing was written for {timeout} s")
                time.sleep(interval)

        return arrays()

    def dataframe(self, where: str | None = None, fields: Names = None, *, with_batch: Added = None,
                  with_history_index: Added = False, **query: Any) -> pandas.DataFrame:
        """The selection with flat columns such as "r.x" and "u[2]".

        Text becomes str, and integers that have enumerators become categories. `attrs` has
        "histories" as `count` gives them, "units" and "enumerators" by column, and "source".
        Unless `with_batch` is given, a `HistoriesWarning` tells if batches reuse the rows' IDs.
        """
        return read_frame(self, where, fields, with_batch, with_history_index, query)

    def select(self, where: str | None = None, fields: Names = None, *, with_batch: Added = None,
               with_history_index: Added = None, **query: Any) -> Selection:
        """The selection for pyarrow, DuckDB or `hlog.write`. Nothing is read before they ask.

        By default there is a column for the batch if the log has batches, and one for the
        history's index if it has no key. With `fields`, only the key brings the batch along.
        """
        return Selection(copy.copy(self), where, fields, with_batch, with_history_index, query)

    def __arrow_c_schema__(self) -> object:
        return self.select().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.select().__arrow_c_stream__(requested_schema)

    def dask(self, where: str | None = None, fields: Names = None, *, partitions: int | None = None,
             **arguments: Any) -> Any:
        """A Dask DataFrame of what `select` gives. Each history lies whole in one partition.

        By default a partition stands for 128 MiB of records. The workers open the log by its path.
        """
        from ._dask import dask_frame

        return dask_frame(self.select(where, fields, **arguments), partitions)

    def statistics(self, fields: Names = None, where: str | None = None, *,
                   weight: str | None = None, threads: int | None = None,
                   **query: Any) -> Statistics:
        """Sums, bounds and moments of `fields`, or of all numeric columns, in bounded memory.

        `threads` is as for `tally`. Gives a `HistoriesWarning` as `histogram` does.
        """
        records, histories, weights, columns, repeats = _hlog.statistics(
            self._log, field_names(fields), weight, self._query(where, **query), threads or 0)
        self._warn_of_repeats(repeats)
        return Statistics(records, histories, Sum(*weights),
                          {name: ColumnStatistics(*found) for name, found in columns.items()})

    def tally(self, axes: Mapping[str, Bins] | None = None, *, weight: str | None = None,
              where: str | None = None, errors: ErrorsOver = "histories",
              threads: int | None = None, memory_limit: int | None = None, **query: Any) -> Tally:
        """Sums the expression `weight`, or 1, in the bins of up to four axes, with standard errors.

        `axes` maps each expression to its bins: edges, a `range` of whole numbers, a number of
        bins, `Regular` or `Logarithmic`. If the axes and the weight use only functions of whole
        histories, such as "sum(dE)", each history counts once. `errors="batches"` takes the errors
        from the spread of the batches. By default a large log gets several `threads`, and a tally
        is refused if it would take half of the machine's memory; `memory_limit` is that, in bytes.
        Gives a `HistoriesWarning` as `histogram` does.
        """
        found = tally(self._log, self._query(where, **query), axes, weight, errors, threads,
                      memory_limit)
        self._warn_of_repeats(found._batch_with_repeats)
        return found

    def histogram(self, field: str, where: str | None = None, *, bins: int | None = None,
                  limits: tuple[float, float] | None = None, logarithmic: bool = False,
                  weight: str | None = None, **query: Any) -> Histogram:
        """Bins one column, such as "E" or "u[2]", in bounded memory.

        By default there are 20 bins from the least value to the greatest, or for integers up to
        50 that each span the same number of whole values. Gives a `HistoriesWarning` if the blocks
        or the index show that IDs repeat.
        """
        if limits is not None:
            pair("limits", limits)
        edges, rows, below, above, nans, repeats = _hlog.histogram(
            self._log,
            dict(field=field, bins=bins, limits=limits, logarithmic=logarithmic, weight=weight),
            self._query(where, **query))
        self._warn_of_repeats(repeats)
        records, total, mean, error = (np.array([row[i] for row in rows]) for i in range(4))
        return Histogram(np.array(edges), records, total, mean, error, below, above, nans)

    def _warn_of_repeats(self, batch: int | None) -> None:
        if batch is not None:
            warnings.warn(f"{self.path} repeats history IDs in batch {batch}. Each repeat counts "
                          "as a history of its own, so per_history and standard_error may be wrong",
                          HistoriesWarning, stacklevel=3)

    def digest(self, where: str | None = None, **query: Any) -> str:
        """32 hex digits that depend on the selected histories, not on how they were written.

        It covers all tables.
        """
        return self._log.digest(self._query(where, **query))

    def verify(self) -> Verification:
        """Reads the whole log and checks every rule of the format. Reports damage; never raises."""
        state, counts, damage, repeats = self._log.verify()
        return Verification(state, Counts(*counts), [Damage(*found) for found in damage], repeats)

    def close(self) -> None:
        """Lets go of the file, once the `chunks` that are under way have ended."""
        self._open = self._pickled = None

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"hlog.Reader({self.path!r})"


def read(path: Path, where: str | None = None, fields: Names = None, *, table: str | None = None,
         on_damage: OnDamage = "raise", checksums: bool = True, **query: Any) -> Array:
    """The records of a log as a structured array. `Reader` explains the arguments."""
    log = Reader(path, on_damage=on_damage, checksums=checksums)
    return (log if table is None else log.table(table)).read(where, fields, **query)


def native_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InvalidArgumentError(f"the path {path!r} holds a NUL")
    return encoded


def _time(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds / 1e9, timezone.utc)


def _version(log: _hlog.Reader) -> tuple[int, ...]:
    """When the log was created, and then numbers that change as it grows."""
    runs = log.runs()
    if not runs:  # Damage has left none.
        return (0,)
    ended = runs[-1][2]
    return runs[0][1], len(runs), ended or log.count(_hlog.Query(query_arguments(None)))[2]
