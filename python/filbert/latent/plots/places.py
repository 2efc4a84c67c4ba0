"""Values at points in the plane: an image if they lie on a grid, and otherwise a tile for each."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from filbert._column import Floats
from filbert._display import plot_text
from filbert._geometry import polygons_in
from filbert.latent.plots.maps import choropleth
from filbert.latent.plots.polygons import Outline, rings_of
from filbert.mesh.drawing import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OFF_THE_GRID = 0.02  # in cells: what rounding of the coordinates may do
_MOST_CELLS = 2 * 10**7
_LEAST_JOINED = 0.8  # the share of a grid's cells that touch another
_MOST_TILES = 5000
_SPARSE = 0.9  # the quantile of the distances between neighbours that is the unit of the next two
_BRIDGE = 2.0  # half the widest gap that tiles fill
_MARGIN = 0.6


def _steps(values: Floats) -> tuple[NDArray[np.intp], float] | None:
    """Return positions along an even axis, and its step, if the values lie on one."""
    span = np.ptp(values)
    gaps = np.diff(np.unique(values))
    gaps = gaps[gaps > 1e-9 * span]
    if len(gaps) == 0 or span / gaps.min() > _MOST_CELLS:
        return None
    step = span / np.rint(gaps / gaps.min()).sum()
    exact = (values - values.min()) / step
    cells = np.rint(exact).astype(np.intp)
    return (cells, step) if np.abs(exact - cells).max() < _OFF_THE_GRID else None


def _gaps(points: Any) -> Floats:
    """Return the distance from each point to the nearest other."""
    return np.asarray(KDTree(points).query(points, 2)[0], np.float64)[:, 1]


def _tiles(points: Floats) -> tuple[list[Outline], Floats]:
    """Share out the area around the points, each spot to the nearest. Return its bounds too."""
    import shapely

    gap = np.quantile(_gaps(points), _SPARSE)
    sites = shapely.points(points)
    area = shapely.union_all(shapely.buffer(sites, _BRIDGE * gap)).buffer((_MARGIN - _BRIDGE) * gap)
    whole = shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=area)
    cells = shapely.get_parts(whole)
    tiles = cells[shapely.STRtree(cells).query_nearest(sites, all_matches=False)[1]]
    shapely.prepare(area)
    outer = ~shapely.contains(area, tiles)
    tiles[outer] = shapely.intersection(tiles[outer], area)
    outlines = [[ring for part in polygons_in(tile) for ring in rings_of(part)] for tile in tiles]
    return outlines, np.array(area.bounds)


class PlacePainter:
    """Colours the plane by values at distinct points. A point whose value is NaN stays blank."""

    def __init__(self, points: Floats, names: list[str], sphere: bool) -> None:
        self._view, self._names = View(sphere, points), names
        self._points = points = self._view.points(points)
        self._cells: NDArray[np.intp] | None = None
        self._tiles: list[Outline] | None = None
        across, up = map(_steps, points.T)
        margin = 0.02 * np.ptp(points, axis=0)
        if across and up and (across[0].max() + 1) * (up[0].max() + 1) <= _MOST_CELLS:
            cells = np.column_stack([up[0], across[0]])
            # Coordinates in whole numbers lie on a grid too, but mostly on an empty one.
            if np.mean(_gaps(cells) == 1) >= _LEAST_JOINED:
                self._cells, margin = cells, np.array([across[1], up[1]]) / 2
        self._bounds = np.r_[points.min(axis=0) - margin, points.max(axis=0) + margin]
        if self._cells is None and len(points) <= _MOST_TILES and self.is_plane:
            self._tiles, self._bounds = _tiles(points)

    @property
    def is_plane(self) -> bool:
        """Whether the axes are alike enough to be in one unit, unlike a depth and a year."""
        return bool(1 / 10 < self._tallness < 10)

    @property
    def _tallness(self) -> float:
        width, height = self._bounds[2:] - self._bounds[:2]
        return float(height / width) if width else np.inf

    @property
    def tallness(self) -> float:
        """The height of a map over its width."""
        return self._tallness if self.is_plane else 0.8

    def __call__(self, axes: "Axes", values: Floats) -> Any:
        """Draw the values, and return what a colour bar needs."""
        drawn: Any
        if self._cells is not None:
            pixels = np.full(self._cells.max(axis=0) + 1, np.nan)
            pixels[tuple(self._cells.T)] = values
            extent: Any = self._bounds[[0, 2, 1, 3]]
            drawn = axes.imshow(
                pixels, origin="lower", extent=extent, interpolation="nearest", aspect="auto"
            )
        elif self._tiles is not None:
            drawn = choropleth(self._tiles, axes, values)
            axes.set_axis_on()
        else:
            size = np.clip(2e4 / len(values), 1, 25)
            drawn = axes.scatter(self._points[:, 0], self._points[:, 1], size, values, linewidths=0)
        if self.is_plane:
            self._view.frame(axes, self._bounds)
        axes.set(xlabel=plot_text(self._names[0]), ylabel=plot_text(self._names[1]))
        return drawn
