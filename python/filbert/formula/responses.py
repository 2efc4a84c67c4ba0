"""The left side of a formula: an expression, `Surv(...)` or `between(...)`."""

import ast
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from filbert._column import Column, Floats
from filbert._table import Table
from filbert.errors import InputError
from filbert.formula.evaluation import Evaluator
from filbert.formula.expression import Expression, column_of, dotted

_USAGE = {
    "Surv": "Surv(time, event) or Surv(start, stop, event). For an interval, between(low, high)",
    "between": "between(low, high)",
}


@dataclass(frozen=True)
class BoundedColumn(Column):
    """A response that lies between `values` and `upper`, and is known to be above `entry`.

    An infinite end is open, and `entry` may be empty. A censored time of `Surv` lies strictly
    above its value.
    """

    upper: Floats = field(default_factory=lambda: np.empty(0))
    entry: Floats = field(default_factory=lambda: np.empty(0))
    is_time: bool = False


def time_bounds(times: Floats, events: Floats) -> tuple[Floats, Floats]:
    """Return the ends of times that are censored on the right where `events` is 0."""
    return np.where(np.isnan(events), np.nan, times), np.where(events == 1, times, np.inf)


def interval_bounds(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Open the ends that are missing. A row without either has no response."""
    no_low, no_high = np.isnan(low), np.isnan(high)
    return np.where(no_low & ~no_high, -np.inf, low), np.where(no_high, np.inf, high)


def read_left_side(response: Expression, table: Table) -> Column:
    """Evaluate a response, which is missing wherever one of its columns is."""
    call = response.tree
    if not isinstance(call, ast.Call) or (name := dotted(call.func)) not in _USAGE:
        return _where_observed(response, table)
    parts = [_as_expression(argument) for argument in call.args]
    if call.keywords or len(parts) not in ((1, 2, 3) if name == "Surv" else (2,)):
        raise InputError(f"The formula's {response.name!r} must be {_USAGE[str(name)]}.")
    what = repr(response.name)
    if name == "between":
        low, high = interval_bounds(*(_EndEvaluator(part).column(table).values for part in parts))
        return BoundedColumn(what, low, index=table.index, upper=high)
    *times, event = [_where_observed(part, table) for part in parts] + (
        [table.column(1, "event")] if len(parts) == 1 else []
    )
    for column in times:
        column.refuse(column.numbers(missing=True) < 0, "is a negative time")
    *start, stop = [column.numbers(missing=True) for column in times]
    low, high = time_bounds(stop, event.events(missing=True))
    entry = start[0] if start else np.empty(0)
    if start:
        low[np.isnan(entry)] = np.nan
    return BoundedColumn(what, low, index=table.index, upper=high, entry=entry, is_time=True)


def _as_expression(node: ast.expr) -> Expression:
    if (name := column_of(node)) is not None:
        return Expression.of_column(name)
    columns = dict.fromkeys(name for part in ast.walk(node) if (name := column_of(part)))
    return Expression(ast.unparse(node), tuple(columns), node)


def _where_observed(expression: Expression, table: Table) -> Column:
    if not expression.columns:
        return _EndEvaluator(expression).column(table)
    evaluator = Evaluator(expression)
    if expression.is_column:
        return evaluator.column(table)
    observed = ~table.missing([(name, "The formula") for name in expression.columns])
    column = evaluator.column(table.without(~observed))
    values = np.full(table.rows, np.nan if column.levels is None else -1)
    values[observed] = column.values
    return replace(column, values=values, index=table.index)


class _End(Column):
    """A column whose numbers may be missing or infinite."""

    def numbers(self, *, missing: bool = False) -> Floats:
        if self.levels is None:
            return self.values.astype(np.float64)
        return super().numbers(missing=True)


class _EndEvaluator(Evaluator):
    """Evaluates the end of an interval, as in `where(hidden, 1, count)` where a count is absent."""

    def column(self, table: Table) -> Column:
        column = _End(**vars(super().column(table)))
        return replace(column, values=column.numbers(), levels=None)

    def _as_column(self, value: Any, table: Table) -> Column:
        if isinstance(value, Column):
            return value
        return _End(self._what, np.full(table.rows, value, np.float64), index=table.index)

    def _evaluate(self, node: ast.AST, table: Table) -> Any:
        value = super()._evaluate(node, table)
        if isinstance(node, ast.Call) and str(dotted(node.func)).removeprefix("np.") == "where":
            unknown = np.isnan(np.full(table.rows, self._numbers(node.args[0], table)))
            self._refuse(unknown, table, "has a condition that is missing")
        return _End(**vars(value)) if isinstance(value, Column) else value
