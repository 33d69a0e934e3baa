"""Writing a whole array or DataFrame as a log, with the right count of histories."""

from __future__ import annotations

import operator
import warnings
from typing import TYPE_CHECKING, Any, Mapping

import numpy as np

from ._errors import HistoriesWarning, InvalidArgumentError
from ._frames import Enumerators, frame_schema, is_frame
from ._records import Packer
from ._schema import Array, Path, Schema
from ._writer import Writer, on_all_ranks

if TYPE_CHECKING:
    import pandas


def write(path: Path, records: Array | pandas.DataFrame, *, key: str | None = None,
          units: Mapping[str, str] | None = None, enumerators: Enumerators | None = None,
          histories: int | None = None, **options: Any) -> None:
    """Makes a log of a structured array or a DataFrame. If it refuses them, no file is touched.

    Rows with one `key` are one history; without a key, each row is. `histories` is the number of
    finished histories that the rows stand for, those without a row included; with `comm`, this
    rank's. By default it comes from a DataFrame's `attrs`, or else it is the number that have a
    row, with a `HistoriesWarning`. `Schema` and `Writer` explain the other arguments.
    """
    with on_all_ranks(options.get("comm")):
        table: Any = records
        if histories is not None and not options.get("histories_known", True):
            raise InvalidArgumentError("give histories or histories_known=False, not both")
        doubt = None
        if is_frame(table):
            schema = frame_schema(table, key, units, enumerators)
            if key is None and "source" in table.attrs:  # Its rows need not be whole histories.
                options.setdefault("grouping_known", False)
            if histories is None and "histories" in table.attrs:
                if options.setdefault("histories_known", table.attrs["histories"] is not None):
                    histories, doubt = table.attrs["histories"], _doubt_about_count(table)
        else:
            schema = Schema(table.dtype, key, units, enumerators)
        array = Packer(schema).pack(table)
        if key is not None and np.any(array[key][1:] < array[key][:-1]):
            array = array[np.argsort(array[key], kind="stable")]

        with_rows = _histories_with_rows(array, key) if options.get("grouping_known", True) else 0
        without_rows = 0 if histories is None else _checked_count(histories, with_rows) - with_rows
        if histories is None and options.get("histories_known", True):
            doubt = (f"counting {with_rows} histories, as the rows show no more; if some left no "
                     "row, tallies per history will be too high. Pass histories=N, or "
                     "histories_known=False")
        if doubt is not None:
            warnings.warn(doubt, HistoriesWarning, stacklevel=2)

    with Writer(path, schema, **options) as log:
        if key is None:
            log.append_each(array)
        else:
            log.append_grouped(array)
        if without_rows > 0:
            log.append_unnamed(without_rows)


def _doubt_about_count(frame: pandas.DataFrame) -> str | None:
    """Why the count in `attrs` may no longer hold: pandas keeps `attrs` as rows come and go."""
    source, histories = frame.attrs.get("source"), frame.attrs["histories"]
    if not isinstance(source, dict) or "records" not in source:
        return None  # The caller's own count.
    if len(frame) > source["records"]:
        raise InvalidArgumentError(
            f"the DataFrame has grown from {source['records']} rows to {len(frame)}, so its count "
            f"of {histories} histories may not hold; pass histories=N")
    repeats = frame.index.names == [None] and not frame.index.is_unique
    if len(frame) == source["records"] and not repeats:
        return None
    return (f"keeping the count of {histories} histories, though the DataFrame's rows are no "
            f"longer the {source['records']} that were read. That is right after a cut on values, "
            "but not after head, sample or a choice of IDs. Pass histories=N")


def _histories_with_rows(ordered: Array, key: str | None) -> int:
    if key is None or len(ordered) == 0:
        return len(ordered)
    return 1 + int(np.count_nonzero(ordered[key][1:] != ordered[key][:-1]))


def _checked_count(given: Any, with_rows: int) -> int:
    if isinstance(given, bool) or not hasattr(given, "__index__") or not 0 <= given < 2**63:
        raise InvalidArgumentError(f"histories is {given!r}; it must be an integer from 0 to "
                                   "2**63 - 1")
    if given < with_rows:
        raise InvalidArgumentError(f"the rows hold {with_rows} histories, more than the {given} "
                                   "stated; check key and histories")
    return operator.index(given)
