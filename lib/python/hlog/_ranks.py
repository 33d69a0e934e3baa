"""What opening and closing a log need from the other ranks, done through the caller's mpi4py."""

from __future__ import annotations

import contextlib
import mmap
import tempfile
from typing import Any, Iterator

from ._errors import BY_CODE, Error, ErrorCode, InvalidArgumentError


class Ranks:
    """`hlog::write::Group` on a duplicate of a communicator. Making one is collective.

    The ranks of host `host`, out of `hosts`, share `counter`.
    """

    def __init__(self, comm: Any) -> None:
        from mpi4py import MPI

        if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
            raise InvalidArgumentError(f"comm must be an mpi4py intracommunicator, not {comm!r}")
        self._mpi = MPI
        self._comm: Any = comm.Dup()
        self.rank: int = self._comm.rank
        self.size: int = self._comm.size
        neighbours = self._comm.Split_type(MPI.COMM_TYPE_SHARED)
        shared = _shared_counter(neighbours)
        if self.max(shared is None) or shared is None:
            self.counter, self.host, self.hosts = mmap.mmap(-1, 8), self.rank, self.size
        else:
            before, self.hosts = self.sum(int(neighbours.rank == 0))
            self.counter, self.host = shared, neighbours.bcast(before)
        neighbours.Free()

    def max(self, value: int) -> int:
        return int(self._comm.allreduce(value, self._mpi.MAX))

    def sum(self, value: int) -> tuple[int, int]:
        """Over the lower ranks, and over all."""
        return self._comm.exscan(value) or 0, self._comm.allreduce(value)

    def broadcast(self, message: bytes, root: int) -> bytes:
        return bytes(self._comm.bcast(message, root))

    def send(self, message: bytes, to: int) -> None:
        self._comm.send(message, to)

    def receive(self, source: int) -> bytes:
        return bytes(self._comm.recv(source=source))

    def exchange(self, messages: dict[int, bytes]) -> bytes:
        return b"".join(self._comm.alltoall([messages.get(to, b"") for to in range(self.size)]))

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """If the block raises on any rank, it does on all."""
        failure = None
        try:
            yield
        except Exception as error:
            failure = error
        first = self.size - self.max(0 if failure is None else self.size - self.rank)
        if first < self.size:
            code = failure.code if isinstance(failure, Error) else ErrorCode.invalid_argument
            code, message = self._comm.bcast((code, f"rank {first}: {failure}"), first)
            raise BY_CODE[code](message) from failure

    def close(self) -> None:
        """Collective."""
        self._comm.Free()


def _shared_counter(neighbours: Any) -> mmap.mmap | None:
    """Not an MPI window: a writer that is dropped after MPI has ended still flushes through it."""
    with contextlib.ExitStack() as files:
        name = counter = None
        if neighbours.rank == 0:
            with contextlib.suppress(OSError):
                made = files.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm", buffering=0))
                made.write(bytes(8))
                name = made.name
        name = neighbours.bcast(name)
        if name is not None:
            with contextlib.suppress(OSError), open(name, "r+b") as file:
                counter = mmap.mmap(file.fileno(), 8)
        neighbours.Barrier()
    return counter
