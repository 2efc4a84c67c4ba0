"""Design matrices equal formulaic's, by name, order and value."""

import formulaic
import numpy as np
import pandas as pd
import pytest

from filbert._sparse import to_scipy
from filbert._table import Table
from filbert.formula import Expansion


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    rows = 90
    return pd.DataFrame(
        {
            "x": rng.uniform(1, 3, rows),
            "z": rng.normal(size=rows),
            "my x": rng.uniform(1, 3, rows),
            "k": rng.integers(1, 5, rows),
            "flag": rng.random(rows) < 0.5,
            "a": pd.Series(rng.choice(["p", "q", "r"], rows), dtype=object),
            "b": pd.Categorical(rng.choice(["lo", "hi"], rows), ["lo", "hi"]),
            "c": pd.Series(rng.choice(["s", "t", "u"], rows), dtype=object),
        }
    )


def assert_as_formulaic(text, data):
    expected = formulaic.model_matrix(text, data, context={})
    table = Table(data)
    expansion = Expansion(text, table)
    assert expansion.names == list(expected.columns), text
    matrix = to_scipy(expansion.matrix(table))
    assert matrix.has_canonical_format
    np.testing.assert_allclose(matrix.toarray(), expected.to_numpy(float), atol=1e-12, err_msg=text)
    again = to_scipy(expansion.matrix(Table(data.iloc[[7, 2]])))
    np.testing.assert_allclose(again.toarray(), matrix.toarray()[[7, 2]], atol=1e-12, err_msg=text)


@pytest.mark.parametrize(
    "text",
    [
        "1",
        "0 + x",
        "x - 1 + a",
        "x * z * flag",
        "a:b + x",
        "0 + a:b:c",
        "a/b/x",
        "x %in% a",
        "(a + b + x)^2 - a:b",
        "(a + b + c + x)**3",
        ". - k",
        "log(x) + np.sqrt( x+1 ) + {x*z} + I(z**2) + I(x > 2)",
        "`my x` + log(`my x`) + log(`x`)",
        "C(k) * x + C(flag) + C(x > 2)",
        "C(a, Treatment('q')) * C(c, contr.sum)",
        "C(k, contr.poly) + C(a, Helmert):x + C(c, contr.diff(backward=False))",
        "C(a, levels=['r', 'p', 'q']) + C(c, contrasts=contr.treatment(base='t'))",
        "I(a == 'p') + I((x > 2) & (z < 0)) + np.where(z > 0, z, 0)",
        "scale(x) + center(z) + standardize(k) + I(center(x)**2)",
        "poly(x, 3) * a + poly(z, degree=2, raw=True)",
        "bs(x, df=5):b + bs(z, knots=[-0.5, 0.5], degree=2)",
        "bs(x, 4, include_intercept=True):a",
        "cr(x, df=4, constraints='center') + cc(z, df=3)",
    ],
)
def test_columns_are_formulaics(text, data):
    assert_as_formulaic(text, data)


def test_random_formulas_are_coded_as_formulaic_codes_them(data):
    rng = np.random.default_rng(2)

    def part(depth):
        if depth == 0 or rng.random() < 0.25:
            return rng.choice(["x", "z", "a", "b", "c", "poly(x, 2)"])
        return f"({part(depth - 1)} {rng.choice(list('++*:/'))} {part(depth - 1)})"

    for _ in range(60):
        assert_as_formulaic(f"{rng.choice(['0', '1'])} + {part(2)} + {part(2)}", data)


def test_a_large_factor_has_one_entry_a_row():
    table = Table({"g": np.arange(100_000) % 1000})
    expansion = Expansion("C(g)", table)
    matrix = to_scipy(expansion.matrix(table))
    assert matrix.shape == (100_000, 1000)
    assert matrix.nnz == 200_000 - 100
    np.testing.assert_array_equal(matrix @ np.arange(1000.0), np.arange(100_000) % 1000)
