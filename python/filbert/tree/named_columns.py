"""The exposures or covariates of a long table, from a list of columns or from a formula."""

from typing import Any

import numpy as np

from filbert._labels import Codes, Factor, cross
from filbert._sparse import to_scipy
from filbert._table import Table
from filbert.errors import InputError
from filbert.formula import Expansion
from filbert.formula.grammar import columns_in, parse_terms
from filbert.tree.columns import Columns, subtract


def _expand(formula: str, table: Table, argument: str) -> Columns:
    expansion = Expansion(formula, table, argument)
    for name in expansion.columns:
        # A transform such as scale() would turn the rounding of a constant into real variation.
        if (given := table.column(name, argument).values).dtype.kind == "f":
            subtract(name, given.astype(np.float64), np.roll(given, 1).astype(np.float64))
    matrix = to_scipy(expansion.matrix(table)).toarray(order="F")
    named = zip(expansion.names, matrix.T, strict=True)
    return Columns({name: values for name, values in named if name != "Intercept"})


def _without_repeats(table: Table, values: Factor, outcomes: Factor) -> tuple[Table, Codes]:
    """Keep each value only in the first outcome that has it, and map all rows to those kept."""
    owner = np.full(len(values.labels), len(outcomes.labels), dtype=np.int32)
    np.minimum.at(owner, values.codes, outcomes.codes)
    kept = owner[values.codes] == outcomes.codes
    row_of = np.empty(len(owner), dtype=np.int32)
    row_of[values.codes[kept]] = np.arange(np.count_nonzero(kept))
    return table.without(~kept), row_of[values.codes]


def read_named_columns(
    table: Table, names: Any, argument: str, repeated_by: Factor | None
) -> tuple[Columns, Codes | None]:
    """Read a list of columns, one column, or the columns of a formula.

    Daily counts repeat the same days for each outcome, so with `repeated_by` a formula is evaluated
    on one copy of them. The second result then gives each row's place in the columns.
    """
    if isinstance(names, str) and names not in table:
        used = [] if repeated_by is None else columns_in(parse_terms(names, table.names))
        if repeated_by is None or not used:
            return _expand(names, table, argument), None
        values = cross([table.factor(name, argument) for name in used])
        days, row_of = _without_repeats(table, values, repeated_by)
        return _expand(names, days, argument), row_of
    if names is None or isinstance(names, str):
        names = [] if names is None else [names]
    names = list(names) if np.iterable(names) else [names]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputError(f"{argument} must be distinct column names, or a formula.")
    columns = Columns()
    for name in names:
        columns.add(name, table.column(name, argument))
    return columns, None
