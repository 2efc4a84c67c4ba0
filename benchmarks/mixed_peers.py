"""Compare "ml" with lmerTest and glmmTMB on 504 simulated mixed models.

    python benchmarks/mixed_peers.py --rscript RSCRIPT --record FILE

R runs only if FILE does not exist; after that its results are read from there. The script fails if
a log likelihood is more than 0.01 below a peer's, or if degrees of freedom differ from lmerTest's
by over 10% without one of the two reasons that it counts. Further responses of each Gaussian design
then show the level of both packages' tests.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from mixed_designs import mixed_design

import filbert as fb

DESIGNS, NULLS = 504, 24
LEVELS = (0.05, 0.01, 0.001)
LOWEST_GAP, DF_TOLERANCE = -0.01, 0.1
# A peer that stopped this far below the maximum has the degrees of freedom of another point.
STOPPED_SHORT = 1e-5


def record_peers(rscript, record):
    jobs = [
        {
            "formula": design.formula,
            "family": design.family,
            "data": design.data().to_dict("list"),
            "nulls": design.responses(NULLS * (design.family == "gaussian")).T.tolist(),
        }
        for design in map(mixed_design, range(DESIGNS))
    ]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "jobs.json").write_text(json.dumps(jobs))
        subprocess.run([rscript, Path(__file__).with_suffix(".R"), path, record], check=True)


def compare_df(fit, peer):
    """Name the way in which a restricted fit's degrees of freedom relate to lmerTest's."""
    ours = fit.contrast({name: {name: 1} for name in fit.covariance()})["df"].to_numpy()
    if np.abs(ours / peer["df"] - 1).max() <= DF_TOLERANCE:
        return "within 10%"
    if len(fit._result.small_sample.step):
        return "a variance at 0 is released"
    if fit.log_likelihood > peer["reml"] + STOPPED_SHORT:
        return "lmerTest is at a lower point"
    return "UNEXPLAINED"


def compare(design, peer, gaps, kinds):
    """Add one design's results, and return its faults."""
    model = fb.Model(design.formula, design.data(), family=design.family)
    fit = model.fit("ml", threads=1, progress=False)
    fits = {"glmmTMB": fit, "lme4": fit}
    faults = []
    if design.family == "gaussian":
        fits["reml"] = model.fit("ml", reml=True, threads=1, progress=False)
        kinds[kind := compare_df(fits["reml"], peer)] += 1
        faults += ["df"] * (kind == "UNEXPLAINED")
    for name, own in fits.items():
        if peer.get(name) is not None:
            gaps.setdefault(name, []).append(gap := own.log_likelihood - peer[name])
            faults += [f"{gap:.3f} against {name}"] * (gap < LOWEST_GAP)
        faults += [note for note in own.diagnostics if "did not converge" in note]
    return faults


def null_p_values(design, peer):
    """Return a row of our p-value and lmerTest's for each test of a true null hypothesis."""
    model = fb.Model(design.formula, design.data(), family=design.family)
    options = {"reml": True, "intervals": False, "threads": 1, "progress": False}
    ours = model.fit_many(design.responses(NULLS), "ml", **options).table["p_value"]
    theirs = np.ravel([p or [np.nan] * 2 for p in peer["p_values"]]).astype(float)
    return np.c_[ours.to_numpy().reshape(NULLS, -1)[:, 1:3].ravel(), theirs]


def print_levels(tests):
    print("\n| Groups | Tests |", *(f"p < {level}: ours, lmerTest's |" for level in LEVELS))
    print("|---" * (2 + len(LEVELS)) + "|")
    for name, parts in sorted(tests.items()):
        pairs = np.concatenate(parts)
        rates = ("{:.2%}, {:.2%} |".format(*(pairs < level).mean(axis=0)) for level in LEVELS)
        print(f"| {name} | {len(pairs):,} |", *rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--record", type=Path, required=True)
    options = parser.parse_args()
    if not options.record.exists():
        record_peers(options.rscript, options.record)

    warnings.simplefilter("ignore", fb.FitWarning)
    gaps, kinds, tests, failed = {}, Counter(), {}, 0
    for number, line in enumerate(options.record.read_text().splitlines()):
        design, peer = mixed_design(number), json.loads(line)
        if design.family == "gaussian":
            groups = "6 or 8" if design.table.g.nunique() <= 8 else "12 to 40"
            tests.setdefault(groups, []).append(null_p_values(design, peer))
        try:
            faults = compare(design, peer, gaps, kinds)
        except fb.FitError as error:
            faults = [str(error)]
        if faults:
            failed += 1
            print(f"Design {number} ({design.layout}, {design.family}):", "; ".join(faults))

    print("| Peer | Fits | Lowest gap | Over 0.01 below | Over 0.01 above |\n|---|---|---|---|---|")
    for name, found in gaps.items():
        values, label = np.array(found), "lme4, REML" if name == "reml" else name
        below, above = (values < LOWEST_GAP).sum(), (values > -LOWEST_GAP).sum()
        print(f"| {label} | {len(values)} | {values.min():.4f} | {below} | {above} |")
    print("\n| Degrees of freedom | Fits |\n|---|---|")
    for kind, count in kinds.most_common():
        print(f"| {kind} | {count} |")
    print_levels(tests)
    return failed


if __name__ == "__main__":
    sys.exit(bool(main()))
