"""What a batch keeps of each fit, and the long table that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filbert._column import Floats
from filbert.batch.term_tests import TEST_COLUMNS
from filbert.latent.summaries import ALL_COLUMNS, all_columns

Positions = NDArray[np.intp]

# One row for each response and parameter. Every row of a response repeats its status.
Rows = dict[str, NDArray[Any]]


def texts(items: Sequence[str | None]) -> NDArray[np.object_]:
    """Return text as an array that can be repeated without copying the characters."""
    return np.array(items, dtype=object)


@dataclass
class Outcome:
    """One fit. `summary` has a row for each parameter and all the core's columns, or is empty."""

    parameters: NDArray[np.object_] = field(default_factory=lambda: texts([None]))
    summary: Floats = field(default_factory=lambda: np.empty(0))
    converged: bool = False
    message: str = ""
    log_evidence: float = np.nan
    log_likelihood: float = np.nan
    elbo: float = np.nan
    seconds: float = 0.0
    digest: str = ""  # of the model, where each response has its own


def as_rows(
    positions: Positions,
    outcomes: Sequence[Outcome],
    columns: Sequence[str],
    status: Sequence[str],
    level: float,
) -> Rows:
    """Lay outcomes out with these summary columns and status fields. A failure is all NaN."""
    counts = [len(outcome.parameters) for outcome in outcomes]
    summary = np.full((sum(counts), len(ALL_COLUMNS) + len(TEST_COLUMNS)), np.nan)
    for outcome, end, count in zip(outcomes, np.cumsum(counts), counts, strict=True):
        if outcome.summary.size:
            summary[end - count : end, : outcome.summary.shape[1]] = outcome.summary
    rows: Rows = {
        "position": np.repeat(positions, counts),
        "parameter": np.concatenate([outcome.parameters for outcome in outcomes]),
    }
    names = [*all_columns(level), *TEST_COLUMNS]
    rows |= {name: summary[:, names.index(name)].copy() for name in columns}
    for name in status:
        values = [getattr(outcome, name) for outcome in outcomes]
        rows[name] = np.repeat(texts(values) if isinstance(values[0], str) else values, counts)
    return rows


def join_rows(parts: Sequence[Rows], columns: Sequence[str]) -> Rows:
    """Return these columns of the parts, end to end."""
    if not parts:
        return {
            name: np.empty(0, dtype=np.intp if name == "position" else float) for name in columns
        }
    return {name: np.concatenate([part[name] for part in parts]) for name in columns}
