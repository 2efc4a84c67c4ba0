"""Summaries of combinations of one term's effects."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats
from filbert._labels import listing
from filbert._run import flag, one_or_several
from filbert._sparse import from_scipy, to_scipy
from filbert.errors import InputError
from filbert.latent.prediction import term_request
from filbert.latent.summaries import DEFAULT_LEVEL, check_level, summary_table
from filbert.latent.terms.lagged import LagBasis

if TYPE_CHECKING:
    from filbert.latent.fit import Fit

Request = Callable[[_core.RunOptions], _core.PredictionRequest]

_DEFAULT_VALUES = 25


def summarise_request(
    fit: "Fit", request: Request, index: pd.Index, level: float = DEFAULT_LEVEL
) -> pd.DataFrame:
    """Summarise a prediction whose rows were made by hand. `level` must be the request's."""
    joint = fit._joint_draws()
    with fit._running() as run:
        rows, _, _ = _core.predict(fit.model._design, fit._result, joint, request(run))
    return summary_table(rows, index, level=level)


def summarise_term(
    fit: "Fit",
    term: str,
    design: _core.SparseMatrix | None,
    index: pd.Index,
    level: float = DEFAULT_LEVEL,
) -> pd.DataFrame:
    """Summarise what a term adds to its predictor in some rows; without a design, its effects."""
    level = check_level(level)
    request = partial(term_request, fit.model, term, design=design, level=level)
    return summarise_request(fit, request, index, level)


def _numbers(values: Any, argument: str) -> Column:
    column = Column.read(one_or_several(values), argument)
    if not len(column.numbers()):
        raise InputError(f"{argument} is empty.")
    return column


def lag_effects(
    fit: "Fit",
    term: str,
    at: Any = None,
    relative_to: float | None = None,
    by_lag: bool = False,
    level: float = DEFAULT_LEVEL,
) -> pd.DataFrame:
    """Return the first five columns of `summary()` for a distributed lag, on the link's scale.

    Args:
        term: The name of a term from `fb.lagged`.
        at: Values of the exposure; by default some over its whole range.
        relative_to: The value whose effect is subtracted; by default the median.
        by_lag: Give each lag's effect, indexed by (value, lag), in place of their sum. The sum is
            the effect of staying at a value over all the lags.
        level: The probability that an interval holds.
    """
    fit.model._term_position(term)
    terms = fit.model._terms
    if not isinstance(basis := terms[term].basis, LagBasis):
        lagged = listing([name for name in terms if terms[name].kind == "lagged"]) or "none"
        raise InputError(f"{term!r} is not from fb.lagged. The terms that are: {lagged}.")
    seen, lags = basis.history.values, basis.history.exposure.lags + 1
    values = _numbers(
        np.linspace(seen.min(), seen.max(), _DEFAULT_VALUES) if at is None else at, "at"
    )
    reference = _numbers(np.median(seen) if relative_to is None else relative_to, "relative_to")
    if len(reference) > 1:
        raise InputError(f"relative_to must be one number, not {len(reference)}.")
    index = pd.Index(values.numbers(), name=term)
    acting: Floats = np.ones((1, lags))
    if flag(by_lag, "by_lag"):
        index = pd.MultiIndex.from_product([index, pd.RangeIndex(lags, name="lag")])
        acting = np.where(np.eye(lags), 1.0, np.nan)

    def design(held: Floats) -> Any:
        return to_scipy(basis.design(held[:, None, None] * acting))

    baseline = np.repeat(basis.reachable(reference), len(values))
    contrast = design(basis.reachable(values)) - design(baseline)
    return summarise_term(fit, term, from_scipy(contrast), index, level)
