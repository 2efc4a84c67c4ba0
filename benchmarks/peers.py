"""Filbert beside its peers, as a Markdown table.

    python benchmarks/peers.py --r-env ENV --nutpie-python PYTHON --gpboost-python PYTHON
    python benchmarks/peers.py --record times.json "filbert/ml/*" "r/*" --r-env ENV
    python benchmarks/peers.py --record times.json --print

Patterns choose among the measurements that --list names. With --record each one is kept as soon as
it is made, and the table also shows those of earlier runs.
"""

import argparse
import json
import sys
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import peers_ours as ours
import peers_table as table
import peers_theirs as theirs
from harness import in_fresh_process


def peer_measurements(options):
    yield "recorded", theirs.recorded
    for case in table.GRADIENT:
        yield f"tmb/{case}", partial(theirs.in_r, options.r_env, "tmb", case)
    for case in map(table.nutpie_case, table.NUTS):
        yield f"nutpie/{case}", partial(theirs.nutpie, options.nutpie_python, case)
    for case in table.ML:
        yield f"r/{case}", partial(theirs.in_r, options.r_env, "ml", case)
    for case in [*table.GPBOOST_CASES, "genes"]:
        yield f"gpboost/{case}", partial(theirs.gpboost, options.gpboost_python, case)


def own_measurements():
    for case in table.GRADIENT:
        yield f"filbert/gradient/{case}", partial(ours.gradient_time, case)
    for case in [*table.NUTS, "tokyo"]:
        yield f"filbert/nuts/{case}", partial(ours.sampling_rate, case)
    for method, cases in {"nested": table.NESTED, "ml": table.ML}.items():
        for case in cases:
            yield f"filbert/{method}/{case}", partial(ours.fit_time, case, method)
    yield "filbert/batch/genes", ours.batch_time
    for case, measure in {
        "chains": ours.chains_time,
        "batch": ours.batch_time,
        "tree": ours.tree_time,
        "tree_rows": partial(ours.tree_time, building=False),
        "factorisation": ours.factorisation_time,
        "gradient": partial(ours.gradient_time, "lattice"),
    }.items():
        yield f"filbert/threads/{case}", partial(ours.two_threads, measure)
    yield "filbert/scale/lattice", partial(in_fresh_process, ours.large_lattice)
    yield "filbert/scale/crossed", partial(in_fresh_process, ours.large_crossing)


def make_parser():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"], help="what to measure")
    parser.add_argument("--list", action="store_true", help="name the chosen measurements")
    parser.add_argument("--print", action="store_true", help="print the record; measure nothing")
    parser.add_argument("--record", type=Path, help="a JSON file that keeps the measurements")
    parser.add_argument("--r-env", help="a micromamba environment with TMB, lme4 and glmmTMB")
    parser.add_argument("--nutpie-python", help="a Python with PyMC, nutpie and ArviZ")
    parser.add_argument("--gpboost-python", help="a Python with GPBoost and pandas")
    return parser


def measure(chosen, found, record):
    for name, measurement in chosen.items():
        try:
            found[name] = measurement()
        except theirs.MissingPeerError as advice:
            print(f"{name}: skipped; {advice}", file=sys.stderr)
            continue
        print(f"{name}: {found[name]}", file=sys.stderr, flush=True)
        if record:
            record.write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")


def main():
    parser = make_parser()
    options = parser.parse_args()
    chosen = {
        name: measurement
        for name, measurement in [*peer_measurements(options), *own_measurements()]
        if any(fnmatch(name, pattern) for pattern in options.patterns)
    }
    if not chosen:
        parser.error(f"no measurement matches {options.patterns}; see --list")
    if options.list:
        print(*chosen, sep="\n")
        return
    record = options.record
    found = json.loads(record.read_text()) if record and record.exists() else {}
    if not options.print:
        measure(chosen, found, record)
    print(table.markdown(found))


if __name__ == "__main__":
    main()
