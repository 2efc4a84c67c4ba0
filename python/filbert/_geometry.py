"""Shapely's points and polygons, and their coordinate systems, as data that can be saved.

Shapely is imported only where it is used, since that takes longer than a small fit.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from filbert._arrays import as_objects
from filbert._column import Floats
from filbert._labels import listing
from filbert._run import flag
from filbert._state import storable
from filbert.errors import InputError

Shape: TypeAlias = Any  # a Shapely geometry

_ROUNDED_DEGREES = 1e-3  # by which a file's coastline may pass a pole or the date line


@storable
@dataclass(frozen=True)
class Crs:
    """A coordinate reference system."""

    name: str
    wkt: str
    geographic: bool  # longitude and latitude

    @classmethod
    def of(cls, values: Any) -> "Crs | None":
        """Return that of a GeoSeries, if it has one."""
        crs = getattr(getattr(values, "array", values), "crs", None)
        return None if crs is None else cls(crs.name, crs.to_wkt(), crs.is_geographic)

    def equals(self, other: "Crs") -> bool:
        """Compare two systems, however they are written."""
        if self.wkt == other.wkt:
            return True
        import pyproj  # GeoPandas, which gave them, depends on it

        return bool(pyproj.CRS(self.wkt).equals(other.wkt, ignore_axis_order=True))


def check_same_system(things: Mapping[str, "Crs | Region | None"]) -> Crs | None:
    """Return the system that the named things share, as far as they have one."""
    systems = {what: one.crs if isinstance(one, Region) else one for what, one in things.items()}
    known = [(what, crs) for what, crs in systems.items() if crs is not None]
    for what, crs in known[1:]:
        if not crs.equals(known[0][1]):
            raise InputError(
                f"The coordinate system of {what} is {crs.name!r}, but that of {known[0][0]} is "
                f"{known[0][1].name!r}. Convert one with to_crs()."
            )
    return known[0][1] if known else None


def on_sphere(sphere: bool | None, crs: Crs | None) -> bool:
    """Settle the argument `sphere`, which by default follows the coordinate system."""
    if sphere is None:
        return crs is not None and crs.geographic
    if flag(sphere, "sphere") and crs is not None and not crs.geographic:
        raise InputError(
            f"sphere=True needs degrees, but the coordinate system {crs.name!r} is projected. "
            "Leave sphere out, or convert with to_crs(4326)."
        )
    return bool(sphere)


def _active_geometry(values: Any) -> Any:
    is_geographic_table = isinstance(values, pd.DataFrame) and hasattr(type(values), "geometry")
    return values.geometry if is_geographic_table else values


def point_coordinates(values: Any, what: str) -> tuple[Floats, Crs | None] | None:
    """Return rows of (x, y) for Shapely points, with NaN for none; or None for other values."""
    shapely, values = sys.modules.get("shapely"), _active_geometry(values)
    if shapely is None or not (isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1):
        return None
    objects = as_objects(values) if isinstance(values, list | tuple) else np.asarray(values)
    if objects.dtype != object or not (is_shape := shapely.is_geometry(objects)).any():
        return None
    shapes = objects.copy()
    shapes[~is_shape] = None
    is_point = shapely.get_type_id(shapes) == shapely.GeometryType.POINT
    if (wrong := ~is_point & ~pd.isna(objects)).any():
        raise InputError(
            f"{what} must hold points, but has a {type(objects[wrong][0]).__name__}: see positions "
            f"{listing(np.flatnonzero(wrong))}. For polygons, use their centroid."
        )
    xy = np.full((len(shapes), 2), np.nan)
    found, rows = shapely.get_coordinates(shapes, return_index=True)
    xy[rows] = found
    return xy, Crs.of(values)


def polygons_in(shapes: Any) -> Any:
    """Return the polygons in some shapes as an array, without their lines and points."""
    import shapely

    parts = shapely.get_parts(shapely.get_parts(shapes))
    return parts[(shapely.get_dimensions(parts) == 2) & ~shapely.is_empty(parts)]


def mended(shapes: Any) -> Shape:
    """Return the union of some polygons, whose rings may touch or cross themselves."""
    import shapely

    # One at a time, since Shapely would make holes where the parts of a multipolygon overlap.
    return shapely.union_all(polygons_in(shapely.make_valid(polygons_in(shapes))))


def diagonals(shapes: Any) -> Floats:
    """Return the diagonal of the box around each shape."""
    import shapely

    west, south, east, north = shapely.bounds(shapes).T
    return np.asarray(np.hypot(east - west, north - south))


@storable
@dataclass(frozen=True)
class Region:
    """The union of some polygons."""

    wkb: bytes
    crs: Crs | None

    @classmethod
    def read(cls, given: Any, what: str) -> "Region | None":
        """Read a polygon, some polygons, or a GeoSeries or GeoDataFrame of them. None stays so."""
        if given is None or isinstance(given, Region):
            return given
        import shapely

        given = _active_geometry(given)
        is_many = isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1
        shapes = as_objects(given if is_many else [given])
        for shape in shapes:
            if not isinstance(shape, shapely.Geometry) or shapely.get_dimensions(shape) < 2:
                advice = "Make one with shapely.box() or shapely.Polygon(), or a line's buffer()."
                raise InputError(
                    f"{what} must be Shapely polygons or a GeoSeries of them, not "
                    f"{type(shape).__name__}. {advice}"
                )
        if not np.isfinite(shapely.get_coordinates(shapes)).all():
            raise InputError(f"{what} has corners that are not finite.")
        union = mended(shapely.force_2d(shapes))
        if not union.area > 0:
            raise InputError(f"{what} has no area.")
        return cls(shapely.to_wkb(union), Crs.of(given))

    def shape(self, sphere: bool = False) -> Shape:
        """Return it for Shapely. On the sphere it must be in degrees."""
        import shapely

        shape = shapely.from_wkb(self.wkb)
        if sphere and (np.abs(shape.bounds) - _ROUNDED_DEGREES > [360, 90, 360, 90]).any():
            raise InputError(
                f"On the sphere, polygons must be in degrees, but these span {shape.bounds}."
            )
        return shape
