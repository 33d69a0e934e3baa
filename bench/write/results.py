"""The benchmark's JSON, and the figures that follow from it."""

from statistics import median
from typing import Literal, TypedDict

from cases import BASELINE, Target


class Samples(TypedDict):
    """One entry of a case. The lists have a value for each round."""

    bytes: int
    write_seconds: list[float]
    inside_seconds: list[float]  # In the writer's calls: the mean over the ranks.
    cpu_seconds: list[float]  # The sum over the ranks.
    read_seconds: list[float]
    memory_bytes: list[int]
    apparent_bytes: list[int]
    allocated_bytes: list[int]


Case = dict[str, Samples]


class Results(TypedDict):
    machine: dict[str, str]
    settings: dict[str, str]
    cases: dict[str, Case]


def write_speeds(samples: Samples) -> list[float]:
    """In GB/s, slowest first."""
    return sorted(samples["bytes"] / seconds / 1e9 for seconds in samples["write_seconds"])


def write_speed(samples: Samples) -> float:
    return median(write_speeds(samples))


def read_speed(samples: Samples) -> float:
    return samples["bytes"] / median(samples["read_seconds"]) / 1e9


def per_gb(samples: Samples, figure: Literal["cpu_seconds", "inside_seconds"]) -> float:
    return median(samples[figure]) / samples["bytes"] * 1e9


def with_spread(samples: Samples) -> str:
    speeds = write_speeds(samples)
    return f"{median(speeds):.2f} ({speeds[0]:.1f}-{speeds[-1]:.1f})"


def against_baseline(case: Case, label: str) -> str:
    """The ratio to the baseline in the same variant, or else to the plain one."""
    _, comma, variant = label.partition(",")
    baseline = case.get(BASELINE + comma + variant, case.get(BASELINE))
    return f"{write_speed(case[label]) / write_speed(baseline):.2f}" if baseline else ""


def overhead(samples: Samples, sizes: list[int]) -> str:
    """The largest output: by how much it exceeds its records, or its size if they are few."""
    if samples["bytes"] < 1 << 20:
        return f"{max(sizes) / 1024:.0f} KiB"
    return f"{max(sizes) / samples['bytes'] - 1:+.2%}"


def ratio(results: Results, target: Target) -> float | None:
    """None unless the results have what the target needs."""
    case = results["cases"].get(target.case, {})
    if not {target.entry, *target.others} <= case.keys():
        return None
    if target.figure == "speed":
        return write_speed(case[target.entry]) / max(write_speed(case[x]) for x in target.others)
    return (per_gb(case[target.entry], target.figure)
            / min(per_gb(case[x], target.figure) for x in target.others))
