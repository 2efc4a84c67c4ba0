"""Small simulated models that the tests of fits, plots and batches share."""

import numpy as np
import pandas as pd

import filbert as fb

METHODS = ["nuts", "nested", "mode", "ml"]


def quick(method):
    """Options that keep a fit short, yet long enough to converge."""
    return {"seed": 1, "draws": 600} if method == "nuts" else {"seed": 1}


def clinics(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "arm": np.array(["a", "b", "c"])[rng.integers(3, size=rows)],
            "clinic": [f"c{k:02}" for k in np.arange(rows) % 12],
        },
        index=pd.RangeIndex(100, 100 + rows),
    )
    table["eta"] = 1.5 + 0.3 * table.x + rng.normal(0, 0.5, 12)[np.arange(rows) % 12]
    table["y"] = rng.poisson(np.exp(table.eta))
    return table


def clinic_model(table=None, formula="y ~ x + arm + (1 | clinic)", **options):
    return fb.Model(
        formula, clinics() if table is None else table, **{"family": "poisson"} | options
    )


def clinic_counts(count, seed=1):
    """A table of responses for `clinics()`, some with missing values."""
    table, rng = clinics(), np.random.default_rng(seed)
    counts = rng.poisson(np.exp(table.eta.to_numpy()[:, None] + rng.normal(0, 0.3, count)))
    counts = np.where(rng.random(counts.shape) < 0.05, np.nan, counts)
    return pd.DataFrame(counts, table.index, [f"g{k}" for k in range(count)])


def many_terms_model(rows=900):
    """A Gaussian model with a term of each kind that is drawn differently, and its table."""
    rng = np.random.default_rng(2)
    table = pd.DataFrame(
        {
            "east": rng.uniform(0, 3, rows),
            "north": rng.uniform(0, 3, rows),
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(60, size=rows), "D"),
            "year": rng.integers(2015, 2020, rows),
            "group": rng.integers(40, size=rows),
            "area": rng.integers(9, size=rows),
            "x": rng.normal(size=rows),
        }
    )
    table["y"] = (
        np.sin(2 * table.east) * np.cos(2 * table.north)
        + np.sin(table.day.dt.day_of_year / 8)
        + (table.area % 3) * (0.5 + 0.2 * (table.year - 2017))
        + rng.normal(0, 0.5, 40)[table.group]
        + rng.normal(1, 0.3, 40)[table.group] * table.x
        + rng.normal(0, 0.3, rows)
    )
    edges = [(k, k + 3) for k in range(6)] + [(k, k + 1) for k in range(9) if k % 3 < 2]
    graph = fb.Graph.from_edges(edges)
    latent = [
        fb.matern(["east", "north"], fb.Mesh.from_points(table[["east", "north"]], 0.4, 0.2)),
        fb.rw2("day"),
        fb.bym2("area", graph=graph),
        fb.kron(fb.icar("area", graph=graph), fb.ar1("year")),
    ]
    return fb.Model("y ~ x + (1 + x | group)", table, latent=latent), table
