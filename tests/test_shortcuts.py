"""The paths that spare a model work, against dense algebra: sums of rows, and stored factors."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import filbert as fb


def many_rows(origin, noise, rows=600):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"g": rng.integers(8, size=rows), "x": rng.normal(size=rows)})
    data["precision"] = rng.uniform(0.5, 3, rows)
    errors = noise * rng.normal(size=rows) / np.sqrt(data.precision)
    data["y"] = origin + data.x + rng.normal(size=8)[data.g] + errors
    data.loc[::50, "y"] = np.nan
    return data


@pytest.mark.parametrize("sort", [False, True])
@pytest.mark.parametrize(("origin", "noise"), [(0, 1), (1e6, 1), (0, 1e-3)])
def test_sums_of_rows_give_the_dense_likelihood_wherever_theta_has_been(origin, noise, sort):
    data = many_rows(origin, noise).sort_values("g" if sort else "x")
    priors = {"Intercept": fb.Normal(origin, 2), "x": fb.Normal(0, 2)}
    model = fb.Model("y ~ x + (1 | g)", data, precision_weights="precision", priors=priors)
    seen = data.dropna()
    same = seen.g.to_numpy()[:, None] == seen.g.to_numpy()
    for sd, sigma in [(1, noise), (1e-3, 5 * noise), (4, noise / 2), (0.7, 1.1 * noise)]:
        covariance = 4 + 4 * np.outer(seen.x, seen.x) + sd**2 * same
        root = np.linalg.cholesky(covariance + np.diag(sigma**2 / seen.precision))
        normal = stats.multivariate_normal(cov=stats.Covariance.from_cholesky(root))
        got = model.log_marginal({"g.sd": sd, "sigma": sigma})
        assert got == pytest.approx(normal.logpdf(seen.y - origin), rel=1e-6)

    theta = model.unconstrain({"g.sd": 0.8, "sigma": 1.2 * noise})
    ends = [
        [model.log_density(theta + side * step)[0] for side in (-1, 1)] for step in 1e-4 * np.eye(2)
    ]
    assert model.log_density(theta)[1] == pytest.approx(np.diff(ends).ravel() / 2e-4, rel=1e-3)


def relatives(animals=260):
    rng = np.random.default_rng(2)
    markers = rng.normal(size=(animals, 150)) / np.sqrt(150)
    kinship = markers @ markers.T + 0.05 * np.eye(animals)
    merit = np.linalg.cholesky(kinship) @ rng.normal(size=animals)
    term = fb.known("g", covariance=kinship, labels=range(animals))
    return pd.DataFrame({"g": range(animals)}), merit, kinship, term, rng


def curves(copies=40, times=8):
    """Each copy has constraints and pins of its own."""
    rng = np.random.default_rng(3)
    g, t = np.divmod(np.arange(copies * times), times)
    y = rng.normal(size=(copies, times)).cumsum(1).ravel() + rng.normal(size=len(g))
    return fb.Model("y ~ 1", {"g": g, "t": t, "y": y}, latent=[fb.rw2("t", replicate="g")])


def stored_fit(model, **options):
    fit = model.fit(seed=1, progress=False, **options)
    assert any("stored factors" in choice for choice in fit.search.choices)
    assert fit.converged
    return fit


def test_stored_factors_give_the_posterior_of_dense_quadrature():
    data, merit, kinship, term, rng = relatives()
    data["y"] = y = merit + rng.normal(size=len(data))
    priors = {"g.sd": fb.Exponential(1), "sigma": fb.Exponential(1)}
    fit = stored_fit(fb.Model("y ~ 0", data, latent=[term], priors=priors))

    values, vectors = np.linalg.eigh(kinship)
    grid = np.linspace(0.3, 2, 120)
    sd, sigma = grid[:, None, None], grid[None, :, None]
    variances = sd**2 * values + sigma**2
    logs = stats.norm.logpdf(vectors.T @ y, 0, np.sqrt(variances)).sum(2) - (sd + sigma)[..., 0]
    evidence = special.logsumexp(logs) + 2 * np.log(grid[1] - grid[0])
    assert fit.log_evidence == pytest.approx(evidence, abs=0.15)
    masses = special.softmax(logs)
    for name, marginal in [("g.sd", masses.sum(1)), ("sigma", masses.sum(0))]:
        row = fit.summary().loc[name, ["q2.5", "q50", "q97.5"]]
        below = np.interp(row, grid, marginal.cumsum() - marginal / 2)
        assert np.all(np.abs(below - [0.025, 0.5, 0.975]) < [0.012, 0.035, 0.012])

    # The effects' size goes with sd, which only joint draws get right.
    shares = sd**2 * values / variances
    sizes = ((shares * (vectors.T @ y)) ** 2 / values + shares * sigma**2 / values).sum(2)
    effects = fit.draws["g.effect"].reshape(-1, len(y))
    drawn = ((effects @ vectors) ** 2 / values).sum(1) / fit.draws["g.sd"].ravel() ** 2
    assert drawn.mean() == pytest.approx((masses * sizes / sd[..., 0] ** 2).sum(), abs=1.5)


def test_stored_factors_allow_for_constraints():
    model = curves()
    fit, nested = stored_fit(model), model.fit("nested", progress=False)
    assert fit.log_evidence == pytest.approx(nested.log_evidence, abs=0.15)
    for read in (lambda one: one.summary(), lambda one: one.effects("t")):
        got, want = read(fit), read(nested)
        assert ((got["mean"] - want["mean"]).abs() / want["sd"]).max() < 0.1
        assert (got["sd"] / want["sd"]).mean() == pytest.approx(1, abs=0.03)


def test_stored_factors_serve_counts_with_the_same_bits_on_any_threads():
    data, merit, _, term, rng = relatives()
    data["y"] = rng.poisson(np.exp(4 + 0.3 * merit))
    model = fb.Model("y ~ 1", data, family="poisson", latent=[term])
    fit, nested = stored_fit(model, threads=1), model.fit("nested", progress=False)
    assert fit.summary().equals(stored_fit(model, threads=3).summary())
    columns = ["q2.5", "q50", "q97.5"]
    gaps = (fit.summary()[columns] - nested.summary()[columns]).div(nested.summary()["sd"], axis=0)
    assert gaps.abs().max(axis=None) < 0.2
    assert fit.log_evidence == pytest.approx(nested.log_evidence, abs=0.3)
