"""Columns of records as Arrow arrays, and back. Importing this needs pyarrow."""

from __future__ import annotations

import re
from typing import Any, Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._errors import InvalidArgumentError, UnsupportedError
from ._schema import Array, Field
from ._values import check_for

# Arrow's strings must be UTF-8, and a log's text may be any bytes. So a byte that is not UTF-8
# becomes the private character U+EF00 plus its value, and so does each byte of such a character.
_ESCAPES = "[\uef80-\uefff]"
_TO_ESCAPE = re.compile("[\udc80-\udcff\uef80-\uefff]")
_ESCAPED = re.compile(b"\xee[\xbe\xbf][\x80-\xbf]")


def arrow_field(name: str, field: Field) -> pa.Field:
    if field.enumerators:
        kind = pa.dictionary(pa.int32(), pa.string())
    else:
        kind = pa.type_for_alias({"text": "string", "boolean": "bool"}.get(field.type, field.type))
    return pa.field(name, kind, metadata={"unit": _escaped(field.unit)} if field.unit else None)


def encoder(field: Field) -> Callable[[Array], pa.Array]:
    """Makes arrays of the type that `arrow_field` gives."""
    if field.enumerators:
        return _label_encoder(field)
    if field.type == "text":
        return _strings
    return numbers


def numbers(values: Array) -> pa.Array:
    if values.dtype.kind == "b":
        return pa.array(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values),
                                 [None, _buffer(values)])


def _buffer(values: Array) -> pa.Buffer:
    """A copy in Arrow's memory, which any thread can free without the GIL."""
    buffer = pa.allocate_buffer(values.nbytes)
    np.frombuffer(buffer, values.dtype)[:] = values
    return buffer


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: "".join(
        chr(0xEF00 + byte) for byte in found[0].encode("utf-8", "surrogateescape")), text)


def _unescaped(text: bytes) -> bytes:
    return _ESCAPED.sub(lambda found: bytes([ord(found[0].decode()) - 0xEF00]), text)


def _has_escapes(strings: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(strings, _ESCAPES)).as_py())


def _strings(values: Array) -> pa.Array:
    """pyarrow's own conversion would end each text at its first NUL."""
    values = np.ascontiguousarray(values)
    lengths = np.char.str_len(values)
    letters = values.view("u1").reshape(len(values), values.itemsize)
    data = letters[np.arange(values.itemsize) < lengths[:, None]]
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype("i4")
    raw = pa.Array.from_buffers(pa.binary(), len(values), [None, _buffer(offsets), _buffer(data)])
    try:
        strings = raw.cast(pa.string())
        if data.max(initial=0) < 0xEE or not _has_escapes(strings):
            return strings
    except pa.ArrowInvalid:
        pass
    return pa.array([_escaped(text.decode("utf-8", "surrogateescape")) for text in values.tolist()],
                    pa.string())


def _label_encoder(field: Field) -> Callable[[Array], pa.Array]:
    """The dictionary has every name, and then the other values that occur, as digits."""
    names = {value: _escaped(name) for name, value in reversed(field.enumerators.items())}
    named = np.array(sorted(names), field.type)
    labels = pa.array([names[value] for value in named.tolist()], pa.string())

    def digits(value: int) -> str:
        label = str(value)
        while label in field.enumerators:
            label += " "
        return label

    def encode(values: Array) -> pa.Array:
        codes = np.searchsorted(named, values).clip(max=len(named) - 1)
        unnamed = named[codes] != values
        others, places = np.unique(values[unnamed], return_inverse=True)
        codes[unnamed] = len(named) + places
        more = pa.array(list(map(digits, others.tolist())), pa.string())
        return pa.DictionaryArray.from_arrays(numbers(codes.astype("i4")),
                                              pa.concat_arrays([labels, more]))

    return encode


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return _plain_type(kind.storage_type)
    if pa.types.is_null(kind):  # What pandas makes of text without rows.
        return pa.string()
    return _plain_type(kind.value_type) if pa.types.is_dictionary(kind) else kind


def _plain(array: pa.Array) -> pa.Array:
    if isinstance(array, pa.ExtensionArray):
        return _plain(array.storage)
    if pa.types.is_null(array.type):
        return array.cast(pa.string())
    return _plain(array.dictionary_decode()) if pa.types.is_dictionary(array.type) else array


def is_text(kind: pa.DataType) -> bool:
    return bool(re.match("(large_|fixed_size_)?(string|binary)", str(_plain_type(kind))))


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, (pa.ListType, pa.LargeListType, pa.FixedSizeListType)) and \
        not pa.types.is_map(kind)


