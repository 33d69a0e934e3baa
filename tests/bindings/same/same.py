"""See same.cpp. `--mpi` before the path writes on MPI_COMM_WORLD."""

import sys

import hlog

CELL = [("level", "u1"), ("index", "i2")]
SCHEMA = hlog.Schema(
    [("history", "u8"), ("kind", "i4"), ("r", "f8", 3), ("m", "f4", (2, 3)), ("tag", "S6"),
     ("alive", "?"), ("cells", CELL, 2)],
    key="history", units={"r": "cm"}, enumerators={"kind": {"neutron": 1, "photon": 2}})


def steps(id):
    return [(id, 1 + i % 2, [id / 2, i, -1], [[1, 2, 3], [4, 5, id]], b"ab" if i else b"a", i == 0,
             [(200, -id), (1, i)]) for i in range(id % 4)]


def main(path, comm):
    rank, ranks = (comm.rank, comm.size) if comm else (0, 1)
    log = hlog.Writer(path, SCHEMA, comm=comm, attributes={"seed": 7, "code": "same"},
                      io="direct")
    for id in range(rank, 200, ranks):
        if id >= 100 and log.batch == 0:
            log.set_batch(1)
        log.append(id, steps(id))
    log.close({"keff": 1.25})
    if rank == 0:
        print(hlog.Reader(path).digest(), hlog.read(path)["r"][:, 1].sum())


if __name__ == "__main__":
    if "--mpi" in sys.argv:
        from mpi4py import MPI
    main(sys.argv[-1], MPI.COMM_WORLD if "--mpi" in sys.argv else None)
