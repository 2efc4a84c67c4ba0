"""Who neighbours whom."""

import itertools
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import NDArray

from filbert._arrays import library_of
from filbert._column import Column, as_labels
from filbert._labels import SHOWN, listing, locate, respelling, sorted_order, spell
from filbert._sparse import as_csr
from filbert._square import labelled_square
from filbert._state import storable
from filbert._table import Table
from filbert.errors import InputError
from filbert.graph.files import read_graph_file


@storable
class Graph:
    """An undirected graph with labelled nodes. See `read`, `from_edges` and `from_adjacency`.

    Attributes:
        nodes: The labels, as a pandas Index.
        adjacency: A sparse matrix, in that order, with a 1 for each edge in each direction.
    """

    def __init__(self, nodes: pd.Index, adjacency: Any) -> None:
        if not len(nodes):
            raise InputError("A graph needs at least one node.")
        self.nodes = nodes
        weights = as_csr(adjacency, "The adjacency matrix")
        self._refuse(weights < 0, "has a negative weight on", "Use 0 for no edge.")
        self.adjacency = (weights > 0).astype(np.float64)
        loops = scipy.sparse.diags_array(self.adjacency.diagonal())
        self._refuse(loops, "has a self-loop at", "A node must not neighbour itself.")
        self._refuse(
            self.adjacency > self.adjacency.T,
            "is not symmetric: it has no way back for",
            "Each node must be a neighbour of its neighbours.",
        )

    def _refuse(self, entries: Any, problem: str, advice: str) -> None:
        starts, ends = entries.nonzero()
        if len(starts):
            pairs = zip(
                *(self.nodes[side[:SHOWN]].tolist() for side in (starts, ends)), strict=True
            )
            raise InputError(f"The graph {problem} {listing(pairs, len(starts))}. {advice}")

    @classmethod
    def _from_arcs(cls, nodes: pd.Index, starts: NDArray[Any], ends: NDArray[Any]) -> "Graph":
        shape = (len(nodes), len(nodes))
        return cls(nodes, scipy.sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape))

    @classmethod
    def from_adjacency(cls, matrix: Any, labels: Any = None) -> "Graph":
        """Make a graph from a dense or sparse matrix, in which any positive weight is an edge.

        `labels` name its rows; by default they are a DataFrame's index, or else 0..n-1.
        """
        matrix, nodes = labelled_square(matrix, labels, "The adjacency matrix")
        return cls(nodes, matrix)

    @classmethod
    def from_edges(cls, pairs: Any, nodes: Any = None) -> "Graph":
        """Make a graph from pairs of labels, each given once or in both directions.

        Args:
            pairs: A list of pairs, or an array or table with two columns. A third, "weight",
                marks with 0 a pair that is no edge.
            nodes: All the labels, with those of nodes that have no neighbours; by default the
                labels in `pairs`, sorted.
        """
        columns = _edge_columns(pairs)
        sides = [column.factor() for column in columns[:2]]
        labels = _union(*(s.labels for s in sides)) if nodes is None else as_labels(nodes, "nodes")
        starts, ends = (side.match(labels, "nodes") for side in sides)
        weights = columns[2].numbers() if len(columns) == 3 else np.ones(len(starts))
        if (weights < 0).any():  # refused before a repeat of the edge can cancel it
            weights = np.minimum(weights, 0)
        one_way = scipy.sparse.coo_array((weights, (starts, ends)), (len(labels), len(labels)))
        return cls(labels, one_way + one_way.T)

    @classmethod
    def read(cls, path: str | os.PathLike[str], labels: Any = None) -> "Graph":
        """Read an R-INLA graph file, text or binary, or a GeoDa `.gal` file, gzipped or not.

        The nodes of the first are 1..n, even if it counts from 0, unless `labels` names them in
        that order. The ids of the second are its labels: integers if none changes by it, or text.
        """
        nodes, starts, ends = read_graph_file(path, labels)
        return cls._from_arcs(nodes, starts, ends)

    @property
    def edges(self) -> pd.DataFrame:
        """Each edge once, in the columns `a` and `b`."""
        starts, ends = scipy.sparse.triu(self.adjacency, format="csr").nonzero()
        nodes = self.nodes.to_flat_index()
        return pd.DataFrame({"a": nodes[starts], "b": nodes[ends]})

    def __len__(self) -> int:
        return len(self.nodes)

    def __eq__(self, other: object) -> bool:
        """Compare by label, whatever the order of the nodes."""
        if not isinstance(other, Graph):
            return NotImplemented
        order = locate(self.nodes, other.nodes)
        if len(self) != len(other) or (order < 0).any():
            return False
        return not (self.adjacency - other.adjacency[order][:, order]).count_nonzero()

    def __repr__(self) -> str:
        return f"<Graph of {len(self):,} nodes and {self.adjacency.nnz // 2:,} edges>"

    def _arguments(self) -> dict[str, Any]:
        return {"nodes": self.nodes, "adjacency": self.adjacency}


