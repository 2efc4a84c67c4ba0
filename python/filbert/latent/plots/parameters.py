"""Panels for one parameter: its posterior against its prior, and its trace."""

from typing import TYPE_CHECKING, Any

import numpy as np

from filbert import _core
from filbert._column import Floats
from filbert._display import plot_text
from filbert.latent.plots.panels import BAND, INK, MUTED, percent
from filbert.latent.summaries import interval_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.fit import Fit

_BINS = 40


def _prior_density(fit: "Fit", name: str, values: Floats) -> Floats | None:
    """Return a parameter's marginal prior, unless it is the user's function or in another basis."""
    priors = {entry[0]: entry[1:] for entry in fit.model._core_model.priors()}
    name = fit.model._full_name(name)
    (prior, joint, bounds), kinds = priors[name], _core.Prior.Kind
    if prior.kind == kinds.of_term or (joint and prior.kind != kinds.normal):
        return None
    if prior.kind == kinds.lkj:
        # In an LKJ matrix of size n, each correlation is as in one of size 2 with eta + n / 2 - 1.
        pairs = sum(key.startswith(name[: name.index(".cor(") + 5]) for key in priors)
        size = (1 + np.sqrt(1 + 8 * pairs)) / 2
        prior = _core.Prior(kinds.lkj, prior.first + size / 2 - 1)
    return prior.density(values, *bounds)


def _one_axis(axes: "Axes", name: str) -> None:
    axes.set_title(plot_text(name), fontsize="medium")
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params("x", nbins=5)


def has_posterior(fit: "Fit", name: str) -> bool:
    """Tell a parameter with a distribution from one that was estimated, held or fixed."""
    return fit.method != "ml" and bool(np.ptp(fit.draws[name]) > 0)


def estimate(axes: "Axes", table: Any, name: str, level: float) -> None:
    """Draw a point with its interval, from the fit's summary."""
    _one_axis(axes, name)
    point, lower, upper = table.loc[name, ["mean", *interval_columns(level)]].to_numpy()
    # A side without a limit is drawn as far as the estimate.
    lower, upper = (limit if np.isfinite(limit) else point for limit in (lower, upper))
    axes.hlines(0, lower, upper, color=INK, label=f"{percent(level)} interval")
    axes.plot(point, 0, "o", color=INK, label="estimate")
    axes.margins(x=0.15)


def posterior(axes: "Axes", fit: "Fit", name: str) -> None:
    """Draw a histogram, with the prior's density over it."""
    _one_axis(axes, name)
    draws = fit.draws[name]
    low, high = np.quantile(draws, [0.001, 0.999])
    axes.hist(
        draws.ravel(), _BINS, range=(low, high), density=True, label="posterior", color=INK, **BAND
    )
    margin = 0.2 * (high - low)
    values = np.linspace(low - margin, high + margin, 400)
    if (density := _prior_density(fit, name, values)) is not None:
        top = axes.get_ylim()[1]
        axes.plot(values, np.where(density > 0, density, np.nan), "--", color=MUTED, label="prior")
        axes.set_ylim(0, np.clip(1.05 * density.max(), top, 1.5 * top))


def trace(axes: "Axes", fit: "Fit", name: str) -> None:
    """Draw each chain, with a tick for each divergent transition."""
    axes.set_title(plot_text(name), fontsize="medium")
    axes.plot(fit.draws[name].T, linewidth=0.5, alpha=0.7)
    divergent = np.nonzero(fit.sample_stats["diverging"])[1]
    axes.vlines(divergent, 0, 0.06, color="black", transform=axes.get_xaxis_transform())
    axes.margins(x=0)
    axes.set_xlabel("draw")
