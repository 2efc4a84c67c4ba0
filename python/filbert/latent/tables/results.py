"""Estimates and draws as rows like those of `summary()`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from filbert import _core
from filbert._column import Floats
from filbert.latent.summaries import summarise_draws, summary_columns
from filbert.latent.tables.cells import Estimates
from filbert.latent.terms.term import label_pairs


def plain_labels(labels: pd.Index) -> list[Any]:
    """Return labels for showing, with dates that have no time of day written without one."""
    return list((labels.astype(str) if isinstance(labels, pd.DatetimeIndex) else labels).tolist())


def t_quantile(tail: Floats | float, df: Floats) -> Floats:
    """Return the value that |t| exceeds with this probability."""
    return np.asarray(-special.stdtrit(df, np.divide(tail, 2)))


def t_tail(t: Floats, df: Floats) -> Floats:
    """Return the probability of exceeding |t| either way."""
    return np.asarray(2 * special.stdtr(df, -np.abs(t)))


def t_statistics(estimates: Estimates) -> Floats:
    """Return NaN for what has no error, such as a difference that the model holds at 0."""
    unknown = np.full(len(estimates.mean), np.nan)
    np.divide(estimates.mean, estimates.error, unknown, where=estimates.error > 0)
    return unknown


def likelihood_rows(
    mean: Floats, sd: Floats, ends: Floats, df: Floats, p_value: Floats, level: float
) -> pd.DataFrame:
    """Lay out estimates of "ml". The two rows of `ends` may come in either order."""
    values = [mean, sd, ends.min(axis=0), mean, ends.max(axis=0), df, p_value]
    return pd.DataFrame(np.column_stack(values), columns=summary_columns("ml", level))


def posterior_rows(draws: Floats, method: str, level: float) -> pd.DataFrame:
    """Summarise an array (chain, draw, row)."""
    table = summarise_draws(draws, pd.RangeIndex(draws.shape[-1]), level)
    if method == "nuts":
        mixing = [_core.mixing_of_chains(row, len(draws)) for row in np.moveaxis(draws, -1, 0)]
        table[["ess_bulk", "ess_tail", "r_hat"]] = np.array(mixing)
    return table


def labelled(
    tables: Sequence[pd.DataFrame], index: pd.Index, levels: pd.Index | None
) -> pd.DataFrame:
    """Join the tables of a response's levels or times, which become the last part of the index."""
    joined = pd.concat(tables).sort_index(kind="stable")
    return joined.set_axis(index if levels is None else label_pairs(index, levels))
