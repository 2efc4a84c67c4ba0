"""The terms that a formula's bars stand for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from filbert import _core
from filbert._sparse import check_entries, to_scipy
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula import Expansion
from filbert.formula.grammar import Bar, columns_in
from filbert.latent import terms
from filbert.latent.terms.base import BoundTerm, TermSpec

MOST_EFFECTS_OF_A_LEVEL = 40


def bar_terms(bars: Sequence[Bar]) -> list[TermSpec]:
    """Make a term of each bar, named after its group."""
    uses = Counter(bar.group for bar in bars)
    return [
        terms.iid(list(bar.group), name=":".join(bar.group))
        if bar.products == ((),)
        else _Slopes(bar, shares_group=uses[bar.group] > 1)
        for bar in bars
    ]


@dataclass(frozen=True)
class _Slopes(TermSpec):
    """A bar with covariates, which the formula may have to compute."""

    bar: Bar
    shares_group: bool

    def sources(self, table: Table) -> list[tuple[Source, str]]:
        return [(name, "The formula") for name in (*self.bar.group, *columns_in(self.bar.products))]

    def bind(self, table: Table) -> tuple[BoundTerm, _core.SparseMatrix]:
        expansion = Expansion(self.bar.products, table)
        group, name = list(self.bar.group), ":".join(self.bar.group)
        if len(expansion.names) > MOST_EFFECTS_OF_A_LEVEL:
            raise InputError(
                f"The bar of {name!r} has {len(expansion.names):,} effects for each level, and the "
                f"limit is {MOST_EFFECTS_OF_A_LEVEL}. For a large factor f, write (1 | {name}:f)."
            )
        if overlap := [column for column in group if column in expansion.columns]:
            raise InputError(f"{overlap[0]!r} is on both sides of a bar.")
        intercept = () in self.bar.products
        covariates = expansion.names[intercept:]
        # As in (1 | g) + (0 + x | g), where the group's name is taken.
        renamed = self.shares_group and not intercept
        if renamed:
            name = f"{name}.{':'.join(part.name for part in self.bar.products[0])}"
        if renamed and len(covariates) == 1:
            spec = terms.iid(group, name=name, by=covariates[0])
        else:
            spec = terms.slopes(group, covariates, intercept, self.bar.correlated, name=name)
        inner, design = spec.bind(_with_covariates(table, expansion, covariates))
        return _BoundSlopes(self, inner, expansion, covariates), design


class _BoundSlopes(BoundTerm):
    def __init__(
        self, spec: _Slopes, inner: BoundTerm, expansion: Expansion, covariates: list[str]
    ) -> None:
        self.name, self.term, self.labels = inner.name, inner.term, inner.labels
        self.covariates = inner.covariates
        self._spec, self._inner = spec, inner
        self._expansion, self._covariates = expansion, covariates

    def new_design(self, table: Table) -> tuple[_core.SparseMatrix, _core.NewLevels]:
        return self._inner.new_design(_with_covariates(table, self._expansion, self._covariates))

    def stored(self) -> TermSpec:
        return self._spec


def _with_covariates(table: Table, expansion: Expansion, covariates: list[str]) -> Table:
    check_entries(table.rows * len(expansion.names), "The design of a bar")
    columns = to_scipy(expansion.matrix(table)).toarray().T[-len(covariates) :]
    return table.with_columns(dict(zip(covariates, columns, strict=True)))
