"""Five simulated studies at full size: how long each takes, and whether it recovers the truth.

    python benchmarks/showcase.py [--cases survey animal] [--method nested]

It fails if a fit warns, if a parameter is 3.5 sds from its true value, or if the 95% intervals of
the study's result cover under 80% of theirs.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import filbert as fb

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "examples"))
import animal_model  # noqa: E402
import space_time_map  # noqa: E402
import survey_index  # noqa: E402

FARTHEST, LEAST_COVERED = 3.5, 0.8

# Each case returns a function that builds its model, the true parameters, and a function from the
# fit to the study's result, with the column `truth`.


def space_time():
    graph = fb.Graph.read(ROOT.parent / "shared" / "data" / "germany.graph")
    data = space_time_map.simulate(graph, years=20)

    def risks(fit):
        table = fit.predict(kind="rate", above=1.25).assign(truth=data.true_risk)
        assert (table.truth[table.p_above > 0.95] > 1.25).mean() > 0.95
        return table

    return lambda: space_time_map.build(data, graph), space_time_map.TRUTH, risks


def forecast():
    rng, days = np.random.default_rng(1), np.arange(0, 8 * 365, 7)
    weeks = pd.DataFrame({"date": pd.Timestamp("2015-01-05") + pd.to_timedelta(days, "D")})
    trend = rng.normal(0, 3e-4, len(days)).cumsum().cumsum()
    angle = 2 * np.pi * days / 365.25
    weeks["truth"] = rng.normal(10 + trend + np.cos(angle) + 0.3 * np.sin(2 * angle), 0.2)
    past, future = weeks[:-52], weeks[-52:]
    latent = [fb.rw2("date", name="trend"), fb.rw2("date", cyclic=365.25, name="season")]
    return (
        lambda: fb.Model("truth ~ 1", past, latent=latent),
        {"sigma": 0.2},
        lambda fit: fit.predict(future, kind="response").join(future.truth),
    )


def survey():
    hauls, sea = survey_index.simulate(years=10, hauls_a_year=250)
    return (
        lambda: survey_index.build(hauls),
        survey_index.TRUTH,
        lambda fit: survey_index.index(fit, sea),
    )


def animal():
    herd, precision = animal_model.simulate(5000)
    return (
        lambda: animal_model.build(herd, precision),
        animal_model.TRUTH,
        lambda fit: fit.effects("animal").assign(truth=herd.true_value),
    )


def crossed():
    rng, rows = np.random.default_rng(1), 5000
    truth = {"Intercept": 1, "x": 0.3, "subject.sd": 0.5, "subject.x.sd": 0.3}
    truth |= {"subject.cor(Intercept,x)": 0.5, "item.sd": 0.4, "shape": 3}
    subject, item = rng.integers(100, size=rows), rng.integers(60, size=rows)
    x, items = rng.normal(size=rows), rng.normal(0, 0.4, 60)
    levels, slopes = rng.multivariate_normal([1, 0.3], [[0.25, 0.075], [0.075, 0.09]], 100).T
    mean = np.exp(levels[subject] + slopes[subject] * x + items[item])
    data = {"y": rng.negative_binomial(3, 3 / (3 + mean)), "x": x, "subject": subject, "item": item}
    formula = "y ~ x + (1 + x | subject) + (1 | item)"
    return (
        lambda: fb.Model(formula, data, family="negative_binomial"),
        truth,
        lambda fit: fit.predict().assign(truth=mean),
    )


CASES = {case.__name__: case for case in (space_time, forecast, survey, animal, crossed)}


def recovers(name, method):
    build, truth, result = CASES[name]()
    start = time.perf_counter()
    fit = build().fit(method, seed=1)
    fitted = time.perf_counter()
    table = result(fit)
    finished = time.perf_counter()

    summary = fit.summary()
    distances = ((summary["mean"] - pd.Series(truth)) / summary["sd"])[list(truth)].abs()
    covered = table["truth"].between(table["q2.5"], table["q97.5"]).mean()
    ess = f"{summary['ess_bulk'].min():,.0f}" if method == "nuts" else ""
    print(
        f"| {name} | {fitted - start:.2f} | {finished - fitted:.2f} | {ess} "
        f"| {distances.max():.1f} (`{distances.idxmax()}`) | {covered:.0%} of {len(table):,} |",
        flush=True,
    )
    return fit.converged and distances.max() < FARTHEST and covered >= LEAST_COVERED


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--method", choices=["nuts", "nested"], default="nuts")
    arguments = parser.parse_args()
    print("| Case | Build and fit (s) | Result (s) | Least ESS | Worst error (sds) | Covered |")
    print("|---|---|---|---|---|---|")
    passed = [recovers(name, arguments.method) for name in arguments.cases]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
