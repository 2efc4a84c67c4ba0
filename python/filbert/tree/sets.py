"""A long table of matched sets or of counts, as each stratum's differences from its first case."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Column, Floats
from filbert._labels import Codes, Factor
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.tree.columns import Columns, subtract
from filbert.tree.named_columns import read_named_columns
from filbert.tree.strata import Strata


@dataclass
class Sets:
    """A set lists its cases first. The columns have a row for each member but the first."""

    outcome: Factor  # by set
    exposures: Columns
    covariates: Columns
    controls: NDArray[Any] | None = None  # by set; None if all have one
    cases: NDArray[Any] | None = None  # likewise
    counts: Floats | None = None  # by member; all but a set's first are then called controls
    event: NDArray[Any] | None = None  # by row, for unmatched binary outcomes
    notes: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        """What `n_obs` counts."""
        if self.event is not None:
            return "row"
        if self.cases is not None or self.counts is not None:
            return "case"
        return "matched pair" if self.controls is None else "matched set"

    def hand_over(self, leaves: Codes) -> _core.MatchedSets:
        """Give the core each set's leaf, and free the codes before it copies the columns."""
        nodes = leaves[self.outcome.codes]
        self.outcome = replace(self.outcome, codes=np.empty(0, dtype=np.int32))
        sizes = (() if each is None else each for each in (self.controls, self.cases))
        return _core.MatchedSets(nodes, *sizes)


def _read_counts(column: Column) -> Floats:
    counts = _core.round_counts(column.numbers())
    column.refuse(counts < 0, "is negative", "A count is a number of cases, from 0 up.")
    column.refuse(
        counts != np.rint(counts), "is not a whole number", "Give counts of cases, not rates."
    )
    return counts


def _unless_all_one(sizes: NDArray[Any]) -> NDArray[Any] | None:
    return sizes if sizes.max() > 1 else None


def read_sets(
    data: Any,
    outcome: Source,
    stratum: Source,
    case: Source,
    count: Source,
    exposures: Any,
    covariates: Any,
) -> Sets:
    """Compare the rows of each stratum. Sets follow the order of the strata's labels."""
    if (case is None) == (count is None):
        raise InputError(
            "Give either case=, a column that marks the cases, or count=, a column with the number "
            "of cases in each row."
        )
    table, counted = Table(data), count is not None
    outcomes = table.factor(outcome, "outcome")
    if counted:
        cases = _read_counts(table.column(count, "count"))
    else:
        cases = table.column(case, "case").events(advice="For numbers of cases, use count=.")
    strata = Strata(table, stratum, outcomes, cases > 0, counted=counted)
    counts = cases[strata.members] if counted else None
    del cases
    table = Table(data)  # without its copies of the columns read so far, which may be gigabytes

    def differences(names: Any, argument: str) -> Columns:
        columns, row_of = read_named_columns(table, names, argument, outcomes if counted else None)
        first, other = strata.compared_rows(row_of)
        for name, values in columns.values.items():
            columns.values[name] = subtract(name, values[first], values[other])
        return columns

    x, w = differences(exposures, "exposures"), differences(covariates, "covariates")
    return Sets(
        strata.outcome,
        x,
        w,
        controls=_unless_all_one(strata.controls),
        cases=_unless_all_one(strata.cases),
        counts=counts,
        notes=(*strata.left_out, *strata.note_constant([*x.values.values(), *w.values.values()])),
    )
