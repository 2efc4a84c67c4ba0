"""Posteriors by brute force on a grid, and the comparison of a fit with one."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp
from simulated import grouped

import filbert as fb


@dataclass
class Posterior:
    """A model, its evidence, and `mean` and `sd` by parameter, with quantiles where known."""

    model: fb.Model
    log_evidence: float
    summary: pd.DataFrame

    def check(self, fit, tolerance, evidence):
        """Errors are in posterior sds. The tails get three times the tolerance."""
        first_effect = fit.effects("g").iloc[:1].set_axis(["g.effect"])
        found = pd.concat([fit.summary(), first_effect]).loc[self.summary.index]
        errors = (found[self.summary.columns] - self.summary).div(self.summary["sd"], axis=0).abs()
        assert errors[["mean", "sd", "q50"]].max(axis=None) < tolerance, errors
        assert errors[["q2.5", "q97.5"]].max(axis=None) < 3 * tolerance, errors
        assert fit.log_evidence == pytest.approx(self.log_evidence, abs=evidence)


def moments(masses, means, variances=0):
    mean = (masses * means).sum()
    return {"mean": mean, "sd": np.sqrt((masses * (variances + (means - mean) ** 2)).sum())}


def marginal(masses, values):
    passed = np.cumsum(masses) - masses / 2
    quantiles = {f"q{level}": np.interp(level / 100, passed, values) for level in (2.5, 50, 97.5)}
    return moments(masses, values) | quantiles


def on_grid(model, log_density, axes, conditionals=None):
    """Integrate a density over two axes, each an even grid and the parameter's values on it.

    `conditionals` holds the mean and variance of other quantities at each point.
    """
    (first, first_grid, first_values), (second, second_grid, second_values) = axes
    total = logsumexp(log_density)
    masses = np.exp(log_density - total)
    assert masses[1:-1, :-1].sum() > 1 - 1e-3, "the grid cuts the posterior off"
    rows = {
        first: marginal(masses.sum(axis=1), first_values),
        second: marginal(masses.sum(axis=0), second_values),
    }
    rows |= {name: moments(masses, *given) for name, given in (conditionals or {}).items()}
    cell = np.diff(first_grid)[0] * np.diff(second_grid)[0]
    return Posterior(model, total + np.log(cell), pd.DataFrame(rows).T)


def random_intercept(family, data, likelihood):
    """The true posterior of `y ~ (1 | g)`: each group's effect is integrated on a third axis."""
    priors = {"Intercept": fb.Normal(0, 2), "g.sd": fb.HalfNormal(2)}
    model = fb.Model("y ~ (1 | g)", data, family=family, priors=priors)
    intercepts, sds = np.linspace(-3, 2, 81), np.arange(0.025, 6, 0.05)
    normals = np.linspace(-6, 6, 101)
    effects = sds[:, None] * normals
    eta = intercepts[:, None, None] + effects
    by_value = {y: likelihood(eta).pmf(y) for y in data.y.unique()}
    weights = stats.norm.pdf(normals) * np.diff(normals)[0]

    def joint(responses):
        return weights * np.prod([by_value[y] for y in responses], axis=0)

    patterns = data.groupby("g").y.apply(lambda y: tuple(sorted(y)))
    log_density = stats.norm(0, 2).logpdf(intercepts)[:, None] + stats.halfnorm(0, 2).logpdf(sds)
    for responses, count in patterns.value_counts().items():
        log_density += count * np.log(joint(responses).sum(axis=2))

    first = joint(patterns.iloc[0])
    mean, square = ((first * effects**power).sum(axis=2) / first.sum(axis=2) for power in (1, 2))
    axes = [("Intercept", intercepts, intercepts), ("g.sd", sds, sds)]
    return on_grid(model, log_density, axes, {"g.effect": (mean, square - mean**2)})


@cache
def binary_pairs():
    data = grouped("binomial", groups=100, rows=2, sd=2, intercept=-0.5, slope=0)
    return random_intercept("binomial", data, lambda eta: stats.bernoulli(expit(eta)))


@cache
def sparse_counts():
    data = grouped("poisson", groups=60, rows=1, sd=1.2, intercept=-0.7, slope=0)
    return random_intercept("poisson", data, lambda eta: stats.poisson(np.exp(eta)))


@cache
def ample_counts():
    """Groups with so many events that the guide is nearly exact, and theta and z move as one."""
    data = grouped("poisson", groups=12, rows=8, sd=0.4, intercept=0.5, slope=0)
    return random_intercept("poisson", data, lambda eta: stats.poisson(np.exp(eta)))


@cache
def one_way(sd, groups=8, rows=5):
    """A balanced Gaussian layout, whose covariance has three eigenvalues in closed form."""
    data = grouped("gaussian", groups, rows, sd, slope=0)
    priors = {"Intercept": fb.Normal(0, 2), "g.sd": fb.HalfNormal(1), "sigma": fb.Exponential(1)}
    model = fb.Model("y ~ (1 | g)", data, priors=priors)
    log_sds, log_sigmas = np.linspace(-11, 2, 500), np.linspace(-2, 0.5, 200)
    tau, sigma = np.exp(log_sds)[:, None], np.exp(log_sigmas)
    means = data.groupby("g").y.mean().to_numpy()
    between = sigma**2 + rows * tau**2
    overall = between + 4 * len(data)
    log_density = stats.halfnorm.logpdf(tau) - sigma + np.log(tau * sigma)
    for variance, count, squares in [
        (sigma**2, len(data) - groups, ((data.y - means[data.g]) ** 2).sum()),
        (between, groups - 1, rows * groups * means.var()),
        (overall, 1, len(data) * means.mean() ** 2),
    ]:
        log_density -= 0.5 * (count * np.log(2 * np.pi * variance) + squares / variance)

    level, level_variance = 4 * data.y.sum() / overall, 4 * between / overall
    shrink = rows * tau**2 / between
    effect = shrink * (means[0] - level), (1 - shrink) * tau**2 + shrink**2 * level_variance
    axes = [("g.sd", log_sds, tau.ravel()), ("sigma", log_sigmas, sigma)]
    conditionals = {"Intercept": (level, level_variance), "g.effect": effect}
    return on_grid(model, log_density, axes, conditionals)


def laplace_posterior(model):
    """The integral of a model's own `log_density` over its one hyperparameter, `g.sd`."""
    thetas = np.linspace(-9, 3, 400)
    log_density = np.array([model.log_density([theta])[0] for theta in thetas])
    total = logsumexp(log_density)
    summary = pd.DataFrame({"g.sd": marginal(np.exp(log_density - total), np.exp(thetas))}).T
    return Posterior(model, total + np.log(np.diff(thetas)[0]), summary)
