"""Posteriors with rival modes or long tails, against brute force."""

import brute_force as bf
import gauntlet
import numpy as np
import pytest
from scipy import special, stats

import filbert as fb

BAYESIAN = pytest.mark.parametrize("method", ["nuts", "nested"])
SD, WIDE = bf.scale(), {"coefficients": fb.Normal(0, bf.WIDE)}


def clusters(cases, areas=40):
    """Large areas at one rate, and two tiny ones with this many cases where one is expected."""
    rng = np.random.default_rng(1)
    expected = np.r_[np.full(areas, 100.0), 1, 1]
    y = np.r_[rng.poisson(100, areas), cases, cases]
    data = {"y": y, "g": np.arange(len(y)), "e": expected}
    priors = WIDE | {"g.sd": SD.prior}
    return fb.Model("y ~ (1 | g)", data, family="poisson", exposure="e", priors=priors), data


def cluster_truth(data):
    """By sd: the intercept's grid, and each area's Gauss-Hermite rule about its own peak."""
    y, e = data["y"], data["e"]
    (sds, prior), (nodes, weights) = SD.grid(130), special.roots_hermitenorm(11)
    log_masses = []
    for sd in sds:
        means, step = np.linspace(-1, 1, 41, retstep=True)
        means, step = (np.hypot(sd, 0.1) * 1.2 * part for part in (means[:, None], step))
        eta = np.log(y / e) + 0 * means
        for _ in range(25):
            curvature = e * np.exp(eta) + sd**-2
            eta += (y - e * np.exp(eta) - (eta - means) / sd**2) / curvature
        at = eta + nodes[:, None, None] / np.sqrt(curvature)
        terms = stats.poisson.logpmf(y, e * np.exp(at)) + stats.norm.logpdf(at, means, sd)
        rule = (np.log(weights) + nodes**2 / 2)[:, None, None] - np.log(curvature) / 2
        areas = special.logsumexp(terms + rule, 0).sum(1) + np.log(step)
        log_masses.append(special.logsumexp(areas + stats.norm.logpdf(means[:, 0], 0, bf.WIDE)))
    return bf.Truth({"g.sd": (sds, np.array(log_masses) + prior)})


@BAYESIAN
@pytest.mark.parametrize("cases", [12, 19, 20, 30])
def test_a_small_and_a_large_variance_get_their_true_shares(cases, method):
    model, data = clusters(cases)
    fit, truth = model.fit(method, seed=1), cluster_truth(data)
    assert fit.converged
    assert list(gauntlet.faults(fit, truth)) == []
    assert np.mean(fit.draws["g.sd"] < 0.15) == pytest.approx(truth.below("g.sd", 0.15), abs=0.03)


@BAYESIAN
def test_a_second_mode_is_reported_and_noted(method):
    fit = clusters(20)[0].fit(method, seed=1)
    search = fit.search
    assert len(search.modes) == 2
    assert search.modes["mass"].sum() == pytest.approx(1)
    small = search.places["g.sd"].idxmin()
    assert np.mean(fit.draws["g.sd"] < 0.2) == pytest.approx(search.modes["mass"][small], abs=0.06)
    assert set(search.starts["mode"]) == {0, 1}
    assert search.starts["evaluations"].sum() <= search.evaluations
    assert fit.converged
    assert "second mode, in which 'g.sd'" in fit.diagnostics[0]


def test_several_modes_give_the_same_bits_on_any_number_of_threads():
    one, two = (clusters(20)[0].fit(seed=3, threads=threads) for threads in (1, 2))
    assert np.array_equal(one.draws["g.effect"], two.draws["g.effect"])
    assert one.log_evidence == two.log_evidence


def test_sampling_one_mode_of_two_is_flagged():
    with pytest.warns(fb.FitWarning, match="second mode.*leaves it out"):
        clusters(20)[0].fit(exact=False, seed=1)


