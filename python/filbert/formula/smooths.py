"""The calls `s`, `te` and `ti` of a formula, read into their covariates and options."""

import math
import re
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from filbert._labels import listing
from filbert.errors import InputError
from filbert.formula.evaluation import MOST_BASIS_COLUMNS, constant
from filbert.formula.expression import QUOTED, Expression

Extrapolation = Literal["extend", "clip", "raise"]

SMOOTHS = ("s", "te", "ti")
MOST_COVARIATES = 4

_BRACKET_OR_COMMA = re.compile(QUOTED + r"|[][(){},]")
_OPTION = re.compile(r"\s*([\w.]+)\s*=(?!=)(.*)", re.DOTALL)
_OPTIONS = ("k", "by", "cyclic", "extrapolation")
_ADVICE = {
    "bs": "Splines are cubic. For a cycle give cyclic=<period>, and for groups write (1 | g).",
    "df": "The smoothness is learnt, and k= is the size of the basis.",
    "fx": "For a spline without a penalty, write cr(x, df=4, constraints='center').",
    "sp": 'Fix the smoothness with priors={"s(x).sd": ...}.',
}


@dataclass(frozen=True)
class SmoothCall:
    """One smooth. It has a size and a period for each covariate, where 0 is none."""

    text: str
    kind: str
    covariates: tuple[Expression, ...]
    by: Expression | None
    sizes: tuple[int, ...]
    periods: tuple[float, ...]
    extrapolation: Extrapolation

    def name(self, *, with_periods: bool = False) -> str:
        """Spell the call without its options, as in `s(x)` or `te(x, z, by=f)`."""
        parts = [covariate.name for covariate in self.covariates]
        if self.by:
            parts.append(f"by={self.by.name}")
        if with_periods and any(self.periods):
            periods = ", ".join(f"{period:g}" if period else "None" for period in self.periods)
            parts.append(f"cyclic={periods}" if self.kind == "s" else f"cyclic=[{periods}]")
        return f"{self.kind}({', '.join(parts)})"

    @classmethod
    def parse(cls, text: str) -> "SmoothCall":
        """Read a call whose brackets are balanced."""
        kind, _, inside = text.partition("(")
        given, options = _arguments(text, inside)
        kind, covariates = kind.strip(), tuple(map(Expression.parse, given))
        _check_covariates(text, kind, covariates)
        by = Expression.parse(options.pop("by")) if "by" in options else None
        values = {key: constant(value, f"{key}= of {text!r}") for key, value in options.items()}
        try:
            return cls(
                text,
                kind,
                covariates,
                by,
                basis_sizes(values.get("k"), len(covariates)),
                tuple(map(_period, _for_each(values.get("cyclic"), "cyclic", len(covariates)))),
                check_extrapolation(values.get("extrapolation", "raise")),
            )
        except InputError as error:
            raise InputError(f"In the formula's {text!r}, {error}") from None


def check_extrapolation(value: Any) -> Extrapolation:
    """Check the option `extrapolation`."""
    choices: tuple[Extrapolation, ...] = get_args(Extrapolation)
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"extrapolation must be one of {listing(choices)}, not {value!r}.")
    return choices[choices.index(value)]


def basis_sizes(k: Any, count: int) -> tuple[int, ...]:
    """Read the option `k`, for so many axes. 0 leaves a size to be chosen."""
    sizes = _for_each(k, "k", count)
    for size in sizes:
        whole = isinstance(size, Real) and 3 <= float(size) <= MOST_BASIS_COLUMNS and size % 1 == 0
        if size is not None and not whole:
            raise InputError(
                f"k must be a whole number from 3 to {MOST_BASIS_COLUMNS:,}, not {size!r}."
            )
    return tuple(int(size or 0) for size in sizes)


def _period(value: Any) -> float:
    if value is None or value is False:
        return 0.0
    if value is True or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"cyclic must be the length of the cycle, such as 24, not {value!r}.")
    return float(value)


def _for_each(value: Any, option: str, count: int) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise InputError(f"{option} must be one value or a list of {count}, not of {len(value)}.")
    return list(value)


def _arguments(text: str, inside: str) -> tuple[list[str], dict[str, str]]:
    """Split what follows the opening bracket into the plain arguments and the named ones."""
    pieces, start, depth = [], 0, 1
    for mark in _BRACKET_OR_COMMA.finditer(inside):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            pieces.append(inside[start : mark.start()])
            start = mark.end()
    plain: list[str] = []
    options: dict[str, str] = {}
    for piece in filter(str.strip, pieces):
        if not (option := _OPTION.fullmatch(piece)):
            plain.append(piece)
        elif option[1] in options:
            raise InputError(f"The formula's {text!r} has {option[1]}= twice.")
        elif option[1] in _OPTIONS:
            options[option[1]] = option[2]
        else:
            advice = _ADVICE.get(option[1], f"Its options are {listing(_OPTIONS)}.")
            raise InputError(f"The formula's {text!r} has no option {option[1]}=. {advice}")
    return plain, options


def _check_covariates(text: str, kind: str, covariates: tuple[Expression, ...]) -> None:
    if not 1 <= len(covariates) <= MOST_COVARIATES:
        most = "one covariate" if kind == "s" else f"1 to {MOST_COVARIATES} covariates"
        raise InputError(f"The formula's {text!r} must have {most}.")
    if len(set(covariates)) < len(covariates):
        raise InputError(f"The formula's {text!r} has a covariate twice.")
    if kind == "s" and len(covariates) > 1:
        names = ", ".join(covariate.name for covariate in covariates)
        raise InputError(
            f"The formula's {text!r} has several covariates, and s() takes one. Write te({names}), "
            "or pass latent=[fb.matern([...])] for coordinates in one unit."
        )
