"""Odd but plausible trees, data and options end in a finite result, or in an error with a cause."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from tree_cases import quick_fit, simulate

import filbert as fb

SEEDED = settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

LABELS = [str, int, lambda k: f"7.{k}", lambda k: k + 0.5, lambda k: f"é ${k}" if k % 2 else k]
COLUMNS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.normal(size=n) * 1e9,
    lambda rng, n: rng.normal(size=n) * 1e-9,
    lambda rng, n: rng.standard_cauchy(n),
    lambda rng, n: rng.exponential(size=n),
    lambda rng, n: rng.integers(-1, 2, n),
    lambda rng, n: rng.random(n) < 0.1,
    lambda rng, n: np.arange(n),
]
VARIANCES = st.sampled_from([None, 1e-12, 0.3, 1e6])
OPTIONS = st.fixed_dictionaries(
    {
        "restarts": st.integers(0, 2),
        "draws": st.sampled_from([1, 30]),
        "max_iter": st.sampled_from([1, 30]),
        "tol": st.sampled_from([0, 1e-6, 10]),
        "update_hyper": st.booleans(),
        "tau": VARIANCES,
        "omega": VARIANCES,
    }
)
JUNK = [
    None,
    -1,
    0,
    2.5,
    np.nan,
    np.inf,
    "a",
    b"a",
    True,
    [],
    [1, "a"],
    [[1], [1, 2]],
    {},
    {"a": 1},
]
JUNK += [np.zeros((2, 2, 2)), np.array(1.0), pd.Series([1, 1]), pd.DataFrame(), object(), 10**30]


class Case(NamedTuple):
    make: Callable[[], fb.TreeModel]
    columns: pd.DataFrame  # as the likelihood sees them: differences, or unmatched values
    standardize: bool


@st.composite
def cases(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    label = draw(st.sampled_from(LABELS))
    roots, size = draw(st.integers(1, 2)), draw(st.integers(3, 14))
    edges = [(label(draw(st.integers(0, k - 1))), label(k)) for k in range(roots, size)]
    nodes = list(dict.fromkeys(node for edge in edges for node in edge))
    levels = draw(st.sampled_from([None, 1, 3, size]))
    levels = levels and {node: k % levels for k, node in enumerate(nodes)}
    sets, members = draw(st.sampled_from([1, 5, 60, 300])), draw(st.sampled_from([1, 2, 5]))
    stratum = np.arange(sets * members) // members
    outcome = np.array(nodes, dtype=object)[rng.integers(len(nodes), size=sets)][stratum]
    x, w = (
        {f"{name}{k}": draw(st.sampled_from(COLUMNS))(rng, len(stratum)) for k in range(count)}
        for name, count in [("x", draw(st.integers(1, 3))), ("w", draw(st.integers(0, 3)))]
    )
    options = {
        "standardize": draw(st.booleans()),
        "inclusion_prior": fb.Beta(
            *draw(st.sampled_from([(1, 1), (0.01, 0.01), (1, 1e4), (50, 1)]))
        ),
    }
    tree, columns = fb.Tree.from_edges(edges, levels), pd.DataFrame(x | w).astype(float)
    if members == 1:
        y = rng.random(sets) < 0.4 if draw(st.booleans()) else None
        make = partial(fb.TreeModel, tree, outcome, x, w, y=y, **options)
        return Case(make, columns, options["standardize"])
    is_case = np.arange(len(stratum)) % members == 1
    data = {**x, **w, "o": outcome, "s": stratum, "c": is_case}
    options |= {"outcome": "o", "stratum": "s", "case": "c", "exposures": [*x], "covariates": [*w]}
    differences = columns[is_case].to_numpy()[stratum[~is_case]] - columns[~is_case]
    make = partial(fb.TreeModel.from_sets, tree, data, **options)
    return Case(make, differences, options["standardize"])


def may_lose_precision(case, options):
    """Whether a prior can be so wide, beside the data's precision, that few digits are left."""
    if case.standardize:
        return False
    squares = (case.columns**2).mean()
    fixed = [options[name] or 0 for name in ("tau", "omega") if not options["update_hyper"]]
    return max([1 / squares.min(), *fixed]) * squares.max() * len(case.columns) > 1e13


def assert_collinear_columns_are_named(columns, fit):
    scaled = (columns / np.sqrt((columns**2).mean())).to_numpy()
    if np.linalg.matrix_rank(scaled) < scaled.shape[1]:
        assert not fit.converged
        assert any("are collinear" in finding for finding in fit.diagnostics)


@SEEDED
@given(cases(), OPTIONS)
def test_odd_models_give_finite_results_unless_they_cannot(case, options):
    if empty := [name for name, values in case.columns.items() if not values.any()]:
        with pytest.raises(fb.InputError, match=f"'{empty[0]}' never varies"):
            case.make()
        return
    model = case.make()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", fb.FitWarning)
            fit = quick_fit(model, threads=1, **options)
    except fb.FitError as error:
        if "lose all precision" in str(error) and may_lose_precision(case, options):
            reject()  # so that it does not count as an example
        raise
    assert_collinear_columns_are_named(case.columns, fit)
    assert 0 <= fit.scatter.probability <= options["update_hyper"]
    for table in (fit.exposure_effects(), fit.covariate_effects(), fit.group_effects()):
        assert np.isfinite(table).all(axis=None)
    assert fit.nodes.inclusion.between(0, 1).all()
    assert (np.diff(fit.elbo_trace) >= 0).all()
    assert model.update(fit.variational, update_hyper=False).elbo == fit.elbo
    assert (np.diag(fit.same_group()) == 1).all()
    assert "odds_ratio" in repr(fit)


def public_calls():
    study = simulate(200)
    model, table = study.pairs(), study.table()
    fit, x, common = quick_fit(model), study.x, {"tree": study.tree, "outcome": study.outcome}
    tuning = dict.fromkeys(["threads", "init", "tau", "omega"]) | {"tol": 1, "max_iter": 9}
    roles = {role: role for role in ("outcome", "stratum", "case")}
    return [
        (fb.Tree.from_edges, {"parent_child_pairs": [(1, 2)], "levels": None}),
        (fb.Tree.from_paths, {"paths": ["a.b"], "sep": "."}),
        (fb.Tree.from_table, {"codes": table, "columns": ["outcome"]}),
        (
            fb.TreeModel,
            common
            | {"x": x, "w": None, "y": None, "standardize": True, "inclusion_prior": fb.Beta(1, 1)},
        ),
        (fb.TreeModel.from_pairs, common | {"x_case": x, "x_control": -x, "w_case": None}),
        (
            fb.TreeModel.from_sets,
            common | roles | {"data": table, "exposures": ["x1"], "covariates": "w1"},
        ),
        (model.fit, tuning | {"seed": 1, "restarts": 0, "draws": 1, "update_hyper": True}),
        (model.update, {"variational": fit.variational}),
        (lambda **state: model.update(state), vars(fit.variational)),
        (fit.summary, {"per": None, "level": 0.9, "method": "bayes", "contrast": None}),
        (fit.same_group, {"outcomes": None}),
        (fit.predict, {"outcome": study.outcome, "x": x, "w": study.w}),
    ]


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
def test_junk_in_any_argument_gets_no_error_from_a_library():
    raw = []
    for call, arguments in public_calls():
        call(**arguments)
        for name in arguments:
            for junk in JUNK:
                try:
                    call(**arguments | {name: junk})
                except fb.InputError:
                    pass
                except Exception as error:
                    raw.append(f"{call.__name__}({name}={junk!r:.30}): {error!r:.100}")
    assert not raw, "\n".join(raw)
