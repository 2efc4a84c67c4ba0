"""Finding the stored objects in what `to_plain` made."""

from collections.abc import Iterator
from typing import Any


def arguments_of(plain: Any, name: str) -> Iterator[dict[str, Any]]:
    """Yield the arguments of each stored object of the class `name`, for a step to change.

    Objects come at any depth, inner ones first. What a step adds must be plain too: see `to_plain`.
    """
    if isinstance(plain, dict | list | tuple):
        for item in list(plain.values() if isinstance(plain, dict) else plain):
            yield from arguments_of(item, name)
    if isinstance(plain, dict) and "arguments" in plain and plain.get("class") == name:
        yield plain["arguments"]["items"]
