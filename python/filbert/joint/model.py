"""A model of several responses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats
from filbert._display import Page
from filbert._labels import listing
from filbert._run import interruptible
from filbert._sparse import ORDERING
from filbert._state import from_plain, storable, to_plain
from filbert.batch.latent import Block
from filbert.errors import InputError
from filbert.joint.fit import JointFit
from filbert.joint.independent import IndependentFits, linked_sets, part_of
from filbert.joint.sharing import User, owners_of, share_levels
from filbert.latent.censoring import Bounds
from filbert.latent.describe import model_page
from filbert.latent.fit import Fit
from filbert.latent.fittable import Fittable, core_priors
from filbert.latent.marginal import Marginals
from filbert.latent.model import Model
from filbert.latent.recipe import Recipe, read_priors
from filbert.priors import PriorLike


@storable
@dataclass(frozen=True)
class JointRecipe:
    """The arguments of a joint model."""

    parts: dict[str, Recipe]
    share: dict[str, str]
    priors: dict[str, PriorLike]


class PartModel(Model):
    """One part of a joint model, under its own names. Its design is the whole one."""

    def __init__(self, joint: "Joint", name: str, position: int, recipe: Recipe) -> None:
        self._joint, self._name, self._part = joint, name, position
        response = self._read(recipe, recipe.predictors())
        if response is None:
            raise InputError(
                f"The part {name!r} has no response, so it cannot join the others. Give its "
                'formula a left side, as in "y ~ x".'
            )
        self._values = self._response_values(response, has_trials=len(self._trials) > 0)
        self._designs = [predictor.train(recipe.table) for predictor in self._formulas]
        self._take_up(self._formulas)

    def _users(self) -> dict[str, User]:
        """Return its terms by their full names."""
        found = {}
        for predictor in self._predictors:
            designs = next(
                designs
                for formula, designs in zip(self._formulas, self._designs, strict=True)
                if formula.terms is predictor.terms
            )
            for position, (name, _) in enumerate(predictor.named_terms()):
                full, spec = self._full_name(name), predictor.specs[position]
                found[full] = User(full, self._table, spec, predictor.terms, designs, position)
        return found

    def _specify_beside(self, share: Mapping[str, str]) -> _core.ModelSpec:
        """Hand it to the core, without the priors of terms that now use another's effects."""
        gone = tuple(f"{name}." for name in share)
        given = self._recipe.priors.items()
        priors = {key: prior for key, prior in given if not self._full_name(key).startswith(gone)}
        self._recipe = replace(self._recipe, priors=priors)
        return self._specify(self._formulas, self._designs)

    @property
    def _core_model(self) -> _core.Model:
        return self._joint._core_model

    @property
    def _response(self) -> Floats:
        return self._core_model.response[self._own_rows]

    @property
    def _own_rows(self) -> slice:
        sizes = np.cumsum([0, *(part._table.rows for part in self._joint._parts.values())])
        return slice(int(sizes[self._part]), int(sizes[self._part + 1]))

    @property
    def priors(self) -> dict[str, PriorLike]:
        """Those of the joint model that belong to this part."""
        prefix, given = self._full_name(""), self._joint.priors.items()
        return {key.removeprefix(prefix): prior for key, prior in given if key.startswith(prefix)}

    def _as_fit(self, *arguments: Any) -> Fit:
        return self._joint._as_fit(*arguments)[self._name]

    def _own_names(self, names: Sequence[str]) -> dict[str, int]:
        prefix = self._full_name("")
        return {n.removeprefix(prefix): k for k, n in enumerate(names) if n.startswith(prefix)}

    def _is_sharing(self, term: str) -> bool:
        return self._full_name(term) in self._joint.share

    def _full_name(self, name: str) -> str:
        return f"{self._name}.{name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _part_of, (self._joint, self._name)


def _part_of(joint: "Joint", name: str) -> Model:
    return joint._parts[name]


def _read_parts(parts: Any) -> dict[str, Recipe]:
    if not isinstance(parts, Mapping) or not parts:
        raise InputError('Joint takes a dict of models by name, such as {"a": first, "b": second}.')
    for name, part in parts.items():
        if not isinstance(name, str) or not name or "." in name:
            others = listing([other for other in parts if other != name]) or "another part"
            raise InputError(
                f"A part's name must be text without a dot, unlike {name!r}. It is the prefix of "
                f"the part's own names, which could then clash with those of {others}."
            )
        if not isinstance(part, Model):
            raise InputError(f"The part {name!r} must be an fb.Model, not a {type(part).__name__}.")
    return {name: part._recipe for name, part in parts.items()}


