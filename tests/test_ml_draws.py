"""Draws under "ml" have the spread that the summary reports, and totals that fit the data."""

from pathlib import Path

import numpy as np
import pytest
from dense_likelihood import lines
from scipy import stats
from simulated import grouped

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

MODELS = {
    "few groups": lambda: fb.Model("y ~ x + w + (1 | g)", grouped("gaussian", 8).eval("w = g % 2")),
    "an sd at zero": lambda: fb.Model("y ~ x + (1 | g)", grouped("gaussian", 8, sd=0)),
    "slopes": lambda: fb.Model("y ~ x + (x | g)", lines(1, groups=25, sds=(2, 0.5))),
    "counts": lambda: fb.Model(
        "y ~ x + (1 | g)", grouped("negative_binomial", 10, 30), family="negative_binomial"
    ),
}


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_quantiles_of_the_draws_are_the_limits_of_the_summary(name, reml):
    fit = MODELS[name]().fit("ml", reml=reml, seed=1, draws=10_000)
    for parameter, limits in fit.summary()[["q2.5", "q97.5"]].iterrows():
        found = np.quantile(fit.draws[parameter], [0.025, 0.975])
        assert found == pytest.approx(limits, abs=0.06 * np.ptp(limits)), parameter


def test_an_intraclass_correlation_has_nearly_its_exact_interval():
    groups, rows = 15, 4
    data = grouped("gaussian", groups, rows, slope=0)
    draws = fb.Model("y ~ (1 | g)", data).fit("ml", reml=True, seed=1).draws
    ratio = rows * data.groupby("g").y.mean().var() / data.groupby("g").y.var().mean()
    ratios = ratio / stats.f.ppf([0.975, 0.025], groups - 1, groups * (rows - 1))
    share = draws["g.sd"] ** 2 / (draws["g.sd"] ** 2 + draws["sigma"] ** 2)
    want = (ratios - 1) / (ratios + rows - 1)
    assert np.quantile(share, [0.025, 0.975]) == pytest.approx(want, abs=0.05)


def test_effects_spread_with_the_sd_that_is_drawn():
    fit = MODELS["an sd at zero"]().fit("ml", seed=1)
    sds, effects = fit.draws["g.sd"][0], fit.draws["g.effect"][0]
    assert fit.summary().loc["g.sd", "mean"] < 0.05
    assert effects[sds > np.quantile(sds, 0.9)].std() > 5 * effects[sds < 1e-4].std()


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("kind", ["mean", "response"])
def test_a_small_regression_has_the_t_intervals_of_least_squares(kind, reml):
    x = np.arange(7.0)
    y = x + np.random.default_rng(1).normal(size=7)
    line = stats.linregress(x, y)
    variance = line.stderr**2 * (28 / 7 + (9 - 3) ** 2 + 28 * (kind == "response"))
    want = stats.t(5, line.intercept + 9 * line.slope, np.sqrt(variance)).ppf([0.025, 0.975])
    fit = fb.Model("y ~ x", {"x": x, "y": y}).fit("ml", reml=reml, seed=1, draws=40_000)
    found = fit.predict({"x": [9.0]}, kind).loc[0, ["q2.5", "q97.5"]]
    assert found.tolist() == pytest.approx(want, abs=0.02 * np.ptp(want))


@pytest.mark.parametrize("method", ["ml", "mode", "nested"])
def test_the_total_of_fitted_counts_is_the_observed_one(method):
    data = grouped("poisson", groups=800, rows=1, sd=0.7, intercept=1.5).assign(all=1)
    fit = fb.Model("y ~ x + (1 | g)", data, family="poisson").fit(method, seed=1, draws=500)
    total, noise = fit.predict(by="all").iloc[0], np.sqrt(data.y.sum())
    assert total["mean"] == pytest.approx(data.y.sum(), abs=0.3 * noise)
    assert total["sd"] == pytest.approx(noise, rel=0.15)


def test_draws_are_the_same_on_any_number_of_threads():
    one, two = (MODELS["counts"]().fit("ml", seed=1, threads=count).draws for count in (1, 2))
    for name in one:
        np.testing.assert_array_equal(one[name], two[name])


def test_a_fit_in_format_1_keeps_its_draws():
    fit = fb.load(Path(__file__).parent / "saved" / "ml_version_1.filbert")
    # The first and last, as version 0.1.0 makes them.
    draws = {
        "Intercept": [1.875384, 2.163832],
        "scale(x)": [0.27785, 0.256877],
        "clinic.sd": [0.558264, 0.558264],
        "clinic.effect": [-1.037093, -0.696023],
    }
    for name, want in draws.items():
        assert fit.draws[name].ravel()[[0, -1]] == pytest.approx(want, abs=1e-5)
