"""The response against responses simulated from the fit."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from filbert._column import Floats
from filbert._display import plot_text
from filbert.latent.plots.panels import BAND, INK, MUTED, Panel
from filbert.latent.plots.survival import survival_panels
from filbert.latent.prediction import shown_responses

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.fit import Fit

_SIMULATIONS = 200
_MOST_VALUES = 2 * 10**7
_POINTS = 200


def _shares(axes: "Axes", observed: Floats, simulated: Floats, name: str) -> None:
    """Draw the share of rows at or below each value. It needs no bins, so it suits counts too."""
    levels = np.linspace(0, 1, _POINTS)
    both = [np.quantile(rows, levels, method="nearest") for rows in (observed, simulated[0])]
    values = np.unique(both)

    def shares(rows: Floats) -> Floats:
        return np.searchsorted(np.sort(rows), values, side="right") / len(rows)

    lower, upper = np.quantile([shares(rows) for rows in simulated], [0.025, 0.975], axis=0)
    axes.fill_between(
        values, lower, upper, step="post", label="95% of simulations", color=INK, **BAND
    )
    axes.step(values, shares(observed), where="post", color="black", lw=1, label="observed")
    axes.set(xlabel=name, ylabel="share of rows at or below")
    axes.legend(loc="lower right", frameon=False)


def _quantiles(axes: "Axes", observed: Floats, simulated: Floats, name: str) -> None:
    """Draw quantiles against each other, which shows the tails."""
    levels = np.linspace(0, 1, min(_POINTS, len(observed)))
    seen = np.quantile(observed, levels, method="nearest")
    each = np.quantile(simulated, levels, axis=1, method="nearest")
    lower, middle, upper = np.quantile(each, [0.025, 0.5, 0.975], axis=1)
    axes.axline((seen[0], seen[0]), slope=1, color=MUTED, linestyle="--", linewidth=1)
    axes.vlines(seen, lower, upper, color=INK, alpha=0.3)
    axes.plot(seen, middle, ".", color=INK)
    axes.set(xlabel=f"quantiles of {name}", ylabel="quantiles of simulations")


def _residuals(axes: "Axes", residuals: Floats) -> None:
    """Draw quantile residuals, which a censored response has too, against normal quantiles."""
    count = min(_POINTS, len(residuals))
    levels = (np.arange(count) + 0.5) / count
    axes.axline((0, 0), slope=1, color=MUTED, linestyle="--", linewidth=1)
    axes.plot(ndtri(levels), np.quantile(residuals, levels, method="inverted_cdf"), ".", color=INK)
    axes.set(xlabel="normal quantiles", ylabel="quantiles of residuals")


def check_panels(fit: "Fit") -> list[Panel]:
    """Return the panels of a posterior predictive check."""
    if len(fit.model._bounds.upper):  # a bound is no value to set beside simulated ones
        curves = survival_panels(fit) if fit.model._is_time else []
        residuals = np.asarray(fit.residuals().dropna(), np.float64)
        return [*curves, partial(_residuals, residuals=residuals)]
    response, draws = shown_responses(fit.model), fit._joint_draws()
    wanted = np.clip(_MOST_VALUES // len(response), 20, _SIMULATIONS)
    each = int(np.clip(wanted // draws.chains, 1, draws.kept))
    simulated = fit.predict_draws(kind="response", draws=each)
    seen = ~np.isnan(response)
    simulated = simulated.reshape(-1, len(seen))[:, seen]
    name = plot_text(fit.model.response_name or "response")
    return [
        partial(panel, observed=response[seen], simulated=simulated, name=name)
        for panel in (_shares, _quantiles)
    ]
