"""Censored and truncated responses, against SciPy's distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special, stats

import filbert as fb

QUIET = {"seed": 1, "threads": 1, "progress": False}
TRIALS = 12


class Hurdle:
    """SciPy's interface for a distribution of positive values with a mass of 0.3 at 0."""

    def __init__(self, positive, discrete):
        self.positive, self.discrete = positive, discrete
        self.share = 0.7 / positive.sf(0)

    def rvs(self, random_state):
        size = self.share.shape
        y = self.positive.isf(random_state.random(size) * self.positive.sf(0))
        return y * (random_state.random(size) < 0.7)

    def sf(self, y):
        return np.where(y < 0, 1, self.share * self.positive.sf(y))

    def cdf(self, y):
        return 1 - self.sf(y)

    def pmf(self, y):
        density = self.positive.pmf if self.discrete else self.positive.pdf
        return np.where(y == 0, 0.3, self.share * density(y))


# Each family's parameters, and its distribution at a predictor.
FAMILIES = {
    "gaussian": ({"sigma": 0.8}, lambda eta: stats.norm(eta, 0.8)),
    "lognormal": ({"sigma": 0.8}, lambda eta: stats.lognorm(0.8, scale=np.exp(eta))),
    "student_t": ({"sigma": 0.8, "df": 4}, lambda eta: stats.t(4, eta, 0.8)),
    "weibull": ({"shape": 1.5}, lambda eta: stats.weibull_min(1.5, scale=np.exp(eta))),
    "loglogistic": ({"shape": 3}, lambda eta: stats.fisk(3, scale=np.exp(eta))),
    "gamma": ({"shape": 2}, lambda eta: stats.gamma(2, scale=np.exp(eta) / 2)),
    "beta": (
        {"precision": 6},
        lambda eta: stats.beta(6 * special.expit(eta), 6 * special.expit(-eta)),
    ),
    "poisson": ({}, lambda eta: stats.poisson(np.exp(eta))),
    "binomial": ({}, lambda eta: stats.binom(TRIALS, special.expit(eta))),
    "negative_binomial": ({"shape": 2}, lambda eta: stats.nbinom(2, 2 / (2 + np.exp(eta)))),
    "hurdle_poisson": ({"zero": 0.3}, lambda eta: Hurdle(stats.poisson(np.exp(eta)), True)),
    "hurdle_gamma": (
        {"shape": 2, "zero": 0.3},
        lambda eta: Hurdle(stats.gamma(2, scale=np.exp(eta) / 2), False),
    ),
}
COUNTS = ("poisson", "binomial", "negative_binomial", "hurdle_poisson")


def probability(law, low, high, family):
    """Of a closed interval, in the tail that keeps its digits."""
    low = low - 1 if family in COUNTS else np.where(low == 0, -1e-300, low)
    return np.where(law.cdf(low) < 0.5, law.cdf(high) - law.cdf(low), law.sf(low) - law.sf(high))


def coarse_data(family, rows=70):
    """Exact values, and intervals with every kind of end."""
    rng = np.random.default_rng(2)
    x = rng.normal(size=rows)
    eta = 1 + 0.4 * x
    y = FAMILIES[family][1](eta).rvs(random_state=rng).astype(float)
    other = rng.permutation(y)
    low, high, kind = np.minimum(y, other), np.maximum(y, other), np.arange(rows) % 4
    low, high = np.choose(kind, [y, low, -np.inf, low]), np.choose(kind, [y, np.inf, high, high])
    if family == "hurdle_gamma":
        low[high == 0] = 0
    return pd.DataFrame({"x": x, "y": y, "low": low, "high": high, "g": np.arange(rows) % 9}), eta


def model_of(family, formula, data, **options):
    trials = TRIALS if family == "binomial" else None
    return fb.Model(formula, data, family=family, trials=trials, **options)


def at_truth(family):
    return FAMILIES[family][0] | {"Intercept": 1, "x": 0.4}


