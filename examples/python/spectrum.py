import matplotlib.pyplot as plt

import hlog

with hlog.Reader("run.hlog") as log:
    spectrum = log.histogram("energy", bins=12, logarithmic=True)
    unit = log.units["energy"]

edges = spectrum.edges
plt.stairs(spectrum.per_history, edges)
plt.errorbar((edges[:-1] * edges[1:]) ** 0.5, spectrum.per_history, spectrum.standard_error,
             fmt="none")
plt.gca().set(xscale="log", xlabel=f"energy ({unit})", ylabel="records per history")
plt.savefig("spectrum.png")