class Decoder:
    """Turns one Arrow column into a field's values.

    If it `needs_measuring`, all of the column must pass through `measure` before `dtype` is asked.
    With `escaped`, the text came from a log. With `enumerators`, text stands for their values.
    """

    def __init__(self, name: str, kind: pa.DataType, escaped: bool = False,
                 enumerators: Mapping[str, int] | None = None) -> None:
        self._name, self._kind, self._escaped = name, _plain_type(kind), escaped
        self.labels = {_escaped(label): value for label, value in (enumerators or {}).items()
                       if is_text(kind)}
        self._size = getattr(self._kind, "list_size", 0)  # Of a text or a list.
        self._is_text = is_text(kind) and not self.labels
        self._members: list[Decoder] = []
        if _is_list(self._kind):
            self._members = [Decoder(name, self._kind.value_type)]
        elif pa.types.is_struct(self._kind):
            self._members = [Decoder(f"{name}.{each.name}", each.type) for each in self._kind]
        self.dtype()  # Refuses a type before any row is read.

    def needs_measuring(self) -> bool:
        return (self._is_text or _is_list(self._kind) and not self._size
                or any(member.needs_measuring() for member in self._members))

    def measure(self, array: pa.Array) -> None:
        array = self._without_nulls(array)
        if self._is_text:
            longest = pc.max(pc.binary_length(self._bytes(array))).as_py()
            self._size = max(self._size, longest or 0)
        elif _is_list(self._kind):
            self._size = self._size or (len(array[0]) if len(array) else 0)
            self._members[0].measure(self._elements(array))
        elif self._members:
            for member, values in zip(self._members, array.flatten()):
                member.measure(values)

    def dtype(self) -> np.dtype[Any]:
        kind = self._kind
        if self.labels:
            return np.dtype("u8" if max(self.labels.values()) >= 2**63 else "i8")
        if self._is_text:
            return np.dtype(f"S{max(self._size, 1)}")
        if _is_list(kind):
            element = self._members[0].dtype()
            return np.dtype((element.base, (max(self._size, 1), *element.shape)))
        if pa.types.is_struct(kind):
            return np.dtype([(each.name, member.dtype())
                             for each, member in zip(kind, self._members)])
        if pa.types.is_decimal(kind):  # As SQL gives for a literal, or a sum of integers.
            return np.dtype("f8" if kind.scale > 0 else "i8")
        if pa.types.is_floating(kind):
            return np.dtype("f8" if kind.bit_width == 64 else "f4")
        if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            return np.dtype(str(kind))
        raise UnsupportedError(f"column {self._name!r} is {kind}, which a log cannot hold; "
                               "cast it to a number or to text, or leave it out")

    def values(self, array: pa.Array, dtype: np.dtype[Any]) -> Array:
        """`dtype` is `self.dtype()`, a wider text, or for labels any integer."""
        if self.labels:
            return self._numbers(array, dtype)
        array = self._without_nulls(array)
        if self._is_text:
            return _texts(self._bytes(array), dtype)
        if _is_list(self._kind):
            element = self._members[0]
            return element.values(self._elements(array), element.dtype()).reshape(-1, *dtype.shape)
        if self._members:
            rows = np.empty(len(array), dtype)
            for name, member, values in zip(dtype.names or (), self._members, array.flatten()):
                rows[name] = member.values(values, dtype[name])
            return rows
        if pa.types.is_decimal(self._kind):  # By way of text, floats are correctly rounded.
            try:
                array = array.cast(pa.string()).cast(pa.from_numpy_dtype(dtype))
            except pa.ArrowInvalid as error:
                raise InvalidArgumentError(f"column {self._name!r}: {error}") from None
        return np.asarray(array.to_numpy(zero_copy_only=False), dtype)

    def _without_nulls(self, array: pa.Array) -> pa.Array:
        """Floats may have them: pandas stores NaN as null, and `to_numpy` turns it back."""
        array = _plain(array)
        if array.null_count and not pa.types.is_floating(array.type):
            raise InvalidArgumentError(f"column {self._name!r} has missing values, which a log "
                                       "cannot hold; fill them in or leave their rows out")
        return array

    def _bytes(self, array: pa.Array) -> pa.Array:
        raw = array.cast(pa.large_binary())
        if self._escaped and "string" in str(array.type) and _has_escapes(
                array.cast(pa.large_string())):
            return pa.array(list(map(_unescaped, raw.to_pylist())), pa.large_binary())
        return raw

    def _elements(self, array: pa.Array) -> pa.Array:
        lengths = pc.min_max(pc.list_value_length(array)).as_py()
        if len(array) and not 0 < lengths["min"] == lengths["max"] == self._size:
            raise InvalidArgumentError(f"column {self._name!r} has lists that are empty or differ "
                                       "in length; give each element a row of its own")
        return array.flatten()

    def _numbers(self, array: pa.Array, dtype: np.dtype[Any]) -> Array:
        coded = self._without_nulls(array).cast(pa.large_string()).dictionary_encode()
        check = check_for(dtype, self._name)
        values = [check(self.labels.get(label, label)) for label in coded.dictionary.to_pylist()]
        return np.array(values, dtype).take(np.asarray(coded.indices))


def _texts(raw: pa.Array, dtype: np.dtype[Any]) -> Array:
    _, ends, data = raw.buffers()
    offsets = np.frombuffer(ends, "i8", len(raw) + 1, 8 * raw.offset)
    texts = np.zeros(len(raw), dtype)
    letters = texts.view("u1").reshape(len(raw), dtype.itemsize)
    letters[np.arange(dtype.itemsize) < np.diff(offsets)[:, None]] = np.frombuffer(
        data or b"", "u1")[offsets[0]:offsets[-1]]
    return texts