def _check_weight_name(names: list[Any]) -> None:
    """Keep a saved row number, followed by a pair, from being read as a pair with a weight."""
    if len(names) == 3 and str(names[2]).lower() not in ("2", "w", "weight", "weights"):
        raise InputError(
            f"pairs has the columns {listing(names)}. Keep only the two with labels, and "
            'optionally a third called "weight".'
        )


def _edge_columns(pairs: Any) -> list[Column]:
    columns: list[Any]
    if isinstance(pairs, pd.DataFrame):
        columns = [pairs.iloc[:, k] for k in range(pairs.shape[1])]
        _check_weight_name(pairs.columns.tolist())
    elif isinstance(pairs, np.ndarray) and pairs.ndim == 2:
        columns = list(pairs.T)
    elif library_of(pairs) in ("polars", "pyarrow"):
        names = Table(pairs, "pairs").names
        columns = [pairs[name] for name in names]
        _check_weight_name(names)
    else:
        try:
            rows = [() if isinstance(pair, str) else tuple(pair) for pair in pairs]
            columns = list(zip(*rows, strict=True)) if rows else [(), ()]
        except (TypeError, ValueError):
            columns = []
    if len(columns) not in (2, 3):
        raise InputError("pairs must be a list of pairs of labels, or a table with two columns.")
    places = ("first column", "second column", "weight")
    return [
        Column.read(c, f"The {place} of pairs") for c, place in zip(columns, places, strict=False)
    ]


def _union(first: pd.Index, second: pd.Index) -> pd.Index:
    others = second[locate(second, first) < 0]
    if first.dtype != second.dtype and (pair := respelling(others, first)):
        raise InputError(
            f"pairs has both {pair[0]!r} and {pair[1]!r}. Give all labels as text, or as numbers."
        )
    labels = spell(first.append(others)) if len(others) else first
    return labels[sorted_order(labels)]


def _weighs_nothing(edge: Any) -> bool:
    """`edge` is a weight, networkx's attributes, or those of several parallel edges by key."""
    if not isinstance(edge, Mapping):
        return isinstance(edge, numbers.Real) and edge == 0
    if "weight" in edge:
        return _weighs_nothing(edge["weight"])
    return bool(edge) and all(isinstance(e, Mapping) and _weighs_nothing(e) for e in edge.values())


def _joined(others: Any, weights: Any) -> list[Any]:
    """List a node's neighbours. Weight 0 is no edge: libpysal joins an island to itself so."""
    if weights is None:
        weights = others.values() if isinstance(others, Mapping) else itertools.repeat(1)
    return [
        other for other, edge in zip(others, weights, strict=False) if not _weighs_nothing(edge)
    ]


def as_graph(graph: Any) -> Graph:
    """Read a term's `graph=`: a Graph, a libpysal or networkx graph, or a dict of neighbours."""
    if isinstance(graph, Graph):
        return graph
    neighbours = getattr(graph, "adj", getattr(graph, "neighbors", graph))
    if not isinstance(neighbours, Mapping) or not all(map(np.iterable, neighbours.values())):
        raise InputError(
            f"graph must be a fb.Graph, or a libpysal or networkx graph, not "
            f"{type(graph).__name__}. Use fb.Graph.read, from_edges or from_adjacency."
        )
    nodes = as_labels(list(neighbours), "The graph's nodes")
    weights = getattr(graph, "weights", None)  # libpysal keeps them beside the neighbours
    lists = [
        _joined(others, weights[node] if isinstance(weights, Mapping) else None)
        for node, others in neighbours.items()
    ]
    others = Column.read([other for some in lists for other in some], "A list of neighbours")
    starts = np.repeat(np.arange(len(nodes)), list(map(len, lists)))
    return Graph._from_arcs(nodes, starts, others.factor().match(nodes, "the graph"))
