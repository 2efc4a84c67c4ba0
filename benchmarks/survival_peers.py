"""Survival models by "ml" beside R's coxph and survreg, and a spatial Cox model by the default.

    python benchmarks/survival_peers.py [speed] [agreement] [spatial]

Both sides are timed from the table to the estimates and their covariance, on one thread. It needs
Rscript with survival and jsonlite, and takes about a minute.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, median_seconds, repeated

import filbert as fb

LEUKAEMIA = "Surv(days, died) ~ age + sex + wbc + tpi"
SIMULATED = "Surv(time, event) ~ a + b + c + d"
LATE = "Surv(start, time, event) ~ a + b + c + d"
FAMILIES = ("cox", "weibull", "loglogistic", "lognormal")
MOST_RUNS = 51


def leukaemia():
    return pd.read_csv(SHARED / "data" / "leukaemia.csv")


def cohort(rows, clock=np.sqrt, follow_up=3.0, strength=1.0, seed=1):
    """Proportional hazards, where `clock` maps the cumulative baseline hazard to time."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    data["d"] = (data.d > 0).astype(int)
    dies = rng.exponential(size=rows) / np.exp(strength * data @ [0.5, -0.3, 0.0, 0.7])
    leaves = rng.uniform(0, follow_up, rows)
    return data.assign(time=clock(np.minimum(dies, leaves)), event=(dies < leaves).astype(int))


def at_visits(rows, visits):
    """Events are seen only at the next visit, so their times are tied."""
    data = cohort(rows, lambda hazard: hazard / 3, follow_up=1e9)
    return data.assign(event=1 * (data.time < 1), time=np.ceil(visits * np.minimum(data.time, 1)))


def late_entry(rows):
    data = cohort(2 * rows)
    data["start"] = np.random.default_rng(2).uniform(0.2, 1, len(data))
    return data[data.start < data.time].head(rows)


def in_episodes(people, episodes):
    """Each person's time cut into rows, as for a covariate that changes."""
    data = cohort(people).merge(pd.DataFrame({"k": range(episodes)}), how="cross")
    ends = np.round(np.linspace(0, 1.8, episodes + 1), 6)
    data["start"], stop = ends[data.k], ends[data.k + 1]
    data["event"] *= data.time <= stop
    return data[data.start < data.time].assign(
        time=lambda own: np.minimum(own.time, ends[own.k + 1])
    )


def in_strata(rows, strata):
    data = cohort(rows).assign(site=np.arange(rows) % strata)
    return data.assign(time=data.time ** (1 + data.site % 3) * (1 + data.site))


def peer_fits(cases, runs):
    with tempfile.TemporaryDirectory() as name:
        folder, jobs = Path(name), []
        for formula, data, family in cases.values():
            if not (file := folder / f"{id(data)}.csv").exists():
                data.to_csv(file, index=False)
            formula += " + strata(site)" * ("site" in data)
            jobs.append({"formula": formula, "family": family, "file": str(file), "runs": runs})
        (folder / "jobs").write_text(json.dumps(jobs))
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, folder / "jobs", folder / "out"], check=True)
        return [json.loads(line) for line in (folder / "out").read_text().splitlines()]


def compare(cases, runs):
    print("| Data | Rows | Filbert, ms | R, ms | Ratio | Largest gap in estimates | in errors |")
    print("|---|---|---|---|---|---|---|")
    for (name, case), peer in zip(cases.items(), peer_fits(cases, runs), strict=True):

        def work(seed, formula=case[0], data=case[1], family=case[2]):
            strata = "site" if "site" in data else None
            model = fb.Model(formula, data, family=family, strata=strata)
            return model.fit("ml", intervals=False, seed=seed, threads=1, progress=False)

        timings = repeated(work, most=runs, patience=1.5)
        ours, errors = timings[0][1].summary().iloc[: len(peer["errors"])], peer["errors"]
        seconds = median_seconds(timings)
        print(
            f"| {name} | {len(case[1]):,} | {1000 * seconds:.1f} | {1000 * peer['seconds']:.1f} "
            f"| {peer['seconds'] / seconds:.1f} "
            f"| {np.abs((ours['mean'] - peer['estimates']) / errors).max():.3f} se "
            f"| {np.abs(ours['sd'] / errors - 1).max():.1%} |",
            flush=True,
        )


def speed():
    tables = {"leukaemia": (LEUKAEMIA, leukaemia()), "simulated": (SIMULATED, cohort(100_000))}
    cases = {f"{name}, {f}": (*table, f) for name, table in tables.items() for f in FAMILIES}
    compare(cases | {"late entry, cox": (LATE, late_entry(100_000), "cox")}, MOST_RUNS)


def agreement():
    """Baselines and designs that a smooth baseline could get wrong."""
    tables = {
        "60 rows": cohort(60),
        "200 rows": cohort(200),
        "strong effects": cohort(2000, strength=3),
        "no censoring": cohort(2000, follow_up=1e6),
        "rare events": cohort(5000, follow_up=0.03),
        "hazard in bursts": cohort(2000, lambda h: 100 * np.floor(3 * h) + h),
        "30 distinct times": at_visits(2000, 30),
        "6 distinct times": at_visits(2000, 6),
        "5 strata": in_strata(2000, 5),
        "40 strata": in_strata(2000, 40),
        "late entry": late_entry(2000),
        "10 episodes": in_episodes(1000, 10),
    }
    formulas = {name: LATE if "start" in data else SIMULATED for name, data in tables.items()}
    compare({name: (formulas[name], data, "cox") for name, data in tables.items()}, 3)


def spatial():
    data = leukaemia()

    def work(seed):
        model = fb.Model(LEUKAEMIA, data, family="cox", latent=[fb.matern(["x", "y"])])
        return model.fit(seed=seed, threads=1, progress=False)

    runs = repeated(work, most=3, patience=15)
    least = min(fit.summary().ess_bulk.min() for _, fit in runs)
    print(
        f"Cox with a Matérn field: {median_seconds(runs):.2f} s, least bulk ESS {least:.0f}, "
        f"converged {all(fit.converged for _, fit in runs)}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, agreement, spatial)}
    for name in sys.argv[1:] or parts:
        parts[name]()
