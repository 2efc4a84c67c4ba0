"""Sparse matrices between the user, SciPy and the core."""

import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from filbert import _core
from filbert._labels import listing
from filbert._metis import nested_dissection
from filbert.errors import InputError

MOST_ENTRIES = 2**31 - 1
_BYTES_OF_AN_ENTRY = 3 * 12  # while it is gathered, joined and handed to the core


def check_entries(count: int, what: str) -> None:
    """Refuse a matrix with more entries than the core can index, or than memory can hold."""
    if count > MOST_ENTRIES:
        raise InputError(f"{what} would have {count:,} entries; the limit is {MOST_ENTRIES:,}.")
    _core.require_memory(count * _BYTES_OF_AN_ENTRY, what)


def as_csr(matrix: Any, what: str) -> "scipy.sparse.csr_array[np.float64]":
    """Copy a user's dense or sparse matrix of finite numbers. Stored zeros stay stored."""
    try:
        if np.ma.is_masked(matrix):
            matrix = matrix.astype(np.float64).filled(np.nan)
        given: Any = matrix if scipy.sparse.issparse(matrix) else np.asarray(matrix)
        if given.ndim != 2 or given.dtype.kind not in "iubfO":
            raise ValueError(f"it has the shape {given.shape} and the type {given.dtype}")
        result = scipy.sparse.csr_array(given.astype(np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a matrix of numbers, but {error}.") from None
    check_entries(max(result.nnz, *result.shape), what)
    result.sum_duplicates()
    if not np.isfinite(result.data).all():
        entries = result.tocoo()
        bad = ~np.isfinite(entries.data)
        places = zip(entries.row[bad].tolist(), entries.col[bad].tolist(), strict=True)
        raise InputError(
            f"{what} is missing or infinite at (row, column) {listing(places, int(bad.sum()))}."
        )
    return result


def from_scipy(matrix: Any) -> _core.SparseMatrix:
    """Convert a SciPy matrix without repeated entries."""
    csr = matrix.tocsr()
    if not csr.has_sorted_indices:
        csr = csr.sorted_indices()
    return _core.SparseMatrix(csr.shape[0], csr.shape[1], csr.indptr, csr.indices, csr.data)


def to_scipy(matrix: _core.SparseMatrix) -> "scipy.sparse.csr_array[np.float64]":
    """Copy a matrix out of the core."""
    parts = (matrix.values, matrix.indices, matrix.starts)
    return scipy.sparse.csr_array(parts, shape=(matrix.rows, matrix.columns))


def from_rows(indices: NDArray[Any], values: NDArray[Any], columns: int) -> _core.SparseMatrix:
    """Make a matrix with equally many entries in each row.

    `indices` has the shape (rows,) or (rows, entries), increasing along each row, and `values` is
    broadcast to it.
    """
    check_entries(max(indices.size, columns), "The design")
    width = 1 if indices.ndim == 1 else indices.shape[1]
    starts = np.arange(len(indices) + 1, dtype=np.int32) * width
    return _core.SparseMatrix(
        len(indices), columns, starts, indices, np.broadcast_to(values, indices.shape)
    )


# The ordering that the core may try beside its own.
ORDERING: Callable[[_core.SparseMatrix], NDArray[np.int32]] | None = (
    nested_dissection if importlib.util.find_spec("pymetis") else None
)
