"""Default priors leave the answer to the data, whatever a covariate's skew or origin."""

import json
from pathlib import Path

import brute_force as bf
import numpy as np
import pandas as pd
import pytest
from scipy import special

import filbert as fb

SAVED = Path(__file__).parent / "saved" / "priors_version_1"
FLAT = bf.Axis(None, lambda t: t, lambda t: 0 * t, -3, 3)
LIKELIHOODS = {
    "binomial": lambda y, eta: special.log_expit(np.where(y > 0, eta, -eta)),
    "poisson": lambda y, eta: y * eta - np.exp(eta.clip(max=50)),
}


def skewed(family, kind, slope):
    rng = np.random.default_rng(2)
    x = {
        "doses": np.repeat([0, 0.3, 1, 2, 4, 50, 2000], 20),
        "lognormal": rng.lognormal(0, 3, 400),
        "one far row": np.r_[99_999, rng.normal(size=299)],
    }[kind]
    if family == "poisson":
        return x, rng.poisson(np.exp(1 - slope * x - 99 * (x > 9999)))
    return x, 1.0 * (rng.logistic(size=len(x)) < slope * x - 1 + 99 * (x > 9999))


@pytest.mark.parametrize("family", LIKELIHOODS)
@pytest.mark.parametrize(
    ("kind", "slope"), [("doses", 0.8), ("lognormal", 1), ("one far row", 1), ("one far row", 0.1)]
)
def test_a_skewed_covariate_gets_the_posterior_of_a_flat_prior(family, kind, slope):
    x, y = skewed(family, kind, slope)
    truth = bf.by_importance(
        {"Intercept": FLAT, "x": FLAT},
        lambda a, b: LIKELIHOODS[family](y[:, None], a + b * x[:, None]).sum(0),
        hints=[[-1, slope], [1, -slope]],
        draws=4000,
    )
    fit = fb.Model("y ~ x", {"x": x, "y": y}, family=family).fit(seed=1)
    assert fit.converged
    below = truth.below("x", fit.summary().loc["x", ["q2.5", "q50", "q97.5"]].to_numpy(float))
    assert (abs(below - [0.025, 0.5, 0.975]) < [0.02, 0.06, 0.02]).all()


def test_a_separated_level_stays_finite_and_does_not_shrink_a_skewed_slope():
    x, y = skewed("binomial", "doses", 0.8)
    data = pd.DataFrame({"x": np.r_[x, np.zeros(9)], "y": np.r_[y, np.zeros(9)]})
    with pytest.warns(fb.FitWarning, match="separation"):
        fit = fb.Model("y ~ x + rare", data.assign(rare=data.index >= 140), family="binomial").fit(
            seed=1
        )
    alone = fb.Model("y ~ x", data[:140], family="binomial").fit("ml").summary().loc["x"]
    assert fit.summary().loc["x", "q50"] == pytest.approx(alone["mean"], abs=0.5 * alone["sd"])
    assert np.isfinite(fit.summary()["sd"]).all()


def test_ordinary_data_keep_the_usual_width():
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    data = {"x": (x - x.mean()) / x.std(), "y": rng.logistic(size=300) < x}
    assert fb.Model("y ~ x", data, family="binomial").priors["x"].sd == pytest.approx(5)
    given = fb.Model("y ~ x", data, family="binomial", priors={"coefficients": fb.JointNormal(2)})
    assert given.priors["x"].sd == pytest.approx(2)
    assert fb.Model("y ~ x", data, family="binomial", priors=given.priors).priors == given.priors
    with pytest.raises(fb.InputError, match="for the key 'coefficients'"):
        fb.Model("y ~ x", data, priors={"sigma": fb.JointNormal(2)})


def growth():
    rng = np.random.default_rng(1)
    g, t = np.divmod(np.arange(200), 8)
    z = rng.normal(size=200)
    effects = rng.normal(size=(3, 25))[:, g]
    y = effects[0] + 0.5 * effects[1] * t + 0.3 * effects[2] * z + rng.normal(size=200)
    return pd.DataFrame({"g": g, "t": t, "z": z, "y": y})


@pytest.mark.parametrize("origin", [2010, 738_000])
def test_the_posterior_of_a_correlated_bar_is_the_same_at_any_origin(origin):
    data, theta = growth(), np.array([0.3, -0.5, -1, 0.4, -0.2, 0.1, 0.05])
    near, far = (
        fb.Model("y ~ t + (t + z | g)", data.assign(t=data.t + shift)) for shift in (0, origin)
    )
    for want, got in zip(near.log_density(theta), far.log_density(theta), strict=True):
        assert got == pytest.approx(want, abs=1e-6)
    new = pd.DataFrame({"g": [0, 99], "t": [9, 9], "z": 1})
    want = near.fit("mode", seed=1).predict(new)
    got = far.fit("mode", seed=1).predict(new.assign(t=new.t + origin))
    assert got["sd"].tolist() == pytest.approx(want["sd"].tolist(), rel=0.06)
    assert got["mean"][0] == pytest.approx(want["mean"][0], abs=1e-3)


def test_a_centred_bar_reports_the_users_own_parameters():
    data = growth()
    centred, plain = (
        fb.Model("y ~ t + (t | g)", data, priors=priors) for priors in ({}, {"g.cor": fb.LKJ(2)})
    )
    values = {"g.sd": 1.2, "g.t.sd": 0.4, "g.cor(Intercept,t)": -0.3, "sigma": 0.9}
    assert centred.log_marginal(values) == pytest.approx(plain.log_marginal(values), abs=1e-8)
    assert centred.constrain(centred.unconstrain(values)) == pytest.approx(values)
    assert fb.Model("y ~ t + (t | g)", data, priors=centred.priors).priors == centred.priors


def test_rows_without_a_response_do_not_move_a_bars_priors():
    data, theta = growth(), np.array([0.3, -0.5, -1, 0.4, -0.2, 0.1, 0.05])
    missing = fb.Model("y ~ (t + z | g)", data.assign(y=data.y.where(data.t < 5)))
    dropped = fb.Model("y ~ (t + z | g)", data[data.t < 5])
    for want, got in zip(dropped.log_density(theta), missing.log_density(theta), strict=True):
        assert got == pytest.approx(want, abs=1e-8)


@pytest.mark.parametrize("name", ["doses", "slopes"])
def test_a_fit_in_format_1_keeps_its_priors(name, tmp_path):
    want = json.loads((SAVED / "results.json").read_text())[name]
    fb.load(SAVED / f"{name}.filbert").save(tmp_path / "again")
    for fit in (fb.load(SAVED / f"{name}.filbert"), fb.load(tmp_path / "again")):
        assert {key: repr(fit.model.priors[key]) for key in want["priors"]} == want["priors"]
        assert fit.model.log_density(fit.pilot.mode)[0] == pytest.approx(want["density"], abs=1e-7)
        assert fit.predict()["mean"][:3].tolist() == pytest.approx(want["predicted"], abs=1e-6)
