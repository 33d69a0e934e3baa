import numpy as np
from mpi4py import MPI

import hlog

hit = np.dtype([("history", "u8"), ("r", "f8", 3), ("energy", "f8")])
schema = hlog.Schema(hit, key="history", units={"r": "cm", "energy": "MeV"})
comm = MPI.COMM_WORLD  # Leave comm out to write without MPI.

with hlog.Writer("run.hlog", schema, comm=comm, mode="replace", attributes={"seed": 7}) as log:
    for history in range(comm.rank, 1000, comm.size):
        steps = np.arange(history % 4)  # A history with no hit counts too.
        hits = np.zeros(len(steps), hit)
        hits["history"] = history
        hits["r"][:, 2] = steps
        hits["energy"] = 2 / 2**steps
        log.append(history, hits)
