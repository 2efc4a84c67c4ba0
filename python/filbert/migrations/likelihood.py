"""Fits by maximum likelihood."""

import math
from typing import Any


def mark_peak_unknown(state: dict[str, Any]) -> None:
    """Format 1 kept no curvature to profile from, so its draws go on holding theta fixed."""
    state["fit"]["result"]["peak"] = {"height": math.nan}
