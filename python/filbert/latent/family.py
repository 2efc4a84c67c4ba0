"""The distribution of the response."""

from dataclasses import dataclass

from filbert import _core
from filbert._column import Column, Floats
from filbert._state import storable
from filbert.errors import InputError


@storable
@dataclass(frozen=True)
class Family:
    """A family by name, and its link where that is not the usual one.

    `fb.Family("binomial", link="probit")`. For the usual link, the name alone will do.
    """

    name: str
    link: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.link, str | None):
            raise InputError(
                f'family must be a name such as "poisson" or an fb.Family, not {self.name!r}'
                + (f" with the link {self.link!r}." if self.link is not None else ".")
            )
        self._make()

    def _make(self) -> "_core.Family":
        return _core.make_family(self.name, self.link or "")


def as_family(family: str | Family) -> Family:
    """Accept a name in place of a Family."""
    return family if isinstance(family, Family) else Family(family)


def read_response(column: Column, family: Family, *, has_trials: bool) -> Floats:
    """Return a response as numbers, with NaN where it is missing."""
    if family.name == "binomial" and not has_trials:
        return column.events(missing=True, advice="For counts of successes, pass trials=.")
    return column.numbers(missing=True)
