"""The arguments of `Fit.predict` and `Fit.predict_draws`, checked and handed to the core."""

import numbers
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats
from filbert._labels import Factor, cross, listing
from filbert._run import flag, one_or_several, whole_number
from filbert._table import Source, Table
from filbert.errors import FitWarning, InputError
from filbert.latent.partial_rows import partial_rows
from filbert.latent.row_kinds import with_row_kinds
from filbert.latent.rows import Rows, rows_of, rows_of_terms
from filbert.latent.summaries import DEFAULT_LEVEL, check_level, summary_table
from filbert.latent.terms.term import label_pairs

if TYPE_CHECKING:
    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

_KINDS = ("link", "mean", "rate", "response", "survival")


class Quantity(NamedTuple):
    """What the core predicts: a kind, and the predictor, parameter or level that it is of."""

    kind: str
    of: str = ""
    time: float = 0


def _read_times(times: Any) -> pd.Index:
    listed = Column.read(np.atleast_1d(times) if np.isscalar(times) else times, "times")
    if len(values := listed.numbers()) == 0:
        raise InputError("times is empty.")
    listed.refuse(values < 0, "is a negative time")
    return pd.Index(listed.values if listed.levels is None else values, name="time")


def _quantities(model: "Model", kind: str, times: Any) -> tuple[list[Quantity], pd.Index | None]:
    """Return what a kind stands for, and the levels or times if there is a quantity for each."""
    parameters, levels = model.family._parameters(), model._levels
    levels = None if levels is None else levels.rename(model.response_name)
    if not isinstance(kind, str) or kind not in (*_KINDS, *parameters):
        known = ", ".join(map(repr, [*_KINDS, *parameters]))
        raise InputError(f"kind must be one of {known}, not {kind!r}.")
    if (kind == "survival") != (times is not None):
        raise InputError('kind="survival" and times=[...] go together.')
    if kind == "survival":
        if levels is not None:
            raise InputError(f"The {model.family.name} family has no survival curve.")
        times = _read_times(times)
        return [Quantity(kind, time=time) for time in times], times
    if kind in parameters:
        return [Quantity("parameter", kind)], None
    if levels is not None and kind in ("mean", "rate"):
        return [Quantity("probability", str(level)) for level in levels], levels
    if levels is not None and kind == "link" and model.family.name == "categorical":
        return [Quantity(kind, own.parameter) for own in model._predictors], levels[1:]
    return [Quantity(kind)], None


def _scores(model: "Model") -> list[float]:
    """Return what a simulated level counts as, unless that is just its position."""
    levels = model._levels
    return levels.tolist() if levels is not None and levels.dtype.kind in "iuf" else []


def shown_responses(model: "Model") -> Floats:
    """Return the observed responses, on the scale of the simulated ones."""
    values, scores = model._response, _scores(model)
    return np.interp(values, np.arange(len(scores)), scores) if scores else values


def request_for(
    model: "Model", rows: Rows, quantity: Quantity, run: _core.RunOptions, **options: Any
) -> _core.PredictionRequest:
    """Hand a prediction to the core. `options` replace those of plain rows and all draws."""
    plain: dict[str, Any] = {
        "groups": np.empty(0, np.int32),
        "weights": np.empty(0),
        "average": False,
        "above": None,
        "draws": None,
    }
    request = _core.PredictionRequest(
        part=model._part,
        predictors=list(rows.predictors),
        terms=list(rows.terms),
        exposure=rows.exposure,
        trials=rows.trials,
        kind=_core.PredictionKind.__members__[quantity.kind],
        of=quantity.of,
        scores=_scores(model) if quantity.kind == "response" else [],
        time=quantity.time,
        run=run,
        **(plain | options),
    )
    if rows.strata is not None:
        request.set_strata(*rows.strata)
    return request


def parameter_of(model: "Model", term: str) -> str:
    """Name the parameter whose predictor a term is in; empty for the response's own."""
    return next(own.parameter for own in model._predictors if term in dict(own.named_terms()))


def term_request(
    model: "Model",
    term: str,
    run: _core.RunOptions,
    design: _core.SparseMatrix | None = None,
    level: float = DEFAULT_LEVEL,
) -> _core.PredictionRequest:
    """Ask for what one term adds to its predictor in some rows; by default, for its effects."""
    effects = len(model._terms[term].labels)
    design = _core.level_design(np.arange(effects), effects) if design is None else design
    rows = rows_of_terms(model, {term: design}, design.rows)
    return request_for(model, rows, Quantity("link", parameter_of(model, term)), run, level=level)


def read_groups(table: Table, by: Source, argument: str = "by") -> Factor:
    """Read a column, an array of labels, or a list of columns whose combinations are the groups."""
    listed = isinstance(by, list | tuple) and by and all(isinstance(name, str) for name in by)
    if listed and (len(by) != table.given_rows or all(name in table for name in by)):
        return cross([table.factor(name, argument) for name in by])
    return table.factor(by, argument)


def _check_partial(kind: str, exclude: Any, given: Mapping[str, Source]) -> None:
    if kind != "link":
        raise InputError('only= gives a part of the linear predictor, so it needs kind="link".')
    others = [name for name, source in given.items() if source is not None]
    if others or (exclude is not None and one_or_several(exclude)):
        raise InputError(f"only= leaves out all else, so it takes no {[*others, 'exclude'][0]}.")


