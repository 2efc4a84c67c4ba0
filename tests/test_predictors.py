"""Formulas for a family's parameters, hurdles and levels, against SciPy and dense algebra."""

import pickle

import numpy as np
import pandas as pd
import pytest
from densities import (
    CUT_DISTRIBUTIONS,
    FAMILIES,
    TRIALS,
    distribution,
    draw_levels,
    link,
    ordinal_probabilities,
)
from scipy import optimize, special, stats

import filbert as fb

METHODS = ("nuts", "nested", "mode", "ml")
MODELLED = [(family, name) for family, (_, usual) in FAMILIES.items() for name in usual]
ROWS = pd.DataFrame({"x": np.random.default_rng(1).normal(size=240), "g": np.arange(240) % 6})


def fitted(model, method="nuts", **options):
    return model.fit(method, seed=1, progress=False, **options)


def simulated(family, name):
    rng = np.random.default_rng(2)
    own = link(name, FAMILIES[family][1][name]) + 0.3 * ROWS.x + rng.normal(0, 0.3, 6)[ROWS.g]
    eta = 0.8 + 0.3 * ROWS.x + rng.normal(0, 0.4, 6)[ROWS.g]
    return ROWS.assign(y=distribution(family, eta.to_numpy(), **{name: own.to_numpy()}).draw(rng))


def model_of(family, formulas, data, **options):
    trials = TRIALS if family == "beta_binomial" else None
    return fb.Model(formulas, data, family=family, trials=trials, **options)


def curvature(function, point, step=1e-3):
    steps = step * np.eye(len(point))
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]

    def entry(a, b):
        return sum(s * t * function(point + s * a + t * b) for s, t in signs) / (2 * step) ** 2

    return np.array([[entry(a, b) for a in steps] for b in steps])


def dense_laplace(log_likelihood, sds, start):
    def falling(x):
        return -log_likelihood(x) - stats.norm.logpdf(x, 0, sds).sum()

    best = optimize.minimize(falling, start, method="BFGS", tol=1e-7)
    return -best.fun - np.linalg.slogdet(curvature(falling, best.x) / (2 * np.pi))[1] / 2


def assert_gradient_is_right(model):
    theta = fitted(model, "mode").pilot.mode + 0.1
    steps = 1e-4 * np.eye(len(theta))
    want = [
        (model.log_density(theta + h)[0] - model.log_density(theta - h)[0]) / 2e-4 for h in steps
    ]
    np.testing.assert_allclose(model.log_density(theta)[1], want, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("family", "name"), MODELLED)
def test_the_likelihood_and_predictions_are_those_of_the_distribution(family, name):
    data = simulated(family, name)
    others = {key: value for key, value in FAMILIES[family][1].items() if key != name}
    model = model_of(family, ["y ~ x", f"{name} ~ x"], data, priors=others)
    fit = fitted(model, "ml")
    a, b, c, d = estimates = fit.summary()["mean"].to_numpy()

    def law(a, b, c, d):
        return distribution(family, a + b * data.x.to_numpy(), **{name: c + d * data.x.to_numpy()})

    def log_likelihood(point):
        return law(*point).log_density(data.y.to_numpy()).sum()

    assert list(fit.summary().index) == ["Intercept", "x", f"{name}.Intercept", f"{name}.x"]
    assert fit.log_likelihood == pytest.approx(log_likelihood(estimates), abs=1e-7)
    covariance = np.linalg.inv(-curvature(log_likelihood, estimates))
    np.testing.assert_allclose(fit.covariance(), covariance, rtol=0.01, atol=1e-5)
    np.testing.assert_allclose(link(name, fit.predict(data, name)["mean"]), c + d * data.x)
    if family != "student_t":
        np.testing.assert_allclose(fit.predict(data)["mean"], law(a, b, c, d).mean())
    points = np.column_stack([fit.draws[key][0, :3] for key in fit.summary().index])
    want = [law(*point).log_density(data.y.to_numpy()) for point in points]
    np.testing.assert_allclose(fit.pointwise_log_likelihood()[0, :3], want, atol=1e-8)
    assert stats.kstest(fit.residuals(), "norm").pvalue > 1e-3


@pytest.mark.parametrize(("family", "name"), MODELLED)
def test_the_gradient_matches_differences(family, name):
    formulas = ["y ~ x + (1 | g)", f"{name} ~ x + (1 | g)"]
    assert_gradient_is_right(model_of(family, formulas, simulated(family, name)))


