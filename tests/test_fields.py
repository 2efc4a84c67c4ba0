"""Fields with barriers, with a direction and on the sphere."""

import io
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely
from dense_terms import ar1_covariance, barycentric, dense_log_marginal, gaussian_model
from scipy.special import eval_legendre, k1

import filbert as fb
from filbert._sparse import to_scipy

pytestmark = pytest.mark.filterwarnings("ignore:The term .*The mesh is too coarse")

RADIUS = 6371.0088
RNG = np.random.default_rng(1)
WALL = shapely.box(0.45, -1, 0.55, 0.7)
SITES = RNG.uniform(size=(110, 2))
SITES = SITES[~shapely.contains_xy(WALL, *SITES.T)]
ROWS = len(SITES)
DATA = pd.DataFrame(SITES, columns=["east", "north"]).assign(
    y=np.sin(5 * SITES[:, 0]) + RNG.normal(0, 0.4, ROWS),
    t=RNG.integers(0, 3, ROWS),
    w=RNG.normal(size=ROWS),
    lon=360 * SITES[:, 0] - 180,
    lat=170 * SITES[:, 1] - 85,
)
XY = ["east", "north"]
MESH = fb.Mesh.from_points(SITES, 0.2, barrier=WALL)
GLOBE = fb.Mesh.from_points(DATA[["lon", "lat"]], 2500, sphere=True)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def in_space(degrees):
    lon, lat = np.radians(np.asarray(degrees)).T
    return RADIUS * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]


def stretch(ratio, angle):
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    turn = np.array([[cos, -sin], [sin, cos]])
    return turn @ np.diag([ratio, 1 / ratio]) @ turn.T


def dense_covariance(mesh, range_, rows, form=None, barrier=None, fraction=0.01):
    """That of `rows` times the solution of u - div(r² H grad u) / 8 = r sqrt(pi / 2) noise."""
    places = in_space(mesh.vertices) if mesh.sphere else mesh.vertices
    operator, noise = np.zeros((len(places),) * 2), np.zeros(len(places))
    form = np.eye(places.shape[1]) if form is None else form
    for corners in mesh.triangles:
        sides = places[corners[1:]] - places[corners[0]]
        area = np.sqrt(np.linalg.det(sides @ sides.T)) / 2
        gradients = np.linalg.pinv(sides) @ [[-1, 1, 0], [-1, 0, 1]]
        ashore = barrier and shapely.contains_xy(barrier, *places[corners].mean(axis=0))
        local = range_ * (fraction if ashore else 1)
        operator[np.ix_(corners, corners)] += area * local**2 / 8 * gradients.T @ form @ gradients
        operator[corners, corners] += area / 3
        noise[corners] += np.pi / 2 * local**2 * area / 3
    root = np.linalg.solve(operator, rows.T).T * np.sqrt(noise)
    return root @ root.T


def design_at(mesh, points):
    return to_scipy(mesh._core.design(np.asarray(points, float))).toarray()


def matern_correlation(distances, range_):
    scaled = np.sqrt(8) / range_ * distances + 1e-12
    return scaled * k1(scaled)


def dense_case(name):
    """Return a term, values of its parameters, and the covariance of the rows at an sd of 1."""
    rows, plain = barycentric(MESH, SITES), {"range": 0.6}
    turned, form = plain | {"ratio": 3, "angle": 115}, stretch(3, 115)
    if name == "barrier":
        term = fb.matern(XY, MESH, barrier=WALL, barrier_fraction=0.2)
        return term, plain, dense_covariance(MESH, 0.6, rows, barrier=WALL, fraction=0.2)
    if name == "sphere":
        rows = design_at(GLOBE, DATA[["lon", "lat"]])
        term = fb.matern(["lon", "lat"], GLOBE)
        return term, {"range": 9000}, dense_covariance(GLOBE, 9000, rows)
    if name == "anisotropic":
        term = fb.matern(XY, MESH, anisotropic=True)
        return term, turned, dense_covariance(MESH, 0.6, rows, form)
    both = {"anisotropic": True, "barrier": WALL}
    covariance = dense_covariance(MESH, 0.6, rows, form, WALL)
    t, w = DATA.t.to_numpy(), DATA.w.to_numpy()
    if name == "by and replicate":
        term = fb.matern(XY, MESH, by="w", replicate="t", **both)
        return term, turned, covariance * np.outer(w, w) * np.equal.outer(t, t)
    term = fb.kron(fb.ar1("t"), fb.matern(XY, MESH, **both), name="field")
    return term, turned | {"rho": 0.5}, covariance * ar1_covariance(t, 0.5)


