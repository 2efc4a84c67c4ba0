"""A fit's draws as ArviZ's labelled arrays."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert._display import as_text
from filbert._extras import require
from filbert.latent.prediction import shown_responses
from filbert.latent.predictors import prefixed

if TYPE_CHECKING:
    from filbert.latent.fit import Fit


def _coordinates(labels: pd.Index) -> NDArray[Any]:
    """Return labels that NetCDF can store: numbers, dates without a zone, or else text."""
    if isinstance(labels.dtype, np.dtype) and labels.dtype != object:
        return labels.to_numpy()
    return np.array([as_text(label) for label in labels.tolist()])


def _responses(values: NDArray[Any], *, discrete: bool) -> NDArray[Any]:
    """Return counts as integers, by which ArviZ knows them, unless one is too large to be."""
    return values.astype(np.int64) if discrete and (np.abs(values) < 2.0**63).all() else values


def _unused(name: str, taken: set[str]) -> str:
    """Return a name that xarray accepts: without a slash, and not that of anything else."""
    name = name.replace("/", "\N{DIVISION SLASH}")
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def to_arviz(fit: "Fit", log_likelihood: bool, posterior_predictive: bool) -> Any:
    """Do the work of `Fit.to_arviz`. If the effects were thinned, so is everything else."""
    arviz = require("arviz", "arviz", "to_arviz()")
    model, step = fit.model, fit.thinning
    taken = {"chain", "draw"}
    posterior = {_unused(name, taken): fit.draws[name][:, ::step] for name in fit._names}
    responses = {
        prefix: _unused(prefixed(prefix, part.response_name or "y"), taken)
        for prefix, part in model._parts.items()
    }

    dims, coords = {}, {}
    for name, term in model._terms.items():
        effect, levels = _unused(f"{name}.effect", taken), _unused(name, taken)
        posterior[effect] = fit.draws[f"{name}.effect"]
        dims[effect], coords[levels] = [levels], _coordinates(term.labels)

    groups: dict[str, dict[str, Any]] = defaultdict(dict, posterior=posterior)
    if fit.sample_stats:
        groups["sample_stats"] = {name: stat[:, ::step] for name, stat in fit.sample_stats.items()}
    for prefix, response in responses.items():
        own = fit._of_part(prefix)
        observed, index = ~np.isnan(own.model._response), own.model._table.index
        rows = _unused(prefixed(prefix, "row"), taken)
        dims[response] = [rows]
        coords[rows] = (
            _coordinates(index[observed]) if index.is_unique else np.flatnonzero(observed)
        )
        discrete = own.model._core_family.discrete
        data = shown_responses(own.model)[observed]
        groups["observed_data"][response] = _responses(data, discrete=discrete)
        if log_likelihood:
            groups["log_likelihood"][response] = own.pointwise_log_likelihood()[..., observed]
        if posterior_predictive:
            simulated = own.predict_draws(kind="response")[..., observed]
            groups["posterior_predictive"][response] = _responses(simulated, discrete=discrete)
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, coords=coords, dims=dims)
    return arviz.from_dict(dict(groups), coords=coords, dims=dims, sample_dims=["chain", "draw"])
