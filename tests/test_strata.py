"""Conditional likelihoods, against enumeration and against a flat intercept for each stratum."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import filbert as fb

pytestmark = pytest.mark.filterwarnings("error::filbert.FitWarning")


def matched(cases, strata=40, size=6, seed=1):
    """Sets with up to so many cases, in no order."""
    rng = np.random.default_rng(seed)
    s = np.repeat(np.arange(strata), size)
    data = pd.DataFrame({"s": s, "x": rng.normal(size=len(s)), "z": rng.normal(size=len(s)) + s})
    data["g"] = rng.integers(0, 6, len(s))
    score = 0.8 * data.x + rng.normal(size=6)[data.g] + rng.logistic(size=len(s))
    data["y"] = 1 * (score.groupby(s).rank(ascending=False) <= 1 + s % cases)
    return data.sample(frac=1, random_state=seed).reset_index(drop=True)


def counts():
    data = matched(1)
    eta = 0.3 * data.x + 0.4 * np.sin(data.g) + np.cos(data.s)
    return data.assign(y=np.random.default_rng(2).poisson(4 * np.exp(eta)))


class Enumeration:
    """Every outcome that each stratum could have had."""

    def __init__(self, data):
        self.y, self.sets = data.y.to_numpy(), []
        for rows in data.groupby("s").indices.values():
            outcomes = np.array(list(itertools.product([0, 1], repeat=len(rows))))
            self.sets.append((rows, outcomes[outcomes.sum(axis=1) == self.y[rows].sum()]))

    def by_stratum(self, eta):
        return np.array(
            [self.y[r] @ eta[r] - special.logsumexp(o @ eta[r], axis=0) for r, o in self.sets]
        )

    def moments(self, eta):
        mean, covariance = np.zeros(len(eta)), np.zeros((len(eta), len(eta)))
        for rows, outcomes in self.sets:
            shares = special.softmax(outcomes @ eta[rows])
            mean[rows] = shares @ outcomes
            covariance[np.ix_(rows, rows)] = np.cov(outcomes.T, aweights=shares, ddof=0)
        return mean, covariance

    def mode(self, design, precision):
        x = np.zeros(design.shape[1])
        for _ in range(8):
            mean, covariance = self.moments(design @ x)
            hessian = design.T @ covariance @ design + precision
            x += np.linalg.solve(hessian, design.T @ (self.y - mean) - precision @ x)
        return x, hessian


def clogit(formula, data, **options):
    return fb.Model(formula, data, family="binomial", strata="s", **options)


@pytest.mark.parametrize("cases", [1, 5])
def test_the_maximum_is_that_of_the_enumerated_likelihood(cases):
    data = matched(cases)
    exact, design = Enumeration(data), data[["x", "z"]].to_numpy()
    best, information = exact.mode(design, np.zeros((2, 2)))
    fit = clogit("y ~ x + z", data).fit("ml")
    assert fit.log_likelihood == pytest.approx(exact.by_stratum(design @ best).sum(), abs=1e-6)
    assert fit.summary()["mean"].tolist() == pytest.approx(best, abs=1e-4)
    errors = np.sqrt(np.diag(np.linalg.inv(information)))
    assert fit.summary()["sd"].tolist() == pytest.approx(errors, rel=1e-3)
    assert fit.predict()["mean"].tolist() == pytest.approx(
        exact.moments(design @ best)[0], abs=1e-4
    )


@pytest.mark.parametrize(("cases", "size", "within"), [(1, 6, 1e-6), (2, 3, 1e-6), (5, 6, 0.03)])
def test_the_laplace_marginal_and_its_gradient(cases, size, within):
    data = matched(cases, size=size)
    model = clogit("y ~ x + (1 | g)", data, priors={"x": fb.Normal(0, 2)})
    exact, design = Enumeration(data), np.c_[data.x, np.eye(6)[data.g]]
    precision = np.diag([1 / 4] + [1 / 0.7**2] * 6)
    x, hessian = exact.mode(design, precision)
    expected = exact.by_stratum(design @ x).sum() - x @ precision @ x / 2
    expected += (np.linalg.slogdet(precision)[1] - np.linalg.slogdet(hessian)[1]) / 2
    assert model.log_marginal({"g.sd": 0.7}) == pytest.approx(expected, abs=within)
    slope = (model.log_density([1e-4])[0] - model.log_density([-1e-4])[0]) / 2e-4
    assert model.log_density([0.0])[1][0] == pytest.approx(slope, abs=max(within / 30, 1e-5))


def test_the_sampler_and_loo_agree_with_quadrature():
    data = matched(3, strata=12)
    grid = np.linspace(-3, 5, 801)
    each = Enumeration(data).by_stratum(np.outer(data.x, grid))
    joint = each.sum(axis=0) + stats.norm.logpdf(grid, 0, 2)
    shares = special.softmax(joint)
    fit = clogit("y ~ x", data, priors={"x": fb.Normal(0, 2)}).fit(seed=1, threads=1)
    mean = shares @ grid
    sd = np.sqrt(shares @ (grid - mean) ** 2)
    assert fit.summary().loc["x", ["mean", "sd"]].tolist() == pytest.approx([mean, sd], abs=sd / 15)
    assert fit.log_evidence == pytest.approx(special.logsumexp(joint) + np.log(0.01), abs=0.05)
    left_out = special.logsumexp(joint) - special.logsumexp(joint - each, axis=1)
    assert fit.loo().elpd == pytest.approx(left_out.sum(), abs=0.15)
    assert len(fit.loo().pointwise) == 12


def test_counts_are_a_poisson_model_with_flat_intercepts():
    data = counts()
    data["pop"] = 1.0 + data.index % 3
    common = {"family": "poisson", "exposure": "pop", "latent": [fb.rw2("g")]}
    conditional = fb.Model("y ~ x", data, strata="s", **common).fit("ml", reml=True).summary()
    flat = fb.Model("y ~ x + C(s)", data, **common).fit("ml", reml=True).summary()
    assert conditional["mean"].tolist() == pytest.approx(
        flat.loc[conditional.index, "mean"], rel=2e-3
    )


def test_the_likelihood_of_counts_is_multinomial():
    data = counts()

    def minus(beta):
        return -sum(
            stats.multinomial.logpmf(own.y.values, own.y.sum(), special.softmax(beta * own.x))
            for own in sets
        )

    sets = [own for _, own in data.groupby("s")]
    fit = fb.Model("y ~ x", data, family="poisson", strata="s").fit("ml")
    assert fit.log_likelihood == pytest.approx(-optimize.minimize_scalar(minus).fun, abs=1e-6)


def test_trials_and_weights_equal_the_rows_written_out():
    data = matched(4).assign(x=lambda d: np.sign(d.x))
    grouped = data.groupby(["s", "x"]).y.agg(y="sum", n="size").reset_index()
    long = clogit("y ~ x", pd.concat([data, data.assign(s=data.s + 100)])).fit("ml")
    short = clogit("y ~ x", grouped, trials="n", weights=2).fit("ml")
    columns = ["mean", "sd"]
    assert np.allclose(short.summary()[columns], long.summary()[columns], rtol=1e-3)
    assert 0.7 < short.residuals(seed=1).std() < 1.3


@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_every_method_predicts_within_strata(family, method, tmp_path):
    data = matched(3) if family == "binomial" else counts()
    data.loc[0, "y"] = np.nan
    model = fb.Model("y ~ x + (1 | g)", data, family=family, strata="s")
    fit = model.fit(method, seed=1, threads=1, draws=400)
    seen = data.y.notna()
    totals = data.groupby("s").y.sum().tolist()
    assert fit.predict(by="s", weights=1.0 * seen)["mean"].tolist() == pytest.approx(totals)
    simulated = fit.predict_draws(kind="response")[..., seen]
    assert (simulated @ np.eye(40)[data.s[seen]] == totals).all()
    assert simulated.mean(axis=(0, 1)) == pytest.approx(fit.predict()["mean"][seen], abs=0.6)
    assert np.allclose(np.exp(fit.predict_draws(kind="link")), fit.predict_draws(kind="rate"))
    assert 0.85 < fit.residuals(seed=1).std() < 1.15
    fit.save(tmp_path / "fit")
    assert np.allclose(fb.load(tmp_path / "fit").predict(data), fit.predict(), equal_nan=True)
    with pytest.raises(fb.InputError, match="needs the response"):
        fit.predict(data.drop(columns="y"))


def test_a_poor_laplace_approximation_is_reported():
    model = clogit("y ~ x + (1 | g) + (0 + x | s)", matched(1, strata=150, size=3))
    with pytest.warns(fb.FitWarning, match="Laplace approximation is poor.*s.x.sd"):
        model.fit("mode")


def test_a_batch_equals_its_single_fits():
    data = counts().assign(w=lambda d: d.y * (d.s > 5), none=0)
    model = fb.Model("~ x", data, family="poisson", strata="s")
    with pytest.warns(fb.FitWarning, match="1 of 3"):
        batch = model.fit_many(data[["y", "none", "w"]], "ml", threads=1)
    single = fb.Model("w ~ x", data, family="poisson", strata="s").fit("ml")
    assert batch.table.loc[("w", "x"), "mean"] == pytest.approx(single.summary().loc["x", "mean"])
    assert "No stratum holds" in batch.status.loc["none", "message"]


def test_strata_without_information_are_counted_and_change_nothing():
    data = matched(3)
    idle = pd.DataFrame({"s": [50, 50, 51, 51, 52], "x": [9, 1, 2, 3, 4], "y": [0, 0, 1, 1, 1]})
    plain = clogit("y ~ x", data).fit("mode")
    padded = clogit("y ~ x", pd.concat([data, idle], ignore_index=True)).fit("mode")
    assert "3 of the 43 strata hold no information" in " ".join(padded.diagnostics)
    assert padded.log_evidence == pytest.approx(plain.log_evidence)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + age", {}, "'age' never varies within a stratum"),
        ("y ~ x", {"weights": "w"}, "same in all rows of a stratum"),
        ("y ~ x", {"family": "gaussian"}, "needs the poisson family"),
        ("y ~ x", {"family": fb.Family("binomial", link="probit")}, "logit link"),
        ("y ~ x", {"strata": "gap"}, "missing"),
        ("y ~ x + (1 | s)", {}, "says nothing of 's.sd'"),
        ("y ~ I(2 * y)", {}, "separation"),
    ],
)
def test_what_strata_cannot_fit_is_refused(formula, options, message):
    data = matched(3).assign(age=lambda d: d.s / 7, w=lambda d: 1 + d.g, gap=lambda d: d.s.shift())
    with pytest.raises((fb.InputError, fb.FitError), match=message):
        fb.Model(formula, data, **({"family": "binomial", "strata": "s"} | options)).fit("ml")
