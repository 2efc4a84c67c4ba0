"""Marginal means with their intervals, or as curves with bands."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._column import Floats
from filbert._display import plot_text
from filbert.errors import InputError
from filbert.latent.plots.panels import BAND, SERIES, draw_grids, evenly_spaced, palette, percent
from filbert.latent.summaries import DEFAULT_LEVEL, interval_columns
from filbert.latent.tables.grid import Grid, read_names
from filbert.latent.tables.means import means_on_grid
from filbert.latent.tables.results import plain_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from filbert.latent.fit import Fit

_MOST_SERIES = 12
_MOST_PANELS = 12
_MOST_TICKS = 30
_CROWDED_LETTERS = 55  # across one panel, beyond which labels are slanted
_WIDEST_DODGE = 0.6  # of the gap between two levels


def _with_quartiles(fit: "Fit", columns: Sequence[str], at: Any) -> Any:
    """Show only three values of a number that would otherwise give a series for each of many."""
    if not isinstance(at, Mapping | None):
        return at  # `means` refuses it
    at, table = dict(at or {}), fit.model._table
    for name in (name for name in columns if name not in at and name in table._read):
        column = table.column(name, "by")
        if column.levels is None and len(np.unique(column.values)) > _MOST_SERIES:
            quartiles = np.nanquantile(column.values, [0.25, 0.5, 0.75], method="nearest")
            at[name] = np.unique(quartiles)
    return at


def _word(label: Any) -> str:
    return f"{label:.4g}" if isinstance(label, float) else plot_text(label)


def _panel(
    axes: "Axes",
    values: Floats,
    along: pd.Index,
    series: pd.Index | None,
    *,
    style: str,
    title: str,
    quantity: str,
) -> None:
    """Draw an array (series, place, 3) of means and their two ends."""
    count = len(values)
    places = np.arange(len(along), dtype=float) if style == "levels" else along.to_numpy(float)
    gap = np.diff(np.sort(places)).min() if len(places) > 1 else 1
    step = gap * min(0.12, _WIDEST_DODGE / count)
    colours = palette(count, ordered=series is not None and series.dtype.kind == "f")
    for k, (own, colour) in enumerate(zip(values, colours, strict=True)):
        order = np.argsort(places)
        x, (mean, lower, upper) = places[order], own[order].T
        if style == "curve":
            axes.fill_between(x, lower, upper, color=colour, **BAND)
            axes.plot(x, mean, color=colour)
            continue
        x = x + step * (k - (count - 1) / 2)
        axes.vlines(x, lower, upper, color=colour)
        line = "-" if count > 1 or style == "values" else ""
        axes.plot(x, mean, f"o{line}", color=colour, linewidth=0.8, markersize=5)
    if style == "levels":
        shown = evenly_spaced(len(along), _MOST_TICKS)
        words = [_word(label) for label in plain_labels(along[shown])]
        crowded = len(words) * max(map(len, words)) > _CROWDED_LETTERS
        slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if crowded else {}
        axes.set_xticks(shown, words, **slant)
        axes.set_xlim(-0.5, len(along) - 0.5)
    axes.set(xlabel=plot_text(along.name), ylabel=quantity)
    axes.set_title(title, fontsize="medium")


def _quantity(fit: "Fit", kind: str, on: str | None, level: float) -> str:
    model = fit.model
    name = str(on or model.response_name or "the response")
    words = {"link": f"{name} (link)", "mean": name, "rate": f"{name} (rate)"}
    if on is None and model.family.name in ("gaussian", "student_t"):
        words["link"] = name
    if model._levels is not None and kind != "link":
        words[kind] = "probability"
    return plot_text(f"{words.get(kind, kind)}, with {percent(level)} interval")


def _style(grid: Grid, name: str) -> str:
    axis = grid.axes[name]
    if axis.is_factor:
        return "levels"
    return "curve" if len(axis.labels) > _MOST_SERIES else "values"


def plot_means(
    fit: "Fit",
    names: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    kind: str = "link",
    on: str | None = None,
    times: Sequence[float] | Floats | None = None,
    level: float = DEFAULT_LEVEL,
) -> "Figure":
    """Put the first of `names` along the axis. The next column has colours, and the rest panels."""
    if not (named := read_names(names, "names")):
        raise InputError('plot("means") needs a column of the formula, as in plot("means", "arm").')
    shown = [*named, *read_names(by, "by")]
    timed = times is not None  # the times then take the axis
    if fit.model in fit.model._parts.values():
        at = _with_quartiles(fit, shown[not timed :], at)
    grid, table = means_on_grid(fit, shown, None, at, kind, on, times, level)
    parts = [grid.axes[name].labels for name in shown]
    if table.index.nlevels > len(shown):
        parts.append(table.index.get_level_values(-1)[: len(table) // grid.size])
    values = table[["mean", *interval_columns(level)]].to_numpy().reshape(*map(len, parts), 3)
    if timed:
        values, parts = np.moveaxis(values, -2, 0), [parts[-1], *parts[:-1]]
    along, series, split = parts[0], parts[1] if len(parts) > 1 else None, parts[2:]
    values = values.reshape(len(along), 1 if series is None else len(series), -1, 3)
    if values.shape[1] > _MOST_SERIES or values.shape[2] > _MOST_PANELS:
        raise InputError(
            f"That would be {values.shape[1]:,} series in each of {values.shape[2]:,} panels, and "
            f"the limits are {_MOST_SERIES} and {_MOST_PANELS}. Choose fewer values with at=."
        )
    titles = [
        ", ".join(
            f"{plot_text(part.name)} = {_word(plain_labels(part)[k])}"
            for part, k in zip(split, places, strict=True)
        )
        for places in np.ndindex(*map(len, split))
    ]
    style = "curve" if timed and len(along) > 1 else "values" if timed else _style(grid, shown[0])
    draw = partial(_panel, along=along, series=series, style=style)
    quantity = _quantity(fit, kind, on, level)
    panels = [
        partial(draw, values=values[:, :, k].swapaxes(0, 1), title=title, quantity=quantity)
        for k, title in enumerate(titles)
    ]
    figure = draw_grids((panels, SERIES))
    limits = np.array([axes.get_ylim() for axes in figure.axes])
    for axes in figure.axes:
        axes.set_ylim(limits.min(), limits.max())
    if series is not None:
        words, title = [_word(label) for label in plain_labels(series)], plot_text(series.name)
        lines = figure.axes[0].get_lines()
        figure.legend(lines, words, title=title, loc="outside right center", frameon=False)
    return figure
