"""Distributed lags: their histories, their summaries and their predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

WEIGHTS = 0.5 * np.exp(-np.arange(6) / 2)


def series(seed, days=300):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, days)
    table = pd.DataFrame({"day": np.arange(days), "x": x, "noise": rng.normal(0, 0.2, days)})
    return table.assign(y=np.convolve(x**2, WEIGHTS)[:days] + table.noise, city=f"city {seed}")


def fit(data, method="ml", dropna=False, **options):
    term = fb.lagged("x", **{"time": "day", "lags": 5} | options)
    model = fb.Model("y ~ 1", data, latent=[term], dropna=dropna)
    return model.fit(method, seed=1, progress=False, draws=400)


def link(found, data=None):
    return found.predict(data, "link")["mean"]


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_every_method_recovers_each_lag_and_their_sum(method):
    found = fit(series(1), method)
    each = found.lag_effects("x", at=[-1.5, 1], relative_to=0, by_lag=True)
    assert each.index.names == ["x", "lag"]
    assert each["mean"].to_numpy() == pytest.approx(np.kron([2.25, 1], WEIGHTS), abs=0.1)
    total = found.lag_effects("x", at=[-1.5, 1], relative_to=0)
    assert total["mean"].to_numpy() == pytest.approx(each["mean"].groupby(level=0).sum().to_numpy())
    assert (abs(total["mean"] - np.array([2.25, 1]) * WEIGHTS.sum()) < 3 * total["sd"]).all()


def test_a_free_linear_lag_is_a_regression_on_shifted_columns():
    data = series(1).drop([40, 100, 101])
    data["x"] += 273
    by_day = data.set_index("day").x
    shifted = np.column_stack([by_day.reindex(data.day - lag) for lag in range(6)])
    complete = ~np.isnan(shifted).any(axis=1)
    columns = np.c_[shifted, np.ones(len(data))][complete]
    expected = np.linalg.lstsq(columns, data.y[complete], rcond=None)[0][:6]

    term = fb.lagged("x", time="day", lags=5, linear=True)
    shuffled = data.sample(frac=1, random_state=1)
    found = fb.Model("y ~ 1", shuffled, latent=[term], priors={"x.sd": 100}).fit("ml")
    assert found.effects("x")["mean"].to_numpy() == pytest.approx(expected, abs=1e-6)
    slopes = found.lag_effects("x", at=10, relative_to=0, by_lag=True)["mean"].to_numpy()
    assert slopes == pytest.approx(10 * expected, abs=1e-5)
    assert sorted(link(found).index) == list(data.index[complete])
    assert "15 rows were left out" in " ".join(found.diagnostics)
    assert "15 dropped" in str(found)


def test_series_keep_their_own_histories():
    both = pd.concat([series(1), series(2)], ignore_index=True)
    apart = both.assign(day=both.day + 1000 * (both.city == "city 2"))
    dated = both.assign(day=pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * both.day, "D"))
    expected = fit(apart).log_likelihood
    assert fit(both, replicate="city").log_likelihood == pytest.approx(expected)
    assert fit(dated, replicate="city").log_likelihood == pytest.approx(expected)
    with pytest.raises(fb.InputError, match=r"different values at one time in rows 0.*replicate="):
        fit(both)


def test_rows_of_one_time_may_share_their_exposure():
    assert len(link(fit(pd.concat([series(1)] * 2, ignore_index=True)))) == 590


def test_a_missing_exposure_is_an_error_or_a_gap():
    data = series(1)
    data.loc[50, "x"] = np.nan
    with pytest.raises(fb.InputError, match="'x' is missing in row 50"):
        fit(data)
    assert fit(data, dropna=True).log_likelihood == pytest.approx(fit(data.drop(50)).log_likelihood)


def test_a_row_dropped_for_another_column_still_gives_its_history():
    data = series(1).assign(z=lambda table: np.where(table.day == 50, np.nan, table.day % 2))
    model = fb.Model("y ~ z", data, latent=[fb.lagged("x", time="day", lags=5)], dropna=True)
    assert len(link(model.fit("mode"))) == 294


def test_new_rows_draw_on_themselves_and_then_on_the_fitted_rows():
    data = series(1)
    found = fit(data[:280], extrapolation="clip")
    assert link(found, data[:280]).to_numpy() == pytest.approx(link(found).to_numpy())
    assert link(found, data[100:102]).to_numpy() == pytest.approx(link(found).loc[100:101])
    future = data[280:]
    assert link(found, future).to_numpy() == pytest.approx(future.y - future.noise, abs=0.2)
    steady = [link(found, data[100:106].assign(x=value)).iloc[-1] for value in (1.5, 0)]
    total = found.lag_effects("x", at=1.5, relative_to=0)["mean"].item()
    assert steady[0] - steady[1] == pytest.approx(total)

    with pytest.warns(fb.FitWarning, match="incomplete in rows 290, 291"):
        assert list(link(found, data[290:]).index) == [295, 296, 297, 298, 299]
    with pytest.raises(fb.InputError, match="incomplete in row 290"):
        link(found, data[290:291])
    assert len(found.predict({"day": [290]}, exclude="x")) == 1


def test_values_beyond_the_fitted_ones_are_refused():
    found = fit(series(1))
    with pytest.raises(fb.InputError, match=r"outside the fitted range of 'x'.* rows 0, 1"):
        link(found, {"day": [300, 301], "x": [9, 0]})
    with pytest.raises(fb.InputError, match="at is outside the fitted range"):
        found.lag_effects("x", at=9)


@pytest.mark.parametrize("linear", [False, True])
def test_a_saved_fit_keeps_its_history_and_is_drawn(linear, tmp_path):
    data = series(1)
    found = fit(data[:290], linear=linear, extrapolation="extend")
    found.save(tmp_path / "fit")
    for copy in (fb.load(tmp_path / "fit"), pickle.loads(pickle.dumps(found))):
        pd.testing.assert_series_equal(link(copy, data[285:]), link(found, data[285:]))
        pd.testing.assert_frame_equal(copy.lag_effects("x"), found.lag_effects("x"))
    pyplot = pytest.importorskip("matplotlib.pyplot")
    figure = found.plot("x")
    assert figure.axes[0].get_xlabel() == ("lag" if linear else "x")
    pyplot.close(figure)


def test_arrays_and_batches_give_the_same_fit():
    data = series(1)
    expected = fit(data).summary()["mean"].to_numpy()
    term = fb.lagged(data.x.to_numpy(), time=data.day.to_numpy(), lags=5, name="x")
    arrays = fb.Model.from_arrays(data.y, np.ones((300, 1)), latent=[term]).fit("ml")
    assert arrays.summary()["mean"].to_numpy() == pytest.approx(expected)
    batch = fb.Model("~ 1", data, latent=[term]).fit_many(data[["y"]], "ml", progress=False)
    assert batch.table["mean"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lags": 1}, "lags must be between 2"),
        ({"lags": 400}, "No row has the 400 earlier times"),
        ({"step": 0.3}, "step="),
        ({"k": [5, 5, 5]}, "a list of 2"),
        ({"time": "city"}, "must hold numbers, dates or an ordered category"),
    ],
)
def test_a_faulty_lag_is_explained(options, message):
    with pytest.raises(fb.InputError, match=message):
        fit(series(1), **options)
