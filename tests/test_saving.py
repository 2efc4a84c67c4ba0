from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from fitted_models import METHODS, clinics, many_terms_model, quick

import filbert as fb

SAVED = Path(__file__).parent / "saved"


def saved_and_loaded(fit, folder):
    fit.save(folder / "fit.filbert")
    return fb.load(folder / "fit.filbert")


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table, expected, check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_fit_does_what_the_original_does(method, tmp_path):
    table = clinics().assign(day=pd.date_range("2020-01-01", periods=8).repeat(30))
    formula = "y ~ scale(x) + bs(eta, df=3) + arm + (1 | clinic)"
    table["eta"] = np.random.default_rng(1).random(len(table))
    fit = fb.Model(formula, table, family="poisson", latent=[fb.rw1("day")]).fit(
        method, **quick(method)
    )
    loaded = saved_and_loaded(fit, tmp_path)
    new = table.head(3).assign(clinic="unseen", day=pd.Timestamp("2020-01-12"))
    for ask in (
        lambda fit: fit.summary(),
        lambda fit: fit.covariance(),
        lambda fit: fit.effects("day"),
        lambda fit: fit.contrast({"sum": {"arm[T.b]": 1, "arm[T.c]": 1}}),
        lambda fit: fit.predict(new),
    ):
        assert_same(ask(loaded), ask(fit))
    np.testing.assert_equal(dict(loaded.draws), dict(fit.draws))
    np.testing.assert_equal(dict(loaded.sample_stats), dict(fit.sample_stats))
    np.testing.assert_equal(vars(loaded.pilot), vars(fit.pilot))
    assert str(loaded) == str(fit)


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
def test_every_kind_of_term_survives(tmp_path):
    model, table = many_terms_model()
    fit = model.fit("mode", seed=1, draws=50)
    loaded = saved_and_loaded(fit, tmp_path)
    assert_same(loaded.predict(table.tail(5)), fit.predict(table.tail(5)))
    np.testing.assert_equal(dict(loaded.draws), dict(fit.draws))


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_with_callbacks_predicts_without_them(method, tmp_path):
    block = fb.gmrf(
        "clinic",
        precision=lambda theta: np.exp(theta[0]) * sp.eye_array(12),
        log_prior=lambda theta: -0.5 * theta[0] ** 2,
        init={"log_precision": 0.0},
        labels=sorted(set(clinics().clinic)),
    )
    fit = fb.Model("y ~ x", clinics(), family="poisson", latent=[block]).fit(
        method, **quick(method)
    )
    loaded = saved_and_loaded(fit, tmp_path)
    assert_same(loaded.predict(clinics(seed=1)), fit.predict(clinics(seed=1)))
    assert loaded.predict_draws(kind="response", draws=5).shape[1] == 5
    with pytest.raises(fb.InputError, match="does not hold the functions"):
        loaded.model.fit("mode")


def test_the_file_holds_only_the_columns_in_use(tmp_path):
    table = clinics().assign(patient="A private name")
    fb.Model("y ~ x", table, family="poisson").fit("ml").save(tmp_path / "fit.filbert")
    assert b"private" not in (tmp_path / "fit.filbert").read_bytes()


@pytest.mark.parametrize(
    "name", [path.name for method in ("nuts", "ml") for path in SAVED.glob(f"{method}_version_*")]
)
def test_a_file_of_each_version_still_loads(name):
    fit = fb.load(SAVED / name)
    fresh = fit.model.fit(fit.method, seed=2)
    new = pd.DataFrame({"x": [0.5], "clinic": ["c03"]})
    for ask in (lambda fit: fit.summary(), lambda fit: fit.predict(new)):
        assert (abs(ask(fit)["mean"] - ask(fresh)["mean"]) < 0.3 * ask(fresh)["sd"]).all()
