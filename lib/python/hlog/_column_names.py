"""Names for columns that need no quotes in SQL or in `DataFrame.query`."""

from __future__ import annotations

import keyword
import unicodedata
from typing import Sequence

# What DuckDB or PostgreSQL does not take for a column's name, whatever the case.
_RESERVED = frozenset("""
    all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by
    case cast check collate collation column columns concurrently constraint create cross
    current_catalog current_date current_role current_schema current_time current_timestamp
    current_user default deferrable desc describe distinct do else end except false fetch for
    foreign freeze from full generated glob grant group having ilike in initially inner intersect
    into is isnull join lambda lateral leading left like limit localtime localtimestamp map natural
    not notnull null offset on only or order outer overlaps pivot pivot_longer pivot_wider placing
    positional primary qualify references returning right select semi session_user show similar some
    struct summarize symmetric table tablesample then to trailing true try_cast union unique unpack
    unpivot user using variadic verbose when where window with""".split())


def plain_names(names: Sequence[str]) -> list[str]:
    """"r.x" becomes "r_x", and "u[2]" "u_2". A reserved word or a repeat gains underscores.

    SQL ignores case, so "e" repeats "E". Names that are plain already have the first claim.
    """
    plain = [_plain(name) for name in names]
    taken = set()
    for place in sorted(range(len(names)), key=lambda place: plain[place] != names[place]):
        while plain[place].lower() in taken:
            plain[place] += "_"
        taken.add(plain[place].lower())
    return plain


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKC", name.replace("]", ""))  # As Python reads a name.
    word = "".join(c if c.isalnum() and f"_{c}".isidentifier() else "_" for c in letters)
    word = word if word.isidentifier() else "_" + word
    return word + "_" if word.lower() in _RESERVED or keyword.iskeyword(word) else word
