"""Functions of the draws, and predictions of a part of the model."""

import numpy as np
import pandas as pd
import pytest
from fitted_models import METHODS, clinic_model, clinics, quick
from scipy import stats

import filbert as fb


@pytest.mark.parametrize("method", ["nuts", "nested", "prior"])
def test_a_derived_quantity_is_summarised_from_the_draws(method):
    fit = clinic_model().fit(method, **quick(method))
    table = fit.derive({"x / sd": lambda p: p["x"] / p["clinic.sd"]}, level=0.9)
    values = fit.draws["x"] / fit.draws["clinic.sd"]
    want = [values.mean(), values.std(ddof=1), *np.quantile(values, [0.05, 0.5, 0.95])]
    assert table.loc["x / sd"].tolist()[:5] == pytest.approx(want)
    assert list(table) == list(fit.summary(0.9))


def test_chains_give_it_their_diagnostics():
    fit = clinic_model().fit(**quick("nuts"))
    assert fit.derive(x=lambda p: p["x"]).equals(fit.summary().loc[["x"]])


def test_thinned_effects_meet_their_own_parameters():
    fit = clinic_model().fit("nested", seed=1, latent_bytes=12 * 8 * 600)
    assert fit.thinning == 7
    table = fit.derive(eta=lambda p: p["Intercept"][..., None] + p["clinic.effect"])
    new = {"x": 0, "arm": "a", "clinic": fit.effects("clinic").index}
    assert table.to_numpy() == pytest.approx(fit.predict(new, "link").to_numpy())
    assert table.index[0] == "eta[c00]"


def test_ml_tests_a_linear_function_and_estimates_any_other():
    data = clinics(14)
    fit = fb.Model("eta ~ x", data).fit("ml", seed=1, reml=True)
    table = fit.derive(
        shifted=lambda p: 2 * p["x"] - 1,
        ratio=lambda p: np.exp(p["x"]),
        variance=lambda p: p["sigma"] ** 2,
    )
    known = stats.linregress(data.x, 2 * data.eta - data.x)
    want = [known.slope, known.stderr, 12, known.pvalue]
    assert table.loc["shifted", ["mean", "sd", "df", "p_value"]].tolist() == pytest.approx(
        want, rel=1e-3
    )
    ends, own = ["mean", "q2.5", "q97.5"], fit.summary()
    assert table.loc["ratio", ends].tolist() == pytest.approx(np.exp(own.loc["x", ends]), rel=0.03)
    assert table.loc["ratio", "df"] == pytest.approx(12, rel=1e-3)
    assert table.loc["variance", "mean"] == pytest.approx(own.loc["sigma", "mean"] ** 2)
    assert table["p_value"].isna().tolist() == [False, True, True]


@pytest.mark.parametrize("method", ["nested", "ml"])
def test_a_joint_fit_derives_across_and_within_parts(method):
    other = fb.Model("eta ~ x", clinics(), priors={"sigma": 2})
    fit = fb.Joint({"a": clinic_model(), "b": other}).fit(method, seed=1)
    mean = fit.summary()["mean"]
    gap = fit.derive(gap=lambda p: p["a.x"] - p["b.x"])
    assert gap.loc["gap", "mean"] == pytest.approx(mean["a.x"] - mean["b.x"])
    scaled = fit["b"].derive(scaled=lambda p: p["x"] / p["sigma"])
    assert scaled.loc["scaled", "mean"] == pytest.approx(mean["b.x"] / 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (3, "must be a function"),
        (lambda p: p["z"], "has no 'z'"),
        (lambda p: p["clinic.effect"].sum(), "axis=-1"),
        (lambda p: np.log(p["arm[T.b]"]), "not finite in"),
    ],
)
def test_a_wrong_function_is_refused(function, message):
    with pytest.raises(fb.InputError, match=message):
        clinic_model().fit("mode", seed=1).derive(wrong=function)


@pytest.mark.parametrize("method", METHODS)
def test_excluding_all_is_excluding_each_on_any_threads(method):
    model, new = clinic_model(), {"x": [0.0, 1.0], "arm": "b"}
    each = model.fit(method, **quick(method)).predict(new, exclude=["clinic"], threads=2)
    assert model.fit(method, **quick(method)).predict(new, exclude="all", threads=1).equals(each)


def test_partial_effects_need_only_their_columns_and_add_up():
    data = clinics().assign(z=np.linspace(0, 1, 240), hours=2.0)
    model = clinic_model(data, "y ~ x * arm + I(x**2) + s(z) + (1 | clinic)", exposure="hours")
    fit = model.fit("mode", seed=1, draws=50)
    new, draws = data[:4], fit.draws

    def part(*names):
        only = ["s(z)" if name == "z" else name for name in names]
        return fit.predict_draws(new[list(names)], "link", only=only)

    x = new.x.to_numpy()
    assert part("x") == pytest.approx(
        draws["x"][..., None] * x + draws["I(x ** 2)"][..., None] * x**2
    )
    total = part("x", "arm") + part("z") + part("clinic") + draws["Intercept"][..., None]
    assert total + np.log(2) == pytest.approx(fit.predict_draws(new, "link"))
    assert fit.predict_draws(kind="link", only=["x", "s(z)"])[..., :4] == pytest.approx(
        part("x", "z")
    )

    for options, message in [
        ({"only": "x"}, 'kind="link"'),
        ({"kind": "link", "only": "w"}, "only must be some of"),
        ({"kind": "link", "only": "x", "exclude": "all"}, "takes no exclude"),
        ({"threads": 0}, "threads must be"),
    ]:
        with pytest.raises(fb.InputError, match=message):
            fit.predict(new, **options)


def test_a_partial_effect_may_be_of_another_predictor():
    model = clinic_model(None, ["y ~ x", "sigma ~ (1 | clinic)"], family="gaussian")
    fit = model.fit("mode", seed=1, draws=20)
    found = fit.predict_draws(pd.DataFrame({"clinic": ["c03"]}), "link", only="sigma.clinic")
    assert found[..., 0] == pytest.approx(fit.draws["sigma.clinic.effect"][..., 3])
