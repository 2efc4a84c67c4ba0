"""The time and memory of a default tree fit on two threads, from arrays in memory to the result.

    python benchmarks/tree_speed.py [numbers of pairs, or 1:4 for a million such sets]

The tree is that of circulatory diagnoses, with 625 nodes; there are 2 exposures and 2 covariates.
Memory is the peak beyond what the process held before, as a multiple of the caller's arrays. It is
read from /proc, so this needs Linux.
"""

import re
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from tree_data import long_table, reference, simulate_sets, true_effects

import filbert as fb


def memory(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name, make_model, given_bytes):
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = memory("VmRSS"), time.perf_counter()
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
