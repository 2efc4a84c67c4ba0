"""Columns that could be taken for something else, or whose effects the data cannot give."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from scipy import special
from tree_cases import PATHS, assert_same_fit, quick_fit, simulate

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

SETS, PAIRS = simulate(600, controls=3), simulate(900)
TREE = fb.Tree.from_paths(PATHS)


def with_grade(study):
    table = study.table()
    return table.assign(grade=np.random.default_rng(0).choice([30, 10, 20], len(table)))


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t.astype({"grade": "category"}),
        lambda t: t.assign(grade=pd.Categorical(t.grade, [5, 10, 20, 30], ordered=True)),
        lambda t: t.astype({"grade": str}),
        lambda t: pl.from_pandas(t).with_columns(pl.col("grade").cast(str).cast(pl.Categorical)),
        lambda t: pa.table(t.astype({"grade": "category"})),
    ],
)
@pytest.mark.parametrize("role", ["exposures", "covariates"])
def test_a_category_in_a_long_table_is_its_indicators(convert, role):
    table = with_grade(SETS)
    by_hand = table.assign(**{f"grade[T.{k}]": table.grade == k for k in (20, 30)})
    roles = {name: name for name in ("outcome", "stratum", "case")} | {"exposures": ["x1"]}
    got, want = (
        quick_fit(fb.TreeModel.from_sets(TREE, data, **roles | {role: names}))
        for data, names in [(convert(table), ["grade"]), (by_hand, ["grade[T.20]", "grade[T.30]"])]
    )
    assert_same_fit(got, want)
    assert repr(got) == repr(want)


def test_a_category_in_pairs_has_the_levels_of_cases_and_controls():
    table = with_grade(PAIRS)
    table.loc[table.case & (table.grade == 10) & (table.outcome == "r.a.1"), "grade"] = 5
    case, control = (
        table[rows][["x1", "grade"]].astype({"grade": "category"}).reset_index(drop=True)
        for rows in (table.case, ~table.case)
    )
    model = fb.TreeModel.from_pairs(TREE, PAIRS.outcome, control, case)
    long = table.assign(case=~table.case).astype({"grade": "category"})
    with pytest.warns(fb.FitWarning, match="grade.* separates"):
        got = quick_fit(model)
    with pytest.warns(fb.FitWarning):
        want = quick_fit(PAIRS.sets(long, exposures=["x1", "grade"], covariates=[]))
    assert_same_fit(got, want)
    assert got.exposure_effects().index[1][1] == "grade[T.10]"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda t: pd.Categorical(t.grade * 0), "from 2 to 1,000 levels, but has 1"),
        (lambda t: t.x1.astype(str), "but has 2,400"),
        (lambda t: t.grade.astype(object).mask(t.index == 3, "n/a"), "mixes text"),
        (lambda t: pd.to_datetime(t.grade), "holds times"),
        (lambda t: pd.Categorical(t.grade.mask(t.index == 3)), "is missing in row 3"),
    ],
)
def test_a_column_that_makes_no_factor_is_refused(values, message):
    with pytest.raises(fb.InputError, match=f"'grade' .*{message}"):
        SETS.sets(with_grade(SETS).assign(grade=values), covariates=["grade"])


@pytest.mark.parametrize("wrap", [lambda x: {"x1": x}, lambda x: x, pd.Series, pd.Index])
def test_differences_cannot_be_a_category(wrap):
    with pytest.raises(fb.InputError, match=r"'x1' of x is a factor.*from_pairs"):
        fb.TreeModel(TREE, PAIRS.outcome, wrap(pd.Categorical(PAIRS.x[:, 0].round())))


@pytest.mark.parametrize("study", [SETS, PAIRS], ids=["sets", "pairs"])
@pytest.mark.parametrize(
    ("changes", "covariates", "message"),
    [
        ({"x1": lambda t: 1.0 * t.case}, ["w1"], "Column 'x1' separates"),
        ({"x2": lambda t: t.x2 / 1e6 - 20e-6 * t.case}, ["w1"], "Column 'x2' separates"),
        ({"x1": lambda t: t.case & (t.stratum < 4)}, ["w1"], "Column 'x1' separates"),
        ({"w1": lambda t: t.w1 + 20 * t.case}, ["w1"], "Column 'w1' separates"),
        ({"w1": lambda t: t.x2 + t.case}, ["w1"], "columns 'x2', 'w1' separates"),
        ({"w1": lambda t: t.x2 + (t.case & (t.stratum < 9))}, ["w1"], "'x2', 'w1' separates"),
        (
            {"x1": lambda t: t.x1.mask(t.outcome.str.startswith("r.b"), 1.0 * t.case)},
            ["w1"],
            "'x1' separates cases from controls in group",
        ),
        ({"w1": lambda t: 1.8 * t.x1 + 32}, ["w1", "w2"], "Columns 'x1', 'w1' are collinear"),
        ({"w1": lambda t: t.x1 - t.x2 + t.stratum}, ["w1"], "'x1', 'x2', 'w1' are collinear"),
        ({"w1": lambda t: t.x2.round(2)}, ["w1"], "Columns 'x2', 'w1' are collinear"),
        ({"w2": lambda t: -t.w1}, ["w1", "w2"], "Columns 'w1', 'w2' are collinear"),
        ({}, "bs(x2, df=5)", r"Columns 'x2', 'bs\(x2.* are collinear"),
        ({}, "w1 + poly(x1, 2)", r"Columns 'x1', 'poly\(x1.* are collinear"),
        ({"day": lambda t: t.w1 > 0}, "0 + C(day)", r"Columns 'C\(day.* are collinear"),
    ],
)
def test_an_effect_without_an_estimate_is_named(study, changes, covariates, message):
    model = study.sets(study.table().assign(**changes), covariates=covariates)
    with pytest.warns(fb.FitWarning, match=message):
        assert not quick_fit(model).converged


@pytest.mark.parametrize(
    ("changes", "covariates"),
    [
        ({"w1": lambda t: t.x1 + 0.03 * t.w1}, ["w1"]),
        ({"x1": lambda t: t.x1 + 1e9, "w1": lambda t: t.w1 + 1e6 * t.stratum}, ["w1"]),
        ({"x1": lambda t: (1013 + t.x1 / 10).astype("float32")}, ["w1"]),
        ({"x1": lambda t: (t.x1 * 300).round() * 2.0**-35}, ["w1"]),
        ({"x1": lambda t: (t.x1 > 0) * 1e-9, "w1": lambda t: (4 * t.w1).round() / 8}, ["w1"]),
        ({"w1": lambda t: t.w1.where(t.outcome == "r.a.1", 0)}, ["w1"]),
        ({}, "bs(w1, df=6) + x1:w2"),
    ],
)
def test_awkward_columns_that_do_have_estimates_get_no_finding(changes, covariates):
    assert not quick_fit(
        SETS.sets(SETS.table().assign(**changes), covariates=covariates)
    ).diagnostics


def test_a_small_separated_group_gets_only_a_note():
    study = simulate(2000, 1, 0, shifts={"r": -0.5})
    few = np.flatnonzero(study.outcome == "r.a.1")
    kept = np.setdiff1d(np.arange(2000), few[20:])
    x = np.where(study.outcome == "r.a.1", 2, study.x[:, 0])
    fit = quick_fit(fb.TreeModel(TREE, study.outcome[kept], x[kept]))
    assert fit.converged
    assert (
        f"'x1' separates cases from controls in group {fit.groups['r.a.1']} " in fit.diagnostics[0]
    )


def constant_but_for_rounding(table, size=0.37, dtype="float64"):
    level, noise = (size * (1 + table.stratum)).astype(dtype), (size * table.x1).astype(dtype)
    return (level + noise) - noise


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("size", [1e-9, 0.37, 370.1])
def test_a_column_that_varies_only_by_rounding_is_refused(size, dtype):
    table = PAIRS.table().assign(w1=lambda t: constant_but_for_rounding(t, size, dtype))
    with pytest.raises(fb.InputError, match=r"'w1' varies .* only by rounding"):
        PAIRS.sets(table)
    with pytest.raises(fb.InputError, match=r"'w1' varies .* only by rounding"):
        fb.TreeModel.from_pairs(
            TREE, PAIRS.outcome, PAIRS.x, -PAIRS.x, *table.w1.to_numpy().reshape(-1, 2).T
        )


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_rounding_is_seen_in_differences_that_the_user_took(dtype):
    case, control = (
        constant_but_for_rounding(PAIRS.table(), 0.37, dtype).to_numpy().reshape(-1, 2).T
    )
    with pytest.warns(fb.FitWarning, match="'w1' varies only by rounding"):
        quick_fit(fb.TreeModel(TREE, PAIRS.outcome, PAIRS.x, case - control))


@pytest.mark.parametrize("formula", ["scale(w1)", "bs(w1, df=4)"])
def test_a_transform_does_not_hide_that_a_column_is_constant(formula):
    with pytest.raises(fb.InputError, match=r"'w1' varies .* only by rounding"):
        SETS.sets(SETS.table().assign(w1=lambda t: (0.1 + t.x1) - t.x1), covariates=formula)


def cohort(rows=6000):
    """Unmatched rows with a rare event, and columns whose zero is far from the data."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "outcome": rng.choice(PATHS, rows),
            "dose": rng.normal(50, 2, rows),
            "year": rng.integers(2010, 2018, rows),
            "grade": pd.Categorical(rng.choice([1, 2, 3], rows)),
        }
    )
    log_odds = -2.5 + 0.3 * (table.dose - 50) - 0.1 * (table.year - 2014) + (table.grade == 2)
    return table.assign(y=rng.random(rows) < special.expit(log_odds))


