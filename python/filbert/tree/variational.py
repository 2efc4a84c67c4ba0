"""The variational state, between the user and the core."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from filbert._column import Floats, as_labels
from filbert._labels import listing, locate
from filbert.errors import InputError
from filbert.tree.layout import Layout

Arrays = dict[str, Floats]

_BY_LEVEL = ("a", "b", "tau", "omega")


@dataclass
class Variational:
    """The published variational distribution, for the columns after standardising.

    With p nodes, K exposures and m covariates, the arrays follow the order of `nodes`, or of
    `levels` for the last four.
    """

    nodes: pd.Index
    levels: pd.Index
    inclusion: Floats  # (p,)
    slab_mean: Floats  # (p, K)
    slab_cov: Floats  # (p, K, K)
    spike_var: Floats  # (p,)
    covariate_mean: Floats  # (p, m)
    covariate_cov: Floats  # (p, m, m)
    a: Floats
    b: Floats
    tau: Floats
    omega: Floats


class Update(NamedTuple):
    """What `TreeModel.update` gives. `eta` and `g_eta` have an element for each difference."""

    elbo: float
    eta: Floats
    g_eta: Floats
    tau: Floats
    omega: Floats


def _shapes(layout: Layout) -> dict[str, tuple[int, ...]]:
    p, k, m = len(layout.tree), len(layout.exposures), len(layout.covariates)
    return {
        "inclusion": (p,),
        "slab_mean": (p, k),
        "slab_cov": (p, k, k),
        "spike_var": (p,),
        "covariate_mean": (p, m),
        "covariate_cov": (p, m, m),
        **dict.fromkeys(_BY_LEVEL, (len(layout.tree._level_names),)),
    }


def label_state(arrays: Arrays, layout: Layout) -> Variational:
    """Shape a copy of the core's flat arrays."""
    shaped = {name: arrays[name].reshape(shape).copy() for name, shape in _shapes(layout).items()}
    return Variational(layout.tree.nodes, layout.tree._level_names, **shaped)


def read_state(state: Any, layout: Layout, argument: str) -> Arrays:
    """Read anything with the fields of a Variational, by label. It may be without covariates."""

    def field(name: str) -> Any:
        found = state.get(name) if isinstance(state, Mapping) else getattr(state, name, None)
        if found is None:
            raise InputError(f"{argument} has no `{name}`; it needs those of `fit.variational`.")
        return found

    nodes = as_labels(field("nodes"), f"The nodes of {argument}")
    order = locate(layout.tree.nodes, nodes)
    if (order < 0).any() or len(nodes) != len(order):
        differing = [*layout.tree.nodes[order < 0], *nodes.delete(order[order >= 0])]
        raise InputError(f"{argument} is for another tree: only one has {listing(differing)}.")
    arrays: Arrays = {}
    for name, shape in _shapes(layout).items():
        given = field(name)
        try:
            values = np.asarray(given, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"`{name}` of {argument} must be an array of numbers.") from None
        # A model without covariates has none, or else only its intercept.
        fewer = values.size == len(order) * layout.adds_intercept and values.shape != shape
        if name.startswith("covariate") and (fewer or values.size == 0):
            arrays[name] = np.empty(0)
        elif values.shape == shape:
            arrays[name] = values if name in _BY_LEVEL else values[order]
        else:
            raise InputError(f"`{name}` of {argument} has the shape {values.shape}, not {shape}.")
    return arrays


def rescale_state(arrays: Arrays, source: Layout, target: Layout) -> Arrays:
    """Express one model's state for the standardised columns of another."""
    k = len(target.exposures)
    result = dict(arrays)
    for kind, part in (("slab", np.s_[:k]), ("covariate", np.s_[k:])):
        if arrays[f"{kind}_mean"].size:
            ratio = target.scale[part] / source.scale[part]
            result[f"{kind}_mean"] = arrays[f"{kind}_mean"] * ratio
            result[f"{kind}_cov"] = arrays[f"{kind}_cov"] * np.outer(ratio, ratio)
    return result
