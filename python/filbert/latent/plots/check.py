"""The response against responses simulated from the fit, in bins that suit its kind."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._column import Floats
from filbert._display import plot_text
from filbert.errors import InputError
from filbert.latent.plots.fitted import counted_rows
from filbert.latent.plots.panels import INK, MUTED, Panel, percent
from filbert.latent.plots.replicates import Replicates, chances, replicate
from filbert.latent.plots.residuals import normal_quantiles
from filbert.latent.plots.scales import is_skewed, place_names, use_logarithms
from filbert.latent.plots.survival import survival_panels
from filbert.latent.summaries import tail_probabilities

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.fit import Fit

_POINTS = 200
_LARGEST = 5
_BINS = 20
_MOST_COUNTS = 16  # that each have a bar
_SINGLE_COUNTS = 5  # that keep a bar of their own before a long tail
_BINS_OF_PROBABILITY = 10
_BAR: dict[str, Any] = {"facecolor": "#d9d9d9", "edgecolor": "#8c8c8c", "linewidth": 0.5}


def _intervals(axes: "Axes", at: Any, simulated: Floats, level: float, **style: Any) -> Floats:
    low, high = tail_probabilities(level)
    lower, middle, upper = np.quantile(simulated, [low, 0.5, high], axis=0, method="inverted_cdf")
    axes.vlines(at, lower, upper, color=INK, **style)
    axes.plot(at, middle, ".", color=INK, label=f"simulated, with {percent(level)} interval")
    return np.concatenate([lower, upper])


def _bars(
    axes: "Axes", data: Replicates, edges: Floats, names: Sequence[Any], name: str, level: float
) -> None:
    """Draw a bar for each level, count or range of counts."""
    observed, simulated = data.totals(edges)
    axes.bar(range(len(names)), observed, label="observed", **_BAR)
    _intervals(axes, range(len(names)), simulated, level)
    place_names(axes, names)
    axes.set(xlabel=name, ylabel="rows")
    if observed.max() > 10 * np.median(observed):  # a rootogram, in which the rare bars show
        axes.set_yscale(
            "function", functions=(lambda y: np.sign(y) * abs(y) ** 0.5, lambda r: r * abs(r))
        )
        ticks = [m * 10**p for p in range(10) for m in (1, 2, 5) if m * 10**p <= axes.get_ylim()[1]]
        axes.set_yticks([0, *[tick for tick in ticks if tick > ticks[-1] / 60]])
        axes.set_ylabel("rows, on a square-root scale")


def _count_bins(counts: Floats) -> tuple[Floats, list[str]]:
    """Give small counts a bar each, and larger ones ever wider bars. The last is open."""
    top = int(counts.max())
    starts = list(range(top + 2)) if top < _MOST_COUNTS else list(range(_SINGLE_COUNTS))
    if top >= _MOST_COUNTS:
        steps = (1, 1.5, 2, 3, 5, 7) if top < 1000 else (1, 2, 5) if top < 20_000 else (1,)
        wide = (int(m * 10**p) for p in range(len(str(top))) for m in steps)
        starts += [start for start in wide if _SINGLE_COUNTS <= start <= top]
    names = [str(a) if b == a + 1 else f"{a}\N{EN DASH}{b - 1}" for a, b in pairwise(starts)]
    return np.array([*starts, np.inf]), [*names, f"{starts[-1]}+"]


def _histogram(
    axes: "Axes", data: Replicates, whole: bool, above: float, name: str, level: float
) -> None:
    """Draw amounts, on a logarithmic axis if they are skewed."""
    values = data.observed[data.observed > above]
    low, high = values.min(), values.max()
    bins = int(np.clip(2 * data.weights.sum() ** (1 / 3), 5, _BINS))
    if is_skewed(values) and low > 0:
        edges = np.geomspace(low, high + whole, bins + 1)
        edges = np.unique(np.rint(edges)) - 0.5 if whole else edges
        middles = np.sqrt(edges[1:] * edges[:-1])
        use_logarithms(axes, "x", edges)
    else:
        step = np.ceil((high - low + 1) / bins)
        edges = (
            np.arange(low - 0.5, high + step, step)
            if whole
            else np.histogram_bin_edges(values, bins)
        )
        middles = (edges[1:] + edges[:-1]) / 2
    observed, simulated = data.totals(np.r_[edges[:-1], np.nextafter(edges[-1], np.inf)])
    axes.bar(edges[:-1], observed, np.diff(edges), align="edge", label="observed", **_BAR)
    _intervals(axes, middles, simulated, level)
    axes.set(xlabel=name, ylabel="rows")


def _quantiles(axes: "Axes", data: Replicates, above: float, name: str, level: float) -> None:
    """Draw quantiles against each other, which shows the tails."""
    observed = data.observed[data.observed > above]
    count = min(_POINTS, len(observed))
    # The largest few stand alone, since a long tail goes wrong there first.
    last = 1 - (np.arange(_LARGEST) + 0.5) / len(observed)
    levels = np.unique(np.r_[(np.arange(count) + 0.5) / count, last[last > 0]])
    seen, each = data.quantiles(levels, above)
    axes.set(xlabel=f"quantiles of {name}", ylabel="quantiles of simulations")
    if len(each) == 0:
        return
    # Equal responses are one point, at the middle of their ranks.
    values, first, ties = np.unique(seen, return_index=True, return_counts=True)
    ends = _intervals(axes, values, each[:, first + ties // 2], level, alpha=0.3)
    axes.plot(values, values, color=MUTED, linestyle="--", linewidth=1, zorder=1)
    if (
        ends.min() >= 0
        and values.max() > 0
        and (is_skewed(observed) or is_skewed(np.r_[seen, ends]))
    ):
        use_logarithms(axes, "x", values)
        use_logarithms(axes, "y", np.r_[values, ends])


def _calibration(
    axes: "Axes", data: Replicates, drawn: Floats, values: Floats, level: float
) -> None:
    """Draw how often a value came up, in bins of its probability in `drawn`.

    Each draw sorts the rows anew. The posterior mean has followed each row's own response, and in
    its bins a right model would look too timid.
    """
    weights, shares = np.repeat(data.weights, len(values)), []
    count = min(_BINS_OF_PROBABILITY, len(weights))
    bins = np.arange(len(weights)) * count // len(weights)
    # Ties go by lot, as the table may be sorted by the response.
    lot = np.random.default_rng(0).permutation(len(weights))
    for own, simulated in zip(drawn, data.simulated, strict=True):
        flat = own[data.rows].ravel()
        order = lot[np.argsort(flat[lot], kind="stable")]
        hits = [(responses[:, None] == values).ravel() for responses in (data.observed, simulated)]
        sums = [np.bincount(bins, (weights * amounts)[order]) for amounts in (flat, *hits)]
        shares.append(np.divide(sums, np.bincount(bins, weights[order])))
    at, observed, _ = np.mean(shares, axis=0)
    _intervals(axes, at, np.array(shares)[:, 2], level)
    axes.plot(at, observed, "x", color="black", label="observed share")
    axes.set(xlabel="fitted probability", ylabel="share of rows")


def check_panels(fit: "Fit", level: float) -> list[Panel]:
    """Return the panels of a posterior predictive check."""
    model = fit.model
    if not counted_rows(model).any():
        raise InputError("No row has a response, so there is nothing to check.")
    if len(model._bounds.upper) or model._baselines:  # a bound is no value to set beside others
        curves = survival_panels(fit, level) if model._is_time or model._baselines else []
        residuals = np.asarray(fit.residuals().dropna(), np.float64)
        return [*curves, partial(normal_quantiles, residuals=residuals, level=level)]
    data, whole = replicate(fit), model._core_family.discrete
    shared: dict[str, Any] = {"data": data, "level": level}
    name = plot_text(model.response_name or "response")
    bars = partial(_bars, name=name, **shared)
    binary = model._core_family.takes_trials and (model._trials == 1).all()
    if model._levels is not None or binary:
        names = [0, 1] if model._levels is None else list(model._levels)
        # A simulated level is its number, or its position if it is text.
        values = np.array(
            names if pd.Index(names).dtype.kind in "iuf" else range(len(names)), float
        )
        drawn = chances(fit)
        order = np.argsort(values)
        return [
            partial(bars, edges=np.r_[values[order], np.inf], names=[names[k] for k in order]),
            partial(_calibration, drawn=drawn, values=values[-drawn.shape[2] :], **shared),
        ]
    if whole and data.observed.min() < _SINGLE_COUNTS:
        edges, labels = _count_bins(data.observed)
        tails = partial(_quantiles, above=-np.inf, name=name, **shared)
        return [partial(bars, edges=edges, names=labels), tails]
    panels: list[Panel] = []
    shared |= {"above": -np.inf, "name": name}
    if not whole and data.observed.min() == 0 and (data.simulated == 0).any():
        edges = np.array([-np.inf, np.finfo(float).tiny, np.inf])
        panels.append(partial(bars, edges=edges, names=["0", "above 0"]))
        shared |= {"above": 0.0, "name": f"{name} above 0"}
    if data.observed.max() > shared["above"]:
        panels += [partial(_histogram, whole=whole, **shared), partial(_quantiles, **shared)]
    return panels
