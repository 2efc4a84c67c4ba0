"""Plain data as JSON and a list of numeric arrays, and back, without running any code.

Lists, text, whole numbers, finite floats, booleans and None are themselves. Any other value is an
object with one key, which names its type.
"""

import contextlib
import datetime
import decimal
import fractions
import math
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from filbert._arrays import as_objects
from filbert._extras import require
from filbert._zones import Zone, describe_zone, in_zone, times_in_format_1
from filbert.errors import InputError


def _times(values: NDArray[Any], zone: Zone) -> Any:
    return in_zone(pd.DatetimeIndex(values), zone).array


def _regular(index: Any, frequency: str) -> Any:
    # The meaning of a frequency may differ between versions of pandas, and no result rests on it.
    with contextlib.suppress(ValueError):
        index.freq = frequency
    return index


def _extension(items: list[Any], dtype: str) -> Any:
    # Format 1 also holds names of types that pandas cannot read, such as Arrow's decimals.
    try:
        return pd.array(items, dtype=cast(Any, dtype))
    except (TypeError, ValueError, NotImplementedError):
        return as_objects(items)


def _to_stream(array: Any) -> NDArray[np.uint8]:
    import pyarrow as pa

    table, sink = pa.table({"values": array.__arrow_array__()}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return np.frombuffer(sink.getvalue(), np.uint8)


def _from_stream(stream: NDArray[np.uint8]) -> Any:
    pa = require("pyarrow", "parquet", "A saved Arrow column")
    column = pa.ipc.open_stream(stream.tobytes()).read_all()[0]
    column.validate(full=True)
    return pd.arrays.ArrowExtensionArray(column)


def _objects(items: list[Any], shape: list[int]) -> NDArray[Any]:
    return as_objects(items).reshape(shape)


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
    "time": datetime.time.fromisoformat,
    "fraction": fractions.Fraction,
    "complex": complex,
    "uuid": uuid.UUID,
    "missing": lambda: pd.NA,
    "element": lambda values: values[0],
    "objects": _objects,
    "sparse": _sparse,
    "times": _times,
    "timestamps": times_in_format_1,
    "instant": lambda value, zone: in_zone(pd.Timestamp(value), zone),
    "duration": pd.Timedelta,
    "timedelta": datetime.timedelta,
    "regular": _regular,
    "arrow": _from_stream,
    "sparse column": lambda values, fill: pd.arrays.SparseArray(values, fill_value=fill),
    "periods": lambda ordinals, unit: pd.PeriodIndex.from_ordinals(ordinals, freq=unit),
    "intervals": pd.IntervalIndex.from_arrays,
    "categorical": pd.Categorical.from_codes,
    "extension": _extension,
    "range": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    "index": lambda values, name: pd.Index(
        values, dtype=values.dtype, name=name, tupleize_cols=False
    ),
    "multiindex": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "series": lambda values, index, name: pd.Series(values, index, values.dtype, name),
    "table": _table,
}


_SCALARS = (
    *(type(None), str, int, float, complex, bytes, decimal.Decimal, fractions.Fraction, uuid.UUID),
    *(datetime.date, datetime.time, datetime.timedelta, np.generic),
    *(pd.Period, pd.Interval, type(pd.NA)),
)
_NULLABLE = pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray


def storable_label(label: Any) -> Any:
    """Return a label as it can be saved. Any other object is its text, as it is in a model."""
    if isinstance(label, tuple):
        return tuple(map(storable_label, label))
    return label if isinstance(label, _SCALARS) else str(label)


def _column(values: "pd.Series[Any] | pd.Index[Any]") -> Any:
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def _split_labelled(value: Any) -> tuple[str, Sequence[Any]] | None:
    match value:
        case pd.DataFrame():
            return "table", [value.index, value.columns, [_column(c) for _, c in value.items()]]
        case pd.Series():
            return "series", [_column(value), value.index, storable_label(value.name)]
        case pd.MultiIndex():
            names = list(map(storable_label, value.names))
            return "multiindex", [list(value.levels), list(value.codes), names]
        case pd.RangeIndex():
            return "range", [value.start, value.stop, value.step, storable_label(value.name)]
        case pd.DatetimeIndex() | pd.TimedeltaIndex() if value.freq is not None:
            return "regular", [cast(Any, type(value))(value, freq=None), value.freqstr]
        case pd.Index():
            return "index", [_column(value), storable_label(value.name)]
    return None


def _split_pandas_array(value: Any) -> tuple[str, Sequence[Any]]:
    match value:
        case pd.Categorical():
            return "categorical", [value.codes, value.categories, value.ordered]
        case pd.arrays.DatetimeArray():
            return "times", [value.to_numpy(f"datetime64[{value.unit}]"), describe_zone(value.tz)]
        case pd.arrays.PeriodArray():
            return "periods", [np.asarray(value.view("int64")), value.freqstr]
        case pd.arrays.IntervalArray():
            return "intervals", [value.left, value.right, value.closed]
    if isinstance(value.dtype, pd.SparseDtype):
        return "sparse column", [np.asarray(value), value.fill_value]
    if isinstance(value.dtype, pd.ArrowDtype):
        return "arrow", [_to_stream(value)]
    if isinstance(value.dtype, pd.StringDtype):
        name = str(value.dtype)
        in_python = name == "string" and value.dtype.storage == "python"
        return "extension", [list(value), "string[python]" if in_python else name]
    if isinstance(value, _NULLABLE):
        return "extension", [list(value), str(value.dtype)]
    return _split(as_objects(value))


def _split_time(value: Any) -> tuple[str, Sequence[Any]] | None:
    match value:
        case datetime.datetime():
            return "instant", [pd.Timestamp(value).to_datetime64(), describe_zone(value.tzinfo)]
        case pd.Timedelta():
            return "duration", [value.to_timedelta64()]
        case datetime.timedelta():
            return "timedelta", [value.days, value.seconds, value.microseconds]
        case datetime.date():
            return "date", [value.isoformat()]
        case datetime.time():
            return "time", [value.isoformat()]
        case np.datetime64() | np.timedelta64():
            return "element", [np.array([value])]
        case pd.Period() | pd.Interval():
            return "element", [pd.Index([value])]
    return None


def _split(value: Any) -> tuple[str, Sequence[Any]]:
    if parts := _split_labelled(value) or _split_time(value):
        return parts
    match value:
        case pd.api.extensions.ExtensionArray():
            return _split_pandas_array(value)
        case pd.api.typing.NAType():
            return "missing", []
        case complex():
            return "complex", [value.real, value.imag]
        case fractions.Fraction():
            return "fraction", [value.numerator, value.denominator]
        case uuid.UUID():
            return "uuid", [value.hex]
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
        case np.ndarray():
            return "objects", [list(map(storable_label, value.ravel().tolist())), list(value.shape)]
        case sp.sparray() | sp.spmatrix():
            matrix = cast(Any, value).tocsr()
            return "sparse", [matrix.data, matrix.indices, matrix.indptr, list(matrix.shape)]
    raise InputError(
        f"{value!r}, of type {type(value).__name__}, cannot be saved. Use text, numbers or dates."
    )


def encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """Return `value` as JSON data, and append the numeric arrays in it to `arrays`."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = float(value) if value.dtype.kind == "f" else value.item()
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
