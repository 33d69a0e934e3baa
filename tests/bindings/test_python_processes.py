"""Forks and signals in Python programs, each of which runs in a process of its own."""

import signal
import subprocess
import sys
import textwrap

import pytest

import hlog

START = """
import multiprocessing, os, signal, sys
import hlog
schema = hlog.Schema([("history", "u8")], key="history")
def rows(first):
    return [(history,) for history in range(first, first + 100)]
"""


def run(folder, program):
    done = subprocess.run([sys.executable, "-c", START + textwrap.dedent(program)], cwd=folder,
                          capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    with hlog.Reader(folder / "run.hlog") as log:
        verified = log.verify()
    return done.stdout, verified.state, verified.counts.histories


@pytest.mark.parametrize("child_ends", ["sys.exit()", "pass"])
def test_a_child_that_ends_leaves_the_log_alone(tmp_path, child_ends):
    assert run(tmp_path, f"""
        with hlog.Writer("run.hlog", schema) as log:
            log.append_each(rows(0))
            if os.fork() == 0:
                {child_ends}
            else:
                print(os.wait()[1], hlog.Reader("run.hlog").count().records)
                log.append_each(rows(100))
        """) == ("0 0\n", "closed", 200)


def test_a_pool_worker_that_uses_an_inherited_writer_raises(tmp_path):
    printed, *found = run(tmp_path, """
        def work(first):
            log.append_each(rows(first))
            log.flush()

        with hlog.Writer("run.hlog", schema) as log:
            log.append_each(rows(0))
            with multiprocessing.get_context("fork").Pool(2) as pool:
                try:
                    pool.map(work, [100, 200])
                except hlog.InvalidArgumentError as error:
                    print(error)
        """)
    assert "is a fork of the one that opened the log" in printed
    assert found == ["closed", 100]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_stop_signal_lets_a_program_close(tmp_path, number):
    assert run(tmp_path, f"""
        hlog.catch_stop_signals()
        with hlog.Writer("run.hlog", schema) as log:
            for history in range(1000):
                if hlog.stop_requested():
                    break
                log.append((history,))
                if history == 41:
                    signal.raise_signal({int(number)})
        """) == ("", "closed", 42)


@pytest.mark.parametrize("call", [
    "reader.count(slow)", "reader.read(slow)", "reader.digest(slow)",
    "reader.histogram('history', slow)", "reader.read(slow, order='key')"])
def test_a_signal_stops_a_long_call_and_leaves_the_reader_usable(tmp_path, call):
    """The call would take minutes, and so pass the time-out, if it ran to its end."""
    assert run(tmp_path, f"""
        import numpy
        with hlog.Writer("run.hlog", schema, block_bytes=4096, sync_on_close=False) as log:
            log.append_each(numpy.arange(2_000_000, dtype="u8").view(schema.dtype))
        slow = "history" + "%7" * 30_000 + " > 5"
        reader = hlog.Reader("run.hlog")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            {call}
        except KeyboardInterrupt:
            print(reader.state, len(reader.history(7)))
        """) == ("closed 1\n", "closed", 2_000_000)
