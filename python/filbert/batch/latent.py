"""Fitting a latent Gaussian model's design to a block of responses."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert._run import one_or_several
from filbert.batch.digest import digest
from filbert.batch.executors import Job, Report
from filbert.batch.result import element_names
from filbert.batch.rows import Outcome, texts
from filbert.batch.term_tests import (
    BatchContrasts,
    check_batch_contrasts,
    hypotheses_for,
    split_contrasts,
    with_tests,
)
from filbert.errors import InputError
from filbert.latent.options import core_options
from filbert.latent.summaries import contrast_weights
from filbert.latent.terms.term import Term
from filbert.latent.terms.user import UserBlock

if TYPE_CHECKING:
    from filbert.latent.fittable import Fittable


def term_names(effects: str | Iterable[str] | None) -> list[str]:
    """Return `effects=` as a list."""
    names = [] if effects is None else one_or_several(effects)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"effects must be a list of terms' names, not {effects!r}.")
    return list(dict.fromkeys(names))


def model_digest(model: "Fittable[Any]") -> str:
    """Return a hash of a model and its data. A user's functions count by their values."""
    given = [term for part in model._parts.values() for term in part._recipe.latent]
    structures = [term.structure for term in given if isinstance(term, Term)]
    probes = [block.probe() for block in structures if isinstance(block, UserBlock)]
    return digest([model._state(), *probes])


@dataclass
class Block:
    """Some responses, each a row. `trials` has a row for each, one for all, or none."""

    values: Floats
    trials: Floats
    faults: dict[int, str] = field(default_factory=dict)  # of the rows that could not be read
    upper: Floats = field(default_factory=lambda: np.empty((0, 0)))  # these two as `trials`
    entry: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @staticmethod
    def of_one(values: Floats, trials: Floats, upper: Floats, entry: Floats) -> "Block":
        """Hold one response, given as vectors."""
        return Block(one_row(values), one_row(trials), {}, one_row(upper), one_row(entry))

    @staticmethod
    def side_by_side(blocks: Sequence["Block"], count: int) -> "Block":
        """Join those of a model's parts, for `count` responses. A single row serves them all."""
        if len(blocks) == 1:
            return blocks[0]

        def joined(name: str, default: float | None) -> Floats:
            """Join one array of each. Without a default, a part that has none gives its values."""
            arrays = [getattr(block, name) for block in blocks]
            if not any(own.size for own in arrays):
                return np.empty((0, 0))
            filled = [
                own if own.size else (block.values if default is None else default)
                for own, block in zip(arrays, blocks, strict=True)
            ]
            shapes = [(count, block.values.shape[1]) for block in blocks]
            return np.hstack(list(map(np.broadcast_to, filled, shapes)), dtype=np.float64)

        faults = {row: fault for block in blocks for row, fault in block.faults.items()}
        bounds = joined("upper", None), joined("entry", -np.inf)
        return Block(joined("values", None), joined("trials", 1), faults, *bounds)


def one_row(values: Floats) -> Floats:
    """Return a vector as a matrix of one row, or of none if it is empty."""
    return values.reshape(min(1, len(values)), len(values))


class LatentJob(Job):
    """A design, and what to do with each of its responses."""

    def __init__(
        self,
        model: "Fittable[Any]",
        settings: Mapping[str, Any],
        seed: int,
        contrasts: BatchContrasts | None,
        effects: list[str],
        level: float,
    ) -> None:
        self.model, self.settings, self.seed, self.level = model, settings, seed, level
        contrasts, self.tests = split_contrasts(
            check_batch_contrasts(contrasts, settings["method"])
        )
        hypotheses_for(model, self.tests)  # a wrong name fails before any fit
        coefficients = model._design.coefficient_names
        self.contrasts = contrast_weights(contrasts, coefficients)
        self.terms = [model._term_position(name) for name in effects]
        names = [*_core.summary_names(model._design), *map(str, contrasts)]
        for name in effects:
            names += element_names(f"{name}.effect", model._terms[name].labels)
        names += map(str, self.tests)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(
                f"Two rows of the table would be called {listing(repeated)}. Rename one."
            )
        self.parameters = texts(names)

    def run(self, task: Block, threads: int, report: Report | None) -> list[Outcome]:
        """Fit a block, in the core's own loop over threads."""
        fit = core_options(self.settings, _core.RunOptions(self.seed, threads, report))
        options = _core.BatchOptions(
            {"fit": fit, "contrasts": self.contrasts, "effects": self.terms, "level": self.level}
            | {"hypotheses": hypotheses_for(self.model, self.tests)}
        )
        outcomes = [
            Outcome(
                self.parameters,
                with_tests(np.array(result.summary), result.tests),
                result.converged,
                result.message.partition("\n\nAt:")[0],  # a callback's error comes with its trace
                result.log_evidence,
                result.log_likelihood,
                seconds=result.seconds,
            )
            for result in _core.fit_many(
                self.model._design, task.values, task.trials, task.upper, task.entry, options
            )
        ]
        for row, message in task.faults.items():
            outcomes[row] = Outcome(self.parameters, message=message)
        return outcomes
