"""Maximum likelihood at singular fits, far origins and extreme ratios of variances."""

import numpy as np
import pandas as pd
import pytest
from dense_likelihood import highest, lines

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

SLOPES = "y ~ x + (x | g)"


def crossed(seed=3, subjects=20, items=16):
    """A factorial whose subjects and items vary only in their levels."""
    rng = np.random.default_rng(seed)
    s, i = np.divmod(np.arange(subjects * items), items)
    y = rng.normal(size=subjects)[s] + rng.normal(size=items)[i] + 2 * rng.normal(size=len(s))
    a, b = (s + i) % 2 - 0.5, (s + i) // 2 % 2 - 0.5
    return pd.DataFrame({"y": y, "a": a, "b": b, "s": s, "i": i})


def fit_crossed(data):
    model = fb.Model("y ~ a + b + (a + b | s) + (a + b | i)", data)
    return model.fit("ml", reml=True, intervals=False)


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_maximum_is_that_of_dense_algebra(seed, reml):
    data = lines(seed, sds=(1, 0))
    fit = fb.Model(SLOPES, data).fit("ml", reml=reml)
    assert fit.log_likelihood == pytest.approx(highest(data, reml), abs=1e-4)


def test_a_singular_matrix_is_named_with_its_rank():
    data = lines(0, sds=(1, 0))
    fit = fb.Model(SLOPES, data).fit("ml")
    assert "'g' is on its boundary: it is singular, with rank 1 of 2" in fit.diagnostics[0]
    assert abs(fit.summary().loc["g.cor(Intercept,x)", "mean"]) == 1
    tied = fb.Model(SLOPES, data, priors={"g.sd": 1}).fit("ml")
    assert "rank 1 of 2" in tied.diagnostics[0]


def test_degrees_of_freedom_at_a_singular_fit_are_lmertests():
    """The values are those of lmerTest 3.2.1."""
    fit = fit_crossed(crossed())
    assert sum("singular" in note for note in fit.diagnostics) == 2
    assert fit.log_likelihood == pytest.approx(-716.18814, abs=1e-3)
    assert fit.summary()["df"][:3].tolist() == pytest.approx([25.72, 23.95, 172.2], rel=0.03)


def test_degrees_of_freedom_do_not_hang_on_the_last_bits():
    data = crossed(seed=5)
    want = fit_crossed(data).summary()["df"][:3]
    for other in (data.assign(y=data.y * (1 + 1e-12)), data[::-1], data.assign(y=1e4 * data.y)):
        assert fit_crossed(other).summary()["df"][:3].tolist() == pytest.approx(want, rel=0.01)


@pytest.mark.parametrize("priors", [{}, {"g.cor": fb.LKJ(4), "g.sd": fb.Exponential(9)}])
@pytest.mark.parametrize("sds", [(1, 0.5), (1, 0)])
def test_the_origin_of_a_slope_does_not_matter(sds, priors):
    data = lines(0, sds=sds)
    near = fb.Model(SLOPES, data).fit("ml", seed=1)
    far = fb.Model(SLOPES, data.eval("x = x + 739000"), priors=priors).fit("ml", seed=1)
    assert far.log_likelihood == pytest.approx(near.log_likelihood, abs=1e-4)
    for name in ("x", "g.x.sd", "sigma"):
        want = near.summary().loc[name].tolist()
        assert far.summary().loc[name].tolist() == pytest.approx(want, 0.02, 1e-3, nan_ok=True)
    assert far.predict().to_numpy() == pytest.approx(near.predict().to_numpy(), abs=0.15)
    assert far.predict()["mean"].tolist() == pytest.approx(near.predict()["mean"], abs=1e-3)


def test_theta_is_the_models_own_when_priors_keep_a_bar_in_the_users_basis():
    model = fb.Model(SLOPES, lines(1), priors={"g.cor": fb.LKJ(4)})
    fit = model.fit("ml")
    at_mode = dict(fit.summary()["mean"][2:])
    assert model.unconstrain(at_mode) == pytest.approx(fit.pilot.mode, abs=1e-3)


def test_missing_responses_are_rows_left_out():
    data = lines(0, rows=9, sds=(1, 0))
    absent = fb.Model(SLOPES, data.assign(y=data.y.where(data.x < 6))).fit("ml").summary()
    want = fb.Model(SLOPES, data.query("x < 6")).fit("ml").summary()
    assert absent.to_numpy() == pytest.approx(want.to_numpy(), 0.02, 5e-3, nan_ok=True)


def tiny_noise(noise):
    rng, g = np.random.default_rng(2), np.arange(64) % 8
    y = rng.normal(size=8)[g] + noise * rng.normal(size=64)
    return fb.Model("y ~ w + x + (1 | g)", {"y": y, "g": g, "w": g % 2, "x": rng.normal(size=64)})


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("noise", [1e-2, 1e-4, 1e-6])
def test_noise_far_below_the_groups_keeps_both_strata(noise, reml):
    summary = tiny_noise(noise).fit("ml", reml=reml).summary()
    assert summary.loc[["w", "x"], "df"].tolist() == pytest.approx([6, 55], rel=0.03)


def test_noise_that_is_lost_in_rounding_is_flagged():
    with pytest.warns(fb.FitWarning, match="rounding spoils the tests"):
        tiny_noise(5e-8).fit("ml")


def test_an_absent_variance_is_found_beside_tiny_noise():
    data = lines(0, sds=(1, 0), noise=1e-5)
    slopes = fb.Model(SLOPES, data).fit("ml")
    simpler = fb.Model("y ~ x + (1 | g)", data).fit("ml")
    assert -1e-3 < slopes.log_likelihood - simpler.log_likelihood < 3
