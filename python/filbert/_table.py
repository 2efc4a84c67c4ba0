"""The user's table, from pandas, Polars, Arrow or a dict, behind one interface."""

import copy
import difflib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert._arrays import as_array, as_objects, library_of
from filbert._column import Column, Floats, Mask
from filbert._geometry import Crs, point_coordinates
from filbert._labels import SHOWN, Factor, listing
from filbert._state import storable
from filbert.errors import InputError

# A column's name, or a value for each row in any kind of sequence.
Source: TypeAlias = Any

MOST_ROWS = 2**31 - 1


@storable
class Table:
    """Named columns of one length. Each is copied when it is first read, and never written.

    `index` names the rows: a pandas table's own index, or else positions. After `dropna`, `kept`
    holds the positions of the rows that remain, and arrays are still given for all the rows.

    A column of Shapely points, such as "geometry", is read as "geometry.x" and "geometry.y".
    """

    def __init__(self, data: Any, what: str = "data") -> None:
        self.what = what
        self.kept: NDArray[np.intp] | None = None
        self._read: dict[str, Column] = {}
        self._derived: Mapping[str, Floats] = {}
        self.systems: dict[str, Crs] = {}  # of the columns of points that have been read
        self._own_index: pd.Index | None = None
        if isinstance(data, pd.DataFrame):
            self._data: Any = data.copy(deep=False)
            self._own_index, names, rows = data.index, data.columns.tolist(), len(data)
        elif isinstance(data, Mapping):
            names, rows = list(data), self._read_mapping(data)
            for name, values in data.items():
                if isinstance(values, pd.Series):
                    self._own_index = values.index if self._own_index is None else self._own_index
                    self._check_index(values, f"column {name!r}")
        elif library_of(data) == "pyarrow" and hasattr(data, "column_names"):
            self._data, names, rows = data, data.column_names, data.num_rows
        elif library_of(data) == "polars" and hasattr(data, "get_column"):
            self._data, names, rows = data.clone(), data.columns, data.height
        else:
            raise InputError(
                f"{what} must be a pandas, Polars or Arrow table or a dict of columns, not "
                f"{type(data).__name__}."
            )
        self.names: list[Any] = names
        self._start(rows)

    def _start(self, rows: int) -> None:
        if rows > MOST_ROWS:
            raise InputError(f"{self.what} has {rows:,} rows; the limit is {MOST_ROWS:,}.")
        self.given_rows = self.rows = rows
        self.index: pd.Index = pd.RangeIndex(rows) if self._own_index is None else self._own_index

    @classmethod
    def of_rows(cls, rows: int, index: pd.Index | None = None, what: str = "data") -> "Table":
        """Make a table without columns, against which arrays are checked."""
        table = cls({}, what)
        table._own_index = index
        table._start(rows)
        return table

    def _read_mapping(self, data: Mapping[Any, Any]) -> int:
        """Take a dict's columns, where a single value stands for every row, and count the rows."""
        single = {name: value for name, value in data.items() if pd.api.types.is_scalar(value)}
        self._data = {
            name: as_array(data[name], f"column {name!r}") for name in data if name not in single
        }
        by_length = {len(values): name for name, values in self._data.items()}
        if len(by_length) > 1:
            lengths = ", ".join(f"{name!r} has {rows:,}" for rows, name in by_length.items())
            raise InputError(f"The columns of {self.what} differ in length: {lengths}.")
        rows = next(iter(by_length), 1 if single else 0)
        self._data |= {name: as_objects([value]).repeat(rows) for name, value in single.items()}
        return rows

    def _check_index(self, values: Any, what: str) -> None:
        if not isinstance(values, pd.Series | pd.DataFrame) or self._own_index is None:
            return
        if not values.index.equals(self._own_index):
            raise InputError(
                f"The index of {what} ({listing(values.index)}) is not that of {self.what} "
                f"({listing(self._own_index)}). Put it in the same order with .loc[], or pass "
                ".to_numpy() to match rows by position."
            )

    def check_rows(self, values: Any, rows: int, what: str) -> None:
        """Check that an array, matrix or table of `rows` rows lines up with this table."""
        if rows != self.given_rows:
            raise InputError(f"{what} has {rows:,} rows, but {self.what} has {self.given_rows:,}.")
        self._check_index(values, what)

    def __contains__(self, name: object) -> bool:
        return name in self._derived or name in self.names

    def column(self, source: Source, argument: str) -> Column:
        """Read a column by name, or check an array. `argument` is where the user gave it."""
        if isinstance(source, Real):  # stands for every row
            return Column(argument, np.full(self.rows, float(source)), index=self.index)
        if not isinstance(source, str):
            return self._copy(self._aligned(source, argument), argument)
        if source in self._derived:
            return Column(repr(source), self._derived[source], index=self.index)
        if source not in self._read and source not in self.names:
            self._read_points(source)
        if source not in self._read:
            if source not in self.names:
                raise InputError(
                    f"{argument} needs the column {source!r}, which {self.what} does not have. "
                    f"{self._advice(source)}".strip()
                )
            if self.names.count(source) > 1:
                raise InputError(f"{self.what} has several columns called {source!r}.")
            what = f"column {source!r}"
            if self._data is None:
                raise InputError(f"{argument} needs {what}, which was not saved. Pass the data.")
            self._read[source] = self._copy(as_array(self._data[source], what), what)
        return self._read[source]

    def _read_points(self, source: str) -> None:
        """Read both coordinates of a column of points, if `source` names one of them."""
        name, _, axis = source.rpartition(".")
        if axis not in ("x", "y") or self.names.count(name) != 1 or self._data is None:
            return
        what = f"column {name!r}"
        if (found := point_coordinates(self._data[name], what)) is None:
            return
        xy, crs = found
        self._read |= {f"{name}.{a}": self._copy(xy[:, k], what) for k, a in enumerate("xy")}
        if crs is not None:
            self.systems[name] = crs

    def _advice(self, absent: str) -> str:
        if absent in self.index.names:
            return "It is in the index: use reset_index()."
        if close := difflib.get_close_matches(absent, map(str, self.names), n=1):
            return f"Did you mean {close[0]!r}?"
        return f"Its columns are {listing(self.names)}." if self.names else ""

    def _aligned(self, values: Any, argument: str) -> Any:
        array = as_array(values, argument)
        self.check_rows(values, len(array), argument)
        return array

    def _copy(self, array: Any, what: str) -> Column:
        return Column.read(array if self.kept is None else array[self.kept], what, self.index)

    def numbers(self, source: Source, argument: str, *, missing: bool = False) -> Floats:
        """Read finite numbers, with NaN for missing ones if those are allowed."""
        return self.column(source, argument).numbers(missing=missing)

    def points(self, name: str, argument: str) -> Floats:
        """Read a column of Shapely points, or the two columns that stand for it, as rows (x, y)."""
        x, y = f"{name}.x", f"{name}.y"
        if x not in self._read and x not in self.names:
            self._read_points(x)
            if x not in self._read:
                self.column(name, argument)  # which says so if it is absent
                raise InputError(
                    f"{argument} needs Shapely points in column {name!r}, or else two columns of "
                    "coordinates, as in ['x', 'y']."
                )
        return np.column_stack([self.numbers(x, argument), self.numbers(y, argument)])

    def factor(self, source: Source, argument: str) -> Factor:
        """Read labels, none of them missing."""
        return self.column(source, argument).factor(source if isinstance(source, str) else None)

    def with_columns(self, columns: Mapping[str, Floats]) -> "Table":
        """Return a table that also has these derived columns, with a value for each kept row."""
        table = copy.copy(self)
        table._derived = columns
        return table

    def private(self, source: Source, argument: str) -> Source:
        """Return a column's name as it is, or a checked copy of an array."""
        named = source is None or isinstance(source, str)
        return source if named else self._aligned(source, argument).copy()

    def missing(self, sources: Iterable[tuple[Source, str]]) -> Mask:
        """Mark the rows where any (source, argument) is missing."""
        missing = np.zeros(self.rows, dtype=bool)
        for source, argument in sources:
            missing |= self.column(source, argument).missing()
        return missing

    def dropna(self, sources: Iterable[tuple[Source, str]]) -> "Table":
        """Return the table without the rows where any (source, argument) is missing."""
        sources = list(sources)
        missing = self.missing(sources)
        if self.rows and missing.all():
            columns = (self.column(*source) for source in sources)
            gaps = Counter({column.what: int(column.missing().sum()) for column in columns})
            worst = [f"{what} is missing in {n:,}" for what, n in gaps.most_common(SHOWN) if n]
            raise InputError(
                f"{self.what} has no rows left after dropna: of {self.rows:,}, {', '.join(worst)}."
            )
        return self.without(missing)

    def without(self, missing: Mask) -> "Table":
        """Return the table without the marked rows."""
        if not missing.any():
            return self
        table = copy.copy(self)
        rows = np.flatnonzero(~missing)
        table._keep(rows if self.kept is None else self.kept[rows])
        # Columns are read afresh where they can be, since a gap turns integers into floats.
        table._read = {
            name: replace(column, values=column.values[rows], index=table.index)
            for name, column in self._read.items()
            if self._data is None
        }
        return table

    def _keep(self, kept: NDArray[np.intp]) -> None:
        self.kept, self.rows = kept, len(kept)
        self.index = pd.Index(kept) if self._own_index is None else self._own_index[kept]

    def as_read(self) -> "Table":
        """Return a table of only the columns read so far, which owes nothing to the user's."""
        table = copy.copy(self)
        table._data, table._read = None, dict(self._read)
        return table

    def _arguments(self) -> dict[str, Any]:
        return {
            "rows": self.given_rows,
            "index": self._own_index,
            "kept": self.kept,
            "names": [name for name in self.names if isinstance(name, str)],
            "columns": {name: (c.values, c.levels, c.ordered) for name, c in self._read.items()},
            "huge": [name for name, column in self._read.items() if column.huge],
        } | ({"systems": self.systems} if self.systems else {})

    @classmethod
    def _rebuild(
        cls,
        rows: int,
        index: Any,
        kept: Any,
        names: list[str],
        columns: dict[str, Any],
        huge: Collection[str] = (),
        systems: Mapping[str, Crs] | None = None,
    ) -> "Table":
        table = cls.of_rows(rows, index)
        if kept is not None:
            table._keep(kept)
        table._data, table.names, table.systems = None, names, dict(systems or {})
        for name, (values, levels, ordered) in columns.items():
            if values.shape != (table.rows,):
                raise InputError(f"The saved column {name!r} has the wrong length.")
            if levels is not None and not levels.is_unique:
                raise InputError(f"The saved column {name!r} repeats a label.")
            table._read[name] = Column(
                f"column {name!r}", values, levels, ordered, table.index, name in huge
            )
        return table