@pytest.mark.parametrize(
    ("family", "name"),
    [("gaussian", "sigma"), ("zero_inflated_poisson", "zero"), ("hurdle_gamma", "shape")],
)
def test_the_laplace_marginal_matches_dense_algebra(family, name):
    data = simulated(family, name)[:90]
    others = {key: value for key, value in FAMILIES[family][1].items() if key != name}
    priors = others | {"coefficients": fb.Normal(0, 2)}
    model = model_of(family, ["y ~ x + (1 | g)", f"{name} ~ (1 | g)"], data, priors=priors)
    x, g, y = data.x.to_numpy(), data.g.to_numpy(), data.y.to_numpy()

    def log_likelihood(at):
        eta, own = at[0] + at[1] * x + at[3:9][g], at[2] + at[9:][g]
        return distribution(family, eta, **{name: own}).log_density(y).sum()

    want = dense_laplace(log_likelihood, np.repeat([2, 0.5, 0.3], [3, 6, 6]), np.zeros(15))
    assert model.log_marginal({"g.sd": 0.5, f"{name}.g.sd": 0.3}) == pytest.approx(want, abs=1e-3)


@pytest.mark.parametrize("name", ["dispersion", "power"])
def test_a_constant_predictor_of_a_tweedie_has_the_maximum_of_its_parameter(name):
    rng = np.random.default_rng(1)
    data = ROWS.assign(y=rng.gamma(1.5 * rng.poisson(np.exp(0.5 + 0.4 * ROWS.x)), 2))
    plain, own = (
        fitted(fb.Model(f, data, family="tweedie"), "ml")
        for f in ("y ~ x", ["y ~ x", f"{name} ~ 1"])
    )
    assert own.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-5)
    want = plain.summary().loc[name, "mean"]
    assert own.predict(kind=name)["mean"].iloc[0] == pytest.approx(want, rel=1e-3)


@pytest.mark.parametrize("family", [name for name in FAMILIES if "hurdle" in name or "_1" in name])
def test_simulated_responses_follow_the_distribution(family):
    for eta in (-4.0, 1.0):
        data = {"y": [0, 1, 2], "eta": eta}
        model = fb.Model("y ~ 0 + offset(eta)", data, family=family, priors=FAMILIES[family][1])
        draws = fitted(model, "mode", draws=8000).predict_draws(kind="response").ravel()
        points = np.quantile(draws, [0.2, 0.5, 0.8, 0.98], method="lower")
        want = distribution(family, eta).cdf(points)
        np.testing.assert_allclose((draws[:, None] <= points).mean(axis=0), want, atol=0.012)


def test_a_hurdle_is_its_two_parts():
    data = simulated("hurdle_gamma", "zero")
    parts = [
        fb.Model("y == 0 ~ x + (1 | g)", data, family="binomial"),
        fb.Model("y ~ x + (1 | g)", data.assign(y=data.y.where(data.y > 0)), family="gamma"),
    ]
    whole = fb.Model(["y ~ x + (1 | g)", "zero ~ x + (1 | g)"], data, family="hurdle_gamma")
    for method, score in (("ml", "log_likelihood"), ("nested", "log_evidence")):
        want = sum(getattr(fitted(part, method), score) for part in parts)
        assert getattr(fitted(whole, method), score) == pytest.approx(want, abs=0.05)


def test_a_term_names_its_predictor():
    data = simulated("gaussian", "sigma")
    bar = fb.Model(["y ~ x", "sigma ~ (1 | g)"], data)
    term = fb.Model("y ~ x", data, latent=[fb.iid("g", on="sigma")])
    assert term.hyper_names == ["sigma.g.sd"]
    assert term.log_marginal({"sigma.g.sd": 0.4}) == bar.log_marginal({"sigma.g.sd": 0.4})
    fit = fitted(term)
    want = np.exp(fit.draws["sigma.Intercept"] + fit.draws["sigma.g.effect"][..., 2]).mean()
    assert fit.predict({"g": [2]}, "sigma")["mean"].iloc[0] == pytest.approx(want)
    assert (
        fit.predict({"g": [99]}, "sigma")["sd"].iloc[0]
        > fit.predict({"g": [2]}, "sigma")["sd"].iloc[0]
    )


def test_defaults_are_free_of_units_and_origins():
    data, formulas = simulated("gaussian", "sigma"), ["y ~ x + (1 | g)", "sigma ~ x + (1 | g)"]
    moved = data.assign(y=1e6 * data.y + 1e9, x=2000 + 10 * data.x)
    first, second = (fitted(fb.Model(formulas, own), "nested") for own in (data, moved))
    assert second.log_evidence == pytest.approx(first.log_evidence - 240 * np.log(1e6), abs=0.02)
    want = 1e6 * first.predict(kind="sigma")["mean"]
    np.testing.assert_allclose(second.predict(kind="sigma")["mean"], want, rtol=0.01)