COHORT = cohort()


def unmatched(w=None, x=COHORT[["dose"]], **options):
    return fb.TreeModel(TREE, COHORT.outcome, x, w, y=COHORT.y, **options)


def test_an_unmatched_fit_is_logistic_regression_with_an_intercept():
    x, w = COHORT[["dose"]], COHORT[["year", "grade"]]
    model = fb.TreeModel(fb.Tree.from_paths(["a"]), ["a"] * len(x), x, w, y=COHORT.y)
    fit = quick_fit(model, tau=1e4, omega=1e4, update_hyper=False)
    design = pd.get_dummies(x.join(w), drop_first=True, dtype=float).assign(Intercept=1)
    peer = sm.Logit(COHORT.y, design).fit(disp=False)
    table = pd.concat([fit.exposure_effects(), fit.covariate_effects()]).loc["a"]
    assert list(table.index) == ["dose", "year", "grade[T.2]", "grade[T.3]", "Intercept"]
    np.testing.assert_allclose(table["mean"], peer.params, rtol=1e-3)
    np.testing.assert_allclose(table["sd"], peer.bse, rtol=1e-3)
    for rows in (slice(None), slice(1)):  # one row has only one of the levels
        found = fit.predict(["a"] * len(x[rows]), x[rows], w[rows])
        np.testing.assert_allclose(found, peer.fittedvalues[rows], atol=1e-3)


