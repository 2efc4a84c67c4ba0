"""A continuous field in the plane."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert._sparse import ORDERING
from filbert._state import storable
from filbert._table import Source
from filbert.errors import InputError
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.term import Built, NewRows, Structure, Term, make_term
from filbert.mesh import Mesh, coordinate_columns


@storable
@dataclass(frozen=True, eq=False)
class Field(Structure):
    """An effect for each vertex of a mesh, which rows interpolate."""

    x: Source
    y: Source
    mesh: Mesh | None
    extent: float | None = None  # what the default prior of the range refers to
    kind = "matern"

    def sources(self) -> list[Source]:
        return [self.x, self.y]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        sites = self._sites(reader)
        mesh = Mesh.from_points(sites) if self.mesh is None else self.mesh

        def new_rows(rows: Reader) -> NewRows:
            return _design(mesh, self._sites(rows), rows), _core.NewLevels()

        design = _design(mesh, sites, reader)
        term = _core.matern(mesh._core, sites, ORDERING, self.extent)
        labels = pd.RangeIndex(len(mesh.vertices), name="vertex")
        return Built(term, labels, new_rows, replace(self, mesh=mesh), mesh), design

    def _sites(self, reader: Reader) -> Floats:
        return np.column_stack([reader.numbers(self.x, "x"), reader.numbers(self.y, "y")])


def _design(mesh: Mesh, sites: Floats, reader: Reader) -> _core.SparseMatrix:
    try:
        return mesh._core.design(sites)
    except InputError:
        off = ~mesh.contains(sites)
        raise InputError(
            f"Some points are outside the mesh of the term {reader.name!r}: see rows "
            f"{listing(reader.table.index[off])}, the first at {tuple(sites[off][0].tolist())}. "
            "Check their units, or fit with a mesh that covers them, such as "
            "fb.Mesh.from_points(xy, buffer=...)."
        ) from None


def matern(
    coordinates: Any,
    mesh: Mesh | None = None,
    *,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """A Matérn field of smoothness 1, with the parameters `sd` and `range`.

    At the distance `range`, the correlation is about 0.14. The effects are the field's values at
    the mesh's vertices.

    Args:
        coordinates: Two columns or arrays, or an array with two columns, in a planar projection.
        mesh: By default `Mesh.from_points` of the data's coordinates.
        name: By default "field".
        by, replicate, on: As for `iid`.
    """
    if mesh is not None and not isinstance(mesh, Mesh):
        raise InputError(f"mesh must be a fb.Mesh, not {type(mesh).__name__}.")
    if not (isinstance(coordinates, list | tuple) and len(coordinates) == 2):
        coordinates = coordinate_columns(coordinates, "matern's coordinates")
    x, y = (private(source, "A coordinate") for source in coordinates)
    return make_term(Field(x, y, mesh), "field", name, by, replicate, on)
