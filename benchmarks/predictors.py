"""Models with several predictors or responses, beside glmmTMB, ordinal and nutpie, on one thread.

    python benchmarks/predictors.py [--nutpie PYTHON] [--cases PATTERN]

R needs glmmTMB, ordinal and jsonlite. PYTHON is an interpreter that has PyMC, nutpie and ArviZ;
without it those columns stay empty. Times are CPU seconds. Filbert's and R's include reading the
formula, and nutpie's leave out its compilation.
"""

import argparse
import json
import pickle
import re
import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from formulaic import model_matrix
from harness import PEERS, SHARED
from joint_studies import two_diseases

import filbert as fb

HERE = Path(__file__).resolve().parent
COUNTS = "count ~ spp + mined + (1 | site)"
CASES = {
    "zeros and shape": (
        "salamanders",
        "zero_inflated_negative_binomial",
        [COUNTS, "zero ~ mined", "shape ~ cover"],
    ),
    "hurdle counts": (
        "salamanders",
        "hurdle_negative_binomial",
        [COUNTS, "zero ~ mined + (1 | site)"],
    ),
    "linear variance": ("salamanders", "negative_binomial_1", [COUNTS]),
    "hurdle amounts": (
        "cod",
        "hurdle_gamma",
        ["density ~ log(depth) + (1 | year)", "zero ~ log(depth) + (1 | year)"],
    ),
    "growing noise": (
        "sleepstudy",
        "gaussian",
        ["reaction ~ days + (1 + days | subject)", "sigma ~ days"],
    ),
    "ratings": ("wine", "ordinal", ["rating ~ temp + contact + (1 | judge)"]),
    "noise by subject": (
        "sleepstudy",
        "gaussian",
        ["reaction ~ days + (1 | subject)", "sigma ~ days + (1 | subject)"],
    ),
}
BAR = re.compile(r" \+ \(1( \+ \w+)? \| (\w+)\)")


def cpu_seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def our_maximum(build):
    runs = [cpu_seconds(lambda: build().fit("ml", threads=1)) for _ in range(7)]
    return statistics.median(seconds for seconds, _ in runs), runs[0][1].log_likelihood


def our_rate(build):
    """The least bulk ESS over the CPU time, as the median of five seeds."""
    rates = []
    for seed in range(1, 6):
        seconds, fit = cpu_seconds(lambda seed=seed: build().fit(seed=seed, threads=1))
        rates.append(fit.summary()["ess_bulk"].min() / seconds if fit.converged else 0)
    return statistics.median(rates)


def their_maximum(path, family, formulas):
    job = json.dumps({"data": str(path), "family": family, "formulas": formulas})
    command = ["Rscript", HERE / "predictors_peers.R", job]
    return json.loads(subprocess.check_output(command))


def peer_job(model, data, formulas):
    """The same model for PyMC, with the columns made orthogonal as our prior has them."""
    priors, predictors = model.priors, {}
    for position, formula in enumerate(formulas):
        left, right = formula.split(" ~ ")
        prefix = f"{left}." if position else ""
        fixed = model_matrix(BAR.sub("", f"1 + {right}"), data)
        ordinal = model.family.name == "ordinal"
        own = [priors[prefix + name] for name in fixed.columns[ordinal:]]
        columns = fixed.to_numpy()
        basis, root = np.linalg.qr(columns)
        last = np.sqrt(len(data)) / abs(root[-1, -1])
        predictor = {"basis": basis * np.sqrt(len(data)), "width": own[-1].sd / last}
        predictor["level"] = 0 if ordinal else np.mean(columns @ [prior.mean for prior in own])
        predictor["to_coefficients"] = np.linalg.inv(root) * np.sqrt(len(data))
        if bar := BAR.search(f"1 + {right}"):
            slope = data[bar[1][3:]].to_numpy(float) if bar[1] else None
            predictor["bar"] = pd.factorize(data[bar[2]])[0], slope
        predictors[left if position else "eta"] = predictor
    y = data[formulas[0].split(" ~ ")[0]].to_numpy()
    return {"family": model.family.name, "y": y, "predictors": predictors}


def their_rate(python, job):
    if python is None:
        return np.nan
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(pickle.dumps(job))
        command = [python, HERE / "predictors_nutpie.py", PEERS, file.name]
        return float(subprocess.check_output(command).split()[-1])


def report(name, build, theirs, job, python):
    seconds, height = our_maximum(build)
    ours, peer = our_rate(build), their_rate(python, job)
    ml = "| | |"
    if theirs:
        ratio = theirs["seconds"] / seconds
        ml = f"{theirs['seconds'] * 1e3:.0f} | {ratio:.0f} | {height - theirs['height']:+.0e} |"
    print(
        f"| {name} | {seconds * 1e3:.1f} | {ml} {ours:,.0f} | {peer:,.0f} | {ours / peer:.0f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nutpie")
    parser.add_argument("--cases", default="")
    given = parser.parse_args()
    warnings.simplefilter("ignore", fb.FitWarning)
    print(
        '| Model | "ml", ms | R, ms | Ratio | Log likelihood above R\'s | ESS/s | nutpie | Ratio |'
    )
    print("|---|---|---|---|---|---|---|---|")
    for name, (table, family, formulas) in CASES.items():
        if not re.search(given.cases, name):
            continue
        path = SHARED / "data" / f"{table}.csv"
        data = pd.read_csv(path)

        def build(formulas=formulas, data=data, family=family):
            return fb.Model(formulas, data, family=family)

        # glmmTMB's formula for the dispersion takes no bars.
        theirs = None if name == "noise by subject" else their_maximum(path, family, formulas)
        report(name, build, theirs, peer_job(build(), data, formulas), given.nutpie)
    if re.search(given.cases, "two diseases"):
        study = two_diseases(np.random.default_rng(1))
        job = {"family": "two diseases", "table": study.tables[0].to_dict("list")}
        report("two diseases", study.build, None, job, given.nutpie)


if __name__ == "__main__":
    main()
