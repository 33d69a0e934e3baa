"""Checks that a field can hold a Python value.

NumPy's own assignment cannot be trusted with that: it wraps integers, drops fractions, cuts text,
and takes None for NaN and "False" for true.
"""

from __future__ import annotations

import contextlib
import math
import numbers
import os
import reprlib
from collections.abc import Sequence
from typing import Any, Callable

import numpy as np

from ._errors import InvalidArgumentError

# Returns the value in a form that NumPy stores unchanged, or raises an error that names the field.
Check = Callable[[Any], Any]

_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103  # The least value that rounds to infinity.
_MOST_DIMENSIONS = 32  # As in NumPy. It stops the descent into a list that holds itself.
_NUMBERS = frozenset({int, float})


def check_for(dtype: np.dtype[Any], name: str = "") -> Check:
    """The check for a field of this type and name, or without a name for a whole record."""
    if dtype.subdtype is not None:
        return _array_check(dtype, name)
    if dtype.names is not None:
        return _structure_check(dtype, name)
    if dtype.kind == "S":
        return _text_check(dtype, name)
    return _float_check(dtype, name) if dtype.kind == "f" else _integer_check(dtype, name)


def refusal(name: str, dtype: np.dtype[Any], value: object) -> InvalidArgumentError:
    kind = f"S{dtype.itemsize}" if dtype.kind == "S" else dtype
    huge = isinstance(value, int) and value.bit_length() > 128  # Python may refuse to print it.
    return InvalidArgumentError(f"field {name!r} is {kind}, which cannot hold "
                                f"{'so large a number' if huge else reprlib.repr(value)}")


def member_name(structure: str, member: str) -> str:
    return f"{structure}.{member}" if structure else member


def _scalar(value: Any) -> Any:
    """`value` out of NumPy's wrappers, or None if it is masked, NaT, or more than one value."""
    if isinstance(value, np.ndarray):
        if value.size != 1 or np.ma.is_masked(value):  # type: ignore[no-untyped-call]
            return None
        value = np.asarray(value).reshape(())[()]
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return None if np.isnat(value) else int(value.astype(np.int64))
    if isinstance(value, (complex, np.complexfloating)):
        return _scalar(value.real) if value.imag == 0 else None
    return value.item() if isinstance(value, np.generic) else value


def _integer_check(dtype: np.dtype[Any], name: str) -> Check:
    """A boolean is an integer from 0 to 1, except that no text stands for one."""
    is_boolean = dtype.kind == "b"
    low, high = (0, 1) if is_boolean else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))

    def check(given: Any) -> Any:
        if (type(given) is int or type(given) is bool) and low <= given <= high:
            return given
        value = given.item() if type(given) is dtype.type else _scalar(given)
        try:
            whole = int(value)
        except (TypeError, ValueError, OverflowError):
            raise refusal(name, dtype, given) from None
        if isinstance(value, (str, bytes)):
            exact = not is_boolean
        else:
            exact = hasattr(value, "__index__") or whole == value
        if not exact or not low <= whole <= high:
            raise refusal(name, dtype, given)
        return whole

    return check


def _float_check(dtype: np.dtype[Any], name: str) -> Check:
    """A real number may be rounded, but not to infinity. An integer must stay what it is."""
    overflow = _FLOAT32_OVERFLOW if dtype.itemsize == 4 else math.inf

    def check(given: Any) -> Any:
        if isinstance(given, float) and -overflow < given < overflow:
            return given
        value = _scalar(given)
        try:
            real = float(value)
        except (TypeError, ValueError, OverflowError):
            raise refusal(name, dtype, given) from None
        if isinstance(value, (str, bytes)):
            with contextlib.suppress(ValueError):
                value = int(value)
        if abs(real) >= overflow:
            fits = not isinstance(value, int) and "inf" in str(value).lower()
        else:
            is_integer = isinstance(value, numbers.Rational) and value.denominator == 1
            fits = not is_integer or float(dtype.type(real)) == value
        if not fits:
            raise refusal(name, dtype, given)
        return real

    return check


