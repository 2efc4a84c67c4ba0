"""Time "ml" against clogit, gls and rma.mv, from a table in memory to the fit, on one thread.

python benchmarks/row_kinds.py [--patience SECONDS] [--only TEXT]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, median_seconds, repeated

import filbert as fb

ROWS = 100_000
UNSTRUCTURED = (
    "gls(severity ~ drug * visit, data, corSymm(form = ~ as.integer(visit) | patient), "
    "varIdent(form = ~ 1 | visit))"
)


def reference_table(name):
    return pd.read_csv(SHARED / "data" / f"{name}.csv")


def matched_sets(size, cases):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
    data["stratum"] = np.arange(ROWS) // size
    score = 0.5 * data.a - 0.3 * data.b + rng.logistic(size=ROWS)
    return data.assign(case=1 * (score.groupby(data.stratum).rank(ascending=False) <= cases))


def trial(rows, visits):
    """Repeated measures whose spread grows, with a tenth of them missing."""
    rng = np.random.default_rng(1)
    patient, time = np.divmod(np.arange(rows * 10 // 9 // visits * visits), visits)
    walks = rng.normal(size=(patient[-1] + 1, visits + 1)).cumsum(axis=1)[:, 1:].ravel()
    data = pd.DataFrame({"patient": patient, "time": time, "drug": patient % 2})
    data["visit"] = "week" + data.time.astype(str)
    data["severity"] = 5 - 0.2 * time * data.drug + walks + rng.normal(size=len(data))
    return data[rng.uniform(size=len(data)) > 0.1]


def studies(rows):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"trial": np.arange(rows) // 4, "latitude": rng.uniform(10, 60, rows)})
    data["se"] = rng.uniform(0.1, 0.6, rows)
    between = rng.normal(0, 0.3, rows)[data.trial]
    return data.assign(log_ratio=between - 0.02 * data.latitude + rng.normal(0, data.se))


def cases():
    """Yield a name, a table, a formula, our options, whether by REML, and the peer's call."""
    for name, data, right in [
        ("infertility", reference_table("infertility"), "spontaneous + induced"),
        ("1 case in 5", matched_sets(5, 1), "a + b + c"),
        ("5 cases in 20", matched_sets(20, 5), "a + b + c"),
    ]:
        options = {"family": "binomial", "strata": "stratum"}
        call = f"clogit(case ~ {right} + strata(stratum), data)"
        yield f"clogit, {name}", data, f"case ~ {right}", options, False, call

    exact = {"priors": {"sigma": 0}}
    formula = "severity ~ drug * visit + (0 + visit | patient)"
    for name, data in [
        ("schizophrenia", reference_table("schizophrenia")),
        ("4 visits", trial(ROWS, 4)),
        ("10 visits", trial(2000, 10)),
    ]:
        yield f"gls, {name}", data, formula, exact, True, UNSTRUCTURED
    options = exact | {"latent": [fb.ar1("time", replicate="patient")]}
    call = "gls(severity ~ drug * time, data, corAR1(form = ~ time | patient))"
    yield "gls, ar1", trial(ROWS, 10), "severity ~ drug * time", options, True, call

    formula = "log_ratio ~ latitude + (1 | trial)"
    for name, data in [
        ("bcg", reference_table("bcg")),
        ("simulated", studies(1000)),
        ("simulated", studies(ROWS)),
    ]:
        call = (
            "rma.mv(log_ratio, se^2, mods = ~ latitude, random = ~ 1 | trial, data = data, "
            f'method = "ML", sparse = {"TRUE" if len(data) > 100 else "FALSE"})'
        )
        yield f"rma.mv, {name}", data, formula, {"se": "se"}, False, call


def time_peer(data, call, patience):
    """Return its seconds and log likelihood, or why there are none."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder) / "data.csv", index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), path, call, "1.5"]
        try:
            done = subprocess.run(command, capture_output=True, timeout=patience, check=True)
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError) as error:
            return "timed out" if isinstance(error, subprocess.TimeoutExpired) else "failed"
    return [float(word) for word in done.stdout.split()]


def time_ours(data, formula, options, reml):
    def fit(_):
        return fb.Model(formula, data, **options).fit("ml", reml=reml, threads=1, progress=False)

    runs = repeated(fit, most=7, patience=1.5)
    return median_seconds(runs), runs[-1][1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", type=float, default=20, help="seconds for each run of R")
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    arguments = parser.parse_args()
    print("| Case | Rows | Filbert (s) | Peer (s) | Ratio | Log likelihood, less the peer's |")
    print("|---|---|---|---|---|---|")
    for name, data, formula, options, reml, call in cases():
        if arguments.only not in name:
            continue
        seconds, fit = time_ours(data, formula, options, reml)
        peer = time_peer(data, call, arguments.patience)
        against = f"{peer} | |"
        if not isinstance(peer, str):
            against = (
                f"{peer[0]:.3g} | {peer[0] / seconds:.1f} | {fit.log_likelihood - peer[1]:.4f}"
            )
        print(f"| {name} | {len(data):,} | {seconds:.3g} | {against} |", flush=True)


if __name__ == "__main__":
    main()
