"""The benchmark's results as Markdown tables."""

from collections.abc import Iterable, Sequence

from cases import CASES, TARGETS
from results import (Case, Results, against_baseline, overhead, per_gb, ratio, read_speed,
                     with_spread, write_speed, write_speeds)

# The writers that the README shows, and its names for them.
HEADLINE = {
    "hlog": "hlog",
    "hlog, background": "hlog, `io=background`",
    "hlog, direct": "hlog, `io=direct`",
    "hlog, direct, fast": "hlog, `io=direct compression=fast`",
    "raw": "Raw file per rank, plain `write`",
    "raw-tuned": "Raw file per rank, tuned",
    "raw-shared": "One raw file, tuned",
    "hdf5-independent": "HDF5",
    "hdf5-checksums": "HDF5 with checksums",
    "pnetcdf": "PnetCDF",
    "adios2": "ADIOS2, a file per rank",
    "adios2-one-file": "ADIOS2, one file",
}


def table(*rows: Sequence[str]) -> str:
    """The first row is the heading. Columns line up, for the terminal."""
    cells = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def headline_table(results: Results) -> str:
    cached, synced, paced = (results["cases"][case]
                             for case in ("real-page-cache", "real-disk", "paced"))
    rows = [("Writer", "To the page cache, GB/s", "To the disk, GB/s", "CPU, s/GB",
             "In calls, s/GB")]
    for label, name in HEADLINE.items():
        rows.append((name, f"{write_speed(cached[label]):.2f}" if label in cached else "",
                     f"{write_speed(synced[label]):.2f}",
                     f"{per_gb(synced[label], 'cpu_seconds'):.2f}",
                     f"{per_gb(paced[label], 'inside_seconds'):.2f}" if label in paced else ""))
    return table(*rows)


def cases_table(results: Results, names: Iterable[str]) -> str:
    rows = [("Case", "Writer", "Write, GB/s", "Against `raw`", "CPU, s/GB", "In calls, s/GB",
             "Read, GB/s", "Memory, MiB", "Apparent size", "Allocated size")]
    for name in names:
        case = results["cases"][name]
        for place, (label, samples) in enumerate(case.items()):
            rows.append((
                f"`{name}`" if place == 0 else "",
                label,
                with_spread(samples),
                against_baseline(case, label),
                "" if CASES[name][0].paced else f"{per_gb(samples, 'cpu_seconds'):.2f}",
                f"{per_gb(samples, 'inside_seconds'):.3f}",
                f"{read_speed(samples):.1f}",
                f"{max(samples['memory_bytes']) / 2**20:.1f}",
                overhead(samples, samples["apparent_bytes"]),
                overhead(samples, samples["allocated_bytes"]),
            ))
    return table(*rows)


def speeds_table(case: Case) -> str:
    """For storage that is too slow to show in GB/s."""
    rows = [("Writer", "MB/s", "Against `raw`", "CPU, s/GB")]
    for label, samples in case.items():
        slowest, fastest = min(write_speeds(samples)), max(write_speeds(samples))
        rows.append((label,
                     f"{1e3 * write_speed(samples):.0f} ({1e3 * slowest:.0f}-{1e3 * fastest:.0f})",
                     against_baseline(case, label), f"{per_gb(samples, 'cpu_seconds'):.2f}"))
    return table(*rows)


def targets_table(results: Results) -> str:
    rows = [("Ratio", "Measured", "Aim", "Met")]
    for target in TARGETS:
        if (value := ratio(results, target)) is not None:
            met = value >= target.aim if target.figure == "speed" else value <= target.aim
            rows.append((target.title, f"{value:.2f}", f"{target.aim:.2f}", "yes" if met else "no"))
    return table(*rows)


def settings_table(results: Results) -> str:
    return table(("Writer", "Settings"), *results["settings"].items())
