"""What a model and a joint model share: all that follows once the core has them."""

import re
import warnings
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd
from numpy.typing import ArrayLike

from filbert import _core
from filbert._column import Floats
from filbert._display import Displayed
from filbert._labels import listing
from filbert._run import ShowProgress, interruptible, running
from filbert.batch.shared import fit_responses
from filbert.errors import FitWarning, InputError
from filbert.latent.censoring import Bounds
from filbert.latent.marginal import Marginals, as_point
from filbert.latent.options import Method, check_options, core_options
from filbert.latent.terms.base import BoundTerm
from filbert.priors import DefaultCentred, DefaultNormal, JointNormal, PriorLike, from_core, to_core

if TYPE_CHECKING:
    from filbert.latent.fit import Fit
    from filbert.latent.model import Model


def core_priors(priors: Mapping[str, PriorLike]) -> dict[str, _core.Prior]:
    """Convert those that do not just ask for a default."""
    return {
        key: to_core(prior, key)
        for key, prior in priors.items()
        if not isinstance(prior, DefaultNormal | DefaultCentred)
    }


F = TypeVar("F", bound="Fit")


class Fittable(Displayed, Generic[F]):
    """A design in the core with its response, whose fits are of the type F."""

    _design: _core.Design
    _terms: dict[str, BoundTerm]  # those that have effects, by name
    _marginals: Marginals
    _trials: Floats  # of all its rows, or empty
    _bounds: Bounds

    @property
    @abstractmethod
    def _core_model(self) -> _core.Model: ...

    @property
    @abstractmethod
    def _parts(self) -> Mapping[str, "Model"]:
        """The models that have the responses, by their prefixes."""

    @property
    @abstractmethod
    def _given_priors(self) -> Mapping[str, PriorLike]: ...

    @property
    @abstractmethod
    def _index(self) -> pd.Index:
        """The names of its rows."""

    @abstractmethod
    def _as_fit(self, *arguments: Any) -> F:
        """Return the fit that the other arguments of `Fit` describe."""

    @abstractmethod
    def _state(self) -> Any:
        """Return plain data, without code, from which it can be built again."""

    @property
    def priors(self) -> dict[str, PriorLike]:
        """Every prior in force, defaults included. It can be edited and given to a new model."""
        # A term's correlations, such as "g.cor(Intercept,x)", share the key "g.cor".
        keys = {
            name: re.sub(r"\.cor\(.*\)$", ".cor", name) for name in self._design.parameter_names
        }
        given = self._given_priors.items()
        width: dict[str, PriorLike] = {k: p for k, p in given if isinstance(p, JointNormal)}
        return width | {
            keys.get(name, name): from_core(prior, joint=joint)
            for name, prior, joint, _ in self._core_model.priors()
        }

    @property
    def hyper_names(self) -> list[str]:
        """The free hyperparameters, in the order of `theta`."""
        return self._core_model.hyper_names

    def unconstrain(self, values: Mapping[str, float] | ArrayLike) -> Floats:
        """Map the free hyperparameters, by name, to `theta`, which has no bounds."""
        return self._core_model.unconstrain(as_point(values, self.hyper_names, "values"))

    def constrain(self, theta: ArrayLike) -> dict[str, float]:
        """Map `theta` to the free hyperparameters, by name."""
        names = self.hyper_names
        values = self._core_model.constrain(as_point(theta, names, "theta"))
        return dict(zip(names, values.tolist(), strict=True))

    @interruptible
    def log_marginal(self, values: Mapping[str, float] | None = None) -> float:
        """Return the Laplace approximation of log p(y | these hyperparameters), with constants."""
        theta = self.unconstrain({} if values is None else values)
        with self._marginals.borrow() as marginal:
            return marginal.log_marginal(theta)

    @interruptible
    def log_density(self, theta: ArrayLike) -> tuple[float, Floats]:
        """Return `log_marginal` + log prior + log Jacobian at `theta`, and its gradient."""
        point = as_point(theta, self.hyper_names, "theta")
        with self._marginals.borrow() as marginal:
            return marginal.log_density(point)

    def fit(
        self,
        method: Method = "nuts",
        *,
        seed: int | None = None,
        threads: int | None = None,
        progress: ShowProgress = "auto",
        **options: Any,
    ) -> F:
        """Fit the model.

        Args:
            method: "nuts" draws from the true posterior. "nested" integrates the Laplace
                approximation over the hyperparameters, "mode" holds them at their mode, and "ml"
                maximises the likelihood. "prior" draws from the prior, and leaves the data out.
            seed: One seed gives the same bits at any number of threads.
            threads: By default, the cores that this process may use.
            progress: Whether to show a bar. "auto" shows one in terminals and notebooks.
            **options: For "nuts": `draws` (1,000 for each chain), `warmup`, `chains` (4), `exact`
                (False samples the Laplace marginal), `target_accept`, `max_depth` and `step_size`.
                For "ml": `reml`, and `intervals` (False leaves out those of the hyperparameters).
                For methods without chains, `draws` (4,000) is how many are made on demand. All
                take `newton_tol`, `newton_max_iter` and `latent_bytes` (1 GiB, to which the draws
                of effects are thinned).

        Raises:
            FitError: No fit can be made. One that should not be trusted warns with FitWarning.
        """
        fit = self._fit(check_options(method, options), seed, threads, progress)
        if doubts := [message for message, serious in fit._result.findings if serious]:
            warnings.warn(" ".join(doubts), FitWarning, stacklevel=2)
        return fit

    def _fit(
        self,
        settings: Mapping[str, Any],
        seed: int | None,
        threads: int | None,
        progress: ShowProgress,
    ) -> F:
        with running(seed, threads, progress) as run:
            deferring = {**settings, "intervals": False}  # until a summary asks for them
            result = _core.fit(self._core_model, core_options(deferring, run))
        return self._as_fit(result, settings, run.seed, threads, progress)

    fit_many = fit_responses

    @property
    def _latent_size(self) -> int:
        return sum(bound.term.size for bound in self._terms.values())

    @property
    def _has_callbacks(self) -> bool:
        return any(term.kind == "gmrf" for term in self._terms.values())

    def _term_position(self, name: object) -> int:
        if not isinstance(name, str) or name not in self._terms:
            terms = listing(self._terms) or "none"
            raise InputError(f"The model has no term {name!r}. Its terms are: {terms}.")
        return self._design.term_names.index(self._full_name(name))

    def _is_sharing(self, term: str) -> bool:
        """Say whether one of its terms uses another's effects, times a loading."""
        return False

    @property
    def _own_rows(self) -> slice:
        """Its rows, among all of the core's responses."""
        return slice(None)

    def _own_names(self, names: Sequence[str]) -> dict[str, int]:
        """Return those of the core's names that are its own, with their positions."""
        return {name: position for position, name in enumerate(names)}

    def _full_name(self, name: str) -> str:
        """Return what the core calls one of its names."""
        return name
