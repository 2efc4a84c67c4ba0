"""The groups that cross-validation leaves out, as codes for the core."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._labels import Codes, listing
from filbert.errors import InputError
from filbert.latent.prediction import read_groups

if TYPE_CHECKING:
    from filbert.latent.fittable import Fittable


def group_codes(model: "Fittable[Any]", groups: Any) -> tuple[Codes, pd.Index]:
    """Return the group of each of the core's rows, or -1 if it always stays, and their labels."""
    parts = model._parts
    if "" in parts:
        groups = {"": groups}
    elif not isinstance(groups, Mapping):
        listed = isinstance(groups, list | tuple) and all(isinstance(name, str) for name in groups)
        groups = dict.fromkeys(parts, groups) if listed or isinstance(groups, str) else {}
    if not groups or not groups.keys() <= parts.keys():
        raise InputError(
            "For a joint fit, groups must be a column of every part, or a dict by part: "
            f"{listing(parts)}."
        )
    factors = {name: read_groups(parts[name]._table, own, "groups") for name, own in groups.items()}
    first, *others = (factor.labels for factor in factors.values())
    labels = first.append(others).unique() if others else first
    codes = np.full(len(model._core_model.response), -1, np.int32)
    for name, factor in factors.items():
        codes[parts[name]._own_rows] = labels.get_indexer(factor.labels)[factor.codes]
    counted = codes[~np.isnan(model._core_model.response)]
    if len(np.unique(counted)) < 2:
        raise InputError("groups puts every row in one group, so none is left to predict it from.")
    # A category may have more labels than the table has rows.
    present = np.unique(codes[codes >= 0])
    return np.where(codes < 0, -1, np.searchsorted(present, codes)).astype(np.int32), labels[
        present
    ]
