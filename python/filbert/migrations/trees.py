"""Tree fits."""

from typing import Any

import numpy as np

from filbert._state import to_plain
from filbert.migrations.plain import arguments_of


def add_new_fields(state: dict[str, Any]) -> None:
    """Record that a fit in format 1 had no factors, no added intercept and no scatter."""
    (layout,) = arguments_of(state["layout"], "Layout")
    layout.update(factors=to_plain({}), adds_intercept=False)
    state["result"]["scatter"] = {"probability": 0.0, "sd": np.zeros(len(layout["exposures"]))}
