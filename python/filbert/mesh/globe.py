"""Meshes on the sphere.

A region is meshed as a plane, on a map about its centre. Anything wider gets a mesh of the whole
globe, whose Delaunay triangles are the faces of its vertices' convex hull.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Floats, Mask
from filbert._geometry import Shape, diagonals, mended, polygons_in
from filbert._labels import listing
from filbert.errors import InputError
from filbert.mesh.borders import without_islets
from filbert.mesh.outline import check_size
from filbert.mesh.triangulation import Lengths, edges_across, triangulate

KM_IN_DEGREE = _core.EARTH_RADIUS * np.pi / 180

_WIDEST_MAP = 60  # degrees from its centre, where it stretches by a fifth
_LONGEST_EDGE = 0.4  # radians: longer triangles cut too far below the surface
_COARSE_IN_EDGES = 3
_LONGEST_IN_ICOSAHEDRON = 1.324  # radians, times the divisions of each of its sides
_MOST_ROUNDS = 5


def check_degrees(points: Floats, rows: pd.Index, what: str) -> None:
    """Refuse points that are not a longitude and a latitude."""
    if len(wrong := np.flatnonzero((np.abs(points) > [360, 90]).any(axis=1))):
        raise InputError(
            f"On the sphere, {what} must be longitude and then latitude, in degrees: see rows "
            f"{listing(rows[wrong])}, the first at {tuple(points[wrong][0].tolist())}."
        )


def directions(degrees: Floats) -> Floats:
    """Return unit vectors for longitudes and latitudes."""
    longitude, latitude = np.radians(degrees).T
    across = np.cos(latitude)
    return np.column_stack(
        [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
    )


def degrees_of(vectors: Floats) -> Floats:
    """Return the longitudes and latitudes of vectors of any length."""
    x, y, z = vectors.T
    return np.asarray(np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T)


def east_of(west: float, degrees: Floats) -> Floats:
    """Return the same places, with longitudes in the turn that starts at `west`."""
    turns = np.floor((degrees[:, 0] - west) / 360)
    return np.asarray(degrees - np.outer(turns, [360, 0]))


def clipped(shape: Shape, bounds: tuple[float, float, float, float]) -> Shape:
    """Return the part of a shape in a box of degrees, whichever turn its longitudes are in."""
    import shapely
    from shapely.affinity import translate

    copies = [translate(shape, 360 * turns) for turns in range(-2, 3)]
    return shapely.union_all(polygons_in(shapely.intersection(copies, shapely.box(*bounds))))


def within(shape: Shape, points: Floats, sphere: bool) -> Mask:
    """Mark the points in a shape or, but for rounding, on its border."""
    import shapely

    slack = 1e-10 * float(diagonals(shape))
    if sphere:
        points = east_of(shape.bounds[0] - slack, points)
    shapely.prepare(shape)
    inside = shapely.intersects_xy(shape, *points.T)
    inside[~inside] = shapely.dwithin(shape, shapely.points(points[~inside]), slack)
    return np.asarray(inside)


def _on_map(shape: Shape, chart: _core.AzimuthalMap, reach: float, margin: float) -> Shape:
    """Map what lies within `reach` degrees of the centre. A margin, in km, closes its seams."""
    import shapely

    ((longitude, latitude),) = chart.to_sphere([[0, 0]])
    sine = np.sin(np.radians(reach)) / np.cos(np.radians(latitude))
    half = np.degrees(np.arcsin(sine)) if sine < 1 else 180
    south, north = max(latitude - reach, -90), min(latitude + reach, 90)
    nearby = clipped(shape, (longitude - half, south, longitude + half, north))
    mapped = shapely.transform(shapely.segmentize(nearby, reach / 50), chart.to_plane)
    return mended(mapped).buffer(margin, join_style="mitre")


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _faces(vertices: Floats) -> NDArray[np.int32]:
    from scipy.spatial import ConvexHull

    return np.asarray(ConvexHull(vertices).simplices, np.int32)


def _spread(vectors: Floats, gap: float) -> Floats:
    """Choose vectors, no two of them closer than `gap`."""
    from scipy.spatial import KDTree

    pairs = KDTree(vectors).query_pairs(gap, output_type="ndarray")
    kept = np.ones(len(vectors), dtype=bool)
    for first, second in pairs[np.argsort(pairs[:, 0], kind="stable")].tolist():
        kept[second] &= not kept[first]
    return vectors[kept]


def _gaps(vectors: Floats, others: Floats) -> Floats:
    """Return the distance from each vector to the nearest of the others."""
    from scipy.spatial import KDTree

    return np.asarray(KDTree(others).query(vectors)[0])


def _lattice(edge: float) -> Floats:
    """Return the vertices of an icosahedron whose faces are divided into short enough triangles."""
    divisions = np.ceil(_LONGEST_IN_ICOSAHEDRON / edge)
    check_size(10 * divisions**2, "km")
    golden, signs = (1 + np.sqrt(5)) / 2, (-1, 1)
    corners = np.array(
        [np.roll([0, a, b * golden], k) for a in signs for b in signs for k in range(3)]
    )
    i, j = np.triu_indices(int(divisions) + 1)
    shares = np.column_stack([i, j - i, divisions - j])
    return _spread(_unit((shares @ corners[_faces(corners)]).reshape(-1, 3)), edge / 100)


def _along(shapes: list[Shape], edge: float) -> Floats:
    """Return vectors along the borders of shapes, at most `edge` radians apart."""
    import shapely

    step = float(np.degrees(edge))
    simple = [without_islets(shape, step).simplify(step / 8) for shape in shapes]
    corners = shapely.get_coordinates(shapely.segmentize(np.array(simple, object), step / 4))
    return _spread(directions(corners), 0.6 * edge)


def _whole_globe(
    points: Floats, edge: float, buffer: float, boundary: Shape | None, barrier: Shape | None
) -> tuple[Floats, NDArray[np.int32]]:
    """Return a mesh that is fine near the points and in the boundary. Lengths are in radians."""
    coarse = min(_COARSE_IN_EDGES * edge, _LONGEST_EDGE)
    fine, sites = _lattice(edge), directions(points)
    if boundary is not None:
        inside = fine[within(boundary, degrees_of(fine), True)]
        sites = np.concatenate([sites, inside, _along([boundary], edge)])
    reach = max(buffer, _COARSE_IN_EDGES * edge)
    vertices = _along([shape for shape in (boundary, barrier) if shape is not None], edge)
    vertices = vertices[_gaps(vertices, sites) < reach]
    for lattice, spacing in ((fine[_gaps(fine, sites) < reach], edge), (_lattice(coarse), coarse)):
        vertices = np.concatenate([vertices, lattice[_gaps(lattice, vertices) > spacing / 2]])
    for _ in range(_MOST_ROUNDS):
        starts = vertices[_faces(vertices)]
        ends = np.roll(starts, 1, axis=1)
        middles = _unit((starts + ends)[np.linalg.norm(ends - starts, axis=2) > edge])
        if not len(middles := middles[_gaps(middles, sites) < edge]):
            break
        vertices = np.concatenate([vertices, _spread(middles, edge / 4)])
    triangles = _faces(vertices)
    if boundary is not None and not buffer:
        triangles = triangles[_gaps(_unit(vertices[triangles].sum(axis=1)), sites) < edge]
    used, corners = np.unique(triangles, return_inverse=True)
    return degrees_of(vertices[used]), corners.reshape(-1, 3).astype(np.int32)


def mapped_cover(points: Floats, boundary: Shape | None) -> tuple[_core.AzimuthalMap, Floats]:
    """Return a map about what a mesh must cover, and places on it that span all of that."""
    if boundary is not None:
        import shapely

        west, south, east, north = boundary.bounds
        grid = np.mgrid[west:east:30j, south:north:30j].reshape(2, -1).T
        border = shapely.segmentize(boundary, float(diagonals(boundary)) / 100)
        points = np.r_[shapely.get_coordinates(border), grid[within(boundary, grid, False)]]
        points = np.clip(points, [-360, -90], [360, 90])
    # Sorted, so that the order of the rows does not decide the rounding of the centre.
    points = np.unique(points, axis=0)
    chart = _core.AzimuthalMap(points)
    return chart, chart.to_plane(points)


def extent_on_map(planar: Floats) -> float:
    """Return the diagonal of the box around mapped places, or of a square as large as the globe."""
    diagonal = np.hypot(*np.ptp(planar, axis=0)) if len(planar) else 0
    return float(min(diagonal, np.sqrt(8 * np.pi) * _core.EARTH_RADIUS))


def triangulate_sphere(
    points: Floats, lengths: Lengths, boundary: Shape | None, barrier: Shape | None
) -> tuple[Floats, NDArray[np.int32]]:
    """Return vertices, in degrees, and triangles for `Mesh.from_points`."""
    chart, planar = mapped_cover(points, boundary)
    if not (extent := extent_on_map(planar)) > 1e-6:
        raise InputError("A mesh needs points at two or more places.")
    usual = extent / edges_across(len(np.unique(points, axis=0)))
    edge = lengths.max_edge or max(usual, 2 * (lengths.cutoff or 0))
    by_default = extent / 4 if boundary is None else 0
    margin = max(by_default if lengths.buffer is None else lengths.buffer, edge)
    reach = 1.1 * (np.linalg.norm(planar, axis=1).max() + margin) / KM_IN_DEGREE
    if reach > _WIDEST_MAP:
        radius = _core.EARTH_RADIUS
        edge, buffer = min(edge / radius, _LONGEST_EDGE), (lengths.buffer or 0) / radius
        return _whole_globe(points, edge, buffer, boundary, barrier)
    # The boundary is widened by more than a straight edge strays from a parallel.
    region = None if boundary is None else _on_map(boundary, chart, reach, extent / 1000)
    land = None if barrier is None else _on_map(barrier, chart, reach, extent / 1e6)
    vertices, triangles = triangulate(chart.to_plane(points), lengths, region, land)
    return chart.to_sphere(vertices), triangles
