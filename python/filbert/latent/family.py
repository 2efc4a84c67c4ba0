"""The distribution of the response."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats, as_labels
from filbert._labels import listing
from filbert._state import storable
from filbert.errors import InputError

_WITH_LEVELS = ("ordinal", "categorical")


@storable
@dataclass(frozen=True)
class Family:
    """A family by name, and its link where that is not the usual one.

    `fb.Family("binomial", link="probit")`. For the usual link, the name alone will do. `levels` are
    those of an ordinal or categorical response, in order; by default the response gives them.
    """

    name: str
    link: str | None = None
    levels: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.link, str | None):
            raise InputError(
                f'family must be a name such as "poisson" or an fb.Family, not {self.name!r}'
                + (f" with the link {self.link!r}." if self.link is not None else ".")
            )
        levels = None if self.levels is None else as_labels(self.levels, "levels")
        if levels is not None:
            object.__setattr__(self, "levels", tuple(levels.tolist()))
        self._make(pd.RangeIndex(2) if levels is None and self.name in _WITH_LEVELS else levels)

    def _parameters(self) -> list[str]:
        """Name the parameters that a formula can be for."""
        return [] if self.name in _WITH_LEVELS else self._make().parameters

    def _make(self, levels: pd.Index | None = None) -> "_core.Family":
        names = [] if levels is None else [str(level) for level in levels]
        return _core.make_family(self.name, self.link or "", names)


def as_family(family: str | Family) -> Family:
    """Accept a name in place of a Family."""
    return family if isinstance(family, Family) else Family(family)


def response_levels(family: Family, response: Column | None) -> pd.Index | None:
    """Return the levels of an ordinal or categorical response, in order."""
    if family.name not in _WITH_LEVELS:
        return None
    if family.levels is not None:
        return as_labels(family.levels, "levels")
    choice = f'fb.Family("{family.name}", levels=[...])'
    if response is None:
        raise InputError(f"A model without a response needs its levels: family={choice}.")
    if response.levels is None:
        values = response.numbers(missing=True)
        whole = np.isnan(values) | (values == np.rint(values))
        response.refuse(~whole, "is not a whole number", "Make it a category, or round it.")
        return as_labels(np.unique(values[~np.isnan(values)]), "levels")
    if family.name == "ordinal" and not response.ordered:
        if response.levels.dtype.kind not in "iubf":
            raise InputError(
                f"The response ({response.what}) has the levels {listing(response.levels)}, in no "
                f"order. Give one with family={choice}, or with pd.Categorical(..., ordered=True)."
            )
        return response.levels.sort_values()
    return response.levels


def read_response(
    column: Column, family: Family, levels: pd.Index | None, *, has_trials: bool
) -> Floats:
    """Return a response as numbers, with NaN where it is missing. A level is its position."""
    if levels is not None:
        seen, values = ~column.missing(), np.full(len(column), np.nan)
        present = Column(column.what, column.values[seen], column.levels)
        values[seen] = present.factor().match(levels, "the response's levels", "")
        return values
    if family.name == "binomial" and not has_trials:
        return column.events(missing=True, advice="For counts of successes, pass trials=.")
    return column.numbers(missing=True)
