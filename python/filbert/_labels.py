"""Labels of groups, nodes and times: what makes two of them equal, and how rows find theirs.

Every collection of labels is a pandas Index in one spelling: `3`, `3.0` and `np.int32(3)` are the
integer 3, a date is a Timestamp, a time of day is a Timedelta, and text is never read as a number.
An object that a file could not hold, such as a member of an Enum, is its text.
"""

import datetime
import decimal
import math
import numbers
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert.errors import InputError

Codes = NDArray[np.int32]

SHOWN = 5

_KEPT = bytes | complex | uuid.UUID | pd.Period | pd.Interval


def listing(items: Iterable[Any], count: int | None = None) -> str:
    """Quote the first few of `count` items (by default, all of a sized collection)."""
    if count is None:
        count = len(items)  # type: ignore[arg-type]
    shown = [_quote(item) for item in islice(items, SHOWN)]
    return ", ".join(shown) + (f" and {count - len(shown):,} more" if count > len(shown) else "")


def _quote(item: Any) -> str:
    if isinstance(item, pd.Timestamp | pd.Timedelta | pd.Period):
        return str(item)
    return repr(item.item() if isinstance(item, np.generic) else item)


def _spell(label: Any) -> Any:
    if isinstance(label, str):
        return str.__str__(label)  # the value, if it is a member of an Enum
    if isinstance(label, bool | np.bool_):
        return bool(label)
    if isinstance(label, datetime.date | np.datetime64):
        return pd.Timestamp(label)
    if isinstance(label, datetime.timedelta | np.timedelta64):
        return pd.Timedelta(label)
    if isinstance(label, datetime.time) and label.tzinfo is None:
        day = datetime.date.min
        return pd.Timedelta(datetime.datetime.combine(day, label) - datetime.datetime.min)
    if isinstance(label, numbers.Real | decimal.Decimal):
        if math.isfinite(label) and label == (whole := int(cast(float, label))):
            return whole
        return float(str(label) if isinstance(label, np.float32 | np.float16) else label)
    if isinstance(label, tuple):
        return tuple(map(_spell, label))
    return label if isinstance(label, _KEPT) or pd.isna(label) is True else str(label)


