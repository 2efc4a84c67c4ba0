"""Rows with a precision of their own, and rows in strata, as the core takes them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from filbert import _core
from filbert._column import Column, Floats
from filbert._table import Source, Table
from filbert.errors import InputError

if TYPE_CHECKING:
    from filbert.latent.model import Model
    from filbert.latent.rows import Rows

_PRECISIONS = ("se", "precision_weights")


def _precision_argument(given: Mapping[str, object]) -> str | None:
    found = [name for name in (*_PRECISIONS, "trials") if name in given]
    if len(found) > 1:
        raise InputError(f"Give {found[0]} or {found[1]}, not both.")
    return found[0] if found and found[0] in _PRECISIONS else None


def family_for_rows(family: _core.Family, given: Mapping[str, object]) -> _core.Family:
    """Return the variant of a family that reads the model's precisions, if it has any."""
    argument = _precision_argument(given)
    return family if argument is None else family.with_precisions(argument == "se")


def read_precisions(columns: Mapping[str, Column], response: Column | None) -> Floats | None:
    """Return each row's precision, if the model has any. A row without a response needs none."""
    argument = _precision_argument(columns)
    if argument is None:
        return None
    column = columns[argument]
    values = column.numbers(missing=response is not None)
    if response is not None:
        column.refuse(np.isnan(values) & ~response.missing(), "is missing")
    if argument == "se":
        column.refuse(values <= 0, "is not positive", "A standard error must be above 0.")
        with np.errstate(over="ignore"):
            values = values**-2.0
        column.refuse(np.isinf(values), "is too small to work with", "Rescale the response.")
    column.refuse(values < 0, "is negative")
    return np.nan_to_num(values)


def _column_for(model: Model, table: Table, argument: str, kind: str) -> Column:
    source: Source = model._recipe.sources[argument]
    if table is model._table:
        return model._columns[argument]
    if not isinstance(source, str | Real):
        raise InputError(
            f"kind={kind!r} needs {argument} for new data, but the model was given it as an array. "
            'Name a column there, or use kind="link".'
        )
    return table.column(source, argument)


def _with_precisions(model: Model, rows: Rows, argument: str, kind: str) -> Rows:
    column = _column_for(model, rows.table, argument, kind)
    fitted = rows.table is model._table
    precisions = model._trials if fitted else read_precisions({argument: column}, None)
    assert precisions is not None
    column.refuse(precisions == 0, "is 0 or missing", f"kind={kind!r} needs each row's noise.")
    return replace(rows, trials=precisions)


def _with_totals(model: Model, rows: Rows, kind: str) -> Rows:
    table, regression = rows.table, model._regression
    if table is model._table:
        responses = model._response
    else:
        needed = regression.response_columns
        response = (
            regression.response(table) if needed and all(c in table for c in needed) else None
        )
        if response is None:
            raise InputError(
                f"With strata, kind={kind!r} is given each stratum's total, so new data needs the "
                'response. For relative effects use kind="link" or kind="rate".'
            )
        responses = model._response_values(response, has_trials=len(rows.trials) > 0)
    codes = _column_for(model, table, "strata", kind).factor().codes
    return replace(rows, strata=(codes, responses))


def with_row_kinds(model: Model, rows: Rows, kind: str) -> Rows:
    """Add the precisions or the strata that this kind of prediction depends on."""
    argument = _precision_argument(model._columns)
    if kind not in ("mean", "response"):
        return rows
    if argument is not None and (kind == "response" or model.family.name == "lognormal"):
        return _with_precisions(model, rows, argument, kind)
    return _with_totals(model, rows, kind) if model._is_conditional else rows
