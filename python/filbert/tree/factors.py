"""A factor as indicators of its levels, coded and named as a formula does."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from filbert._column import Column, Floats
from filbert._labels import Factor, listing, locate, sorted_order
from filbert.errors import InputError

# As many as a tree model takes columns. It is checked before their indicators are made.
MOST_LEVELS = 1000


class Levels(NamedTuple):
    """A factor's labels. The first is the reference, and has no indicator."""

    name: Any
    labels: pd.Index

    def indicators(self, factor: Factor) -> dict[Any, Floats]:
        """Return a column for each level but the first."""
        codes = factor.match(self.labels, f"the model's {self.name!r}")
        return {
            f"{self.name}[T.{label}]": (codes == code).astype(np.float64)
            for code, label in enumerate(self.labels.tolist())
            if code > 0
        }


def find_levels(name: Any, *columns: Column) -> Levels | None:
    """Return the levels that occur in any of the columns, or None if they hold numbers."""
    first = next((column for column in columns if column.levels is not None), None)
    if first is None or first.levels is None:
        return None
    if first.levels.dtype.kind in "mM":
        raise InputError(
            f"{first.what} holds times. Convert it to numbers, or to text for a factor."
        )
    if first.levels.inferred_type in ("mixed", "mixed-integer"):
        raise InputError(
            f"{first.what} mixes text with other values ({listing(first.levels)}). Convert it to "
            "numbers, or to text for a factor."
        )
    labels, *others = (column.factor().labels for column in columns)
    for other in others:
        labels = labels.append(other[locate(other, labels) < 0])
    # A category keeps its own order, whichever of the columns has each level.
    places = locate(labels, first.levels)
    labels = labels[np.argsort(places) if (places >= 0).all() else sorted_order(labels)]
    if not 2 <= len(labels) <= MOST_LEVELS:
        raise InputError(
            f"{first.what} is a factor, which needs from 2 to {MOST_LEVELS:,} levels, but has "
            f"{len(labels):,}: {listing(labels)}. Leave it out, or convert it to numbers."
        )
    return Levels(name, labels)
