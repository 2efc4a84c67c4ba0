"""The time and memory of a default tree fit on two threads, from arrays in memory to the result.

    python benchmarks/tree_speed.py [numbers of pairs, or 1:4 for a million such sets]

The tree is that of circulatory diagnoses, with 625 nodes; there are 2 exposures and 2 covariates.
Memory is the peak beyond what the process held before, as a multiple of the caller's arrays. It is
read from /proc, so this needs Linux.
"""

import sys
import time

import numpy as np
import pandas as pd
from harness import memory, reference, reset_peak
from tree_data import long_table, simulate_sets, true_effects

import filbert as fb


def measure(name, make_model, given_bytes):
    before, start = reset_peak(), time.perf_counter()
    fit = make_model().fit(seed=1, threads=2, progress=False)
    fit.exposure_effects()
    seconds, extra = time.perf_counter() - start, memory("VmHWM") - before
    print(
        f"{name:>20}  {seconds:6.2f} s  peak {extra / 1e6:5.0f} MB ({extra / given_bytes:.2f} x)  "
        f"ELBO {fit.elbo:.2f}  groups {fit.groups.max()}  converged {fit.converged}",
        flush=True,
    )


def pairs(count):
    edges, outcome, x, w, _ = reference("simulate_pairs").simulate_pairs(count)
    size = x.nbytes + w.nbytes + outcome.codes.nbytes
    measure(
        f"{count:,} pairs", lambda: fb.TreeModel(fb.Tree.from_edges(edges), outcome, x, w), size
    )


def sets(count=1_000_000):
    source = reference("simulate_pairs")
    edges = pd.read_csv(source.TREE, dtype=str)
    beta = true_effects(edges, source.SHIFTS, 2)
    given = long_table(beta, *simulate_sets(np.random.default_rng(1), beta, count, controls=4))
    measure(
        f"{count:,} 1:4 sets",
        lambda: fb.TreeModel.from_sets(fb.Tree.from_edges(edges), **given),
        given["data"].memory_usage().sum(),
    )


if __name__ == "__main__":
    print(f"yardstick {reference('yardstick').yardstick():.3f} s")
    for case in sys.argv[1:] or ["50000", "1000000", "1:4", "24000000"]:
        if case == "1:4":
            sets()
        else:
            pairs(int(case))
