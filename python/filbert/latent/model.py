"""A latent Gaussian model, from the user's table to the core."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Column, Floats
from filbert._display import Page
from filbert._run import flag, interruptible
from filbert._sparse import ORDERING
from filbert._state import from_plain, to_plain
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula.responses import BoundedColumn
from filbert.latent.censoring import (
    Baselines,
    bounds_of,
    censored_family,
    lower_ends,
    read_truncate,
)
from filbert.latent.describe import model_page
from filbert.latent.family import Family, as_family, read_response, response_levels
from filbert.latent.fit import Fit
from filbert.latent.fittable import Fittable, core_priors
from filbert.latent.lag_rows import with_histories
from filbert.latent.marginal import Marginals
from filbert.latent.points import point_model
from filbert.latent.predictors import Formulas, Predictor, read_predictors
from filbert.latent.recipe import Recipe, naming_rows, read_latent, read_priors, read_sources
from filbert.latent.regression import ArrayRegression, Regression
from filbert.latent.row_kinds import family_for_rows, read_precisions
from filbert.latent.terms.base import TermSpec
from filbert.priors import PriorLike


class Model(Fittable[Fit]):
    """A regression with structured Gaussian effects. It is immutable, and safe from any thread.

    Args:
        formula: Fixed effects, smooths, `offset(...)` and bars, as in `"y ~ s(x) + (1 | g)"`. A
            model made only for `fit_many` may leave the response out. In a list, each later formula
            is for a parameter of the family, as in `["y ~ x", "sigma ~ x + (1 | g)"]`. A censored
            response is `Surv(time, event)`, `Surv(start, stop, event)` or `between(low, high)`.
        data: A pandas, Polars or Arrow table, or a dict of columns.
        family: A name such as `"poisson"`, or an `fb.Family`.
        latent: Further terms, such as `fb.bym2("area", graph=graph)`.
        priors: By parameter name: a distribution, a number that fixes the parameter, or the name
            of a hyperparameter to tie it to. `"coefficients"` covers those without a key.
        trials: The totals of a binomial response. Like the next two, a column's name or an array.
        exposure: Multiplies the mean, in a family with a log link.
        weights: Multiply each row's log likelihood: 2 counts as two such rows.
        se: The known standard deviation of each row's noise. There is then no `sigma`.
        precision_weights: Each row's noise variance is `sigma` squared over this.
        strata: Condition a binomial or Poisson response on each stratum's total, which takes the
            place of the intercept. For `"cox"`, the groups that each have a baseline of their own.
        truncate: `(low, high)`, the closed range in which alone a response could have been seen.
        dropna: Leave out rows that lack anything but the response, instead of raising. A row with
            a missing response always stays, adds nothing to the likelihood and can be predicted.

    Raises:
        InputError: The message names the argument, the column and the rows.
    """

    _part = 0  # its place in a joint model
    _table: Table
    _columns: dict[str, Column]  # its exposure, trials, weights and offset
    _levels: pd.Index | None  # of an ordinal or categorical response
    _core_family: _core.Family
    _baselines: Baselines | None

    def __init__(
        self,
        formula: Formulas,
        data: Any,
        *,
        family: str | Family = "gaussian",
        latent: Iterable[TermSpec] = (),
        priors: Mapping[str, PriorLike] | None = None,
        trials: Source = None,
        exposure: Source = None,
        weights: Source = None,
        se: Source = None,
        precision_weights: Source = None,
        strata: Source = None,
        truncate: tuple[float | None, float | None] | None = None,
        dropna: bool = False,
    ) -> None:
        table, terms, family = Table(data), read_latent(latent), as_family(family)
        formula = list(formula) if isinstance(formula, list | tuple) else formula
        terms, table = with_histories(terms, table, flag(dropna, "dropna"))
        predictors = read_predictors(formula, table, family, terms, stratified=strata is not None)
        sources = read_sources(table, trials=trials, exposure=exposure, weights=weights)
        sources |= read_sources(table, se=se, precision_weights=precision_weights, strata=strata)
        if dropna:
            used = [source for predictor in predictors for source in predictor.sources(table)]
            table = table.dropna(used + [(source, name) for name, source in sources.items()])
        known, limits = read_priors(priors), read_truncate(truncate)
        self._build(Recipe(formula, table, family, terms, known, sources, limits), predictors)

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
        se: Source = None,
        precision_weights: Source = None,
        strata: Source = None,
    ) -> "Model":
        """Make a model from a response and a dense or sparse design matrix.

        `X` is used as given: no intercept is added. Its columns are called `names`, or by default
        x1, x2, ... Terms take arrays, and so need `name=`. The rest is as for `Model`.
        """
        regression, table = ArrayRegression.read(y, X, names)
        sources = read_sources(
            table, trials=trials, exposure=exposure, offset=offset, weights=weights
        )
        sources |= read_sources(table, se=se, precision_weights=precision_weights, strata=strata)
        terms, known = read_latent(latent), read_priors(priors)
        terms, table = with_histories(terms, table, dropna=False)
        return cls._from_recipe(Recipe(regression, table, as_family(family), terms, known, sources))

    from_points = classmethod(point_model)

    @classmethod
    def _from_recipe(cls, recipe: Recipe) -> "Model":
        model = cls.__new__(cls)
        model._build(recipe, recipe.predictors())
        return model

    @interruptible
    def _build(self, recipe: Recipe, predictors: list[Predictor]) -> None:
        response = self._read(recipe, predictors)
        designs = [predictor.train(recipe.table) for predictor in predictors]
        with naming_rows(self._columns):
            self._design = _core.Design(self._specify(predictors, designs), ORDERING)
        self._recipe = replace(recipe, table=recipe.table.as_read())
        if response is not None:
            self._fitted = self._with_response(response)
            self._marginals = Marginals(self._fitted)

    def _read(self, recipe: Recipe, predictors: list[Predictor]) -> Column | None:
        """Read what belongs to no one predictor, and return the response."""
        table, self._recipe = recipe.table, recipe
        if table.rows == 0:
            raise InputError(f"{table.what} has no rows.")
        self._table, self._formulas = table, predictors
        self._columns = {
            name: table.column(source, name) for name, source in recipe.sources.items()
        }
        self._trials = self._numbers("trials")
        response = self._regression.response(table)
        self._has_response = response is not None
        self._levels = response_levels(recipe.family, response)
        self._core_family = family_for_rows(recipe.family._make(self._levels), self._columns)
        if (precisions := read_precisions(self._columns, response)) is not None:
            self._trials = precisions  # the core takes them in that place
        self._read_bounds(response)
        return response

    def _read_bounds(self, response: Column | None) -> None:
        """Fit the family to a response that is censored or truncated, or has a Cox baseline."""
        recipe, self._bounds, self._baselines = self._recipe, bounds_of(response), None
        self._is_time = isinstance(response, BoundedColumn) and response.is_time
        if recipe.family.name != "cox":
            self._core_family = censored_family(self._core_family, response, recipe.truncate)
            return
        self._baselines = Baselines(self._table, recipe.sources, recipe.truncate)
        self._trials = self._baselines.numbers()
        with naming_rows({"response": response} if response else {}):
            self._core_family = self._baselines.family(response, self._numbers("weights"))

    @property
    def _is_conditional(self) -> bool:
        """Whether its likelihood is given each stratum's total."""
        return "strata" in self._columns and self._baselines is None

    def _take_up(self, predictors: list[Predictor]) -> None:
        """Name the trained predictors and their terms as the core does."""
        self._predictors = predictors
        if self.family.name == "categorical" and self._levels is not None:
            self._predictors = predictors[0].for_levels(list(map(str, self._levels[1:])))
        self._terms = dict(pair for own in self._predictors for pair in own.named_terms())

    def _specify(
        self, predictors: list[Predictor], designs: Sequence[Sequence[_core.SparseMatrix]]
    ) -> _core.ModelSpec:
        """Take up the trained predictors, and hand them to the core."""
        self._take_up(predictors)
        offset = self._numbers("offset")
        formulas = [
            own.formula(self._table, of_terms, np.empty(0) if own.parameter else offset)
            for own, of_terms in zip(predictors, designs, strict=True)
        ]
        exposure, weights = self._numbers("exposure"), self._numbers("weights")
        priors = core_priors(self._recipe.priors)
        spec = _core.ModelSpec(self._core_family, formulas, exposure, weights, priors)
        if self._is_conditional:
            spec.set_strata(self._columns["strata"].factor().codes)
        return spec

    @property
    def _regression(self) -> Regression:
        return self._formulas[0].regression

    def _numbers(self, argument: str) -> Floats:
        return self._columns[argument].numbers() if argument in self._columns else np.empty(0)

    @property
    def _weights(self) -> Floats:
        return self._numbers("weights") if "weights" in self._columns else np.ones(self._table.rows)

    def _response_values(self, response: Column, *, has_trials: bool) -> Floats:
        if isinstance(response, BoundedColumn):
            family, is_time = self._core_family, response.is_time
            return lower_ends(response.values, response.upper, family, is_time=is_time)
        return read_response(response, self.family, self._levels, has_trials=has_trials)

    def _with_response(self, response: Column) -> _core.Model:
        values = self._response_values(response, has_trials=len(self._trials) > 0)
        with naming_rows(self._columns | {"response": response}):
            return _core.Model(self._design, values, self._trials, *bounds_of(response))

    @property
    def _core_model(self) -> _core.Model:
        if not self._has_response:
            raise InputError('This model has no response. Use fit_many, or a formula "y ~ ...".')
        return self._fitted

    @property
    def _response(self) -> Floats:
        return self._core_model.response

    @property
    def formula(self) -> str | list[str] | None:
        """The formula, or the list of them; None for a model made from arrays."""
        given = self._recipe.regression
        return None if isinstance(given, ArrayRegression) else given[:]

    @property
    def family(self) -> Family:
        """The distribution of the response."""
        return self._recipe.family

    @property
    def response_name(self) -> str | None:
        """The left side of the formula, or None for a model without a response."""
        return self._regression.response_name

    @property
    def _parts(self) -> Mapping[str, "Model"]:
        return {"": self}

    @property
    def _given_priors(self) -> Mapping[str, PriorLike]:
        return self._recipe.priors

    @property
    def _index(self) -> pd.Index:
        return self._table.index

    def _as_fit(self, *arguments: Any) -> Fit:
        return Fit(self, *arguments)

    def _page(self) -> Page:
        return model_page(self)

    def __reduce__(self) -> tuple[Any, tuple[Recipe]]:
        return self._from_recipe, (self._recipe,)

    def _stored_recipe(self) -> Recipe:
        latent = [term for predictor in self._formulas for term in predictor.stored()]
        return replace(self._recipe, latent=latent)

    def _state(self) -> Any:
        return to_plain(self._stored_recipe())

    @classmethod
    def _restore(cls, state: Any) -> "Model":
        return cls._from_recipe(from_plain(state))
