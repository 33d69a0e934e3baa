"""Comparing logs, and making files from others, as hlogtool does.

An output appears under its name only when it is complete. `force` replaces one that exists, and
`salvage` takes what is intact of a damaged input.
"""

from __future__ import annotations

import os
import re
import warnings
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Literal, Mapping, Union

from . import _hlog
from ._errors import Error, HistoriesWarning, InvalidArgumentError, choice
from ._reader import Reader, native_path
from ._scan import Names, field_names, query_arguments
from ._schema import Path
from ._writer import Precision, bits_by_field

Log = Union[Path, Reader]
Compression = Literal["none", "fast", "small"]


@dataclass(frozen=True)
class Outcome:
    """What was written. Each of the `notes`, on what was assumed or lost, was a warning too."""

    records: int
    histories: int | None
    notes: list[str]


@dataclass(frozen=True)
class HistoryDifference:
    """`records` are its numbers of rows in the two logs. Without an `id`, `row` is its first.

    `values` has each column's first difference: the record, the column and the two values.
    `table` is empty unless several are compared.
    """

    batch: int
    id: int | None
    row: int
    records: tuple[int, int]
    values: list[tuple[int, str, Any, Any]]
    table: str


@dataclass(frozen=True)
class Diff:
    """Pairs hold the first log's number and the second's. `schema` is their first difference.

    `equal`, `changed` and `only_in` count the histories that have records. `columns` has, for each
    that differs, the number of such values and the largest relative difference.
    """

    same: bool
    schema: str | None
    records: tuple[int, int]
    histories: tuple[int | None, int | None]
    equal: int
    changed: int
    only_in: tuple[int, int]
    columns: dict[str, tuple[int, float]]
    differences: list[HistoryDifference]


def diff(first: Log, second: Log, where: str | None = None, fields: Names = None, *,
         rtol: float = 0, most: int = 100, **query: Any) -> Diff:
    """Compares histories by batch and ID, whatever their order, and lists the first `most`.

    Floats agree if `abs(a - b) <= rtol * max(abs(a), abs(b))`. Attributes are not compared.
    """
    one, other = (log if isinstance(log, Reader) else Reader(log) for log in (first, second))
    found = Diff(*_hlog.diff(one._log, other._log, one._query(where, **query),
                             dict(rtol=rtol, fields=field_names(fields), most=most)))
    listed: list[Any] = found.differences
    listed[:] = [HistoryDifference(batch, one._id(id), *rest) for batch, id, *rest in listed]
    return found


def filter(log: Log, output: Path, where: str | None = None, fields: Names = None, *,
           table: str | None = None, force: bool = False, salvage: bool = False,
           compression: Compression | None = None, precision: Precision = None,
           **query: Any) -> Outcome:
    """Writes a selection as a new log. A history that loses its records to `where` still counts.

    `where` and `fields` are for `table`, by default the first. The others are kept as they are.
    """
    return _outcome(
        _hlog.filter, _path(log), native_path(output), _hlog.Query(query_arguments(where, **query)),
        dict(fields=field_names(fields), table=_table(log, table) or "", force=force,
             salvage=_salvage(log, salvage), compression=compression,
             precision=bits_by_field(precision)))


def merge(logs: Iterable[Log], output: Path, *, ordered: bool = False, renumber: bool = False,
          allow_same_seed: bool = False, allow_overlap: bool = False, force: bool = False,
          salvage: bool = False, compression: Compression | None = None,
          precision: Precision = None, memory_bytes: int | None = None) -> Outcome:
    """Writes the histories of all `logs`, with all their tables. `ordered` sorts by batch and ID.

    It refuses logs that may hold the same histories. `renumber` gives new IDs to those that repeat
    them. `allow_same_seed` accepts equal seeds, and `allow_overlap` parts of one log that meet.
    """
    if isinstance(logs, (str, bytes, os.PathLike, Reader)):
        raise InvalidArgumentError("merge takes a list of logs, and then the output")
    return _outcome(_hlog.merge, [_path(log) for log in logs], native_path(output), dict(
        ordered=ordered, renumber=renumber, allow_same_seed=allow_same_seed,
        allow_overlap=allow_overlap, force=force, salvage=salvage, compression=compression,
        precision=bits_by_field(precision), memory_bytes=memory_bytes))


