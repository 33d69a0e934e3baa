"""Writing a log."""

from __future__ import annotations

import contextlib
import os
import threading
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Iterator, Literal, Mapping, Sequence, Tuple, Union, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _hlog
from ._errors import Error, InvalidArgumentError, choice
from ._grouping import Piece
from ._reader import native_path
from ._records import Packer
from ._schema import Array, Attribute, Path, Schema

if TYPE_CHECKING:
    import pandas

Record = Union[Tuple[Any, ...], np.void]
Records = Union[Array, Sequence[Record], "pandas.DataFrame"]
Tables = Mapping[str, Union[Schema, DTypeLike]]
Precision = Union[int, str, Mapping[str, int], None]


class Writer:
    """Writes a log, alone or with all ranks of the mpi4py communicator `comm`.

    Only opening and closing are collective. Use it in a `with` statement: that closes after an
    exception too, so that no rank is left waiting. Threads may share it. In a forked child, calls
    that would write raise, and leaving the `with` block does nothing.

    Records are tuples, or structured arrays or DataFrames whose fields are matched by name. If a
    field cannot hold its value, the call raises a ValueError and stores nothing.

    For several tables, `schema` is a dict of their schemas by name. Calls that name no table then
    give records to the first. The other arguments are the members of `hlog::Options`.
    """

    def __init__(self, path: Path, schema: Schema | DTypeLike | Tables, *, comm: Any = None,
                 mode: Literal["create", "replace", "resume", "create_or_resume"] = "create",
                 attributes: Mapping[str, Attribute] | None = None, block_bytes: int = 0,
                 extent_bytes: int = 0, flush_interval: float = 0, sync_on_close: bool = True,
                 rollback_to_batch: int | None = None, histories_known: bool = True,
                 grouping_known: bool = True,
                 compression: Literal["none", "fast", "small"] = "none",
                 precision: Precision = None,
                 io: Literal["blocking", "background", "direct"] = "blocking",
                 source_precision: Precision = None) -> None:
        self._lock = threading.Lock()
        self._inherited = False
        with on_all_ranks(comm):
            self.tables: dict[str, Schema] = _tables_of(schema)
            self.schema: Schema = next(iter(self.tables.values()))
            self._packers = {name: Packer(each) for name, each in self.tables.items()}
            self._packer = next(iter(self._packers.values()))
            name = native_path(path)
            options = _hlog.Options(dict(
                mode=choice("mode", mode, ("create", "replace", "resume", "create_or_resume")),
                attributes=attributes or {}, block_bytes=block_bytes, extent_bytes=extent_bytes,
                flush_interval=flush_interval, sync_on_close=sync_on_close,
                rollback_to_batch=rollback_to_batch, histories_known=histories_known,
                grouping_known=grouping_known,
                compression=choice("compression", compression, ("none", "fast", "small")),
                precision=bits_by_field(precision),
                source_precision=bits_by_field(source_precision),
                io=choice("io", io, ("blocking", "background", "direct"))))
        self._log = _hlog.Writer(
            name, {table: each._native for table, each in self.tables.items()}, options, comm)
        _writers.add(self)

    @overload
    def append(self, record: Record | Array, /) -> None: ...

    @overload
    def append(self, id: int, records: Records | Mapping[str, Records], /) -> None: ...

    def append(self, first: Any, records: Records | Mapping[str, Records] | None = None,
               /) -> None:
        """`append(record)` finishes a history of one record.

        `append(id, records)` finishes history `id` with any number, none included. With a dict of
        records by table, a table that is left out gets none.
        """
        if isinstance(records, Mapping):
            for name in records:
                self._place_of(name)
            arrays = [packer.pack(records.get(name, [])) for name, packer in self._packers.items()]
            with self._lock:
                self._log.append_tables(first, arrays)
        elif records is not None:
            array = self._packer.pack(records)
            with self._lock:
                self._log.append(first, array)
        elif isinstance(first, list) or isinstance(first, np.ndarray) and first.size != 1:
            raise InvalidArgumentError("append(record) takes one record; for several, use "
                                       "append(id, records), append_each or append_grouped")
        else:
            self.append_each(first if isinstance(first, np.ndarray) else [first])

    def begin_history(self, id: int) -> OpenHistory:
        """Begins a history that takes its records step by step. Any number may be open."""
        with self._lock:
            return OpenHistory(self, id, self._log.begin_history(id))

    def _place_of(self, table: str) -> int:
        if table not in self.tables:
            raise InvalidArgumentError(
                f"there is no table {table!r}, only {', '.join(map(repr, self.tables))}")
        return list(self.tables).index(table)

    def append_each(self, records: Records) -> None:
        """Finishes a history for each record. After Ctrl-C, only the first ones may be there."""
        self._append_packed(self._packer.pack(records), None)

    def append_grouped(self, records: Records) -> None:
        """Finishes a history for each key among `records`, wherever its rows are."""
        array = self._packer.pack(records)
        if self.schema.key is None:
            raise InvalidArgumentError("records without a key cannot be grouped")
        piece = Piece.of(array, None, array[self.schema.key]).sorted()
        self._append_packed(piece.records, piece.lengths())

    def _append_packed(self, records: Array, lengths: Array | None) -> None:
        """Finishes a history for each of `lengths`, or else for each record."""
        with self._lock:
            if lengths is None:
                self._log.append_each(records)
            else:
                self._log.append_lengths(records, lengths)

    def append_unnamed(self, histories: int) -> None:
        """Counts finished histories that left no record and whose IDs are not known."""
        with self._lock:
            self._log.append_unnamed(histories)

    def flush(self) -> None:
        """What was appended then survives the death of any process."""
        with self._lock:
            self._log.flush()

    def sync(self) -> None:
        """What was appended then survives node failure and power loss."""
        with self._lock:
            self._log.sync()

    def set_batch(self, batch: int) -> None:
        """Unless `batch` is the current one: flushes, ends earlier ones, labels what follows."""
        with self._lock:
            self._log.set_batch(batch)

    @property
    def batch(self) -> int:
        """The current batch. After a resume it starts at the first one that may be incomplete."""
        with self._lock:
            return self._log.batch()

    @property
    def resumed_histories(self) -> int:
        """The histories that earlier runs finished, less those rolled back; 0 if unknown."""
        with self._lock:
            return self._log.resumed_histories()

    def done(self, id: int) -> bool:
        """Whether an earlier run finished history `id` in the current batch."""
        with self._lock:
            return self._log.done(id)

    def fail(self, reason: str) -> None:
        """Flushes what it can, and makes `close` raise `reason` on every rank."""
        with self._lock:
            self._log.fail(reason)

    def close(self, attributes: Mapping[str, Attribute] | None = None) -> None:
        """Writes the index and adds rank 0's `attributes`. A second call does nothing.

        Collective. If any rank has failed, all raise its error and the log stays unclosed. If any
        has begun a history and neither finished nor discarded it, all raise, but the log is closed.
        """
        with self._lock:
            self._log.close(attributes or {})

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._inherited:
            return
        if error is None:
            self.close()
        else:
            self.fail(repr(error))
            with contextlib.suppress(Error):  # This rank has the original to show.
                self.close()


