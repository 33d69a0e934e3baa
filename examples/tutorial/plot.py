import matplotlib.pyplot as plt
import numpy as np

import hlog

with hlog.Reader("resumable.hlog") as log:
    collisions = log.read()  # A NumPy array with a row for each record.
    photons = log.count().histories  # Also counts those that left no record.
if not photons:
    raise SystemExit("the log has no count of histories to divide by")

# Add up the deposits of each history.
ids, owner = np.unique(collisions["history"], return_inverse=True)
totals = np.bincount(owner, weights=collisions["deposit"])
print(f"{len(ids)} of {photons} photons collided")
print(f"{np.sum(totals > 661.9) / photons:.1%} left all their energy")

counts, edges = np.histogram(totals, bins=70, range=(0, 700))
plt.stairs(counts / photons, edges)
plt.gca().set(yscale="log", xlabel="energy left in the crystal (keV)", ylabel="fraction of photons")
plt.savefig("spectrum.png")
