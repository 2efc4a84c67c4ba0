"""The result of fitting a latent Gaussian model."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._archive import FilePath, State, write_archive
from filbert._column import Floats
from filbert._display import Displayed, Page
from filbert._run import ShowProgress, running
from filbert.latent.describe import fit_page
from filbert.latent.draws import NamedArrays
from filbert.latent.options import Method, core_options
from filbert.latent.summaries import Contrasts, contrast_weights, summary_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from filbert.latent.model import Model


@dataclass(frozen=True)
class Pilot:
    """The search for the hyperparameters' mode, on the unconstrained scale of `Model.hyper_names`.

    Attributes:
        mode: Where it ended.
        covariance: The inverse of the curvature there.
        inverse_metric: The one that sampling ended with; otherwise `covariance`.
        evaluations: How often it evaluated the Laplace approximation.
    """

    mode: Floats
    covariance: Floats
    inverse_metric: Floats
    evaluations: int


def _plain(value: Any) -> Any:
    """Turn one of the core's records into the dict that it can be made from."""
    if not hasattr(value, "fields"):
        return value
    return {name: _plain(getattr(value, name)) for name in value.fields}


def _if_known(value: float) -> float | None:
    return None if math.isnan(value) else value


class Fit(Displayed):
    """A fitted latent Gaussian model, as `Model.fit` returns it.

    Attributes:
        model: What was fitted.
        method: How: "nuts", "nested", "mode" or "ml".
        seed: The seed that repeats this fit, also when none was given.
        exact: Whether the draws follow the true posterior, and not an approximation of it.
        converged: Whether nothing was found that makes the fit untrustworthy.
        diagnostics: All that was found, in plain sentences.
        log_evidence: log p(y) for a Bayesian fit; otherwise None.
        log_likelihood: The maximum for "ml", restricted with `reml=True`; otherwise None.
        aic: Akaike's criterion for "ml"; otherwise None.
        bic: Schwarz's criterion for "ml"; otherwise None.
    """

    def __init__(
        self,
        model: Model,
        result: _core.Fit,
        settings: Mapping[str, Any],
        seed: int,
        threads: int | None = None,
        progress: ShowProgress = "auto",
    ) -> None:
        self.model = model
        self.method: Method = settings["method"]
        self.seed = seed
        self.exact = result.exact
        self.converged = result.converged
        self.diagnostics = [message for message, _ in result.findings]
        self.log_evidence = _if_known(result.log_evidence)
        self.log_likelihood = _if_known(result.log_likelihood)
        self.aic, self.bic = _if_known(result.aic), _if_known(result.bic)
        self._result, self._settings = result, settings
        self._threads, self._progress = threads, progress
        self._draws = result.draws if self.method == "nuts" else None
        self._arrays: dict[str, NDArray[Any]] = {}
        self._effects: dict[int, Floats] = {}

    def summary(self) -> pd.DataFrame:
        """Return a row for each coefficient and free hyperparameter.

        The columns are `mean`, `sd`, `q2.5`, `q50` and `q97.5`. "nuts" adds `ess_bulk`, `ess_tail`
        and `r_hat`. For "ml", `mean` and `sd` are the estimate and its standard error, and the
        coefficients add `df` and `p_value`.
        """
        return summary_table(self._result.summary, pd.Index(self._result.names), self.method)

    def covariance(self) -> pd.DataFrame:
        """Return the covariance of the coefficients."""
        names = self.model._design.coefficient_names
        values = self._result.covariance.reshape(len(names), len(names))
        return pd.DataFrame(values.copy(), names, names)

    def contrast(self, contrasts: Contrasts) -> pd.DataFrame:
        """Return rows like those of `summary()` for linear combinations of the coefficients.

        Args:
            contrasts: Weights by name, as in `{"c - b": {"arm[T.c]": 1, "arm[T.b]": -1}}`.
        """
        weights = contrast_weights(contrasts, self.model._design.coefficient_names)
        rows = [self._result.summary[:0], *(_core.contrast(self._result, row) for row in weights)]
        return summary_table(np.concatenate(rows), pd.Index(list(contrasts)), self.method)

    def effects(self, term: str) -> pd.DataFrame:
        """Return the first five columns of `summary()` for each level of a term, by label."""
        position = self.model._term_position(term)
        if position not in self._effects:
            self._effects[position] = _core.summarise_effects(
                self.model._design, self._result, position, self._threads or 0
            )
        return summary_table(self._effects[position], self.model._terms[term].labels)

    @property
    def draws(self) -> Mapping[str, Floats]:
        """Joint draws by name: (chain, draw), or (chain, draw, level) for "<term>.effect".

        A fit without chains makes one chain of independent draws when they are first needed.
        """
        names = [*self._result.names, *(f"{name}.effect" for name in self.model._terms)]
        return NamedArrays("draws", names, self._named_draws)

    @property
    def thinning(self) -> int:
        """Draw k of an effect goes with draw k * thinning of a parameter. Usually it is 1."""
        return self._joint_draws().thinning

    @property
    def sample_stats(self) -> Mapping[str, NDArray[Any]]:
        """What each transition of "nuts" did, as arrays (chain, draw). Other fits have none."""
        stats = self._result.stats if self.method == "nuts" else {}
        chains = self._result.draws.chains
        return NamedArrays("sample_stats", stats, lambda name: stats[name].reshape(chains, -1))

    @property
    def pilot(self) -> Pilot:
        """The search for the mode of the hyperparameters."""
        pilot = self._result.pilot
        square = (len(pilot.mode),) * 2
        matrices = (pilot.covariance.reshape(square), pilot.inverse_metric.reshape(square))
        return Pilot(pilot.mode, *matrices, evaluations=pilot.evaluations)

    def to_arviz(self, *, log_likelihood: bool = False, posterior_predictive: bool = False) -> Any:
        """Return the draws for ArviZ: an InferenceData in its 0.x series, a DataTree from 1.0.

        Args:
            log_likelihood: Add each observed row's log likelihood, for `arviz.loo`.
            posterior_predictive: Add a simulated response for each observed row and draw.
        """
        from filbert.latent.to_arviz import to_arviz

        return to_arviz(self, log_likelihood, posterior_predictive)

    def plot(
        self,
        what: str = "overview",
        *,
        parameters: Sequence[str] | None = None,
        geometry: Any = None,
    ) -> Figure:
        """Draw the fit, and return the Matplotlib figure.

        Args:
            what: "posterior" (each parameter against its prior), "trace", "check" (the response
                against simulated ones), a term's name (its effect with a band, or its field on
                its mesh), or "overview" (the posteriors and every term).
            parameters: The ones to show in "posterior", "trace" and "overview".
            geometry: For a map of a term: a polygon by label, such as a GeoSeries or a dict.
        """
        from filbert.latent.plots import plot_fit

        return plot_fit(self, what, parameters, geometry)

    def save(self, path: FilePath) -> None:
        """Write the fit and its model's data to one file, which `filbert.load` opens."""
        if self.model._has_callbacks:
            self._joint_draws()  # the file holds no code to make them with later
        write_archive(path, "latent fit", {"model": self.model._state(), "fit": self._state()})

    def _state(self) -> State:
        return {
            "result": _plain(self._result),
            "settings": dict(self._settings),
            "seed": self.seed,
            "draws": None if self.method == "nuts" else _plain(self._draws),
        }

    @classmethod
    def _from_state(cls, model: Model, state: State) -> Fit:
        fit = cls(model, _core.Fit(state["result"]), state["settings"], state["seed"])
        if state["draws"] is not None:
            fit._draws = _core.Draws(state["draws"])
        return fit

    @classmethod
    def _restore(cls, state: State) -> Fit:
        from filbert.latent.model import Model

        return cls._from_state(Model._restore(state["model"]), state["fit"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_state, (self.model, self._state())

    def _running(self, seed: int | None = None) -> AbstractContextManager[_core.RunOptions]:
        """Start a job with this fit's threads and progress and, unless given another, its seed."""
        return running(self.seed if seed is None else seed, self._threads, self._progress)

    def _draw(self, count: int, seed: int | None = None) -> _core.Draws:
        with self._running(seed) as run:
            options = core_options({**self._settings, "draws": count}, run)
            return _core.make_draws(self.model._core_model, self._result, options)

    def _joint_draws(self) -> _core.Draws:
        if self._draws is None:
            self._draws = self._draw(self._settings["draws"])
        return self._draws

    def _named_draws(self, name: str) -> Floats:
        draws, design = self._joint_draws(), self.model._design
        for names, values in (
            (design.coefficient_names, draws.coefficients),
            (design.parameter_names, draws.parameters),
        ):
            if name in names:
                return values.reshape(draws.chains, draws.count, -1)[..., names.index(name)]
        if name not in self._arrays:
            term = self.model._term_position(name.removesuffix(".effect"))
            effects = _core.effect_draws(design, draws, term)
            self._arrays[name] = effects.reshape(draws.chains, draws.kept, -1)
        return self._arrays[name]

    def _page(self) -> Page:
        return fit_page(self)
