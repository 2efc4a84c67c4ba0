"""The value of an expression on a table."""

import ast
import operator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any, cast

import numpy as np

from filbert._column import Column, Floats
from filbert._labels import listing, locate, spell
from filbert._sparse import check_entries
from filbert._table import Table
from filbert.errors import InputError
from filbert.formula import functions
from filbert.formula.expression import Expression, column_of, dotted

MOST_BASIS_COLUMNS = 1_000
MOST_DEGREE = 25

_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_LOGIC: dict[type, Any] = {
    **dict.fromkeys((ast.BitAnd, ast.And), np.logical_and),
    **dict.fromkeys((ast.BitOr, ast.Or), np.logical_or),
    **dict.fromkeys((ast.Invert, ast.Not), np.logical_not),
}
_COMPARISONS: dict[type, Any] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass(frozen=True)
class Basis:
    """Several columns from one covariate, such as a spline's."""

    values: Floats  # rows by columns
    fields: list[Any]
    spans_intercept: bool


@dataclass(frozen=True)
class Category:
    """What C() returns."""

    column: Column
    contrasts: Any = None
    levels: list[Any] | None = None


class Evaluator:
    """Evaluates one expression. The first table that it meets trains its transforms."""

    def __init__(
        self, expression: Expression, argument: str = "The formula", what: str = ""
    ) -> None:
        self.expression = expression
        self._argument = argument
        self._what = what or f"The formula's {expression.name!r}"
        self._states: dict[ast.AST, dict[str, Any]] = {}
        self._trained = False

    def value(self, table: Table) -> Column | Basis | Category:
        """Evaluate the expression, on rows where none of its columns is missing."""
        if self.expression.is_column:
            return table.column(self.expression.name, self._argument)
        try:
            with np.errstate(all="ignore"):
                value = self._evaluate(self.expression.tree, table)
                if not isinstance(value, Basis | Category):
                    value = self._as_column(value, table)
        except InputError:
            raise
        except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError) as error:
            raise InputError(f"{self._what} cannot be evaluated: {error}") from None
        self._trained = True
        return cast("Column | Basis | Category", value)

    def column(self, table: Table) -> Column:
        """Evaluate an expression that must give a single column."""
        value = self.value(table)
        if not isinstance(value, Column):
            raise InputError(f"{self._what} must be a single column of numbers.")
        return value

    def _as_column(self, value: Any, table: Table) -> Column:
        if isinstance(value, Column):
            return value
        if not isinstance(value, np.ndarray) or value.shape != (table.rows,):
            raise TypeError("it does not give one number for each row.")
        self._refuse(~np.isfinite(value), table, "is not a finite number")
        return Column(self._what, value, index=table.index)

    def _refuse(self, rows: Any, table: Table, problem: str, advice: str = "") -> None:
        Column(self._what, rows, index=table.index).refuse(rows, problem, advice)

    def _numbers(self, node: ast.AST, table: Table) -> Any:
        value = self._evaluate(node, table)
        if isinstance(value, Column):
            return value.numbers()
        if not isinstance(value, np.ndarray | np.generic | int | float):
            raise TypeError(f"{ast.unparse(node)} is not a number or a column of numbers.")
        return np.asarray(value, dtype=np.float64)[()]

    def _evaluate(self, node: ast.AST, table: Table) -> Any:
        if (name := column_of(node)) is not None:
            return table.column(name, self._argument)
        match node:
            case ast.Constant(value=value):
                return value
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self._evaluate(item, table) for item in items]
            case ast.BinOp(left, op, right):
                return self._operate(op, [left, right], table)
            case ast.UnaryOp(op, operand):
                return self._operate(op, [operand], table)
            case ast.BoolOp(op, operands):
                return self._operate(op, operands, table)
            case ast.Compare(left, ops, rights):
                sides = pairwise(self._evaluate(side, table) for side in (left, *rights))
                tests = (
                    self._compare(op, *pair, table) for op, pair in zip(ops, sides, strict=True)
                )
                return reduce(np.logical_and, tests)
            case ast.Call():
                return self._call(node, table)
        name = str(dotted(node))
        return functions.CONSTANTS.get(name) or functions.from_formulaic(name)()

    def _operate(self, op: ast.AST, operands: list[ast.expr], table: Table) -> Any:
        values = [self._numbers(operand, table) for operand in operands]
        function = _ARITHMETIC.get(type(op)) or _LOGIC[type(op)]
        if type(op) in _LOGIC and not all(np.isin(value, (0, 1)).all() for value in values):
            raise TypeError("&, | and ~ need conditions, each in brackets: (x > 0) & (z > 0).")
        return function(*values) if len(values) == 1 else reduce(function, values)

    def _compare(self, op: ast.cmpop, left: Any, right: Any, table: Table) -> Any:
        if isinstance(op, ast.In | ast.NotIn):
            if not isinstance(right, list):
                raise TypeError("`in` needs a list, as in x in ['a', 'b'].")
            found = reduce(np.logical_or, (self._compare(ast.Eq(), left, r, table) for r in right))
            return found if isinstance(op, ast.In) else ~found
        compare = _COMPARISONS[type(op)]
        if isinstance(left, str):
            return self._compare_labels(lambda a, b: compare(b, a), right, left, table)
        if isinstance(right, str):
            return self._compare_labels(compare, left, right, table)
        sides: list[Any] = [
            side if np.isscalar(side) else self._as_column(side, table) for side in (left, right)
        ]
        if all(isinstance(side, Column) and side.levels is not None for side in sides):
            first, second = (side.factor() for side in sides)
            return compare(*(f.labels.to_numpy()[f.codes] for f in (first, second)))
        return compare(*(side.numbers() if isinstance(side, Column) else side for side in sides))

    def _compare_labels(self, compare: Any, value: Any, text: str, table: Table) -> Any:
        factor = self._as_column(value, table).factor()
        if factor.labels.dtype.kind == "M":
            return compare(factor.labels, text)[factor.codes]
        known = factor.labels if factor.categories is None else factor.categories
        position = locate(spell([text]), known)[0]
        if position < 0 and (not self._trained or known.dtype.kind in "iufb"):
            raise ValueError(f"{factor.what} has {listing(known)}, but never {text!r}.")
        needs_order = compare(0, 1) != compare(1, 0)
        if needs_order and (factor.categories is None or position < 0):
            raise TypeError(f"{factor.what} must be an ordered category that has {text!r}.")
        return compare(locate(factor.labels, known), position)[factor.codes]

    def _call(self, node: ast.Call, table: Table) -> Any:
        name = str(dotted(node.func))
        if function := functions.ELEMENTWISE.get(name.removeprefix("np.")):
            given = len(node.args) + len(node.keywords)
            if given > getattr(function, "nin", 3):  # NumPy would write to the next one
                raise TypeError(f"{name}() has too many arguments.")
            options = {str(k.arg): self._numbers(k.value, table) for k in node.keywords}
            return function(*(self._numbers(argument, table) for argument in node.args), **options)
        arguments = [self._evaluate(argument, table) for argument in node.args]
        options = {str(k.arg): self._evaluate(k.value, table) for k in node.keywords}
        if name in functions.CONTRASTS:
            return functions.from_formulaic(name)(*arguments, **options)
        if not arguments:
            raise TypeError(f"{name}() needs a column.")
        if name == "I" and (len(arguments) > 1 or options):
            raise TypeError("I() takes one argument.")
        if name == "I":
            return arguments[0]
        column = self._as_column(arguments[0], table)
        if name == "C":
            return Category(column, *arguments[1:], **options)
        return self._transform(node, column.numbers(), arguments[1:], options, table)

    def _transform(
        self, node: ast.Call, x: Floats, arguments: list[Any], options: dict[str, Any], table: Table
    ) -> Any:
        name, state = str(dotted(node.func)), self._states.setdefault(node, {})
        if any(isinstance(given, Column | np.ndarray) for given in (*arguments, *options.values())):
            raise TypeError(f"only the first argument of {name}() may be a column.")
        if name in functions.SPLINES or name == "poly":
            options = (
                dict(zip(["degree" if name == "poly" else "df"], arguments, strict=False)) | options
            )
            arguments = arguments[1:]
            if not self._trained:
                _check_basis(name, x, arguments, options)
            check_entries(len(x) * _basis_width(options), self._what)
        if name in functions.SPLINES and options.setdefault("extrapolation", "raise") == "raise":
            low, high = state.get("lower_bound", -np.inf), state.get("upper_bound", np.inf)
            advice = "Pass extrapolation='extend' or 'clip' to the spline to allow that."
            problem = f"is outside its fitted range, {low:g} to {high:g},"
            self._refuse((x < low) | (x > high), table, problem, advice)
        result = functions.from_formulaic(name)(x, *arguments, _state=state, **options)
        if isinstance(result, dict):
            spans_intercept = bool(options.get("include_intercept"))
            basis = Basis(np.column_stack([*result.values()]), [*result], spans_intercept)
        elif np.ndim(result) == 2:
            first = 0 if options.get("raw") else 1
            basis = Basis(np.asarray(result), [*range(first, first + result.shape[1])], False)
        else:
            return result
        self._refuse(~np.isfinite(basis.values).all(axis=1), table, "is not a finite number")
        return basis


