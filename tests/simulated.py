"""Responses from every family, and a model with a random intercept for them."""

import numpy as np
import pandas as pd
from scipy.special import expit

import filbert as fb

TRIALS = 10
METHODS = ("nuts", "nested", "mode", "ml")


def _beta(rng, eta, precision):
    return rng.beta(precision * expit(eta), precision * expit(-eta))


def _negative_binomial(rng, eta, shape):
    return rng.negative_binomial(shape, shape / (shape + np.exp(eta)))


def _tweedie(rng, eta, dispersion, power):
    amounts = rng.poisson(np.exp((2 - power) * eta) / (dispersion * (2 - power)))
    scale = dispersion * (power - 1) * np.exp((power - 1) * eta)
    return rng.gamma(amounts * (2 - power) / (power - 1), scale)


def _inflate(rng, counts, zero):
    return counts * (rng.random(len(counts)) > zero)


# Each family's sampler, and the parameters that it is given.
FAMILIES = {
    "gaussian": (lambda rng, eta, sigma: rng.normal(eta, sigma), {"sigma": 0.5}),
    "lognormal": (lambda rng, eta, sigma: rng.lognormal(eta, sigma), {"sigma": 0.5}),
    "student_t": (
        lambda rng, eta, sigma, df: eta + sigma * rng.standard_t(df, len(eta)),
        {"sigma": 0.5, "df": 4},
    ),
    "binomial": (lambda rng, eta: rng.binomial(1, expit(eta)), {}),
    "beta_binomial": (
        lambda rng, eta, precision: rng.binomial(TRIALS, _beta(rng, eta, precision)),
        {"precision": 5},
    ),
    "beta": (_beta, {"precision": 20}),
    "poisson": (lambda rng, eta: rng.poisson(np.exp(eta)), {}),
    "negative_binomial": (_negative_binomial, {"shape": 2}),
    "gamma": (lambda rng, eta, shape: rng.gamma(shape, np.exp(eta) / shape), {"shape": 3}),
    "tweedie": (_tweedie, {"dispersion": 1.5, "power": 1.5}),
    "zero_inflated_poisson": (
        lambda rng, eta, zero: _inflate(rng, rng.poisson(np.exp(eta)), zero),
        {"zero": 0.3},
    ),
    "zero_inflated_negative_binomial": (
        lambda rng, eta, zero, shape: _inflate(rng, _negative_binomial(rng, eta, shape), zero),
        {"zero": 0.3, "shape": 2},
    ),
}


def respond(family, eta, rng):
    sampler, parameters = FAMILIES[family]
    return sampler(rng, np.asarray(eta), **parameters)


def grouped(family, groups=30, rows=8, sd=0.6, intercept=0.5, slope=0.4):
    rng = np.random.default_rng(1)
    g, x = np.repeat(np.arange(groups), rows), rng.normal(size=groups * rows)
    eta = intercept + slope * x + rng.normal(0, sd, groups)[g]
    return pd.DataFrame({"y": respond(family, eta, rng), "x": x, "g": g})


def model_for(family, data, formula="y ~ x + (1 | g)", **options):
    trials = np.full(len(data), TRIALS) if family == "beta_binomial" else None
    return fb.Model(formula, data, family=family, trials=trials, **options)


def twelve_hyperparameters():
    rng, rows = np.random.default_rng(1), 600
    levels = {"a": 40, "b": 25, "c": 12, "d": 30}
    data = {name: rng.integers(count, size=rows) for name, count in levels.items()}
    eta = 0.5 + sum(rng.normal(0, 0.4, count)[data[name]] for name, count in levels.items())
    data["x"], data["z"] = rng.normal(size=(2, rows))
    eta += (rng.normal(0, 0.3, 40)[data["a"]] + rng.normal(0, 0.2, 25)[data["b"]]) * data["x"]
    data["y"] = respond("negative_binomial", eta, rng)
    formula = "y ~ x + z + (1 + x + z | a) + (1 + x | b) + (1 | c) + (1 | d)"
    return fb.Model(formula, data, family="negative_binomial")
