"""Known errors, precision weights and a sigma of 0, against dense multivariate normals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

RNG = np.random.default_rng(1)
PATIENT, TIME = np.divmod(np.arange(120), 3)
DATA = pd.DataFrame({"patient": PATIENT, "t": TIME, "x": RNG.normal(size=120), "row": range(120)})
DATA["visit"], DATA["site"] = DATA.t.map(dict(enumerate("abc"))), DATA.patient % 7
DATA["se"] = RNG.uniform(0.3, 2, 120)
DATA["y"] = 1 + DATA.x + RNG.normal(size=40)[PATIENT] + DATA.se * RNG.normal(size=120)
DATA.loc[[4, 5, 31, 77], "y"] = np.nan
SEEN = DATA.y.notna().to_numpy()
X = np.c_[np.ones(120), DATA.x]
SAME_PATIENT = PATIENT[:, None] == PATIENT
SAME_SITE = np.equal.outer(DATA.site.to_numpy(), DATA.site.to_numpy())
KINSHIP = np.corrcoef(RNG.normal(size=(120, 200)))
AR1 = 1.5**2 * SAME_PATIENT * 0.4 ** np.abs(TIME[:, None] - TIME)
OF_AR1 = {"t.sd": 1.5, "t.rho": 0.4}
SERIES = [fb.ar1("t", replicate="patient")]
VISITS = np.outer([1, 2, 3], [1, 2, 3]) * np.array([[1, 0.5, 0.2], [0.5, 1, 0.3], [0.2, 0.3, 1]])
OF_VISITS = [1, 2, 3, 0.5, 0.2, 0.3]

# The terms, the model's options, values of its hyperparameters, and the covariance at them.
CASES = {
    "se": ("+ (1 | patient)", {"se": "se"}, [2.0], 4 * SAME_PATIENT + np.diag(DATA.se**2)),
    "precision_weights": (
        "+ (1 | patient)",
        {"precision_weights": "se"},
        [2.0, 3.0],
        4 * SAME_PATIENT + np.diag(9 / DATA.se),
    ),
    "unstructured": ("+ (0 + visit | patient)", {}, OF_VISITS, np.kron(np.eye(40), VISITS)),
    "ar1": ("", {"latent": SERIES}, [1.5, 0.4], AR1),
    "ar1 and sites": ("+ (1 | site)", {"latent": SERIES}, [2.0, 1.5, 0.4], AR1 + 4 * SAME_SITE),
    "known": ("", {"latent": [fb.known("row", covariance=KINSHIP)]}, [2.0], 4 * KINSHIP),
}


def model_of(case, priors=None, data=DATA):
    terms, options, _, _ = CASES[case]
    noise = {} if {"se", "precision_weights"} & set(options) else {"sigma": 0}
    return fb.Model(f"y ~ x {terms}", data, priors=noise | (priors or {}), **options)


@pytest.mark.parametrize("case", CASES)
def test_the_marginal_and_its_gradient(case):
    _, _, values, covariance = CASES[case]
    model = model_of(case, {"coefficients": fb.Normal(0, 3)})
    dense = stats.multivariate_normal(cov=(covariance + 9 * X @ X.T)[SEEN][:, SEEN])
    named = dict(zip(model.hyper_names, values, strict=True))
    assert model.log_marginal(named) == pytest.approx(dense.logpdf(DATA.y[SEEN]), abs=1e-8)
    theta = model.unconstrain(named)
    steps = 1e-5 * np.eye(len(theta))
    slopes = [model.log_density(theta + h)[0] - model.log_density(theta - h)[0] for h in steps]
    assert model.log_density(theta)[1] == pytest.approx(np.array(slopes) / 2e-5, abs=1e-5)


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_without_noise_the_fit_is_generalised_least_squares(method):
    priors = OF_AR1 | {"site.sd": 2.0, "coefficients": fb.Normal(0, 1e3)}
    fit = model_of("ar1 and sites", priors).fit(method, seed=1, threads=1)
    covariance, y = CASES["ar1 and sites"][3], DATA.y[SEEN].to_numpy()
    precision = np.linalg.inv(covariance[SEEN][:, SEEN])
    spread = np.linalg.inv(X[SEEN].T @ precision @ X[SEEN])
    beta, errors = spread @ X[SEEN].T @ precision @ y, np.sqrt(np.diag(spread))
    within = 0.06 if method == "nuts" else 1e-4
    assert (fit.summary()["mean"] - beta).abs().le(within * errors).all()
    assert fit.summary()["sd"].tolist() == pytest.approx(errors, rel=within)
    kriged = X @ beta + covariance[:, SEEN] @ precision @ (y - X[SEEN] @ beta)
    assert fit.predict()["mean"].tolist() == pytest.approx(kriged, abs=0.1)
    assert np.allclose(fit.predict_draws(kind="response")[..., SEEN], y)

    projection = precision - precision @ X[SEEN] @ spread @ X[SEEN].T @ precision
    sds = np.diag(projection) ** -0.5
    left_out = stats.norm.logpdf(projection @ y * sds**2, 0, sds)
    assert fit.loo().elpd == pytest.approx(left_out.sum(), abs=0.3)


def test_a_row_that_sways_the_free_effects_is_left_out_exactly():
    data = DATA.assign(site=DATA.row // 2)
    priors = {"t.sd": 0.2, "t.rho": 0.4, "site.sd": 3.0, "coefficients": fb.Normal(0, 3)}
    loo = model_of("ar1 and sites", priors, data).fit(seed=1, threads=1).loo()
    covariance = AR1 * (0.2 / 1.5) ** 2 + 9 * np.kron(np.eye(60), np.ones((2, 2))) + 9 * X @ X.T
    precision = np.linalg.inv(covariance[SEEN][:, SEEN])
    sds = np.diag(precision) ** -0.5
    exact = pd.Series(
        stats.norm.logpdf(precision @ DATA.y[SEEN] * sds**2, 0, sds), DATA.index[SEEN]
    )
    assert len(loo.approximated) > 0
    assert loo.pointwise[loo.approximated].tolist() == pytest.approx(exact[loo.approximated])


def test_many_visits_converge_to_their_sample_covariance():
    wide = np.random.default_rng(2).normal(size=(60, 8)).cumsum(axis=1)
    patient, visit = np.divmod(np.arange(wide.size), 8)
    data = {"y": wide.ravel(), "patient": patient, "visit": visit.astype(str)}
    model = fb.Model("y ~ visit + (0 + visit | patient)", data, priors={"sigma": 0})
    sds = wide.std(axis=0, ddof=1)
    found = model.fit("ml", reml=True, intervals=False).summary()["mean"]
    assert found.filter(like=".sd").tolist() == pytest.approx(sds, rel=1e-3)
    found = model.fit(seed=1, threads=1, draws=500).summary()["mean"]
    assert found.filter(like=".sd").tolist() == pytest.approx(sds, rel=0.2)


def test_a_constrained_term_beside_the_one_that_takes_the_noise():
    def marginal(sigma):
        priors = OF_AR1 | {"sigma": sigma, "site.sd": 1.0}
        return fb.Model("y ~ x", DATA, latent=[fb.rw2("site"), *SERIES], priors=priors).fit("mode")

    exact, near = marginal(0), marginal(1e-3)
    assert exact.log_evidence == pytest.approx(near.log_evidence, abs=1e-3)
    for term in ("site", "t"):
        assert np.allclose(exact.effects(term), near.effects(term), atol=1e-3)


@pytest.mark.parametrize("method", ["nuts", "ml"])
@pytest.mark.parametrize("case", ["se", "precision_weights", "unstructured"])
def test_a_fit_is_free_of_units_and_can_be_saved(case, method, tmp_path):
    data = DATA.dropna()
    options = {"seed": 1, "threads": 1, "draws": 500}
    fit = model_of(case, data=data).fit(method, **options)
    other = model_of(case, data=data.assign(y=data.y * 1e6, se=data.se * 1e6)).fit(
        method, **options
    )
    own = fit.summary().loc["x"]
    assert other.summary().loc["x", "mean"] / 1e6 == pytest.approx(own["mean"], abs=own["sd"] / 5)
    assert 0.8 < fit.residuals(seed=1).std() < 1.2
    fit.save(tmp_path / "fit")
    again = fb.load(tmp_path / "fit")
    assert np.allclose(again.predict(data, "response"), fit.predict(data, "response"))


def test_a_new_response_has_its_own_error():
    fit = fb.Model("y ~ 1", DATA, se="se").fit("ml", seed=1)
    weights = DATA.se[SEEN] ** -2
    assert fit.summary().loc["Intercept", "sd"] == pytest.approx(weights.sum() ** -0.5)
    spread = fit.predict({"se": [5.0, 50.0]}, "response")["sd"]
    assert spread.tolist() == pytest.approx([5, 50], rel=0.05)


def test_precision_weights_beside_a_formula_for_sigma():
    plain = fb.Model("y ~ x", DATA, precision_weights="se").fit("ml")
    modelled = fb.Model(["y ~ x", "sigma ~ 1"], DATA, precision_weights="se").fit("ml")
    assert modelled.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-5)


@pytest.mark.parametrize("case", ["se", "ar1"])
def test_a_batch_equals_its_single_fits(case):
    batch = model_of(case).fit_many(DATA[["x", "y"]].assign(x=DATA.se), "ml", threads=1)
    single = model_of(case).fit("ml").summary()
    assert batch.table.loc["y"]["mean"].tolist() == pytest.approx(single["mean"], rel=1e-3)


def test_fractional_weights_get_their_three_meanings():
    with pytest.warns(fb.FitWarning, match="copies of a row.*se=.*precision_weights="):
        fb.Model("y ~ x", DATA, weights="se").fit("ml")


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        ("", {"se": "t"}, "not positive in rows 0, 3"),
        ("", {"precision_weights": "x"}, "negative"),
        ("", {"se": "se", "precision_weights": "se"}, "not both"),
        ("", {"se": "se", "family": "student_t"}, "gaussian or lognormal"),
        ("", {"priors": {"sigma": 0}}, "This model has none"),
        ("+ (1 | patient)", {"priors": {"sigma": 0}}, "'patient' some rows share one.*rows 0, 1"),
        ("+ (1 | row)", {"priors": {"sigma": 0}, "weights": 2}, "0 or 1"),
        ("+ (1 | row)", {"priors": {"sigma": 0}, "family": "student_t"}, "cannot be fixed"),
        ("+ (1 | row) + (0 + visit | patient)", {"priors": {"sigma": 0}}, "cannot separate"),
    ],
)
def test_what_cannot_be_fitted_is_refused(terms, options, message):
    with pytest.raises((fb.InputError, fb.FitError), match=message):
        fb.Model(f"y ~ x {terms}", DATA, **options).fit("ml")
