"""Predictions at new levels, against the conditional of the joint Gaussian in dense algebra."""

import itertools

import numpy as np
import pandas as pd
import pytest
from dense_terms import (
    COEFFICIENT_SD,
    SIGMA,
    ar1_covariance,
    between,
    gaussian_model,
    icar_covariance,
    laplacian,
    same,
    walk_covariance,
    walk_precision,
)

import filbert as fb

DRAWS = 20_000
EDGES = [(0, 1), (1, 2)]
GRAPH = fb.Graph.from_edges(EDGES)
# Times 0 to 11, of which the fit sees 2 to 7; and three groups, of which it sees two.
ALL = pd.DataFrame(itertools.product(range(12), range(3)), columns=["t", "g"]).assign(one=1)
T, G = ALL.t.to_numpy(), ALL.g.to_numpy()
EARLY = (T >= 2) & (T <= 7)
GAPPED = EARLY & (T != 4) & (T != 5)


def walk(order, fitted, period=None):
    """The walk on all times, constrained and scaled on the fitted ones."""
    times, seen = np.arange(12.0), np.unique(T[fitted])
    trends = np.vander(times, 1 if period else order)
    detrend = np.eye(12) - trends @ np.linalg.pinv(trends[seen]) @ np.eye(12)[seen]
    covariance = detrend @ np.linalg.pinv(walk_precision(order, times, period)) @ detrend.T
    return between(covariance, T) / np.exp(np.log(np.diag(covariance)[seen]).mean())


