"""The names of a tree model's parts, which a model and its fits share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert._column import Floats
from filbert._display import counted
from filbert._labels import Codes, listing
from filbert._state import storable
from filbert.tree.hierarchy import Tree


@storable
@dataclass(frozen=True)
class Layout:
    """All that is known of a model without its rows."""

    tree: Tree  # with a leaf of its own for each inner node that has data
    outcomes: pd.Index  # by leaf; such a leaf goes by its parent's label
    exposures: list[Any]
    covariates: list[Any]
    scale: Floats  # by column: what standardising divides it by
    set_counts: NDArray[np.int64]  # the cases at or below each node
    unit: str  # what those are called: "matched pair"
    notes: list[str]
    factors: dict[Any, pd.Index]  # the levels of the given columns that became indicators
    adds_intercept: bool  # whether the last covariate is an intercept that the user did not give

    @property
    def outcome_nodes(self) -> Codes:
        """Each outcome's position among the nodes."""
        return np.flatnonzero(self.tree._is_leaf).astype(np.int32)

    @property
    def given_covariates(self) -> list[Any]:
        """The covariates without an added intercept."""
        return self.covariates[:-1] if self.adds_intercept else self.covariates

    def facts(self) -> dict[str, object]:
        """Describe the model in a few lines."""
        sets = int(self.set_counts[self.tree._parents < 0].sum())
        return {
            "data": counted(sets, self.unit),
            "tree": f"{counted(len(self.outcomes), 'outcome')}, {counted(len(self.tree), 'node')}",
            "exposures": listing(self.exposures),
            "covariates": listing(self.covariates) or "none",
        }
