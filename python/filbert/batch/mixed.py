"""A batch of separate models."""

import inspect
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._archive import FilePath
from filbert._run import ShowProgress, resolve_seed, resolve_threads
from filbert.batch.columns import response_names
from filbert.batch.digest import digest
from filbert.batch.executors import Job, Report, Workers, run_tasks
from filbert.batch.folder import Fingerprint, Folder, other_batch, storing
from filbert.batch.latent import Block, LatentJob, model_digest, term_names
from filbert.batch.result import Batch, finished
from filbert.batch.rows import Outcome, Positions, texts
from filbert.batch.store import Description
from filbert.batch.tally import Tally, tallying
from filbert.batch.term_tests import BatchContrasts, check_batch_contrasts, split_contrasts
from filbert.errors import InputError
from filbert.latent.fittable import Fittable
from filbert.latent.options import Method, check_options
from filbert.latent.summaries import (
    ALL_COLUMNS,
    DEFAULT_LEVEL,
    check_level,
)
from filbert.tree.fit import TreeFit
from filbert.tree.model import TreeModel

AnyModel = Fittable[Any] | TreeModel
Task = tuple[Positions, AnyModel]

_TREE_OPTIONS = inspect.signature(TreeModel.fit).parameters.keys() - {"self", "init", "draws"}


def _tree_outcome(fit: TreeFit, level: float) -> Outcome:
    effects = pd.concat([fit.exposure_effects(level), fit.covariate_effects(level)])
    summary = effects.rename(columns={"lower": "q2.5", "upper": "q97.5"})
    return Outcome(
        texts([f"{column}[{outcome}]" for outcome, column in effects.index]),
        summary.reindex(columns=ALL_COLUMNS).to_numpy(np.float64),
        fit.converged,
        " ".join(fit.diagnostics),
        elbo=fit.elbo,
    )


@dataclass
class _SeparateJob(Job):
    """The options for either kind of model. A task is one model."""

    settings: Mapping[str, Any]
    tree_options: Mapping[str, Any]
    contrasts: Mapping[Any, Any]
    effects: list[str]
    seed: int
    level: float

    def run(self, task: AnyModel, threads: int, report: Report | None) -> list[Outcome]:
        start = time.perf_counter()
        try:
            outcome = self._fit(task, threads, report)
        except Exception as error:
            outcome = Outcome(message=str(error))
        outcome.seconds = time.perf_counter() - start
        return [outcome]

    def _fit(self, model: AnyModel, threads: int, report: Report | None) -> Outcome:
        if isinstance(model, TreeModel):
            run = _core.RunOptions(self.seed, threads, report)
            return _tree_outcome(model._fit(run, **self.tree_options), self.level)
        job = LatentJob(model, self.settings, self.seed, self.contrasts, self.effects, self.level)
        block = Block.of_one(model._core_model.response, model._trials, *model._bounds)
        return job.run(block, threads, report)[0]


class _Ledger:
    """Hands out the models that remain, and checks the others against a folder's record of them.

    An iterator can be read only once, so new outcomes are held back until that check is complete.
    """

    def __init__(self, folder: Folder, tally: Tally) -> None:
        self._folder, self._tally = folder, tally
        rows = folder.read(["position", "digest"])
        self._unchecked = dict(zip(rows["position"].tolist(), rows["digest"], strict=True))
        self._digests: dict[int, str] = {}
        self._held: list[tuple[Positions, list[Outcome]]] = []

    def remaining(self, tasks: Iterable[Task]) -> Iterator[Task]:
        for positions, model in tasks:
            position = int(positions[0])
            found = model_digest(model) if isinstance(model, Fittable) else digest([model._state()])
            if position not in self._unchecked:
                self._digests[position] = found
                yield positions, model
            elif self._unchecked.pop(position) != found:
                raise other_batch(self._folder.path, f"model at position {position}")
        if self._unchecked:
            raise other_batch(self._folder.path, "number of models")
        self._release()

    def collect(self, positions: Positions, outcomes: list[Outcome]) -> None:
        outcomes[0].digest = self._digests.pop(int(positions[0]))
        self._held.append((positions, outcomes))
        self._release()

    def _release(self) -> None:
        while self._held and not self._unchecked:
            self._tally.collect(*self._held.pop())


def _numbered(models: Iterable[AnyModel], description: Description) -> Iterator[Task]:
    """Yield each model with its position. At the end the description has their count."""
    expected, count = description.count, 0
    for count, model in enumerate(models, 1):
        if not isinstance(model, Fittable | TreeModel):
            raise InputError(
                f"models must hold Model and TreeModel objects, but the one at position "
                f"{count - 1} is a {type(model).__name__}."
            )
        if count - 1 == expected:
            break
        yield np.array([count - 1]), model
    if count == 0:
        raise InputError("models is empty.")
    if expected not in (None, count):
        raise InputError(
            f"models must have {expected:,} entries, like names or like the batch already in out."
        )
    description.count = count


def fit_many(
    models: Iterable[AnyModel] | Mapping[Any, AnyModel],
    method: Method = "nuts",
    *,
    names: Any = None,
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
    """Fit models of any kinds, each on one thread. A failure is one row of `status`.

    `models` is a dict by name, a sequence, or an iterator, which is drawn from only as threads
    become free. The other arguments are those of `Model.fit_many`. Options that only
    `TreeModel.fit` has go to the tree models, and all others to the latent Gaussian ones. A tree
    model's rows are its effects, such as "x1[7.4.1]".
    """
    if not isinstance(models, Iterable):
        raise InputError(
            f"models must be a list, a dict or an iterator, not {type(models).__name__}."
        )
    if isinstance(models, Mapping):
        names, models = list(models) if names is None else names, models.values()
    count = len(models) if isinstance(models, Sized) else None
    index = None if names is None else response_names(names, count)
    tree_options = {name: options.pop(name) for name in sorted(options.keys() & _TREE_OPTIONS)}
    if (
        tree_options
        and isinstance(models, Collection)  # an iterator cannot be looked through
        and not any(isinstance(model, TreeModel) for model in models)
    ):
        raise InputError(
            f"Only a TreeModel takes {', '.join(tree_options)}, and models holds none."
        )
    settings, terms = check_options(method, options), term_names(effects)
    job = _SeparateJob(
        settings,
        tree_options,
        check_batch_contrasts(contrasts, method),
        terms,
        resolve_seed(seed),
        check_level(level),
    )
    threads = resolve_threads(threads) or _core.available_threads()

    def fingerprint() -> Fingerprint:
        return {
            "settings": digest([sorted(settings.items()), tree_options, job.contrasts, terms]),
        }

    count = count if index is None else len(index)
    description = Description(
        method, job.seed, count, index, mixed=True, effects={}, level=job.level
    )
    description.has_tests = bool(split_contrasts(job.contrasts)[1])
    with (
        storing(out, description, fingerprint, seeded=seed is not None) as store,
        tallying(store, progress) as tally,
        ThreadPoolExecutor(threads) if executor is None else nullcontext(executor) as pool,
    ):
        job.seed = store.description.seed
        tasks, collect = _numbered(models, store.description), tally.collect
        if isinstance(store, Folder):
            ledger = _Ledger(store, tally)
            tasks, collect = ledger.remaining(tasks), ledger.collect
        run_tasks(Workers(pool), job, tasks, collect)
    return finished(store)
