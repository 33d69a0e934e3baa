import numpy as np

import hlog

with hlog.Reader("run.hlog") as log:
    energy = log.statistics("energy")["energy"]
    print(f"{energy.per_history:.3f} +- {energy.standard_error:.3f}")

    lengths = log.lengths()  # One for each of the N histories, so 0 for an empty one.
    owner = np.repeat(np.arange(len(lengths)), lengths)
    sums = np.bincount(owner, log.read()["energy"], minlength=len(lengths))
    print(f"{sums.mean():.3f}")  # The same mean, by hand.

    frame = log.dataframe(with_batch=True)
    print(frame.groupby(["batch", "history"])["energy"].max())  # Only those that have a row.
