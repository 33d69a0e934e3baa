import types

import numpy as np
import pytest

import logs

TRACK = np.dtype([("history", "<u8"), ("step", "<u2"), ("r", [("x", "<f8"), ("y", "<f8")]),
                  ("u", "<f4", (3,)), ("E", "<f8"), ("wgt", "<f8"), ("kind", "u1")])


@pytest.fixture(scope="session")
def tracks(tmp_path_factory):
    """A read-only log of 600 shuffled histories, some of them empty, and its sorted records.

    `rewrite(path, ...)` makes a variant of it.
    """
    random = np.random.default_rng(7)
    lengths = random.integers(0, 6, 600)
    lengths[373] = 78
    records = np.zeros(lengths.sum(), TRACK)
    records["history"] = np.repeat(np.arange(600), lengths)
    records["step"] = np.concatenate([np.arange(length) for length in lengths])
    records["r"]["x"], records["r"]["y"] = random.normal(0, 4, (2, len(records)))
    records["u"] = random.uniform(-1, 1, (len(records), 3))
    records["E"] = 10 ** random.uniform(-2, 7, len(records))
    records["wgt"] = random.uniform(0.1, 1, len(records))
    records["kind"] = random.integers(0, 3, len(records))
    shuffled = random.permutation(600)

    def rewrite(path, records=records, ids=shuffled, **options):
        return logs.write(path, records, ids, units={"x": "cm", "y": "cm", "E": "eV"},
                          enums={"kind": {"neutron": 0, "photon": 1}},
                          attributes={"code": "demo", "seed": 7}, **options)

    path = rewrite(tmp_path_factory.mktemp("tracks") / "tracks.hlog")
    return types.SimpleNamespace(path=path, records=records, histories=600, rewrite=rewrite)
