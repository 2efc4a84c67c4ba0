"""Under "ml", aliased columns are dropped and named, and nothing that needs them is answered."""

import numpy as np
import pandas as pd
import pytest
from simulated import grouped

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")


def layout(empty, levels="abc"):
    """A two-way table without one cell."""
    cells = pd.MultiIndex.from_product(
        [list(levels), list("pqrs"), range(4)], names=["a", "b", "k"]
    )
    data = cells.to_frame(index=False)
    data["y"] = np.random.default_rng(1).normal(size=len(data))
    return data[data.a + data.b != empty].reset_index(drop=True)


@pytest.mark.parametrize("levels", ["abc", "abcdefg"])  # the second's design is kept sparse
@pytest.mark.parametrize("empty", ["cr", "ap", "aq", "bp"])
def test_an_empty_cell_leaves_the_others_their_means(empty, levels):
    data = layout(empty, levels)
    fit = fb.Model("y ~ a * b", data).fit("ml", seed=1, draws=50)
    means = data.groupby(["a", "b"]).y.transform("mean")
    assert fit.predict()["mean"].tolist() == pytest.approx(means, abs=1e-6)
    (dropped,) = fit.summary().index[fit.summary()["mean"].isna()]
    assert ":" in dropped
    assert f"'{dropped}' is aliased" in fit.diagnostics[0]
    cells = 4 * len(levels) - 1
    assert fit.summary()["df"].dropna().tolist() == pytest.approx([3 * cells] * cells, rel=0.01)
    assert fit.aic == pytest.approx(2 * (cells + 1) - 2 * fit.log_likelihood)
    for ask in (fit.predict, fit.predict_draws):
        with pytest.raises(fb.InputError, match="position 1 needs the coefficient"):
            ask({"a": ["b", empty[0]], "b": ["s", empty[1]]})


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_later_of_collinear_columns_goes(family, reml):
    data = grouped(family).eval("later = 2000 - 3 * x")
    fit, want = (
        fb.Model(f"y ~ {columns} + (1 | g)", data, family=family).fit("ml", reml=reml, seed=1)
        for columns in ("x + later", "x")
    )
    assert fit.summary().loc["later"].isna().all()
    pd.testing.assert_frame_equal(fit.summary().drop("later"), want.summary(), rtol=1e-3)
    pd.testing.assert_frame_equal(fit.predict(), want.predict(), rtol=1e-3)
    assert fit.log_likelihood == pytest.approx(want.log_likelihood)

    along_data = fit.contrast({"slope": {"x": 1, "later": -3}})
    assert along_data.iloc[0].tolist() == pytest.approx(want.summary().loc["x"], rel=1e-3)
    for name in ("x", "later"):
        with pytest.raises(fb.InputError, match="needs the coefficient 'later'"):
            fit.contrast({"alone": {name: 1}})
    with pytest.raises(fb.InputError, match="needs the coefficient 'later'"):
        fit.predict({"x": [0], "later": [1990], "g": [0]})


def test_missing_responses_can_empty_a_cell_of_one_response(tmp_path):
    data = layout(None)
    responses = {"whole": data.y, "holed": data.y.mask(data.a + data.b == "cs")}
    contrasts = {"cs": {"a[T.c]:b[T.s]": 1}}
    with pytest.warns(fb.FitWarning):
        batch = fb.Model("~ a * b", data).fit_many(responses, "ml", contrasts=contrasts)
    absent = batch.table.index[batch.table["mean"].isna()].tolist()
    assert absent == [("holed", "a[T.c]:b[T.s]"), ("holed", "cs")]
    assert batch.status["converged"].tolist() == [True, False]

    fb.Model("y ~ a * b", data.assign(y=responses["holed"])).fit("ml").save(tmp_path / "fit")
    loaded = fb.load(tmp_path / "fit")
    assert np.isfinite([loaded.loo().elpd, loaded.residuals()[0]]).all()
    with pytest.raises(fb.InputError, match="needs the coefficient"):
        loaded.predict()
