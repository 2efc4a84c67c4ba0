"""Fast structured Bayesian regression."""

from filbert.errors import FitError, FitWarning, InputError
from filbert.latent.compare import compare
from filbert.latent.family import Family
from filbert.latent.model import Model
from filbert.loading import load
from filbert.priors import (
    LKJ,
    Beta,
    Exponential,
    Gamma,
    HalfNormal,
    HalfStudentT,
    LogNormal,
    Normal,
    pc_range,
    pc_sd,
)

__all__ = [
    "LKJ",
    "Beta",
    "Exponential",
    "Family",
    "FitError",
    "FitWarning",
    "Gamma",
    "HalfNormal",
    "HalfStudentT",
    "InputError",
    "LogNormal",
    "Model",
    "Normal",
    "compare",
    "load",
    "pc_range",
    "pc_sd",
]
