"""Filbert's side of the comparison. Each function returns one measurement, as a dict.

A time runs from tables in memory to the summary, so it includes building the model.
"""

import functools
import os
import statistics
from unittest import mock

import batch
import numpy as np
import pandas as pd
from harness import median_seconds, memory, reference, repeated, timed

import filbert as fb

cases = reference("cases")
cases.table = functools.cache(cases.table)  # so that reading a file is not timed


def on_threads(count):
    """Cap every call at this many threads, including those that take no `threads=`."""
    return mock.patch.dict(os.environ, OMP_NUM_THREADS=str(count))


def fitted(make_model, method, seed=1):
    fit = make_model().fit(method, seed=seed, progress=False)
    return fit.summary(), fit.converged


def fits(case, method, threads=1):
    make_model = functools.partial(getattr(cases, case), fb)
    make_model()  # reads its tables
    with on_threads(threads):
        return repeated(functools.partial(fitted, make_model, method))


def fit_time(case, method):
    runs = fits(case, method)
    return {"seconds": median_seconds(runs), "converged": all(ok for _, (_, ok) in runs)}


def sampling_rate(case):
    runs = fits(case, "nuts")
    rates = [summary.ess_bulk.min() / seconds for seconds, (summary, _) in runs]
    return {"ess_per_second": statistics.median(rates), "seconds": median_seconds(runs)}


def gradient_time(case, threads=1):
    """The mean over the points that TMB visits, after a first call that neither side counts."""
    with on_threads(threads):
        model = getattr(cases, case)(fb)
        first, *later = (
            model.unconstrain([np.exp(log_sd), 1 / (1 + np.exp(-logit_mix))])
            for log_sd, logit_mix in cases.theta_walk(case)
        )
        model.log_density(first)
        return {"seconds": statistics.mean(timed(model.log_density, at)[0] for at in later)}


def batch_time(threads=1):
    """Seconds for each gene, on the genes that GPBoost fits."""
    _, counts = cases.genes_data(batch.PEER_GENES)
    runs = repeated(lambda _: batch.rate(batch.CASES["genes"][0], counts, "ml", threads))
    return {"seconds": median_seconds(runs) / batch.PEER_GENES}


def chains_time(threads):
    return {"seconds": median_seconds(fits("nyc", "nuts", threads))}


def tree_time(threads, *, building=True, pairs=4_000_000):
    edges, outcome, x, w, _ = reference("simulate_pairs").simulate_pairs(pairs)

    def make_model():
        return fb.TreeModel(fb.Tree.from_edges(edges), outcome, x, w)

    built = None if building else make_model()

    def work(_):
        (built or make_model()).fit(seed=1, threads=threads, progress=False).exposure_effects()

    return {"seconds": median_seconds(repeated(work))}


def factorisation_time(threads, side=600):
    """With a Gaussian response, `log_marginal` is one factorisation and its solves."""
    data, edges = cases.lattice_data(side)
    with on_threads(threads):
        model = fb.Model("x ~ 1", data, latent=[fb.icar("cell", fb.Graph.from_edges(edges))])
        _, *later = repeated(lambda run: model.log_marginal({"cell.sd": 1 / run, "sigma": 1}))
    return {"seconds": median_seconds(later)}


def two_threads(measure):
    return {"one": measure(1)["seconds"], "two": measure(2)["seconds"]}


def at_scale(make_model, method):
    """One fit on two threads. The peak is the whole process's, so it includes the tables."""
    with on_threads(2):
        seconds, (_, converged) = timed(fitted, make_model, method)
    return {"seconds": seconds, "bytes": memory("VmHWM"), "converged": converged}


def large_lattice(side=1000):
    data, edges = cases.lattice_data(side)

    def make_model():
        graph = fb.Graph.from_edges(edges)
        return cases.disease_map(fb, "cases ~ x", data, "cell", graph, "expected")

    return at_scale(make_model, "nested")


def large_crossing(rows=10_000_000, levels=(100_000, 5_000)):
    """A Gaussian response, and two factors that are crossed at random."""
    rng = np.random.default_rng(1)
    a, b = (rng.integers(count, size=rows) for count in levels)
    x = rng.normal(size=rows)
    mean = 0.3 * x + rng.normal(0, 0.5, levels[0])[a] + rng.normal(0, 0.3, levels[1])[b]
    data = pd.DataFrame({"y": rng.normal(mean), "x": x, "a": a, "b": b})
    del a, b, x, mean
    return at_scale(lambda: fb.Model("y ~ x + (1 | a) + (1 | b)", data), "ml")
