"""Tallies on up to four axes, which follow the plotting protocol of Scikit-HEP.

The native half is tally.cpp.
"""

from __future__ import annotations

import functools
import math
import numbers
from dataclasses import dataclass
from typing import Any, Iterator, Literal, Mapping, Sequence, Union

import numpy as np

from . import _hlog
from ._errors import InvalidArgumentError, choice
from ._results import Sum
from ._schema import Array

ErrorsOver = Literal["histories", "batches"]
_ERRORS = ("histories", "batches")
_ROW = np.dtype([("records", "i8"), ("sum", "f8"), ("per_history", "f8"), ("standard_error", "f8")])


@dataclass(frozen=True)
class Regular:
    """Equal bins. Without limits they span the values, which takes one more pass to find."""

    bins: int
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Logarithmic(Regular):
    """Bins that are equal in the logarithm. Without limits they span the positive values."""


Bins = Union[Regular, range, int, Sequence[float], Array]


@dataclass(frozen=True)
class Traits:
    circular: bool = False
    discrete: bool = False


@dataclass(frozen=True, eq=False)
class Axis:
    """A sequence of bins, each the pair of its edges. `name` is the expression.

    `below`, `above` and `nans` are what misses this axis's bins, wherever it lies on the others.
    """

    name: str
    edges: Array
    below: Sum
    above: Sum
    nans: Sum
    traits: Traits = Traits()

    @property
    def centers(self) -> Array:
        return np.asarray(self.edges[:-1] / 2 + self.edges[1:] / 2)

    @property
    def widths(self) -> Array:
        return np.diff(self.edges)

    def __len__(self) -> int:
        return len(self.edges[1:])

    def __getitem__(self, index: int) -> tuple[float, float]:
        return float(self.edges[:-1][index]), float(self.edges[1:][index])

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        return (isinstance(other, Axis) and self.name == other.name
                and np.array_equal(self.edges, other.edges))


class Tally:
    """What `Reader.tally` gives. Those of disjoint shares add with `+` or `sum`, and it pickles.

    `records`, `sum`, `per_history` and `standard_error` are arrays of the bins' shape, or numbers
    if there is no axis. `per_history` is `sum` over `histories`, the N of the selection. It and its
    `standard_error` are NaN where the log cannot tell. `selected` is the number of records that
    were taken, with a finite weight or not. If it `counts_histories`, that and `records` are
    numbers of histories.
    """

    kind = "COUNT"

    def __init__(self, native: _hlog.Tally) -> None:
        self._native = native
        described = native.describe()
        self._edges = [(name, np.frombuffer(edges)) for name, edges in described["axes"]]
        self._batch_with_repeats: int | None = described["batch_with_repeats"]
        self.shape: tuple[int, ...] = tuple(len(edges[1:]) for _, edges in self._edges)
        self.weight: str | None = described["weight"] or None
        self.errors: str = _ERRORS[described["errors"]]
        self.counts_histories: bool = described["counts_histories"]
        self.selected: int = described["selected"]
        self.histories: int | None = described["histories"]

    @functools.cached_property
    def _rows(self) -> Array:
        return np.frombuffer(self._native.rows(), _ROW)

    def _of_bins(self, name: str) -> Any:
        """A copy, which the caller may scale in place."""
        return self._rows[name][:math.prod(self.shape)].reshape(self.shape).copy()[()]

    def _after_bins(self, index: int) -> Sum:
        return Sum(*self._rows[math.prod(self.shape) + index].item())

    @property
    def edges(self) -> list[Array]:
        """An array for each axis. A bin holds its lower edge, and the last its upper edge too."""
        return [edges for _, edges in self._edges]

    @functools.cached_property
    def records(self) -> Any:
        return self._of_bins("records")

    @functools.cached_property
    def sum(self) -> Any:
        return self._of_bins("sum")

    @functools.cached_property
    def per_history(self) -> Any:
        return self._of_bins("per_history")

    @functools.cached_property
    def standard_error(self) -> Any:
        return self._of_bins("standard_error")

    @property
    def total(self) -> Sum:
        """All that has a finite weight, in the bins or not."""
        return self._after_bins(0)

    @property
    def outside(self) -> Sum:
        """The part of `total` that is in no bin."""
        return self._after_bins(1)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(Axis(name, edges, below=self._after_bins(2 + 3 * index),
                          above=self._after_bins(3 + 3 * index),
                          nans=self._after_bins(4 + 3 * index))
                     for index, (name, edges) in enumerate(self._edges))

    def values(self) -> Array:
        """The sums, as the protocol has it. Divide by `histories` for `per_history`."""
        return np.asarray(self._of_bins("sum"))

    def variances(self) -> Array | None:
        """Of `values`. None if the log cannot tell."""
        if self.histories is None or math.isnan(self.total.standard_error):
            return None
        return np.asarray((self._of_bins("standard_error") * float(self.histories)) ** 2)

    def counts(self) -> Array:
        return np.asarray(self._of_bins("records"))

    def to_numpy(self) -> tuple[Array, ...]:
        """`values` and the edges, as `numpy.histogram` and `histogram2d` give them."""
        return (self.values(), *self.edges)

    def __add__(self, other: Tally) -> Tally:
        if not isinstance(other, Tally):
            return NotImplemented
        return Tally(self._native.plus(other._native))

    def __radd__(self, other: int) -> Tally:
        """For `sum`, which starts from 0."""
        if isinstance(other, int) and other == 0:
            return self
        return NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._native.to_bytes(),)

    def __repr__(self) -> str:
        what = self.weight or ("histories" if self.counts_histories else "records")
        by = " and ".join(f"{name} ({len(edges[1:])} bins)" for name, edges in self._edges)
        return (f"<hlog.Tally of {what}{by and ' by '}{by}: {self.total.per_history:.6g} +- "
                f"{self.total.standard_error:.2g} per history, N = {self.histories}>")


