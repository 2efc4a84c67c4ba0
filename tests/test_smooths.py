"""Smooths in formulas: against dense algebra, on awkward covariates, and through saving."""

import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.stats
from scipy.interpolate import CubicSpline

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")


def fit(formula, data, method="ml", **arguments):
    options = {"draws": 300} | ({"chains": 4} if method == "nuts" else {})
    return fb.Model(formula, data, **arguments).fit(method, seed=1, progress=False, **options)


def link(found, data=None, **options):
    return found.predict(data, "link", **options)["mean"].to_numpy()


def error(found, truth):
    return np.sqrt(np.mean((link(found) - truth) ** 2))


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(size=(300, 3)), columns=["x", "z", "w"])
    table["f"] = rng.choice(["a", "b", "c"], 300)
    table["noise"] = rng.normal(0, 0.3, 300)
    return table.assign(y=np.sin(6 * table.x) + 2 * table.z**2 + table.noise)


class DenseAxis:
    """A cardinal spline from SciPy, with the penalty and the mass that the manual defines."""

    def __init__(self, points, values, cyclic):
        knots = points[::3]
        cardinal = np.eye(len(knots) - cyclic)
        ends = np.vstack([cardinal, cardinal[:1]]) if cyclic else cardinal
        spline = CubicSpline(knots, ends, bc_type="periodic" if cyclic else "natural")
        bend, gaps = spline(knots, 2), np.diff(knots)[:, None]
        middle, change = (bend[1:] + bend[:-1]) / 2, np.diff(bend, axis=0)
        penalty = middle.T @ (gaps * middle) + (1 / 12 + 1) * change.T @ (gaps * change)
        self.rows, at_points = spline(values), spline(points)
        self.sums = self.rows.sum(axis=0)[None]
        self.moments = self.sums if cyclic else np.vstack([self.sums, values @ self.rows])
        rows = at_points @ (free := scipy.linalg.null_space(self.moments))
        variances = np.diag(rows @ np.linalg.solve(free.T @ penalty @ free, rows.T))
        self.penalty = penalty * scipy.stats.gmean(variances)
        weights = np.where(np.arange(len(points)) % 3, 3.0, 2.0)
        weights[[0, -1]] = 1 + (0 if cyclic else (weights.sum() - 2) / 3)
        self.mass = at_points.T @ (weights[:, None] * at_points) / weights.sum()


def dense_covariance(axes, sds, interaction):
    def product(matrices):
        return reduce(np.kron, matrices)

    precision = sum(
        product([a.penalty if a is along else a.mass for a in axes]) / sd**2
        for along, sd in zip(axes, sds, strict=True)
    )
    constraints = [product([axis.moments for axis in axes])]
    for along in axes if interaction else ():
        constraints.append(product([a.sums if a is along else np.eye(len(a.mass)) for a in axes]))
    free = scipy.linalg.null_space(np.vstack(constraints))
    rows = np.array([product(row) for row in zip(*(a.rows for a in axes), strict=True)]) @ free
    return rows @ np.linalg.solve(free.T @ precision @ free, rows.T)


