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


def visits(times=2):
    """Groups that are all seen at the same few times."""
    data = grouped("gaussian", groups=24, rows=times)
    return data.assign(t=data.index % times, twin=-data.g, odd=data.g % 2, row=data.index)


def chain(nodes):
    return fb.Graph.from_edges([(node, node + 1) for node in range(nodes - 1)])


# Each formula, its further terms, and the parameters that are named.
INSEPARABLE = {
    "slopes on two times": ("y ~ t + (t | g)", [], "g.sd g.t.sd sigma"),
    "a factor twice": ("y ~ (1 | g) + (1 | twin) + (1 | t)", [], "g.sd twin.sd"),
    "a slope between groups": ("y ~ (odd | g)", [], "g.odd.sd g.cor(Intercept,odd)"),
    "cells of two variances": ("y ~ (0 + C(odd) | g)", [], "g.cor(C(odd)[0],C(odd)[1])"),
    "a fixed factor too": ("y ~ C(t) + (1 | t) + (1 | g)", [], "t.sd"),
    "a walk beside a factor": ("y ~ C(g)", [fb.rw1("g")], "g.sd"),
    "a map's noise": ("y ~ 1", [fb.bym2("row", graph=chain(48))], "row.sd row.mix sigma"),
    "a series of two": ("y ~ 1", [fb.ar1("t", replicate="g")], "t.sd t.rho sigma"),
}


@pytest.mark.parametrize("method", ["mode", "ml"])
@pytest.mark.parametrize("case", INSEPARABLE)
def test_variances_that_the_design_cannot_separate_are_named(case, method):
    formula, latent, names = INSEPARABLE[case]
    model = fb.Model(formula, visits(), latent=latent)
    with pytest.raises((fb.FitError, fb.FitWarning), match="the design") as caught:
        model.fit(method)
    finding = str(caught.value).partition("(as when")[0]
    assert [name for name in model.hyper_names if f"'{name}'" in finding] == names.split()


@pytest.mark.parametrize(
    ("formula", "times", "options"),
    [
        ("y ~ t + (t | g)", 3, {}),
        ("y ~ t + (t | g)", 2, {"priors": {"sigma": 0.3}}),
        ("y ~ (1 | g) + (1 | twin)", 2, {"priors": {"twin.sd": "g.sd"}}),
        ("y ~ (1 | row)", 2, {"priors": {"row.sd": "sigma"}}),
        ("y ~ x + t + (x + t | odd)", 3, {}),
        ("I(y > 0) ~ (1 | g)", 3, {"family": "poisson"}),
    ],
)
def test_variances_that_it_barely_separates_are_not(formula, times, options):
    assert fb.Model(formula, visits(times), **options).fit("ml").converged


def test_one_repeated_level_among_many_is_enough():
    ids = np.r_[0, np.arange(20_000)]
    y = np.random.default_rng(1).normal(size=len(ids))
    model = fb.Model("y ~ (1 | id)", {"y": y, "id": ids})
    assert "the design" not in " ".join(model.fit("ml").diagnostics)


def test_a_skewed_covariate_is_not_separation():
    rng = np.random.default_rng(3)
    x = rng.lognormal(0, 3, (500, 1))
    events = rng.logistic(size=(500, 20)) < x - 1
    batch = fb.Model("~ x", {"x": x[:, 0]}, family="binomial").fit_many(events, "ml")
    assert (batch.status["message"] == "").all()
    assert np.isfinite(batch.table["mean"]).all()
