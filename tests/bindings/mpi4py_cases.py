"""What test_python_mpi.py runs on 3 ranks, in an empty directory."""

import time

import numpy as np
import pytest
from mpi4py import MPI

import hlog

comm = MPI.COMM_WORLD
assert comm.size == 3
schema = hlog.Schema([("history", "u8"), ("energy", "f8")], key="history")
mine = np.zeros(20000, schema.dtype)
mine["history"] = np.arange(len(mine)) * comm.size + comm.rank


def ranks_append_while_rank_0_stays_outside_mpi():
    with hlog.Writer("busy.hlog", schema, comm=comm, block_bytes=4096, extent_bytes=16384) as log:
        while comm.rank == 0 and hlog.Reader("busy.hlog").count().records < 2 * len(mine):
            time.sleep(0.05)
        log.append_each(mine)
        log.flush()
    reader = hlog.Reader("busy.hlog")
    assert reader.verify().state == "closed"
    assert np.array_equal(reader.read(order="key")["history"], np.arange(3 * len(mine)))
    assert np.array_equal(reader.read(rank=comm.rank), mine)


def one_ranks_exception_reaches_all_and_the_log_resumes_on_fewer():
    with pytest.raises(ZeroDivisionError if comm.rank == 1 else hlog.AbortedError, match="zero"):
        with hlog.Writer("failed.hlog", schema, comm=comm) as log:
            log.append_each(mine[:10])
            log.append_unnamed(0 // (comm.rank - 1))
    pair = comm.Split(comm.rank < 2)
    if comm.rank < 2:
        with hlog.Writer("failed.hlog", schema, comm=pair, mode="resume") as log:
            assert log.resumed_histories == 30 and log.done(29) and not log.done(30)
            log.append(30 + pair.rank, [])
        counts = hlog.Reader("failed.hlog").count()
        assert (counts.records, counts.histories) == (30, 32)


def one_ranks_bad_argument_fails_the_open_on_all():
    with pytest.raises(hlog.InvalidArgumentError, match="rank 2: mode is 'append'"):
        hlog.Writer("never.hlog", schema, comm=comm, mode="append" if comm.rank == 2 else "create")
    with pytest.raises(hlog.MismatchError, match="rank 1"):
        hlog.Writer("never.hlog", [("x", "f4" if comm.rank == 1 else "f8")], comm=comm)
    with pytest.raises(hlog.InvalidArgumentError, match="intracommunicator"):
        hlog.Writer("never.hlog", schema, comm=MPI.COMM_NULL)


def write_adds_up_the_ranks_counts_or_is_refused_on_all():
    with pytest.raises(hlog.InvalidArgumentError, match="rank 1: the rows hold 5 histories"):
        hlog.write("never.hlog", mine[:5], key="history", comm=comm,
                   histories=4 if comm.rank == 1 else 5)
    hlog.write("whole.hlog", mine[:5], key="history", comm=comm, histories=10 + comm.rank)
    assert hlog.Reader("whole.hlog").count().histories == 33


ranks_append_while_rank_0_stays_outside_mpi()
one_ranks_exception_reaches_all_and_the_log_resumes_on_fewer()
one_ranks_bad_argument_fails_the_open_on_all()
write_adds_up_the_ranks_counts_or_is_refused_on_all()

# This one is dropped, and so flushed, only after MPI has ended.
late = hlog.Writer("late.hlog", schema, comm=comm)
late.append_each(mine[:5])
MPI.Finalize()
