"""A tree model's options, checked and in the form that the core takes."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from filbert._labels import listing
from filbert._run import flag, whole_number
from filbert.errors import InputError
from filbert.priors import Beta
from filbert.tree.checks import number_between
from filbert.tree.fit import TreeFit
from filbert.tree.layout import Layout
from filbert.tree.variational import Arrays, read_state, rescale_state

TOLERANCE = 1e-6
MAX_ITER = 500
MOST_RESTARTS = 100_000
MOST_DRAWS = 100_000_000


def by_level(value: Any, name: str, levels: pd.Index) -> list[Any]:
    """Read one value for all levels, a mapping by level, or a sequence in the levels' order."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping | pd.Series):
        if set(value.keys()) == set(levels):
            return [value[level] for level in levels]
    elif isinstance(value, str) or not isinstance(value, Iterable):
        return [value] * len(levels)
    elif len(values := list(value)) == len(levels):
        return values
    raise InputError(f"{name} must be one value, or one for each level: {listing(levels)}.")


def inclusion_shapes(prior: Any, levels: pd.Index) -> tuple[list[float], list[float]]:
    """Return the Beta priors' `a` and `b`, by level."""
    priors = by_level(prior, "inclusion_prior", levels)
    if not all(isinstance(each, Beta) for each in priors):
        raise InputError(f"inclusion_prior must be made of fb.Beta(a, b), not {prior!r}.")
    a, b = (
        [
            number_between(getattr(each, side), f"inclusion_prior's {side}", 1e-6, 1e9)
            for each in priors
        ]
        for side in "ab"
    )
    return a, b


def _variances(value: Any, name: str, layout: Layout) -> list[float]:
    given = [] if value is None else by_level(value, name, layout.tree._level_names)
    return [number_between(each, name, 1e-140, 1e140) for each in given]


def _start(init: Any, layout: Layout) -> Arrays | None:
    if not isinstance(init, TreeFit):
        return None if init is None else read_state(init, layout, "init")
    return rescale_state(read_state(init.variational, layout, "init"), init._layout, layout)


def fit_options(
    layout: Layout,
    *,
    restarts: int | None = None,
    init: Any = None,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITER,
    update_hyper: bool = True,
    tau: Any = None,
    omega: Any = None,
    draws: int | None = None,
) -> dict[str, Any]:
    """Check the options of `TreeModel.fit`."""
    if restarts is not None:
        restarts = whole_number(restarts, "restarts", 0, MOST_RESTARTS)
    return {
        "restarts": restarts,
        "init": _start(init, layout),
        "tol": number_between(tol, "tol", 0, 1e100),
        "max_iter": whole_number(max_iter, "max_iter", 1),
        "update_hyper": flag(update_hyper, "update_hyper"),
        "tau": _variances(tau, "tau", layout),
        "omega": _variances(omega, "omega", layout),
        "draws": None if draws is None else whole_number(draws, "draws", 1, MOST_DRAWS),
    }
