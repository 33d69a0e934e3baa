"""Real jobs on two hosts of a real distributed file system. cluster.py runs this file."""

import fcntl
import itertools
import os
import shlex
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import cluster
from jobs import PATIENCE, Job

SUBJECT = os.environ["HLOG_KILL_SUBJECT"]
HLOGDUMP = os.environ["HLOGDUMP"]
HLOGTOOL = os.environ["HLOGTOOL"]
HERE, THERE = cluster.HOSTS
ENDLESS = 10**6  # More histories than a job writes before a test stops it.
EXIT_UNCLOSED = 4
LIVENESS_BYTE = 2**62

spare_hosts = (f"127.0.0.{number}" for number in itertools.count(10))


@pytest.fixture
def log():
    return Path(tempfile.mkdtemp(dir=os.environ["HLOG_CEPHFS"]), "run.hlog")


def on(host, *command):
    return ["timeout", "--signal=KILL", str(PATIENCE), cluster.RSH, host,
            shlex.join(map(str, command))]


def run_on(host, *command):
    return subprocess.run(on(host, *command), stdin=subprocess.DEVNULL, capture_output=True,
                          text=True)


def start(hosts, ranks, log, mode, end, allocator="fetch-add", io="blocking"):
    return Job(ranks, lambda events: [SUBJECT, "write", log, allocator, mode, end, events, io],
               cluster.launcher(hosts))


def write(*job_arguments):
    with start(*job_arguments) as job:
        job.wait_for(lambda: job.count("closed") == job.ranks)


def read_back(host, log):
    """The log's state and histories. The subject checks their content and the counts."""
    done = run_on(host, SUBJECT, "check", log)
    assert (done.returncode, done.stderr) == (0, "")
    state, *ids = done.stdout.split()
    return state, [int(text) for text in ids]


def wait_until_all_synced(job):
    job.wait_for(lambda: len({rank for rank, event, _ in job.events if event == "synced"})
                 == job.ranks)


def wait_until_unlocked(log):
    """A FUSE client hears of a process's end a moment late."""
    probe = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, LIVENESS_BYTE, 1, 0)
    deadline = time.monotonic() + PATIENCE
    with open(log, "rb") as file:
        while struct.unpack_from("h", fcntl.fcntl(file, fcntl.F_GETLK, probe))[0] != fcntl.F_UNLCK:
            assert time.monotonic() < deadline, "the lock outlived its job"
            time.sleep(0.02)


def reported(job, event):
    """The histories that each rank had appended before its last `event`."""
    found, pending = set(), [[] for _ in range(job.ranks)]
    for rank, name, ids in job.events:
        pending[rank] += ids if name == "flushed" else []
        found.update(pending[rank] if name == event else [])
    return found


def new_host(*options):
    host = next(spare_hosts)
    return host, cluster.Client(host, *options)


@pytest.mark.parametrize("allocator, io", [
    ("fetch-add", "blocking"), ("fetch-add", "background"), ("fetch-add", "direct"),
    ("rma", "blocking"), ("shared-pointer", "blocking")])
def test_two_hosts_write_one_log_and_either_resumes_it(log, allocator, io):
    hosts = cluster.HOSTS
    if allocator == "shared-pointer":
        hosts = [new_host("--fuse_disable_pagecache=true")[0] for _ in range(2)]
    write(hosts, 3, log, "create", 2000, allocator, io)
    for host in cluster.HOSTS:
        assert read_back(host, log) == ("closed", list(range(2000)))
    write([THERE], 2, log, "resume", 3000, allocator, io)
    assert read_back(HERE, log) == ("closed", list(range(3000)))
    assert os.listdir(log.parent) == [log.name]


def test_the_shared_pointer_is_refused_where_a_cache_would_hide_its_moves(log):
    with pytest.raises(AssertionError, match="needs a file pointer that all ranks share"):
        write(cluster.HOSTS, 2, log, "create", 2000, "shared-pointer")
    assert os.listdir(log.parent) == []


def test_a_live_job_is_safe_from_the_other_host_and_a_killed_one_is_resumed_there(log):
    other = log.with_name("other.hlog")
    write([THERE], 1, other, "create", 10)
    with start([HERE], 2, log, "create", ENDLESS) as job:
        wait_until_all_synced(job)
        job.send(signal.SIGSTOP, range(job.ranks))
        for command, refusal in [
            ([HLOGTOOL, "recover", log], "another job is writing it"),
            ([HLOGTOOL, "merge", "--force", log, other], "is being written by a job"),
            ([SUBJECT, "write", log, "fetch-add", "resume", 0, os.devnull, "blocking"],
             "another job is writing it"),
        ]:
            done = run_on(THERE, *command)
            assert done.returncode != 0 and refusal in done.stderr
        job.kill(range(job.ranks))
    wait_until_unlocked(log)
    state, found = read_back(THERE, log)
    assert state == "unclosed" and reported(job, "flushed") <= set(found)
    end = max(found) + 500
    write([THERE, HERE], 2, log, "resume", end)
    assert read_back(HERE, log) == ("closed", list(range(end)))


@pytest.mark.parametrize("killed", [False, True], ids=["closed", "killed"])
def test_a_follower_on_the_other_host_sees_each_record_once(log, killed):
    as_csv = [HLOGDUMP, log, "--format", "csv", "--fields", "history,index"]
    with start([HERE], 2, log, "create", ENDLESS if killed else 30_000) as job:
        job.wait_for(lambda: job.count("flushed") >= 4)
        job.send(signal.SIGSTOP, range(job.ranks))
        assert job.count("closing") == 0
        with subprocess.Popen(on(THERE, *as_csv, "--follow"), stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True) as follower:
            seen = [follower.stdout.readline() for _ in range(2)]
            job.send(signal.SIGCONT, range(job.ranks))
            flushes = job.count("flushed")
            job.wait_for(lambda: job.count("flushed") > flushes + 20 if killed
                         else job.count("closed") == job.ranks)
            job.kill(range(job.ranks))
            seen += follower.stdout.readlines()
    assert follower.returncode == (EXIT_UNCLOSED if killed else 0)
    assert len(seen) > 1000
    assert sorted(seen) == sorted(run_on(HERE, *as_csv).stdout.splitlines(keepends=True))


@pytest.mark.parametrize("others, allocator, io", [
    pytest.param([], "fetch-add", "blocking", id="the job's only host"),
    pytest.param([], "fetch-add", "background", id="the only host, background"),
    pytest.param([HERE], "rma", "blocking", id="one of its two"),
    pytest.param([HERE], "fetch-add", "direct", id="one of its two, direct")])
def test_the_loss_of_a_host_costs_nothing_that_was_synced(log, others, allocator, io):
    host, client = new_host()
    with start([host, *others], 2, log, "create", ENDLESS, allocator, io) as job:
        wait_until_all_synced(job)
        flushes = job.count("flushed")
        job.wait_for(lambda: job.count("flushed") >= flushes + 3)
        # The client dies first, so that it cannot write its cache back when the ranks end.
        job.send(signal.SIGSTOP, range(job.ranks))
        client.crash()
        client.evict()
        job.kill(range(job.ranks))

    wait_until_unlocked(log)
    state, found = read_back(THERE, log)
    print(f"{len(reported(job, 'flushed') - set(found))} flushed histories were lost")
    assert state == "unclosed" and len(found) == len(set(found))
    assert set() < reported(job, "synced") <= set(found)
    end = max(found) + 500
    write(cluster.HOSTS, 2, log, "resume", end)
    assert read_back(THERE, log) == ("closed", list(range(end)))
