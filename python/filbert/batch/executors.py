"""Running a batch's tasks on a `concurrent.futures.Executor` or a Dask client."""

import math
import pickle
import queue
import secrets
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import cached_property
from typing import Any

from filbert import _core
from filbert.batch.rows import Outcome, Positions
from filbert.errors import InputError

Report = Callable[[str, int, int], None]
Collect = Callable[[Positions, list[Outcome]], None]

# Enough to keep a worker busy while its next task is read and sent.
_TASKS_PER_WORKER = 2
# An adaptive cluster asks for more workers only if each has over five seconds of tasks waiting.
_TASKS_PER_DASK_WORKER = 6
_RECOUNT_SECONDS = 0.2


class Job:
    """What all the tasks of a batch share."""

    cancelled = False

    def run(self, task: Any, threads: int, report: Report | None) -> list[Outcome]:
        """Fit one task's responses."""
        raise NotImplementedError

    def poll(self, *_: object) -> None:
        """Stop a fit on a thread of this process, which Ctrl-C does not reach by itself."""
        if self.cancelled:
            raise KeyboardInterrupt


class _Parcel:
    """A job that is pickled at most once, and unpickled once in each process that it reaches."""

    _last: "_Parcel | None" = None

    def __init__(self, job: Job, token: str) -> None:
        self.job, self._token = job, token

    @cached_property
    def pickled(self) -> bytes:
        return pickle.dumps(self.job)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel._receive, (self._token, self.pickled)

    @staticmethod
    def _receive(token: str, pickled: bytes) -> "_Parcel":
        parcel = _Parcel._last
        if parcel is None or parcel._token != token:
            parcel = _Parcel._last = _Parcel(pickle.loads(pickled), token)
        return parcel


def _fit_task(job: Job, task: Any) -> list[Outcome]:
    return job.run(task, 1, job.poll)


def _fit_parcel(parcel: _Parcel, task: Any) -> list[Outcome]:
    return _fit_task(parcel.job, task)


def _hold_job(job: Job) -> Job:
    return job


class Workers:
    """An executor, and how much it can take on. A Dask cluster may grow or shrink at any time."""

    def __init__(self, executor: Any) -> None:
        # A client's get_executor() runs its tasks on that client.
        client = getattr(executor, "_client", executor)
        self._client = client if hasattr(client, "nthreads") and hasattr(client, "submit") else None
        if self._client is None and not isinstance(executor, Executor):
            raise InputError(
                "executor must be a concurrent.futures.Executor or a Dask client, not "
                f"{type(executor).__name__}."
            )
        self.executor = executor
        self._count: int = getattr(executor, "_max_workers", None) or _core.available_threads()
        self._counted = -math.inf

    def count(self) -> int:
        """Return how many tasks can run at once now."""
        if self._client is not None and time.monotonic() - self._counted >= _RECOUNT_SECONDS:
            self._count = max(1, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._count

    def room(self) -> int:
        """Return how many tasks may be running or waiting."""
        each = _TASKS_PER_WORKER if self._client is None else _TASKS_PER_DASK_WORKER
        return each * self.count()


def _submitter(executor: Any, job: Job) -> Callable[[Any], Any]:
    if isinstance(executor, Executor):
        parcel = _Parcel(job, secrets.token_hex())
        return lambda task: executor.submit(_fit_parcel, parcel, task)
    # As a task's result the job travels to each worker once. Unlike scattered data, it also
    # outlives the workers that hold it.
    held = executor.submit(_hold_job, job, pure=False)
    return lambda task: executor.submit(_fit_task, held, task, pure=False)


def run_tasks(
    workers: Workers, job: Job, tasks: Iterable[tuple[Positions, Any]], collect: Collect
) -> None:
    """Run tasks on one thread each, and draw the next only when there is room for it."""
    submit = _submitter(workers.executor, job)
    running: dict[Any, Positions] = {}
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def collect_one() -> None:
        """Wait only so long, since new workers may have made room meanwhile."""
        try:
            future = done.get(timeout=_RECOUNT_SECONDS)
        except queue.Empty:
            return
        collect(running.pop(future), future.result())

    try:
        for positions, task in tasks:
            future = submit(task)
            running[future] = positions
            future.add_done_callback(done.put)
            while len(running) >= workers.room() or not done.empty():
                collect_one()
        while running:
            collect_one()
    finally:
        job.cancelled = True
        for future in running:
            future.cancel()
