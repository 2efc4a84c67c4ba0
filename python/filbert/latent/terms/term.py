"""What every term shares: its name, `by` and `replicate`, around a structure of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._labels import listing
from filbert._state import storable
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.latent.terms.base import BoundTerm, TermSpec
from filbert.latent.terms.multiplier import Multiplier, product_name
from filbert.latent.terms.sources import Reader, name_of, parts, private
from filbert.mesh import Mesh

NewRows = tuple[_core.SparseMatrix, _core.NewLevels]


@dataclass(frozen=True)
class Built:
    """A structure that has met its data."""

    term: _core.Term
    labels: pd.Index  # one for each effect
    new_rows: Callable[[Reader], NewRows]
    stored: "Structure"  # builds the same effects, and holds no code
    mesh: Mesh | None = None
    time_level: int | None = None
    covariates: Sequence[str] = ()
    basis: object = None


class Structure(ABC):
    """One kind of term, with its own arguments."""

    kind: str

    @abstractmethod
    def sources(self) -> list[Source]:
        """List the columns and arrays that it reads."""

    def factors(self) -> Sequence["Term"]:
        """List the terms that it is made of, which have sources of their own."""
        return ()

    @abstractmethod
    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        """Return the term for some data, and its design."""


def label_pairs(first: pd.Index, second: pd.Index) -> pd.MultiIndex:
    """Label every pair by a flat tuple, with the second varying fastest."""
    outer, inner = np.divmod(np.arange(len(first) * len(second)), len(second))
    levels: list[Any] = []
    codes: list[Any] = []
    names: list[Any] = []
    for labels, positions in ((first, outer), (second, inner)):
        index = labels if isinstance(labels, pd.MultiIndex) else _one_level(labels)
        levels += index.levels
        codes += [level[positions] for level in index.codes]
        names += index.names
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)


def label_copies(labels: pd.Index, copies: pd.Index) -> pd.MultiIndex:
    """Label the effects of each copy in turn, with the copy as the last part."""
    pairs = label_pairs(copies, labels)
    return pairs.reorder_levels(list(np.roll(range(pairs.nlevels), -copies.nlevels)))


def _one_level(labels: Any) -> pd.MultiIndex:
    return pd.MultiIndex([labels], [range(len(labels))], names=[labels.name])


def fixed_levels(
    reader: Reader, source: Source, labels: pd.Index, owner: str, advice: str = ""
) -> tuple[pd.Index, _core.SparseMatrix, Callable[[Reader], NewRows]]:
    """Match rows to levels that data cannot add to; give the labels, design and new rows."""

    def design(rows: Reader) -> _core.SparseMatrix:
        return _core.level_design(rows.factor(source).match(labels, owner, advice), len(labels))

    if isinstance(source, str) and labels.nlevels == 1:
        labels = labels.rename(source)
    return labels, design(reader), lambda rows: (design(rows), _core.NewLevels())


@storable
@dataclass(frozen=True, eq=False, repr=False)
class Term(TermSpec):
    """A structured effect, as `fb.iid`, `fb.bym2` and the others return it, for `latent=`."""

    structure: Structure
    name: str
    by: Source = None
    replicate: Source = None
    # The lines that are coefficients, such as "slope". By default, those that no others span.
    lines: Sequence[str] | None = None
    on: str | None = None

    def __repr__(self) -> str:
        return f"<{self.structure.kind} term {self.name!r}>"

    def sources(self, table: Table) -> list[tuple[Source, str]]:
        """List the columns and arrays that it reads, each with a name for messages."""
        by = [] if self.by is None else Multiplier(self.by, Reader(table, self.name)).sources
        given = [*self.structure.sources(), *by, self.replicate]
        found = (part for source in given if source is not None for part in parts(source))
        inner = (source for factor in self.structure.factors() for source in factor.sources(table))
        return [*((source, f"The term {self.name!r}") for source in found), *inner]

    def bind(self, table: Table, *, as_factor: bool = False) -> tuple["Bound", _core.SparseMatrix]:
        """Return the term for this table, and its design. A factor leaves its average to `kron`."""
        reader = Reader(table, self.name)
        built, design = self.structure.build(reader)
        copies = None
        if self.replicate is not None:
            factor = reader.factor(self.replicate, "replicate")
            copies = factor.labels
            design = _core.row_kronecker(_core.level_design(factor.codes, len(copies)), design)
        by = None if self.by is None else Multiplier(self.by, reader)
        return Bound(self, built, copies, by, as_factor), _scaled(design, by, reader)


def _scaled(
    design: _core.SparseMatrix, by: Multiplier | None, reader: Reader
) -> _core.SparseMatrix:
    return design if by is None else _core.scale_rows(design, by.values(reader))


def make_term(
    structure: Structure,
    source: Source,
    name: str | None,
    by: Source,
    replicate: Source,
    on: str | None,
) -> Term:
    """Check the arguments that every term takes. `source` gives the default name."""
    name = name_of(source) if name is None else name
    if name is None:
        raise InputError(f"fb.{structure.kind} was given an array, so it needs name=.")
    if not isinstance(name, str) or not name:
        raise InputError(f"A term's name must be text, not {name!r}.")
    if not isinstance(on, str | None):
        raise InputError(f'on must name a parameter of the family, such as "zero", not {on!r}.')
    return Term(structure, name, private(by, "by"), private(replicate, "replicate"), on=on)


class Bound(BoundTerm):
    """A term with its levels. With `replicate`, the copy is the last part of each label."""

    def __init__(
        self,
        spec: Term,
        built: Built,
        copies: pd.Index | None,
        by: Multiplier | None,
        as_factor: bool,
    ) -> None:
        self.name, self.term, self.labels = spec.name, built.term, built.labels
        self.kind, self.mesh, self.time_level = spec.structure.kind, built.mesh, built.time_level
        self._spec, self._built, self._copies, self._by = spec, built, copies, by
        self.lines, self.basis = spec.lines, built.basis
        self.covariates = product_name([*built.covariates, by.name]) if by else built.covariates
        if copies is not None:
            self.term = _core.replicate(built.term, list(map(str, copies)))
            self.labels = label_copies(built.labels, copies)
        # The copies share one average, as without a covariate they share the intercept.
        if self.covariates and not as_factor and _core.sums_to_zero(built.term):
            self.term = _core.with_average(self.term)

    def new_design(self, table: Table) -> NewRows:
        """Return new rows by the effects of the term extended to the levels that they add."""
        reader = Reader(table, self.name, new=True)
        design, levels = self._built.new_rows(reader)
        if self._copies is not None:
            factor = reader.factor(self._spec.replicate, "replicate")
            codes, added = factor.extend(self._copies)
            if len(added) and self._built.term.line_count:
                raise InputError(
                    f"{factor.what} has {listing(added)}, which the fit did not. Each copy of "
                    f"{self.name!r} has a coefficient for its slope, so a new one has no forecast."
                )
            copies = _core.level_design(codes, len(self._copies) + len(added))
            design = _core.row_kronecker(copies, design)
            levels = _core.NewLevels(factors=[_core.NewLevels(len(added)), levels])
        return _scaled(design, self._by, reader), levels

    def stored(self) -> Term:
        """Return a specification, without code, that binds to the same effects."""
        return replace(self._spec, structure=self._built.stored)
