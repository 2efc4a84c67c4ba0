"""Effects over time, or along any ordered covariate."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats, Mask, as_labels
from filbert._labels import Codes, Factor, listing
from filbert._run import whole_number
from filbert._sparse import from_scipy, to_scipy
from filbert._state import storable
from filbert._table import Source
from filbert.errors import InputError
from filbert.formula.smooths import Extrapolation, check_extrapolation
from filbert.latent.terms.clock import Clock, as_length
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.term import Built, NewRows, Structure, Term, make_term

MOST_KNOTS = 1_000_000


class _Axis:
    """The distinct times that have effects, in order, and how rows reach them."""

    def __init__(
        self, labels: pd.Index, what: str, measure: Callable[[pd.Index, str], Floats], period: float
    ) -> None:
        times = measure(labels, what)
        self._period, self._origin = period, float(times.min())
        # In a cycle, the earliest time of each phase gives it its label.
        by_time = np.argsort(times)
        self._keys, first = np.unique(self._key(times[by_time]), return_index=True)
        self.labels, self.times = labels[by_time[first]], self._wrap(times[by_time[first]])

    def _wrap(self, times: Floats) -> Floats:
        return self._origin + (times - self._origin) % self._period if self._period else times

    def _key(self, times: Floats) -> Floats:
        """Make times of one phase equal, in spite of the rounding in wrapping them."""
        if not self._period:
            return times
        return np.rint((times - self._origin) / self._period * 1e10) % 1e10

    def match(self, times: Floats, codes: Codes) -> NewRows:
        """Give each row, by its code, the effect of its own time, which may be a new one."""
        places = pd.Index(self._keys).get_indexer(pd.Index(self._key(times)))
        new = places < 0
        added, order = np.unique(self._wrap(times[new]), return_inverse=True)
        places[new] = len(self.times) + order
        design = _core.level_design(places[codes], len(self.times) + len(added))
        return design, _core.NewLevels(len(added), added)

    def beyond(self, times: Floats) -> Any:
        """Mark the times that do not lie between two others."""
        return ((times < self.times[0]) | (times > self.times[-1])) & (not self._period)

    def clip(self, times: Floats) -> Floats:
        """Move the times beyond the ends to those ends."""
        return times if self._period else np.clip(times, self.times[0], self.times[-1])

    def interpolate(self, times: Floats, codes: Codes) -> NewRows:
        """Interpolate between the times. Only those beyond the ends are new."""
        added = np.unique(times[self.beyond(times)])
        knots = np.concatenate([self.times, added])
        design = _core.interpolation_design(times[codes], np.sort(knots), self._period)
        if len(added):
            design = from_scipy(to_scipy(design)[:, knots.argsort().argsort()])
        return design, _core.NewLevels(len(added), added)


@storable
@dataclass(frozen=True, eq=False)
class Series(Structure):
    """A random walk or an autoregression. A period of 0 is none."""

    kind: str
    time: Source
    period: float = 0.0
    knots: int | pd.Index | None = None
    step: float | None = None
    extrapolation: Extrapolation = "extend"

    def sources(self) -> list[Source]:
        return [self.time]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        factor = reader.factor(self.time)
        clock = Clock(factor)
        measure = clock.in_steps(self.step) if self.kind == "ar1" else clock.measure
        if self.knots is None:
            axis = _Axis(factor.labels, factor.what, measure, self.period)
            reach = axis.match
        else:
            axis = _Axis(self._knot_labels(factor), "knots", measure, self.period)
            reach = axis.interpolate
            outside = factor.labels[axis.beyond(measure(factor.labels, factor.what))]
            if len(outside) and self.extrapolation != "clip":
                raise InputError(f"{factor.what} has {listing(outside)}, outside the knots.")
        least = 3 if self.kind == "rw2" else 2
        if len(axis.times) < least:
            raise InputError(
                f"{self.kind} needs at least {least} distinct times, but the term {reader.name!r} "
                f"has {len(axis.labels)}: {listing(axis.labels)}."
            )
        if self.kind == "ar1":
            term = _core.ar1(axis.times)
        else:
            term = _core.random_walk(least - 1, axis.times, self.period)

        def design(given: Factor, rows: Reader) -> NewRows:
            times = measure(given.labels, given.what)
            if self.extrapolation == "raise":
                _refuse_beyond(axis, axis.beyond(times)[given.codes], given.what, rows)
            return reach(axis.clip(times) if self.extrapolation == "clip" else times, given.codes)

        def new_rows(rows: Reader) -> NewRows:
            return design(rows.factor(self.time), rows)

        labels = axis.labels.rename(factor.labels.name)
        return Built(term, labels, new_rows, self, time_level=0), design(factor, reader)[0]

    def _knot_labels(self, factor: Factor) -> pd.Index:
        if isinstance(self.knots, pd.Index):
            return self.knots
        assert self.knots is not None
        if factor.labels.dtype.kind not in "iufmM":
            raise InputError(f"A number of knots needs numbers or dates in {factor.what}.")
        first, last = factor.labels.min(), factor.labels.max()
        if self.period:
            unit = pd.Timedelta(days=1) if factor.labels.dtype.kind in "mM" else 1
            last = first + unit * self.period * (1 - 1 / self.knots)
        spaced: Any = {"M": pd.date_range, "m": pd.timedelta_range}.get(factor.labels.dtype.kind)
        return pd.Index((spaced or np.linspace)(first, last, self.knots))


def _refuse_beyond(axis: _Axis, beyond: Mask, what: str, rows: Reader) -> None:
    ends = " to ".join(listing([label]) for label in axis.labels[[0, -1]])
    Column(what, beyond, index=rows.table.index).refuse(
        beyond,
        f"is outside the range of the term {rows.name!r}, {ends},",
        "Give the term extrapolation='extend' or 'clip' to allow that.",
    )


def _walk(kind: str, t: Source, cyclic: Any, knots: Any, extrapolation: Extrapolation) -> Series:
    check_extrapolation(extrapolation)
    none = cyclic is None or cyclic is False
    period = 0.0 if none else as_length(cyclic, "cyclic, the length of the cycle,")
    if isinstance(knots, numbers.Number):
        knots = whole_number(knots, "knots", 2, MOST_KNOTS)
    elif knots is not None and not len(knots := as_labels(knots, "knots")):
        raise InputError("knots is empty.")
    return Series(kind, private(t, "t"), period, knots, extrapolation=extrapolation)


def rw1(
    t: Source,
    *,
    cyclic: Any = None,
    knots: Any = None,
    extrapolation: Extrapolation = "extend",
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """A random walk that honours the spacing of `t`, with the parameter `sd`.

    Its effects sum to zero, and the geometric mean of their variances is `sd²`.

    Args:
        t: A column or array of numbers, dates or an ordered category.
        cyclic: The period after which the walk repeats; for dates, in days or as a duration.
        knots: A number of equally spaced knots, or the knots themselves. They carry the effects,
            and each row is shared between the two nearest.
        extrapolation: What a prediction beyond the ends gets. "extend" forecasts the walk, "clip"
            gives it the effect at the nearer end, and "raise" refuses it.
        name, by, replicate, on: As for `iid`.
    """
    structure = _walk("rw1", t, cyclic, knots, extrapolation)
    return make_term(structure, structure.time, name, by, replicate, on)


def rw2(
    t: Source,
    *,
    cyclic: Any = None,
    knots: Any = None,
    extrapolation: Extrapolation = "extend",
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """A smooth curve: a random walk of the slope, scaled like `rw1` and with its arguments.

    Unless it is cyclic, its straight line is the coefficient `<name>.slope` and part of its effect.
    """
    structure = _walk("rw2", t, cyclic, knots, extrapolation)
    return make_term(structure, structure.time, name, by, replicate, on)


def ar1(
    t: Source,
    *,
    step: Any = None,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """A stationary autoregression with `sd` and `rho`: a gap of k steps has correlation rho^k.

    Args:
        t: A column or array of numbers, dates or an ordered category.
        step: The length of a step. By default it is 1 for whole numbers, the spacing of other
            numbers on a grid, and the longest calendar unit that divides the gaps between dates.
        name, by, replicate, on: As for `iid`.
    """
    t = private(t, "t")
    structure = Series("ar1", t, step=None if step is None else as_length(step, "step"))
    return make_term(structure, t, name, by, replicate, on)
