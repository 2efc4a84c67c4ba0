"""Opening what was saved."""

from collections.abc import Callable
from typing import Any

from filbert._archive import FilePath, State, as_path, read_archive

_RESTORERS: dict[str, Callable[[State], Any]] = {}


def load(path: FilePath) -> Any:
    """Open a fit that `save` wrote. Loading runs no code from the file.

    Raises:
        InputError: The file is cut off, damaged, not a fit, or from a newer Filbert.
    """
    return read_archive(as_path(path), _RESTORERS)
