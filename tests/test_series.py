"""Terms over time: spacing, dates, units and near ties."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from dense_terms import ar1_covariance, dense_log_marginal, gaussian_model, scaled
from simulated import respond

import filbert as fb

STEPS = np.array([6, 0, 2, 1, 9])
Y = np.array([0.3, -1.2, 0.8, 2.0, -0.4])
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct"]


def dates(frequency, start="2021-03-24", **options):
    return pd.date_range(start, periods=10, freq=frequency, **options)[STEPS]


@pytest.mark.parametrize(
    "times",
    [
        STEPS + 1,
        2001 + STEPS / 12,
        *(dates(frequency) for frequency in ["D", "W", "MS", "ME", "QS", "YE", "h", "15min"]),
        dates("D", tz="Europe/London"),
        dates("h", "2021-03-27 22:00", tz="Europe/London"),
        dates("D").date,
        dates("MS").to_period("M"),
        pd.to_timedelta(STEPS, "D"),
        pd.Categorical.from_codes(STEPS, MONTHS, ordered=True),
    ],
)
def test_a_gap_in_ar1_counts_its_steps(times):
    model = gaussian_model({"y": Y, "t": times}, fb.ar1("t"))
    want = dense_log_marginal(Y, ar1_covariance(STEPS, -0.7))
    assert model.log_marginal({"t.sd": 1, "t.rho": -0.7}) == pytest.approx(want, abs=1e-9)


def test_dropping_a_row_equals_making_its_response_missing():
    data = pd.DataFrame({"y": [*Y, np.nan, np.nan], "t": [*STEPS, 4, 5]})
    (value, gradient), (want, want_gradient) = (
        gaussian_model(rows, fb.ar1("t")).log_density([0.2, 0.9]) for rows in (data, data.dropna())
    )
    assert value == pytest.approx(want)
    assert gradient == pytest.approx(want_gradient)


def test_ar1_finds_its_correlation_when_times_are_far_apart():
    rng = np.random.default_rng(1)
    times = np.cumsum(rng.integers(1, 200_000, size=400))
    y = rng.multivariate_normal(
        np.zeros(400), 9 * ar1_covariance(times, 0.8**1e-5), method="cholesky"
    )
    fit = gaussian_model({"y": y, "t": times}, fb.ar1("t")).fit("mode")
    assert fit.summary().loc["t.rho", "q50"] ** 1e5 == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("term", [fb.rw1, fb.rw2, fb.ar1])
def test_text_is_not_a_time(term):
    with pytest.raises(fb.InputError, match="numbers, dates or an ordered category"):
        gaussian_model({"y": np.zeros(12), "t": [str(k) for k in range(1, 13)]}, term("t"))


@pytest.mark.parametrize("knots", [None, 20])
@pytest.mark.parametrize("term", [fb.rw1, fb.rw2])
@pytest.mark.parametrize("rows", [30, 4000])
def test_a_walk_does_not_depend_on_units(term, knots, rows):
    rng = np.random.default_rng(2)
    x = rng.normal(size=rows)
    y = np.sin(2 * x) + rng.normal(0, 0.3, rows)
    results = [
        fb.Model("y ~ 1", {"y": y, "x": t}, latent=term("x", knots=knots)).log_density([-0.5, -1])
        for t in (x, x / 100, 1e6 * x + 2020)
    ]
    for value, gradient in results[1:]:
        assert value == pytest.approx(results[0][0], abs=1e-5)
        assert gradient == pytest.approx(results[0][1], abs=1e-4)


@pytest.mark.parametrize("method", ["mode", "ml"])
def test_rw2_does_not_take_many_cycles_for_noise(method):
    month = np.arange(240)
    y = np.sin(np.pi * month / 6) + np.random.default_rng(5).normal(0, 0.4, 240)
    fit = fb.Model("y ~ 1", {"y": y, "t": month}, latent=fb.rw2("t")).fit(method)
    assert fit.summary().loc["sigma", "q50"] == pytest.approx(0.4, abs=0.08)


def test_walks_measure_dates_in_days():
    days = pd.date_range("2020-01-01", periods=10, freq="MS")[STEPS]
    values = [
        gaussian_model({"y": Y, "t": t}, fb.rw2("t", cyclic=period)).log_marginal({"t.sd": 1})
        for t, period in [(days, pd.Timedelta(days=366)), (days.day_of_year, 366)]
    ]
    assert values[0] == pytest.approx(values[1])


def test_nearly_tied_times_share_an_effect_in_rw1():
    times = np.array([0, 1, 1 + 1e-13, 2, 3.5])
    centring = np.eye(5) - 1 / 5
    want = dense_log_marginal(Y, scaled(centring @ np.minimum.outer(times, times) @ centring))
    model = gaussian_model({"y": Y, "t": times}, fb.rw1("t"))
    assert model.log_marginal({"t.sd": 1}) == pytest.approx(want, abs=1e-8)


def test_rw2_on_thousands_of_values_matches_a_fine_grid():
    rng = np.random.default_rng(3)
    x = np.r_[0, 1, rng.uniform(size=3000)]
    data = {"y": np.sin(6 * x) + rng.normal(0, 0.7, len(x)), "x": x}
    exact, gridded = (
        gaussian_model(data, fb.rw2("x", knots=knots)).log_marginal({"x.sd": 1})
        for knots in (None, 300)
    )
    assert exact == pytest.approx(gridded, abs=0.1)


@pytest.mark.parametrize("size", [400, 3000])
@pytest.mark.parametrize("sd", [1, 3000])
def test_a_long_regular_rw2_is_exact(size, sd):
    times, seen = np.arange(size), np.r_[0:100, 100:size:10]
    y = np.full(size, np.nan)
    y[seen] = np.random.default_rng(4).normal(size=len(seen))
    # The walk is a sum of ramps, less its straight line.
    root = np.maximum(np.subtract.outer(times, times[1:-1]), 0.0)
    trends = np.linalg.qr(np.vander(times, 2))[0]
    root -= trends @ (trends.T @ root)
    root = sd * root[seen] / np.exp(np.log(np.linalg.norm(root, axis=1)).mean())
    line = 0.01 * (seen - times.mean())
    want = dense_log_marginal(y[seen], root @ root.T + np.outer(line, line))
    model = gaussian_model({"y": y, "t": times}, fb.rw2("t"), **{"t.slope": fb.Normal(0, 0.01)})
    assert model.log_marginal({"t.sd": sd}) == pytest.approx(want, abs=1e-5)


@pytest.mark.parametrize("seed", range(40))
def test_odd_times_give_a_finite_density_or_an_input_error(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([2, 3, 5, 40, 600])
    gaps = np.exp(rng.normal(0, rng.choice([0, 1, 10]), size))
    times = rng.choice([0, 2000, -1e9]) + rng.choice([1e-6, 1, 1e7]) * np.cumsum(gaps)
    period = np.ptp(times) * rng.choice([0.3, 1, 1.5]) or None
    for term in [
        fb.rw1("t"),
        fb.rw2("t"),
        fb.ar1("t"),
        fb.rw1("t", cyclic=period),
        fb.rw2("t", cyclic=period),
        fb.rw2("t", knots=7),
    ]:
        try:
            model = fb.Model(
                "y ~ 1", {"y": rng.poisson(3, size), "t": times}, family="poisson", latent=term
            )
        except fb.InputError:
            continue
        value, gradient = model.log_density(rng.normal(size=len(model.hyper_names)))
        assert np.isfinite([value, *gradient]).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fb.rw1("t", cyclic=True), "length of the cycle"),
        (lambda: fb.rw2("t", cyclic=2), "at least 3 distinct times"),
        (lambda: fb.rw1("t", knots=[0, 5]), "6, 9, outside the knots"),
        (lambda: fb.rw1("t", knots=1), "knots must be between"),
        (lambda: fb.ar1("t", step=0), "step must be a positive"),
        (lambda: fb.rw1(STEPS), "needs name="),
    ],
)
def test_wrong_options_are_refused(make, message):
    with pytest.raises(fb.InputError, match=message):
        gaussian_model({"y": Y, "t": STEPS}, make())


@pytest.mark.parametrize("method", ["mode", "ml"])
@pytest.mark.parametrize("size", [20_000, 60_000])
def test_a_curve_with_many_cycles_is_not_taken_for_noise(size, method):
    t = np.arange(size)
    y = np.sin(2 * np.pi * t / 24) + np.random.default_rng(0).normal(0, 0.3, len(t))
    fit = fb.Model("y ~ 1", {"t": t, "y": y}, latent=[fb.rw2("t")]).fit(method)
    assert fit.summary().loc["sigma", "mean"] == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("method", ["mode", "ml"])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_effects_follow_a_curve_with_many_cycles(family, method):
    t = np.arange(60_000)
    curve = 1 + np.sin(2 * np.pi * t / 24)
    y = respond(family, curve, np.random.default_rng(0))
    fit = fb.Model("y ~ 1", {"t": t, "y": y}, family=family, latent=[fb.rw2("t")]).fit(method)
    assert np.corrcoef(fit.effects("t")["mean"], curve)[0, 1] > 0.8


def test_cycles_in_a_product_of_terms_are_not_taken_for_noise():
    site, t = np.divmod(np.arange(720), 240)
    y = np.sin(np.pi * t / 6 + site) + np.random.default_rng(0).normal(0, 0.3, len(t))
    term = fb.kron(fb.iid("site"), fb.rw2("t"))
    fit = fb.Model("y ~ 1", {"site": site, "t": t, "y": y}, latent=term).fit("mode")
    assert fit.summary().loc["sigma", "q50"] == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize("walk", [fb.rw1, fb.rw2])
@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_the_higher_of_a_rough_and_a_smooth_mode_is_found(family, walk):
    log_sds = np.arange(-3, 9, 0.25)
    for size, period, height in itertools.product([120, 240, 1500], [12, 52], [0.4, 0.7, 1, 4]):
        t = np.arange(size)
        eta = height * np.sin(2 * np.pi * t / period) + np.sin(4 * t / size)
        data = {"t": t, "y": respond(family, eta, np.random.default_rng(size + period))}
        model = fb.Model("y ~ 1", data, family=family, latent=walk("t"))
        with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
            found = model.log_density(model.fit("mode").pilot.mode)[0]
        assert found > max(model.log_density([log_sd])[0] for log_sd in log_sds) - 0.5
