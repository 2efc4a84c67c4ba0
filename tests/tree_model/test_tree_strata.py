"""Strata with several cases, and daily counts."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import special
from tree_cases import PATHS, Study, assert_same_fit, dense_elbo, quick_fit

import filbert as fb

TREE, ONE = fb.Tree.from_paths(PATHS), fb.Tree.from_paths(["r.a.1"])
COLUMNS = {"outcome": "outcome", "stratum": "stratum", "exposures": ["x"], "covariates": ["w"]}


def study(sizes, *, level=0.0, outcomes=PATHS, noise=0.0, seed=0):
    """Every outcome has the same days. Block b responds more strongly to x."""
    rng = np.random.default_rng(seed)
    stratum = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=len(stratum))
    days = pd.DataFrame({"stratum": stratum, "x": x, "w": 0.5 * x + rng.normal(size=len(x))})
    data = pd.concat([days.assign(outcome=each) for each in outcomes], ignore_index=True)
    link = level + np.where(data.outcome.str.startswith("r.b"), 0.9, 0.3) * data.x - 0.3 * data.w
    return data.assign(
        count=rng.poisson(np.exp(link + noise * rng.normal(size=len(data)))),
        case=rng.random(len(data)) < special.expit(link),
    )


def by_count(data, tree=TREE, **options):
    return fb.TreeModel.from_sets(tree, data, **COLUMNS | {"count": "count"} | options)


def by_case(data, tree=TREE, **options):
    roles = {"case": "case", "stratum": ["outcome", "stratum"]}
    return fb.TreeModel.from_sets(tree, data, **COLUMNS | roles | options)


def as_sets(data):
    """Give each counted case a set of its own, with the stratum's other days as controls."""
    events = data.loc[data.index.repeat(data["count"]), ["outcome", "stratum"]]
    events = events.reset_index(names="own").reset_index(names="set")
    sets = events.merge(data.reset_index(names="day"), on=["outcome", "stratum"])
    return sets.assign(case=sets.day == sets.own, stratum=sets.set)


def ml_estimate(model):
    return quick_fit(model).group_effects("ml")[["mean", "sd"]].to_numpy()[0]


@pytest.mark.parametrize("sizes", [[2] * 40, [4, 5] * 12, [1, 2, 3, 30, 2, 7]])
@pytest.mark.parametrize("standardize", [True, False])
def test_a_fit_to_counts_equals_the_fit_to_their_sets(sizes, standardize):
    data = study(sizes, level=-0.5)
    counts = quick_fit(by_count(data, standardize=standardize))
    sets = quick_fit(by_case(as_sets(data), standardize=standardize))
    assert counts.groups.max() > 1
    assert_same_fit(counts, sets, rtol=1e-7)
    pd.testing.assert_frame_equal(counts.summary(method="ml"), sets.summary(method="ml"))
    assert counts.nodes.n_obs.max() == data["count"][np.take(sizes, data.stratum) > 1].sum()


@pytest.mark.parametrize("level", [0, 16])
def test_counts_agree_with_a_poisson_regression_with_an_intercept_for_each_stratum(level):
    data = study([2, 5, 9] * 8, level=level + 2, outcomes=ONE.leaves)
    design = np.column_stack([data.x, data.w, pd.get_dummies(data.stratum)])
    y = data["count"].to_numpy()
    coefficients = np.linalg.lstsq(design, np.log(y + 0.5), rcond=None)[0]
    for _ in range(10):
        rate = np.exp(design @ coefficients)
        covariance = np.linalg.inv(design.T * rate @ design)
        coefficients += covariance @ design.T @ (y - rate)
    want = coefficients[0], np.sqrt(covariance[0, 0])
    np.testing.assert_allclose(ml_estimate(by_count(data, ONE)), want, rtol=1e-7)


