"""The options that every long job takes: its seed, its threads and its progress bar."""

import functools
import math
import numbers
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, ParamSpec, TypeVar, cast

import numpy as np
import scipy.sparse

from filbert import _core
from filbert.errors import InputError

ShowProgress = bool | Literal["auto"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MOST_THREADS = 4096


def whole_number(value: object, name: str, least: int, most: int = 2**31 - 1) -> int:
    """Return an option as an int, or raise an InputError that names it."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if not least <= int(value) <= most:
        raise InputError(f"{name} must be between {least:,} and {most:,}, not {value!r}.")
    return int(value)


def positive(value: object, name: str, *, or_zero: bool = False) -> float:
    """Return an option as a finite float above zero, or raise an InputError that names it."""
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    number = float(value) if real else math.nan  # type: ignore[arg-type]
    if not (0 < number < math.inf or (or_zero and number == 0)):
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return number


def flag(value: object, name: str) -> bool:
    """Return an option that must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def one_or_several(value: Any) -> list[Any]:
    """Return an option that is a collection, or else a single item, as a list."""
    several = np.iterable(value) and not isinstance(value, str) and not scipy.sparse.issparse(value)
    return list(value) if several else [value]


def resolve_seed(seed: int | None) -> int:
    """Return the user's seed, checked, or a new one."""
    return secrets.randbits(63) if seed is None else whole_number(seed, "seed", 0, 2**64 - 1)


def resolve_threads(threads: int | None) -> int:
    """Return the user's thread count, checked, or 0 for all that are available."""
    return 0 if threads is None else whole_number(threads, "threads", 1, MOST_THREADS)


class ProgressBar:
    """A bar that appears at the first report, so that quick jobs print nothing."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""

    def report(self, stage: str, done: int, total: int) -> None:
        """Show that `done` of `total` steps (0 if unknown) of a stage are finished."""
        if self._bar is None or stage != self._stage:
            from tqdm.auto import tqdm

            self.close()
            self._bar = tqdm(desc=stage, total=total or None, initial=done, leave=False)
            self._stage = stage
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        """Remove the bar."""
        if self._bar is not None:
            self._bar.close()


def shows_progress(progress: ShowProgress) -> bool:
    """Resolve "auto": a bar is for terminals and notebooks, not for logs."""
    if isinstance(progress, str) and progress == "auto":
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not isinstance(progress, bool | np.bool_):
        raise InputError(f'progress must be "auto", True or False, not {progress!r}.')
    return bool(progress)


@contextmanager
def running(
    seed: int | None, threads: int | None, progress: ShowProgress
) -> Iterator[_core.RunOptions]:
    """Check a job's options, and keep its progress bar up while it runs."""
    count = resolve_threads(threads)
    bar = ProgressBar()
    try:
        report = bar.report if shows_progress(progress) else None
        yield _core.RunOptions(resolve_seed(seed), count, report)
    finally:
        bar.close()


def interruptible(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let Ctrl-C stop the work that a function does in the core outside any job."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return cast(Result, _core.interruptibly(functools.partial(function, *args, **kwargs)))

    return call
