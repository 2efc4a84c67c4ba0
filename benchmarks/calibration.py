"""Simulation-based calibration of the default fit, and of `exact=False` where that is biased.

    python benchmarks/calibration.py [--simulations 1000] [--draws 1000] [--models PATTERN]

It fails if the default's ranks are not uniform, or if those of `exact=False` are.
"""

import argparse
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from calibration_experiments import EXPERIMENTS, binary_pairs, ranks, uniformity
from calibration_of_censoring import CENSORED

LEVEL = 0.01  # for each experiment, after Bonferroni's correction over its quantities


def is_uniform(experiment, simulations, draws, exact):
    found, converged = ranks(experiment, simulations, draws=draws, exact=exact)
    p_values = uniformity(found)
    worst = p_values.idxmin()
    covered = found.apply(lambda column: column.between(0.05, 0.95)).mean()
    print(
        f"| {experiment.__name__} | {exact} | {p_values[worst]:.2g} (`{worst}`) "
        f"| {covered.min():.1%} to {covered.max():.1%} | {1 - converged.mean():.1%} |",
        flush=True,
    )
    return p_values[worst] * len(p_values) > LEVEL


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--models", default="")
    sizes = vars(parser.parse_args())
    pattern = sizes.pop("models")
    chosen = [own for own in EXPERIMENTS + CENSORED if re.search(pattern, own.__name__)]
    print("| Model | `exact` | Smallest p-value | Coverage of 90% intervals | Fits that warn |")
    print("|---|---|---|---|---|")
    passed = [is_uniform(experiment, **sizes, exact=True) for experiment in chosen]
    if binary_pairs in chosen:
        passed.append(not is_uniform(binary_pairs, **sizes, exact=False))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
