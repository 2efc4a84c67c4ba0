"""Cox models and survival curves, against the partial likelihood and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import filbert as fb

QUIET = {"seed": 1, "threads": 1, "progress": False}
FORMULA = "Surv(time, event) ~ x + z"


def cohort(rows=300, seed=1):
    rng = np.random.default_rng(seed)
    x, z, g = rng.normal(size=rows), rng.integers(0, 2, rows), np.arange(rows) % 12
    dies = rng.exponential(size=rows) / np.exp(0.6 * x - 0.5 * z + rng.normal(0, 0.4, 12)[g])
    leaves = rng.uniform(0, 3, rows)
    columns = {"time": np.minimum(dies, leaves), "event": dies < leaves}
    return pd.DataFrame({"x": x, "z": z, "g": g, "site": np.where(g < 6, "a", "b")} | columns)


def estimates(formula, data, **options):
    summary = fb.Model(formula, data, family="cox", **options).fit("ml", **QUIET).summary()
    return summary.loc[["x", "z"], ["mean", "sd"]].to_numpy()


def partial_likelihood_estimates(data, start, strata):
    design, time, event = data[["x", "z"]].to_numpy(), data.time.to_numpy(), data.event.to_numpy()
    at_risk = (start < time[:, None]) & (time >= time[:, None]) & (strata == strata[:, None])

    def loss(beta):
        return -(design @ beta - np.log(at_risk @ np.exp(design @ beta)))[event].sum()

    return optimize.minimize(loss, np.zeros(2)).x


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("strata", [None, "site"])
def test_cox_agrees_with_the_partial_likelihood(strata, late):
    data = cohort(500)
    data["start"] = late * data.time.to_numpy()[::-1] / 3
    data = data[data.start < data.time]
    labels = data.site.to_numpy() if strata else np.zeros(len(data))
    expected = partial_likelihood_estimates(data, data.start.to_numpy(), labels)
    found = estimates("Surv(start, time, event) ~ x + z", data, strata=strata)
    assert np.abs((found[:, 0] - expected) / found[:, 1]).max() < 0.1


def test_heavy_ties_give_the_exact_likelihood_of_grouped_times():
    data = cohort(600).assign(time=lambda own: np.ceil(own.time / 0.4).clip(None, 4))
    periods = data.merge(pd.DataFrame({"period": range(1, 5)}), how="cross").query("period <= time")
    periods = periods.assign(dies=periods.event & (periods.period == periods.time))
    binary = fb.Model("dies ~ C(period) + x + z", periods, family=fb.Family("binomial", "cloglog"))
    expected = binary.fit("ml", **QUIET).summary().loc[["x", "z"], ["mean", "sd"]].to_numpy()
    assert estimates(FORMULA, data) == pytest.approx(expected, abs=1e-4)


def test_only_the_risk_sets_matter():
    data = cohort()
    expected = estimates(FORMULA, data)
    assert estimates(FORMULA, data.assign(time=1e6 * data.time**3)) == pytest.approx(expected)
    assert estimates(FORMULA, data[::-1].assign(x=data.x + 2000)) == pytest.approx(
        expected, abs=1e-6
    )
    cut = data.time * 0.6
    split = pd.concat([data.assign(start=0, time=cut, event=False), data.assign(start=cut)])
    assert estimates("Surv(start, time, event) ~ x + z", split) == pytest.approx(expected, abs=1e-6)


def test_weights_are_copies_and_a_missing_time_adds_nothing():
    data = cohort().assign(w=lambda own: own.g % 3)
    expected = estimates(FORMULA, data.loc[data.index.repeat(data.w)])
    assert estimates(FORMULA, data, weights="w") == pytest.approx(expected, abs=1e-6)
    gaps = data.assign(time=data.time.where(data.w > 0))
    assert estimates(FORMULA, gaps) == pytest.approx(estimates(FORMULA, gaps.dropna()), abs=1e-6)


def test_without_covariates_the_curve_is_kaplan_and_meiers():
    data, times = cohort().assign(time=lambda own: own.time.round(1)), [0, 0.25, 1, 2]
    fit = fb.Model("Surv(time, event) ~ 1", data, family="cox", strata="site").fit("ml", **QUIET)
    for site, own in data.groupby("site"):
        expected = stats.ecdf(stats.CensoredData.right_censored(own.time, ~own.event)).sf
        found = fit.predict({"site": [site]}, "survival", times=times)
        assert found["mean"].tolist() == pytest.approx(expected.evaluate(times), abs=1e-6)


@pytest.mark.parametrize("late", [False, True])
def test_the_gradient_of_a_frailty_model_matches_differences(late):
    data = cohort().assign(start=lambda own: late * own.time * (own.g % 4) / 5)
    model = fb.Model("Surv(start, time, event) ~ x + (1 + z || g)", data, family="cox")
    theta, steps = np.array([-0.5, 0.2]), 1e-4 * np.eye(2)
    slopes = [
        (model.log_density(theta + h)[0] - model.log_density(theta - h)[0]) / 2e-4 for h in steps
    ]
    assert model.log_density(theta)[1] == pytest.approx(slopes, abs=1e-5)


def test_weibull_curves_are_scipys_and_can_be_standardised():
    data, times = cohort(), [0.5, 2.0]
    fit = fb.Model(FORMULA, data, family="weibull").fit("ml", **QUIET)
    intercept, x, z, shape = fit.summary()["mean"]
    law = stats.weibull_min(
        shape, scale=np.exp(intercept + x * data[["x"]].to_numpy() + z * data[["z"]].to_numpy())
    )
    found = fit.predict(kind="survival", times=times)
    assert found.index.names[1] == "time"
    assert found["mean"].unstack().to_numpy() == pytest.approx(law.sf(times))
    assert fit.predict()["mean"].tolist() == pytest.approx(law.mean().ravel())
    draws = fit.predict_draws(kind="survival", times=times)
    by_site = fit.predict(kind="survival", times=times, by="site", average=True)
    assert by_site["mean"]["a"].tolist() == pytest.approx(
        draws[0][:, data.site == "a"].mean((0, 1))
    )


@pytest.mark.filterwarnings("error::filbert.FitWarning")
@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
@pytest.mark.parametrize("options", [{"family": "cox", "strata": "site"}, {"family": "weibull"}])
def test_every_method_predicts_checks_and_saves(options, method, tmp_path):
    data, times = cohort(200), np.linspace(0, 4, 12)
    model = fb.Model(FORMULA + " + (1 | g)", data, **options)
    fit = model.fit(method, **QUIET)
    curves = fit.predict_draws(data[:20], "survival", times=times)
    assert (curves[..., 0] == 1).all()
    assert (np.diff(curves) <= 0).all()
    simulated = fit.predict_draws(data[:20], "response")
    assert simulated.mean() == pytest.approx(fit.predict_draws(data[:20]).mean(), rel=0.03)
    assert fit.loo().elpd < fit.pointwise_log_likelihood().sum(axis=-1).mean()
    fit.save(tmp_path / "fit")
    again = fb.load(tmp_path / "fit").predict_draws(data[:20], "survival", times=times)
    assert np.array_equal(again, curves)


def test_the_plot_draws_kaplan_and_meiers_curve_beside_the_models():
    pytest.importorskip("matplotlib")
    data = cohort()
    fit = fb.Model(FORMULA, data, family="weibull").fit("mode", **QUIET)
    model, observed = fit.plot("survival").axes[0].lines
    expected = stats.ecdf(stats.CensoredData.right_censored(data.time, ~data.event)).sf
    assert observed.get_ydata() == pytest.approx(expected.evaluate(observed.get_xdata()))
    assert model.get_ydata() == pytest.approx(expected.evaluate(model.get_xdata()), abs=0.08)
    assert len(fit.plot("check").axes) == 2


def test_a_batch_of_cox_models_equals_single_fits():
    data, other = cohort(), cohort(seed=2)
    model = fb.Model(FORMULA, data, family="cox", strata="site")
    times, events = np.c_[data.time, other.time, data.time], np.c_[data.event, other.event, data.g]
    with pytest.warns(fb.FitWarning, match="1 of 3"):
        batch = model.fit_many(times, "ml", censoring=events)
    second = fb.Model(
        FORMULA, data.assign(time=other.time, event=other.event), family="cox", strata="site"
    )
    expected = [own.fit("ml", **QUIET).log_likelihood for own in (model, second)]
    assert batch.status["log_likelihood"][:2].tolist() == pytest.approx(expected)
    assert "must be 0 and 1" in batch.status["message"].iloc[2]
    assert fb.fit_many([model, second], "ml").status["log_likelihood"].tolist() == expected


@pytest.mark.parametrize("family", ["cox", "weibull"])
def test_a_group_without_events_has_no_estimate(family):
    data = cohort().assign(event=lambda own: own.event & (own.z == 0))
    with pytest.raises((fb.FitError, fb.InputError), match="'z'"):
        fb.Model(FORMULA, data, family=family).fit("ml", **QUIET)


def test_a_cox_likelihood_is_not_compared_with_a_density():
    fits = [fb.Model(FORMULA, cohort(), family=f).fit("ml", **QUIET) for f in ("cox", "weibull")]
    with pytest.raises(fb.InputError, match="not both Cox"):
        fb.compare(dict(zip("ab", fits, strict=True)))


def test_a_covariate_of_the_stratum_is_refused():
    with pytest.raises(fb.InputError, match="no estimate for 'z'"):
        fb.Model(FORMULA, cohort(), family="cox", strata="z")


def test_a_prior_on_all_coefficients_spares_the_baseline():
    priors = fb.Model(
        FORMULA, cohort(), family="cox", priors={"coefficients": fb.Normal(0, 1)}
    ).priors
    assert priors["x"] == fb.Normal(0, 1)
    assert priors["baseline[1]"].sd > 4


def test_new_rows_need_a_known_stratum_and_curves_need_times():
    fit = fb.Model(FORMULA, cohort(), family="cox", strata="site").fit("ml", **QUIET)
    new = {"x": [0], "z": [1]}
    assert len(fit.predict(new, "link")) == 1
    with pytest.raises(fb.InputError, match="no baseline"):
        fit.predict(new | {"site": ["c"]}, "survival", times=[1])
    with pytest.raises(fb.InputError, match="go together"):
        fit.predict(kind="survival")
    with pytest.raises(fb.InputError, match="frailty"):
        fb.Model(FORMULA, cohort(), family="cox", strata=np.arange(300) // 2)
