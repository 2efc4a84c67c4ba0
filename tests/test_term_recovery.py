"""The pilot finds the hyperparameters that were put in, and a saved fit keeps its terms."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from dense_terms import (
    CASES,
    DATA,
    ar1_covariance,
    icar_covariance,
    laplacian,
    lattice_edges,
    model_of,
    walk_covariance,
)
from scipy.special import k1

import filbert as fb

SIZE = 400
EDGES = lattice_edges(20)
GRAPH, STRUCTURE = fb.Graph.from_edges(EDGES), laplacian(SIZE, EDGES)
LEVELS = np.arange(SIZE)
SITES = np.random.default_rng(0).uniform(size=(SIZE, 2))
TABLE = pd.DataFrame(
    {"g": LEVELS, "a": LEVELS // 20, "b": LEVELS % 20, "x": SITES[:, 0], "z": SITES[:, 1]}
)


def matern(range_):
    scaled = np.sqrt(8) / range_ * np.linalg.norm(SITES[:, None] - SITES, axis=2) + 1e-9
    return scaled * k1(scaled)


def leroux(mix):
    return (1 - mix) * np.eye(SIZE) + mix * STRUCTURE


def user_block():
    mixture = fb.Mixture(
        [sp.eye_array(SIZE), STRUCTURE], lambda t: np.array([1 - t[1], t[1]]) / t[0] ** 2
    )
    bounds = {"sd": (0, None), "mix": (0, 1)}
    return fb.gmrf(
        "g",
        precision=mixture,
        init={"sd": 1, "mix": 0.5},
        bounds=bounds,
        log_prior=lambda t: -t[0],
        name="u",
    )


# The term, its covariance at an sd of 1, and its other parameters.
TRUTHS = {
    "iid": lambda: (fb.iid("g", name="u"), np.eye(SIZE), {}),
    "icar": lambda: (fb.icar("g", GRAPH, name="u"), icar_covariance(STRUCTURE), {}),
    "bym2": lambda: (
        fb.bym2("g", GRAPH, name="u"),
        0.2 * np.eye(SIZE) + 0.8 * icar_covariance(STRUCTURE),
        {"mix": 0.8},
    ),
    "leroux": lambda: (fb.leroux("g", GRAPH, name="u"), np.linalg.inv(leroux(0.8)), {"mix": 0.8}),
    "rw1": lambda: (fb.rw1("g", name="u"), walk_covariance(1, LEVELS), {}),
    "rw2": lambda: (
        fb.rw2("b", replicate="a", name="u"),
        np.kron(np.eye(20), walk_covariance(2, LEVELS[:20])),
        {},
    ),
    "ar1": lambda: (fb.ar1("g", name="u"), ar1_covariance(LEVELS, -0.7), {"rho": -0.7}),
    "matern": lambda: (fb.matern(["x", "z"], name="u"), matern(0.3), {"range": 0.3}),
    "kron": lambda: (
        fb.kron(fb.rw1("a"), fb.ar1("b"), name="u"),
        np.kron(walk_covariance(1, LEVELS[:20]), ar1_covariance(LEVELS[:20], 0.7)),
        {"rho": 0.7},
    ),
    "known": lambda: (fb.known("g", covariance=9 * matern(0.2), name="u"), 9 * matern(0.2), {}),
    "gmrf": lambda: (user_block(), np.linalg.inv(leroux(0.8)), {"mix": 0.8}),
}


def assert_recovered(model, truth):
    pilot = model.fit("mode", seed=1).pilot
    errors = np.sqrt(np.diag(pilot.covariance))
    assert (np.abs(np.asarray(pilot.mode) - model.unconstrain(truth)) < 3.5 * errors).all()
    assert errors[0] < 0.25


@pytest.mark.parametrize("name", TRUTHS)
def test_the_pilot_finds_what_was_put_in(name):
    term, covariance, others = TRUTHS[name]()
    rng = np.random.default_rng(3)
    effects = 2 * np.linalg.cholesky(covariance + 1e-9 * np.eye(SIZE)) @ rng.normal(size=SIZE)
    data = pd.concat([TABLE] * 2).assign(y=np.tile(effects, 2) + rng.normal(0, 0.5, 2 * SIZE))
    truth = {f"u.{key}": value for key, value in ({"sd": 2} | others).items()} | {"sigma": 0.5}
    assert_recovered(fb.Model("y ~ 1", data, latent=term), truth)


def test_the_pilot_finds_correlated_slopes():
    rng = np.random.default_rng(2)
    effects = rng.multivariate_normal([0, 0], [[4, -0.6], [-0.6, 0.25]], SIZE)
    g, x = np.repeat(LEVELS, 5), rng.normal(size=5 * SIZE)
    y = effects[g, 0] + effects[g, 1] * x + rng.normal(0, 0.5, len(x))
    truth = {"g.sd": 2, "g.x.sd": 0.5, "g.cor(Intercept,x)": -0.6, "sigma": 0.5}
    assert_recovered(fb.Model("y ~ x + (1 + x | g)", {"y": y, "x": x, "g": g}), truth)


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
@pytest.mark.parametrize(
    "name",
    [
        "slopes",
        "bym2 in many copies",
        "rw2 on knots",
        "ar1 by ar1",
        "matern",
        "known of low rank",
        "singular gmrf",
        "gmrf mixture",
    ],
)
def test_a_saved_fit_predicts_as_before(name, tmp_path):
    fit = model_of(CASES[name]()).fit("mode", seed=1)
    fit.save(tmp_path / "fit")
    loaded, rows = fb.load(tmp_path / "fit"), DATA.assign(u=DATA.many)[:7]
    pd.testing.assert_frame_equal(loaded.effects("u"), fit.effects("u"))
    assert np.allclose(loaded.predict_draws(rows, seed=1), fit.predict_draws(rows, seed=1))
