"""Fields: the cost of each kind, the coverage of an anisotropy, and a point pattern's integral.

OMP_NUM_THREADS=1 python benchmarks/fields.py
"""

import time
import warnings

import numpy as np
import pandas as pd
import shapely
from scipy.special import k1

import filbert as fb

XY = ["x", "y"]
LAND = shapely.union(shapely.box(4.8, -5, 5.2, 8), shapely.Point(8, 3).buffer(0.8))


def processor_seconds(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def survey(seed, rows, ratio, angle):
    """A field with an sd of 1 and a range of 4, drawn from its dense covariance, and noise."""
    rng, turn = np.random.default_rng(seed), np.radians(angle)
    points = rng.uniform(0, 10, (rows, 2))
    points = points[~shapely.contains_xy(LAND, *points.T)]
    axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    round_ = points @ axes * [ratio**-0.5, ratio**0.5]
    scaled = np.sqrt(8) / 4 * np.linalg.norm(round_[:, None] - round_, axis=2) + 1e-9
    field = np.linalg.cholesky(scaled * k1(scaled)) @ rng.normal(size=len(points))
    return pd.DataFrame(points, columns=XY).assign(z=field + rng.normal(0, 0.3, len(points)))


def costs():
    data = survey(1, 600, 2, 30)
    kinds = {
        "plain": {},
        "barrier": {"barrier": LAND},
        "anisotropic": {"anisotropic": True},
        "sphere": {"sphere": True},
    }
    fb.Mesh.from_points(data[XY], barrier=LAND)  # the imports
    print("| Field | Vertices | Model | ml | nested | nuts |\n|---|---|---|---|---|---|")
    for name, options in kinds.items():
        field = fb.matern(XY, **options)
        built, model = processor_seconds(fb.Model, "z ~ 1", data, latent=field)
        runs = [processor_seconds(model.fit, m, seed=1) for m in ("ml", "nested", "nuts")]
        seconds = " | ".join(f"{value:.2f}" for value in (built, *(run[0] for run in runs)))
        print(f"| {name} | {len(runs[0][1].effects('field')):,} | {seconds} |")


def coverage(sets=100, ratio=2.5):
    held = []
    for seed in range(sets):
        angle = 180 * seed / sets
        field = fb.matern(XY, anisotropic=True)
        model = fb.Model("z ~ 1", survey(seed, 300, ratio, angle), latent=field)
        for method in ("ml", "nested"):
            table = model.fit(method, seed=1).summary()
            nearest = angle + 180 * round((table.loc["field.angle", "mean"] - angle) / 180)
            truth = pd.Series({"field.range": 4, "field.ratio": ratio, "field.angle": nearest})
            rows = table.loc[truth.index]
            held.append(truth.between(rows["q2.5"], rows["q97.5"]).rename(method))
    print(pd.DataFrame(held).groupby(level=0).mean())


def integral():
    """The cells' sum of a fitted intensity, beside that of a million pixels."""
    rng = np.random.default_rng(1)
    parents = rng.uniform(0, 10, (40, 2))
    points = np.repeat(parents, 80, axis=0) + rng.normal(0, 0.3, (3200, 2))
    points = pd.DataFrame(points[((points > 0) & (points < 10)).all(axis=1)], columns=XY)
    window = shapely.box(0, 0, 10, 10)
    model = fb.Model.from_points(points, XY, window=window, latent=fb.matern(XY))
    fit = model.fit("ml", draws=2)
    x, y = np.meshgrid(*[np.arange(0.005, 10, 0.01)] * 2)
    fine = fit.predict({"x": x.ravel(), "y": y.ravel()}, "rate")["mean"].sum() * 0.01**2
    error = fit.predict()["mean"].sum() / fine - 1
    print(f"The cells' integral is off by {error:.3%}, with\n{fit.summary()['mean']}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", fb.FitWarning)
    costs()
    coverage()
    integral()
