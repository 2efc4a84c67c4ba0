"""A hash of what data say, which is the same however a version of pandas or SciPy stores them."""

import datetime
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from filbert._arrays import as_array
from filbert._encoding import encode, storable_label


def digest(values: Iterable[Any]) -> str:
    """Return a hash of plain data."""
    hashed = hashlib.sha256()
    for value in values:
        for piece in _pieces(value):
            hashed.update(piece)
    return hashed.hexdigest()


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        kind = value.dtype.kind
        yield f"{kind}{value.shape}".encode()
        yield value.astype("?" if kind == "b" else f"<{kind}8", copy=False).tobytes()
    elif (parts := _parts(value)) is None:
        yield _text(value).encode() + b","
    elif all(type(part) is str for part in parts):
        yield json.dumps(parts).encode()
    else:
        yield b"["
        for part in parts:
            yield from _pieces(part)
        yield b"]"


def _parts(value: Any) -> list[Any] | None:
    """Split a container, or return None for a single value."""
    match value:
        case list() | tuple():
            return list(value)
        case Mapping():
            return list(value.items())
        case pd.DataFrame():
            return [value.index, value.columns, *(column.array for _, column in value.items())]
        case pd.Series():
            return [value.index, value.array]
        case pd.MultiIndex():
            return [value.get_level_values(level) for level in range(value.nlevels)]
        case pd.Index():
            return _parts(value.array)
        case pd.Categorical():
            return [value.codes, value.categories, value.ordered]
        case np.ndarray() if value.ndim != 1:
            return [value.shape, value.ravel()]
        case np.ndarray() | pd.api.extensions.ExtensionArray():
            return _elements(value)
        case scipy.sparse.sparray() | scipy.sparse.spmatrix():
            matrix: Any = value
            matrix = matrix.tocsr()
            return [matrix.shape, matrix.data, matrix.indices, matrix.indptr]
    return None


def _elements(array: Any) -> list[Any]:
    if array.dtype.kind in "mM":
        array = as_array(array, "Times")
    if array.dtype.kind in "mM":
        times: Any = pd.Index(array)
        zoned = getattr(times, "tz", None) is not None
        clocks = [times.tz_convert(None), times.tz_localize(None)] if zoned else [times]
        return [part for clock in clocks for part in _seconds(clock.to_numpy())]
    if array.dtype.kind in "biuf" and not pd.isna(array).any():
        return [np.asarray(array)]
    holes = np.asarray(pd.isna(array)).tolist()
    items = np.asarray(array, dtype=object).tolist()
    return [None if hole else item for item, hole in zip(items, holes, strict=True)]


def _seconds(times: Any) -> list[Any]:
    """Split times into whole seconds and nanoseconds, since no one unit holds them all."""
    whole = times.astype(f"{times.dtype.kind}8[s]")
    return [times.dtype.kind, whole.view(np.int64), (times - whole).astype("m8[ns]").view(np.int64)]


def _text(value: Any) -> str:
    if value is pd.NaT:
        return "null"
    if isinstance(value, datetime.datetime | np.datetime64):
        return pd.Timestamp(value).isoformat()
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return pd.Timedelta(value).isoformat()
    if isinstance(value, pd.Period | pd.Interval):
        return str(value)
    return json.dumps(encode(storable_label(value), []))
