"""Leaving out the rows whose history is incomplete, in a model and in its predictions."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from filbert._column import Column
from filbert._table import Table
from filbert.errors import FitWarning, InputError
from filbert.latent.terms.base import BoundTerm, TermSpec
from filbert.latent.terms.history import History
from filbert.latent.terms.lagged import LagBasis, Lagged
from filbert.latent.terms.sources import Reader
from filbert.latent.terms.term import Term


def with_histories(
    terms: Sequence[TermSpec], table: Table, dropna: bool
) -> tuple[list[TermSpec], Table]:
    """Give each lagged term its past, and drop the rows that any cannot serve."""
    result, incomplete = list(terms), np.zeros(table.rows, dtype=bool)
    for position, term in enumerate(terms):
        if not (table.rows and isinstance(term, Term) and isinstance(term.structure, Lagged)):
            continue
        exposure, sources = term.structure.exposure, term.sources(table)
        past = Reader(table.dropna(sources) if dropna else table, term.name)
        short = np.isnan(History(exposure, past).of(past)).any(axis=1)
        incomplete[np.flatnonzero(~table.missing(sources))[short]] = True
        if incomplete.all() or short.all():
            raise InputError(
                f"No row has the {exposure.lags} earlier times that the term {term.name!r} needs. "
                "Use fewer lags, or give the length of one with step=."
            )
        structure = replace(term.structure, past=past.table.as_read(), left_out=int(short.sum()))
        result[position] = replace(term, structure=structure)
    return result, table.without(incomplete)


def with_new_histories(terms: Iterable[BoundTerm], table: Table) -> Table:
    """Return the new rows whose histories are complete, carrying those."""
    bases = [term.basis for term in terms if isinstance(term.basis, LagBasis)]
    if not bases:
        return table
    histories, incomplete = {}, np.zeros(table.rows, dtype=bool)
    for basis in bases:
        rows = Reader(table, basis.name, new=True)
        histories[basis.history_column] = found = basis.history.of(rows)
        short = np.asarray(np.isnan(found).any(axis=1))
        incomplete |= short
        if not short.any():
            continue
        column = Column(f"The history of the term {basis.name!r}", short, index=table.index)
        advice = f"Add rows for the {basis.history.exposure.lags} times before those."
        if incomplete.all():
            column.refuse(short, "is incomplete", advice)
        # The fit has already said which of its own rows it left out.
        if (unexpected := short & ~basis.history.has_times_of(rows)).any():
            message = f"{column.what} is incomplete in {column.name_rows(unexpected)}"
            warnings.warn(f"{message}, so the result leaves those out.", FitWarning, stacklevel=6)
    kept = {name: values[~incomplete] for name, values in histories.items()}
    return table.without(incomplete).with_columns(kept)
