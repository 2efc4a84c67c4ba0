"""The lines that a mesh follows, and its constrained Delaunay triangulation."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from filbert._column import Floats, Mask
from filbert._geometry import Shape, diagonals, mended, polygons_in

# These lengths are in finest spacings.
_TOLERANCE_OF_BOUNDARY = 1 / 20
_TOLERANCE_OF_BARRIER = 1 / 8
_HAIRLINE = 1 / 200  # a part or a gap this thin would have triangles that spoil a factorisation
_SMALLEST_ISLAND = 1 / 2
_GAP_BETWEEN_BORDERS = 1 / 4  # nearer than this, a barrier leaves the line to the boundary
_SHORTEST_IMPROVED_EDGE = 1 / 3
_FINE_BEYOND = 2  # how far from the points the lines have the finest spacing

_GROWTH = 0.5  # of the spacing with the distance beyond that
_MOST_CORNERS_IN_SPACING = 2  # a border with more, on average, is simplified
_SMALLEST_ANGLE = np.radians(21)


def _is_intricate(shape: Shape, spacing: float) -> bool:
    import shapely

    corners = shapely.get_num_coordinates(shape)
    return bool(corners > _MOST_CORNERS_IN_SPACING * shape.length / spacing)


def _without_hairlines(shape: Shape, spacing: float) -> Shape:
    """Return the shape or, if it has hairlines, a slightly wider one without them."""
    import shapely

    if not shapely.minimum_clearance(shape) < _HAIRLINE * spacing:
        return shape
    width = 4 * _HAIRLINE * spacing
    return shape.buffer(2 * width).buffer(-width).simplify(width / 2)


def _covering(region: Shape, spacing: float) -> Shape:
    """Return the region or, if it has more corners than a mesh can use, a simpler one around it."""
    if _is_intricate(region, spacing):
        tolerance = _TOLERANCE_OF_BOUNDARY * spacing
        region = region.buffer(1.5 * tolerance).simplify(tolerance)
    return _without_hairlines(region, spacing)


def without_islets(shape: Shape, spacing: float) -> Shape:
    """Drop the polygons that are too small for a mesh to show."""
    import shapely

    parts = polygons_in(shape)
    return shapely.MultiPolygon(list(parts[diagonals(parts) > _SMALLEST_ISLAND * spacing]))


def _segments(lines: Any) -> Floats:
    """Return the two ends of each straight piece of some lines."""
    import shapely

    corners, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    return np.asarray(np.stack([corners[:-1], corners[1:]], axis=1)[line[:-1] == line[1:]])


def _holds(shape: Shape, points: Floats) -> Mask:
    import shapely

    return np.asarray(shapely.contains_xy(shape, points[..., 0], points[..., 1]))


class Borders:
    """The edge of a mesh, and the boundary and the barrier within it.

    Args:
        rim: The corners of the mesh, or None if it ends at the boundary.
        frame: The origin and the unit of all lengths here, in the coordinates of the two shapes.
        spacings: Those of the vertices among the points, and far from them.
        distance: How far a place is from the points.
    """

    def __init__(
        self,
        rim: Floats | None,
        boundary: Shape | None,
        barrier: Shape | None,
        frame: tuple[Floats, float],
        spacings: tuple[float, float],
        distance: Callable[[Floats], Floats],
    ) -> None:
        import shapely

        def in_frame(shape: Shape) -> Shape:
            # Rounded, so that a change of units does not decide ties.
            moved = shapely.transform(shape, lambda xy: np.round((xy - frame[0]) / frame[1], 11))
            return mended(moved)

        (self._fine, self._coarse), self._from_points = spacings, distance
        regions = [] if rim is None else [shapely.Polygon(rim)]
        if boundary is not None:
            region = in_frame(boundary)
            if rim is not None:
                region = region.simplify(_TOLERANCE_OF_BOUNDARY * self._fine)
            regions.append(_covering(region, self._fine))
        self._domain, self._open = regions[0], regions[-1]
        lines = shapely.union_all(shapely.boundary(regions))
        if barrier is not None:
            nearby = in_frame(barrier).intersection(self._domain.buffer(self._coarse).envelope)
            land = without_islets(nearby, self._fine).simplify(_TOLERANCE_OF_BARRIER * self._fine)
            if not land.is_empty:
                land = _without_hairlines(land, self._fine)
                room = self._domain.difference(lines.buffer(_GAP_BETWEEN_BORDERS * self._fine))
                lines = shapely.union(lines, land.boundary.intersection(room))
                self._open = self._open.difference(land)
        segments = self._divided(_segments(lines))
        self._tree = shapely.STRtree(shapely.linestrings(segments))
        corners, ends = np.unique(segments.reshape(-1, 2), axis=0, return_inverse=True)
        self._corners, self._edges = corners, ends.reshape(-1, 2).astype(np.uintc)
        self._near_open = self._open.buffer(self._fine)
        shapely.prepare([self._domain, self._open, self._near_open])

    def _spacing(self, points: Floats, radius: Floats | float = 0.0) -> Floats:
        """Return the least spacing of the vertices within a radius of each point."""
        beyond = self._from_points(points) - radius - _FINE_BEYOND * self._fine
        return np.clip(self._fine + _GROWTH * beyond, self._fine, self._coarse)

    def _divided(self, segments: Floats) -> Floats:
        """Divide segments until none is longer than the spacing around it."""
        import shapely

        while True:
            lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
            spacings = self._spacing(segments.mean(axis=1), lengths / 2)
            if (lengths < 1.001 * spacings).all():
                return np.asarray(segments[lengths > 0])
            # In stages, since only a part of a long segment may need the finest spacing.
            longest = np.where(lengths > 64 * spacings, 0.13 * lengths, spacings)
            segments = _segments(shapely.segmentize(shapely.linestrings(segments), longest))

    def where_fine(self, points: Floats) -> Floats:
        """Keep the points that are not far outside the boundary or far inside the barrier."""
        return points[_holds(self._near_open, points)]

    def distance(self, points: Floats) -> Floats:
        """Return how far each point is from where the mesh must be fine."""
        return np.where(_holds(self._open, points), self._from_points(points), np.inf)

    def clear_of(self, points: Floats, gap: float = 0.5) -> Floats:
        """Keep the points on the mesh that are at least `gap` spacings from every line."""
        import shapely

        points = points[_holds(self._domain, points)]
        close, _ = self._tree.query(shapely.points(points), "dwithin", gap * self._spacing(points))
        return np.delete(points, close, axis=0)

    def triangulate(self, points: Floats, *, improve: bool) -> tuple[Floats, NDArray[np.int32]]:
        """Join the points and the lines. `improve` adds vertices where triangles are thin."""
        import pythoncdt as cdt

        mesh = cdt.Triangulation(
            cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.TRY_RESOLVE, 0.0
        )

        def arrays() -> tuple[Floats, NDArray[np.uintc]]:
            vertices = mesh.vertices_array()
            xy = np.column_stack([vertices["x"], vertices["y"]])
            return xy, mesh.triangles_array()["vertices"]

        # NumPy's arrays are typed as buffers only from Python 3.12 on.
        mesh.insert_vertices(cast(Any, np.concatenate([self._corners, points])))
        mesh.insert_edges(cast(Any, self._edges))
        vertices, triangles = arrays()
        is_outside = ~_holds(self._domain, vertices[triangles].mean(axis=1))
        outside = mesh.collect_outer_triangles() | set(np.flatnonzero(is_outside).tolist())
        if improve:
            criterion = cdt.RefinementCriterion.SMALLEST_ANGLE
            shortest = _SHORTEST_IMPROVED_EDGE * self._fine
            mesh.refine_triangles(len(vertices), criterion, _SMALLEST_ANGLE, outside, shortest)
        mesh.finalize_triangulation(outside)
        vertices, triangles = arrays()
        used, corners = np.unique(triangles, return_inverse=True)
        return vertices[used], corners.reshape(-1, 3).astype(np.int32)
