"""Tests of terms, of smooths and of nested fits."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from table_cases import fitted, split_plot, unbalanced

import filbert as fb

DATA = unbalanced()
COLUMNS = ["df", "df_residual", "statistic", "p_value"]


def by_least_squares(y, blocks, tested=None):
    """Leave out each block of columns in turn."""

    def squares(kept):
        matrix = np.column_stack([np.ones(len(y)), *kept])
        residuals = y - matrix @ np.linalg.lstsq(matrix, y)[0]
        return residuals @ residuals, len(y) - np.linalg.matrix_rank(matrix)

    (whole, df), rows = squares(blocks), []
    for block in blocks if tested is None else [blocks[k] for k in tested]:
        without, more = squares([own for own in blocks if own is not block])
        ratio = (without - whole) / (more - df) / (whole / df)
        rows.append([more - df, df, ratio, stats.f.sf(ratio, more - df, df)])
    return np.array(rows)


def sum_coded(column):
    indicators = pd.get_dummies(column).to_numpy(float)
    return indicators[:, 1:] - indicators[:, :1]


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize(
    "formula", ["a * b", "0 + a * b", "C(a, Helmert) * C(b, Treatment('l'))", "a * flag"]
)
def test_type_three_is_least_squares_with_sum_coding_whatever_the_coding(formula, reml):
    a, b = sum_coded(DATA.a), sum_coded(DATA.b)
    table = fitted(f"y ~ {formula}", DATA.assign(flag=DATA.b == "l"), reml=reml).anova()
    assert list(table) == COLUMNS
    np.testing.assert_allclose(table, by_least_squares(DATA.y, [a, b, a * b]), rtol=3e-3)


def test_terms_with_numbers_bases_and_three_factors():
    data = DATA.assign(c=np.where(DATA.z > 3, "u", "v"))
    a, b, c, x = *map(sum_coded, (data.a, data.b, data.c)), data[["x"]].to_numpy()
    cases = {
        "a * x": [a, x, a * x],
        "a + a:b": [a, np.c_[b, a * b]],
        "b + poly(x, degree=3, raw=True)": [b, x ** [1, 2, 3]],
        "b * a + c + c:a + b:c + c:a:b": [b, a, c, a * b, a * c, b * c, a * b * c],
    }
    for formula, blocks in cases.items():
        table = fitted(f"y ~ {formula}", data).anova()
        np.testing.assert_allclose(table, by_least_squares(data.y, blocks), rtol=3e-3)


def test_a_balanced_split_plot_has_the_classical_table():
    data = split_plot()
    table = fitted("y ~ a * b + (1 | plot)", data).anova()
    plots = data.groupby("plot").agg({"y": "mean", "a": "first"})
    a, b = sum_coded(data.a), sum_coded(data.b)
    both = (a[:, :, None] * b[:, None]).reshape(-1, 4)
    between = by_least_squares(plots.y, [sum_coded(plots.a)])
    within = by_least_squares(data.y, [b, both, sum_coded(data["plot"])])[:2]
    np.testing.assert_allclose(table, np.r_[between, within], rtol=0.01)


def test_degrees_of_freedom_do_not_depend_on_the_order_of_levels():
    data = split_plot().drop([0, 4, 5, 13, 20])
    turned = data.assign(
        a=pd.Categorical(data.a, list("rpq")), b=pd.Categorical(data.b, list("mlk"))
    )
    first, second = (fitted("y ~ a * b + (1 | plot)", own).anova() for own in (data, turned))
    np.testing.assert_allclose(first, second, rtol=1e-3)


def test_with_an_empty_cell_what_is_determined_is_tested():
    data = DATA[(DATA.a != "p") | (DATA.b != "k")]
    table = fitted("y ~ a * b", data).anova()
    a, b = sum_coded(data.a), sum_coded(data.b)
    assert table["df"].tolist() == [1, 0, 1]
    assert table.loc["b"].iloc[1:].isna().all()
    np.testing.assert_allclose(
        table.loc["a:b"], by_least_squares(data.y, [np.c_[a, b], a * b], [1])[0], rtol=3e-3
    )


def test_without_hyperparameters_the_test_is_walds_chi_square():
    totals = DATA.groupby("a")["count"].agg(["sum", "mean"])
    logs = np.log(totals["mean"])
    wald = totals["sum"] @ (logs - np.average(logs, weights=totals["sum"])) ** 2
    row = fitted("count ~ a", DATA, family="poisson").anova().loc["a"]
    assert row.tolist() == pytest.approx(
        [2, np.inf, wald / 2, stats.chi2.sf(wald, 2)], rel=1e-4, abs=0
    )


def test_a_categorical_response_has_no_reference_level():
    data = DATA.assign(kind=np.digitize(DATA.y, [0, 1]))
    families = (fb.Family("categorical", levels=order) for order in ([0, 1, 2], [2, 0, 1]))
    first, second = (fitted("kind ~ a + x", data, family=own).anova() for own in families)
    assert first["df"].tolist() == [4, 2]
    np.testing.assert_allclose(first, second, rtol=1e-3)


def test_a_formula_for_a_parameter_has_rows_too():
    fit = fitted(["y ~ a", "sigma ~ b"], DATA)
    assert fit.anova().loc["sigma.b", "p_value"] == pytest.approx(
        fit.summary().loc["sigma.b[T.l]", "p_value"]
    )


@pytest.mark.parametrize("smooth", ["s(z)", "s(z, cyclic=6)", "te(z, x, k=4)", "s(z, by=b)"])
def test_a_smooths_df_is_its_share_of_the_trace_of_the_hat_matrix(smooth):
    data = DATA[:60]
    fit = fitted(f"curved ~ {smooth}", data, reml=True)
    # With the hyperparameters fixed, the fitted values are linear in the response.
    hyper = fit.summary()["mean"][fit.model.hyper_names].clip(lower=1e-4).to_dict()
    term = fit.anova().index[0]
    trace = 0
    for k, unit in enumerate(np.eye(60)):
        own = fb.Model(f"unit ~ {smooth}", data.assign(unit=unit), priors=hyper)
        trace += own.fit("ml", draws=2, seed=1).predict()["mean"].iloc[k]
    assert fit.anova().loc[term, "df"] == pytest.approx(trace - 1, rel=2e-3)
    assert fit.anova().loc[term, "p_value"] < 1e-3


def test_a_straight_smooth_has_the_test_of_its_line():
    # Noise without any bend leaves the smooth nothing to follow.
    others = np.c_[sum_coded(DATA.a), np.polynomial.legendre.legvander(DATA.x / 5 - 1, 8)]
    data = DATA.assign(y=0.15 * DATA.x + DATA.y - others @ np.linalg.lstsq(others, DATA.y)[0])
    fit = fitted("y ~ a + s(x)", data, reml=True)
    assert fit.summary().loc["s(x).sd", "mean"] == 0
    want = fitted("y ~ a + x", data, reml=True).anova().loc["x"]
    np.testing.assert_allclose(fit.anova().loc["s(x)", COLUMNS], want, rtol=0.01)
    assert fitted("y ~ a + x + s(x)", data, reml=True).anova().loc["s(x)", "p_value"] > 0.99


def test_a_smooth_without_effect_is_seldom_significant():
    responses = np.random.default_rng(1).normal(size=(len(DATA), 400))
    batch = fb.Model("~ s(z)", DATA).fit_many(responses, "ml", contrasts="s(z)", intervals=False)
    assert 0.02 < (batch.table.xs("s(z)", level=1)["p_value"] < 0.05).mean() < 0.09


@pytest.mark.parametrize("folder", [False, True])
def test_a_batch_has_the_tests_of_single_fits(folder, tmp_path):
    right = "a * b + s(z) + (1 | g)"
    contrasts = {"any a": "a", "q": {"a[T.q]": 1}, "s(z)": "s(z)"}
    out = tmp_path / "out" if folder else None
    model = fb.Model(f"~ {right}", DATA)
    batch = model.fit_many(DATA[["y", "curved"]], "ml", contrasts=contrasts, effects="g", out=out)
    table = (fb.load(out) if folder else batch).table
    single = fitted(f"curved ~ {right}", DATA)
    want = single.anova().loc[["a", "s(z)"], COLUMNS]
    np.testing.assert_allclose(table.loc["curved"].loc[["any a", "s(z)"], COLUMNS], want)
    assert table.loc[("curved", "q"), "mean"] == pytest.approx(
        single.summary().loc["a[T.q]", "mean"]
    )
    assert table.xs("any a", level=1)["q_value"].notna().all()
    assert len(batch.effects("g")) == 20
    separate = fb.fit_many([single.model], "ml", contrasts=["a", "s(z)"]).table
    np.testing.assert_allclose(separate.loc[0].loc[["a", "s(z)"], COLUMNS], want)


@pytest.mark.parametrize("off", ["p", "r", "pq"])
def test_in_a_batch_a_level_that_is_off_gets_the_likelihood_ratio(off):
    counts = (DATA["count"] > 6) * ~DATA.a.isin(list(off)) * 1
    cells = counts.groupby(DATA.a).agg(["sum", "mean"])
    ratio = 2 * special.xlogy(cells["sum"], cells["mean"] / counts.mean()).sum()
    batch = fb.Model("~ a", DATA, family="poisson").fit_many({"y": counts}, "ml", contrasts="a")
    row = batch.table.loc[("y", "a"), COLUMNS].tolist()
    assert row == pytest.approx([2, np.inf, ratio / 2, stats.chi2.sf(ratio, 2)], rel=1e-4, abs=0)


def test_tests_that_cannot_be_made_are_refused():
    model = fb.Model("y ~ a + x + (1 | g)", DATA)
    with pytest.raises(fb.InputError, match='needs a fit by "ml"'):
        model.fit("mode").anova()
    with pytest.raises(fb.InputError, match="made from arrays"):
        fb.Model.from_arrays(DATA.y, DATA[["x"]]).fit("ml").anova()
    for method, contrasts, message in [
        ("mode", "a", 'needs the method "ml"'),
        ("ml", "g", "have tests are: 'a', 'x'"),
        ("ml", "x", "give that a label"),
        ("ml", [1], "a term's name"),
    ]:
        with pytest.raises(fb.InputError, match=message):
            model.fit_many(DATA[["y"]], method, contrasts=contrasts)


POISSON = {"family": "poisson"}


@pytest.mark.parametrize(
    ("small", "large", "shares"),  # of the chi-squares with 1, 2, ... degrees of freedom
    [
        (("y ~ x", {}), ("y ~ C(a, Sum) + scale(x)", {}), [0, 1]),
        (("y ~ I(a == 'q')", {}), ("y ~ 0 + a", {}), [1]),
        (("y ~ x", {"priors": {"x": 0.2}}), ("y ~ x", {}), [1]),
        (("y ~ x", {}), ("y ~ x + (1 | g)", {}), [0.5]),
        (("y ~ x", {}), ("y ~ x + b + (1 | g)", {}), [0.5, 0.5]),
        (("curved ~ (1 | g)", {}), ("curved ~ (z | g)", {}), [0.5, 0.5]),
        (("curved ~ (z || g)", {}), ("curved ~ (z | g)", {}), [1]),
        (("curved ~ z", {}), ("curved ~ s(z)", {}), [0.5]),
        (("curved ~ z", {}), ("curved ~ s(z) + (1 | g)", {}), [0.5, 0.25]),
        (("y ~ (1 | g)", {"priors": {"g.sd": 1}}), ("y ~ (1 | g)", {}), [1]),
        (("y ~ a", {}), (["y ~ a", "sigma ~ b"], {}), [1]),
        (("count ~ a", POISSON), ("count ~ a", {"family": "negative_binomial"}), [0.5]),
        (("count ~ 1", POISSON | {"exposure": "hours"}), ("count ~ log(hours)", POISSON), [1]),
        (("y ~ x", {}), ("y ~ a", {}), None),
        (("y ~ log(x)", {}), ("y ~ x + z", {}), None),
        (("y ~ (1 | g)", {}), ("y ~ x + (1 | a)", {}), None),
        (("curved ~ (z | g)", {}), ("curved ~ a + (z || g)", {}), None),
        (("y ~ (1 | g)", {}), ("y ~ a + (1 | g)", {"priors": {"g.sd": 1}}), None),
        (("count ~ 1", POISSON | {"exposure": "hours"}), ("count ~ a", POISSON), None),
        (("x ~ 1", {"family": "gamma"}), ("x ~ a", {"family": "lognormal"}), None),
    ],
)
def test_only_nested_fits_get_a_likelihood_ratio_test(small, large, shares):
    fits = {
        "small": fitted(small[0], DATA, **small[1]),
        "large": fitted(large[0], DATA, **large[1]),
    }
    table = fb.compare(fits)
    if shares is None:
        assert table["p_value"].isna().all()
        return
    ratio = 2 * (fits["large"].log_likelihood - fits["small"].log_likelihood)
    want = sum(share * stats.chi2.sf(ratio, df) for df, share in enumerate(shares, 1))
    assert table["p_value"].dropna().to_dict() == {"large": pytest.approx(want, abs=0)}
    assert table.loc["large", "against"] == "small"


def test_each_fit_is_tested_against_the_largest_within_it():
    fits = {right: fitted(f"y ~ {right}", DATA) for right in ("a * b", "1", "a + b", "a")}
    against = fb.compare(fits)["against"].dropna().to_dict()
    assert against == {"a * b": "a + b", "a + b": "a", "a": "1"}
