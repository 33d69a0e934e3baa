"""The records that a caller gives, as an array laid out for the log."""

from __future__ import annotations

import reprlib
from typing import Any

import numpy as np

from ._errors import InvalidArgumentError, MismatchError
from ._frames import frame_records, is_frame
from ._schema import Array, Schema
from ._values import check_for, member_name, refusal


class Packer:
    """Lays records out as a schema, and refuses every value that this would change."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._check = check_for(schema.dtype)

    def pack(self, records: Any) -> Array:
        """Takes an array, a row, a DataFrame, or a sequence of tuples and rows."""
        dtype = self._schema.dtype
        if isinstance(records, (np.ndarray, np.void)):
            if isinstance(records, np.ma.MaskedArray):
                refuse_masked(np.asarray(records.mask), "")
            if records.dtype != dtype:
                converted = np.zeros(records.shape, dtype)
                _copy_by_name(np.asarray(records), converted, "")
                return converted.reshape(-1)
            return np.ascontiguousarray(records).reshape(-1)
        if not isinstance(records, list) and is_frame(records):
            return frame_records(records, self._schema)
        array = np.zeros(len(records), dtype)
        for row, record in enumerate(records):
            if isinstance(record, tuple):
                array[row] = self._check(record)
            elif isinstance(record, np.void):
                array[row] = self.pack(record)[0]
            else:
                raise InvalidArgumentError("a record must be a tuple or a row, not "
                                           + reprlib.repr(record))
        return array


def refuse_masked(mask: Array, name: str) -> None:
    for member in mask.dtype.names or ():
        refuse_masked(mask[member], member_name(name, member))
    if name and mask.dtype.names is None and mask.any():
        raise InvalidArgumentError(f"field {name!r} has masked values, which a log cannot hold; "
                                   "fill them in or leave their rows out")


def _copy_by_name(source: Array, target: Array, name: str) -> None:
    """NumPy's own assignment would match fields by position, and cut values to fit."""
    if target.dtype.names is None:
        is_text = source.dtype.kind == "S", target.dtype.kind == "S"
        if source.shape != target.shape or is_text[0] != is_text[1] or not np.can_cast(
                source.dtype, target.dtype):
            raise MismatchError(f"field {name!r} is {source.dtype}{list(source.shape[1:])} "
                                f"against the log's {target.dtype}{list(target.shape[1:])}")
        target[...] = source
        if source.dtype.kind in "iu" and source.itemsize == 8 and target.dtype.kind == "f":
            _refuse_rounded(source, target, name)
        return
    for member in sorted(set(source.dtype.names or ()) ^ set(target.dtype.names)):
        side = "the records lack" if member in target.dtype.names else "the log lacks"
        raise MismatchError(f"{side} field {member_name(name, member)!r}")
    for member in target.dtype.names:
        _copy_by_name(source[member], target[member], member_name(name, member))


def _refuse_rounded(integers: Array, floats: Array, name: str) -> None:
    """NumPy calls the cast from 64-bit integers to float64 safe, though it keeps only 53 bits."""
    in_range = floats < float(np.iinfo(integers.dtype).max)  # The greatest rounds out of range.
    changed = np.where(in_range, floats, 0).astype(integers.dtype) != integers
    if changed.any():
        raise refusal(name, floats.dtype, int(integers[changed][0]))
