"""A batch of one model and many responses."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._archive import FilePath
from filbert._labels import listing
from filbert._run import ShowProgress, resolve_seed, resolve_threads
from filbert.batch.bounds import Censoring
from filbert.batch.columns import Columns, response_names
from filbert.batch.digest import digest
from filbert.batch.executors import Workers, run_tasks
from filbert.batch.folder import Fingerprint, storing
from filbert.batch.latent import Block, LatentJob, model_digest, one_row, term_names
from filbert.batch.result import Batch, finished
from filbert.batch.rows import Positions
from filbert.batch.store import Description
from filbert.batch.tally import Tally, tallying
from filbert.errors import InputError
from filbert.latent.options import Method, check_options
from filbert.latent.summaries import Contrasts

if TYPE_CHECKING:
    from filbert.latent.model import Model

# The most values that are dense at once, for each thread. Dask objects to tasks above 10 MB.
_VALUES_PER_THREAD = 2**19


class _Responses:
    """The user's responses and trials, as blocks."""

    def __init__(self, model: "Model", responses: Any, trials: Any, censoring: Any) -> None:
        table = model._table
        self.values = Columns(responses, table, "responses")
        self._censoring = Censoring(model, censoring, self.values)
        self.per_thread = max(1, _VALUES_PER_THREAD // table.given_rows)
        self._shared_trials = one_row(model._trials)
        self._own_trials = None
        if trials is not None and (model._baselines or not model._core_family.takes_trials):
            raise InputError(f"The family {model.family.name!r} takes no trials.")
        if isinstance(trials, Mapping) or len(getattr(trials, "shape", ())) == 2:
            self._own_trials = Columns(trials, table, "trials")
            self._check_pairing(self._own_trials)
        elif trials is not None:
            self._shared_trials = one_row(table.numbers(trials, "trials"))

    def _check_pairing(self, trials: Columns) -> None:
        if trials.count != self.values.count:
            raise InputError(
                f"trials has {trials.count:,} columns, but responses has {self.values.count:,}."
            )
        if trials.names and self.values.names and trials.names != self.values.names:
            raise InputError(
                f"The columns of trials ({listing(trials.names)}) are not those of responses "
                f"({listing(self.values.names)}). Match them, or give trials as an array."
            )

    def block(self, positions: Positions) -> Block:
        return self._censoring.applied(self._uncensored(positions), positions)

    def _uncensored(self, positions: Positions) -> Block:
        values, faults = self.values.read(positions)
        if self._own_trials is None:
            return Block(values, self._shared_trials, faults)
        trials, trial_faults = self._own_trials.read(positions)
        return Block(values, trials, trial_faults | faults)

    def digest(self) -> str:
        starts = range(self.per_thread, self.values.count, self.per_thread)
        blocks = map(self.block, np.split(np.arange(self.values.count), starts))
        return digest(map(vars, blocks))

    def tasks(
        self, tally: Tally, threads: int, workers: Workers | None
    ) -> Iterator[tuple[Positions, Block]]:
        """Yield what remains, in tasks that shrink at the end so that workers finish together."""
        remaining = np.delete(np.arange(self.values.count), tally.resumed)
        while len(remaining):
            count = 1 if workers is None else workers.count()
            share = math.ceil(len(remaining) / (2 * count - 1))
            size = min(tally.task_size(threads), self.per_thread * threads, share)
            yield remaining[:size], self.block(remaining[:size])
            remaining = remaining[size:]


def fit_responses(
    model: "Model",
    responses: Any,
    method: Method = "nuts",
    *,
    names: Any = None,
    trials: Any = None,
    censoring: Any = None,
    contrasts: Contrasts | None = None,
    effects: str | Iterable[str] = (),
    seed: int | None = None,
    threads: int | None = None,
    out: FilePath | None = None,
    executor: Any = None,
    progress: ShowProgress = "auto",
    **options: Any,
) -> Batch:
    """Fit the model's design to each of many responses. A failure is one row of `status`.

    Args:
        responses: One column for each response: a table, an array, a memory map or a sparse
            matrix. NaN is missing.
        method: As for `fit`, whose `seed`, `threads`, `progress` and options apply here too.
        names: For the responses; by default a table's columns, or else positions.
        trials: A column's name or an array for all responses, or a column for each of them.
        censoring: Likewise, the events if the responses are times of `Surv`, or the upper ends if
            they are lower ends of `between`.
        contrasts: As for `Fit.contrast`. Each adds a row for every response.
        effects: Terms whose summaries are kept as well.
        out: A folder for Parquet files. The same call resumes there after an interruption.
        executor: A `concurrent.futures.Executor` or a Dask client, in place of threads.
    """
    settings, terms = check_options(method, options), term_names(effects)
    threads = resolve_threads(threads) or _core.available_threads()
    workers = None if executor is None else Workers(executor)
    job = LatentJob(model, settings, resolve_seed(seed), contrasts, terms)
    source = _Responses(model, responses, trials, censoring)
    count, names = source.values.count, source.values.names if names is None else names
    index: pd.Index | None = None if names is None else response_names(names, count)
    labels = {name: model._terms[name].labels for name in terms}

    def fingerprint() -> Fingerprint:
        return {
            "model": model_digest(model),
            "settings": digest([sorted(settings.items()), job.contrasts, job.parameters]),
            "responses": source.digest(),
        }

    description = Description(method, job.seed, count, index, mixed=False, effects=labels)
    with (
        storing(out, description, fingerprint, seeded=seed is not None) as store,
        tallying(store, progress) as tally,
    ):
        job.seed = store.description.seed
        if workers is None:
            for positions, block in source.tasks(tally, threads, workers):
                tally.collect(positions, job.run(block, threads, tally.report))
        else:
            run_tasks(workers, job, source.tasks(tally, 1, workers), tally.collect)
    return finished(store)
