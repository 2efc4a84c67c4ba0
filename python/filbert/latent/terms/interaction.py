"""The separable interaction of two terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from filbert import _core
from filbert._run import flag
from filbert._state import storable
from filbert._table import Source
from filbert.errors import InputError
from filbert.latent.terms.base import TermSpec
from filbert.latent.terms.field import Field
from filbert.latent.terms.multiplier import product_name
from filbert.latent.terms.sources import Reader
from filbert.latent.terms.term import Built, NewRows, Structure, Term, label_pairs, make_term

AnyTerm = TypeVar("AnyTerm", bound=TermSpec)


@storable
@dataclass(frozen=True, eq=False)
class Interaction(Structure):
    """An effect for each pair of the factors' effects."""

    first: Term
    second: Term
    slopes: bool
    kind = "kron"

    def sources(self) -> list[Source]:
        return []

    def factors(self) -> list[Term]:
        return [self.first, self.second]

    def build(self, reader: Reader) -> tuple[Built, _core.SparseMatrix]:
        first, outer = self.first.bind(reader.table, as_factor=True)
        second, inner = self.second.bind(reader.table, as_factor=True)

        def new_rows(rows: Reader) -> NewRows:
            outer, down = first.new_design(rows.table)
            inner, across = second.new_design(rows.table)
            return _core.row_kronecker(outer, inner), _core.NewLevels(factors=[down, across])

        same = first.name == second.name
        names = ("first", "second") if same else (first.name, second.name)
        term = _core.kron(first.term, second.term, names, self.slopes)
        labels = label_pairs(first.labels, second.labels)
        stored = Interaction(first.stored(), second.stored(), self.slopes)
        time = first.time_level
        if second.time_level is not None:
            time = first.labels.nlevels + second.time_level
        by = product_name([*first.covariates, *second.covariates])
        built = Built(term, labels, new_rows, stored, first.mesh or second.mesh, time, by)
        return built, _core.row_kronecker(outer, inner)


def fields_in(term: TermSpec) -> Iterator[tuple[Term, Field]]:
    """Yield a term if it is a field, or else those among its factors, each with its structure."""
    if isinstance(term, Term):
        if isinstance(term.structure, Field):
            yield term, term.structure
        for factor in term.structure.factors():
            yield from fields_in(factor)


def with_fields(term: AnyTerm, change: Callable[[Field], Field]) -> AnyTerm:
    """Return a term with each field in it changed."""
    if not isinstance(term, Term):
        return term
    own = term.structure
    if isinstance(own, Field):
        own = change(own)
    elif isinstance(own, Interaction):
        first, second = (with_fields(factor, change) for factor in own.factors())
        own = replace(own, first=first, second=second)
    return replace(term, structure=own)


def kron(
    a: Term,
    b: Term,
    *,
    slopes: bool = True,
    name: str | None = None,
    by: Source = None,
    replicate: Source = None,
    on: str | None = None,
) -> Term:
    """The separable interaction of two terms, such as space by time.

    It has one `sd` and the other parameters of both, and it sums to zero along each intrinsic
    factor. Its effects are labelled by pairs.

    Args:
        a, b: Any terms but `bym2` and `gmrf`.
        slopes: Whether the straight line of an `rw2` varies along the other factor too, with the
            parameter `slope.sd`. Two `rw2` have one such for each, and the coefficient
            `<name>.slope` for the product of their lines. Give False if another term has them.
        name: By default "a:b".
        by, replicate, on: As for `iid`.
    """
    for term in (a, b):
        if not isinstance(term, Term) or term.structure.kind in ("bym2", "gmrf", "slopes"):
            raise InputError(
                f"fb.kron takes two terms other than bym2 and gmrf, not {term!r}. In place of "
                "bym2, use icar, iid or leroux."
            )
        if term.on is not None:
            raise InputError("Give on= to fb.kron itself, and not to its factors.")
    # Copies of a factor are copies of the product.
    copies = [source for source in (a.replicate, b.replicate, replicate) if source is not None]
    if len(copies) > 1:
        raise InputError("Give replicate= once, to fb.kron itself. It may list several columns.")
    structure = Interaction(
        replace(a, replicate=None), replace(b, replicate=None), flag(slopes, "slopes")
    )
    return make_term(structure, f"{a.name}:{b.name}", name, by, next(iter(copies), None), on)
