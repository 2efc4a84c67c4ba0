"""The variables of an AnnData as responses. It is known by its class, and is never imported."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from filbert._column import Floats
from filbert._labels import listing
from filbert._table import Table
from filbert.batch.rows import Positions
from filbert.batch.transposed import Transposed, in_memory
from filbert.errors import InputError


def is_anndata(values: object) -> bool:
    """Tell an AnnData, or an object of a class that derives from it."""
    return any(
        kind.__name__ == "AnnData" and kind.__module__.partition(".")[0] == "anndata"
        for kind in type(values).__mro__
    )


def _matched_rows(cells: pd.Index, table: Table, what: str) -> Positions:
    """Find each of the table's rows among the observations, whose names are always text."""
    if table._own_index is None:
        table.check_rows(None, len(cells), what)
        return np.arange(len(cells))
    wanted = table._own_index.to_flat_index().map(str)
    if wanted.equals(cells):
        return np.arange(len(cells))
    if not cells.is_unique:
        raise InputError(
            f"The obs_names of {what} repeat {listing(cells[cells.duplicated()].unique())}, so "
            f"they cannot be matched to {table.what}. Call obs_names_make_unique() first."
        )
    rows = cells.get_indexer(wanted)
    if (rows < 0).any():
        raise InputError(
            f"The index of {table.what} has {listing(table._own_index[rows < 0])}, which the "
            f"obs_names of {what} ({listing(cells)}) do not. Build the model on its .obs, or on "
            "some rows of that."
        )
    return rows


def _stored(data: Any, layer: str | None, what: str) -> Any:
    if layer is not None and (not isinstance(layer, str) or layer not in data.layers):
        known = listing(data.layers) or "none"
        raise InputError(f"{what} has no layer {layer!r}. Its layers are: {known}.")
    matrix = data.X if layer is None else data.layers[layer]
    if matrix is None:
        raise InputError(f"{what} has no X. Choose one of its layers with layer=.")
    matrix = matrix.to_numpy() if isinstance(matrix, pd.DataFrame) else matrix
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{what} must hold real numbers, not {matrix.dtype}.")
    return matrix


class Variables:
    """The matrix of an AnnData, with the rows of a table. `self[:, positions]` is dense."""

    def __init__(self, data: Any, layer: str | None, table: Table, what: str) -> None:
        self.names: list[Any] = data.var_names.tolist()
        self._rows = _matched_rows(data.obs_names, table, what)
        self._columns = np.arange(data.n_vars)
        self.shape = len(self._rows), len(self._columns)
        # A view would copy all that it selects, even from a file, so its parent is read instead.
        if data.is_view and hasattr(data, "_adata_ref"):
            parent = data._adata_ref
            self._rows = np.arange(parent.n_obs)[data._oidx].ravel()[self._rows]
            self._columns = np.arange(parent.n_vars)[data._vidx].ravel()
            data = parent
        self._matrix = _stored(data, layer, what)
        self._transposed: Transposed | None = None

    def __getitem__(self, key: tuple[slice, Any]) -> Floats:
        positions, matrix = np.asarray(key[1]), self._matrix
        if isinstance(matrix, np.ndarray):
            return np.asarray(matrix[np.ix_(self._rows, self._columns[positions])], np.float64)
        if getattr(matrix, "format", None) == "csc":
            distinct, places = np.unique(self._columns[positions], return_inverse=True)
            part = sp.csr_array(in_memory(matrix[:, distinct]))
            return np.asarray(part[self._rows].toarray()[:, places], np.float64)
        if self._transposed is None:
            self._transposed = Transposed(matrix, self._rows, self._columns)
        return self._transposed.read(positions).T
