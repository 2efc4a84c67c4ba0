"""The families that have parameters or levels, from SciPy's distributions.

Each takes eta and then its parameters on their natural scales, and broadcasts.
"""

import numpy as np
from scipy import special, stats

TRIALS = 12
CUT_DISTRIBUTIONS = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


class Plain:
    def __init__(self, distribution):
        self.distribution = distribution
        self.log_density = getattr(distribution, "logpmf", None) or distribution.logpdf
        self.cdf, self.mean = distribution.cdf, distribution.mean

    def draw(self, rng):
        return self.distribution.rvs(random_state=rng)


class Zeros:
    """0 with the probability `zero`, and otherwise `rest`, from which a hurdle takes its zeros."""

    def __init__(self, zero, rest, *, hurdle):
        self.zero, self.rest = zero, rest
        self.taken = rest.cdf(0) if hurdle else 0
        self.scale = (1 - zero) / (rest.distribution.sf(0) if hurdle else 1)

    def log_density(self, y):
        at_zero = self.zero + self.scale * (self.rest.cdf(0) - self.taken)
        above = np.log(self.scale) + self.rest.log_density(np.where(y > 0, y, 1))
        return np.where(y > 0, above, np.log(at_zero))

    def cdf(self, y):
        return self.zero + self.scale * (self.rest.cdf(y) - self.taken)

    def mean(self):
        return self.scale * self.rest.mean()

    def draw(self, rng):
        shape = np.broadcast(self.zero, self.rest.mean()).shape
        share = self.taken + (1 - self.taken) * rng.random(shape)
        return self.rest.distribution.ppf(share) * (rng.random(shape) >= self.zero)


def _poisson(eta):
    return Plain(stats.poisson(np.exp(eta)))


def _negative_binomial(eta, shape):
    return Plain(stats.nbinom(shape, shape / (shape + np.exp(eta))))


def _gamma(eta, shape):
    return Plain(stats.gamma(shape, scale=np.exp(eta) / shape))


def _lognormal(eta, sigma):
    return Plain(stats.lognorm(sigma, scale=np.exp(eta)))


def _shapes(eta, precision):
    return precision * special.expit(eta), precision * special.expit(-eta)


def _with_zeros(rest, *, hurdle):
    return lambda eta, zero, **others: Zeros(zero, rest(eta, **others), hurdle=hurdle)


# Each family, and ordinary values of its parameters.
FAMILIES = {
    "gaussian": (lambda eta, sigma: Plain(stats.norm(eta, sigma)), {"sigma": 0.7}),
    "lognormal": (_lognormal, {"sigma": 0.7}),
    "student_t": (lambda eta, sigma, df: Plain(stats.t(df, eta, sigma)), {"sigma": 0.7, "df": 4}),
    "gamma": (_gamma, {"shape": 3}),
    "negative_binomial": (_negative_binomial, {"shape": 2}),
    "negative_binomial_1": (
        lambda eta, dispersion: _negative_binomial(eta, np.exp(eta) / dispersion),
        {"dispersion": 1.5},
    ),
    "beta": (lambda eta, precision: Plain(stats.beta(*_shapes(eta, precision))), {"precision": 12}),
    "beta_binomial": (
        lambda eta, precision: Plain(stats.betabinom(TRIALS, *_shapes(eta, precision))),
        {"precision": 6},
    ),
    "zero_inflated_poisson": (_with_zeros(_poisson, hurdle=False), {"zero": 0.3}),
    "zero_inflated_negative_binomial": (
        _with_zeros(_negative_binomial, hurdle=False),
        {"zero": 0.3, "shape": 2},
    ),
    "hurdle_poisson": (_with_zeros(_poisson, hurdle=True), {"zero": 0.3}),
    "hurdle_negative_binomial": (
        _with_zeros(_negative_binomial, hurdle=True),
        {"zero": 0.3, "shape": 2},
    ),
    "hurdle_gamma": (_with_zeros(_gamma, hurdle=True), {"zero": 0.3, "shape": 3}),
    "hurdle_lognormal": (_with_zeros(_lognormal, hurdle=True), {"zero": 0.3, "sigma": 0.7}),
}


def link(parameter, value):
    return special.logit(value) if parameter == "zero" else np.log(value)


def inverse_link(parameter, predictor):
    return special.expit(predictor) if parameter == "zero" else np.exp(predictor)


def distribution(family, eta, **predictors):
    """With ordinary parameters, but for those whose linear predictors are given."""
    make, usual = FAMILIES[family]
    return make(
        eta, **(usual | {name: inverse_link(name, own) for name, own in predictors.items()})
    )


def ordinal_probabilities(eta, cuts, link="logit"):
    """By level, and then as eta and each cut are."""
    below = [CUT_DISTRIBUTIONS[link].cdf(cut - eta) for cut in cuts]
    return np.diff([0 * below[0], *below, 1 + 0 * below[0]], axis=0)


def draw_levels(probabilities, rng):
    return (rng.random(probabilities.shape[1]) > probabilities.cumsum(axis=0)[:-1]).sum(axis=0)
