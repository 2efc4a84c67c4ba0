"""Panels for a term's effects: curves over time, sorted levels, fields and maps."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._display import as_text, plot_text
from filbert.errors import InputError
from filbert.latent.plots.fields import FieldPainter
from filbert.latent.plots.maps import Painter, choropleth, map_panels
from filbert.latent.plots.panels import BAND, INK, MUTED, Panel, evenly_spaced, palette, percent
from filbert.latent.plots.polygons import read_outlines
from filbert.latent.plots.scales import place_labels, short_text
from filbert.latent.plots.series import MOST_BANDS
from filbert.latent.plots.smooths import lag_panels, smooth_panels
from filbert.latent.smooths import BoundSmooth
from filbert.latent.summaries import interval_columns
from filbert.latent.terms.lagged import LagBasis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.fit import Fit

_MOST_NAMED_LEVELS = 25
_MOST_INTERVALS = 1000

# Effects along one part of their labels, by the name of the other parts.
Slices = dict[str, pd.DataFrame]


def _slices(effects: pd.DataFrame, level: int) -> Slices:
    others: list[Any] = [k for k in range(effects.index.nlevels) if k != level]
    if not others:
        return {"": effects}
    index: Any = effects.index
    groups = effects.droplevel(others).groupby([index.codes[k] for k in others], sort=False)
    rest = index.droplevel(level).unique()
    return {as_text(label): table for label, (_, table) in zip(rest, groups, strict=True)}


def _curves(axes: "Axes", slices: Slices, title: str, level: float) -> None:
    from matplotlib.patches import Patch

    times = place_labels(axes, next(iter(slices.values())).index)
    order = np.argsort(times)
    axes.axhline(0, color=MUTED, linewidth=0.5)
    axes.set(title=title, ylabel="effect")
    if len(slices) > MOST_BANDS:
        means = np.column_stack([table["mean"] for table in slices.values()])
        shown = means[order][:, evenly_spaced(len(slices), _MOST_INTERVALS)]
        axes.plot(
            times[order], shown, color=INK, linewidth=0.6, alpha=min(0.6, 3 / len(slices) ** 0.5)
        )
        return
    colours = palette(len(slices))
    for colour, table in zip(colours, slices.values(), strict=True):
        mean, lower, upper = table[["mean", *interval_columns(level)]].to_numpy()[order].T
        axes.fill_between(times[order], lower, upper, color=colour, **BAND)
        axes.plot(times[order], mean, color=colour)
    if len(slices) > 1:
        keys = [Patch(color=colour) for colour in colours]
        axes.legend(
            keys, [f" {plot_text(name)}" for name in slices], frameon=False, fontsize="small"
        )


def _intervals(axes: "Axes", effects: pd.DataFrame, title: str, level: float) -> None:
    ranks = evenly_spaced(len(effects), _MOST_INTERVALS)
    shown = effects.iloc[np.argsort(effects["mean"].to_numpy())[ranks]]
    named = len(effects) <= _MOST_NAMED_LEVELS
    axes.axvline(0, color=MUTED, linewidth=0.5)
    lower, upper = interval_columns(level)
    axes.hlines(ranks, shown[lower], shown[upper], color=INK, alpha=0.6 if named else 0.25)
    axes.plot(shown["mean"], ranks, ".", color=INK, markersize=7 if named else 2)
    axes.set(title=title, xlabel=f"effect, with its {percent(level)} interval")
    if named:
        axes.set_yticks(ranks, [short_text(label) for label in shown.index])
    else:
        axes.set_ylabel(f"rank among {len(effects):,} levels")


def effect_panels(
    fit: "Fit", name: str, geometry: Any, most: int, scale: str, level: float
) -> list[Panel]:
    """Return at most so many panels, of the kind that suits the term."""
    if scale not in ("link", "response"):
        raise InputError(f"scale must be 'link' or 'response', not {scale!r}.")
    term, response = fit.model._terms[name], scale == "response"
    if isinstance(term, BoundSmooth) and geometry is None:
        return smooth_panels(fit, name, term, response, most, level)
    if isinstance(term.basis, LagBasis) and geometry is None:
        return lag_panels(fit, name, term.basis, response, level)
    if response:
        raise InputError(f"scale='response' is for smooths and lags, and {name!r} is neither.")
    effects = fit.effects(name, level)
    painter: Painter
    if geometry is not None:
        slices = _slices(effects, int(term.time_level == 0 and effects.index.nlevels > 1))
        painter = partial(choropleth, read_outlines(geometry, next(iter(slices.values())).index))
        return map_panels(painter, slices, name, most)
    if term.mesh is not None:
        slices = _slices(effects, effects.index.names.index("vertex"))
        field = FieldPainter(fit.model, name)
        return map_panels(field, slices, name, most, field.vertices)
    # The elements of a user's block, if they are numbered or dated, are taken to be in sequence.
    in_sequence = term.kind == "gmrf" and effects.index.get_level_values(0).dtype.kind in "iufM"
    if term.time_level is not None or in_sequence:
        slices = _slices(effects, term.time_level or 0)
        return [partial(_curves, slices=slices, title=plot_text(name), level=level)]
    if term.kind != "slopes" or effects.index.nlevels == 1:
        return [partial(_intervals, effects=effects, title=plot_text(name), level=level)]
    components = list(effects.groupby(level=-1, sort=False))[:most]
    return [
        partial(
            _intervals, effects=table.droplevel(-1), title=plot_text(f"{name}: {part}"), level=level
        )
        for part, table in components
    ]
