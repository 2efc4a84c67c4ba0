"""Models whose results are pinned in `pinned/`: one for each family, and each kind of term.

Their priors and meshes are explicit, so a change of a default does not move the pins.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from simulated import FAMILIES, grouped, model_for, respond

import filbert as fb

DATA = Path(__file__).resolve().parents[1] / "examples" / "data"
WIDE = {"coefficients": fb.Normal(0, 10)}


def intercepts(family):
    return model_for(family, grouped(family), priors=WIDE)


def slopes_table():
    rng, g = np.random.default_rng(3), np.arange(300) % 25
    x, level = rng.normal(size=300), rng.normal(size=25)
    slope = 0.4 * level + rng.normal(0, 0.4, 25)
    return pd.DataFrame({"g": g, "x": x, "y": level[g] + (1 + slope[g]) * x + rng.normal(size=300)})


def slopes():
    return fb.Model("y ~ x + (x | g)", slopes_table(), priors=WIDE | {"g.cor": fb.LKJ(2)})


def crossed_table():
    rng, a, b = np.random.default_rng(4), np.arange(600) % 30, np.arange(600) // 30
    x = rng.normal(size=600)
    eta = 0.5 + 0.3 * x + rng.normal(0, 0.5, 30)[a] + rng.normal(0, 0.3, 20)[b]
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": respond("poisson", eta, rng)})


def crossed():
    return fb.Model("y ~ x + (1 | a) + (1 | b)", crossed_table(), family="poisson", priors=WIDE)


def auckland(term):
    graph = fb.Graph.from_edges(pd.read_csv(DATA / "auckland_edges.csv"))
    areas, latent = pd.read_csv(DATA / "auckland.csv"), [term("area", graph=graph)]
    return fb.Model(
        "deaths ~ 1", areas, family="poisson", exposure="children", latent=latent, priors=WIDE
    )


def series(term):
    rng, t = np.random.default_rng(5), np.arange(240) // 3
    y = np.sin(t / 9) + 0.5 * np.cos(t / 4) + rng.normal(0, 0.4, 240)
    return fb.Model("y ~ 1", {"y": y, "t": t}, latent=[term("t")], priors=WIDE)


def field():
    rng = np.random.default_rng(6)
    x, z = rng.uniform(0, 6, (2, 250))
    y = np.sin(x) * np.cos(z) + rng.normal(0, 0.3, 250)
    side = np.linspace(-3, 9, 21)
    ids = np.arange(21 * 21).reshape(21, 21)
    a, b, c, d = (q.ravel() for q in (ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]))
    vertices = np.stack(np.meshgrid(side, side, indexing="ij"), axis=-1).reshape(-1, 2)
    latent = [fb.matern(["x", "z"], mesh=fb.Mesh(vertices, np.r_[np.c_[a, b, c], np.c_[a, c, d]]))]
    priors = WIDE | {"field.range": fb.LogNormal(1, 0.7)}
    return fb.Model("y ~ 1", {"y": y, "x": x, "z": z}, latent=latent, priors=priors)


def areas_by_years():
    rng = np.random.default_rng(7)
    area, year = np.divmod(np.arange(240), 12)
    y = rng.poisson(20 * np.exp(0.4 * np.sin(area / 3 + year / 4) + rng.normal(0, 0.15, 240)))
    graph = fb.Graph.from_edges([(k, k + 1) for k in range(19)])
    latent = [fb.kron(fb.icar("area", graph=graph), fb.ar1("year"))]
    data = {"y": y, "area": area, "year": year}
    return fb.Model("y ~ 1", data, family="poisson", latent=latent, priors=WIDE)


def relatives():
    rng, animal = np.random.default_rng(8), np.arange(240) % 80
    kinship = np.kron(np.eye(20), 0.5 * np.eye(4) + 0.5)
    y = (np.linalg.cholesky(kinship) @ rng.normal(size=80))[animal] + rng.normal(size=240)
    latent = [fb.known("animal", covariance=kinship, labels=range(80))]
    return fb.Model("y ~ 1", {"y": y, "animal": animal}, latent=latent, priors=WIDE)


CATALOGUE = {
    **{family: partial(intercepts, family) for family in FAMILIES},
    **{term.__name__: partial(auckland, term) for term in (fb.icar, fb.bym2, fb.leroux)},
    **{term.__name__: partial(series, term) for term in (fb.rw1, fb.rw2, fb.ar1)},
    **{make.__name__: make for make in (slopes, crossed, field, areas_by_years, relatives)},
}