def constant(text: str, what: str) -> Any:
    """Evaluate an option that uses no column, such as `2 * np.pi` or `[5, 8]`."""
    expression = Expression.of_constants(text)
    if expression.columns:
        raise InputError(
            f"{what} must be written out, not be the name {expression.columns[0]!r}: a formula "
            "does not see the caller's variables."
        )
    try:
        with np.errstate(all="ignore"):
            return Evaluator(expression)._evaluate(expression.tree, Table({}))
    except (TypeError, ValueError, LookupError, ArithmeticError) as error:
        raise InputError(f"{what} cannot be evaluated: {error}") from None


def _basis_width(options: dict[str, Any]) -> int:
    return int(options.get("df") or len(options.get("knots") or ()) + options.get("degree", 3))


def _check_basis(name: str, x: Floats, arguments: list[Any], options: dict[str, Any]) -> None:
    if arguments:
        raise TypeError(f"give the options of {name}() by name.")
    degree = options.get("degree", 1)
    if degree > MOST_DEGREE:
        raise ValueError(f"the limit of the degree is {MOST_DEGREE}.")
    if _basis_width(options) > MOST_BASIS_COLUMNS:
        raise ValueError(f"the limit is {MOST_BASIS_COLUMNS:,} columns.")
    distinct = len(np.unique(x))
    if distinct <= (degree if name == "poly" else 1):
        raise ValueError(f"its covariate has only {distinct} distinct values.")
