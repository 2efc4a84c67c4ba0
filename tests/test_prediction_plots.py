import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from figures import band, close_figures, intervals, maps_in, panel, pyplot, tick_names  # noqa: F401
from fitted_models import METHODS, quick

import filbert as fb

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
SHAPES = {f"a{k}": np.add(SQUARE, [k, 0]) for k in reversed(range(6))}


@cache
def visits():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {"area": [f"a{k % 6}" for k in range(240)], "dose": rng.uniform(0, 3, 240)}
    )
    table["year"] = 2020 + np.arange(240) // 6 % 4
    table["arm"] = rng.choice(["$\\bad{$", "_b"], 240)
    table["y"] = rng.poisson(np.exp(0.5 * table.dose + np.arange(240) % 6 / 4))
    return table.sample(frac=1, random_state=1)


@cache
def visit_fit(method="nested"):
    model = fb.Model("y ~ dose + arm + (1 | area)", visits(), family="poisson")
    return model.fit(method, **quick(method))


@cache
def plane_fit():
    """A fit of nearly exactly z = 1 + 2 x + 30 y + 100 t."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(0, 5, (60, 3)), columns=["x", "y", "t"])
    table["z"] = 1 + table @ [2, 30, 100] + rng.normal(0, 1e-4, 60)
    return fb.Model("z ~ x + y + t", table).fit("ml", seed=1, draws=200)


@pytest.mark.parametrize("method", METHODS)
def test_a_series_has_the_predictions_of_each_label_in_order(method):
    fit = visit_fit(method)
    figure = fit.plot("prediction", exclude="area", above=3)
    axes, chances = figure.axes
    table = visits().join(fit.predict(exclude="area", above=3)).sort_values("dose")
    for k, (_, own) in enumerate(table.groupby("arm")):
        np.testing.assert_allclose(band(axes, k), own[["dose", "q2.5", "q97.5"]].T)
        np.testing.assert_allclose(axes.lines[2 * k].get_xydata(), own[["dose", "mean"]])
        np.testing.assert_allclose(axes.lines[2 * k + 1].get_xydata(), own[["dose", "y"]])
        np.testing.assert_allclose(chances.lines[k].get_ydata(), own["p_above"])
    assert len(axes.get_legend().get_texts()) == 2
    figure.savefig(io.BytesIO(), dpi=30)


def test_groups_that_are_names_get_intervals_and_no_line():
    (axes,) = visit_fit().plot("prediction", by="area").axes
    assert tick_names(axes) == sorted(SHAPES)
    assert axes.lines[0].get_linestyle() == "None"
    _, lower, upper = intervals(axes)
    totals = visits().groupby("area").y.sum()
    assert ((lower < totals) & (totals < upper)).all()


def test_no_line_joins_rows_whose_other_covariates_differ():
    (axes,) = plane_fit().plot("prediction", along="x").axes
    assert [line.get_linestyle() for line in axes.lines] == ["None"]


def test_a_partial_effect_is_a_line_along_its_own_column():
    (axes,) = plane_fit().plot("prediction", kind="link", only="y").axes
    (line,) = axes.lines
    assert (axes.get_xlabel(), line.get_linestyle()) == ("y", "-")
    np.testing.assert_allclose(line.get_ydata(), 30 * line.get_xdata(), atol=0.01)


def test_no_line_joins_rows_whose_exposures_differ():
    fit = fb.Model("y ~ dose", visits(), family="poisson", exposure="year").fit("mode", seed=1)
    styles = [
        fit.plot("prediction", kind=k).axes[0].lines[0].get_linestyle() for k in ("mean", "rate")
    ]
    assert styles == ["None", "-"]


def test_polygons_are_coloured_by_label_with_one_scale_for_all_years():
    options = {"by": ["year", "area"], "average": True, "above": 4}
    maps = maps_in(visit_fit().plot("prediction", geometry=SHAPES, **options))
    table = visit_fit().predict(**options)
    assert [axes.get_title() for axes in maps] == 2 * ["2020", "2021", "2022", "2023"]
    for axes, column in zip(maps, 4 * ["mean"] + 4 * ["p_above"], strict=True):
        areas = [f"a{path.vertices[:, 0].min():.0f}" for path in axes.collections[0].get_paths()]
        expected = table.loc[int(axes.get_title())].loc[areas, column]
        np.testing.assert_allclose(axes.collections[0].get_array(), expected)
    assert [axes.collections[0].norm(4) for axes in maps[:4]] == pytest.approx(4 * [0.5])


def test_a_level_adds_maps_of_the_two_limits():
    figure = visit_fit().plot("prediction", by="area", geometry=SHAPES, level=0.8)
    drawn = [axes.collections[0].get_array() for axes in maps_in(figure)]
    draws = visit_fit().predict_draws(by="area")[0]
    lower, upper = np.quantile(draws, [0.1, 0.9], axis=0)
    np.testing.assert_allclose(drawn, [lower, draws.mean(axis=0), upper], rtol=1e-3)


def test_a_raster_has_each_cell_in_its_place_and_leaves_gaps_blank():
    cells = pd.MultiIndex.from_product([np.arange(7) * 0.1, np.arange(4) * 0.3, [0, 1]])
    grid = cells.to_frame(index=False, name=["x", "y", "t"])[2:].sample(frac=1, random_state=1)
    figure = plane_fit().plot("prediction", grid, along=["x", "y"])
    image = panel(figure, "1").images[0]
    expected = 101 + 0.2 * np.arange(7) + 9 * np.arange(4)[:, None]
    expected[0, 0] = np.nan
    np.testing.assert_allclose(image.get_array().filled(np.nan), expected, atol=1e-2)
    assert image.origin == "lower"
    assert image.get_extent() == pytest.approx([-0.05, 0.65, -0.15, 1.05])


def test_scattered_points_each_colour_the_tile_around_them():
    xy = np.random.default_rng(2).uniform(0, 5, (40, 2))
    points = {"x": np.r_[xy[:, 0], xy[0, 0]], "y": np.r_[xy[:, 1], xy[0, 1]], "t": np.arange(41.0)}
    tiles = maps_in(plane_fit().plot("prediction", points, along=["x", "y"]))[0].collections[0]
    assert len(tiles.get_paths()) == 41  # the two that coincide have one each
    for t, point in list(enumerate(xy))[1:]:
        (own,) = [k for k, path in enumerate(tiles.get_paths()) if path.contains_point(point)]
        assert tiles.get_array()[own] == pytest.approx(1 + point @ [2, 30] + 100 * t, abs=0.01)


def test_a_field_gives_its_coordinates_to_the_map():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(0, 4, (80, 2)), columns=["e", "n"])
    table["z"] = np.sin(table.e) + rng.normal(0, 0.2, 80)
    fit = fb.Model("z ~ 1", table, latent=[fb.matern(["e", "n"])]).fit("mode", seed=1, draws=200)
    e, n = np.meshgrid(np.linspace(0.5, 3.5, 9), np.linspace(0.5, 3.5, 5))
    image = fit.plot("prediction", {"n": n.ravel(), "e": e.ravel()}).axes[0].images[0]
    np.testing.assert_allclose(image.get_array(), np.sin(e), atol=0.3)


def test_survival_is_a_curve_over_sorted_times():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"old": np.arange(3000) % 2, "died": True})
    table["time"] = rng.exponential(1 / (1 + table.old))
    fit = fb.Model("Surv(time, died) ~ old", table, family="weibull").fit("ml", seed=1, draws=100)
    (axes,) = fit.plot("prediction", {"old": [1, 0]}, "survival", times=[2, 0.5, 1]).axes
    for rate, line in enumerate(axes.lines, 1):
        assert list(line.get_xdata()) == [0.5, 1, 2]
        assert line.get_ydata() == pytest.approx(np.exp(-rate * line.get_xdata()), abs=0.03)
    assert len(axes.lines) == 2


def test_each_level_of_a_response_has_its_own_points():
    table = visits().assign(grade=pd.cut(visits().y, [-1, 2, 5, 99], labels=["low", "mid", "high"]))
    fit = fb.Model("grade ~ area", table, family="categorical").fit("nested", seed=1)
    (axes,) = fit.plot("prediction", by="area", average=True).axes
    shares = pd.crosstab(table.area, table.grade, normalize="index")
    np.testing.assert_allclose([line.get_ydata() for line in axes.lines], shares.T, atol=0.06)
    assert [text.get_text().strip() for text in axes.get_legend().get_texts()] == list(shares)


def test_a_part_of_a_joint_fit_draws_its_own_rows():
    table = visits().assign(z=3 * visits().y)[:120]
    parts = {
        "y": fb.Model("y ~ (1 | area)", visits(), family="poisson"),
        "z": fb.Model("z ~ (1 | area)", table, family="poisson"),
    }
    fit = fb.Joint(parts, share={"z.area": "y.area"}).fit(**quick("nuts"))
    colours = fit["z"].plot("prediction", geometry=SHAPES).axes[0].collections[0].get_array()
    np.testing.assert_allclose(colours, table.groupby("area").z.mean(), rtol=0.15)
    fitted = fit["z"].plot("residuals", covariates=[]).axes[1]
    assert len(tick_names(fitted)) == 6
    with pytest.raises(fb.InputError, match=r"fit\[part\]"):
        fit.plot("prediction")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["prediction"], {"abve": 1}, "takes no 'abve'.*geometry.*above"),
        (["check"], {"geometry": SHAPES}, "takes no 'geometry'"),
        (["area"], {"parameters": ["dose"]}, "takes no 'parameters'"),
        (["check", 0.9], {}, "needs a name for each option"),
        (["prediction", None], {"data": None}, "'data' twice"),
        (["check"], {"level": 90}, "write 0.9"),
        (["prediction"], {"along": "dos"}, "Did you mean 'dose'"),
        (["prediction"], {"along": ["dose", "arm"], "split": "area"}, "are coordinates"),
        (["prediction"], {"along": ["dose", "year", "y"]}, "one column, or two"),
        (["prediction"], {"along": "dose", "by": "area"}, "Add it to by="),
        (["prediction"], {"split": "area", "by": "area"}, "none to draw along"),
        (["prediction"], {"geometry": SHAPES}, "differ at 'a0'.*average=True"),
        (["prediction"], {"geometry": {"a0": SQUARE}, "by": "area"}, "no polygon for 'a1'"),
        (["prediction", None, "link"], {"log": True}, "above 0"),
        (["residuals"], {"covariates": ["age"]}, "needs the column 'age'"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(arguments, options, message):
    with pytest.raises(fb.InputError, match=message):
        visit_fit().plot(*arguments, **options)
    assert pyplot.get_fignums() == []