@pytest.mark.parametrize("name", ["barrier", "anisotropic", "sphere", "by and replicate", "kron"])
def test_marginal_and_gradient_match_dense_algebra(name):
    term, values, covariance = dense_case(name)
    model = gaussian_model(DATA, term)
    point = {f"field.{key}": value for key, value in (values | {"sd": 1.3}).items()}
    want = dense_log_marginal(DATA.y, 1.3**2 * covariance)
    assert model.log_marginal(point) == pytest.approx(want, abs=1e-7)
    # At the second point the field has no direction.
    for theta in (model.unconstrain(point), model.unconstrain(point) * kept_isotropic(model)):
        moves = 1e-4 * np.eye(len(theta))
        rises = [model.log_density(theta + m)[0] - model.log_density(theta - m)[0] for m in moves]
        assert model.log_density(theta)[1] == pytest.approx(np.divide(rises, 2e-4), 1e-5, 1e-5)


def kept_isotropic(model):
    return [not name.endswith(("ratio", "angle")) for name in model.hyper_names]


def test_an_anisotropic_field_has_the_matern_covariance_of_stretched_distances():
    square = shapely.box(0.2, 0.2, 0.8, 0.8)
    mesh = fb.Mesh.from_points(None, 0.03, buffer=0.5, boundary=square)
    points = 0.3 + 0.4 * SITES
    gaps = (points[:, None] - points) @ stretch(2**-0.5, 30)
    got = dense_covariance(mesh, 0.35, design_at(mesh, points), stretch(2, 30))
    error = got - matern_correlation(np.linalg.norm(gaps, axis=2), 0.35)
    assert np.abs(error).max() < 0.06
    assert np.abs(error).mean() < 0.01


def test_a_field_on_the_globe_has_the_covariance_of_its_legendre_series():
    points = DATA[["lon", "lat"]]
    mesh = fb.Mesh.from_points(points, 700, buffer=2e4, sphere=True)
    cosines = np.clip(in_space(points[:30]) @ in_space(points[:30]).T / RADIUS**2, -1, 1)
    kappa_squared, degree = 8 * (RADIUS / 7000) ** 2, np.arange(200)
    spectrum = kappa_squared * (2 * degree + 1) / (kappa_squared + degree * (degree + 1)) ** 2
    want = eval_legendre(degree, cosines[..., None]) @ spectrum
    error = dense_covariance(mesh, 7000, design_at(mesh, points[:30])) - want
    assert np.abs(error).max() < 0.04
    assert np.abs(error).mean() < 0.003


def beside_a_straight_coast(offshore, range_, fraction):
    """The covariance along a line out to sea, from the Green's function of each wave alongshore."""
    kappa = np.sqrt(8) / range_
    turns = (np.arange(60) + 0.5) * np.pi / 120
    sources = (np.arange(3000) + 0.5) * range_ / 1000
    total = 0
    for wave, step in zip(kappa * np.tan(turns), kappa / np.cos(turns) ** 2 / 120, strict=True):
        sea, land = np.hypot(kappa, wave), np.hypot(kappa / fraction, wave)
        echo = (sea - fraction**2 * land) / (sea + fraction**2 * land)
        near, image = (np.exp(-sea * np.abs(offshore[:, None] + s * sources)) for s in (-1, 1))
        from_land = fraction * (1 + echo) * np.exp(-sea * offshore[:, None] - land * sources)
        green = np.c_[near + echo * image, from_land] / (2 * sea)
        total += green @ green.T * step * range_ / 1000
    return 4 * np.pi * kappa**2 * total


