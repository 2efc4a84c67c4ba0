"""Tests under "ml" hold their level with few groups, and survive a level that has only zeros."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")


def with_means_shrunk(rng, groups, rows, shares):
    """Noise by group and row, whose groups' means and slopes keep these shares of their spread."""
    y, x = rng.normal(size=(groups, rows)), np.arange(rows) % 2 - 0.5
    for column, share in zip((np.ones(rows), x), shares, strict=True):
        own = y @ column / (column @ column)
        scale = share / np.sqrt(column @ column) / own.std(ddof=1)
        y += np.outer((scale - 1) * (own - own.mean()), column)
    g = np.repeat(np.arange(groups), rows)
    return pd.DataFrame({"y": y.ravel(), "g": g, "w": g % 2, "x": np.tile(x, groups)})


@pytest.mark.parametrize("reml", [False, True])
def test_an_sd_at_zero_leaves_the_t_test_of_the_groups_means(reml):
    data = with_means_shrunk(np.random.default_rng(1), 6, 10, (0.6, 1)).eval("y = y + 0.5 * w")
    fit = fb.Model("y ~ w + (1 | g)", data).fit("ml", reml=reml)
    means = data.groupby("g").y.mean()
    want = stats.ttest_ind(means[1::2], means[::2])
    row = fit.summary().loc["w"]
    assert fit.summary().loc["g.sd", "mean"] == 0
    assert [row["df"], row["p_value"]] == pytest.approx([4, want.pvalue], rel=0.02)
    assert [row["q2.5"], row["q97.5"]] == pytest.approx(want.confidence_interval(), abs=0.005)


@pytest.mark.parametrize(("groups", "released"), [(6, True), (15, True), (16, False)])
def test_a_singular_bar_of_few_levels_leaves_the_paired_t_test(groups, released):
    data = with_means_shrunk(np.random.default_rng(1), groups, 12, (3, 0.6)).eval("y = y + 0.3 * x")
    fit = fb.Model("y ~ x + (x | g)", data).fit("ml", reml=True)
    means = data.groupby(["g", "x"]).y.mean().unstack()
    row = fit.summary().loc["x"]
    assert "rank 1 of 2" in fit.diagnostics[0]
    if released:
        want = stats.ttest_rel(means[0.5], means[-0.5]).pvalue
        assert [row["df"], row["p_value"]] == pytest.approx([groups - 1, want], rel=0.03)
    else:
        assert row["df"] > 2 * groups


def test_an_outer_sd_at_zero_leaves_the_test_of_the_outer_means():
    rng = np.random.default_rng(1)
    inner = with_means_shrunk(rng, 8, 4, (0.6, 1)).assign(inner=np.arange(32))
    noise = rng.normal(0, 0.3, (32, 3))
    data = inner.loc[inner.index.repeat(3)].reset_index()
    data["y"] += (noise - noise.mean(axis=1, keepdims=True)).ravel()
    fit = fb.Model("y ~ w + (1 | g) + (1 | inner)", data).fit("ml", reml=True)
    means = data.groupby("g").y.mean()
    want = [6, stats.ttest_ind(means[1::2], means[::2]).pvalue]
    assert fit.summary().loc["g.sd", "mean"] == 0
    assert fit.summary().loc["w", ["df", "p_value"]].tolist() == pytest.approx(want, rel=0.02)


def test_a_contrast_that_leans_on_a_correlation_holds_its_level():
    """Without w:x, the estimate for w is adjusted by the groups' slopes, at a cost in variance."""
    rng, (g, x) = np.random.default_rng(1), np.divmod(np.arange(36), 6)
    level, slope = rng.normal(size=(2, 6, 1500))[:, g]
    responses = level + slope * x[:, None] + rng.normal(0, 0.3, level.shape)
    model = fb.Model("~ w + x + (x | g)", {"g": g, "w": g % 2, "x": x})
    table = model.fit_many(responses, "ml", reml=True, intervals=False).table
    assert (table.xs("w", level="parameter")["p_value"] < 0.05).mean() < 0.1  # unadjusted, 0.13


