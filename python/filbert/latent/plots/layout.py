"""Where each prediction goes in a figure: along which columns, and in which curve or map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from filbert._display import as_text
from filbert._labels import Codes, Factor, cross, listing
from filbert._run import one_or_several
from filbert._table import Table
from filbert.errors import InputError
from filbert.latent.plots.columns import Roles
from filbert.latent.plots.scales import is_quantity
from filbert.latent.plots.series import MOST_BANDS

_MOST_LEVELS_OF_A_NUMBER = 12  # with more it is taken to be continuous
# Two areas with the same centre are no reason to give every area a map of its own.
_LEAST_GAIN_OF_LABELS = 1.2


def _of_index(index: pd.Index, level: int) -> Factor:
    """Read a part of a result's index, whose labels first appear in their proper order."""
    if isinstance(index, pd.MultiIndex):
        used, codes = np.unique(index.codes[level], return_inverse=True)
        labels = index.levels[level][used]
    else:
        codes, labels = np.arange(len(index)), index
    return Factor("by", codes.astype(np.int32), labels.rename(index.names[level] or "group"))


def _is_complete(rows: Table, name: str) -> bool:
    try:
        rows.factor(name, "The plot")
    except InputError:
        return False
    return True


class Keys:
    """The labels of what was predicted: the columns of its rows, or the parts of its groups.

    Attributes:
        names: Those that tell the predictions apart, as far as the model knows.
    """

    def __init__(self, roles: Roles, rows: Table, groups: pd.Index | None) -> None:
        self.roles, self._rows, self._known = roles, rows, {}
        self.grouped = groups is not None
        if groups is None:
            self.count = rows.rows
            wanted = dict.fromkeys([*self.roles.covariates, *self.roles.coordinates])
            # What `exclude` spared the prediction may be absent, or have gaps.
            self.names = [name for name in wanted if _is_complete(rows, name)]
        else:
            parts = (_of_index(groups, level) for level in range(groups.nlevels))
            self._known = {str(part.labels.name): part for part in parts}
            self.count, self.names = len(groups), list(self._known)

    def read(self, name: Any, argument: str = "along") -> Factor:
        """Return the label of each prediction in one column."""
        if not isinstance(name, str):
            raise InputError(f"{argument} takes the names of columns, not {name!r}.")
        if name not in self._known:
            if self.grouped:
                raise InputError(
                    f"{argument} has {name!r}, but the predictions are by {listing(self.names)}. "
                    "Add it to by=."
                )
            self._known[name] = self._rows.factor(name, argument)
        return self._known[name]

    def size(self, name: str) -> int:
        """Count a column's labels."""
        return len(self.read(name).labels)

    def is_continuous(self, name: str) -> bool:
        """Say whether a column has too many numbers to give each a curve of its own."""
        many = self.size(name) > _MOST_LEVELS_OF_A_NUMBER
        return many and is_quantity(self.read(name).labels) and not self.roles.is_label(name)

    def index(self) -> Factor:
        """Return the rows' own labels."""
        codes, labels = self._rows.index.to_flat_index().factorize()
        return Factor(
            "the index", codes.astype(np.int32), pd.Index(labels, name=self._rows.index.name)
        )


@dataclass(frozen=True)
class Layout:
    """A place for each prediction.

    Attributes:
        along: One label for a series or for polygons, and two for coordinates.
        part: The curve or the map, as a position in `titles`.
        joined: Whether nothing else changes along a curve, so that a line may join its points.
        sphere: Whether the coordinates are degrees.
    """

    along: list[Factor]
    part: Codes
    titles: list[str]
    legend: str = ""
    joined: bool = True
    sphere: bool = False


def _area_column(keys: Keys, geometry: Any, free: Sequence[str]) -> list[str]:
    """Choose the column whose labels are those of the shapes, or none for the rows' index."""
    areas = [name for name in keys.roles.areas if name in free]
    named = [name for name in free if name in getattr(geometry, "columns", ())]
    others = [
        name
        for name in sorted(free, key=keys.size, reverse=True)
        if keys.grouped
        or not (name in keys.roles.coordinates or keys.read(name).labels.dtype.kind in "fmM")
    ]
    return [*areas, *named, *others][:1]


