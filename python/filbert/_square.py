"""Square matrices whose rows and columns share their labels."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from filbert._column import as_labels
from filbert._labels import locate
from filbert.errors import InputError


def labelled_square(matrix: Any, labels: Any, what: str) -> tuple[Any, pd.Index]:
    """Return a dense or sparse matrix, not copied, and its labels.

    Without `labels` they are a DataFrame's index, or else 0..n-1. A DataFrame is read by label
    where it can be: its columns follow its index, and its index follows `labels`.
    """
    frame = matrix if isinstance(matrix, pd.DataFrame) else None
    if not scipy.sparse.issparse(matrix):
        try:
            matrix = np.asarray(matrix)
        except ValueError:
            raise InputError(f"The rows of {what} differ in length.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise InputError(f"{what} must be a square matrix, but has the shape {matrix.shape}.")
    size = matrix.shape[0]
    own = pd.RangeIndex(size) if frame is None else as_labels(frame.index, f"The index of {what}")
    labels = own if labels is None else as_labels(labels, "labels")
    if len(labels) != size:
        raise InputError(f"{what} has {size:,} rows, but there are {len(labels):,} labels.")
    if frame is not None:
        # A file's header is text even where its first column is read as numbers.
        headers = as_labels(frame.columns, f"The columns of {what}")
        columns = _places(own.map(str), headers.map(str))
        rows = np.arange(size) if isinstance(frame.index, pd.RangeIndex) else _places(labels, own)
        matrix = matrix[np.ix_(rows, columns[rows])]
    return matrix, labels


def _places(labels: pd.Index, known: pd.Index) -> Any:
    """Find labels among the known ones or, if they are other labels, go by position."""
    places = locate(labels, known)
    return places if (places >= 0).all() else np.arange(len(labels))
