"""Plain data as JSON and a list of numeric arrays, and back, without running any code.

Lists, text, whole numbers, finite floats, booleans and None are themselves. Any other value is an
object with one key, which names its type.
"""

import datetime
import decimal
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from filbert.errors import InputError


def _timestamps(values: NDArray[Any], zone: str | None) -> pd.DatetimeIndex:
    times = pd.DatetimeIndex(values)
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def _objects(items: list[Any], shape: list[int]) -> NDArray[Any]:
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _sparse(values: Any, indices: Any, starts: Any, shape: list[int]) -> Any:
    matrix = sp.csr_array((values, indices, starts), shape=(shape[0], shape[1]))
    matrix.check_format()
    return matrix


def _table(index: Any, names: Any, columns: list[Any]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)), index=index).set_axis(names, axis=1)


# Each type's constructor, which takes the parts that `_split` gives.
_JOIN: dict[str, Callable[..., Any]] = {
    "float": float,
    "tuple": lambda *items: items,
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "bytes": bytes.fromhex,
    "decimal": decimal.Decimal,
    "date": datetime.date.fromisoformat,
    "missing": lambda: pd.NA,
    "element": lambda values: values[0],
    "objects": _objects,
    "sparse": _sparse,
    "timestamps": _timestamps,
    "periods": lambda ordinals, unit: pd.PeriodIndex.from_ordinals(ordinals, freq=unit),
    "intervals": pd.IntervalIndex.from_arrays,
    "categorical": pd.Categorical.from_codes,
    "extension": lambda items, dtype: pd.array(items, dtype=dtype),
    "range": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    "index": lambda values, name: pd.Index(
        values, dtype=values.dtype, name=name, tupleize_cols=False
    ),
    "multiindex": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "series": lambda values, index, name: pd.Series(values, index, values.dtype, name),
    "table": _table,
}


def _column(values: "pd.Series[Any] | pd.Index[Any]") -> Any:
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def _split_pandas(value: Any) -> tuple[str, Sequence[Any]] | None:
    match value:
        case pd.DataFrame():
            return "table", [value.index, value.columns, [_column(c) for _, c in value.items()]]
        case pd.Series():
            return "series", [_column(value), value.index, value.name]
        case pd.MultiIndex():
            return "multiindex", [list(value.levels), list(value.codes), list(value.names)]
        case pd.RangeIndex():
            return "range", [value.start, value.stop, value.step, value.name]
        case pd.Index():
            return "index", [_column(value), value.name]
        case pd.Categorical():
            return "categorical", [value.codes, value.categories, value.ordered]
        case pd.arrays.DatetimeArray():
            zone = None if value.tz is None else str(value.tz)
            return "timestamps", [value.to_numpy(f"datetime64[{value.unit}]"), zone]
        case pd.arrays.PeriodArray():
            return "periods", [np.asarray(value.view("int64")), value.freqstr]
        case pd.arrays.IntervalArray():
            return "intervals", [value.left, value.right, value.closed]
        case pd.api.extensions.ExtensionArray():
            return "extension", [list(value), str(value.dtype)]
        case datetime.datetime() | datetime.timedelta() | pd.Period() | pd.Interval():
            return "element", [pd.Index([value])]
    return ("missing", []) if value is pd.NA else None


def _split(value: Any) -> tuple[str, Sequence[Any]]:
    if parts := _split_pandas(value):
        return parts
    match value:
        case float():
            return "float", [repr(value)]
        case tuple():
            return "tuple", value
        case Mapping():
            return "dict", [list(value), list(value.values())]
        case bytes():
            return "bytes", [value.hex()]
        case decimal.Decimal():
            return "decimal", [str(value)]
        case datetime.date():
            return "date", [value.isoformat()]
        case np.datetime64() | np.timedelta64():
            return "element", [np.array([value])]
        case np.ndarray():
            return "objects", [value.ravel().tolist(), list(value.shape)]
        case sp.sparray() | sp.spmatrix():
            matrix = cast(Any, value).tocsr()
            return "sparse", [matrix.data, matrix.indices, matrix.indptr, list(matrix.shape)]
    raise InputError(
        f"{value!r}, of type {type(value).__name__}, cannot be saved. Use text, numbers or dates."
    )


def encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """Return `value` as JSON data, and append the numeric arrays in it to `arrays`."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufmM":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    name, parts = _split(value)
    return {name: [encode(part, arrays) for part in parts]}


def decode(data: Any, array: Callable[[int], NDArray[Any]]) -> Any:
    """Undo `encode`. `array` gives each array by its position."""
    if isinstance(data, list):
        return [decode(item, array) for item in data]
    if not isinstance(data, dict):
        return data
    ((name, parts),) = data.items()
    return array(parts) if name == "array" else _JOIN[name](*decode(parts, array))
