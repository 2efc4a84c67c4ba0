"""How often the tree model's 95% intervals cover each outcome's exposure effects.

    python benchmarks/tree_coverage.py [data sets, 200] [names of scenarios]

The tree is that of circulatory diagnoses: 553 outcomes, in 5 true groups unless the scenario says
otherwise. Beside the default intervals it reports the variational ones and, on every fifth data
set, a conditional logistic regression for each outcome (where an estimate exists) and one for all.
"""

import sys

import numpy as np
import pandas as pd
from harness import reference
from tree_data import long_table, simulate_sets, true_effects

import filbert as fb

SCENARIOS = {
    "5,000 pairs": {"sets": 5_000},
    "200,000 pairs": {"sets": 200_000},
    "confounded 5,000": {"sets": 5_000, "confounding": 0.9},
    "confounded 200,000": {"sets": 200_000, "confounding": 0.9},
    "no effect": {"sets": 5_000, "size": 0},
    "1:4 sets": {"sets": 5_000, "controls": 4},
    "no groups": {"sets": 20_000, "scatter": 0.1},
    "slight scatter": {"sets": 200_000, "scatter": 0.03},
}


def regressions(group, count, differences, exposures):
    """Return each group's conditional logistic estimates and standard errors, or NaN."""
    columns = differences.shape[2]
    order = np.argsort(group, kind="stable")
    mean, sd = np.full((2, count, exposures), np.nan)
    for k, z in enumerate(
        np.split(differences[order], np.bincount(group, minlength=count).cumsum()[:-1])
    ):
        coefficients = np.zeros(columns)
        for _ in range(12 if len(z) > columns else 0):
            odds = np.exp(-np.clip(z @ coefficients, -50, 50))
            weighted = z * (odds / (1 + odds.sum(axis=1, keepdims=True)))[..., None]
            average = weighted.sum(axis=1)
            curvature = (
                weighted.reshape(-1, columns).T @ z.reshape(-1, columns) - average.T @ average
            )
            covariance = np.linalg.inv(curvature + 1e-12 * np.eye(columns))
            step = covariance @ average.sum(axis=0)
            coefficients += step
            if np.trace(covariance) > 1e8:  # separated: the curvature has vanished
                break
            if np.abs(step).max() < 1e-4:
                mean[k], sd[k] = coefficients[:exposures], np.sqrt(np.diag(covariance))[:exposures]
                break
    return mean, sd


def variational_effects(fit, ancestors, scale):
    q = fit.variational
    p = q.inclusion[:, None]
    variance = p * (np.einsum("uaa->ua", q.slab_cov) + (1 - p) * q.slab_mean**2)
    return ancestors @ (p * q.slab_mean) / scale, np.sqrt(ancestors @ variance) / scale


def ancestor_matrix(tree, leaves):
    parent = tree.edges.set_index("child").parent.to_dict()
    matrix = np.zeros((len(leaves), len(tree)))
    for row, node in enumerate(leaves):
        while node is not None:
            matrix[row, tree.nodes.get_loc(node)], node = 1, parent.get(node)
    return matrix


def trial(tree, effects, ancestors, seed, sets, size=1, scatter=0, **design):
    """Yield the scores of each method on one data set."""
    rng = np.random.default_rng(seed)
    beta = size * effects + scatter * rng.normal(size=effects.shape)
    leaf, z = simulate_sets(rng, beta, sets, **design)
    fit = fb.TreeModel.from_sets(tree, **long_table(beta, leaf, z)).fit(seed=seed, progress=False)
    table = fit.exposure_effects().unstack().loc[beta.index]
    differences, k = z[:, :1] - z[:, 1:], beta.shape[1]
    scale = np.sqrt(np.mean(differences[..., :k] ** 2, axis=(0, 1)))
    estimates = {
        "filbert": (table["mean"].to_numpy(), table["sd"].to_numpy()),
        "variational": variational_effects(fit, ancestors, scale),
    }
    if seed % 5 == 0:
        estimates["separate"] = regressions(leaf, len(beta), differences, k)
        estimates["pooled"] = regressions(np.zeros_like(leaf), 1, differences, k)
    for method, (mean, sd) in estimates.items():
        error, margin = np.broadcast_arrays(mean - beta.to_numpy(), 1.959964 * sd)
        exists = np.isfinite(error)
        yield {
            "method": method,
            "estimated": exists.mean(),
            "coverage": np.mean(np.abs(error[exists]) <= margin[exists]),
            "width": 2 * margin[exists].mean(),
            "rmse": np.mean(error[exists] ** 2),
        }


def main(data_sets=200, *names):
    source = reference("simulate_pairs")
    edges = pd.read_csv(source.TREE, dtype=str)
    tree, effects = fb.Tree.from_edges(edges), true_effects(edges, source.SHIFTS, 2)
    ancestors = ancestor_matrix(tree, effects.index)
    for name in names or SCENARIOS:
        trials = (
            trial(tree, effects, ancestors, seed, **SCENARIOS[name])
            for seed in range(int(data_sets))
        )
        scores = pd.DataFrame([row for rows in trials for row in rows]).groupby(
            "method", sort=False
        )
        table = scores.mean().assign(coverage_se=scores["coverage"].sem())
        print(f"\n{name}\n{table.assign(rmse=np.sqrt(table.rmse)).round(4)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
