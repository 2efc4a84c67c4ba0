"""The rows to predict, as the pieces of their linear predictor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert._run import one_or_several
from filbert._table import Source, Table
from filbert.errors import InputError

if TYPE_CHECKING:
    from filbert.latent.model import Model


@dataclass(frozen=True)
class Rows:
    """Rows of data. None stands for what the core's design holds, and an empty array for none."""

    table: Table
    fixed: _core.SparseMatrix | None
    # Each term's position in the model, its design and its new levels.
    terms: Sequence[tuple[int, _core.SparseMatrix | None, _core.NewLevels | None]]
    offset: Floats
    exposure: Floats
    trials: Floats


def rows_of(
    model: Model,
    data: Any,
    exclude: str | Iterable[str],
    given: dict[str, Source],
    unneeded: set[str],
) -> Rows:
    """Prepare the fitted rows, or those of `data`.

    `given` has the caller's exposure, trials and offset. Those in `unneeded` may be absent.
    """
    kept = _included(model, exclude)
    if data is None:
        table, fixed, offset = model._table, None, model._formula_offset
    else:
        table, fixed = model._regression.new_table(data)
        offset = model._regression.offset(table)
    terms = [
        (position, None, None) if data is None else (position, *term.new_design(table))
        for position, term in enumerate(model._terms.values())
        if term.name in kept
    ]
    values = {
        argument: np.empty(0)
        if argument in unneeded and source is None
        else _per_row(model, table, argument, source, fitted=data is None)
        for argument, source in given.items()
    }
    if len(values["offset"]):
        offset = values["offset"] + offset if len(offset) else values["offset"]
    return Rows(table, fixed, terms, offset, values["exposure"], values["trials"])


def _included(model: Model, exclude: str | Iterable[str]) -> set[str]:
    names = [] if exclude is None else one_or_several(exclude)
    if unknown := [name for name in names if not isinstance(name, str) or name not in model._terms]:
        terms = listing(model._terms) or "none"
        raise InputError(f"exclude has {listing(unknown)}, but the model's terms are: {terms}.")
    return set(model._terms).difference(names)


def _per_row(model: Model, table: Table, argument: str, source: Source, *, fitted: bool) -> Floats:
    family = model.family._make()
    if source is None:
        source = model._recipe.sources.get(argument)
        if source is None:
            return np.empty(0)
        if not fitted and not isinstance(source, str | Real):
            raise InputError(
                f"The model was given {argument} as an array, so new data needs {argument}= too."
            )
    elif not {"exposure": family.takes_exposure, "trials": family.takes_trials}.get(argument, True):
        raise InputError(f"The family {model.family.name!r} takes no {argument}.")
    column = table.column(source, argument)
    values = column.numbers()
    if argument != "offset":
        column.refuse(values < 0, "is negative")
    if argument == "trials":
        values = _core.round_counts(values)
        column.refuse(values != np.rint(values), "is not a whole number")
    return values
