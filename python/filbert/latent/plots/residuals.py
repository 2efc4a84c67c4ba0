"""Quantile residuals against normal quantiles, fitted values and covariates."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri

from filbert import _core
from filbert._column import Column, Floats
from filbert._display import plot_text
from filbert._labels import Factor, listing
from filbert._run import one_or_several
from filbert.errors import InputError
from filbert.latent.plots.columns import roles_in
from filbert.latent.plots.fitted import counted_rows, fitted_rows
from filbert.latent.plots.panels import BAND, INK, MUTED, Panel, evenly_spaced, percent
from filbert.latent.plots.scales import (
    is_quantity,
    is_skewed,
    place_labels,
    place_names,
    use_logarithms,
)
from filbert.latent.prediction import Quantity, request_for
from filbert.latent.regression import ArrayRegression
from filbert.latent.summaries import tail_probabilities

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

_MOST_COVARIATES = 10
_MOST_POINTS = 5000
_RANKS = 300
_MOST_BOXES = 30
_MOST_BOXES_OF_A_NUMBER = 8
_MOST_BINS, _ROWS_IN_A_BIN = 12, 40
_QUARTILES = (0.25, 0.5, 0.75)
_TREND = "#b2182b"


def normal_quantiles(axes: "Axes", residuals: Floats, level: float) -> None:
    """Draw sorted residuals, in the band in which each would lie if they were standard normal."""
    count = len(residuals)
    # Ranks that are even on the normal scale keep every point of the tails.
    places = ndtri((np.arange(count) + 0.5) / count)
    ranks = np.unique(np.searchsorted(places, np.linspace(places[0], places[-1], _RANKS)))
    ranks = np.arange(count) if count <= _RANKS else ranks
    low, high = (ndtri(betaincinv(ranks + 1, count - ranks, p)) for p in tail_probabilities(level))
    axes.fill_between(places[ranks], low, high, color=INK, **BAND)
    # Matplotlib 3.8 cannot put the band itself in the legend of a figure with subfigures.
    axes.fill([], [], color=INK, label=f"{percent(level)} band", **BAND)
    axes.plot(places[ranks], np.sort(residuals)[ranks], ".", color="black", markersize=3)
    axes.set(xlabel="normal quantiles", ylabel="quantile residuals")


def _scatter(axes: "Axes", factor: Factor, residuals: Floats) -> None:
    """Draw points, under lines through their quartiles in bins."""
    places = place_labels(axes, factor.labels)
    shown = evenly_spaced(len(residuals), _MOST_POINTS)
    faint = float(np.clip(12 / np.sqrt(len(shown)), 0.15, 0.7))
    axes.plot(
        places[factor.codes[shown]], residuals[shown], ".", color=INK, mew=0, ms=5, alpha=faint
    )
    if places.dtype.kind in "iuf" and is_skewed(places[factor.codes]):
        use_logarithms(axes, "x", places)
    count = min(_MOST_BINS, len(residuals) // _ROWS_IN_A_BIN)
    if count > 1:
        # Equal values stay together, or their order in the table would make a trend.
        edges = np.quantile(factor.codes, np.arange(1, count) / count)
        bins = np.searchsorted(edges, factor.codes)
        members = [bins == k for k in np.unique(bins)]
        middles = places[[int(np.median(factor.codes[own])) for own in members]]
        quartiles = np.array([np.quantile(residuals[own], _QUARTILES) for own in members])
        axes.plot(middles, quartiles, color=_TREND, linewidth=1.2)[0].set_label("quartiles")


def _boxes(axes: "Axes", factor: Factor, residuals: Floats) -> None:
    used = np.unique(factor.codes)
    axes.boxplot(
        [residuals[factor.codes == code] for code in used],
        positions=range(len(used)),
        widths=0.6,
        manage_ticks=False,
        showcaps=False,
        boxprops={"color": _TREND},
        medianprops={"color": _TREND, "linewidth": 1.5},
        whiskerprops={"color": INK},
        flierprops={"marker": ".", "markerfacecolor": INK, "markeredgewidth": 0, "alpha": 0.6},
    )
    labels = factor.labels[used]
    place_names(axes, [f"{v:.4g}" for v in labels] if labels.dtype.kind == "f" else labels)
    axes.set(xlabel=plot_text(labels.name), xlim=(-0.6, len(used) - 0.4))


def _against(axes: "Axes", column: Column, name: str, residuals: Floats) -> None:
    kept = ~np.isnan(residuals) & ~column.missing()
    if column.levels is None:
        kept &= np.isfinite(column.values)
    if not kept.any():
        raise InputError(f"{column.what} is missing in every row that has a residual.")
    factor = Column(column.what, column.values[kept], column.levels).factor(name)
    for k, quartile in enumerate(ndtri(_QUARTILES)):
        label = None if k else "expected quartiles"
        axes.axhline(quartile, color=MUTED, linestyle="--", linewidth=0.8, label=label)
    most = _MOST_BOXES_OF_A_NUMBER if is_quantity(factor.labels) else _MOST_BOXES
    (_boxes if len(factor.labels) <= most else _scatter)(axes, factor, residuals[kept])
    axes.set_ylabel("quantile residuals")


def _one_draw(fit: "Fit", seed: int | None) -> _core.Draws:
    if not fit._holds_draws and not fit.model._has_callbacks:
        return fit._draw(1, seed)
    joint = fit._joint_draws()
    with fit._running(seed):  # which checks the seed
        random = np.random.default_rng(fit.seed if seed is None else seed)
    chain, kept = divmod(int(random.integers(joint.chains * joint.kept)), joint.kept)
    state = {name: getattr(joint, name) for name in joint.fields}
    for name in ("coefficients", "parameters"):
        state[name] = state[name].reshape(joint.chains, joint.count, -1)[
            chain, kept * joint.thinning
        ]
    state["latent"] = joint.latent.reshape(joint.chains, joint.kept, -1)[chain, kept]
    return _core.Draws(state | {"chains": 1, "count": 1, "thinning": 1})


def _at_one_draw(fit: "Fit", seed: int | None) -> tuple[Floats, Floats, str]:
    """Return residuals and fitted values, and the name of those.

    Both come from one draw. Against the posterior mean, which has followed each row's own noise,
    the residuals of a right model would rise.
    """
    model, draw = fit.model, _one_draw(fit, seed)
    quantity, name = Quantity("mean"), "fitted mean"
    if model.family.name == "categorical" and model._levels is not None:
        first = str(model._levels[0])
        quantity, name = Quantity("probability", first), f"fitted probability of {first}"
    elif model._levels is not None or model._baselines or len(model._bounds.upper):
        quantity, name = Quantity("link"), "linear predictor"
    rows = fitted_rows(model, quantity.kind)
    with fit._running(seed) as run:
        residuals = _core.quantile_residuals(model._core_model, draw, run)[model._own_rows]
        fitted = _core.predict_draws(model._design, draw, request_for(model, rows, quantity, run))
    return np.where(counted_rows(model), residuals, np.nan), fitted.ravel(), name


def _covariates(model: "Model", chosen: str | Iterable[str] | None) -> dict[str, Column]:
    """Read the chosen columns, or the model's first that vary, but not labels of many groups."""
    table, roles, regression = model._table, roles_in(model), model._regression
    of_matrix = regression.names if isinstance(regression, ArrayRegression) else []

    def read(name: Any) -> Column:
        if not isinstance(name, str):
            raise InputError(f"covariates takes the names of columns, not {name!r}.")
        if isinstance(regression, ArrayRegression):
            if name not in of_matrix:
                raise InputError(f"covariates has {name!r}, but X has {listing(of_matrix)}.")
            return Column(name, regression.fixed[:, [of_matrix.index(name)]].toarray().ravel())
        return table.column(name, "covariates")

    if chosen is not None:
        return {name: read(name) for name in one_or_several(chosen)}
    found: dict[str, Column] = {}
    for name in of_matrix or roles.covariates:
        column = read(name)
        count = len(pd.unique(column.values))
        is_label = roles.is_label(name)
        if is_label and column.levels is None and 1 < count <= _MOST_BOXES:
            factor = column.factor()  # numbers that only name groups get a box each
            column = Column(column.what, factor.codes, factor.labels.astype(str))
        is_label |= column.levels is not None and not is_quantity(column.levels)
        if count > 1 and not (is_label and count > _MOST_BOXES):
            found[name] = column
        if len(found) == _MOST_COVARIATES:
            break
    return found


def residual_panels(
    fit: "Fit", covariates: str | Iterable[str] | None, seed: int | None, level: float
) -> list[Panel]:
    """Return a panel for the normal quantiles, for the fitted values and for each covariate."""
    columns = _covariates(fit.model, covariates)
    residuals, fitted, name = _at_one_draw(fit, seed)
    if np.isnan(residuals).all():
        raise InputError("No row has a response, so there are no residuals.")
    against = [(name, Column(name, fitted)), *columns.items()]
    return [
        partial(normal_quantiles, residuals=residuals[~np.isnan(residuals)], level=level),
        *(partial(_against, column=own, name=text, residuals=residuals) for text, own in against),
    ]
