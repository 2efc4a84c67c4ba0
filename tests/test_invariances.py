"""Changes that should not matter leave the fit as it was, in every method and by default."""

import numpy as np
import pandas as pd
import pytest

import filbert as fb

ROWS = 120
EDGES = [(k, k + 1) for k in range(11)] + [(k, k + 3) for k in range(9)]

pytestmark = [
    pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"]),
    pytest.mark.filterwarnings("error"),
]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    area, x, time = np.arange(ROWS) % 12, rng.normal(size=ROWS), rng.uniform(1, 3, ROWS)
    effect = np.sin(area / 2) + rng.normal(0, 0.2, 12)[area]
    return pd.DataFrame(
        {
            "area": area,
            "x": x,
            "time": time,
            "y": rng.poisson(time * np.exp(0.5 + 0.4 * x + effect)),
            "height": x + effect + x * rng.normal(0, 0.6, 12)[area] + rng.normal(0, 0.5, ROWS),
        }
    )


def counts(data, method, edges=EDGES, **options):
    latent = [fb.icar("area", graph=fb.Graph.from_edges(edges))]
    model = fb.Model("y ~ x", data, family="poisson", exposure="time", latent=latent, **options)
    return model.fit(method, seed=1)


def assert_alike(found, expected, method, scale=1, shift=0):
    """Compare summaries in units of the sd: to Monte Carlo error, or to a solver's tolerance."""
    tolerance = 0.15 if method == "nuts" else 0.02
    found, spread = found.loc[expected.index], expected["sd"] * scale
    assert ((found["mean"] - shift - expected["mean"] * scale) / spread).abs().max() < tolerance
    assert (found["sd"] / spread - 1).abs().max() < tolerance


def assert_same_fit(found, expected, method):
    assert_alike(found.summary(), expected.summary(), method)
    assert_alike(found.effects("area"), expected.effects("area"), method)


def test_the_order_of_rows_and_edges(data, method):
    edges = [(b, a) for a, b in reversed(EDGES)]
    found = counts(data.sample(frac=1, random_state=1), method, edges)
    expected = counts(data, method)
    assert_same_fit(found, expected, method)
    assert_alike(found.predict(), expected.predict(), "nuts")


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (5, 2000)])
def test_the_units_of_a_covariate(data, method, scale, shift):
    found, expected = counts(data.assign(x=data.x * scale + shift), method), counts(data, method)
    assert_alike(found.summary(), expected.summary().loc[["x"]], method, 1 / scale)
    assert_alike(found.summary(), expected.summary().loc[["area.sd"]], method)
    assert_alike(found.predict(), expected.predict(), "nuts")


def test_the_units_of_a_gaussian_response_and_of_a_slope(data, method):
    def summary(table):
        return fb.Model("height ~ x + (x | area)", table).fit(method, seed=1).summary()

    found = summary(data.assign(height=1000 * data.height + 5e5, x=data.x / 10))
    expected = summary(data)
    assert_alike(found, expected.loc[["Intercept"]], method, 1000, 5e5)
    assert_alike(found, expected.loc[["area.sd", "sigma"]], method, 1000)
    assert_alike(found, expected.loc[["x", "area.x.sd"]], method, 10_000)
    assert_alike(found, expected.loc[["area.cor(Intercept,x)"]], method)


def test_the_units_of_the_exposure(data, method):
    found, expected = counts(data.assign(time=10 * data.time), method), counts(data, method)
    assert_alike(found.summary(), expected.summary().loc[["Intercept"]], method, shift=-np.log(10))
    assert_alike(found.summary(), expected.summary().loc[["x", "area.sd"]], method)
    assert_alike(found.predict(kind="rate"), expected.predict(kind="rate"), "nuts", 0.1)


def test_weights_or_copies(data, method):
    weights = np.where(np.arange(ROWS) % 7 == 0, 0, 4)
    stacked = data.loc[data.index.repeat(weights)]
    assert_same_fit(counts(data, method, weights=weights), counts(stacked, method), method)


def test_rows_that_say_nothing(data, method):
    unexposed, unanswered = data[:9].assign(y=0, time=0, x=50), data[:9].assign(y=np.nan, x=-9)
    found = counts(pd.concat([unexposed, data, unanswered]), method)
    assert_same_fit(found, counts(data, method), method)