class OpenHistory:
    """A history of which nothing is in the log before `finish`. None may be open at `set_batch`.

    As a context manager it finishes at the end of the block, unless that raises.
    """

    def __init__(self, writer: Writer, id: int, native: _hlog.OpenHistory) -> None:
        self.id = int(id)
        self._writer = writer
        self._native = native
        self._ended = False

    def add(self, records: Record | Records | Mapping[str, Record | Records]) -> None:
        """Adds one record or several: to the first table, or as a dict by table."""
        writer = self._writer
        given = records if isinstance(records, Mapping) else {next(iter(writer.tables)): records}
        arrays = []
        for name, rows in given.items():
            place, key = writer._place_of(name), writer.tables[name].key
            array = writer._packers[name].pack([rows] if isinstance(rows, tuple) else rows)
            if key is not None and np.any(array[key].astype("u8") != np.uint64(self.id % 2**64)):
                raise InvalidArgumentError(f"a record of history {self.id} has another key in "
                                           f"table {name!r}; all must carry its ID")
            arrays.append((place, array))
        with writer._lock:
            for place, array in arrays:
                writer._log.add(self._native, place, array)

    def finish(self) -> None:
        """Appends the history, with or without records."""
        with self._writer._lock:
            self._native.finish()
        self._ended = True

    def discard(self) -> None:
        """Gives it up on purpose. It is not counted, and a resume finds it not done."""
        with self._writer._lock:
            self._native.discard()
        self._ended = True

    def __enter__(self) -> OpenHistory:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None and not self._ended:
            self.finish()


