"""`predict`'s table as a map, a raster or a series."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._column import Floats, Mask
from filbert._display import as_text
from filbert._labels import Codes, cross, listing
from filbert._run import flag, one_or_several
from filbert._table import Table
from filbert.errors import InputError
from filbert.latent.plots.atlas import amounts, draw_maps, probabilities
from filbert.latent.plots.columns import roles_in
from filbert.latent.plots.layout import Keys, Layout, lay_out
from filbert.latent.plots.maps import Painter, choropleth
from filbert.latent.plots.panels import LARGE, SERIES, Panel, draw_grids, evenly_spaced, percent
from filbert.latent.plots.places import PlacePainter
from filbert.latent.plots.polygons import read_outlines
from filbert.latent.plots.scales import is_skewed
from filbert.latent.plots.series import Frame, Series, draw_series
from filbert.latent.summaries import DEFAULT_LEVEL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

_SIZES = ("exposure", "trials")
_MOST_PANELS = 12
_MOST_COINCIDENT = 0.05  # the share of points that may lie on others
_NUDGE = 1e-4  # of the extent of the points


@dataclass(frozen=True)
class _Predicted:
    """The columns of `predict`'s table, each by row or group, and then by level or time."""

    mean: Floats
    sd: Floats
    lower: Floats
    upper: Floats
    p_above: Floats | None
    inner: pd.Index | None  # the levels or the times
    name: str
    above: float | None
    level: float | None  # if the user chose one

    @property
    def exceedance(self) -> str:
        return f"probability above {self.above:g}"


def _name_of(model: "Model", kind: str, options: dict[str, Any]) -> str:
    response = model.response_name or "response"
    exposure = model._recipe.sources.get("exposure", model._recipe.sources.get("trials"))
    per = f"{response} / {exposure}" if isinstance(exposure, str) else f"rate of {response}"
    names = {"link": "linear predictor", "mean": f"mean of {response}", "response": response}
    names["rate"] = names["mean"] if exposure is None else per
    if options.get("only") is not None:
        names["link"] = f"effect of {', '.join(one_or_several(options['only']))}"
    if model._levels is not None:
        names |= {"mean": "probability", "rate": "probability"}
    name = (names | {"survival": "share surviving"}).get(kind, kind)
    if options.get("by") is None or options.get("average"):
        return name
    return f"total {response}" if kind in ("mean", "rate") else f"total of {name}"


def _observed(model: "Model", rows: Table) -> Floats | None:
    """Return the responses of the rows, if they have any that are plain numbers."""
    if model._levels is not None or len(model._bounds.upper):
        return None
    if rows is model._table:
        return model._response
    needed = model._regression.response_columns
    if not needed or not all(name in rows for name in needed):
        return None
    response = model._regression.response(rows)
    return None if response is None else response.numbers(missing=True)


def _hidden(place: Codes, layout: Layout, found: _Predicted) -> Mask:
    """Mark the predictions whose spot on their map has an earlier, different one."""
    spots = layout.part.astype(np.int64) * (place.max() + 1) + place
    _, first, spot = np.unique(spots, return_index=True, return_inverse=True)
    # New responses and new levels are drawn for each row, so equal rows differ by chance.
    apart = np.abs(found.mean - found.mean[first][spot]) > 0.1 * found.sd + 1e-9 * abs(found.mean)
    return np.asarray(apart.any(axis=1))


