"""Which rows of a long table are compared with which, and which strata hold no information."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filbert._column import Floats, Mask
from filbert._labels import SHOWN, Codes, Factor, cross, listing
from filbert._table import Source, Table
from filbert.errors import InputError

_ROW_BITS = 31  # a table has fewer rows than these can count


def _read_labels(table: Table, stratum: Source, within: Factor | None) -> Factor:
    several = isinstance(stratum, list | tuple) and 0 < len(stratum) != table.rows
    factors = [table.factor(each, "stratum") for each in (stratum if several else [stratum])]
    if within is not None and all(factor.what != within.what for factor in factors):
        factors.insert(0, within)
    return cross(factors)


def _cases_first(codes: Codes, is_case: Mask, kept: Mask) -> Codes:
    """Return the kept rows by stratum, with its cases first and otherwise in their own order."""
    rows = np.flatnonzero(kept)
    # Sorting keys that end in the row is several times faster than a stable argsort.
    keys = codes[rows].astype(np.int64)
    keys <<= 1
    keys |= ~is_case[rows]
    keys <<= _ROW_BITS
    keys |= rows
    keys.sort()
    keys &= (1 << _ROW_BITS) - 1
    return keys.astype(np.int32)


class Strata:
    """The strata that have both a case and a control, in the order of their labels.

    Counts are compared within an outcome, and any other row of the stratum is a case's control.

    Attributes:
        members: The table's rows, stratum after stratum, with the cases first.
        outcome: By stratum, like `cases` and `controls`. With counts, those two are 1 and the rest.
        left_out: Notes on the other strata.
    """

    def __init__(
        self, table: Table, stratum: Source, outcomes: Factor, is_case: Mask, *, counted: bool
    ) -> None:
        strata = _read_labels(table, stratum, outcomes if counted else None)
        codes, self._labels = strata.codes, strata.labels
        outcome_of = np.empty(len(self._labels), dtype=np.int32)
        outcome_of[codes] = outcomes.codes
        if len(mixed := np.unique(codes[outcome_of[codes] != outcomes.codes])):
            subject = "Stratum {} has" if len(mixed) == 1 else "Strata {} have"
            raise InputError(
                f"{subject.format(self._name(mixed))} several outcomes. Give the controls the "
                "outcome of their case."
            )
        cases = np.bincount(codes[is_case], minlength=len(outcome_of))
        cases = np.minimum(cases, 1) if counted else cases
        controls = np.bincount(codes, minlength=len(outcome_of)) - cases
        kept = (cases > 0) & (controls > 0)
        if not kept.any():
            raise InputError(
                "No stratum has both a count above 0 and another row of the same outcome."
                if counted
                else "No stratum has both a case and a control."
            )
        self._kept = np.flatnonzero(kept)
        self.members = _cases_first(codes, is_case, kept[codes])
        self.outcome = replace(outcomes, codes=outcome_of[kept])
        self.cases, self.controls = cases[kept].astype(np.int32), controls[kept].astype(np.int32)
        self._others = self.cases + self.controls - 1
        self.left_out = [
            note
            for lacking, reason in (
                (cases == 0, "no case"),
                (controls == 0, "only one row" if counted else "no control"),
            )
            for note in self._note(np.flatnonzero(lacking), f"left out for having {reason}")
        ]

    def _name(self, strata: NDArray[Any]) -> str:
        return listing(self._labels[strata[:SHOWN]], len(strata))

    def _note(self, strata: NDArray[Any], fate: str) -> list[str]:
        subject = "1 stratum was" if len(strata) == 1 else f"{len(strata):,} strata were"
        return [f"{subject} {fate}: {self._name(strata)}."] if len(strata) else []

    def _starts(self) -> NDArray[Any]:
        """Return where each stratum begins among the differences."""
        return np.cumsum(np.append(0, self._others[:-1]))

    def compared_rows(self, row_of: Codes | None) -> tuple[Codes, Codes]:
        """Return the two rows of each difference, or what `row_of` maps them to."""
        members = self.members if row_of is None else row_of[self.members]
        firsts = self._starts() + np.arange(len(self._others))
        return np.repeat(members[firsts], self._others), np.delete(members, firsts)

    def note_constant(self, differences: Sequence[Floats]) -> list[str]:
        """Count the strata in which no column varies. They add a constant to the likelihood."""
        starts = self._starts()
        constant = np.full(len(starts), len(differences) > 0)
        for values in differences:
            if constant.any():
                constant &= ~np.logical_or.reduceat(values != 0, starts)
        return self._note(self._kept[constant], "without information, since no column varies there")
