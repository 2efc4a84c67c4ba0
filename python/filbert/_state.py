"""Specifications as plain data, which `_encoding` can store, and back.

Rebuilding makes only the classes marked `@storable`, through their own checks.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

import pandas as pd

from filbert._arrays import as_array, library_of

T = TypeVar("T")

_CLASSES: dict[str, Any] = {}


def storable(cls: type[T]) -> type[T]:
    """Let a class be stored as the keyword arguments that rebuild it.

    Those are a dataclass's fields, or what the method `_arguments()` returns. A class method
    `_rebuild(**arguments)` takes the place of the constructor.
    """
    _CLASSES[cls.__name__] = cls
    return cls


def to_plain(value: Any) -> Any:
    """Replace storable objects, at any depth, by dicts."""
    name = type(value).__name__
    if name in _CLASSES and isinstance(value, _CLASSES[name]):
        if hasattr(value, "_arguments"):
            arguments = value._arguments()
        else:
            fields = dataclasses.fields(value)
            arguments = {field.name: getattr(value, field.name) for field in fields if field.init}
        return {"class": name, "arguments": to_plain(arguments)}
    if isinstance(value, Mapping):
        return {"items": {key: to_plain(item) for key, item in value.items()}}
    if type(value) in (list, tuple):
        return type(value)(map(to_plain, value))
    if isinstance(value, range):
        return pd.RangeIndex.from_range(value)
    return as_array(value, "An array") if library_of(value) in ("polars", "pyarrow") else value


def from_plain(plain: Any) -> Any:
    """Undo `to_plain`."""
    if type(plain) in (list, tuple):
        return type(plain)(map(from_plain, plain))
    if not isinstance(plain, dict):
        return plain
    if "items" in plain:
        return {key: from_plain(item) for key, item in plain["items"].items()}
    cls = _CLASSES[plain["class"]]
    return getattr(cls, "_rebuild", cls)(**from_plain(plain["arguments"]))
