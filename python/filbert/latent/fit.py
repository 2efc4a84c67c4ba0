"""The result of fitting a latent Gaussian model."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert import _core
from filbert._archive import FilePath, State, write_archive
from filbert._column import Floats
from filbert._display import Displayed, Page
from filbert._run import ShowProgress, running
from filbert._table import Source
from filbert.errors import InputError
from filbert.latent.derived import derive
from filbert.latent.describe import fit_page
from filbert.latent.draws import NamedArrays
from filbert.latent.loo import Loo, cross_validate
from filbert.latent.options import Method, core_options
from filbert.latent.partial_effects import lag_effects
from filbert.latent.prediction import Outputs
from filbert.latent.saved_sizes import check_sizes
from filbert.latent.search import Pilot, Search, pilot_of, search_of
from filbert.latent.summaries import (
    DEFAULT_LEVEL,
    Contrasts,
    check_contrasts,
    check_level,
    contrast_weights,
    summary_table,
)
from filbert.latent.tables.anova import anova
from filbert.latent.tables.differences import differences
from filbert.latent.tables.means import means

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from filbert.latent.fittable import Fittable
    from filbert.latent.model import Model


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
        method: How: "nuts", "nested", "mode", "ml" or "prior".
        seed: The seed that repeats this fit, also when none was given.
        exact: Whether the draws follow the true posterior, and not an approximation of it.
        converged: Whether nothing was found that makes the fit untrustworthy.
        diagnostics: All that was found, in plain sentences.
        log_evidence: log p(y) for a Bayesian fit; otherwise None.
        log_evidence_error: Its standard error, for "nested" and the default; otherwise None.
        log_likelihood: The maximum for "ml", restricted with `reml=True`; otherwise None.
        aic: Akaike's criterion for "ml"; otherwise None.
        bic: Schwarz's criterion for "ml"; otherwise None.
    """

    model: Model
    _saved_as = "latent fit"

    def __init__(
        self,
        model: Fittable[Any],
        result: _core.Fit,
        settings: Mapping[str, Any],
        seed: int,
        threads: int | None = None,
        progress: ShowProgress = "auto",
    ) -> None:
        self.model = cast("Model", model)  # a joint fit has its own, and none of the calls on rows
        self.method: Method = settings["method"]
        self.seed = seed
        self.exact = result.exact
        self.converged = result.converged
        self.diagnostics = [message for message, _ in result.findings]
        self.log_evidence = _if_known(result.log_evidence)
        self.log_evidence_error = _if_known(result.log_evidence_error)
        self.log_likelihood = _if_known(result.log_likelihood)
        self.aic, self.bic = _if_known(result.aic), _if_known(result.bic)
        self._result, self._settings = result, settings
        self._threads, self._progress = threads, progress
        self._draws = result.draws if self._holds_draws else None
        self._arrays: dict[str, NDArray[Any]] = {}
        self._effects: dict[tuple[int, float], Floats] = {}
        self._summaries: dict[float, Floats] = {}

    def summary(self, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """Return a row for each coefficient and free hyperparameter.

        The columns are `mean`, `sd`, `q2.5`, `q50` and `q97.5`. "nuts" adds `ess_bulk`, `ess_tail`
        and `r_hat`. For "ml", `mean` and `sd` are the estimate and its standard error, and the
        coefficients add `df` and `p_value`. Its hyperparameters have profile intervals, which the
        first call computes.

        Args:
            level: The probability that an interval holds. With 0.9 its ends are `q5` and `q95`.
        """
        level = check_level(level)
        own = self.model._own_names(self._result.names)
        rows = self._summary_rows(level)[list(own.values())]
        return summary_table(rows, pd.Index(own), self.method, level)

    def _summary_rows(self, level: float) -> Floats:
        """Return the core's summary of every name."""
        self._add_intervals()
        if level == DEFAULT_LEVEL:
            return self._result.summary
        if level not in self._summaries:
            with self._running() as run:
                options, model = core_options(self._settings, run), self.model._core_model
                self._summaries[level] = _core.summarise(model, self._result, level, options)
        return self._summaries[level]

    @property
    def _holds_draws(self) -> bool:
        """Whether its draws came with it, and cannot be made on demand."""
        return self.method in ("nuts", "prior")

    @property
    def _names(self) -> list[str]:
        return list(self.model._own_names(self._result.names))

    def covariance(self) -> pd.DataFrame:
        """Return the covariance of the coefficients."""
        names = self.model._design.coefficient_names
        values, own = (
            self._result.covariance.reshape(len(names), len(names)),
            self.model._own_names(names),
        )
        places = list(own.values())
        return pd.DataFrame(values[np.ix_(places, places)], list(own), list(own))

    def contrast(self, contrasts: Contrasts, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """Return rows like those of `summary()` for linear combinations of the coefficients.

        Args:
            contrasts: Weights by name, as in `{"c - b": {"arm[T.c]": 1, "arm[T.b]": -1}}`.
            level: The probability that an interval holds.
        """
        contrasts, level = check_contrasts(contrasts), check_level(level)
        names = self.model._design.coefficient_names
        own, weights = self.model._own_names(names), np.zeros((len(contrasts), len(names)))
        if contrasts:
            weights[:, list(own.values())] = contrast_weights(contrasts, list(own))
        rows = [
            self._result.summary[:0],
            *(_core.contrast(self._result, row, level) for row in weights.tolist()),
        ]
        return summary_table(np.concatenate(rows), pd.Index(list(contrasts)), self.method, level)

    derive = derive

    def effects(self, term: str, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """Return the first five columns of `summary()` for each level of a term, by label."""
        position, level = self.model._term_position(term), check_level(level)
        if (position, level) not in self._effects:
            with self._running() as run:
                design = self.model._design
                self._effects[position, level] = _core.summarise_effects(
                    design, self._result, position, run, level
                )
        return summary_table(
            self._effects[position, level], self.model._terms[term].labels, level=level
        )

    lag_effects = lag_effects
    means = means
    differences = differences
    anova = anova

    @property
    def draws(self) -> Mapping[str, Floats]:
        """Joint draws by name: (chain, draw), or (chain, draw, level) for "<term>.effect".

        A fit without chains makes one chain of independent draws when they are first needed.
        """
        names = [*self._names, *(f"{name}.effect" for name in self.model._terms)]
        return NamedArrays("draws", names, self._named_draws)

    @property
    def thinning(self) -> int:
        """Draw k of an effect goes with draw k * thinning of a parameter. Usually it is 1."""
        return self._joint_draws().thinning

    @property
    def sample_stats(self) -> Mapping[str, NDArray[Any]]:
        """What "nuts" did for each draw, as arrays (chain, draw). Other fits have none."""
        stats = self._result.stats if self.method == "nuts" else {}
        chains = self._result.draws.chains
        return NamedArrays("sample_stats", stats, lambda name: stats[name].reshape(chains, -1))

    @property
    def pilot(self) -> Pilot:
        """The heaviest mode of the hyperparameters, and the curvature there."""
        return pilot_of(self._searched())

    @property
    def search(self) -> Search:
        """What the search did: its starts, the modes with their masses, and what it then chose."""
        return search_of(self._searched())

    def _searched(self) -> _core.Fit:
        if self.method == "prior":
            raise InputError("Draws from the prior need no search, so there is none to report.")
        return self._result

    def predict(
        self,
        data: Any = None,
        kind: str = "mean",
        *,
        times: Sequence[float] | Floats | None = None,
        exclude: str | Iterable[str] = (),
        only: str | Iterable[str] | None = None,
        by: Source = None,
        weights: Source = None,
        average: bool = False,
        above: float | None = None,
        level: float = DEFAULT_LEVEL,
        exposure: Source = None,
        trials: Source = None,
        offset: Source = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """Return the first five columns of `summary()` for each row, in the order of `data`.

        A level that the fit has not seen gets a new effect in each draw. For "ml", `mean` is the
        value at the estimates, except where there is such a level.

        Args:
            data: New rows; by default the fitted ones, with those that lack a response.
            kind: "link" (offsets included), "mean" (E[y]), "rate" (E[y] at an exposure of 1 and
                one trial), "response" (a new y), or a parameter of the family, such as "zero". For
                an ordinal or categorical response, "mean" is each level's probability, indexed by
                (row, level). "survival" is P(y > time), indexed by (row, time).
            times: Those at which "survival" is wanted.
            exclude: Terms to leave out, or "all". Their columns are then not needed.
            only: For a partial effect, with kind="link": terms, or columns of the fixed effects.
                The result is what these add to the predictor, and no other column is needed.
            by: A column, a list of columns or an array of labels. The result is then by group:
                the sum of its rows within each draw.
            weights: Multiply the rows in that sum.
            average: Divide that sum by the group's total weight.
            above: Add the column `p_above`, the probability of exceeding this number.
            level: The probability that an interval holds.
            exposure: A column, an array or one number, in place of the model's. If the model was
                given an array, new data needs it. Likewise the next two.
            trials: The totals of a binomial response.
            offset: Added to the offsets of the formula.
            seed: For new effects and responses; by default the fit's.
            threads: By default the fit's.
        """
        given = {"exposure": exposure, "trials": trials, "offset": offset}
        outputs = Outputs(self, data, kind, exclude, by, weights, average, given, times, only)
        return outputs.summary(above, seed, level, threads)

    def predict_draws(
        self,
        data: Any = None,
        kind: str = "mean",
        *,
        times: Sequence[float] | Floats | None = None,
        exclude: str | Iterable[str] = (),
        only: str | Iterable[str] | None = None,
        by: Source = None,
        weights: Source = None,
        average: bool = False,
        exposure: Source = None,
        trials: Source = None,
        offset: Source = None,
        draws: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Floats:
        """Return the draws behind `predict`, as an array (chain, draw, row or group).

        Probabilities of levels, or survival at times, have a last axis for those. A simulated level
        is its number, or its position if it is text.

        `draws` is their number for each chain. "nuts" and "prior" space them evenly along
        their chains; the other methods make new ones when `draws` or `seed` is given.
        """
        given = {"exposure": exposure, "trials": trials, "offset": offset}
        outputs = Outputs(self, data, kind, exclude, by, weights, average, given, times, only)
        return outputs.draws(draws, seed, threads)

    def pointwise_log_likelihood(self) -> Floats:
        """Return each row's weighted log likelihood (chain, draw, row), 0 if it has none."""
        joint = self._joint_draws()
        with self._running() as run:
            values = _core.log_likelihood_draws(self.model._core_model, joint, run)
        return np.moveaxis(
            values.reshape(-1, joint.chains, joint.kept)[self.model._own_rows], 0, -1
        )

    def loo(self, groups: Any = None) -> Loo:
        """Cross-validate by leaving out one row, or one group of rows, at a time.

        It stays reliable where each row has an effect of its own, and warns where it is not.

        Args:
            groups: Sites, years or blocks to leave out whole: a column, a list of columns or an
                array of labels. For a joint fit, a column of every part, or a dict by part.
        """
        return cross_validate(self, groups)

    def residuals(self, seed: int | None = None) -> pd.Series[float]:
        """Return randomised quantile residuals, which are standard normal if the model is right.

        They are taken at one joint draw, which `seed` (by default the fit's) chooses. A row whose
        response is missing has NaN.
        """
        joint = self._joint_draws() if self._holds_draws else self._draw(1, seed)
        with self._running(seed) as run:
            values = _core.quantile_residuals(self.model._core_model, joint, run)
        return pd.Series(values[self.model._own_rows], self.model._index, name="residual")

    def to_arviz(self, *, log_likelihood: bool = False, posterior_predictive: bool = False) -> Any:
        """Return the draws for ArviZ: an InferenceData in its 0.x series, a DataTree from 1.0.

        Args:
            log_likelihood: Add each observed row's log likelihood, for `arviz.loo`.
            posterior_predictive: Add a simulated response for each observed row and draw.
        """
        from filbert.latent.to_arviz import to_arviz

        return to_arviz(self, log_likelihood, posterior_predictive)

    def plot(self, what: str = "overview", *arguments: Any, **options: Any) -> Figure:
        """Draw the fit, and return the Matplotlib figure.

        Each kind of plot has its own options. All but "trace" take `level`, the probability that
        an interval or a band holds.

        Args:
            what: A kind of plot, or a term's name.

                - "overview": the posteriors and every term. `parameters` chooses among those.
                - "posterior", "trace": each of `parameters` against its prior, or its chains.
                - "check": the response against simulated ones.
                - "residuals": quantile residuals against normal quantiles, fitted values and each
                  of `covariates`, at the draw that `seed` chooses.
                - "survival": the model's curve against Kaplan-Meier's.
                - "prediction": what `predict` gives for the same arguments, as a map, a raster or
                  a series. `geometry` is a polygon by label, such as a GeoSeries or a dict. `along`
                  names the column of the horizontal axis or of those labels, or two coordinates,
                  and `split` the columns whose labels each get a curve or a map. By default both
                  follow from the model and `by`. `log` sets the scale, and `label` its name.
                - "means": what `means` gives for the same arguments. The first of `names` runs
                  along the axis, the next column has colours, and any others have panels.
                - A term's name: its effect with a band, or a map of its field or over `geometry`.
                  For a smooth or a lag, `scale="response"` gives the mean or a ratio.
        """
        from filbert.latent.plots import plot_fit

        return plot_fit(self, what, arguments, options)

    def save(self, path: FilePath) -> None:
        """Write the fit and its model's data to one file, which `filbert.load` opens."""
        if self.model._has_callbacks:
            self._add_intervals()  # the file holds no code to make these with later
            self._joint_draws()
        write_archive(path, self._saved_as, {"model": self.model._state(), "fit": self._state()})

    def _state(self) -> State:
        return {
            "result": _plain(self._result),
            "settings": dict(self._settings),
            "seed": self.seed,
            "draws": None if self._holds_draws else _plain(self._draws),
        }

    @classmethod
    def _from_state(cls, model: Fittable[Any], state: State) -> Fit:
        fit = cls(model, _core.Fit(state["result"]), state["settings"], state["seed"])
        if state["draws"] is not None:
            fit._draws = _core.Draws(state["draws"])
        return fit

    @classmethod
    def _restore(cls, state: State) -> Fit:
        from filbert.latent.model import Model

        fit = cls._from_state(Model._restore(state["model"]), state["fit"])
        fit._check_sizes()
        return fit

    def _check_sizes(self) -> None:
        check_sizes(self.model, self._result, self._draws, self.method)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_state, (self.model, self._state())

    def _of_part(self, prefix: str) -> Fit:
        """Return the fit of one of the model's `_parts`."""
        return self

    def _fitted_alone(self) -> Fit:
        """Return it without any parts that were fitted apart from it."""
        return self

    def _running(
        self, seed: int | None = None, threads: int | None = None
    ) -> AbstractContextManager[_core.RunOptions]:
        """Start a job with this fit's progress and, unless given others, its seed and threads."""
        threads = self._threads if threads is None else threads
        return running(self.seed if seed is None else seed, threads, self._progress)

    def _add_intervals(self) -> None:
        if self._result.peak.lacks_intervals and self._settings.get("intervals", True):
            with self._running() as run:
                options = core_options(self._settings, run)
                self._result = _core.with_intervals(self.model._core_model, self._result, options)

    def _draw(self, count: int, seed: int | None = None, threads: int | None = None) -> _core.Draws:
        with self._running(seed, threads) as run:
            options = core_options({**self._settings, "draws": count}, run)
            return _core.make_draws(self.model._core_model, self._result, options)

    def _joint_draws(self, threads: int | None = None) -> _core.Draws:
        if self._draws is None:
            self._draws = self._draw(self._settings["draws"], None, threads)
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
