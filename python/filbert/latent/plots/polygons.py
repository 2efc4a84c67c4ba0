"""The outlines of areas, from the forms in which people hold them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from filbert._column import Column, Floats
from filbert._labels import listing, locate, respelling
from filbert.errors import InputError

# Closed rings: outer ones run anticlockwise and holes clockwise, so that holes stay unfilled.
Outline = list[Floats]


def _ring(points: Any, *, hole: bool) -> Floats:
    x, y = np.asarray(points, dtype=np.float64)[:, :2].T
    anticlockwise = (x - x[0]) @ (np.roll(y, -1) - np.roll(y, 1)) > 0
    ring = np.column_stack([np.append(x, x[0]), np.append(y, y[0])])
    return ring[::-1] if anticlockwise == hole else ring


def rings_of(shape: Any) -> Iterator[Floats]:
    """Yield the rings of a shape in any of the forms."""
    shape = getattr(shape, "__geo_interface__", shape)
    if not isinstance(shape, Mapping):
        yield _ring(shape, hole=False)
    elif shape["type"] == "Feature":
        yield from rings_of(shape["geometry"])
    elif shape["type"] == "GeometryCollection":
        for part in shape["geometries"]:
            yield from rings_of(part)
    else:
        polygons = {"Polygon": [shape["coordinates"]], "MultiPolygon": shape["coordinates"]}
        for rings in polygons[shape["type"]]:
            yield from (_ring(ring, hole=position > 0) for position, ring in enumerate(rings))


def _labelled_shapes(geometry: Any, column: Any) -> tuple[Any, list[Any]]:
    if isinstance(geometry, pd.DataFrame) and hasattr(geometry, "geometry"):
        return geometry.get(column, geometry.index), list(geometry.geometry)
    if isinstance(geometry, pd.Series):
        return geometry.index, list(geometry)
    if isinstance(geometry, Mapping) and geometry.get("type") == "FeatureCollection":
        features = geometry["features"]
        return [(f.get("properties") or {}).get(column, f.get("id")) for f in features], features
    if isinstance(geometry, Mapping):
        return list(geometry), list(geometry.values())
    raise InputError(
        "geometry must give a polygon for each label, as a GeoSeries, a GeoDataFrame, a GeoJSON "
        f"FeatureCollection or a dict, not {type(geometry).__name__}."
    )


def read_outlines(geometry: Any, labels: pd.Index) -> list[Outline]:
    """Return an outline for each label. Shapes meet areas by label, never by position."""
    keys, shapes = _labelled_shapes(geometry, labels.name)
    factor = Column.read(keys, "The labels of geometry").factor()
    if len(absent := labels[locate(labels, factor.labels) < 0]):
        pair = respelling(absent, factor.labels)
        found = (
            f"It spells {pair[0]!r} as {pair[1]!r}" if pair else f"It has {listing(factor.labels)}"
        )
        raise InputError(f"geometry has no polygon for {listing(absent)}. {found}.")
    outlines: list[Outline] = [[] for _ in labels]
    for area, shape in zip(locate(factor.labels, labels)[factor.codes], shapes, strict=True):
        try:
            if area >= 0:
                outlines[area] += rings_of(shape)
        except (KeyError, TypeError, ValueError, IndexError):
            raise InputError(
                f"The geometry of {listing(labels[[area]])} must be a polygon, a multipolygon or "
                "an array of (x, y) corners."
            ) from None
    return outlines
