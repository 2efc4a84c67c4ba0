"""The arguments of `Fit.predict` and `Fit.predict_draws`, checked and handed to the core."""

import numbers
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats
from filbert._labels import Factor, cross, listing
from filbert._run import flag, whole_number
from filbert._table import Source, Table
from filbert.errors import FitWarning, InputError
from filbert.latent.summaries import summary_table

if TYPE_CHECKING:
    from filbert.latent.fit import Fit

Kind = Literal["link", "mean", "rate", "response"]


def _read_groups(table: Table, by: Source) -> Factor:
    """Read a column, an array of labels, or a list of columns whose combinations are the groups."""
    listed = isinstance(by, list | tuple) and by and all(isinstance(name, str) for name in by)
    if listed and (len(by) != table.given_rows or all(name in table for name in by)):
        return cross([table.factor(name, "by") for name in by])
    return table.factor(by, "by")


class Outputs:
    """What a prediction is of: rows, or their sums by group. `index` labels them."""

    def __init__(
        self,
        fit: "Fit",
        data: Any,
        kind: Kind,
        exclude: str | Iterable[str],
        by: Source,
        weights: Source,
        average: bool,
        given: Mapping[str, Source],
    ) -> None:
        kinds = _core.PredictionKind.__members__
        if not isinstance(kind, str) or kind not in kinds:
            raise InputError(f"kind must be one of {listing(kinds)}, not {kind!r}.")
        average = flag(average, "average")
        if by is None and (weights is not None or average):
            raise InputError(
                "weights and average combine the rows of a group, so they need by=. For one "
                "total, give by= the same label for every row."
            )
        self._fit, self._kind, self._average = fit, kinds[kind], average
        self._rows = fit.model._rows(
            data,
            exclude,
            **given,
            needs_exposure=kind != "rate",
            needs_trials=kind in ("mean", "response"),
        )
        table = self._rows.table
        self._groups, self._weights, self.index = np.empty(0, np.int32), np.empty(0), table.index
        if by is not None:
            groups = _read_groups(table, by)
            self._groups, self.index = groups.codes, groups.labels
        if weights is not None:
            self._weights = table.numbers(weights, "weights")
        if weights is not None and average:
            empty = np.bincount(self._groups, self._weights, len(self.index)) == 0
            if empty.any():
                raise InputError(
                    f"The weights of the groups {listing(self.index[empty])} sum to 0, so they "
                    "have no average."
                )

    def _request(
        self, run: _core.RunOptions, *, above: float | None = None, draws: int | None = None
    ) -> _core.PredictionRequest:
        rows = self._rows
        return _core.PredictionRequest(
            fixed=rows.fixed,
            terms=list(rows.terms),
            offset=rows.offset,
            exposure=rows.exposure,
            trials=rows.trials,
            kind=self._kind,
            groups=self._groups,
            weights=self._weights,
            average=self._average,
            above=above,
            draws=draws,
            run=run,
        )

    def summary(self, above: float | None, seed: int | None) -> pd.DataFrame:
        """Summarise the draws of each output."""
        if above is not None and not (isinstance(above, numbers.Real) and abs(above) < 1e308):
            raise InputError(f"above must be a finite number, not {above!r}.")
        fit = self._fit
        joint = fit._joint_draws()
        with fit._running(seed) as run:
            request = self._request(run, above=above)
            rows, exceedance, ruled = _core.predict(fit.model._design, fit._result, joint, request)
        if ruled.outputs:
            warnings.warn(self._explain(ruled), FitWarning, stacklevel=3)
        table = summary_table(rows, self.index)
        return table if above is None else table.assign(p_above=exceedance)

    def _explain(self, ruled: _core.RuledMeans) -> str:
        model, rows = self._fit.model, listing(self._rows.table.index[ruled.rows])
        terms = [list(model._terms)[position] for position in ruled.terms]
        causes = [f"the term {name!r}" for name in terms] + [
            f"the coefficient {model._design.coefficient_names[j]!r}" for j in ruled.coefficients
        ]
        subject = f"rows {rows}"
        if len(self._groups):
            subject = f"the groups {listing(self.index[ruled.outputs])}, through {subject}"
        remedy = "Use q50, or leave those rows out"
        if any(model._terms[name].kind in ("rw1", "rw2") for name in terms):
            remedy += ". A walk with extrapolation='clip' stays level beyond the data"
        return (
            f"A few extreme draws decide the mean and sd of {subject}. The data say too little "
            f"there about {' and '.join(causes)}. {remedy}."
        )

    def draws(self, count: int | None, seed: int | None) -> Floats:
        """Return the draws themselves, by chain, draw and output."""
        fit = self._fit
        count = None if count is None else whole_number(count, "draws", 1)
        # Once saved, a model with callbacks can make no new draws.
        kept = count is None or (fit.model._has_callbacks and count <= fit._joint_draws().kept)
        if fit.method == "nuts" or (kept and (seed is None or fit.model._has_callbacks)):
            joint = fit._joint_draws()
        else:
            joint = fit._draw(count or fit._settings["draws"], seed)
        with fit._running(seed) as run:
            values = _core.predict_draws(fit.model._design, joint, self._request(run, draws=count))
        by_output = values.reshape(len(self.index), joint.chains, count or joint.kept)
        return np.moveaxis(by_output, 0, -1)
