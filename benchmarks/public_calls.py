"""The time of each public call on one thread, at a small size, a large one and ten times that.

    python benchmarks/public_calls.py [--rows 300 5000 50000] [--groups families terms ...]

There are ten rows for each group, area or time. `Growth` is the exponent between the last two
sizes: 1 is linear, and a sparse factor on a plane needs 1.5.
"""

import argparse
import io
import math
import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from harness import median_seconds, repeated
from matplotlib import pyplot
from simulated import RESPONSES, Study
from tree_data import bushy_tree, simulate_sets, true_effects

import filbert as fb

SUSPECT_GROWTH = 1.2
METHODS = ["nuts", "nested", "mode", "ml"]


def fitted(make_model, method="nested", **options):
    fit = make_model().fit(method, seed=1, progress=False, **options)
    fit.summary()
    return fit


def drawn(plot):
    figure = plot()
    figure.savefig(io.BytesIO())
    pyplot.close(figure)


def families(study, _folder):
    links = {link: fb.Family("binomial", link=link) for link in ("probit", "cloglog")}
    for name, family in ({name: name for name in RESPONSES} | links).items():
        yield f"{name}, nested", partial(fitted, study.model(family=family))


def terms(study, _folder):
    graph, identity = study.graph, sp.eye_array(study.cells)
    mixture = fb.Mixture([identity, study.laplacian], np.exp)
    own = {"init": {"ridge": 0.0, "smooth": 0.0}, "log_prior": lambda theta: -theta @ theta / 8}

    def precision(theta):
        return np.exp(theta[0]) * identity + np.exp(theta[1]) * study.laplacian

    yield "(1 + x \\| g), nested", partial(fitted, study.model("y ~ x + (1 + x | cell)"))
    for name, term in {
        **{make.__name__: make("cell") for make in (fb.iid, fb.rw1, fb.rw2, fb.ar1)},
        **{make.__name__: make("cell", graph) for make in (fb.icar, fb.bym2, fb.leroux)},
        "matern": fb.matern(["east", "north"]),
        "kron(icar, ar1)": fb.kron(fb.icar("cell", graph), fb.ar1("year")),
        "icar, replicate=": fb.icar("cell", graph, replicate="year"),
        "icar, by=": fb.icar("cell", graph, by="x"),
        "known": fb.known("cell", precision=precision([0, 0]), labels=range(study.cells)),
        "gmrf": fb.gmrf("cell", precision=precision, **own),
        "gmrf, Mixture": fb.gmrf("cell", precision=mixture, **own),
    }.items():
        yield f"{name}, nested", partial(fitted, study.model("y ~ x", latent=[term]))


def methods(study, _folder):
    make_model = study.model()
    yield "Model", make_model
    for method in METHODS:
        yield f"fit, {method}", partial(fitted, make_model, method)
    yield "fit, ml, reml=True", partial(fitted, make_model, "ml", reml=True)
    responses = study.rng.poisson(np.exp(study.eta)[:, None], (len(study.eta), 10))
    yield "fit_many, ml, 10 responses", lambda: make_model().fit_many(responses, "ml").table


def results(study, folder):
    fit, path = fitted(study.model(), "nuts"), folder / "fit.filbert"
    yield "effects", partial(fit.effects, "cell")
    yield "predict", partial(fit.predict, study.data)
    yield "predict, by=", partial(fit.predict, study.data, by="year")
    yield "predict_draws, 100 draws", partial(fit.predict_draws, study.data, draws=100, seed=1)
    yield "loo", fit.loo
    yield "residuals", partial(fit.residuals, seed=1)
    yield "to_arviz", fit.to_arviz
    yield "plot", partial(drawn, fit.plot)
    yield "save", partial(fit.save, path)
    yield "load", partial(fb.load, path)


def geometry(study, folder):
    study.write_graph(path := folder / "lattice.graph")
    yield "Graph.read", partial(fb.Graph.read, path)
    yield "Graph.from_edges", partial(fb.Graph.from_edges, study.edges)
    yield "Graph.from_adjacency", partial(fb.Graph.from_adjacency, study.adjacency)
    yield "Mesh.from_points", partial(fb.Mesh.from_points, study.data[["east", "north"]])


def trees(study, folder):
    edges = bushy_tree(study.cells // 10 + 8)
    beta = true_effects(edges, {0: 0.1, 3: 0.3}, 2)
    leaf, members = simulate_sets(study.rng, beta, len(study.data))
    x, w = np.hsplit(members[:, 0] - members[:, 1], 2)
    outcome = beta.index[leaf]

    def tree_fit():
        return fb.TreeModel(fb.Tree.from_edges(edges), outcome, x, w).fit(seed=1, progress=False)

    fit = tree_fit()
    yield "TreeModel.fit", tree_fit
    yield "tree summary", fit.summary
    yield "tree predict", partial(fit.predict, outcome, x, w)
    yield "tree plot", partial(drawn, fit.plot)
    yield "tree save", partial(fit.save, folder / "tree.filbert")


GROUPS = {group.__name__: group for group in (families, terms, methods, results, geometry, trees)}


def seconds_for(call):
    """Quick calls are repeated, since the first may load a library."""
    return median_seconds(repeated(lambda _: call(), most=3, patience=0.3))


def report(group, sizes):
    times = {}
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            for name, call in group(Study(rows), Path(folder)):
                times.setdefault(name, []).append(seconds_for(call))
    for name, row in times.items():
        growth = math.log(row[-1] / row[-2], sizes[-1] / sizes[-2])
        flag = "**" if growth > SUSPECT_GROWTH else ""
        cells = [name, *(f"{1000 * seconds:,.1f}" for seconds in row), f"{flag}{growth:.2f}{flag}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs=3, default=[300, 5_000, 50_000])
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    warnings.simplefilter("ignore", fb.FitWarning)  # few of the models are the true one
    print("| Call |", *(f"{rows:,} rows (ms) |" for rows in options.rows), "Growth |")
    print("|---|---|---|---|---|")
    for group in options.groups:
        report(GROUPS[group], options.rows)
    importing = partial(subprocess.check_call, [sys.executable, "-c", "import filbert"])
    print(f"\nStarting Python and importing Filbert takes {seconds_for(importing):.2f} s.")


if __name__ == "__main__":
    main()
