"""Real `kill -9` of real MPI jobs.

HLOG_KILLS sets the number of kills, and HLOG_KILL_SEED the choice of moments and victims.
"""

import collections
import os
import random
import subprocess
import time

from jobs import PATIENCE, Job, mpiexec

SUBJECT = os.environ["HLOG_KILL_SUBJECT"]
SLAB = os.environ["HLOG_SLAB"]
KILLS = int(os.environ.get("HLOG_KILLS", "18"))
SEED = int(os.environ.get("HLOG_KILL_SEED", "1"))
ALLOCATORS = ["fetch-add", "rma", "shared-pointer"]
HISTORIES_PER_RUN = 4000

# The event after which a kill comes, and the longest delay in seconds. With the three allocators
# in turn, every pair occurs within 18 kills; each log's first run creates it and the rest resume.
MOMENTS = [("flushed", 0.002), ("opening", 0.01), ("closing", 0.002),
           ("flushed", 0.002), ("flushed", 0.002), ("flushed", 0.002)]
KILLS_PER_LOG = 7


def start(log, allocator, ranks, end):
    mode = "resume" if log.exists() else "create"
    return Job(ranks, lambda events: [SUBJECT, "write", log, allocator, mode, end, events])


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
    return int(output_of(SUBJECT, "count", log)[0])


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
            with start(log, allocator, rng.randint(2, 4), end) as job:
                kill_at(job, *MOMENTS[kill % len(MOMENTS)], rng)
            phase = phase_reached(job)
            phases["resuming" if resumed and phase == "opening" else phase] += 1
            context = f"kill {kill} of seed {SEED}: {allocator}, {phase}"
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


def test_slab_killed_on_4_ranks_and_resumed_on_3_ends_as_if_never_interrupted(tmp_path):
    rng = random.Random(SEED)
    histories = 1_000_000
    problem = ["--histories", histories, "--flush-every", 2000]
    output_of(*mpiexec(2), SLAB, tmp_path / "whole.hlog", *problem)
    expected = output_of(SUBJECT, "digest", tmp_path / "whole.hlog")
    assert expected[:2] == ["closed", str(histories)]

    log = tmp_path / "killed.hlog"
    report_and_run = 'echo "${PMI_RANK-$PMIX_RANK} started $$" > "$0" && exec "$@"'
    progress = [0]
    for ranks, allocator in zip([4, 3, 4, 3], ALLOCATORS * 2):
        flags = ["--allocator", allocator, *(["--resume"] if log.exists() else [])]
        with Job(ranks, lambda events: ["sh", "-c", report_and_run, events,
                                        SLAB, log, *problem, *flags]) as job:
            job.wait_for(lambda: job.count("started") == ranks)
            while job.running() and not (log.exists() and count_of(log) > progress[-1]):
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.01))
            kill_one_or_all(job, rng)
        progress.append(count_of(log))
    assert progress == sorted(progress)
    assert len(set(progress) - {0, histories}) >= 2, "the kills came too late to show anything"

    output_of(*mpiexec(3), SLAB, log, *problem, "--resume")
    assert output_of(SUBJECT, "digest", log) == expected
    print(f"histories after each kill: {progress[1:]}")
