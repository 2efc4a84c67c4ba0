"""A log-Gaussian Cox process, as a Poisson model of the counts in small cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._column import Column, Floats
from filbert._geometry import Crs, Region, check_same_system, diagonals, on_sphere
from filbert._labels import listing
from filbert._table import Table
from filbert.errors import InputError
from filbert.latent.cells import CELLS_IN_EDGE, Cells, Grid, check_rows, nearest_rows
from filbert.latent.recipe import read_latent
from filbert.latent.regression import FormulaRegression
from filbert.latent.terms.base import TermSpec
from filbert.latent.terms.field import Field
from filbert.latent.terms.interaction import fields_in, with_fields
from filbert.mesh import Mesh
from filbert.mesh.globe import KM_IN_DEGREE, east_of, extent_on_map, mapped_cover, within
from filbert.mesh.triangulation import edges_across
from filbert.priors import PriorLike

if TYPE_CHECKING:
    from filbert.latent.model import Model

_COUNT, _AREA = "count", "cell_area"


@dataclass(frozen=True)
class _Coordinates:
    """The columns that place a row."""

    names: list[str]
    points: str | None  # the column of Shapely points that they come from

    @classmethod
    def read(cls, given: Any) -> "_Coordinates":
        if isinstance(given, str):
            return cls([f"{given}.x", f"{given}.y"], given)
        names = list(given) if isinstance(given, list | tuple) else []
        if len(names) != 2 or not all(isinstance(name, str) for name in names):
            raise InputError(
                "coordinates must name two columns, as in ['x', 'y'], or one of Shapely points."
            )
        return cls(names, None)

    def of(self, table: Table) -> tuple[Floats, Crs | None]:
        if self.points is not None:
            return table.points(self.points, "coordinates"), table.systems.get(self.points)
        return np.column_stack([table.numbers(name, "coordinates") for name in self.names]), None


class _Pattern:
    """Points in their window."""

    def __init__(
        self, table: Table, coordinates: _Coordinates, window: Any, fields: list[Field]
    ) -> None:
        if (region := Region.read(window, "window")) is None:
            raise InputError("window must be the polygons in which all points were sought.")
        self.window, self.coordinates = region, coordinates
        points, crs = coordinates.of(table)
        if not len(points):
            raise InputError("points has no rows.")
        self.crs = check_same_system({"points": crs, "window": region})
        spheres = {field.is_on_sphere(self.crs) for field in fields} or {on_sphere(None, self.crs)}
        if len(spheres) > 1:
            raise InputError("The fields of a point pattern must all be on the sphere, or none.")
        self.sphere = spheres.pop()
        self.shape = region.shape(self.sphere)
        if (outside := ~within(self.shape, points, self.sphere)).any():
            raise InputError(
                f"points has some outside the window: see rows {listing(table.index[outside])}, "
                f"the first at {tuple(points[outside][0].tolist())}. Check their units, or leave "
                "them out."
            )
        self.points = self.in_window(points)
        self.extent = float(diagonals(self.shape))
        if self.sphere:
            self.extent = extent_on_map(mapped_cover(points, self.shape)[1])
        self.edge = self.extent / edges_across(len(points))
        self._meshes: dict[Region | None, Mesh] = {}
        # The cells suit a default mesh as they are, so all default models have the same rows.
        self._given_meshes = [field.mesh for field in fields if field.mesh]

    def in_window(self, places: Floats) -> Floats:
        """Give longitudes in the turn that is centred on the window."""
        west, _, east, _ = self.shape.bounds
        return east_of((west + east) / 2 - 180, places) if self.sphere else places

    def fitted(self, field: Field) -> Field:
        """Give a field a mesh over the window, which the points themselves do not shape."""
        if not all(isinstance(source, str) for source in field.sources()):
            raise InputError("A field of a point pattern takes the names of columns, not arrays.")
        if field.sources() != self.coordinates.names:
            raise InputError(
                f"A field of a point pattern must have its coordinates, "
                f"{listing(self.coordinates.names)}, not {listing(field.sources())}."
            )
        if field.mesh is None and field.barrier not in self._meshes:
            self._meshes[field.barrier] = Mesh.from_points(
                None,
                self.edge,
                buffer=self.extent / 4,
                boundary=self.window,
                barrier=field.barrier,
                sphere=self.sphere,
            )
        mesh = field.mesh or self._meshes[field.barrier]
        return replace(field, mesh=mesh, crs=self.crs, window=self.window, pattern=self.points)

    def cells(self, grid: Grid | None) -> Cells:
        """Divide the window, along the lines of a grid if there is one."""
        low, high = np.reshape(self.shape.bounds, (2, 2))
        side = self.edge / CELLS_IN_EDGE / (KM_IN_DEGREE if self.sphere else 1)
        grid = (grid or Grid(low, high - low)).divided(np.full(2, side))
        cells = Cells(self.shape, grid, self._given_meshes, self.sphere)
        if not all(mesh.contains(cells.centres).all() for mesh in self._given_meshes):
            raise InputError(
                "The mesh does not cover the window. Make it with "
                "fb.Mesh.from_points(None, max_edge, buffer=..., boundary=window)."
            )
        return cells


def _columns_used(formula: str, terms: list[TermSpec], names: list[Any]) -> list[str]:
    table = Table({name: [] for name in names})
    regression = FormulaRegression(formula, table.names)
    sources = regression.sources()
    for term in (*regression.terms, *terms):
        sources += term.sources(table)
    for source, owner in sources:
        if not isinstance(source, str):
            raise InputError(f"{owner} was given an array, but a point pattern takes only columns.")
        if source in (_COUNT, _AREA):
            raise InputError(f"A point pattern has a column {source!r} of its own. Rename yours.")
    return list(dict.fromkeys(source for source, _ in sources))


def _take(column: Column, rows: Any) -> Any:
    if column.levels is None:
        return column.values[rows]
    return pd.Categorical.from_codes(column.values[rows], column.levels, column.ordered)


def _covariate(column: Column, rows: Any) -> Any:
    is_used = np.bincount(rows, minlength=len(column)) > 0
    column.refuse(column.missing() & is_used, "of covariates is missing inside the window")
    return _take(column, rows)


def _mark(table: Table, name: str) -> tuple[Any, Any]:
    """Return each point's level of a mark, and a value for each level."""
    if name not in table:
        raise InputError(f"Neither points nor covariates has the column {name!r}.")
    column = table.column(name, "A mark")
    codes = column.factor().codes
    if column.levels is None and (column.values % 1).any():
        raise InputError(
            f"Column {name!r} is known only at the points, so it must hold labels or whole "
            "numbers, such as a species or a year. Give a covariate over the whole window, in "
            "covariates=."
        )
    return codes, _take(column, np.unique(codes, return_index=True)[1])


