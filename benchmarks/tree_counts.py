"""The time and memory of a default tree fit on two threads, to daily counts and to strata.

    python benchmarks/tree_counts.py [weekdays] [months] [cases]

`weekdays` and `months` are 600 outcomes by 3,650 days by 10 regions, in which a day is compared
with the same weekdays of its month, or with the whole month. `cases` is 100,000 strata of 3 cases
and 5 controls. Each runs in a process of its own. Building starts from a pandas table.
"""

import multiprocessing
import resource
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from tree_data import bushy_tree, true_effects

import filbert as fb

EDGES = bushy_tree(700)  # 600 leaves
SHIFTS = {0: 0.01, 3: 0.03, 9: -0.04, 12: 0.05}


def daily_counts(stratum, days=3650, regions=10):
    """A third of a case a row on average, with one exposure and five columns of covariates."""
    rng = np.random.default_rng(1)
    beta = true_effects(EDGES, SHIFTS, 1)[0]
    dates = pd.DatetimeIndex(np.tile(pd.date_range("2010-01-01", periods=days), regions))
    temp = 12 - 10 * np.cos(dates.dayofyear.to_numpy() / 58.1) + rng.normal(0, 3, len(dates))
    pm25 = rng.lognormal(0.02 * (temp - 12), 0.5)
    holiday = rng.random(len(dates)) < 0.03
    shared = np.exp(0.001 * (temp - 15) ** 2 - 0.2 * holiday)
    rates = rng.lognormal(-1.6, 1, len(beta))
    one_outcome = {
        "region": np.repeat(np.arange(regions), days),
        "month": 12 * dates.year + dates.month,
        "weekday": dates.dayofweek,
        "pm25": pm25,
        "temp": temp,
        "holiday": holiday,
    }
    data = {name: np.tile(values, len(beta)) for name, values in one_outcome.items()}
    data["outcome"] = np.repeat(beta.index, len(dates))
    data["admissions"] = np.concatenate(
        [rng.poisson(r * shared * np.exp(b * pm25)) for r, b in zip(rates, beta, strict=True)]
    )
    columns = {"exposures": ["pm25"], "covariates": "bs(temp, df=4) + holiday"}
    return pd.DataFrame(data, copy=False), {"stratum": stratum, "count": "admissions", **columns}


def several_cases(strata=100_000, size=8, cases=3):
    """The cases are drawn one after another, which is near enough to the model for a timing."""
    rng = np.random.default_rng(1)
    beta = 10 * true_effects(EDGES, SHIFTS, 1)[0]
    leaf = rng.integers(len(beta), size=strata)
    z = rng.normal(size=(strata, size, 4))
    score = beta.to_numpy()[leaf, None] * z[..., 0] + 0.2 * z[..., 1:].sum(axis=2)
    rank = np.argsort(-score - rng.gumbel(size=score.shape), axis=1).argsort(axis=1)
    data = pd.DataFrame(z.reshape(-1, 4), columns=["x", "w1", "w2", "w3"]).assign(
        outcome=np.repeat(beta.index[leaf], size),
        stratum=np.repeat(np.arange(strata), size),
        case=(rank < cases).ravel(),
    )
    columns = {"exposures": ["x"], "covariates": ["w1", "w2", "w3"]}
    return data, {"stratum": "stratum", "case": "case", **columns}


STUDIES = {
    "weekdays": partial(daily_counts, ["region", "month", "weekday"]),
    "months": partial(daily_counts, ["region", "month"]),
    "cases": several_cases,
}


def measure(name):
    data, roles = STUDIES[name]()
    start, processor = time.perf_counter(), time.process_time()
    model = fb.TreeModel.from_sets(fb.Tree.from_edges(EDGES), data, outcome="outcome", **roles)
    built = time.perf_counter()
    fit = model.fit(seed=1, threads=2, progress=False)
    end = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        f"{name:<9}{len(data):>11,} rows {fit.nodes.n_obs.max():>10,} cases  "
        f"{end - start:5.1f} s (build {built - start:.1f}, fit {end - built:.1f}; "
        f"CPU {time.process_time() - processor:.1f})  peak {peak / 1e9:.1f} GB "
        f"(table {data.memory_usage().sum() / 1e9:.1f})  groups {fit.groups.max()}",
        flush=True,
    )


if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        process = multiprocessing.Process(target=measure, args=(study,))
        process.start()
        process.join()