def test_a_term_that_can_follow_every_row_leaves_the_noise_its_formula():
    rng, x, lags = (
        np.random.default_rng(1),
        ROWS.x[:80].to_numpy(),
        abs(np.subtract.outer(range(80), range(80))),
    )

    def law(mean, a, b, sd, rho):
        return stats.multivariate_normal(
            np.full(80, mean), sd**2 * rho**lags + np.diag(np.exp(2 * (a + b * x)))
        )

    data = {"y": law(0, -0.5, 0.4, 0.7, 0.8).rvs(random_state=rng), "x": x, "t": range(80)}
    model = fb.Model(["y ~ 1", "sigma ~ x"], data, latent=[fb.ar1("t")])
    fit = fitted(model, "ml")
    found = fit.summary()["mean"].to_numpy()
    best = optimize.minimize(lambda at: -law(*at).logpdf(data["y"]), found, method="Nelder-Mead")
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-4)
    with pytest.raises(fb.FitError, match="finds no mode"):
        fitted(model, "nested")


def test_a_long_shoulder_is_sampled():
    y = np.random.default_rng(1).poisson(2, 60)  # no extra zeros, so the prior ends the posterior
    priors = {"Intercept": np.log(2), "zero.Intercept": fb.Normal(0, 8)}
    model = fb.Model(["y ~ 1", "zero ~ 1"], {"y": y}, family="zero_inflated_poisson", priors=priors)
    fit, grid = fitted(model), np.linspace(-40, 3, 2000)
    law = distribution("zero_inflated_poisson", np.log(2), zero=grid)
    log_masses = law.log_density(y[:, None]).sum(0) + stats.norm.logpdf(grid, 0, 8)
    row = fit.summary().loc["zero.Intercept"]
    below = np.interp(row[["q2.5", "q50", "q97.5"]], grid, special.softmax(log_masses).cumsum())
    np.testing.assert_allclose(below, [0.025, 0.5, 0.975], atol=0.03)
    assert row["ess_bulk"] > 1000


def test_a_smooth_can_be_in_any_predictor(tmp_path):
    rng, x = np.random.default_rng(1), np.linspace(0, 1, 400)
    data = {"x": x, "y": np.sin(6 * x) + np.exp(np.cos(6 * x) - 1) * rng.normal(size=400)}
    fit = fitted(fb.Model(["y ~ s(x)", "sigma ~ s(x)"], data), "ml")
    noise = fit.predict(kind="sigma")["mean"]
    np.testing.assert_allclose(np.log(noise), np.cos(6 * x) - 1, atol=0.3)
    assert fit.plot("sigma.s(x)", scale="response").axes[0].get_ylabel() == "sigma"
    fit.save(tmp_path / "fit")
    np.testing.assert_allclose(fb.load(tmp_path / "fit").predict(data, "sigma")["mean"], noise)


@pytest.mark.parametrize("terms", ["x", "x + (1 | row)"])
def test_cross_validation_matches_refits(terms):
    data = simulated("gaussian", "sigma")[:30].assign(row=range(30))
    data.loc[0, ["x", "y"]] = 4, 6  # it sways both predictors
    priors = {"coefficients": fb.Normal(0, 2)} | ({"row.sd": 0.4} if "row" in terms else {})

    def fit(rows):
        return fitted(fb.Model([f"y ~ {terms}", "sigma ~ x"], rows, priors=priors), draws=2000)

    whole = fit(data)
    for row in (0, 1, 2):
        rest = fit(data.assign(y=data.y.mask(data.index == row)))
        mean, sd = (rest.predict_draws(kind=kind)[..., row] for kind in ("mean", "sigma"))
        want = np.log(stats.norm.pdf(data.y[row], mean, sd).mean())
        assert whole.loo().pointwise[row] == pytest.approx(want, abs=0.5 if row == 0 else 0.05)


def ratings(link="logit"):
    rng = np.random.default_rng(3)
    eta = 0.8 * ROWS.x.to_numpy() + rng.normal(0, 0.7, 6)[ROWS.g]
    return ROWS.assign(y=1 + draw_levels(ordinal_probabilities(eta, [-1, 0, 1.2], link), rng))


