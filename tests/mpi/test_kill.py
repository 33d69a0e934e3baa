"""Real signals to real MPI jobs.

HLOG_KILLS sets the number of kills, HLOG_TRIALS the number of hlog-slab runs to interrupt,
and HLOG_KILL_SEED the choice of moments and victims.
"""

import collections
import json
import os
import random
import signal
import subprocess
import time

import pytest

from jobs import PATIENCE, Job, mpiexec

SUBJECT = os.environ["HLOG_KILL_SUBJECT"]
SLAB = os.environ["HLOG_SLAB"]
KILLS = int(os.environ.get("HLOG_KILLS", "18"))
TRIALS = int(os.environ.get("HLOG_TRIALS", "1"))
SEED = int(os.environ.get("HLOG_KILL_SEED", "1"))
ALLOCATORS = ["fetch-add", "rma", "shared-pointer"]
HISTORIES_PER_RUN = 4000

# The event after which a kill comes, and the longest delay in seconds. With the three allocators
# in turn, every pair occurs within 18 kills; each log's first run creates it and the rest resume.
MOMENTS = [("flushed", 0.002), ("opening", 0.01), ("closing", 0.002),
           ("flushed", 0.002), ("flushed", 0.002), ("flushed", 0.002)]
KILLS_PER_LOG = 7

# Each log has one of these for its runs, as far as their allocator can serve it.
IO = ["blocking", "direct", "background"]


def start(log, allocator, ranks, end, io="blocking"):
    mode = "resume" if log.exists() else "create"
    return Job(ranks, lambda events: [SUBJECT, "write", log, allocator, mode, end, events, io])


def output_of(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, timeout=PATIENCE)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


def read_back(log):
    """The log's state and histories. The subject checks their content and the counts."""
    state, *ids = output_of(SUBJECT, "check", log)
    return state, [int(text) for text in ids]


