"""What the write benchmark compares, and the ratios that hlog aims at."""

from dataclasses import dataclass, replace

BASELINE = "raw"
PEERS = ("hdf5-independent", "hdf5-collective", "hdf5-checksums", "pnetcdf", "adios2", "mcpl")
WRITERS = ("hlog", BASELINE, "raw-tuned", "raw-shared", "raw-fwrite", "mpiio-independent",
           "mpiio-collective", *PEERS)
ALLOCATORS = ("fetch-add", "rma", "shared-pointer")


@dataclass(frozen=True)
class Entry:
    """One way to run hlog-bench-write."""

    writer: str
    variant: str = ""
    flags: tuple[str, ...] = ()
    ranks: int = 2
    threads: int = 1
    record_bytes: int = 64
    scale: float = 1  # All ranks together write this many times --mib.
    records: int | None = None  # For each rank, in place of the scale.

    @property
    def label(self) -> str:
        return f"{self.writer}, {self.variant}" if self.variant else self.writer


def beside_baseline(*variants: Entry) -> list[Entry]:
    return [replace(entry, writer=name) for entry in variants for name in ("hlog", BASELINE)]


# The entries of a case are interleaved, so only they can be compared with each other.
CASES: dict[str, list[Entry]] = {
    "page-cache": [Entry(writer) for writer in WRITERS],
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
}


@dataclass(frozen=True)
class Target:
    """The speed of `entry`, over that of the fastest of `others`, should reach `least`."""

    title: str
    case: str
    entry: str
    others: tuple[str, ...]
    least: float
    # If given, the ratio is divided by that of these two entries.
    relative_to: tuple[str, str] | None = None


TARGETS = (
    Target("Page cache, against `raw`", "page-cache", "hlog", (BASELINE,), 1.0),
    Target("Disk, against `raw`", "disk", "hlog", (BASELINE,), 1.2),
    Target("Page cache, against the fastest library", "page-cache", "hlog", PEERS, 1.7),
    Target("Disk, against the fastest library", "disk", "hlog", PEERS, 1.7),
    Target("Page cache, against HDF5 with checksums", "page-cache", "hlog", ("hdf5-checksums",), 4),
    Target("Disk, against HDF5 with checksums", "disk", "hlog", ("hdf5-checksums",), 4),
    Target("Shuffled IDs, against IDs in order", "modes", "hlog, shuffled IDs", ("hlog",), 0.6),
    Target("2 threads, against 2 ranks", "modes", "hlog, 2 threads in 1 rank", ("hlog",), 0.9),
    Target("Ten times the data, against the change in `raw`", "volume",
           "hlog, ten times the data", ("hlog",), 0.9, ("raw, ten times the data", BASELINE)),
)
