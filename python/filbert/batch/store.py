"""What a batch is, and where its rows go."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from filbert.batch.rows import Outcome, Positions, Rows, as_rows, join_rows
from filbert.batch.term_tests import TEST_COLUMNS
from filbert.latent.options import Method
from filbert.latent.summaries import DEFAULT_LEVEL, summary_columns


@dataclass
class Description:
    """All that is known of a batch before any fit. It is plain data."""

    method: Method
    seed: int
    count: int | None  # of responses; unknown until an iterator ends
    names: pd.Index | None  # by default, positions
    mixed: bool  # each response has a model of its own
    effects: dict[str, pd.Index]  # the labels of the terms that are kept, if the model is shared
    level: float = DEFAULT_LEVEL  # of the intervals
    has_tests: bool = False  # of whole terms

    @property
    def columns(self) -> list[str]:
        """The columns of the summaries."""
        return [*summary_columns(self.method, self.level), *TEST_COLUMNS * self.has_tests]

    @property
    def status(self) -> list[str]:
        """What is kept of each fit as a whole."""
        measure = "log_likelihood" if self.method == "ml" else "log_evidence"
        return ["converged", "message", measure, "seconds", *(["elbo", "digest"] * self.mixed)]


class Store:
    """Keeps rows in memory."""

    def __init__(self, description: Description, parts: Sequence[Rows] = ()) -> None:
        self.description = description
        self._parts = list(parts)

    def add(self, positions: Positions, outcomes: Sequence[Outcome]) -> None:
        """Keep the outcomes of the responses at these positions."""
        about = self.description
        self._parts.append(as_rows(positions, outcomes, about.columns, about.status, about.level))

    def read(self, columns: Sequence[str]) -> Rows:
        """Return some columns of every row. Responses come in any order."""
        return join_rows(self._parts, columns)
