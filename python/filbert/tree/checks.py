"""Checks of single values that a user gives."""

import numbers

import numpy as np

from filbert.errors import InputError


def flag(value: object, name: str) -> bool:
    """Return an option that must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def number_between(value: object, name: str, low: float, high: float) -> float:
    """Return an option that must be a number in a closed range."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if low <= number <= high:
            return number
    raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
