"""Times of every kind as numbers."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from filbert._column import Floats
from filbert._labels import Factor, listing, locate
from filbert._run import positive
from filbert.errors import InputError

_DAY = pd.Timedelta(days=1)


def as_length(value: Any, argument: str) -> float:
    """Read a positive length of time. A duration is counted in days, as dates are."""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        value = pd.Timedelta(value) / _DAY
    return positive(value, argument)


def _kind(labels: pd.Index) -> str | None:
    if isinstance(labels, pd.PeriodIndex):
        return f"periods of {labels.freqstr}"
    if isinstance(labels, pd.DatetimeIndex):
        return "dates" if labels.tz is None else "dates with a time zone"
    return {"i": "numbers", "u": "numbers", "f": "numbers", "m": "durations"}.get(labels.dtype.kind)


class Clock:
    """Measures times like the fitted ones: dates in days, and a category by its order."""

    def __init__(self, fitted: Factor) -> None:
        self.kind = _kind(fitted.labels)
        self._categories = fitted.categories
        if self.kind is None and self._categories is None:
            raise InputError(
                f"{fitted.what} must hold numbers, dates or an ordered category, but has "
                f"{listing(fitted.labels)}. Convert it with pd.to_numeric, pd.to_datetime or "
                "pd.Categorical(..., ordered=True)."
            )
        self._fitted: Any = fitted.labels

    def _checked(self, labels: pd.Index, what: str) -> Any:
        if len(labels) and _kind(labels) != self.kind:
            raise InputError(f"{what} must hold {self.kind}, but has {listing(labels)}.")
        return labels if len(labels) else self._fitted[:0]

    def _wall_time(self, dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
        return dates if dates.tz is None else dates.tz_convert(self._fitted.tz).tz_localize(None)

    def measure(self, labels: pd.Index, what: str) -> Floats:
        """Return each label's time. `what` names the labels in messages."""
        if self.kind is None:
            assert self._categories is not None
            places = locate(labels, self._categories)
            if (places < 0).any():
                raise InputError(
                    f"{what} has {listing(labels[places < 0])}, which the fitted category "
                    f"({listing(self._categories)}) does not place in time."
                )
            return places.astype(np.float64)
        times = self._checked(labels, what)
        if isinstance(times, pd.DatetimeIndex):
            origin = self._fitted.min()
            # A day on which the clocks change is still one day.
            if self._wall_time(self._fitted).is_normalized:
                times, origin = self._wall_time(times), origin.tz_localize(None)
            times = times - origin
        if isinstance(times, pd.TimedeltaIndex):
            times = times / _DAY
        return np.asarray(times.asi8 if isinstance(times, pd.PeriodIndex) else times, np.float64)

    def in_steps(self, step: float | None) -> Callable[[pd.Index, str], Floats]:
        """Return a measure in steps: those given, or else the natural ones of the fitted times."""
        measure = self.measure
        if step is None and self._is_monthly():
            measure = self._months
            months = np.gcd.reduce(np.diff(measure(self._fitted, "")).astype(np.int64))
            step = next(size for size in (12, 3, 1) if months % size == 0)
        size = step or self._natural_step(np.diff(np.sort(measure(self._fitted, ""))))
        return lambda labels, what: measure(labels, what) / size

    def _is_monthly(self) -> bool:
        if not isinstance(self._fitted, pd.DatetimeIndex):
            return False
        dates = self._wall_time(self._fitted)
        same_day = dates.day.nunique() == 1 or dates.is_month_end.all()
        return bool(same_day and (dates - dates.normalize()).nunique() == 1)

    def _months(self, labels: pd.Index, what: str) -> Floats:
        dates, fitted = self._wall_time(self._checked(labels, what)), self._wall_time(self._fitted)
        day = dates.days_in_month if fitted.is_month_end.all() else fitted.day[0]
        return np.asarray(12 * dates.year + dates.month + (dates.day - day) / 31, np.float64)

    def _natural_step(self, gaps: Floats) -> float:
        """Choose the longest step that divides every gap, from those that suit the kind."""
        if not len(gaps):
            return 1.0
        dated = isinstance(self._fitted, pd.DatetimeIndex | pd.TimedeltaIndex)
        least = float(gaps.min())
        # The mean gap of a grid is free of the rounding in any one gap.
        grid = float(gaps.sum() / np.rint(gaps / least).sum())
        for step in [7.0, 1.0, 1 / 24, grid] if dated else [1.0, grid]:
            counts = gaps / step
            if counts.min() > 0.5 and np.abs(counts - np.rint(counts)).max() < 1e-6:
                return step
        return 1.0
