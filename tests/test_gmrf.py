"""A user's own precision, and fixed matrices."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from dense_terms import dense_log_marginal, gaussian_model

import filbert as fb

Y = np.array([0.3, -1.2, 0.8, 2.0])
CHAIN = np.eye(4, k=1) + np.eye(4, k=-1)


def chain(theta):
    return sp.csr_array(np.eye(4) + theta[0] * CHAIN)


def model_with(precision=chain, **options):
    options = {"init": {"a": 0.0}, "log_prior": lambda theta: -theta @ theta, **options}
    return gaussian_model({"y": Y}, fb.gmrf(None, precision=precision, name="u", **options))


def test_a_precision_that_is_diagonal_only_at_first_simply_works():
    want = dense_log_marginal(Y, np.linalg.inv(np.eye(4) + 0.4 * CHAIN))
    assert model_with().log_marginal({"u.a": 0.4}) == pytest.approx(want)


@pytest.mark.parametrize(
    ("precision", "message"),
    [
        (lambda theta: sp.triu(chain(theta)), "not symmetric"),
        (lambda theta: sp.eye_array(4 if theta[0] < 0.3 else 5), "keep its size"),
        (lambda theta: chain(theta * (theta > 0.3)), "left its pattern"),
        (lambda theta: -chain(theta), "not positive definite"),
        (lambda theta: np.diag(CHAIN.sum(axis=0)) / 3 - CHAIN / 3, "needs constraints"),
        (lambda theta: "Q", "must return a matrix"),
        (lambda theta: sp.eye_array(3), "3 rows, but data has 4"),
        (fb.Mixture([np.eye(4), CHAIN], lambda theta: [1]), "gave 1 values, not 2"),
        (np.eye(4), "must be a function"),
    ],
)
def test_a_wrong_precision_says_how_it_is_wrong(precision, message):
    with pytest.raises(fb.InputError, match=message):
        model_with(precision).log_marginal({"u.a": 0.4})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"b": (0, 1)}}, "bounds has 'b'"),
        ({"bounds": {"a": (0, 1)}}, "strictly between"),
        ({"init": [0.0]}, "init must be a dict"),
        ({"log_prior": None}, "needs a log_prior"),
        ({"log_prior": lambda theta: None}, "must return a number"),
        ({"log_prior": lambda theta: np.nan}, "not finite"),
        ({"mean": lambda theta: np.zeros(3)}, "gave 3 values"),
        ({"labels": "abc"}, "labels"),
        ({"constraints": np.ones((2, 4))}, "independent"),
        ({"constraints": np.ones((1, 3))}, "a column for each"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(fb.InputError, match=message):
        model_with(**options)


def test_an_improper_precision_only_rejects_its_point():
    assert model_with().log_density([5.0])[0] == -np.inf


@pytest.mark.parametrize("method", ["mode", "nuts"])
def test_an_exception_reaches_the_user_unchanged(method):
    error, calls = ZeroDivisionError("mine"), iter(range(10**9))

    def precision(theta):
        if next(calls) > (12 if method == "mode" else 400):
            raise error
        return chain(theta)

    with pytest.raises(ZeroDivisionError) as raised:
        model_with(precision).fit(method, seed=1, threads=2)
    assert raised.value is error


def test_functions_are_differenced_only_for_a_gradient():
    calls = []
    model = model_with(lambda theta: calls.append(theta[0]) or chain(theta))
    calls.clear()
    model.log_marginal({"u.a": 0.25})
    assert calls == [0.25]


def test_differences_stay_inside_the_bounds():
    def precision(theta):
        assert theta[0] > 0
        return sp.eye_array(4) / theta[0]

    model = model_with(precision, init={"a": 1e-9}, bounds={"a": (0, None)})
    assert model.log_density([np.log(1e-9)])[1] == pytest.approx([1], abs=1e-5)


def pedigree(size, rng):
    """The additive relationships of animals whose parents are any two earlier ones."""
    kinship = np.eye(size)
    for child in range(20, size):
        sire, dam = rng.choice(child, 2, replace=False)
        kinship[child, :child] = kinship[:child, child] = kinship[[sire, dam], :child].mean(axis=0)
        kinship[child, child] = 1 + kinship[sire, dam] / 2
    return kinship


@pytest.mark.parametrize("argument", ["covariance", "precision"])
@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
def test_a_known_matrix_is_matched_by_label_at_any_scale(argument, scale):
    rng = np.random.default_rng(5)
    kinship, y, names = pedigree(250, rng), rng.normal(size=250), [f"a{k}" for k in range(250)]
    matrix = scale * kinship if argument == "covariance" else np.linalg.inv(scale * kinship)
    frame = pd.DataFrame(matrix, names, names).iloc[rng.permutation(250), rng.permutation(250)]
    model = gaussian_model({"y": y, "animal": names}, fb.known("animal", **{argument: frame}))
    value = model.log_marginal({"animal.sd": scale**-0.5})
    assert value == pytest.approx(dense_log_marginal(y, kinship), abs=1e-8)


def test_the_default_prior_follows_a_known_matrix_s_scale():
    values = []
    for scale in (1, 1e-12):
        model = gaussian_model({"y": Y, "g": range(4)}, fb.known("g", covariance=scale * np.eye(4)))
        values.append(model.log_density(model.unconstrain({"g.sd": scale**-0.5}))[0])
    assert values[0] == pytest.approx(values[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"covariance": np.eye(4) + CHAIN}, "not positive semidefinite"),
        ({"covariance": np.triu(np.ones((4, 4)))}, "not symmetric"),
        ({"covariance": np.full((4, 4), np.nan)}, "missing"),
        ({"precision": np.diag(CHAIN.sum(axis=0)) / 3 - CHAIN / 3}, "not positive definite"),
        ({"precision": np.eye(4), "labels": [1, 2, 3, 4]}, "has 0"),
    ],
)
def test_a_wrong_known_matrix_is_refused(options, message):
    with pytest.raises(fb.InputError, match=message):
        gaussian_model({"y": Y, "g": range(4)}, fb.known("g", **options))
