"""Effects of groups that are independent and alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from filbert import _core
from filbert._labels import Codes
from filbert._sparse import from_rows
from filbert._state import storable
from filbert._table import Source
from filbert.latent.terms.multiplier import as_written
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.term import Built, NewRows, Structure, Term, label_pairs, make_term


@storable
@dataclass(frozen=True, eq=False)
class Groups(Structure):
    """For each group, an intercept or slopes or both."""

    kind: str
    group: Source
    covariates: list[str]
    intercept: bool
    correlated: bool

    def sources(self) -> list[Source]:
        return [self.group, *self.covariates]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        factor = reader.factor(self.group)
        levels = factor.labels
        components = ["Intercept"] * self.intercept + self.covariates

        def new_rows(rows: Reader) -> NewRows:
            codes, added = rows.factor(self.group).extend(levels)
            return self._design(rows, codes, len(levels) + len(added)), _core.NewLevels(len(added))

        term = _core.slopes(len(levels), components, self.correlated)
        labels = label_pairs(levels, pd.Index(components)) if self.covariates else levels
        written = [as_written(name, reader.table) for name in components] if self.covariates else []
        built = Built(term, labels, new_rows, self, covariates=written)
        return built, self._design(reader, factor.codes, len(levels))

    def _design(self, reader: Reader, codes: Codes, levels: int) -> _core.SparseMatrix:
        design = _core.level_design(codes, levels)
        if not self.covariates:
            return design
        columns = [reader.numbers(name, name) for name in self.covariates]
        values = np.column_stack([np.ones(len(codes))] * self.intercept + columns)
        places = np.broadcast_to(np.arange(values.shape[1]), values.shape)
        return _core.row_kronecker(design, from_rows(places, values, values.shape[1]))


def iid(
    g: Source,
    *,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """An independent Normal(0, `sd`) effect for each group: the same as `(1 | g)`.

    Args:
        g: A column, an array, or a list of columns whose combinations are the groups.
        name: What the term's parameters and effects are called; by default its column.
        by: A covariate that multiplies the effect: a column, an array, or an expression such as
            "center(t)". A term that sums to zero then has the coefficient `<name>.average` too,
            unless the formula has that covariate.
        replicate: Labels of independent copies that share the term's parameters.
        on: A parameter of the family, such as "zero", whose predictor the term is in. That is
            then the prefix of its name. By default it is in the main predictor.
    """
    g = private(g, "g")
    return make_term(Groups("iid", g, [], True, False), g, name, by, replicate, on)


def slopes(
    g: Source,
    covariates: Sequence[str],
    intercept: bool = True,
    correlated: bool = True,
    *,
    name: str | None = None,
    on: str | None = None,
) -> Term:
    """A vector of effects for each group, as in `(1 + x | g)`. `covariates` are columns."""
    g = private(g, "g")
    structure = Groups("slopes", g, list(covariates), intercept, correlated)
    return make_term(structure, g, name, None, None, on)