def test_a_field_beside_a_straight_coast_has_the_covariance_of_the_equation():
    land, offshore = shapely.box(-5, -5, 5, 0), np.linspace(0, 0.4, 9)
    mesh = fb.Mesh.from_points(
        None, 0.03, buffer=0.6, boundary=shapely.box(-0.3, 0, 0.3, 0.5), barrier=land
    )
    rows = design_at(mesh, np.c_[np.zeros(9), offshore])
    got = dense_covariance(mesh, 0.5, rows, barrier=land, fraction=0.3)
    assert np.abs(got - beside_a_straight_coast(offshore, 0.5, 0.3)).max() < 0.06


def lattice_mesh():
    ids = np.arange(21 * 21).reshape(21, 21)
    a, b, c, d = (part.ravel() for part in (ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]))
    return fb.Mesh(
        np.indices((21, 21)).reshape(2, -1).T / 20, np.r_[np.c_[a, b, c], np.c_[a, c, d]]
    )


@pytest.mark.parametrize("mesh", [None, fb.Mesh.from_points(SITES), lattice_mesh()])
def test_a_thin_wall_stops_correlation_on_any_mesh(mesh):
    def share_across(**barrier):
        data = DATA.assign(y=np.where(DATA.index == 0, 10, np.nan))
        data.loc[0, XY] = 0.42, 0.3
        priors = {"field.sd": 1, "field.range": 0.5, "sigma": 0.01}
        model = fb.Model("y ~ 0", data, latent=fb.matern(XY, mesh, **barrier), priors=priors)
        return model.fit("ml").predict({"east": [0.58], "north": [0.3]})["mean"].item() / 10

    assert share_across() > 0.55
    for half in (0.01, 1e-7):
        assert share_across(barrier=shapely.box(0.5 - half, -1, 0.5 + half, 0.9)) < 0.02


def test_a_barrier_on_the_sphere_may_cross_the_date_line():
    data = pd.DataFrame({"lon": 170 + 20 * SITES[:, 0], "lat": 40 + 15 * SITES[:, 1], "y": DATA.y})
    values = []
    for turned, west in ((0, 179), (0, -181), (-100, 79)):
        field = fb.matern(["lon", "lat"], sphere=True, barrier=shapely.box(west, 30, west + 2, 50))
        model = gaussian_model(data.assign(lon=(data.lon + turned + 180) % 360 - 180), field)
        values.append(model.log_marginal({"field.sd": 1, "field.range": 900}))
    free = gaussian_model(data, fb.matern(["lon", "lat"], sphere=True))
    assert values == pytest.approx([values[0]] * 3, abs=0.05)
    assert abs(free.log_marginal({"field.sd": 1, "field.range": 900}) - values[0]) > 0.3


@pytest.mark.parametrize(
    ("barrier", "message"),
    [(shapely.box(5, 5, 6, 6), "covers no triangle"), (shapely.box(0, 0, 1, 0.6), "lie inside")],
)
def test_a_misplaced_barrier_is_flagged(barrier, message):
    with pytest.warns(fb.FitWarning, match=message):
        gaussian_model(DATA, fb.matern(XY, barrier=barrier)).fit("mode")


def striped(angle, ratio=4, rows=250):
    rng = np.random.default_rng(2)
    points = rng.uniform(size=(rows, 2))
    distances = np.linalg.norm((points[:, None] - points) @ stretch(ratio**-0.5, angle), axis=2)
    y = np.linalg.cholesky(matern_correlation(distances, 0.5)) @ rng.normal(size=rows)
    data = {"east": points[:, 0], "north": points[:, 1], "y": y + rng.normal(0, 0.2, rows)}
    return data, fb.matern(XY, fb.Mesh.from_points(points, 0.13), anisotropic=True)


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_a_direction_at_the_end_of_the_half_turn_is_summarised_in_one_piece(method):
    data, field = striped(90)
    options = {"draws": 200, "chains": 2} if method == "nuts" else {"draws": 200}
    fit = fb.Model("y ~ 1", data, latent=field).fit(method, seed=1, threads=1, **options)
    lower, upper = fit.summary().loc["field.angle", ["q2.5", "q97.5"]].abs().sort_values()
    assert 70 < lower < 90 < upper < 110
    assert np.ptp(fit.draws["field.angle"]) < 60
    assert (
        1.5 < fit.summary().loc["field.ratio", "q2.5"] < 4 < fit.summary()["q97.5"]["field.ratio"]
    )


