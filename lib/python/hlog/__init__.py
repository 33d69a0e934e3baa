"""Logs of Monte Carlo histories, as NumPy structured arrays. Needs no MPI.

    hits = hlog.read("run.hlog", where="energy > 2", fields=["history", "energy"])

`Reader` tells more about a log and reads it in chunks. `write` and `Writer` make one.
"""

from ._errors import (AbortedError, BusyError, DamagedError, Error, ErrorCode, ExistsError,
                      InvalidArgumentError, IoError, LimitError, MismatchError, NoSpaceError,
                      NotALogError, NotFoundError, UnsupportedError)
from ._hlog import version
from ._reader import Counts, Damage, Histogram, Reader, Verification, read
from ._schema import Field, Schema
from ._writer import Recovery, Writer, recover, write

__version__ = version

__all__ = [
    "AbortedError", "BusyError", "Counts", "Damage", "DamagedError", "Error", "ErrorCode",
    "ExistsError", "Field", "Histogram", "InvalidArgumentError", "IoError", "LimitError",
    "MismatchError", "NoSpaceError", "NotALogError", "NotFoundError", "Reader", "Recovery",
    "Schema", "UnsupportedError", "Verification", "Writer", "read", "recover", "write",
]

for _name in __all__:
    globals()[_name].__module__ = __name__  # For tracebacks and help().
