"""Effects of areas that are joined by a graph."""

from dataclasses import dataclass
from typing import Any

from filbert import _core
from filbert._run import running
from filbert._sparse import ORDERING, from_scipy
from filbert._state import storable
from filbert._table import Source
from filbert.graph import Graph, as_graph
from filbert.latent.terms.sources import Reader, private
from filbert.latent.terms.term import Built, Structure, Term, fixed_levels, make_term


@storable
@dataclass(frozen=True, eq=False)
class Areas(Structure):
    """An effect for each node of a graph, with or without data."""

    kind: str
    area: Source
    graph: Graph

    def sources(self) -> list[Source]:
        return [self.area]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        advice = "Add them to the graph; an area without neighbours is declared through nodes=."
        labels, design, new_rows = fixed_levels(
            reader, self.area, self.graph.nodes, "the graph", advice
        )
        adjacency = from_scipy(self.graph.adjacency)
        if self.kind == "leroux":
            term = _core.leroux(adjacency, ORDERING)
        else:
            with running(seed=0, threads=None, progress=False) as run:
                term = (_core.icar if self.kind == "icar" else _core.bym2)(adjacency, ORDERING, run)
        return Built(term, labels, new_rows, self), design


def _on_graph(
    kind: str,
    g: Source,
    graph: Any,
    name: str | None,
    by: Source,
    replicate: Source,
    on: str | None,
) -> Term:
    g = private(g, "g")
    return make_term(Areas(kind, g, as_graph(graph)), g, name, by, replicate, on)


def icar(
    g: Source,
    graph: Any,
    *,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """An intrinsic autoregression on a graph, with the parameter `sd`.

    In each connected component the effects sum to zero, and the geometric mean of their variances
    is `sd`². A lone node is Normal(0, `sd`).

    Args:
        g: A column or array of labels of the graph's nodes.
        graph: A `Graph`, or a libpysal or networkx graph.
        name, by, replicate, on: As for `iid`.
    """
    return _on_graph("icar", g, graph, name, by, replicate, on)


def bym2(
    g: Source,
    graph: Any,
    *,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """`sd * (sqrt(1 - mix) * v + sqrt(mix) * u)`, for independent `v` and a unit `icar` `u`.

    The arguments are those of `icar`.
    """
    return _on_graph("bym2", g, graph, name, by, replicate, on)


def leroux(
    g: Source,
    graph: Any,
    *,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """Effects with the precision `((1 - mix) I + mix R) / sd²`, for the graph's Laplacian `R`.

    The arguments are those of `icar`.
    """
    return _on_graph("leroux", g, graph, name, by, replicate, on)
