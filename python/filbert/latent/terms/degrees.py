"""Longitude and latitude that were given to a planar field."""

import re

import numpy as np

from filbert._column import Floats

_LONGITUDE = re.compile(r"(lon|long|lng|longitude)s?")
_LATITUDE = re.compile(r"(lat|latitude)s?")
_WIDE = 5  # degrees along the diagonal
_STRETCHED = 20  # from this latitude on, a degree of longitude is over 6% short


def _says(word: re.Pattern[str], name: object) -> bool:
    """Look for a word in a column's name, such as "start_lat" or "decimalLongitude"."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name) if isinstance(name, str) else []
    return any(word.fullmatch(part.lower()) for part in words)


def _look_like_degrees(longitude: Floats, latitude: Floats) -> bool:
    """Judge by the values alone, which a projection seldom gives: the globe, or the Americas."""
    is_global = np.ptp(longitude) > 270 and latitude.min() < -30 and latitude.max() > 30
    return bool(is_global or (-180 <= longitude.min() <= longitude.max() < -30))


def doubt_of_degrees(names: list[object], sites: Floats) -> str:
    """Return a finding if a plane distorts the sites badly, and they seem to be degrees."""
    is_swapped = _says(_LATITUDE, names[0]) and _says(_LONGITUDE, names[1])
    is_named = is_swapped or (_says(_LONGITUDE, names[0]) and _says(_LATITUDE, names[1]))
    longitude, latitude = sites.T[::-1] if is_swapped else sites.T
    farthest = np.abs(latitude).max()
    if np.abs(longitude).max() > 360 or farthest > 90:
        return ""
    if np.hypot(*np.ptp(sites, axis=0)) < _WIDE or (
        farthest < _STRETCHED and np.ptp(longitude) < 180
    ):
        return ""
    if not (is_named or _look_like_degrees(longitude, latitude)):
        return ""
    return (
        "Its coordinates look like longitude and latitude over a wide area, but it is planar. At "
        f"latitude {farthest:.0f}, a degree east is {np.cos(np.radians(farthest)):.2f} of a degree "
        "north. Give longitude first with sphere=True, or project them; sphere=False says that "
        "they are planar."
    )