def _painter(found: _Predicted, layout: Layout, geometry: Any) -> tuple[Painter, float, Codes]:
    """Return a painter of the distinct places, its height over its width, and each row's place."""
    place = cross(layout.along)
    hidden = np.flatnonzero(_hidden(place.codes, layout, found))
    if len(hidden) > (_MOST_COINCIDENT * len(place.codes) if geometry is None else 0):
        names = [factor.labels.name for factor in layout.along]
        raise InputError(
            f"Several predictions differ at {listing(place.labels[np.unique(place.codes[hidden])])}"
            f". Combine them with by={names!r} and average=True, or give each a map with split=."
        )
    if geometry is not None:
        outlines = read_outlines(geometry, place.labels)
        corners = np.concatenate([np.empty((0, 2)), *(ring for own in outlines for ring in own)])
        width, height = np.ptp(corners, axis=0) if len(corners) else (1, 1)
        return partial(choropleth, outlines), height / (width or 1), place.codes
    for labels in (factor.labels for factor in layout.along):
        if labels.dtype.kind not in "iuf":
            raise InputError(
                f"Two columns in along are coordinates, but {labels.name!r} has {listing(labels)}. "
                "For a series of each of its labels, give it as split=."
            )
    points = np.column_stack([place.labels.get_level_values(k) for k in range(2)]).astype(float)
    # A few points that coincide, as rounded coordinates do, divide their tile between them.
    turns = np.arange(len(hidden))
    nudges = _NUDGE * np.ptp(points, axis=0) * np.column_stack([np.cos(turns), np.sin(turns)])
    codes = place.codes.copy()
    codes[hidden] = len(points) + turns
    points = np.vstack([points, points[place.codes[hidden]] + nudges])
    painter = PlacePainter(points, [str(name) for name in place.labels.names], layout.sphere)
    return painter, painter.tallness, codes


def _maps(found: _Predicted, layout: Layout, geometry: Any, log: bool | None) -> "Figure":
    painter, tallness, place = _painter(found, layout, geometry)
    inner = (
        [""] if found.inner is None else [f"{found.inner.name} {as_text(k)}" for k in found.inner]
    )
    count = len(layout.titles) * len(inner)
    shown = [divmod(k, len(inner)) for k in evenly_spaced(count, _MOST_PANELS)]

    def maps(values: Floats, suffix: str = "") -> dict[str, Floats]:
        made = {}
        for part, column in shown:
            rows, colours = layout.part == part, np.full(place.max() + 1, np.nan)
            colours[place[rows]] = values[rows, column]
            made[", ".join(filter(None, [layout.titles[part], inner[column], suffix]))] = colours
        return made

    centre, positive = found.above, (found.mean > 0).all() and found.inner is None
    if log is None:  # around a threshold, a half is as far as a double
        log = bool(positive) and (is_skewed(found.mean) if centre is None else centre > 0)
    means = maps(found.mean)
    if found.level is not None:
        ends = [maps(found.lower, f"lower {percent(found.level)} limit")]
        ends.append(maps(found.upper, f"upper {percent(found.level)} limit"))
        means = ends[0] | maps(found.mean, "mean") | ends[1]
    sets = [amounts(means, found.name, log, centre)]
    if found.p_above is not None:
        sets.append(probabilities(maps(found.p_above), found.exceedance))
    elif len(means) == 1:
        sets.append(amounts(maps(found.sd), "standard deviation", log, None))
    figure = draw_maps(painter, tallness, sets)
    if len(shown) < count:
        figure.suptitle(f"{len(shown)} of {count:,} maps", fontsize="medium")
    return figure


