"""One column from any table library, as plain numbers or as coded labels."""

import decimal
import sys
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._labels import Factor, listing, number_integers, sorted_order, spell
from filbert.errors import InputError

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def library_of(value: object) -> str:
    """Name the package that defines a value's type, without importing anything."""
    return type(value).__module__.partition(".")[0]


def as_array(values: Any, what: str) -> Any:
    """Return a one-dimensional NumPy or pandas array, which may share the caller's memory."""
    if isinstance(values, pd.MultiIndex):
        values = values.to_flat_index()
    if isinstance(values, pd.Series | pd.Index):
        return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return values
    if library_of(values) == "polars" and hasattr(values, "dtype"):
        return _from_polars(values)
    if library_of(values) == "pyarrow" and hasattr(values, "type"):
        exact = {sys.modules["pyarrow"].int64(): pd.Int64Dtype()}
        return as_array(values.to_pandas(types_mapper=exact.get, date_as_object=False), what)
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload]
    if hasattr(values, "toarray"):  # a sparse row or column, such as one gene's counts
        if values.ndim > 1 and min(values.shape) > 1:
            raise InputError(f"{what} must have one dimension, not the shape {values.shape}.")
        return values.toarray().reshape(-1)
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        if array.ndim == 1 or array.shape[1:] == (1,):
            return array.reshape(-1)
        raise InputError(f"{what} must have one dimension, not the shape {array.shape}.")
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__iter__"):
        raise InputError(f"{what} must be a sequence of values, not {type(values).__name__}.")
    # Through objects, since NumPy would turn [1, "a"] into text and tuples into rows.
    return np.fromiter(values, dtype=object)


def _from_polars(series: Any) -> Any:
    polars = sys.modules["polars"]
    if series.dtype in (polars.String, polars.Categorical):
        text = series.cast(polars.String)
        series, ordered = text.cast(polars.Enum(text.drop_nulls().unique().sort())), False
    elif series.dtype == polars.Enum:
        ordered = True
    elif str(series.dtype) in ("Int128", "UInt128"):
        return np.array(series.to_list(), dtype=object)
    elif series.dtype.is_integer() and series.has_nulls():
        return pd.arrays.IntegerArray(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    elif getattr(series.dtype, "time_zone", None):
        return (
            pd.DatetimeIndex(series.to_numpy(), tz="UTC").tz_convert(series.dtype.time_zone).array
        )
    else:
        return series.to_numpy()
    codes = series.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, series.dtype.categories.to_list(), ordered=ordered)


