"""A user's functions of `theta`, with their results converted for the core.

These run at every evaluation, so they convert as little as they can. What a function raises passes
through unchanged.
"""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np
import scipy.sparse

from filbert import _core
from filbert._column import Floats
from filbert.errors import InputError

T = TypeVar("T")

Callback = Callable[[Floats], Any]


def as_number(value: Any) -> float:
    """Convert a float, or an array of one."""
    return value if isinstance(value, float) else float(np.asarray(value).item())


def as_vector(values: Any) -> Floats:
    """Convert a sequence of numbers."""
    if values is None:
        raise TypeError
    return np.asarray(values, dtype=np.float64)


def as_symmetric(matrix: Any) -> _core.SparseMatrix:
    """Convert a symmetric matrix, whose compressed columns serve as its rows."""
    if getattr(matrix, "format", None) not in ("csr", "csc"):
        matrix = scipy.sparse.csr_array(matrix, dtype=np.float64)
    rows, columns = matrix.shape
    return _core.SparseMatrix(rows, columns, matrix.indptr, matrix.indices, matrix.data)


def as_symmetric_list(matrices: Any) -> list[_core.SparseMatrix]:
    """Convert a sequence of symmetric matrices."""
    return [as_symmetric(matrix) for matrix in ([matrices] if _is_matrix(matrices) else matrices)]


def _is_matrix(value: Any) -> bool:
    return getattr(value, "ndim", None) == 2


def converting(
    function: Callback | None, convert: Callable[[Any], T], demand: str
) -> Callable[[Floats], T] | None:
    """Return `function` followed by `convert`. `demand` says what the function must return."""
    if function is None:
        return None

    def call(theta: Floats) -> T:
        result = function(theta)
        try:
            return convert(result)
        except (TypeError, ValueError):
            raise InputError(f"gmrf's {demand}, but it returned {result!r:.80}.") from None

    return call


def not_saved(theta: Floats) -> NoReturn:
    """Stand in for a function of a model that was loaded from a file."""
    raise InputError(
        "A saved model does not hold the functions of a gmrf term, and this needs them. Build the "
        "model again."
    )
