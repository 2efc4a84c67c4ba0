"""The outcome tree, coloured by group, beside the effects of its outcomes and of its groups."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert._column import Floats
from filbert._display import plot_text
from filbert._extras import require
from filbert._labels import listing
from filbert.errors import InputError
from filbert.tree.hierarchy import Tree
from filbert.tree.tables import subtree_groups

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from filbert.tree.fit import TreeFit

MOST_NAMES = 48  # that fit down the side
MOST_EXPOSURES = 4
# The groups take these in turn, largest first.
_COLOURS = ["#1f5f99", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294", "#8c510a"]
_MIXED = "#999999"
_BESIDE_NODE: dict[str, Any] = {"ha": "right", "fontsize": "x-small", "fontweight": "bold"}


class _Dendrogram:
    """Leaves are at heights 0, 1, ... and each inner node is midway between its children."""

    def __init__(self, tree: Tree) -> None:
        self.parents = tree._parents
        # The first and the last leaf below each node.
        self.first: NDArray[Any] = np.cumsum(tree._is_leaf) - tree._is_leaf
        self.last: NDArray[Any] = self.first.copy()
        self.height: Floats = self.first.astype(np.float64)
        self.depth: Floats = np.zeros(len(tree))
        children: list[list[int]] = [[] for _ in self.parents]
        for node, parent in enumerate(self.parents.tolist()):
            if parent >= 0:
                self.depth[node] = self.depth[parent] + 1
                children[parent].append(node)
        for node in np.flatnonzero(~tree._is_leaf)[::-1].tolist():
            self.height[node] = (
                self.height[children[node][0]] + self.height[children[node][-1]]
            ) / 2
            self.last[node] = self.last[children[node][-1]]
        self.depth[tree._is_leaf] = self.depth.max()

    def named_nodes(self, preferred: Any) -> list[int]:
        """Choose nodes whose names will not collide: the preferred, then the most telling."""
        sizes, leaves = self.last - self.first + 1, self.last.max() + 1
        if leaves <= MOST_NAMES:
            return list(np.flatnonzero(self.depth == self.depth.max()))
        gap = leaves / MOST_NAMES
        small = sizes <= 5 * gap
        chosen: list[int] = []
        covered = np.zeros(leaves, dtype=bool)
        for node in np.lexsort((-sizes, ~preferred)).tolist():
            below = covered[self.first[node] : self.last[node] + 1]
            if not small[node] or (below.any() and not preferred[node]):
                continue
            if (np.abs(self.height[chosen] - self.height[node]) >= gap).all():
                chosen.append(node)
                below[:] = True
        return chosen


def _draw_tree(axes: "Axes", shape: _Dendrogram, nodes: pd.DataFrame, colours: Any) -> None:
    below = shape.parents >= 0
    x, y = shape.depth[below], shape.height[below]
    parent_x, parent_y = shape.depth[shape.parents[below]], shape.height[shape.parents[below]]
    width = float(np.clip(150 / (shape.last.max() + 1), 0.4, 1.2))
    axes.vlines(parent_x, parent_y, y, colours[shape.parents[below]], linewidth=max(width, 0.7))
    axes.hlines(y, parent_x, x, colours[below], linewidth=width)
    selected = nodes["selected"].to_numpy()
    marked = np.flatnonzero(selected)
    axes.scatter(shape.depth[marked], shape.height[marked], 20, "black", zorder=3, clip_on=False)
    named = shape.named_nodes(selected)
    axes.set_yticks(
        shape.height[named], [plot_text(str(nodes.index[node])[-30:]) for node in named]
    )
    axes.tick_params(length=0, labelleft=False, labelright=True, labelsize="x-small")
    for label, node in zip(axes.get_yticklabels(), named, strict=True):
        label.set(color=colours[node], fontweight="bold" if selected[node] else "normal")
    for node in np.setdiff1d(marked, named) if len(marked) <= MOST_NAMES // 2 else ():
        place = (shape.depth[node], shape.height[node])
        name = plot_text(nodes.index[node])
        axes.annotate(name, place, (-3, 3), textcoords="offset points", **_BESIDE_NODE)
    axes.set(xticks=[], ylim=(shape.last.max() + 0.5, -0.5))
    axes.set_xlabel("\N{BLACK CIRCLE} starts a group", fontsize="small")
    axes.spines[:].set_visible(False)


def _draw_effects(axes: "Axes", logs: Floats, colours: Any, few: bool) -> None:
    """Draw a row for each column of `logs`: a log odds ratio and the two ends of its interval."""
    ratio, lower, upper = np.exp(np.clip(logs, -30, 30))
    rows = np.arange(len(ratio))
    axes.axvline(1, color=_MIXED, linewidth=0.7)
    if few:
        axes.hlines(rows, lower, upper, colours)
    else:
        pale = require("matplotlib.colors", "plots", "plot()").to_rgba_array(colours) * 0.3 + 0.7
        axes.hlines(rows, lower, upper, pale, linewidth=max(0.5, 560 / len(rows)))
    axes.scatter(ratio, rows, 14 if few else 1.5, colours, linewidths=0, zorder=3)
    axes.set(xscale="log", yticks=[], ylim=(len(rows) - 0.5, -0.5))
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(labelsize="small")


def _label_ratios(axes: "Axes") -> None:
    """Use plain numbers at round values; a log axis has none between 0.9 and 1.1."""
    ticker = require("matplotlib.ticker", "plots", "plot()")
    low, high = axes.get_xlim()
    wide = ticker.LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,), numticks=6)
    axes.xaxis.set_major_locator(
        wide if high > 5 * low else ticker.MaxNLocator(6, steps=[1, 2, 2.5, 5])
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(ticker.NullLocator())


def _shown_exposures(exposures: Any, known: list[Any]) -> list[Any]:
    if exposures is None:
        return known[:MOST_EXPOSURES]
    several = np.iterable(exposures) and not isinstance(exposures, str)
    shown = list(exposures) if several else [exposures]
    if not shown or any(name not in known for name in shown):
        raise InputError(f"exposures must list some of {listing(known)}, not {exposures!r}.")
    return shown


def plot_tree_fit(fit: "TreeFit", per: Any, level: float, exposures: Any) -> "Figure":
    """Draw the outcomes above, and the largest groups below on the same scales."""
    layout = fit._layout
    shown = _shown_exposures(exposures, layout.exposures)
    summary = fit.summary(per, level)
    by_outcome, by_group = fit.exposure_effects(level), fit.group_effects(level=level)
    groups = summary[summary.index.get_level_values("column") == shown[0]].droplevel("column")
    rank = np.argsort(np.argsort(-groups["n_obs"].to_numpy(), kind="stable"))
    palette = np.array([*np.take(_COLOURS, rank, mode="wrap"), _MIXED])
    colours = palette[subtree_groups(layout, fit._result["group"])]
    listed = rank < MOST_NAMES // 2

    pyplot = require("matplotlib.pyplot", "plots", "plot()")
    heights = [0.5 + 0.15 * min(len(layout.outcomes), MOST_NAMES), 0.3 + 0.18 * listed.sum()]
    figure: Figure = pyplot.figure(
        figsize=(4 + 2.8 * len(shown), sum(heights) + 1.2), layout="constrained"
    )
    grid = figure.add_gridspec(2, len(shown) + 1, height_ratios=heights)
    _draw_tree(figure.add_subplot(grid[0, 0]), _Dendrogram(layout.tree), fit.nodes, colours)
    for place, name in enumerate(shown, start=1):
        step = float(summary.xs(name, level="column")["per"].iloc[0])
        outcome_logs, group_logs = (
            step * table.xs(name, level="column")[["mean", "lower", "upper"]].to_numpy().T
            for table in (by_outcome, by_group)
        )
        above = figure.add_subplot(grid[0, place])
        below = figure.add_subplot(grid[1, place], sharex=above)
        few = len(layout.outcomes) <= MOST_NAMES
        _draw_effects(above, outcome_logs, colours[layout.outcome_nodes], few)
        _draw_effects(below, group_logs[:, listed], palette[:-1][listed], True)
        _label_ratios(below)
        above.set_title(f"{plot_text(name)}, by outcome", fontsize="medium")
        below.set_title("by group" if listed.all() else "by group (the largest)", fontsize="medium")
        below.set_xlabel(f"Odds ratio per {step:g}, {100 * level:g}% interval", fontsize="small")
    _name_groups(figure.add_subplot(grid[1, 0]), groups[listed], palette[:-1][listed])
    return figure


def _name_groups(axes: "Axes", groups: pd.DataFrame, colours: Any) -> None:
    axes.set(ylim=(len(groups) - 0.5, -0.5))
    axes.set_axis_off()
    for row, (number, group) in enumerate(groups.iterrows()):
        names = textwrap.shorten(group["subtrees"], 30, placeholder=" ...")
        text = plot_text(f"{number}: {names} (n = {group['n_obs']:,})")
        axes.text(0, row, text, color=colours[row], fontsize="x-small", va="center")
