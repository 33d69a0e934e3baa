"""Reading a log."""

from __future__ import annotations

import copy
import os
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Iterator, Literal, Sequence, Tuple, TypeVar, Union

import numpy as np

from . import _hlog
from ._errors import HistoriesWarning, InvalidArgumentError, choice
from ._schema import Array, Attribute, Part, Path, Schema

if TYPE_CHECKING:
    import pandas

Range = Union[int, Tuple[int, int], range, None]
Names = Union[str, Sequence[str], None]
OnDamage = Literal["raise", "skip"]
_Number = TypeVar("_Number", bound=float)

_PIECE_BYTES = 1 << 20  # Stays in the cache between two copies.
_CHUNK_BYTES = 64 << 20


@dataclass(frozen=True)
class Counts:
    """`histories` are the finished ones, empty ones included: what to divide a tally by."""

    records: int
    histories: int | None
    blocks: int


@dataclass(frozen=True)
class Damage:
    """`loses_data` is false where a second copy or a scan made up for it."""

    message: str
    loses_data: bool


@dataclass(frozen=True)
class Verification:
    """`counts` are of what is intact; `repeats`, the histories whose batch and ID came before."""

    state: str
    counts: Counts
    damage: list[Damage]
    repeats: int


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bin i holds `edges[i] <= value < edges[i + 1]`, and the last its upper edge too.

    `sum` adds up the weights, and `per_history` divides that by the finished histories. Its
    `standard_error` comes from the histories' own sums. Both are NaN where the log cannot tell.
    `below`, `above` and `nans` count the records that are in no bin.
    """

    edges: Array
    records: Array
    sum: Array
    per_history: Array
    standard_error: Array
    below: int
    above: int
    nans: int


@dataclass(frozen=True, eq=False)
class WholeHistory:
    """`history["hits"]` gives its records in that table. `id` is None if it has none."""

    batch: int
    id: int | None
    rows: dict[str, Array]

    def __getitem__(self, table: str) -> Array:
        return self.rows[table]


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
    """

    def __init__(self, path: Path, *, on_damage: OnDamage = "raise",
                 checksums: bool = True) -> None:
        self.path: str = os.fsdecode(path)
        self._open: _hlog.Reader | None = _hlog.Reader(
            native_path(path), choice("on_damage", on_damage, ("raise", "skip")), checksums)
        self._describe()

    def _describe(self) -> None:
        self.schema: Schema = Schema._of(self._log.schema())
        self.attributes: dict[str, Attribute] = self._log.attributes()
        self.grouping_known: bool = self._log.grouping_known()
        self.compression: str = self._log.compression()
        self.precision: dict[str, int] = self._log.precision()  # Of the fields that were rounded.

    @property
    def _log(self) -> _hlog.Reader:
        if self._open is None:
            raise InvalidArgumentError(f"{self.path}: the reader is closed")
        return self._open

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

    def tables(self) -> list[str]:
        """Their names. A table that was given none is called "records"."""
        return self._log.tables()

    def table(self, name: str) -> Reader:
        """A reader that sees the log as if it had only this table, and the same histories."""
        one = copy.copy(self)
        one._open = self._log.table(name)
        one._describe()
        return one

    def histories(self, where: str | None = None, *, where_table: str | None = None,
                  **query: Any) -> Iterator[WholeHistory]:
        """The selected histories, empty ones included, each with its records in all tables.

        Shares are even in histories. `where` drops records of `where_table`, by default the first.
        `order="key"`, `skip` and `limit` are refused.
        """
        walk = self._log.histories(_query(where, **query), where_table or "")
        dtypes = {name: self.table(name).dtype for name in self.tables()}
        signed = self.schema.key is not None and self.dtype[self.schema.key].kind == "i"

        def whole(batch: int, id: int | None, rows: list[bytearray]) -> WholeHistory:
            return WholeHistory(
                batch, id - 2**64 if signed and id is not None and id >= 2**63 else id,
                {name: np.frombuffer(packed, dtype)
                 for (name, dtype), packed in zip(dtypes.items(), rows)})

        return (whole(*found) for found in iter(walk.next, None))

    def count(self, where: str | None = None, **query: Any) -> Counts:
        """The selected records, and the finished histories that they stand for (None if unknown).

        `where` leaves the histories as they are; `skip` and `limit` make them unknown.
        """
        return Counts(*self._log.count(_query(where, **query)))

    def read(self, where: str | None = None, fields: Names = None, **query: Any) -> Array:
        """The selected records as one structured array."""
        selection = _query(where, **query)
        scan = _Scan(self, selection, fields)
        # Counting what a filter keeps would read everything twice, so that array grows instead.
        records = np.empty(1 + (0 if where else self._log.count(selection)[0]), scan.dtype)
        filled = scan.read(records)
        while filled == len(records):
            records.resize(filled + filled // 16 + scan.piece_records, refcheck=False)
            filled += scan.read(records[filled:])
        records.resize(filled, refcheck=False)
        return records

    def history(self, id: int, fields: Names = None) -> Array:
        """The records with this ID, in every batch, found through the index."""
        return self.read(fields=fields, history=id)

    def chunks(self, where: str | None = None, fields: Names = None, *, records: int | None = None,
               **query: Any) -> Iterator[Array]:
        """The selection in new arrays of `records` rows (64 MiB by default), for logs of any size.

        The last may be shorter. A history may go on in the next array.
        """
        scan = _Scan(self, _query(where, **query), fields)
        if records is not None and records < 1:
            raise InvalidArgumentError(f"records is {records}; a chunk needs at least 1")
        return scan.chunks(records or _CHUNK_BYTES // scan.dtype.itemsize)

    def dataframe(self, where: str | None = None, fields: Names = None,
                  **query: Any) -> pandas.DataFrame:
        """The selection with flat columns such as "r.x" and "u[2]".

        Text becomes str, and integers that have enumerators become categories. `attrs` has
        "histories" as `count` gives them, "units" and "enumerators" by column, and "source".
        """
        import pandas

        names = self.schema.columns() if fields is None else [
            column for name in _names(fields) for column in self.schema.columns(name)]
        parts = [self.schema._part(name) for name in dict.fromkeys(names)]
        records = self.read(where, [part.name for part in parts], **query)
        frame = pandas.DataFrame({part.name: _series(part, records[part.name]) for part in parts})
        frame.attrs["units"] = {part.name: part.field.unit for part in parts if part.field.unit}
        frame.attrs["enumerators"] = {
            part.name: dict(part.field.enumerators) for part in parts if part.field.enumerators}
        frame.attrs["histories"] = self.count(**query).histories
        # By this `write` notices that rows have come or gone. And since pandas.concat keeps only
        # attrs that are equal, frames of different selections lose their counts there.
        frame.attrs["source"] = {"path": os.path.abspath(self.path), "records": len(frame),
                                 "selection": repr({"where": where, **query})}
        return frame

    def histogram(self, field: str, where: str | None = None, *, bins: int | None = None,
                  limits: tuple[float, float] | None = None, logarithmic: bool = False,
                  weight: str | None = None, **query: Any) -> Histogram:
        """Bins one column, such as "E" or "u[2]", in bounded memory.

        By default there are 20 bins from the least value to the greatest, or for integers up to
        50 that each span the same number of whole values. Gives a `HistoriesWarning` if the blocks
        or the index show that IDs repeat.
        """
        if limits is not None:
            _pair("limits", limits)
        edges, rows, below, above, nans, repeats = self._log.histogram(
            dict(field=field, bins=bins, limits=limits, logarithmic=logarithmic, weight=weight),
            _query(where, **query))
        if repeats is not None:
            warnings.warn(f"{self.path} repeats history IDs in batch {repeats}. Each repeat counts "
                          "as a history of its own, so per_history and standard_error may be wrong",
                          HistoriesWarning, stacklevel=2)
        records, total, mean, error = (np.array([row[i] for row in rows]) for i in range(4))
        return Histogram(np.array(edges), records, total, mean, error, below, above, nans)

    def digest(self, where: str | None = None, **query: Any) -> str:
        """32 hex digits that depend on the selected histories, not on how they were written.

        It covers all tables.
        """
        return self._log.digest(_query(where, **query))

    def verify(self) -> Verification:
        """Reads the whole log and checks every rule of the format. Reports damage; never raises."""
        state, counts, damage, repeats = self._log.verify()
        return Verification(state, Counts(*counts), [Damage(*found) for found in damage], repeats)

    def close(self) -> None:
        """Lets go of the file, once the `chunks` that are under way have ended."""
        self._open = None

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


class _Scan:
    """One pass over a selection, keeping `fields`."""

    def __init__(self, reader: Reader, query: _hlog.Query, fields: Names) -> None:
        parts = [] if fields is None else [reader.schema._part(name) for name in _names(fields)]
        self._native = _hlog.Scan(reader._log, query, [part.name for part in parts])
        self.piece_records = _PIECE_BYTES // reader.dtype.itemsize
        self.dtype = reader.dtype
        self._piece: Array | None = None
        if parts:
            self.dtype = np.dtype([(part.name, part.dtype) for part in parts])
            self._piece = np.empty(self.piece_records, np.dtype({
                "names": [part.name for part in parts], "formats": [part.dtype for part in parts],
                "offsets": [part.offset for part in parts], "itemsize": reader.dtype.itemsize}))

    def read(self, out: Array) -> int:
        """Fills `out` unless the selection ends first, and returns the number of rows."""
        filled = 0
        if self._piece is None:  # In steps, between which Ctrl-C can interrupt.
            step = _CHUNK_BYTES // self.dtype.itemsize
            while count := self._native.read(out[filled:filled + step]):
                filled += count
            return filled
        while count := self._native.read(self._piece[:len(out) - filled]):
            out[filled:filled + count] = self._piece[:count]
            filled += count
        return filled

    def chunks(self, records: int) -> Iterator[Array]:
        while count := self.read(chunk := np.empty(records, self.dtype)):
            chunk.resize(count, refcheck=False)
            yield chunk


def _names(fields: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in fields.split(",")] if isinstance(fields, str) else fields
    if len(names) == 0:
        raise InvalidArgumentError("fields is empty; leave it out to read them all")
    return list(dict.fromkeys(names))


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


def _ends(name: str, given: Range) -> tuple[int, int] | None:
    if isinstance(given, range):
        if given.step != 1 or not given:
            raise InvalidArgumentError(f"{name} is {given}; it must have a step of 1 and a value")
        return given[0], given[-1]
    if isinstance(given, tuple):
        return _pair(name, given)
    return None if given is None else (given, given)


def _pair(name: str, given: tuple[_Number, _Number]) -> tuple[_Number, _Number]:
    if np.shape(given) != (2,):
        raise InvalidArgumentError(f"{name} is {given!r}; it must be a pair of numbers")
    return given[0], given[1]


def _query(where: str | None, *, history: Range = None, batch: Range = None, rank: Range = None,
           share: tuple[int, int] = (0, 1), order: str = "stored", skip: int = 0,
           limit: int | None = None, memory_bytes: int | None = None) -> _hlog.Query:
    return _hlog.Query(dict(
        history=_ends("history", history), batch=_ends("batch", batch), rank=_ends("rank", rank),
        share=_pair("share", share), where=where or "",
        order=choice("order", order, ("stored", "batch", "key")), skip=skip, limit=limit,
        memory_bytes=memory_bytes))