def import_file(path: Path, output: Path, *, key: str | None = None, histories: int | None = None,
                batch_field: str | None = None, dataset: str | None = None,
                units: Mapping[str, str] | None = None, force: bool = False,
                compression: Compression = "none", precision: Precision = None,
                memory_bytes: int | None = None) -> Outcome:
    """Makes a log of a file that `hlogtool import` reads, such as .npy, HDF5 or MCPL.

    Rows with one `key` are one history. `histories` is the number of finished ones, those without
    a row included. By default both are what the file states. `batch_field` names a column
    that gives each row's batch, and `dataset` a data set or a group in HDF5.
    """
    from . import _convert

    return _outcome(_convert.import_file, native_path(path), native_path(output), dict(
        key=key, histories=histories, dataset=dataset or "", units=dict(units or {}), force=force,
        compression=compression, precision=bits_by_field(precision), memory_bytes=memory_bytes,
        batch_field=batch_field))


def export_file(log: Log, output: Path, where: str | None = None, fields: Names = None, *,
                table: str | None = None, dataset: str | None = None,
                mapping: Mapping[str, str] | None = None,
                as_: Literal["tables", "openmc"] = "tables", force: bool = False,
                salvage: bool = False, **query: Any) -> Outcome:
    """Writes a selection in the format that the end of `output` names, such as .npy, .h5 or .mcpl.

    HDF5 takes all tables unless one is named, and the others the first. `mapping` says where a
    particle's values come from, as in `{"ekin": "E*1e-6", "position": "r"}`. `as_="openmc"` makes
    an HDF5 file a source for OpenMC.
    """
    from . import _convert

    return _outcome(_convert.export_file, _path(log), native_path(output), dict(
        query=query_arguments(where, **query), fields=field_names(fields), table=_table(log, table),
        dataset=dataset or "", mapping=dict(mapping or {}), force=force,
        salvage=_salvage(log, salvage), as_=choice("as_", as_, ("tables", "openmc"))))


def _path(log: Log) -> bytes:
    return native_path(log._absolute if isinstance(log, Reader) else log)


def _table(log: Log, table: str | None) -> str | None:
    return log._table if table is None and isinstance(log, Reader) else table


def _salvage(log: Log, salvage: bool) -> bool:
    return salvage or isinstance(log, Reader) and log._skips_damage


def _outcome(call: Callable[..., tuple[int, int | None, list[str]]], *arguments: Any) -> Outcome:
    try:
        records, histories, notes = call(*arguments)
    except Error as error:
        error.args = (_with_keywords(str(error)),)
        raise
    notes = list(map(_with_keywords, notes))
    for note in notes:
        warnings.warn(note, HistoriesWarning if "histories" in note else UserWarning, stacklevel=3)
    return Outcome(records, histories, notes)


def _with_keywords(message: str) -> str:
    """The library's messages name hlogtool's flags."""
    message = re.sub(r"(?<= )--(force|salvage|renumber|ordered|allow-same-seed|allow-overlap)\b",
                     lambda flag: flag[1].replace("-", "_") + "=True", message)
    message = re.sub(r"(?<= )--map (\w+=[^\s,;]+(?:,\w+=[^\s,;]+)*)", _as_mapping, message)
    message = message.replace(" --as openmc", ' as_="openmc"')
    message = message.replace(" --map,", " mapping=,").replace(" import --unit", " units=")
    return re.sub(r"(?<= )--(histories|key|dataset|table|where)\b(?: (?=\d))?", r"\1=", message)


def _as_mapping(flag: re.Match[str]) -> str:
    return f"mapping={dict(entry.split('=', 1) for entry in flag[1].split(','))}"