@pytest.mark.parametrize("truncated", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_likelihood_is_the_probability_of_the_bounds_over_that_of_the_range(family, truncated):
    data, eta = coarse_data(family)
    limits = np.quantile(data.y, [0.3, 0.9], method="lower") if truncated else (-np.inf, np.inf)
    seen = data.y.between(*limits) & (data.high > limits[0]) & (data.low < limits[1])
    data, law = data[seen], FAMILIES[family][1](eta[seen])
    density = (law.pmf if family in COUNTS or isinstance(law, Hurdle) else law.pdf)(data.y)
    within = probability(law, data.low.clip(limits[0]), data.high.clip(None, limits[1]), family)
    expected = np.where(data.low == data.high, density, within) / probability(law, *limits, family)
    model = model_of(
        family, "between(low, high) ~ x", data, priors=at_truth(family), truncate=limits
    )
    assert model.log_marginal() == pytest.approx(np.log(expected).sum(), abs=1e-8)


@pytest.mark.parametrize(
    ("family", "low", "high"),
    [
        ("poisson", 60, np.inf),
        ("gamma", 200, 201),
        ("gaussian", 20, 21),
        ("student_t", -np.inf, -1e4),
    ],
)
def test_a_remote_interval_keeps_its_digits(family, low, high):
    data = {"low": [low], "high": [high], "x": [0.0]}
    model = model_of(family, "between(low, high) ~ x", data, priors=at_truth(family))
    expected = np.log(probability(FAMILIES[family][1](1.0), low, high, family))
    assert model.log_marginal() == pytest.approx(expected, rel=1e-9)


def assert_gradient_is_right(model):
    theta = np.linspace(-0.2, 0.7, len(model.hyper_names))
    steps = 1e-4 * np.eye(len(theta))
    slopes = [
        (model.log_density(theta + h)[0] - model.log_density(theta - h)[0]) / 2e-4 for h in steps
    ]
    assert model.log_density(theta)[1] == pytest.approx(slopes, abs=2e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_gradient_of_the_marginal_matches_differences(family):
    assert_gradient_is_right(
        model_of(family, "between(low, high) ~ x + (1 | g)", coarse_data(family)[0])
    )


@pytest.mark.parametrize("family", ["weibull", "loglogistic", "lognormal", "gamma", "poisson"])
def test_times_with_late_entry(family):
    data, eta = coarse_data(family)
    data = data.assign(event=data.g % 3 > 0, start=np.floor(data.y / 2))[data.y > 0]
    law = FAMILIES[family][1](eta[data.index])
    density = (law.logpmf if family in COUNTS else law.logpdf)(data.y)
    expected = np.where(data.event, density, law.logsf(data.y)) - law.logsf(data.start)
    model = model_of(family, "Surv(start, y, event) ~ x", data, priors=at_truth(family))
    assert model.log_marginal() == pytest.approx(expected.sum(), abs=1e-8)
    assert_gradient_is_right(model_of(family, "Surv(start, y, event) ~ x + (1 | g)", data))


def test_a_censored_response_takes_a_formula_for_its_shape():
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    y = stats.weibull_min(np.exp(0.3 + 0.4 * x), scale=np.exp(x)).rvs(random_state=rng)
    data = {"x": x, "time": np.minimum(y, 1.5), "event": y < 1.5}

    def loss(p):
        law = stats.weibull_min(np.exp(p[2] + p[3] * x), scale=np.exp(p[0] + p[1] * x))
        return -np.where(y < 1.5, law.logpdf(data["time"]), law.logsf(1.5)).sum()

    best = optimize.minimize(loss, [0, 1, 0.3, 0.4])
    fit = fb.Model(["Surv(time, event) ~ x", "shape ~ x"], data, family="weibull").fit(
        "ml", **QUIET
    )
    assert fit.summary()["mean"].tolist() == pytest.approx(best.x, abs=1e-4)


def test_where_builds_the_ends_of_counts_that_are_absent():
    y = np.random.default_rng(1).poisson(8, 50)
    hidden = (y > 0) & (y < 10)
    data = pd.DataFrame({"count": np.where(hidden, np.nan, y), "hidden": hidden})
    formula = "between(where(hidden, 1, count), where(hidden, 9, count)) ~ 1"
    model = fb.Model(formula, data, family="poisson", priors={"Intercept": 2})
    law = stats.poisson(np.exp(2))
    expected = np.where(hidden, np.log(law.cdf(9) - law.cdf(0)), law.logpmf(y)).sum()
    assert model.log_marginal() == pytest.approx(expected)


def test_a_missing_end_is_open_and_a_row_without_ends_is_missing():
    data = {"low": [np.nan, 1, np.nan, 0.5], "high": [0, np.nan, np.nan, 0.5]}
    model = fb.Model("between(low, high) ~ 1", data, priors={"Intercept": 0, "sigma": 1})
    expected = stats.norm.logcdf(0) + stats.norm.logsf(1) + stats.norm.logpdf(0.5)
    assert model.log_marginal() == pytest.approx(expected)
    assert model.fit(**QUIET).residuals().isna().tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("family", "limits"),
    [("gaussian", (3, None)), ("gamma", (0.5, 4)), ("weibull", (None, 1)), ("poisson", (2, 9))],
)
def test_predictions_are_of_the_truncated_response(family, limits):
    low, high = limits[0] or 0, limits[1] or 20
    data = {"y": [low or high], "x": [0.0]}
    fit = model_of(family, "y ~ x", data, priors=at_truth(family), truncate=limits).fit(**QUIET)
    law = FAMILIES[family][1](1.0)
    if family in COUNTS:
        mean = law.expect(lb=low, ub=high, conditional=True)
    else:
        mean = integrate.quad(lambda y: y * law.pdf(y), low, high)[0] / (
            law.cdf(high) - law.cdf(low)
        )
    assert fit.predict()["mean"].item() == pytest.approx(mean, rel=1e-4)
    simulated = fit.predict_draws(kind="response")
    assert low <= simulated.min() <= simulated.max() <= high
    assert simulated.mean() == pytest.approx(mean, abs=4 * stats.sem(simulated.ravel()))


def test_residuals_are_normal_under_censoring_and_late_entry():
    rng = np.random.default_rng(1)
    y, start = rng.weibull(1.5, 3000), rng.uniform(0, 1, 3000)
    data = pd.DataFrame({"start": start, "time": np.minimum(y, 1.2), "event": y < 1.2})[y > start]
    for family in ("weibull", "cox"):
        fit = fb.Model("Surv(start, time, event) ~ 1", data, family=family).fit("mode", **QUIET)
        assert stats.kstest(fit.residuals(), "norm").pvalue > 0.01


TIMES = pd.DataFrame({"a": [0, 1, 5, 2], "b": [2, 3, 4, 2], "e": [1, 0, 1, 1], "n": [1, -2, 3, 4]})


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("between(a, b) ~ 1", {}, "ends before it starts: see row 2"),
        ("Surv(a, b, e) ~ 1", {"family": "cox"}, "ends before it starts: see row 2"),
        ("Surv(b, b, e) ~ 1", {"family": "weibull"}, "must stop after it starts"),
        ("Surv(n, e) ~ 1", {"family": "weibull"}, "'n' is a negative time in row 1"),
        ("Surv(a, e) ~ 1", {"family": "weibull"}, "above 0 in the weibull family: see row 0"),
        ("Surv(b, e + 1) ~ 1", {"family": "cox"}, "must be 0 and 1.*== 2"),
        ("Surv(b, 0) ~ 1", {"family": "cox"}, "too few events"),
        ("Surv(b, e, type='left') ~ 1", {}, "must be Surv"),
        ("b ~ Surv(a, e)", {}, "only be the whole of the left side"),
        ("between(b + 0.2, b + 0.8) ~ 1", {"family": "poisson"}, "holds no possible value"),
        ("between(n - 9, n) ~ 1", {"family": "gamma"}, "holds no possible value: see row 1"),
        ("between(b, b + 1) ~ 1", {"family": "tweedie"}, "cannot be censored"),
        ("between(b, b + 1) ~ 1", {"family": "cox"}, "censored on the right"),
        ("b ~ 1", {"truncate": (3, None)}, "outside the range of truncate: see rows 0, 3"),
        ("b ~ 1", {"truncate": (3, 1)}, "two numbers in rising order"),
        ("b ~ 1", {"truncate": (1, 9), "family": "cox"}, "takes no truncate"),
        ("Surv(b, e) ~ 1", {"family": "cox", "strata": "e"}, "hold no information.*'0'"),
    ],
)
def test_impossible_bounds_are_refused(formula, options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.Model(formula, TIMES, **options)


def test_a_batch_of_intervals_equals_single_fits():
    data = coarse_data("poisson")[0].replace([np.inf, -np.inf], np.nan)
    model = fb.Model("between(low, high) ~ x", data, family="poisson")
    batch = model.fit_many(
        data[["low", "y"]].to_numpy(), "ml", censoring=data[["high", "y"]].to_numpy()
    )
    single = [model, fb.Model("y ~ x", data, family="poisson")]
    expected = [own.fit("ml", **QUIET).log_likelihood for own in single]
    assert batch.status["log_likelihood"].tolist() == pytest.approx(expected)
    with pytest.raises(fb.InputError, match="censoring="):
        model.fit_many(data[["y"]])
