"""Exposures and covariates as named columns, read without copying where they are float64."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from filbert._arrays import as_array, library_of
from filbert._column import Column, Floats
from filbert._labels import listing
from filbert._table import Table
from filbert.errors import InputError
from filbert.tree.factors import Levels, find_levels

# Differences below these shares of the values themselves are rounding: the error of a long
# calculation in double precision, and a few units in the last place of single precision.
DOUBLE_ROUNDING = 1e-12
SINGLE_ROUNDING = 3e-7


@dataclass
class Columns:
    """Numbers by name, and the factors that some of them indicate."""

    values: dict[Any, Floats] = field(default_factory=dict)
    factors: list[Levels] = field(default_factory=list)

    def add(self, name: Any, column: Column) -> None:
        """Add a column of numbers, or a factor's indicators."""
        levels = find_levels(name, column)
        self.extend(_encode(name, column, levels), levels)

    def extend(self, values: Mapping[Any, Floats], levels: Levels | None = None) -> None:
        """Add columns that are already numbers."""
        if repeated := [name for name in values if name in self.values]:
            raise InputError(f"Several columns are called {listing(repeated)}. Rename one.")
        self.values.update(values)
        self.factors += [] if levels is None else [levels]


def _encode(name: Any, column: Column, levels: Levels | None) -> dict[Any, Floats]:
    if levels is not None:
        return levels.indicators(column.factor())
    numbers = column.numbers()
    usable = numbers.flags.aligned and numbers.strides[0] > 0
    return {name: numbers if usable else numbers.copy()}


def _is_single_precision(values: Floats) -> bool:
    return bool((values.astype(np.float32) == values).all() and (values % 1).any())


def subtract(name: Any, case: Floats, control: Floats) -> Floats:
    """Return the differences, unless they are only rounding, which standardising would inflate."""
    with np.errstate(all="ignore"):
        difference = case - control
        share = np.sqrt(np.einsum("i,i", difference, difference) / np.einsum("i,i", case, case))
        if 0 < share < SINGLE_ROUNDING and (
            share < DOUBLE_ROUNDING or _is_single_precision(case) or _is_single_precision(control)
        ):
            raise InputError(
                f"Column {name!r} varies within a matched set only by rounding ({share:.0e} of "
                "its size), so the data say nothing about its effect. Leave it out."
            )
    return difference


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
    one_column = pd.Series | pd.Index | pd.api.extensions.ExtensionArray
    if isinstance(values, one_column) or library_of(values) in ("polars", "pyarrow"):
        return {getattr(values, "name", None) or f"{prefix}1": values}
    array = np.asanyarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{argument} must be a dense matrix or a table with one row for each outcome, not "
            f"{type(values).__name__} of the shape {array.shape}."
        )
    columns = [array] if array.ndim == 1 else list(array.T)
    return {f"{prefix}{k + 1}": column for k, column in enumerate(columns)}


def _read(values: Any, argument: str, rows: Table) -> dict[Any, Column]:
    """An array's columns take the argument's initial: x1, x2, ..."""
    columns = {}
    for name, given in ({} if values is None else _split(values, argument, argument[0])).items():
        what = f"column {name!r} of {argument}"
        array = as_array(given, what)
        rows.check_rows(given, len(array), argument)
        shared = isinstance(array, np.ndarray) and array.dtype == np.float64
        columns[name] = (
            Column(what, array, index=rows.index)
            if shared
            else Column.read(array, what, rows.index)
        )
    return columns


def read_columns(values: Any, argument: str, rows: Table, *, differences: bool) -> Columns:
    """Read finite numbers and, unless they are already differences, factors."""
    columns = Columns()
    for name, column in _read(values, argument, rows).items():
        if differences and column.levels is not None:
            raise InputError(
                f"{column.what} is a factor ({listing(column.levels)}), but must hold the case's "
                "number minus its control's. Convert it to numbers, or give both of their values "
                "to TreeModel.from_pairs."
            )
        columns.add(name, column)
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
        _read(values, f"{letter}_{role}", rows)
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
    columns = Columns()
    for name, *pair in zip(names, cases.values(), others, strict=True):
        levels = find_levels(name, *pair)
        first, second = (_encode(name, column, levels) for column in pair)
        columns.extend({each: subtract(each, first[each], second[each]) for each in first}, levels)
    return columns


def read_like(
    values: Any, argument: str, names: list[Any], factors: Mapping[Any, pd.Index], rows: Table
) -> Floats:
    """Read new values of a model's columns as a matrix: a table by name, an array by position.

    A table may have a factor in place of its indicators.
    """
    by_name = is_table(values)
    if by_name:
        given = _split(values, argument, "")
        values = {name: given[name] for name in given if name in names or name in factors}
    columns: dict[Any, Floats] = {}
    for name, column in _read(values, argument, rows).items():
        levels = Levels(name, factors[name]) if by_name and name in factors else None
        columns |= _encode(name, column, levels)
    if by_name:
        columns = {name: columns[name] for name in names if name in columns}
    if len(columns) != len(names):
        raise InputError(
            f"{argument} must have the model's columns: {listing(names) or 'none'}. Give zeros for "
            "any that do not differ."
        )
    return np.column_stack([*columns.values(), np.empty((rows.rows, 0))])
