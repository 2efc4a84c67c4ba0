"""The variational objective, and the search for its best optimum."""

import copy
import dataclasses
import itertools

import numpy as np
import pytest
from tree_cases import (
    PATHS,
    SHIFTS,
    assert_same_fit,
    dense_elbo,
    predictor_moments,
    quick_fit,
    simulate,
)

import filbert as fb


@pytest.mark.parametrize(
    ("k", "m", "controls"), [(1, 0, 1), (2, 2, 1), (5, 7, 1), (1, 0, 3), (2, 3, 4)]
)
def test_the_elbo_matches_dense_algebra_and_never_falls(k, m, controls):
    study = simulate(700, k, m, controls=controls)
    fit = quick_fit(study.sets(standardize=False))
    assert fit.converged
    assert fit.elbo == pytest.approx(dense_elbo(study, fit.variational), rel=1e-10)
    assert fit.elbo == fit.elbo_trace[-1] >= fit.restarts.max()
    assert (np.diff(fit.elbo_trace) >= 0).all()


def test_levels_have_their_own_priors_and_are_matched_by_label():
    depth = {node: "zyx"[node.count(".")] for node in fb.Tree.from_paths(PATHS).nodes[::-1]}
    study = simulate(600, tree=fb.Tree.from_paths(PATHS, levels=depth))
    priors = {"z": fb.Beta(9, 1), "x": fb.Beta(1, 20), "y": fb.Beta(2, 3)}
    fit = quick_fit(study.pairs(standardize=False, inclusion_prior=priors))
    assert fit.nodes.level.to_dict() == depth
    want = dense_elbo(study, fit.variational, [(1, 20), (2, 3), (9, 1)])
    assert fit.elbo == pytest.approx(want, rel=1e-10)


@pytest.mark.parametrize("controls", [1, 3])
def test_no_small_change_of_the_state_raises_the_elbo(controls):
    model = simulate(controls=controls).sets()
    fit = quick_fit(model, tol=1e-9)
    rng = np.random.default_rng(0)
    for name in ("inclusion", "slab_mean", "covariate_mean", "a", "b", "tau", "omega"):
        values = getattr(fit.variational, name)
        change = 1e-3 * rng.normal(size=values.shape) * (1 - values if name == "inclusion" else 1)
        for sign in (-1, 1):
            state = dataclasses.replace(fit.variational, **{name: values * (1 + sign * change)})
            assert model.update(state, update_hyper=False).elbo < fit.elbo + 1e-7, name


def start_at(fit, nodes):
    state = copy.deepcopy(fit.variational)
    state.inclusion[:], state.tau[:] = state.nodes.isin(nodes), 0.5
    return state


@pytest.mark.parametrize("seed", range(3))
def test_the_search_is_as_good_as_a_start_from_every_set_of_nodes(seed):
    tree = fb.Tree.from_paths(["r.b.1", "r.b.2", "r.c"])
    model = simulate(400, tree=tree, seed=seed, shifts=SHIFTS | {"r.b.1": -0.7}).pairs()
    fit = model.fit(seed=seed, draws=4)
    for chosen in itertools.product([False, True], repeat=len(tree)):
        start = start_at(fit, tree.nodes[list(chosen)])
        assert quick_fit(model, init=start, restarts=0, draws=4).elbo < fit.elbo + 1e-4


def test_one_outcome_that_differs_from_many_siblings_is_the_one_selected():
    tree = fb.Tree.from_paths([f"r.{k}" for k in range(12)])
    study = simulate(60_000, 1, 0, tree=tree, shifts={"r": 0.2, "r.11": 2.0})
    nodes = quick_fit(study.pairs(), restarts=0).nodes
    assert list(nodes.index[nodes.selected]) == ["r", "r.11"]


def test_a_level_without_effects_selects_nothing():
    tree = fb.Tree.from_paths([f"r.{block}.{k}" for block in "ab" for k in range(40)])
    fit = quick_fit(simulate(20_000, tree=tree, seed=2).pairs(), restarts=4)
    assert fit.variational.tau[1] < 1e-3
    assert fit.groups.max() == 2
    assert fit.nodes.inclusion[tree.leaves].mean() < 0.15


