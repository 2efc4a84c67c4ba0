"""Figures as grids of panels, in one style."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from filbert._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Draws on the axes that it is given.
Panel = Callable[["Axes"], Any]

INK = "#1f5f99"
MUTED = "#777777"
BAND: dict[str, Any] = {"alpha": 0.25, "linewidth": 0}

SMALL = (3.0, 2.1)  # inches
FLAT = (3.0, 0.9)
WIDE = (4.0, 1.9)
MEDIUM = (3.0, 2.5)
LARGE = (4.0, 3.4)
SERIES = (5.5, 3.4)
# Okabe and Ito's colours, which stay apart for the colour-blind.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_LEAST_WIDTH, _MOST_WIDTH = 6.0, 12.0


def evenly_spaced(count: int, most: int) -> list[int]:
    """Return at most so many of `count` positions, the first and the last among them."""
    shown = min(count, most)
    return [round(k * (count - 1) / max(1, shown - 1)) for k in range(shown)]


def percent(level: float) -> str:
    """Return "95%" for 0.95."""
    return f"{100 * level:.10g}%"


def palette(count: int, ordered: bool = False) -> list[Any]:
    """Return a colour for each of a few series, from dark to light if they have an order."""
    from matplotlib import colormaps

    if count == 1:
        return [INK]
    if ordered or count > len(_COLOURS):
        return [colormaps["viridis"](0.9 * k / (count - 1)) for k in range(count)]
    return list(_COLOURS[:count])


def new_figure(width: float, height: float) -> "Figure":
    """Start a figure of so many inches."""
    pyplot = require("matplotlib.pyplot", "plots", "plot()")
    figure: Figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return figure


def tidy(axes: "Axes") -> "Axes":
    """Give axes the style of all panels."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize="small")
    return axes


def _columns_for(panels: int, size: tuple[float, float]) -> int:
    """Return how many panels go side by side, in rows that are about equally full."""
    return math.ceil(panels / math.ceil(panels / (_MOST_WIDTH // size[0])))


def draw_grids(
    *grids: tuple[Sequence[Panel], tuple[float, float]], legend: bool = False
) -> "Figure":
    """Draw grids, each of panels of one size, one above the other, under one legend."""
    shapes = [(panels, size, _columns_for(len(panels), size)) for panels, size in grids if panels]
    heights = [size[1] * math.ceil(len(panels) / columns) for panels, size, columns in shapes]
    width = max(size[0] * columns for _, size, columns in shapes)
    figure = new_figure(max(width, _LEAST_WIDTH), sum(heights) + 0.4)
    parts = figure.subfigures(len(shapes), squeeze=False, height_ratios=heights)[:, 0]
    for part, (panels, _, columns) in zip(parts, shapes, strict=True):
        grid = part.add_gridspec(math.ceil(len(panels) / columns), columns)
        for position, panel in enumerate(panels):
            panel(tidy(part.add_subplot(grid[position])))
    if legend:
        drawn = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
        keys = {label: handle for pairs in drawn for handle, label in pairs}
        figure.legend(
            keys.values(), keys, loc="outside upper right", ncols=4, frameon=False, fontsize="small"
        )
    return figure