def _series_columns(keys: Keys, free: Sequence[str]) -> list[str]:
    """Choose coordinates, or else a time, or else the number or the factor with most values."""
    varying = [name for name in free if keys.size(name) > 1] or free
    coordinates = keys.roles.coordinates
    if coordinates and all(name in varying for name in coordinates):
        return coordinates

    def claim(name: str) -> tuple[bool, bool, bool, int]:
        labels = keys.read(name).labels
        is_number = is_quantity(labels) and not keys.roles.is_label(name)
        return labels.dtype.kind == "M", name in keys.roles.times, is_number, len(labels)

    return [max(varying, key=claim)] if varying else []


def _codes(factors: Sequence[Factor], count: int) -> Codes:
    return cross(factors).codes if factors else np.zeros(count, np.int32)


def _splitting(keys: Keys, along: list[Factor], free: Sequence[str], curves: bool) -> list[str]:
    """Choose as few columns as tell apart the predictions that share a place."""
    chosen: list[str] = []

    def places(names: Sequence[str]) -> int:
        return int(_codes([*along, *map(keys.read, names)], keys.count).max()) + 1

    for name in sorted(free, key=lambda name: (name not in keys.roles.times, keys.size(name))):
        usable = keys.grouped or name in keys.roles.times or not keys.is_continuous(name)
        gain = _LEAST_GAIN_OF_LABELS if keys.roles.is_label(name) and not keys.grouped else 1
        if usable and places([*chosen, name]) > gain * places(chosen):
            chosen.append(name)
    # Rows of a few groups, each at numbers of its own, share no place but still make a curve each.
    varying = [name for name in free if keys.size(name) > 1]
    few = _codes(list(map(keys.read, varying)), keys.count).max() < MOST_BANDS < keys.count
    if few and curves:
        return chosen + [name for name in varying if name not in chosen]
    return chosen


def lay_out(keys: Keys, along: Any, split: Any, geometry: Any, inner: bool = False) -> Layout:
    """Follow `along` and `split`, and choose what they leave open.

    With `inner`, each prediction is a curve of its own, as of survival, so nothing is along.
    """
    splits = None if split is None else one_or_several(split)
    factors = [keys.read(name, "split") for name in splits or ()]
    free = [name for name in keys.names if name not in (splits or ())]
    if along is not None:
        names = one_or_several(along)
        if not 1 <= len(names) <= (2 if geometry is None else 1):
            raise InputError(
                f"along must be one column, or two coordinates without geometry, not {along!r}."
            )
    elif geometry is not None:
        names = _area_column(keys, geometry, free)
    else:
        names = [] if inner else _series_columns(keys, free)
    places = [keys.read(name) for name in names]
    if not places and (geometry is not None or not inner):
        if keys.grouped:
            raise InputError("split takes every column of by, which leaves none to draw along.")
        places = [keys.index()]
    free = [name for name in free if name not in names]
    # A covariate that goes with time, such as a season, leaves a series a series.
    in_time = any(
        name in keys.roles.times or keys.read(name).labels.dtype.kind == "M" for name in names
    )
    if splits is None:
        curves = (
            geometry is None and len(names) == 1 and keys.is_continuous(names[0]) and not in_time
        )
        splits = _splitting(keys, places, free, curves)
        factors = [keys.read(name) for name in splits]

    part = _codes(factors, keys.count)
    titles = [as_text(label) for label in cross(factors).labels] if factors else [""]
    sizes = [] if keys.grouped else [n for n in keys.roles.sizes if n not in names]
    steady = all(
        _codes([*factors, keys.read(name)], keys.count).max() == part.max()
        for name in [*free, *sizes]
    )
    sphere = keys.roles.sphere and names == keys.roles.coordinates
    if len(names) == 1 and geometry is None:
        labels = places[0].labels
        if keys.roles.is_label(names[0]) or labels.isin([0, 1]).all():  # no number lies between
            places = [replace(places[0], labels=labels.map(as_text))]
    joined = bool(names) and (in_time or steady)
    return Layout(places, part, titles, ", ".join(splits), joined, sphere)
