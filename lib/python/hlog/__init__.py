"""Logs of Monte Carlo histories, as NumPy structured arrays. Needs no MPI.

    hits = hlog.read("run.hlog", where="energy > 2", fields=["history", "energy"])

`Reader` tells more about a log and reads it in chunks. `write` and `Writer` make one.
"""

from ._errors import (AbortedError, BusyError, DamagedError, Error, ErrorCode, ExistsError,
                      HistoriesWarning, InvalidArgumentError, IoError, LimitError, MismatchError,
                      NoSpaceError, NotALogError, NotFoundError, UnsupportedError)
from ._hlog import version
from ._reader import Counts, Damage, Histogram, Reader, Verification, WholeHistory, read
from ._schema import Field, Schema, UInt64
from ._table import write
from ._writer import OpenHistory, Recovery, Writer, catch_stop_signals, recover, stop_requested

__version__ = version

__all__ = [
    "AbortedError", "BusyError", "Counts", "Damage", "DamagedError", "Error", "ErrorCode",
    "ExistsError", "Field", "Histogram", "HistoriesWarning", "InvalidArgumentError", "IoError",
    "LimitError", "MismatchError", "NoSpaceError", "NotALogError", "NotFoundError", "OpenHistory",
    "Reader", "Recovery", "Schema", "UInt64", "UnsupportedError", "Verification", "WholeHistory",
    "Writer", "catch_stop_signals", "read", "recover", "stop_requested", "write",
]

for _name in __all__:
    globals()[_name].__module__ = __name__  # For tracebacks and help().
