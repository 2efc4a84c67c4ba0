"""The response, fixed effects and offset of a model: from a formula, or as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from filbert import _core
from filbert._arrays import library_of
from filbert._column import Column, Floats
from filbert._labels import listing
from filbert._run import one_or_several
from filbert._sparse import as_csr, from_scipy
from filbert._state import storable
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula import Expansion, parse_formula
from filbert.formula.evaluation import Evaluator
from filbert.formula.grammar import columns_in
from filbert.formula.responses import read_left_side
from filbert.latent.bars import bar_terms
from filbert.latent.smooths import smooth_terms
from filbert.latent.terms.base import TermSpec


class FormulaRegression:
    """What a formula says, trained on a table.

    `columns` are what its `.` stands for. With `has_cuts`, those of an ordinal response, or a
    Cox baseline, take the place of the intercept, whether the formula has one or not.
    """

    def __init__(self, formula: str, columns: Sequence[Any], *, has_cuts: bool = False) -> None:
        parts = parse_formula(formula, columns)
        if has_cuts:
            parts = replace(parts, products=((), *filter(None, parts.products)))
        self._has_cuts = has_cuts
        self.response_columns = list(parts.response.columns) if parts.response else []
        self._response = parts.response
        self.response_name = parts.response.name if parts.response else None
        self.terms = bar_terms(parts.bars) + smooth_terms(parts)
        self._products = parts.products
        self._offsets = [Evaluator(offset) for offset in parts.offsets]
        self.offset_columns = columns_in([parts.offsets])
        self._columns = columns_in([*parts.products, parts.offsets])

    def sources(self) -> list[tuple[Source, str]]:
        """List the columns of the fixed effects and offsets."""
        return [(name, "The formula") for name in self._columns]

    def train(self, table: Table) -> list[str]:
        """Learn the levels and transforms, and name the coefficients."""
        self.expansion = Expansion(self._products, table)
        if self._has_cuts:
            self.expansion.drop_intercept()
        return self.expansion.names

    def response(self, table: Table) -> Column | None:
        """Evaluate the response, which is missing wherever one of its columns is."""
        return None if self._response is None else read_left_side(self._response, table)

    def new_table(self, data: Any) -> Table:
        """Return new data as a table."""
        return Table(data)

    def new_matrix(self, data: Any, table: Table) -> _core.SparseMatrix:
        """Return X for new data, given their table too."""
        return self.matrix(table)

    def matrix(self, table: Table) -> _core.SparseMatrix:
        """Return X."""
        return self.expansion.matrix(table)

    def offset(self, table: Table) -> Floats:
        """Return the sum of the offsets, or an empty array if there is none."""
        offsets = [offset.column(table).numbers() for offset in self._offsets]
        return np.sum(offsets, axis=0) if offsets else np.empty(0)


@storable
@dataclass(frozen=True)
class ArrayRegression:
    """A response and a design matrix as the user gave them."""

    y: Any
    fixed: Any
    names: list[str]

    @classmethod
    def read(cls, y: Any, fixed: Any, names: Any) -> tuple["ArrayRegression", Table]:
        """Check and copy the arrays, and make the table that their rows belong to."""
        matrix = as_csr(_as_matrix(fixed), "X")
        rows, columns = matrix.shape
        indexes = [
            given.index for given in (fixed, y) if isinstance(given, pd.Series | pd.DataFrame)
        ]
        table = Table.of_rows(
            rows, indexes[0] if indexes and len(indexes[0]) == rows else None, "X"
        )
        if names is None:
            headed = getattr(fixed, "column_names", getattr(fixed, "columns", [None]))
            named = all(isinstance(name, str) for name in headed)
            names = headed if named else [f"x{k + 1}" for k in range(columns)]
        names = one_or_several(names)
        if len(names) != columns or not all(isinstance(name, str) for name in names):
            raise InputError(
                f"names must be text for each of X's {columns:,} columns, not {listing(names)}."
            )
        return cls(table.private(y, "y"), matrix, [str(name) for name in names]), table

    @property
    def response_name(self) -> str | None:
        """Call the response y, if there is one."""
        return None if self.y is None else "y"

    @property
    def response_columns(self) -> list[str]:
        """The response is no column."""
        return []

    @property
    def terms(self) -> list[TermSpec]:
        """Arrays have no bars."""
        return []

    def sources(self) -> list[tuple[Source, str]]:
        """Arrays read no columns."""
        return []

    def train(self, table: Table) -> list[str]:
        """Name the coefficients."""
        return self.names

    def response(self, table: Table) -> Column | None:
        """Return y."""
        return None if self.y is None else table.column(self.y, "y")

    def new_table(self, data: Any) -> Table:
        """Return the rows of a new X, with any columns that come with it."""
        return self._read_new(data)[0]

    def new_matrix(self, data: Any, table: Table) -> _core.SparseMatrix:
        """Return the rows of a new X that the table has kept."""
        matrix = self._read_new(data)[1]
        return from_scipy(matrix if table.kept is None else matrix[table.kept])

    def _read_new(self, data: Any) -> tuple[Table, Any]:
        """Read a new X: a matrix, a dict with the key "X", or a table with X's names."""
        if isinstance(data, Mapping) and "X" in data and "X" not in self.names:
            fixed, others = data["X"], {name: data[name] for name in data if name != "X"}
        elif isinstance(data, Mapping) or library_of(data) in ("pandas", "polars", "pyarrow"):
            table = Table(data)
            if not all(isinstance(name, int) for name in table.names):
                columns = [table.numbers(name, "X") for name in self.names]
                matrix = np.reshape(columns, (len(columns), table.rows)).T
                return table, scipy.sparse.csr_array(matrix)
            fixed, others = data, {}
        else:
            fixed, others = data, {}
        csr = as_csr(_as_matrix(fixed), "X")
        if csr.shape[1] != len(self.names):
            raise InputError(
                f"X has {csr.shape[1]:,} columns, but the model has {len(self.names):,}."
            )
        index = fixed.index if isinstance(fixed, pd.Series | pd.DataFrame) else None
        table = Table(others) if others else Table.of_rows(csr.shape[0], index)
        table.check_rows(fixed, csr.shape[0], "X")
        return table, csr

    def matrix(self, table: Table) -> _core.SparseMatrix:
        """Return the fitted X."""
        table.check_rows(self.fixed, self.fixed.shape[0], "X")
        return from_scipy(self.fixed if table.kept is None else self.fixed[table.kept])

    def offset(self, table: Table) -> Floats:
        """An offset is an argument of its own here."""
        return np.empty(0)


def _as_matrix(fixed: Any) -> Any:
    """Read a table by column, since its own conversion would pass dates or text off as numbers."""
    if isinstance(fixed, pd.DataFrame):
        columns = [column for _, column in fixed.items()]
    elif library_of(fixed) in ("polars", "pyarrow") and hasattr(fixed, "schema"):
        columns = list(fixed.columns)
    elif library_of(fixed) in ("pandas", "polars", "pyarrow") and hasattr(fixed, "__len__"):
        columns = [fixed]
    else:
        return fixed[:, None] if isinstance(fixed, np.ndarray) and fixed.ndim == 1 else fixed
    matrix = np.empty((len(fixed), len(columns)))
    for k, column in enumerate(columns):
        what = f"X must be a matrix of numbers: its column {getattr(column, 'name', k)!r}"
        matrix[:, k] = Column.read(column, what).numbers(missing=True)
    return matrix


Regression = FormulaRegression | ArrayRegression
