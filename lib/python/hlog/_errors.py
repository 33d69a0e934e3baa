"""An exception for each error code. Most are also the built-in that Python would raise."""

import enum
from typing import ClassVar, Sequence


class ErrorCode(enum.IntEnum):
    """The numbers of `hlog::ErrorCode`."""

    invalid_argument = 1
    limit = 2
    not_found = 3
    exists = 4
    busy = 5
    io = 6
    no_space = 7
    not_a_log = 8
    unsupported = 9
    damaged = 10
    mismatch = 11
    aborted = 12


class Error(Exception):
    """The base of hlog's exceptions. The message names the file, the cause and the remedy."""

    code: ClassVar[ErrorCode]


class InvalidArgumentError(Error, ValueError):
    """The call itself is wrong."""

    code = ErrorCode.invalid_argument


class LimitError(Error, ValueError):
    """The input is past one of hlog's limits."""

    code = ErrorCode.limit


class NotFoundError(Error, FileNotFoundError):
    """A file or directory is missing."""

    code = ErrorCode.not_found


class ExistsError(Error, FileExistsError):
    """The output is already there."""

    code = ErrorCode.exists


class BusyError(Error, OSError):
    """Another job is writing the log."""

    code = ErrorCode.busy


class IoError(Error, OSError):
    """The file system failed."""

    code = ErrorCode.io


class NoSpaceError(Error, OSError):
    """The disk, the quota or the file-size limit is exhausted."""

    code = ErrorCode.no_space


class NotALogError(Error, ValueError):
    """The file is not in the expected format."""

    code = ErrorCode.not_a_log


class UnsupportedError(Error):
    """The file or the request needs something that is not available."""

    code = ErrorCode.unsupported


class DamagedError(Error):
    """Stored data is missing or fails its checks."""

    code = ErrorCode.damaged


class MismatchError(Error, ValueError):
    """Two schemas, or two ranks, disagree."""

    code = ErrorCode.mismatch


class AbortedError(Error):
    """A rank gave up."""

    code = ErrorCode.aborted


class HistoriesWarning(UserWarning):
    """The number of histories, which every tally is divided by, was assumed or is in doubt."""


BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def choice(name: str, given: str, choices: Sequence[str]) -> int:
    """The place of `given` among `choices`, which are listed in the order of the C++ enum."""
    if given not in choices:
        raise InvalidArgumentError(f"{name} is {given!r}; it must be one of {', '.join(choices)}")
    return choices.index(given)
