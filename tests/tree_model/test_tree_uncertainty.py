"""The averaged posterior and the groups' effects, against enumeration and other regressions."""

import itertools

import numpy as np
import pytest
from scipy import special
from statsmodels.discrete.conditional_models import ConditionalLogit
from tree_cases import DensePosterior, ancestors, quick_fit, simulate

import filbert as fb


def log_prior(included, level):
    counts = [(included[level == f].sum(), (level == f).sum()) for f in np.unique(level)]
    return sum(special.betaln(1 + count, 1 + size - count) for count, size in counts)


def assert_matches_enumeration(study, fit, variances):
    """`variances` holds a (tau, omega, log weight) for each point of their prior."""
    dense = DensePosterior(study)
    groupings = np.array(list(itertools.product([0, 1], repeat=len(study.tree))))
    logs, means, sds, taken = [], [], [], []
    for included, (tau, omega, log_weight) in itertools.product(groupings, variances):
        evidence, mean, sd = dense.fit(included, tau, omega)
        logs.append(evidence + log_prior(included, dense.level) + log_weight)
        means.append(mean), sds.append(sd), taken.append(included)
    weights, means, sds = special.softmax(logs), np.array(means), np.array(sds)
    np.testing.assert_allclose(fit.nodes.inclusion, weights @ taken, atol=0.02)

    chosen = ancestors(study.tree, study.tree.leaves) * np.array(taken)[:, None, :]
    same = (chosen[:, :, None] == chosen[:, None, :]).all(axis=-1)
    np.testing.assert_allclose(fit.same_group(), np.tensordot(weights, same, 1), atol=0.025)

    mean = np.tensordot(weights, means, 1)
    sd = np.sqrt(np.tensordot(weights, sds**2 + means**2, 1) - mean**2)
    for table, part in [
        (fit.exposure_effects(), np.s_[:, : study.k]),
        (fit.covariate_effects(), np.s_[:, study.k :]),
    ]:
        np.testing.assert_array_less(abs(table["mean"] - mean[part].ravel()), 0.06 * table["sd"])
        np.testing.assert_allclose(table["sd"], sd[part].ravel(), rtol=0.05)


@pytest.mark.parametrize(("n", "k", "controls"), [(800, 1, 1), (600, 2, 3)])
def test_averages_match_an_enumeration_of_the_groupings(n, k, controls):
    tree = fb.Tree.from_paths(["r.a.1", "r.a.2", "r.b.1", "r.b.2"])
    shifts = {"r": 0.2, "r.b": 0.3, "r.a.1": 0.25}
    study = simulate(n, k, 1, controls=controls, tree=tree, shifts=shifts, confounding=0.8)
    tau, omega = [0.3, 0.1], [0.2, 0.02]
    fit = study.sets(standardize=False).fit(seed=1, tau=tau, omega=omega, update_hyper=False)
    assert_matches_enumeration(study, fit, [(tau, omega, 0)])


def test_the_sampler_passes_between_nodes_that_explain_the_same_rows():
    tree = fb.Tree.from_paths(["r.b.1.1", "r.c"])
    study = simulate(3000, 2, 0, tree=tree)
    fit = study.pairs(standardize=False).fit(seed=1, tau=1e4, update_hyper=False)
    assert_matches_enumeration(study, fit, [([1e4, 1e4], [1, 1], 0)])


def test_averages_over_tau_and_omega_match_quadrature():
    tree = fb.Tree.from_edges([("r", "a"), ("r", "b")], levels=dict.fromkeys("rab", 0))
    study = simulate(300, 1, 1, tree=tree, shifts={"r": 0.3, "a": 0.25})
    study.members /= np.sqrt(np.mean(study.differences**2, axis=(0, 1)))

    def taper(variance):
        return -2 * np.log1p(variance / (3 * 2.5**2))

    # With so few rows, the scale of tau's prior is at its cap of 0.5.
    variances = [
        ([tau], [omega], (np.log(omega / tau) - 0.25 / tau) / 2 + taper(tau) + taper(omega))
        for tau in np.exp(np.arange(-4.0, 5))
        for omega in np.exp(np.arange(-12.0, 5, 1.3))
    ]
    assert_matches_enumeration(study, study.pairs().fit(seed=1, draws=20_000), variances)