@pytest.mark.parametrize("link", CUT_DISTRIBUTIONS)
def test_an_ordinal_marginal_matches_dense_algebra(link):
    data = ratings(link)
    priors = {"coefficients": fb.Normal(0, 3)}
    model = fb.Model("y ~ x + (1 | g)", data, family=fb.Family("ordinal", link), priors=priors)

    def log_likelihood(at):
        own = ordinal_probabilities(at[3] * data.x.to_numpy() + at[4:][data.g], at[:3], link)
        return np.log(own[data.y - 1, range(240)].clip(1e-300)).sum()

    sds, start = np.repeat([3, 0.6], [4, 6]), np.r_[-1, 0, 1, np.zeros(7)]
    want = dense_laplace(log_likelihood, sds, start) + np.log(6)  # a sixth of the prior increases
    assert model.log_marginal({"g.sd": 0.6}) == pytest.approx(want, abs=0.03)
    assert_gradient_is_right(model)


def test_ratings_predict_each_level():
    data = ratings()
    fit = fitted(fb.Model("y ~ x", data, family="ordinal"), "ml")
    *cuts, slope = fit.summary()["mean"]
    assert list(fit.summary().index) == ["cut[1|2]", "cut[2|3]", "cut[3|4]", "x"]
    found = fit.predict(pd.DataFrame({"x": [-1, 2]}, ["a", "b"]))["mean"]
    assert list(found.index) == [(row, level) for row in "ab" for level in (1, 2, 3, 4)]
    want = ordinal_probabilities(slope * np.array([-1, 2]), cuts)
    np.testing.assert_allclose(found, want.T.ravel())
    np.testing.assert_allclose(fit.predict(kind="link")["mean"], slope * data.x)
    totals = fit.predict(by="g")["mean"].groupby(level="g").sum()
    np.testing.assert_allclose(totals, 40)
    assert fit.predict_draws(draws=5).shape == (1, 5, 240, 4)
    assert set(fit.predict_draws(kind="response", draws=5).ravel()) == {1, 2, 3, 4}


@pytest.mark.parametrize("method", ["ml", "nested"])
def test_ratings_are_the_same_however_they_are_written(method):
    data, words = ratings(), ["poor", "fair", "good", "best"]
    text = data.assign(y=np.array(words)[data.y - 1], x=2000 + data.x)
    ordered = text.assign(y=pd.Categorical(text.y, words, ordered=True))
    fits = [
        fitted(fb.Model("y ~ x + (1 | g)", data, family="ordinal"), method),
        fitted(fb.Model("y ~ 0 + x + (1 | g)", ordered, family="ordinal"), method),
        fitted(
            fb.Model("y ~ x + (1 | g)", text, family=fb.Family("ordinal", levels=words)), method
        ),
    ]
    for fit in fits[1:]:
        assert fit.summary().index[0] == "cut[poor|fair]"
        np.testing.assert_allclose(
            fit.summary()["mean"][3:], fits[0].summary()["mean"][3:], rtol=1e-3
        )


def choices():
    rng = np.random.default_rng(4)
    x, effects = ROWS.x.to_numpy(), rng.normal(0, 0.7, (3, 6))[:, ROWS.g]
    etas = np.array([0 * x, *(np.outer([1, -1, 0.3], x) + effects)])
    return ROWS.assign(y=np.array(list("abcd"))[draw_levels(special.softmax(etas, axis=0), rng)])


def test_a_categorical_regression_matches_statsmodels():
    import statsmodels.api as sm

    data = choices()
    want = sm.MNLogit(data.y, sm.add_constant(data.x)).fit(disp=False)
    fit = fitted(fb.Model("y ~ x", data, family="categorical"), "ml")
    assert list(fit.summary().index[:3]) == ["b.Intercept", "b.x", "c.Intercept"]
    assert fit.log_likelihood == pytest.approx(want.llf, abs=1e-6)
    np.testing.assert_allclose(fit.summary()["sd"], want.bse.T.to_numpy().ravel(), rtol=1e-3)
    np.testing.assert_allclose(fit.predict(data)["mean"].unstack(), want.predict(), atol=1e-4)
    links = fit.predict(data, "link")["mean"].unstack()
    np.testing.assert_allclose(links, sm.add_constant(data.x) @ want.params, atol=1e-3)


def test_each_level_has_its_own_terms():
    model = fb.Model("y ~ x + (1 | g)", choices(), family="categorical")
    assert model.hyper_names == ["b.g.sd", "c.g.sd", "d.g.sd"]
    assert_gradient_is_right(model)


