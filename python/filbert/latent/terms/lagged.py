"""Distributed lags: the effect of an exposure's recent history."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats
from filbert._run import flag, whole_number
from filbert._state import storable
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula.smooths import Extrapolation, basis_sizes, check_extrapolation
from filbert.latent.terms.clock import as_length
from filbert.latent.terms.history import Exposure, History
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.spline_axis import SplineAxis, distinct_values
from filbert.latent.terms.term import Built, NewRows, Structure, Term, label_pairs, make_term

MOST_LAGS = 10_000


@dataclass(frozen=True)
class LagBasis:
    """Turns histories into a design. A lag that is linear in the value has no `axis`."""

    name: str
    history: History
    axis: SplineAxis | None

    @property
    def history_column(self) -> str:
        """The derived column under which new rows carry their histories."""
        return f"the history of {self.name}"

    def design(self, histories: Floats) -> _core.SparseMatrix:
        """Return the design for a matrix of rows by lags, in which NaN leaves a lag out."""
        lags = self.history.exposure.lags
        if self.axis is None:
            return _core.linear_lagged_design(histories, lags, self.history.values.mean())
        return _core.lagged_design(histories, lags, self.axis.spline)

    def reachable(self, column: Column) -> Floats:
        """Apply the term's `extrapolation` to some values."""
        return self.axis.reachable(column, self.name) if self.axis else column.numbers()

    def new_rows(self, rows: Reader) -> NewRows:
        """Return the design of new rows, all of whose histories are complete."""
        histories = rows.table.column(self.history_column, self.name)
        values = self.reachable(replace(histories, what="The history"))
        return self.design(values), _core.NewLevels()


@storable
@dataclass(frozen=True, eq=False)
class Lagged(Structure):
    """A distributed lag. `sizes` and `knots` are for the value and then the lag."""

    exposure: Exposure
    linear: bool
    sizes: tuple[int, ...]
    extrapolation: Extrapolation
    # All rows that have an exposure, with those that the model leaves out. It supplies these two.
    past: Table | None = None
    left_out: int = 0
    knots: tuple[Floats | None, Floats] | None = None
    kind = "lagged"

    def sources(self) -> list[Source]:
        return self.exposure.sources()

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        if self.past is None:
            raise InputError(f"The lagged term {reader.name!r} cannot be a factor of another.")
        history, count = History(self.exposure, Reader(self.past, reader.name)), self.exposure.lags
        value_knots, lag_knots = self.knots or (None, None)
        along_lags = (
            _core.Spline.for_lags(count, self.sizes[1])
            if lag_knots is None
            else _core.Spline(lag_knots, False)
        )
        spec = _core.LagSpec(count, along_lags, self.left_out)
        labels: pd.Index = pd.RangeIndex(count + 1, name="lag")
        if self.linear:
            axis, term = None, _core.linear_lagged(spec)
        else:
            name = self.exposure.x if isinstance(self.exposure.x, str) else reader.name
            values = distinct_values(history.values, reader.name, name, "Pass linear=True.")
            spline = (
                _core.Spline.for_values(values, self.sizes[0], 0, 2)
                if value_knots is None
                else _core.Spline(value_knots, False)
            )
            axis, value_knots = SplineAxis(name, spline, self.extrapolation), spline.knots
            term, labels = _core.lagged(spec, spline, values), label_pairs(axis.labels, labels)
        basis = LagBasis(reader.name, history, axis)
        stored = replace(self, knots=(value_knots, np.array(along_lags.knots)))
        built = Built(term, labels, basis.new_rows, stored, basis=basis)
        return built, basis.design(history.of(reader))


def lagged(
    x: Source,
    *,
    time: Source,
    lags: int,
    replicate: Source = None,
    linear: bool = False,
    k: Any = None,
    step: Any = None,
    extrapolation: Extrapolation = "raise",
    name: str | None = None,
    on: str | None = None,
) -> Term:
    """A distributed lag: the sum of f(x at the time t - lag, lag) over the lags 0 to `lags`.

    f is smooth in both, with the parameters `value.sd` and `lag.sd`. Rows whose history is
    incomplete are left out and counted. `Fit.lag_effects` summarises the result.

    Args:
        x: The exposure: a column or an array of numbers.
        time: Each row's time: numbers, dates or an ordered category, in any order and with gaps.
        lags: The longest lag, in steps of time.
        replicate: Labels of separate series, such as cities. Each has its own history, and all
            share f.
        linear: Make f a coefficient for each lag times `x`, with the parameter `sd`.
        k: The size of the basis, or a pair of sizes for the value and the lag.
        step: The length of one lag, with the default of `ar1`.
        extrapolation: For values beyond the fitted ones. "raise" refuses them, "clip" takes the
            nearest, and "extend" continues f in a straight line.
        name, on: As for `iid`.
    """
    if time is None:
        raise InputError("fb.lagged needs time=, a column or an array with each row's time.")
    exposure = Exposure(
        private(x, "x"),
        private(time, "time"),
        private(replicate, "replicate"),
        whole_number(lags, "lags", 2, MOST_LAGS),
        None if step is None else as_length(step, "step"),
    )
    structure = Lagged(
        exposure, flag(linear, "linear"), basis_sizes(k, 2), check_extrapolation(extrapolation)
    )
    return make_term(structure, exposure.x, name, None, None, on)
