"""hlog-replay"""

import os
import pathlib

import numpy as np
import pytest

import logs
from programs import counts, digest, hlogtool, records_of, refused_on, run_on

TRACKS = os.environ["TRACKS"]


def replay(ranks, source, *options):
    return run_on(ranks, "HLOG_REPLAY", source, "out.hlog", "--key", "history", *options)


def test_tracks_come_back_bit_for_bit():
    assert "15,601 records in 2,000 histories, written on 4 ranks" in replay(4, TRACKS)
    tracks = np.load(TRACKS)
    assert counts("out.hlog") == (15601, 2000)
    back = records_of("out.hlog", "--ordered")
    assert back.dtype == tracks.dtype and back.tobytes() == tracks.tobytes()
    assert {block["rank"] for block in logs.dump_jsonl("out.hlog", "--blocks")} == {0, 1, 2, 3}

    shown = logs.dump_csv("out.hlog", "--history", 373)
    longest = tracks[tracks["history"] == 373]
    assert len(shown) == 78
    assert [(int(row["track"]), int(row["step"]), float(row["r[0]"])) for row in shown] == list(
        zip(longest["track"], longest["step"], longest["r"][:, 0]))


@pytest.mark.parametrize("ranks, allocator", [
    (1, "fetch-add"), (2, "fetch-add"), (7, "fetch-add"), (2, "rma"), (3, "shared-pointer")])
def test_digest_is_the_same_on_any_ranks_and_allocator(ranks, allocator):
    replay(ranks, TRACKS, "--allocator", allocator)
    run, = logs.dump_json("out.hlog")["runs"]
    assert (run["ranks"], run["allocator"]) == (ranks, allocator)
    assert digest("out.hlog") == digest(logs.write("serial.hlog", np.load(TRACKS), range(1, 2001)))


@pytest.mark.parametrize("ranks, how", [(1, "fast"), (3, "small"), (8, "fast")])
def test_compressed_tracks_have_the_uncompressed_digest(ranks, how):
    replay(ranks, TRACKS, "--compress", how)
    assert logs.dump_json("out.hlog")["stored_bytes"] < np.load(TRACKS).nbytes / 2
    assert digest("out.hlog") == digest(logs.write("serial.hlog", np.load(TRACKS), range(1, 2001)))


def test_scattered_rows_are_gathered_in_order_and_a_narrow_key_is_widened():
    # Over 16 MiB, so that the ranks exchange rows in several rounds.
    rows = np.zeros(20000, [("row", "<u4"), ("history", ">i2"), ("filler", "u1", 900)])
    rows["row"] = np.arange(len(rows))
    rows["history"] = np.random.default_rng(1).integers(-50, 700, len(rows))
    np.save("in.npy", rows)
    replay(3, "in.npy")
    back = records_of("out.hlog", "--ordered", "--fields", "row,history")
    expected = rows[np.argsort(rows["history"].astype("u8"), kind="stable")]
    assert back.dtype["history"] == np.int64
    assert back.tolist() == expected[["row", "history"]].tolist()
    assert counts("out.hlog") == (len(rows), len(set(rows["history"])))


@pytest.mark.parametrize("ids", [[], [5] * 9, [1, 2, 3, 1, 2, 3, 4, 5, 6]],
                         ids=["no rows", "one history", "falls only between two ranks"])
def test_shares_never_split_a_history(ids):
    np.save("in.npy", np.array(list(zip(ids, range(9))), [("history", "u8"), ("row", "u1")]))
    replay(3, "in.npy")
    hlogtool("import", "in.npy", "serial.hlog", "--key", "history")
    assert counts("out.hlog") == (len(ids), len(set(ids)))
    assert digest("out.hlog") == digest("serial.hlog")


@pytest.mark.parametrize("arguments, message", [
    (["missing.npy", "old.hlog", "--key", "history", "--replace"], "missing.npy"),
    (["cut.npy", "old.hlog", "--key", "history", "--replace"], "cut off"),
    (["cut.npy", "old.hlog"], "--key"),
    ([TRACKS, "old.hlog", "--key", "E", "--replace"], "'E' is not a single integer"),
    ([TRACKS, "old.hlog", "--key", "history"], "old.hlog"),
    ([TRACKS, "nowhere/out.hlog", "--key", "history"], "nowhere"),
    (["text.npy", "text.npy", "--key", "history", "--replace"], "is the input"),
    (["text.npy", "old.hlog", "--key", "history", "--replace"], "not in Unicode"),
])
def test_bad_input_is_refused_once_by_all_ranks_and_costs_no_file(arguments, message):
    pathlib.Path("old.hlog").write_text("precious")
    pathlib.Path("cut.npy").write_bytes(pathlib.Path(TRACKS).read_bytes()[:-1])
    text = np.array([(0, 65), (1, 0x110000)], [("history", "u8"), ("name", "u4")])  # On rank 1.
    np.save("text.npy", text.view([("history", "u8"), ("name", "U1")]))
    before = {path: path.read_bytes() for path in pathlib.Path().iterdir()}
    assert message in refused_on(2, "HLOG_REPLAY", *arguments)
    assert {path: path.read_bytes() for path in pathlib.Path().iterdir()} == before
