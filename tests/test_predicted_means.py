"""Which mean a prediction reports, and when it is not to be trusted."""

import numpy as np
import pandas as pd
import pytest

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")

RNG = np.random.default_rng(1)
HAULS = pd.DataFrame({"depth": RNG.uniform(0, 10, 300), "site": np.arange(300) % 10})
HAULS["y"] = RNG.poisson(np.exp(1 + np.sin(HAULS.depth)))
GRID = pd.DataFrame({"depth": [2, 5, 19, 8, 22, 3], "site": 1, "zone": list("aabbbc")}).set_axis(
    list("pqrstu")
)


def smooth_fit(method="nested", **options):
    latent = fb.rw2("depth", knots=15, **options)
    return fb.Model("y ~ (1 | site)", HAULS, family="poisson", latent=latent).fit(method, seed=1)


@pytest.mark.parametrize("method", ["nested", "mode", "ml"])
def test_a_total_that_a_few_draws_rule_names_its_rows_and_the_term(method):
    with pytest.warns(
        fb.FitWarning, match="groups 'b', through rows 't', 'r'.*the term 'depth'\\."
    ):
        smooth_fit(method).predict(GRID, by="zone")


def test_rows_that_a_few_draws_rule_are_named_unless_their_mean_is_sound():
    fit = smooth_fit()
    with pytest.warns(
        fb.FitWarning, match="sd of rows 't', 'r'\\..*extrapolation='clip'"
    ) as caught:
        fit.predict(GRID)
    assert caught[0].filename == __file__
    with pytest.warns(fb.FitWarning, match="sd of rows 'r'\\."):
        fit.predict(GRID.loc[["p", "r"]].assign(depth=[2, 15]), "response")
    fit.predict(GRID, "link")
    fit.predict(GRID, by="zone", weights=1.0 * (GRID.depth < 10))
    fit.predict(GRID.iloc[:2], "response", offset=-8)  # nearly all zeros
    smooth_fit(extrapolation="clip").predict(GRID, by="zone")


def test_a_coefficient_is_named_where_it_is_the_cause():
    fit = fb.Model("y ~ site + (1 | site)", HAULS, family="poisson").fit("mode", seed=1)
    with pytest.warns(fb.FitWarning, match="rows 1\\..*about the coefficient 'site'\\."):
        fit.predict({"site": [3, 500]})


def test_ml_plugs_in_for_rows_and_takes_the_mean_of_draws_for_sums():
    rng, g = np.random.default_rng(2), np.arange(400) % 200
    data = {"g": g, "y": rng.poisson(np.exp(rng.normal(-0.5, 1, 200))[g]), "half": g % 2}
    fit = fb.Model("y ~ (1 | g)", data, family="poisson").fit("ml", seed=1)
    link = fit.summary().loc["Intercept", "mean"] + fit.effects("g")["mean"].to_numpy()[g]
    np.testing.assert_allclose(fit.predict()["mean"], np.exp(link), rtol=1e-6)
    draws = fit.predict_draws().mean(axis=(0, 1))
    for average, rows in [(False, 1), (True, 200)]:
        got = fit.predict(by="half", average=average)["mean"]
        np.testing.assert_allclose(got, np.bincount(g % 2, draws) / rows)
