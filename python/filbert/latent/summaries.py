"""Tables of summaries, and the contrasts that add rows to them."""

import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert.errors import InputError

Contrasts = Mapping[Any, Mapping[str, float]]

DEFAULT_LEVEL = 0.95
# Nearer to 0 or 1 than this, the ends of an interval have no names of their own.
_LEAST_TAIL = 1e-10

# The columns of the core's summaries, and which of them apply to each method.
ALL_COLUMNS = (
    *("mean", "sd", "q2.5", "q50", "q97.5"),
    *("ess_bulk", "ess_tail", "r_hat"),
    *("df", "p_value"),
)
_BASIC = [0, 1, 2, 3, 4]
_POSITIONS: dict[str | None, list[int]] = {"nuts": [*_BASIC, 5, 6, 7], "ml": [*_BASIC, 8, 9]}


def check_level(level: object) -> float:
    """Return the probability that an interval holds, as a float."""
    real = isinstance(level, numbers.Real) and not isinstance(level, bool)
    number = float(level) if real else math.nan  # type: ignore[arg-type]
    if not _LEAST_TAIL <= number <= 1 - _LEAST_TAIL:
        hint = f" For {number:g}%, write {number / 100:g}." if 1 < number < 100 else ""
        raise InputError(f"level must be a number between 0 and 1, not {level!r}.{hint}")
    return round(number, 12)  # so that 1 - 0.05 is the default


def tail_probabilities(level: float) -> tuple[float, float]:
    """Return the probabilities below the two ends of a central interval."""
    return round((1 - level) / 2, 13), round((1 + level) / 2, 13)


def interval_columns(level: float = DEFAULT_LEVEL) -> tuple[str, str]:
    """Name the two ends of an interval: 0.9 gives `q5` and `q95`."""
    lower, upper = (f"q{100 * p:.11f}".rstrip("0").rstrip(".") for p in tail_probabilities(level))
    return lower, upper


def all_columns(level: float = DEFAULT_LEVEL) -> list[str]:
    """Name every column of the core's summaries."""
    lower, upper = interval_columns(level)
    return [*ALL_COLUMNS[:2], lower, ALL_COLUMNS[3], upper, *ALL_COLUMNS[5:]]


def summary_columns(method: str | None, level: float = DEFAULT_LEVEL) -> list[str]:
    """Name the columns of a method's summaries. Without a method, they are the first five."""
    names = all_columns(level)
    return [names[position] for position in _POSITIONS.get(method, _BASIC)]


@lru_cache
def _column_index(method: str | None, level: float) -> pd.Index:
    return pd.Index(summary_columns(method, level))


def summary_table(
    rows: Floats, index: pd.Index, method: str | None = None, level: float = DEFAULT_LEVEL
) -> pd.DataFrame:
    """Label the core's summaries, which it made at `level`."""
    values = rows[:, _POSITIONS.get(method, _BASIC)]
    return pd.DataFrame(values, index.view(), _column_index(method, level).view(), copy=False)


def summary_rows(draws: Floats, level: float, *, chained: bool = False) -> Floats:
    """Return the core's summaries along the last axis. With `chained`, the first is the chain."""
    by_row = draws.reshape(math.prod(draws.shape[:-1]), draws.shape[-1]).T
    return _core.summarise_draws(by_row, len(draws) if chained else 0, level).copy()


def summarise_draws(draws: Floats, index: pd.Index, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
    """Return the first five columns of a summary. The last axis of `draws` is that of `index`."""
    return summary_table(summary_rows(draws, level), index, level=level)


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
