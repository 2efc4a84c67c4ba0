"""Marginal means and their differences."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from table_cases import fitted, split_plot, unbalanced

import filbert as fb
from filbert.latent.tables.multiplicity import adjusted

DATA = unbalanced()
ENDS = ["q2.5", "q97.5"]


@pytest.mark.parametrize("formula", ["a * b", "0 + a:b", "C(a, Poly) * C(b, Sum)"])
def test_means_of_a_full_factorial_average_the_cells_equally(formula):
    cells = DATA.groupby(["a", "b"])["y"]
    df = len(DATA) - 6
    noise = ((DATA.y - cells.transform("mean")) ** 2).sum() / df
    mean = cells.mean().groupby("a").mean()
    sd = np.sqrt(noise * (1 / cells.size()).groupby("a").sum() / 4)
    means = fitted(f"y ~ {formula}", DATA, reml=True).means("a", level=0.9)
    want = np.c_[mean, sd, mean + stats.t.ppf(0.95, df) * sd, [df] * 3]
    assert list(means.index) == list("pqr")
    np.testing.assert_allclose(means[["mean", "sd", "q95", "df"]], want, rtol=1e-3)


def test_a_mean_of_whole_plots_is_about_their_population():
    data = split_plot()
    plots = data.groupby(["a", "plot"])["y"].mean()
    means = fitted("y ~ a * b + (1 | plot)", data, reml=True).means("a")
    assert means["sd"].tolist() == pytest.approx(
        [np.sqrt(plots.groupby("a").var().mean() / 4)] * 3, rel=1e-3
    )
    assert means["df"].tolist() == pytest.approx([9] * 3, rel=5e-3)


def test_numbers_are_set_to_their_weighted_means_before_they_are_transformed():
    data = DATA.assign(w=np.arange(len(DATA)) % 3, dose=DATA.g % 3 * 10, flag=DATA.z > 4)
    data.loc[:20, "y"] = np.nan
    fit = fitted("y ~ a + log(x) + C(dose) + flag", data, weights="w")
    seen, beta = data.dropna(), fit.summary()["mean"]
    rest = (
        (beta["C(dose)[T.10]"] + beta["C(dose)[T.20]"]) / 3 + beta["flag"] / 2 + beta["Intercept"]
    )
    want = rest + beta["log(x)"] * np.log(np.average(seen.x, weights=seen.w))
    assert fit.means("a").loc["p", "mean"] == pytest.approx(want)
    chosen = fit.means("a", at={"x": [1, 4], "a": ["r", "p"]})
    assert list(chosen.index) == ["r", "p"]
    assert chosen.loc["p", "mean"] == pytest.approx(rest + beta["log(x)"] * np.log(2))
    assert list(fit.means("dose", by="flag").index[:2]) == [(False, 0), (False, 10)]


def test_unrelated_factors_are_not_crossed():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.choice(list("uvwxyz"), (400, 12))).add_prefix("f")
    fit = fitted("y ~ .", data.assign(y=rng.normal(size=400)))
    beta = fit.summary()["mean"]
    assert fit.means("f0").loc["u", "mean"] == pytest.approx(
        beta["Intercept"] + beta.filter(regex=r"^f[1-9]").sum() / 6
    )


@pytest.mark.parametrize("method", ["ml", "nuts", "nested", "mode"])
def test_a_curve_includes_smooths_and_leaves_groups_out(method):
    fit = fitted("curved ~ b + s(z) + (1 | g)", DATA, method)
    curve = fit.means("z", by="b")
    want = fit.predict(curve.index.to_frame(), "link", exclude="g")
    assert len(curve) == 100
    np.testing.assert_allclose(curve["mean"], want["mean"], atol=1e-8)
    np.testing.assert_allclose(curve[ENDS], want[ENDS], atol=0.07 if method == "ml" else 1e-8)


def test_the_error_of_a_curve_is_that_of_the_effects():
    fit = fitted("curved ~ 0 + s(z)", DATA, reml=True)
    effects = fit.effects("s(z)").iloc[1:-1:5]
    curve = fit.means("z", at={"z": effects.index})
    np.testing.assert_allclose(curve[["mean", "sd"]], effects[["mean", "sd"]], rtol=1e-4)
    assert curve["df"].between(140, 160).all()


def test_a_walk_is_included_when_its_time_is_named():
    data = DATA.assign(t=DATA.z.round())
    fit = fitted("curved ~ 1", data, latent=[fb.rw2("t")])
    want = fit.predict({"t": np.arange(7.0)})["mean"]
    np.testing.assert_allclose(fit.means("t")["mean"], want)
    varying = fitted("curved ~ a", data, latent=[fb.rw1("t", by="x")])
    with pytest.raises(fb.InputError, match="holds the average effect of 'x'"):
        varying.means("a")


def test_rates_and_their_ratios_have_the_closed_forms_of_poisson_totals():
    totals = DATA.groupby("b")[["count", "hours"]].sum()
    rate, error = totals["count"] / totals.hours, totals["count"] ** -0.5
    fit = fitted("count ~ b", DATA, family="poisson", exposure="hours")
    want = np.c_[rate, rate * error, rate * np.exp(-1.959964 * error)]
    np.testing.assert_allclose(fit.means("b", kind="rate")[["mean", "sd", "q2.5"]], want, rtol=1e-5)
    np.testing.assert_allclose(fit.means("b", kind="mean")["mean"], rate * DATA.hours.mean(), 1e-5)
    offset = fitted("count ~ b + offset(log(hours))", DATA, family="poisson")
    np.testing.assert_allclose(offset.means("b", at={"hours": 1}, kind="mean")["mean"], rate, 1e-5)
    ratio = fit.differences("b", kind="ratio").loc["k / l"]
    assert ratio["q97.5"] == pytest.approx(
        rate.k / rate.l * np.exp(1.959964 * np.hypot(*error)), 1e-5
    )
    gap = fit.differences("b", kind="rate").loc["k - l", ["mean", "sd"]]
    assert gap.tolist() == pytest.approx([rate.k - rate.l, np.hypot(*(rate * error))], 1e-5)


def test_odds_and_risk_ratios_are_those_of_the_two_by_two_table():
    data = DATA.assign(event=DATA.y > 0.5)
    fit, cells = fitted("event ~ b", data, family="binomial"), data.groupby("b")["event"]
    risk, events = cells.mean(), cells.sum()
    odds = risk / (1 - risk)
    assert fit.differences("b", against="k", kind="ratio").loc["l / k", "mean"] == pytest.approx(
        odds.l / odds.k, 1e-5
    )
    error = np.sqrt(((1 - risk) / events).sum())
    row = fit.differences("b", against="k", kind="mean_ratio").loc["l / k", ["mean", "sd"]]
    assert row.tolist() == pytest.approx(risk.l / risk.k * np.array([1, error]), 1e-5)


def test_bayesian_differences_are_those_of_the_draws():
    fit = fitted("count ~ a + (1 | g)", DATA, "nuts", family="poisson")
    gaps = fit.draws["a[T.q]"] - fit.draws["a[T.r]"]
    row = fit.differences("a", kind="ratio", level=0.8).loc["q / r"]
    want = [np.exp(gaps).mean(), np.quantile(np.exp(gaps), 0.9), (gaps > 0).mean()]
    assert row[["mean", "q90", "p_above"]].tolist() == pytest.approx(want)
    assert fit.differences("a", against="p").loc["q - p", "ess_bulk"] == pytest.approx(
        fit.summary().loc["a[T.q]", "ess_bulk"], rel=0.01
    )


def test_tukey_and_dunnett_are_scipys_in_an_unbalanced_layout():
    fit = fitted("y ~ a", DATA, reml=True)
    samples = [own.to_numpy() for _, own in DATA.groupby("a")["y"]]
    tukey, pairs, upper = stats.tukey_hsd(*samples), fit.differences("a"), np.triu_indices(3, 1)
    assert list(pairs.index) == ["p - q", "p - r", "q - r"]
    np.testing.assert_allclose(pairs["p_value"], tukey.pvalue[upper], rtol=2e-3)
    np.testing.assert_allclose(pairs["q2.5"], tukey.confidence_interval().low[upper], atol=1e-4)
    dunnett = stats.dunnett(*samples[:2], control=samples[2], random_state=1)
    against = fit.differences("a", against="r")
    np.testing.assert_allclose(against["p_value"], dunnett.pvalue, atol=1e-3)
    np.testing.assert_allclose(against["q97.5"], dunnett.confidence_interval().high, atol=5e-3)


@pytest.mark.parametrize("means", [3, 30])
@pytest.mark.parametrize("df", [1, 3.5, 40, np.inf])
def test_the_studentised_range_is_scipys(means, df):
    t = np.array([0.3, 2, 5])
    p_values, critical = adjusted("tukey", t, np.full(3, df), means, None, 0.95)
    tail = stats.studentized_range(means, df).sf
    np.testing.assert_allclose(p_values, tail(np.sqrt(2) * t), rtol=1e-3)
    assert tail(np.sqrt(2) * critical[0]) == pytest.approx(0.05, rel=1e-3)


def test_the_other_adjustments_follow_their_definitions_within_each_family():
    fit = fitted("y ~ a * b", DATA, reml=True)
    plain = fit.differences("a", by="b", adjust="none").loc["k"]
    p, df, t = plain["p_value"].to_numpy(), plain["df"], plain["mean"] / plain["sd"]
    times = 4 - stats.rankdata(p)
    want = {
        "bonferroni": np.minimum(1, 3 * p),
        "sidak": 1 - (1 - p) ** 3,
        "holm": [min(1, (p * times)[p <= own].max()) for own in p],
        "fdr": stats.false_discovery_control(p),
        "scheffe": stats.f.sf(t**2 / 2, 2, df),
    }
    for adjust, values in want.items():
        table = fit.differences("a", by="b", adjust=adjust).loc["k"]
        np.testing.assert_allclose(table["p_value"], values, rtol=1e-4)
        if adjust not in ("holm", "fdr"):  # the interval just reaches 0 at its own p-value
            edge = fit.differences("a", by="b", adjust=adjust, level=1 - table["p_value"].min())
            assert edge.loc["k"].iloc[p.argmin(), [2, 4]].abs().min() < 1e-6


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
@pytest.mark.parametrize("method", ["ml", "mode"])
def test_a_mean_over_an_empty_cell_is_refused(method):
    data = DATA[(DATA.a != "p") | (DATA.b != "k")]
    fit = fitted("y ~ C(a, Poly) * b", data, method)
    with pytest.raises(fb.InputError, match="mean of 'p' is not estimable"):
        fit.means("a")
    with pytest.raises(fb.InputError, match="difference 'p - q', 'p - r' is not estimable"):
        fit.differences("a")
    want = data[data.b == "l"].groupby("a")["y"].mean()
    np.testing.assert_allclose(fit.means("a", at={"b": "l"})["mean"], want, atol=0.01)


def test_a_difference_can_be_estimable_where_its_means_are_not():
    data = DATA.assign(copy=DATA.a.map({"p": "u", "q": "v", "r": "v"}))
    fit = fitted("y ~ a + copy + b", data)
    with pytest.raises(fb.InputError, match="not estimable"):
        fit.means("b")
    pd.testing.assert_frame_equal(
        fit.differences("b"), fitted("y ~ a + b", data).differences("b"), rtol=1e-3
    )


def test_means_of_a_formula_for_a_parameter():
    data = DATA.assign(count=DATA["count"] * (DATA.g > np.where(DATA.b == "k", 3, 1)))
    fit = fitted(["count ~ a", "zero ~ b"], data, family="hurdle_poisson")
    zeros = (data["count"] == 0).groupby(data.b).mean()
    np.testing.assert_allclose(fit.means("b", kind="zero")["mean"], zeros, rtol=1e-4)
    np.testing.assert_allclose(fit.means("b", on="zero")["mean"], special.logit(zeros), atol=1e-3)
    means = fit.means("a", by="b", kind="mean")
    columns = ["mean", "sd", *ENDS]
    np.testing.assert_allclose(means[columns], fit.predict(means.index.to_frame())[columns], 1e-3)
    with pytest.raises(fb.InputError, match='on="zero"'):
        fit.means("b")


@pytest.mark.parametrize("family", ["ordinal", "categorical"])
def test_a_response_with_levels_has_their_probabilities(family):
    data = DATA.assign(rating=np.digitize(DATA.y, [0, 1]))
    fit = fitted("rating ~ a", data, family=family)
    means = fit.means("a", kind="mean")
    assert means.index.names == ["a", "rating"]
    np.testing.assert_allclose(means["mean"], fit.predict({"a": list("pqr")})["mean"])
    gaps = fit.differences("a", kind="mean").loc["p - q", "mean"]
    np.testing.assert_allclose(gaps, means.loc["p", "mean"] - means.loc["q", "mean"])


@pytest.mark.parametrize("method", ["ml", "mode"])
def test_an_ordinal_link_does_not_depend_on_the_coding(method):
    data = DATA.assign(rating=np.digitize(DATA.y, [0, 1]))
    first, second = (
        fitted(f"rating ~ {a}", data, method, family="ordinal").means("a")
        for a in ("a", "C(a, Sum)")
    )
    np.testing.assert_allclose(first[["mean", "sd"]], second[["mean", "sd"]], atol=0.015)


@pytest.mark.parametrize(("family", "strata"), [("cox", None), ("cox", "b"), ("weibull", None)])
def test_survival_is_that_of_the_same_rows(family, strata):
    data = DATA.assign(time=np.exp(DATA.y), died=DATA.g > 1)
    fit = fitted("Surv(time, died) ~ a", data, family=family, strata=strata)
    means = fit.means("a", by=strata, kind="survival", times=[1])
    rows = means.index.to_frame().drop(columns="time")
    want = fit.predict(rows, "survival", times=[1])
    np.testing.assert_allclose(means[["mean", *ENDS]], want[["mean", *ENDS]], rtol=1e-3)
    ratio = fit.differences("a", against="p", kind="ratio").loc["q / p", "mean"]
    assert ratio == pytest.approx(np.exp(fit.summary().loc["a[T.q]", "mean"]))


def test_parts_of_a_joint_fit_have_their_own_tables(tmp_path):
    parts = {
        "u": fb.Model("count ~ a + s(z)", DATA, family="poisson"),
        "v": fb.Model("curved ~ b + s(z)", DATA),
    }
    fb.Joint(parts).fit("ml", seed=1).save(tmp_path / "fit")
    joint, alone = fb.load(tmp_path / "fit"), parts["v"].fit("ml")
    pd.testing.assert_frame_equal(joint["v"].means("z"), alone.means("z"), rtol=1e-3)
    np.testing.assert_allclose(joint.anova().loc[["v.b", "v.s(z)"]], alone.anova(), rtol=1e-3)
    with pytest.raises(fb.InputError, match=r"fit\['u'\].means"):
        joint.means("a")
    shared = fb.Joint(parts, share={"u.s(z)": "v.s(z)"}).fit("ml", seed=1)["u"]
    means = shared.means("z", by="a", at={"z": [1, 5]})
    want = shared.predict(means.index.to_frame(), "link")
    np.testing.assert_allclose(means[["mean", "sd"]], want[["mean", "sd"]], rtol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.means("g"), "belongs to the term 'g'"),
        (lambda fit: fit.means("w"), "only on: 'a', 'x'"),
        (lambda fit: fit.means([]), "at least one column"),
        (lambda fit: fit.means(3), "column's name"),
        (lambda fit: fit.means("a", by="a"), "only once"),
        (lambda fit: fit.means("a", at=["x"]), "must be a dict"),
        (lambda fit: fit.means("a", at={"a": "s"}), "has 's'"),
        (lambda fit: fit.means("a", at={"x": "s"}), "must hold numbers"),
        (lambda fit: fit.means("a", at={"x": []}), "is empty"),
        (lambda fit: fit.means("a", at={"x": np.nan}), "is missing"),
        (lambda fit: fit.means("a", kind="response"), 'kind="mean"'),
        (lambda fit: fit.means("a", kind="sigma"), "has no formula"),
        (lambda fit: fit.means("a", level=95), "0.95"),
        (lambda fit: fit.differences("x"), "many values"),
        (lambda fit: fit.differences("a", against="s"), "against has 's'"),
        (lambda fit: fit.differences("a", against=["p", "q"]), "one level"),
        (lambda fit: fit.differences("a", at={"a": "p"}), "two values"),
        (lambda fit: fit.differences("a", adjust="mvt"), "adjust must be"),
        (lambda fit: fit.differences("a", adjust="dunnett"), "against="),
        (lambda fit: fit.differences("a", at={"x": -1e3}, kind="ratio"), "above 0"),
        (lambda fit: fit.plot("means"), "needs a column"),
    ],
)
def test_bad_arguments_name_their_cause(call, message):
    with pytest.raises(fb.InputError, match=message):
        call(fitted("y ~ a + x + (1 | g)", DATA))


def test_the_plot_draws_the_table_and_keeps_labels_as_text():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("Agg")
    data = DATA.assign(b=DATA.b.map({"k": "$\\bad$", "l": "_low"}))
    fit = fitted("curved ~ a * b + s(z)", data)
    figure = fit.plot("means", "a", by="b", level=0.8)
    figure.canvas.draw()
    table, axes = fit.means("a", by="b", level=0.8).loc["_low"], figure.axes[0]
    np.testing.assert_allclose(axes.lines[1].get_ydata(), table["mean"])
    np.testing.assert_allclose(
        np.array(axes.collections[1].get_segments())[..., 1], table[["q10", "q90"]]
    )
    assert [text.get_text() for text in figure.legends[0].texts] == ["\\$\\bad\\$", "_low"]
    curves = fit.plot("means", "z", by=["b", "a"])
    assert [len(axes.lines[0].get_xdata()) for axes in curves.axes] == [50] * 3
    assert len(fit.plot("means", "a", by="z").axes[0].lines) == 3
    pyplot.close("all")
