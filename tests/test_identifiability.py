"""Data that cannot determine a model are flagged or refused; merely extreme data are fitted."""

import numpy as np
import pytest
from simulated import METHODS, grouped, model_for

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")


def counts(formula, **columns):
    return model_for("poisson", grouped("poisson", groups=10).assign(**columns), formula)


def separated():
    return model_for("binomial", grouped("binomial", groups=10).eval("y = x > 0"))


# Each model, and what the finding says about it.
UNDETERMINED = {
    "separation": (separated, "'x'.*separation"),
    "a level of zeros": (
        lambda: counts("y ~ last", last=lambda d: 1 * (d.g == 9), y=lambda d: d.y * (d.g < 9)),
        "'last'.*separation",
    ),
    "only zeros": (lambda: counts("y ~ 1 + (1 | g)", y=0), "'Intercept'.*separation"),
    "identical columns": (
        lambda: counts("y ~ x + copy + (1 | g)", copy=lambda d: d.x),
        "'x'.*'copy' are collinear",
    ),
    "one site": (lambda: counts("y ~ x + (1 | site)", site="a"), "says nothing of 'site.sd'"),
    "one row for each level": (
        lambda: model_for("gaussian", grouped("gaussian", rows=1)),
        "cannot separate 'g.sd', 'sigma'",
    ),
}


@pytest.mark.parametrize("method", METHODS[:3])
@pytest.mark.parametrize("case", UNDETERMINED)
def test_a_bayesian_fit_that_rests_on_the_prior_is_finite_and_flagged(case, method):
    make, finding = UNDETERMINED[case]
    with pytest.warns(fb.FitWarning, match=finding):
        fit = make().fit(method, seed=1)
    assert not fit.converged
    assert np.isfinite(fit.summary()).all(axis=None)


@pytest.mark.parametrize("case", [case for case in UNDETERMINED if case != "identical columns"])
def test_maximum_likelihood_says_that_no_estimate_exists(case):
    make, finding = UNDETERMINED[case]
    with pytest.raises(fb.FitError, match=f"No maximum-likelihood estimate exists.*{finding}"):
        make().fit("ml")


@pytest.mark.parametrize("method", METHODS[:3])
def test_a_mesh_coarser_than_the_range_is_flagged(method):
    rng = np.random.default_rng(1)
    sites = rng.random((400, 2))
    mesh = fb.Mesh.from_points(sites, max_edge=0.25)
    rough = np.sin(14 * sites[:, 0]) * np.sin(14 * sites[:, 1]) + rng.normal(0, 0.1, 400)
    model = fb.Model("y ~ 1", {"y": rough}, latent=[fb.matern(sites, mesh, name="field")])
    with pytest.warns(fb.FitWarning, match="mesh is too coarse"):
        assert not model.fit(method, seed=1).converged


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("family", "sd", "intercept"),
    [
        ("gaussian", 0, 0.5),
        ("poisson", 0, 0.5),
        ("gaussian", 8, 0.5),
        ("poisson", 8, 5),
        ("poisson", 0.5, np.log(1e7)),
    ],
)
def test_extreme_sds_and_counts_are_recovered(family, sd, intercept, method):
    fit = model_for(family, grouped(family, sd=sd, intercept=intercept)).fit(method, seed=1)
    summary = fit.summary()
    assert summary.loc["g.sd", "sd"] < 0.15 + 0.25 * sd
    for name, truth in {"Intercept": intercept, "x": 0.4, "g.sd": sd}.items():
        assert abs(summary.loc[name, "mean"] - truth) < 3.5 * summary.loc[name, "sd"]
