"""What the write benchmark compares, and the ratios that hlog aims at."""

from dataclasses import dataclass, replace
from typing import Literal

BASELINE = "raw"
ONE_FILE_PEERS = ("hdf5-independent", "hdf5-collective", "hdf5-checksums", "pnetcdf",
                  "adios2-one-file")
CEPHFS_ONE_FILE_PEERS = tuple(name for name in ONE_FILE_PEERS if name != "hdf5-checksums")
PEERS = (*ONE_FILE_PEERS, "adios2", "adios2-direct", "mcpl")
WRITERS = ("hlog", BASELINE, "raw-tuned", "raw-shared", "raw-fwrite", "mpiio-independent",
           "mpiio-collective", *PEERS)
TRACK_BYTES = 96
ALLOCATORS = ("fetch-add", "rma", "shared-pointer")


@dataclass(frozen=True)
class Entry:
    """One way to run hlog-bench-write."""

    writer: str
    variant: str = ""
    flags: tuple[str, ...] = ()
    ranks: int = 2
    threads: int = 1
    record_bytes: int = 64  # TRACK_BYTES stands for real histories.
    paced: bool = False  # Computes, so as to make data at half the speed of the baseline.
    scale: float = 1  # All ranks together write this many times --mib.
    records: int | None = None  # For each rank, in place of the scale.

    @property
    def label(self) -> str:
        return f"{self.writer}, {self.variant}" if self.variant else self.writer


def beside_baseline(*variants: Entry) -> list[Entry]:
    return [replace(entry, writer=name) for entry in variants for name in ("hlog", BASELINE)]


def hlog_with(io: str, compression: str = "none") -> Entry:
    return Entry("hlog", io if compression == "none" else f"{io}, {compression}",
                 (f"--io={io}", f"--compression={compression}"))


def real(*entries: Entry, sync: bool = True, paced: bool = False) -> list[Entry]:
    return [replace(entry, record_bytes=TRACK_BYTES, paced=paced,
                    flags=(*entry.flags, *["--sync"] * sync)) for entry in entries]


# MCPL's particle has no place for the fields of a track. Direct writes bypass the page cache.
TO_DISK = [Entry(writer) for writer in WRITERS if writer != "mcpl"]
TO_CACHE = [entry for entry in TO_DISK if entry.writer != "adios2-direct"]
THREADED = [hlog_with("background"), hlog_with("direct")]

# The entries of a case are interleaved, so only they can be compared with each other.
CASES: dict[str, list[Entry]] = {
    "real-disk": real(TO_DISK[0], *THREADED, hlog_with("blocking", "fast"),
                      hlog_with("direct", "fast"), *TO_DISK[1:]),
    "real-page-cache": real(
        TO_CACHE[0], Entry("hlog", "2 threads in 1 rank", ranks=1, threads=2), *TO_CACHE[1:],
        sync=False),
    "paced": real(
        Entry("hlog"), *THREADED, hlog_with("direct", "fast"),
        *map(Entry, (BASELINE, "raw-tuned", "raw-shared", "hdf5-independent", "hdf5-checksums",
                     "pnetcdf", "adios2")), paced=True),
    "paced-spare-core": real(
        *(replace(entry, ranks=1) for entry in (Entry("hlog"), *THREADED, Entry(BASELINE))),
        paced=True),
    "page-cache": [*TO_CACHE, Entry("mcpl")],
    "disk": [Entry(writer, flags=("--sync",)) for writer in WRITERS],
    "modes": [
        Entry("hlog"),
        Entry(BASELINE),
        Entry("hlog", "shuffled IDs", ("--shuffled",)),
        Entry("hlog", "histories of 8 records", ("--history-records=8",)),
        Entry("hlog", "2 threads in 1 rank", ranks=1, threads=2),
        *(Entry("hlog", name, (f"--allocator={name}",)) for name in ALLOCATORS[1:]),
    ],
    "records": beside_baseline(
        *(Entry("", f"{size}-byte records", record_bytes=size) for size in (16, 104, 1024))),
    "ranks": beside_baseline(Entry("", "1 rank", ranks=1), Entry("", "8 ranks", ranks=8)),
    "uneven": [
        Entry(writer, flags=("--uneven",))
        for writer in ("hlog", BASELINE, "mpiio-collective", "hdf5-independent",
                       "hdf5-collective", "adios2")
    ],
    "volume": beside_baseline(Entry(""), Entry("", "ten times the data", scale=10)),
    "size": [
        *(Entry("hlog", f"8 ranks, {name}", (f"--allocator={name}",), ranks=8, scale=2)
          for name in ALLOCATORS),
        Entry("hlog", "10 records from each of 4 ranks", ranks=4, records=10),
    ],
    # 12 MiB is both whole records and whole storage objects.
    "cephfs": real(
        Entry("hlog"), *THREADED, hlog_with("blocking", "fast"), hlog_with("direct", "fast"),
        Entry(BASELINE),
        *(Entry(writer, flags=("--block=12M",))
          for writer in ("raw-shared", *CEPHFS_ONE_FILE_PEERS, "adios2"))),
}
LOCAL_CASES = [name for name in CASES if name != "cephfs"]


@dataclass(frozen=True)
class Target:
    """`figure` for `entry`, over the best among `others`, should be `aim` or better."""

    title: str
    case: str
    entry: str
    others: tuple[str, ...]
    aim: float
    # More speed is better, and fewer seconds.
    figure: Literal["speed", "cpu_seconds", "inside_seconds"] = "speed"


TARGETS = (
    Target("Page cache, one-record histories: speed against `raw-shared`", "page-cache", "hlog",
           ("raw-shared",), 1.0),
    Target("Page cache, real histories: speed against `raw-shared`", "real-page-cache", "hlog",
           ("raw-shared",), 0.85),
    Target("Disk, `direct`: speed against `raw`", "real-disk", "hlog, direct", (BASELINE,), 1.4),
    Target("Disk, `direct`: CPU time against `raw`", "real-disk", "hlog, direct", (BASELINE,), 0.8,
           "cpu_seconds"),
    Target("`background`, every core busy: time in calls against `blocking`", "paced",
           "hlog, background", ("hlog",), 0.2, "inside_seconds"),
    Target("`background`, a core to spare: time in calls against `blocking`", "paced-spare-core",
           "hlog, background", ("hlog",), 0.2, "inside_seconds"),
    Target("2 threads, real histories: speed against 2 ranks", "real-page-cache",
           "hlog, 2 threads in 1 rank", ("hlog",), 0.9),
    Target("2 threads, one-record histories: speed against 2 ranks", "modes",
           "hlog, 2 threads in 1 rank", ("hlog",), 0.9),
    Target("CephFS, `direct` and `fast`: speed against `raw`", "cephfs", "hlog, direct, fast",
           (BASELINE,), 1.3),
    Target("CephFS, `direct` and `fast`: speed against the best library that writes one file",
           "cephfs", "hlog, direct, fast", CEPHFS_ONE_FILE_PEERS, 2.0),
    Target("Shuffled IDs: speed against IDs in order", "modes", "hlog, shuffled IDs", ("hlog",),
           0.6),
)
