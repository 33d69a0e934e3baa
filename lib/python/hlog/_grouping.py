"""Makes histories of rows that come in pieces and in any order, in bounded memory."""

from __future__ import annotations

import contextlib
import os
import pickle
import tempfile
from dataclasses import dataclass
from typing import IO, Any, Iterable, Iterator, Sequence

import numpy as np

from ._schema import Array, Schema

PIECE_BYTES = 8 << 20
_HELD_BYTES = 32 << 20
_SORT_BYTES = 64 << 20


@dataclass(frozen=True)
class Piece:
    """Rows with equal batches and labels are one history. Without labels, each row is."""

    records: Array  # Of plain bytes, which NumPy moves fastest and never repacks.
    batches: Array
    labels: Array | None

    @classmethod
    def of(cls, records: Array, batches: Array | None, labels: Array | None) -> Piece:
        return cls(records.view(f"V{records.itemsize}"),
                   np.broadcast_to(np.uint64(0), len(records)) if batches is None else batches,
                   None if labels is None else labels.astype("u8", copy=False))

    @classmethod
    def joined(cls, pieces: Sequence[Piece]) -> Piece:
        if len(pieces) == 1:
            return pieces[0]
        labels = [piece.labels for piece in pieces if piece.labels is not None]
        return cls(np.concatenate([piece.records for piece in pieces]),
                   np.concatenate([piece.batches for piece in pieces]),
                   np.concatenate(labels) if labels else None)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, rows: slice | Array) -> Piece:
        return Piece(self.records[rows], self.batches[rows],
                     None if self.labels is None else self.labels[rows])

    def identity(self, row: int) -> tuple[int, int]:
        return int(self.batches[row]), 0 if self.labels is None else int(self.labels[row])

    def sorted(self) -> Piece:
        """By batch and label, and otherwise as it is."""
        falls = self.batches[1:] < self.batches[:-1]
        if self.labels is not None:
            falls |= (self.labels[1:] < self.labels[:-1]) & (self.batches[1:] == self.batches[:-1])
        if not falls.any():
            return self
        return self[np.lexsort([key for key in (self.labels, self.batches) if key is not None])]

    def lengths(self) -> Array | None:
        """Of the histories of a sorted piece. None without labels."""
        if self.labels is None:
            return None
        return np.diff(_bounds(self.labels, self.batches)).astype("u8")


def _bounds(*columns: Array) -> Array:
    """Where the runs of equal rows start, and where the last ends."""
    changes = np.ones(len(columns[0]) + 1, bool)
    changes[1:-1] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return np.flatnonzero(changes)


class Histories:
    """Takes in all of `pieces`. It can then be iterated any number of times, for pieces of whole
    histories of one batch each, in rising batches. `cleanup` removes its files in TMPDIR.
    """

    def __init__(self, pieces: Iterable[Piece], cleanup: contextlib.ExitStack) -> None:
        self._spool = _Spool(cleanup)
        in_order, last = True, (0, 0)
        for piece in filter(len, pieces):
            piece = piece.sorted()
            in_order, last = in_order and last <= piece.identity(0), piece.identity(-1)
            self._spool.add(piece)
        if not in_order:
            unsorted, self._spool = self._spool, _Spool(cleanup)
            for piece in _sorted(unsorted, piece):
                self._spool.add(piece)

    def __iter__(self) -> Iterator[Piece]:
        for piece in _whole(self._spool):
            bounds = _bounds(piece.batches).tolist()
            yield from (piece[start:end] for start, end in zip(bounds, bounds[1:]))


def _whole(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Holds back each piece's last history, which may go on in the next."""
    held: list[Piece] = []
    for piece in pieces:
        lengths = piece.lengths()
        if lengths is None:
            yield piece
            continue
        last = len(piece) - int(lengths[-1])
        if last > 0 or held and held[-1].identity(0) != piece.identity(0):
            yield Piece.joined([*held, piece[:last]])
            held = []
        held.append(piece[last:])
    if held:
        yield Piece.joined(held)


class _Spool:
    """Keeps the first pieces in memory, and the rest in a file that has no name."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self._cleanup = cleanup
        self._held: list[Piece] = []
        self._bytes = 0
        self._file: IO[bytes] | None = None
        self._in_file = 0

    def add(self, piece: Piece) -> None:
        if self._bytes < _HELD_BYTES:
            self._held.append(piece)
            self._bytes += piece.records.nbytes + 16 * len(piece) + 512
            return
        self._file = self._file or self._cleanup.enter_context(tempfile.TemporaryFile())
        pickle.dump(piece, self._file, pickle.HIGHEST_PROTOCOL)
        self._in_file += 1

    def __iter__(self) -> Iterator[Piece]:
        yield from self._held
        if self._file is not None:
            self._file.seek(0)
            for _ in range(self._in_file):
                yield pickle.load(self._file)

    def clear(self) -> None:
        self._held, self._in_file = [], 0
        if self._file is not None:
            self._file.close()


def _sorted(spool: _Spool, sample: Piece) -> Iterator[Piece]:
    """Sorts by label and then by batch, which keeps the order within each. Empties `spool`."""
    dtype = np.dtype([("batch", "u8"), ("label", "u8"), ("record", f"S{sample.records.itemsize}")])
    batches = {piece.identity(end)[0] for piece in spool for end in (0, -1)}

    def tagged() -> Iterator[Array]:
        for piece in spool:
            rows = np.zeros(len(piece), dtype)
            rows["batch"], rows["record"] = piece.batches, piece.records.view(dtype["record"])
            if piece.labels is not None:
                rows["label"] = piece.labels
            yield rows
        spool.clear()

    chunks = tagged()
    if sample.labels is not None:
        chunks = _sorted_by("label", chunks, dtype)
    if len(batches) > 1:
        chunks = _sorted_by("batch", chunks, dtype)
    for rows in chunks:
        yield Piece.of(rows["record"].copy(), rows["batch"].copy(),
                       None if sample.labels is None else rows["label"].copy())


def _sorted_by(key: str, chunks: Iterable[Array], dtype: np.dtype[Any]) -> Iterator[Array]:
    """A stable sort, by reading a scratch log in key order."""
    from ._reader import Reader
    from ._writer import Writer

    with tempfile.TemporaryDirectory(prefix="hlog-") as folder:
        path = os.path.join(folder, "rows.hlog")
        with Writer(path, Schema(dtype, key), sync_on_close=False) as log:
            for rows in chunks:
                log.append_each(rows)
        scratch = Reader(path)
    return scratch.chunks(records=1 + PIECE_BYTES // dtype.itemsize, order="key",
                          memory_bytes=_SORT_BYTES)