@pytest.mark.parametrize("method", ["ml", "mode", "nested"])
@pytest.mark.parametrize("areas", [40, 4000])  # only the smaller is searched without the screen
def test_the_screen_finds_the_better_variance_at_any_size(areas, method):
    for cases in (12 * areas // 40, 30 * areas // 40):
        model = clusters(cases, areas)[0]
        sds = np.geomspace(1e-3, 3, 40)
        best = sds[np.argmax([model.log_marginal({"g.sd": sd}) for sd in sds])]
        found = model.fit(method).summary().loc["g.sd", "q50"]
        assert (found > 0.12) == (best > 0.12)


@pytest.mark.parametrize("method", ["ml", "mode", "nested"])
@pytest.mark.parametrize("length", [120, 6000])
def test_the_better_sign_of_a_correlation_is_found_at_any_size(length, method):
    rng, t = np.random.default_rng(2), np.arange(length)
    y = 1.2 * (-1.0) ** t + np.sin(t / 8) + rng.normal(0, 0.7, length)
    fit = fb.Model("y ~ 1", {"y": y, "t": t}, latent=[fb.ar1("t")]).fit(method)
    assert fit.summary().loc["t.rho", "q50"] < -0.99


def far_rows(distance=10):
    rng = np.random.default_rng(3)
    x = rng.normal(size=100)
    y = 2 * x + rng.normal(0, 0.5, 100)
    x[:6], y[:6] = distance + rng.normal(0, 0.3, 6), rng.normal(0, 0.5, 6)
    return {"x": x, "y": y, "g": np.arange(100) % 10}


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
@pytest.mark.parametrize("distance", [10, 10_000])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + (1 | g)"])
def test_a_robust_regression_ignores_rows_far_out_in_x(formula, distance, method):
    data = far_rows(distance)
    fit = fb.Model(formula, data, family="student_t").fit(method, seed=1)
    line = stats.linregress(data["x"][6:], data["y"][6:])
    assert fit.summary().loc["x", "q50"] == pytest.approx(line.slope, abs=2 * line.stderr)
    assert np.median(fit.draws["x"]) == pytest.approx(line.slope, abs=2 * line.stderr)


def disagreeing_pairs(count):
    rng = np.random.default_rng(4)
    level = np.r_[np.zeros(80, int), 1 + np.arange(2 * count) // 2]
    y = np.r_[rng.normal(0, 0.5, 80), np.tile([-6.0, 6], count)]
    priors = WIDE | {"df": 3}
    return fb.Model("y ~ C(level)", {"y": y, "level": level}, family="student_t", priors=priors)


@pytest.mark.parametrize(("method", "count"), [("nuts", 1), ("nuts", 12), ("nested", 2)])
def test_each_level_whose_rows_disagree_visits_both(method, count):
    fit = disagreeing_pairs(count).fit(method, seed=1)
    high = np.array([fit.draws[f"C(level)[T.{k + 1}]"].ravel() for k in range(count)])
    assert fit.converged
    assert "second mode" in fit.diagnostics[0]
    assert (high > 0).mean(1) == pytest.approx(0.5, abs=0.05)
    assert np.mean(abs(high) < 2) < 0.05
    assert np.mean((high[0] > 0) & (high[-1] > 0)) == pytest.approx(0.5 / min(count, 2), abs=0.05)


def test_nested_says_when_there_are_too_many_modes_to_list():
    with pytest.warns(fb.FitWarning, match="two modes each"):
        disagreeing_pairs(12).fit("nested")


def test_nested_flags_a_coefficient_with_a_shoulder():
    model, truth = gauntlet.draw("regression, beta", 3)
    with pytest.warns(fb.FitWarning, match="'x' reaches far beyond"):
        fit = model.fit("nested")
    assert truth.below("x", fit.summary().loc["x", "q97.5"]) < 0.85


@pytest.mark.parametrize("rows", [200, 5000])
def test_nested_flags_an_sd_that_only_the_approximation_bounds(rows):
    rng = np.random.default_rng(5)
    x = rng.normal(size=rows)
    data = {"x": x, "y": rng.logistic(size=rows) < x + rng.normal(size=rows), "g": range(rows)}
    with pytest.warns(fb.FitWarning, match="too narrow"):
        fb.Model("y ~ x + (1 | g)", data, family="binomial").fit("nested")


@pytest.mark.parametrize("copies", [1, 400])  # the larger has no evaluations to spare
def test_nested_follows_the_tails_of_four_hyperparameters(copies):
    rng = np.random.default_rng(6)
    codes = np.indices((8, 5, 4, copies)).reshape(4, -1)
    y = rng.normal(size=codes.shape[1]) + rng.normal(0, 0.5, 8)[codes[0]] + 0.1 * codes[1]
    data = {"y": y, "a": codes[0], "b": codes[1], "c": codes[2]}
    axes = dict.fromkeys(["a.sd", "b.sd", "c.sd"], SD) | {"sigma": bf.positive(1, 0.1)}
    model = fb.Model(
        "y ~ (1 | a) + (1 | b) + (1 | c)", data, priors=WIDE | {k: a.prior for k, a in axes.items()}
    )

    def log_likelihood(*values):
        """A balanced design splits into sums of squares, each with a variance of its own."""
        sigma, rows, total = values[-1], len(y), 0
        rest, of_mean = ((y - y.mean()) ** 2).sum(), sigma**2 + rows * bf.WIDE**2
        for sd, code in zip(values[:3], codes[:3], strict=True):
            levels = code.max() + 1
            squares = (np.bincount(code, y - y.mean()) ** 2).sum() * levels / rows
            variance = sigma**2 + sd**2 * rows / levels
            total += (levels - 1) * np.log(variance) + squares / variance
            rest, of_mean = rest - squares, of_mean + variance - sigma**2
        total += (rows - 15) * np.log(sigma**2) + rest / sigma**2
        total += np.log(of_mean) + rows * y.mean() ** 2 / of_mean
        return -(total + rows * np.log(2 * np.pi)) / 2

    fit = model.fit("nested")
    assert fit.converged
    assert list(gauntlet.faults(fit, bf.by_importance(axes, log_likelihood))) == []


def test_the_evidence_is_within_its_own_error():
    """Binary pairs, whose guide is rough, so that the bridge is long."""
    rng, g = np.random.default_rng(7), np.arange(160) // 2
    y = (rng.logistic(size=160) < rng.normal(0, 1.5, 80)[g]).astype(float)
    truth = bf.random_intercepts(lambda eta: special.log_expit(np.outer(2 * y - 1, eta)), g, {})
    model = fb.Model(
        "y ~ (1 | g)", {"y": y, "g": g}, family="binomial", priors=WIDE | {"g.sd": SD.prior}
    )
    fits = [model.fit(seed=seed) for seed in range(12)]
    errors = np.array([fit.log_evidence_error for fit in fits])
    scores = (np.array([fit.log_evidence for fit in fits]) - truth.log_evidence) / errors
    assert errors.max() < 0.2
    assert 0.3 < np.sqrt(np.mean(scores**2)) < 1.7


def test_sample_statistics_are_those_of_the_chain():
    fit = clusters(30)[0].fit(seed=1, warmup=200)
    stats_, moved = fit.sample_stats, np.diff(fit.draws["g.sd"]) != 0
    assert stats_["acceptance_rate"].mean() == pytest.approx(moved.mean(), abs=0.02)
    assert moved[stats_["acceptance_rate"][:, 1:] == 1].all()
    assert not stats_["diverging"].any()


@pytest.mark.parametrize("method", ["ml", "mode"])
def test_the_screen_allows_for_coefficients_that_far_groups_have_dragged(method):
    rng = np.random.default_rng(8)
    g = np.r_[np.arange(4000) % 40, 40 + np.arange(5)]
    z = np.r_[rng.normal(size=40), np.full(5, 2.0)][g]
    y = np.r_[rng.normal(size=4000), np.full(5, 6.5)]
    data = {"y": y, "z": z, "g": g}
    held = [fb.Model("y ~ z + (1 | g)", data, priors={"g.sd": sd}).fit("ml") for sd in (0.02, 1.3)]
    assert held[0].log_likelihood > held[1].log_likelihood + 3
    search = fb.Model("y ~ z + (1 | g)", data).fit(method).search
    assert search.starts["mode"][0] == 1
    assert search.places["g.sd"][0] < 0.1


def test_no_single_point_of_a_surrogate_rules_a_nested_fit():
    model, truth = gauntlet.draw("terms, rw1 and iid", 104)
    assert gauntlet.judge(model, truth, "nested", seed=0) == ("right", [])
