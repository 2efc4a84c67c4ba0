"""Parts that share nothing are fitted one by one, so that each takes its own fastest path."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from filbert import _core
from filbert._archive import State
from filbert._column import Floats
from filbert._run import ShowProgress, resolve_seed
from filbert.joint.fit import JointFit
from filbert.latent.fit import Fit

if TYPE_CHECKING:
    from filbert.joint.model import Joint
    from filbert.latent.fittable import Fittable


def part_of(full_name: str) -> str:
    """Return the part that a term or parameter belongs to."""
    return full_name.partition(".")[0]


def linked_sets(parts: Iterable[str], links: Iterable[tuple[str, str]]) -> list[set[str]]:
    """Group the parts, so that no link between two full names joins two groups."""
    sets = DisjointSet(parts)
    for first, second in links:
        sets.merge(part_of(first), part_of(second))
    return sets.subsets()


def _seeds(seed: int, count: int) -> list[int]:
    return cast("list[int]", np.random.SeedSequence(seed).generate_state(count, np.uint64).tolist())


class IndependentFits(JointFit):
    """The fit of a joint model, put together from those of its independent pieces."""

    def __init__(
        self, model: Joint, fits: Sequence[Fit], settings: Mapping[str, Any], seed: int
    ) -> None:
        self.model, self._fits = model, fits
        result = self._joined_result()
        super().__init__(model, result, settings, seed, fits[0]._threads, fits[0]._progress)

    @classmethod
    def of(
        cls,
        model: Joint,
        settings: Mapping[str, Any],
        seed: int | None,
        threads: int | None,
        progress: ShowProgress,
    ) -> IndependentFits:
        """Fit each piece."""
        seed, pieces = resolve_seed(seed), model._pieces
        # With the same budget for each latent element, all pieces thin their draws alike.
        budget = settings.get("latent_bytes", _core.FitOptions({}).latent_bytes)
        each = budget // max(1, model._latent_size)
        fits = [
            piece._fit(
                {**settings, "latent_bytes": each * max(1, piece._latent_size)},
                own,
                threads,
                progress,
            )
            for piece, own in zip(pieces, _seeds(seed, len(pieces)), strict=True)
        ]
        return cls(model, fits, settings, seed)

    def _piece_with(self, part: str) -> JointFit:
        return cast("JointFit", next(fit for fit in self._fits if part in fit.model._parts))

    def _core_models(self) -> tuple[_core.Model, list[_core.Model]]:
        return self.model._core_model, [piece._core_model for piece in self.model._pieces]

    def _joined_result(self) -> _core.Fit:
        return _core.fits_side_by_side(*self._core_models(), [fit._result for fit in self._fits])

    def _add_intervals(self) -> None:
        if self._result.peak.lacks_intervals:
            for fit in self._fits:
                fit._add_intervals()
            self._result = self._joined_result()

    def _summary_rows(self, level: float) -> Floats:
        self._add_intervals()
        rows, places = self._result.summary.copy(), self.model._own_names(self._result.names)
        for fit in self._fits:
            rows[[places[name] for name in fit._result.names]] = fit._summary_rows(level)
        return rows

    def _draw(self, count: int, seed: int | None = None, threads: int | None = None) -> _core.Draws:
        seeds = _seeds(self.seed if seed is None else resolve_seed(seed), len(self._fits))
        draws = [fit._draw(count, own, threads) for fit, own in zip(self._fits, seeds, strict=True)]
        return _core.draws_side_by_side(*self._core_models(), draws)

    def _joint_draws(self, threads: int | None = None) -> _core.Draws:
        if self._draws is None:  # the pieces keep their own, to be saved with them
            draws = [fit._joint_draws(threads) for fit in self._fits]
            self._draws = _core.draws_side_by_side(*self._core_models(), draws)
        return self._draws

    def _state(self) -> State:
        pieces = [fit._state() for fit in self._fits]
        return {"pieces": pieces, "settings": dict(self._settings), "seed": self.seed}

    def _check_sizes(self) -> None:
        for fit in self._fits:
            fit._check_sizes()

    @classmethod
    def _from_state(cls, model: Fittable[Any], state: State) -> Fit:
        joint = cast("Joint", model)
        pairs = zip(joint._pieces, state["pieces"], strict=True)
        fits = [JointFit._from_state(*pair) for pair in pairs]
        return cls(joint, fits, state["settings"], state["seed"])