@pytest.mark.parametrize("method", ["mode", "ml"])
def test_without_a_direction_the_interval_holds_every_angle(method):
    data, field = striped(0, ratio=1)
    summary = fb.Model("y ~ 1", data, latent=field).fit(method).summary()
    assert summary.loc["field.ratio", "q2.5"] == 1
    assert np.ptp(summary.loc["field.angle", ["q2.5", "q97.5"]]) == pytest.approx(180)


def test_a_ratio_and_an_angle_may_be_fixed_tied_or_given_priors():
    data, field = striped(120)

    def fit(priors, *others, method="ml"):
        model = fb.Model("y ~ 1", data, latent=[field, *others], priors=priors)
        return model.fit(method, seed=1)

    free = fit({})
    ratio, angle = free.summary()["mean"][["field.ratio", "field.angle"]]
    for priors in ({"field.angle": angle + 180}, {"field.ratio": ratio}, free.model.priors):
        assert fit(priors).log_likelihood == pytest.approx(free.log_likelihood, abs=1e-3)
    across = fit({"field.angle": angle + 90}).summary()
    assert across.loc["field.ratio", "mean"] == pytest.approx(1 / ratio, rel=0.01)
    found = fit({"field.angle": fb.Normal(120, 10), "field.ratio": fb.Gamma(4, 1)}, method="mode")
    assert found.summary().loc["field.angle", "mean"] == pytest.approx(120, abs=8)
    other = fb.matern(XY, field.structure.mesh, anisotropic=True, name="other")
    tied = {f"other.{name}": f"field.{name}" for name in ("sd", "range", "ratio", "angle")}
    assert fit(tied, other).log_likelihood == pytest.approx(free.log_likelihood, abs=1e-3)


@pytest.mark.parametrize(
    ("names", "bounds", "options", "flagged"),
    [
        (["lon", "lat"], (5, 45, 20, 60), {}, True),
        (["decimalLatitude", "decimalLongitude"], (45, 5, 60, 20), {}, True),
        (["a", "b"], (-180, -80, 180, 80), {}, True),
        (["a", "b"], (-120, 25, -70, 50), {}, True),
        (["lon", "lat"], (5, 45, 20, 60), {"sphere": False}, False),
        (["lon", "lat"], (5, 45, 20, 60), {"sphere": True}, False),
        (["lon", "lat"], (5, 45, 6, 46), {}, False),
        (["lon", "lat"], (4e5, 5e6, 5e5, 6e6), {}, False),
        (["along", "plateau"], (0, 0, 80, 80), {}, False),
    ],
)
def test_degrees_on_a_plane_are_flagged(names, bounds, options, flagged, recwarn):
    places = bounds[:2] + SITES * np.subtract(bounds[2:], bounds[:2])
    data = pd.DataFrame(places, columns=names).assign(y=DATA.y)
    fit = gaussian_model(data, fb.matern(names, **options)).fit("mode")
    assert any("sphere=True" in finding for finding in fit.diagnostics) == flagged


def stations(crs=4326):
    geopandas = pytest.importorskip("geopandas")
    points = geopandas.points_from_xy(5 + 3 * DATA.east, 60 + DATA.north, crs=4326)
    return geopandas.GeoDataFrame(DATA[["y", "t"]], geometry=points).to_crs(crs)


def test_a_geometry_column_follows_its_coordinate_system():
    degrees, metres = stations(), stations(32632)
    fits = [
        fb.Model("y ~ 1", table, latent=fb.matern("geometry")).fit("ml")
        for table in (degrees, metres)
    ]
    km, m = (fit.summary().loc["field.range", "mean"] for fit in fits)
    assert 1000 * km == pytest.approx(m, rel=0.05)
    given = fb.Model("y ~ 1", DATA, latent=fb.matern(degrees.geometry)).fit("ml")
    assert given.log_likelihood == pytest.approx(fits[0].log_likelihood)
    with pytest.raises(fb.InputError, match=r"UTM zone 32N.*WGS 84.*to_crs"):
        fits[0].predict(metres)
    with pytest.raises(fb.InputError, match=r"system of barrier.*to_crs"):
        fb.Model("y ~ 1", degrees, latent=fb.matern("geometry", barrier=metres.buffer(9)))
    with pytest.raises(fb.InputError, match="is projected"):
        fb.Model("y ~ 1", metres, latent=fb.matern("geometry", sphere=True))


