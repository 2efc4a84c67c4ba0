"""Batch folders."""

from typing import Any


def record_format(state: dict[str, Any]) -> None:
    """Note that the folder's fits had the defaults of format 1, so that no others join them."""
    state["begun_in_format"] = 1
