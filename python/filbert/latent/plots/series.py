"""Predictions along one axis: curves with bands, or points with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._column import Floats
from filbert._display import plot_text
from filbert._labels import Codes
from filbert.latent.plots.panels import BAND, INK, MUTED, evenly_spaced, palette
from filbert.latent.plots.scales import is_quantity, place_labels, short_text, use_logarithms

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BANDS = 8
_MOST_CURVES = 1000
_MOST_MARKED = 20  # a line through this few predictions shows where they are
_MOST_BOLD = 300
_MOST_OBSERVED = 20_000
_DODGE = 0.5  # of the distance between labels, over which several series' points are spread


@dataclass(frozen=True)
class Series:
    """Values at positions among some labels, with the ends of their intervals if they have any."""

    name: str
    at: Codes
    values: Floats
    ends: tuple[Floats, Floats] | None = None
    observed: Floats | None = None


@dataclass(frozen=True)
class Frame:
    """What all the series of a panel share."""

    labels: pd.Index
    joined: bool
    quantity: str
    interval: str = ""
    title: str = ""
    legend: str = ""
    threshold: float | None = None
    log: bool = False
    is_probability: bool = False
    ordered: bool = False  # of the series, which then take their colours from one scale


def _draw(axes: "Axes", series: Series, x: Any, joined: bool, colour: Any) -> Any:
    few = len(x) <= _MOST_MARKED
    if series.ends is not None and joined and len(x) > 1:
        axes.fill_between(x, *series.ends, color=colour, **BAND)
    elif series.ends is not None:
        axes.vlines(
            x, *series.ends, color=colour, linewidth=1.5 if few else 0.7, alpha=1 if few else 0.4
        )
    style = ("o-" if few else "-") if joined else "o"
    marks: Any = {"markersize": 4.5 if few else 2, "linewidth": 1.5 if len(x) < _MOST_BOLD else 0.8}
    return axes.plot(x, series.values, style, color=colour, **marks)[0]


def draw_series(axes: "Axes", series: Sequence[Series], frame: Frame) -> None:
    """Draw a few series in colours, or many as thin lines without their intervals."""
    places, quantity = place_labels(axes, frame.labels), is_quantity(frame.labels)
    joined, many = frame.joined and quantity, len(series) > MOST_BANDS
    colours, keys = palette(len(series), frame.ordered), {}
    for k in evenly_spaced(len(series), _MOST_CURVES):
        own, x = series[k], places[series[k].at]
        if many:
            faint = min(0.6, 3 / len(series) ** 0.5)
            mark = "-" if frame.joined else "."
            axes.plot(x, own.values, mark, color=INK, linewidth=0.7, alpha=faint)
            continue
        if not quantity:
            x = x + _DODGE * ((k + 0.5) / len(series) - 0.5)
        keys[_draw(axes, own, x, joined, colours[k])] = f" {short_text(own.name)}"
        if joined and own.observed is not None and not np.isnan(own.observed).all():
            shown = evenly_spaced(len(x), _MOST_OBSERVED)
            colour = "black" if len(series) == 1 else colours[k]
            size = np.clip(60 / len(shown) ** 0.5, 1.5, 5)
            axes.plot(x[shown], own.observed[shown], ".", color=colour, ms=size, mew=0, alpha=0.8)
    if not quantity:
        axes.set_xlim(-0.5, len(places) - 0.5)
    if frame.threshold is not None:
        axes.axhline(frame.threshold, color=MUTED, linestyle="--", linewidth=1)
    if frame.log:
        parts = ([own.values, *(own.ends or ())] for own in series)
        seen = [own.observed for own in series if own.observed is not None and not many]
        use_logarithms(axes, "y", np.concatenate([*(v for part in parts for v in part), *seen]))
    elif frame.is_probability:
        axes.set_ylim(-0.02, 1.02)
    bands = f"\nwith {frame.interval} interval" if frame.interval and not many else ""
    axes.set_ylabel(plot_text(frame.quantity) + bands)
    title = frame.title
    if many:
        title = f"{title}: " * bool(title) + f"{len(series):,} curves, by {frame.legend or 'row'}"
    axes.set_title(plot_text(title), fontsize="medium")
    if len(keys) > 1:
        heading = plot_text(frame.legend)
        style: Any = {"frameon": False, "fontsize": "small", "title_fontsize": "small"}
        axes.legend(
            keys, keys.values(), title=heading, loc="upper left", bbox_to_anchor=(1, 1), **style
        )