def test_an_unmatched_fit_does_not_depend_on_where_a_column_starts():
    far = quick_fit(unmatched(COHORT[["year"]]))
    near = quick_fit(unmatched(COHORT[["year"]] - 2014, COHORT[["dose"]] - 50))
    np.testing.assert_allclose(far.exposure_effects(), near.exposure_effects(), atol=1e-5)
    assert far.exposure_effects()["mean"].mean() == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("constant", [1, -2.5])
def test_an_intercept_of_the_users_is_not_doubled(constant):
    added = quick_fit(unmatched(COHORT[["year"]]))
    own = quick_fit(unmatched(COHORT[["year"]].assign(base=constant)))
    assert list(own.covariate_effects().index.unique("column")) == ["year", "base"]
    np.testing.assert_allclose(own.exposure_effects(), added.exposure_effects(), atol=0.01)
    base = own.covariate_effects().xs("base", level="column")
    want = added.covariate_effects().xs("Intercept", level="column")
    np.testing.assert_allclose(base["mean"] * constant, want["mean"], rtol=0.05)


def test_the_indicators_of_all_levels_are_an_intercept():
    w = pd.get_dummies(COHORT.grade, dtype=float)
    model = fb.TreeModel(fb.Tree.from_paths(["a"]), ["a"] * len(w), COHORT.dose, w, y=COHORT.y)
    table = quick_fit(model, tau=1e4, omega=1e4, update_hyper=False).covariate_effects()
    peer = sm.Logit(COHORT.y, w.assign(dose=COHORT.dose)).fit(disp=False)
    np.testing.assert_allclose(table[["mean", "sd"]], np.c_[peer.params, peer.bse][:3], rtol=1e-3)


def test_without_standardising_nothing_is_added():
    assert quick_fit(unmatched(standardize=False)).covariate_effects().empty


@pytest.mark.parametrize(
    ("x", "w", "message"),
    [
        ({"dose": COHORT.dose, "all": 1 + 0 * COHORT.dose}, None, "'all' is the same in every row"),
        (COHORT.dose, {"other": 1.8 * COHORT.dose + 32}, "'dose', 'other' are collinear"),
        (COHORT.dose, {"flat": 0.1 * COHORT.dose / COHORT.dose}, "'flat' varies only by rounding"),
        (COHORT.dose, {"code": COHORT.dose.mask(COHORT.index < 40, -99999)}, "'code' dwarf"),
        ({"dose": COHORT.dose + 100 * COHORT.y}, None, "'dose'.* separates"),
    ],
)
def test_unmatched_columns_without_an_estimate_are_named(x, w, message):
    with pytest.warns(fb.FitWarning, match=message):
        quick_fit(unmatched(w, x))


def test_a_varying_column_cannot_be_called_intercept():
    with pytest.raises(fb.InputError, match="'Intercept' is not constant"):
        unmatched({"Intercept": COHORT.year})


def test_an_unmatched_model_and_its_fit_survive_storage(tmp_path):
    w = COHORT[["year", "grade"]].assign(skewed=np.exp(3 * np.sin(COHORT.dose)))
    fit = quick_fit(unmatched(w))
    assert_same_fit(quick_fit(pickle.loads(pickle.dumps(unmatched(w)))), fit)
    fit.save(tmp_path / "fit")
    rows = (COHORT.outcome, COHORT[["dose"]], w)
    np.testing.assert_array_equal(fb.load(tmp_path / "fit").predict(*rows), fit.predict(*rows))


def test_an_unmatched_fit_without_covariates_can_start_one_with_them():
    model, plain = unmatched(COHORT[["year"]]), quick_fit(unmatched())
    assert quick_fit(model, init=plain, restarts=0).elbo > plain.elbo