def text_bytes(value: object) -> bytes | None:
    """What a text field holds for `value`, or None if that is neither text nor a number."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, (numbers.Number, np.bool_)):
        value = str(value)
    if isinstance(value, str):
        with contextlib.suppress(UnicodeError):  # A surrogate that stands for no byte.
            value = value.encode("utf-8", "surrogateescape")
    return bytes(value).rstrip(b"\0") if isinstance(value, (bytes, bytearray)) else None


def _text_check(dtype: np.dtype[Any], name: str) -> Check:
    size = dtype.itemsize

    def check(given: Any) -> Any:
        if type(given) is bytes and len(given) <= size:
            return given
        text = text_bytes(_scalar(given) if isinstance(given, np.ndarray) else given)
        if text is None or len(text) > size:
            raise refusal(name, dtype, given)
        return text

    return check


def _array_check(dtype: np.dtype[Any], name: str) -> Check:
    """As in NumPy, one value or one row may stand for all."""
    element, shape = dtype.base, dtype.shape
    check_element = check_for(element, name)
    has_members = element.names is not None

    def elements(given: Any, depth: int) -> Any:
        if isinstance(given, (float, int, str, bytes)) or depth > _MOST_DIMENSIONS:
            return check_element(given)
        if isinstance(given, Sequence):
            is_one = (has_members and isinstance(given, tuple)
                      or element.kind == "S" and isinstance(given, bytearray))
        elif hasattr(given, "__array__"):
            given = given if isinstance(given, np.ma.MaskedArray) else np.asarray(given)
            if type(given) is np.ndarray and given.dtype == element:
                return given
            is_one = given.ndim == 0
        else:
            is_one = True
        return check_element(given) if is_one else [elements(each, depth + 1) for each in given]

    def check(given: Any) -> Any:
        if type(given) is list and shape == (len(given),) and _NUMBERS.issuperset(map(type, given)):
            return list(map(check_element, given))  # The usual case, made quick.
        checked, array = elements(given, 0), np.empty(shape, element)
        try:
            array[...] = np.asarray(checked, element)
        except (TypeError, ValueError):
            raise InvalidArgumentError(f"field {name!r} has the shape {shape}, which "
                                       f"{reprlib.repr(given)} does not fit") from None
        return array

    return check


def _structure_check(dtype: np.dtype[Any], name: str) -> Check:
    """Takes a tuple or a row. As in NumPy, any other value stands for every member."""
    names = dtype.names or ()
    checks = [check_for(dtype[member], member_name(name, member)) for member in names]

    def members(given: Any) -> Any:
        theirs = given.dtype.names if isinstance(given, (np.void, np.ndarray)) else None
        if theirs is None or given.size != 1:
            return [given] * len(checks)
        row = given.reshape(()) if isinstance(given, np.ndarray) and given.ndim else given
        return [row[member] for member in (names if set(theirs) == set(names) else theirs)]

    def check(given: Any) -> Any:
        values = given if isinstance(given, tuple) else members(given)
        if len(values) != len(checks):
            raise InvalidArgumentError(
                f"{f'field {name!r}' if name else 'a record'} needs a value for each of "
                f"{', '.join(names)}, not {reprlib.repr(given)}")
        return tuple([check_member(value) for check_member, value in zip(checks, values)])

    return check


def number_array(name: str, value: Any) -> np.ndarray[Any, Any]:
    """An attribute that is no single value, as a row of numbers that 64 bits each can hold."""
    array = None
    if isinstance(value, (list, tuple, range)) and all(isinstance(x, numbers.Real) for x in value):
        if len(value) == 0 or not all(isinstance(x, numbers.Integral) for x in value):
            dtype = np.dtype("f8")
        else:
            dtype = np.dtype("u8" if max(value) >= 2**63 else "i8")
        check = check_for(dtype, name)
        array = np.array([check(x) for x in value], dtype)
    elif hasattr(value, "__array__") and not isinstance(value, np.ma.MaskedArray):
        array = np.asarray(value)
    if array is None or array.ndim != 1 or array.dtype.kind not in "iuf" or array.itemsize > 8:
        raise InvalidArgumentError(f"attribute '{name}' must be an int, a float, a str or bytes, "
                                   "or an array of numbers with one dimension")
    return array
