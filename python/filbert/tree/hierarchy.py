"""The tree of outcomes: its labels, its shape and its levels."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert._arrays import library_of
from filbert._column import Column, as_labels
from filbert._display import Displayed, Page, counted
from filbert._labels import Codes, listing, locate, spell
from filbert._state import storable
from filbert._table import Table
from filbert.errors import InputError

Levels: TypeAlias = "Mapping[Any, Any] | pd.Series[Any] | None"
Edge = tuple[Any, Any]  # a parent, or None for a root, and a child


def _natural_key(label: Any) -> tuple[Any, ...]:
    """Put "7.2" before "7.10", and give every two distinct labels an order."""
    parts = re.split(r"([0-9]+)", str(label))
    pieces = [(len(part), part) if k % 2 else (0, part) for k, part in enumerate(parts)]
    return pieces, type(label).__name__


def _labels_of(column: Column) -> list[Any]:
    factor = column.factor()
    labels = factor.labels.tolist()
    return [labels[code] for code in factor.codes.tolist()]


def _edge_columns(pairs: Any) -> list[Column]:
    if isinstance(pairs, pd.DataFrame | Mapping) or library_of(pairs) in ("polars", "pyarrow"):
        table = Table(pairs, "The edges")
        names = ["parent", "child"] if {"parent", "child"} <= set(table.names) else table.names
        if len(names) == 2:
            return [Column.read(pairs[name], f"column {name!r}", table.index) for name in names]
    elif np.iterable(pairs):
        rows = list(pairs)
        if all(isinstance(row, tuple | list | np.ndarray) and len(row) == 2 for row in rows):
            sides = enumerate(["The edges' parent", "The edges' child"])
            return [Column.read([row[side] for row in rows], what) for side, what in sides]
    raise InputError("The edges must be (parent, child) pairs, or a table of those two columns.")


def _parents_by_label(edges: Iterable[Edge]) -> dict[Any, Any]:
    parents: dict[Any, Any] = {}
    for parent, child in edges:
        if parents.setdefault(child, parent) != parent:
            found = [each for each in (parents[child], parent) if each is not None]
            problem = "has two parents," if len(found) == 2 else "is both a root and a child of"
            raise InputError(
                f"Node {child!r} {problem} {listing(found)}. A node has one place in the tree, "
                "so give different nodes different labels."
            )
    if not parents:
        raise InputError("The tree has no nodes.")
    return {parent: None for parent in parents.values() if parent is not None} | parents


def _refuse_cycle(parents: Mapping[Any, Any], node: Any) -> None:
    seen: dict[Any, int] = {}
    while node not in seen:
        seen[node], node = len(seen), parents[node]
    raise InputError(f"The tree has a cycle through {listing(list(seen)[seen[node] :])}.")


def _depth_first(parents: Mapping[Any, Any]) -> tuple[pd.Index, Codes]:
    """Order the nodes by their labels alone, so that the order of the input cannot matter."""
    children: dict[Any, list[Any]] = {}
    for node in sorted(parents, key=_natural_key, reverse=True):
        children.setdefault(parents[node], []).append(node)
    position: dict[Any, int] = {}
    pending = children.get(None, [])
    while pending:
        node = pending.pop()
        position[node] = len(position)
        pending += children.get(node, [])
    if len(position) < len(parents):
        _refuse_cycle(parents, next(node for node in parents if node not in position))
    above = [position.get(parents[node], -1) for node in position]
    return spell(list(position)).to_flat_index(), np.array(above, dtype=np.int32)


@storable
class Tree(Displayed):
    """Outcomes and the categories above them. Several roots are allowed.

    Make one with `from_edges`, `from_paths` or `from_table`. In each, `levels` maps every node to
    the group of nodes that shares its hyperparameters; by default inner nodes are 0 and leaves 1.

    Attributes:
        nodes: Every label, depth first, with siblings in natural order.
    """

    def __init__(
        self, nodes: pd.Index, parents: Codes, level_codes: Codes, level_names: pd.Index
    ) -> None:
        self.nodes = nodes.rename("node")
        self._parents = parents  # positions in `nodes`, or -1
        self._level_codes = level_codes  # positions in `_level_names`
        self._level_names = level_names
        self._is_leaf = ~np.isin(np.arange(len(nodes)), parents)

    @classmethod
    def from_edges(cls, parent_child_pairs: Any, levels: Levels = None) -> "Tree":
        """Build a tree from (parent, child) pairs, or from a table of those two columns."""
        parents, children = map(_labels_of, _edge_columns(parent_child_pairs))
        return cls._build(zip(parents, children, strict=True), levels)

    @classmethod
    def from_paths(cls, paths: Any, sep: str = ".", levels: Levels = None) -> "Tree":
        """Build a tree from codes that spell out their ancestors: "7.4.1" is under "7.4"."""
        if not isinstance(sep, str) or not sep:
            raise InputError(f"sep must be some text, not {sep!r}.")
        codes = Column.read(paths, "paths").factor().labels.tolist()
        if numbers := [code for code in codes if not isinstance(code, str)]:
            raise InputError(
                f"paths must be text, but has {listing(numbers)}. Read the codes with dtype=str, "
                "since as numbers 7.10 and 7.1 are the same."
            )
        parents: dict[str, str | None] = {}
        for code in codes:
            while code and code not in parents:
                above = code.rpartition(sep)[0]
                parents[code], code = above or None, above
        return cls._build(((parent, node) for node, parent in parents.items()), levels)

    @classmethod
    def from_table(cls, codes: Any, columns: Sequence[str], levels: Levels = None) -> "Tree":
        """Build a tree from a table with a row for each outcome and a column for each depth.

        `columns` go from the broadest to the finest. A label that is missing, or the same as the
        one before it, is skipped, so branches may differ in depth.
        """
        table = Table(codes, "codes")
        if isinstance(columns, str) or not np.iterable(columns) or not (columns := list(columns)):
            raise InputError(f"columns must be a list of column names, not {columns!r}.")
        depths = np.full((table.rows, len(columns)), None)
        for depth, name in enumerate(columns):
            column = table.column(name, "columns")
            present = ~column.missing()
            found = _labels_of(Column(column.what, column.values[present], column.levels))
            depths[present, depth] = np.fromiter(found, dtype=object)
        lines = ([label for label in row if label is not None] for row in depths)
        edges = itertools.chain(*(itertools.pairwise([None, *line]) for line in lines))
        return cls._build((edge for edge in edges if edge[0] != edge[1]), levels)

    @classmethod
    def _build(cls, edges: Iterable[Edge], levels: Levels) -> "Tree":
        nodes, parents = _depth_first(_parents_by_label(edges))
        if levels is None:
            is_leaf = ~np.isin(np.arange(len(nodes)), parents)
            return cls(nodes, parents, is_leaf.astype(np.int32), pd.Index([0, 1]))
        if not isinstance(levels, Mapping | pd.Series):
            raise InputError("levels must map each node to its level, as a dict or a Series does.")
        keys = as_labels(list(levels.keys()), "The keys of levels")
        Column.read(keys, "levels").factor().match(nodes, "the tree")
        where = locate(nodes, keys)
        if (where < 0).any():
            raise InputError(f"levels has no level for {listing(nodes[where < 0])}.")
        level = Column.read([value for _, value in levels.items()], "levels", keys).factor()
        return cls(nodes, parents, level.codes[where], level.labels)

    @property
    def leaves(self) -> pd.Index:
        """The nodes without children."""
        return self.nodes[self._is_leaf]

    @property
    def levels(self) -> "pd.Series[Any]":
        """Each node's level."""
        return pd.Series(self._level_names[self._level_codes], self.nodes, name="level")

    @property
    def edges(self) -> pd.DataFrame:
        """A table of `parent` and `child`."""
        below = self._parents >= 0
        return pd.DataFrame(
            {"parent": self.nodes[self._parents[below]], "child": self.nodes[below]}
        )

    def _with_own_leaves(self, inner: NDArray[np.intp]) -> tuple["Tree", Codes]:
        """Give each of these nodes a first child, at the level of the first leaf below it.

        Also returns where the rows of each old node belong in the new tree.
        """
        old = np.arange(len(self.nodes))
        moved = old + np.searchsorted(inner, old)
        if not len(inner):
            return self, moved.astype(np.int32)
        labels = [f"{label} (itself)" for label in self.nodes[inner]]
        nodes = np.insert(self.nodes.to_numpy(dtype=object), inner + 1, labels)
        parents = np.where(self._parents < 0, -1, moved[self._parents])
        leaves = np.flatnonzero(self._is_leaf)
        levels = self._level_codes[leaves[np.searchsorted(leaves, inner)]]
        tree = Tree(
            as_labels(nodes, "The nodes, with a leaf for each inner node that has data,"),
            np.insert(parents, inner + 1, moved[inner]).astype(np.int32),
            np.insert(self._level_codes, inner + 1, levels),
            self._level_names,
        )
        moved[inner] += 1
        return tree, moved.astype(np.int32)

    def _arguments(self) -> dict[str, Any]:
        return {
            "nodes": self.nodes,
            "parents": self._parents,
            "level_codes": self._level_codes,
            "level_names": self._level_names,
        }

    def __len__(self) -> int:
        return len(self.nodes)

    def _page(self) -> Page:
        facts = {
            "roots": listing(self.nodes[self._parents < 0]),
            "leaves": listing(self.leaves),
            "levels": listing(self._level_names),
        }
        return Page(f"Tree of {counted(len(self), 'node')}", facts)
