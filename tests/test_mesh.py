"""Meshes, and the field on them."""

import pickle

import numpy as np
import pytest
import shapely
from dense_terms import SIGMA, barycentric, dense_log_marginal, gaussian_model, matern_covariance
from scipy.spatial import KDTree
from scipy.special import k1

import filbert as fb
from filbert._sparse import to_scipy

RNG = np.random.default_rng(1)
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
LAYOUTS = {
    "uniform": RNG.uniform(size=(300, 2)),
    "clusters": RNG.normal(size=(300, 2)) * 0.01 + np.repeat(RNG.uniform(size=(3, 2)), 100, axis=0),
    "grid": np.indices((15, 15)).reshape(2, -1).T,
    "line": np.outer(np.arange(50), [1, 2]),
    "two points": np.array([[0, 0], [1, 0], [1, 0]]),
}
# The unit square, with other points far from it.
SCATTERED = {
    name: np.r_[LAYOUTS["uniform"], others]
    for name, others in {
        "a stray": [[-4, -57]],
        "a lost sign": [[-2e3, 5e4]],
        "two areas": RNG.uniform(size=(200, 2)) + np.array([30, 2]),
        "a small area": RNG.uniform(size=(25, 2)) - 20,
        "many strays": RNG.uniform(-50, 50, (50, 2)),
        "a trail of strays": np.outer(np.arange(3, 40, 3), [1, 1]),
    }.items()
}
LAYOUTS |= {name: SCATTERED[name] for name in ("a stray", "two areas")}


@pytest.mark.parametrize("options", [{}, {"cutoff": 0, "buffer": 0}])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_default_mesh_covers_its_points_with_short_edges(layout, options):
    points = LAYOUTS[layout]
    max_edge = np.hypot(*np.ptp(points, axis=0)) / 15
    mesh = fb.Mesh.from_points(points, max_edge, **options)
    assert mesh.contains(points).all()
    corners = mesh.vertices[mesh.triangles[mesh._core.locate(points)]]
    assert np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max() <= max_edge * 1.0001


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_field_does_not_depend_on_units_or_on_the_order_of_rows(layout):
    points = LAYOUTS[layout]
    y = np.random.default_rng(2).normal(size=len(points))
    values = []
    for order, unit, origin in [(1, 1, 0), (-1, 1000, 4e5)]:
        model = gaussian_model({"y": y[::order]}, fb.matern(points[::order] * unit + origin))
        theta = model.unconstrain({"field.sd": 1, "field.range": 0.3 * np.ptp(points) * unit})
        values.append(model.log_density(theta)[0])
    assert values[0] == pytest.approx(values[1], abs=1e-5)


def test_the_default_mesh_gives_the_matern_covariance():
    points = LAYOUTS["uniform"]
    mesh = fb.Mesh.from_points(points)
    design = to_scipy(mesh._core.design(points))
    scaled = np.sqrt(8) / 0.3 * np.linalg.norm(points[:, None] - points, axis=2) + 1e-9
    error = design @ matern_covariance(mesh, 0.3) @ design.T - scaled * k1(scaled)
    assert np.abs(error).max() < 0.15
    assert np.abs(error).mean() < 0.005


def test_interpolation_matches_a_search_of_every_triangle():
    mesh = fb.Mesh.from_points(LAYOUTS["clusters"], cutoff=0)
    points = np.random.default_rng(3).uniform(-0.5, 1.5, (500, 2))
    want = barycentric(mesh, points)
    inside = mesh.contains(points)
    assert inside.tolist() == want.any(axis=1).tolist()
    assert 0 < inside.mean() < 1
    assert np.allclose(to_scipy(mesh._core.design(points[inside])).toarray(), want[inside])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fb.Mesh(SQUARE, [(1, 2, 3), (1, 3, 4)]), "count from 0 to 3"),
        (lambda: fb.Mesh(SQUARE, [(0, 1, 2)]), "Vertex 3"),
        (lambda: fb.Mesh(SQUARE, [(0, 1, 2), (0, 3, 3)]), "Triangle 1.*no area"),
        (lambda: fb.Mesh.from_points([(1, 1), (1, 1)]), "two or more places"),
        (lambda: fb.Mesh.from_points([(1, 1), (np.nan, 1)]), "missing"),
        (lambda: fb.Mesh.from_points(SQUARE, max_edge=1e-6), "limit is 2,000,000"),
        (lambda: fb.matern(["x", "y", "z"]), "2 columns"),
        (lambda: fb.Mesh.from_points(SQUARE, boundary=shapely.box(0, 0, 1, 0.5)), "rows 2, 3"),
        (lambda: fb.Mesh.from_points(SQUARE, boundary=SQUARE), "Shapely polygons"),
        (lambda: fb.Mesh.from_points(SQUARE, barrier=shapely.LineString(SQUARE)), "buffer"),
        (lambda: fb.Mesh.from_points([(0, 0), (10, 120)], sphere=True), "then latitude.*rows 1"),
        (lambda: fb.Mesh.from_points([(0, 90), (50, 90)], sphere=True), "two or more places"),
        (lambda: fb.Mesh.from_points([(0, 0), (170, 0)], 1, sphere=True), "limit.*in km"),
    ],
)
def test_a_wrong_mesh_is_refused(make, message):
    with pytest.raises(fb.InputError, match=message):
        make()


