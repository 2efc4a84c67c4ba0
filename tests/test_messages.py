"""What other packages' habits and pickle are told."""

import copy
import pickle
import re
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from fitted_models import clinic_counts, clinics

import filbert as fb


@pytest.mark.parametrize(
    ("term", "advice"),
    [
        ("as.factor(arm)", "calls as.factor(), which formulas do not allow. Write C(x)"),
        ("(1 | as.factor(arm))", "Write C(x)"),
        ("I(as.numeric(arm) + 1)", "pd.to_numeric"),
        ("größe(x)", "calls größe()"),
        ("bs(x, lambda=2)", "'lambda'"),
        ("ar1(0 + x | clinic)", 'fb.ar1("x", replicate="clinic")'),
        ("ar1(x - 1 | clinic)", 'fb.ar1("x", replicate="clinic")'),
        ("us(1 + x | clinic/arm)", "(1 + x | clinic/arm), whose effects are correlated"),
        ("diag(0 + x:arm | clinic)", "(0 + x:arm || clinic)"),
        ("cs(arm + 0 | clinic)", "(1 | clinic) + (1 | clinic:arm)"),
        ("exp(x + 0 | clinic)", "fb.matern"),
        ("rr(0 + arm | clinic, d=2)", "(0 + arm | clinic)"),
    ],
)
def test_a_term_from_r_points_to_its_translation(term, advice):
    with pytest.raises(fb.InputError, match=re.escape(advice)):
        fb.Model(f"y ~ {term}", clinics())


def test_a_bar_between_conditions_is_still_an_or():
    model = fb.Model("y ~ exp((x > 1) | (x < 0))", clinics())
    assert len(model.priors) == 3


def weights(theta):
    return np.exp(theta)


def log_prior(theta):
    return -0.5 * theta[0] ** 2


def fit_with(weights, log_prior):
    block = fb.gmrf(
        "clinic",
        precision=fb.Mixture([np.eye(12)], weights),
        log_prior=log_prior,
        init={"log_precision": 0.0},
        labels=sorted(set(clinics().clinic)),
    )
    return fb.Model("y ~ x", clinics(), family="poisson", latent=[block]).fit("mode", seed=1)


def test_pickle_is_told_which_function_it_cannot_take():
    assert pickle.loads(pickle.dumps(fit_with(weights, log_prior))).converged
    for functions, named in [
        ((weights, lambda theta: log_prior(theta)), "log_prior"),
        ((lambda theta: weights(theta), log_prior), "precision"),
    ]:
        with pytest.raises(fb.InputError, match=f"gmrf's {named}.*top level.*save"):
            pickle.dumps(fit_with(*functions))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_so_is_a_pool_of_processes():
    model = fit_with(weights, lambda theta: log_prior(theta)).model
    with ProcessPoolExecutor(1) as pool, pytest.raises(fb.InputError, match="another process"):
        model.fit_many(clinic_counts(1), "mode", executor=pool)


def test_what_can_copy_a_lambda_still_does():
    cloudpickle = pytest.importorskip("cloudpickle")
    fit = fit_with(weights, lambda theta: log_prior(theta))
    for again in (copy.deepcopy(fit), pickle.loads(cloudpickle.dumps(fit))):
        assert again.model.log_density([0.3])[0] == pytest.approx(fit.model.log_density([0.3])[0])
