"""Seeded logs that have what other formats lack: empty histories, batches and units."""

import numpy as np

import hlog

POINT = [("x", "f8"), ("y", "f4")]
HIT = np.dtype([("history", "i8"), ("r", POINT), ("u", "f8", (2, 2)), ("kind", "i1"), ("tag", "S6"),
                ("alive", "?"), ("stops", POINT, 2), ("E", "f8")])
TAGS = [b"", b"abc", b"a\0b", b"\xff", "é".encode(), "\uef80".encode()]


def make(path, batches=(0, 1, 4), histories=200, key="history", seed=1, **options):
    """Each batch has the same IDs, shuffled. Returns the batch and rows of each history."""
    random = np.random.default_rng(seed)
    schema = hlog.Schema(HIT, key, {"r": "cm", "r.y": "mm", "E": "MeV"},
                         {"kind": {"neutron": 0, "photon": -1, "2": 5}})
    written = []
    with hlog.Writer(path, schema, block_bytes=8192, sync_on_close=False, **options) as log:
        for batch in batches:
            log.set_batch(batch)
            for id in random.permutation(histories) - 3:
                rows = np.zeros(random.choice([0, 0, 1, 2, 5]), HIT)
                rows["history"], rows["E"] = id, random.exponential(size=len(rows))
                rows["r"]["x"], rows["stops"]["y"][:, 1] = random.normal(size=(2, len(rows)))
                rows["u"] = random.choice([-0.0, np.nan, np.inf, 1.5], (len(rows), 2, 2))
                rows["kind"] = random.integers(-1, 6, len(rows))
                rows["tag"], rows["alive"] = random.choice(TAGS, len(rows)), rows["E"] > 1
                log.append(int(id), rows)
                written.append((batch, rows))
    return written


def written(records, **arguments):
    hlog.write("out.hlog", records, mode="replace", sync_on_close=False, **arguments)
    return hlog.Reader("out.hlog")
