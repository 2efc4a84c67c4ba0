"""Batches: fits per second and peak memory, and the comparison with GPBoost.

    python benchmarks/batch.py                        # the whole table
    python benchmarks/batch.py --sizes 200 --methods ml nested --cases genes
    python benchmarks/batch.py --peer                 # against GPBoost, on one and two threads

Each row runs in a process of its own, which reads its responses from a memory map.
"""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from harness import in_fresh_process, memory, reference
from peers_theirs import run_script

import filbert as fb

cases = reference("cases")

PEER_GENES = 200  # as many as the peer's script fits


def maps(count):
    """Simulated diseases on Germany's districts: each a noisy multiple of the real pattern."""
    data, rng = cases.table("germany"), np.random.default_rng(1)
    pattern = np.log((data.deaths + 5) / (data.expected + 5)).to_numpy()[:, None]
    risk = pattern * rng.uniform(0.5, 1.5, count) + rng.normal(0, 0.1, (len(data), count))
    return rng.poisson(data[["expected"]].to_numpy() * np.exp(risk))


# Each case's model, and its responses.
CASES = {
    "genes": (lambda: cases.genes(fb, 1)[0], lambda count: cases.genes_data(count)[1]),
    "germany": (lambda: cases.germany(fb), maps),
}


def rate(make_model, responses, method, threads):
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
        batch = make_model().fit_many(responses, method, seed=1, threads=threads, progress=False)
    assert len(batch.table)
    return batch, responses.shape[1] / (time.perf_counter() - start)


def measure(case, path, method, threads):
    batch, speed = rate(CASES[case][0], np.load(path, mmap_mode="r"), method, threads)
    return f"{speed:,.1f} | {memory('VmHWM') / 2**20:,.0f} | {batch.status['converged'].mean():.1%}"


def throughput(options):
    print("| Case | Method | Responses | Fits per second | Peak MB | Converged |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "responses.npy"
        for case in options.cases:
            for size in options.sizes:
                np.save(path, np.asfortranarray(CASES[case][1](size), dtype=np.int32))
                for method in options.methods:
                    row = in_fresh_process(measure, case, path, method, options.threads)
                    print(f"| {case} | {method} | {size:,} | {row} |", flush=True)


def against_gpboost():
    peer = run_script(sys.executable, "gpboost_peer.py", "genes")
    model, counts = cases.genes(fb)
    runs = [[rate(lambda: model, counts, "ml", threads) for threads in (1, 2)] for _ in range(3)]
    one, two = np.median([[speed for _, speed in pair] for pair in runs], axis=0)
    batch = runs[0][0][0]
    gaps = batch.status["log_likelihood"].to_numpy()[:PEER_GENES] - peer["log_likelihood"]
    print(f"GPBoost, one thread:  {1 / peer['seconds']:,.1f} fits per second")
    print(f"Filbert, one thread:  {one:,.1f}, {one * peer['seconds']:.1f} times GPBoost")
    print(f"Filbert, two threads: {two:,.1f}, {two / one:.2f} times one thread")
    print(f"Log likelihood less GPBoost's: from {gaps.min():.2g} to {gaps.max():.2g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 20000])
    parser.add_argument("--methods", nargs="+", default=["ml", "nested", "nuts"])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--threads", type=int)
    parser.add_argument("--peer", action="store_true")
    arguments = parser.parse_args()
    against_gpboost() if arguments.peer else throughput(arguments)
