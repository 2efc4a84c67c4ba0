"""A running batch: what is done, and how much to hand out next."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from filbert._run import ProgressBar, ShowProgress, shows_progress
from filbert.batch.rows import Outcome, Positions
from filbert.batch.store import Store

_TASK_SECONDS = 2.0
# Threads idle at the end of a task, so each should get this many fits, unless they take too long.
_FITS_PER_THREAD = 16
_LONGEST_TASK_SECONDS = 60.0
_GROWTH = 3


class Tally:
    """Stores outcomes as they arrive, and shows the progress."""

    def __init__(self, store: Store, bar: ProgressBar | None) -> None:
        self._store, self._bar = store, bar
        self.resumed = np.unique(store.read(["position"])["position"])
        self._fitted = 0
        self._seconds = 0.0

    def report(self, _stage: str = "", done: int = 0, _total: int = 0) -> None:
        """Show the progress, given that `done` fits of the current task are finished."""
        if self._bar is not None:
            finished = len(self.resumed) + self._fitted + done
            self._bar.report("Fitting", finished, self._store.description.count or 0)

    def collect(self, positions: Positions, outcomes: list[Outcome]) -> None:
        """Take the outcomes of one task."""
        self._store.add(positions, outcomes)
        self._fitted += len(outcomes)
        self._seconds += sum(outcome.seconds for outcome in outcomes)
        self.report()

    def task_size(self, threads: int) -> int:
        """Return how many responses a task on so many threads should have, by the times so far."""
        if self._seconds == 0:
            return threads
        rate = self._fitted / self._seconds
        each = rate * _TASK_SECONDS
        if threads > 1:
            each = max(each, min(_FITS_PER_THREAD, rate * _LONGEST_TASK_SECONDS))
        return min(threads * math.ceil(each), _GROWTH * self._fitted)


@contextmanager
def tallying(store: Store, progress: ShowProgress) -> Iterator[Tally]:
    """Keep a batch's progress bar up while it runs."""
    bar = ProgressBar()
    try:
        tally = Tally(store, bar if shows_progress(progress) else None)
        tally.report()
        yield tally
    finally:
        bar.close()
