"""The cells in which a point pattern is counted, and over which its intensity is integrated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Floats
from filbert._geometry import Shape
from filbert.errors import InputError
from filbert.mesh import Mesh
from filbert.mesh.globe import KM_IN_DEGREE

MOST_ROWS = 10_000_000
# The midpoint rule errs by half the variance of the log intensity within a cell. With this many
# cells to an edge, that is far below the posterior's own spread.
CELLS_IN_EDGE = 3
_FEWEST_CELLS_IN_EDGE = 2  # a cell on a smaller triangle is quartered
_MOST_QUARTERINGS = 12
_OFF_GRID = 0.05  # of a step: rounded coordinates are still on their grid
_FARTHEST_PIXEL = 2  # steps: a masked raster lacks the pixels whose centres are just outside
_LEAST_SHARE = 1e-9  # of a cell: less is rounding


def check_rows(rows: float, cause: str) -> None:
    """Refuse a pattern that needs too many rows, before they are made."""
    if rows > MOST_ROWS:
        raise InputError(
            f"The window would have about {rows:.2g} cells, and the limit is {MOST_ROWS:,}. {cause}"
        )


@dataclass(frozen=True)
class Grid:
    """Equal rectangles. `origin` is the lowest corner of the one at the place (0, 0)."""

    origin: Floats
    steps: Floats

    @classmethod
    def through(cls, centres: Floats) -> "Grid":
        """Return the grid of which some points are centres."""
        steps = np.zeros(2)
        for axis, values in enumerate(centres.T):
            gaps = np.diff(np.unique(values))
            # Two spellings of one coordinate differ by rounding.
            if len(gaps := gaps[gaps > 1e-6 * np.ptp(values)]):
                steps[axis] = np.ptp(values) / np.rint(gaps / gaps.min()).sum()
        if not steps.all():
            raise InputError("covariates must be a grid with two or more rows and columns.")
        grid = cls(centres.min(axis=0) - steps / 2, steps)
        offsets = np.abs((centres - grid.origin) / steps % 1 - 0.5)
        if (offsets > _OFF_GRID).any():
            raise InputError(
                "covariates must be the points of a grid, evenly spaced along each coordinate. "
                "Interpolate them to one, for example with scipy.interpolate.griddata."
            )
        return grid

    def places(self, points: Floats) -> NDArray[np.complex128]:
        """Return the column and the row of each point's rectangle, as one number."""
        return np.asarray(np.floor((points - self.origin) / self.steps) @ [1, 1j])

    def divided(self, longest: Floats) -> "Grid":
        """Return a finer grid with the same lines, whose steps are at most about so long."""
        return Grid(self.origin, self.steps / np.ceil(self.steps / longest - 0.01).clip(1))

    def over(self, bounds: Sequence[float]) -> Floats:
        """Return the rectangles that meet a box, as rows of west, south, east and north."""
        low, high = (np.reshape(bounds, (2, 2)) - self.origin) / self.steps
        counts = np.ceil(high) - np.floor(low)
        check_rows(counts.prod(), "Use a coarser grid of covariates.")
        places = np.floor(low) + np.indices(counts.astype(int)).reshape(2, -1).T
        return np.hstack([self.origin + self.steps * (places + side) for side in (0, 1)])


def _quartered(rectangles: Floats) -> Floats:
    west, south, east, north = rectangles.T
    x, y = (west, (west + east) / 2, east), (south, (south + north) / 2, north)
    quarters = [(x[i], y[j], x[i + 1], y[j + 1]) for i in (0, 1) for j in (0, 1)]
    return np.concatenate([np.column_stack(quarter) for quarter in quarters])


def _refined(rectangles: Floats, mesh: Mesh) -> Floats:
    """Quarter the rectangles until they are small beside the triangles under them."""
    unit = KM_IN_DEGREE if mesh.sphere else 1
    longest = np.append(mesh._core.longest_edges(), np.inf) / (unit * _FEWEST_CELLS_IN_EDGE)
    done = []
    for _ in range(_MOST_QUARTERINGS):
        low, high = rectangles[:, :2], rectangles[:, 2:]
        is_large = (high - low).max(axis=1) > longest[mesh._core.locate((low + high) / 2)]
        done.append(rectangles[~is_large])
        check_rows(sum(map(len, done)) + 4 * is_large.sum(), "Use a coarser mesh.")
        rectangles = _quartered(rectangles[is_large])
    return np.concatenate([*done, rectangles])


def _areas(shapes: Any, sphere: bool) -> Floats:
    import shapely

    def equal_area(degrees: Floats) -> Floats:
        longitude, latitude = np.radians(degrees).T
        return np.asarray(_core.EARTH_RADIUS * np.column_stack([longitude, np.sin(latitude)]))

    return np.asarray(shapely.area(shapely.transform(shapes, equal_area) if sphere else shapes))


class Cells:
    """Pieces of a grid's rectangles that fill a window, finer where a mesh is.

    Attributes:
        centres: A point in each, which is its centroid unless that lies outside it.
        areas: On the sphere, in km².
    """

    def __init__(self, window: Shape, grid: Grid, meshes: Sequence[Mesh], sphere: bool) -> None:
        import shapely

        rectangles = grid.over(window.bounds)
        for mesh in meshes:
            rectangles = _refined(rectangles, mesh)
        shapely.prepare(window)
        boxes = shapely.box(*rectangles.T)
        is_whole = shapely.covers(window, boxes)
        cut = boxes[~is_whole]
        cut = cut[shapely.intersects(window, cut)]
        pieces, source = shapely.get_parts(shapely.intersection(cut, window), return_index=True)
        pieces = pieces[shapely.area(pieces) > _LEAST_SHARE * shapely.area(cut)[source]]
        middles = shapely.centroid(pieces)
        is_astray = ~shapely.contains(pieces, middles)
        middles[is_astray] = shapely.point_on_surface(pieces[is_astray])
        whole = rectangles[is_whole]
        self.centres: Floats = np.concatenate(
            [(whole[:, :2] + whole[:, 2:]) / 2, shapely.get_coordinates(middles)]
        )
        self._shapes = np.concatenate([boxes[is_whole], pieces])
        self.areas = _areas(self._shapes, sphere)

    def holding(self, points: Floats) -> NDArray[np.intp]:
        """Return the cell of each point of the window."""
        import shapely

        tree, places = shapely.STRtree(self._shapes), shapely.points(points)
        cells = np.full(len(points), -1)
        point, cell = tree.query(places, "intersects")
        np.maximum.at(cells, point, cell)
        cells[cells < 0] = tree.nearest(places[cells < 0])
        return cells


def nearest_rows(centres: Floats, grid: Grid, points: Floats) -> NDArray[np.intp]:
    """Return, for the centre of each cell, the nearest of a grid's points."""
    from scipy.spatial import KDTree

    places, counts = np.unique(grid.places(points), return_counts=True)
    if (counts > 1).any():
        repeated = points[grid.places(points) == places[counts.argmax()]][0]
        raise InputError(f"covariates repeats a grid point, at {tuple(repeated.tolist())}.")
    gaps, rows = KDTree(points / grid.steps).query(centres / grid.steps)
    if (is_far := np.asarray(gaps) > _FARTHEST_PIXEL).any():
        raise InputError(
            f"covariates does not cover the window: it has no point near "
            f"{tuple(centres[is_far][0].tolist())}. Extend the grid, or make the window smaller."
        )
    return np.asarray(rows)
