"""Plays a log into OpenMC, as the source of a second stage.

    model.settings.source = hlog.openmc.source("stage1.hlog", where="surface == 3")

Needs OpenMC's Python package, and hlog built with -Dopenmc=enabled.
"""

from __future__ import annotations

import json
import operator
import os
import pathlib
import shutil
import sys
import warnings
from typing import TYPE_CHECKING

from ._errors import InvalidArgumentError, NotFoundError
from ._reader import Reader

if TYPE_CHECKING:
    import openmc

__all__ = ["source"]

_LIBRARY = "libhlog-openmc-source.so"


def source(path: str | os.PathLike[str], where: str | None = None, *, table: str | None = None,
           histories: int | None = None, strength: float = 1.0,
           library: str | os.PathLike[str] | None = None) -> openmc.CompiledSource:
    """An `openmc.CompiledSource` that plays the particles of a log.

    The second stage's tallies are per primary of the first, times `strength`. `where` selects
    among the records of `table`, by default the first. `histories` is the number of primaries, for
    a log that does not know it. `library` is the compiled source, if it is not installed with the
    `hlog-openmc` on the PATH or with this Python.
    """
    import openmc

    if histories is not None:
        histories = operator.index(histories)
        if histories < 1:
            raise InvalidArgumentError(f"histories must be 1 or more, not {histories}")
    with Reader(path) as log:  # So that a mistake shows here, and not in OpenMC's output.
        particles = log if table is None else log.table(table)
        particles.count(where, limit=0)
        if histories is None and particles.count().histories is None:
            raise InvalidArgumentError(f"{os.fspath(path)} does not say how many primaries it "
                                       "stands for; give that as histories=N")
        all_surfaces = log.attributes.get("openmc.surfaces") == "all"
        if all_surfaces and not where and table in (None, "crossings"):
            warnings.warn(f"{os.fspath(path)} has the crossings of all surfaces, so a particle "
                          'may be played once for each; choose some, as with where="surface == 2"',
                          stacklevel=2)
    parameters = {"path": os.path.abspath(path), "table": table, "where": where,
                  "histories": histories}
    return openmc.CompiledSource(
        _find_library() if library is None else os.path.abspath(library),
        json.dumps({name: value for name, value in parameters.items() if value is not None}),
        strength=strength,
        # OpenMC would replace a particle outside the geometry, and so spoil the normalisation.
        constraints={"rejection_strategy": "kill"})


def _find_library() -> pathlib.Path:
    program = shutil.which("hlog-openmc")
    folders = [pathlib.Path(program).resolve().parent] if program else []
    for folder in [*folders, pathlib.Path(sys.prefix, "bin")]:
        for place in ("", "../lib*/", "../lib/*/"):  # A build directory, or any usual libdir.
            for found in folder.glob(place + _LIBRARY):
                return found.resolve()
    raise NotFoundError(f"cannot find {_LIBRARY}: build hlog with -Dopenmc=enabled and put its "
                        "hlog-openmc on the PATH, or name the file as library=")
