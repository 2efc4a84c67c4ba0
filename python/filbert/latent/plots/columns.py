"""What the columns that a model reads are to a plot: places, times, areas or plain covariates."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from filbert._run import one_or_several
from filbert.latent.plots.fitted import fitted_rows
from filbert.latent.terms.interaction import fields_in
from filbert.latent.terms.term import Term

if TYPE_CHECKING:
    from filbert.latent.model import Model

_ON_GRAPHS = ("icar", "bym2", "leroux")
_OF_GROUPS = ("iid", "slopes", "known")
_IN_TIME = ("ar1", "rw1", "rw2")


@dataclass
class Roles:
    """Names of columns, each once, in the order in which the model reads them."""

    covariates: list[str] = field(default_factory=list)  # all of them
    coordinates: list[str] = field(default_factory=list)  # of the first field, if there is one
    sphere: bool = False
    times: list[str] = field(default_factory=list)
    areas: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)  # labels, even if they are numbers
    sizes: list[str] = field(default_factory=list)  # exposures and trials, where they count

    def is_label(self, name: str) -> bool:
        """Say whether a column names groups or areas, even if it does so by number."""
        return (name in self.groups or name in self.areas) and name not in self.times

    def _add(self, term: Term) -> None:
        structure = term.structure
        own = [source for source in structure.sources() if isinstance(source, str)]
        if structure.kind in _IN_TIME:
            self.times += own
        elif structure.kind in _ON_GRAPHS:
            self.areas += own
        for factor in structure.factors():
            self._add(factor)


def roles_in(model: "Model", exclude: Any = (), only: Any = None) -> Roles:
    """Sort out the columns that a prediction reads, given `predict`'s two ways to narrow it."""
    kept = {position for position, *_ in fitted_rows(model, exclude=exclude).terms}

    def is_wanted(name: str) -> bool:
        return only is None or name in one_or_several(only)

    read, terms, roles = [], [], Roles()
    for own in model._predictors:
        read += [pair for pair in own.regression.sources() if is_wanted(pair[0])]
        for spec, (name, term) in zip(own.specs, own.named_terms(), strict=True):
            if model._term_position(name) in kept and is_wanted(name):
                read += spec.sources(model._table)
                terms.append(term)
                if isinstance(spec, Term):
                    roles._add(spec)
    roles.covariates = list(dict.fromkeys(name for name, _ in read if isinstance(name, str)))
    for term in terms:
        if term.kind in _OF_GROUPS:
            roles.groups += [name for name in term.labels.names if name in roles.covariates]
        if term.mesh is not None and not roles.coordinates:
            owner, found = next(fields_in(term.stored()))
            # New data holds what was given as arrays under the term's name.
            roles.coordinates = [
                source if isinstance(source, str) else f"{owner.name}.{axis}"
                for source, axis in zip(found.sources(), "xy", strict=True)
            ]
            roles.sphere = term.mesh.sphere
    return roles
