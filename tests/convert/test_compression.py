"""Compression and precision through hlogtool and hlogdump."""

import json
import os

import numpy as np
import pytest

import logs
from programs import digest, hlogtool, records_of, refused

TRACKS = os.environ["TRACKS"]


def imported(name, *options):
    hlogtool("import", TRACKS, name, "--key", "history", *options)
    return name


def storage(log):
    summary = logs.dump_json(log)
    return summary["compression"], summary["precision"]


def statistics(log):
    """Each value of the JSON, in order."""
    values = []
    json.loads(logs.dump(log, "--stats", "--fields", "E", "--weight", "wgt", "--json"),
               object_pairs_hook=lambda pairs: values.extend(
                   value for _, value in pairs if not isinstance(value, list)))
    return values


def test_real_tracks_halve_and_read_the_same():
    plain = imported("plain.hlog")
    stored = {}
    for how in ("fast", "small"):
        log = imported(how + ".hlog", "--compress", how)
        stored[how] = logs.dump_json(log)["stored_bytes"]
        assert (f"compressed ({how}) to {stored[how] / 1024:.1f} KiB, a ratio of "
                f"{15601 * 88 / stored[how]:.2f}\n") in logs.dump(log)
        assert records_of(log).tobytes() == np.load(TRACKS).tobytes()
        for words in (["--digest"], ["--stats", "--fields", "E", "--weight", "wgt"],
                      ["--hist", "time", "--where", "u[2] < 0", "--format", "csv"],
                      ["--count", "--where", "cell_id == 20 && r[0] > 1.5"],
                      ["--fields", "u[1]", "--history", "373..400", "--ordered", "--format",
                       "csv"]):
            assert logs.dump(log, *words) == logs.dump(plain, *words)
        # Sums are taken a block at a time, and compression changes where blocks end.
        assert statistics(log) == pytest.approx(statistics(plain), rel=1e-14, abs=0)
    assert stored["small"] < stored["fast"] < np.load(TRACKS).nbytes / 2


def test_sizes_show_where_precision_pays():
    def sizes(log):
        return {row["column"]: row for row in logs.dump_jsonl(log, "--sizes")}

    plain = sizes(imported("plain.hlog"))
    full = sizes(imported("full.hlog", "--compress", "fast"))
    cut = sizes(imported("cut.hlog", "--compress", "fast", "--precision", "r=20"))
    assert plain["E"]["stored_bytes"] == full["E"]["raw_bytes"] == 15601 * 8
    assert full["history"]["bits_per_record"] < 1 and 50 < full["r[0]"]["bits_per_record"] < 64
    assert cut["r[0]"]["bits_per_record"] < full["r[0]"]["bits_per_record"] - 30
    assert cut["time"]["stored_bytes"] == full["time"]["stored_bytes"]
    assert "(all)" in logs.dump("cut.hlog", "--sizes")


def test_precision_bounds_the_error_of_the_named_fields_only():
    log = imported("log.hlog", "--precision", "r=23,u=15")
    assert storage(log) == ("none", {"r": 23, "u": 15})
    assert "precision, in bits of mantissa: r=23,u=15" in logs.dump(log)
    tracks, back = np.load(TRACKS), records_of(log)
    assert np.array_equal(back["r"], tracks["r"].astype("f4"))
    assert 2**-17 < np.max(np.abs(back["u"] / tracks["u"] - 1)) <= 2**-16
    assert back["time"].tobytes() == tracks["time"].tobytes()


@pytest.mark.parametrize("words, message", [
    (["--precision", "cell_id=9"], "'cell_id' is not a float"),
    (["--precision", "tme=9"], "no field 'tme'; the nearest is 'time'"),
    (["--precision", "0"], "1 to 52"), (["--compress", "zstd"], "none, fast or small")])
def test_a_wrong_choice_is_refused_by_name(words, message):
    assert message in refused("import", TRACKS, "out.hlog", *words)


def test_filter_keeps_compression_and_precision_unless_told():
    log = imported("log.hlog", "--compress", "small", "--precision", "r=23,u=15")
    hlogtool("filter", log, "same.hlog")
    assert storage("same.hlog") == storage(log) and digest("same.hlog") == digest(log)
    hlogtool("filter", log, "parts.hlog", "--fields", "E,u[2]", "--where", "r[0] > 0")
    assert storage("parts.hlog") == ("small", {"u[2]": 15})
    assert np.array_equal(records_of("parts.hlog"),
                          records_of(log, "--fields", "E,u[2]", "--where", "r[0] > 0"))
    hlogtool("filter", log, "told.hlog", "--compress", "none", "--precision", "r=40,E=10")
    assert storage("told.hlog") == ("none", {"r": 23, "u": 15, "E": 10})


@pytest.mark.parametrize("order", [[], ["--ordered"]])
def test_a_merge_claims_the_least_precision_and_changes_no_value(order):
    log = imported("log.hlog")
    hlogtool("filter", log, "a.hlog", "--history", "1..999", "--precision", "r=30,u=15")
    hlogtool("filter", log, "b.hlog", "--history", "1000..", "--precision", "r=20",
             "--compress", "fast")
    done = hlogtool("merge", "all.hlog", "a.hlog", "b.hlog", *order)
    assert "claims only r=20,u=15" in done.stderr
    assert storage("all.hlog") == ("fast", {"r": 20, "u": 15})
    assert records_of("all.hlog").tobytes() == b"".join(
        records_of(part).tobytes() for part in ("a.hlog", "b.hlog"))
