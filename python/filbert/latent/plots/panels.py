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
LARGE = (4.0, 3.4)
_LEAST_WIDTH, _MOST_WIDTH = 6.0, 12.0


def evenly_spaced(count: int, most: int) -> list[int]:
    """Return at most so many of `count` positions, the first and the last among them."""
    shown = min(count, most)
    return [round(k * (count - 1) / max(1, shown - 1)) for k in range(shown)]


def _columns_for(panels: int, size: tuple[float, float]) -> int:
    """Return how many panels go side by side, in rows that are about equally full."""
    return math.ceil(panels / math.ceil(panels / (_MOST_WIDTH // size[0])))


def draw_grids(
    *grids: tuple[Sequence[Panel], tuple[float, float]], legend: bool = False
) -> "Figure":
    """Draw grids, each of panels of one size, one above the other, under one legend."""
    pyplot = require("matplotlib.pyplot", "plots", "plot()")
    shapes = [(panels, size, _columns_for(len(panels), size)) for panels, size in grids if panels]
    heights = [size[1] * math.ceil(len(panels) / columns) for panels, size, columns in shapes]
    width = max(size[0] * columns for _, size, columns in shapes)
    figure: Figure = pyplot.figure(
        figsize=(max(width, _LEAST_WIDTH), sum(heights) + 0.4), layout="constrained"
    )
    parts = figure.subfigures(len(shapes), squeeze=False, height_ratios=heights)[:, 0]
    for part, (panels, _, columns) in zip(parts, shapes, strict=True):
        grid = part.add_gridspec(math.ceil(len(panels) / columns), columns)
        for position, panel in enumerate(panels):
            axes = part.add_subplot(grid[position])
            axes.spines[["top", "right"]].set_visible(False)
            axes.tick_params(labelsize="small")
            panel(axes)
    if legend:
        drawn = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
        keys = {label: handle for pairs in drawn for handle, label in pairs}
        figure.legend(keys.values(), keys, loc="outside upper right", ncols=4, frameon=False)
    return figure