@pytest.mark.parametrize("width", [0.5, 1e8])
def test_group_effects_are_the_posterior_given_the_grouping(width):
    study = simulate(4000)
    fit = quick_fit(study.pairs(standardize=False), tau=width, omega=0.1, update_hyper=False)
    _, mean, sd = DensePosterior(study).fit(fit.nodes.selected.to_numpy(), [width] * 2, [0.1] * 2)
    table = fit.group_effects().loc[fit.groups.drop_duplicates()]
    first = ~fit.groups.duplicated()
    np.testing.assert_allclose(table["mean"], mean[first, :2].ravel(), atol=1e-4)
    np.testing.assert_allclose(table["sd"], sd[first, :2].ravel(), rtol=2e-3)


def test_a_group_without_a_selected_ancestor_still_has_an_interval():
    fit = quick_fit(simulate(3000, 1, 0, shifts={"r.b": 1.0}).pairs())
    assert not fit.nodes.selected["r"]
    null, regression = fit.group_effects().iloc[0], fit.group_effects("ml").iloc[0]
    np.testing.assert_allclose(null, regression, atol=0.1 * regression.sd)


@pytest.mark.parametrize("controls", [1, 4])
def test_ml_group_effects_match_statsmodels(controls):
    study = simulate(500, controls=controls)
    table = study.table()
    table = table[table.case | (table.index % 3 > 0) | (controls == 1)]  # sets of several sizes
    fit = quick_fit(study.sets(table))
    effects = fit.group_effects("ml")
    assert fit.groups.max() > 1
    for group, rows in table.groupby(table.outcome.map(fit.groups)):
        columns = rows[["x1", "x2", "w1", "w2"]]
        peer = ConditionalLogit(rows.case, columns, groups=rows.stratum).fit(method="newton")
        np.testing.assert_allclose(effects.loc[group, "mean"], peer.params[:2], atol=1e-6)
        np.testing.assert_allclose(effects.loc[group, "sd"], peer.bse[:2], atol=1e-6)
        assert (effects.loc[group, "n_obs"] == rows.case.sum()).all()


def test_ml_says_which_groups_have_no_estimate():
    study = simulate(k=1, m=1)
    separated = (study.outcome == "r.a.1")[:, None]
    x, w = np.where(separated, abs(study.x), study.x), study.w * (study.outcome < "r.b")[:, None]
    fit = quick_fit(fb.TreeModel(study.tree, study.outcome, x, w), update_hyper=False)
    with pytest.warns(fb.FitWarning, match=f"in group {fit.groups['r.a.1']}:"):
        table = fit.group_effects("ml")
    assert list(table.index[table["mean"].isna()]) == [(fit.groups["r.a.1"], "x1")]
    assert np.isfinite(fit.group_effects()).all(axis=None)


def test_ml_has_no_estimate_for_an_exposure_that_a_covariate_repeats():
    study = simulate()
    fit = quick_fit(fb.TreeModel(study.tree, study.outcome, study.x, 3 * study.x[:, 0]))
    with pytest.warns(fb.FitWarning, match="collinear"):
        means = fit.group_effects("ml")["mean"].unstack()
    assert means.x1.isna().all()
    assert means.x2.notna().all()


def test_intervals_cover_under_strong_confounding():
    covered = []
    for seed in range(40):
        study = simulate(900, seed=seed, confounding=0.9)
        table, truth = quick_fit(study.pairs()).exposure_effects(), study.beta.to_numpy().ravel()
        covered.append((table.lower < truth) & (truth < table.upper))
    assert 0.92 < np.mean(covered) < 0.995


@pytest.mark.parametrize("effects", [(0, 8, 12), (0, -8, 12)])
def test_very_strong_effects_in_few_pairs_are_not_shrunk_away(effects):
    codes = np.array([f"r.{block}.{code}" for block in "abc" for code in range(5)])
    truth = np.repeat(effects, 5)
    for seed in range(8):
        rng = np.random.default_rng(seed)
        outcome, x = rng.integers(15, size=300), rng.normal(size=300)
        x *= np.where(rng.random(300) < special.expit(truth[outcome] * x), 1, -1)
        model = fb.TreeModel(fb.Tree.from_paths(codes), codes[outcome], x[:, None])
        found = model.fit(seed=1).exposure_effects().loc[codes]
        np.testing.assert_array_less(abs(found["mean"] - truth), 3.5 * found["sd"])
