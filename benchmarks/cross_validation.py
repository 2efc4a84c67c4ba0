"""`loo()` and plain importance sampling against real refits, each with one response missing.

python benchmarks/cross_validation.py [--case scotland] [--rows 56]
"""

import argparse
import time

import numpy as np
from harness import reference
from scipy import special, stats

import filbert as fb

cases = reference("cases")

# Each map's response and covariate.
MAPS = {"scotland": ("cases", "aff"), "germany": ("deaths", "smoking")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=MAPS, default="scotland")
    parser.add_argument("--rows", type=int, default=56, help="how many to refit")
    parser.add_argument("--draws", type=int, default=10_000, help="for each chain of a refit")
    options = parser.parse_args()
    response, covariate = MAPS[options.case]
    data = cases.table(options.case)
    graph = fb.Graph.read(cases.DATA / f"{options.case}.graph")

    def fit(table, **settings):
        formula = f"{response} ~ {covariate}"
        model = cases.disease_map(fb, formula, table, "district", graph, "expected")
        return model.fit(seed=1, progress=False, **settings)

    def refit(row):
        without = fit(data.assign(**{response: data[response].drop(row)}), draws=options.draws)
        means = without.predict_draws(data.loc[[row]])
        return np.log(stats.poisson.pmf(data.loc[row, response], means).mean())

    whole = fit(data)
    start = time.perf_counter()
    loo = whole.loo()
    seconds = time.perf_counter() - start
    print(f"loo() took {seconds:.2f} s, and approximated {len(loo.approximated)} rows")
    log_likelihood = whole.pointwise_log_likelihood().reshape(-1, len(data))
    plain = np.log(len(log_likelihood)) - special.logsumexp(-log_likelihood, axis=0)
    rows = np.unique(np.linspace(0, len(data) - 1, options.rows).round().astype(int))
    truth = np.array([refit(row) for row in rows])
    print(f"{len(rows)} refits: elpd {truth.sum():.2f}")
    for name, scores in (("loo()", loo.pointwise.to_numpy()), ("plain importance sampling", plain)):
        worst = np.abs(scores[rows] - truth).max()
        print(f"{name}: elpd {scores[rows].sum():.2f}, largest error in a row {worst:.3f}")


if __name__ == "__main__":
    main()
