"""The mesh of a field."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Column, Floats, Mask
from filbert._geometry import Crs, Region, check_same_system, on_sphere, point_coordinates
from filbert._labels import listing
from filbert._run import flag, positive
from filbert._state import storable
from filbert.errors import InputError
from filbert.mesh.drawing import plot_mesh
from filbert.mesh.globe import check_degrees, triangulate_sphere, within
from filbert.mesh.triangulation import Lengths, triangulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _as_table(values: Any, width: int, what: str) -> NDArray[Any]:
    try:
        table = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {what} differ in length.") from None
    if table.ndim != 2 or table.shape[1] != width:
        raise InputError(f"{what} must have {width} columns, but has the shape {table.shape}.")
    return table


def coordinate_columns(points: Any, what: str) -> tuple[list[Any], Crs | None]:
    """Split Shapely points, or a table with two columns. Those from pandas keep their index."""
    crs = None
    if (found := point_coordinates(points, what)) is not None:
        xy, crs = found
        labelled = isinstance(points, pd.Series | pd.DataFrame)
        points = pd.DataFrame(xy, points.index) if labelled else xy
    table = _as_table(points, 2, what)
    is_frame = isinstance(points, pd.DataFrame)
    return [points.iloc[:, k] if is_frame else table[:, k] for k in (0, 1)], crs


def _read_points(points: Any, what: str) -> tuple[Floats, Crs | None]:
    columns, crs = coordinate_columns(points, what)
    return np.column_stack([Column.read(column, what).numbers() for column in columns]), crs


@storable
class Mesh:
    """Triangles in the plane or on the sphere, for `matern`.

    Args:
        vertices: An array with a row (x, y) for each vertex.
        triangles: An array with a row of three vertices, counted from 0, for each triangle.
        sphere: Whether the vertices are longitudes and latitudes, in degrees.
        boundary: The region to which plots are clipped.
    """

    def __init__(
        self, vertices: Any, triangles: Any, *, sphere: bool = False, boundary: Any = None
    ) -> None:
        self.sphere = flag(sphere, "sphere")
        self._boundary = Region.read(boundary, "boundary")
        self.vertices, _ = _read_points(vertices, "vertices")
        corners = Column.read(_as_table(triangles, 3, "triangles").ravel(), "triangles").numbers()
        wrong = (corners != np.rint(corners)) | (corners < 0) | (corners >= len(self.vertices))
        if wrong.any():
            raise InputError(
                f"Row {wrong.argmax() // 3} of triangles has {corners[wrong][0]:g}, but vertices "
                f"count from 0 to {len(self.vertices) - 1}."
            )
        self.triangles = corners.astype(np.int32).reshape(-1, 3)
        self.vertices.flags.writeable = self.triangles.flags.writeable = False
        self._core = _core.Mesh(self.vertices, self.triangles, self.sphere)

    @classmethod
    def from_points(
        cls,
        xy: Any,
        max_edge: float | None = None,
        cutoff: float | None = None,
        buffer: float | None = None,
        *,
        boundary: Any = None,
        barrier: Any = None,
        sphere: bool | None = None,
    ) -> "Mesh":
        """Make a mesh that is fine around some points, and coarser in a buffer beyond them.

        The defaults refer to the extent, the diagonal of the box around the points. Areas that lie
        far apart, and stray points, are measured on their own, and the mesh is coarse between them.

        Args:
            xy: An array or table with two columns, or a GeoSeries or GeoDataFrame of points. With a
                `boundary` it may be None.
            max_edge: The longest edge among the points; by default from 1/20 of the extent for few
                points to 1/60 for many, or twice `cutoff` if that is longer. It should be at most a
                third of the field's range.
            cutoff: Points become vertices unless they are closer than this to one; by default half
                of `max_edge`. On its own it sets the size of the mesh, as in sdmTMB.
            buffer: How far the mesh reaches beyond the points, at least `max_edge`; by default a
                quarter of the extent of all points. It should be about the field's range or more.
            boundary: Shapely polygons or a GeoSeries: a region that the mesh fills with fine
                triangles. The mesh ends there, holes included, unless `buffer` is given.
            barrier: Polygons for `matern(barrier=)`. The edges follow them, and the triangles
                inside them are coarse.
            sphere: Whether the points are longitudes and latitudes in degrees; the lengths are then
                in km. By default, whether they have a geographic coordinate system.
        """
        lengths = {"max_edge": max_edge, "cutoff": cutoff, "buffer": buffer}
        for name, length in lengths.items():
            if length is not None:
                lengths[name] = positive(length, name, or_zero=name != "max_edge")
        region, land = Region.read(boundary, "boundary"), Region.read(barrier, "barrier")
        points, crs = _read_points(np.empty((0, 2)) if xy is None else xy, "xy")
        crs = check_same_system({"xy": crs, "boundary": region, "barrier": land})
        sphere = on_sphere(sphere, crs)
        if sphere:
            check_degrees(points, pd.RangeIndex(len(points)), "xy")
        shapes = [given and given.shape(sphere) for given in (region, land)]
        if shapes[0] is not None and (outside := ~within(shapes[0], points, sphere)).any():
            raise InputError(
                f"xy has points outside the boundary: see rows {listing(np.flatnonzero(outside))}, "
                f"the first at {tuple(points[outside][0].tolist())}. Check their units, or widen "
                "the boundary with its method buffer()."
            )
        make = triangulate_sphere if sphere else triangulate
        return cls(*make(points, Lengths(**lengths), *shapes), sphere=sphere, boundary=region)

    def contains(self, xy: Any) -> Mask:
        """Mark the points, rows of (x, y), that lie on the mesh."""
        return self._core.locate(_read_points(xy, "xy")[0]) >= 0

    def plot(self, xy: Any = None, *, barrier: Any = None) -> "Figure":
        """Draw the triangles and the boundary, and return the Matplotlib figure.

        Args:
            xy: Points to mark.
            barrier: Polygons to shade.
        """
        points = None if xy is None else _read_points(xy, "xy")[0]
        return plot_mesh(self, points, Region.read(barrier, "barrier"))

    def __repr__(self) -> str:
        size = f"{len(self.vertices):,} vertices and {len(self.triangles):,} triangles"
        return f"<Mesh of {size}{' on the sphere' if self.sphere else ''}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Mesh, **self._arguments()), ()

    def _arguments(self) -> dict[str, Any]:
        options = {"sphere": self.sphere, "boundary": self._boundary}
        given = {name: value for name, value in options.items() if value}
        return {"vertices": self.vertices, "triangles": self.triangles, **given}
