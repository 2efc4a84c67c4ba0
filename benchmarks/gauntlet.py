"""The default fit and "nested" on data that do not follow their models, against brute force.

    python benchmarks/gauntlet.py [--seeds 20] [--first 0] [--kinds PATTERN]

`tests/gauntlet.py` has the kinds of model, and says when a fit is right. One that is neither right
nor flagged is silently wrong, and is listed with its faults.
"""

import argparse
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from gauntlet import KINDS, draw, judge

METHODS = ("nuts", "nested")


def verdicts(case):
    kind, seed = case
    model, truth = draw(kind, seed)
    rows = []
    for method in METHODS:
        verdict, reasons = judge(model, truth, method, seed) if truth else ("no truth", [])
        if verdict == "silently wrong":
            print(f"{kind}, seed {seed}, {method}: {'; '.join(reasons)}", flush=True)
        rows.append({"method": method, "kinds": kind.partition(",")[0], "verdict": verdict})
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--kinds", default="")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.seeds)
    cases = [(kind, seed) for seed in seeds for kind in KINDS if re.search(given.kinds, kind)]
    with ProcessPoolExecutor() as pool:
        found = pd.DataFrame([row for rows in pool.map(verdicts, cases) for row in rows])
    for method, rows in found.groupby("method"):
        print(method, pd.crosstab(rows["kinds"], rows["verdict"], margins=True), sep="\n")


if __name__ == "__main__":
    main()
