"""The deterministic Bayesian fits against quadrature, and their warning where Laplace fails."""

import numpy as np
import pandas as pd
import pytest
from quadrature import binary_pairs, one_way, random_intercept
from scipy import optimize, stats
from simulated import FAMILIES, grouped, model_for

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")


@pytest.mark.parametrize("sd", [0, 0.2, 0.8])
def test_a_gaussian_posterior_matches_quadrature(sd):
    truth = one_way(sd)
    truth.check(truth.model.fit("nested"), tolerance=0.04, evidence=0.03)


def test_a_posterior_of_counts_matches_quadrature():
    data = grouped("poisson", groups=20, rows=4, sd=0.7, slope=0)
    truth = random_intercept("poisson", data, lambda eta: stats.poisson(np.exp(eta)))
    truth.check(truth.model.fit("nested"), tolerance=0.08, evidence=0.15)


def test_four_hyperparameters_match_the_sampler():
    data = grouped("gaussian")
    data["y"] += np.random.default_rng(2).normal(0, 0.4, 30)[data.g] * data.x
    model = fb.Model("y ~ x + (1 + x | g)", data)
    nested, sampled = model.fit("nested"), model.fit(seed=1, draws=5000)
    found, want = (pd.concat([fit.summary(), fit.effects("g")]) for fit in (nested, sampled))
    assert (found - want)[["mean", "sd"]].div(want["sd"], axis=0).abs().max(axis=None) < 0.1
    assert nested.log_evidence == pytest.approx(sampled.log_evidence, abs=0.1)


def test_mode_holds_the_hyperparameters_at_the_maximum_of_their_density():
    truth = one_way(0.8)
    model, fit = truth.model, truth.model.fit("mode")
    best = optimize.minimize(lambda t: -model.log_density(t)[0], [0, 0], method="Nelder-Mead").x
    assert fit.pilot.mode == pytest.approx(best, abs=1e-3)
    assert fit.summary()["mean"][model.hyper_names].to_numpy() == pytest.approx(np.exp(best), 1e-3)
    assert fit.log_evidence == pytest.approx(truth.log_evidence, abs=0.25)


@pytest.mark.parametrize("method", ["nested", "mode", "ml"])
def test_binary_pairs_are_said_to_be_biased(method):
    with pytest.warns(fb.FitWarning, match=r"'g\.sd' may be biased.*nuts"):
        assert not binary_pairs().model.fit(method).converged


@pytest.mark.parametrize("method", ["nested", "mode", "ml"])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_healthy_fit_of_any_family_does_not_warn(family, method):
    fit = model_for(family, grouped(family, rows=20)).fit(method)
    slope = fit.summary().loc["x"]
    assert fit.converged
    assert abs(slope["mean"] - 0.4) < 3.5 * slope["sd"] < 0.5


@pytest.mark.parametrize("method", ["nested", "mode", "ml"])
def test_the_summary_does_not_depend_on_the_seed(method):
    model = model_for("poisson", grouped("poisson"))
    first, second = (model.fit(method, seed=seed).summary() for seed in (1, 2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