def test_update_gives_the_bound_and_the_best_variances_at_any_state():
    study = simulate(300)
    model, rng = study.pairs(standardize=False), np.random.default_rng(1)
    q = quick_fit(model).variational
    q.inclusion, q.spike_var = rng.uniform(size=(2, len(q.nodes)))
    q.slab_mean, q.tau, q.omega = rng.normal(size=q.slab_mean.shape), np.ones(2), np.ones(2)

    held = model.update(q, update_hyper=False)
    mean, variance = predictor_moments(study, q, study.differences[:, 0])
    np.testing.assert_allclose(held.eta, np.sqrt(mean**2 + variance))
    np.testing.assert_allclose(held.g_eta, np.tanh(held.eta / 2) / (4 * held.eta))
    assert held.elbo == pytest.approx(dense_elbo(study, q))

    step = model.update(q)
    elbos = [
        dense_elbo(study, dataclasses.replace(q, tau=step.tau * a, omega=step.omega * b))
        for a, b in [(1, 1), (0.99, 1), (1.01, 1), (1, 0.99), (1, 1.01)]
    ]
    assert step.elbo == pytest.approx(elbos[0])
    assert np.argmax(elbos) == 0


def test_fixed_variances_stay_as_given():
    fit = quick_fit(simulate().pairs(), tau={1: 0.3, 0: 2.0}, omega=0.1, update_hyper=False)
    assert list(fit.variational.tau) == [2.0, 0.3]
    assert list(fit.variational.omega) == [0.1, 0.1]


def test_a_warm_start_keeps_its_optimum_and_may_lack_the_covariates():
    study = simulate()
    model = study.pairs()
    fit = model.fit(seed=1, draws=4)
    again = quick_fit(model, init=fit, restarts=0)
    assert again.elbo >= fit.elbo
    assert len(again.elbo_trace) <= 2
    plain = quick_fit(fb.TreeModel(study.tree, study.outcome, study.x * 1e6, standardize=False))
    assert quick_fit(model, init=plain, restarts=0).elbo == pytest.approx(fit.elbo, abs=1e-4)


def test_a_fit_that_is_cut_short_says_so():
    with pytest.warns(fb.FitWarning, match="max_iter=1"):
        fit = quick_fit(simulate().pairs(), max_iter=1)
    assert not fit.converged


def test_units_change_only_the_units_of_the_effects():
    study = simulate()
    fit = quick_fit(study.pairs())
    other = quick_fit(fb.TreeModel(study.tree, study.outcome, study.x * [1e6, 1], study.w * 1e-5))
    assert other.elbo == pytest.approx(fit.elbo, abs=1e-8)
    units = np.tile([1e6, 1], len(PATHS))[:, None]
    np.testing.assert_allclose(other.exposure_effects() * units, fit.exposure_effects(), atol=1e-7)
    np.testing.assert_allclose(other.covariate_effects() * 1e-5, fit.covariate_effects(), atol=1e-7)


def test_one_seed_gives_the_same_bits_on_any_threads():
    # Enough rows that one outcome's sums are split between tasks.
    model = simulate(150_000, 1, 1, tree=fb.Tree.from_paths(PATHS[2:5])).pairs()
    one, two, five = (quick_fit(model, threads=threads, restarts=3) for threads in (1, 2, 5))
    assert_same_fit(one, two)
    assert_same_fit(one, five)
    assert not one.nodes.equals(quick_fit(model, seed=2).nodes)


def test_binary_outcomes_are_pairs_with_a_sign():
    study = simulate()
    y = np.random.default_rng(0).random(len(study.x)) < 0.3
    sign = np.where(y, 1, -1)[:, None]
    model = fb.TreeModel(
        study.tree, study.outcome, study.x * sign, study.w * sign, y=y, standardize=False
    )
    assert_same_fit(quick_fit(model), quick_fit(study.pairs(standardize=False)))
