"""The default fit follows the true posterior, tunes itself, and says when it has failed."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from dense_terms import CASES, DATA, MANY, ROWS
from quadrature import ample_counts, binary_pairs, laplace_posterior, one_way, sparse_counts
from scipy import stats
from simulated import FAMILIES, METHODS, grouped, model_for, respond, twelve_hyperparameters

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

TERMS = [
    "iid by",
    "slopes",
    "icar",
    "bym2",
    "leroux",
    "rw1",
    "rw2",
    "cyclic rw2",
    "ar1",
    "matern",
    "icar by rw1",
    "known covariance",
    "gmrf mixture",
]


def mixed_well(model):
    fit = model.fit(seed=1)
    summary = fit.summary()
    assert fit.exact
    assert fit.diagnostics == []
    assert summary["r_hat"].max() < 1.01
    assert summary["ess_bulk"].min() >= 400
    return summary


@pytest.mark.parametrize(
    "posterior",
    [binary_pairs, sparse_counts, ample_counts, partial(one_way, 0.8), partial(one_way, 0)],
    ids=["binary pairs", "sparse counts", "ample counts", "gaussian", "gaussian without an effect"],
)
def test_draws_and_evidence_match_quadrature(posterior):
    truth = posterior()
    truth.check(truth.model.fit(seed=1, draws=2500), tolerance=0.08, evidence=0.15)


def test_a_conjugate_regression_has_its_closed_form():
    data = grouped("gaussian", groups=4, rows=3)
    priors = {"coefficients": fb.Normal(1, 0.5), "sigma": 0.8}
    fit = fb.Model("y ~ x", data, priors=priors).fit(seed=1)
    columns = np.column_stack([np.ones(12), data.x])
    covariance = np.linalg.inv(columns.T @ columns / 0.64 + 4 * np.eye(2))
    mean = covariance @ (columns.T @ data.y / 0.64 + 4)
    prior = stats.multivariate_normal(columns.sum(1), columns @ columns.T / 4 + 0.64 * np.eye(12))
    assert fit.summary()["mean"].to_numpy() == pytest.approx(mean, abs=0.015)
    assert fit.covariance().to_numpy() == pytest.approx(covariance, abs=0.004)
    assert fit.log_evidence == pytest.approx(prior.logpdf(data.y), abs=1e-6)


def test_without_exact_the_draws_follow_the_laplace_marginal():
    truth = binary_pairs()
    laplace = laplace_posterior(truth.model)
    with pytest.warns(fb.FitWarning, match="Laplace approximation is poor"):
        fit = truth.model.fit(seed=1, exact=False)
    assert not fit.exact
    laplace.check(fit, tolerance=0.1, evidence=0.1)
    bias = laplace.summary.loc["g.sd", "mean"] - truth.summary.loc["g.sd", "mean"]
    assert bias < -0.5 * truth.summary.loc["g.sd", "sd"]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_mixes_and_recovers_what_was_simulated(family):
    summary = mixed_well(model_for(family, grouped(family)))
    truth = pd.Series({"Intercept": 0.5, "x": 0.4, "g.sd": 0.6} | FAMILIES[family][1])
    assert ((summary["mean"] - truth) / summary["sd"]).abs().max(skipna=False) < 3.5


@pytest.mark.parametrize("name", TERMS)
def test_every_term_mixes(name):
    case, rng = CASES[name](), np.random.default_rng(1)
    eta = 1 + 0.5 * rng.multivariate_normal(np.zeros(ROWS), case.covariance).clip(-4, 4)
    data = DATA.assign(u=MANY, y=respond("poisson", eta, rng))
    # The shared mesh is too coarse to estimate a range on.
    term = fb.matern(["east", "north"]) if name == "matern" else case.term
    mixed_well(fb.Model(case.formula, data, family="poisson", latent=term))


def test_twelve_hyperparameters_mix():
    model = twelve_hyperparameters()
    assert len(model.hyper_names) == 12
    mixed_well(model)


@pytest.mark.parametrize(
    "options",
    [{"draws": 30}, {"exact": False, "warmup": 0, "step_size": 1e-3, "max_depth": 1}],
    ids=str,
)
def test_chains_that_are_too_short_or_stuck_warn(options):
    with pytest.warns(fb.FitWarning, match=r"R-hat|effective sample size"):
        assert not sparse_counts().model.fit(seed=1, **options).converged


def test_summaries_of_effects_use_the_draws_that_thinning_drops():
    model = model_for("poisson", grouped("poisson"))
    full, thinned = model.fit(seed=1), model.fit(seed=1, latent_bytes=8 * 30 * 40)
    assert thinned.draws["g.effect"].size <= 30 * 40
    pd.testing.assert_frame_equal(thinned.summary(), full.summary(), check_exact=True)
    want = full.effects("g")
    errors = (thinned.effects("g") - want).div(want["sd"], axis=0).abs().max()
    assert errors[["mean", "sd"]].max() < 1e-3
    assert errors.max() < 0.25


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("nuts", {"draws": 50, "warmup": 20}),
        ("nuts", {"draws": 20, "warmup": 20, "exact": False}),
        *((method, {"draws": 50}) for method in METHODS[1:]),
    ],
    ids=str,
)
@pytest.mark.parametrize("rows", [4, 400])
def test_one_seed_gives_the_same_bits_on_one_thread_and_on_two(method, options, rows):
    model = model_for("negative_binomial", grouped("negative_binomial", rows=rows))
    with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
        one, two = (model.fit(method, seed=1, threads=threads, **options) for threads in (1, 2))
    pd.testing.assert_frame_equal(one.summary(), two.summary(), check_exact=True)
    pd.testing.assert_frame_equal(one.effects("g"), two.effects("g"), check_exact=True)
    np.testing.assert_array_equal(one.draws["g.effect"], two.draws["g.effect"])
    assert (one.log_evidence, one.log_likelihood) == (two.log_evidence, two.log_likelihood)
