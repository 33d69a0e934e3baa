"""The library writes random logs. It and the verifier must find what was put in, and must agree
on what is left after harm.

HLOG_DIFFERENTIAL_SEEDS=FIRST:END picks other seeds.
"""

import os
import random

import pytest

from forge import BLOCK, Image
from programs import (by_library, by_verifier, differences, recorded_precision, recover,
                      unordered, write_run, written)
from random_logs import compact_log, random_log, tables_log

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
    assert not differences({"scanned": verifier.get("tables")}, library)
    return verifier


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", [random_log, compact_log, tables_log],
                         ids=["plain", "compact", "tables"])
def test_verifier_and_library_agree(make, seed, tmp_path):
    log, path = make(seed), tmp_path / "whole.hlog"
    for run in log.runs:
        write_run(run, path)
    assert not differences(unordered(log.expected()), unordered(agreed(path)))
    assert recorded_precision(path) == list(log.kept_by_field().values())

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


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", [compact_log, tables_log], ids=["compact", "tables"])
def test_verifier_and_library_agree_on_forged_payloads(make, seed, tmp_path):
    """One byte of each block that is compressed or has sections changes, under good checksums. A
    scan may return a block that a verifier drops, so only the verdicts and counts must agree."""
    data, draw = written(make(seed)), random.Random(seed)
    image, path = Image(data), tmp_path / "forged.hlog"
    for block in image.all(BLOCK):
        if block.header.get(132, 4) != 0 or make is tables_log:
            at = draw.randrange(min(len(block.payload), draw.choice([200, 2**30])))
            block.payload.add(at, draw.choice([1, -1, draw.randrange(1, 256)]), 1)
    path.write_bytes(image.encode())
    verifier, library = by_verifier(path), by_library(path)
    verdict = {key: verifier[key] for key in ("state", "records", "histories", "blocks")
               if key in verifier}
    assert not differences(verdict, library), (verifier.get("damage"), library.get("damage"))
