"""Differences and ratios of marginal means."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse

from filbert._column import Floats
from filbert._display import as_text
from filbert._labels import Factor, listing, spell
from filbert.errors import InputError
from filbert.latent.summaries import DEFAULT_LEVEL, check_level, tail_probabilities
from filbert.latent.tables.cells import Cells, Estimates, cells_of
from filbert.latent.tables.grid import Grid, Sparse, read_names
from filbert.latent.tables.multiplicity import adjusted, check_adjustment
from filbert.latent.tables.results import (
    labelled,
    likelihood_rows,
    plain_labels,
    posterior_rows,
    t_quantile,
    t_statistics,
)
from filbert.latent.terms.term import label_pairs

if TYPE_CHECKING:
    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

_MOST_DIFFERENCES = 100_000
_MOST_SHARED = 0.995  # of a difference's variance; beyond it the quadrature is too coarse


def _product(labels: Sequence[pd.Index]) -> pd.Index:
    return labels[0] if len(labels) == 1 else pd.MultiIndex.from_product(labels)


class _Pairs:
    """The same differences within each family of cells, which is one value of `by`."""

    def __init__(self, grid: Grid, names: list[str], against: Any, sign: str) -> None:
        levels = _product([grid.axes[name].labels for name in names])
        self.means, self.has_control = len(levels), against is not None
        self.families = grid.size // self.means
        self.each = self.means - 1 if self.has_control else self.means * (self.means - 1) // 2
        if self.means < 2:
            raise InputError(f"A difference needs two values of {listing(names)}, and at= has one.")
        if self.each * self.families > _MOST_DIFFERENCES:
            raise InputError(
                f"That would be {self.each * self.families:,} differences, and the limit is "
                f"{_MOST_DIFFERENCES:,}. Use against=, or choose fewer values with at=."
            )
        if against is None:
            first, second = np.triu_indices(self.means, 1)
        else:
            if not pd.api.types.is_hashable(against):
                raise InputError(f"against must be one level, or a tuple of them: {against!r}")
            given = Factor("against", np.zeros(1, np.int32), spell([against]))
            control = given.match(levels, f"the model's {listing(names)}")[0]
            first, second = np.delete(np.arange(self.means), control), np.full(self.each, control)
        picks = scipy.sparse.eye_array(self.means, format="csr")
        self.weights = self._in_each_family(picks[first] - picks[second])
        words = [as_text(label) for label in plain_labels(levels)]
        self.index = pd.Index(
            [f"{words[a]} {sign} {words[b]}" for a, b in zip(first, second, strict=True)],
            name="contrast",
        )
        if by := [grid.axes[name].labels for name in grid.shown if name not in names]:
            self.index = label_pairs(_product(by), self.index)

    def _in_each_family(self, matrix: Any) -> Sparse:
        return scipy.sparse.csr_array(
            scipy.sparse.kron(scipy.sparse.eye_array(self.families), matrix)
        )

    def with_totals(self) -> Sparse:
        """Return the weights, and then those of each family's sum."""
        totals = self._in_each_family(np.ones((1, self.each))) @ self.weights
        return scipy.sparse.csr_array(scipy.sparse.vstack([self.weights, totals]))


def _logarithms(values: Floats) -> Floats:
    if (values <= 0).any():
        raise InputError("A ratio needs means above 0, and these may be below. Take differences.")
    return np.log(values)


def _combined(weights: Sparse, values: Floats) -> Floats:
    """Apply the weights along the last axis."""
    rows = weights @ values.reshape(-1, values.shape[-1]).T
    return np.asarray(rows).T.reshape(*values.shape[:-1], -1)


def _estimate(cells: Cells, weights: Sparse, of_logs: bool) -> Estimates:
    """Estimate combinations of the cells' values, or of their logarithms."""
    if cells.follows_link and cells.is_link:
        return cells.link(weights)
    values = cells.at_estimates()
    mean = _combined(weights, _logarithms(values) if of_logs else values)
    if cells.follows_link:  # the delta method
        slopes = cells.slopes(cells.own_links.mean) / (values if of_logs else 1)
        return cells.link(weights @ scipy.sparse.diags_array(slopes))._replace(mean=mean)
    # The draws have the heavy tails of a t already, so its scale is read from their quantiles.
    draws, df = cells.draws()[0], cells.link(weights).df
    draws = _combined(weights, _logarithms(draws) if of_logs else draws)
    lower, upper = np.quantile(draws, tail_probabilities(DEFAULT_LEVEL), axis=0)
    error = (upper - lower) / (2 * t_quantile(1 - DEFAULT_LEVEL, df))
    return Estimates(mean, draws.std(axis=0, ddof=1), error, df)


def _loadings(sds: Floats, sd_of_sum: float) -> Floats:
    """Take differences from a control to share one covariance, as they do in a one-way layout."""
    shared = (sd_of_sum**2 - np.sum(sds**2)) / max(1, len(sds) * (len(sds) - 1))
    shares = np.divide(shared, sds**2, np.zeros(len(sds)), where=sds > 0)
    return np.asarray(np.sqrt(np.clip(shares, 0, _MOST_SHARED)))


