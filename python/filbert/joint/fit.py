"""The fit of a joint model, and its view of each part."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from filbert import _core
from filbert._archive import FilePath, State
from filbert._column import Floats
from filbert._labels import listing
from filbert.errors import InputError
from filbert.latent.draws import UnknownName
from filbert.latent.fit import Fit
from filbert.latent.partial_effects import summarise_term
from filbert.latent.prediction import term_request
from filbert.latent.summaries import DEFAULT_LEVEL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from filbert.joint.model import Joint


class JointFit(Fit):
    """A fitted joint model. Its names have their parts as prefixes, and its rows are (part, row).

    `fit["part"]` is that part as a `Fit`, with its own names and rows. Its draws are joint with
    those of the other parts.
    """

    model: Joint  # type: ignore[assignment]
    _saved_as = "joint fit"

    def __getitem__(self, part: str) -> Fit:
        if part not in self.model._parts:
            raise UnknownName(f"There is no part {part!r}, only {listing(self.model._parts)}.")
        return PartFit(self, part)

    def _of_part(self, prefix: str) -> Fit:
        return self[prefix]

    def _piece_with(self, part: str) -> JointFit:
        """Return the fit that the search for a part's estimates made."""
        return self

    def _of_name(self, name: object) -> tuple[Fit, str] | None:
        part, _, own = name.partition(".") if isinstance(name, str) else ("", "", "")
        known = part in self.model._parts and own.removesuffix(".effect") in self[part].model._terms
        return (self[part], own) if known else None

    def effects(self, term: str, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """As for `Fit`. Those of a sharing term include its loading."""
        if term in self.model.share and (found := self._of_name(term)):
            return found[0].effects(found[1], level)
        return super().effects(term, level)

    def predict(self, *arguments: Any, **options: Any) -> NoReturn:
        """Each part predicts its own response: use `fit["part"].predict`."""
        first = next(iter(self.model._parts))
        raise InputError(f"Each part predicts its own response, as in fit[{first!r}].predict().")

    predict_draws = predict

    def plot(self, what: str = "posterior", *arguments: Any, **options: Any) -> Figure:
        """Draw "posterior", "trace" or a term. `fit["part"].plot` draws the rest."""
        if found := self._of_name(what):
            return found[0].plot(
                f"{found[1].removesuffix('.effect')}.effect", *arguments, **options
            )
        if what not in ("posterior", "trace", "overview"):
            raise InputError(
                f'A joint fit draws "posterior", "trace" or a term, not {what!r}. For the rest, '
                "use fit[part].plot()."
            )
        return super().plot("trace" if what == "trace" else "posterior", *arguments, **options)

    @classmethod
    def _restore(cls, state: State) -> Fit:
        from filbert.joint.independent import IndependentFits
        from filbert.joint.model import Joint

        model = Joint._restore(state["model"])
        kind = IndependentFits if "pieces" in state["fit"] else cls
        fit = kind._from_state(model, state["fit"])
        fit._check_sizes()
        return fit


class PartFit(Fit):
    """One part of a joint fit. All but its own names and rows are the whole fit's."""

    def __init__(self, whole: JointFit, name: str) -> None:
        self._whole, self._name = whole, name
        self.model = whole.model._parts[name]

    def __getattr__(self, name: str) -> Any:
        if name == "_whole":  # while it is being unpickled
            raise AttributeError(name)
        return getattr(self._whole, name)

    def _add_intervals(self) -> None:
        self._whole._add_intervals()

    def _summary_rows(self, level: float) -> Floats:
        return self._whole._summary_rows(level)

    def _joint_draws(self, threads: int | None = None) -> _core.Draws:
        return self._whole._joint_draws(threads)

    def _draw(self, count: int, seed: int | None = None, threads: int | None = None) -> _core.Draws:
        return self._whole._draw(count, seed, threads)

    def _fitted_alone(self) -> Fit:
        return self._whole._piece_with(self._name)[self._name]

    def effects(self, term: str, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """As for `Fit`. Those of a sharing term include its loading."""
        self.model._term_position(term)
        if not self.model._is_sharing(term):
            return super().effects(term, level)
        return summarise_term(self, term, None, self.model._terms[term].labels, level)

    def _named_draws(self, name: str) -> Floats:
        term = name.removesuffix(".effect")
        if name in self._names or not self.model._is_sharing(term):
            return self._whole._named_draws(self.model._full_name(name))
        draws = self._joint_draws()
        with self._running() as run:
            values = _core.predict_draws(
                self.model._design, draws, term_request(self.model, term, run)
            )
        return np.moveaxis(values.reshape(-1, draws.chains, draws.kept), 0, -1)

    def save(self, path: FilePath) -> NoReturn:
        """Only the whole fit can be saved."""
        raise InputError(f"Save the whole joint fit, and take its [{self._name!r}] after loading.")

    def __reduce__(self) -> tuple[Any, ...]:
        return PartFit, (self._whole, self._name)
