"""Tests and intervals that hold their level over a family of differences."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from filbert import _core
from filbert._column import Floats
from filbert.errors import InputError
from filbert.latent.tables.results import t_quantile, t_tail

ADJUSTMENTS = ("tukey", "dunnett", "sidak", "bonferroni", "holm", "scheffe", "fdr", "none")

# The largest of several |z| exceeds w more often than one does, by a smooth factor between 1 and
# their number. That is tabulated here. Further out SciPy's tail is lost in rounding, and two
# exceedances are so rare that the factor hardly grows.
_HEIGHTS = np.linspace(0, 6, 121)
_NODES = np.linspace(0, 1, 200)
_MOST_DF = 1e7
_MOST_STEPS = 200

Excess = Callable[[Floats], Floats]


def check_adjustment(adjust: object) -> str:
    """Return the name of an adjustment."""
    if adjust is None:
        return "none"
    if not isinstance(adjust, str) or adjust not in ADJUSTMENTS:
        known = ", ".join(map(repr, ADJUSTMENTS))
        raise InputError(f"adjust must be one of {known}, not {adjust!r}.")
    return adjust


def _excess_from(tails: Floats) -> Excess:
    from scipy.interpolate import CubicSpline  # slow to import, like scipy.stats

    spline = CubicSpline(_HEIGHTS, np.log(tails / (2 * special.ndtr(-_HEIGHTS))))
    return lambda heights: np.exp(spline(np.minimum(heights, _HEIGHTS[-1])))


@lru_cache
def _excess_of_range(means: int) -> Excess:
    from scipy.stats import studentized_range

    return _excess_from(studentized_range.sf(np.sqrt(2) * _HEIGHTS, means, np.inf))


def _excess_of_shared(loadings: Floats) -> Excess:
    """For standard normals that are independent given one shared part, as a control's error."""
    shared = np.linspace(-9, 9, 721)[:, None]
    within = np.zeros((len(shared), len(_HEIGHTS)))
    for loading in loadings:
        own = np.sqrt(1 - loading**2)
        beyond = sum(special.ndtr((side * loading * shared - _HEIGHTS) / own) for side in (-1, 1))
        within += np.log1p(-np.minimum(beyond, 1 - 1e-16))
    density = np.exp(-(shared[:, 0] ** 2) / 2)
    return _excess_from(density @ -np.expm1(within) / density.sum())


def _studentised(excess: Excess, t: Floats, df: Floats) -> Floats:
    """Average the factor over the error's estimate s, given that one statistic exceeds t.

    SciPy's own studentised range takes a double integral for each value, and a table may have
    hundreds of pairs, each with its own df.
    """
    t, df = np.minimum(np.abs(t), 1e100)[:, None], np.minimum(df, _MOST_DF)[:, None]
    right = 7 / np.sqrt(2 * df)
    left = right + 20 / df
    log_s = -np.log1p(t**2 / df) / 2 - left + (left + right) * _NODES
    heights = t * np.exp(log_s)
    log_weights = df * (log_s - np.exp(2 * log_s) / 2) + special.log_ndtr(-heights)
    return np.asarray((special.softmax(log_weights, axis=1) * excess(heights)).sum(axis=1))


def _of_largest(excess: Excess, t: Floats, df: Floats, level: float) -> tuple[Floats, Floats]:
    critical = t_quantile(1 - level, df)
    for _ in range(_MOST_STEPS):
        last, critical = critical, t_quantile((1 - level) / _studentised(excess, critical, df), df)
        if np.allclose(last, critical, rtol=1e-8):
            break
    return np.minimum(1, t_tail(t, df) * _studentised(excess, t, df)), critical


def _holm(p_values: Floats) -> Floats:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, adjusted)


def adjusted(
    adjust: str, t: Floats, df: Floats, means: int, loadings: Floats | None, level: float
) -> tuple[Floats, Floats]:
    """Return the p-values of one family of differences among some means, and their critical t.

    `loadings` are for differences from one control: each one's correlation with what they share.
    """
    plain, count = t_tail(t, df), len(t)
    if adjust == "none" or count == 1:
        return plain, t_quantile(1 - level, df)
    if adjust in ("tukey", "dunnett"):
        excess = _excess_of_range(means) if loadings is None else _excess_of_shared(loadings)
        return _of_largest(excess, t, df, level)
    if adjust == "sidak":
        p_values = -np.expm1(count * special.log1p(-plain))
        return p_values, t_quantile(-np.expm1(np.log(level) / count), df)
    if adjust == "scheffe":
        rank, df = means - 1, np.minimum(df, _MOST_DF)
        p_values = np.asarray(special.fdtrc(rank, df, t**2 / rank), np.float64)
        return p_values, np.sqrt(rank * special.fdtri(rank, df, level))
    # Stepwise tests have no intervals of their own.
    stepwise = {"holm": _holm, "fdr": _core.q_values}.get(adjust)
    p_values = stepwise(plain) if stepwise else np.minimum(1, count * plain)
    return p_values, t_quantile((1 - level) / count, df)
