"""Smooths beside mgcv's gam(method = "REML"): the error, the coverage of 95% bands, and CPU time.

    python benchmarks/smooths.py                              # 400 rows
    python benchmarks/smooths.py --rows 20000 --replicates 3

The error is the root mean square difference from the true linear predictor, over the rows and the
replicates. Filbert's time runs from the table to the fit, on one thread. Each side uses its default
basis, unless --same-size gives mgcv one as large as Filbert's. It needs R with mgcv and jsonlite.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import filbert as fb


def gu_and_wahba(rng, rows):
    """Their four functions, of which the last is zero."""
    x = rng.uniform(size=(4, rows))
    bumps = 0.2 * x[2] ** 11 * (10 * (1 - x[2])) ** 6 + 10 * (10 * x[2]) ** 3 * (1 - x[2]) ** 10
    truth = 2 * np.sin(np.pi * x[0]) + np.exp(2 * x[1]) + bumps
    return {f"x{k}": x[k] for k in range(4)}, truth


def two_hills(rng, rows):
    """The surface of mgcv's gamSim(2), scaled to the spread of the other."""
    x, z = rng.uniform(size=(2, rows))
    first = 1.2 * np.exp(-((x - 0.2) ** 2) / 0.09 - (z - 0.3) ** 2 / 0.16)
    second = 0.8 * np.exp(-((x - 0.7) ** 2) / 0.09 - (z - 0.8) ** 2 / 0.16)
    return {"x": x, "z": z}, 12 * (first + second)


# The simulation, and the formula with a place for mgcv's options.
SHAPES = {
    "additive": (gu_and_wahba, "y ~ s(x0{0}) + s(x1{0}) + s(x2{0}) + s(x3{0})"),
    "surface": (two_hills, "y ~ te(x, z{0})"),
}
# The linear predictor from a test function, and the response from that.
FAMILIES = {
    "gaussian": (lambda f: f, lambda rng, eta: rng.normal(eta, 2)),
    "binomial": (lambda f: (f - 7.5) / 3, lambda rng, eta: rng.logistic(size=len(eta)) < eta),
    "poisson": (lambda f: f / 5 - 0.5, lambda rng, eta: rng.poisson(np.exp(eta))),
}


def simulate(shape, family, rows, seed):
    rng = np.random.default_rng(seed)
    columns, truth = SHAPES[shape][0](rng, rows)
    link, respond = FAMILIES[family]
    return pd.DataFrame(columns | {"y": 1.0 * respond(rng, link(truth))}), link(truth)


def score(seconds, truth, mean, lower, upper):
    covered = np.mean((lower <= truth) & (truth <= upper))
    return {"seconds": seconds, "square": np.mean((mean - truth) ** 2), "coverage": covered}


def ours(formula, family, data, truth, method):
    start = time.process_time()
    fit = fb.Model(formula, data, family=family).fit(method, seed=1, threads=1, progress=False)
    seconds = time.process_time() - start
    link = fit.predict(kind="link")
    found = score(seconds, truth, link["mean"], link["q2.5"], link["q97.5"])
    return found | {"flagged": not fit.converged}


def theirs(formula, family, sets, rscript):
    with tempfile.TemporaryDirectory() as name:
        folder, jobs = Path(name), []
        for k, (data, _) in enumerate(sets):
            data.to_numpy().T.tofile(file := str(folder / f"{k}.bin"))
            jobs.append({"formula": formula, "family": family, "columns": [*data], "file": file})
        (folder / "jobs.json").write_text(json.dumps(jobs))
        command = [rscript, Path(__file__).with_suffix(".R"), folder / "jobs.json", folder / "out"]
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, check=True, env=os.environ | one_thread)
        results = np.fromfile(folder / "out").reshape(len(sets), -1)
    for (_, truth), result in zip(sets, results, strict=True):
        mean, error = result[1:].reshape(2, -1)
        yield score(result[0], truth, mean, mean - 1.96 * error, mean + 1.96 * error)


def size_option(formula, data):
    """mgcv's option for the size of Filbert's basis, which has three effects to an interval."""
    fit = fb.Model(formula, data).fit("mode", progress=False)
    points = fit.effects(formula.split("~ ")[1].split(" + ")[0]).index.unique(0)
    return f", k={len(points) // 3 + 1}"


def compare(shape, family, options):
    sets = [simulate(shape, family, options.rows, seed) for seed in range(options.replicates)]
    formula = SHAPES[shape][1].format("")
    size = size_option(formula, sets[0][0]) if options.same_size else ""
    peer = pd.DataFrame(theirs(SHAPES[shape][1].format(size), family, sets, options.rscript))
    for method in options.methods:
        own = pd.DataFrame(ours(formula, family, *one, method) for one in sets)
        yield {
            "case": f"{shape}, {family}",
            "method": method,
            "error": own.square.mean() ** 0.5,
            "over mgcv's": (own.square.mean() / peer.square.mean()) ** 0.5,
            "coverage": own.coverage.mean(),
            "mgcv's": peer.coverage.mean(),
            "flagged": own.flagged.sum(),
            "ms": 1e3 * own.seconds.median(),
            "mgcv's ms": 1e3 * peer.seconds.median(),
            "speed": peer.seconds.median() / own.seconds.median(),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--replicates", type=int, default=50)
    parser.add_argument("--methods", nargs="+", default=["ml"])
    parser.add_argument("--same-size", action="store_true")
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fb.FitWarning)
    rows = [row for s in SHAPES for f in FAMILIES for row in compare(s, f, arguments)]
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3f}".format))
