"""Sets of maps, in which each set shares one scale of colours and one bar."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from filbert._column import Floats
from filbert._display import plot_text
from filbert.latent.plots.maps import Painter
from filbert.latent.plots.panels import new_figure, tidy
from filbert.latent.plots.scales import mark_logarithms

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The usual thresholds for calling an area high or low.
_PROBABILITIES = (0, 0.05, 0.2, 0.8, 0.95, 1)
_PROBABILITY_COLOURS = ("#2166ac", "#92c5de", "#f2f2f2", "#f4a582", "#b2182b")
_MOST_DECADES = 4  # of a logarithmic scale; what lies beyond has the colour of its end
_MOST_COLUMNS = 4
# In inches:
_SIDE, _SMALL_SIDE = 3.3, 2.3  # of a square map that stands alone, or among others
_BAR, _AXES = 1.2, 0.7


@dataclass(frozen=True)
class MapSet:
    """Values by title, with the label of their bar and the style of their colours."""

    maps: Mapping[str, Floats]
    label: str
    style: Mapping[str, Any]


def amounts(maps: Mapping[str, Floats], label: str, log: bool, centre: float | None) -> MapSet:
    """Colour from low to high, or in two hues on either side of a centre."""
    from matplotlib.colors import LogNorm, Normalize

    values = np.concatenate(list(maps.values()))
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    if len(values) == 0:
        return MapSet(maps, label, {"cmap": "viridis", "norm": Normalize(0, 1)})
    scaled = np.log10(values) if log else values
    low, high = scaled.min(), scaled.max()
    if centre is not None:
        middle = np.log10(centre) if log else centre
        reach = np.abs(scaled - middle).max()
        reach = min(reach, _MOST_DECADES / 2) if log else reach
        low, high = middle - reach, middle + reach
    elif log:
        low = max(low, high - _MOST_DECADES)
    norm = LogNorm(10**low, 10**high) if log else Normalize(low, high)
    return MapSet(maps, label, {"cmap": "viridis" if centre is None else "RdBu_r", "norm": norm})


def probabilities(maps: Mapping[str, Floats], label: str) -> MapSet:
    """Colour by how sure it is that a threshold is passed, or that it is not."""
    from matplotlib.colors import BoundaryNorm, ListedColormap

    norm = BoundaryNorm(_PROBABILITIES, len(_PROBABILITY_COLOURS), clip=True)
    return MapSet(maps, label, {"cmap": ListedColormap(_PROBABILITY_COLOURS), "norm": norm})


def _draw_set(part: Any, painter: Painter, own: MapSet, rows: int, columns: int) -> None:
    from matplotlib.colors import LogNorm

    grid, panels = part.add_gridspec(rows, columns), []
    for position, (title, values) in enumerate(own.maps.items()):
        panels.append(axes := tidy(part.add_subplot(grid[position])))
        (colours := painter(axes, values)).set(**own.style)
        axes.set_title(plot_text(title), fontsize="medium")
        if position % columns:
            axes.tick_params(labelleft=False)
            axes.set_ylabel("")
        if position + columns < len(own.maps):
            axes.tick_params(labelbottom=False)
            axes.set_xlabel("")
    norm = own.style["norm"]
    values = np.concatenate(list(own.maps.values()))
    slack = 1e-6 * abs(norm.vmax)
    beyond = (values < norm.vmin - slack).any() + 2 * (values > norm.vmax + slack).any()
    bar = part.colorbar(
        colours,
        ax=panels,
        label=plot_text(own.label),
        shrink=0.8 if rows == 1 else 0.6,
        aspect=20 * rows**0.5,
        pad=0.02,
        extend=("neither", "min", "max", "both")[beyond],
    )
    bar.ax.tick_params(labelsize="small")
    if isinstance(norm, LogNorm):
        mark_logarithms(bar.ax.yaxis, float(norm.vmin or 1), float(norm.vmax or 1))


def draw_maps(painter: Painter, tallness: float, sets: Sequence[MapSet]) -> "Figure":
    """Put single maps side by side, and larger sets one above the other."""
    counts = [len(own.maps) for own in sets]
    shape = float(np.clip(tallness, 0.3, 2.5)) ** 0.5
    side = _SIDE if max(counts) <= 2 else _SMALL_SIDE
    width, height = side / shape, side * shape + _AXES / 2
    if max(counts) == 1:
        size = len(sets) * (width + _BAR + _AXES), height + _AXES
        rows, columns, parts = [1] * len(sets), 1, (1, len(sets))
    else:
        rows = [math.ceil(count / _MOST_COLUMNS) for count in counts]
        columns = max(math.ceil(count / own) for count, own in zip(counts, rows, strict=True))
        size = columns * width + _BAR + _AXES, sum(rows) * height + len(sets) * _AXES
        parts = len(sets), 1
    figure = new_figure(*size)
    ratios = rows if parts[0] > 1 else None
    subfigures = figure.subfigures(*parts, squeeze=False, height_ratios=ratios).ravel()
    for part, own, count in zip(subfigures, sets, rows, strict=True):
        _draw_set(part, painter, own, count, columns)
    return figure
