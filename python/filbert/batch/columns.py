"""Wide input, with a column for each response, read a few columns at a time."""

import mmap
import sys
from collections.abc import Callable, Hashable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp

from filbert._arrays import as_array, library_of
from filbert._column import Column, Floats
from filbert._labels import listing
from filbert._table import Table
from filbert.batch.annotated import Variables, is_anndata
from filbert.batch.rows import Positions
from filbert.errors import InputError

_NUMERIC = "biuf"
_SHARED_MODES = ("r", "r+", "w+")  # a copy-on-write map would lose its changes


def response_names(names: Any, count: int | None) -> pd.Index:
    """Check the names of `count` responses."""
    array = as_array(names, "names")
    index: pd.Index = pd.Index(
        array if array.dtype.kind in "mM" else array.tolist(), tupleize_cols=False
    )
    if count is not None and len(index) != count:
        raise InputError(f"names has {len(index):,} entries for {count:,} responses.")
    if index.hasnans or not all(isinstance(name, Hashable) for name in index):
        raise InputError("The responses' names must be text, numbers or dates, and none missing.")
    if not index.is_unique:
        repeated = listing(index[index.duplicated()].unique())
        raise InputError(f"The responses' names repeat {repeated}. Give distinct ones with names=.")
    return index


def _release_pages(array: Any) -> None:
    """Let a memory map's pages go, or all that was ever read would stay resident."""
    if sys.platform != "win32" and isinstance(array, np.memmap) and array.mode in _SHARED_MODES:
        owner: Any = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        owner.madvise(mmap.MADV_DONTNEED)


class Columns:
    """A table, an array, a memory map, a sparse matrix or an AnnData, whose rows are a model's.

    Attributes:
        count: The number of columns.
        names: Their names, if they have any.
    """

    def __init__(
        self,
        values: Any,
        table: Table,
        what: str,
        code: Callable[[Column], Floats] | None = None,
        layer: str | None = None,
    ) -> None:
        """`code` turns a column into numbers, where it does not hold them as they are wanted."""
        self._what, self._table, self._code = what, table, code
        self._matrix: Any = None
        self._column: Callable[[int], Any]
        self.names: list[Any] | None = None
        if isinstance(values, Mapping):
            self.names, columns = list(values), list(values.values())
            for name, column in values.items():
                table.check_rows(column, len(as_array(column, what)), f"{what}[{name!r}]")
            self._column, shape = columns.__getitem__, (table.given_rows, len(columns))
        elif is_anndata(values):
            self._matrix = variables = Variables(values, layer, table, what)
            self.names, shape = variables.names, variables.shape
        else:
            shape = self._take(values)
        if shape[0] != table.given_rows == shape[1]:
            raise InputError(f"{what} must have one column for each response: transpose it.")
        table.check_rows(values, shape[0], what)
        self.count: int = shape[1]
        if self.count == 0:
            raise InputError(f"{what} has no columns.")

    def _take(self, values: Any) -> Any:
        if len(getattr(values, "shape", ())) != 2:
            raise InputError(
                f"{self._what} must be a table, a two-dimensional array or a sparse matrix, with "
                f"one column for each response, not this {type(values).__name__}."
            )
        if isinstance(values, pd.DataFrame):
            self.names, self._column = values.columns.tolist(), lambda k: values.iloc[:, k]
            if all(isinstance(d, np.dtype) and d.kind in _NUMERIC for d in set(values.dtypes)):
                self._matrix = values.iloc
        elif library_of(values) == "polars":
            self.names, self._column = values.columns, values.to_series
        elif library_of(values) == "pyarrow":
            self.names, self._column = values.column_names, values.column
        elif values.dtype.kind in _NUMERIC:
            self._matrix = sp.csc_array(cast(Any, values)) if sp.issparse(values) else values
        elif values.dtype == object or self._code is not None:
            self._column = lambda k: values[:, k]
        else:
            raise InputError(f"{self._what} must hold real numbers, not {values.dtype}.")
        return values.shape

    def _one(self, position: int) -> Any:
        if self._matrix is None:
            return self._column(position)
        column = self._matrix[:, [position]]
        dense = column.toarray() if isinstance(column, sp.csc_array) else np.ma.asanyarray(column)
        return dense[:, 0]

    def read(self, positions: Positions) -> tuple[Floats, dict[int, str]]:
        """Return some columns as rows, and the fault of each that does not hold numbers."""
        faults: dict[int, str] = {}
        if self._matrix is None or self._code is not None:
            block = np.full((len(positions), self._table.given_rows), np.nan)
            for row, position in enumerate(positions.tolist()):
                try:
                    column = Column.read(self._one(position), f"This column of {self._what}")
                    block[row] = self._code(column) if self._code else column.numbers(missing=True)
                except InputError as error:
                    faults[row] = str(error)
        else:
            part = self._matrix[:, positions]
            _release_pages(self._matrix)
            if isinstance(part, sp.csc_array):
                part = part.toarray()
            elif np.ma.is_masked(part):
                part = np.where(part.mask, np.nan, part.data)
            block = np.asarray(part).T
        kept = self._table.kept
        return np.ascontiguousarray(block if kept is None else block[:, kept], np.float64), faults
