"""Every family against SciPy or a direct sum, and its derivatives against differences."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

import filbert as fb
from filbert import _core


class Tweedie:
    """A Poisson number of gamma amounts, summed directly."""

    def __init__(self, eta, dispersion, power):
        self.mu = np.exp(eta)
        self.rate = self.mu ** (2 - power) / (dispersion * (2 - power))
        counts = np.arange(1, 1500)[:, None]
        self.masses = stats.poisson.pmf(counts, self.rate)
        scale = dispersion * (power - 1) * self.mu ** (power - 1)
        self.sums = stats.gamma(counts * (2 - power) / (power - 1), scale=scale)

    def logpdf(self, y):
        positive = (self.masses * self.sums.pdf(np.where(y > 0, y, self.mu))).sum(axis=0)
        return np.where(y > 0, np.log(positive), -self.rate)

    def cdf(self, y):
        return np.exp(-self.rate) + (self.masses * self.sums.cdf(y)).sum(axis=0)

    def mean(self):
        return self.mu


def zero_inflated(zero, counts):
    return SimpleNamespace(
        logpmf=lambda y: np.log(zero * (y == 0) + (1 - zero) * counts.pmf(y)),
        cdf=lambda y: zero + (1 - zero) * counts.cdf(y),
        mean=lambda: (1 - zero) * counts.mean(),
    )


def negative_binomial(eta, n, shape):
    return stats.nbinom(shape, shape / (shape + np.exp(eta)))


def beta_shapes(eta, precision):
    return precision * special.expit(eta), precision * special.expit(-eta)


REFERENCES: dict[str, Callable] = {
    "gaussian": lambda eta, n, sigma: stats.norm(eta, sigma),
    "lognormal": lambda eta, n, sigma: stats.lognorm(sigma, scale=np.exp(eta)),
    "student_t": lambda eta, n, sigma, df: stats.t(df, eta, sigma),
    "binomial": lambda eta, n: stats.binom(n, special.expit(eta)),
    "binomial probit": lambda eta, n: stats.binom(n, special.ndtr(eta)),
    "binomial cloglog": lambda eta, n: stats.binom(n, -np.expm1(-np.exp(eta))),
    "beta_binomial": lambda eta, n, precision: stats.betabinom(n, *beta_shapes(eta, precision)),
    "beta": lambda eta, n, precision: stats.beta(*beta_shapes(eta, precision)),
    "poisson": lambda eta, n: stats.poisson(np.exp(eta)),
    "negative_binomial": negative_binomial,
    "gamma": lambda eta, n, shape: stats.gamma(shape, scale=np.exp(eta) / shape),
    "tweedie": lambda eta, n, dispersion, power: Tweedie(eta, dispersion, power),
    "zero_inflated_poisson": lambda eta, n, zero: zero_inflated(zero, stats.poisson(np.exp(eta))),
    "zero_inflated_negative_binomial": lambda eta, n, zero, shape: zero_inflated(
        zero, negative_binomial(eta, n, shape)
    ),
}


@dataclass
class Case:
    name: str
    parameters: tuple[float, ...] = ()
    trials: int = 1
    eta: tuple[float, float] = (-3, 2)

    def __str__(self):
        return f"{self.name} {self.parameters} n={self.trials} eta={self.eta}"

    @property
    def family(self):
        return _core.make_family(*self.name.split())

    def reference(self, eta):
        return REFERENCES[self.name](eta, self.trials, *self.parameters)

    def rows(self):
        """Predictors across the case's range, and a response simulated at each."""
        eta = np.linspace(*self.eta, 37)
        y = [self.family.simulate(e, self.trials, self.parameters, 1, k) for k, e in enumerate(eta)]
        return np.concatenate(y), eta

    def evaluate(self, y, eta, parameters=None):
        y, eta = np.broadcast_arrays(np.atleast_1d(y), eta)
        parameters = self.parameters if parameters is None else parameters
        found = self.family.evaluate(y, np.full(len(y), self.trials), eta, parameters)
        out = SimpleNamespace(**{key: np.array(value) for key, value in found.items()})
        out.kernel[0] += out.constant
        for slope, constant in zip(out.slopes, out.constant_slopes.T, strict=True):
            slope[0] += constant
        return out


