"""Fast structured Bayesian regression."""

from filbert.errors import FitError, FitWarning, InputError

__all__ = [
    "FitError",
    "FitWarning",
    "InputError",
]
