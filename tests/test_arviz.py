"""These pass under ArviZ 0.x and, from Python 3.12, under 1.x."""

from functools import cache

import numpy as np
import pytest
import scipy.stats
from fitted_models import clinic_model, clinics, many_terms_model, quick

import filbert as fb

az = pytest.importorskip("arviz")
pytest.importorskip("matplotlib").use("Agg")


def table():
    return clinics().assign(y=lambda rows: rows.y.where(rows.index != 105))


@cache
def exported(formula="y ~ x + arm + (1 | clinic)"):
    fit = clinic_model(table(), formula).fit(**quick("nuts"))
    return fit, fit.to_arviz(log_likelihood=True, posterior_predictive=True)


def test_sample_sizes_and_r_hat_match():
    fit, data = exported()
    for name, row in fit.summary().iterrows():
        theirs = [
            az.ess(data, var_names=[name], method="bulk"),
            az.ess(data, var_names=[name], method="tail", prob=(0.05, 0.95)),
            az.rhat(data, var_names=[name]),
        ]
        ours = row[["ess_bulk", "ess_tail", "r_hat"]]
        np.testing.assert_allclose(ours, [float(result[name]) for result in theirs], rtol=1e-6)


def test_levels_and_observed_rows_keep_their_labels():
    _, data = exported()
    row, posterior = table().loc[106], data.posterior
    eta = posterior["Intercept"] + row.x * posterior["x"]
    eta += posterior["clinic.effect"].sel(clinic=row.clinic, drop=True)
    if row.arm != "a":
        eta += posterior[f"arm[T.{row.arm}]"]
    expected = scipy.stats.poisson.logpmf(row.y, np.exp(eta))
    np.testing.assert_allclose(data.log_likelihood["y"].sel(row=106), expected)
    assert data.observed_data["y"].sel(row=106) == row.y
    assert data.posterior_predictive["y"].shape == (4, 600, 239)


def test_the_usual_functions_work():
    (fit, data), (_, pooled) = exported(), exported("y ~ x + arm")
    assert "clinic.effect[c03]" in az.summary(data).index
    az.plot_trace(data, var_names=["x", "clinic.sd"])
    az.plot_energy(data)
    loo = az.loo(data)
    elpd = loo.elpd_loo if az.__version__.startswith("0.") else loo.elpd
    assert elpd == pytest.approx(fit.loo().elpd, abs=0.5)
    assert list(az.compare({"pooled": pooled, "mixed": data}).index) == ["mixed", "pooled"]


def test_thinned_effects_stay_with_their_parameters():
    fit = clinic_model().fit(latent_bytes=50_000, **quick("nuts"))
    data = fit.to_arviz(log_likelihood=True)
    assert data.posterior.sizes["draw"] == data.sample_stats.sizes["draw"] < 600
    np.testing.assert_array_equal(data.posterior["x"], fit.draws["x"][:, :: fit.thinning])


def test_names_that_xarray_would_refuse_are_kept_apart():
    fit = clinic_model(
        clinics().assign(draw=np.arange(240) % 12), "y ~ I(x / 2) + draw + (1 | draw)"
    ).fit("ml")
    posterior = fit.to_arviz().posterior
    assert len(posterior.data_vars) == 5


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
def test_dates_and_pairs_are_coordinates():
    data = many_terms_model()[0].fit("mode", seed=1, draws=50).to_arviz()
    assert data.posterior["day.effect"].sel(day="2021-01-05").shape == (1, 50)
    assert data.posterior["group.effect"].sel(group="3, x").shape == (1, 50)


@pytest.mark.parametrize(("family", "kind"), [("poisson", "i"), ("tweedie", "f")])
def test_counts_arrive_as_integers(family, kind):
    y = np.array([0, 3, np.nan, 2, 7, 1, 4, 2])
    fit = fb.Model("y ~ 1", {"y": y}, family=family).fit("mode", seed=1, draws=20)
    found = fit.to_arviz(posterior_predictive=True)
    assert found.observed_data["y"].dtype.kind == found.posterior_predictive["y"].dtype.kind == kind
    np.testing.assert_array_equal(found.observed_data["y"], y[~np.isnan(y)])