CASES = [
    Case("gaussian", (0.7,)),
    Case("lognormal", (0.7,)),
    Case("student_t", (0.7, 3.5)),
    Case("student_t", (2.0, 300.0)),
    *(Case(name, trials=n) for name in REFERENCES if name.startswith("binomial") for n in (1, 200)),
    Case("binomial", trials=10**7),
    Case("binomial probit", trials=10**7, eta=(-3, 3)),
    Case("beta_binomial", (1.5,), trials=12),
    Case("beta_binomial", (400.0,), trials=300),
    Case("beta", (6.0,), eta=(-2, 2)),
    Case("beta", (900.0,)),
    Case("poisson", eta=(-3, 6)),
    Case("poisson", eta=(10, 16)),
    Case("negative_binomial", (0.4,)),
    Case("negative_binomial", (50.0,), eta=(0, 16)),
    Case("gamma", (0.6,)),
    Case("gamma", (80.0,)),
    Case("tweedie", (1.3, 1.4)),
    Case("tweedie", (0.02, 1.15)),
    Case("tweedie", (0.3, 1.9)),
    Case("zero_inflated_poisson", (0.3,)),
    Case("zero_inflated_negative_binomial", (0.3, 2.0)),
]
every_case = pytest.mark.parametrize("case", CASES, ids=str)


def slope_of(function, step):
    return (8 * (function(step) - function(-step)) - function(2 * step) + function(-2 * step)) / (
        12 * step
    )


@every_case
def test_density_distribution_function_and_mean_match_the_reference(case):
    y, eta = case.rows()
    got, want = case.evaluate(y, eta), case.reference(eta)
    log_density = want.logpmf(y) if case.family.discrete else want.logpdf(y)
    # SciPy's own log probabilities lose digits at large counts.
    np.testing.assert_allclose(got.kernel[0], log_density, atol=1e-10 + 1e-14 * y.max(), rtol=0)
    np.testing.assert_allclose(got.cdf, want.cdf(y), atol=1e-8)
    np.testing.assert_allclose(got.mean, want.mean(), rtol=1e-12)


@every_case
def test_derivatives_match_differences(case):
    y, eta = case.rows()
    eta = eta + 0.1
    got = case.evaluate(y, eta)
    in_eta = slope_of(lambda h: case.evaluate(y, eta + h).kernel[:3], 1e-3)
    np.testing.assert_allclose(got.kernel[1:], in_eta, rtol=1e-6, atol=1e-7)
    for slopes, axis in zip(got.slopes, np.diag(case.parameters), strict=True):
        moved = lambda h, axis=axis: case.evaluate(y, eta, case.parameters + h * axis).kernel[:3]  # noqa: E731
        np.testing.assert_allclose(slopes * axis.sum(), slope_of(moved, 1e-4), rtol=1e-6, atol=1e-6)


@every_case
def test_simulation_follows_the_distribution(case):
    for eta in case.eta:
        draws = case.family.simulate(eta, case.trials, case.parameters, 40_000, 1)
        points = np.quantile(draws, [0.02, 0.2, 0.5, 0.8, 0.98], method="lower")
        shares = (draws[:, None] <= points).mean(axis=0)
        np.testing.assert_allclose(shares, case.reference(eta).cdf(points), atol=0.009)


@every_case
def test_extreme_predictors_give_finite_results_and_a_positive_weight(case):
    y, _ = case.rows()
    for eta in (-300.0, -40.0, -25.0, 0.0, 25.0, 40.0, 300.0):
        got = case.evaluate(y, eta)
        assert all(np.isfinite(values).all() for values in vars(got).values())
        assert (got.weight > 0).all() if abs(eta) < 1 else (got.weight >= 0).all()
        assert not case.family.concave or (got.kernel[2] <= 0).all()


@pytest.mark.parametrize("eta", [-500.0, -31.0, -29.0, -8.0])
def test_a_success_is_accurate_in_the_far_tail(eta):
    probit = Case("binomial probit").evaluate(1.0, eta).kernel[:, 0]
    hazard = np.sqrt(2 / np.pi) / special.erfcx(-eta / np.sqrt(2))
    want = [special.log_ndtr(eta), hazard, -hazard * (hazard + eta)]
    np.testing.assert_allclose(probit[:3], want, rtol=1e-9)
    cloglog = Case("binomial cloglog").evaluate(1.0, eta).kernel[:, 0]
    np.testing.assert_allclose(cloglog[0], np.log(-np.expm1(-np.exp(eta))), rtol=1e-14)
    np.testing.assert_allclose(cloglog[2:], -np.exp(eta) / 2, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("negative_binomial", Case("poisson")),
        ("negative_binomial", Case("poisson", eta=(12, 13))),
        ("beta_binomial", Case("binomial", trials=20)),
        ("student_t", Case("gaussian", (0.7,))),
    ],
    ids=str,
)
def test_a_large_shape_approaches_the_simpler_family_smoothly(name, limit):
    y, eta = limit.rows()
    simpler = limit.evaluate(y, eta).kernel[0]
    unit = 1 + y.max()

    def at(shape):
        return Case(name, (*limit.parameters, shape), limit.trials).evaluate(y, eta)

    # The gap falls as one over the shape, so it is minus its own slope in the log of the shape.
    gap = (at(1e5 * unit).kernel[0] - simpler) * 1e5
    far = at(1e9 * unit)
    np.testing.assert_allclose((far.kernel[0] - simpler) * 1e9, gap, atol=1e-2, rtol=1e-3)
    np.testing.assert_allclose(-far.slopes[-1, 0] * unit * 1e18, gap, atol=1e-2, rtol=1e-3)


