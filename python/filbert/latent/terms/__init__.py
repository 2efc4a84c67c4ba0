"""The structured effects of a latent Gaussian model."""

from filbert.latent.terms.areas import bym2, icar, leroux
from filbert.latent.terms.field import matern
from filbert.latent.terms.fixed_matrix import known
from filbert.latent.terms.groups import iid, slopes
from filbert.latent.terms.interaction import kron
from filbert.latent.terms.lagged import lagged
from filbert.latent.terms.series import ar1, rw1, rw2
from filbert.latent.terms.term import Term
from filbert.latent.terms.user import Mixture, gmrf

__all__ = [
    "Mixture",
    "Term",
    "ar1",
    "bym2",
    "gmrf",
    "icar",
    "iid",
    "known",
    "kron",
    "lagged",
    "leroux",
    "matern",
    "rw1",
    "rw2",
    "slopes",
]