@dataclass(frozen=True)
class Column:
    """A private copy of a column.

    Without `levels`, `values` are numbers or booleans and NaN is missing. With them, `values` are
    positions in `levels` and -1 is missing.
    """

    what: str  # for messages: "column 'x'", or "exposure" for an array
    values: NDArray[Any]
    levels: pd.Index | None = None
    ordered: bool = False
    index: pd.Index | None = None  # the rows' names in messages; by default their positions

    @classmethod
    def read(cls, values: Any, what: str, index: pd.Index | None = None) -> "Column":
        """Copy any kind of sequence. Numbers stay numbers however they are stored."""
        array = as_array(values, what)
        if isinstance(array, np.ndarray) and array.dtype.kind in "iubf":
            return cls(what, array.astype(array.dtype.newbyteorder("=")), index=index)
        if array.dtype.kind == "c":
            raise InputError(f"{what} holds complex numbers.")
        if isinstance(array, pd.Categorical):
            codes = array.codes.astype(np.int32)
            return cls(what, codes, spell(array.categories), bool(array.ordered), index)
        if array.dtype.kind in "iubf" or (array.dtype == object and _holds_numbers(array)):
            return cls(what, _plain_numbers(array), index=index)
        try:
            found, distinct = pd.factorize(array)
        except (TypeError, NotImplementedError) as error:
            raise InputError(f"{what} must hold numbers, text or dates: {error}.") from None
        levels = spell(pd.Index(distinct, tupleize_cols=False))
        if not levels.is_unique:  # such as a date and the same day's midnight
            found = np.append(levels.factorize()[0], -1)[found]
            levels = levels.unique()
        order = sorted_order(levels)
        rank = np.full(len(order) + 1, -1, dtype=np.int32)
        rank[order] = np.arange(len(order))
        return cls(what, rank[found], levels[order], index=index)

    def __len__(self) -> int:
        return len(self.values)

    def missing(self) -> Mask:
        """Mark the rows without a value."""
        return np.isnan(self.values) if self.levels is None else self.values < 0

    def refuse(self, rows: Mask, problem: str, advice: str = "") -> None:
        """Raise "<what> <problem> in rows ...", if any row is marked."""
        if rows.any():
            raise InputError(f"{self.what} {problem} in {self.name_rows(rows)}. {advice}".strip())

    def name_rows(self, rows: Mask) -> str:
        """Name the first few of the marked rows: "rows 3, 7"."""
        where = np.flatnonzero(rows)
        names = listing(where if self.index is None else self.index[where])
        return f"rows {names}" if len(where) > 1 else f"row {names}"

    def _refuse_missing(self) -> None:
        self.refuse(self.missing(), "is missing", "Fill in the values, or leave those rows out.")

    def numbers(self, *, missing: bool = False) -> Floats:
        """Return finite numbers, with NaN for missing ones if those are allowed. Do not write."""
        if self.levels is None:
            values = self.values.astype(np.float64, copy=False)
        elif self.levels.dtype.kind in "iubf" or self.levels.empty:
            values = np.append(self.levels.to_numpy(dtype=np.float64), np.nan)[self.values]
        else:
            raise InputError(f"{self.what} must hold numbers, but has {listing(self.levels)}.")
        if not np.isfinite(values).all():
            self.refuse(np.isinf(values), "is infinite", "Correct or leave out those rows.")
            if not missing:
                self._refuse_missing()
        return values

    def events(self, *, missing: bool = False, advice: str = "") -> Floats:
        """Return a binary outcome as 0 and 1; any other coding gets an error that says how to."""
        present = self.values[~self.missing()]
        if self.levels is None:
            rounded = _core.round_counts(self.values)
            if ((rounded == 0) | (rounded == 1) | self.missing()).all():
                return replace(self, values=rounded).numbers(missing=missing)
        found = (
            spell(np.unique(present)) if self.levels is None else self.levels[np.unique(present)]
        )
        if found.isin([0, 1]).all() or found.dtype == bool:
            return self.numbers(missing=missing)
        raise InputError(
            f"{self.what} must be 0 and 1, or False and True, but has {listing(found)}. Name the "
            f"event with a comparison, such as `== {listing(found[-1:])}`. {advice}".strip()
        )

    def factor(self, name: str | None = None) -> Factor:
        """Return the rows' labels, none of which may be missing. `name` names their Index."""
        if self.levels is not None:
            self._refuse_missing()
            codes, used = number_integers(self.values)
            labels = self.levels[used]
        elif self.values.dtype.kind in "iu":
            codes, distinct = number_integers(self.values)
            labels = spell(distinct)
        else:
            self.numbers()
            found, distinct = pd.factorize(self.values, sort=True)
            codes, labels = found.astype(np.int32), spell(distinct)
        labels.name = name
        return Factor(self.what, codes, labels, self.levels if self.ordered else None)


def _holds_numbers(objects: NDArray[Any]) -> bool:
    kind = pd.api.types.infer_dtype(objects, skipna=True)
    if kind == "integer" and np.abs(objects[~pd.isna(objects)]).max() >= 2**63:
        return False  # identifiers, which floats would merge
    if kind in ("mixed", "mixed-integer"):
        numeric = int | float | np.number | np.bool_ | decimal.Decimal
        return all(isinstance(value, numeric) for value in objects[~pd.isna(objects)])
    return kind in ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def _plain_numbers(array: Any) -> NDArray[Any]:
    """Unwrap objects or nullable numbers, keeping integers exact where none is missing."""
    absent = np.asarray(pd.isna(array))
    present = np.asarray(array[~absent])
    if present.dtype == object:
        present = np.array(present.tolist())
    if present.dtype != object and not absent.any():
        return present
    values = np.full(len(array), np.nan)
    values[~absent] = present
    return values


def as_labels(values: Any, what: str) -> pd.Index:
    """Return a user's list of distinct labels, such as a graph's nodes, in their own order."""
    factor = Column.read(values, what).factor()
    if len(factor.labels) < len(factor.codes):
        repeated = factor.labels[np.bincount(factor.codes) > 1]
        raise InputError(f"{what} must be distinct, but repeats {listing(repeated)}.")
    return factor.labels[factor.codes]
