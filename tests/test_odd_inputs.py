"""Odd but plausible input ends in a finite result, an InputError or a FitError."""

import contextlib
import warnings

import numpy as np
import pytest
from odd_models import odd_arguments, pick

import filbert as fb

METHODS = {
    "nuts": {"draws": 50, "warmup": 50, "chains": 2},
    "nested": {"draws": 50},
    "mode": {},
    "ml": {},
}
COLUMNS = ["mean", "sd", "q2.5", "q50", "q97.5"]


def check_fit(model, data, method, seed):
    """Fit and use a model. A result that is not finite must come with a warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")
        warnings.simplefilter("always", fb.FitWarning)
        fit = model.fit(method, seed=seed, threads=1, progress=False, **METHODS[method])
        assert fit.converged == (not caught)
        repr(fit)
        summary = fit.summary()[COLUMNS]
        results = [fit.predict(kind="link"), fit.predict(data.iloc[:3], kind="link")]
        results += [fit.effects(name) for name in model._terms]
    if fit.converged:
        assert np.isfinite(fit.log_likelihood if method == "ml" else fit.log_evidence)
    if method == "ml":  # a dropped column has no row, and a hyperparameter may have no limit
        dropped = [name for name in summary.index if f"{name!r}" in " ".join(fit.diagnostics)]
        summary = summary.drop(index=set(dropped) - set(model.hyper_names))
        summary.loc[model.hyper_names] = summary.loc[model.hyper_names].replace(np.inf, 0)
    if fit.converged or method != "ml":
        for table in (summary, *results):
            assert np.isfinite(table.to_numpy()).all(), table


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(20, 60))
def test_odd_models_fit_or_say_why_not(seed, method):
    with contextlib.suppress(fb.InputError, fb.FitError):
        formula, data, options = odd_arguments(seed)
        check_fit(fb.Model(formula, data, **options), data, method, seed)


@pytest.mark.parametrize("method", ["nuts", "nested", "mode"])
def test_a_response_without_noise_is_refused(method):
    x = np.linspace(0, 1, 40)
    with pytest.raises(fb.FitError, match="exactly, so 'sigma'"):
        fb.Model("y ~ x", {"x": x, "y": 1 + 2 * x}).fit(method, seed=1)


@pytest.mark.parametrize("method", ["nuts", "nested", "mode"])
@pytest.mark.parametrize("seed", [67, 150, 431])
def test_effects_that_leave_no_noise_are_named_as_the_cause(seed, method):
    formula, data, options = odd_arguments(seed)
    with pytest.raises(fb.FitError, match="exactly, so 'sigma'"):
        fb.Model(formula, data, **options).fit(method, seed=1)


def test_most_odd_models_can_be_built():
    built = 0
    for seed in range(60):
        with contextlib.suppress(fb.InputError):
            formula, data, options = odd_arguments(seed)
            built += bool(fb.Model(formula, data, **options).priors)
    assert built > 30


SYMBOLS = "x z f g t flag y 0 1 2 . + + + - * : / ^ | || ~ ( ) ( ) , == > = ` ' { } [ ] np. in"
CALLS = "log( I( C( scale( poly( bs( cr( cc( offset( where( round( clip( Treatment( Sum"
OPTIONS = "'a' df= degree= knots= levels= None True (1|g) [0,1] 1e400"
PIECES = f"{SYMBOLS} {CALLS} {OPTIONS}".split()
TEMPLATES = [
    *("y ~ x + {}", "y ~ I({})", "y ~ ({} | g)", "{} ~ x", "y ~ C(f, {})", "y ~ bs(z, {})"),
    *("y ~ poly(z, {})", "y ~ scale(z, {})", "y ~ offset({})", "y ~ I(f {})", "y ~ C({})"),
]


def check_mistyped_formula(rng, data):
    text = " ".join(pick(rng, *PIECES) for _ in range(rng.integers(1, 5)))
    formula = pick(rng, *TEMPLATES).format(text + ")" * (text.count("(") - text.count(")")))
    try:
        model = fb.Model(formula, data)
        assert not np.isnan(model.log_density(np.zeros(len(model.hyper_names)))[0])
    except fb.InputError:
        pass
    except Exception as error:
        raise AssertionError(formula) from error


@pytest.mark.filterwarnings("error")
def test_mistyped_formulas_build_or_say_why_not():
    rng = np.random.default_rng(1)
    data = {name: rng.normal(size=30) for name in "xyz"}
    data |= {"f": rng.choice(["a", "b"], 30), "flag": rng.random(30) < 0.5}
    data |= {"g": np.arange(30) % 4, "t": (np.arange(30) % 3).astype("M8[D]")}
    for _ in range(1000):
        check_mistyped_formula(rng, data)
