import hlog

with hlog.Reader("run.hlog") as log:
    histories = log.count().histories  # A cut on values leaves the count as it is.
    hlog.write("fast.hlog", log.read("energy > 1.5"), key="history", units=log.units,
               histories=histories, histories_known=histories is not None)

    frame = log.dataframe("energy < 1.5")  # Its attrs carry the count and the units.
    hlog.write("slow.hlog", frame, key="history")