def spell(values: Any) -> pd.Index:
    """Return an array or list of labels, none of them missing, in their one spelling."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iubf":
        if values.dtype.kind == "f":
            # The float32 nearest to 0.1 is meant as 0.1.
            values = (values if values.itemsize >= 8 else values.astype(str)).astype(np.float64)
            if np.all((values == np.rint(values)) & (np.abs(values) < 2.0**63)):
                values = values.astype(np.int64)
        elif values.dtype.kind != "b" and values.dtype != np.uint64:
            values = values.astype(np.int64)
        return cast(pd.Index, pd.Index(values))
    if getattr(values, "dtype", np.dtype(object)).kind in "iubf":
        return spell(np.asarray(values))
    if isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex):
        return values
    spelt: list[Any] = [
        label if type(label) is str else _spell(label) for label in _elements(values)
    ]
    if spelt and all(isinstance(label, tuple) and len(label) == len(spelt[0]) for label in spelt):
        return pd.MultiIndex.from_tuples(spelt)
    labels: pd.Index = pd.Index(spelt, tupleize_cols=False)
    if labels.dtype == object and spelt and all(isinstance(t, pd.Timestamp) for t in spelt):
        return _one_clock(labels)
    return labels


def _one_clock(times: pd.Index) -> pd.Index:
    """Join times that pandas leaves as objects: those of several zones, or of distant years."""
    zoned = {time.tz is not None for time in times}
    if len(zoned) > 1:
        return times
    joined = pd.DatetimeIndex(np.array([time.to_datetime64() for time in times]))
    return joined.tz_localize("UTC") if zoned.pop() else joined


def _elements(values: Any) -> Iterable[Any]:
    """Iterate over an array's elements without pandas' slow path for Arrow text."""
    return np.asarray(values, dtype=object) if hasattr(values, "dtype") else values


def sorted_order(labels: pd.Index) -> NDArray[np.intp]:
    """Return the order of labels. Where kinds are mixed, each kind is sorted on its own."""
    try:
        return labels.argsort()
    except TypeError:
        keys = [(type(label).__name__, str(label)) for label in labels]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)


def locate(labels: pd.Index, known: pd.Index) -> Codes:
    """Return the position of each label among distinct `known` ones, or -1."""
    kinds = {labels.dtype.kind, known.dtype.kind}
    if (len(kinds) > 1 and not kinds <= set("iuf")) or labels.nlevels != known.nlevels:
        # pandas would read text as a date here, and would not match True with 1.
        position = {label: k for k, label in enumerate(known)}
        return np.array([position.get(label, -1) for label in labels], dtype=np.int32)
    return known.get_indexer(labels).astype(np.int32)


def _loosely(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_loosely, label))
    text = str(label).strip().casefold().removesuffix(" 00:00:00")
    try:
        return float(text)
    except ValueError:
        return text


def respelling(strangers: pd.Index, known: pd.Index) -> tuple[Any, Any] | None:
    """Find a label that is unknown only through its spelling, and the known spelling."""
    suspects = {_loosely(label): label for label in strangers[:1000].tolist()}
    pairs = ((suspects.get(_loosely(label)), label) for label in known.tolist())
    return next((pair for pair in pairs if pair[0] is not None), None)


@dataclass(frozen=True)
class Factor:
    """A label for each row, as a position among the distinct labels that occur.

    Labels are sorted, or in the order of a category. `categories` is set for an ordered category,
    and includes those of its labels that no row has.
    """

    what: str  # for messages: "column 'site'"
    codes: Codes
    labels: pd.Index
    categories: pd.Index | None = None

    def match(self, known: pd.Index, owner: str, advice: str = "") -> Codes:
        """Return each row's position in `known`, which belongs to `owner` ("the graph")."""
        positions = locate(self.labels, known)
        strangers = self.labels[positions < 0]
        if len(strangers):
            self._refuse_respelling(strangers, known, owner)
            raise InputError(
                f"{self.what} has {listing(strangers)}, which {owner} does not have "
                f"(it has {listing(known)}). {advice}".strip()
            )
        return positions[self.codes]

    def extend(self, known: pd.Index) -> tuple[Codes, pd.Index]:
        """Return each row's position in `known` followed by the new labels, and those labels."""
        positions = locate(self.labels, known)
        new = positions < 0
        if new.any():
            if new.all() and self.labels.dtype != known.dtype:
                self._refuse_respelling(self.labels, known, "the fitted data")
            positions[new] = len(known) + np.arange(new.sum())
        return positions[self.codes], self.labels[new]

    def _refuse_respelling(self, strangers: pd.Index, known: pd.Index, owner: str) -> None:
        if pair := respelling(strangers, known):
            raise InputError(
                f"{self.what} has {_quote(pair[0])} where {owner} has {_quote(pair[1])}. Labels "
                "must be spelt alike: give both as text, or both as numbers or dates."
            )


def number_integers(values: NDArray[Any]) -> tuple[Codes, NDArray[Any]]:
    """Return each integer's position among the sorted distinct ones, and those."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if high - low > 4 * len(values) + 1024 or high >= 2**63:
        codes, distinct = pd.factorize(values, sort=True)
        return codes.astype(np.int32), distinct
    shifted = values.astype(np.intp, copy=False) - low
    present = np.zeros(high - low + 1, dtype=bool)
    present[shifted] = True
    return (np.cumsum(present, dtype=np.int32) - 1)[shifted], np.flatnonzero(present) + low


def cross(factors: Sequence[Factor]) -> Factor:
    """Return the combinations that occur, labelled by tuples. One factor is returned as it is."""
    if len(factors) == 1:
        return factors[0]
    codes = factors[0].codes
    levels: list[Any] = [factor.labels for factor in factors]
    parts: list[Any] = [np.arange(len(levels[0]))]
    for factor in factors[1:]:
        size = len(factor.labels)
        codes, pairs = number_integers(codes.astype(np.int64) * size + factor.codes)
        parts = [*(part[pairs // size] for part in parts), pairs % size]
    labels = pd.MultiIndex(
        levels=levels,
        codes=parts,
        names=[factor.labels.name for factor in factors],
        verify_integrity=False,
    )
    return Factor(" with ".join(factor.what for factor in factors), codes, labels)
