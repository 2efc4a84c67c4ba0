"""Where and when was the risk raised? A disease map in which each area has its own course.

The areas are Auckland's, and the counts are simulated.

    python examples/space_time_map.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import laplacian

import filbert as fb

TRUTH = {"Intercept": 0, "area.sd": 0.3, "area.mix": 0.7, "year.sd": 0.1, "area:year.sd": 0.1}


def intrinsic_root(adjacency):
    """Maps standard normals to an effect on a connected graph, scaled like `icar` and `rw1`."""
    values, vectors = np.linalg.eigh(laplacian(adjacency))
    root = vectors[:, 1:] / np.sqrt(values[1:])
    return root / np.exp(np.log(np.linalg.norm(root, axis=1)).mean())


def simulate(graph, years):
    rng, areas, mix = np.random.default_rng(1), len(graph), TRUTH["area.mix"]
    space = intrinsic_root(graph.adjacency.toarray().astype(float))
    time = intrinsic_root(np.eye(years, k=1) + np.eye(years, k=-1))
    smooth, rough = space @ rng.normal(size=areas - 1), rng.normal(size=areas)
    log_risk = (
        TRUTH["area.sd"] * (np.sqrt(mix) * smooth + np.sqrt(1 - mix) * rough)[:, None]
        + TRUTH["year.sd"] * time @ rng.normal(size=years - 1)
        + TRUTH["area:year.sd"] * space @ rng.normal(size=(areas - 1, years - 1)) @ time.T
    )
    cells = pd.MultiIndex.from_product([graph.nodes, 2001 + np.arange(years)])
    data = cells.to_frame(index=False, name=["area", "year"])
    data["expected"] = np.repeat(rng.lognormal(2.5, 0.6, areas), years)
    data["true_risk"] = np.exp(log_risk).ravel()
    return data.assign(cases=rng.poisson(data.expected * data.true_risk))


def build(data, graph):
    latent = [
        fb.bym2("area", graph=graph),
        fb.rw1("year"),
        fb.kron(fb.icar("area", graph=graph), fb.rw1("year")),
    ]
    return fb.Model("cases ~ 1", data, family="poisson", exposure="expected", latent=latent)


if __name__ == "__main__":
    graph = fb.Graph.from_edges(pd.read_csv(Path(__file__).parent / "data" / "auckland_edges.csv"))
    data = simulate(graph, years=5)
    fit = build(data, graph).fit(seed=1)
    print(fit.summary().assign(truth=TRUTH).round(2).to_string())

    risks = data.join(fit.predict(kind="rate", above=1.25))
    raised = risks[risks.p_above > 0.95]
    print(f"\nIn {len(raised)} areas and years, the risk is over 1.25 with probability 0.95.")
    print(f"It truly is in {(raised.true_risk > 1.25).sum()} of them. The highest:")
    print(raised.nlargest(5, "mean").round(2).to_string(index=False))
