"""The lists of IDs that an index frame may hold for its blocks."""

import bisect
from typing import Iterable

from .encoding import U64_MAX, Cursor, Invalid, require

TAG = b"\x89IDLIST1"


def split_lists(fields: bytes, entries: int) -> list[bytes]:
    """One for each entry, empty where it has none. `fields` are those that follow E."""
    if not fields.startswith(TAG):
        return [b""] * entries
    cursor = Cursor(fields, len(TAG))
    return [cursor.take(cursor.unsigned(2)) for _ in range(entries)]


class Bits:
    def __init__(self, data: bytes) -> None:
        self._bits = "".join(f"{byte:08b}"[::-1] for byte in data)
        self._at = 0

    def code(self, order: int) -> int:
        one = self._bits.find("1", self._at)
        digits = order + one - self._at
        self._at = one + 1 + digits
        require(one >= 0 and digits < 64 and self._at <= len(self._bits), "it has a bad code")
        return int("1" + self._bits[one + 1:self._at][::-1], 2) - (1 << order)


def read_ranges(data: bytes) -> list[tuple[int, int]]:
    """The first and the last ID of each run."""
    cursor = Cursor(data)
    shift, gap_order, length_order, runs, first = (cursor.varint() for _ in range(5))
    require(max(shift, gap_order, length_order) < 64 and runs >= 1, "it has a bad start")
    bits = Bits(data[cursor.at:])
    cells = [(first, first + bits.code(length_order))]
    while len(cells) < runs:
        first = cells[-1][1] + 2 + bits.code(gap_order)
        cells.append((first, first + bits.code(length_order)))
    require(cells[-1][1] <= U64_MAX >> shift, "it passes the last ID")
    return [(first << shift, ((last + 1) << shift) - 1) for first, last in cells]


def is_true(data: bytes, ids: Iterable[int]) -> bool:
    """Whether there is no list, or one that parses and holds all of `ids`."""
    if not data:
        return True
    try:
        ranges = read_ranges(data)
    except Invalid:
        return False
    firsts = [first for first, _ in ranges]
    return all(id_ >= firsts[0] and id_ <= ranges[bisect.bisect_right(firsts, id_) - 1][1]
               for id_ in ids)