def _series(
    found: _Predicted, layout: Layout, observed: Floats | None, frame: Frame
) -> list[Panel]:
    """Return a panel of the parts, or with levels or times a panel for each part."""
    order = np.lexsort([factor.codes for factor in layout.along] + [layout.part])
    parts = np.split(order, np.flatnonzero(np.diff(layout.part[order])) + 1)
    panels: list[Panel] = []

    def add(frame: Frame, cuts: list[tuple[str, Codes, Any]]) -> None:
        """`cuts` has each series' name, its positions, and its index into the predictions."""
        series = [
            Series(
                name,
                at,
                found.mean[cut],
                (found.lower[cut], found.upper[cut]),
                None if observed is None else observed[cut[0]],
            )
            for name, at, cut in cuts
        ]
        panels.append(partial(draw_series, series=series, frame=frame))
        if found.p_above is not None:
            chances = [Series(name, at, found.p_above[cut]) for name, at, cut in cuts]
            plain = replace(frame, threshold=None, log=False, is_probability=True)
            own = replace(plain, quantity=found.exceedance, interval="")
            panels.append(partial(draw_series, series=chances, frame=own))

    named = list(zip(layout.titles, parts, strict=True))
    if not layout.along:
        assert found.inner is not None
        rank = np.argsort(found.inner).astype(np.int32)
        at = np.arange(len(rank), dtype=np.int32)
        curves = [(name, at, (row, rank)) for name, rows in named for row in rows]
        add(replace(frame, labels=found.inner[rank], joined=True), curves)
        return panels
    codes = layout.along[0].codes
    if found.inner is None:
        add(frame, [(name, codes[rows], (rows, 0)) for name, rows in named])
        return panels
    for name, rows in (named[k] for k in evenly_spaced(len(named), _MOST_PANELS)):
        title = f"{layout.legend}: {name}" if layout.legend else ""
        levels = [(as_text(own), codes[rows], (rows, k)) for k, own in enumerate(found.inner)]
        add(replace(frame, title=title, legend=str(found.inner.name)), levels)
    return panels


def plot_prediction(
    fit: "Fit",
    data: Any = None,
    kind: str = "mean",
    *,
    geometry: Any = None,
    along: Any = None,
    split: Any = None,
    log: bool | None = None,
    label: str | None = None,
    **options: Any,
) -> "Figure":
    """Predict with `options`, and draw the result."""
    model, grouped = fit.model, options.get("by") is not None
    log = None if log is None else flag(log, "log")
    table = fit.predict(data, kind, **options)
    if table.empty:
        raise InputError("data has no rows, so there is nothing to draw.")
    rows = model._table if data is None else model._regression.new_table(data)
    has_inner = kind == "survival" or (model._levels is not None and kind != "response")
    has_inner &= not (kind == "link" and model.family.name == "ordinal")
    inner = None
    outer: Any = table.index
    if has_inner:
        width = len(np.atleast_1d(options["times"])) if kind == "survival" else 0
        last = outer.get_level_values(-1)
        inner = last[: width or last.nunique()]
        outer = outer[:: len(inner)].droplevel(-1)
    # The ends of the interval are named after the level, so columns are taken by position.
    mean, sd, lower, _, upper, *rest = table.to_numpy().T.reshape(table.shape[1], len(outer), -1)
    name = _name_of(model, kind, options) if label is None else as_text(label)
    above, level = options.get("above"), options.get("level")
    found = _Predicted(mean, sd, lower, upper, rest[0] if rest else None, inner, name, above, level)
    if log and not ((mean > 0).any() and (lower >= 0).all() and (above is None or above > 0)):
        raise InputError("log=True needs predictions, and any threshold, that are above 0.")

    roles = roles_in(model, options.get("exclude", ()), options.get("only"))
    if kind in ("mean", "response", "link") and options.get("only") is None:
        sizes = (options.get(name, model._recipe.sources.get(name)) for name in _SIZES)
        roles.sizes = [name for name in sizes if isinstance(name, str) and name in rows]
    keys = Keys(roles, rows, outer if grouped else None)
    layout = lay_out(keys, along, split, geometry, inner=kind == "survival")
    if geometry is not None or len(layout.along) == 2:
        return _maps(found, layout, geometry, log)
    as_fitted = not grouped and not any(options.get(n) is not None for n in _SIZES)
    observed = _observed(model, rows) if as_fitted and kind in ("mean", "response") else None
    interval = percent(DEFAULT_LEVEL if level is None else level)
    frame = Frame(
        layout.along[0].labels if layout.along else pd.Index([]),
        layout.joined,
        name,
        interval,
        legend=layout.legend,
        threshold=above,
        log=bool(log),
        is_probability=has_inner
        and kind != "link"
        and (not grouped or bool(options.get("average"))),
        ordered=model.family.name == "ordinal" and has_inner,
    )
    panels = _series(found, layout, observed, frame)
    return draw_grids((panels, SERIES if len(panels) <= 2 else LARGE))