def test_the_likelihood_of_a_huge_count_is_smooth():
    offsets = np.linspace(-1e-7, 1e-7, 41)
    values = Case("poisson").evaluate(1e7, np.log(1e7) + offsets).kernel[0]
    np.testing.assert_allclose(values - values[20], -1e7 * offsets**2 / 2, atol=1e-13)


def test_the_beta_binomial_distribution_function_holds_at_many_trials():
    case = Case("beta_binomial", (30.0,), trials=40_000, eta=(-1, 1))
    y, eta = (values[::12] for values in case.rows())
    np.testing.assert_allclose(case.evaluate(y, eta).cdf, case.reference(eta).cdf(y), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "possible", "impossible"),
    [
        ("gaussian", [-1e300, 0], [np.inf]),
        ("lognormal", [1e-300], [0, -1]),
        ("gamma", [1e-300], [0, np.inf]),
        ("tweedie", [0, 2.5], [-1]),
        ("beta", [1e-300, 0.5], [0, 1]),
        ("poisson", [0, 1e7], [-1, 0.5, np.inf]),
        ("zero_inflated_negative_binomial", [0, 3], [-1, 0.5]),
        ("binomial", [0, 3], [-1, 0.5, 4]),
        ("beta_binomial", [0, 3], [4]),
    ],
)
def test_impossible_responses_are_rejected(name, possible, impossible):
    family = _core.make_family(name)
    assert all(family.reject(y, 3) is None for y in possible)
    assert all(family.reject(y, 3) for y in impossible)


def test_an_unknown_family_or_link_lists_the_known_ones():
    with pytest.raises(fb.InputError, match=r"'poison'.*zero_inflated_negative_binomial"):
        _core.make_family("poison")
    with pytest.raises(fb.InputError, match="logit, probit, cloglog"):
        _core.make_family("binomial", "log")


@every_case
def test_a_models_likelihood_is_the_weighted_sum_over_its_rows(case):
    y, eta = case.rows()
    weights = np.arange(len(y)) % 3
    model = fb.Model(
        "y ~ 0 + offset(eta)",
        {"y": y, "eta": eta},
        family=fb.Family(*case.name.split()),
        trials=np.full(len(y), case.trials) if case.family.takes_trials else None,
        weights=weights,
    )
    values = dict(zip(model.hyper_names, case.parameters, strict=True))
    want = weights @ case.evaluate(y, eta).kernel[0]
    assert model.log_marginal(values) == pytest.approx(want, abs=1e-8)
    theta = model.unconstrain(values)
    for slope, axis in zip(model.log_density(theta)[1], np.eye(len(theta)), strict=True):
        difference = slope_of(lambda h, axis=axis: model.log_density(theta + h * axis)[0], 1e-3)
        assert slope == pytest.approx(difference, rel=1e-6, abs=1e-6)


# No sample of this size tells 300 degrees of freedom from 40.
RECOVERABLE = [case for case in CASES if case.eta[1] < 10 and case.parameters != (2.0, 300.0)]


@pytest.mark.parametrize("case", RECOVERABLE, ids=str)
def test_the_pilot_finds_the_parameters_that_were_put_in(case):
    rng, group = np.random.default_rng(1), np.arange(3000) % 60
    eta = rng.normal(0.5, 0.4, 60)
    y = np.empty(3000)
    for level in range(60):
        y[group == level] = case.family.simulate(
            eta[level], case.trials, case.parameters, 50, level
        )
    model = fb.Model(
        "y ~ (1 | g)",
        {"y": y, "g": group},
        family=fb.Family(*case.name.split()),
        trials=np.full(3000, case.trials) if case.family.takes_trials else None,
    )
    fit = model.fit("mode")
    truth = model.unconstrain([eta.std(), *case.parameters])
    assert fit.converged
    assert (np.abs(fit.pilot.mode - truth) < 4 * np.sqrt(np.diag(fit.pilot.covariance))).all()


@pytest.mark.parametrize(
    ("family", "value"), [("gamma", 0), ("lognormal", 0), ("beta", 0), ("beta", 1)]
)
def test_a_response_on_the_edge_is_an_error_with_its_row(family, value):
    with pytest.raises(fb.InputError, match="row 2"):
        fb.Model("y ~ 1", {"y": [0.2, 0.4, value, 0.3]}, family=family)
