"""Where the default mesh puts its vertices.

All lengths here are in extents of the points, so the mesh does not depend on their units.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Floats
from filbert._geometry import Shape
from filbert.errors import InputError
from filbert.mesh.borders import Borders
from filbert.mesh.outline import LATTICE_STEPS, Outline

# Some vertices, and how far apart they are.
_Lattice = tuple[Floats, float]
# How far each point lies from where the mesh must be fine.
_Distance = Callable[[Floats], Floats]

# Below this, rounding hides the small triangles from Delaunay's test on squared lengths.
_LEAST_EDGE = 1e-6
# So that a lattice's own edges are not split, nor most of those that join it to the points.
_SPACING_IN_EDGES = 0.9
# Between distant areas the spacing doubles after this many triangles.
_ROWS_FOR_EACH_SPACING = 3
_EDGE_BETWEEN_AREAS = 1 / 8  # the longest, unless max_edge is longer
_MOST_VERTICES_FOR_STRAYS = 3_000
_LEAST_GAP_TO_BORDER = 0.05  # of the spacing there
_MOST_ROUNDS = 10  # each halves the long edges, and two usually do


@dataclass(frozen=True)
class Lengths:
    """The options of `Mesh.from_points`. None asks for the default."""

    max_edge: float | None
    cutoff: float | None
    buffer: float | None


def edges_across(points: int) -> float:
    """Return how many edges of the default mesh span the extent of so many points."""
    return float(np.clip(1.5 * np.sqrt(points), 20, 60))


def _spread_out(points: Floats, cutoff: float) -> Floats:
    """Choose points, no two of them closer than `cutoff`."""
    from scipy.spatial import KDTree

    if not len(points):
        return points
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


def _middles_of_long_edges(starts: Floats, distance: _Distance, max_edge: float) -> Floats:
    """Return where to split the triangles, given by their corners, that are among the points."""
    ends = np.roll(starts, 1, axis=1)
    middles = (starts + ends) / 2
    near = np.minimum(distance(starts), distance(middles)) < max_edge / 4
    long = (np.linalg.norm(ends - starts, axis=2) > max_edge) & near.any(axis=1, keepdims=True)
    return _spread_out(middles[long], max_edge / 4)


def _refine(
    vertices: Floats, distance: _Distance, max_edge: float
) -> tuple[Floats, NDArray[np.int32]]:
    """Split the long edges among the points until none is left."""
    while True:
        triangles = _delaunay(vertices)
        used, corners = np.unique(triangles, return_inverse=True)
        if len(used) < len(vertices):  # too close for Delaunay to tell apart, so no split can help
            return vertices[used], corners.reshape(-1, 3).astype(np.int32)
        if not len(middles := _middles_of_long_edges(vertices[triangles], distance, max_edge)):
            return vertices, triangles
        vertices = np.concatenate([vertices, middles])


def _refine_within(
    borders: Borders, vertices: Floats, max_edge: float
) -> tuple[Floats, NDArray[np.int32]]:
    """Do the same for a mesh that follows borders."""
    vertices = borders.clear_of(vertices)
    for _ in range(_MOST_ROUNDS):
        corners, triangles = borders.triangulate(vertices, improve=False)
        middles = _middles_of_long_edges(corners[triangles], borders.distance, max_edge)
        if not len(middles := borders.clear_of(middles, _LEAST_GAP_TO_BORDER)):
            break
        vertices = np.concatenate([vertices, middles])
    return borders.triangulate(vertices, improve=True)


def _doublings(finest: float, coarsest: float) -> list[float]:
    return [finest * 2**k for k in range(max(int(np.ceil(np.log2(coarsest / finest))), 1))]


def _patches(points: Floats, spacing: float) -> Floats:
    """Return the nearest vertex of one lattice to each point, with two rings around it."""
    skew = spacing * np.array([[1, 0], [0.5, 1]]) * LATTICE_STEPS
    cells = np.unique(np.rint(points @ np.linalg.inv(skew)) @ [1, 1j])
    for _ in range(2):
        cells = np.unique(cells[:, None] + [0, 1, -1, 1j, -1j, 1 - 1j, 1j - 1])
    return np.asarray(np.column_stack([cells.real, cells.imag]) @ skew)


def _around_strays(strays: Floats, spacings: list[float]) -> list[_Lattice]:
    """Return ever coarser patches, from the finest that so many strays can have."""
    lattices: list[_Lattice] = []
    for spacing in reversed(spacings):
        lattices.insert(0, (_patches(strays, spacing), spacing))
        if sum(len(vertices) for vertices, _ in lattices) > _MOST_VERTICES_FOR_STRAYS:
            return lattices[1:] or lattices
    return lattices


def _graded(
    sites: Floats, area_of: NDArray[np.int32], edge: float, cutoff: float, coarse: float
) -> tuple[Floats, list[_Lattice], _Distance]:
    """Plan for distant areas and strays: the sites to keep, the lattices, and where to refine."""
    from scipy.spatial import KDTree

    spacings = _doublings(_SPACING_IN_EDGES * edge, coarse)
    outlines = [Outline(sites[area_of == area]) for area in np.unique(area_of[area_of >= 0])]
    lattices = [
        (outline.lattice(_ROWS_FOR_EACH_SPACING * spacing, spacing), spacing)
        for spacing in spacings
        for outline in outlines
    ]
    distances: list[_Distance] = [outline.distance for outline in outlines]
    if len(strays := sites[area_of < 0]):
        patches = _around_strays(strays, spacings)
        lattices = sorted(lattices + patches, key=lambda lattice: lattice[1])
        if len(patches) == len(spacings):
            tree = KDTree(strays)
            distances.append(lambda points: np.asarray(tree.query(points)[0]) - edge)
        else:
            sites = np.concatenate([sites[area_of >= 0], _spread_out(strays, patches[0][1] / 2)])
    return (
        _spread_out(sites, max(cutoff, _LEAST_EDGE / 2)),
        lattices,
        lambda points: np.minimum.reduce([distance(points) for distance in distances]),
    )


def triangulate(
    points: Floats, lengths: Lengths, boundary: Shape | None, barrier: Shape | None
) -> tuple[Floats, NDArray[np.int32]]:
    """Return vertices and triangles for `Mesh.from_points`, in the plane."""
    covered = points if boundary is None else np.array(boundary.convex_hull.exterior.coords)
    extent = float(np.hypot(*np.ptp(covered, axis=0))) if len(covered) else 0.0
    if not 0 < extent < np.inf:
        raise InputError("A mesh needs points at two or more places.")
    origin = covered.min(axis=0)
    # Rounded, so that a change of units does not decide ties.
    distinct = np.unique(np.round((points - origin) / extent, 9) @ [1, 1j])
    sites = np.column_stack([distinct.real, distinct.imag])
    area_of, area_extents = _core.sampled_areas(sites)
    is_whole = boundary is not None or not area_of.any()

    def in_extents(length: float | None, default: float) -> float:
        return default if length is None else float(f"{length / extent:.9g}")

    sampled = 1 if is_whole else float(np.linalg.norm(area_extents))
    usual_edge = sampled / edges_across(len(sites))
    edge = in_extents(lengths.max_edge, max(usual_edge, 2 * in_extents(lengths.cutoff, 0)))
    edge = edge if is_whole else max(edge, _LEAST_EDGE)
    least_gap = max(in_extents(lengths.cutoff, edge / 2), edge / 1000)
    margin = max(in_extents(lengths.buffer, 0.25), edge)
    outline = Outline(sites if boundary is None else np.round((covered - origin) / extent, 9))
    distance: _Distance
    if is_whole:
        coarse = max(edge, min(3 * edge, margin / 2))
        spacing = _SPACING_IN_EDGES * edge
        lattices = [(outline.lattice(edge, spacing), spacing)]
        vertices, distance = _spread_out(sites, least_gap), outline.distance
    else:
        coarse = max(edge, _EDGE_BETWEEN_AREAS)
        vertices, lattices, distance = _graded(sites, area_of, edge, least_gap, coarse)
    borders = None
    if boundary is not None or barrier is not None:
        rim = None if boundary is not None and not lengths.buffer else outline.corners(margin)
        spacings = (_SPACING_IN_EDGES * edge, coarse)
        borders = Borders(rim, boundary, barrier, (origin, extent), spacings, distance)
        lattices = [(borders.where_fine(lattice), spacing) for lattice, spacing in lattices]
    lattices.append((outline.lattice(margin, coarse), coarse))
    vertices = np.concatenate([vertices, outline.ring(margin, coarse)])
    for lattice, spacing in lattices:
        inside = lattice[outline.distance(lattice) < margin - spacing / 2]
        vertices = _with_those_apart(vertices, inside, 0.55 * spacing)
    if borders is None:
        vertices, triangles = _refine(vertices, distance, edge)
    else:
        vertices, triangles = _refine_within(borders, vertices, edge)
    return origin + extent * vertices, triangles
