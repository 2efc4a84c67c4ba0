"""Prior distributions. Each applies to its parameter exactly as the parameter is reported."""

import dataclasses
import math
import numbers
from dataclasses import dataclass
from typing import ClassVar

from filbert import _core
from filbert._state import storable
from filbert.errors import InputError

_Kind = _core.Prior.Kind


def _number(value: object, what: str, *, positive: bool) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{what} must be a finite number, not {value!r}.")
    if positive and value <= 0:
        raise InputError(f"{what} must be above 0, not {value!r}.")
    return float(value)


@dataclass(frozen=True, repr=False)
class Prior:
    """The base of all distributions."""

    _kind: ClassVar[_core.Prior.Kind]

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            what = f"The {name} of {type(self).__name__}"
            object.__setattr__(self, name, _number(value, what, positive=name != "mean"))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value:.4g}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"


@storable
@dataclass(frozen=True, repr=False)
class Normal(Prior):
    """A normal distribution."""

    mean: float
    sd: float
    _kind = _Kind.normal


@storable
class DefaultNormal(Normal):
    """The margin of the coefficients' joint default. Given as a prior, it asks for that default."""


@storable
@dataclass(frozen=True, repr=False)
class JointNormal(Prior):
    """For the key "coefficients": their default prior, with a `width` that the data do not change.

    The linear predictor then has an sd of `width` scales along each direction of the columns.
    """

    width: float
    _kind = _Kind.joint_normal


@storable
@dataclass(frozen=True, repr=False)
class HalfNormal(Prior):
    """The size of a normal variable with mean 0 and this `sd`."""

    sd: float
    _kind = _Kind.half_normal


@storable
@dataclass(frozen=True, repr=False)
class HalfStudentT(Prior):
    """The size of a Student t variable."""

    df: float
    scale: float
    _kind = _Kind.half_student_t


@storable
@dataclass(frozen=True, repr=False)
class Exponential(Prior):
    """An exponential distribution, with mean 1 / `rate`."""

    rate: float
    _kind = _Kind.exponential


@storable
@dataclass(frozen=True, repr=False)
class Gamma(Prior):
    """A gamma distribution, with mean `shape` / `rate`."""

    shape: float
    rate: float
    _kind = _Kind.gamma


@storable
@dataclass(frozen=True, repr=False)
class LogNormal(Prior):
    """A distribution whose logarithm has this `mean` and `sd`."""

    mean: float
    sd: float
    _kind = _Kind.log_normal


@storable
@dataclass(frozen=True, repr=False)
class Beta(Prior):
    """A beta distribution, stretched over the parameter's range: (-1, 1) for `rho`."""

    a: float
    b: float
    _kind = _Kind.beta


@storable
@dataclass(frozen=True, repr=False)
class LKJ(Prior):
    """A distribution of correlation matrices: uniform at `eta` 1, and nearer to 0 above that."""

    eta: float
    _kind = _Kind.lkj


@storable
@dataclass(frozen=True, repr=False)
class InverseExponential(Prior):
    """A distribution whose reciprocal is exponential with this `rate`. See `pc_range`."""

    rate: float
    _kind = _Kind.pc_range


@storable
@dataclass(frozen=True, repr=False)
class TermPrior(Prior):
    """Stands for the `log_prior` that a `gmrf` term was given."""

    _kind = _Kind.of_term


@storable
@dataclass(frozen=True)
class DefaultCentred:
    """A correlated bar's default: `prior`, with the bar's covariates centred and made orthogonal.

    Also the joint default of an anisotropic field's ratio and angle, which is centred on no
    direction. Given as a prior, it asks for that default.
    """

    prior: Prior


def _tail_rate(tail: object) -> float:
    probability = _number(tail, "tail", positive=True)
    if probability >= 1:
        raise InputError(f"tail is a probability, and must be below 1, not {tail!r}.")
    return -math.log(probability)


def pc_sd(upper: float, tail: float) -> Exponential:
    """Return the penalised-complexity prior of a standard deviation: P(sd > upper) = tail."""
    return Exponential(_tail_rate(tail) / _number(upper, "The upper of pc_sd", positive=True))


def pc_range(lower: float, tail: float) -> InverseExponential:
    """Return the penalised-complexity prior of a field's range: P(range < lower) = tail."""
    rate = _tail_rate(tail) * _number(lower, "The lower of pc_range", positive=True)
    return InverseExponential(rate)


# A distribution, a number that fixes the parameter, or the name of another to tie it to.
PriorLike = Prior | DefaultCentred | float | str

_BY_KIND = {cls._kind: cls for cls in Prior.__subclasses__()}


def to_core(prior: object, key: str) -> _core.Prior:
    """Convert the value that the user's `priors` has for `key`."""
    if isinstance(prior, str):
        return _core.Prior(_Kind.tied, other=prior)
    if isinstance(prior, Prior):
        return _core.Prior(prior._kind, *vars(prior).values())
    if isinstance(prior, numbers.Real):
        return _core.Prior(_Kind.fixed, _number(prior, f"priors[{key!r}]", positive=False))
    raise InputError(
        f"priors[{key!r}] must be a distribution such as fb.Normal(0, 1), a number or another "
        f"parameter's name, not {prior!r}."
    )


def from_core(prior: _core.Prior, *, joint: bool = False) -> PriorLike:
    """Undo `to_core`. `joint` marks a default that is part of a joint one."""
    if prior.kind == _Kind.tied:
        return prior.other
    if prior.kind == _Kind.fixed:
        return prior.first
    if joint and prior.kind == _Kind.normal:
        # A mean of zero comes back through a change of basis, with its rounding.
        return DefaultNormal(
            prior.first if abs(prior.first) > 1e-12 * prior.second else 0, prior.second
        )
    cls = _BY_KIND[prior.kind]
    found = cls(*(prior.first, prior.second)[: len(dataclasses.fields(cls))])
    return DefaultCentred(found) if joint else found
