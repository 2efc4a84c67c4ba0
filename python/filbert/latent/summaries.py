"""Tables of summaries, and the contrasts that add rows to them."""

import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any

import pandas as pd

from filbert._column import Floats
from filbert._labels import listing
from filbert.errors import InputError

Contrasts = Mapping[Any, Mapping[str, float]]

# The columns of the core's summaries, and which of them apply to each method.
ALL_COLUMNS = (
    *("mean", "sd", "q2.5", "q50", "q97.5"),
    *("ess_bulk", "ess_tail", "r_hat"),
    *("df", "p_value"),
)
_BASIC = [0, 1, 2, 3, 4]
_POSITIONS: dict[str | None, list[int]] = {"nuts": [*_BASIC, 5, 6, 7], "ml": [*_BASIC, 8, 9]}


def summary_columns(method: str | None) -> list[str]:
    """Name the columns of a method's summaries. Without a method, they are the first five."""
    return [ALL_COLUMNS[position] for position in _POSITIONS.get(method, _BASIC)]


@cache
def _column_index(method: str | None) -> pd.Index:
    return pd.Index(summary_columns(method))


def summary_table(rows: Floats, index: pd.Index, method: str | None = None) -> pd.DataFrame:
    """Label the core's summaries."""
    values = rows[:, _POSITIONS.get(method, _BASIC)]
    return pd.DataFrame(values, index.view(), _column_index(method).view(), copy=False)


def _check_contrast(label: Hashable, parts: object) -> dict[str, float]:
    if not isinstance(parts, Mapping | pd.Series):
        raise InputError(
            f"The contrast {label!r} must map coefficients to weights, not be {parts!r}. Give each "
            'contrast a name: {"c - b": {"arm[T.c]": 1, "arm[T.b]": -1}}.'
        )
    weights = dict(parts)
    for name, weight in weights.items():
        if not isinstance(weight, numbers.Real) or not math.isfinite(weight):
            raise InputError(
                f"The contrast {label!r} needs a finite weight for {name!r}, not {weight!r}."
            )
    if not any(weights.values()):
        raise InputError(f"The contrast {label!r} needs a weight other than 0.")
    return {name: float(weight) for name, weight in weights.items()}


def check_contrasts(contrasts: Contrasts | None) -> Contrasts:
    """Return a user's contrasts as plain dicts."""
    if not isinstance(contrasts, Mapping | None):
        raise InputError(f"contrasts must be a dict of dicts, not {type(contrasts).__name__}.")
    return {label: _check_contrast(label, parts) for label, parts in (contrasts or {}).items()}


def contrast_weights(contrasts: Contrasts, coefficients: Sequence[str]) -> list[list[float]]:
    """Return, for each checked contrast, a weight for every coefficient."""
    for label, parts in contrasts.items():
        if unknown := [name for name in parts if name not in coefficients]:
            raise InputError(
                f"The contrast {label!r} uses {listing(unknown)}, but the coefficients are "
                f"{listing(coefficients)}."
            )
    return [[parts.get(name, 0.0) for name in coefficients] for parts in contrasts.values()]
