"""Checks of single values that a user gives."""

import numbers
from typing import Any

import numpy as np

from filbert.errors import InputError


def number_between(value: Any, name: str, low: float, high: float) -> float:
    """Return an option that must be a number in a closed range."""
    if isinstance(value, np.generic):
        value = value.item()  # a float32 would overflow when compared with the bounds
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and low <= value <= high:
        return float(value)
    raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
