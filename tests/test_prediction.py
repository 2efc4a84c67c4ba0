"""Prediction, against the fit's own draws and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import filbert as fb

QUICK = {"seed": 1, "draws": 500, "chains": 2}


def visits(rows=90, seed=1):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.normal(5, 2, rows),
            "arm": rng.choice(["a", "b", "c"], rows),
            "site": np.arange(rows) % 9,
            "hours": rng.uniform(1, 4, rows),
        },
        index=rng.permutation(rows) + 100,
    )
    risk = 0.2 * data["x"] + 0.5 * (data["arm"] == "b") + rng.normal(0, 0.6, 9)[data["site"]]
    return data.assign(y=rng.poisson(data["hours"] * np.exp(risk)).astype(float))


@pytest.fixture(scope="module")
def data():
    table = visits()
    table.iloc[3, table.columns.get_loc("y")] = np.nan
    return table


@pytest.fixture(scope="module")
def model(data):
    return fb.Model("y ~ x + (1 | site)", data, family="poisson", exposure="hours")


@pytest.fixture(scope="module")
def fit(model):
    return model.fit(**QUICK)


def log_rate(fit, data):
    step = fit.thinning
    fixed = fit.draws["Intercept"][..., None] + fit.draws["x"][..., None] * data["x"].to_numpy()
    return fixed[:, ::step] + fit.draws["site.effect"][..., data["site"]]


def summarised(draws):
    flat = draws.reshape(-1, draws.shape[-1])
    quantiles = np.quantile(flat, [0.025, 0.5, 0.975], axis=0)
    return np.c_[flat.mean(axis=0), flat.std(axis=0, ddof=1), quantiles.T]


def test_each_kind_follows_from_the_draws(fit, data):
    eta, hours = log_rate(fit, data), data["hours"].to_numpy()
    kinds = {"link": eta + np.log(hours), "rate": np.exp(eta), "mean": hours * np.exp(eta)}
    for kind, want in kinds.items():
        np.testing.assert_allclose(fit.predict_draws(kind=kind), want, rtol=1e-10, atol=1e-12)
        table = fit.predict(kind=kind, above=2)
        assert table.index.equals(data.index)
        np.testing.assert_allclose(table.iloc[:, :5], summarised(want), rtol=1e-9)
        np.testing.assert_allclose(table["p_above"], (want > 2).mean(axis=(0, 1)))


def test_thinned_effects_stay_with_their_coefficients(model, data):
    fit = model.fit(**QUICK, latent_bytes=25_000)
    assert fit.thinning > 1
    np.testing.assert_allclose(fit.predict_draws(kind="rate"), np.exp(log_rate(fit, data)))


def test_fewer_draws_are_spaced_along_the_chains(fit):
    np.testing.assert_array_equal(fit.predict_draws(draws=50), fit.predict_draws()[:, ::10])


@pytest.mark.parametrize("average", [False, True])
def test_groups_of_any_size_are_summed_within_each_draw(fit, average):
    rng = np.random.default_rng(2)
    new = visits(18_000, seed=3)
    new["zone"] = np.where(rng.random(len(new)) < 0.9, 0, rng.zipf(1.5, len(new)) % 300)
    each = pd.DataFrame(fit.predict_draws(new).reshape(-1, len(new)).T, new.index)
    weights = new["hours"]
    want = each.mul(weights, axis=0).groupby(new["zone"]).sum()
    if average:
        want = want.div(weights.groupby(new["zone"]).sum(), axis=0)
    got = fit.predict(new, by="zone", weights="hours", average=average)
    assert list(got.index) == list(want.index)
    np.testing.assert_allclose(got, summarised(want.to_numpy().T), rtol=1e-9)


def test_several_columns_make_groups_of_their_combinations(fit, data):
    want = fit.predict()["mean"].groupby([data["arm"], data["site"]]).sum()
    got = fit.predict(by=["arm", "site"])["mean"]
    assert list(got.index) == list(want.index)
    np.testing.assert_allclose(got, want)


def test_an_excluded_term_needs_no_column(fit):
    want = fit.draws["Intercept"] + 2 * fit.draws["x"]
    got = fit.predict_draws({"x": [2.0]}, "rate", exclude="site")
    np.testing.assert_allclose(got[..., 0], np.exp(want))


def test_an_excluded_smooth_takes_its_straight_line_with_it():
    t = np.arange(30.0)
    data = {"t": t, "y": 0.5 * t + np.random.default_rng(1).normal(size=30)}
    fit = fb.Model("y ~ 1", data, latent=[fb.rw2("t")]).fit("mode", seed=1)
    assert np.ptp(fit.predict(exclude="t")["mean"]) == 0
    np.testing.assert_allclose(fit.predict()["mean"], 0.5 * t, atol=1.2)


def test_a_seed_gives_the_same_bits_at_any_thread_count(model):
    new = visits(3000, seed=4).assign(site=np.arange(3000) % 40)
    one, two = (
        model.fit(**QUICK, threads=threads).predict(new, "response", by="arm", weights="hours")
        for threads in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_ten_times_the_exposure_moves_only_the_intercept(data):
    fits = [
        fb.Model("y ~ x + (1 | site)", table, family="poisson", exposure="hours").fit(
            "mode", seed=1
        )
        for table in (data, data.assign(hours=10 * data["hours"]))
    ]
    first, second = (fit.summary().loc["Intercept", "mean"] for fit in fits)
    assert second - first == pytest.approx(-np.log(10), abs=1e-4)
    np.testing.assert_allclose(fits[1].predict(), fits[0].predict(), rtol=1e-3)
    np.testing.assert_allclose(10 * fits[1].predict(data), fits[0].predict(), rtol=1e-3)


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
@pytest.mark.parametrize("shape", ["scale(x)", "bs(x, df=4)"])
def test_fitted_rows_as_new_data_have_their_fitted_values(data, method, shape):
    model = fb.Model(f"y ~ {shape} + arm + (1 | site)", data, family="poisson", exposure="hours")
    fit = model.fit(method, seed=1, draws=400)
    reordered = data.assign(arm=pd.Categorical(data["arm"], ["c", "b", "a"]))
    for rows in (data.iloc[[7, 3, 50]], reordered.iloc[::-1], data[data["arm"] == "c"]):
        pd.testing.assert_frame_equal(fit.predict(rows), fit.predict().loc[rows.index])


def test_an_unseen_group_gets_one_new_effect_in_each_draw(fit):
    new = {"x": [0.0] * 3, "site": [50, 50, 51]}
    effects = np.log(fit.predict_draws(new, "rate")) - fit.draws["Intercept"][..., None]
    np.testing.assert_array_equal(effects[..., 0], effects[..., 1])
    standard = (effects / fit.draws["site.sd"][..., None]).reshape(-1, 3)[:, 1:]
    np.testing.assert_allclose(np.cov(standard.T), np.eye(2), atol=0.15)


def test_new_effects_stay_shared_when_there_are_too_many_to_hold_at_once(model):
    sites = np.tile(np.arange(100, 9100), 2)
    new = {"x": np.zeros(len(sites)), "site": sites, "half": np.arange(len(sites)) // 9000}
    totals = model.fit("mode", seed=1).predict_draws(new, "rate", by="half")
    np.testing.assert_allclose(totals[..., 0], totals[..., 1], rtol=1e-10)


def test_an_area_without_data_has_its_own_posterior():
    graph = fb.Graph.from_edges([("a", "b"), ("b", "c")])
    data = {"area": ["a", "c"] * 10, "y": np.random.default_rng(1).normal([0, 3] * 10)}
    fit = fb.Model("y ~ 1", data, latent=[fb.icar("area", graph=graph)]).fit("mode", seed=1)
    want = fit.draws["Intercept"] + fit.draws["area.effect"][..., 1]
    np.testing.assert_allclose(fit.predict_draws({"area": ["b"]})[..., 0], want)
    with pytest.raises(fb.InputError, match="'d'"):
        fit.predict({"area": ["d"]})


def test_a_future_time_is_a_forecast():
    data = {"t": np.arange(20), "y": 2 * np.sin(np.arange(20) / 3)}
    priors = {"t.sd": 1.5, "t.rho": 0.8, "sigma": 0.1}
    fit = fb.Model("y ~ 0", data, latent=[fb.ar1("t")], priors=priors).fit("mode", seed=1)
    last, ahead = fit.effects("t").iloc[-1], np.array([1, 4])
    forecast = fit.predict({"t": 19 + ahead})
    variance = 1.5**2 + 0.8 ** (2 * ahead) * (last["sd"] ** 2 - 1.5**2)
    np.testing.assert_allclose(forecast["mean"], 0.8**ahead * last["mean"], atol=0.08)
    np.testing.assert_allclose(forecast["sd"], np.sqrt(variance), rtol=0.05)


def test_a_point_off_the_mesh_is_refused():
    rng = np.random.default_rng(1)
    data = {"east": rng.random(60), "north": rng.random(60), "y": rng.normal(size=60)}
    priors = {"field.range": 0.5, "field.sd": 1}
    fit = fb.Model("y ~ 1", data, latent=[fb.matern(["east", "north"])], priors=priors).fit("mode")
    with pytest.raises(fb.InputError, match="mesh"):
        fit.predict({"east": [0.5, 40.0], "north": [0.5, 0.5]})


def test_maximum_likelihood_predicts_at_its_estimates(model, data):
    fit = model.fit("ml", seed=1)
    estimate, modes = fit.summary()["mean"], fit.effects("site")["mean"].to_numpy()
    eta = estimate["Intercept"] + estimate["x"] * data["x"] + modes[data["site"]]
    np.testing.assert_allclose(fit.predict()["mean"], data["hours"] * np.exp(eta))
    new = {"x": [0.0], "site": [50]}
    assert fit.predict(new, "rate")["mean"].item() == pytest.approx(
        fit.predict_draws(new, "rate").mean()
    )


def test_new_rows_never_borrow_from_the_fitted_ones(data):
    hours = data["hours"].to_numpy()
    fit = fb.Model("y ~ arm + bs(x, df=4)", data, family="poisson", exposure=hours).fit("mode")
    with pytest.raises(fb.InputError, match="exposure"):
        fit.predict(data)
    with pytest.raises(fb.InputError, match="'z'"):
        fit.predict(data.assign(arm="z"), exposure=1)
    with pytest.raises(fb.InputError, match="range"):
        fit.predict(data.assign(x=99.0), exposure=1)
    pd.testing.assert_frame_equal(fit.predict(data, exposure=1), fit.predict(data, "rate"))


@pytest.mark.parametrize(
    ("family", "fixed", "link", "mean"),
    [
        ("gaussian", {"sigma": 1}, 0.5, 0.5),
        ("student_t", {"sigma": 1, "df": 6}, 0.5, 0.5),
        ("lognormal", {"sigma": 1}, 0, np.exp(0.5)),
        ("gamma", {"shape": 2}, 1, np.e),
        ("tweedie", {"dispersion": 1, "power": 1.5}, 1, np.e),
        ("poisson", {}, 1, np.e),
        ("negative_binomial", {"shape": 2}, 1, np.e),
        ("zero_inflated_poisson", {"zero": 0.25}, np.log(4), 3),
        ("zero_inflated_negative_binomial", {"zero": 0.25, "shape": 2}, np.log(4), 3),
        ("beta", {"precision": 5}, 1, special.expit(1)),
        ("binomial", {}, 1, 7 * special.expit(1)),
        (fb.Family("binomial", link="probit"), {}, 1, 7 * special.ndtr(1)),
        (fb.Family("binomial", link="cloglog"), {}, 0, 7 * (1 - 1 / np.e)),
        ("beta_binomial", {"precision": 5}, 1, 7 * special.expit(1)),
    ],
    ids=str,
)
def test_the_mean_is_the_average_of_simulated_responses(family, fixed, link, mean):
    name = getattr(family, "name", family)
    trials = "n" if name in ("binomial", "beta_binomial") else None
    data = {"y": np.array([1, 2, 3, 4] * 5) / (5 if name == "beta" else 1), "n": [7] * 20}
    priors = fixed | {"Intercept": link}
    fit = fb.Model("y ~ 1", data, family=family, trials=trials, priors=priors).fit("mode", seed=1)
    np.testing.assert_allclose(fit.predict()["mean"], mean)
    responses = fit.predict_draws(kind="response")
    assert abs(responses.mean() - mean) < 4 * responses.std() / np.sqrt(responses.size)


def test_an_exposure_of_zero_predicts_nothing(fit):
    new = {"x": [1.0], "site": [0], "hours": [0.0]}
    assert (fit.predict(new) == 0).all(axis=None)
    assert (fit.predict(new, "response") == 0).all(axis=None)
    assert fit.predict(new, "link").iloc[0].tolist() == [-np.inf, 0, -np.inf, -np.inf, -np.inf]


def test_no_rows_give_an_empty_table(fit, data):
    assert fit.predict(data.iloc[:0]).shape == (0, 5)
    assert fit.predict_draws(data.iloc[:0], by="arm", average=True).shape == (2, 500, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "linear"}, "kind must be one of"),
        ({"exclude": ["place"]}, "'place'"),
        ({"by": "region"}, "'region'"),
        ({"weights": "hours"}, "by="),
        ({"by": "arm", "weights": 0, "average": True}, "sum to 0"),
        ({"by": "arm", "weights": [1, 2]}, "2 rows"),
        ({"trials": 3}, "takes no trials"),
        ({"exposure": -1}, "negative"),
        ({"draws": 501}, "500"),
        ({"draws": 0}, "draws"),
    ],
)
def test_bad_arguments_are_named(fit, arguments, message):
    with pytest.raises(fb.InputError, match=message):
        fit.predict_draws(**arguments)
