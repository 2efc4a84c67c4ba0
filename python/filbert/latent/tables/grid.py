"""The reference grid: the cells that marginal means are of, and their rows of the design."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse

from filbert._column import Column, Floats, Mask, as_labels
from filbert._labels import Codes, listing, spell
from filbert._run import one_or_several
from filbert._sparse import to_scipy
from filbert._table import Table
from filbert.errors import InputError
from filbert.formula.grammar import columns_in
from filbert.latent.predictors import Predictor, prefixed
from filbert.latent.regression import FormulaRegression
from filbert.latent.smooths import Smooth
from filbert.latent.terms.base import BoundTerm

if TYPE_CHECKING:
    from filbert.latent.model import Model

Sparse: TypeAlias = "scipy.sparse.csr_array[np.float64]"

MOST_VALUES_SHOWN = 20  # a number with more distinct values is shown as a curve
CURVE_POINTS = 50
_MOST_ROWS = 2_000_000
_ROUNDING = 1e-12


def combine(weights: Any, rows: Any) -> Sparse:
    """Return weights @ rows. What cancels is exactly 0, or it would seem to need a coefficient."""
    result = scipy.sparse.csr_array(weights @ rows)
    return scipy.sparse.csr_array(
        result.multiply(abs(result) > _ROUNDING * (abs(weights) @ abs(rows)))
    )


def read_names(names: Any, argument: str) -> list[str]:
    """Read a column's name or a list of them."""
    listed = [] if names is None else one_or_several(names)
    if not all(isinstance(name, str) for name in listed):
        raise InputError(f"{argument} must be a column's name or a list of them, not {names!r}.")
    return listed


def observed_rows(model: "Model") -> Mask:
    """Mark the rows that the likelihood is of."""
    return ~np.isnan(model._response) & (model._weights > 0)


def coefficient_places(model: "Model", predictor: Predictor) -> list[int]:
    """Return the places of a predictor's columns among all the core's coefficients."""
    own = model._own_names(model._design.coefficient_names)
    return [own[prefixed(predictor.prefix, name)] for name in predictor.names]


def on_all_coefficients(model: "Model", places: Sequence[int], columns: Any) -> Sparse:
    """Widen a matrix whose columns are those of the coefficients at some places."""
    count = len(model._design.coefficient_names)
    selection = scipy.sparse.eye_array(count, format="csr")[np.array(places, dtype=np.intp)]
    return scipy.sparse.csr_array(scipy.sparse.csr_array(columns) @ selection)


def formula_of(predictor: Predictor) -> FormulaRegression:
    """Return a predictor's formula."""
    if not isinstance(predictor.regression, FormulaRegression):
        raise InputError(
            "A model made from arrays has no formula to say which columns form a factor or a "
            "term. Use fit.contrast, or make the model with a formula."
        )
    return predictor.regression


@dataclass(frozen=True)
class Axis:
    """The values that one column takes in the grid."""

    column: Column
    labels: pd.Index
    is_factor: bool
    is_curve: bool = False  # its values are spread over a number's range


@dataclass(frozen=True)
class Averaged:
    """One predictor's rows for the cells."""

    fixed: Sparse
    offset: Floats
    terms: Mapping[str, Sparse]


