"""Several responses that share effects, against dense algebra and against single models."""

import pickle

import numpy as np
import pandas as pd
import pytest
from dense_terms import lattice_edges
from scipy import linalg, stats
from test_predictors import METHODS, assert_gradient_is_right, dense_laplace, fitted

import filbert as fb

WIDE = {"coefficients": fb.Normal(0, 3)}
GRAPH = fb.Graph.from_edges(lattice_edges(4))


def tables(loading=-0.8):
    """Each has levels that the other lacks, and its own names for its columns."""
    rng = np.random.default_rng(1)
    effects, g, h = rng.normal(size=16), np.arange(72) % 12, 15 - np.arange(60) % 12
    first = pd.DataFrame({"g": g, "x": rng.normal(size=72), "u": g % 4, "v": g // 4})
    first["y"] = effects[g] + rng.normal(0, 0.5, 72)
    second = pd.DataFrame({"h": h, "w": rng.normal(size=60), "p": h % 4, "q": h // 4})
    second["count"] = rng.poisson(np.exp(1 + loading * effects[h]))
    second["z"] = loading * effects[h] + rng.normal(0, 0.7, 60)
    return first, second.set_axis(second.index + 100)


def marker_and_counts(**options):
    first, second = tables()
    parts = {
        "a": fb.Model("y ~ x + (1 | g)", first, priors=WIDE),
        "b": fb.Model("count ~ (1 | h)", second, family="poisson", priors=WIDE),
    }
    return fb.Joint(parts, share={"b.h": "a.g"}, **options)


def test_a_shared_effect_matches_the_dense_laplace_approximation():
    first, second = tables()

    def log_likelihood(at):
        effects = at[3:]
        marker = stats.norm.logpdf(first.y, at[0] + at[1] * first.x + effects[first.g], 0.6)
        rate = np.exp(at[2] - 0.7 * effects[second.h])
        return marker.sum() + stats.poisson.logpmf(second["count"], rate).sum()

    want = dense_laplace(log_likelihood, np.repeat([3, 0.9], [3, 16]), np.zeros(19))
    model = marker_and_counts()
    got = model.log_marginal({"a.g.sd": 0.9, "a.sigma": 0.6, "b.h.loading": -0.7})
    assert got == pytest.approx(want, abs=1e-3)
    assert_gradient_is_right(model)


def test_shared_slopes_match_a_normal_density():
    first, second = tables()
    parts = {
        "a": fb.Model("y ~ 0 + (1 + x | g)", first, priors={"g.cor": fb.LKJ(2)}),
        "b": fb.Model("z ~ 0 + (1 + w | h)", second),
    }
    model = fb.Joint(parts, share={"b.h": "a.g"})
    values = dict(zip(model.hyper_names, [0.9, 0.4, 0.3, 0.6, 0.8, -1.2], strict=True))
    rows = np.c_[np.ones(132), np.r_[first.x, second.w]] * np.repeat([1, -1.2], [72, 60])[:, None]
    levels = np.r_[first.g, second.h]
    of_level = np.array([[0.81, 0.108], [0.108, 0.16]])
    covariance = (rows @ of_level @ rows.T) * (levels == levels[:, None])
    covariance += linalg.block_diag(0.36 * np.eye(72), 0.64 * np.eye(60))
    want = stats.multivariate_normal(cov=covariance).logpdf(np.r_[first.y, second.z])
    assert model.log_marginal(values) == pytest.approx(want, abs=1e-7)


TERMS = {
    "bym2": lambda g, u, v: fb.bym2(g, GRAPH, name="s"),
    "ar1": lambda g, u, v: fb.ar1(g, name="s"),
    "rw2": lambda g, u, v: fb.rw2(g, name="s"),
    "matern": lambda g, u, v: fb.matern([u, v], name="s"),
    "kron": lambda g, u, v: fb.kron(fb.iid(u), fb.ar1(v), name="s"),
}


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
@pytest.mark.parametrize("kind", TERMS)
def test_with_a_loading_of_one_two_tables_are_one(kind):
    first, second = tables(loading=1)
    stacked = pd.concat([first, second.set_axis([*first.columns[:4], "count", "y"], axis=1)])
    term, priors = TERMS[kind], {"sigma": 0.6} | WIDE
    parts = {
        "a": fb.Model("y ~ 0", first, latent=term("g", "u", "v"), priors=priors),
        "b": fb.Model("z ~ 0", second, latent=term("h", "p", "q"), priors=priors),
    }
    joint = fb.Joint(parts, share={"b.s": "a.s"}, priors={"b.s.loading": 1})
    single = fb.Model("y ~ 0", stacked, latent=term("g", "u", "v"), priors=priors)
    values = dict.fromkeys(single.hyper_names, 0.7)
    got = joint.log_marginal({f"a.{name}": value for name, value in values.items()})
    assert got == pytest.approx(single.log_marginal(values), abs=1e-6)
    want = fitted(single, "ml").predict()["mean"][72:]
    np.testing.assert_allclose(fitted(joint, "ml")["b"].predict(second)["mean"], want, atol=2e-3)
    assert_gradient_is_right(fb.Joint(parts, share={"b.s": "a.s"}))


def test_a_shared_smooth_covers_both_parts(tmp_path):
    rng, x = np.random.default_rng(1), np.linspace(0, 1, 150)
    parts = {
        "a": fb.Model("y ~ s(x)", {"x": x, "y": np.sin(4 * x) + rng.normal(0, 0.2, 150)}),
        "b": fb.Model(
            "y ~ s(t)", {"t": x + 0.5, "y": 2 * np.sin(4 * x + 2) + rng.normal(0, 0.2, 150)}
        ),
    }
    fitted(fb.Joint(parts, share={"b.s(t)": "a.s(x)"}), "nested").save(tmp_path / "fit")
    beyond = fb.load(tmp_path / "fit")["a"].predict({"x": [1.4]})["mean"]
    assert beyond.iloc[0] == pytest.approx(np.sin(5.6), abs=0.15)


def test_two_predictors_of_one_part_can_share():
    data = tables()[1]
    counts = fb.Model(["count ~ (1 | h)", "zero ~ (1 | h)"], data, family="zero_inflated_poisson")
    model = fb.Joint({"a": counts}, share={"a.zero.h": "a.h"})
    assert model.hyper_names == ["a.h.sd", "a.zero.h.loading"]
    assert_gradient_is_right(model)


@pytest.mark.parametrize("method", METHODS)
def test_the_sign_of_a_loading_is_found(method):
    assert fitted(marker_and_counts(), method).summary().loc["b.h.loading", "mean"] < -0.5


def test_the_default_prior_of_a_loading_is_free_of_units():
    def fit(first_unit, second_unit):
        first, second = tables()
        parts = {
            "a": fb.Model("y ~ (1 | g)", first.assign(y=first.y * first_unit)),
            "b": fb.Model("z ~ (1 | h)", second.assign(z=second.z * second_unit)),
        }
        return fitted(fb.Joint(parts, share={"b.h": "a.g"}), "nested").summary().loc["b.h.loading"]

    np.testing.assert_allclose(fit(1e-3, 1e4), 1e7 * fit(1, 1), rtol=1e-3)


def test_draws_are_joint_across_parts():
    fit = fitted(marker_and_counts())
    draws, effects = fit.draws, fit.draws["a.g.effect"]
    marker = fit["a"].predict_draws({"g": [14, 99], "x": 0}) - draws["a.Intercept"][..., None]
    link = fit["b"].predict_draws({"h": [14, 99]}, "link") - draws["b.Intercept"][..., None]
    np.testing.assert_allclose(marker[..., 0], effects[..., 14], atol=1e-12)
    np.testing.assert_allclose(link, draws["b.h.loading"][..., None] * marker, atol=1e-12)
    loaded = draws["b.h.loading"][..., None] * effects
    np.testing.assert_allclose(fit["b"].draws["h.effect"], loaded)
    np.testing.assert_allclose(fit.effects("b.h")["mean"], loaded.mean(axis=(0, 1)))


@pytest.mark.parametrize("method", METHODS)
def test_a_part_has_its_own_names_and_rows(method, tmp_path):
    fit = fitted(marker_and_counts(), method, draws=200)
    part, second = fit["b"], tables()[1]
    assert list(part.summary().index) == ["Intercept", "h.loading"]
    assert fit["a"].contrast({"c": {"x": 2}})["mean"].iloc[0] == pytest.approx(
        2 * fit.summary().loc["a.x", "mean"], rel=0.02
    )
    pd.testing.assert_series_equal(
        part.residuals(), fit.residuals()["b"], check_names=False, check_index_type=False
    )
    assert part.loo().pointwise.index.equals(second.index)
    assert fit.loo().elpd == pytest.approx(fit["a"].loo().elpd + part.loo().elpd)
    rate = part.predict_draws()
    want = stats.poisson.logpmf(second["count"].to_numpy(), rate)
    np.testing.assert_allclose(part.pointwise_log_likelihood(), want, atol=1e-9)

    fit.save(tmp_path / "fit")
    for copy in (fb.load(tmp_path / "fit")["b"], pickle.loads(pickle.dumps(part))):
        pd.testing.assert_frame_equal(copy.predict(second), part.predict(second))
    assert "b.h.loading" in repr(fit)
    if method == "nuts":
        assert all(
            own.axes for own in (fit.plot(), fit.plot("b.h"), part.plot(), part.plot("check"))
        )
        assert set(fit.to_arviz(log_likelihood=True).log_likelihood) == {"a.y", "b.count"}


def test_priors_can_tie_across_parts_and_rank_them():
    first, second = tables()
    parts = {"a": fb.Model("y ~ (1 | g)", first), "b": fb.Model("z ~ (1 | h)", second)}
    tied = fb.Joint(parts, priors={"b.h.sd": "a.g.sd"})
    assert tied.hyper_names == ["a.g.sd", "a.sigma", "b.sigma"]
    fits = {"apart": fitted(tied, "ml"), "shared": fitted(fb.Joint(parts, {"b.h": "a.g"}), "ml")}
    assert fb.compare(fits).index[0] == "shared"


def test_a_censored_part_joins_an_exact_one():
    first, second = tables()
    second = second.assign(time=np.exp(second.z).clip(upper=2), event=second.z < np.log(2))
    times = fb.Model("Surv(time, event) ~ w", second, family="weibull")
    marker = fb.Model("y ~ x + (1 | g)", first)
    at = {"g.sd": 0.9, "sigma": 0.6}
    named = {f"a.{name}": value for name, value in at.items()} | {"b.shape": 1.3}
    model = fb.Joint({"a": marker, "b": times})
    want = marker.log_marginal(at) + times.log_marginal({"shape": 1.3})
    assert model.log_marginal(named) == pytest.approx(want)

    columns = {"responses": {"b": second[["time"]]}, "censoring": {"b": "event"}}
    batch = model.fit_many(**columns, method="ml", progress=False)
    alone = fitted(model, "ml").log_likelihood
    assert batch.status["log_likelihood"].tolist() == pytest.approx([alone], abs=1e-4)


def test_a_batch_equals_single_fits():
    model, second = marker_and_counts(), tables()[1]
    want = fitted(model, "ml").log_likelihood
    responses = {"b": pd.DataFrame({"same": second["count"], "bad": -second["count"]})}
    status = model.fit_many(responses, "ml", progress=False).status
    assert status.loc["same", "log_likelihood"] == pytest.approx(want)
    assert "0 or more" in status.loc["bad", "message"]
    separate = fb.fit_many([model, model], "ml", progress=False).status
    assert separate["log_likelihood"].tolist() == pytest.approx([want, want])


def _parts(**changes):
    first, second = tables()
    return {"a": fb.Model("y ~ (1 | g)", first), "b": fb.Model("z ~ (1 | h)", second)} | changes


def _with(term):
    return fb.Model("z ~ 1", tables()[1], latent=term)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda: fb.Joint(_parts(b=_with(fb.ar1("h"))), {"b.h": "a.g"}),
            "'b.h' cannot share 'a.g'",
        ),
        (lambda: fb.Joint(_parts(), {"b.h": "a.g", "a.g": "b.h"}), "circle: 'b.h' uses 'a.g'"),
        (lambda: fb.Joint(_parts(), {"a.g": "a.g"}), "circle"),
        (lambda: fb.Joint(_parts(), {"b.h": "a.site"}), "'b.h': 'a.site'.*not a term"),
        (lambda: fb.Joint(_parts(b=fb.Model("~ w", tables()[1]))), "'b' has no response"),
        (lambda: fb.Joint(_parts(**{"a.g": _parts()["a"]})), "'a.g'.*clash with those of 'a'"),
        (lambda: fb.Joint(_parts(b="z ~ 1")), "must be an fb.Model"),
        (lambda: fb.Joint([]), "dict of models"),
        (
            lambda: fb.Joint(
                _parts(b=fb.Model("z ~ (1 | h)", tables()[1].astype({"h": str}))), {"b.h": "a.g"}
            ),
            "'b.h' cannot share 'a.g'.*never meet",
        ),
        (
            lambda: fb.Joint(
                {
                    "a": _with(fb.icar("h", GRAPH)),
                    "b": _with(fb.icar("h", fb.Graph.from_edges([(k, k + 1) for k in range(15)]))),
                },
                {"b.h": "a.h"},
            ),
            "'b.h' cannot share 'a.h'",
        ),
        (lambda: fitted(fb.Joint(_parts()), "mode").predict(), r"fit\['a'\].predict"),
        (lambda: fitted(fb.Joint(_parts()), "mode")["c"], "no part 'c'"),
    ],
)
def test_a_mistake_names_both_sides(build, message):
    with pytest.raises(fb.InputError, match=message):
        build()