def _read_share(share: Any) -> dict[str, str]:
    share = {} if share is None else share
    if not isinstance(share, Mapping) or not all(
        isinstance(n, str) for n in (*share, *share.values())
    ):
        raise InputError(
            f'share must map terms to terms, as in {{"b.site": "a.site"}}, not {share!r}.'
        )
    return dict(share)


class Joint(Fittable[JointFit]):
    """Several models fitted as one, so that they can share effects. It is immutable.

    Args:
        parts: Models by name, each with its own table, family and priors. That name becomes the
            prefix of its coefficients, terms and parameters.
        share: Maps a term to the one whose effects it uses, times the parameter `<term>.loading`.
            Their levels meet by label, and the shared term covers those of all its users.
        priors: By full name. They override those of the parts, and may tie across them.

    Raises:
        InputError: The message names the parts or terms that do not go together.
    """

    def __init__(
        self,
        parts: Mapping[str, Model],
        share: Mapping[str, str] | None = None,
        priors: Mapping[str, PriorLike] | None = None,
    ) -> None:
        self._build(JointRecipe(_read_parts(parts), _read_share(share), read_priors(priors)))

    @classmethod
    def _from_recipe(cls, recipe: JointRecipe) -> "Joint":
        joint = cls.__new__(cls)
        joint._build(recipe)
        return joint

    @interruptible
    def _build(self, recipe: JointRecipe) -> None:
        self._recipe = recipe
        self._views = parts = {
            name: PartModel(self, name, position, own)
            for position, (name, own) in enumerate(recipe.parts.items())
        }
        users = {name: user for part in parts.values() for name, user in part._users().items()}
        for owner, others in owners_of(recipe.share, list(users)).items():
            share_levels([users[name] for name in (owner, *others)])
        specs = [(name, part._specify_beside(recipe.share)) for name, part in parts.items()]
        spec = _core.ModelSpec.joint(specs, recipe.share, core_priors(recipe.priors))
        self._design = _core.Design(spec, ORDERING)
        self._terms = {name: own.bound for name, own in users.items() if name not in recipe.share}

        blocks = [
            Block.of_one(part._values, part._trials, *part._bounds) for part in parts.values()
        ]
        rows = Block.side_by_side(blocks, 1)
        self._trials, self._bounds = (
            rows.trials.ravel(),
            Bounds(rows.upper.ravel(), rows.entry.ravel()),
        )
        self._fitted = _core.Model(self._design, rows.values.ravel(), self._trials, *self._bounds)
        self._marginals = Marginals(self._fitted)
        for part in parts.values():
            part._design, part._marginals = self._design, self._marginals

    @property
    def share(self) -> dict[str, str]:
        """The term whose effects each sharing term uses."""
        return dict(self._recipe.share)

    @property
    def _core_model(self) -> _core.Model:
        return self._fitted

    @property
    def _parts(self) -> Mapping[str, Model]:
        return self._views

    @property
    def _given_priors(self) -> Mapping[str, PriorLike]:
        of_parts = {
            part._full_name(key): prior
            for part in self._views.values()
            for key, prior in part._given_priors.items()
        }
        return of_parts | self._recipe.priors

    @property
    def _index(self) -> pd.Index:
        rows = {
            name: pd.Series(0, part._table.index.to_flat_index())
            for name, part in self._views.items()
        }
        return pd.concat(rows, names=["part", "row"]).index

    @cached_property
    def _pieces(self) -> list["Joint"]:
        """Return the models of its independent sets of parts; none, if all are linked."""
        recipe = self._recipe
        ties = [(key, other) for key, other in recipe.priors.items() if isinstance(other, str)]
        sets = linked_sets(recipe.parts, [*recipe.share.items(), *ties])

        def piece(parts: set[str]) -> "Joint":
            def own(by_name: dict[str, Any]) -> dict[str, Any]:
                return {name: value for name, value in by_name.items() if part_of(name) in parts}

            return self._from_recipe(
                JointRecipe(own(recipe.parts), own(recipe.share), own(recipe.priors))
            )

        return [piece(parts) for parts in sets] if len(sets) > 1 else []

    def _fit(self, *arguments: Any) -> JointFit:
        return IndependentFits.of(self, *arguments) if self._pieces else super()._fit(*arguments)

    def _as_fit(self, *arguments: Any) -> JointFit:
        return JointFit(self, *arguments)

    def _page(self) -> Page:
        return model_page(self)

    def __reduce__(self) -> tuple[Any, tuple[JointRecipe]]:
        return self._from_recipe, (self._recipe,)

    def _state(self) -> Any:
        parts = {name: part._stored_recipe() for name, part in self._views.items()}
        return to_plain(replace(self._recipe, parts=parts))

    @classmethod
    def _restore(cls, state: Any) -> "Joint":
        return cls._from_recipe(from_plain(state))
