"""Point patterns, against closed forms and finer integrals."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.optimize import brentq

import filbert as fb

XY = ["x", "y"]
SQUARE = shapely.box(0, 0, 10, 10)
LAKESIDE = shapely.Point(5, 5).buffer(5).difference(shapely.box(4, 4, 6.3, 12))


def thinned(log_intensity, top, window=SQUARE, seed=1):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, 10, (2, rng.poisson(100 * np.exp(top))))
    kept = (np.log(rng.uniform(size=len(x))) < log_intensity(x, y) - top) & shapely.contains_xy(
        window, x, y
    )
    return pd.DataFrame({"x": x[kept], "y": y[kept]})


def bumps(x, y):
    return 1 + np.sin(x) + np.cos(0.8 * y)


POINTS = thinned(bumps, 3, LAKESIDE)


def pixels(step):
    x, y = np.meshgrid(*[np.arange(step / 2, 10, step)] * 2)
    return pd.DataFrame({"x": x.ravel(), "y": y.ravel()})


def estimates(points=POINTS, window=LAKESIDE, **options):
    return fb.Model.from_points(points, XY, window=window, **options).fit("ml").summary()


def test_an_even_pattern_has_its_number_over_its_area():
    row = estimates().loc["Intercept"]
    assert row["mean"] == pytest.approx(np.log(len(POINTS) / LAKESIDE.area), abs=1e-6)
    assert row["sd"] == pytest.approx(len(POINTS) ** -0.5, rel=1e-3)


def test_a_trend_matches_the_likelihood_of_the_points_themselves():
    points = thinned(lambda x, y: 0.3 * x, 3)
    slope = brentq(lambda b: 10 / -np.expm1(-10 * b) - 1 / b - points.x.mean(), 0.01, 2)
    row = estimates(points, SQUARE, formula="~ x").loc["x"]
    assert row["mean"] == pytest.approx(slope, abs=0.05 * row["sd"])


def test_covariates_are_exact_on_their_pixels_however_rough():
    grid = pixels(0.625)
    grid["soil"] = np.random.default_rng(2).choice(["clay", "sand"], len(grid))
    squares = shapely.box(grid.x - 0.3125, grid.y - 0.3125, grid.x + 0.3125, grid.y + 0.3125)
    sand = shapely.union_all(squares[grid.soil == "sand"]).intersection(LAKESIDE)
    on_sand = shapely.contains_xy(sand, POINTS.x, POINTS.y).sum()
    want = np.log(on_sand / sand.area * (LAKESIDE.area - sand.area) / (len(POINTS) - on_sand))
    got = estimates(formula="~ soil", covariates=grid.sample(frac=1, random_state=1))
    assert got.loc["soil[T.sand]", "mean"] == pytest.approx(want, abs=1e-5)


def test_a_raster_may_be_masked_outside_the_window():
    grid = pixels(0.5).eval("east = x")
    masked = grid.assign(east=grid.east.where(shapely.contains_xy(LAKESIDE, grid.x, grid.y)))
    whole, got = (estimates(formula="~ east", covariates=g).loc["east"] for g in (grid, masked))
    assert got["mean"] == pytest.approx(whole["mean"], abs=0.2 * whole["sd"])


def test_each_level_of_a_mark_has_its_own_pattern():
    points = POINTS.assign(kind=np.where(POINTS.index % 4, "oak", "ash"), year=POINTS.index % 3)
    got = estimates(points, formula="~ 0 + kind")["mean"]
    want = np.log(points.kind.value_counts().sort_index() / LAKESIDE.area)
    assert got.tolist() == pytest.approx(want.tolist(), abs=1e-5)
    mesh = fb.Mesh.from_points(None, 1.2, buffer=2, boundary=SQUARE)
    drifting = fb.kron(fb.matern(XY, mesh), fb.ar1("year"))
    fit = fb.Model.from_points(points, XY, window=LAKESIDE, latent=drifting).fit("mode", seed=1)
    assert fit.summary().loc["field:year.rho", "mean"] > 0.8


def test_areas_on_the_sphere_are_in_square_kilometres():
    geopandas = pytest.importorskip("geopandas")
    lon = (175 + POINTS.x + 180) % 360 - 180
    points = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(lon, 50 + POINTS.y), crs=4326)
    window = shapely.box(175, 50, 185, 60)
    area = 6371.0088**2 * np.radians(10) * np.diff(np.sin(np.radians([50, 60]))).item()
    fit = fb.Model.from_points(points, "geometry", window=window).fit("ml")
    assert fit.summary().loc["Intercept", "mean"] == pytest.approx(np.log(len(points) / area))
    model = fb.Model.from_points(points, "geometry", window=window, latent=fb.matern("geometry"))
    fit = model.fit("ml")
    assert 100 < fit.summary().loc["field.range", "mean"] < 1000
    assert fit.predict(points, "rate")["mean"].median() > len(points) / area


@pytest.mark.parametrize("max_edge", [None, 0.15])
def test_the_cells_integrate_a_fitted_intensity_as_a_far_finer_grid_does(max_edge):
    points = thinned(bumps, 3)
    mesh = max_edge and fb.Mesh.from_points(None, max_edge, buffer=2, boundary=SQUARE)
    priors = {"field.sd": 1, "field.range": 4}
    field = fb.matern(XY, mesh)
    model = fb.Model.from_points(points, XY, window=SQUARE, latent=field, priors=priors)
    fit = model.fit("ml", draws=2)
    fine = fit.predict(pixels(0.025), "rate")["mean"].sum() * 0.025**2
    assert fine == pytest.approx(fit.predict()["mean"].sum(), rel=1e-3)


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_a_cox_process_recovers_its_intensity_and_is_saved(method, tmp_path):
    mesh = fb.Mesh.from_points(None, 0.9, buffer=2, boundary=LAKESIDE)
    model = fb.Model.from_points(POINTS, XY, window=LAKESIDE, latent=fb.matern(XY, mesh))
    fit = model.fit(method, seed=1, draws=200, **({"chains": 1} if method == "nuts" else {}))
    grid = pixels(0.5)[shapely.contains_xy(LAKESIDE, *pixels(0.5).T.to_numpy())]
    found = fit.predict(grid, "rate")
    truth = np.exp(bumps(grid.x, grid.y))
    assert truth.between(found["q2.5"], found["q97.5"]).mean() > 0.9
    assert np.corrcoef(found["mean"], truth)[0, 1] > 0.9
    fit.save(tmp_path / "fit")
    for copy in (fb.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(copy.predict(grid, "rate"), found)
    figure = fb.load(tmp_path / "fit").plot("field")
    assert len(figure.axes[0].lines[0].get_xdata()) == len(POINTS)
    plt.close(figure)


def test_models_with_and_without_a_field_are_compared_in_any_units():
    def gain(unit):
        window = shapely.transform(LAKESIDE, lambda xy: unit * xy)
        even, clustered = (
            fb.Model.from_points(unit * POINTS, XY, window=window, latent=latent).fit("ml")
            for latent in ([], [fb.matern(XY)])
        )
        fb.compare({"even": even, "clustered": clustered})
        return clustered.log_likelihood - even.log_likelihood

    assert gain(1) > 30
    assert gain(1000) == pytest.approx(gain(1), abs=0.01)


GRID = pixels(1).assign(height=1.0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": shapely.box(0, 0, 5, 5)}, "outside the window: see rows"),
        ({"window": (0, 0, 10, 10)}, "Shapely polygons"),
        ({"formula": "n ~ 1"}, "no left side"),
        ({"formula": "~ height"}, "Neither points nor covariates"),
        ({"formula": "~ height", "points": POINTS.assign(height=POINTS.x)}, "only at the points"),
        ({"formula": "~ height", "covariates": GRID[GRID.x < 5]}, "does not cover"),
        ({"formula": "~ height", "covariates": pd.concat([GRID, GRID])}, "repeats a grid point"),
        ({"formula": "~ height", "covariates": POINTS.assign(height=1)}, "points of a grid"),
        ({"formula": "~ height", "covariates": GRID.assign(height=np.nan)}, "missing inside"),
        ({"latent": fb.matern(POINTS[XY])}, "only columns"),
        ({"latent": fb.matern(XY, fb.Mesh.from_points([(4, 4), (6, 6)]))}, "does not cover"),
        ({"points": POINTS[:0]}, "no rows"),
    ],
)
def test_a_wrong_pattern_is_refused(options, message):
    with pytest.raises(fb.InputError, match=message):
        estimates(**options)
