"""How each file of spec/corpus came about. What a reader must find comes from the model, never
from a reader."""

from . import compression, headers, invalid, plain, recovery, tables, untrue  # noqa: F401
from .common import CASES  # noqa: F401