def count_of(log):
    """Not through the subject: some MPIs take as long to load as a job takes to run."""
    done = subprocess.run([os.environ["HLOGDUMP"], log, "--json"], capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["histories"]


def kill_one_or_all(job, rng):
    job.kill(range(job.ranks) if rng.random() < 0.5 else [rng.randrange(job.ranks)])


def kill_at(job, event, delay, rng):
    occurrence = rng.randint(1, 60) if event == "flushed" else 1
    job.wait_for(lambda: job.count(event) >= occurrence)
    time.sleep(rng.uniform(0, delay))
    kill_one_or_all(job, rng)


def phase_reached(job):
    for event, phase in [("closed", "after close"), ("closing", "closing"),
                         ("flushed", "writing"), ("opened", "before the first flush")]:
        if job.count(event):
            return phase
    return "opening"


def test_no_kill_loses_a_flushed_history_or_leaves_a_partial_one(tmp_path):
    rng = random.Random(SEED)
    phases = collections.Counter()
    for first in range(0, KILLS, KILLS_PER_LOG):
        log = tmp_path / f"{first}.hlog"
        promised = set()
        end = 0
        for kill in range(first, min(first + KILLS_PER_LOG, KILLS)):
            allocator = ALLOCATORS[(kill + kill // len(MOMENTS)) % len(ALLOCATORS)]
            end += HISTORIES_PER_RUN
            resumed = log.exists()
            io = IO[first // KILLS_PER_LOG % len(IO)]
            io = "background" if (io, allocator) == ("direct", "shared-pointer") else io
            with start(log, allocator, rng.randint(2, 4), end, io) as job:
                kill_at(job, *MOMENTS[kill % len(MOMENTS)], rng)
            phase = phase_reached(job)
            phases["resuming" if resumed and phase == "opening" else phase] += 1
            context = f"kill {kill} of seed {SEED}: {allocator}, {io}, {phase}"
            if not log.exists():
                assert not resumed and phase == "opening", context
                continue

            for _, event, ids in job.events:
                promised.update(ids if event in ("flushed", "closed") else [])
            state, found = read_back(log)
            assert state == "closed" or (state == "unclosed" and phase != "after close"), context
            assert not promised.difference(found), context
            assert len(found) == len(set(found)), context
            promised.update(found)  # What a reader has seen must stay, too.

        with start(log, rng.choice(ALLOCATORS), 3, end) as job:
            job.wait_for(lambda: job.count("closed") == job.ranks)
            job.kill(range(job.ranks))
        assert read_back(log) == ("closed", list(range(end)))
        log.unlink()

    print(f"{KILLS} kills: {dict(phases)}")
    assert 2 * (phases["writing"] + phases["closing"]) >= KILLS


def start_slab(ranks, log, *flags):
    report_and_run = 'echo "${PMI_RANK-$PMIX_RANK} started $$" > "$0" && exec "$@"'
    flags += ("--resume",) if log.exists() else ()
    return Job(ranks, lambda events: ["sh", "-c", report_and_run, events, SLAB, log, *flags])


def wait_for_progress(job, log, past):
    job.wait_for(lambda: job.count("started") == job.ranks)
    while job.running() and not (log.exists() and count_of(log) > past):
        time.sleep(0.002)


def terminate_in_turn(job, rng):
    """The ranks that hear of it later go on into later batches."""
    for rank in rng.sample(range(job.ranks), job.ranks):
        job.send(signal.SIGTERM, [rank])
        time.sleep(rng.uniform(0, 0.01))
    job.wait()


@pytest.mark.parametrize("flags", [[], ["--all-tables", "--compress", "fast"]],
                         ids=["one table", "three, compressed"])
def test_slab_stopped_killed_and_resumed_on_other_ranks_ends_as_if_uninterrupted(flags, tmp_path):
    rng = random.Random(SEED)
    histories = 600_000 if flags else 1_000_000
    problem = ["--histories", histories, "--batch-size", 10_000, "--flush-every", 1000, *flags]
    output_of(*mpiexec(2), SLAB, tmp_path / "whole.hlog", *problem)
    expected = output_of(SUBJECT, "digest", tmp_path / "whole.hlog")
    assert expected[:2] == ["closed", str(histories)]

    states = collections.Counter()
    for trial in range(TRIALS):
        log = tmp_path / f"{trial}.hlog"
        ends = rng.sample(2 * [terminate_in_turn, kill_one_or_all], 4)
        *ranks, last_ranks = rng.sample(range(2, 5), 3) + rng.sample([1, 5], 2)
        progress = [0]
        for end, count, allocator in zip(ends, ranks, rng.sample(ALLOCATORS * 2, 4)):
            with start_slab(count, log, *problem, "--allocator", allocator) as job:
                wait_for_progress(job, log, progress[-1])
                time.sleep(rng.uniform(0, 0.01))
                end(job, rng)
            state, found, _ = output_of(SUBJECT, "digest", log)
            progress.append(int(found))
            states[state if progress[-1] < histories else "complete"] += 1
        assert progress == sorted(progress)
        output_of(*mpiexec(last_ranks), SLAB, log, *problem, "--resume")
        assert output_of(SUBJECT, "digest", log) == expected, f"trial {trial} of seed {SEED}"
        log.unlink()
    print(f"{TRIALS} trials; the log after each interruption: {dict(states)}")
    assert states["closed"] + states["unclosed"] >= 2 * TRIALS, "the signals came too late"


@pytest.mark.parametrize("ranks", [[0, 1], None], ids=["to the ranks", "to the launcher"])
def test_slab_closes_its_log_on_a_signal(ranks, tmp_path):
    log = tmp_path / "long.hlog"
    with start_slab(2, log, "--histories", 10**12) as job:
        wait_for_progress(job, log, 0)
        flushed = count_of(log)
        job.send(signal.SIGUSR1, ranks)
        # MPICH's launcher may drop the exit codes once it has passed a signal on.
        assert job.wait() in ([os.EX_TEMPFAIL] if ranks else [os.EX_TEMPFAIL, 0])
    state, found, _ = output_of(SUBJECT, "digest", log)
    assert state == "closed" and int(found) >= flushed > 0
