"""The columns or arrays that a term reads."""

from dataclasses import dataclass

import pandas as pd

from filbert._arrays import as_array
from filbert._column import Floats
from filbert._labels import Factor, cross
from filbert._table import Source, Table

MOST_CROSSED_COLUMNS = 8


def _names_columns(source: Source) -> bool:
    return (
        isinstance(source, list | tuple)
        and 0 < len(source) <= MOST_CROSSED_COLUMNS
        and all(isinstance(item, str) for item in source)
        and len(set(source)) == len(source)
    )


def private(source: Source, argument: str) -> Source:
    """Keep the names of columns, and copy an array."""
    if source is None or isinstance(source, str):
        return source
    if _names_columns(source):
        return list(source)
    return (source if isinstance(source, pd.Series) else as_array(source, argument)).copy()


def parts(source: Source) -> list[Source]:
    """Split a source into the columns that it crosses."""
    return source if isinstance(source, list) else [source]


def name_of(source: Source) -> str | None:
    """Return a term's default name, which an array does not give."""
    return ":".join(parts(source)) if isinstance(source, str | list) else None


@dataclass(frozen=True)
class Reader:
    """Reads a table for one term.

    In new data, what was given as an array comes from the column with the term's name, followed by
    the array's role if it has one: "site", "site.by", "site.replicate", "site.x".
    """

    table: Table
    name: str
    new: bool = False

    def _locate(self, source: Source, role: str) -> tuple[Source, str]:
        if isinstance(source, str):
            return source, f"The term {self.name!r}"
        if self.new:
            column = f"{self.name}.{role}" if role else self.name
            return column, f"The term {self.name!r} was given an array, so new data"
        return source, f"the {role or 'array'} of the term {self.name!r}"

    def numbers(self, source: Source, role: str) -> Floats:
        """Read finite numbers."""
        return self.table.numbers(*self._locate(source, role))

    def factor(self, source: Source, role: str = "") -> Factor:
        """Read labels, which are tuples for several columns."""
        columns = parts(source)
        if len(columns) == self.table.given_rows and not any(
            isinstance(column, str) and column in self.table for column in columns
        ):
            columns = [source]  # a short list of labels, not of columns
        return cross([self.table.factor(*self._locate(column, role)) for column in columns])
