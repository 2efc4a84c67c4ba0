"""The Laplace marginal of a model, called from Python."""

import numbers
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert.errors import InputError


class Marginals:
    """Evaluators to borrow. Each starts from its last solve, and so serves one thread at a time."""

    def __init__(self, model: _core.Model) -> None:
        self._model = model
        self._idle: list[_core.LaplaceMarginal] = []

    @contextmanager
    def borrow(self) -> Iterator[_core.LaplaceMarginal]:
        """Lend an evaluator. One that is interrupted is not taken back."""
        try:
            marginal = self._idle.pop()
        except IndexError:
            marginal = _core.LaplaceMarginal(self._model)
        yield marginal
        self._idle.append(marginal)


def as_point(values: Any, names: list[str], what: str) -> Floats:
    """Return a finite number for each free hyperparameter, from a mapping or a sequence."""
    if isinstance(values, Mapping | pd.Series):
        given = dict(values)
        if given.keys() != set(names):
            lacking, unknown = (
                [n for n in names if n not in given],
                [n for n in given if n not in names],
            )
            problem = f"has {listing(unknown)}" if unknown else f"lacks {listing(lacking)}"
            raise InputError(f"{what} {problem}; the free hyperparameters are {names}.")
        values = [given[name] for name in names]
    if isinstance(values, numbers.Real):
        values = [values]
    try:
        point = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        point = None
    if point is None or point.shape != (len(names),) or not np.isfinite(point).all():
        raise InputError(f"{what} must have a finite number for each of {names}, not {values!r}.")
    return point