def _by_likelihood(
    cells: Cells, pairs: _Pairs, ratio: bool, adjust: str, level: float
) -> pd.DataFrame:
    whole = _estimate(cells, pairs.with_totals(), ratio and not cells.is_link)
    found = Estimates(*(values[: -pairs.families] for values in whole))
    t, p_value, critical = t_statistics(found), *np.empty((2, len(found.mean)))
    for family, sd_of_sum in enumerate(whole.sd[-pairs.families :]):
        own = slice(family * pairs.each, (family + 1) * pairs.each)
        loadings = _loadings(found.sd[own], sd_of_sum) if pairs.has_control else None
        p_value[own], critical[own] = adjusted(
            adjust, t[own], found.df[own], pairs.means, loadings, level
        )
    mean, sd = found.mean, found.sd
    ends = mean + np.outer([-1, 1], critical * found.error)
    if ratio:
        with np.errstate(over="ignore"):
            mean, sd, ends = np.exp(mean), np.exp(mean) * sd, np.exp(ends)
    return likelihood_rows(mean, sd, ends, found.df, p_value, level)


def _by_draws(cells: Cells, pairs: _Pairs, ratio: bool, method: str, level: float) -> pd.DataFrame:
    draws = cells.draws()
    values = _logarithms(draws) if ratio and not cells.is_link else draws
    gaps = _combined(pairs.weights, values)
    table = posterior_rows(np.exp(gaps) if ratio else gaps, method, level)
    return table.assign(p_above=(gaps > 0).mean(axis=(0, 1)))


def _compared(model: "Model", kind: Any, on: Any) -> tuple[Any, bool]:
    """Return the kind of the means, and whether they are divided."""
    if not isinstance(kind, str) or kind not in ("ratio", "mean_ratio"):
        return kind, False
    if kind == "mean_ratio" or (on is None and model.family.name in ("gaussian", "student_t")):
        return "mean", True
    if model.family.link == "probit":
        raise InputError('A probit link has no ratio of its own. For risks, use kind="mean_ratio".')
    return "link", True


def differences(
    fit: "Fit",
    name: str | Sequence[str],
    by: str | Sequence[str] | None = None,
    against: Any = None,
    adjust: str | None = "tukey",
    *,
    at: Mapping[str, Any] | None = None,
    kind: str = "link",
    on: str | None = None,
    times: Sequence[float] | Floats | None = None,
    level: float = DEFAULT_LEVEL,
) -> pd.DataFrame:
    """Return differences of marginal means, as rows like those of `summary()`, indexed "A - B".

    A Bayesian fit adds `p_above`, the probability that A is above B, and adjusts nothing.

    Args:
        name: A column of the formula, or several whose combinations are compared.
        by: Columns for each of whose values the differences are repeated, as a family of its own.
        against: The level that each other is compared with. By default, all pairs are.
        adjust: How "ml" makes p-values and intervals hold for a whole family: "tukey" (which with
            `against` is "dunnett"), "sidak", "bonferroni", "holm", "scheffe", "fdr" or "none".
        at: As for `means`.
        kind: As for `means`, or a quotient indexed "A / B". "ratio" is the link's own: of rates,
            odds, hazards or times. "mean_ratio" is that of the means, such as a risk ratio.
        on: A parameter of the family, whose own link is compared.
        times: Those at which "survival" is wanted.
        level: The probability that an interval holds, or with `adjust` that all in a family do.

    Raises:
        InputError: A difference is not estimable, as when it averages over an empty cell.
    """
    level, adjust, names = check_level(level), check_adjustment(adjust), read_names(name, "name")
    if not names:
        raise InputError("name must be a column of the formula.")
    if adjust == "dunnett" and against is None:
        raise InputError('adjust="dunnett" compares with a control. Name that with against=.')
    kind, ratio = _compared(next(iter(fit.model._parts.values())), kind, on)
    grid, quantities, levels = cells_of(fit, [*read_names(by, "by"), *names], at, kind, on, times)
    for column in names:
        if grid.axes[column].is_curve:
            raise InputError(
                f"{column!r} is a number with many values. Choose those to compare, as in "
                f"at={{{column!r}: [low, high]}}."
            )
    pairs, first = _Pairs(grid, names, against, "/" if ratio else "-"), quantities[0]
    if first.is_link:
        first.require_determined(pairs.weights, pairs.index, "difference")
    else:
        first.require_determined(first.each(), grid.index, "mean of")
    tables = [
        _by_likelihood(cells, pairs, ratio, adjust, level)
        if fit.method == "ml"
        else _by_draws(cells, pairs, ratio, fit.method, level)
        for cells in quantities
    ]
    return labelled(tables, pairs.index, levels)
