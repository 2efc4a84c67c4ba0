"""A continuous field, in the plane or on the sphere."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats, Mask
from filbert._geometry import Crs, Region, check_same_system, on_sphere
from filbert._labels import listing
from filbert._run import flag, positive
from filbert._sparse import ORDERING
from filbert._state import storable
from filbert._table import Source
from filbert.errors import InputError
from filbert.latent.terms.degrees import doubt_of_degrees
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.term import Built, NewRows, Structure, Term, make_term
from filbert.mesh import Mesh, coordinate_columns
from filbert.mesh.barrier import barrier_triangles
from filbert.mesh.globe import check_degrees

_ALWAYS_STORED = ("x", "y", "mesh", "extent")


@storable
@dataclass(frozen=True, eq=False)
class Field(Structure):
    """An effect for each vertex of a mesh, which rows interpolate."""

    x: Source
    y: Source
    mesh: Mesh | None
    extent: float | None = None  # what the default prior of the range refers to
    points: str | None = None  # the column of Shapely points that x and y come from
    crs: Crs | None = None
    sphere: bool | None = None  # by default as the mesh or the coordinate system says
    anisotropic: bool = False
    barrier: Region | None = None
    barrier_fraction: float | None = None
    blocked: Mask | None = None  # the triangles that stand for the barrier
    # For the plots of a point pattern, whose rows are cells: its window and its points.
    window: Region | None = None
    pattern: Floats | None = None
    kind = "matern"

    def sources(self) -> list[Source]:
        return [self.x, self.y]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        sites = self.sites(reader)
        crs = self.system(reader)
        sphere = self.is_on_sphere(crs)
        if sphere:
            check_degrees(sites, reader.table.index, f"the coordinates of {reader.name!r}")
        mesh = self.mesh or Mesh.from_points(sites, barrier=self.barrier, sphere=sphere)
        blocked = self.blocked
        if blocked is None and self.barrier is not None:
            blocked = barrier_triangles(mesh, self.barrier)
        stored = replace(self, mesh=mesh, crs=crs, blocked=blocked)

        def new_rows(rows: Reader) -> NewRows:
            places = self.sites(rows)
            stored.system(rows)
            return _design(mesh, places, rows), _core.NewLevels()

        design = _design(mesh, sites, reader)
        is_unsaid = not sphere and self.sphere is None and crs is None
        term = _core.matern(
            mesh._core,
            sites,
            ORDERING,
            self.extent,
            self.anisotropic,
            [] if blocked is None else blocked,
            self.barrier_fraction or 1,
            doubt_of_degrees(self.sources(), sites) if is_unsaid else "",
        )
        labels = pd.RangeIndex(len(mesh.vertices), name="vertex")
        return Built(term, labels, new_rows, stored, mesh), design

    def sites(self, reader: Reader) -> Floats:
        """Read the coordinates of the rows."""
        if self.points is not None:
            return reader.table.points(self.points, f"The term {reader.name!r}")
        return np.column_stack([reader.numbers(self.x, "x"), reader.numbers(self.y, "y")])

    def system(self, reader: Reader) -> Crs | None:
        """Return the coordinate system, on which the rows that were read and the rest agree."""
        return check_same_system(
            {
                f"the term {reader.name!r}": self.crs,
                f"column {self.points!r}": reader.table.systems.get(self.points or ""),
                "barrier": self.barrier,
                "the mesh's boundary": None if self.mesh is None else self.mesh._boundary,
            }
        )

    def is_on_sphere(self, crs: Crs | None) -> bool:
        """Settle that from the argument, the coordinate system and the mesh."""
        if self.mesh is not None and self.sphere is None and crs is None:
            return self.mesh.sphere
        sphere = on_sphere(self.sphere, crs)
        if self.mesh is not None and self.mesh.sphere != sphere:
            own, other = ("on the sphere", "planar")[:: 1 if sphere else -1]
            raise InputError(
                f"The field is {own}, but its mesh is {other}. Make the mesh with sphere={sphere}."
            )
        return sphere

    def _arguments(self) -> dict[str, Any]:
        # A batch's folder is known by these, so options that are not used must not show.
        return {
            own.name: getattr(self, own.name)
            for own in fields(self)
            if own.name in _ALWAYS_STORED or getattr(self, own.name) is not own.default
        }


def _design(mesh: Mesh, sites: Floats, reader: Reader) -> _core.SparseMatrix:
    try:
        return mesh._core.design(sites)
    except InputError:
        off = ~mesh.contains(sites)
    if mesh.sphere:
        check_degrees(sites, reader.table.index, f"the coordinates of {reader.name!r}")
    raise InputError(
        f"Some points are outside the mesh of the term {reader.name!r}: see rows "
        f"{listing(reader.table.index[off])}, the first at {tuple(sites[off][0].tolist())}. "
        "Check their units, or fit with a mesh that covers them, such as "
        "fb.Mesh.from_points(xy, buffer=...)."
    )


def matern(
    coordinates: Any,
    mesh: Mesh | None = None,
    *,
    barrier: Any = None,
    barrier_fraction: float = 0.01,
    anisotropic: bool = False,
    sphere: bool | None = None,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """A Matérn field of smoothness 1, with the parameters `sd` and `range`.

    At the distance `range`, the correlation is about 0.14. The effects are the field's values at
    the mesh's vertices.

    Args:
        coordinates: Two columns or arrays, an array with two columns, or one column of Shapely
            points, such as a GeoDataFrame's "geometry".
        mesh: By default `Mesh.from_points` of the data's coordinates.
        barrier: Shapely polygons or a GeoSeries that correlation goes around, such as land.
        barrier_fraction: The range inside the barrier, as a share of that outside.
        anisotropic: Add the parameters `ratio` and `angle`. The range is `ratio` times as long in
            the direction `angle`, in degrees anticlockwise from the first axis, as across it.
        sphere: Whether the coordinates are longitude and latitude in degrees; `range` is then in
            km. By default as their coordinate system or the mesh says, and otherwise planar.
        name: By default "field".
        by, replicate, on: As for `iid`.
    """
    if mesh is not None and not isinstance(mesh, Mesh):
        raise InputError(f"mesh must be a fb.Mesh, not {type(mesh).__name__}.")
    points, crs = None, None
    if isinstance(coordinates, str):
        points, coordinates = coordinates, [f"{coordinates}.x", f"{coordinates}.y"]
    elif not (isinstance(coordinates, list | tuple) and len(coordinates) == 2):
        coordinates, crs = coordinate_columns(coordinates, "matern's coordinates")
    x, y = (private(source, "A coordinate") for source in coordinates)
    fraction = positive(barrier_fraction, "barrier_fraction")
    field = Field(
        x,
        y,
        mesh,
        points=points,
        crs=crs,
        sphere=None if sphere is None else flag(sphere, "sphere"),
        anisotropic=flag(anisotropic, "anisotropic"),
        barrier=Region.read(barrier, "barrier"),
        barrier_fraction=None if barrier is None else fraction,
    )
    return make_term(field, "field", name, by, replicate, on)
