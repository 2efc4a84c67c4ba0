"""Where the default mesh puts its vertices.

All lengths here are in extents of the points, so the mesh does not depend on their units.
"""

import numpy as np
from numpy.typing import NDArray

from filbert._column import Floats
from filbert.errors import InputError

MOST_VERTICES = 2_000_000

_ANGLES = np.arange(12) * np.pi / 6
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class _Outline:
    """The convex polygon around some points whose sides face the fixed directions."""

    def __init__(self, points: Floats) -> None:
        self._reach = np.array([(points @ direction).max() for direction in _DIRECTIONS])

    def distance(self, points: Floats) -> Floats:
        """Return how far outside each point is, or a negative number."""
        return np.asarray((points @ _DIRECTIONS.T - self._reach).max(axis=-1))

    def corners(self, margin: float) -> Floats:
        """Return the corners of the polygon widened by a margin."""
        sides = np.stack([_DIRECTIONS, np.roll(_DIRECTIONS, -1, axis=0)], axis=1)
        reach = np.column_stack([self._reach, np.roll(self._reach, -1)]) + margin
        return np.asarray(np.linalg.solve(sides, reach[..., None])[..., 0], np.float64)

    def ring(self, margin: float, spacing: float) -> Floats:
        """Return points along the widened polygon."""
        corners = self.corners(margin)
        sides = zip(corners, np.roll(corners, -1, axis=0), strict=True)
        return np.concatenate(
            [
                np.linspace(a, b, int(np.linalg.norm(b - a) / spacing + 0.999), endpoint=False)
                for a, b in sides
            ]
        )

    def lattice(self, margin: float, spacing: float) -> Floats:
        """Return the corners of equilateral triangles that fill the widened polygon."""
        corners = self.corners(margin)
        low, size = corners.min(axis=0), np.ptp(corners, axis=0)
        steps = spacing * np.array([1, np.sqrt(0.75)])
        counts = size / steps + 1
        if counts.prod() > MOST_VERTICES:
            raise InputError(
                f"The mesh would have about {counts.prod():.2g} vertices, and the limit is "
                f"{MOST_VERTICES:,}. Choose a longer max_edge, in the units of the coordinates."
            )
        column, row = np.indices(counts.astype(int)).reshape(2, -1)
        points = low + steps * np.column_stack([column + row % 2 / 2, row])
        return np.asarray(points[self.distance(points) < margin])


def _spread_out(points: Floats, cutoff: float) -> Floats:
    """Choose points, no two of them closer than `cutoff`."""
    from scipy.spatial import KDTree

    cells = np.floor(points / (cutoff / 2)) @ [1, 1j]
    order = np.argsort(points @ [1, 1j])
    points = points[order[np.unique(cells[order], return_index=True)[1]]]
    dropped = np.zeros(len(points), dtype=bool)
    for index, close in enumerate(KDTree(points).query_ball_point(points, cutoff)):
        if not dropped[index]:
            dropped[close] = True
            dropped[index] = False
    return points[~dropped]


def _with_those_apart(vertices: Floats, candidates: Floats, distance: float) -> Floats:
    from scipy.spatial import KDTree

    return np.concatenate([vertices, candidates[KDTree(vertices).query(candidates)[0] > distance]])


def _delaunay(vertices: Floats) -> NDArray[np.int32]:
    from scipy.spatial import Delaunay

    triangles = Delaunay(vertices).simplices
    sides = vertices[triangles[:, 1:]] - vertices[triangles[:, :1]]
    # Rounding leaves flat triangles between the points on a straight side of the outline.
    upright = np.abs(np.linalg.det(sides)) > 1e-9 * (sides**2).sum(axis=(1, 2))
    return np.asarray(triangles[upright], np.int32)


def _refine(
    vertices: Floats, outline: _Outline, max_edge: float
) -> tuple[Floats, NDArray[np.int32]]:
    """Split the long edges among the points until none is left."""
    while True:
        triangles = _delaunay(vertices)
        starts = vertices[triangles]
        ends = np.roll(starts, 1, axis=1)
        middles = (starts + ends) / 2
        near = np.minimum(outline.distance(starts), outline.distance(middles)) < max_edge / 4
        long = (np.linalg.norm(ends - starts, axis=2) > max_edge) & near.any(axis=1, keepdims=True)
        if not long.any():
            return vertices, triangles
        vertices = np.concatenate([vertices, _spread_out(middles[long], max_edge / 4)])


def triangulate(
    points: Floats, max_edge: float | None, cutoff: float | None, buffer: float | None
) -> tuple[Floats, NDArray[np.int32]]:
    """Return vertices and triangles for `Mesh.from_points`."""
    extent = float(np.hypot(*np.ptp(points, axis=0))) if len(points) else 0.0
    if not 0 < extent < np.inf:
        raise InputError("A mesh needs points at two or more places.")
    origin = points.min(axis=0)
    # Rounded, so that a change of units does not decide ties.
    distinct = np.unique(np.round((points - origin) / extent, 9) @ [1, 1j])
    sites = np.column_stack([distinct.real, distinct.imag])

    def in_extents(length: float | None, default: float) -> float:
        return default if length is None else float(f"{length / extent:.9g}")

    edge = in_extents(max_edge, 1 / np.clip(1.5 * np.sqrt(len(sites)), 20, 60))
    margin = max(in_extents(buffer, 0.25), edge)
    coarse = max(edge, min(3 * edge, margin / 2))
    outline = _Outline(sites)
    vertices = _spread_out(sites, max(in_extents(cutoff, edge / 2), edge / 1000))
    fill = [(edge, 0.9 * edge), (margin, coarse)]
    lattices = [(outline.lattice(reach, spacing), spacing) for reach, spacing in fill]
    vertices = np.concatenate([vertices, outline.ring(margin, coarse)])
    for lattice, spacing in lattices:
        inside = lattice[outline.distance(lattice) < margin - spacing / 2]
        vertices = _with_those_apart(vertices, inside, 0.55 * spacing)
    vertices, triangles = _refine(vertices, outline, edge)
    return origin + extent * vertices, triangles
