"""One covariate of a smooth or of a distributed lag."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats
from filbert._labels import listing
from filbert.errors import InputError
from filbert.formula.smooths import Extrapolation


def distinct_values(values: Floats, term: str, covariate: str, advice: str) -> Floats:
    """Return the sorted distinct values, of which a curve needs three."""
    distinct = np.unique(values)
    if len(distinct) < 3:
        raise InputError(
            f"The term {term!r} needs at least 3 distinct values of {covariate!r}, which has only "
            f"{listing(distinct)}. {advice}"
        )
    return distinct


@dataclass(frozen=True)
class SplineAxis:
    """A spline, and what becomes of values beyond it."""

    name: str
    spline: _core.Spline
    extrapolation: Extrapolation

    @property
    def labels(self) -> pd.Index:
        """The values at which the term has effects."""
        return pd.Index(self.spline.points, name=self.name)

    def grid(self, count: int) -> Floats:
        """Return evenly spaced values and the spline's points, in order."""
        points = self.spline.points
        return np.union1d(np.linspace(points[0], points[-1], count), points)

    def reachable(self, column: Column, term: str) -> Floats:
        """Return a column's values, clipped to the fitted range or checked against it."""
        values, (low, high) = column.numbers(), self.spline.knots[[0, -1]]
        if self.spline.cyclic or self.extrapolation == "extend":
            return values
        if self.extrapolation == "raise":
            beyond = (values < low) | (values > high)
            column.refuse(
                beyond.any(axis=tuple(range(1, beyond.ndim))),
                f"is outside the fitted range of {term!r}, {low:g} to {high:g},",
                "Give the term extrapolation='extend' or 'clip' to allow that.",
            )
        return np.clip(values, low, high)