def point_model(
    cls: type["Model"],
    points: Any,
    coordinates: Any,
    *,
    window: Any,
    formula: str = "~ 1",
    covariates: Any = None,
    latent: Iterable[TermSpec] = (),
    priors: Mapping[str, PriorLike] | None = None,
) -> "Model":
    """Make a model of a point pattern: with a field, a log-Gaussian Cox process.

    The linear predictor is the log of the intensity, which `predict(kind="rate")` gives for each
    unit of area (km² on the sphere). The model's rows are small cells that fill the window, with
    the columns `count` and `cell_area`.

    Args:
        points: A table with a row for each point. Any other column of it that the model uses is a
            mark, such as a species or a year, and each of its levels has a pattern of its own.
        coordinates: The names of two columns, or of one that holds Shapely points.
        window: Shapely polygons or a GeoSeries: where all the points were sought.
        formula: Without a left side.
        covariates: A table of the points of a grid over the window, with the same coordinates.
            Each place takes the values of the nearest.
        latent, priors: As for `Model`. A field's default mesh is over the window.
    """
    if not isinstance(formula, str) or not formula.lstrip().startswith("~"):
        raise InputError(f'formula must have no left side, as in "~ elevation", not {formula!r}.')
    table, terms = Table(points, "points"), read_latent(latent)
    known = Table({} if covariates is None else covariates, "covariates")
    place = _Coordinates.read(coordinates)
    formula = f"{_COUNT} {formula.lstrip()}"
    used = _columns_used(formula, terms, [_COUNT, *place.names, *known.names, *table.names])
    used = [name for name in used if name not in place.names]

    pattern = _Pattern(table, place, window, [f for term in terms for _, f in fields_in(term)])
    terms = [with_fields(term, pattern.fitted) for term in terms]
    if covariates is None:
        cells, columns = pattern.cells(None), {}
    else:
        centres, crs = place.of(known)
        check_same_system({"points": pattern.crs, "covariates": crs})
        grid = Grid.through(centres := pattern.in_window(centres))
        cells = pattern.cells(grid)
        # A raster is often masked outside the window.
        is_masked = known.missing((name, "covariates") for name in used if name in known)
        is_masked &= ~within(pattern.shape, centres, pattern.sphere)
        kept = np.flatnonzero(~is_masked)
        rows = kept[nearest_rows(cells.centres, grid, centres[kept])]
        columns = {n: _covariate(known.column(n, "covariates"), rows) for n in used if n in known}
    columns |= dict(zip(place.names, cells.centres.T, strict=True)) | {_AREA: cells.areas}

    marks = {name: _mark(table, name) for name in used if name not in columns}
    shape = (*(len(levels) for _, levels in marks.values()), len(cells.areas))
    check_rows(np.prod(shape, dtype=float), f"They repeat for each level of {listing(marks)}.")
    *level, cell = np.indices(shape).reshape(len(shape), -1)
    data = {name: values[cell] for name, values in columns.items()}
    data |= {name: marks[name][1][codes] for name, codes in zip(marks, level, strict=True)}
    held = [*(codes for codes, _ in marks.values()), cells.holding(pattern.points)]
    data[_COUNT] = np.bincount(np.ravel_multi_index(held, shape), minlength=len(cell))
    return cls(formula, data, family="poisson", exposure=_AREA, latent=terms, priors=priors)
