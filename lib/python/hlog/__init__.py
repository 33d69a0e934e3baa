"""Logs of Monte Carlo histories, as NumPy structured arrays. Needs no MPI.

    hits = hlog.read("run.hlog", where="energy > 2", fields=["history", "energy"])

`Reader` tells more about a log and reads it in chunks. `write` and `Writer` make one.
"""

from . import openmc as openmc  # noqa: F401  It imports OpenMC only when it is called.
from ._errors import (AbortedError, BusyError, DamagedError, Error, ErrorCode, ExistsError,
                      HistoriesWarning, InvalidArgumentError, IoError, LimitError, MismatchError,
                      NoSpaceError, NotALogError, NotFoundError, UnsupportedError)
from ._files import Diff, HistoryDifference, Outcome, diff, export_file, import_file, merge
from ._files import filter as filter  # noqa: F401  Not in __all__, or * would hide the built-in.
from ._hlog import version
from ._reader import Reader, read
from ._results import (Batch, Block, ColumnStatistics, Counts, Damage, Histogram, Run, Statistics,
                       Sum, Verification, WholeHistory)
from ._schema import Field, Schema, UInt64
from ._selection import Selection
from ._table import write
from ._tally import Axis, Logarithmic, Regular, Tally
from ._writer import OpenHistory, Recovery, Writer, catch_stop_signals, recover, stop_requested

__version__ = version

__all__ = [
    "AbortedError", "Axis", "Batch", "Block", "BusyError", "ColumnStatistics", "Counts", "Damage",
    "DamagedError", "Diff", "Error", "ErrorCode", "ExistsError", "Field", "Histogram",
    "HistoriesWarning", "HistoryDifference", "InvalidArgumentError", "IoError", "LimitError",
    "Logarithmic", "MismatchError", "NoSpaceError", "NotALogError", "NotFoundError", "OpenHistory",
    "Outcome", "Reader", "Recovery", "Regular", "Run", "Schema", "Selection", "Statistics", "Sum",
    "Tally", "UInt64", "UnsupportedError", "Verification", "WholeHistory", "Writer",
    "catch_stop_signals", "diff", "export_file", "import_file", "merge", "read", "recover",
    "stop_requested", "write",
]

for _name in (*__all__, "filter"):
    globals()[_name].__module__ = __name__  # For tracebacks and help().
