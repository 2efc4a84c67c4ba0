"""The terms that a formula's smooths stand for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats
from filbert._labels import Codes
from filbert._sparse import check_entries
from filbert._state import storable
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula.evaluation import Category, Evaluator
from filbert.formula.grammar import Formula, columns_in
from filbert.formula.smooths import SmoothCall
from filbert.latent.terms.base import BoundTerm, TermSpec
from filbert.latent.terms.spline_axis import SplineAxis, distinct_values
from filbert.latent.terms.term import label_copies, label_pairs

MOST_LEVELS = 100  # each has parameters of its own


def smooth_terms(formula: Formula) -> list[TermSpec]:
    """Make a term of each smooth. A cycle that would share a name has its period in its own."""
    uses = Counter(call.name() for call in formula.smooths)
    names = [call.name(with_periods=uses[call.name()] > 1) for call in formula.smooths]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The formula has the smooth {repeated[0]!r} twice.")
    grouped = {bar.group for bar in formula.bars if () in bar.products}
    return [
        Smooth(
            call.text,
            name,
            beside_intercept=() in formula.products,
            beside_bar=call.by is not None and call.by.columns in grouped,
        )
        for call, name in zip(formula.smooths, names, strict=True)
    ]


def terms_to_save(terms: Iterable[BoundTerm], of_formula: int, on: str | None) -> list[TermSpec]:
    """Specify all but the first terms, which a formula makes again, and its smooths' knots."""
    return [
        replace(term.stored(), on=on) if isinstance(term, BoundSmooth) else term.stored()
        for position, term in enumerate(terms)
        if position >= of_formula or isinstance(term, BoundSmooth)
    ]


def with_saved_knots(of_formula: Sequence[TermSpec], given: Sequence[TermSpec]) -> list[TermSpec]:
    """Join the two lists. Any smooths among `given` were saved, and stand for the formula's."""
    saved = (term for term in given if isinstance(term, Smooth))
    own = [
        replace(term, knots=next(saved, term).knots) if isinstance(term, Smooth) else term
        for term in of_formula
    ]
    return [*own, *(term for term in given if not isinstance(term, Smooth))]


@storable
@dataclass(frozen=True, eq=False)
class Smooth(TermSpec):
    """A call of `s`, `te` or `ti`, and what else the formula has that could hold its average."""

    text: str
    name: str
    beside_intercept: bool
    beside_bar: bool  # with an intercept for each level of its `by`
    knots: Sequence[Floats] | None = None  # for each covariate, once they are chosen
    on: str | None = None

    def sources(self, table: Table) -> list[tuple[Source, str]]:
        """List the columns that it reads."""
        call = SmoothCall.parse(self.text)
        columns = columns_in([call.covariates, [call.by] if call.by else []])
        return [(name, "The formula") for name in columns]

    @property
    def factor_columns(self) -> list[str]:
        """The column that its `by` makes a factor of with C(), if it does."""
        by = SmoothCall.parse(self.text).by
        return [by.factor_column] if by and by.factor_column else []

    def bind(self, table: Table) -> tuple["BoundSmooth", _core.SparseMatrix]:
        """Return the term for this table, and its design."""
        bound = BoundSmooth(self, table)
        return bound, bound.new_design(table)[0]


