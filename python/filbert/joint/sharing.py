"""Terms that several predictors share, bound to the levels of all their users."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column
from filbert._labels import listing
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.latent.terms.base import BoundTerm, TermSpec
from filbert.latent.terms.field import Field
from filbert.latent.terms.term import Term


@dataclass
class User:
    """One part's term. `designs` is its predictor's list, in which its own is at `position`."""

    name: str
    table: Table
    spec: TermSpec
    terms: list[BoundTerm]
    designs: list[_core.SparseMatrix]
    position: int

    @property
    def bound(self) -> BoundTerm:
        """The term, with the levels that it has met so far."""
        return self.terms[self.position]

    def level_columns(self) -> list[str]:
        """Name the columns that say where each row is, which `by=` does not."""
        spec = replace(self.spec, by=None) if isinstance(self.spec, Term) else self.spec
        return self._named([source for source, _ in spec.sources(self.table)])

    def columns(self) -> list[str]:
        """Name all the columns that it reads."""
        return self._named([source for source, _ in self.spec.sources(self.table)])

    def _named(self, sources: list[Source]) -> list[str]:
        if not all(isinstance(source, str) for source in sources):
            raise InputError(
                f"The shared term {self.name!r} must name columns, and take no arrays."
            )
        return sources


def owners_of(share: Mapping[str, str], terms: Sequence[str]) -> dict[str, list[str]]:
    """Return the terms that keep their effects, each with those that use them."""
    users = defaultdict(list)
    for user, target in share.items():
        if unknown := [name for name in (user, target) if name not in terms]:
            known = ", ".join(map(repr, terms)) or "none"
            raise InputError(
                f"share has {user!r}: {target!r}, but {listing(unknown)} is not a term of any "
                f"part. The terms are: {known}."
            )
        chain = [user, target]
        while chain[-1] in share and chain[-1] not in chain[:-1]:
            chain.append(share[chain[-1]])
        if chain[-1] in share:
            raise InputError(
                f"The shares run in a circle: {' uses '.join(map(repr, chain))}. One of these "
                "terms must keep its effects."
            )
        users[chain[-1]].append(user)
    return dict(users)


def _values(column: Column) -> "pd.Series[Any]":
    if column.levels is None:
        return pd.Series(column.values)
    if column.ordered:
        return pd.Series(pd.Categorical.from_codes(column.values, column.levels, ordered=True))
    return pd.Series(column.levels[column.values])


def _holds_numbers(column: Column) -> bool:
    return column.levels is None or column.levels.dtype.kind in "iubf" or column.huge


def _joined(users: Sequence[User], columns: Sequence[Column]) -> "pd.Series[Any]":
    for user, column in zip(users, columns, strict=True):
        if _holds_numbers(column) != _holds_numbers(columns[0]):
            raise InputError(
                f"{user.name!r} cannot share {users[0].name!r}: its labels, such as "
                f"{listing(_values(column)[:2])}, would never meet "
                f"{listing(_values(columns[0])[:2])}. Give both one spelling."
            )
    return pd.concat([_values(column) for column in columns], ignore_index=True)


def _all_rows(user: User, joined: Sequence["pd.Series[Any]"]) -> Table:
    """Return the rows of all users, under the names of this one's columns."""
    rows = np.resize(np.arange(user.table.rows), len(joined[0]) if joined else user.table.rows)
    own = {name: _values(user.table.column(name, "by")).array[rows] for name in user.columns()}
    return Table(own | dict(zip(user.level_columns(), joined, strict=True)))


def _on_mesh_of(owner: BoundTerm, spec: TermSpec) -> TermSpec:
    if isinstance(spec, Term) and isinstance(spec.structure, Field):
        return replace(spec, structure=replace(spec.structure, mesh=owner.mesh))
    return spec


def _refuse(user: User, owner: User, reason: str) -> InputError:
    return InputError(f"{user.name!r} cannot share {owner.name!r}: {reason}.")


def share_levels(users: Sequence[User]) -> None:
    """Bind each user's term again, on the levels of all. The first has the effects."""
    owner, names = users[0], [user.level_columns() for user in users]
    for user, own in zip(users, names, strict=True):
        if user.bound.kind != owner.bound.kind:
            raise _refuse(user, owner, f"one is {user.bound.kind}, the other {owner.bound.kind}")
        if len(own) != len(names[0]):
            raise _refuse(user, owner, f"one reads {listing(own)}, the other {listing(names[0])}")
    joined = [
        _joined(
            users,
            [user.table.column(name, user.name) for user, name in zip(users, alike, strict=True)],
        )
        for alike in zip(*names, strict=True)
    ]
    for user in users:
        spec = user.spec if user is owner else _on_mesh_of(owner.bound, user.spec)
        user.terms[user.position] = bound = spec.bind(_all_rows(user, joined))[0]
        if not _levels(bound).equals(_levels(owner.bound)):
            raise _refuse(user, owner, "their graphs, knots or other arguments differ")
        user.designs[user.position] = bound.new_design(user.table)[0]


def _levels(term: BoundTerm) -> pd.Index:
    """The last part of a bar's labels names its covariate, which each user has its own name for."""
    labels = term.labels
    return (
        labels.droplevel(-1)
        if term.kind == "slopes" and isinstance(labels, pd.MultiIndex)
        else labels
    )
