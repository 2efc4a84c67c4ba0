"""The options of each fitting method, checked."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, get_args

from filbert import _core
from filbert._run import flag, positive, whole_number
from filbert.errors import InputError

Method = Literal["nuts", "nested", "mode", "ml", "prior"]
METHODS: tuple[Method, ...] = get_args(Method)
_FITTING: tuple[Method, ...] = ("nuts", "nested", "mode", "ml")

# As many as the default chains give in all, so that predictions are as precise by every method.
DRAWS_ON_DEMAND = 4000


def _probability(value: object, name: str) -> float:
    if (number := positive(value, name)) >= 1:
        raise InputError(f"{name} must be between 0 and 1, not {value!r}.")
    return number


# Each option's check, and the methods that take it.
_OPTIONS: dict[str, tuple[Callable[[object, str], Any], tuple[Method, ...]]] = {
    "draws": (partial(whole_number, least=1, most=10**8), METHODS),
    "warmup": (partial(whole_number, least=0, most=10**8), ("nuts",)),
    "chains": (partial(whole_number, least=1, most=1024), ("nuts",)),
    "exact": (flag, ("nuts",)),
    "target_accept": (_probability, ("nuts",)),
    "max_depth": (partial(whole_number, least=1, most=30), ("nuts",)),
    "step_size": (positive, ("nuts",)),
    "reml": (flag, ("ml",)),
    "intervals": (flag, ("ml",)),
    "latent_bytes": (partial(whole_number, least=1, most=2**62), METHODS),
    "newton_tol": (positive, _FITTING),
    "newton_max_iter": (partial(whole_number, least=1), _FITTING),
}


def _refuse_option(name: str, method: str) -> InputError:
    if name in _OPTIONS:
        return InputError(f"{name} is an option of {_OPTIONS[name][1][0]!r}, not of {method!r}.")
    known = [option for option, (_, methods) in _OPTIONS.items() if method in methods]
    known += ["seed", "threads", "progress"]
    guess = "".join(f" Did you mean {c!r}?" for c in difflib.get_close_matches(name, known, n=1))
    return InputError(f"There is no option {name!r}.{guess} {method!r} takes {', '.join(known)}.")


def check_options(method: object, options: Mapping[str, object]) -> dict[str, Any]:
    """Return a method and its options as plain values. An option of None takes its default."""
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}.")
    settings: dict[str, Any] = {"method": method}
    if method != "nuts":
        settings["draws"] = DRAWS_ON_DEMAND
    for name, value in options.items():
        if name not in _OPTIONS or (value is not None and method not in _OPTIONS[name][1]):
            raise _refuse_option(name, method)
        if value is not None:
            settings[name] = _OPTIONS[name][0](value, name)
    return settings


def core_options(settings: Mapping[str, Any], run: _core.RunOptions) -> _core.FitOptions:
    """Convert what `check_options` returned. Each of the core's records picks its own fields."""
    return _core.FitOptions({**settings, "run": run, "newton": dict(settings)})
