"""Leaving out groups, against dense algebra, quadrature and refits."""

import numpy as np
import pandas as pd
import pytest
from fitted_models import clinic_model, clinics
from scipy import special, stats

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")


def refit_scores(make, data, groups):
    """log p(y of a group | the rest), as a difference of evidences under the same priors."""

    def evidence(y):
        return make(data.assign(y=y)).fit("nested").log_evidence

    whole = evidence(data.y)
    return [whole - evidence(data.y.mask(groups == group)) for group in np.unique(groups)]


def test_gaussian_groups_that_cross_the_term_match_dense_algebra():
    data = clinics(60).assign(y=lambda d: np.sqrt(d.y), year=np.arange(60) // 12)
    priors = {"coefficients": fb.Normal(0, 3), "clinic.sd": 0.7, "sigma": 0.5}
    fit = fb.Model("y ~ x + (1 | clinic)", data, priors=priors).fit("mode", seed=1)
    loo = fit.loo("year")
    clinic = pd.get_dummies(data.clinic).to_numpy(float)
    covariance = 9 * (1 + np.outer(data.x, data.x)) + 0.49 * clinic @ clinic.T + 0.25 * np.eye(60)

    def density(rows):
        return stats.multivariate_normal(cov=covariance[np.ix_(rows, rows)]).logpdf(data.y[rows])

    want = [density(data.year >= 0) - density(data.year != year) for year in range(5)]
    assert loo.pointwise.tolist() == pytest.approx(want)
    assert loo.pointwise.index.name == "year"
    by_year = fit.pointwise_log_likelihood()[0].reshape(-1, 5, 12).sum(axis=2)
    fitted = special.logsumexp(by_year, axis=0, b=1 / len(by_year)).sum()
    assert loo.p_loo == pytest.approx(fitted - loo.elpd)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("groups", ["clinic", "year"])
def test_free_hyperparameters_match_refits(family, groups):
    data = clinics(96).assign(year=np.arange(96) // 12)
    priors = {"coefficients": fb.Normal(0, 5), "clinic.sd": fb.Exponential(1)}
    priors |= {"sigma": fb.Exponential(0.5)} if family == "gaussian" else {}

    def make(rows):
        return fb.Model("y ~ x + (1 | clinic)", rows, family=family, priors=priors)

    loo = make(data).fit(seed=1).loo(groups)
    assert loo.pointwise.tolist() == pytest.approx(refit_scores(make, data, data[groups]), abs=0.2)


def test_small_binary_groups_match_quadrature_where_laplace_does_not():
    rng, site = np.random.default_rng(1), np.arange(180) // 3
    data = {"site": site, "y": rng.logistic(size=180) < rng.normal(0, 2, 60)[site]}
    model = fb.Model(
        "y ~ (1 | site)", data, family="binomial", priors={"Intercept": 0, "site.sd": 2}
    )
    nodes, weights = special.roots_hermitenorm(80)
    events, p = np.bincount(site, data["y"])[:, None], special.expit(2 * nodes)
    want = np.log(p**events * (1 - p) ** (3 - events) @ weights / weights.sum()).sum()
    assert abs(model.log_marginal() - want) > 1.5
    assert model.fit(seed=1).loo("site").elpd == pytest.approx(want, abs=0.4)


def test_blocks_of_a_field_match_refits():
    rng = np.random.default_rng(4)
    data = pd.DataFrame(rng.uniform(0, 3, (180, 2)), columns=["east", "north"])
    data["y"] = rng.poisson(np.exp(1 + np.sin(2 * data.east) * np.cos(2 * data.north)))
    blocks = (data.east // 1 * 3 + data.north // 1).to_numpy()
    field = fb.matern(
        ["east", "north"], fb.Mesh.from_points(data[["east", "north"]], 0.6, 0.4), name="f"
    )
    priors = {
        "Intercept": fb.Normal(0, 3),
        "f.sd": fb.Exponential(1),
        "f.range": fb.LogNormal(0.5, 0.3),
    }

    def make(rows):
        return fb.Model("y ~ 1", rows, family="poisson", latent=[field], priors=priors)

    fit = make(data).fit("nested", seed=1)
    loo = fit.loo(blocks)
    assert loo.pointwise.tolist() == pytest.approx(refit_scores(make, data, blocks), abs=0.25)
    assert loo.elpd < fit.loo().elpd - 3


def test_groups_of_one_row_agree_with_leaving_rows_out_on_any_threads():
    data = clinics(48).assign(y=lambda d: d.y * (d.index % 5 > 0))
    model = clinic_model(data, ["y ~ x + (1 | clinic)", "zero ~ 1"], family="hurdle_poisson")
    one, two = (model.fit(seed=1, threads=threads) for threads in (1, 2))
    loo = one.loo(data.index)
    assert loo.pointwise.tolist() == pytest.approx(one.loo().pointwise.tolist(), abs=0.25)
    assert loo.pointwise.equals(two.loo(data.index).pointwise)


def test_a_group_that_decides_the_hyperparameters_is_flagged():
    data = clinics().assign(y=lambda d: np.sqrt(d.y) + 40 * (d.clinic == "c05"))
    fit = fb.Model("y ~ x + (1 | clinic)", data).fit("nested", seed=1)
    with pytest.warns(fb.FitWarning, match="1 group is unreliable: 'c05'"):
        assert fit.loo("clinic").unreliable.tolist() == ["c05"]


def test_a_joint_fit_leaves_a_group_out_of_every_part_or_of_one():
    parts = {"a": clinic_model(), "b": clinic_model(clinics(120, seed=5))}
    fit = fb.Joint(parts).fit("mode", seed=1)
    a, b = (model.fit("mode", seed=1).loo("clinic").pointwise for model in parts.values())
    assert fit.loo("clinic").pointwise.tolist() == pytest.approx((a + b).tolist(), abs=0.05)
    for loo in (fit["b"].loo("clinic"), fit.loo({"b": "clinic"})):
        assert loo.pointwise.tolist() == pytest.approx(b.tolist(), abs=0.05)


@pytest.mark.parametrize("method", ["nested", "ml"])
def test_compare_ranks_by_groups(method):
    formulas = ["y ~ (1 | clinic)", "y ~ x + (1 | clinic)"]
    fits = {formula: clinic_model(None, formula).fit(method, seed=1) for formula in formulas}
    table = fb.compare(fits, groups="clinic")
    worse, better = (fit.loo("clinic").pointwise for fit in fits.values())
    assert table.index.tolist() == formulas[::-1]
    assert table["elpd_diff"].iloc[1] == pytest.approx((worse - better).sum())
    assert table["se_diff"].iloc[1] == pytest.approx(np.std(worse - better) * 12**0.5)


def test_wrong_groups_are_refused():
    data = clinics().assign(rating=lambda d: np.where(d.clinic == "c04", 2, d.y % 2))
    fit = clinic_model(data).fit("mode", seed=1)
    for groups, message in [
        ("site", "groups needs the column"),
        ([1] * 240, "one group"),
        ([1, 2], "2 rows"),
    ]:
        with pytest.raises(fb.InputError, match=message):
            fit.loo(groups)
    with pytest.raises(fb.InputError, match="'c04' cannot be left out"):
        fb.Model("rating ~ x", data, family="ordinal").fit("mode", seed=1).loo("clinic")


def test_strata_are_left_out_whole():
    fit = clinic_model(None, "y ~ x", strata="clinic").fit(seed=1)
    assert fit.loo("clinic").elpd == pytest.approx(fit.loo().elpd, abs=0.3)
    with pytest.raises(fb.InputError, match="splits a stratum"):
        fit.loo("arm")


def test_binary_groups_with_free_parameters_match_quadrature():
    rng, site = np.random.default_rng(2), np.arange(200) // 5
    y = rng.logistic(size=200) < 0.5 + rng.normal(0, 1.5, 40)[site]
    priors = {"Intercept": fb.Normal(0, 2), "site.sd": fb.Exponential(1)}
    model = fb.Model("y ~ (1 | site)", {"site": site, "y": y}, family="binomial", priors=priors)
    mean, sd = np.meshgrid(np.linspace(-2, 3, 60), np.linspace(0.025, 5.975, 120))
    nodes, weights = special.roots_hermitenorm(60)
    p = special.expit(mean[..., None] + sd[..., None] * nodes)
    each = np.array(
        [p**k * (1 - p) ** (5 - k) @ weights / weights.sum() for k in np.bincount(site, y)]
    )
    posterior = each.prod(axis=0) * np.exp(-(mean**2) / 8 - sd)
    want = np.log(posterior.sum() / (posterior / each).sum(axis=(1, 2)))
    loo = model.fit(seed=1).loo("site")
    assert loo.pointwise.tolist() == pytest.approx(want, abs=0.15)
    assert loo.elpd == pytest.approx(want.sum(), abs=0.4)
