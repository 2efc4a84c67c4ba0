"""How often "ml" rejects a treatment without effect, when there are only a few donors.

    python benchmarks/small_sample.py [--simulations 10000] [PATTERN]

Each row is one design, family and spread of the donors; the crossed design gets a tenth of the
simulations. The script fails if a test rejects so often that a level 1.4 times the stated one is
ruled out. The Wald column is what a z test of the same estimates would give at 0.001.
"""

import argparse
import itertools
import sys
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import filbert as fb

LEVELS, SLACK = (0.05, 0.01, 0.001), 1.4
RESPONSES = {
    "gaussian": lambda rng, eta: rng.normal(eta),
    "negative_binomial": lambda rng, eta: rng.negative_binomial(2, 2 / (2 + np.exp(eta))),
}
SDS = (0, 0.2, 0.5)


def cells(sizes, paired=False):
    donor = np.repeat(np.arange(len(sizes)), sizes)
    place = np.concatenate([np.arange(size) for size in sizes])
    treated = (place if paired else donor) % 2 - 0.5
    return pd.DataFrame({"donor": donor, "item": place // 2, "treated": treated})


# The bars, the table, and the groups that vary in the effect of the treatment.
DESIGNS = {
    "3 against 3": ("(1 | donor)", cells([20] * 6), []),
    "5 against 5, unbalanced": ("(1 | donor)", cells([4, 8, 40, 16, 12, 30, 6, 5, 24, 10]), []),
    "6 paired": ("(treated | donor)", cells([24] * 6, True), ["donor"]),
    "16 paired": ("(treated | donor)", cells([12] * 16, True), ["donor"]),
    "8 paired by 6 items": (
        "(treated | donor) + (treated | item)",
        cells([12] * 8, True),
        ["donor", "item"],
    ),
}


def rejections(design, family, sd, simulations):
    bars, table, varying = DESIGNS[design]
    rng = np.random.default_rng(1)
    simulations //= 10 if len(varying) > 1 else 1  # two singular matrices take long to search

    def effects(group):
        return rng.normal(0, sd, (table[group].max() + 1, simulations))[table[group]]

    eta = 1 + effects("donor") + sum(table[["treated"]].to_numpy() * effects(g) for g in varying)
    model = fb.Model(f"~ treated + {bars}", table, family=family)
    with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
        batch = model.fit_many(RESPONSES[family](rng, eta), "ml", intervals=False, progress=False)
    tests = batch.table.xs("treated", level="parameter")
    counts = [(tests["p_value"] < level).sum() for level in LEVELS]
    wald = (2 * stats.norm.sf(abs(tests["mean"] / tests["sd"])) < LEVELS[-1]).sum()
    rates = " | ".join(f"{count / simulations:.2%}" for count in [*counts, wald])
    failed = (~batch.status["converged"]).sum()
    print(f"| {design} | {family} | {sd} | {rates} | {failed} |", flush=True)
    return (counts > stats.poisson.isf(0.001, SLACK * np.array(LEVELS) * simulations)).any()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="part of 'design family sd'")
    parser.add_argument("--simulations", type=int, default=10_000)
    options = parser.parse_args()
    print("| Design | Family | sd | p < 0.05 | p < 0.01 | p < 0.001 | Wald | Not converged |")
    print("|---" * 8 + "|")
    faults = [
        rejections(*setting, options.simulations)
        for setting in itertools.product(DESIGNS, RESPONSES, SDS)
        if options.pattern in " ".join(map(str, setting))
    ]
    sys.exit(any(faults))
