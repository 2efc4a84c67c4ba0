"""The rows to predict, as the pieces of their linear predictors."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert._run import one_or_several
from filbert._sparse import from_scipy
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.latent.lag_rows import with_new_histories

if TYPE_CHECKING:
    from filbert.latent.model import Model
    from filbert.latent.predictors import Predictor

FixedPart = tuple[_core.SparseMatrix | None, Floats]  # X and the offset
# A term's position in the model, its design and its new levels.
TermPart = tuple[int, _core.SparseMatrix | None, _core.NewLevels | None]


@dataclass(frozen=True)
class Rows:
    """Rows of data. None stands for what the core's design holds, and an empty array for none."""

    table: Table
    predictors: Sequence[FixedPart]
    terms: Sequence[TermPart]
    exposure: Floats = field(default_factory=lambda: np.empty(0))
    trials: Floats = field(default_factory=lambda: np.empty(0))
    strata: tuple[Any, Floats] | None = None  # each row's stratum, and its response


def no_fixed_part(predictor: Predictor, rows: int) -> FixedPart:
    """Return an X of zeros, and no offset."""
    return from_scipy(scipy.sparse.csr_array((rows, len(predictor.names)))), np.empty(0)


def rows_of_terms(model: Model, designs: Mapping[str, _core.SparseMatrix], rows: int) -> Rows:
    """Prepare rows that have nothing but these designs of some terms."""
    terms = [(model._term_position(name), design, None) for name, design in designs.items()]
    return Rows(Table.of_rows(rows), [no_fixed_part(own, rows) for own in model._predictors], terms)


def term_rows(model: Model, names: Iterable[str], table: Table | None) -> list[TermPart]:
    """Prepare some terms for the rows of a new table, or for the fitted ones."""
    return [
        (model._term_position(name), None, None)
        if table is None
        else (model._term_position(name), *model._terms[name].new_design(table))
        for name in names
    ]


def rows_of(
    model: Model,
    data: Any,
    exclude: str | Iterable[str],
    given: Mapping[str, Source],
    unneeded: Collection[str],
    only: str | None = None,
) -> Rows:
    """Prepare the fitted rows, or those of `data`.

    `given` has the caller's exposure, trials and offset. Those in `unneeded` may be absent. With
    `only`, a parameter or "" for the response's own, no other predictor's columns are read.
    """
    kept = _included(model, exclude)
    wanted = [own for own in model._predictors if only in (None, own.parameter)]
    names = [name for own in wanted for name, _ in own.named_terms() if name in kept]
    table = model._table
    if data is not None:
        table = model._regression.new_table(data)
        table = with_new_histories((model._terms[name] for name in names), table)

    def fixed_part(predictor: Predictor) -> FixedPart:
        if data is None:
            return None, predictor.offset
        if predictor not in wanted:
            return no_fixed_part(predictor, table.rows)
        return predictor.regression.new_matrix(data, table), predictor.regression.offset(table)

    fixed = [fixed_part(predictor) for predictor in model._predictors]
    terms = term_rows(model, names, None if data is None else table)
    values = {
        argument: np.empty(0)
        if argument in unneeded and source is None
        else _per_row(model, table, argument, source, fitted=data is None)
        for argument, source in given.items()
    }
    if model._baselines is not None and "trials" not in unneeded:
        values["trials"] = model._baselines.numbers(None if data is None else table)
    if len(added := values["offset"]):
        # The caller's offset is part of the formula, which every level of a categorical has.
        for k, (matrix, offset) in enumerate(fixed):
            if model._predictors[k].regression is model._regression:
                fixed[k] = matrix, added + offset if len(offset) else added
    return Rows(table, fixed, terms, values["exposure"], values["trials"])


def _included(model: Model, exclude: str | Iterable[str]) -> set[str]:
    if isinstance(exclude, str) and exclude == "all" and exclude not in model._terms:
        return set()
    names = [] if exclude is None else one_or_several(exclude)
    if unknown := [name for name in names if not isinstance(name, str) or name not in model._terms]:
        terms = listing(model._terms) or "none"
        raise InputError(f"exclude has {listing(unknown)}, but the model's terms are: {terms}.")
    return set(model._terms).difference(names)


def _per_row(model: Model, table: Table, argument: str, source: Source, *, fitted: bool) -> Floats:
    family = model._core_family
    takes_trials = family.takes_trials and model._baselines is None
    if source is None:
        source = model._recipe.sources.get(argument)
        if source is None:
            return np.empty(0)
        if not fitted and not isinstance(source, str | Real):
            raise InputError(
                f"The model was given {argument} as an array, so new data needs {argument}= too."
            )
    elif not {"exposure": family.takes_exposure, "trials": takes_trials}.get(argument, True):
        raise InputError(f"The family {model.family.name!r} takes no {argument}.")
    column = table.column(source, argument)
    values = column.numbers()
    if argument != "offset":
        column.refuse(values < 0, "is negative")
    if argument == "trials":
        values = _core.round_counts(values)
        column.refuse(values != np.rint(values), "is not a whole number")
    return values
