"""A latent Gaussian model, from the user's table to the core."""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from filbert import _core
from filbert._column import Column, Floats
from filbert._display import Displayed, Page
from filbert._labels import listing
from filbert._run import ShowProgress, flag, interruptible, running
from filbert._sparse import ORDERING
from filbert._state import from_plain, to_plain
from filbert._table import Source, Table
from filbert.batch.shared import fit_responses
from filbert.errors import FitWarning, InputError
from filbert.latent.describe import model_page
from filbert.latent.family import Family, as_family, read_response
from filbert.latent.fit import Fit
from filbert.latent.marginal import Marginals, as_point
from filbert.latent.options import Method, check_options, core_options
from filbert.latent.recipe import Recipe, naming_rows, read_latent, read_priors, read_sources
from filbert.latent.regression import ArrayRegression, FormulaRegression, Regression
from filbert.latent.rows import Rows, rows_of
from filbert.latent.terms.base import TermSpec
from filbert.priors import DefaultCentred, DefaultNormal, JointNormal, PriorLike, from_core, to_core


class Model(Displayed):
    """A regression with structured Gaussian effects. It is immutable, and safe from any thread.

    Args:
        formula: Fixed effects, `offset(...)` and bars, as in `"y ~ x + (1 + x | g)"`. A model made
            only for `fit_many` may leave the response out.
        data: A pandas, Polars or Arrow table, or a dict of columns.
        family: A name such as `"poisson"`, or an `fb.Family`.
        latent: Further terms, such as `fb.bym2("area", graph=graph)`.
        priors: By parameter name: a distribution, a number that fixes the parameter, or the name
            of a hyperparameter to tie it to. `"coefficients"` covers those without a key.
        trials: The totals of a binomial response. Like the next two, a column's name or an array.
        exposure: Multiplies the mean, in a family with a log link.
        weights: Multiply each row's log likelihood.
        dropna: Leave out rows that lack anything but the response, instead of raising. A row with
            a missing response always stays, adds nothing to the likelihood and can be predicted.

    Raises:
        InputError: The message names the argument, the column and the rows.
    """

    def __init__(
        self,
        formula: str,
        data: Any,
        *,
        family: str | Family = "gaussian",
        latent: Iterable[TermSpec] = (),
        priors: Mapping[str, PriorLike] | None = None,
        trials: Source = None,
        exposure: Source = None,
        weights: Source = None,
        dropna: bool = False,
    ) -> None:
        table, terms = Table(data), read_latent(latent)
        regression = FormulaRegression(formula, table)
        sources = read_sources(table, trials=trials, exposure=exposure, weights=weights)
        if flag(dropna, "dropna"):
            used = regression.sources() + [(source, name) for name, source in sources.items()]
            for term in (*regression.terms, *terms):
                used += term.sources(table)
            table = table.dropna(used)
        recipe = Recipe(formula, table, as_family(family), terms, read_priors(priors), sources)
        self._build(recipe, regression)

    @classmethod
    def from_arrays(
        cls,
        y: Any,
        X: Any,
        *,
        names: Iterable[str] | None = None,
        family: str | Family = "gaussian",
        latent: Iterable[TermSpec] = (),
        priors: Mapping[str, PriorLike] | None = None,
        trials: Source = None,
        exposure: Source = None,
        offset: Source = None,
        weights: Source = None,
    ) -> "Model":
        """Make a model from a response and a dense or sparse design matrix.

        `X` is used as given: no intercept is added. Its columns are called `names`, or by default
        x1, x2, ... Terms take arrays, and so need `name=`. The rest is as for `Model`.
        """
        regression, table = ArrayRegression.read(y, X, names)
        sources = read_sources(
            table, trials=trials, exposure=exposure, offset=offset, weights=weights
        )
        terms, known = read_latent(latent), read_priors(priors)
        return cls._from_recipe(Recipe(regression, table, as_family(family), terms, known, sources))

    @classmethod
    def _from_recipe(cls, recipe: Recipe) -> "Model":
        given = recipe.regression
        model = cls.__new__(cls)
        model._build(
            recipe, FormulaRegression(given, recipe.table) if isinstance(given, str) else given
        )
        return model

    @interruptible
    def _build(self, recipe: Recipe, regression: Regression) -> None:
        table = self._table = recipe.table
        if table.rows == 0:
            raise InputError(f"{table.what} has no rows.")
        self._regression = regression
        self._columns = {
            name: table.column(source, name) for name, source in recipe.sources.items()
        }
        self._trials = self._numbers("trials")
        response = regression.response(table)
        names = regression.train(table)
        self._formula_offset = regression.offset(table)
        bound = [term.bind(table) for term in (*regression.terms, *recipe.latent)]
        self._terms = {term.name: term for term, _ in bound}
        with naming_rows(self._columns):
            self._design = _core.Design(
                family=recipe.family._make(),
                fixed=regression.matrix(table),
                coefficient_names=names,
                terms=[
                    (term.name, term.term, design, term.covariates, term.lines)
                    for term, design in bound
                ],
                offset=self._formula_offset
                if len(self._formula_offset)
                else self._numbers("offset"),
                exposure=self._numbers("exposure"),
                weights=self._numbers("weights"),
                priors={
                    key: to_core(prior, key)
                    for key, prior in recipe.priors.items()
                    if not isinstance(prior, DefaultNormal | DefaultCentred)
                },
                ordering=ORDERING,
            )
        self._recipe = replace(recipe, table=table.as_read())
        self._has_response = response is not None
        if response is not None:
            self._fitted = self._with_response(response)
            self._marginals = Marginals(self._fitted)

    def _numbers(self, argument: str) -> Floats:
        return self._columns[argument].numbers() if argument in self._columns else np.empty(0)

    def _with_response(self, response: Column, trials: Column | None = None) -> _core.Model:
        """Return the core's model for any response, by default with this model's trials."""
        columns, totals = self._columns | {"response": response}, self._trials
        if trials is not None:
            columns["trials"], totals = trials, trials.numbers()
        values = read_response(response, self.family, has_trials=len(totals) > 0)
        with naming_rows(columns):
            return _core.Model(self._design, values, totals)

    @property
    def _core_model(self) -> _core.Model:
        if not self._has_response:
            raise InputError('This model has no response. Use fit_many, or a formula "y ~ ...".')
        return self._fitted

    @property
    def _response(self) -> Floats:
        return self._core_model.response

    def _rows(
        self,
        data: Any,
        exclude: str | Iterable[str] = (),
        exposure: Source = None,
        trials: Source = None,
        offset: Source = None,
        needs_exposure: bool = True,
        needs_trials: bool = True,
    ) -> Rows:
        """Prepare the fitted rows, or those of `data`, for prediction."""
        given = {"exposure": exposure, "trials": trials, "offset": offset}
        needs = {"exposure": needs_exposure, "trials": needs_trials}
        return rows_of(self, data, exclude, given, {name for name in needs if not needs[name]})

    @property
    def formula(self) -> str | None:
        """The formula, or None for a model made from arrays."""
        return self._recipe.regression if isinstance(self._recipe.regression, str) else None

    @property
    def family(self) -> Family:
        """The distribution of the response."""
        return self._recipe.family

    @property
    def response_name(self) -> str | None:
        """The left side of the formula, or None for a model without a response."""
        return self._regression.response_name

    @property
    def priors(self) -> dict[str, PriorLike]:
        """Every prior in force, defaults included. It can be edited and given to a new model."""
        # A term's correlations, such as "g.cor(Intercept,x)", share the key "g.cor".
        keys = {
            name: re.sub(r"\.cor\(.*\)$", ".cor", name) for name in self._design.parameter_names
        }
        given = self._recipe.priors.items()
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
    ) -> Fit:
        """Fit the model.

        Args:
            method: "nuts" draws from the true posterior. "nested" integrates the Laplace
                approximation over the hyperparameters, "mode" holds them at their mode, and "ml"
                maximises the likelihood.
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
        settings = check_options(method, options)
        with running(seed, threads, progress) as run:
            deferring = {**settings, "intervals": False}  # until a summary asks for them
            result = _core.fit(self._core_model, core_options(deferring, run))
        if doubts := [message for message, serious in result.findings if serious]:
            warnings.warn(" ".join(doubts), FitWarning, stacklevel=2)
        return Fit(self, result, settings, run.seed, threads, progress)

    fit_many = fit_responses

    @property
    def _has_callbacks(self) -> bool:
        return any(term.kind == "gmrf" for term in self._terms.values())

    def _term_position(self, name: object) -> int:
        if not isinstance(name, str) or name not in self._terms:
            terms = listing(self._terms) or "none"
            raise InputError(f"The model has no term {name!r}. Its terms are: {terms}.")
        return list(self._terms).index(name)

    def _page(self) -> Page:
        return model_page(self)

    def __reduce__(self) -> tuple[Any, tuple[Recipe]]:
        return self._from_recipe, (self._recipe,)

    def _state(self) -> Any:
        """Return plain data, without code, from which `_restore` builds the model again."""
        given = list(self._terms.values())[len(self._regression.terms) :]
        return to_plain(replace(self._recipe, latent=[term.stored() for term in given]))

    @classmethod
    def _restore(cls, state: Any) -> "Model":
        return cls._from_recipe(from_plain(state))
