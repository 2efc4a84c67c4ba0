"""Every type of column, in every role, gives the model that plain numbers give."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from column_types import KINDS, column, types_of

import filbert as fb

CODES = [0, 1, 2, 3, 5, 2, 0, 5, 3, 1, 1, 5]
Y = np.random.default_rng(1).normal(size=len(CODES))
PRIORS = {"coefficients": fb.Normal(0, 2), "sigma": 1}


def codes_of(name):
    """The numbers that the column's values stand for: booleans and ranks are fewer."""
    return np.array(CODES) % {"boolean": 2, "ordered": 4}.get(name.partition(":")[0], 6)


def build(formula, values, *latent):
    """The last row is missing, and is dropped."""
    data = {"y": np.append(Y, 0), "v": values}
    return fb.Model(formula, data, latent=latent, priors=PRIORS, dropna=True)


def typed(name, formula, *latent):
    return build(formula, column(name, [*CODES, None]), *latent)


def plain(name, formula, *latent):
    return build(formula, np.append(codes_of(name), np.nan), *latent)


def density(model):
    return model.log_marginal(dict.fromkeys(model.hyper_names, 0.6))


@pytest.mark.parametrize("name", types_of("number", "boolean"))
def test_as_a_number(name):
    want = density(plain(name, "y ~ v"))
    assert density(typed(name, "y ~ v")) == pytest.approx(want)
    given = [
        fb.Model.from_arrays(Y, x, priors=PRIORS) for x in (column(name, CODES), codes_of(name))
    ]
    assert density(given[0]) == pytest.approx(density(given[1]))


@pytest.mark.parametrize("name", types_of("text", "ordered"))
def test_as_a_factor(name):
    model = typed(name, "y ~ v")
    levels = [KINDS[name.partition(":")[0]][1](k) for k in np.unique(codes_of(name))]
    assert list(model.priors)[1:-1] == [f"v[T.{level}]" for level in levels[1:]]
    assert density(model) == pytest.approx(density(plain(name, "y ~ C(v)")))


@pytest.mark.parametrize("name", types_of("date", "instant", "duration"))
def test_a_time_is_not_taken_for_a_number_or_a_factor(name):
    with pytest.raises(fb.InputError, match="holds times"):
        typed(name, "y ~ v")
    with pytest.raises(fb.InputError, match="must hold numbers"):
        fb.Model("y ~ 1", {"y": Y}, weights=column(name, CODES))


@pytest.mark.parametrize("name", types_of("number", "ordered", "date", "instant", "duration"))
def test_as_a_time(name):
    model, want = (make(name, "y ~ 1", fb.ar1("v")) for make in (typed, plain))
    assert density(model) == pytest.approx(density(want))


@pytest.mark.parametrize("name", types_of())
def test_as_a_label(name):
    fit, want = (make(name, "y ~ (1 | v)").fit("mode", seed=1) for make in (typed, plain))
    assert density(fit.model) == pytest.approx(density(want.model))
    # New rows find their levels, whichever type of that kind they come in.
    kind = name.partition(":")[0]
    other = name if kind == "identifier" else types_of(kind)[0]
    found = fit.predict({"v": column(other, CODES[::-1])})["mean"]
    np.testing.assert_allclose(found, fit.predict()["mean"][::-1], atol=1e-9)


@pytest.mark.parametrize("name", types_of())
def test_a_missing_value_is_named(name):
    with pytest.raises(fb.InputError, match="'v' is missing in row 2"):
        fb.Model("y ~ (1 | v)", {"y": Y[:4], "v": column(name, [0, 1, None, 1])})


@pytest.mark.parametrize("values", [[2**70, 2**71], [Decimal("1e21"), Decimal("2e21")]])
def test_huge_whole_numbers_are_numbers_unless_they_are_a_category(values, tmp_path):
    for v, name in [(values * 6, "v"), (pd.Categorical(values * 6), f"v[T.{int(values[1])}]")]:
        fb.Model("y ~ v", {"y": Y, "v": v}).fit("ml").save(tmp_path / "fit")
        assert list(fb.load(tmp_path / "fit").summary().index) == ["Intercept", name, "sigma"]


def test_the_chunks_of_a_dictionary_may_each_have_their_own_labels():
    chunks = [pa.array(part).dictionary_encode() for part in (list("abcabc"), list("dcbbcd"))]
    got, want = (
        fb.Model("y ~ v", pa.table({"y": Y, "v": v}), priors=PRIORS)
        for v in (pa.chunked_array(chunks), list("abcabcdcbbcd"))
    )
    assert density(got) == pytest.approx(density(want))


@pytest.mark.parametrize(
    "values",
    [
        pa.array([[1, 2]] * 12),
        pa.array([[1]] * 12, pa.list_(pa.int8(), 1)),
        pa.array([{"a": 1}] * 12),
        pa.array([pa.MonthDayNano([1, 0, 0])] * 12),
        pd.arrays.ArrowExtensionArray(pa.array([[1, 2]] * 12)),
        pl.Series([[1, 2]] * 12),
        pl.Series([{"a": 1}] * 12),
        np.zeros(12, "i4,i4"),
        [1j, 2j] * 6,
    ],
)
def test_a_type_without_a_meaning_is_refused_by_name(values):
    with pytest.raises(fb.InputError, match="column 'v'"):
        fb.Model("y ~ v", {"y": Y, "v": values})


@pytest.mark.parametrize("values", [pa.nulls(12), pl.Series([None] * 12), np.full(12, np.nan)])
def test_dropna_names_the_column_that_leaves_no_rows(values):
    data = {"y": Y, "x": [np.nan, *Y[1:]], "v": values}
    with pytest.raises(
        fb.InputError, match=r"of 12, column 'v' is missing in 12, column 'x'.* 1\."
    ):
        fb.Model("y ~ x + v", data, dropna=True)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("stray", [datetime.date(2020, 1, 1), "1.5"])
def test_a_design_matrix_takes_no_dates_or_text_for_numbers(table, stray):
    with pytest.raises(fb.InputError, match="X must be a matrix of numbers"):
        fb.Model.from_arrays(Y, table({"x": Y, "stray": [stray] * 12}))


def test_a_masked_entry_of_a_design_matrix_is_missing():
    with pytest.raises(fb.InputError, match=r"X is missing.*\(4, 0\)"):
        fb.Model.from_arrays(Y, np.ma.masked_equal(np.arange(12)[:, None], 4))


def test_dates_in_nanoseconds_stay_dates_as_names_and_single_values():
    days = np.array(["2020-01-01", "2020-01-02"], "M8[ns]")
    model = fb.Model("y ~ C(v)", {"y": Y, "v": days.repeat(6)})
    assert model.fit("ml").predict({"v": days[1]})["mean"][0] == pytest.approx(Y[6:].mean())
    batch = model.fit_many(np.column_stack([Y, -Y]), "ml", names=days)
    assert batch.status.index.tolist() == [pd.Timestamp(day) for day in days]
