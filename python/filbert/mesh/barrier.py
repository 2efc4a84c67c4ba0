"""The triangles of a mesh that stand for a barrier."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from filbert._column import Floats, Mask
from filbert._geometry import Region
from filbert.mesh.borders import without_islets
from filbert.mesh.globe import KM_IN_DEGREE, clipped, degrees_of, directions
from filbert.mesh.mesh import Mesh


def _centres(mesh: Mesh, corners: NDArray[Any]) -> Floats:
    """Return the middle of each row of vertices."""
    if mesh.sphere:
        return degrees_of(directions(mesh.vertices)[corners].sum(axis=1))
    return np.asarray(mesh.vertices[corners].mean(axis=1))


def _sides(triangles: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return the sides that two triangles share, those two, and the sides that only one has."""
    sides = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2))
    order = np.lexsort(sides.T)
    sides, owners = sides[order], order // 3
    first = np.flatnonzero((sides[:-1] == sides[1:]).all(axis=1))
    lone = np.delete(sides, np.r_[first, first + 1], axis=0)
    return sides[first], np.column_stack([owners[first], owners[first + 1]]), lone


def barrier_triangles(mesh: Mesh, barrier: Region) -> Mask:
    """Mark the triangles in a barrier, and enough others that a thin one leaves no gap."""
    import shapely

    shape, edge = barrier.shape(mesh.sphere), float(np.median(mesh._core.longest_edges()))
    if mesh.sphere:
        shape, edge = clipped(shape, (-180, -90, 180, 90)), edge / KM_IN_DEGREE
    centres, walls = _centres(mesh, mesh.triangles), without_islets(shape, edge)
    shapely.prepare([shape, walls])
    blocked: Mask = shapely.intersects_xy(shape, *centres.T)

    # A mesh that does not follow a wall has neighbours with the wall between them.
    sides, pairs, _ = _sides(mesh.triangles)
    paths = np.stack([centres[pairs[:, 0]], _centres(mesh, sides), centres[pairs[:, 1]]], axis=1)
    tested = ~blocked[pairs].any(axis=1)
    if mesh.sphere:
        tested &= np.ptp(paths[..., 0], axis=1) < 180
    blocked[pairs[tested][shapely.intersects(walls, shapely.linestrings(paths[tested]))]] = True

    # Where two open areas touch at one vertex, it has four sides on their borders.
    def borders(triangles: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(_sides(triangles)[2].ravel(), minlength=len(mesh.vertices))

    is_leak = borders(mesh.triangles[~blocked]) > np.maximum(borders(mesh.triangles), 2)
    return np.asarray(blocked | is_leak[mesh.triangles].any(axis=1))
