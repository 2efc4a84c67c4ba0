"""The default priors of format 1."""

from typing import Any

from filbert._state import to_plain
from filbert.priors import DefaultCentred, JointNormal


def _is_given(priors: dict[str, Any], key: str) -> bool:
    prior = priors.get(key)
    return key in priors and not (isinstance(prior, dict) and prior["class"] == "DefaultNormal")


def keep_defaults(state: dict[str, Any]) -> None:
    """The coefficients' prior was never widened, and bars had theirs in the user's basis."""
    from filbert.latent.model import Model

    priors = state["model"]["arguments"]["items"]["priors"]["items"]
    if not _is_given(priors, "coefficients"):
        priors["coefficients"] = to_plain(JointNormal(5))
    # Only the model knows which bars have correlations. Any prior keeps a bar in the user's basis.
    for key, prior in Model._restore(state["model"]).priors.items():
        if isinstance(prior, DefaultCentred) and key.endswith(".cor"):
            priors[key] = to_plain(prior.prior)
