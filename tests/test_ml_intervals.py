"""The intervals of hyperparameters under "ml" follow the profile likelihood."""

import pickle

import numpy as np
import pytest
from dense_likelihood import LIMIT_FALL, highest, lines
from scipy import optimize, stats
from simulated import grouped

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

LIMITS = ["q2.5", "q97.5"]


def assert_is_limit(fall, at_bound):
    """A fall of 1.92 is exact. Within 0.2, the limit is within 3% of the interval's width."""
    assert fall < LIMIT_FALL + 0.2
    assert at_bound or fall > LIMIT_FALL - 0.2


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize(
    ("seed", "sds"), [(1, (1, 0.5)), (0, (1, 0)), (2, (0, 0.5)), (3, (0, 0)), (4, (3, 0.2))]
)
def test_limits_of_a_bar_are_where_the_dense_profile_falls(seed, sds, reml):
    data = lines(seed, sds=sds)
    fit = fb.Model("y ~ x + (x | g)", data).fit("ml", reml=reml)
    for position, limits in enumerate(fit.summary()[LIMITS].to_numpy()[2:]):
        for limit in limits:
            fall = fit.log_likelihood - highest(data, reml, (position, limit))
            assert_is_limit(fall, limit in (-1, 0, 1))


@pytest.mark.parametrize(
    ("family", "sd"),
    [("binomial", 0), ("poisson", 0.6), ("negative_binomial", 0.3), ("zero_inflated_poisson", 0.5)],
)
def test_limits_in_other_families_are_where_refits_fall(family, sd):
    data = grouped(family, groups=12, rows=20, sd=sd)

    def fit(**priors):
        return fb.Model("y ~ x + (1 | g)", data, family=family, priors=priors).fit("ml")

    free = fit()
    for name, limits in free.summary()[LIMITS][2:].iterrows():
        for limit in limits:
            assert_is_limit(free.log_likelihood - fit(**{name: limit}).log_likelihood, limit == 0)


def test_limits_of_a_series_are_where_refits_fall():
    rng = np.random.default_rng(1)
    data = {"t": np.arange(240) // 3, "y": np.sin(np.arange(240) / 12) + rng.normal(size=240)}

    def fit(**priors):
        return fb.Model("y ~ 1", data, latent=[fb.ar1("t")], priors=priors).fit("ml")

    free = fit()
    for name, limits in free.summary()[LIMITS][1:].iterrows():
        for limit in limits:
            assert_is_limit(free.log_likelihood - fit(**{name: limit}).log_likelihood, False)


@pytest.mark.parametrize("rows", [8, 150, 250, 5000])  # from about 190, the curvature is enough
def test_the_limits_of_sigma_have_their_closed_form(rows):
    y = np.random.default_rng(1).normal(size=rows)
    got = fb.Model("y ~ 1", {"y": y}).fit("ml").summary().loc["sigma", LIMITS]

    def excess(ratio):
        return rows * (np.log(ratio) + (ratio**-2 - 1) / 2) - LIMIT_FALL

    want = y.std() * np.array([optimize.brentq(excess, *ends) for ends in ((0.1, 1), (1, 10))])
    assert got.tolist() == pytest.approx(want, abs=0.02 * np.ptp(want))


def test_a_shape_that_may_be_infinite_has_no_upper_limit():
    counts = np.array([2, 3, 1, 4] * 5)
    row = fb.Model("y ~ 1", {"y": counts}, family="negative_binomial").fit("ml").summary().iloc[1]
    shape = row["q2.5"]
    fall = stats.poisson(2.5).logpmf(counts) - stats.nbinom(shape, 1 / (1 + 2.5 / shape)).logpmf(
        counts
    )
    assert_is_limit(fall.sum(), False)
    assert row["q97.5"] == np.inf


def test_profiles_wait_until_a_summary_asks_for_them():
    calls = []

    def precision(theta):
        calls.append(theta)
        return np.exp(-2 * theta[0]) * np.eye(8)

    term = fb.gmrf("g", precision=precision, init={"log_sd": 0.0}, log_prior=lambda theta: 0.0)
    fit = fb.Model("y ~ x", grouped("gaussian", groups=8), latent=[term]).fit("ml")
    calls.clear()
    fit.contrast({"x": {"x": 1}})
    assert not calls
    fit.summary()
    assert calls
    calls.clear()
    fit.summary()
    assert not calls


def test_intervals_are_the_same_whenever_they_are_made(tmp_path):
    data = lines(1)
    model = fb.Model("y ~ x + (x | g)", data)
    fit = model.fit("ml")
    fit.save(tmp_path / "fit")
    others = [fb.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))]
    for summary in [other.summary() for other in others] + [
        model.fit_many(data[["y"]], "ml").table.drop(columns="q_value")
    ]:
        np.testing.assert_array_equal(summary, fit.summary())


def test_intervals_can_be_left_out():
    data = lines(1)
    model = fb.Model("y ~ x + (x | g)", data)
    batch = model.fit_many(data[["y"]], "ml", intervals=False)
    for table in (model.fit("ml", intervals=False).summary(), batch.table):
        assert table["q2.5"].isna().tolist() == [False] * 2 + [True] * 4