def enumerated(data, coefficients):
    """Return the exact log likelihood and its derivatives, from every choice of cases."""
    value, gradient, curvature = 0, np.zeros(2), np.zeros((2, 2))
    for _, rows in data.groupby("stratum"):
        z = rows[["x", "w"]].to_numpy()
        choices = combinations(range(len(z)), rows.case.sum())
        sums = np.array([z[list(choice)].sum(axis=0) for choice in choices])
        sums -= z[rows.case].sum(axis=0)
        share = special.softmax(sums @ coefficients)
        value -= special.logsumexp(sums @ coefficients)
        gradient -= share @ sums
        curvature += sums.T * share @ sums - np.outer(share @ sums, share @ sums)
    return value, gradient, curvature


def test_several_cases_agree_with_a_list_of_all_their_choices():
    data = study([2, 3, 4, 6, 9] * 14, outcomes=ONE.leaves)
    coefficients = np.zeros(2)
    for _ in range(6):
        _, gradient, curvature = enumerated(data, coefficients)
        coefficients += np.linalg.solve(curvature, gradient)
    want = coefficients[0], np.sqrt(np.linalg.inv(curvature)[0, 0])
    np.testing.assert_allclose(ml_estimate(by_case(data, ONE)), want, rtol=1e-7)


def test_strata_of_hundreds_agree_with_clogit():
    day = np.arange(900)
    data = pd.DataFrame({"stratum": day // 300, "x": np.sin(day), "w": np.cos(day / 7)})
    data["case"] = (day * 0.6180339887) % 1 < special.expit(data.x - data.w + data.stratum - 1)
    want = 0.96577432, 0.11268612  # survival::clogit(method="exact")
    np.testing.assert_allclose(ml_estimate(by_case(data.assign(outcome="r.a.1"), ONE)), want, 1e-6)


def test_the_objective_of_several_cases_is_their_likelihood_less_boehnings_bound():
    data = study([5] * 60, outcomes=ONE.leaves)
    data = data[data.groupby("stratum").case.transform("sum").between(1, 4)]
    fit = quick_fit(by_case(data, ONE, standardize=False))
    q, members = fit.variational, data[["x", "w"]].to_numpy().reshape(-1, 5, 2)
    mean = np.array([q.inclusion @ q.slab_mean[:, 0], q.covariate_mean.sum()])
    # The bound and the priors do not depend on which members are the cases.
    first_alone = Study(ONE, np.repeat("r.a.1", len(members)), members, 1, None)
    rest = dense_elbo(first_alone, q) - special.log_softmax(members @ mean, axis=1)[:, 0].sum()
    assert fit.elbo == pytest.approx(enumerated(data, mean)[0] + rest, rel=1e-10)


def test_exchanging_cases_and_controls_reverses_the_effects():
    data = study([4, 7] * 40)
    fit = quick_fit(by_case(data))
    assert fit.groups.groupby(fit.groups.index.str.startswith("r.b")).nunique().eq(1).all()
    assert fit.groups.max() == 2
    mirrored = quick_fit(by_case(data.assign(case=~data.case, x=-data.x, w=-data.w)))
    assert mirrored.elbo == pytest.approx(fit.elbo, rel=1e-9)
    np.testing.assert_allclose(
        *(each.group_effects("ml")[["mean", "sd"]] for each in (fit, mirrored))
    )


@pytest.mark.parametrize("make", [by_case, by_count])
def test_order_threads_pickles_files_and_batches_change_nothing(make, tmp_path):
    data = study([*range(2, 36), 60])
    model = make(data)
    fit = quick_fit(model, threads=1)
    assert_same_fit(fit, quick_fit(model, threads=2))
    assert_same_fit(fit, quick_fit(pickle.loads(pickle.dumps(model))))
    assert_same_fit(fit, quick_fit(make(data.sample(frac=1, random_state=1))), rtol=1e-6)
    fit.save(tmp_path / "fit")
    assert_same_fit(fit, fb.load(tmp_path / "fit"))
    batch = fb.fit_many([model], seed=1, restarts=2, progress=False)
    assert batch.status.elbo.iloc[0] == fit.elbo
    assert f"{fit.nodes.n_obs.max():,} cases" in str(fit)
    assert fit.plot().axes


def test_a_formula_for_counts_learns_from_one_copy_of_the_days():
    data = study([4, 5] * 20).assign(kind=lambda d: np.where(d.w > 1, "hot", "mild"))
    days = data[data.outcome == PATHS[0]]
    data["scaled"], data["mild"] = (data.x - days.x.mean()) / days.x.std(), data.kind == "mild"
    data = data.sample(frac=1, random_state=1)
    formula = quick_fit(by_count(data, exposures="scale(x)", covariates="w + kind"))
    columns = quick_fit(by_count(data, exposures=["scaled"], covariates=["w", "mild"]))
    assert_same_fit(formula, columns, rtol=1e-7)


def test_a_formula_for_counts_takes_values_that_differ_by_outcome():
    data = study([4, 5] * 20).sample(frac=0.8, random_state=1)
    data.loc[data.outcome == PATHS[3], "w"] += 1
    formula = quick_fit(by_count(data, covariates="I(w**2)"))
    assert_same_fit(formula, quick_fit(by_count(data.assign(w=data.w**2))))


@pytest.mark.parametrize(
    ("make", "lone"), [(by_case, "2 strata were .* no control"), (by_count, "only one row")]
)
def test_strata_without_information_are_counted(make, lone):
    data = study([1, 3, 3, 3, 3] + [40] * 3, outcomes=ONE.leaves)
    data.loc[:12, "count"] = [2, 0, 0, 0, 1, 2, 3, 1, 0, 1, 0, 0, 0]
    data.loc[:12, "case"] = data["count"] > 0
    data.loc[data.stratum == 3, ["x", "w"]] = 1.0
    fit = quick_fit(make(data, ONE))
    assert fit.converged
    notes = pd.Series(fit.diagnostics)
    for note in (lone, r"2 strata were .* no case: \('r.a.1', 1\)", r"no column varies .* 3\)\.$"):
        assert notes.str.contains(note).sum() == 1


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (-1, "'count' is negative in row 7"),
        (0.5, "'count' is not a whole number in row 7"),
        (np.nan, "'count' is missing in row 7"),
        (np.inf, "'count' is infinite in row 7"),
        ("<10", "'count' must hold numbers"),
        (1e30, "add up to 1e\\+30"),
    ],
)
def test_a_bad_count_is_named(value, message):
    data = study([4] * 5).astype({"count": object})
    data.loc[7, "count"] = value
    with pytest.raises(fb.InputError, match=message):
        by_count(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"case": "case"}, "either case=.* or count="),
        ({"count": None}, "either case=.* or count="),
        ({"count": None, "case": "count"}, "use count="),
        ({"count": 0}, "No stratum has both a count above 0"),
        ({"stratum": "x"}, "No stratum has both a count above 0"),
        ({"exposures": ["stratum"]}, "'stratum' never varies"),
    ],
)
def test_misused_arguments_are_explained(options, message):
    with pytest.raises(fb.InputError, match=message):
        by_count(study([4] * 5), **options)


def test_a_table_without_its_zeros_is_flagged():
    data = study([5] * 30)
    with pytest.warns(fb.FitWarning, match="No count is 0"):
        quick_fit(by_count(data[data["count"] > 0]))


@pytest.mark.parametrize(("noise", "serious"), [(0.2, False), (0.6, True)])
def test_overdispersion_is_flagged(noise, serious, recwarn):
    fit = quick_fit(by_count(study([5] * 200, level=1.8, noise=noise)))
    assert "times as much within strata" in fit.diagnostics[0]
    assert len(recwarn) == serious
    assert fit.converged != serious


@pytest.mark.parametrize("make", [by_case, by_count])
def test_separation_is_flagged(make):
    data = study([6] * 200)
    data["case"] = data["count"] > 0
    with pytest.warns(fb.FitWarning, match="'x' separates cases"):
        quick_fit(make(data.assign(x=1.0 * data.case)))
