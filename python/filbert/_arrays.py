"""Sequences from any table library, as the few kinds of NumPy and pandas array that Filbert reads.

Those are NumPy's own, and pandas' categories, nullable numbers, text, times, periods and intervals.
"""

import sys
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert.errors import InputError


def library_of(value: object) -> str:
    """Name the package that defines a value's type, without importing anything."""
    return type(value).__module__.partition(".")[0]


def as_objects(values: Any) -> NDArray[np.object_]:
    """Return items as they are. NumPy would turn [1, "a"] into text, and tuples into rows."""
    return np.fromiter(values, dtype=object)


def as_array(values: Any, what: str) -> Any:
    """Return a one-dimensional NumPy or pandas array, which may share the caller's memory."""
    if isinstance(values, pd.MultiIndex):
        values = values.to_flat_index()
    if isinstance(values, pd.Series | pd.Index):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if type(values) is np.ndarray:  # the usual case, ahead of the slower tests
        return _from_numpy(values, what)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return _from_pandas(values, what)
    if library_of(values) == "polars" and hasattr(values, "dtype"):
        return _from_polars(values, what)
    if library_of(values) == "pyarrow" and hasattr(values, "null_count"):
        return _from_arrow(values, what)
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    if isinstance(values, np.ma.MaskedArray):
        hole: Any = np.array("NaT", values.dtype) if values.dtype.kind in "mM" else None
        values = np.where(np.ma.getmaskarray(values), hole, values.data)
    if hasattr(values, "toarray"):  # a sparse row or column, such as one gene's counts
        if values.ndim > 1 and min(values.shape) > 1:
            raise InputError(f"{what} must have one dimension, not the shape {values.shape}.")
        return values.toarray().reshape(-1)
    if hasattr(values, "__array__"):
        return _from_numpy(np.asarray(values), what)
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__iter__"):
        raise InputError(f"{what} must be a sequence of values, not {type(values).__name__}.")
    return as_objects(values)


def _nested(what: str, kind: object) -> InputError:
    return InputError(
        f"{what} must hold numbers, text or dates, but each row has several values ({kind}). "
        "Give each part a column of its own."
    )


def _from_numpy(array: NDArray[Any], what: str) -> Any:
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise InputError(f"{what} must have one dimension, not the shape {array.shape}.")
    if array.dtype.names:
        raise _nested(what, array.dtype)
    array = array.reshape(-1)
    if array.dtype.kind in "mM":  # pandas has only the units from seconds down
        return pd.Index(array.astype(array.dtype.newbyteorder("="), copy=False)).to_numpy()
    return array.astype(object) if array.dtype.kind in "TV" else array


def _from_pandas(array: Any, what: str) -> Any:
    if isinstance(array.dtype, pd.ArrowDtype):
        plain = _from_arrow(array.__arrow_array__(), what)
        if isinstance(plain, pd.Categorical) and not plain.ordered:  # pandas sorts it by value
            return plain.reorder_categories(plain.categories.sort_values())
        return plain
    if isinstance(array, pd.Categorical):
        labels = array.categories
        if isinstance(labels.dtype, pd.ArrowDtype):
            return _category(array.codes, as_array(labels, what), ordered=bool(array.ordered))
        return array
    if isinstance(array, pd.arrays.SparseArray):
        return np.asarray(array)
    return array.to_numpy() if type(array) is pd.arrays.NumpyExtensionArray else array


def _category(codes: NDArray[Any], labels: Any, *, ordered: bool) -> Any:
    """Make a category from labels that may repeat or be missing, as Arrow's may."""
    places, distinct = pd.factorize(labels)
    categories = pd.Index(distinct, tupleize_cols=False)
    return pd.Categorical.from_codes(np.append(places, -1)[codes], categories, ordered=ordered)


def _from_arrow(values: Any, what: str) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = values.type
    if isinstance(values, pa.Array):
        values = pa.chunked_array([values])
    if pa.types.is_run_end_encoded(kind):
        return _from_arrow(pc.run_end_decode(values), what)
    if pa.types.is_dictionary(kind):
        # Every chunk has labels of its own, which are laid end to end.
        parts = values.chunks or [pa.array([], kind)]
        starts = np.cumsum([0, *(len(part.dictionary) for part in parts)]).tolist()
        codes = [
            pc.add(part.indices.cast(pa.int64()), start).fill_null(-1).to_numpy()
            for part, start in zip(parts, starts, strict=False)
        ]
        labels = _from_arrow(pa.chunked_array([part.dictionary for part in parts]), what)
        return _category(np.concatenate(codes), labels, ordered=kind.ordered)
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_union(kind):
        if getattr(kind, "extension_name", "").startswith("pandas."):
            return values.to_pandas().array
        return as_objects(values.to_pylist())
    if pa.types.is_nested(kind):
        raise _nested(what, kind)
    if pa.types.is_interval(kind):
        raise InputError(f"{what} holds calendar intervals, of no fixed length. Use a duration.")
    if pa.types.is_time(kind):
        nanoseconds = values.cast(pa.time64("ns")).cast(pa.int64())
        return _from_arrow(nanoseconds.cast(pa.duration("ns")), what)
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return as_array(values.to_pandas(types_mapper=exact.get, date_as_object=False), what)


def _from_polars(series: Any, what: str) -> Any:
    polars, kind = sys.modules["polars"], series.dtype
    if kind in (polars.String, polars.Categorical):
        text = series.cast(polars.String)
        series = text.cast(polars.Enum(text.drop_nulls().unique().sort()))
    if series.dtype == polars.Enum:
        codes = series.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
        labels = series.dtype.categories.to_list()
        return pd.Categorical.from_codes(codes, labels, ordered=kind == polars.Enum)
    if kind.is_nested():
        raise _nested(what, kind)
    if str(kind) in ("Int128", "UInt128", "Null"):
        return as_objects(series.to_list())
    if kind.is_integer() and series.has_nulls():
        return pd.arrays.IntegerArray(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if kind == polars.Time:
        return series.to_physical().cast(polars.Duration("ns")).to_numpy()
    if getattr(kind, "time_zone", None):
        return pd.DatetimeIndex(series.to_numpy(), tz="UTC").tz_convert(kind.time_zone).array
    return _from_numpy(series.to_numpy(), what)