class Grid:
    """Every combination of the `shown` columns, with the last varying fastest.

    The other columns of the `predictors` are averaged over: a factor's levels equally, and a number
    at its mean. `at` gives any column other values. `further` are columns that no formula has.
    """

    def __init__(
        self,
        model: "Model",
        predictors: Sequence[Predictor],
        shown: Sequence[str],
        at: Any,
        further: Sequence[str] = (),
    ) -> None:
        if not isinstance(at, Mapping | None):
            raise InputError(f'at must be a dict of values by column, as in {{"age": 50}}: {at!r}')
        at = dict(at or {})
        if len(set(shown)) < len(shown):
            raise InputError(f"A column can be named only once, unlike in {listing(shown)}.")
        self._model, self.shown = model, list(shown)
        self._terms = self._terms_of_population(predictors, {*shown, *at})
        formulas = [formula_of(own) for own in predictors]
        columns = [str(name) for formula in formulas for name, _ in formula.sources()]
        columns += [*(name for own in self._terms.values() for name in own), *further]
        self._refuse_strangers([*shown, *at], list(dict.fromkeys(columns)), predictors)
        factors = {name for formula in formulas for name in formula.expansion.factor_columns}
        for own in predictors:
            factors.update(*(spec.factor_columns for spec in own.specs if isinstance(spec, Smooth)))
        self.axes = {
            name: self._axis(name, name in factors or name in self._strata, at.get(name))
            for name in columns
        }
        labels = [self.axes[name].labels for name in shown]
        self.size = math.prod(map(len, labels))
        self._check_size(self.size, shown)
        self.index: pd.Index = labels[0] if len(labels) == 1 else pd.MultiIndex.from_product(labels)

    @property
    def _strata(self) -> list[str]:
        source = self._model._recipe.sources.get("strata")
        return [source] if isinstance(source, str) and self._model._baselines else []

    def _terms_of_population(
        self, predictors: Sequence[Predictor], named: set[str]
    ) -> dict[str, list[str]]:
        """Return the columns of each smooth, and of each walk whose time the caller has named."""
        model, found = self._model, {}
        coefficients = model._own_names(model._design.coefficient_names)
        for predictor in predictors:
            for spec, (name, term) in zip(predictor.specs, predictor.named_terms(), strict=True):
                sources = [source for source, _ in spec.sources(model._table)]
                columns = [source for source in sources if isinstance(source, str)]
                is_walk = term.kind in ("rw1", "rw2") and len(columns) == len(sources)
                if isinstance(spec, Smooth) or (is_walk and columns[0] in named):
                    found[name] = columns
                elif any(own.startswith(f"{name}.average") for own in coefficients):
                    raise InputError(
                        f"Marginal means leave out the term {name!r}, but it holds the average "
                        f"effect of {listing(term.covariates)}. Add that to the formula, which "
                        "gives the same model."
                    )
        return found

    def _refuse_strangers(
        self, named: Sequence[Any], columns: Sequence[str], predictors: Sequence[Predictor]
    ) -> None:
        for name in (name for name in named if name not in columns):
            advice = ""
            for own in self._model._predictors:
                for spec, (term, _) in zip(own.specs, own.named_terms(), strict=True):
                    read = [s for s, _ in spec.sources(self._model._table) if isinstance(s, str)]
                    if name in read:
                        advice = (
                            f" It belongs to the term {term!r}, which they leave out: see "
                            "fit.effects and fit.predict."
                        )
                if own not in predictors and name in dict(own.regression.sources()):
                    choice = f'on="{own.parameter}" or ' if own.parameter else ""
                    advice = f' It is in another formula: use {choice}kind="mean".'
            raise InputError(
                f"These means do not depend on a column {name!r}, only on: "
                f"{listing(columns) or 'none'}.{advice}"
            )

    def _axis(self, name: str, is_factor: bool, given: Any) -> Axis:
        column, seen = self._model._table.column(name, "names"), observed_rows(self._model)
        column = replace(column, index=None)
        what = f"at[{name!r}]"
        if given is not None and not (given := one_or_several(given)):
            raise InputError(f"{what} is empty.")
        coded = column.levels is not None and not column.huge
        if is_factor or coded or column.values.dtype.kind == "b":
            factor = column.factor(name)
            places: Codes = np.arange(len(factor.labels), dtype=np.int32)
            if given is not None:
                chosen = Column.read(as_labels(given, what), what).factor()
                places = chosen.match(factor.labels, f"the model's {name!r}")
            first_rows = np.unique(factor.codes, return_index=True)[1]
            values = column.values[first_rows[places]]
            return Axis(replace(column, values=values), factor.labels[places], True)
        numbers, is_curve = column.numbers()[seen], False
        if given is not None:
            values = Column.read(as_labels(given, what), what).numbers()
        elif name not in self.shown:
            # Rounding must not take the mean outside a spline's range.
            mean = np.average(numbers, weights=self._model._weights[seen])
            values = np.clip([mean], numbers.min(), numbers.max())
        elif len(values := np.unique(numbers)) > MOST_VALUES_SHOWN:
            values, is_curve = np.linspace(values[0], values[-1], CURVE_POINTS), True
        return Axis(Column(column.what, values), spell(values).rename(name), False, is_curve)

    @staticmethod
    def _check_size(rows: int, columns: Iterable[str]) -> None:
        if rows > _MOST_ROWS:
            raise InputError(
                f"The values of {listing(list(columns))} have {rows:,} combinations, and the limit "
                f"is {_MOST_ROWS:,}. Choose fewer with at=."
            )

    def table(self, crossed: Sequence[str] = ()) -> Table:
        """Return the cells, each with every combination of the `crossed` columns."""
        varying = [*self.shown, *crossed]
        sizes = [len(self.axes[name].labels) for name in varying]
        self._check_size(rows := math.prod(sizes), varying)
        places = dict(zip(varying, np.unravel_index(np.arange(rows), sizes), strict=True))
        columns = {}
        for name, axis in self.axes.items():
            values = axis.column.values[places.get(name, np.zeros(rows, dtype=np.intp))]
            columns[name] = values, axis.column.levels, axis.column.ordered
        return Table._rebuild(rows, None, None, list(columns), columns)

    def _crossed(self, columns: Iterable[str]) -> tuple[str, ...]:
        others = set(columns).difference(self.shown)
        return tuple(
            name for name in self.axes if name in others and len(self.axes[name].labels) > 1
        )

    def average(self, columns: Iterable[str], evaluate: Callable[[Table], Any]) -> Sparse:
        """Average, for each cell, a matrix that depends on these columns alone."""
        table = self.table(self._crossed(columns))
        each = table.rows // self.size
        shares = scipy.sparse.kron(scipy.sparse.eye_array(self.size), np.full((1, each), 1 / each))
        return combine(shares.tocsr(), scipy.sparse.csr_array(evaluate(table)))

    def rows_of(self, predictor: Predictor) -> Averaged:
        """Average each part of a predictor on its own, so that unrelated factors never multiply."""
        formula = formula_of(predictor)
        expansion, masks = formula.expansion, dict[tuple[str, ...], Floats]()
        for block, places in expansion.blocks():
            crossed = self._crossed(columns_in([[part.evaluator.expression for part, _ in block]]))
            masks.setdefault(crossed, np.zeros(len(expansion.names)))[places] = 1
        fixed = scipy.sparse.csr_array((self.size, len(expansion.names)))
        for crossed, mask in masks.items():
            whole = self.average(crossed, lambda table: to_scipy(expansion.matrix(table)))
            fixed = fixed + whole @ scipy.sparse.diags_array(mask)
        offset = np.zeros(self.size)
        if formula.offset_columns:
            summed = self.average(formula.offset_columns, lambda t: formula.offset(t)[:, None])
            offset = summed.toarray()[:, 0]
        terms = {
            name: self._average_term(name, term)
            for name, term in predictor.named_terms()
            if name in self._terms
        }
        return Averaged(scipy.sparse.csr_array(fixed), offset, terms)

    def _average_term(self, name: str, term: BoundTerm) -> Sparse:
        def design(table: Table) -> Sparse:
            found = to_scipy(term.new_design(table)[0])
            if found.shape[1] != len(term.labels):
                raise InputError(
                    f"Marginal means reach only the fitted times of {name!r}. Choose among those "
                    "with at=, or forecast with fit.predict."
                )
            return found

        return self.average(self._terms[name], design)
