"""Fast structured Bayesian regression."""

from filbert.batch.mixed import fit_many
from filbert.batch.result import Batch
from filbert.errors import FitError, FitWarning, InputError
from filbert.graph import Graph
from filbert.joint.fit import JointFit
from filbert.joint.model import Joint
from filbert.latent.compare import compare
from filbert.latent.family import Family
from filbert.latent.fit import Fit
from filbert.latent.model import Model
from filbert.latent.terms import (
    Mixture,
    ar1,
    bym2,
    gmrf,
    icar,
    iid,
    known,
    kron,
    lagged,
    leroux,
    matern,
    rw1,
    rw2,
)
from filbert.loading import load
from filbert.mesh import Mesh
from filbert.priors import (
    LKJ,
    Beta,
    Exponential,
    Gamma,
    HalfNormal,
    HalfStudentT,
    JointNormal,
    LogNormal,
    Normal,
    pc_range,
    pc_sd,
)
from filbert.tree.fit import TreeFit
from filbert.tree.hierarchy import Tree
from filbert.tree.model import TreeModel

__all__ = [
    "LKJ",
    "Batch",
    "Beta",
    "Exponential",
    "Family",
    "Fit",
    "FitError",
    "FitWarning",
    "Gamma",
    "Graph",
    "HalfNormal",
    "HalfStudentT",
    "InputError",
    "Joint",
    "JointFit",
    "JointNormal",
    "LogNormal",
    "Mesh",
    "Mixture",
    "Model",
    "Normal",
    "Tree",
    "TreeFit",
    "TreeModel",
    "ar1",
    "bym2",
    "compare",
    "fit_many",
    "gmrf",
    "icar",
    "iid",
    "known",
    "kron",
    "lagged",
    "leroux",
    "load",
    "matern",
    "pc_range",
    "pc_sd",
    "rw1",
    "rw2",
]
