"""Cross-validation against closed forms and refits; residuals; the comparison of fits."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import filbert as fb


def lattice(side):
    ids = np.arange(side**2).reshape(side, side)
    pairs = np.r_[
        np.c_[ids[:-1].ravel(), ids[1:].ravel()], np.c_[ids.T[:-1].ravel(), ids.T[1:].ravel()]
    ]
    return fb.Graph.from_edges(pairs)


@pytest.fixture(scope="module")
def areas():
    """Counts so large that each all but decides its area's effect."""
    rng, area = np.random.default_rng(1), np.arange(36)
    risk = np.sin(area // 6) / 2 + np.cos(area % 6) / 3 + rng.normal(0, 0.2, 36)
    counts = rng.poisson(40 * np.exp(risk)).astype(float)
    return pd.DataFrame(
        {"area": area, "risk": risk, "y": counts, "row": area // 6, "column": area % 6}
    )


TERMS = {
    "iid": lambda: [fb.iid("area")],
    "icar": lambda: [fb.icar("area", graph=lattice(6))],
    "bym2": lambda: [fb.bym2("area", graph=lattice(6))],
    "ar1": lambda: [fb.ar1("area")],
    "rw2": lambda: [fb.rw2("area")],
    "kron": lambda: [fb.kron(fb.rw1("row"), fb.rw1("column"))],
    "two terms": lambda: [fb.iid("area"), fb.iid("row")],
}


@pytest.mark.parametrize("terms", TERMS)
def test_a_gaussian_row_is_scored_by_the_ratio_of_two_marginals(areas, terms):
    def model(table, priors=None):
        return fb.Model("risk ~ 1", table, latent=TERMS[terms](), priors=priors)

    priors = dict.fromkeys(model(areas).hyper_names, 0.6) | {"sigma": 0.1}
    priors["coefficients"] = fb.Normal(0, 10)
    whole = model(areas, priors)
    want = [
        whole.log_marginal()
        - model(areas.assign(risk=areas["risk"].drop(row)), priors).log_marginal()
        for row in range(0, 36, 3)
    ]
    loo = whole.fit("mode", seed=1).loo()
    np.testing.assert_allclose(loo.pointwise[::3], want, atol=0.06, rtol=0.06)


def test_a_disease_map_is_scored_as_refits_score_it(areas):
    def fit(table):
        model = fb.Model("y ~ 1", table, family="poisson", latent=TERMS["bym2"]())
        return model.fit(seed=1, draws=10_000)  # a refit scores an outlier by its few nearest draws

    loo = fit(areas).loo()
    assert len(loo.approximated) < 3
    for row in (0, 14, loo.pointwise.idxmin()):
        means = fit(areas.assign(y=areas["y"].drop(row))).predict_draws()[..., row]
        want = np.log(stats.poisson.pmf(areas["y"][row], means).mean())
        assert loo.pointwise[row] == pytest.approx(want, abs=0.1)


@pytest.mark.parametrize(
    ("family", "fixed", "density"),
    [
        ("poisson", {}, lambda y, eta: stats.poisson.pmf(y, np.exp(eta))),
        ("binomial", {}, lambda y, eta: stats.binom.pmf(y, 30, special.expit(eta))),
        ("student_t", {"sigma": 0.5, "df": 4}, lambda y, eta: stats.t.pdf(y, 4, eta, 0.5)),
        (
            "zero_inflated_poisson",
            {"zero": 0.3},
            lambda y, eta: 0.3 * (y == 0) + 0.7 * stats.poisson.pmf(y, np.exp(eta)),
        ),
    ],
)
def test_a_rows_own_effect_is_integrated_out(family, fixed, density):
    y = np.array([0, 1, 2, 5] if family == "student_t" else [0, 1, 6, 30])
    data, priors = {"y": y, "id": range(4), "n": [30] * 4}, fixed | {"id.sd": 2, "Intercept": 0.5}
    trials = "n" if family == "binomial" else None
    model = fb.Model("y ~ (1 | id)", data, family=family, trials=trials, priors=priors)
    eta = np.linspace(-15, 15, 6001)[:, None]
    want = np.log((density(y, eta) * stats.norm.pdf(eta, 0.5, 2)).sum(axis=0) * 0.005)
    np.testing.assert_allclose(model.fit("nuts", seed=1).loo().pointwise, want, atol=0.01)


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(2)
    data = pd.DataFrame(
        {"x": rng.normal(size=200), "z": rng.normal(size=200), "g": np.arange(200) % 10}
    )
    mean = np.exp(1.5 + 0.5 * data["x"] + rng.normal(0, 0.4, 10)[data["g"]])
    return data.assign(y=rng.poisson(mean * rng.gamma(3, 1 / 3, 200)) + 0.0, size=mean)


@pytest.fixture(scope="module")
def fits(counts):
    return {
        family: fb.Model("y ~ x + (1 | g)", counts, family=family).fit(seed=1)
        for family in ("poisson", "negative_binomial")
    }


def test_the_pointwise_log_likelihood_is_the_familys(fits, counts):
    fit = fits["negative_binomial"]
    shape = fit.draws["shape"][..., None]
    want = stats.nbinom.logpmf(counts["y"], shape, shape / (shape + fit.predict_draws()))
    np.testing.assert_allclose(fit.pointwise_log_likelihood(), want, atol=1e-9)


def test_smoothing_agrees_with_arviz(fits):
    arviz = pytest.importorskip("arviz")
    # ArviZ 0 and 1 choose the same tail only if 3 sqrt(draws) is whole and no draw is repeated.
    fit = fits["negative_binomial"].model.fit("nested", seed=1, draws=1600)
    theirs = arviz.loo(fit.to_arviz(log_likelihood=True), pointwise=True, reff=1.0)
    ours = fit.loo()
    np.testing.assert_allclose(ours.pareto_k, theirs.pareto_k, atol=1e-9)
    rows = len(ours.pareto_k)
    divisor = rows if arviz.__version__.startswith("0.") else rows - 1  # of its variance
    assert ours.se == pytest.approx(theirs.se * np.sqrt(divisor / rows), rel=1e-9)


def test_a_weight_counts_as_copies_and_a_missing_response_as_none(counts):
    data = counts.iloc[:60].assign(w=np.arange(60) % 3)
    data.loc[1, "y"] = np.nan
    stacked = data.loc[data.index.repeat(data["w"])]
    weighted, copies = (
        fb.Model("y ~ x", table, family="negative_binomial", weights=weights).fit(seed=1).loo()
        for table, weights in ((data, "w"), (stacked, None))
    )
    want = copies.pointwise.groupby(level=0).sum()
    assert list(weighted.pointwise.index) == list(want.index)
    np.testing.assert_allclose(weighted.pointwise, want, rtol=0.03)
    assert weighted.se == pytest.approx(copies.se, rel=0.03)


def test_a_row_that_decides_the_noise_is_reported():
    y = np.r_[np.random.default_rng(1).normal(size=30), 200]
    fit = fb.Model("y ~ 1", {"y": y}).fit(seed=1)
    with pytest.warns(fb.FitWarning, match="unreliable"):
        assert list(fit.loo().unreliable) == [30]


def test_residuals_are_normal_only_under_the_right_family(fits):
    assert stats.kstest(fits["negative_binomial"].residuals(), "norm").pvalue > 0.05
    assert fits["poisson"].residuals().std() > 1.3


def test_residuals_keep_their_spread_when_each_row_has_an_effect():
    rng = np.random.default_rng(3)
    y = rng.poisson(20 * rng.lognormal(0, 0.5, 1000)).astype(float)
    y[5] = np.nan
    fit = fb.Model("y ~ (1 | id)", {"y": y, "id": range(1000)}, family="poisson").fit("mode")
    residuals = fit.residuals(seed=1)
    assert list(residuals.index[residuals.isna()]) == [5]
    assert residuals.std() == pytest.approx(1, abs=0.08)
    assert residuals.equals(fit.residuals(seed=1))
    assert not residuals.equals(fit.residuals(seed=2))


def test_the_zeros_of_a_tweedie_response_are_spread_out():
    rng = np.random.default_rng(4)
    y = rng.gamma(rng.poisson(0.7, 600), 2.0)
    fit = fb.Model("y ~ 1", {"y": y}, family="tweedie").fit("mode", seed=1)
    assert stats.kstest(fit.residuals(), "norm").pvalue > 0.05


def test_bayesian_fits_are_ranked_by_cross_validation(fits):
    table = fb.compare(fits)
    assert list(table.index) == ["negative_binomial", "poisson"]
    gaps = fits["poisson"].loo().pointwise - fits["negative_binomial"].loo().pointwise
    want = [gaps.sum(), np.sqrt(len(gaps) * gaps.var(ddof=0))]
    np.testing.assert_allclose(table.loc["poisson", ["elpd_diff", "se_diff"]].astype(float), want)


def test_maximum_likelihood_fits_are_ranked_by_aic(counts):
    fits = {f: fb.Model(f, counts, family="poisson").fit("ml") for f in ("y ~ z", "y ~ x")}
    table = fb.compare(fits)
    assert list(table.index) == ["y ~ x", "y ~ z"]
    assert list(table["aic_diff"]) == [0, fits["y ~ z"].aic - fits["y ~ x"].aic]


def test_scores_that_cannot_be_compared_are_refused(counts):
    def fit(formula="size ~ x + (1 | g)", rows=slice(150), method="ml", **options):
        return fb.Model(formula, counts.iloc[rows]).fit(method, **options)

    assert len(fb.compare({"a": fit(reml=True), "b": fit("size ~ x", reml=True)})) == 2
    for first, second, message in [
        (fit(reml=True), fit("size ~ z + (1 | g)", reml=True), "different coefficients"),
        (fit(reml=True), fit(), "only one is by REML"),
        (fit(), fit(rows=slice(140)), "different rows"),
        (fit(), fit(rows=slice(50, 200)), "different rows"),
        (fit(), fit("log(size) ~ x"), "lognormal"),
        (fit(), fit(method="mode"), "AIC"),
        (fit(), "a fit", "str"),
    ]:
        with pytest.raises(fb.InputError, match=message):
            fb.compare({"a": first, "b": second})
