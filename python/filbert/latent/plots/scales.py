"""Axes for labels of any kind, and for values that span orders of magnitude."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from filbert._column import Floats
from filbert._display import as_text, plot_text
from filbert.latent.plots.panels import evenly_spaced

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_LONGEST_NAME = 24
_MOST_NAMES, _MOST_SLANTED = 30, 14
_LETTERS_ACROSS = 36  # of a panel, beyond which names are slanted
# Values are skewed if the largest lies this many times as far from the median as the least does.
_SKEW = 5
_STEPS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))  # within a decade
_MOST_TICKS = 7


def short_text(label: object) -> str:
    """Return a label that fits beside an axis."""
    text = as_text(label)
    return plot_text(text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…")


def is_quantity(labels: pd.Index) -> bool:
    """Tell numbers and times, which have distances between them, from names."""
    return labels.dtype.kind in "iufmM" or isinstance(labels, pd.PeriodIndex)


def place_names(axes: "Axes", labels: Any) -> None:
    """Name the positions 0, 1, ... of the horizontal axis."""
    ticks = evenly_spaced(len(labels), _MOST_NAMES)
    names = [short_text(labels[k]) for k in ticks]
    crowded = len(names) * max(map(len, names)) > _LETTERS_ACROSS
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    if len(names) > _MOST_SLANTED:
        slant = {"rotation": 90, "fontsize": "small" if len(names) <= 20 else "x-small"}
    axes.set_xticks(ticks, names, **(slant if crowded else {}))


def place_labels(axes: "Axes", labels: pd.Index) -> Any:
    """Return where labels lie on the horizontal axis, and mark it."""
    from matplotlib import dates

    axes.set_xlabel(plot_text(labels.name or ""))
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    if isinstance(labels, pd.DatetimeIndex):
        calendar: Any = dates
        axes.xaxis.set_major_locator(locator := calendar.AutoDateLocator(minticks=3, maxticks=7))
        axes.xaxis.set_major_formatter(calendar.ConciseDateFormatter(locator))
        return labels.tz_localize(None).to_numpy()
    if isinstance(labels, pd.TimedeltaIndex):
        axes.set_xlabel(f"{axes.get_xlabel()} (days)")
        return np.asarray(labels / pd.Timedelta(days=1))
    if labels.dtype.kind in "iuf":
        axes.locator_params("x", nbins=6, integer=labels.dtype.kind != "f", steps=[1, 2, 5, 10])
        return labels.to_numpy()
    place_names(axes, labels)
    return np.arange(len(labels))


def is_skewed(values: Floats) -> bool:
    """Say whether a few large values would squeeze the positive rest into a corner."""
    positive = values[values > 0]
    if (values < 0).any() or len(positive) == 0:
        return False
    least, middle, most = np.quantile(positive, [0, 0.5, 1])
    return bool(most - middle > _SKEW * (middle - least) and most > 4 * _SKEW * least)


def _plain(value: float, _: object = None) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e7 else f"{value:g}"


def mark_logarithms(axis: "Axis", low: float, high: float, *, zero: bool = False) -> None:
    """Mark a logarithmic axis between two positive numbers, with plain numbers and not powers."""
    from matplotlib import ticker

    # Long numbers need more room along a horizontal axis.
    letters = max(len(_plain(float(f"{end:.0e}"))) for end in (low, high)) + 1
    room = _LETTERS_ACROSS // letters if axis is axis.axes.xaxis else _MOST_TICKS
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    choices = [np.outer(powers, steps).ravel() for steps in _STEPS]
    choices += [powers[np.rint(np.log10(powers)) % k == 0] for k in (2, 3, 5, 10, 100)]
    if high < 3 * low:
        choices.insert(0, np.asarray(ticker.MaxNLocator(5).tick_values(low, high)))
    inside = ([tick for tick in own if low <= tick <= high] for own in choices)
    ticks = next(own for own in inside if len(own) <= min(room, _MOST_TICKS) or len(own) < 3)
    axis.set_major_locator(ticker.FixedLocator([0] * zero + ticks))
    axis.set_major_formatter(_plain)
    axis.set_minor_locator(ticker.NullLocator())


def use_logarithms(axes: "Axes", side: Literal["x", "y"], values: Floats) -> None:
    """Make an axis logarithmic for these values. Zeros get a place just before the rest."""
    positive = values[(values > 0) & np.isfinite(values)]
    low, high, zero = positive.min(), positive.max(), bool((values == 0).any())
    scale = axes.set_xscale if side == "x" else axes.set_yscale
    if zero:
        scale("symlog", linthresh=low, linscale=max(0.25, np.log10(high / low) / 10))
    else:
        scale("log")
    reach = 1.1  # into the margins
    axis = axes.xaxis if side == "x" else axes.yaxis
    mark_logarithms(axis, low if zero else low / reach, high * reach, zero=zero)
