"""Parts that share nothing are fitted one by one, and must equal the fit of the whole."""

import pickle

import numpy as np
import pytest
from test_joint import tables
from test_predictors import METHODS, fitted

import filbert as fb
from filbert.latent.fittable import Fittable
from filbert.latent.options import check_options

pytestmark = pytest.mark.filterwarnings("ignore::filbert.FitWarning")


def three_parts(**options):
    """The first and last are linked, so the pieces interleave in the whole."""
    first, second = tables()
    parts = {
        "a": fb.Model("y ~ x + (1 | g)", first),
        "b": fb.Model("count ~ w + (1 | h)", second, family="poisson", latent=[fb.rw1("p")]),
        "c": fb.Model("z ~ w + (1 | h)", second),
    }
    return fb.Joint(parts, share={"c.h": "a.g"}, **options)


@pytest.mark.parametrize("method", METHODS)
def test_pieces_equal_the_whole(method):
    model = three_parts()
    apart = fitted(model, method)
    whole = Fittable._fit(model, check_options(method, {}), 1, None, False)
    assert type(apart) is not type(whole)
    slack = {"nuts": 0.15, "nested": 0.15}.get(method, 0.01)

    def assert_close(read):
        got, want = read(apart), read(whole)
        assert got.index.equals(want.index)
        spread = want["sd"].fillna(0) + 1e-3
        assert ((got["mean"] - want["mean"]).abs() < slack * spread).all()
        assert ((got["sd"] - want["sd"]).abs().fillna(0) < (slack + 0.1) * spread).all()

    assert_close(lambda fit: fit.summary())
    assert_close(lambda fit: fit.contrast({"gap": {"b.w": 1, "c.w": -1}}))
    for term in ("a.g", "b.h", "b.p", "c.h"):
        assert_close(lambda fit, term=term: fit.effects(term))
    for part in "abc":
        assert_close(lambda fit, part=part: fit[part].predict(kind="link"))
    assert apart.loo().elpd == pytest.approx(whole.loo().elpd, abs=1.5)
    assert apart.search.places.columns.equals(whole.search.places.columns)
    assert apart.residuals().index.equals(whole.residuals().index)
    if method == "ml":
        got, want = ((fit.log_likelihood, fit.aic, fit.bic) for fit in (apart, whole))
        assert got == pytest.approx(want, abs=1e-3)
    else:
        assert apart.log_evidence == pytest.approx(whole.log_evidence, abs=0.3)


@pytest.mark.parametrize("method", METHODS)
def test_equal_parts_get_independent_draws_that_survive_saving(method, tmp_path):
    part = fb.Model("y ~ x + (1 | g)", tables()[0])
    fit = fitted(fb.Joint({"a": part, "b": part}), method, latent_bytes=200_000)
    assert fit.thinning > 1
    assert abs(np.corrcoef(fit.draws["a.x"].ravel(), fit.draws["b.x"].ravel())[0, 1]) < 0.08
    assert np.allclose(fit.effects("a.g")["mean"], fit.effects("b.g")["mean"], atol=0.06)
    fit.save(tmp_path / "fit")
    for again in (fb.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert again.summary().equals(fit.summary())
        assert np.array_equal(again["b"].draws["g.effect"], fit["b"].draws["g.effect"])


def test_a_tie_links_its_parts():
    rows = fitted(three_parts(priors={"b.h.sd": "a.g.sd"}), "ml").summary()
    free = fitted(three_parts(), "ml").summary()
    assert "b.h.sd" not in rows.index
    assert abs(rows.loc["a.g.sd", "mean"] - free.loc["a.g.sd", "mean"]) > 0.01
