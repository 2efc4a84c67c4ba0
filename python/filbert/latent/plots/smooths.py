"""Panels for smooths and distributed lags: curves with a band and a rug, and surfaces."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse

from filbert._column import Floats
from filbert._display import plot_text
from filbert._sparse import from_scipy, to_scipy
from filbert.latent.partial_effects import lag_effects, summarise_request, summarise_term
from filbert.latent.plots.panels import BAND, INK, MUTED, Panel, evenly_spaced
from filbert.latent.prediction import Quantity, parameter_of, request_for
from filbert.latent.rows import rows_of_terms
from filbert.latent.smooths import BoundSmooth
from filbert.latent.terms.lagged import LagBasis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

_CURVE_VALUES = 150
_SURFACE_VALUES = 40
_MOST_MARKS = 1000
_CONTOURS = 20
_RATIOS = {"log": "ratio of means", "logit": "odds ratio", "cloglog": "hazard ratio"}


def _curve(
    axes: "Axes", table: pd.DataFrame, rug: Floats, neutral: float | None, **texts: str
) -> None:
    at = table.index.to_numpy()
    if neutral is not None:
        axes.axhline(neutral, color=MUTED, linewidth=0.5)
    _, _, lower, _, upper = table.to_numpy().T  # the ends are named after their level
    axes.fill_between(at, lower, upper, color=INK, **BAND)
    axes.plot(at, table["mean"], color=INK)
    marks = np.sort(rug)[evenly_spaced(len(rug), _MOST_MARKS)]
    opacity = float(np.clip(10 / np.sqrt(len(marks) + 1), 0.3, 0.8))
    along = axes.get_xaxis_transform()
    axes.vlines(marks, 0, 0.03, transform=along, color="black", linewidth=0.5, alpha=opacity)
    axes.locator_params("x", integer=at.dtype.kind == "i")
    axes.set_ymargin(0.08)
    axes.set(**{key: plot_text(text) for key, text in texts.items()})


def _surface(
    axes: "Axes",
    values: "pd.Series[float]",
    points: list[Floats],
    neutral: float | None,
    title: str,
    legend: str,
) -> None:
    """Draw values that are indexed by the horizontal and the vertical coordinate."""
    from matplotlib.colors import CenteredNorm
    from matplotlib.ticker import MaxNLocator

    grid = values.unstack(0)
    colours: dict[str, Any] = {"cmap": "viridis"}
    if neutral is not None:
        colours = {"cmap": "RdBu_r", "norm": CenteredNorm(neutral)}
    # One contour lies at the neutral value, so that no band holds both signs.
    origin = neutral or 0.0
    steps = MaxNLocator(_CONTOURS).tick_values(values.min() - origin, values.max() - origin)
    filled = axes.contourf(grid.columns, grid.index, grid, np.add(origin, steps), **colours)
    axes.locator_params("y", integer=grid.index.dtype.kind == "i")
    if points:
        shown = evenly_spaced(len(points[0]), _MOST_MARKS)
        axes.plot(*(x[shown] for x in points), ".", color="black", markersize=1, alpha=0.35)
    across, up = map(plot_text, values.index.names)
    axes.set(title=plot_text(title), xlabel=across, ylabel=up)
    axes.figure.colorbar(filled, ax=axes, shrink=0.9, label=plot_text(legend))


def _smooth_on_grid(
    fit: "Fit",
    name: str,
    term: BoundSmooth,
    grid: pd.Index,
    code: int,
    rows: Any,
    response: bool,
    level: float,
) -> pd.DataFrame:
    """Summarise a smooth. For the response, X and the other smooths are averaged over `rows`."""
    model = fit.model
    values = [grid.get_level_values(k).to_numpy() for k in range(grid.nlevels)]
    held = term.columns(model._table)[grid.nlevels :]
    values += [np.full(len(grid), np.median(column.numbers())) for column in held]
    design = term.design_at(values, np.full(len(grid), code, np.int32))
    if not response:
        return summarise_term(fit, name, design, grid, level)

    def average(matrix: Any) -> Any:
        mean = scipy.sparse.csr_array(np.atleast_2d(to_scipy(matrix)[rows].mean(axis=0)))
        return from_scipy(mean[np.zeros(len(grid), int)])

    designs = {
        own: design if own == name else average(other.new_design(model._table)[0])
        for own, other in model._terms.items()
        if isinstance(other, BoundSmooth)
    }
    predictors = [
        (
            average(own.regression.matrix(model._table)),
            np.full(len(grid), own.offset[rows].mean() if len(own.offset) else 0.0),
        )
        for own in model._predictors
    ]
    typical = replace(rows_of_terms(model, designs, len(grid)), predictors=predictors)
    parameter = parameter_of(model, name)
    quantity = Quantity("parameter", parameter) if parameter else Quantity("rate")
    return summarise_request(
        fit, partial(request_for, model, typical, quantity, level=level), grid, level
    )


def smooth_panels(
    fit: "Fit", name: str, term: BoundSmooth, response: bool, most: int, level: float
) -> list[Panel]:
    """Return a curve or a surface for each level. Further covariates are held at their medians."""
    table, shown = fit.model._table, term.axes[:2]
    data = [column.numbers() for column in term.columns(table)[:2]]
    for k, axis in enumerate(shown):
        if axis.spline.cyclic:
            start, end = axis.spline.knots[[0, -1]]
            data[k] = start + (data[k] - start) % (end - start)
    count = _CURVE_VALUES if len(shown) == 1 else _SURFACE_VALUES
    grids = [pd.Index(axis.grid(count), name=axis.name) for axis in shown]
    grid = grids[0] if len(shown) == 1 else pd.MultiIndex.from_product(grids)
    # A varying coefficient is no value of the response, and levels have no mean.
    response = response and not term.covariates and fit.model._levels is None
    legend = f"coefficient of {term.covariates[0]}" if term.covariates else "effect"
    shown_as = parameter_of(fit.model, name) or f"mean of {fit.model.response_name}"
    legend, neutral = (shown_as, None) if response else (legend, 0.0)

    panels: list[Panel] = []
    codes, levels = term.level_codes(table), [""] if term.levels is None else list(term.levels)
    for code in evenly_spaced(len(levels), most):
        rows = np.arange(table.rows) if codes is None else np.flatnonzero(codes == code)
        found = _smooth_on_grid(fit, name, term, grid, code, rows, response, level)
        title = name if codes is None else f"{name}: {levels[code]}"
        points = [values[rows] for values in data]
        if len(shown) == 1:
            texts: dict[str, Any] = {"title": title, "xlabel": shown[0].name, "ylabel": legend}
            panels.append(partial(_curve, table=found, rug=points[0], neutral=neutral, **texts))
            continue
        surface = partial(_surface, points=points, title=title)
        panels.append(partial(surface, values=found["mean"], neutral=neutral, legend=legend))
        if codes is None:
            spread = "standard deviation"
            panels.append(partial(surface, values=found["sd"], neutral=None, legend=spread))
    return panels


def _ratio_of(model: "Model", term: str) -> str | None:
    """Say what the exponential of a difference in the linear predictor is, if it is anything."""
    if parameter_of(model, term):
        return None
    made = model._core_family
    usual = "log" if made.takes_exposure else "logit" if made.takes_trials else ""
    return _RATIOS.get(model.family.link or usual)


def lag_panels(fit: "Fit", name: str, basis: LagBasis, response: bool, level: float) -> list[Panel]:
    """Return the sum over lags by value, and the surface; or for a linear lag, each lag's slope."""
    seen = basis.history.values
    ratio = _ratio_of(fit.model, name) if response else None
    legend, neutral = (ratio, 1.0) if ratio else ("effect", 0.0)

    def effects(at: Any, reference: float, by_lag: bool) -> pd.DataFrame:
        found = lag_effects(fit, name, at, reference, by_lag, level)
        return found.apply(np.exp) if ratio else found

    curve = partial(_curve, neutral=neutral, ylabel=legend)
    if basis.axis is None:
        slopes, title = effects(1, 0, True).droplevel(0), f"{name}: for each unit"
        return [partial(curve, table=slopes, rug=np.empty(0), title=title, xlabel="lag")]
    median = float(np.median(seen))
    total = effects(basis.axis.grid(_CURVE_VALUES), median, False)
    each = effects(basis.axis.grid(_SURFACE_VALUES), median, True)["mean"]
    against = f"against {median:.3g}"
    return [
        partial(curve, table=total, rug=seen, title=f"All lags, {against}", xlabel=name),
        partial(
            _surface,
            values=each,
            points=[],
            neutral=neutral,
            title=f"Each lag, {against}",
            legend=legend,
        ),
    ]
