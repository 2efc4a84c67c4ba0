"""Terms, as format 1 understood them."""

from typing import Any

import numpy as np

from filbert._state import from_plain
from filbert.migrations.plain import arguments_of


def drop_slopes_of_products(state: dict[str, Any]) -> None:
    """`kron` left out the lines of `rw2`."""
    for interaction in arguments_of(state["model"], "Interaction"):
        interaction["slopes"] = False


def list_lines(state: dict[str, Any]) -> None:
    """Keep the coefficients that the fit has: no average for `by=`, and perhaps a spanned slope."""
    names = state["fit"]["result"]["names"]
    for term in arguments_of(state["model"], "Term"):
        prefix = f"{term['name']}."
        own = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
        term["lines"] = [name for name in own if name == "slope" or name.startswith("slope[")]


def measure_fields(state: dict[str, Any]) -> None:
    """The default prior of a range referred to the box around all the points."""
    if not (fields := list(arguments_of(state["model"], "Field"))):
        return
    table = from_plain(next(arguments_of(state["model"], "Recipe"))["table"])
    for field in fields:
        spans = [np.ptp(table.numbers(from_plain(field[axis]), axis)) for axis in "xy"]
        field["extent"] = float(np.hypot(*spans)) or None
