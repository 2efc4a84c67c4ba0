"""The mesh of a field."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Column, Floats, Mask
from filbert._run import positive
from filbert._state import storable
from filbert.errors import InputError
from filbert.mesh.triangulation import triangulate


def _as_table(values: Any, width: int, what: str) -> NDArray[Any]:
    try:
        table = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {what} differ in length.") from None
    if table.ndim != 2 or table.shape[1] != width:
        raise InputError(f"{what} must have {width} columns, but has the shape {table.shape}.")
    return table


def coordinate_columns(points: Any, what: str) -> list[Any]:
    """Split an array or table with two columns. Those of a DataFrame keep their index."""
    table = _as_table(points, 2, what)
    return [points.iloc[:, k] if isinstance(points, pd.DataFrame) else table[:, k] for k in (0, 1)]


def _as_points(points: Any, what: str) -> Floats:
    return np.column_stack(
        [Column.read(c, what).numbers() for c in coordinate_columns(points, what)]
    )


@storable
class Mesh:
    """Triangles in the plane, for `matern`.

    Args:
        vertices: An array with a row (x, y) for each vertex.
        triangles: An array with a row of three vertices, counted from 0, for each triangle.
    """

    def __init__(self, vertices: Any, triangles: Any) -> None:
        self.vertices = _as_points(vertices, "vertices")
        corners = Column.read(_as_table(triangles, 3, "triangles").ravel(), "triangles").numbers()
        wrong = (corners != np.rint(corners)) | (corners < 0) | (corners >= len(self.vertices))
        if wrong.any():
            raise InputError(
                f"Row {wrong.argmax() // 3} of triangles has {corners[wrong][0]:g}, but vertices "
                f"count from 0 to {len(self.vertices) - 1}."
            )
        self.triangles = corners.astype(np.int32).reshape(-1, 3)
        self.vertices.flags.writeable = self.triangles.flags.writeable = False
        self._core = _core.Mesh(self.vertices, self.triangles)

    @classmethod
    def from_points(
        cls,
        xy: Any,
        max_edge: float | None = None,
        cutoff: float | None = None,
        buffer: float | None = None,
    ) -> "Mesh":
        """Make a mesh that is fine around some points, and coarser in a buffer beyond them.

        The defaults refer to the extent, the diagonal of the box around the points. Areas that lie
        far apart, and stray points, are measured on their own, and the mesh is coarse between them.

        Args:
            xy: An array or table with two columns.
            max_edge: The longest edge among the points; by default from 1/20 of the extent for few
                points to 1/60 for many, or twice `cutoff` if that is longer. It should be at most a
                third of the field's range.
            cutoff: Points become vertices unless they are closer than this to one; by default half
                of `max_edge`. On its own it sets the size of the mesh, as in sdmTMB.
            buffer: How far the mesh reaches beyond the points, at least `max_edge`; by default a
                quarter of the extent of all points. It should be about the field's range or more.
        """
        lengths = {"max_edge": max_edge, "cutoff": cutoff, "buffer": buffer}
        for name, length in lengths.items():
            if length is not None:
                lengths[name] = positive(length, name, or_zero=name != "max_edge")
        return cls(*triangulate(_as_points(xy, "xy"), **lengths))

    def contains(self, xy: Any) -> Mask:
        """Mark the points, rows of (x, y), that lie on the mesh."""
        return self._core.locate(_as_points(xy, "xy")) >= 0

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.vertices):,} vertices and {len(self.triangles):,} triangles>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Mesh, (self.vertices, self.triangles)

    def _arguments(self) -> dict[str, Any]:
        return {"vertices": self.vertices, "triangles": self.triangles}
