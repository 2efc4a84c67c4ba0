"""How often `anova` and the adjusted differences reject at 5% when there is no effect.

    python benchmarks/null_tests.py [--simulations 4000] [PATTERN]

The script fails if a test of the unbalanced split plot is outside 3.5 to 6.5%, or that of a smooth
is above 7%. A family of differences counts as rejected if any one of them is. Smooths are tested
in batches, which run the same code in the core as `anova`.
"""

import argparse
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import filbert as fb

LEVEL, SPLIT_PLOT, SMOOTH = 0.05, (0.035, 0.065), (0, 0.07)
RESPONSES = {
    "gaussian": lambda rng, eta: rng.normal(eta),
    "binomial": lambda rng, eta: rng.binomial(1, special.expit(eta)),
    "poisson": lambda rng, eta: rng.poisson(np.exp(eta)),
}


def split_plot(sd, reml, simulations):
    """Three treatments on 3, 4 and 6 whole plots, four on their subplots, and 9 of 52 lost."""
    rng = np.random.default_rng(1)
    plot, subplot = np.divmod(np.arange(52), 4)
    table = pd.DataFrame({"plot": plot, "a": np.repeat(list("pqr"), [3, 4, 6])[plot]})
    table["b"] = np.array(list("klmn"))[subplot]
    table = table.drop([1, 6, 7, 12, 22, 29, 35, 40, 41])

    def p_values():
        y = rng.normal(0, sd, 13)[table["plot"]] + rng.normal(size=len(table))
        fit = fb.Model("y ~ a * b + (1 | plot)", table.assign(y=y)).fit("ml", reml=reml, threads=1)
        found = {f"anova {term}": p for term, p in fit.anova()["p_value"].items()}
        return found | {f"Tukey {f}": fit.differences(f)["p_value"].min() for f in "ab"}

    return pd.DataFrame([p_values() for _ in range(simulations)])


def smooth(formula, family, simulations):
    """200 rows, in which x has no effect. It is correlated with z, which has if it is there."""
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"z": rng.random(200), "w": rng.random(200), "g": np.arange(200) % 20})
    table["x"] = 0.7 * rng.random(200) + 0.3 * table["z"]
    table["of_g"] = rng.random(20)[table["g"]]
    eta = np.full((200, simulations), 0.3)
    if "s(z)" in formula:
        eta += np.sin(2 * np.pi * table[["z"]].to_numpy())
    if "| g" in formula:
        eta += rng.normal(0, 0.7, (20, simulations))[table["g"]]
    model, term = fb.Model(f"~ {formula}", table, family=family), formula.split(" + ")[0]
    term = term.replace(", cyclic=1", "")
    responses = RESPONSES[family](rng, eta)
    batch = model.fit_many(responses, "ml", reml=True, intervals=False, contrasts=term)
    return batch.table.xs(term, level="parameter")["p_value"].to_frame(term)


STUDIES = {
    **{
        f"split plot, sd {sd}, {'REML' if reml else 'ML'}": (
            partial(split_plot, sd, reml),
            SPLIT_PLOT,
        )
        for sd, reml in [(1, True), (0.3, True), (1, False)]
    },
    **{
        f"{family}: {formula}": (partial(smooth, formula, family), SMOOTH)
        for formula in ("s(x)", "s(x) + s(z)")
        for family in RESPONSES
    },
    **{
        f"gaussian: {formula}": (partial(smooth, formula, "gaussian"), SMOOTH)
        for formula in ("s(x, cyclic=1)", "te(x, w)", "s(x) + (1 | g)", "s(of_g) + (1 | g)")
    },
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--simulations", type=int, default=4000)
    arguments, held = parser.parse_args(), True
    for name, (study, (low, high)) in STUDIES.items():
        if arguments.pattern not in name:
            continue
        with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
            p_values = study(arguments.simulations)
        rates = (p_values < LEVEL).sum() / p_values.count()
        held &= rates.between(low, high).all()
        shown = ", ".join(f"{test} {rate:.2%}" for test, rate in rates.items())
        print(f"{name}: {shown}; {p_values.isna().any(axis=1).sum()} failed", flush=True)
    sys.exit(0 if held else 1)


if __name__ == "__main__":
    main()