def _unpickle(state: bytes) -> Tally:
    return Tally(_hlog.Tally(state))


def _axis(expression: str, bins: Any) -> tuple[Any, ...]:
    """As `axis_of` in tally.cpp takes it."""
    def refuse(problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"the axis {expression!r}: {problem}")

    if isinstance(bins, numbers.Integral):
        bins = Regular(int(bins))
    elif isinstance(bins, range):
        if bins.step != 1:
            raise refuse("a range gives each whole number a bin, so its step must be 1; for edges, "
                         "give a list")
        if max(-bins.start, bins.stop) > 2**51:
            raise refuse("values are binned as doubles, so a range must stay below 2**51")
        bins = Regular(max(bins.stop - bins.start, 0), bins.start - 0.5, bins.stop - 0.5)
    if isinstance(bins, Regular):
        if (bins.low is None) != (bins.high is None):
            raise refuse("give both of its limits, or neither")
        limits = None if bins.low is None else (bins.low, bins.high)
        return expression, bins.bins, limits, isinstance(bins, Logarithmic), None
    edges = np.asarray(getattr(bins, "edges", bins))
    if edges.ndim != 1 or edges.size < 2 or edges.dtype.kind not in "iuf":
        raise refuse("its bins are two or more edges, a range, a number, hlog.Regular or "
                     "hlog.Logarithmic")
    return expression, None, None, False, edges.astype(float).tobytes()


def tally(log: _hlog.Reader, query: _hlog.Query, axes: Mapping[str, Bins] | None,
          weight: str | None, errors: ErrorsOver, threads: int | None,
          memory_limit: int | None) -> Tally:
    """The work of `Reader.tally`."""
    if axes is not None and not isinstance(axes, Mapping):
        raise InvalidArgumentError('axes map expressions to bins, as in {"E": [0, 1e3, 2e7]}')
    given = [_axis(expression, bins) for expression, bins in (axes or {}).items()]
    options = dict(weight=weight or "", errors=choice("errors", errors, _ERRORS),
                   threads=threads or 0, memory_limit=memory_limit or 0)
    found = Tally(_hlog.tally(log, given, options, query))
    if 0 in found.shape:  # No value gave an axis its limits. NumPy too takes any, for the shape.
        for index in np.flatnonzero(np.array(found.shape) == 0):
            expression, bins, _, logarithmic, _ = given[index]
            given[index] = expression, bins, (1, 10) if logarithmic else (0, 1), logarithmic, None
        found = Tally(_hlog.tally(log, given, options, query))
    return found