def _tables_of(given: Any) -> dict[str, Schema]:
    # NumPy also describes a dtype by a dict: of "names" and "formats", or of tuples.
    is_tables = isinstance(given, Mapping) and (
        any(isinstance(each, (Schema, np.dtype)) for each in given.values())
        or not ({"names", "formats"} <= set(given)
                or any(isinstance(each, tuple) for each in given.values())))
    tables = given if is_tables else {"records": given}
    if not tables or not all(isinstance(name, str) for name in tables):
        raise InvalidArgumentError("a log needs at least one table, and a str to name each")
    return {name: each if isinstance(each, Schema) else Schema(each)
            for name, each in tables.items()}


def bits_by_field(precision: Precision) -> str | dict[str, int]:
    """The empty name stands for all floats. Text is left for the library to parse."""
    if precision is None or isinstance(precision, str):
        return precision or ""
    given = dict(precision) if isinstance(precision, Mapping) else {"": precision}
    for name, bits in given.items():
        if not isinstance(name, str) or isinstance(bits, bool) or \
                not isinstance(bits, (int, np.integer)) or not 1 <= bits <= 52:
            raise InvalidArgumentError(
                "precision must be a number of bits from 1 to 52, or a dict of them by field, "
                f"not {precision!r}")
    return given


@contextlib.contextmanager
def on_all_ranks(comm: Any) -> Iterator[None]:
    """If the block raises on one rank it does on all, so that none is left waiting to open."""
    if comm is None:
        yield
        return
    from mpi4py import MPI

    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise InvalidArgumentError(f"comm must be an mpi4py intracommunicator, not {comm!r}")
    try:
        yield
    except Exception as error:
        code = error.code if isinstance(error, Error) else InvalidArgumentError.code
        _hlog.raise_on_all_ranks(comm, code, str(error))
    else:
        _hlog.raise_on_all_ranks(comm, 0, "")


_writers: weakref.WeakSet[Writer] = weakref.WeakSet()


def _disown_writers() -> None:
    """In a forked child: the lock may be held by a thread that did not come along."""
    for writer in _writers:
        writer._lock, writer._inherited = threading.Lock(), True


os.register_at_fork(after_in_child=_disown_writers)


def catch_stop_signals() -> None:
    """From now on, SIGTERM and SIGUSR1 do not end this process, but make `stop_requested` true.

    Replaces their handlers, so call it after MPI has started. They still end a forked child.
    """
    _hlog.catch_stop_signals()


def stop_requested() -> bool:
    """Whether one of those signals has come, so that this rank should stop and close."""
    return _hlog.stop_requested()


@dataclass(frozen=True)
class Recovery:
    """`torn_blocks` were unsynced, and left incomplete by the crash."""

    was_closed: bool
    torn_blocks: int


def recover(path: Path) -> Recovery:
    """Appends a footer to an unclosed log, so that it opens without a scan."""
    return Recovery(*_hlog.recover(native_path(path)))
