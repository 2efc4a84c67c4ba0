"""Expressions in `by=`, and covariates whose origin is part of the model."""

import warnings

import numpy as np
import pandas as pd
import pytest

import filbert as fb

RNG = np.random.default_rng(1)
G, T = np.divmod(np.arange(160), 8)
DATA = pd.DataFrame({"g": G, "t": T, "year": T + 2010, "x": RNG.normal(size=160), "f": T % 2})
DATA["y"] = RNG.normal(size=20)[G] + RNG.normal(size=20)[G] * (T - 3.5) + RNG.normal(size=160)
DATA["the year"] = DATA["t - 1"] = DATA.year


def findings(formula, method="mode", **options):
    with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
        fit = fb.Model(formula, DATA, **options).fit(method)
    found = [text for text in fit.diagnostics if "far outside the data" in text]
    assert not (found and fit.converged)
    return " ".join(found)


@pytest.mark.parametrize("method", ["mode", "ml"])
@pytest.mark.parametrize(
    ("formula", "options", "advice"),
    [
        ("y ~ (x + year || g)", {}, "center(year)"),
        ("y ~ (1 | g) + (0 + year | g)", {}, "center(year)"),
        ("y ~ (0 + x + year | g)", {}, "center(year)"),
        ("y ~ (`the year` || g)", {}, "center(`the year`)"),
        ("y ~ (year | g)", {"priors": {"g.sd": 1.0}}, "center(year)"),
        ("y ~ 1", {"latent": fb.rw1("g", by="log(year)")}, "center(log(year))"),
        ("y ~ 1", {"latent": fb.kron(fb.iid("g", by="year"), fb.rw1("f"))}, "center(year)"),
        ("y ~ 1", {"latent": fb.iid("g", by=-DATA.year)}, "Subtract the covariate's mean"),
    ],
)
def test_an_origin_far_outside_the_data_is_named(formula, options, advice, method):
    assert advice in findings(formula, method, **options)


@pytest.mark.parametrize(
    ("formula", "latent"),
    [
        ("y ~ year + (t || g)", None),
        ("y ~ (center(year) || g)", None),
        ("y ~ (year | g)", None),
        ("y ~ (0 + C(f) + year | g)", None),
        ("y ~ 1", fb.iid("g", by="center(year)")),
        ("y ~ 1", fb.iid("g", by=np.full(160, 3.0))),
        ("y ~ 1", fb.iid("g", by=np.arange(160) > 0)),
    ],
)
def test_an_origin_that_is_near_or_does_not_matter_is_not(formula, latent):
    assert not findings(formula, latent=latent)


def test_a_prior_ties_a_correlated_bar_to_its_origin_only_in_a_bayesian_fit():
    priors = {"g.year.sd": fb.HalfNormal(1)}
    assert "center(year)" in findings("y ~ (year | g)", priors=priors)
    assert not findings("y ~ (year | g)", "ml", priors=priors)


def test_an_expression_in_by_keeps_its_fitted_state(tmp_path):
    data = DATA.assign(year=DATA.year.where(DATA.index >= 3))
    mean = data.year.mean()
    by_hand = data.assign(c=data.year - mean)
    got, want = (
        fb.Model("y ~ 1", table, latent=fb.iid("g", by=by), dropna=True).fit("mode", seed=1)
        for table, by in [(data, "center(year)"), (by_hand, "c")]
    )
    got.save(tmp_path / "fit")
    expected = want.predict({"g": [3], "c": [2030 - mean]})
    for fit in (got, fb.load(tmp_path / "fit")):
        pd.testing.assert_frame_equal(fit.predict({"g": [3], "year": [2030]}), expected)


def test_a_column_goes_before_an_expression_of_the_same_spelling():
    named, plain = (fb.Model("y ~ 1", DATA, latent=fb.iid("g", by=by)) for by in ("t - 1", "year"))
    assert named.log_marginal({"g.sd": 1, "sigma": 1}) == plain.log_marginal(
        {"g.sd": 1, "sigma": 1}
    )


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("yeer", "term 'g' needs the column 'yeer'.*Did you mean 'year'"),
        ("center(yeer)", "term 'g' needs the column 'yeer'"),
        ("a year", "neither a column nor an expression"),
        ("log(t)", r"by='log\(t\)' of 'g' is not a finite number in rows 0, 8"),
        ("bs(t, df=4)", "single column"),
    ],
)
def test_a_wrong_by_is_refused(by, message):
    with pytest.raises(fb.InputError, match=message):
        fb.Model("y ~ 1", DATA, latent=fb.iid("g", by=by))