def test_a_geometry_column_must_hold_points():
    def model(values, **options):
        data = DATA.assign(place=values)
        return fb.Model("y ~ 1", data, latent=fb.matern("place"), **options)

    points = shapely.points(SITES)
    with pytest.raises(fb.InputError, match=r"Polygon.*centroid"):
        model(shapely.buffer(points, 1))
    with pytest.raises(fb.InputError, match="needs Shapely points"):
        model(1.0)
    points[3], points[5] = None, shapely.Point()
    with pytest.raises(fb.InputError, match="'place' is missing in rows 3, 5"):
        model(points)
    assert model(points, dropna=True)._table.rows == ROWS - 2


def test_a_mesh_must_be_on_the_surface_of_its_field():
    with pytest.raises(fb.InputError, match="mesh is planar"):
        gaussian_model(DATA, fb.matern(XY, MESH, sphere=True))


@pytest.mark.filterwarnings("ignore::filbert.FitWarning")
@pytest.mark.parametrize("method", ["nuts", "nested", "mode", "ml"])
def test_a_field_with_everything_is_saved_pickled_and_forecast(method, tmp_path):
    data = stations()
    land = shapely.box(6.35, 59, 6.65, 60.7)
    mesh = fb.Mesh.from_points(data, 50, barrier=land)
    field = fb.matern("geometry", mesh, barrier=land, anisotropic=True, replicate="t")
    options = {"chains": 1} if method == "nuts" else {}
    fit = fb.Model("y ~ 1", data, latent=field).fit(method, seed=1, draws=50, **options)
    new = data[:5].assign(t=[0, 1, 2, 3, 4])
    fit.save(tmp_path / "fit")
    for copy in (fb.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(copy.predict(new), fit.predict(new))
        with pytest.raises(fb.InputError, match="to_crs"):
            copy.predict(new.to_crs(32632))


def test_threads_do_not_change_an_anisotropic_fit():
    model = gaussian_model(DATA, fb.matern(XY, MESH, anisotropic=True))
    one, two = (model.fit("nested", seed=1, threads=n).summary() for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_the_map_of_a_field_shows_it_near_the_data_and_off_the_barrier():
    fit = fb.Model("y ~ 0", DATA, latent=fb.matern(XY, MESH, barrier=WALL)).fit("ml")
    axes = fit.plot("field").axes[0]
    pixels, (west, east, south, north) = axes.images[0].get_array(), axes.images[0].get_extent()
    rows, columns = (indices[::997] for indices in np.nonzero(~pixels.mask))
    x = west + (columns + 0.5) * (east - west) / pixels.shape[1]
    y = south + (rows + 0.5) * (north - south) / pixels.shape[0]
    want = fit.predict({"east": x, "north": y})["mean"]
    assert np.allclose(pixels[rows, columns], want)
    assert -0.1 < west < east < 1.1
    assert not shapely.contains_xy(WALL.buffer(-0.005), x, y).any()
    assert len(axes.lines[0].get_xdata()) == ROWS


def test_meshes_and_fields_on_the_sphere_are_drawn():
    MESH.plot(SITES, barrier=WALL).savefig(io.BytesIO(), dpi=30)
    GLOBE.plot().savefig(io.BytesIO(), dpi=30)
    field = fb.kron(fb.ar1("t"), fb.matern(["lon", "lat"], GLOBE), name="both")
    priors = {"both.sd": 1, "both.rho": 0.5, "both.range": 9000}
    figure = fb.Model("y ~ 1", DATA, latent=field, priors=priors).fit("mode").plot("both")
    assert sum(len(axes.images) for axes in figure.axes) == 3
