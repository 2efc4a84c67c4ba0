"""Draws from the prior, against SciPy's distributions, dense algebra and plain rejection."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from fitted_models import clinic_model, clinics, many_terms_model
from scipy import stats

import filbert as fb


def prior_of(model, **options):
    return model.fit("prior", seed=1, **options)


def assert_follows(draws, distribution):
    assert stats.kstest(np.ravel(draws), distribution).pvalue > 1e-3


@pytest.mark.parametrize(
    ("name", "prior", "known"),
    [
        ("clinic.sd", fb.Exponential(2), stats.expon(scale=0.5)),
        ("clinic.sd", fb.HalfNormal(3), stats.halfnorm(scale=3)),
        ("clinic.sd", fb.HalfStudentT(1, 2), stats.halfcauchy(scale=2)),
        ("clinic.sd", fb.Gamma(0.5, 4), stats.gamma(0.5, scale=0.25)),
        ("clinic.sd", fb.LogNormal(-9, 2), stats.lognorm(2, scale=np.exp(-9))),
        ("clinic.sd", fb.Normal(1, 1), stats.truncnorm(-1, np.inf, loc=1)),
        ("t.rho", fb.Beta(0.7, 3), stats.beta(0.7, 3, loc=-1, scale=2)),
        ("t.rho", fb.Normal(0.5, 0.5), stats.truncnorm(-3, 1, loc=0.5, scale=0.5)),
        ("x", fb.Normal(2, 3), stats.norm(2, 3)),
    ],
)
def test_a_parameter_follows_its_prior(name, prior, known):
    data = clinics().assign(t=np.arange(240) % 5)
    fit = prior_of(clinic_model(data, latent=[fb.ar1("t")], priors={name: prior}))
    assert_follows(fit.draws[name], known.cdf)
    assert_follows(fit.draws["clinic.effect"][..., 0] / fit.draws["clinic.sd"], "norm")


def test_default_coefficients_and_correlations_follow_the_priors_in_force():
    data = clinics().assign(z=np.arange(240) % 7)
    model = clinic_model(data, "y ~ x + z + (x + z | clinic)", priors={"clinic.cor": fb.LKJ(2)})
    fit = prior_of(model)
    for name in ("Intercept", "z"):
        assert_follows(
            fit.draws[name], stats.norm(model.priors[name].mean, model.priors[name].sd).cdf
        )
    assert_follows(fit.draws["clinic.cor(x,z)"], stats.beta(2.5, 2.5, -1, 2).cdf)


def test_a_bar_in_its_own_basis_has_effects_of_the_reported_covariance():
    fit = prior_of(clinic_model(clinics().assign(z=np.arange(240) % 7 + 5), "y ~ (z | clinic)"))
    sds = [fit.draws[name] for name in fit.summary().index if ".sd" in name]
    first, second = (fit.draws["clinic.effect"][..., k] / sds[k] for k in (0, 1))
    rho = fit.draws["clinic.cor(Intercept,z)"]
    assert_follows((second - rho * first) / np.sqrt(1 - rho**2), "norm")


def test_an_intrinsic_term_keeps_its_constraints_and_its_line():
    priors = {"t.sd": 1, "t.slope": fb.Normal(0, 0.5)}
    data = {"t": np.arange(8), "y": np.arange(8.0) % 3}
    fit = prior_of(fb.Model("y ~ 1", data, latent=[fb.rw2("t")], priors=priors), draws=20000)
    effects, centred = fit.draws["t.effect"][0], np.arange(8) - 3.5
    assert effects.sum(axis=1) == pytest.approx(0, abs=1e-9)
    slopes = effects @ centred / (centred @ centred)
    assert np.corrcoef(slopes, fit.draws["t.slope"][0])[0, 1] == pytest.approx(1)
    differences = np.diff(np.eye(8), 2, axis=0)
    want = np.linalg.pinv(differences.T @ differences)
    want /= stats.gmean(np.diag(want))
    assert np.cov((effects - np.outer(slopes, centred)).T) == pytest.approx(want, abs=0.08)


def ratings(levels, **priors):
    data = {"y": np.arange(120) % levels, "x": np.cos(np.arange(120))}
    model = fb.Model("y ~ x", data, family="ordinal")
    cuts = [name for name in model.priors if name != "x"]
    given = dict(zip(cuts, priors.get("cuts", ()), strict=False))
    fit = prior_of(fb.Model("y ~ x", data, family="ordinal", priors=given))
    return np.stack([fit.draws[name][0] for name in cuts], axis=1)


def test_many_cuts_with_one_prior_are_its_order_statistics():
    cuts = ratings(15, cuts=[fb.Normal(0, 2)] * 14)  # 1 in 14! would be in order by luck
    assert (np.diff(cuts) > 0).all()
    for k in (0, 6, 13):
        assert_follows(stats.norm.cdf(cuts[:, k], scale=2), stats.beta(k + 1, 14 - k).cdf)


@pytest.mark.parametrize("ends", [(fb.Normal(1, 1), fb.Normal(-1, 2)), (-1.0, 1.0)])
def test_cuts_match_plain_rejection(ends):
    priors = [ends[0], fb.Normal(0.5, 1), fb.Normal(0, 0.5), ends[1]]
    rng = np.random.default_rng(0)
    free = np.transpose(
        [rng.normal(getattr(p, "mean", p), getattr(p, "sd", 0), 10**6) for p in priors]
    )
    want, cuts = free[(np.diff(free) > 0).all(axis=1)], ratings(5, cuts=priors)
    for k in (1, 2):
        assert_follows(cuts[:, k], want[:, k])


def test_a_shared_term_carries_its_loading():
    parts = {"a": clinic_model(), "b": clinic_model()}
    priors = {"b.clinic.loading": fb.Normal(1, 0.5)}
    fit = prior_of(fb.Joint(parts, share={"b.clinic": "a.clinic"}, priors=priors))
    loading = fit.draws["b.clinic.loading"]
    assert_follows(loading, stats.norm(1, 0.5).cdf)
    want = loading[..., None] * fit.draws["a.clinic.effect"]
    assert fit["b"].draws["clinic.effect"] == pytest.approx(want)


@pytest.mark.parametrize("joint", [False, True])
def test_it_is_saved_and_repeats_on_any_threads(joint, tmp_path):
    model = many_terms_model(300)[0]
    model = fb.Joint({"a": model, "b": clinic_model()}) if joint else model
    fit = prior_of(model, draws=60, threads=1, latent_bytes=10**5)
    fit.save(tmp_path / "prior")
    for other in (
        fb.load(tmp_path / "prior"),
        prior_of(model, draws=60, threads=2, latent_bytes=10**5),
    ):
        assert repr(other) == repr(fit)
        one, two = (own["a"] if joint else own for own in (fit, other))
        assert one.thinning > 1
        assert one.effects("area").equals(two.effects("area"))
        assert np.array_equal(one.predict_draws(), two.predict_draws())


def test_it_is_plotted():
    pytest.importorskip("matplotlib").use("Agg")
    fit = prior_of(clinic_model(), draws=200)
    for what in ("overview", "check", "clinic"):
        assert fit.plot(what).axes


def test_what_needs_data_refuses_it():
    prior = prior_of(clinic_model(), draws=50)
    for call in (
        prior.loo,
        lambda: prior.loo("clinic"),
        lambda: fb.compare({"a": prior}),
        lambda: prior.search,
    ):
        with pytest.raises(fb.InputError, match="from the prior"):
            call()
    assert prior.log_evidence is None


def test_a_prior_that_may_be_improper_is_refused():
    def model(**priors):
        own = fb.gmrf(
            None,
            precision=lambda theta: np.exp(theta[0]) * sp.eye_array(4),
            init={"a": 0.0},
            log_prior=lambda theta: 0.0,
            name="u",
        )
        return fb.Model("y ~ 1", pd.DataFrame({"y": [1.0, 3, 2, 5]}), latent=[own], priors=priors)

    with pytest.raises(fb.InputError, match=r"'u\.a'.*may be improper"):
        prior_of(model())
    fit = prior_of(model(**{"u.a": fb.Normal(0, 1)}))
    assert_follows(fit.draws["u.effect"][..., 0] * np.exp(fit.draws["u.a"] / 2), "norm")


def test_draws_too_extreme_to_compute_with_are_reported():
    with pytest.warns(fb.FitWarning, match="too extreme"):
        prior_of(clinic_model(priors={"clinic.sd": fb.Gamma(0.001, 0.001)}), draws=200)
