"""The slopes and averages that terms leave to coefficients, and which term has them."""

import numpy as np
import pandas as pd
import pytest

import filbert as fb

RNG = np.random.default_rng(1)
AGE, PERIOD = np.divmod(np.arange(16 * 15), 15)
DATA = pd.DataFrame({"age": AGE, "period": PERIOD + 2000, "cohort": PERIOD + 2000 - AGE}).assign(
    z=RNG.normal(size=len(AGE)), rare=1.0 * (RNG.uniform(size=len(AGE)) < 0.1)
)
DATA["y"] = np.sin(AGE / 3) + (2 + 0.1 * PERIOD) * DATA.z + RNG.normal(0, 0.3, len(AGE))


def lines_of(formula, *latent):
    names = fb.Model(formula, DATA, latent=latent)._design.coefficient_names
    return [name for name in names if ".slope" in name or ".average" in name]


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_the_effects_of_a_varying_coefficient_include_its_average(method):
    latent = [fb.rw2("age"), fb.rw1("period", by="z")]
    fit = fb.Model("y ~ 1", DATA, latent=latent).fit(method, seed=1, threads=1)
    effects = fit.effects("period")["mean"]
    np.testing.assert_allclose(effects, 2 + 0.1 * np.arange(15), atol=0.3)
    assert effects.mean() == pytest.approx(fit.summary().loc["period.average", "mean"], abs=0.01)


@pytest.mark.parametrize(
    ("formula", "term"),
    [
        ("y ~ z", fb.rw1("period", by="z")),
        ("y ~ scale(z)", fb.rw1("period", by="center(z)")),
        ("y ~ C(age):z", fb.rw1("period", by="z")),
        ("y ~ C(age) + rare", fb.rw1("period", by="rare")),
        ("y ~ C(period)", fb.rw2("period")),
        ("y ~ age * period", fb.kron(fb.rw2("age"), fb.rw2("period"))),
    ],
)
def test_a_line_that_the_formula_spans_is_not_added(formula, term):
    assert lines_of(formula, term) == []
    assert len(lines_of("y ~ 1", term)) == 1


def test_the_slopes_of_many_copies_leave_room_for_the_common_one():
    assert len(lines_of("y ~ period", fb.rw2("period", replicate="age"))) == 15


@pytest.mark.parametrize("method", ["mode", "ml"])
def test_a_note_says_which_terms_have_a_line_that_three_claim(method):
    latent = [fb.rw2(name) for name in ("age", "period", "cohort")]
    fit = fb.Model("y ~ z", DATA, latent=latent).fit(method)
    (note,) = (text for text in fit.diagnostics if "slope" in text)
    assert "'cohort.slope' from 'age.slope', 'period.slope'" in note
    assert fit.converged


def test_a_note_says_which_term_has_an_average_that_two_claim():
    latent = [fb.rw1("age", by="z"), fb.rw1("period", by="z")]
    claimed, in_formula = (fb.Model(f, DATA, latent=latent).fit("mode") for f in ("y ~ 1", "y ~ z"))
    assert "'period.average' from 'age.average'" in " ".join(claimed.diagnostics)
    assert "average" not in " ".join(in_formula.diagnostics)
    np.testing.assert_allclose(claimed.predict()["mean"], in_formula.predict()["mean"], atol=0.05)


def test_groups_keep_their_own_slopes_in_any_unit_of_time():
    slopes = np.random.default_rng(2).normal(0, 0.2, 16)
    y = slopes[AGE] * (PERIOD - 7) + np.random.default_rng(3).normal(0, 0.1, len(AGE))
    for unit in (1, 3e7):
        data = {"g": AGE, "t": unit * (PERIOD + 50), "y": y}
        fit = fb.Model("y ~ 1", data, latent=fb.kron(fb.iid("g"), fb.rw2("t"))).fit("nested")
        sd = unit * fit.summary().loc["g:t.slope.sd", "q50"]
        assert sd == pytest.approx(np.sqrt(np.mean(slopes**2)), rel=0.1)
        effects = fit.effects("g:t")["mean"].to_numpy()
        np.testing.assert_allclose(effects, slopes[AGE] * (PERIOD - 7), atol=0.15)
