import hlog

fast = hlog.read("run.hlog", where="energy > 0.75", fields=["history", "energy"])

with hlog.Reader("run.hlog") as log:
    histories = log.count().histories
    if not histories:  # None if it is unknown.
        raise SystemExit("run.hlog has no count of histories to divide by")
    print(f"{fast['energy'].sum() / histories:.3f} {log.units['energy']} per history")

    print(log.history(7))  # Through the index.
    print(log.dataframe(order="key", limit=3))  # Columns history, r[0], r[1], r[2], energy.

    for chunk in log.chunks(fields="r[2]", share=(0, 4)):  # Reader 0 of 4, 64 MiB at a time.
        print(chunk["r[2]"].max())