def test_equal_totals_of_small_counts_are_no_certainty():
    g = np.arange(60) % 6
    y = (np.arange(60) < 6) * (1 + 2 * (g % 2))
    fit = fb.Model("y ~ w + (1 | g)", {"y": y, "g": g, "w": g % 2}, family="poisson").fit("ml")
    assert fit.summary().loc["w", "p_value"] > 0.01


def donors(count, family="poisson", cells=10):
    donor = np.arange(count * cells) % count
    table = {"donor": donor, "x": donor % 2, "z": np.sin(np.arange(len(donor)))}
    return donor, fb.Model("~ x + z + (1 | donor)", table, family=family)


def test_the_tail_of_null_counts_has_its_level():
    rng, (donor, model) = np.random.default_rng(1), donors(6)
    counts = rng.poisson(np.exp(1 + rng.normal(0, 0.3, (6, 3000))[donor]))
    table = model.fit_many(counts, "ml", intervals=False).table
    p_values = table.xs("x", level="parameter")["p_value"]
    assert (p_values < 0.002).sum() <= stats.poisson.isf(0.01, 6)
    assert (p_values < 0.05).mean() == pytest.approx(0.05, abs=0.012)


def test_a_level_of_zeros_has_the_likelihood_ratio_of_its_closed_form():
    x, y = np.repeat([0, 1], 10), np.r_[np.zeros(10), np.arange(10) % 3]
    model = fb.Model("~ x", {"x": x}, family="poisson")
    batch = model.fit_many({"off": y}, "ml", contrasts={"on": {"Intercept": 1, "x": 1}})
    table, total = batch.table.loc["off"], y.sum()
    assert table.loc["x", "p_value"] == pytest.approx(stats.chi2.sf(2 * total * np.log(2), 1), 0.03)
    fall = stats.chi2.ppf(0.95, 1) / 2
    ratio = optimize.brentq(lambda b: total * np.log1p(np.exp(-b)) - fall, 0, 10)
    limits = table.loc[["Intercept", "x"], ["mean", "q2.5", "q97.5"]].to_numpy()
    want = np.array([[-np.inf, -np.inf, np.log(fall / 10)], [np.inf, ratio, np.inf]])
    assert limits == pytest.approx(want, abs=0.03)
    assert table.loc["on", ["mean", "sd"]].tolist() == pytest.approx([np.log(0.9), 1 / 3], 1e-3)
    assert batch.status.loc["off", "log_likelihood"] == pytest.approx(
        stats.poisson(0.9).logpmf(y[10:]).sum()
    )


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "binomial"])
def test_a_gene_that_is_off_in_one_arm_is_tested(family, reml):
    rng, (donor, model) = np.random.default_rng(1), donors(10, family, cells=30)
    on = rng.binomial(1, 0.5, len(donor)) * (1 - donor % 2)
    faint = (np.arange(len(donor)) == 4) * 1
    with warnings.catch_warnings(action="ignore"):  # one count is too few for Laplace's method
        batch = model.fit_many({"on": on, "faint": faint}, "ml", reml=reml, effects="donor")
    row = batch.table.loc[("on", "x")]
    assert row["mean"] == row["q2.5"] == -np.inf
    assert -np.inf < row["q97.5"] < -2
    assert row["q_value"] < 0.001 < 0.1 < batch.table.loc[("faint", "x"), "p_value"]
    assert np.isfinite(batch.table.loc["on"].loc[["Intercept", "z"]]).all(axis=None)
    assert batch.status.loc["on", "converged"]
    assert "rises for ever along 'x'" in batch.status.loc["on", "message"]


def test_two_levels_of_zeros_cannot_be_told_apart():
    arm = np.repeat(list("abc"), 10)
    model = fb.Model("~ arm", {"arm": arm}, family="poisson")
    contrasts = {"c - b": {"arm[T.c]": 1, "arm[T.b]": -1}}
    table = model.fit_many({"y": 2 * (arm == "a")}, "ml", contrasts=contrasts).table.loc["y"]
    want = stats.chi2.sf(2 * 20 * np.log(2), 1)
    assert table["p_value"].tolist()[1:] == pytest.approx([want, want, 1], rel=0.1)
    assert np.isnan(table.loc["c - b", "mean"])