class Outputs:
    """What a prediction is of: rows, or their sums by group. `index` labels them."""

    def __init__(
        self,
        fit: "Fit",
        data: Any,
        kind: str,
        exclude: str | Iterable[str],
        by: Source,
        weights: Source,
        average: bool,
        given: Mapping[str, Source],
        times: Any = None,
        only: str | Iterable[str] | None = None,
    ) -> None:
        self._quantities, self._levels = _quantities(fit.model, kind, times)
        average = flag(average, "average")
        if by is None and (weights is not None or average):
            raise InputError(
                "weights and average combine the rows of a group, so they need by=. For one "
                "total, give by= the same label for every row."
            )
        self._fit, self._average = fit, average
        unneeded = {"mean": (), "response": (), "link": ("trials",), "rate": ("exposure", "trials")}
        unneeded["survival"] = ()
        alone = self._levels is None and self._quantities[0].kind in ("link", "parameter")
        if only is None:
            of = self._quantities[0].of if alone else None
            self._rows = rows_of(fit.model, data, exclude, given, unneeded.get(kind, given), of)
            self._rows = with_row_kinds(fit.model, self._rows, kind)
        else:
            _check_partial(kind, exclude, given)
            self._rows, parameters = partial_rows(fit.model, data, only)
            if alone and len(parameters) > 1:
                raise InputError("only has terms of different predictors. Ask for each on its own.")
            if alone:
                self._quantities = [Quantity("link", parameters.pop())]
        table = self._rows.table
        self._groups, self._weights, self.index = np.empty(0, np.int32), np.empty(0), table.index
        if by is not None:
            groups = read_groups(table, by)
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

    def _requests(self, run: _core.RunOptions, **options: Any) -> list[_core.PredictionRequest]:
        options |= {"groups": self._groups, "weights": self._weights, "average": self._average}
        model = self._fit.model
        return [request_for(model, self._rows, own, run, **options) for own in self._quantities]

    def summary(
        self,
        above: float | None,
        seed: int | None,
        level: float = DEFAULT_LEVEL,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """Summarise the draws of each output."""
        if above is not None and not (isinstance(above, numbers.Real) and abs(above) < 1e308):
            raise InputError(f"above must be a finite number, not {above!r}.")
        fit, level = self._fit, check_level(level)
        joint = fit._joint_draws(threads)
        with fit._running(seed, threads) as run:
            found = [
                _core.predict(fit.model._design, fit._result, joint, request)
                for request in self._requests(run, above=above, level=level)
            ]
        for ruled in (ruled for _, _, ruled in found if ruled.outputs):
            warnings.warn(self._explain(ruled), FitWarning, stacklevel=3)
        index = self.index
        if self._levels is not None:
            index = label_pairs(index, self._levels)
        rows = np.stack([own[0] for own in found], axis=1)
        table = summary_table(rows.reshape(-1, rows.shape[-1]), index, level=level)
        if above is None:
            return table
        return table.assign(p_above=np.stack([own[1] for own in found], axis=1).ravel())

    def _explain(self, ruled: _core.RuledMeans) -> str:
        model, rows = self._fit.model, listing(self._rows.table.index[ruled.rows])
        terms = [model._design.term_names[position] for position in ruled.terms]
        causes = [f"the term {name!r}" for name in terms] + [
            f"the coefficient {model._design.coefficient_names[j]!r}" for j in ruled.coefficients
        ]
        subject = f"rows {rows}"
        if len(self._groups):
            subject = f"the groups {listing(self.index[ruled.outputs])}, through {subject}"
        if self._fit.method == "prior":
            return (
                f"A few extreme draws decide the mean and sd of {subject}, since the prior of "
                f"{' and '.join(causes)} is so wide. Use the quantiles."
            )
        remedy = "Use q50, or leave those rows out"
        kinds = {model._full_name(name): term.kind for name, term in model._terms.items()}
        if any(kinds.get(name) in ("rw1", "rw2") for name in terms):
            remedy += ". A walk with extrapolation='clip' stays level beyond the data"
        return (
            f"A few extreme draws decide the mean and sd of {subject}. The data say too little "
            f"there about {' and '.join(causes)}. {remedy}."
        )

    def draws(self, count: int | None, seed: int | None, threads: int | None = None) -> Floats:
        """Return the draws themselves, by chain, draw, output and perhaps level."""
        fit = self._fit
        count = None if count is None else whole_number(count, "draws", 1)
        # Once saved, a model with callbacks can make no new draws.
        kept = count is None or (fit.model._has_callbacks and count <= fit._joint_draws().kept)
        if fit._holds_draws or (kept and (seed is None or fit.model._has_callbacks)):
            joint = fit._joint_draws(threads)
        else:
            joint = fit._draw(count or fit._settings["draws"], seed, threads)
        with fit._running(seed, threads) as run:
            each = [
                _core.predict_draws(fit.model._design, joint, request).reshape(
                    len(self.index), joint.chains, count or joint.kept
                )
                for request in self._requests(run, draws=count)
            ]
        by_output = each[0] if self._levels is None else np.stack(each, axis=-1)
        return np.moveaxis(by_output, 0, 2)
