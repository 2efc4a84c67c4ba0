"""Leave-one-out cross-validation of a fit."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Floats
from filbert._display import Displayed, Page, counted
from filbert._labels import listing
from filbert.errors import FitWarning, InputError, RowError
from filbert.latent.left_out_groups import group_codes

if TYPE_CHECKING:
    from filbert.latent.fit import Fit


@dataclass(frozen=True, repr=False, eq=False)
class Loo(Displayed):
    """Leave-one-out cross-validation, as `Fit.loo` returns it.

    With `groups`, read "group" for "row" below. The Laplace approximation then serves for all.

    Attributes:
        elpd: The sum over rows of the log density of each response given all the others.
        se: Its standard error.
        p_loo: The effective number of parameters: how much better the fit scores its own data.
        pointwise: Each row's part of `elpd`. Rows that add nothing to the likelihood are left out.
            With `strata`, each stratum is left out whole, and is listed under its first row.
        pareto_k: The shape of the tail of each row's importance weights.
        approximated: The rows where that tail was too heavy, and the Laplace approximation served.
        unreliable: Those of them that sway the hyperparameters too much for it as well.
    """

    elpd: float
    se: float
    p_loo: float
    pointwise: "pd.Series[float]"
    pareto_k: "pd.Series[float]"
    approximated: pd.Index
    unreliable: pd.Index
    _weights: Floats  # of the rows in `pointwise`
    _unit: str = "row"

    def _doubts(self) -> list[str]:
        if self.unreliable.empty:
            return []
        if self._unit == "group":
            return [
                f"The cross-validation of {counted(len(self.unreliable), 'group')} is unreliable: "
                f"{listing(self.unreliable)}. Each alone sways the hyperparameters, or has effects "
                "that are far from normal. Use smaller groups, or refit without their responses."
            ]
        return [
            f"The cross-validation of {counted(len(self.unreliable), 'row')} is unreliable, and "
            f"likely too good: {listing(self.unreliable)}. Each alone sways the hyperparameters. "
            "Check them for errors, or refit with their responses missing."
        ]

    def _page(self) -> Page:
        facts = {
            "elpd": f"{self.elpd:.1f} (standard error {self.se:.1f})",
            "effective parameters": f"{self.p_loo:.1f}",
        }
        title = f"Leave-one-out cross-validation of {counted(len(self.pointwise), self._unit)}"
        return Page(title, facts, notes=self._doubts())


def cross_validate(fit: "Fit", groups: Any = None) -> Loo:
    """Do the work of `Fit.loo`."""
    if fit.method == "prior":
        raise InputError(
            "Draws from the prior have seen no data to leave out. Fit the model first."
        )
    loo = _by_row(fit) if groups is None else _by_group(fit, groups)
    for doubt in loo._doubts():
        warnings.warn(doubt, FitWarning, stacklevel=3)
    return loo


def _labelled(
    found: _core.Loo, label: Callable[[list[int]], pd.Index], weights: Floats, unit: str
) -> Loo:
    return Loo(
        found.elpd,
        found.se,
        found.effective_parameters,
        pd.Series(found.pointwise, label(found.rows), name="elpd", copy=True),
        pd.Series(found.pareto_k, label(found.rows), name="pareto_k", copy=True),
        label(found.approximated),
        label(found.unreliable),
        weights,
        unit,
    )


def _by_group(fit: "Fit", groups: Any) -> Loo:
    codes, labels = group_codes(fit.model, groups)
    joint = fit._joint_draws()
    try:
        with fit._running() as run:
            found = _core.loo_by_group(fit.model._core_model, joint, codes, run)
    except RowError as error:
        group = listing(labels[codes[error.rows[:1]]])
        raise InputError(f"The group {group} {error.problem.rstrip('.')}.") from None
    return _labelled(
        found, lambda own: labels[np.array(own, np.intp)], np.ones(len(found.rows)), "group"
    )


def _by_row(fit: "Fit") -> Loo:
    joint, model = fit._joint_draws(), fit.model
    first = model._own_rows.start  # of a part, among all rows

    weights = np.concatenate([part._weights for part in model._parts.values()])

    def own(rows: list[int]) -> NDArray[np.intp]:
        return np.array(rows, np.intp) - (first or 0)

    def labelled(rows: list[int]) -> pd.Index:
        return model._index.take(own(rows))

    with fit._running() as run:
        found = _core.loo(fit.model._core_model, joint, run, None if first is None else model._part)
    return _labelled(found, labelled, weights[own(found.rows)], "row")
