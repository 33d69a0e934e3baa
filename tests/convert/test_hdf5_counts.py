"""What becomes of the count of histories on a trip through HDF5."""

import h5py
import numpy as np
import pytest

import logs
from programs import attributes_of, counts, hlogtool, refused

ROW = np.dtype([("history", "u8"), ("e", "f8"), ("cell", "i4")])


@pytest.fixture(autouse=True)
def two_batches(in_empty_folder):
    """run.hlog has 10 rows and 15 histories in each."""
    attributes = {"seed": 1, "mcpl.comment.0": "stat:sum:seconds:" + "5".rjust(24)}
    with logs.Writer("run.hlog", ROW, attributes=attributes) as log:
        for batch in range(2):
            log.send("set_batch", batch)
            log.append_each(np.array([(row, row, row % 2) for row in range(10)], ROW))
            log.send("append_unnamed", 5)
        log.close()


def trip(name, *selection):
    hlogtool("export", "run.hlog", name + ".h5", *selection)
    hlogtool("import", name + ".h5", name)
    return name


def test_parts_merge_after_the_trip_only_if_they_hold_different_histories():
    flags = ["--fields", "e"]
    halves = trip("low", *flags, "--where", "e < 5"), trip("high", *flags, "--where", "e >= 5")
    assert "--allow-overlap" in refused("merge", "out", *halves, "--allow-same-seed")
    batches = trip("first", *flags, "--batch", 0), trip("second", *flags, "--batch", 1)
    hlogtool("merge", "out", *batches, "--allow-same-seed")
    assert counts("out") == (20, 30)


def test_a_stat_sum_survives_the_trip_unless_histories_were_dropped():
    assert attributes_of(trip("some", "--where", "e < 5"))["mcpl.comment.0"].endswith(" 5")
    assert attributes_of(trip("first", "--batch", 0))["mcpl.comment.0"].endswith(" -1")


def test_the_seeds_of_earlier_runs_survive_the_trip():
    logs.write("run.hlog", np.array([(50, 0, 0)], ROW), resume=True, attributes={"seed": 2})
    logs.write("other", np.array([(60, 0, 0)], ROW), attributes={"seed": 1})
    assert "same seed 1" in refused("merge", "out", trip("back"), "other")


def test_a_count_that_is_dropped_or_put_in_one_batch_is_noted():
    trip("back")
    assert "30 histories for another key" in hlogtool("import", "back.h5", "cells",
                                                      "--key", "cell").stderr
    assert "last batch" in hlogtool("import", "back.h5", "more", "--histories", 99).stderr
    assert hlogtool("import", "back.h5", "same", "--histories", 30).stderr == ""
    assert counts("same", "--batch", 0) == (10, 15)


def test_a_count_that_h5py_wrote_as_a_plain_number_is_used():
    with h5py.File("in.h5", "w") as file:
        file["rows"] = np.zeros(3, ROW)
        file["rows"].attrs["hlog.histories"] = 5000
    hlogtool("import", "in.h5", "out", "--key", "history")
    assert counts("out") == (3, 5000)


@pytest.mark.parametrize("selection", [[], ["--history", "2..5"], ["--where", "e < 3"]])
def test_each_of_many_small_batches_keeps_its_rows_and_its_count(selection):
    with logs.Writer("many.hlog", ROW) as log:
        for batch in range(700):
            log.send("set_batch", batch)
            for first in (4, 0):  # So that the IDs of a batch do not ascend.
                for history in range(first, first + batch % 5):
                    log.append(history, np.array([(history, history, batch)] * (history % 3), ROW))
                log.flush()
        log.close()
    hlogtool("export", "many.hlog", "many.h5", *selection)
    with h5py.File("many.h5") as file:
        stated = {number: (rows, histories)
                  for number, rows, histories in file["records"].attrs["hlog.batches"].tolist()}
    hlogtool("import", "many.h5", "back")
    assert logs.dump("back", "--digest") == logs.dump("many.hlog", "--digest", *selection)
    for batch in (2, 354, 699):
        assert stated[batch] == counts("many.hlog", "--batch", batch, *selection)
        assert stated[batch] == counts("back", "--batch", batch)


def test_a_batch_field_replaces_the_batches_and_the_count_that_was_stated_for_them():
    trip("back")
    notes = hlogtool("import", "back.h5", "cells", "--batch-field", "cell").stderr
    assert "30 histories for other batches" in notes and counts("cells") == (20, 10)
    hlogtool("import", "back.h5", "more", "--batch-field", "cell", "--histories", 40)
    hlogtool("export", "more", "more.h5")
    assert hlogtool("import", "more.h5", "same", "--batch-field", "cell").stderr == ""
    assert counts("same") == (20, 40)
