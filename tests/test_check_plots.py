import io

import numpy as np
import pandas as pd
import pytest
from figures import band, close_figures, intervals, tick_names  # noqa: F401
from fitted_models import METHODS, quick
from scipy import stats

import filbert as fb


def fitted(y, family, formula="y ~ 1", **columns):
    weights = {"weights": "w"} if "w" in columns else {}
    model = fb.Model(formula, {"y": y, **columns}, family=family, **weights)
    return model.fit("nested", seed=1, draws=400)


def heights(axes):
    return np.array([bar.get_height() for bar in axes.patches])


def test_the_bars_of_a_long_tail_hold_the_counts_that_they_name():
    y = stats.nbinom(0.4, 0.02).rvs(600, random_state=1)
    axes = fitted(y, "negative_binomial").plot("check").axes[0]
    names = [name.replace("+", "\N{EN DASH}inf").split("\N{EN DASH}") for name in tick_names(axes)]
    ranges = [(float(ends[0]), float(ends[-1])) for ends in names]
    assert list(heights(axes)) == [np.sum((low <= y) & (y <= high)) for low, high in ranges]
    assert heights(axes).sum() == 600
    assert len(ranges) <= 20


@pytest.mark.parametrize(("family", "fits"), [("poisson", False), ("zero_inflated_poisson", True)])
def test_too_many_zeros_show(family, fits):
    rng = np.random.default_rng(1)
    y = rng.poisson(3, 400) * (rng.uniform(size=400) < 0.6)
    _, lower, upper = intervals(fitted(y, family).plot("check").axes[0])
    assert (lower[0] <= np.sum(y == 0) <= upper[0]) == fits


def test_a_hurdle_has_its_zeros_apart_and_its_amounts_on_a_logarithmic_axis():
    rng = np.random.default_rng(1)
    y = rng.lognormal(0, 2, 500) * (rng.uniform(size=500) < 0.4)
    zeros, amounts, quantiles = fitted(y, "hurdle_lognormal").plot("check").axes
    assert list(heights(zeros)) == [np.sum(y == 0), np.sum(y > 0)]
    edges = np.geomspace(y[y > 0].min(), y.max(), len(amounts.patches) + 1)
    np.testing.assert_array_equal(heights(amounts), np.histogram(y, edges)[0])
    assert amounts.get_xscale() == quantiles.get_yscale() == "log"
    assert intervals(quantiles)[0].max() == y.max()


def test_a_weight_counts_as_so_many_rows_with_noise_of_their_own():
    levels = pd.Categorical(["poor", "fair", "$good"], ["poor", "fair", "$good"], ordered=True)
    counts = np.array([30, 120, 50])
    axes = fitted(levels, "ordinal", w=counts).plot("check").axes[0]
    assert tick_names(axes) == ["poor", "fair", r"\$good"]
    np.testing.assert_allclose(heights(axes), counts)
    _, lower, upper = intervals(axes)
    # A new sample of 200, from shares that 200 rows gave, has twice the binomial variance.
    widths = 2 * 1.96 * np.sqrt(2 * counts * (1 - counts / 200))
    np.testing.assert_allclose(upper - lower, widths, rtol=0.2)


def test_calibration_fails_a_wrong_link_and_not_effects_that_follow_the_data():
    def outside(fit):
        axes = fit.plot("check", level=0.99).axes[1]
        _, lower, upper = intervals(axes)
        seen = axes.lines[-1].get_ydata()
        return np.sum((seen < lower) | (seen > upper))

    rng = np.random.default_rng(1)
    x, group = rng.uniform(-2, 2, 900), np.arange(900) // 3
    y = rng.logistic(size=900) < rng.normal(0, 2, 300)[group]
    right = fb.Model("y ~ (1 | g)", {"y": y, "g": group}, family="binomial").fit(**quick("nuts"))
    assert outside(right) == 0
    assert (
        outside(fitted(rng.logistic(size=900) < 2 * x + 2 * x**2 - 2, "binomial", "y ~ x", x=x)) > 3
    )


@pytest.mark.parametrize("y", [[0, 0, 0, 0], [3, 3, 3, 3], [7, 7, 7, 7], [0, 1, np.nan, 10**7]])
@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
def test_degenerate_counts_are_still_drawn(y):
    fit = fitted(y, "poisson")
    assert heights(fit.plot("check").axes[0]).sum() == np.isfinite(y).sum()
    for what in ("check", "residuals", "prediction"):
        fit.plot(what).savefig(io.BytesIO(), dpi=20)


def test_an_area_without_a_sample_is_left_out():
    table = {"y": [1, 2, np.nan, 4, 2.5], "se": [1, 2, np.nan, 1, 0.5]}
    fit = fb.Model("y ~ 1", table, se="se").fit("nested", seed=1)
    assert heights(fit.plot("check").axes[0]).sum() == 4
    assert len(fit.plot("residuals").axes[0].lines[0].get_xdata()) == 4


def test_the_residuals_show_a_bend_and_a_column_that_the_model_lacks():
    rng = np.random.default_rng(1)
    x, side = rng.uniform(-2, 2, 400), rng.choice(["left", "right"], 400)
    fit = fitted(
        x**2 + (side == "right") + rng.normal(0, 0.3, 400), "gaussian", "y ~ x", x=x, side=side
    )
    _, _, along, sides = fit.plot("residuals", covariates=["x", "side"], seed=2).axes
    residuals = fit.residuals(seed=2)
    np.testing.assert_allclose(along.lines[3].get_xydata(), np.c_[x, residuals])
    at, medians = along.lines[5].get_data()
    np.testing.assert_allclose(
        medians, (at**2 - 4 / 3) / fit.summary().loc["sigma", "mean"], atol=0.5
    )
    assert tick_names(sides) == ["left", "right"]
    flat = [line.get_ydata()[0] for line in sides.lines[3:] if len(set(line.get_ydata())) == 1]
    assert set(residuals.groupby(side).median()) <= set(flat)


def test_the_band_holds_each_sorted_normal_value_as_often_as_it_says():
    rng = np.random.default_rng(1)
    _, lower, upper = band(
        fitted(rng.normal(size=30), "gaussian").plot("residuals", level=0.8).axes[0]
    )
    samples = np.sort(rng.normal(size=(5000, 30)), axis=1)
    np.testing.assert_allclose(np.mean((lower < samples) & (samples < upper), 0), 0.8, atol=0.025)


@pytest.mark.parametrize("method", METHODS)
def test_residuals_of_a_right_model_do_not_rise_with_the_fitted_values(method):
    rng = np.random.default_rng(1)
    table = {"y": rng.normal(0, 2**0.5, 600), "row": np.arange(600), "se": 1.0}
    fit = fb.Model("y ~ (1 | row)", table, se="se").fit(method, **quick(method))
    values, residuals = fit.plot("residuals").axes[1].lines[3].get_data()
    np.testing.assert_allclose(residuals, table["y"] - values, atol=1e-6)
    assert abs(np.corrcoef(values, residuals)[0, 1]) < 0.15
    assert np.corrcoef(fit.predict()["mean"], residuals)[0, 1] > 0.5


def test_the_columns_of_a_matrix_are_covariates():
    rng = np.random.default_rng(1)
    matrix = np.c_[np.ones(50), rng.normal(size=50)]
    fit = fb.Model.from_arrays(rng.normal(size=50), matrix, names=["one", "$x"]).fit("ml", seed=1)
    *_, last = axes = fit.plot("residuals").axes
    assert (len(axes), last.get_xlabel()) == (3, r"\$x")
    np.testing.assert_array_equal(last.lines[3].get_xdata(), matrix[:, 1])
