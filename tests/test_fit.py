import pickle
import signal
import threading
from functools import cache

import numpy as np
import pandas as pd
import pytest
from fitted_models import METHODS, clinic_counts, clinic_model, clinics, quick

import filbert as fb

BASIC = ["mean", "sd", "q2.5", "q50", "q97.5"]
COEFFICIENTS = ["Intercept", "x", "arm[T.b]", "arm[T.c]"]


@cache
def fitted(method):
    return clinic_model().fit(method, **quick(method))


@pytest.fixture(params=METHODS)
def fit(request):
    return fitted(request.param)


def test_the_summary_has_the_columns_of_its_method(fit):
    extra = {"nuts": ["ess_bulk", "ess_tail", "r_hat"], "ml": ["df", "p_value"]}
    assert list(fit.summary()) == BASIC + extra.get(fit.method, [])
    assert list(fit.summary().index) == [*COEFFICIENTS, "clinic.sd"]
    assert fit.converged
    assert (fit.log_evidence is None) == (fit.method == "ml") == (fit.aic is not None)


def test_the_summary_of_chains_is_that_of_their_draws():
    fit = fitted("nuts")
    for name, row in fit.summary().iterrows():
        draws = fit.draws[name]
        assert draws.shape == fit.sample_stats["energy"].shape == (4, 600)
        expected = [draws.mean(), draws.std(ddof=1), *np.quantile(draws, [0.025, 0.5, 0.975])]
        np.testing.assert_allclose(row[BASIC], expected, rtol=1e-9)


def test_draws_of_effects_agree_with_their_summaries(fit):
    effects, draws = fit.effects("clinic"), fit.draws["clinic.effect"]
    assert list(effects.index) == sorted(set(clinics().clinic))
    np.testing.assert_allclose(draws.mean(axis=(0, 1)), effects["mean"], atol=0.02)
    assert fit.draws["clinic.effect"] is draws


def test_a_contrast_follows_from_the_covariance(fit):
    row = fit.contrast({"c - b": {"arm[T.c]": 1, "arm[T.b]": -1}}).loc["c - b"]
    weights = np.array([0, 0, -1, 1])
    assert list(row.index) == list(fit.summary())
    assert row["mean"] == pytest.approx(weights @ fit.summary()["mean"][COEFFICIENTS])
    assert row["sd"] == pytest.approx(np.sqrt(weights @ fit.covariance() @ weights), rel=1e-3)


def test_changing_a_table_leaves_the_fit_as_it_was(fit):
    for make in (fit.summary, fit.covariance, lambda: fit.effects("clinic")):
        before, table = make().copy(), make()
        table.iloc[:] = 0.0
        table.index.name = table.columns.name = "changed"
        pd.testing.assert_frame_equal(make(), before)
    assert not fit.draws["x"].flags.writeable


def test_draws_outlive_their_fit():
    draws = clinic_model().fit("nuts", **quick("nuts")).draws["x"]
    np.testing.assert_array_equal(draws, fitted("nuts").draws["x"])


def test_a_fit_without_a_seed_reports_one_that_repeats_it():
    first = clinic_model().fit("mode", draws=50)
    again = clinic_model().fit("mode", draws=50, seed=first.seed)
    assert first.draws["x"].shape == (1, 50)
    np.testing.assert_array_equal(first.draws["x"], again.draws["x"])


def test_thinned_effects_are_every_so_many_of_the_full_ones():
    thinned = clinic_model().fit(latent_bytes=8 * 12 * 4 * 100, **quick("nuts"))
    assert thinned.thinning > 1
    full = fitted("nuts").draws["clinic.effect"]
    np.testing.assert_array_equal(thinned.draws["clinic.effect"], full[:, :: thinned.thinning])


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("laplace", {}, "method must be one of"),
        ("ml", {"chains": 2}, "chains is an option of 'nuts'"),
        ("nested", {"reml": True}, "reml is an option of 'ml'"),
        ("nuts", {"chain": 2}, "Did you mean 'chains'"),
        ("nuts", {"draws": 0}, "draws must be between"),
        ("nuts", {"draws": 10.5}, "draws must be a whole number"),
        ("nuts", {"target_accept": 1}, "between 0 and 1"),
        ("nuts", {"step_size": float("nan")}, "step_size must be a positive"),
        ("nuts", {"exact": "no"}, "exact must be True or False"),
        ("mode", {"seed": -1}, "seed must be"),
    ],
)
def test_bad_options_are_named(method, options, message):
    with pytest.raises(fb.InputError, match=message):
        clinic_model().fit(method, **options)


def test_unknown_names_list_the_known_ones():
    fit = fitted("ml")
    for ask, message in [
        (lambda: fit.effects("ward"), "terms are: 'clinic'"),
        (lambda: fit.draws["z"], "It has 'Intercept'"),
        (lambda: fit.sample_stats["lp"], "Only 'nuts'"),
        (lambda: fit.contrast({"d": {"z": 1}}), "coefficients are 'Intercept'"),
        (lambda: fit.contrast({"x": 1}), "Give each contrast a name"),
    ]:
        with pytest.raises(fb.InputError, match=message):
            ask()
    assert fit.draws.get("z") is None


def test_an_untrustworthy_fit_warns_its_caller_and_says_why():
    with pytest.warns(fb.FitWarning) as caught:
        fit = clinic_model().fit(draws=12, warmup=5, seed=1)
    assert caught[0].filename == __file__
    assert not fit.converged
    assert any(finding in str(caught[0].message) for finding in fit.diagnostics)
    assert "not to be trusted" in str(fit)


def test_printing_shows_the_model_and_the_table(fit):
    for text in (str(fit), fit._repr_html_(), str(fit.model), fit.model._repr_html_()):
        assert all(part in text for part in ("y ~ x + arm", "poisson", "240", "clinic.sd"))
    assert f"{fit.summary().loc['x', 'mean']:.4g}" in str(fit)
    assert max(map(len, str(fit).splitlines())) <= 100


def test_a_long_table_fits_on_a_screen_with_its_hyperparameters():
    table = clinics().assign(batch=np.arange(240) // 4)
    text = str(clinic_model(table, "y ~ C(batch) + (1 | clinic)").fit("mode"))
    assert len(text.splitlines()) < 45
    assert all(part in text for part in ("Intercept", "(31 more rows)", "clinic.sd"))


def test_labels_stay_text_in_a_notebook():
    table = clinics().replace({"arm": {"b": "b<script>", "c": "c$x$"}})
    page = clinic_model(table).fit("ml")._repr_html_()
    assert "<script>" not in page
    assert "b&lt;script&gt;" in page
    assert "$x$" not in page


def test_a_pickled_fit_is_the_same_fit(fit):
    copy = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(copy.summary(), fit.summary())
    np.testing.assert_array_equal(copy.draws["clinic.effect"], fit.draws["clinic.effect"])


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "start",
    [
        fb.Model.fit,
        lambda model, **options: model.fit_many(clinic_counts(2), **options),
        lambda model, **options: fb.fit_many([model] * 3, **options),
    ],
    ids=["one", "responses", "models"],
)
def test_ctrl_c_ends_a_long_fit_and_the_model_can_be_fitted_again(threads, start):
    model = clinic_model()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        start(model, warmup=10**8, threads=threads)  # hours of work
    pd.testing.assert_frame_equal(model.fit("ml").summary(), fitted("ml").summary())