def test_a_point_off_the_mesh_is_refused_by_row():
    field = fb.matern(["x", "z"], fb.Mesh(SQUARE, [(0, 1, 2), (0, 2, 3)]))
    with pytest.raises(fb.InputError, match=r"outside the mesh.*rows 1,"):
        gaussian_model({"y": [0.0, 1], "x": [1, 1.01], "z": [0.5, 0.5]}, field)


def test_a_mesh_coarser_than_the_range_is_flagged():
    rng = np.random.default_rng(4)
    points = rng.uniform(size=(600, 2))
    scaled = np.sqrt(8) / 0.08 * np.linalg.norm(points[:, None] - points, axis=2) + 1e-9
    y = 3 * np.linalg.cholesky(scaled * k1(scaled)) @ rng.normal(size=600)
    field = fb.matern(points, fb.Mesh.from_points(points, max_edge=0.2))
    with pytest.warns(fb.FitWarning, match="mesh is too coarse"):
        assert not fb.Model("y ~ 1", {"y": y}, latent=field).fit("mode").converged


def spread_of(sites):
    """Return the extent that the default prior of the range refers to."""
    models = (
        gaussian_model({"y": np.ones(len(s))}, fb.matern(s)) for s in (sites, LAYOUTS["grid"])
    )
    own, grid = (model.priors["field.range"] for model in models)
    return 14 * np.sqrt(2) * own.rate / grid.rate


@pytest.mark.parametrize("layout", SCATTERED)
def test_the_mesh_and_the_prior_follow_the_sampled_areas(layout):
    points, square = SCATTERED[layout], LAYOUTS["uniform"]
    mesh = fb.Mesh.from_points(points)
    assert len(mesh.vertices) < 6000
    assert mesh.contains(np.r_[points, (points + points[::-1]) / 2]).all()
    assert fb.Mesh.from_points(points, buffer=0).contains(points).all()
    assert spread_of(points) == pytest.approx(np.sqrt(2), rel=0.25)
    corners = mesh.vertices[mesh.triangles[mesh._core.locate(square)]]
    assert np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max() < 0.1


@pytest.mark.parametrize("layout", ["a stray", "a lost sign", "two areas", "a small area"])
def test_a_field_over_distant_areas_has_the_likelihood_of_the_matern_covariance(layout):
    points = SCATTERED[layout]
    scaled = np.sqrt(8) / 0.5 * np.linalg.norm(points[:, None] - points, axis=2) + 1e-9
    covariance = scaled * k1(scaled)
    noise = np.random.default_rng(5).normal(size=(2, len(points)))
    y = np.linalg.cholesky(covariance) @ noise[0] + SIGMA * noise[1]
    model = gaussian_model({"y": y}, fb.matern(points))
    got = model.log_marginal({"field.sd": 1, "field.range": 0.5})
    assert got == pytest.approx(dense_log_marginal(y, covariance), abs=2)


def test_villages_and_a_crowded_centre_are_one_area():
    rng = np.random.default_rng(6)
    villages = np.repeat(rng.uniform(size=(25, 2)), 20, axis=0) + rng.normal(0, 1e-3, (500, 2))
    city = np.r_[rng.uniform(size=(150, 2)), rng.normal(0.5, 0.01, (300, 2))]
    for points in (villages, city, rng.normal(size=(2000, 2)), rng.uniform(size=(12, 2))):
        assert spread_of(points) == pytest.approx(np.hypot(*np.ptp(points, axis=0)))


