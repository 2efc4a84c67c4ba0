"""Every term against dense algebra."""

import pickle

import numpy as np
import pytest
from dense_terms import CASES, DATA, dense_log_marginal, model_of, point_of


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]()


def test_marginal_matches_dense_algebra(case):
    want = dense_log_marginal(DATA.y, case.covariance, case.mean)
    assert model_of(case).log_marginal(point_of(case)) == pytest.approx(want, abs=1e-7)


def test_gradient_matches_differences(case):
    model = model_of(case)
    theta, step = model.unconstrain(point_of(case)), 1e-4
    differences = [
        (model.log_density(theta + move)[0] - model.log_density(theta - move)[0]) / (2 * step)
        for move in step * np.eye(len(theta))
    ]
    assert model.log_density(theta)[1] == pytest.approx(differences, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(
    "name", ["iid by", "bym2", "rw2 on knots", "matern by ar1", "known covariance", "gmrf mixture"]
)
def test_terms_survive_pickling(name):
    case = CASES[name]()
    want = model_of(case).log_marginal(point_of(case))
    case.term = pickle.loads(pickle.dumps(case.term))
    assert model_of(case).log_marginal(point_of(case)) == want
