"""Time and memory to predict a binary survey on a grid, by cell and summed by region.

python benchmarks/prediction.py [--side 500] [--method nuts] [--threads 2]

Memory is the rise of the process's peak over its size after the fit, so this needs Linux.
"""

import argparse
import time

import numpy as np
import pandas as pd
from harness import memory, reset_peak

import filbert as fb


def survey(sites=2000, seed=1):
    """Presence or absence at random sites of the unit square, over a smooth surface."""
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, sites))
    log_odds = -0.5 + 1.5 * np.sin(7 * x) * np.cos(5 * y) + np.sin(11 * (x + y))
    return pd.DataFrame({"x": x, "y": y, "present": rng.logistic(log_odds) > 0})


def grid(side):
    """The centres of the cells, in 25 square regions."""
    x, y = ((np.indices((side, side)) + 0.5) / side).reshape(2, -1)
    return pd.DataFrame({"x": x, "y": y, "region": (5 * x).astype(int) * 5 + (5 * y).astype(int)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=500)
    parser.add_argument("--method", default="nuts")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    field = fb.matern(["x", "y"])
    model = fb.Model("present ~ 1", survey(), family="binomial", latent=[field])
    fit = model.fit(options.method, seed=1, threads=options.threads, progress=False)
    chains, draws, vertices = fit.draws["field.effect"].shape
    cells = grid(options.side)
    print(f"{len(cells):,} cells, {vertices:,} vertices, {chains * draws:,} draws")
    for name, by in (("by region", "region"), ("by cell", None)):
        before, start = reset_peak(), time.perf_counter()
        fit.predict(cells, by=by)
        seconds = time.perf_counter() - start
        print(
            f"{name}: {seconds:.1f} s, {(memory('VmHWM') - before) / 2**20:.0f} MiB beyond the fit"
        )


if __name__ == "__main__":
    main()
