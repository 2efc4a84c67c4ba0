"""The likelihood of a Gaussian model with one bar, by dense algebra, and its profiles."""

import numpy as np
import pandas as pd
from scipy import optimize, stats

LIMIT_FALL = stats.chi2.ppf(0.95, 1) / 2


def lines(seed, groups=10, rows=6, sds=(1, 0.5), noise=1):
    """Straight lines whose levels and slopes vary by group, independently."""
    rng = np.random.default_rng(seed)
    g, x = np.divmod(np.arange(groups * rows), rows)
    level, slope = (rng.normal(size=(2, groups)) * np.array(sds)[:, None])[:, g]
    y = 1 + level + (0.3 + slope) * x + noise * rng.normal(size=len(g))
    return pd.DataFrame({"y": y, "x": x.astype(float), "g": g})


def log_likelihood(data, sd, slope_sd, correlation, sigma, reml=False):
    """That of `y ~ x + (x | g)` at its best coefficients, where all groups have the same x."""
    y = data.y.to_numpy().reshape(data.g.nunique(), -1)
    x = np.c_[np.ones(y.shape[1]), data.x[: y.shape[1]]]
    cross = correlation * sd * slope_sd
    covariance = x @ [[sd**2, cross], [cross, slope_sd**2]] @ x.T + sigma**2 * np.eye(len(x))
    inverse = np.linalg.inv(covariance)
    information = x.T @ inverse @ x
    residuals = y - x @ np.linalg.solve(information, x.T @ inverse @ y.mean(axis=0))
    value = -len(y) * np.linalg.slogdet(2 * np.pi * covariance)[1]
    value -= np.sum(residuals @ inverse * residuals)
    return (value - reml * np.linalg.slogdet(len(y) * information / (2 * np.pi))[1]) / 2


def highest(data, reml=False, held=None):
    """The maximum, with `held` = (position, value) among the four parameters if it is given."""

    def loss(free):
        values = [abs(free[0]), abs(free[1]), np.sin(free[2]), np.exp(free[3])]
        if held is not None:
            values[held[0]] = held[1]
        return -log_likelihood(data, *values, reml)

    starts = [(1, -1), (1, 1), (3, 0)]
    return -min(optimize.minimize(loss, [sd, 0.3, angle, 0]).fun for sd, angle in starts)
