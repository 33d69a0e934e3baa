#!/usr/bin/env python3
"""Times a weighted map with errors in hlog, pandas and DuckDB, and the statistics of small records.

The records are those of a .npy file of tracks, repeated with new history IDs. Each contender runs
in a process of its own, in interleaved rounds, and all must give the same answer. Needs the Python
package, pandas, pyarrow and DuckDB, and for 10^8 records 12 GB of disk and 24 GB of memory.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hlog

Array = NDArray[Any]
Answer = tuple[Array, Array]  # Each bin's mean and standard error.
Work = Callable[[Path], Answer | None]

GROUPS = np.geomspace(0.01, 2e7, 41)
RINGS = np.linspace(0, 12.6, 22)
SHAPE = len(GROUPS) - 1, len(RINGS) - 1
COLUMNS = ["history", "E", "wgt", "r_0", "r_1"]


def write_files(tracks: Array, records: int, folder: Path) -> int:
    """Returns the number of records, which is that of whole copies."""
    import pyarrow.parquet

    copies = -(-records // len(tracks))
    small = np.zeros(len(tracks), [("history", "u8"), ("E", "f4")])
    small["E"] = tracks["E"]
    ids = tracks["history"].copy()
    with (hlog.Writer(folder / "tracks.hlog", hlog.Schema(tracks.dtype, key="history")) as whole,
          hlog.Writer(folder / "small.hlog", hlog.Schema(small.dtype, key="history")) as narrow):
        for copy in range(copies):
            tracks["history"] = small["history"] = ids + np.uint64(copy * int(ids.max()))
            whole.append_grouped(tracks)
            narrow.append_grouped(small)
    batches = hlog.Reader(folder / "tracks.hlog").select().to_reader()
    with pyarrow.parquet.ParquetWriter(folder / "tracks.parquet", batches.schema) as out:
        for batch in batches:
            out.write_batch(batch)
    return copies * len(tracks)


def from_sums(bins: Array, sums: Array, squares: Array, folder: Path) -> Answer:
    histories = hlog.Reader(folder / "tracks.hlog").count().histories or 0
    mean, square = (np.bincount(bins, part, np.prod(SHAPE)).reshape(SHAPE) / histories
                    for part in (sums, squares))
    return mean, np.sqrt((square - mean**2) / (histories - 1))


def with_hlog(threads: int, folder: Path) -> Answer:
    tally = hlog.Reader(folder / "tracks.hlog").tally(
        {"E": GROUPS, "sqrt(r[0]*r[0] + r[1]*r[1])": RINGS}, weight="wgt*E*1e-6", threads=threads)
    return tally.per_history, tally.standard_error


def with_pandas(folder: Path) -> Answer:
    import pandas

    frame = pandas.read_parquet(folder / "tracks.parquet", columns=COLUMNS)
    ring = np.searchsorted(RINGS, np.sqrt(frame.r_0**2 + frame.r_1**2), "right") - 1
    cell = (np.searchsorted(GROUPS, frame.E, "right") - 1) * SHAPE[1] + ring
    bins = int(np.prod(SHAPE))
    # One integer groups faster than two columns do.
    key = (frame.history.to_numpy().astype(np.int64) * bins + cell)[ring < SHAPE[1]]
    scores = (frame.wgt * frame.E * 1e-6)[ring < SHAPE[1]]
    del frame, cell, ring
    sums = scores.groupby(key, sort=False).sum()
    return from_sums(sums.index.to_numpy() % bins, sums.to_numpy(), sums.to_numpy()**2, folder)


def with_duckdb(threads: int, folder: Path) -> Answer:
    """It works each bin out by arithmetic, which is faster than a search among the edges."""
    import duckdb

    lethargy = np.log(GROUPS[1] / GROUPS[0])
    found = duckdb.connect(config={"threads": threads}).execute(f"""
        with scored as (
            select history, wgt * E * 1e-6 as score,
                   floor(ln(E / {GROUPS[0]}) / {lethargy})::integer as energy,
                   floor(sqrt(r_0 * r_0 + r_1 * r_1) / {RINGS[1]})::integer as ring
            from read_parquet(?)),
        by_history as (
            select energy * {SHAPE[1]} + ring as cell, sum(score) as score
            from scored where ring < {SHAPE[1]} group by history, cell)
        select cell, sum(score), sum(score * score) from by_history group by cell
        """, [str(folder / "tracks.parquet")]).fetchnumpy()
    cells, sums, squares = found.values()
    return from_sums(cells, sums, squares, folder)


def with_statistics(threads: int, folder: Path) -> None:
    hlog.Reader(folder / "small.hlog").statistics(threads=threads)


def timed(work: Work, folder: Path) -> tuple[float, float, Answer | None]:
    """Seconds, the process's peak memory in MiB, and the answer."""
    start = time.perf_counter()
    answer = work(folder)
    seconds = time.perf_counter() - start
    status = Path("/proc/self/status").read_text()
    return seconds, int(status.split("VmHWM:")[1].split()[0]) / 1024, answer


def warm(path: Path) -> None:
    """Brings a file back into the page cache, from which another contender may have pushed it."""
    with path.open("rb", buffering=0) as file:
        while file.read(1 << 20):
            pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path, help="such as examples/data/openmc_tracks.npy")
    parser.add_argument("directory", type=Path, help="for scratch files")
    parser.add_argument("--records", type=float, default=1e8)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    contenders: dict[str, tuple[str, Work]] = {
        "Map, hlog, 2 threads": ("tracks.hlog", partial(with_hlog, 2)),
        "Map, hlog, 1 thread": ("tracks.hlog", partial(with_hlog, 1)),
        "Map, DuckDB, 2 threads": ("tracks.parquet", partial(with_duckdb, 2)),
        "Map, pandas": ("tracks.parquet", with_pandas),
        "Statistics of 12-byte records, 2 threads": ("small.hlog", partial(with_statistics, 2)),
        "Statistics of 12-byte records, 1 thread": ("small.hlog", partial(with_statistics, 1)),
    }
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in contenders}
    expected = None
    with tempfile.TemporaryDirectory(dir=arguments.directory) as scratch:
        folder = Path(scratch)
        records = write_files(np.load(arguments.tracks), int(arguments.records), folder)
        for _ in range(arguments.rounds):
            for name, (file, work) in contenders.items():
                warm(folder / file)
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    seconds, memory, answer = process.submit(timed, work, folder).result()
                results[name].append((seconds, memory))
                expected = expected or answer
                if answer is not None and expected is not None:
                    np.testing.assert_allclose(answer, expected, rtol=1e-6, err_msg=name)

    print(f"{records:,} records\n\n| | Seconds | Range | ns a record | Peak MiB |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, rounds in results.items():
        times = [seconds for seconds, _ in rounds]
        median = statistics.median(times)
        print(f"| {name} | {median:.2f} | {min(times):.2f}-{max(times):.2f} | "
              f"{median / records * 1e9:.1f} | {max(memory for _, memory in rounds):.0f} |")


if __name__ == "__main__":
    main()
