"""Terms: one gradient of a space-time map, and the time to build the heavier terms.

OMP_NUM_THREADS=1 python benchmarks/terms.py
"""

import numpy as np
import pandas as pd
from harness import reference, timed

import filbert as fb

cases = reference("cases")


def space_time(graph, years=20):
    """Counts with `bym2` over areas, `rw1` over years, and the interaction of `icar` and `rw1`."""
    rng = np.random.default_rng(1)
    cells = pd.MultiIndex.from_product([graph.nodes, range(years)], names=["area", "year"])
    risk = rng.normal(0, 0.3, (len(graph), 1)) + rng.normal(0, 0.05, (len(graph), years)).cumsum(1)
    data = cells.to_frame(index=False).assign(cases=rng.poisson(10 * np.exp(risk.ravel())))
    year = fb.rw1("year")
    latent = [fb.bym2("area", graph), year, fb.kron(fb.icar("area", graph), year)]
    return fb.Model("cases ~ 1", data, family="poisson", latent=latent)


def pedigree(size, generation=500):
    """Additive relationships, in a random order, of animals with parents one generation back."""
    rng, kinship = np.random.default_rng(1), np.eye(size)
    for child in range(generation, size):
        parents = (child // generation - 1) * generation + rng.choice(generation, 2, replace=False)
        kinship[child, :child] = kinship[:child, child] = kinship[parents, :child].mean(axis=0)
        kinship[child, child] = 1 + kinship[*parents] / 2
    order = rng.permutation(size)
    return kinship[np.ix_(order, order)]


def animal_model(kinship):
    size = len(kinship)
    data = {"y": np.random.default_rng(1).normal(size=size), "animal": np.arange(size)}
    return fb.Model("y ~ 1", data, latent=[fb.known("animal", covariance=kinship)])


def report(name, make, argument):
    building, model = timed(make, argument)
    thetas = np.random.default_rng(1).normal(-1, 0.05, (4, len(model.hyper_names)))
    first, *later = (timed(model.log_density, theta)[0] for theta in thetas)
    print(f"| {name} | {building:.2f} | {first:.3f} | {np.median(later):.3f} |", flush=True)


def main():
    counties = fb.Graph.from_edges(
        cases.table("counties_edges", dtype=str), nodes=cases.table("counties", dtype=str).fips
    )
    print("| Model | Build (s) | First log_density (s) | Later ones (s) |\n|---|---|---|---|")
    report("544 districts by 20 years", space_time, fb.Graph.read(cases.DATA / "germany.graph"))
    report("3,107 counties by 20 years", space_time, counties)
    report("Dense kinship of 5,000 animals", animal_model, pedigree(5000))

    sites = cases.table("houses")[["x", "y"]].to_numpy()
    seconds, mesh = timed(fb.Mesh.from_points, sites)
    print(f"\nDefault mesh of {len(sites):,} houses: {seconds:.2f} s, {mesh}")
    grid = np.random.default_rng(1).uniform(sites.min(axis=0), sites.max(axis=0), (250_000, 2))
    print(f"Locating {len(grid):,} points on it: {timed(mesh.contains, grid)[0]:.3f} s")


if __name__ == "__main__":
    main()