@pytest.mark.parametrize(
    ("smooth", "name", "cyclic"),
    [
        ("s(x, k=9)", "s(x)", [False]),
        ("s(x, k=3)", "s(x)", [False]),
        ("s(x, k=7, cyclic=1)", "s(x)", [True]),
        ("te(x, z, k=[6, 4])", "te(x, z)", [False, False]),
        ("te(x, z, k=5, cyclic=[None, 1])", "te(x, z)", [False, True]),
        ("ti(x, z, k=[5, 6])", "ti(x, z)", [False, False]),
        ("ti(x, z, w, k=4, cyclic=[1, None, None])", "ti(x, z, w)", [True, False, False]),
    ],
)
def test_the_marginal_likelihood_is_that_of_dense_algebra(data, smooth, name, cyclic):
    model = fb.Model(f"y ~ {smooth}", data, priors={"coefficients": 0, "sigma": 0.7})
    sds = [0.8, 0.3, 1.5][: len(cyclic)]
    index = fit(f"noise ~ {smooth}", data, "mode").effects(name).index
    axes = [
        DenseAxis(index.unique(k).to_numpy(), data[index.names[k]].to_numpy(), closed)
        for k, closed in enumerate(cyclic)
    ]
    covariance = dense_covariance(axes, sds, name.startswith("ti")) + 0.49 * np.eye(len(data))
    expected = scipy.stats.multivariate_normal(cov=covariance).logpdf(data.y)
    found = model.log_marginal(dict(zip(model.hyper_names, sds, strict=True)))
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("formula", ["s(x) + s(z)", "te(x, z) + (1 | f)", "ti(x, z, by=f, k=4)"])
def test_the_gradient_is_that_of_differences(data, formula):
    model = fb.Model(f"I(y > 0.5) ~ {formula}", data, family="binomial")
    theta = np.linspace(-1, 1, len(model.hyper_names))
    steps = 1e-4 * np.eye(len(theta))
    slopes = [model.log_density(theta + h)[0] - model.log_density(theta - h)[0] for h in steps]
    assert model.log_density(theta)[1] == pytest.approx(np.array(slopes) / 2e-4, abs=1e-4)


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_every_method_recovers_two_curves(data, method):
    found = fit("y ~ s(x) + s(z)", data, method)
    assert error(found, data.y - data.noise) < 0.07
    curve = found.effects("s(x)")
    truth = np.sin(6 * curve.index.to_numpy()) - np.sin(6 * data.x).mean()
    assert (abs(curve["mean"] - truth) < 3.5 * curve["sd"]).all()
    assert link(found, data[:3]) == pytest.approx(link(found)[:3])


def test_a_smooth_sums_to_zero_over_the_data(data):
    found = fit("y ~ s(x) + s(z)", data)
    assert np.mean(link(found) - link(found, exclude="s(x)")) == pytest.approx(0, abs=1e-9)


def test_units_origins_and_the_order_of_rows_do_not_matter(data):
    moved = data.assign(x=1e3 * data.x + 2e9, z=data.z / 1e6)[::-1]
    for formula in ("y ~ s(x) + s(z)", "y ~ te(x, z)"):
        assert link(fit(formula, moved))[::-1] == pytest.approx(link(fit(formula, data)), abs=1e-4)


def test_weights_are_copies_of_rows(data):
    counts = 1 + (data.x > 0.7) * 3
    stacked = fit("y ~ s(x) + z", data.loc[data.index.repeat(counts)])
    weighted = fit("y ~ s(x) + z", data, weights=counts)
    assert weighted.log_likelihood == pytest.approx(stacked.log_likelihood, abs=1e-5)


AWKWARD = {
    "skewed": lambda x: np.exp(1.5 * scipy.stats.norm.ppf(x)),
    "an outlier": lambda x: np.r_[1e3, x[1:]],
    "two clusters": lambda x: x + 1e3 * (x > 0.5),
    "mostly zeros": lambda x: np.maximum(x - 0.7, 0),
    "three values": lambda x: np.floor(3 * x),
    "near ties": lambda x: np.floor(8 * x) + 1e-13 * x,
}


@pytest.mark.parametrize("formula", ["y ~ s(x) + z", "y ~ te(x, z)"])
@pytest.mark.parametrize("shape", AWKWARD)
def test_awkward_covariates_are_fitted(data, shape, formula):
    x = AWKWARD[shape](data.x.to_numpy())
    truth = np.sin(3 * scipy.stats.rankdata(x.round(9)) / len(x)) + data.z
    for method in ("ml", "nested"):
        assert error(fit(formula, data.assign(x=x, y=truth + data.noise), method), truth) < 0.12


def test_a_very_long_tail_is_noted(data):
    found = fit("noise ~ s(x)", data.assign(x=np.exp(4 * scipy.stats.norm.ppf(data.x))))
    assert "very long tail" in " ".join(found.diagnostics)


