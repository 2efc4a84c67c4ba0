"""Nested dissection by pymetis. As a program, it orders the graph on its standard input.

It imports nothing of Filbert's, so that the program starts at once.
"""

import io
import os
import subprocess
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

# METIS holds the GIL and cannot be stopped. From this size on it takes over a second, and so runs
# in a process that Ctrl-C can end.
_MOST_ENTRIES_IN_PROCESS = 1_000_000


def _dissect(starts: NDArray[Any], indices: NDArray[Any]) -> NDArray[np.int32]:
    import pymetis

    index_type = pymetis.zero_copy_dtype()
    graph = pymetis.CSRAdjacency(starts.astype(index_type), indices.astype(index_type))
    return np.asarray(pymetis.nested_dissection(graph)[0], dtype=np.int32)


def nested_dissection(adjacency: Any) -> NDArray[np.int32]:
    """Order the nodes of a graph, given as the core's sparse matrix."""
    starts, indices = adjacency.starts, adjacency.indices
    if not len(indices):  # METIS crashes on a graph without edges
        return np.arange(adjacency.rows, dtype=np.int32)
    if len(indices) <= _MOST_ENTRIES_IN_PROCESS:
        return _dissect(starts, indices)
    graph = io.BytesIO()
    np.savez(graph, starts=starts, indices=indices)
    order = subprocess.check_output(
        [sys.executable, "-P", __file__],
        input=graph.getvalue(),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # so that a terminal's Ctrl-C reaches it only through us
    )
    return np.frombuffer(order, np.int32)


if __name__ == "__main__":
    sys.stdout.buffer.write(_dissect(**np.load(io.BytesIO(sys.stdin.buffer.read()))).tobytes())
