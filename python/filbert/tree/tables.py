"""The core's effects as labelled tables, and groups as lists of subtrees."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert._column import Floats
from filbert._labels import listing
from filbert.errors import InputError
from filbert.tree.checks import number_between
from filbert.tree.layout import Layout


@dataclass(frozen=True)
class Estimates:
    """Means and variances with a row for each outcome or group, and a column for each name."""

    names: list[Any]
    mean: Floats
    variance: Floats

    def table(self, rows: pd.Index, level: float) -> pd.DataFrame:
        """Return `mean`, `sd`, `lower` and `upper` by (row, column)."""
        level = number_between(level, "level", 1e-9, 1 - 1e-9)
        mean, sd = self.mean.ravel(), np.sqrt(np.maximum(self.variance, 0)).ravel()
        margin = NormalDist().inv_cdf((1 + level) / 2) * sd
        columns = pd.Index(self.names, tupleize_cols=False, name="column")
        return pd.DataFrame(
            {"mean": mean, "sd": sd, "lower": mean - margin, "upper": mean + margin},
            pd.MultiIndex.from_product([rows, columns]),
        )


def by_exposure(values: Any, argument: str, exposures: list[Any], default: float) -> Floats:
    """Read a mapping from some of the exposures to numbers."""
    if not isinstance(values, Mapping):
        raise InputError(f"{argument} must map exposures to numbers, not be {values!r}.")
    if unknown := [name for name in values if name not in exposures]:
        raise InputError(
            f"{argument} has {listing(unknown)}, but the exposures are {listing(exposures)}."
        )
    given = (values.get(name, default) for name in exposures)
    return np.array(
        [number_between(each, f"A value of {argument}", -1e100, 1e100) for each in given]
    )


def _contrast_name(weights: Mapping[Any, float]) -> str:
    terms = (f"{name}" if weight == 1 else f"{weight:g} {name}" for name, weight in weights.items())
    return " + ".join(terms).replace("+ -1 ", "- ").replace("+ -", "- ")


def exposure_estimates(
    effects: Mapping[str, Floats], rows: Any, exposures: list[Any], contrast: Any
) -> Estimates:
    """Pick rows of the core's exposure effects, or of one contrast, or of several by name."""
    k = len(exposures)
    mean = effects["exposure_mean"].reshape(-1, k)[rows]
    covariance = effects["exposure_cov"].reshape(-1, k, k)[rows]
    if contrast is None:
        return Estimates(exposures, mean, np.einsum("naa->na", covariance))
    if not isinstance(contrast, Mapping) or not contrast:
        raise InputError(f"contrast must map exposures to weights, not be {contrast!r}.")
    named = all(isinstance(each, Mapping) for each in contrast.values())
    parts = contrast.values() if named else [contrast]
    weights = np.array([by_exposure(part, "contrast", exposures, 0) for part in parts])
    return Estimates(
        list(contrast) if named else [_contrast_name(contrast)],
        mean @ weights.T,
        np.einsum("ca,nab,cb->nc", weights, covariance, weights),
    )


def subtree_groups(layout: Layout, group: NDArray[Any]) -> NDArray[Any]:
    """Return, by node, the group of all the outcomes below it, or -1 if they have several."""
    parents = layout.tree._parents.tolist()
    whole: list[Any] = [None if each < 0 else each for each in group.tolist()]
    for node in reversed(range(len(parents))):
        if (parent := parents[node]) >= 0:
            whole[parent] = whole[node] if whole[parent] in (None, whole[node]) else -1
    return np.array(whole)


def group_subtrees(layout: Layout, group: NDArray[Any]) -> list[list[Any]]:
    """Return, for each group, the fewest subtrees that make it up."""
    whole, parents = subtree_groups(layout, group), layout.tree._parents
    largest = (whole >= 0) & ((parents < 0) | (whole[parents] < 0))
    subtrees: list[list[Any]] = [[] for _ in range(group.max() + 1)]
    for label, owner in zip(layout.tree.nodes[largest], whole[largest], strict=True):
        subtrees[owner].append(label)
    return subtrees
