"""The library writes random logs. It and the verifier must find what was put in, and must agree
on what is left after harm.

HLOG_DIFFERENTIAL_SEEDS=FIRST:END picks other seeds.
"""

import json
import os
import random

import pytest

from programs import by_library, by_verifier, differences, recover, write_run
from random_logs import random_log

SEEDS = range(*map(int, os.environ.get("HLOG_DIFFERENTIAL_SEEDS", "0:12").split(":")))
PAGE = 4096


def used_pages(data):
    return [at for at in range(0, len(data), PAGE) if data[at:at + PAGE].strip(b"\0")]


def cut(data, draw):
    page = draw.choice(used_pages(data))
    del data[page + draw.choice([0, draw.randrange(600), draw.randrange(PAGE)]):]


def flip(data, draw):
    """Favours the start of a page, where the headers are."""
    at = draw.choice(used_pages(data)) + draw.randrange(draw.choice([128, 512, PAGE]))
    data[min(at, len(data) - 1)] ^= 1 << draw.randrange(8)


def blank(data, draw):
    at = draw.choice(used_pages(data))
    data[at:at + PAGE] = bytes(len(data[at:at + PAGE]))


def several(data, draw):
    for harm in draw.choices([flip, blank], k=3) + [cut] * (draw.randrange(4) == 0):
        harm(data, draw)


def agreed(path):
    verifier, library = by_verifier(path), by_library(path)
    assert not differences(verifier, library), (
        path, verifier.get("damage"), library.get("damage"), library.get("error"))
    return verifier


def unordered(report):
    """Where the library ends a full block, and so the order of rows, is its own choice."""
    return report | {"rows": sorted(map(json.dumps, report["rows"]))}


@pytest.mark.parametrize("seed", SEEDS)
def test_verifier_and_library_agree(seed, tmp_path):
    log, path = random_log(seed), tmp_path / "whole.hlog"
    for run in log.runs:
        write_run(run, path)
    assert not differences(unordered(log.expected()), unordered(agreed(path)))

    draw = random.Random(seed)
    for harm in cut, flip, blank, several:
        data, harmed = bytearray(path.read_bytes()), tmp_path / f"{harm.__name__}.hlog"
        harm(data, draw)
        harmed.write_bytes(data)
        if agreed(harmed)["state"] == "unclosed":
            # Recovery lengthens the file, which mends a frame that has lost only zeros.
            lengthened = tmp_path / "lengthened.hlog"
            lengthened.write_bytes(data + bytes(16 * PAGE))
            assert recover(harmed).returncode == 0
            assert not differences(by_verifier(lengthened) | {"state": "closed"}, agreed(harmed))
