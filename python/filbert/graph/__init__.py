"""Graphs of neighbouring areas."""

from filbert.graph.graph import Graph, as_graph

__all__ = ["Graph", "as_graph"]
