"""Starts MPI jobs for tests, and ends them through the process IDs that their ranks report."""

import contextlib
import ctypes
import os
import select
import shlex
import signal
import subprocess
import tempfile

PATIENCE = 120  # Seconds. Only a hang takes this long.
PIDFD_SEND_SIGNAL, PIDFD_OPEN = 424, 434  # conda's Python is built without these calls.


def system_call(*numbers):
    result = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, numbers))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def mpiexec(ranks, launcher=None):
    return [*(launcher or shlex.split(os.environ["HLOG_MPIEXEC"])), "-n", str(ranks)]


class Job:
    """A job whose ranks write lines "RANK EVENT NUMBER..." to a pipe, first "RANK started PID".

    `command` takes the pipe's path. Leaving the `with` block kills what still runs.
    """

    def __init__(self, ranks, command, launcher=None):
        self.ranks = ranks
        self.events = []
        self._directory = tempfile.TemporaryDirectory()
        path = os.path.join(self._directory.name, "events")
        os.mkfifo(path)
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self._pending = b""
        self._processes = {}
        self._output = tempfile.TemporaryFile()
        # A killed MPI does not clean up, so its files go where this job's do. Open MPI would
        # also give the ranks that are left a second to end.
        env = dict(os.environ, TMPDIR=self._directory.name, OMPI_MCA_odls_base_sigkill_timeout="0",
                   OMPI_MCA_btl_vader_backing_directory=self._directory.name,
                   OMPI_MCA_osc_sm_backing_directory=self._directory.name)
        self._launcher = subprocess.Popen(
            [*mpiexec(ranks, launcher), *map(str, command(path))], env=env,
            stdin=subprocess.DEVNULL, stdout=self._output, stderr=subprocess.STDOUT)
        self._launcher_end = system_call(PIDFD_OPEN, self._launcher.pid, 0)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self._launcher.poll() is None:
            self._launcher.terminate()
            self.kill(self._processes)
        for descriptor in [self._pipe, self._launcher_end, *self._processes.values()]:
            os.close(descriptor)
        self._output.close()
        self._directory.cleanup()

    def running(self):
        return self._launcher.poll() is None

    def count(self, event):
        return sum(name == event for _, name, _ in self.events)

    def wait_for(self, condition):
        """Takes in events until `condition()` holds."""
        while not condition():
            ready, _, _ = select.select([self._pipe, self._launcher_end], [], [], PATIENCE)
            if self._pipe not in ready:
                self._output.seek(0)
                raise AssertionError(f"the job ended or hangs: {self._output.read().decode()}")
            self._read()

    def send(self, number, ranks=None):
        """Sends a signal to `ranks`, or else to the launcher."""
        if ranks is None:
            self._launcher.send_signal(number)
        for rank in ranks or []:
            with contextlib.suppress(ProcessLookupError, KeyError):  # It has ended already.
                system_call(PIDFD_SEND_SIGNAL, self._processes[rank], number, 0, 0)

    def kill(self, ranks):
        """Sends SIGKILL to `ranks`, and waits until the launcher has ended the rest."""
        self.send(signal.SIGKILL, ranks)
        self.wait()

    def wait(self):
        """Returns the launcher's exit code, once all ranks have ended."""
        code = self._launcher.wait(PATIENCE)
        for process in self._processes.values():
            assert select.select([process], [], [], PATIENCE)[0], "a rank outlived its job"
        while select.select([self._pipe], [], [], 0)[0]:
            self._read()
        return code

    def _read(self):
        *lines, self._pending = (self._pending + os.read(self._pipe, 1 << 16)).split(b"\n")
        for line in lines:
            rank, event, *numbers = line.decode().split()
            self.events.append((int(rank), event, [int(number) for number in numbers]))
            if event == "started":
                # A descriptor cannot come to mean another process, as an ID can.
                with contextlib.suppress(ProcessLookupError):
                    self._processes[int(rank)] = system_call(PIDFD_OPEN, int(numbers[0]), 0)
