"""Marginal means, differences and tests beside emmeans, lmerTest, glmmTMB, ordinal and mgcv.

    python benchmarks/means_peers.py [--rscript Rscript] [--show]

Each row is one model of one unbalanced simulated table, with the largest gaps from the peer: of
estimates in its standard errors, of p-values as differences, and of the rest as shares.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import filbert as fb


def simulate():
    rng = np.random.default_rng(1)
    plot = np.repeat(np.arange(24), rng.integers(8, 20, 24))
    rows = len(plot)
    data = pd.DataFrame({"g": [f"g{k:02}" for k in plot]})
    data["a"] = np.repeat(list("pqr"), [6, 8, 10])[plot]
    data["b"] = rng.choice(list("klmn"), rows, p=[0.35, 0.25, 0.2, 0.2])
    data["c"], data["dose"] = rng.choice(["u", "v"], rows), rng.choice([0, 5, 20], rows)
    data["x"], data["z"] = rng.lognormal(1, 0.4, rows), rng.uniform(0, 6, rows)
    data["flag"], data["hours"] = rng.random(rows) < 0.3, rng.uniform(1, 5, rows)
    eta = 0.5 * (data.a == "q") + 0.3 * (data.b == "m") + 0.1 * data.x + 0.01 * data.dose
    eta += rng.normal(0, 0.5, 24)[plot] + rng.normal(0, 0.15, 24)[plot] * (data.z - 3)
    data["y"], data["curved"] = rng.normal(eta), rng.normal(eta + np.sin(data.z))
    data["count"] = rng.poisson(data.hours * np.exp(eta / 2))
    data["event"] = (rng.random(rows) < 1 / (1 + np.exp(0.6 - eta))).astype(int)
    return data.assign(rating=np.digitize(data.y, [0, 1, 2]))


def job(peer, ours, name, theirs=None, by=None, at=None, family="gaussian"):
    given = {"peer": peer, "ours": ours, "formula": theirs or ours, "name": name}
    return given | {"by": by, "at": at or {}, "family": family}


JOBS = [
    job("lm", "y ~ a * b + x", "b"),
    job("lmer", "y ~ a * b + (1 | g)", "a"),
    job("lmer", "y ~ a * b + (1 | g)", "b", by="a"),
    job("lmer", "y ~ C(a, Sum) * C(b, Helmert) + (1 | g)", "a", "y ~ a * b + (1 | g)"),
    job("lmer", "y ~ 0 + C(a, Poly) * C(b, Treatment('m')) + (1 | g)", "b", "y ~ a * b + (1 | g)"),
    job("lmer", "y ~ a * b * c + x + (1 | g)", "b", by="c"),
    job("lmer", "y ~ a * x + b + (1 | g)", "a", at={"x": [4]}),
    job("lmer", "y ~ a * log(x) + b + (z | g)", "a"),
    job("lmer", "y ~ b * poly(x, degree=2) + (1 | g)", "b", "y ~ b * poly(x, 2) + (1 | g)"),
    job("lmer", "y ~ a * C(dose) + (1 | g)", "dose", "y ~ a * factor(dose) + (1 | g)"),
    job("lmer", "y ~ b * flag + x * z + (1 | g)", "b"),
    job("glmmTMB", "count ~ a * b + offset(log(hours)) + (1 | g)", "b", family="poisson"),
    job("glmmTMB", "event ~ a + b * x + (1 | g)", "b", family="binomial"),
    job("clm", "rating ~ a * c + x", "a", family="ordinal"),
    job("gam", "curved ~ b + s(z) + s(x)", "b"),
    job("gam", "curved ~ b + s(z) + s(x)", "z", at={"z": [1, 3, 5]}),
    job("gam", "event ~ b + s(z) + s(x)", "b", family="binomial"),
]


def compare(own, theirs, data, show):
    reml = own["peer"] not in ("glmmTMB", "clm")
    fit = fb.Model(own["ours"], data, family=own["family"]).fit("ml", reml=reml)
    means = fit.means(own["name"], by=own["by"], at=own["at"])
    pairs = fit.differences(own["name"], by=own["by"], at=own["at"])
    theirs = {name: np.array(values, dtype=float) for name, values in theirs.items()}
    ours = pd.concat([means, pairs])
    mean, sd, df = np.vstack([theirs["means"], theirs["differences"][:, :3]]).T
    gaps = {"estimate": (ours["mean"] - mean) / sd, "sd": ours["sd"] / sd - 1}
    if own["peer"] in ("lm", "lmer"):
        gaps["df"] = ours["df"] / df - 1
    gaps["Tukey p"] = pairs["p_value"] - theirs["differences"][:, 3]
    anova = fit.anova()
    if "anova" in theirs:
        assert anova["df"].tolist() == theirs["anova"][:, 0].tolist()
        gaps["df_residual"] = anova["df_residual"] / theirs["anova"][:, 1] - 1
        gaps["F"] = anova["statistic"] / theirs["anova"][:, 2] - 1
        gaps["anova p"] = anova["p_value"] - theirs["anova"][:, 3]
    if "smooths" in theirs:
        gaps["smooth's df"] = anova["df"].iloc[-2:] / theirs["smooths"][:, 0] - 1
        gaps["anova p"] = anova["p_value"].iloc[-2:] - theirs["smooths"][:, 1]
    if show:
        print(own["ours"], ours, anova, *theirs.values(), sep="\n")
    return {name: np.abs(values).max() for name, values in gaps.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--show", action="store_true", help="print both sides' tables")
    arguments, data = parser.parse_args(), simulate()
    with tempfile.TemporaryDirectory() as folder:
        table, jobs, out = (Path(folder, name) for name in ("data.csv", "jobs.json", "out.json"))
        data.assign(flag=np.where(data.flag, "TRUE", "FALSE")).to_csv(table, index=False)
        jobs.write_text(json.dumps([own | {"data": str(table)} for own in JOBS]))
        subprocess.run([arguments.rscript, Path(__file__).with_suffix(".R"), jobs, out], check=True)
        answers = json.loads(out.read_text())
    rows = [compare(*pair, data, arguments.show) for pair in zip(JOBS, answers, strict=True)]
    index = [f"{own['peer']}: {own['ours']}; {own['name']}" for own in JOBS]
    print(pd.DataFrame(rows, index).to_string(float_format="{:.4f}".format, na_rep=""))


if __name__ == "__main__":
    main()
