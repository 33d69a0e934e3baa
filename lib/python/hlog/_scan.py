"""A selection's arguments, and one pass over its records."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Collection, Iterator, Sequence, Tuple, TypeVar, Union

import numpy as np

from . import _hlog
from ._errors import InvalidArgumentError, UnsupportedError, choice
from ._schema import Array, Part

if TYPE_CHECKING:
    from ._reader import Reader

Range = Union[int, Tuple[int, int], range, None]
Names = Union[str, Sequence[str], None]
Added = Union[bool, str, None]  # Whether to add a column, or its name.
_Number = TypeVar("_Number", bound=float)

CHUNK_BYTES = 64 << 20
_PIECE_BYTES = 1 << 20  # Stays in the cache between two copies.


def query_arguments(where: str | None, *, history: Range = None, batch: Range = None,
                    rank: Range = None, share: tuple[int, int] = (0, 1), order: str = "stored",
                    skip: int = 0, limit: int | None = None,
                    memory_bytes: int | None = None) -> dict[str, object]:
    return dict(
        history=_ends("history", history), batch=_ends("batch", batch), rank=_ends("rank", rank),
        share=pair("share", share), where=where or "",
        order=choice("order", order, ("stored", "batch", "key")), skip=skip, limit=limit,
        memory_bytes=memory_bytes)


def _ends(name: str, given: Range) -> tuple[int, int] | None:
    if isinstance(given, range):
        if given.step != 1 or not given:
            raise InvalidArgumentError(f"{name} is {given}; it must have a step of 1 and a value")
        return given[0], given[-1]
    if isinstance(given, tuple):
        return pair(name, given)
    return None if given is None else (given, given)


def pair(name: str, given: tuple[_Number, _Number]) -> tuple[_Number, _Number]:
    if np.shape(given) != (2,):
        raise InvalidArgumentError(f"{name} is {given!r}; it must be a pair of numbers")
    return given[0], given[1]


def field_names(fields: Names) -> list[str]:
    """Empty for all."""
    if fields is None:
        return []
    names = [name.strip() for name in fields.split(",")] if isinstance(fields, str) else fields
    if len(names) == 0:
        raise InvalidArgumentError("fields is empty; leave it out to read them all")
    return list(dict.fromkeys(names))


def added_names(taken: Collection[str], with_batch: Added,
                with_history_index: Added) -> tuple[str | None, str | None]:
    """Of the columns for a row's batch and for the index of its history."""
    names: list[str | None] = []
    for given, name in (with_batch, "batch"), (with_history_index, "history_index"):
        if isinstance(given, str):
            if given in taken or given in names:
                raise InvalidArgumentError(f"a column is named {given!r} already")
            name = given
        while name in taken or name in names:
            name += "_"
        names.append(name if given else None)
    return names[0], names[1]


def require_grouping(reader: Reader) -> None:
    if not reader.grouping_known:
        raise UnsupportedError(
            f"{reader.path}: the log does not say which records belong to one history")


class Scan:
    """One pass over a selection, keeping `fields`."""

    def __init__(self, reader: Reader, where: str | None, fields: Names, query: dict[str, Any], *,
                 with_batch: Added = False, with_history_index: Added = False, whole: bool = False,
                 follow: bool = False, find_repeats: bool = False) -> None:
        parts = [reader.schema._part(name) for name in field_names(fields)]
        self.native = _hlog.Scan(reader._log, reader._query(where, **query), dict(
            fields=[part.name for part in parts], follow=follow, find_repeats=find_repeats))
        self.piece_records = _PIECE_BYTES // reader.dtype.itemsize
        self.dtype = reader.dtype
        self._whole = whole
        self._piece: Array | None = None
        if not (parts or with_batch or with_history_index):
            return

        parts = parts or [Part(field.name, field, field.shape, field.offset)
                          for field in reader.schema.fields]
        self._kept = [part.name for part in parts]
        formats = [part.dtype for part in parts]
        self._piece = np.empty(self.piece_records, np.dtype({
            "names": self._kept, "formats": formats, "offsets": [part.offset for part in parts],
            "itemsize": reader.dtype.itemsize}))
        self.batch_name, self.history_name = added_names(self._kept, with_batch, with_history_index)
        self.dtype = np.dtype([*zip(self._kept, formats), *(
            (name, "u8") for name in (self.batch_name, self.history_name) if name is not None)])
        self._batches = np.empty(self.piece_records if with_batch else 0, "u8")
        self._indexes = np.empty(self.piece_records if with_history_index else 0, "u8")
        if with_history_index:
            require_grouping(reader)
            share = int(query.get("share", (0, 1))[0])  # No two shares use one index.
            self._first_index = np.uint64(share and share * reader.count().records)

    def read(self, out: Array) -> int:
        """Fills `out` as far as the selection and `whole` allow. Returns the number of rows."""
        filled = 0
        while count := self._read_piece(out[filled:]):  # Ctrl-C can interrupt between them.
            filled += count
        return filled

    def _read_piece(self, out: Array) -> int:
        room = len(out) if self._whole else None
        if self._piece is None:
            none = np.empty(0, "u8")
            return self.native.read(out[:CHUNK_BYTES // self.dtype.itemsize], none, none, room)
        count = self.native.read(self._piece[:len(out)], self._batches, self._indexes, room)
        out[self._kept][:count] = self._piece[:count]
        if self.batch_name is not None:
            out[self.batch_name][:count] = self._batches[:count]
        if self.history_name is not None:
            out[self.history_name][:count] = self._indexes[:count] + self._first_index
        return count

    def read_all(self, expected: int) -> Array:
        """The array grows if there are more rows than `expected`."""
        records = np.empty(1 + expected, self.dtype)
        filled = self.read(records)
        while filled == len(records):
            records.resize(filled + filled // 16 + self.piece_records, refcheck=False)
            filled += self.read(records[filled:])
        records.resize(filled, refcheck=False)
        return records

    def chunks(self, records: int) -> Iterator[Array]:
        while True:
            chunk = np.empty(max(records, self.native.next_length() if self._whole else 0),
                             self.dtype)
            count = self.read(chunk)
            if count == 0:
                return
            if count < len(chunk) // 2:  # Trimming each a little would fragment the heap.
                chunk.resize(count, refcheck=False)
            yield chunk if count == len(chunk) else chunk[:count]
