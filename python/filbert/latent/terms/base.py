"""How a term, as the user specifies it, meets a table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pandas as pd

from filbert import _core
from filbert._table import Source, Table
from filbert.mesh import Mesh


class TermSpec(ABC):
    """A term before it has seen data. It is immutable, pickles, and may serve many models."""

    on: str | None = None  # the parameter of the family whose predictor it is in, if not the main

    @abstractmethod
    def sources(self, table: Table) -> list[tuple[Source, str]]:
        """List the columns and arrays that it reads, each with its argument's name."""

    @abstractmethod
    def bind(self, table: Table) -> tuple["BoundTerm", _core.SparseMatrix]:
        """Return the term for this table, and its design: the table's rows by the effects."""


class BoundTerm(ABC):
    """A term that knows its levels. It holds nothing as long as the table."""

    name: str
    term: "_core.Term"
    labels: pd.Index  # one for each effect; a field's level is called "vertex"
    kind: str = "slopes"  # or the function that made it: "rw1", "gmrf"
    mesh: Mesh | None = None  # of a field, or of a factor that is one
    time_level: int | None = None  # the part of the labels that is a time, if any
    covariates: Sequence[str] = ()  # the name of what multiplies each component, if anything does
    lines: Sequence[str] | None = None  # see `Term`
    basis: object = None  # what a kind of term needs for summaries of its own, such as a lag's

    @abstractmethod
    def new_design(self, table: Table) -> tuple[_core.SparseMatrix, "_core.NewLevels"]:
        """Return new rows by the effects of the term extended to the levels that they add."""

    @abstractmethod
    def stored(self) -> TermSpec:
        """Return a `@storable` specification, without code, that binds to the same effects."""
