"""Intervals at any level, by every method."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitted_models import METHODS, clinic_counts, clinic_model, clinics, quick
from scipy import optimize, special, stats

import filbert as fb

ENDS = ["q10", "q90"]


def line(rows=12):
    rng = np.random.default_rng(3)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": 1 + x + rng.normal(size=rows)})


@pytest.mark.parametrize("method", [*METHODS, "prior"])
def test_a_level_moves_the_two_ends_and_nothing_else(method):
    fit = clinic_model(priors={"coefficients": fb.Normal(0, 1)}).fit(method, **quick(method))
    calls = [
        fit.summary,
        lambda **level: fit.contrast({"one": {"x": -2}, "two": {"x": 1, "arm[T.b]": 1}}, **level),
        lambda **level: fit.effects("clinic", **level),
        lambda **level: fit.predict(clinics()[:5], "link", above=1, **level),
    ]
    for call in calls:
        usual, narrow, near = call(), call(level=0.8), call(level=0.950001)
        assert narrow.drop(columns=ENDS).equals(usual.drop(columns=["q2.5", "q97.5"]))
        assert (usual["q2.5"] < narrow["q10"]).all()
        assert (narrow["q90"] < usual["q97.5"]).all()
        assert near.to_numpy() == pytest.approx(usual.to_numpy(), abs=1e-3, nan_ok=True)
        assert call(level=1 - 0.05).equals(usual)


@pytest.mark.parametrize("method", ["nuts", "prior"])
def test_the_ends_are_quantiles_of_the_draws(method):
    fit = clinic_model().fit(method, **quick(method))

    def ends(draws):
        return pytest.approx(np.quantile(draws, [0.1, 0.9], axis=(0, 1)).T)

    assert fit.summary(0.8).loc["clinic.sd", ENDS].to_numpy() == ends(fit.draws["clinic.sd"])
    assert fit.effects("clinic", 0.8)[ENDS].to_numpy() == ends(fit.draws["clinic.effect"])
    predicted = fit.predict(kind="link", level=0.8)
    assert predicted[ENDS].to_numpy() == ends(fit.predict_draws(kind="link"))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.999])
def test_ml_has_the_t_and_profile_intervals_of_a_linear_model(level):
    data = line()
    table = fb.Model("y ~ x", data).fit("ml").summary(level).iloc[:, [2, 4]]
    known = stats.linregress(data.x, data.y)
    want = stats.t.interval(level, 10, known.slope, known.stderr)
    assert table.loc["x"].tolist() == pytest.approx(want, rel=1e-3)

    best = np.std(data.y - known.intercept - known.slope * data.x)

    def excess(sigma):
        return 12 * (2 * np.log(sigma / best) + (best / sigma) ** 2 - 1) - stats.chi2.ppf(level, 1)

    want = [optimize.brentq(excess, best, best * factor) for factor in (0.01, 100)]
    assert table.loc["sigma"].tolist() == pytest.approx(want, rel=0.01)


@pytest.mark.parametrize("level", [0.5, 0.99])
def test_nested_follows_a_skewed_posterior(level):
    tails = [(1 - level) / 2, (1 + level) / 2]
    flat = {"Intercept": fb.Normal(0, 100)}
    counts = fb.Model("y ~ 1", {"y": [3, 4, 1, 2]}, family="poisson", priors=flat).fit("nested")
    want = np.log(special.gammaincinv(10, tails) / 4)
    assert counts.summary(level).iloc[0, [2, 4]].tolist() == pytest.approx(want, abs=0.04)

    y = line(8).y
    priors = {"Intercept": 0, "sigma": fb.LogNormal(0, 100)}
    spread = fb.Model("y ~ 1", {"y": y}, priors=priors).fit("nested").summary(level)
    want = np.sqrt((y**2).sum() / stats.chi2.isf(tails, 8))
    assert spread.loc["sigma"].iloc[[2, 4]].tolist() == pytest.approx(want, rel=0.01)


def test_mode_is_normal_in_theta():
    fit = clinic_model().fit("mode")
    mode, sd = np.ravel(fit.pilot.mode)[0], np.ravel(fit.pilot.covariance)[0] ** 0.5
    want = np.exp(stats.norm.interval(0.8, mode, sd))
    assert fit.summary(0.8).loc["clinic.sd", ENDS].tolist() == pytest.approx(want)


@pytest.mark.parametrize("method", METHODS)
def test_a_batch_has_the_intervals_of_its_single_fits(method, tmp_path):
    counts, contrasts = clinic_counts(2), {"twice": {"x": 2}}
    options = {"contrasts": contrasts, "effects": "clinic", "level": 0.8, **quick(method)}
    model = clinic_model(formula="~ x + arm + (1 | clinic)")
    single = clinic_model(clinics().assign(y=counts["g1"]))
    fit = single.fit(method, **quick(method))
    parts = [fit.summary(0.8), fit.contrast(contrasts, 0.8), fit.effects("clinic", 0.8)]
    want = pd.concat(parts)[ENDS].to_numpy()

    batch = model.fit_many(counts, method, **options)
    batch.save(tmp_path / "batch")
    for found in (fb.load(tmp_path / "batch"), fb.fit_many({"g1": single}, method, **options)):
        assert np.array_equal(found.table.loc["g1", ENDS], want)
        assert list(found.effects("clinic")) == list(parts[2])


def test_a_folder_resumes_only_at_its_own_level(tmp_path):
    pytest.importorskip("pyarrow")
    model, counts = clinic_model(formula="~ x"), clinic_counts(2)
    model.fit_many(counts, "mode", level=0.8, out=tmp_path / "out")
    assert "q10" in fb.load(tmp_path / "out").table
    with pytest.raises(fb.InputError, match=r"level=0\.8"):
        model.fit_many(counts, "mode", out=tmp_path / "out")


def test_the_one_sided_limit_of_a_separated_arm_follows_the_level():
    model = fb.Model("~ arm", {"arm": [0] * 5 + [1] * 5}, family="poisson")
    counts = np.array([[4.0, 6, 5, 3, 7, 0, 0, 0, 0, 0]]).T
    limit = model.fit_many(counts, "ml", level=0.8).table.loc[(0, "arm"), "q90"]
    # The profile's fall is 25 log(1 + ratio).
    assert limit == pytest.approx(np.log(np.expm1(stats.chi2.ppf(0.8, 1) / 50)), abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_independent_parts_have_their_own_intervals(method):
    parts = {"a": clinic_model(), "b": fb.Model("y ~ x", line(40))}
    joint = fb.Joint(parts).fit(method, **quick(method))
    for name, model in parts.items():
        alone = model.fit(method, **quick(method))
        slack = 0.3 * alone.summary()["sd"].max() if method == "nuts" else 1e-9
        for call in (lambda f: f.summary(0.8), lambda f: f.contrast({"c": {"x": -1}}, 0.8)):
            want = call(alone)[ENDS].to_numpy()
            assert call(joint[name])[ENDS].to_numpy() == pytest.approx(want, abs=slack)
    assert "q10" in joint.effects("a.clinic", level=0.8)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_fit_has_every_level(method, tmp_path):
    fit = clinic_model().fit(method, **quick(method))
    fit.save(tmp_path / "fit")
    assert fb.load(tmp_path / "fit").summary(0.8).equals(fit.summary(0.8))


def test_an_old_file_says_when_it_lacks_other_levels():
    saved = Path(__file__).parent / "saved"
    assert "q10" in fb.load(saved / "nuts_version_1.filbert").summary(0.8)
    assert "q10" in fb.load(saved / "ml_version_2.filbert").summary(0.8)
    with pytest.raises(fb.InputError, match="only its 95% intervals"):
        fb.load(saved / "ml_version_1.filbert").summary(0.8)


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, np.nan, "0.9", True, None])
def test_a_wrong_level_is_refused(level):
    with pytest.raises(fb.InputError, match="level must be"):
        fb.Model("y ~ x", line()).fit("ml").summary(level)
