"""How often "ml" rejects a treatment without effect, when only 8 donors are split between arms.

    python benchmarks/small_sample.py

It fails if a test at the 5% level rejects in more than 7% of the simulations. The Wald column is
what a z test of the same estimates would give.
"""

import sys
import warnings

import numpy as np
from scipy import stats

import filbert as fb

SIMULATIONS, DONORS, CELLS = 2000, 8, 25
LEVEL, MOST = 0.05, 0.07
DONOR = np.repeat(np.arange(DONORS), CELLS)

RESPONSES = {
    "gaussian": lambda rng, eta: rng.normal(eta),
    "negative_binomial": lambda rng, eta: rng.negative_binomial(2, 2 / (2 + np.exp(eta))),
}


def rejections(family, sd, reml):
    rng = np.random.default_rng(1)
    responses = RESPONSES[family](rng, 1 + rng.normal(0, sd, (DONORS, SIMULATIONS))[DONOR])
    cells = {"donor": DONOR, "treated": DONOR % 2}
    model = fb.Model("~ treated + (1 | donor)", cells, family=family)
    with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
        batch = model.fit_many(responses, "ml", reml=reml, seed=1)
    tests = batch.table.xs("treated", level="parameter").dropna(subset="p_value")
    rejected = (tests["p_value"] < LEVEL).mean()
    wald = (2 * stats.norm.sf(abs(tests["mean"] / tests["sd"])) < LEVEL).mean()
    failed = (~batch.status["converged"]).sum()
    print(f"| {family} | {sd} | {reml} | {rejected:.1%} | {wald:.1%} | {failed} |", flush=True)
    return rejected


if __name__ == "__main__":
    print("| Family | Donors' sd | `reml` | Rejected | By a Wald test | Not converged |")
    print("|---|---|---|---|---|---|")
    settings = [(0, False), (0.2, False), (0.5, False), (1, False), (0.5, True)]
    rates = [rejections(family, *setting) for family in RESPONSES for setting in settings]
    sys.exit(bool(max(rates) > MOST))