def test_cutoff_alone_sets_the_spacing_of_the_vertices():
    points = np.random.default_rng(7).uniform(0, 200, (2000, 2))
    for cutoff in (5, 10, 20, 40):
        vertices = fb.Mesh.from_points(points, cutoff=cutoff).vertices
        assert np.median(KDTree(vertices).query(vertices, 2)[0][:, 1]) > cutoff
        assert len(vertices) < 80 + 1.2 * (200 / cutoff) ** 2


def triangles_of(mesh):
    return shapely.polygons(mesh.vertices[mesh.triangles])


def rough_island(corners):
    turn = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    radius = 0.4 + 0.05 * np.sin(7 * turn) + 0.002 * np.sin(301 * turn)
    return shapely.Polygon(0.5 + radius[:, None] * np.c_[np.cos(turn), np.sin(turn)])


def test_a_mesh_fills_its_boundary_and_leaves_its_holes():
    region = shapely.Polygon([(0, 0), (3, 0), (3, 1), (1, 1.2), (0.5, 3)]).difference(
        shapely.box(1.5, 0.3, 2, 0.6)
    )
    region = region.union(shapely.box(2, 2, 3, 3))
    mesh = fb.Mesh.from_points([(0, 0), (2.5, 2.5)], 0.2, boundary=region)
    assert shapely.area(triangles_of(mesh)).sum() == pytest.approx(region.area)
    assert shapely.union_all(triangles_of(mesh)).symmetric_difference(region).area < 1e-8
    assert mesh._core.longest_edges().max() <= 0.2001
    wider = fb.Mesh.from_points(None, 0.2, buffer=1, boundary=region)
    assert wider.contains([(1.7, 0.4), (-0.9, 0)]).all()
    shares = shapely.area(shapely.intersection(triangles_of(wider), region))
    assert np.allclose(*(f(shares / shapely.area(triangles_of(wider))) for f in (np.round, abs)))
    assert pickle.loads(pickle.dumps(wider))._boundary == wider._boundary


def test_a_boundary_of_pixels_that_nearly_touch_is_covered():
    corners = np.argwhere(np.random.default_rng(181).uniform(size=(12, 12)) < 0.6) / 12
    pixels = shapely.box(*corners.T, *(corners + 1 / 12).T)
    mesh = fb.Mesh.from_points(corners + 0.04, boundary=pixels)
    assert mesh.contains(np.r_[corners, corners + 0.04]).all()


def test_an_intricate_boundary_is_covered_by_few_triangles():
    island = rough_island(5000)
    mesh = fb.Mesh.from_points(None, 0.05, boundary=island)
    assert len(mesh.vertices) < 1000
    assert mesh.contains(shapely.get_coordinates(island)).all()
    assert shapely.area(triangles_of(mesh)).sum() < 1.04 * island.area


def test_a_mesh_around_a_barrier_does_not_depend_on_units():
    island, points = rough_island(500), LAYOUTS["uniform"]
    plain = fb.Mesh.from_points(points, barrier=island)
    moved = fb.Mesh.from_points(
        1000 * points + 4e5, barrier=shapely.transform(island, lambda xy: 1000 * xy + 4e5)
    )
    assert np.allclose(moved.vertices, 1000 * plain.vertices + 4e5, rtol=0, atol=1e-4)


ON_THE_SPHERE = {
    "the globe": (-180, -90, 180, 90),
    "the Pacific": (110, -50, 290, 50),
    "across the date line": (170, 40, 200, 60),
    "around a pole": (0, 70, 360, 90),
    "a field": (10, 50, 10.002, 50.001),
}


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("area", ON_THE_SPHERE)
def test_a_mesh_on_the_sphere_interpolates_position(area, bounded):
    bounds = ON_THE_SPHERE[area]
    points = np.random.default_rng(8).uniform(bounds[:2], bounds[2:], (300, 2))
    points = np.r_[points, np.reshape(bounds, (2, 2))]
    boundary = shapely.box(*bounds) if bounded else None
    mesh = fb.Mesh.from_points(points, boundary=boundary, sphere=True)
    assert len(mesh.vertices) < 3000

    def in_space(degrees):
        lon, lat = np.radians(degrees).T
        return np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]

    design = to_scipy(mesh._core.design(points - [360, 0] * (points[:, :1] > 0)))
    met = design @ in_space(mesh.vertices)
    assert design.data.min() > -1e-6
    assert np.abs(met / np.linalg.norm(met, axis=1)[:, None] - in_space(points)).max() < 1e-12
