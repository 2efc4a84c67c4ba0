"""Censored and truncated responses, and the strata of a Cox model, on their way to the core."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from filbert import _core
from filbert._column import Column, Floats
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula.responses import BoundedColumn

Range = tuple[float, float]


class Bounds(NamedTuple):
    """What goes with a response's values in the core. Each is empty if there is none."""

    upper: Floats = np.empty(0)
    entry: Floats = np.empty(0)


def read_truncate(truncate: Any) -> Range | None:
    """Check the argument `truncate`, in which None is an open end."""
    if truncate is None:
        return None
    ends = list(truncate) if isinstance(truncate, list | tuple | np.ndarray) else []
    if len(ends) == 2 and all(end is None or isinstance(end, Real) for end in ends):
        low = -math.inf if ends[0] is None else float(ends[0])
        high = math.inf if ends[1] is None else float(ends[1])
        if low < high:
            return low, high
    raise InputError(
        "truncate must be two numbers in rising order, with None for an open end, as in (1, None), "
        f"not {truncate!r}. For a lower limit by row, use Surv(start, stop, event)."
    )


def bounds_of(response: Column | None) -> Bounds:
    """Return the upper ends and the times of entry of a response."""
    if isinstance(response, BoundedColumn):
        return Bounds(response.upper, response.entry)
    return Bounds()


def lower_ends(low: Floats, upper: Floats, family: _core.Family, *, is_time: bool) -> Floats:
    """Close the lower ends: a whole-numbered time that is censored at t is at least t + 1."""
    return np.where(np.isinf(upper), np.floor(low) + 1, low) if is_time and family.discrete else low


def censored_family(
    family: _core.Family, response: Column | None, truncate: Range | None
) -> _core.Family:
    """Wrap a family if its response is censored or truncated."""
    if truncate is None and not isinstance(response, BoundedColumn):
        return family
    low, high = truncate or (-math.inf, math.inf)
    return _core.censored(family, low, high, len(bounds_of(response).entry) > 0)


class Baselines:
    """The strata of a Cox model, if it has any. The core takes their numbers as trials."""

    def __init__(self, table: Table, sources: Mapping[str, Source], truncate: Range | None) -> None:
        if "trials" in sources:
            raise InputError("The cox family takes no trials.")
        if truncate is not None:
            raise InputError("The cox family takes no truncate. Use Surv(start, stop, event).")
        self._source = sources.get("strata")
        self._strata = None if self._source is None else table.factor(self._source, "strata")
        self.names = [] if self._strata is None else [str(name) for name in self._strata.labels]

    def numbers(self, new: Table | None = None) -> Floats:
        """Return the stratum of each fitted row, or of each new one, counted from 1."""
        if self._strata is None:
            return np.empty(0)
        codes = self._strata.codes
        if new is not None:
            if not isinstance(self._source, str):
                raise InputError("To predict new rows, give the model its strata as a column.")
            advice = "A new stratum has no baseline."
            codes = new.factor(self._source, "strata").match(self._strata.labels, "strata", advice)
        return codes.astype(np.float64) + 1

    def family(self, response: Column | None, weights: Floats) -> _core.Family:
        """Make the family, whose baselines step at the times of the events."""
        if response is None:
            raise InputError('The cox family needs a response, as in "Surv(time, event) ~ x".')
        bounded = isinstance(response, BoundedColumn)
        times = response.values if bounded else response.numbers(missing=True)
        return _core.cox_family(times, self.numbers(), *bounds_of(response), self.names, weights)
