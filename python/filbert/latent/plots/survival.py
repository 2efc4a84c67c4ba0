"""A fit's survival curve against Kaplan and Meier's."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from filbert._column import Floats, Mask
from filbert._display import plot_text
from filbert.errors import InputError
from filbert.latent.plots.panels import BAND, INK, Panel, percent
from filbert.latent.summaries import tail_probabilities

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from filbert.latent.fit import Fit

_TIMES = 60
_MOST_DRAWS = 400
_MOST_VALUES = 4 * 10**7
_MOST_STRATA = 12
_LEAST_AT_RISK = 10


def kaplan_meier(
    entry: Floats, stop: Floats, event: Mask, weights: Floats
) -> tuple[Floats, Floats]:
    """Return the times of the events, and the estimated share that outlives each."""
    times, step = np.unique(stop[event], return_inverse=True)

    def weight_before(moments: Floats) -> Floats:
        return np.bincount(
            np.searchsorted(times, moments, "right"), weights, len(times) + 1
        ).cumsum()

    at_risk = (weight_before(entry) - weight_before(stop))[:-1]
    return times, np.cumprod(1 - np.bincount(step, weights[event]) / at_risk, dtype=np.float64)


class _Spells:
    """The rows of a model of times."""

    def __init__(self, fit: "Fit") -> None:
        model = fit.model
        (upper, entry), weights = model._bounds, model._numbers("weights")
        self.event = np.isfinite(upper) if len(upper) else np.ones(len(model._response), bool)
        self.stop = model._response - (model._core_family.discrete & ~self.event)
        self.entry = entry.copy() if len(entry) else np.full(len(self.stop), -np.inf)
        self.weights = weights if len(weights) else np.ones(len(self.stop))
        self.counted = ~np.isnan(self.stop) & (self.weights > 0)

    def wait_for_entries(self, group: Mask) -> float:
        """Start a group once enough have entered, as one early death could end its curve at 0."""
        entries = np.sort(self.entry[group])
        first = float(entries[min(_LEAST_AT_RISK, len(entries) // 2)])
        self.entry[group] = np.maximum(self.entry[group], first)
        group &= self.stop > first
        return max(first, 0)


def _expected_curves(fit: "Fit", spells: _Spells, times: Floats, groups: list[Mask]) -> Floats:
    """Return curves by group, time and draw.

    Like Kaplan-Meier, each step averages over the rows that are then at risk. A plain average of
    all rows' curves would part from it wherever censoring or entry depends on the covariates.
    """
    joint, rows = fit._joint_draws(), len(spells.stop)
    wanted = np.clip(_MOST_VALUES // (rows * len(times)), 20, _MOST_DRAWS)
    each = int(np.clip(wanted // joint.chains, 1, joint.kept))
    before = np.ones((each * joint.chains, rows))
    shares = np.ones((len(groups), len(times), len(before)))
    for k, time in enumerate(times):
        alive = fit.predict_draws(kind="survival", times=[time], draws=each).reshape(before.shape)
        outlives = np.divide(alive, before, out=np.zeros_like(alive), where=before > 0)
        start = times[k - 1] if k else -np.inf
        at_risk = (spells.entry < time) & (spells.stop > start)
        for place, group in enumerate(groups):
            if (own := group & at_risk).any():
                shares[place, k] = np.average(outlives[:, own], 1, spells.weights[own])
        before = alive
    return np.cumprod(shares, axis=1, dtype=np.float64)


def _curves(
    axes: "Axes",
    observed: tuple[Floats, Floats],
    times: Floats,
    expected: Floats,
    title: str,
    level: float,
) -> None:
    low, high = tail_probabilities(level)
    lower, middle, upper = np.quantile(expected, [low, 0.5, high], axis=1)
    axes.fill_between(times, lower, upper, color=INK, **BAND)
    axes.plot(times, middle, color=INK, label=f"model, with {percent(level)} interval")
    steps = (
        np.r_[times[0], observed[0], times[-1]],
        np.r_[1, observed[1], np.min(observed[1], initial=1)],
    )
    axes.step(*steps, where="post", color="black", lw=1, label="Kaplan-Meier")
    axes.set(xlabel="time", ylabel="share surviving", ylim=(0, 1.02), title=plot_text(title))


def survival_panels(fit: "Fit", level: float) -> list[Panel]:
    """Return one panel, or one for each stratum of a Cox model."""
    model = fit.model
    if not model._is_time and model.family.name not in ("cox", "weibull", "loglogistic"):
        raise InputError('plot("survival") needs a response of times, as in Surv(time, event).')
    if not model._is_time and len(model._bounds.upper):
        raise InputError('Kaplan-Meier is not for intervals. Use plot("check").')
    spells = _Spells(fit)
    names = model._baselines.names[:_MOST_STRATA] if model._baselines else []
    groups = [spells.counted & (model._trials == k + 1) for k in range(len(names))]
    groups = groups or [spells.counted.copy()]
    stop = spells.stop[spells.counted]
    firsts = [spells.wait_for_entries(group) for group in groups]
    by_rank: NDArray[np.float64] = np.quantile(stop, np.linspace(0, 1, _TIMES // 2), method="lower")
    times = np.unique(np.r_[firsts, by_rank, np.linspace(min(firsts), stop.max(), _TIMES // 2)])
    expected = _expected_curves(fit, spells, times, groups)
    source = model._recipe.sources.get("strata")
    stratum = source if isinstance(source, str) else "stratum"
    panels: list[Panel] = []
    for k, own in enumerate(groups):
        columns = spells.entry[own], spells.stop[own], spells.event[own], spells.weights[own]
        begin, end = np.searchsorted(times, [firsts[k], spells.stop[own].max()])
        shown, title = slice(begin, end + 1), f"{stratum}: {names[k]}" if names else ""
        curve = partial(_curves, times=times[shown], expected=expected[k, shown], title=title)
        panels.append(partial(curve, observed=kaplan_meier(*columns), level=level))
    return panels
