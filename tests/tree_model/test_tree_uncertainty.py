"""The averaged posterior and the groups' effects, against enumeration and other regressions."""

import itertools

import numpy as np
import pytest
from scipy import special, stats
from statsmodels.discrete.conditional_models import ConditionalLogit
from tree_cases import DensePosterior, ancestors, quick_fit, simulate

import filbert as fb


def log_prior(included, level):
    counts = [(included[level == f].sum(), (level == f).sum()) for f in np.unique(level)]
    return sum(special.betaln(1 + count, 1 + size - count) for count, size in counts)


def enumerate_posterior(dense, variances, scatters=((0, 0),)):
    """Return the log weight, inclusions, means, sds and scatter of every state.

    `variances` holds a (tau, omega, log weight) for each point of their prior, and `scatters` a
    (variance, log weight).
    """
    states = []
    for scatter, log_share in scatters:
        free = ~dense.is_leaf | (scatter == 0)
        for chosen in itertools.product([0, 1], repeat=free.sum()):
            included = np.zeros(len(free), dtype=int)
            included[free] = chosen
            prior = log_share + log_prior(included[free], dense.level[free])
            for tau, omega, log_weight in variances:
                evidence, mean, sd = dense.fit(included, tau, omega, scatter)
                states.append((evidence + prior + log_weight, included, mean, sd, scatter))
    return [np.array(each) for each in zip(*states, strict=True)]


def assert_matches_enumeration(study, fit, *priors):
    logs, taken, means, sds, scatters = enumerate_posterior(DensePosterior(study), *priors)
    weights, grouped = special.softmax(logs), special.softmax(np.where(scatters, -np.inf, logs))
    np.testing.assert_allclose(fit.nodes.inclusion, grouped @ taken, atol=0.02)

    chosen = ancestors(study.tree, study.tree.leaves) * taken[:, None, :]
    same = (chosen[:, :, None] == chosen[:, None, :]).all(axis=-1)
    np.testing.assert_allclose(fit.same_group(), np.tensordot(grouped, same, 1), atol=0.025)

    probability = weights[scatters > 0].sum()
    # The fit has one expansion for all states, and the enumeration one at each state's own mode.
    assert fit.scatter.probability == pytest.approx(probability, abs=0.035)
    if probability:
        spread = np.sqrt(weights @ scatters / probability)
        np.testing.assert_allclose(fit.scatter.sd, spread, rtol=0.05)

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


def taper(variance):
    return -2 * np.log1p(variance / (3 * 2.5**2))


# With so few rows as below, the scale of tau's prior is at its cap of 0.5.
TAUS = [
    (tau, -(np.log(tau) + 0.25 / tau) / 2 + taper(tau)) for tau in np.exp(np.arange(-4, 5, 1.2))
]
OMEGAS = [(omega, np.log(omega) / 2 + taper(omega)) for omega in np.exp(np.arange(-12, 5, 1.6))]


def scatter_prior():
    """No scatter, and a grid over its log-logistic root, with equal weight on the two."""
    roots = 0.1 * np.exp(np.arange(-0.9, 1.3, 0.3))
    shares = special.log_softmax(stats.fisk(7, scale=0.1).logpdf(roots) + np.log(roots))
    return [(0, 0), *zip(roots**2, shares, strict=True)]


def standardised(study):
    study.members /= np.sqrt(np.mean(study.differences**2, axis=(0, 1)))
    return study


@pytest.mark.parametrize(("k", "shift"), [(1, 0.25), (2, 0.3)])
def test_averages_over_the_variances_and_scatter_match_quadrature(k, shift):
    tree = fb.Tree.from_edges([("r", "a"), ("r", "b")], levels=dict.fromkeys("rab", 0))
    study = standardised(simulate(300, k, 1, tree=tree, shifts={"r": 0.3, "a": shift}))
    variances = [
        ([tau], [omega], a + b) for (tau, a), (omega, b) in itertools.product(TAUS, OMEGAS)
    ]
    fit = study.pairs().fit(seed=1, draws=20_000)
    assert_matches_enumeration(study, fit, variances, scatter_prior())


def test_scatter_is_weighed_rightly_in_a_tree_of_several_levels():
    tree = fb.Tree.from_paths(["r.a.1", "r.a.2", "r.b"])
    study = standardised(simulate(200, 1, 0, tree=tree, shifts={"r": 0.3, "r.a.1": 0.3}))
    variances = [([s, t], [1, 1], a + b) for (s, a), (t, b) in itertools.product(TAUS, TAUS)]
    fit = study.pairs().fit(seed=1, draws=20_000)
    assert_matches_enumeration(study, fit, variances, scatter_prior())


WIDE_TREE = fb.Tree.from_paths([f"r.{block}.{code}" for block in range(6) for code in range(40)])


def test_intervals_cover_when_every_outcome_has_its_own_effect():
    covered = []
    for seed in range(12):
        own = np.random.default_rng(seed).normal(0, 0.07, len(WIDE_TREE.leaves))
        shifts = {"r": 0.2, **dict(zip(WIDE_TREE.leaves, own, strict=True))}
        study = simulate(8000, 1, 0, seed=seed, tree=WIDE_TREE, shifts=shifts)
        table = quick_fit(study.pairs(), draws=300).exposure_effects()
        truth = study.beta.to_numpy().ravel()
        covered.append((table.lower < truth) & (truth < table.upper))
    assert 0.93 < np.mean(covered) < 0.99


def test_plenty_of_rows_tell_scatter_from_outcomes_that_stand_apart():
    own = np.random.default_rng(0).normal(0, 0.06, len(WIDE_TREE.leaves))
    scattered, apart = (
        quick_fit(simulate(150_000, 1, 0, tree=WIDE_TREE, shifts=shifts).pairs(), draws=400)
        for shifts in (dict(zip(WIDE_TREE.leaves, own, strict=True)), {"r.2.7": 0.6})
    )
    assert scattered.scatter.probability > 0.9
    assert scattered.scatter.sd["x1"] == pytest.approx(0.06, rel=0.2)
    assert apart.scatter.probability < 0.01
    assert apart.exposure_effects()["mean"]["r.2.7", "x1"] == pytest.approx(0.6, abs=0.2)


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
    with pytest.warns(fb.FitWarning, match="'x1' separates"):
        fit = quick_fit(fb.TreeModel(study.tree, study.outcome, x, w), update_hyper=False)
    with pytest.warns(fb.FitWarning, match=f"'x1' exists in group {fit.groups['r.a.1']}:"):
        table = fit.group_effects("ml")
    assert list(table.index[table["mean"].isna()]) == [(fit.groups["r.a.1"], "x1")]
    assert np.isfinite(fit.group_effects()).all(axis=None)


def test_ml_has_no_estimate_for_an_exposure_that_a_covariate_repeats():
    study = simulate()
    with pytest.warns(fb.FitWarning, match="'x1', 'w1' are collinear"):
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


@pytest.mark.filterwarnings("ignore:.*separates cases")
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
