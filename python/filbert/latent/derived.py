"""Summaries of functions of a fit's parameters and effects."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from filbert import _core
from filbert._column import Floats
from filbert._display import as_text
from filbert.errors import InputError
from filbert.latent.draws import NamedArrays
from filbert.latent.summaries import (
    ALL_COLUMNS,
    DEFAULT_LEVEL,
    check_level,
    summary_rows,
    summary_table,
    tail_probabilities,
)

if TYPE_CHECKING:
    from filbert.latent.fit import Fit

Function = Callable[[Mapping[str, Floats]], Any]

_MEAN, _SD, _LOWER, _MEDIAN, _UPPER = range(5)
_DF, _P_VALUE = map(ALL_COLUMNS.index, ("df", "p_value"))
_STEP = 1e-3  # of a central difference, in standard errors
_STRAIGHT = 1e-6  # a linear function leaves its tangent by less than this share of its sd


class _NeedsThinning(Exception):
    """An effect was asked for beside parameters that have more draws than it."""


class _Quantity:
    """One function, evaluated at the draws. `values` is (chain, draw, element)."""

    def __init__(self, fit: Fit, label: Hashable, function: object) -> None:
        if not callable(function):
            raise InputError(
                f"{label!r} must be a function of the draws, such as lambda p: p['x'] ** 2, not "
                f"{function!r}."
            )
        self._fit, self._label, self._function = fit, label, function
        model, design = fit.model, fit.model._design
        self._coefficients = model._own_names(design.coefficient_names)
        self._parameters = model._own_names(design.parameter_names)
        self._effects = [f"{name}.effect" for name in model._terms]
        self._used: dict[str, Floats] = {}
        try:
            found = self._at_draws(1)
        except _NeedsThinning:
            found = self._at_draws(fit.thinning)
        self.values = np.atleast_3d(found)
        self.labels = [label] if found.ndim == 2 else [f"{label}[{k}]" for k in self._elements()]
        if (faults := ~np.isfinite(self.values).all(axis=2)).any():
            raise InputError(
                f"{label!r} is not finite in {faults.sum():,} of {faults.size:,} draws."
            )

    def _elements(self) -> Any:
        """Return the labels of the one term that the function is of, or else positions."""
        terms = [name.removesuffix(".effect") for name in self._used if name in self._effects]
        labels = self._fit.model._terms[terms[0]].labels if len(terms) == 1 else ()
        count = self.values.shape[2]
        return map(as_text, labels) if len(labels) == count else range(count)

    def _evaluate(self, lookup: Callable[[str], Floats], shape: tuple[int, int]) -> Floats:
        names = [*self._coefficients, *self._parameters, *self._effects]
        with np.errstate(all="ignore"):
            values = np.asarray(self._function(NamedArrays("The fit", names, lookup)))
        if values.dtype.kind not in "biuf" or values.shape[:2] != shape or values.ndim > 3:
            raise InputError(
                f"{self._label!r} must return a number for each chain and draw, in the shape "
                f"{shape} or with one more axis, not {values.dtype} in the shape {values.shape}. "
                "To combine a term's levels, use axis=-1."
            )
        return values.astype(np.float64)

    def _at_draws(self, step: int) -> Floats:
        joint = self._fit._joint_draws()

        def lookup(name: str) -> Floats:
            if name in self._effects and step != joint.thinning:
                raise _NeedsThinning
            own = self._fit._named_draws(name)
            self._used[name] = own if name in self._effects else own[:, ::step]
            return self._used[name]

        return self._evaluate(lookup, (joint.chains, -(-joint.count // step)))

    def _estimate(self, name: str) -> Floats:
        fit = self._fit
        if name in self._effects:
            return fit.effects(name.removesuffix(".effect"))["mean"].to_numpy()
        if name in self._coefficients:
            return np.array(fit._result.approximation.coefficients[self._coefficients[name]])
        if (row := fit.model._own_names(fit._result.names).get(name)) is not None:
            return np.array(fit._result.summary[row, _MEAN])  # which may be on its boundary
        return np.array(fit._result.approximation.parameters[self._parameters[name]])

    def _near_estimates(self, moved: str = "", step: float = 0) -> Floats:
        def lookup(name: str) -> Floats:
            return np.asarray(self._estimate(name) + step * (name == moved))[None, None]

        return self._evaluate(lookup, (1, 1)).ravel()

    def add_estimates(self, rows: Floats, level: float) -> None:
        """Put in the values at the maximum likelihood, and the tests that they have."""
        estimates = rows[:, _MEAN] = rows[:, _MEDIAN] = self._near_estimates()
        used = [name for name in self._used if name in self._coefficients]
        slopes = np.zeros((len(rows), len(self._fit.model._design.coefficient_names)))
        tangent = np.broadcast_to(estimates, self.values.shape)
        for name in used:
            step = _STEP * (self._used[name].std() or 1)
            change = self._near_estimates(name, step) - self._near_estimates(name, -step)
            slope = slopes[:, self._coefficients[name]] = change / (2 * step)
            tangent = tangent + slope * (self._used[name] - self._estimate(name))[..., None]
        bends = np.abs(self.values - tangent).max(axis=(0, 1))
        # The draws of a variance follow its profile, and no t distribution.
        only_coefficients = not any(np.ptp(v) for k, v in self._used.items() if k not in used)
        for row, weights, bend in zip(rows, slopes, bends, strict=True):
            if not weights.any() or not np.isfinite(weights).all():
                continue
            linear = _core.contrast(self._fit._result, weights, level)[0]
            if only_coefficients:
                row[_DF] = linear[_DF]
            if only_coefficients and bend <= _STRAIGHT * row[_SD]:
                half = linear[_UPPER] - linear[_MEAN]
                error = half / stdtrit(row[_DF], tail_probabilities(level)[1])
                row[[_SD, _LOWER, _UPPER]] = linear[_SD], row[_MEAN] - half, row[_MEAN] + half
                row[_P_VALUE] = 2 * stdtr(row[_DF], -abs(row[_MEAN]) / error)


def derive(
    fit: Fit,
    functions: Mapping[Any, Function] | None = None,
    /,
    *,
    level: float = DEFAULT_LEVEL,
    **named: Function,
) -> pd.DataFrame:
    """Return rows like those of `summary()` for functions of the parameters and effects.

    Each function is given arrays by name, as in `draws`, with fixed parameters too. It returns an
    array (chain, draw), or (chain, draw, k) for k rows: `derive(ratio=lambda p: np.exp(p["x"]))`.

    For "ml", `mean` is the value at the estimates. A linear function of the coefficients has the t
    interval and test of `contrast`. Any other has the interval of its draws, and no `p_value`.

    Args:
        functions: By name, for names that cannot be keywords.
        level: The probability that an interval holds.
        **named: More functions.
    """
    level = check_level(level)
    if not isinstance(functions, Mapping | None) or not (functions or named):
        raise InputError('derive takes functions by name: derive(ratio=lambda p: np.exp(p["x"])).')
    labels: list[Hashable] = []
    parts = []
    for label, function in {**(functions or {}), **named}.items():
        quantity = _Quantity(fit, label, function)
        rows = summary_rows(quantity.values, level, chained=fit.method == "nuts")
        if fit.method == "ml":
            quantity.add_estimates(rows, level)
        labels += quantity.labels
        parts.append(rows)
    index = pd.Index(labels, tupleize_cols=False)
    return summary_table(np.concatenate(parts), index, fit.method, level)
