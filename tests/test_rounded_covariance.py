"""Singular covariances whose entries were rounded."""

import numpy as np
import pytest
from dense_terms import dense_log_marginal, gaussian_model

import filbert as fb

SIZE = 120


def relationships(markers):
    rng = np.random.default_rng(markers)
    counts = rng.binomial(2, rng.uniform(0.1, 0.9, markers), (SIZE, markers))
    centred = counts - counts.mean(axis=0)
    return centred @ centred.T / centred.var(axis=0).sum()


MATRICES = {
    "few markers": relationships(30),
    "many markers": relationships(900),
    "twins": relationships(200)[np.ix_(*[np.arange(SIZE) // 2 * 2] * 2)],
    "centring": np.eye(SIZE) - np.kron(np.eye(2), np.full((60, 60), 1 / 60)),
}
ROUNDINGS = {
    "4 decimals": (lambda k: k.round(4), 0.02),
    "3 decimals": (lambda k: k.round(3), 0.2),
    "then rescaled": (lambda k: (k * 1.37).round(4) / 1.37, 0.02),
    "then single": (lambda k: k.round(3).astype(np.float32), 0.2),
    "4 digits": (np.vectorize(lambda value: float(f"{value:.4g}")), 0.02),
}


def log_marginal(covariance, y, sd=1):
    term = fb.known(np.arange(len(y)), covariance=covariance, name="u")
    return gaussian_model({"y": y}, term).log_marginal({"u.sd": sd})


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("name", MATRICES)
def test_a_rounded_matrix_has_the_likelihood_of_the_exact_one(name, rounding):
    exact, (rounded, error) = MATRICES[name], ROUNDINGS[rounding]
    y = np.random.default_rng(1).normal(size=SIZE)
    want = pytest.approx(dense_log_marginal(y, exact), abs=error)
    assert log_marginal(rounded(exact), y) == want
    assert log_marginal(rounded(exact) * 1e-12, y, sd=1e6) == want


def test_a_matrix_that_rounding_cannot_explain_is_refused():
    typo = MATRICES["few markers"].round(4)
    typo[7, 9] = typo[9, 7] = typo[7, 9] + 0.02
    shifted = MATRICES["few markers"] - 0.005 * np.eye(SIZE)
    impossible = np.array([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])
    for matrix, where in [(typo, "Row [79] "), (shifted, ""), (impossible, "")]:
        with pytest.raises(fb.InputError, match=f"not positive semidefinite.*{where}"):
            log_marginal(matrix, np.zeros(len(matrix)))
