"""A fit's arrays by name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from filbert._labels import listing
from filbert.errors import InputError


class UnknownName(InputError, KeyError):
    """A name that a fit does not have."""

    def __str__(self) -> str:
        return str(self.args[0])


class NamedArrays(Mapping[str, NDArray[Any]]):
    """Read-only arrays by name, each made when it is first asked for."""

    def __init__(self, what: str, names: Iterable[str], make: Callable[[str], NDArray[Any]]):
        self._what = what
        self._arrays: dict[str, NDArray[Any] | None] = dict.fromkeys(names)
        self._make = make

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            known = f"It has {listing(self)}." if self else "Only 'nuts' fits have any."
            raise UnknownName(f"{self._what} has no {name!r}. {known}")
        array = self._arrays[name]
        if array is None:
            array = self._arrays[name] = self._make(name)
            array.setflags(write=False)
        return array

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<{self._what}: {listing(self)}>"
