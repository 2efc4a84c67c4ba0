"""A batch of one model and many responses."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._archive import FilePath
from filbert._labels import listing
from filbert._run import ShowProgress, resolve_seed, resolve_threads
from filbert.batch.annotated import is_anndata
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
from filbert.batch.term_tests import BatchContrasts
from filbert.errors import InputError
from filbert.latent.options import Method, check_options
from filbert.latent.summaries import DEFAULT_LEVEL, check_level

if TYPE_CHECKING:
    from filbert.latent.fittable import Fittable
    from filbert.latent.model import Model

# The most values that are dense at once, for each thread. Dask objects to tasks above 10 MB.
_VALUES_PER_THREAD = 2**19


def _check_pairing(responses: Columns, other: Columns, what: str) -> None:
    if other.count != responses.count:
        raise InputError(
            f"{what} has {other.count:,} columns, but responses has {responses.count:,}."
        )
    if other.names and responses.names and other.names != responses.names:
        raise InputError(
            f"The columns of {what} ({listing(other.names)}) are not those of responses "
            f"({listing(responses.names)}). Match them, or give {what} as an array."
        )


def _by_part(model: "Fittable[Any]", given: Any, what: str) -> Mapping[str, Any]:
    if "" in model._parts:
        return {"": given}
    if not isinstance(given, Mapping) or not given or not given.keys() <= model._parts.keys():
        raise InputError(
            f"For a joint model, {what} must be a dict by part: {listing(model._parts)}."
        )
    return given


class _PartResponses:
    """The user's responses and trials for one model, or one part of a joint one."""

    def __init__(
        self,
        model: "Model",
        responses: Any,
        trials: Any,
        censoring: Any,
        what: str,
        layer: str | None,
    ) -> None:
        table = model._table
        code = None if model._levels is None else partial(model._response_values, has_trials=False)
        self.values = Columns(responses, table, what, code, layer)
        self._censoring = Censoring(model, censoring, self.values)
        self._shared_trials = one_row(model._trials)
        self._own_trials = None
        if trials is not None and (model._baselines or not model._core_family.takes_trials):
            raise InputError(f"The family {model.family.name!r} takes no trials.")
        if isinstance(trials, Mapping) or len(getattr(trials, "shape", ())) == 2:
            self._own_trials = Columns(trials, table, "trials")
            _check_pairing(self.values, self._own_trials, "trials")
        elif trials is not None:
            self._shared_trials = one_row(table.numbers(trials, "trials"))

    def block(self, positions: Positions) -> Block:
        return self._censoring.applied(self._uncensored(positions), positions)

    def _uncensored(self, positions: Positions) -> Block:
        values, faults = self.values.read(positions)
        if self._own_trials is None:
            return Block(values, self._shared_trials, faults)
        trials, trial_faults = self._own_trials.read(positions)
        return Block(values, trials, trial_faults | faults)


class _Responses:
    """Those of all parts, as blocks. A part that is not given keeps its own response."""

    def __init__(
        self, model: "Fittable[Any]", responses: Any, trials: Any, censoring: Any, layer: str | None
    ) -> None:
        self._parts = model._parts
        given = _by_part(model, responses, "responses")
        if layer is not None and not any(map(is_anndata, given.values())):
            raise InputError("layer chooses a matrix of an AnnData, which responses is not.")

        def beside(argument: Any, what: str) -> Mapping[str, Any]:
            found = {} if argument is None else _by_part(model, argument, what)
            if unpaired := [name for name in found if name not in given]:
                raise InputError(
                    f"{what} has the part {listing(unpaired)}, which responses does not."
                )
            return found

        totals, bounds = beside(trials, "trials"), beside(censoring, "censoring")
        names = {name: f"responses[{name!r}]" if name else "responses" for name in given}
        self._given = {
            name: _PartResponses(
                self._parts[name], own, totals.get(name), bounds.get(name), names[name], layer
            )
            for name, own in given.items()
        }
        self.values = next(iter(self._given.values())).values
        for name, own in self._given.items():
            _check_pairing(self.values, own.values, names[name])
        rows = sum(part._table.given_rows for part in self._parts.values())
        self.per_thread = max(1, _VALUES_PER_THREAD // rows)

    def block(self, positions: Positions) -> Block:
        blocks = [
            self._given[name].block(positions)
            if name in self._given
            else Block.of_one(part._response, part._trials, *part._bounds)
            for name, part in self._parts.items()
        ]
        return Block.side_by_side(blocks, len(positions))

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
    model: "Fittable[Any]",
    responses: Any,
    method: Method = "nuts",
    *,
    layer: str | None = None,
    names: Any = None,
    trials: Any = None,
    censoring: Any = None,
    contrasts: BatchContrasts | None = None,
    effects: str | Iterable[str] = (),
    level: float = DEFAULT_LEVEL,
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
            matrix. NaN is missing. An AnnData, in memory or on disk, gives its variables, and its
            observations are matched to the index of the model's table. For a joint model, a dict
            of those by part; a part that is left out keeps its own response.
        method: As for `fit`, whose `seed`, `threads`, `progress` and options apply here too.
        layer: Of an AnnData, in place of its X.
        names: For the responses; by default a table's columns, or else positions.
        trials: A column's name or an array for all responses, or a column for each of them.
        censoring: Likewise, the events if the responses are times of `Surv`, or the upper ends if
            they are lower ends of `between`.
        contrasts: As for `Fit.contrast`. Each adds a row for every response. With "ml", a term's
            name in place of the weights, or alone, adds its test as in `Fit.anova`.
        effects: Terms whose summaries are kept as well.
        level: The probability that an interval holds.
        out: A folder for Parquet files. The same call resumes there after an interruption.
        executor: A `concurrent.futures.Executor` or a Dask client, in place of threads.
    """
    settings, terms = check_options(method, options), term_names(effects)
    threads = resolve_threads(threads) or _core.available_threads()
    workers = None if executor is None else Workers(executor)
    job = LatentJob(model, settings, resolve_seed(seed), contrasts, terms, check_level(level))
    source = _Responses(model, responses, trials, censoring, layer)
    count, names = source.values.count, source.values.names if names is None else names
    index: pd.Index | None = None if names is None else response_names(names, count)
    labels = {name: model._terms[name].labels for name in terms}

    def fingerprint() -> Fingerprint:
        return {
            "model": model_digest(model),
            "settings": digest(
                [sorted(settings.items()), job.contrasts, job.parameters, *job.tests.values()]
            ),
            "responses": source.digest(),
        }

    description = Description(
        method, job.seed, count, index, mixed=False, effects=labels, level=job.level
    )
    description.has_tests = bool(job.tests)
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
