"""What a model is made from, checked and copied: enough to build it again."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from filbert._column import Column
from filbert._run import one_or_several
from filbert._state import storable
from filbert._table import Source, Table
from filbert.errors import InputError, RowError
from filbert.latent.family import Family
from filbert.latent.predictors import Predictor, read_predictors
from filbert.latent.regression import ArrayRegression
from filbert.latent.terms.base import TermSpec
from filbert.priors import PriorLike


@storable
@dataclass(frozen=True)
class Recipe:
    """The arguments of a model."""

    regression: str | list[str] | ArrayRegression
    table: Table
    family: Family
    latent: list[TermSpec]
    priors: dict[str, PriorLike]
    sources: dict[str, Source]  # the arguments by row, such as trials, that were given
    truncate: tuple[float, float] | None = None

    def predictors(self) -> list[Predictor]:
        """Read its formulas afresh."""
        stratified = "strata" in self.sources
        return read_predictors(
            self.regression, self.table, self.family, self.latent, stratified=stratified
        )


def read_latent(latent: Any) -> list[TermSpec]:
    """Check the argument `latent`: some terms, or one."""
    terms = [] if latent is None else one_or_several(latent)
    for term in terms:
        if not isinstance(term, TermSpec):
            raise InputError(f'latent must hold terms such as fb.iid("g"), not {term!r}.')
    return terms


def read_priors(priors: Any) -> dict[str, PriorLike]:
    """Check the keys of the argument `priors`."""
    if priors is None:
        return {}
    if not isinstance(priors, Mapping) or not all(isinstance(key, str) for key in priors):
        raise InputError(f"priors must be a dict by parameter name, not {priors!r}.")
    return dict(priors)


def read_sources(table: Table, **sources: Source) -> dict[str, Source]:
    """Keep the arguments that were given, with private copies of arrays."""
    return {
        argument: source if isinstance(source, Real) else table.private(source, argument)
        for argument, source in sources.items()
        if source is not None
    }


@contextmanager
def naming_rows(columns: Mapping[str, Column]) -> Iterator[None]:
    """Reword the core's refusal of rows with the names of the column and of the rows."""
    try:
        yield
    except RowError as error:
        if (column := columns.get(error.argument)) is None:
            raise
        rows = np.zeros(len(column), dtype=bool)
        rows[error.rows] = True
        what = column.what if column.what == error.argument else f"{error.argument} ({column.what})"
        raise InputError(f"The {what} {error.problem}: see {column.name_rows(rows)}.") from None
