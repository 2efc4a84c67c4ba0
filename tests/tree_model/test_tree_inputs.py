"""Trees, columns and matched sets as users give them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tree_cases import PATHS, assert_same_fit, quick_fit, simulate

import filbert as fb

STUDY = simulate(400)
SETS = simulate(300, controls=3)


def pairs(**changes):
    given = {"tree": STUDY.tree, "outcome": STUDY.outcome, "x": STUDY.x, "w": STUDY.w}
    return fb.TreeModel(**given | changes)


def test_every_way_to_give_a_tree_gives_the_same_one():
    edges = STUDY.tree.edges
    table = pd.DataFrame({"chapter": "r", "block": [code[:3] for code in PATHS], "code": PATHS})
    for tree in [
        fb.Tree.from_edges(edges[::-1][["child", "parent"]]),
        fb.Tree.from_edges(edges.to_numpy()),
        fb.Tree.from_edges(pl.from_pandas(edges)),
        fb.Tree.from_edges(zip(edges.parent.repeat(2), edges.child.repeat(2), strict=True)),
        fb.Tree.from_table(table, ["chapter", "block", "code"]),
    ]:
        pd.testing.assert_frame_equal(tree.edges, edges)


def test_a_table_may_have_short_branches():
    codes = {"top": ["A", "A", "B"], "middle": ["A1", None, "B"], "code": ["A11", "A2", "B1"]}
    edges = fb.Tree.from_table(codes, list(codes)).edges
    assert edges.to_numpy().tolist() == [["A", "A1"], ["A1", "A11"], ["A", "A2"], ["B", "B1"]]


def test_codes_that_are_equal_as_numbers_are_distinct():
    tree = fb.Tree.from_paths(["7.10", "7.1", "7.2"])
    assert list(tree.leaves) == ["7.1", "7.2", "7.10"]
    outcome = np.where(STUDY.outcome < "r.b", "7.10", "7.1")
    counts = quick_fit(pairs(tree=tree, outcome=outcome)).nodes.n_obs
    assert list(counts) == [400, sum(outcome == "7.1"), 0, sum(outcome == "7.10")]
    with pytest.raises(fb.InputError, match="spelt alike"):
        pairs(tree=tree, outcome=outcome.astype(float))
    with pytest.raises(fb.InputError, match="dtype=str"):
        fb.Tree.from_paths([7.1, 7.2])


@pytest.mark.parametrize(
    ("edges", "levels", "message"),
    [
        ([("r", "x"), ("a", "b"), ("b", "a"), ("b", "c")], None, "cycle through 'a', 'b'"),
        ([("a", "a")], None, "cycle through 'a'"),
        ([("a", "c"), ("b", "c")], None, "'c' has two parents, 'a', 'b'"),
        ([("a", None)], None, "child is missing in row 0"),
        ([("a", "b", "c")], None, "pairs"),
        ([], None, "no nodes"),
        ([("a", "b")], {"a": 0}, "no level for 'b'"),
        ([("a", "b")], {"a": 0, "b": 1, "c": 1}, "'c', which the tree does not have"),
        ([("a", "b")], [0, 1], "must map each node"),
    ],
)
def test_a_broken_tree_is_refused_by_name(edges, levels, message):
    with pytest.raises(fb.InputError, match=message):
        fb.Tree.from_edges(edges, levels)


def test_a_chain_of_100_000_nodes_is_fitted():
    depth = 100_000
    tree = fb.Tree.from_edges({"parent": np.arange(depth - 1), "child": np.arange(1, depth)})
    model = fb.TreeModel(tree, np.full(400, depth - 1), STUDY.x[:, 0])
    fit = quick_fit(model, restarts=0, draws=1, tol=1, update_hyper=False)
    one_node = fb.TreeModel(fb.Tree.from_paths(["a"]), ["a"] * 400, STUDY.x[:, 0])
    single = quick_fit(one_node, tau=depth, update_hyper=False)
    np.testing.assert_allclose(fit.exposure_effects(), single.exposure_effects(), atol=0.02)
    assert fit.summary().subtrees.tolist() == ["0"]


def test_several_roots_and_a_leaf_without_data():
    tree = fb.Tree.from_paths([code[2:] for code in PATHS] + ["b.9"])
    study = simulate(3000)
    outcome = [code[2:] for code in study.outcome]
    fit = quick_fit(fb.TreeModel(tree, outcome, study.x, study.w))
    effects = fit.exposure_effects().xs("x1", level="column")
    assert fit.groups["b.9"] == fit.groups["b.1"] != fit.groups["a.1"]
    assert effects["mean"]["b.9"] == pytest.approx(1.2, abs=0.25)
    assert effects["sd"]["b.9"] > effects["sd"]["b.1"]


def test_data_at_an_inner_node_get_a_leaf_of_their_own():
    coded = np.where(STUDY.outcome == "r.b.1", "r.b", STUDY.outcome)
    without = fb.Tree.from_paths([code for code in PATHS if code != "r.b.1"])
    fit = quick_fit(pairs(tree=without, outcome=coded))
    assert_same_fit(fit, quick_fit(pairs()))
    assert "r.b" in fit.groups.index
    assert "r.b (itself)" in fit.nodes.index


def test_the_order_of_rows_does_not_matter():
    order = np.random.default_rng(0).permutation(400)
    shuffled = pairs(outcome=STUDY.outcome[order], x=STUDY.x[order], w=STUDY.w[order])
    assert_same_fit(quick_fit(shuffled), quick_fit(pairs()), rtol=1e-7)
    table = SETS.table().sample(frac=1, random_state=0)
    assert_same_fit(quick_fit(SETS.sets(table)), quick_fit(SETS.sets()), rtol=1e-7)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(np.float32),
        lambda x: x.astype(np.int8),
        lambda x: x.astype(bool),
        lambda x: x.astype(">f8"),
        np.asfortranarray,
        read_only,
        lambda x: np.repeat(x, 2, axis=0)[::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.tolist(),
        lambda x: pd.DataFrame(x, index=np.arange(len(x)) * 3, dtype="Int64"),
        lambda x: pl.DataFrame(x),
        lambda x: pa.table({"a": x[:, 0], "b": x[:, 1]}),
    ],
)
def test_any_kind_of_matrix_gives_the_same_fit_and_is_left_alone(convert):
    x, y = (STUDY.x > 0).astype(float), STUDY.w[:, 0] > 0
    given = convert(x)
    assert_same_fit(quick_fit(pairs(x=given, w=None, y=y)), quick_fit(pairs(x=x, w=None, y=y)))
    np.testing.assert_array_equal(np.asarray(given, dtype=float), x)


@pytest.mark.parametrize("value", [np.nan, np.inf, pd.NA])
@pytest.mark.parametrize("argument", ["x", "w"])
def test_a_missing_value_is_refused_with_its_column_and_row(argument, value):
    table = pd.DataFrame({"dose": STUDY.x[:, 0]}, index=np.arange(400) + 100, dtype=object)
    table.loc[107, "dose"] = value
    with pytest.raises(fb.InputError, match=f"'dose' of {argument} is .* in row 107"):
        pairs(**{argument: table})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outcome": ["r.z", *STUDY.outcome[1:]]}, "'r.z', which the tree does not have"),
        ({"outcome": [None, *STUDY.outcome[1:]]}, "outcome is missing in row 0"),
        ({"x": STUDY.x * [1, 0]}, "'x2' never varies"),
        ({"x": STUDY.x * [1e200, 1]}, "'x1' is too large"),
        ({"x": STUDY.x[1:]}, "x has 399 rows"),
        ({"x": None}, "at least one exposure"),
        ({"x": np.ones((400, 1001))}, "1000 is the most"),
        ({"y": np.arange(400) % 2 + 1}, "== 2"),
        ({"outcome": pd.Series(STUDY.outcome), "x": pd.DataFrame(STUDY.x)[::-1]}, "index of x"),
        ({"inclusion_prior": [fb.Beta(1, 1)]}, "one for each level"),
        ({"inclusion_prior": 0.5}, "fb.Beta"),
    ],
)
def test_bad_data_are_refused(changes, message):
    with pytest.raises(fb.InputError, match=message):
        pairs(**changes)


def test_a_code_for_missing_values_is_flagged():
    x = STUDY.x.copy()
    x[:3, 1] = -9999
    with pytest.warns(fb.FitWarning, match="'x2' dwarf the rest"):
        assert not quick_fit(pairs(x=x)).converged


def test_a_prior_too_wide_for_the_arithmetic_is_refused():
    with pytest.raises(fb.FitError, match="smaller tau"):
        quick_fit(pairs(), tau=1e20, update_hyper=False)


def test_a_pair_whose_case_equals_its_control_adds_a_constant():
    outcome = np.r_[STUDY.outcome, STUDY.outcome[:5]]
    x, w = (np.r_[values, np.zeros((5, 2))] for values in (STUDY.x, STUDY.w))
    model = pairs(outcome=outcome, x=x, w=w, standardize=False)
    fit, plain = quick_fit(model), quick_fit(pairs(standardize=False))
    assert fit.elbo == pytest.approx(plain.elbo - 5 * np.log(2), abs=1e-5)
    assert list(model.update(fit.variational).g_eta[-5:]) == [1 / 8] * 5


def test_pairs_give_one_fit_as_differences_as_pairs_and_as_sets():
    case, control = STUDY.members[:, 0], STUDY.members[:, 1]
    x_case = pd.DataFrame(case[:, :2], columns=["pm_case", "no2_case"])
    x_control = pd.DataFrame(control[:, 1::-1], columns=["no2_control", "pm_control"])
    paired = quick_fit(
        fb.TreeModel.from_pairs(
            STUDY.tree, STUDY.outcome, x_case, x_control, case[:, 2:], control[:, 2:]
        )
    )
    assert list(paired.exposure_effects().index.unique("column")) == ["pm", "no2"]
    assert_same_fit(paired, quick_fit(pairs()))
    assert_same_fit(paired, quick_fit(STUDY.sets()))


def test_incomplete_strata_are_left_out_and_counted():
    table = SETS.table()
    lost = ((table.stratum < 2) & table.case) | ((table.stratum == 2) & ~table.case)
    fit = quick_fit(SETS.sets(table[~lost]))
    assert fit.converged
    assert fit.diagnostics == [
        "2 strata were left out for having no case: 0, 1.",
        "1 stratum was left out for having no control: 2.",
    ]
    assert_same_fit(fit, quick_fit(SETS.sets(table[table.stratum > 2])))


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("outcome", lambda t: t.outcome.mask(t.index == 21, "r"), "5 has several outcomes"),
        ("case", lambda t: np.where(t.case, "yes", "no"), "== 'yes'"),
        ("x1", lambda t: t.stratum * 0.1, "'x1' never varies within a matched set"),
        ("stratum", lambda t: t.stratum.mask(t.index == 3), "'stratum' is missing in row 3"),
        ("w2", lambda t: t.w2.mask(t.index == 3), "'w2' is missing in row 3"),
    ],
)
def test_bad_sets_are_refused(column, change, message):
    with pytest.raises(fb.InputError, match=message):
        SETS.sets(SETS.table().assign(**{column: change}))


def test_a_formula_is_expanded_before_rows_are_compared():
    table = SETS.table().assign(day=lambda t: np.where(t.w2 > 0, "work", "rest"))
    by_formula = quick_fit(SETS.sets(table, covariates="I(w1**2) + day"))
    by_hand = quick_fit(SETS.sets(table.assign(w1=table.w1**2, w2=table.w2 > 0)))
    assert_same_fit(by_formula, by_hand, rtol=1e-9)
    assert by_formula.covariate_effects().index[1][1] == "day[T.work]"


def test_a_stratum_may_be_several_columns():
    table = SETS.table().assign(person=lambda t: t.stratum // 10, month=lambda t: t.stratum % 10)
    fit = quick_fit(SETS.sets(table, stratum=["person", "month"]))
    assert_same_fit(fit, quick_fit(SETS.sets()))
