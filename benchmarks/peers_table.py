"""The comparison as a Markdown table. A row appears once both of its sides have been measured."""

import statistics

# Each job's cases, with the least ratio that is aimed at.
GRADIENT = {"nyc": 12, "lattice": 8}
NUTS = dict.fromkeys(
    ["scotland", "germany", "nyc", "tokyo_mixture", "epilepsy", "toenail", "sleepstudy"], 4
)
NESTED = {"scotland": 10, "germany": 10, "nyc": 10, "epilepsy": 10, "insteval": 5, "houses": 5}
ML = dict.fromkeys(["sleepstudy", "cbpp", "epilepsy", "toenail", "insteval"], 2)
THREADS = {
    "chains": ("four chains on nyc", 1.8),
    "batch": ("a batch, each gene", 1.8),
    "tree_rows": ("a tree fit to 4 million pairs", 1.8),
    "tree": ("the same, and building its model", 1.8),
    "factorisation": ("a factorisation of 360,000 cells", 1.4),
    "gradient": ("value and gradient on lattice", 1.4),
}
NUTS_MEAN, CALLBACKS, BATCH = 20, 10_000, 4
SCALE = {"lattice": '`"nested"`, 1 million cells', "crossed": '`"ml"`, 10 million rows'}
SCALE_SECONDS, SCALE_GIB = 300, 8

GPBOOST_CASES = ["epilepsy", "toenail", "insteval"]
HEADER = ["Job", "Case", "Filbert", "Peer", "Its figure", "Ratio", "Target", "Met"]


def figure(value):
    """Three significant digits, without an exponent."""
    return f"{float(f'{value:.3g}'):,.10g}"


def duration(seconds):
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def verdict(met, ours):
    return ("yes" if met else "**no**") + ("" if ours.get("converged", True) else "; the fit warns")


def by_time(job, case, ours, peer, seconds, target):
    ratio = seconds / ours["seconds"]
    sides = [duration(ours["seconds"]), peer, duration(seconds)]
    return [job, case, *sides, figure(ratio), figure(target), verdict(ratio >= target, ours)]


def by_rate(job, case, rate, peer, peer_rate, target):
    ratio = rate / peer_rate
    sides = [f"{figure(rate)} ESS/s", peer, f"{figure(peer_rate)} ESS/s"]
    return [job, case, *sides, figure(ratio), figure(target), verdict(ratio >= target, {})]


def nutpie_case(case):
    """nutpie has one form of the Tokyo model."""
    return case.removesuffix("_mixture")


def gradient_rows(found):
    for case, target in GRADIENT.items():
        if (ours := found.get(f"filbert/gradient/{case}")) and (tmb := found.get(f"tmb/{case}")):
            yield by_time("Value and gradient", case, ours, "TMB", tmb["seconds"], target)


def nuts_rows(found):
    rates = []
    for case, target in NUTS.items():
        sides = found.get(f"filbert/nuts/{case}"), found.get(f"nutpie/{nutpie_case(case)}")
        if all(sides):
            ours, theirs = (side["ess_per_second"] for side in sides)
            rates.append((ours, theirs))
            yield by_rate("NUTS", case, ours, "nutpie", theirs, target)
    if len(rates) == len(NUTS):
        ours, theirs = map(statistics.geometric_mean, zip(*rates, strict=True))
        yield by_rate("NUTS", "geometric mean", ours, "nutpie", theirs, NUTS_MEAN)


def recorded_rows(found):
    if not (record := found.get("recorded")):
        return
    if ours := found.get("filbert/nuts/tokyo"):
        rate, tulpa = ours["ess_per_second"], record["tulpa_ess_per_second"]
        yield by_rate("NUTS, Python callbacks", "tokyo", rate, "tulpa†", tulpa, CALLBACKS)
    for case, target in NESTED.items():
        if ours := found.get(f"filbert/nested/{case}"):
            yield by_time('`"nested"`', case, ours, "R-INLA†", record["inla_seconds"][case], target)


def ml_rows(found):
    for case, target in ML.items():
        ours, in_r = found.get(f"filbert/ml/{case}"), found.get(f"r/{case}")
        gpboost = found.get(f"gpboost/{case}")
        if ours and in_r and (gpboost or case not in GPBOOST_CASES):
            peers = in_r | {"GPBoost": gpboost}
            seconds, fastest = min(
                (peers[name]["seconds"], name)
                for name in ("lme4", "glmmTMB", "GPBoost")
                if peers.get(name)
            )
            yield by_time('`"ml"`', case, ours, fastest, seconds, target)
    if (ours := found.get("filbert/batch/genes")) and (gpboost := found.get("gpboost/genes")):
        yield by_time(
            'Batch `"ml"`, each gene', "genes", ours, "GPBoost", gpboost["seconds"], BATCH
        )


def thread_rows(found):
    for case, (name, target) in THREADS.items():
        if ours := found.get(f"filbert/threads/{case}"):
            two = {"seconds": ours["two"]}
            yield by_time("Two threads", name, two, "one thread", ours["one"], target)


def scale_rows(found):
    for case, name in SCALE.items():
        if ours := found.get(f"filbert/scale/{case}"):
            gib = ours["bytes"] / 2**30
            met = verdict(ours["seconds"] <= SCALE_SECONDS and gib <= SCALE_GIB, ours)
            used = f"{duration(ours['seconds'])}, {gib:.1f} GiB"
            target = f"{SCALE_SECONDS} s, {SCALE_GIB} GiB"
            yield ["Scale, two threads", name, used, "", "", "", target, met]


def markdown(found):
    parts = gradient_rows, nuts_rows, recorded_rows, ml_rows, thread_rows, scale_rows
    rows = [HEADER, ["---"] * len(HEADER), *(row for part in parts for row in part(found))]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if record := found.get("recorded"):
        lines.append(
            f"\n† Not run here: a recorded time, multiplied by {record['scale']:.2f}, which is the "
            f"yardstick's time here\n({record['yardstick']:.3f} s) over its time where the record "
            "was made."
        )
    return "\n".join(lines)
