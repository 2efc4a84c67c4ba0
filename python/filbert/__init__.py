"""Fast structured Bayesian regression."""

from filbert.errors import FitError, FitWarning, InputError
from filbert.loading import load

__all__ = [
    "FitError",
    "FitWarning",
    "InputError",
    "load",
]
