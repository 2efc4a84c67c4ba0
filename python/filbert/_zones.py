"""Time zones as plain data, whichever library made them."""

import datetime
from typing import Any

import dateutil.tz
import pandas as pd

from filbert._arrays import library_of
from filbert.errors import InputError

# A name that pandas knows, or a fixed offset: its seconds, its name and its library.
Zone = str | list[Any] | None


def describe_zone(zone: datetime.tzinfo | None) -> Zone:
    """Return what `in_zone` needs to find a zone again."""
    if zone is None:
        return None
    if filename := getattr(zone, "_filename", None):
        return f"dateutil/{filename.rpartition('zoneinfo/')[2]}"
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, pytz
        return str(name)
    if str(zone) == "tzlocal()":
        return str(zone)
    if (offset := zone.utcoffset(None)) is None:
        raise InputError(f"The time zone {zone!r} has no name to save. Use tz_convert first.")
    return [offset.total_seconds(), zone.tzname(None), library_of(zone)]


def _fixed_zone(seconds: float, name: str | None, library: str) -> Any:
    offset = datetime.timedelta(seconds=seconds)
    unnamed = datetime.timezone(offset)
    if name == unnamed.tzname(None):
        return unnamed
    if library == "dateutil":
        return dateutil.tz.tzoffset(name, offset)
    return unnamed if name is None else datetime.timezone(offset, name)


def in_zone(instants: Any, zone: Zone) -> Any:
    """Return a Timestamp or a DatetimeIndex that is in UTC, without saying so, in its zone."""
    if zone is None:
        return instants
    found = zone if isinstance(zone, str) else _fixed_zone(*zone)
    return instants.tz_localize("UTC").tz_convert(found)


def times_in_format_1(values: Any, zone: str | None) -> Any:
    """Format 1 kept only a zone's text. If that names none, as "PDT", UTC keeps the instants."""
    try:
        return in_zone(pd.DatetimeIndex(values), zone)
    except (LookupError, ValueError):
        return in_zone(pd.DatetimeIndex(values), "UTC")