def every_kind():
    both = ["y ~ x + (1 | g)", "zero ~ x + (1 | g)"]
    return {
        "hurdle": fb.Model(both, simulated("hurdle_poisson", "zero"), family="hurdle_poisson"),
        "noise": fb.Model([both[0], "sigma ~ x + (1 | g)"], simulated("gaussian", "sigma")),
        "ordinal": fb.Model(both[0], ratings(), family="ordinal"),
        "categorical": fb.Model(both[0], choices(), family="categorical"),
    }


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["hurdle", "noise", "ordinal", "categorical"])
def test_every_call_works_and_survives_saving(kind, method, tmp_path):
    fit = fitted(every_kind()[kind], method, draws=100)
    fit.save(tmp_path / "fit")
    new = pd.DataFrame({"x": [0.0, 1.0], "g": [1, 99]})
    for copy in (fb.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(copy.predict(new), fit.predict(new))
    assert 1 < fit.loo().p_loo < 40
    assert 0.8 < fit.residuals().std() < 1.2
    if method == "nuts":
        assert fit.plot().axes
        assert fit.plot("check").axes
        assert "y" in fit.to_arviz(log_likelihood=True, posterior_predictive=True).log_likelihood


def test_a_batch_of_ratings_equals_single_fits():
    responses = pd.DataFrame({link: ratings(link).y for link in CUT_DISTRIBUTIONS})
    responses["gap"] = responses["logit"].replace(2, 3)
    family = fb.Family("ordinal", levels=[1, 2, 3, 4])
    batch = fb.Model("~ x + (1 | g)", ROWS, family=family).fit_many(responses, "ml", progress=False)
    single = fitted(fb.Model("y ~ x + (1 | g)", ratings("probit"), family="ordinal"), "ml")
    assert batch.status.loc["probit", "log_likelihood"] == pytest.approx(single.log_likelihood)
    assert "'2'" in batch.status.loc["gap", "message"]


@pytest.mark.parametrize(
    ("formulas", "options", "message"),
    [
        (["y ~ x", "zero ~ x"], {}, "gaussian family has no parameter 'zero'.*It has: 'sigma'"),
        (["y ~ x", "sigma ~ x"], {"family": "ordinal"}, "It has none"),
        ("y ~ x", {"latent": [fb.iid("g", on="shape")]}, "no parameter 'shape'"),
        (["y ~ x", "sigma ~ x", "sigma ~ g"], {}, "two formulas for 'sigma'"),
        (["y ~ x", "~ x"], {}, "needs a parameter of the family on its left"),
        (["y ~ x", "sigma ~ y"], {}, "uses the response"),
        (["y ~ x", "sigma ~ x"], {"priors": {"sigma": 1}}, "unknown key 'sigma'.*sigma.Intercept"),
        ("word ~ x", {"family": "ordinal"}, "in no order.*ordered=True"),
        ("x ~ g", {"family": "ordinal"}, "not a whole number"),
        ("gap ~ x", {"family": "ordinal"}, "response '5'.*Remove that level"),
        ("gap ~ x", {"family": "categorical"}, "response '5'"),
        ("I(0 * y) ~ x", {"family": "categorical"}, "between 2 and 100 levels"),
        ("~ x", {"family": "ordinal"}, "needs its levels"),
        ("I(0 * y) ~ x", {"family": "hurdle_gamma"}, "Every response is 0"),
        ("I(y - 2) ~ x", {"family": "hurdle_gamma"}, "0 or more"),
    ],
)
def test_a_mistake_is_named(formulas, options, message):
    data = ratings()
    data = data.assign(
        word=data.y.astype(str), gap=pd.Categorical(data.y, range(1, 6), ordered=True)
    )
    with pytest.raises(fb.InputError, match=message):
        fb.Model(formulas, data, **options)


@pytest.mark.parametrize(
    ("family", "formulas", "name"),
    [
        ("hurdle_poisson", ["y ~ x", "zero ~ C(g)"], r"zero.C\(g\)\[T.5\]"),
        ("ordinal", "y ~ C(g)", r"C\(g\)\[T.5\]"),
        ("categorical", "y ~ C(g)", r"C\(g\)\[T.5\]"),
    ],
)
def test_separation_is_found_in_any_predictor(family, formulas, name):
    data = ratings().assign(y=lambda rows: np.where(rows.g == 5, 0, rows.y - 1))
    with pytest.raises(fb.FitError, match=f"rises for ever.*{name}"):
        fitted(fb.Model(formulas, data, family=family), "ml")
