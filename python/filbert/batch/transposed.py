"""Columns of a matrix that is stored by rows, or in chunks.

To take each few columns straight from it would read all of it every time. So it is read once, in
tiles, and its nonzeros go to a temporary file, sorted within each tile by panels of columns.
"""

import itertools
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from filbert._column import Floats
from filbert.batch.rows import Positions

_TILE_VALUES = 2**19
_PANEL_VALUES = 2**21
_BYTES_IN_MEMORY = 2**23  # a smaller file never reaches the disk


def in_memory(part: Any) -> Any:
    """Return a part of a matrix, which Dask has so far only planned to read."""
    return part.compute() if hasattr(part, "compute") else part


def _tiles(matrix: Any) -> Iterator[tuple[int, int, Any]]:
    """Yield the first row and column of each tile, and the tile. No stored chunk is in two."""
    rows, columns = matrix.shape
    if getattr(matrix, "format", None) == "csr":
        starts = np.asarray(matrix.group["indptr"] if hasattr(matrix, "group") else matrix.indptr)
        edges = np.searchsorted(starts, np.arange(0, starts[-1], _TILE_VALUES))
        for first, end in itertools.pairwise(np.unique([*edges, rows]).tolist()):
            yield first, 0, matrix[first:end]
        return
    high, wide = getattr(matrix, "chunksize", None) or getattr(matrix, "chunks", None) or (1, 1)
    width = min(columns, wide * max(1, _TILE_VALUES // (high * wide)))
    height = high * max(1, _TILE_VALUES // (high * width))
    for top, left in itertools.product(range(0, rows, height), range(0, columns, width)):
        yield top, left, in_memory(matrix[top : top + height, left : left + width])


class Transposed:
    """Some rows and columns of a matrix, either of which may repeat or come in any order."""

    def __init__(self, matrix: Any, rows: Positions, columns: Positions) -> None:
        distinct_rows, self._row_places = np.unique(rows, return_inverse=True)
        # Columns are numbered in the order in which they will be asked for.
        self._column_places, distinct_columns = pd.factorize(columns)
        self._height = len(distinct_rows)
        self._width = min(len(distinct_columns), max(1, _PANEL_VALUES // self._height))
        self._entry = np.dtype([("place", np.int32), ("value", matrix.dtype)])
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._held: tuple[int, Floats] = -1, np.empty(0)

        new_row, new_column = (np.full(size, -1) for size in matrix.shape)
        new_row[distinct_rows] = np.arange(self._height)
        new_column[distinct_columns] = np.arange(len(distinct_columns))
        panels = np.arange(-(-len(distinct_columns) // self._width) + 1)
        self._starts = []  # for each tile, where each panel's entries are in the file
        for top, left, tile in _tiles(matrix):
            found = sp.coo_array(tile.astype(np.float32) if tile.dtype == np.float16 else tile)
            row, column = new_row[top:][found.row], new_column[left:][found.col]
            wanted = np.flatnonzero((row >= 0) & (column >= 0))
            wanted = wanted[np.argsort(column[wanted], kind="stable")]
            panel, within = np.divmod(column[wanted], self._width)
            entries = np.empty(len(wanted), self._entry)
            entries["place"] = within * self._height + row[wanted]
            entries["value"] = found.data[wanted]
            self._starts.append(
                self._file.tell() + self._entry.itemsize * np.searchsorted(panel, panels)
            )
            self._file.write(entries.tobytes())

    def _panel(self, panel: int) -> Floats:
        if self._held[0] != panel:
            values = np.zeros(self._width * self._height)
            for start, end in (starts[panel : panel + 2].tolist() for starts in self._starts):
                self._file.seek(start)
                entries = np.frombuffer(self._file.read(end - start), self._entry)
                np.add.at(values, entries["place"], entries["value"].astype(np.float64))
            self._held = panel, values.reshape(self._width, self._height)
        return self._held[1]

    def read(self, positions: Positions) -> Floats:
        """Return some of the columns, as rows."""
        panels, within = np.divmod(self._column_places[positions], self._width)
        block = np.empty((len(positions), self._height))
        for panel in np.unique(panels).tolist():
            block[panels == panel] = self._panel(panel)[within[panels == panel]]
        return block[:, self._row_places]
