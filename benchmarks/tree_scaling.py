"""How the time of a default tree fit on two threads grows with its rows, nodes and columns.

    python benchmarks/tree_scaling.py [rows] [nodes] [wide-rows] [wide-nodes]

`growth` is the exponent between one line and the last: 1 is linear.
"""

import math
import sys
import time

import numpy as np
import pandas as pd
from tree_data import bushy_tree, simulate_sets, true_effects

import filbert as fb

NARROW, WIDE = {"exposures": 2, "covariates": 2}, {"exposures": 10, "covariates": 30}
# What varies, its values, and what is held.
SERIES = {
    "rows": ("pairs", [250_000, 1_000_000, 4_000_000], NARROW | {"nodes": 625}),
    "nodes": ("nodes", [1_100, 4_400, 17_500, 70_000], NARROW | {"pairs": 1_000_000}),
    "wide-rows": ("pairs", [62_500, 250_000, 1_000_000], WIDE | {"nodes": 625}),
    "wide-nodes": ("nodes", [156, 625, 2_500], WIDE | {"pairs": 100_000}),
}


def timed_fit(nodes, pairs, exposures, covariates):
    edges = bushy_tree(nodes)
    beta = true_effects(edges, {0: 0.1, 3: 0.3, 9: -0.4, 12: 0.5}, exposures)
    leaf, z = simulate_sets(np.random.default_rng(1), beta, pairs, covariates=covariates)
    outcome, z = pd.Categorical.from_codes(leaf, beta.index), z[:, 0] - z[:, 1]
    start = time.perf_counter()
    model = fb.TreeModel(fb.Tree.from_edges(edges), outcome, z[:, :exposures], z[:, exposures:])
    fit = model.fit(seed=1, threads=2, progress=False)
    return time.perf_counter() - start, fit


def main(names):
    for name in names:
        varied, sizes, held = SERIES[name]
        print(", ".join(f"{count:,} {what}" for what, count in held.items()))
        last = None
        for size in sizes:
            seconds, fit = timed_fit(**held, **{varied: size})
            growth = f"growth {math.log(seconds / last[1], size / last[0]):.2f}" if last else ""
            print(
                f"{size:>12,} {varied} {seconds:6.2f} s  groups {fit.groups.max()}  {growth}",
                flush=True,
            )
            last = size, seconds


if __name__ == "__main__":
    main(sys.argv[1:] or SERIES)
