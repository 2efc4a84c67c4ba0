"""The Laplace marginal of whole models, and the coefficients' priors, against dense algebra."""

import numpy as np
import pandas as pd
import pytest
from dense_terms import (
    AREA,
    DATA,
    GRAPH,
    MANY,
    ROWS,
    STRUCTURE,
    TIME,
    TIMES,
    between,
    icar_covariance,
    same,
    walk_covariance,
)
from scipy import stats
from simulated import FAMILIES, TRIALS, grouped, model_for, respond
from test_families import REFERENCES

import filbert as fb

COLUMNS = np.column_stack([np.ones(ROWS), DATA.x, DATA.z])
PRIOR = {"coefficients": fb.Normal(0, 2)}


def dense_laplace(family, y, covariance, mean=0):
    """Newton's method on standard normals z, where eta = mean + root z."""
    variances, vectors = np.linalg.eigh(covariance)
    root, step = vectors * np.sqrt(variances.clip(0)), 5e-3
    trials = TRIALS if family == "beta_binomial" else 1

    def log_likelihood(eta):
        reference = REFERENCES[family](eta, trials, **FAMILIES[family][1])
        return (reference.logpmf if hasattr(reference, "logpmf") else reference.logpdf)(y)

    def precision(curvature):
        return np.eye(len(y)) - root.T @ (curvature[:, None] * root)

    z = np.zeros(len(y))
    for _ in range(200):
        near = np.array([log_likelihood(mean + root @ z + k * step) for k in range(-2, 3)])
        slope = np.array([1, -8, 0, 8, -1]) @ near / (12 * step)
        curvature = np.array([-1, 16, -30, 16, -1]) @ near / (12 * step**2)
        hessian = precision(curvature)
        concave = np.linalg.eigvalsh(hessian)[0] > 0.5
        move = np.linalg.solve(
            hessian if concave else precision(-np.abs(curvature)), root.T @ slope - z
        )
        if np.abs(move).max() < 1e-8:
            return near[2].sum() - z @ z / 2 - np.linalg.slogdet(hessian)[1] / 2
        z += move / max(1, np.abs(root @ move).max())
    raise AssertionError("the dense search did not converge")


def check(family, formula, covariance, values, mean=0, **options):
    y = respond(family, 0.5 + 0.3 * DATA.x + 0.3 * np.sin(AREA), np.random.default_rng(1))
    model = model_for(family, DATA.assign(y=y), formula, **options)
    values = values | FAMILIES[family][1]
    want = dense_laplace(family, y, covariance, mean)
    assert model.log_marginal(values) == pytest.approx(want, abs=1e-5)

    theta, step = model.unconstrain(values), 1e-3
    differences = [
        (model.log_density(theta + move)[0] - model.log_density(theta - move)[0]) / (2 * step)
        for move in step * np.eye(len(theta))
    ]
    assert model.log_density(theta)[1] == pytest.approx(differences, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_two_intrinsic_terms_and_an_intercept(family):
    covariance = 4 * COLUMNS @ COLUMNS.T + 0.5**2 * between(icar_covariance(STRUCTURE), AREA)
    covariance += 0.3**2 * between(walk_covariance(1, TIMES), TIME)
    values, latent = {"area.sd": 0.5, "t.sd": 0.3}, [fb.icar("area", GRAPH), fb.rw1("t")]
    check(family, "y ~ x + z", covariance, values, latent=latent, priors=PRIOR)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "negative_binomial"])
def test_a_fixed_factor_of_many_levels(family):
    covariance = 4 * (COLUMNS @ COLUMNS.T + same(MANY) * (MANY > 0)) + 0.5**2 * same(AREA)
    check(family, "y ~ x + z + C(many) + (1 | area)", covariance, {"area.sd": 0.5}, priors=PRIOR)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_fixed_coefficient_is_an_offset(family):
    covariance = 4 * COLUMNS[:, :2] @ COLUMNS[:, :2].T + 0.5**2 * same(AREA)
    formula, mean = "y ~ x + z + (1 | area)", 0.2 * COLUMNS[:, 2]
    check(family, formula, covariance, {"area.sd": 0.5}, mean, priors=PRIOR | {"z": 0.2})


@pytest.mark.parametrize("own", [{}, {1: (0.3, 0.1)}, {0: (-1, 3), 2: (0.5, 20)}], ids=str)
def test_a_users_priors_replace_the_marginals_of_the_default(own):
    y = 10 + 3 * DATA.y.to_numpy()
    mean, covariance = np.array([y.mean(), 0, 0]), np.linalg.inv(COLUMNS.T @ COLUMNS / ROWS)
    covariance *= 25 * y.var()
    if chosen := list(own):
        means, sds = np.array(list(own.values())).T
        marginal = covariance[np.ix_(chosen, chosen)]
        regression = covariance[:, chosen] @ np.linalg.inv(marginal)
        mean += regression @ (means - mean[chosen])
        covariance += regression @ (np.diag(sds**2) - marginal) @ regression.T
    total = COLUMNS @ covariance @ COLUMNS.T + 0.25 * same(AREA) + 9 * np.eye(ROWS)

    priors = {["Intercept", "x", "z"][k]: fb.Normal(*normal) for k, normal in own.items()}
    model = fb.Model("y ~ x + z + (1 | area)", DATA.assign(y=y), priors=priors)
    want = stats.multivariate_normal(COLUMNS @ mean, total).logpdf(y)
    assert model.log_marginal({"area.sd": 0.5, "sigma": 3}) == pytest.approx(want, abs=1e-7)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "tweedie"])
def test_the_default_prior_depends_only_on_the_span_of_the_columns(family):
    data = grouped(family).assign(arm=lambda d: d.g % 3, z=lambda d: d.x**2)
    recoded = data.assign(x=2000 + 1e-3 * data.x, z=1e6 * (data.z - data.x))
    first = model_for(family, data, "y ~ C(arm) + x + z + (1 | g)")
    second = model_for(family, recoded, "y ~ 0 + C(arm) + z + x + (1 | g)")
    theta = first.unconstrain({"g.sd": 0.5} | FAMILIES[family][1])
    assert np.hstack(second.log_density(theta)) == pytest.approx(
        np.hstack(first.log_density(theta)), abs=1e-5
    )


@pytest.mark.parametrize("family", ["gaussian", "student_t"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e4, -1e8)])
def test_the_units_of_a_response_change_the_density_by_their_jacobian(family, scale, shift):
    data, values = grouped(family), pd.Series({"g.sd": 0.5} | FAMILIES[family][1])
    first, second = (model_for(family, data.assign(y=y)) for y in (data.y, scale * data.y + shift))
    scaled = values.where(values.index == "df", scale * values)
    want, slopes = first.log_density(first.unconstrain(values))
    assert np.hstack(second.log_density(second.unconstrain(scaled))) == pytest.approx(
        [want - len(data) * np.log(scale), *slopes], abs=1e-5
    )
