"""Meshes, polygons and points on Matplotlib's axes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from filbert._column import Floats
from filbert._extras import require
from filbert._geometry import Region, Shape, polygons_in
from filbert.mesh.globe import clipped, east_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from filbert.mesh.mesh import Mesh

LAND = {"facecolor": "#d9d4c7", "edgecolor": "#6b665a", "linewidth": 0.5}
_MOST_POINTS = 20_000
_MOST_POLAR_ASPECT = 70  # degrees


class View:
    """Where things are drawn. On the sphere, the seam of longitude is put clear of some points."""

    def __init__(self, sphere: bool, points: Floats) -> None:
        self._west: float | None = None
        if sphere:
            spans = [np.ptp(east_of(west, points)[:, 0]) for west in (-180, 0)]
            self._west = 0 if spans[1] < 0.75 * spans[0] else -180

    def points(self, xy: Floats) -> Floats:
        """Place rows of coordinates."""
        return xy if self._west is None else east_of(self._west, xy)

    def shape(self, shape: Shape) -> Shape:
        """Place polygons."""
        if self._west is None:
            return shape
        return clipped(shape, (self._west, -90, self._west + 360, 90))

    def frame(self, axes: "Axes", bounds: Any) -> None:
        """Show a box, with lengths true in both directions at its middle."""
        west, south, east, north = bounds
        latitude = 0 if self._west is None else min(abs(south + north) / 2, _MOST_POLAR_ASPECT)
        axes.set(xlim=(west, east), ylim=(south, north), aspect=1 / np.cos(np.radians(latitude)))
        axes.locator_params(nbins=5)


def draw_shape(axes: "Axes", shape: Shape, **style: Any) -> Any:
    """Draw polygons, with their holes unfilled, and return the patch."""
    import shapely
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    # In the normal form, holes run against the outer rings.
    rings = shapely.get_rings(shapely.normalize(polygons_in(shape)))
    paths = [Path(shapely.get_coordinates(ring), closed=True) for ring in rings]
    return axes.add_artist(PathPatch(Path.make_compound_path(*paths), **style))


def draw_points(axes: "Axes", points: Floats, colour: str = "black") -> None:
    """Mark places, more faintly the more there are."""
    points = np.unique(points, axis=0)
    points = points[:: len(points) // _MOST_POINTS + 1]
    size = np.clip(30 / np.sqrt(len(points) + 1), 0.6, 3)
    axes.plot(*points.T, "o", color=colour, markersize=size, markeredgewidth=0, alpha=0.6, zorder=3)


def plot_mesh(mesh: "Mesh", points: Floats | None, barrier: Region | None) -> "Figure":
    """Do the work of `Mesh.plot`."""
    pyplot = require("matplotlib.pyplot", "plots", "plot()")
    figure: Figure = pyplot.figure(figsize=(6.5, 5), layout="constrained")
    axes = figure.add_subplot()
    view = View(mesh.sphere, mesh.vertices)
    vertices, triangles = view.points(mesh.vertices), mesh.triangles
    if mesh.sphere:  # without those across the seam
        triangles = triangles[np.ptp(vertices[triangles, 0], axis=1) < 180]
    if barrier is not None:
        draw_shape(axes, view.shape(barrier.shape(mesh.sphere)), **LAND)
    axes.triplot(*vertices.T, triangles, color="#555555", linewidth=0.3)
    if mesh._boundary is not None:
        boundary = view.shape(mesh._boundary.shape())
        draw_shape(axes, boundary, fill=False, edgecolor="#1f5f99", linewidth=1.2, zorder=2.5)
    if points is not None:
        draw_points(axes, view.points(points), "#b2182b")
    margin = 0.02 * np.ptp(vertices, axis=0)
    view.frame(axes, [*(vertices.min(axis=0) - margin), *(vertices.max(axis=0) + margin)])
    axes.set_title(repr(mesh).strip("<>"), fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
