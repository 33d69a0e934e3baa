"""What a reader tells about a log."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from ._schema import Array, Attribute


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


@dataclass(frozen=True)
class Batch:
    """`histories` are the finished ones, empty ones included. None if that is unknown."""

    number: int
    records: int
    histories: int | None


@dataclass(frozen=True)
class Run:
    """One open-to-close of a log. `end` is "unclosed", "closed" or "recovered".

    `replaced` has the earlier values of the attributes that this run changed.
    """

    end: str
    started: datetime
    ended: datetime | None
    ranks: int
    threads: int
    allocator: str
    io: str
    rollback_to_batch: int | None
    torn_blocks: int
    replaced: dict[str, Attribute]


@dataclass(frozen=True)
class Block:
    """What the index says of a block. `sequence` counts its writer's blocks, from 1.

    `ids` are the least and the greatest, as unsigned numbers. `bounds` has those of each column.
    """

    run: int
    rank: int
    thread: int
    sequence: int
    batch: int
    offset: int
    bytes: int
    records: int
    histories: int | None
    ids: tuple[int, int] | None
    bounds: dict[str, tuple[float | None, float | None]]


@dataclass(frozen=True)
class Sum:
    """A sum over `records` records. The other members are as in `Histogram`."""

    records: int
    sum: float
    per_history: float
    standard_error: float


@dataclass(frozen=True)
class ColumnStatistics(Sum):
    """The sum of weight times value. `mean` and `deviation` are weighted, and over records.

    NaNs and infinities are counted and left out of these. `min` and `max` are unweighted, include
    infinities, and are None without a value.
    """

    min: float | None
    max: float | None
    mean: float
    deviation: float
    nans: int
    infinities: int


@dataclass(frozen=True)
class Statistics:
    """`statistics["E"]` gives one of `columns`. `weight` sums the weights, or 1 for each record."""

    records: int
    histories: int | None
    weight: Sum
    columns: dict[str, ColumnStatistics]

    def __getitem__(self, column: str) -> ColumnStatistics:
        return self.columns[column]
