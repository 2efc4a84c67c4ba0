"""Marginal means."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._column import Floats
from filbert.errors import InputError
from filbert.latent.summaries import DEFAULT_LEVEL, check_level, tail_probabilities
from filbert.latent.tables.cells import Cells, cells_of
from filbert.latent.tables.grid import Grid, read_names
from filbert.latent.tables.results import (
    labelled,
    likelihood_rows,
    posterior_rows,
    t_quantile,
    t_statistics,
    t_tail,
)

if TYPE_CHECKING:
    from filbert.latent.fit import Fit


def _by_likelihood(cells: Cells, level: float) -> pd.DataFrame:
    link = cells.own_links
    if not cells.follows_link:
        draws = cells.draws()[0]
        ends = np.quantile(draws, tail_probabilities(level), axis=0)
        untested = np.full(len(link.df), np.nan)
        sd = draws.std(axis=0, ddof=1)
        return likelihood_rows(cells.at_estimates(), sd, ends, link.df, untested, level)
    half = t_quantile(1 - level, link.df) * link.error
    ends = np.array([cells.inverse_link(link.mean + side * half) for side in (-1, 1)])
    sd = link.sd if cells.is_link else link.sd * np.abs(cells.slopes(link.mean))
    p_value = t_tail(t_statistics(link), link.df)
    return likelihood_rows(cells.inverse_link(link.mean), sd, ends, link.df, p_value, level)


def means_on_grid(
    fit: "Fit", names: Any, by: Any, at: Any, kind: Any, on: Any, times: Any, level: Any
) -> tuple[Grid, pd.DataFrame]:
    """Do the work of `means`."""
    level, names = check_level(level), read_names(names, "names")
    if not names:
        raise InputError("names must have at least one column of the formula.")
    grid, quantities, levels = cells_of(fit, [*read_names(by, "by"), *names], at, kind, on, times)
    quantities[0].require_determined(quantities[0].each(), grid.index, "mean of")
    tables = [
        _by_likelihood(cells, level)
        if fit.method == "ml"
        else posterior_rows(cells.draws(), fit.method, level)
        for cells in quantities
    ]
    return grid, labelled(tables, grid.index, levels)


def means(
    fit: "Fit",
    names: str | Sequence[str],
    by: str | Sequence[str] | None = None,
    at: Mapping[str, Any] | None = None,
    kind: str = "link",
    *,
    on: str | None = None,
    times: Sequence[float] | Floats | None = None,
    level: float = DEFAULT_LEVEL,
) -> pd.DataFrame:
    """Return marginal means, as rows like those of `summary()`, indexed by `by` and then `names`.

    They are about the population. Other factors are averaged equally on the scale of the link,
    other numbers are at their means, smooths are included, and terms of groups are left out.

    Args:
        names: Columns of the formula. A factor gives a row for each level. A number gives one for
            each of its values, or if it has more than 20, a curve of 50 points.
        by: Further columns, for each of whose values the means are repeated.
        at: Values by column, in place of those above. A column that is not shown is averaged over
            them.
        kind: "link", or what that average stands for: "mean" (for one trial), "rate" (at an
            exposure of 1), "survival", or a parameter that has a formula, such as "zero".
        on: Such a parameter, for means on the scale of its own link.
        times: Those at which "survival" is wanted.
        level: The probability that an interval holds.

    Raises:
        InputError: A mean is not estimable, as when it averages over an empty cell.
    """
    return means_on_grid(fit, names, by, at, kind, on, times, level)[1]
