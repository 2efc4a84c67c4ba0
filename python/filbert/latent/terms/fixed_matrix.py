"""Effects with a fixed covariance or precision, such as a kinship matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._run import running
from filbert._sparse import ORDERING, as_csr, from_scipy
from filbert._square import labelled_square
from filbert._state import storable
from filbert._table import Source
from filbert.errors import InputError
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.term import Built, Structure, Term, fixed_levels, make_term

MOST_COVARIANCE_LEVELS = 20_000


@storable
@dataclass(frozen=True, eq=False)
class FixedMatrix(Structure):
    """An effect for each label of a matrix, with or without data."""

    group: Source
    matrix: Any
    is_covariance: bool
    labels: pd.Index
    kind = "known"

    def sources(self) -> list[Source]:
        return [self.group]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        advice = "labels= names the matrix's rows."
        labels, design, new_rows = fixed_levels(
            reader, self.group, self.labels, "the matrix", advice
        )
        if self.is_covariance:
            dense = self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.toarray()
            with running(seed=0, threads=None, progress=False) as run:
                term = _core.known_covariance(len(labels), dense, run)
        else:
            term = _core.known_precision(from_scipy(self.matrix), ORDERING)
        return Built(term, labels, new_rows, self), design


def known(
    g: Source,
    *,
    precision: Any = None,
    covariance: Any = None,
    labels: Any = None,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """Effects whose covariance is `sd²` times a fixed matrix, such as a kinship or a phylogeny.

    Args:
        g: A column or array of labels of the matrix's rows.
        precision: The inverse of that matrix, dense or sparse and positive definite.
        covariance: Or the matrix itself, which may be singular and rounded.
        labels: One for each row; by default a DataFrame's index, or else 0..n-1.
        name, by, replicate, on: As for `iid`.
    """
    if (precision is None) == (covariance is None):
        raise InputError("fb.known needs exactly one of precision= and covariance=.")
    is_covariance = precision is None
    what = "covariance" if is_covariance else "precision"
    matrix, labels = labelled_square(covariance if is_covariance else precision, labels, what)
    if is_covariance and len(labels) > MOST_COVARIANCE_LEVELS:
        raise InputError(
            f"covariance has {len(labels):,} rows, and the limit is {MOST_COVARIANCE_LEVELS:,}. "
            "Give its sparse inverse as precision=."
        )
    if is_covariance and isinstance(matrix, np.ndarray) and matrix.dtype.kind == "f":
        matrix = np.array(matrix, dtype=np.float64, order="C")
    else:
        matrix = as_csr(matrix, what)
    g = private(g, "g")
    return make_term(FixedMatrix(g, matrix, is_covariance, labels), g, name, by, replicate, on)