def test_a_surface_refuses_an_outlier_that_rounding_would_spoil(data):
    with pytest.raises(fb.InputError, match="'x' are spread too unevenly"):
        fb.Model("y ~ te(x, z)", data.assign(x=np.r_[1e6, data.x[1:]]))


def test_a_line_is_held_once(data):
    alone, beside = fit("y ~ s(x) + s(z)", data), fit("y ~ x + s(x) + s(z)", data)
    assert "s(x).slope" not in beside.summary().index
    assert beside.log_likelihood == pytest.approx(alone.log_likelihood, abs=1e-5)
    assert fit("y ~ 0 + s(x) + s(z)", data).log_likelihood == pytest.approx(alone.log_likelihood)
    for formula in ("s(x) + s(z) + ti(x, z)", "s(x) + te(x, z)", "s(x) + s(x, by=f) + s(z)"):
        assert error(fit(f"y ~ {formula}", data), data.y - data.noise) < 0.09


def test_each_level_has_its_own_smoothness_and_average(data):
    truth = np.select([data.f == "a", data.f == "b"], [np.sin(9 * data.x), 2 + data.x], -1)
    data["y"] = truth + data.noise
    found = fit("y ~ s(x, by=f)", data)
    sds = found.summary()["mean"]
    assert sds["s(x, by=f).sd[a]"] > 5 * sds["s(x, by=f).sd[b]"]
    assert error(found, truth) < 0.1
    assert link(fit("y ~ f + s(x, by=f)", data)) == pytest.approx(link(found), abs=1e-4)
    assert error(fit("y ~ s(x, by=f) + (1 | f)", data), truth) < 0.1
    assert found.effects("s(x, by=f)").index.names == ["x", "f"]


def test_many_levels_match_their_separate_fits(data):
    data["g"] = np.arange(len(data)) % 15
    data["x"] = np.arange(len(data)) // 15
    priors = {"coefficients": 0, "sigma": 0.5}
    model = fb.Model("y ~ s(x, by=C(g), k=6)", data, priors=priors)
    sds = np.linspace(0.2, 2, 15)
    parts = [fb.Model("y ~ s(x, k=6)", part, priors=priors) for _, part in data.groupby("g")]
    expected = sum(part.log_marginal([sd]) for part, sd in zip(parts, sds, strict=True))
    assert model.log_marginal(sds) == pytest.approx(expected)


def test_a_coefficient_varies(data):
    found = fit("I(4 * w * (1 + sin(6 * x)) + noise) ~ s(x, by=w)", data)
    curve = found.effects("s(x, by=w)")["mean"]
    assert curve.to_numpy() == pytest.approx(4 + 4 * np.sin(6 * curve.index.to_numpy()), abs=0.5)


def test_a_cycle_closes_and_may_join_a_trend(data):
    data["t"] = 40 * data.x
    truth = np.cos(data.t) + (data.t / 30) ** 2
    found = fit("y ~ s(t) + s(t, cyclic=2 * np.pi)", data.assign(y=truth + data.noise))
    assert error(found, truth) < 0.08
    season = link(found, {"t": 1 + 2 * np.pi * np.array([-5, 0, 70])}, exclude="s(t)")
    assert season == pytest.approx(season[0])


def test_beyond_the_data_it_refuses_clips_or_goes_straight(data):
    end = data.x.max()
    new = {"x": [end - 1e-4, end, end + 1, end + 2]}
    with pytest.raises(fb.InputError, match=r"outside the fitted range of 's\(x\)'.* rows 2, 3"):
        link(fit("y ~ s(x)", data), new)
    clipped = link(fit("y ~ s(x, extrapolation='clip')", data), new)
    assert clipped[1:] == pytest.approx(clipped[1])
    steps = np.diff(link(fit("y ~ s(x, extrapolation='extend')", data), new)) / [1e-4, 1, 1]
    assert steps == pytest.approx(steps[0], rel=1e-4)


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_a_basis_that_is_too_small_is_reported(data, method):
    data["y"] = np.sin(30 * data.x) + data.noise
    with pytest.warns(fb.FitWarning, match=r"basis of 's\(x\)' may be too small.*Raise k"):
        fit("y ~ s(x, k=6) + s(z)", data, method)
    assert not [note for note in fit("y ~ s(x)", data, method).diagnostics if "basis" in note]


