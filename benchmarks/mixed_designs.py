"""Simulated mixed models, for comparing "ml" with lmerTest and glmmTMB.

A design is fixed by its number, and so is each of its responses. No coefficient but the intercept
has an effect, so every other test is of a true null hypothesis.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

# The formula of each layout. `w` is constant within the levels of g, and `x` and `b` vary there.
FORMULAS = {
    "one factor": "y ~ w + x + (1 | g)",
    "nested": "y ~ w + x + (1 | g) + (1 | inner)",
    "crossed": "y ~ w + x + (1 | g) + (1 | h)",
    "slopes": "y ~ w + x + (x | g)",
    "uncorrelated slopes": "y ~ w + x + (1 | g) + (0 + x | g)",
    "three effects": "y ~ x + b + (x + b | g)",
    "maximal": "y ~ x + b + (x + b | g) + (x | h)",
}
FAMILIES = ("gaussian", "gaussian", "gaussian", "binomial", "poisson", "negative_binomial")
SDS = (0, 0.2, 0.5, 1)


@dataclass(frozen=True)
class MixedDesign:
    number: int
    layout: str
    family: str
    table: pd.DataFrame
    factors: dict[str, np.ndarray]  # of the covariance of each group's (1, x, b)

    @property
    def formula(self):
        return FORMULAS[self.layout]

    def responses(self, count, seed=2):
        """Return a column for each of `count` simulated responses."""
        rng, table = np.random.default_rng([self.number, seed]), self.table
        covariates = np.c_[np.ones(len(table)), table.x, table.b]
        eta = np.full((len(table), count), 0.3)
        for group, factor in self.factors.items():
            levels = table[group].to_numpy()
            noise = rng.normal(size=(levels.max() + 1, len(factor), count))[levels]
            eta += np.einsum("rk,rkc->rc", covariates[:, : len(factor)] @ factor, noise)
        if self.family == "gaussian":
            return rng.normal(eta)
        if self.family == "binomial":
            return rng.binomial(1, expit(eta))
        spread = rng.gamma(2, 0.5, eta.shape) if self.family == "negative_binomial" else 1
        return rng.poisson(np.exp(eta) * spread)

    def data(self):
        return self.table.assign(y=self.responses(1, seed=1)[:, 0])


def covariance_factor(rng, size, correlated=True):
    """A factor of random rank, whose rows have lengths from SDS."""
    factor = rng.normal(size=(size, size)) if correlated else np.eye(size)
    factor[:, rng.integers(1, size + 1) if correlated else size :] = 0
    return factor / np.linalg.norm(factor, axis=1, keepdims=True) * rng.choice(SDS, (size, 1))


def mixed_design(number):
    rng = np.random.default_rng(number)
    layout = list(FORMULAS)[number % len(FORMULAS)]
    family = FAMILIES[number // len(FORMULAS) % len(FAMILIES)]
    groups = rng.choice([6, 8, 12, 20, 40])
    size = rng.choice([6, 12, 20]) * (2 if family == "binomial" else 1)
    sizes = np.full(groups, size) if rng.random() < 0.4 else rng.integers(2, 2 * size, groups)
    g = np.repeat(np.arange(groups), sizes)
    place = np.concatenate([np.arange(count) for count in sizes])
    table = pd.DataFrame({"g": g, "inner": 3 * g + place % 3, "w": g % 2, "b": place // 3 % 2})
    table["h"] = rng.integers(0, rng.choice([5, 10, 20]), len(g))
    table["x"] = rng.normal(rng.choice([0, 1]), 1, len(g)).round(4)
    effects = {"slopes": 2, "uncorrelated slopes": 2, "three effects": 3, "maximal": 3}
    factors = {"g": covariance_factor(rng, effects.get(layout, 1), layout != "uncorrelated slopes")}
    if layout in ("nested", "crossed", "maximal"):
        group = "inner" if layout == "nested" else "h"
        factors[group] = covariance_factor(rng, 2 if layout == "maximal" else 1)
    return MixedDesign(number, layout, family, table, factors)
