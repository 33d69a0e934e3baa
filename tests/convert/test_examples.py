"""hlog-slab, and the examples that are not installed."""

import math
import os
import pathlib
import re

import numpy as np
import pytest

import logs
from programs import counts, digest, records_of, refused_on, run_on


def slab(ranks, path, histories, *options):
    return run_on(ranks, "HLOG_SLAB", path, "--histories", histories, *options)


@pytest.mark.parametrize("thickness", [1, 5])
def test_uncollided_transmission_agrees_with_the_analytic_value(thickness):
    histories = 200000
    printed = slab(2, "slab.hlog", histories, "--thickness", thickness)
    estimate, error, analytic = map(float, re.search(
        r"transmission: (\S+) \+/- (\S+) from the log, (\S+) analytic", printed).groups())
    exact = math.exp(-0.4 * thickness)
    sigma = math.sqrt(exact * (1 - exact) / histories)
    assert analytic == pytest.approx(exact, rel=1e-5) and error == pytest.approx(sigma, rel=0.1)
    assert abs(estimate - exact) < 4 * sigma

    neutrons = records_of("slab.hlog")
    assert estimate == pytest.approx((neutrons["collisions"] == 0).sum() / histories, rel=1e-5)
    assert counts("slab.hlog") == (len(neutrons), histories)
    lengths = np.bincount(neutrons["history"].astype(int), minlength=histories)
    assert {0, 1, 2, 3} <= set(lengths) and neutrons["generation"].max() > 1
    assert np.array_equal(neutrons["r"][:, 2], neutrons["face"] * thickness)
    assert np.array_equal(neutrons["u"][:, 2] > 0, neutrons["face"] == 1)
    assert np.allclose(np.linalg.norm(neutrons["u"], axis=1), 1)
    assert np.bincount(neutrons["history"].astype(int), neutrons["energy"]).max() < 14.1 + 1e-9


def test_content_depends_on_the_seed_but_not_on_ranks_flushes_or_resuming():
    slab(1, "one.hlog", 3000)
    slab(3, "three.hlog", 3000, "--flush-every", 100, "--allocator", "rma")
    assert logs.dump_json("three.hlog")["blocks"] == 30
    slab(2, "resumed.hlog", 1001)
    assert "resumed with 1,001 histories done" in slab(3, "resumed.hlog", 3000, "--resume")
    assert digest("one.hlog") == digest("three.hlog") == digest("resumed.hlog")

    slab(1, "one.hlog", 3000, "--seed", 2, "--replace")
    assert logs.dump_json("one.hlog")["attributes"]["seed"] == 2
    assert digest("one.hlog") != digest("three.hlog")


def test_all_tables_account_for_every_neutron():
    slab(1, "plain.hlog", 3000)
    slab(3, "all.hlog", 3000, "--all-tables", "--compress", "fast")
    assert logs.dump("all.hlog", "--table", "escapes", "--digest") == digest("plain.hlog")
    source, escapes, collisions = (records_of("all.hlog", "--table", table)
                                   for table in ("source", "escapes", "collisions"))

    def per_history(rows):
        return np.bincount(rows["history"].astype(int), minlength=3000)

    captures, doublings = (collisions[collisions["reaction"] == code] for code in (1, 2))
    assert np.array_equal(per_history(source) + per_history(doublings),
                          per_history(escapes) + per_history(captures))
    assert len(source) == 3000 and len(doublings) > 100


def test_bad_calls_are_refused_once_by_all_ranks_and_leave_the_log_alone():
    assert "0 records in 0 histories" in slab(1, "slab.hlog", 0)
    logs.write("other.hlog", np.zeros(1, [("history", "u8")]))
    before = pathlib.Path("slab.hlog").read_bytes()
    for arguments, message in [
        (["slab.hlog"], "slab.hlog"),
        (["slab.hlog", "--resume", "--seed", 2], "its seed is 1, but this run's is 2"),
        (["slab.hlog", "--resume", "--thickness", 4], "its thickness_cm is 5"),
        (["slab.hlog", "--resume", "--batch-size", 4], "its batch_size is 0"),
        (["slab.hlog", "--replace", "--flush-interval", -1], "flush_interval"),
        (["slab.hlog", "--resume", "--replace"], "excludes"),
        (["slab.hlog", "--replace", "--thickness", -1], "--thickness"),
        (["slab.hlog", "--replace", "--allocator", "best"], "shared-pointer"),
        (["other.hlog", "--resume"], "not a log of hlog-slab"),
        (["missing.hlog", "--resume"], "missing.hlog"),
    ]:
        assert message in refused_on(2, "HLOG_SLAB", *arguments, "--histories", 10)
    assert pathlib.Path("slab.hlog").read_bytes() == before
    assert sorted(os.listdir()) == ["other.hlog", "slab.hlog"]


@pytest.mark.parametrize("program", ["HLOG_SLAB", "HLOG_REPLAY"])
def test_help_and_version_are_printed_once(program):
    assert run_on(2, program, "--help").count("Examples:") == 1
    assert re.fullmatch(r"hlog-\w+ \d+\.\d+\.\d+", run_on(2, program, "--version"))


def test_quickstart_counts_empty_histories():
    assert run_on(2, "QUICKSTART") == "2.5 MeV per history"
    assert counts("run.hlog") == (3000, 3000)


def test_second_stage_follows_each_neutron_once_and_keeps_the_count_of_primaries():
    slab(2, "slab.hlog", 20000, "--flush-every", 1000)
    run_on(3, "SECOND_STAGE", "slab.hlog", "disc.hlog")
    expected = records_of("slab.hlog", "--ordered", "--where", 'face == "back"')
    expected["r"] += 10 / expected["u"][:, 2:] * expected["u"]
    expected = expected[np.hypot(expected["r"][:, 0], expected["r"][:, 1]) < 10]
    hits = records_of("disc.hlog", "--ordered")
    assert len(hits) > 1000 and counts("disc.hlog") == (len(expected), 20000)
    assert hits[["history", "energy"]].tolist() == expected[["history", "energy"]].tolist()
    assert np.allclose(hits["r"], expected["r"])
