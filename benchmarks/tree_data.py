"""Simulated trees and matched sets for the tree model's benchmarks."""

import numpy as np
import pandas as pd


def bushy_tree(nodes, children=7):
    """Return the edges of a tree in which every inner node has this many children."""
    child = np.arange(1, nodes)
    return pd.DataFrame({"parent": (child - 1) // children, "child": child})


def true_effects(edges, shifts, exposures):
    """Return each leaf's exposure effects, which sum the `shifts` of its ancestors."""
    parent = dict(zip(edges.child, edges.parent, strict=True))

    def effect(node):
        return shifts.get(node, 0.0) + (effect(parent[node]) if node in parent else 0.0)

    leaves = edges.child[~edges.child.isin(edges.parent)].to_numpy()
    return pd.DataFrame(np.outer(list(map(effect, leaves)), (-0.5) ** np.arange(exposures)), leaves)


def simulate_sets(rng, beta, sets, *, controls=1, covariates=2, confounding=0.5):
    """Return each set's leaf, as a row of `beta`, and its members' columns with the case first.

    A case's difference from a control has a variance of about 1. `confounding` is the correlation
    of the first exposure and the first covariate.
    """
    leaves, exposures = beta.shape
    share = rng.lognormal(size=leaves)
    leaf = rng.choice(leaves, sets, p=share / share.sum())
    z = np.sqrt(0.5) * rng.normal(size=(sets, controls + 1, exposures + covariates))
    z[..., exposures] = confounding * z[..., 0] + np.sqrt(1 - confounding**2) * z[..., exposures]
    theta = (0.3 + 0.05 * rng.normal(size=(leaves, covariates))) * np.sqrt(2 / covariates)
    score = np.einsum("ijk,ik->ij", z, np.hstack([beta, theta])[leaf])
    case, every = np.argmax(score + rng.gumbel(size=score.shape), axis=1), np.arange(sets)
    z[every, 0], z[every, case] = z[every, case], z[every, 0]
    return leaf, z


def long_table(beta, leaf, z):
    """Return the sets as the arguments of `TreeModel.from_sets`."""
    sets, size, columns = z.shape
    exposures = [f"x{k + 1}" for k in range(beta.shape[1])]
    covariates = [f"w{k + 1}" for k in range(columns - len(exposures))]
    data = pd.DataFrame(z.reshape(-1, columns), columns=exposures + covariates).assign(
        outcome=pd.Categorical.from_codes(np.repeat(leaf, size), beta.index),
        stratum=np.repeat(np.arange(sets), size),
        case=np.tile(np.arange(size) == 0, sets),
    )
    roles = {name: name for name in ("outcome", "stratum", "case")}
    return {"data": data, "exposures": exposures, "covariates": covariates, **roles}
