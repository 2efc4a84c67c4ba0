import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from figures import band, close_figures, panel  # noqa: F401
from fitted_models import METHODS, clinic_model, clinics, many_terms_model, quick

import filbert as fb


@cache
def spatial_fit():
    return many_terms_model()[0].fit("mode", seed=1, draws=200)


def square(area):
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) + divmod(area, 3)


@pytest.mark.parametrize("method", METHODS)
def test_the_overview_has_every_parameter_and_term(method):
    fit = clinic_model().fit(method, **quick(method))
    assert [axes.get_title() for axes in fit.plot().axes] == [*fit.summary().index, "clinic"]


def test_the_prior_that_is_drawn_is_the_one_in_force():
    fit = clinic_model(priors={"clinic.sd": fb.Normal(0.2, 0.5)}).fit(**quick("nuts"))
    x, density = panel(fit.plot("posterior"), "clinic.sd").lines[0].get_data()
    truncated = scipy.stats.truncnorm(-0.4, np.inf, 0.2, 0.5)
    np.testing.assert_allclose(density[x > 0], truncated.pdf(x[x > 0]))


def test_the_trace_has_each_chain():
    fit = clinic_model().fit(**quick("nuts"))
    (axes,) = fit.plot("trace", parameters=["x"]).axes
    np.testing.assert_array_equal([line.get_ydata() for line in axes.lines], fit.draws["x"])


def test_the_check_shows_a_missing_term():
    def share_in_band(formula):
        axes = clinic_model(formula=formula).fit("nested", seed=1).plot("check").axes[1]
        segments = np.array(axes.collections[0].get_segments())
        seen, lower, upper = segments[:, 0, 0], segments[:, 0, 1], segments[:, 1, 1]
        return np.mean((lower <= seen) & (seen <= upper))

    assert share_in_band("y ~ 1") < 0.8 < 0.95 < share_in_band("y ~ x + (1 | clinic)")


def test_each_term_is_drawn_in_its_own_way():
    fit = spatial_fit()
    curve = panel(fit.plot("day"), "day").lines[-1]
    np.testing.assert_array_equal(curve.get_ydata(), fit.effects("day")["mean"])
    np.testing.assert_array_equal(curve.get_xdata(), fit.effects("day").index)
    assert panel(fit.plot("field"), "field: mean").images
    slopes = panel(fit.plot("group"), "group: x").lines[-1].get_xdata()
    np.testing.assert_array_equal(slopes, np.sort(fit.effects("group")["mean"].xs("x", level=1)))
    fit.plot().savefig(io.BytesIO(), dpi=30)


@pytest.mark.parametrize(
    "geometry",
    [
        {area: square(area) for area in reversed(range(10))},
        pd.Series(
            {
                area: {"type": "MultiPolygon", "coordinates": [[square(area)]]}
                for area in (8, *range(8))
            }
        ),
        {
            "type": "FeatureCollection",
            "features": [
                {
                    "type": "Feature",
                    "properties": {"area": float(area)},
                    "geometry": {"type": "Polygon", "coordinates": [square(area)[::-1]]},
                }
                for area in reversed(range(9))
            ],
        },
    ],
)
def test_a_map_colours_each_area_by_its_label(geometry):
    fit = spatial_fit()
    shapes = panel(fit.plot("area:year", geometry=geometry), "area:year: 2016").collections[0]
    corners = [path.vertices.min(axis=0) for path in shapes.get_paths()]
    expected = [fit.effects("area:year").loc[(3 * a + b, 2016), "mean"] for a, b in corners]
    assert len(expected) == 9
    np.testing.assert_array_equal(shapes.get_array(), expected)


@pytest.mark.parametrize(
    ("what", "options", "message"),
    [
        ("ward", {}, "one of 'overview'"),
        ("trace", {}, "no chains"),
        ("posterior", {"parameters": ["z"]}, "some of 'Intercept'"),
        ("area", {"geometry": {str(area): square(area) for area in range(9)}}, "0 as '0'"),
        ("area", {"geometry": dict.fromkeys(range(9), "round")}, "must be a polygon"),
        ("area", {"geometry": [square(0)]}, "a polygon for each label"),
    ],
)
def test_a_picture_that_cannot_be_drawn_says_why(what, options, message):
    with pytest.raises(fb.InputError, match=message):
        spatial_fit().plot(what, **options)


def test_labels_are_not_taken_for_mathematics():
    broken = r"$\nonsense{$"
    table = clinics().replace({"arm": {"b": f"b{broken}"}, "clinic": {"c01": broken}})
    clinic_model(table).fit("ml").plot().savefig(io.BytesIO(), dpi=30)


@pytest.mark.parametrize("what", ["day", "s(x)", "past", "prediction"])
def test_a_band_narrows_with_its_level_as_a_normal_one_does(what):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {"day": np.arange(150), "x": rng.normal(size=150), "z": rng.normal(size=150)}
    )
    table["y"] = np.sin(table.day / 20) + table.x**2 + table.z + rng.normal(size=150)
    terms = [fb.rw1("day"), fb.lagged("z", time="day", lags=3, linear=True, name="past")]
    fit = fb.Model("y ~ s(x)", table, latent=terms).fit("mode", seed=1)
    bands = [band(fit.plot(what, level=level).axes[0]) for level in (0.5, 0.9)]
    narrow, wide = (np.mean(upper - lower) for _, lower, upper in bands)
    assert narrow / wide == pytest.approx(0.6745 / 1.6449, rel=0.05)


def test_the_intervals_of_an_overview_are_at_its_level():
    fit = clinic_model().fit("ml", seed=1)
    figure = fit.plot(level=0.8)
    (ends,) = panel(figure, "x").collections[0].get_segments()
    np.testing.assert_allclose(ends[:, 0], fit.summary(0.8).loc["x", ["q10", "q90"]])
    levels = np.array(panel(figure, "clinic").collections[0].get_segments())[..., 0]
    np.testing.assert_allclose(
        levels, fit.effects("clinic", 0.8).sort_values("mean")[["q10", "q90"]]
    )