class BoundSmooth(BoundTerm):
    """A smooth with its knots. With a factor for `by`, the level is the last part of each label."""

    def __init__(self, spec: Smooth, table: Table) -> None:
        call = SmoothCall.parse(spec.text)
        self.name, self.kind, self._spec = spec.name, call.kind, spec
        self._evaluators = [Evaluator(covariate) for covariate in call.covariates]
        self._by = Evaluator(call.by) if call.by else None
        self.axes: list[SplineAxis] = []
        margins = []
        advice = "Enter it as it is, or as by= of a smooth."
        for k, column in enumerate(self.columns(table)):
            name, period = call.covariates[k].name, call.periods[k]
            values = distinct_values(_numbers(column, self.name), self.name, name, advice)
            try:
                spline = (
                    _core.Spline.for_values(values, call.sizes[k], period, len(call.sizes))
                    if spec.knots is None
                    else _core.Spline(spec.knots[k], period > 0)
                )
            except InputError as error:
                raise InputError(f"The term {self.name!r} cannot use {name!r}. {error}") from None
            self.axes.append(SplineAxis(name, spline, call.extrapolation))
            margins.append((name, spline, values))
        self.term = _core.smooth(margins, call.kind == "ti")
        self.levels = self._read_levels(table)
        if call.by and self.levels is None:
            self.covariates = [call.by.name]
        self._share_average()

    def _read_levels(self, table: Table) -> pd.Index | None:
        by = self._by.value(table) if self._by else None
        if isinstance(by, Category):
            by = by.column
        elif not isinstance(by, Column) or by.levels is None or by.huge:
            return None
        assert self._by is not None
        levels = by.factor(self._by.expression.name).labels
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"The term {self.name!r} would have {len(levels):,} smooths, and the limit is "
                f"{MOST_LEVELS}. For many curves that share their smoothness, use "
                "fb.kron(fb.iid(...), fb.rw2(...))."
            )
        return levels

    def _share_average(self) -> None:
        """Add the level that the penalty leaves free, where the formula may not hold it."""
        spec, averages = self._spec, _core.Averages
        if self.levels is not None:
            kept = averages.all_but_first if spec.beside_intercept else averages.all
            kept = averages.none if self.kind == "ti" or spec.beside_bar else kept
            self.term = _core.for_each_level(self.term, list(map(str, self.levels)), kept)
        elif self.kind != "ti" and (self._by or not spec.beside_intercept):
            self.term = _core.with_average(self.term)

    @cached_property
    def labels(self) -> pd.Index:  # type: ignore[override]
        """The points at which it has effects."""
        points = reduce(label_pairs, (axis.labels for axis in self.axes))
        return points if self.levels is None else label_copies(points, self.levels)

    def columns(self, table: Table) -> list[Column]:
        """Evaluate the covariates."""
        return [evaluator.column(table) for evaluator in self._evaluators]

    def level_codes(self, table: Table) -> Codes | None:
        """Return each row's level, if `by` is a factor."""
        if self._by is None or self.levels is None:
            return None
        by = self._by.value(table)
        factor = (by.column if isinstance(by, Category) else self._by.column(table)).factor()
        advice = "A smooth exists only for its fitted levels."
        return factor.match(self.levels, f"the term {self.name!r}", advice)

    def design_at(self, values: Sequence[Floats], codes: Codes | None) -> _core.SparseMatrix:
        """Return the design for values of the covariates, with a numeric `by` of 1."""
        check_entries(len(values[0]) * 4 ** len(values), f"The design of {self.name!r}")
        designs = [axis.spline.design(x) for axis, x in zip(self.axes, values, strict=True)]
        if codes is not None and self.levels is not None:
            designs.insert(0, _core.level_design(codes, len(self.levels)))
        return reduce(_core.row_kronecker, designs)

    def new_design(self, table: Table) -> tuple[_core.SparseMatrix, _core.NewLevels]:
        """Return the table's rows by the effects."""
        columns = zip(self.axes, self.columns(table), strict=True)
        values = [axis.reachable(column, self.name) for axis, column in columns]
        design = self.design_at(values, self.level_codes(table))
        if self._by and self.levels is None:
            design = _core.scale_rows(design, self._by.column(table).numbers())
        return design, _core.NewLevels()

    def stored(self) -> Smooth:
        """Return its specification, with the knots."""
        return replace(self._spec, knots=[np.array(axis.spline.knots) for axis in self.axes])


def _numbers(column: Column, term: str) -> Floats:
    if column.levels is not None and column.levels.dtype.kind not in "iubf" and not column.huge:
        advice = "For a curve in each group, write s(x, by=group)."
        if column.levels.dtype.kind in "mM":
            advice = "Convert times to numbers, such as days since the first."
        raise InputError(f"The term {term!r} needs numbers, unlike {column.what}. {advice}")
    return column.numbers()
