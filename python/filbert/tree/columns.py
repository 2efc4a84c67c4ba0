"""Exposures and covariates as named columns, read without copying where they are float64."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from filbert._arrays import as_array, library_of
from filbert._column import Column, Floats
from filbert._labels import listing
from filbert._table import Table
from filbert.errors import InputError

Columns = dict[Any, Floats]


def rows_of(outcome: Any, *others: Any) -> Table:
    """Return the rows that all the arguments must share. The first pandas one names them."""
    rows = len(as_array(outcome, "outcome"))
    labelled = (each for each in (outcome, *others) if isinstance(each, pd.Series | pd.DataFrame))
    index = next((each.index for each in labelled if len(each) == rows), None)
    return Table.of_rows(rows, index, "outcome")


def is_table(values: Any) -> bool:
    """Say whether the values come with a name for each of their columns."""
    foreign = library_of(values) in ("polars", "pyarrow") and hasattr(values, "schema")
    return foreign or isinstance(values, pd.DataFrame | Mapping)


def _split(values: Any, argument: str, prefix: str) -> Mapping[Any, Any]:
    if is_table(values):
        names = Table(values, argument).names
        if len(set(names)) < len(names):
            raise InputError(f"{argument} has several columns with one name: {listing(names)}.")
        return {name: values[name] for name in names}
    if isinstance(values, pd.Series) or library_of(values) in ("polars", "pyarrow"):
        return {getattr(values, "name", None) or f"{prefix}1": values}
    array = np.asanyarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{argument} must be a dense matrix or a table with one row for each outcome, not "
            f"{type(values).__name__} of the shape {array.shape}."
        )
    columns = [array] if array.ndim == 1 else list(array.T)
    return {f"{prefix}{k + 1}": column for k, column in enumerate(columns)}


def read_columns(values: Any, argument: str, rows: Table) -> Columns:
    """Read finite numbers. An array's columns take the argument's initial: x1, x2, ..."""
    columns: Columns = {}
    for name, given in ({} if values is None else _split(values, argument, argument[0])).items():
        what = f"column {name!r} of {argument}"
        array = as_array(given, what)
        rows.check_rows(given, len(array), argument)
        shared = isinstance(array, np.ndarray) and array.dtype == np.float64
        column = (
            Column(what, array, index=rows.index)
            if shared
            else Column.read(array, what, rows.index)
        )
        numbers = column.numbers()
        usable = numbers.flags.aligned and numbers.strides[0] > 0
        columns[name] = numbers if usable else numbers.copy()
    return columns


def _stem(name: Any, role: str) -> Any:
    if not isinstance(name, str):
        return name
    return name.removesuffix(f"_{role}").removeprefix(f"{role}_")


def read_differences(case: Any, control: Any, letter: str, rows: Table) -> Columns:
    """Subtract the controls' columns from the cases', by name if they have the same names.

    "pm25_case" and "pm25_control" are both called "pm25".
    """
    cases, controls = (
        read_columns(values, f"{letter}_{role}", rows)
        for values, role in ((case, "case"), (control, "control"))
    )
    if len(cases) != len(controls):
        raise InputError(
            f"{letter}_case has {len(cases)} columns, but {letter}_control has {len(controls)}."
        )
    names = [_stem(name, "case") for name in cases]
    names = names if len(set(names)) == len(names) else list(cases)
    partners = {_stem(name, "control"): values for name, values in controls.items()}
    same_names = partners.keys() == set(names)
    others = [partners[name] for name in names] if same_names else controls.values()
    with np.errstate(over="ignore"):
        return {name: a - b for name, a, b in zip(names, cases.values(), others, strict=True)}


def read_like(values: Any, argument: str, names: list[Any], rows: Table) -> Floats:
    """Read new values of a model's columns as a matrix: a table by name, an array by position."""
    if is_table(values):
        given = _split(values, argument, "")
        values = {name: given[name] for name in names if name in given}
    columns = read_columns(values, argument, rows)
    if len(columns) != len(names):
        raise InputError(
            f"{argument} must have the model's columns: {listing(names) or 'none'}. Give zeros for "
            "any that do not differ."
        )
    return np.column_stack([*columns.values(), np.empty((rows.rows, 0))])
