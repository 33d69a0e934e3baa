#!/usr/bin/env python3
"""Compares compressed logs with HDF5, Parquet, MCPL and zstd, on a .npy file of real records.

Needs NumPy, h5py, pyarrow and zstandard, and a build with the target `benchmarks`.
"""

import argparse
import io
import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet
import zstandard
from numpy.typing import NDArray

Rows = NDArray[Any]
PIECE_BYTES = 1 << 20  # What each peer compresses at a time, as hlog does.
HDF5_LEVEL = 4  # h5py's default, which is the one timed.


class Programs:
    """Runs hlog's programs in a scratch directory."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build.resolve()
        self.scratch = scratch

    def run(self, program: str, *words: str | Path) -> str:
        done = subprocess.run([self.build / program, *words], cwd=self.scratch, text=True,
                              capture_output=True)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return done.stdout

    def convert(self, command: str, source: str | Path, output: str, *words: str) -> int:
        """Returns the size of the output."""
        self.run("tools/hlogtool/hlogtool", command, source, output, "--force", *words)
        return (self.scratch / output).stat().st_size

    def log_bytes(self, source: str | Path, *words: str) -> int:
        """The size of log.hlog, less that of the same log with no record."""
        return (self.convert("import", source, "log.hlog", *words)
                - self.convert("filter", "log.hlog", "empty.hlog", "--limit", "0"))

    def rows(self) -> Rows:
        """Those of log.hlog: packed, and rounded if it is."""
        self.convert("export", "log.hlog", "rows.npy")
        rows: Rows = np.load(self.scratch / "rows.npy")
        return rows

    def mcpl_bytes(self, mapping: str, single: bool) -> int:
        size = self.convert("export", "log.hlog", "particles.mcpl.gz", "--map", mapping)
        if not single:
            return size
        self.convert("import", "particles.mcpl.gz", "particles.hlog", "--precision", "23")
        self.convert("export", "particles.hlog", "particles.h5")
        with h5py.File(self.scratch / "particles.h5", "r+") as file:
            file.attrs["mcpl.single_precision"] = 1
        self.convert("import", "particles.h5", "particles.hlog")
        return self.convert("export", "particles.hlog", "particles.mcpl.gz")


def columns(rows: Rows) -> Iterator[Rows]:
    if rows.dtype.names:
        for name in rows.dtype.names:
            yield from columns(rows[name])
    else:
        yield from map(np.ascontiguousarray, rows.reshape(len(rows), -1).T)


def hdf5_bytes(arrays: list[Rows], level: int) -> int:
    """The data sets' chunks alone."""
    with h5py.File(io.BytesIO(), "w") as file:
        sets = [file.create_dataset(str(i), data=array, shuffle=True, compression=level,
                                    chunks=(min(len(array), PIECE_BYTES // array.itemsize),))
                for i, array in enumerate(arrays)]
        file.flush()
        return sum(each.id.get_storage_size() for each in sets)


def parquet_bytes(column: Rows, level: int) -> int:
    """The column's pages alone, in the encoding that suits it best."""
    sizes = []
    for_integers = ["DELTA_BINARY_PACKED"] if column.dtype.kind in "iu" else []
    for encoding in [None, "PLAIN", "BYTE_STREAM_SPLIT", *for_integers]:
        file = io.BytesIO()
        pyarrow.parquet.write_table(
            pyarrow.table({"x": column}), file, compression="zstd", compression_level=level,
            use_dictionary=encoding is None, column_encoding=encoding, write_statistics=False)
        metadata = pyarrow.parquet.read_metadata(file)
        sizes.append(sum(metadata.row_group(i).column(0).total_compressed_size
                         for i in range(metadata.num_row_groups)))
    return int(min(sizes))


def zstd_bytes(rows: Rows, level: int) -> int:
    data = rows.tobytes()
    return sum(len(zstandard.compress(data[at:at + PIECE_BYTES], level))
               for at in range(0, len(data), PIECE_BYTES))


def ratios(programs: Programs, call: argparse.Namespace, *precision: str) -> dict[str, float]:
    words = [*(["--key", call.key] if call.key else []), *precision]
    sizes = {f"hlog, {how}": programs.log_bytes(call.file, "--compress", how, *words)
             for how in ("small", "fast")}
    rows = programs.rows()
    apart = list(columns(rows))
    sizes["HDF5, shuffle and gzip"] = min(
        itertools.starmap(hdf5_bytes, itertools.product([[rows], apart], [HDF5_LEVEL, 9])))
    for level in (1, 19):
        sizes[f"Parquet, zstd -{level}"] = sum(parquet_bytes(column, level) for column in apart)
        sizes[f"zstd -{level} on the rows"] = zstd_bytes(rows, level)
    if call.map:
        sizes["MCPL with gzip"] = programs.mcpl_bytes(call.map, single=bool(precision))
    return {name: rows.nbytes / size for name, size in sizes.items()}


def speeds(programs: Programs, call: argparse.Namespace) -> dict[str, float]:
    """GB of records a CPU second, and the memory of an appender."""
    lines = programs.run("bench/compression/hlog-bench-compression", call.file, call.key,
                         call.column, ".").splitlines()
    found = {name: float(value) for name, value in map(str.split, lines)}
    programs.log_bytes(call.file)
    rows = programs.rows()
    seconds = []
    for _ in range(5):
        start = time.process_time()
        hdf5_bytes([rows], HDF5_LEVEL)
        seconds.append(time.process_time() - start)
    return {**found, "write_hdf5": 1e-9 * rows.nbytes / statistics.median(seconds)}


def growth_of_noise(programs: Programs) -> float:
    """The larger of the compressed logs against the uncompressed one."""
    noise = np.random.default_rng(1).bytes(32 << 20)
    np.save(programs.scratch / "noise.npy", np.frombuffer(noise, [("x", "f8", 4), ("n", "u4", 8)]))
    plain, *compressed = (programs.log_bytes("noise.npy", "--compress", how)
                          for how in ("none", "fast", "small"))
    return max(compressed) / plain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=lambda text: Path(text).resolve(),
                        help="at least 1 MiB of records, in the order of their histories")
    parser.add_argument("--column", required=True, help="a column of float64, to tally")
    parser.add_argument("--key", default="", help="the uint64 field with the history's ID")
    parser.add_argument("--map", help="as for an export to MCPL, which is left out without it")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--sizes-only", action="store_true")
    call = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        programs = Programs(call.build, Path(scratch))
        lossless, rounded = ratios(programs, call), ratios(programs, call, "--precision", "23")
        print("Raw bytes over stored bytes: lossless, and at 23 bits")
        for name in lossless:
            print(f"  {name:28}{lossless[name]:6.2f}{rounded[name]:6.2f}")
        print(f"Noise, compressed against not: {growth_of_noise(programs):.4f} (aim 1.01 at most)")
        if call.sizes_only:
            return
        speed = speeds(programs, call)

    print(f"Memory of an appender: {speed.pop('memory_mib')} MiB (aim 16 at most)")
    print("GB of records a CPU second")
    for name, value in speed.items():
        print(f"  {name:28}{value:6.3f}")
    for ours, theirs, aim in (("write_fast", "write_zstd", 3), ("write_fast", "write_hdf5", 20),
                              ("scan", "scan_zstd", 1), ("one_column", "scan", 3)):
        print(f"{ours} against {theirs}: {speed[ours] / speed[theirs]:.2f} (aim {aim})")


if __name__ == "__main__":
    main()
