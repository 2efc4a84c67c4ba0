"""A Gaussian vector of the user's own."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from filbert import _core
from filbert._column import as_labels
from filbert._labels import listing
from filbert._pickling import objection_to
from filbert._run import positive
from filbert._sparse import ORDERING, as_csr, from_scipy
from filbert._state import storable
from filbert._table import Source
from filbert.errors import InputError
from filbert.latent.terms import callbacks
from filbert.latent.terms.callbacks import Callback, converting
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.term import Built, NewRows, Structure, Term, fixed_levels, make_term

Parameters = list[tuple[str, float, float, float]]  # name, lower, upper, initial


class Mixture:
    """The precision `sum(weights(theta)[k] * matrices[k])`, for `gmrf`.

    It is much faster than a function that returns the sum, since only the weights leave Python.
    """

    def __init__(self, matrices: Iterable[Any], weights: Callback) -> None:
        if not callable(weights) or not isinstance(matrices, list | tuple) or not matrices:
            raise InputError("fb.Mixture needs a list of matrices, and a function for the weights.")
        self.matrices = [as_csr(matrix, "A matrix of fb.Mixture") for matrix in matrices]
        self.weights = weights

    def __call__(self, theta: Any) -> Any:
        """Return the precision at `theta`."""
        weights = self.weights(np.asarray(theta, dtype=np.float64))
        return sum(weight * matrix for weight, matrix in zip(weights, self.matrices, strict=True))


@storable
@dataclass(frozen=True, eq=False)
class UserBlock(Structure):
    """The arguments of `gmrf`. Once it has been saved, its `precision` is None."""

    group: Source
    design: Any
    labels: pd.Index | None
    parameters: Parameters
    pattern: Any
    precision: Callback | None = None
    log_prior: Callback | None = None
    mean: Callback | None = None
    precision_gradient: Callback | None = None
    constraints: Any = None
    fd_step: float = 1e-5
    kind = "gmrf"

    def sources(self) -> list[Source]:
        return [self.group]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        term = self._term()
        size = term.effect_count
        labels = pd.RangeIndex(size) if self.labels is None else self.labels
        if len(labels) != size:
            raise InputError(f"gmrf has {len(labels):,} labels for a precision of size {size:,}.")
        identity = scipy.sparse.eye_array(size, format="csr")
        stored = UserBlock(self.group, self.design, labels, self.parameters, identity)
        if self.group is not None:
            advice = "labels= names the elements, which are 0..n-1 by default."
            labels, design, new_rows = fixed_levels(reader, self.group, labels, "gmrf", advice)
            return Built(term, labels, new_rows, stored), design

        matrix = identity if self.design is None else self.design
        what = "gmrf's precision (g is None)" if self.design is None else "gmrf's design"
        reader.table.check_rows(matrix, matrix.shape[0], what)
        if matrix.shape[1] != size:
            raise InputError(f"{what} has {matrix.shape[1]:,} columns, not {size:,}.")
        kept = reader.table.kept
        design = from_scipy(matrix if kept is None else matrix[kept])
        return Built(term, labels, _refuse_new_rows, stored), design

    def __reduce__(self) -> tuple[Any, ...]:
        functions = {f"gmrf's {key}": value for key, value in vars(self).items() if callable(value)}
        return _unpickle_block, (objection_to(functions), vars(self))

    def probe(self) -> list[Any]:
        """Return what the functions give just beside `init`, which tells two blocks apart."""
        lower, upper, theta = np.reshape([values for _, *values in self.parameters], (-1, 3)).T
        theta = theta + 1e-3 * np.where(upper - theta < theta - lower, -1, 1) * np.fmin(
            upper - lower, 1
        )
        functions = (self.precision, self.log_prior, self.mean)
        return [self.constraints, *(function(theta.copy()) for function in functions if function)]

    def _term(self) -> _core.Term:
        saved = self.precision is None
        mixture = self.precision if isinstance(self.precision, Mixture) else None
        precision = None if mixture else self.precision or callbacks.not_saved
        return _core.gmrf(
            parameters=self.parameters,
            log_prior=converting(
                callbacks.not_saved if saved else self.log_prior,
                callbacks.as_number,
                "log_prior must return a number",
            ),
            precision=converting(
                precision, callbacks.as_symmetric, "precision must return a matrix"
            ),
            matrices=[from_scipy(matrix) for matrix in mixture.matrices] if mixture else [],
            weights=converting(
                mixture.weights if mixture else None,
                callbacks.as_vector,
                "weights must return numbers",
            ),
            mean=converting(self.mean, callbacks.as_vector, "mean must return numbers"),
            precision_gradient=converting(
                self.precision_gradient,
                callbacks.as_symmetric_list,
                "precision_gradient must return a list of matrices",
            ),
            pattern=None if self.pattern is None else from_scipy(self.pattern),
            constraints=None if self.constraints is None else from_scipy(self.constraints),
            difference_step=self.fd_step,
            check_initial=not saved,
            ordering=ORDERING,
        )


def _unpickle_block(_objection: object, fields: dict[str, Any]) -> UserBlock:
    return UserBlock(**fields)


def _refuse_new_rows(reader: Reader) -> NewRows:
    raise InputError(
        f"The term {reader.name!r} has no column that joins it to new rows. Give it one as g, or "
        f"predict with exclude=[{reader.name!r}]."
    )


def _read_parameters(init: Any, bounds: Any) -> Parameters:
    bounds = {} if bounds is None else bounds
    for argument, given in (("init", init), ("bounds", bounds)):
        if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
            raise InputError(f"{argument} must be a dict by parameter name, not {given!r}.")
    if unknown := [key for key in bounds if key not in init]:
        raise InputError(f"bounds has {listing(unknown)}, but init has {listing(init)}.")
    parameters = []
    for key, value in init.items():
        try:
            low, high = bounds.get(key, (None, None))
            low, high = -math.inf if low is None else low, math.inf if high is None else high
            parameters.append((key, float(low), float(high), float(value)))
        except (TypeError, ValueError):
            raise InputError(
                f"init[{key!r}] must be a number, and its bounds a pair (low, high)."
            ) from None
    return parameters


def gmrf(
    g: Source = None,
    *,
    precision: Callback,
    init: Mapping[str, float],
    log_prior: Callback | None = None,
    mean: Callback | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    pattern: Any = None,
    labels: Any = None,
    design: Any = None,
    constraints: Any = None,
    precision_gradient: Callback | None = None,
    fd_step: float = 1e-5,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """A Gaussian vector whose precision is your own function of some parameters.

    Each function receives `theta`, an array of the parameters in the order of `init`.

    Args:
        g: A column or array of the elements' labels. With None, row i uses element i.
        precision: Returns a symmetric sparse matrix, positive definite where the constraints
            hold. A `Mixture` is faster.
        init: Each parameter's name and starting value.
        log_prior: Returns the parameters' joint log prior density.
        mean: Returns the vector's mean; by default it is zero.
        bounds: (low, high) for any parameter; either may be None.
        pattern: A matrix that covers every entry that the precision can have. By default it is
            found by trying the precision around `init`.
        labels: One for each element; by default 0..n-1.
        design: A matrix, rows of data by elements, in place of `g`.
        constraints: A matrix C, such that C times the vector is zero.
        precision_gradient: Returns the precision's derivative in each parameter, as a list.
        fd_step: The relative step of the differences that stand in for other derivatives.
        name: By default the column, or without one "gmrf".
        by, replicate, on: As for `iid`.
    """
    optional = {"log_prior": log_prior, "mean": mean, "precision_gradient": precision_gradient}
    for argument, function in {"precision": precision, **optional}.items():
        if not callable(function) and (function is not None or argument == "precision"):
            raise InputError(f"{argument} must be a function of theta, not {function!r:.80}.")
    if g is not None and design is not None:
        raise InputError("fb.gmrf takes g or design=, not both.")
    if (
        isinstance(constraints, list | np.ndarray)
        and np.iterable(constraints)
        and len(constraints)
        and np.isscalar(constraints[0])
    ):
        constraints = [constraints]
    block = UserBlock(
        group=private(g, "g"),
        design=None if design is None else as_csr(design, "design"),
        labels=None if labels is None else as_labels(labels, "labels"),
        parameters=_read_parameters(init, bounds),
        pattern=None if pattern is None else as_csr(pattern, "pattern"),
        precision=precision,
        constraints=None if constraints is None else as_csr(constraints, "constraints"),
        fd_step=positive(fd_step, "fd_step"),
        log_prior=log_prior,
        mean=mean,
        precision_gradient=precision_gradient,
    )
    return make_term(block, "gmrf" if g is None else block.group, name, by, replicate, on)