AR1 = ar1_covariance(T, -0.6)
ICAR = between(icar_covariance(laplacian(3, EDGES)), G)
LINE = COEFFICIENT_SD**2 * np.outer(T - 4.5, T - 4.5)
RHO = {"rho": -0.6}
SLOPE, SLOPES = {"slope.sd": 0.7}, 0.7**2 * np.outer(T - 4.5, T - 4.5)
BEND = between(walk_covariance(2, np.arange(3.0)), G)
# The term, the fitted rows, the covariance of all rows, and parameters other than an sd of 1.
CASES = {
    "iid": (fb.iid("g", name="u"), G < 2, same(G), {}),
    "ar1": (fb.ar1("t", name="u"), GAPPED, AR1, RHO),
    "rw1": (fb.rw1("t", name="u"), GAPPED, walk(1, GAPPED), {}),
    "cyclic rw1": (fb.rw1("t", cyclic=12, name="u"), GAPPED, walk(1, GAPPED, 12), {}),
    "rw2": (fb.rw2("t", name="u"), EARLY, walk(2, EARLY) + LINE, {}),
    "rw2 on knots": (fb.rw2("t", knots=6, name="u"), EARLY, walk(2, EARLY) + LINE, {}),
    "copies of rw1": (
        fb.rw1("t", name="u", replicate="g"),
        GAPPED & (G < 2),
        walk(1, GAPPED) * same(G),
        {},
    ),
    "copies of icar": (fb.icar("g", GRAPH, name="u", replicate="t"), EARLY, ICAR * same(T), {}),
    "icar by ar1": (fb.kron(fb.icar("g", GRAPH), fb.ar1("t"), name="u"), GAPPED, ICAR * AR1, RHO),
    "rw2 by icar": (
        fb.kron(fb.rw2("t"), fb.icar("g", GRAPH), name="u"),
        EARLY,
        ICAR * (walk(2, EARLY) + SLOPES),
        SLOPE,
    ),
    "iid by rw2, both extended": (
        fb.kron(fb.iid("g"), fb.rw2("t"), name="u"),
        EARLY & (G < 2),
        same(G) * (walk(2, EARLY) + SLOPES),
        SLOPE,
    ),
    "rw2 by ar1, both extended": (
        fb.kron(fb.rw2("t"), fb.ar1("g"), name="u"),
        EARLY & (G < 2),
        ar1_covariance(G, -0.6) * (walk(2, EARLY) + SLOPES),
        RHO | SLOPE,
    ),
    "rw2 by iid, in new copies": (
        fb.kron(fb.rw2("t"), fb.iid("one"), name="u", replicate="g"),
        EARLY & (G < 2),
        same(G) * (walk(2, EARLY) + SLOPES),
        SLOPE,
    ),
    "rw2 by rw2": (
        fb.kron(fb.rw2("t"), fb.rw2("g"), name="u"),
        EARLY,
        BEND * (walk(2, EARLY) + SLOPES) + np.outer(G - 1, G - 1) * (0.25 * walk(2, EARLY) + LINE),
        {"t.slope.sd": 0.7, "g.slope.sd": 0.5},
    ),
    "rw1 with by, in new copies": (
        fb.rw1("t", name="u", by="t - 4", replicate="g"),
        GAPPED & (G < 2),
        np.outer(T - 4, T - 4) * (walk(1, GAPPED) * same(G) + COEFFICIENT_SD**2),
        {},
    ),
    "rw1 by ar1, both extended": (
        fb.kron(fb.rw1("t"), fb.ar1("g"), name="u"),
        GAPPED & (G < 2),
        walk(1, GAPPED) * ar1_covariance(G, -0.6),
        RHO,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_new_levels_follow_their_conditional_prior(name):
    term, fitted, covariance, values = CASES[name]
    sd = 1.0 if "rw2" in name or "with by" in name else 1.5
    y = np.random.default_rng(1).normal(0, 2, fitted.sum())
    priors = {f"u.{key}": value for key, value in (values | {"sd": sd}).items()}
    fit = gaussian_model(ALL[fitted].assign(y=y), term, **priors).fit("mode", seed=1)
    draws = fit.predict_draws(ALL, "link", draws=DRAWS, seed=2).reshape(-1, len(ALL))

    prior = sd**2 * covariance + COEFFICIENT_SD**2
    gain = prior[:, fitted] @ np.linalg.inv(between(prior, fitted) + SIGMA**2 * np.eye(len(y)))
    posterior = prior - gain @ prior[fitted]
    spread, error = np.sqrt(np.diag(posterior)), 6 / np.sqrt(len(draws))
    assert np.abs((draws.mean(axis=0) - gain @ y) / spread).max() < error
    assert np.abs((np.cov(draws.T) - posterior) / np.outer(spread, spread)).max() < error


def fitted_to(term):
    data = ALL[EARLY].assign(y=np.sin(T[EARLY]))
    return gaussian_model(data, term).fit("mode", seed=1)


def test_a_forecast_of_rw2_does_not_depend_on_the_other_times_asked_for():
    fit = fitted_to(fb.rw2("t"))
    alone, among = (fit.predict({"t": t}, seed=1).iloc[-1] for t in ([15], range(8, 16)))
    assert alone["sd"] == pytest.approx(among["sd"], rel=0.06)


@pytest.mark.parametrize("knots", [None, 4])
@pytest.mark.parametrize("walk", [fb.rw1, fb.rw2])
def test_a_clipped_walk_stays_at_its_ends(walk, knots):
    clipped, plain = (
        fitted_to(walk("t", knots=knots, extrapolation=e)) for e in ("clip", "extend")
    )
    got = clipped.predict_draws({"t": [-50, 2, 4, 7, 1e6]})
    np.testing.assert_allclose(got, plain.predict_draws({"t": [2, 2, 4, 7, 7]}), atol=1e-12)


def test_a_clipped_factor_stays_at_its_ends_after_saving(tmp_path):
    term = fb.kron(fb.iid("g"), fb.rw2("t", extrapolation="clip", knots=[3, 4, 5, 6]))
    fitted_to(term).save(tmp_path / "fit")
    draws = fb.load(tmp_path / "fit").predict_draws({"g": 1, "t": [6, 7, 30]})
    assert np.ptp(draws, axis=-1).max() == 0


def test_an_unknown_extrapolation_is_refused():
    with pytest.raises(fb.InputError, match="one of 'extend', 'clip', 'raise', not 'flat'"):
        fb.rw2("t", extrapolation="flat")


def test_a_cycle_repeats_in_new_data():
    draws = fitted_to(fb.rw2("t", cyclic=9)).predict_draws({"t": [3, 21, 8.5, -0.5]}, seed=1)
    assert np.allclose(draws[..., [0, 2]], draws[..., [1, 3]])


def test_a_fine_grid_of_new_times_is_smooth():
    times = np.r_[np.linspace(1, 8, 3001), 3 + 1e-12]
    curve = fitted_to(fb.rw2("t")).predict({"t": times}, seed=1)
    assert np.abs(np.diff(curve[["mean", "sd"]][:-1], axis=0)).max() < 0.02


def test_an_array_comes_again_from_the_column_with_the_term_s_name():
    fit = fitted_to(fb.ar1(T[EARLY], name="year"))
    assert np.allclose(fit.predict({"year": T[EARLY]})["mean"], fit.predict()["mean"], atol=0.05)
    with pytest.raises(fb.InputError, match=r"given an array.*'year'"):
        fit.predict({"t": [1]})


@pytest.mark.parametrize(
    ("term", "data", "message"),
    [
        (fb.ar1("t"), {"t": [7.5]}, "whole steps"),
        (fb.rw1("t"), {"t": pd.to_datetime(["2020-01-01"])}, "must hold numbers"),
        (fb.icar("g", GRAPH), {"g": [3]}, "3, which the graph does not have"),
        (fb.rw2("t", replicate="g"), {"t": [2], "g": [3]}, "coefficient for its slope"),
        (fb.rw2("t", extrapolation="raise"), {"t": [2, 7.5, 4.5]}, "term 't', 2 to 7, in row 1\\."),
    ],
)
def test_levels_that_cannot_be_reached_are_refused(term, data, message):
    with pytest.raises(fb.InputError, match=message):
        fitted_to(term).predict(data)
