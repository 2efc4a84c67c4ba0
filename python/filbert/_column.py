"""One column from any table library, as plain numbers or as coded labels."""

import decimal
import math
import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._arrays import as_array
from filbert._labels import Factor, listing, number_integers, sorted_order, spell
from filbert.errors import InputError

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_HUGE = 2**63  # NumPy has no signed integer for this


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
    huge: bool = False  # the levels are whole numbers that floats would merge, not a category

    @classmethod
    def read(cls, values: Any, what: str, index: pd.Index | None = None) -> "Column":
        """Copy any kind of sequence. Numbers stay numbers however they are stored."""
        array = as_array(values, what)
        if isinstance(array, np.ndarray) and array.dtype.kind in "iubf":
            return cls(what, array.astype(array.dtype.newbyteorder("=")), index=index)
        if array.dtype.kind == "c":
            raise InputError(f"{what} holds complex numbers.")
        if isinstance(array, pd.Categorical):
            codes, levels = _respelt(array.codes, array.categories)
            return cls(what, codes, levels, bool(array.ordered), index)
        if array.dtype.kind in "iubf" or (array.dtype == object and _holds_numbers(array)):
            return cls(what, _plain_numbers(array), index=index)
        try:
            found, distinct = pd.factorize(array)
        except (TypeError, NotImplementedError) as error:
            raise InputError(f"{what} must hold numbers, text or dates: {error}.") from None
        found, levels = _respelt(found, pd.Index(distinct, tupleize_cols=False))
        if levels.inferred_type == "complex":
            raise InputError(f"{what} holds complex numbers.")
        order = sorted_order(levels)
        rank = np.full(len(order) + 1, -1, dtype=np.int32)
        rank[order] = np.arange(len(order))
        return cls(
            what, rank[found], levels[order], index=index, huge=levels.inferred_type == "integer"
        )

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
        elif self.levels.dtype.kind in "iubf" or self.levels.empty or self.huge:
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


def _respelt(codes: NDArray[Any], labels: pd.Index) -> tuple[NDArray[np.int32], pd.Index]:
    """Spell labels, and join those that then agree, such as a date and the same day's midnight."""
    levels = spell(labels)
    if not levels.is_unique:
        codes, levels = np.append(levels.factorize()[0], -1)[codes], levels.unique()
    return codes.astype(np.int32), levels


def _holds_numbers(objects: NDArray[Any]) -> bool:
    kind = pd.api.types.infer_dtype(objects, skipna=True)
    if kind in ("floating", "mixed-integer-float", "boolean", "empty"):
        return True
    if kind not in ("integer", "decimal", "mixed", "mixed-integer"):
        return False
    present = objects[~pd.isna(objects)]
    if kind.startswith("mixed"):
        numeric = numbers.Real | np.bool_ | decimal.Decimal
        return all(isinstance(v, numeric) and not isinstance(v, np.timedelta64) for v in present)
    huge = len(present) and (present.max() >= _HUGE or present.min() <= -_HUGE)
    return not (huge and _all_whole(present))


def _all_whole(objects: NDArray[Any]) -> bool:
    return all(math.isfinite(value) and value == int(value) for value in objects)


def _plain_numbers(array: Any) -> NDArray[Any]:
    """Unwrap objects or nullable numbers, keeping integers exact where none is missing."""
    absent = np.asarray(pd.isna(array))
    present = np.asarray(array[~absent])
    if present.dtype == object:
        present = np.array(present.tolist())
    if present.dtype == object:  # decimals or fractions
        exact = _all_whole(present) and np.abs(present).max() < _HUGE
        present = present.astype(np.int64 if exact else np.float64)
    if not absent.any():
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
