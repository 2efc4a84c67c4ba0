"""How did a fish stock change? An index of abundance from a simulated trawl survey.

Catches are weights with many exact zeros, and the fish gather in different places each year.

    python examples/survey_index.py
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import k1

import filbert as fb

TRUTH = {"depth": -0.5, "field.sd": 0.8, "field.range": 40, "dispersion": 2, "power": 1.5}
CELL = 4  # km; the sea is 100 km square


def simulate(years, hauls_a_year):
    """Return the hauls, and the true density in every cell of the sea in every year."""
    rng, centres = np.random.default_rng(1), np.arange(CELL / 2, 100, CELL)
    sea = pd.MultiIndex.from_product([range(2011, 2011 + years), centres, centres])
    sea = sea.to_frame(index=False, name=["year", "x", "y"])
    sea = sea.assign(depth=np.sin(sea.x / 9) * np.cos(sea.y / 7), cell_area=CELL**2)

    cells = sea.loc[sea.year == 2011, ["x", "y"]]
    distance = np.sqrt(8) / TRUTH["field.range"] * cdist(cells, cells) + 1e-9
    fields = np.linalg.cholesky(distance * k1(distance)) @ rng.normal(size=(len(cells), years))
    trend = 1 - 0.1 * (sea.year - 2011)
    sea["density"] = np.exp(
        trend + TRUTH["depth"] * sea.depth + TRUTH["field.sd"] * fields.T.ravel()
    )

    hauls = sea.groupby("year").sample(hauls_a_year, random_state=rng).reset_index(drop=True)
    hauls["swept"] = rng.uniform(0.5, 1.5, len(hauls))
    # A Tweedie catch is a Poisson number of schools, each of a gamma weight.
    mean, dispersion, power = hauls.density * hauls.swept, TRUTH["dispersion"], TRUTH["power"]
    schools = rng.poisson(mean ** (2 - power) / (dispersion * (2 - power)))
    scale = dispersion * (power - 1) * mean ** (power - 1)
    return hauls.assign(catch=rng.gamma(schools * (2 - power) / (power - 1), scale)), sea


def build(hauls):
    mesh = fb.Mesh.from_points(hauls[["x", "y"]], max_edge=10)
    field = fb.matern(["x", "y"], mesh=mesh, replicate="year")
    return fb.Model(
        "catch ~ 0 + C(year) + depth", hauls, family="tweedie", exposure="swept", latent=[field]
    )


def index(fit, sea):
    """Each year's total over the sea, summed within each draw, beside the true one."""
    totals = fit.predict(sea, kind="rate", by="year", weights="cell_area")
    return totals.assign(truth=(sea.density * sea.cell_area).groupby(sea.year).sum())


if __name__ == "__main__":
    hauls, sea = simulate(years=4, hauls_a_year=200)
    fit = build(hauls).fit(seed=1)
    print(fit.summary().assign(truth=TRUTH).round(2).to_string())
    print("\nThe total biomass:")
    print(index(fit, sea).round())
