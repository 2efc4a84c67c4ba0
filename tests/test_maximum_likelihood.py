"""Maximum likelihood and REML against closed forms and statsmodels."""

import numpy as np
import pytest
from scipy import stats
from simulated import grouped

import filbert as fb

sm = pytest.importorskip("statsmodels.api")
pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

GROUPS, ROWS = 8, 5


def assert_same_tests(found, ols):
    """Compare rows of a summary with the t tests of a least-squares fit."""
    assert found["mean"].to_numpy() == pytest.approx(ols.params.to_numpy(), abs=1e-6)
    assert found["df"].to_numpy() == pytest.approx(ols.df_resid, rel=0.03)
    assert found["p_value"].to_numpy() == pytest.approx(ols.pvalues.to_numpy(), abs=2e-3)
    errors = (found[["q2.5", "q97.5"]].to_numpy() - ols.conf_int()).div(ols.bse, axis=0)
    assert errors.abs().max(axis=None) < 0.03


@pytest.mark.parametrize("reml", [False, True])
def test_a_linear_model_has_the_t_tests_of_least_squares(reml):
    data = grouped("gaussian", groups=3, rows=4)
    fit = fb.Model("y ~ x + g", data).fit("ml", reml=reml)
    ols = sm.OLS(data.y, sm.add_constant(data[["x", "g"]])).fit()
    assert_same_tests(fit.summary().iloc[:3], ols)
    variance = ols.ssr / (ols.df_resid if reml else ols.nobs)
    assert fit.summary().loc["sigma", "mean"] == pytest.approx(np.sqrt(variance), rel=1e-3)
    contrast = fit.contrast({"sum": {"x": 1, "g": 1}}).loc["sum"]
    assert contrast["p_value"] == pytest.approx(float(ols.t_test([0, 1, 1]).pvalue), abs=2e-3)
    if not reml:
        assert fit.log_likelihood == pytest.approx(ols.llf, abs=1e-5)
        # statsmodels does not count sigma.
        assert (fit.aic, fit.bic) == pytest.approx((ols.aic + 2, ols.bic + np.log(12)), abs=1e-4)


@pytest.mark.parametrize("reml", [False, True])
def test_a_balanced_layout_has_the_estimates_of_the_analysis_of_variance(reml):
    data = grouped("gaussian", GROUPS, ROWS, sd=1, slope=0)
    fit = fb.Model("y ~ (1 | g)", data).fit("ml", reml=reml)
    means = data.groupby("g").y.mean().to_numpy()
    within, between = data.groupby("g").y.var().mean(), ROWS * means.var(ddof=int(reml))
    want = [means.mean(), np.sqrt((between - within) / ROWS), np.sqrt(within)]
    assert fit.summary()["mean"].to_numpy() == pytest.approx(want, rel=2e-3)
    assert fit.summary()["sd"].iloc[0] == pytest.approx(np.sqrt(between / len(data)), rel=2e-3)
    shrunk = (1 - within / between) * (means - means.mean())
    assert fit.effects("g")["mean"].to_numpy() == pytest.approx(shrunk, abs=1e-3)

    same_group = np.kron(np.eye(GROUPS), np.ones((ROWS, ROWS)))
    covariance = want[1] ** 2 * same_group + within * np.eye(len(data))
    value = stats.multivariate_normal(cov=covariance).logpdf(data.y - want[0])
    value += 0.5 * np.log(2 * np.pi * between / len(data)) if reml else 0
    assert fit.log_likelihood == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("sd", [0.5, 1, 2])
def test_a_treatment_of_whole_groups_gets_the_t_test_of_their_means(sd, reml):
    data = grouped("gaussian", GROUPS, ROWS, sd=sd, slope=0).eval("treated = g % 2")
    means = data.groupby("g").mean()
    fit = fb.Model("y ~ treated + (1 | g)", data).fit("ml", reml=reml)
    assert_same_tests(fit.summary().iloc[:2], sm.OLS(means.y, sm.add_constant(means.treated)).fit())


@pytest.mark.parametrize(
    ("family", "peer"),
    [
        (fb.Family("poisson"), sm.families.Poisson()),
        (fb.Family("binomial"), sm.families.Binomial()),
        (fb.Family("binomial", "probit"), sm.families.Binomial(sm.families.links.Probit())),
        (fb.Family("binomial", "cloglog"), sm.families.Binomial(sm.families.links.CLogLog())),
    ],
    ids=["poisson", "logit", "probit", "cloglog"],
)
def test_a_generalised_linear_model_matches_statsmodels(family, peer):
    data = grouped(family.name, sd=0)
    fit = fb.Model("y ~ x", data, family=family).fit("ml")
    want = sm.GLM(data.y, sm.add_constant(data.x), peer).fit(method="newton")
    assert fit.summary()["mean"].to_numpy() == pytest.approx(want.params.to_numpy(), abs=3e-4)
    assert fit.covariance().to_numpy() == pytest.approx(want.cov_params().to_numpy(), rel=2e-3)
    assert fit.summary()["p_value"].to_numpy() == pytest.approx(want.pvalues.to_numpy(), abs=1e-3)
    assert (fit.log_likelihood, fit.aic) == pytest.approx((want.llf, want.aic), abs=1e-4)


def test_a_negative_binomial_regression_matches_statsmodels():
    data = grouped("negative_binomial", sd=0)
    fit = fb.Model("y ~ x", data, family="negative_binomial").fit("ml")
    want = sm.NegativeBinomial(data.y, sm.add_constant(data.x)).fit(disp=False)
    (*coefficients, alpha), (*errors, alpha_error) = want.params, want.bse
    assert fit.summary()["mean"].to_numpy() == pytest.approx([*coefficients, 1 / alpha], rel=2e-3)
    assert fit.summary()["sd"].to_numpy() == pytest.approx([*errors, alpha_error / alpha**2], 5e-3)
    assert fit.log_likelihood == pytest.approx(want.llf, abs=1e-4)


def test_underdispersed_counts_put_the_shape_on_its_boundary():
    counts = [2, 3] * 3
    fit = fb.Model("y ~ 1", {"y": counts}, family="negative_binomial").fit("ml")
    assert fit.converged
    assert "'shape' is on its boundary, infinity" in fit.diagnostics[0]
    assert fit.log_likelihood == pytest.approx(stats.poisson(2.5).logpmf(counts).sum(), abs=1e-5)


def test_groups_with_equal_means_put_the_sd_on_its_boundary():
    data = grouped("gaussian", GROUPS, ROWS)
    data["y"] -= data.groupby("g").y.transform("mean")
    fit = fb.Model("y ~ (1 | g)", data).fit("ml")
    assert fit.converged
    assert "'g.sd' is on its boundary, 0" in fit.diagnostics[0]
    want = stats.norm(0, data.y.std(ddof=0)).logpdf(data.y).sum()
    assert fit.log_likelihood == pytest.approx(want, abs=1e-5)


def test_priors_are_ignored_but_fixed_values_and_ties_are_not():
    def fit(**priors):
        return fb.Model("y ~ x + (1 | g)", grouped("gaussian"), priors=priors).fit("ml")

    free = fit()
    firm = fit(x=fb.Normal(5, 0.01), sigma=fb.Exponential(100))
    assert firm.log_likelihood == pytest.approx(free.log_likelihood, abs=1e-4)
    for nested in (fit(x=0), fit(sigma=2), fit(sigma="g.sd")):
        assert nested.log_likelihood < free.log_likelihood - 0.01
        assert nested.aic + 2 * nested.log_likelihood == pytest.approx(2 * 3)
