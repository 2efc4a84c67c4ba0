"""A long table of matched sets, as each case's differences from its controls."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._labels import Codes, Factor, cross, listing
from filbert._sparse import to_scipy
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula import Expansion
from filbert.tree.columns import Columns, subtract


@dataclass
class Sets:
    """The columns have a row for each control, set after set."""

    outcome: Factor  # by set
    exposures: Columns
    covariates: Columns
    controls: NDArray[Any] | None = None  # by set; None if all are pairs
    event: NDArray[Any] | None = None  # by row, for unmatched binary outcomes
    notes: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        """What one set is called."""
        if self.event is not None:
            return "row"
        return "matched pair" if self.controls is None else "matched set"

    def hand_over(self, leaves: Codes) -> _core.MatchedSets:
        """Give the core each set's leaf, and free the codes before it copies the columns."""
        nodes = leaves[self.outcome.codes]
        self.outcome = replace(self.outcome, codes=np.empty(0, dtype=np.int32))
        return _core.MatchedSets(nodes, () if self.controls is None else self.controls)


def _named_columns(table: Table, names: Any, argument: str) -> Columns:
    """Read a list of columns, one column, or the columns of a formula."""
    if isinstance(names, str) and names not in table:
        expansion = Expansion(names, table, argument)
        for name in expansion.columns:
            # A transform such as scale() would turn the rounding of a constant into real variation.
            if (given := table.column(name, argument).values).dtype.kind == "f":
                subtract(name, given.astype(np.float64), np.roll(given, 1).astype(np.float64))
        matrix = to_scipy(expansion.matrix(table)).toarray(order="F")
        named = zip(expansion.names, matrix.T, strict=True)
        return Columns({name: values for name, values in named if name != "Intercept"})
    if names is None or isinstance(names, str):
        names = [] if names is None else [names]
    names = list(names) if np.iterable(names) else [names]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputError(f"{argument} must be distinct column names, or a formula.")
    columns = Columns()
    for name in names:
        columns.add(name, table.column(name, argument))
    return columns


def _read_strata(table: Table, stratum: Source) -> Factor:
    several = isinstance(stratum, list | tuple) and 0 < len(stratum) != table.rows
    return cross([table.factor(each, "stratum") for each in (stratum if several else [stratum])])


def _refuse_strata(strata: pd.Index, problem: str) -> None:
    if len(strata):
        subject = "Stratum {} has" if len(strata) == 1 else "Strata {} have"
        raise InputError(f"{subject.format(listing(strata))} {problem}")


def _left_out(strata: pd.Index, reason: str) -> list[str]:
    subject = "1 stratum was" if len(strata) == 1 else f"{len(strata):,} strata were"
    return [f"{subject} left out for having no {reason}: {listing(strata)}."] if len(strata) else []


def read_sets(
    data: Any, outcome: Source, stratum: Source, case: Source, exposures: Any, covariates: Any
) -> Sets:
    """Match each control with its stratum's case. Sets follow the order of the strata's labels."""
    table = Table(data)
    strata, outcomes = _read_strata(table, stratum), table.factor(outcome, "outcome")
    is_case = table.column(case, "case").events() == 1
    count = len(strata.labels)
    cases = np.bincount(strata.codes[is_case], minlength=count)
    controls = np.bincount(strata.codes, minlength=count) - cases
    _refuse_strata(
        strata.labels[cases > 1],
        "several cases, but a tree model takes one. Keep one case at random, or share the "
        "controls out at random among the cases, so that no row is in two strata.",
    )
    outcome_of = np.empty(count, dtype=np.int32)
    outcome_of[strata.codes] = outcomes.codes
    _refuse_strata(
        strata.labels[np.unique(strata.codes[outcome_of[strata.codes] != outcomes.codes])],
        "several outcomes. Give the controls the outcome of their case.",
    )

    kept = (cases == 1) & (controls > 0)
    if not kept.any():
        raise InputError("No stratum has both a case and a control.")
    case_of = np.empty(count, dtype=np.intp)
    case_of[strata.codes[is_case]] = np.flatnonzero(is_case)
    control_rows = np.flatnonzero(kept[strata.codes] & ~is_case)
    control_rows = control_rows[np.argsort(strata.codes[control_rows], kind="stable")]
    case_rows = case_of[strata.codes[control_rows]]

    def differences(names: Any, argument: str) -> Columns:
        columns = _named_columns(table, names, argument)
        for name, values in columns.values.items():
            columns.values[name] = subtract(name, values[case_rows], values[control_rows])
        return columns

    return Sets(
        replace(outcomes, codes=outcome_of[kept]),
        differences(exposures, "exposures"),
        differences(covariates, "covariates"),
        controls=controls[kept] if controls[kept].max() > 1 else None,
        notes=(
            *_left_out(strata.labels[cases == 0], "case"),
            *_left_out(strata.labels[controls == 0], "control"),
        ),
    )