def test_uneven_noise_and_rare_events_do_not_pass_for_a_pattern():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x = rng.uniform(size=1000)
        responses = {"gaussian": rng.normal(0, np.exp(5 * x)), "poisson": rng.poisson(0.03, 1000)}
        for family, y in responses.items():
            assert "basis" not in str(fit("y ~ s(x)", {"x": x, "y": y}, family=family).diagnostics)


def test_a_saved_fit_keeps_its_knots(data, tmp_path, monkeypatch):
    found = fit("y ~ s(log(x)) + te(z, w, by=f, k=3) + (1 | f)", data, latent=[fb.rw1("w")])
    expected = link(found, data[:5])
    assert link(pickle.loads(pickle.dumps(found)), data[:5]) == pytest.approx(expected)
    found.save(tmp_path / "fit")
    monkeypatch.delattr(fb._core.Spline, "for_values")
    fb.load(tmp_path / "fit").save(tmp_path / "again")
    assert link(fb.load(tmp_path / "again"), data[:5]) == pytest.approx(expected)


def test_a_batch_equals_its_single_fits(data):
    batch = fb.Model("~ s(x) + s(z)", data).fit_many(data[["y", "w"]], "ml", progress=False)
    single = fit("y ~ s(x) + s(z)", data).summary()["mean"]
    assert batch.table.loc["y", "mean"].to_numpy() == pytest.approx(single.to_numpy())


@pytest.mark.parametrize(
    ("formula", "titles"),
    [
        ("s(x)", ["s(x)"]),
        ("te(x, z, w)", ["te(x, z, w)"] * 2),
        ("s(x, by=f)", [f"s(x, by=f): {level}" for level in "abc"]),
    ],
)
@pytest.mark.parametrize("scale", ["link", "response"])
def test_a_smooth_is_drawn(data, formula, titles, scale):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    found = fit(f"I(y > 0.5) ~ {formula}", data, "mode", family="binomial")
    figure = found.plot(formula, scale=scale)
    assert [axes.get_title() for axes in figure.axes if axes.get_title()] == titles
    if formula == "s(x)":
        x, drawn = figure.axes[0].lines[-1].get_data()
        expected = found.predict({"x": x}, "link" if scale == "link" else "mean")["mean"].to_numpy()
        assert np.diff(drawn) == pytest.approx(np.diff(expected), abs=1e-9)
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("s(x, z)", r"Write te\(x, z\)"),
        ("s()", "must have one covariate"),
        ("te(x, x)", "a covariate twice"),
        ("s(x) + s(x, k=5)", "twice"),
        ("s(x):f", "by=f"),
        ("f * s(x)", "by=f"),
        ("(s(x) | f)", "on its own"),
        ("s(y)", "the response"),
        ("s(f)", "needs numbers"),
        ("s(x > 0.5)", "at least 3 distinct values"),
        ("s((x > 0.5) + z / 1e12)", "nearly tie"),
        ("s(x, k=2)", "k must be a whole number from 3"),
        ("s(x, k=4.5)", "k must be a whole number"),
        ("s(x, k=size)", "caller's variables"),
        ("te(x, z, k=[4, 5, 6])", "a list of 2"),
        ("te(x, z, k=c(4, 5))", "square brackets"),
        ("s(x, bs='cc')", "cyclic="),
        ("s(x, cyclic=True)", "length of the cycle"),
        ("s(floor(4 * x), cyclic=2)", "at least 3 distinct"),
        ("s(x, extrapolation='na')", "extrapolation must be one of"),
        ("s(x, by=C(z))", "the limit is 100"),
    ],
)
def test_a_faulty_smooth_is_explained(data, formula, message):
    with pytest.raises(fb.InputError, match=message):
        fb.Model(f"y ~ {formula}", data)
