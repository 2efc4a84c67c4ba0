"""One quantity, such as the link or a probability, in each cell of a reference grid."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert._sparse import from_scipy
from filbert.errors import InputError
from filbert.latent.options import core_options
from filbert.latent.prediction import Quantity, _quantities, request_for
from filbert.latent.predictors import Predictor
from filbert.latent.rows import Rows, rows_of_terms
from filbert.latent.tables.grid import (
    Averaged,
    Grid,
    Sparse,
    coefficient_places,
    combine,
    observed_rows,
    on_all_coefficients,
)

if TYPE_CHECKING:
    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

_NUDGE = 1e-3  # shows whether a quantity depends on a parameter


class Estimates(NamedTuple):
    """What "ml" knows of some combinations. `error` is what their t tests divide by."""

    mean: Floats
    sd: Floats
    error: Floats
    df: Floats


class Cells:
    """A quantity at the averaged predictors of each cell."""

    def __init__(
        self, fit: "Fit", grid: Grid, averaged: Mapping[Predictor, Averaged], quantity: Quantity
    ) -> None:
        self._fit, self._grid, self._averaged, self._quantity = fit, grid, averaged, quantity
        of = quantity.of if quantity.kind in ("link", "parameter") else ""
        self._predictor = next(own for own in averaged if own.parameter == of)

    @cached_property
    def _trials(self) -> Floats:
        """One trial, a typical precision, or the cell's stratum of a Cox model."""
        model = self._fit.model
        if self._quantity.kind in ("link", "parameter"):
            return np.empty(0)
        if model._baselines is not None:
            return model._baselines.numbers(self._grid.table())
        if "se" in model._columns or "precision_weights" in model._columns:
            return np.full(self._grid.size, model._trials[observed_rows(model)].mean())
        return np.empty(0)

    def _rows(self, averaged: Mapping[Predictor, Averaged]) -> Rows:
        model = self._fit.model
        designs = {n: from_scipy(d) for own in averaged.values() for n, d in own.terms.items()}
        rows = rows_of_terms(model, designs, self._grid.size)
        predictors = [
            (from_scipy(averaged[own].fixed), averaged[own].offset) if own in averaged else nothing
            for own, nothing in zip(model._predictors, rows.predictors, strict=True)
        ]
        return replace(rows, predictors=predictors, trials=self._trials)

    def _predict(self, averaged: Mapping[Predictor, Averaged], draws: _core.Draws) -> Floats:
        model = self._fit.model
        with self._fit._running() as run:
            request = request_for(model, self._rows(averaged), self._quantity, run)
            values = _core.predict_draws(model._design, draws, request)
        values = np.moveaxis(values.reshape(-1, draws.chains, draws.kept), 0, -1)
        if self._quantity.kind != "link" or not (cuts := _cuts(model)):
            return values
        coefficients = draws.coefficients.reshape(draws.chains, draws.count, -1)
        middle: Floats = coefficients[:, :: draws.thinning, cuts].mean(axis=-1, keepdims=True)
        return values - middle

    def draws(self) -> Floats:
        """Return the quantity by chain, draw and cell."""
        return self._predict(self._averaged, self._fit._joint_draws())

    def _estimates_as_draw(self, nudge: float = 0) -> _core.Draws:
        at = self._fit._result.approximation
        values = {
            "coefficients": at.coefficients + nudge,
            "parameters": at.parameters * (1 - nudge),
        }
        return _core.Draws({"chains": 1, "count": 1, "latent": at.latent} | values)

    def at_estimates(self) -> Floats:
        """Return the quantity at the maximum of the likelihood."""
        return self._predict(self._averaged, self._estimates_as_draw()).ravel()

    def inverse_link(self, eta: Floats, nudge: float = 0) -> Floats:
        """Return the quantity at these values of its own predictor, with any others at `nudge`."""
        if self._quantity.kind == "link":
            return eta
        bare = {
            own: Averaged(0 * rows.fixed, eta if own is self._predictor else 0 * eta + nudge, {})
            for own, rows in self._averaged.items()
        }
        return self._predict(bare, self._estimates_as_draw(nudge)).ravel()

    def slopes(self, eta: Floats) -> Floats:
        """Return the derivative of `inverse_link`."""
        step = 1e-5 * np.maximum(1, np.abs(eta))
        return (self.inverse_link(eta + step) - self.inverse_link(eta - step)) / (2 * step)

    @cached_property
    def follows_link(self) -> bool:
        """Whether the quantity is a known function of one predictor that is linear in the fit."""
        model = self._fit.model
        if any(model._is_sharing(name) for name in self._averaged[self._predictor].terms):
            return False
        if self._quantity.kind == "link":
            return True
        if model._baselines is not None or model._levels is not None:
            return False
        # At two places, since a Weibull's survival at its own scale hides its shape.
        places = (self.own_links.mean, self.own_links.mean + 0.5)
        return all(
            (self.inverse_link(eta) == self.inverse_link(eta, _NUDGE)).all() for eta in places
        )

    @cached_property
    def own_links(self) -> Estimates:
        """The estimate of each cell's link."""
        return self.link(self.each())

    @property
    def is_link(self) -> bool:
        """Whether the quantity is a predictor itself."""
        return self._quantity.kind == "link"

    def _combinations(self, weights: Sparse, predictor: Predictor) -> _core.Combinations:
        model, rows = self._fit.model, self._averaged[predictor]
        fixed = on_all_coefficients(model, coefficient_places(model, predictor), rows.fixed)
        if cuts := _cuts(model):
            shares = np.full((self._grid.size, len(cuts)), 1 / len(cuts))
            fixed = fixed - on_all_coefficients(model, cuts, shares)
        terms = [
            (model._term_position(name), from_scipy(combine(weights, design)))
            for name, design in rows.terms.items()
            if not model._is_sharing(name)
        ]
        return _core.Combinations(from_scipy(combine(weights, fixed)), terms)

    def link(self, weights: Sparse) -> Estimates:
        """Estimate combinations of the cells' values of the quantity's own predictor."""
        fit, rows = self._fit, self._combinations(weights, self._predictor)
        with fit._running() as run:
            options = core_options(fit._settings, run)
            found = _core.estimate(fit.model._core_model, fit._result, rows, options)
        mean, sd, error, df = found.reshape(-1, 4).T
        return Estimates(mean + weights @ self._averaged[self._predictor].offset, sd, error, df)

    def require_determined(self, weights: Sparse, labels: pd.Index, subject: str) -> None:
        """Refuse combinations of the cells about which the data say nothing."""
        model = self._fit.model
        for predictor in self._averaged:
            rows = self._combinations(weights, predictor)
            needed = np.array(_core.undetermined_rows(model._core_model, rows))
            if (needed >= 0).any():
                name = model._design.coefficient_names[needed[needed >= 0][0]]
                raise InputError(
                    f"The {subject} {listing(labels[needed >= 0])} is not estimable. It needs the "
                    f"coefficient {name!r}, whose column is aliased with others, as that of an "
                    "empty cell is. Keep to the levels that have data with at=, or drop the term."
                )

    def each(self) -> Sparse:
        """Return the weights that pick each cell."""
        return scipy.sparse.eye_array(self._grid.size, format="csr")


def _cuts(model: "Model") -> list[int]:
    """Return the places of an ordinal response's cuts, from whose average its link is measured."""
    if model.family.name != "ordinal":
        return []
    own = model._own_names(model._design.coefficient_names)
    return [place for name, place in own.items() if name.startswith("cut[")]


def _choose_quantities(
    model: "Model", kind: Any, on: Any, times: Any
) -> tuple[list[Quantity], pd.Index | None]:
    if isinstance(kind, str) and kind == "response":
        raise InputError('For means on the scale of the response, use kind="mean".')
    quantities, levels = _quantities(model, kind, times)
    if model._is_conditional and kind != "link":
        raise InputError(
            "With strata the model has no level of its own, only relative effects. Use "
            'kind="link", or for differences kind="ratio".'
        )
    if on is not None:
        if kind != "link":
            raise InputError(
                f"on= chooses a predictor's link, so it does not go with kind={kind!r}."
            )
        quantities, levels = [Quantity("link", on)], None
    with_formulas = [
        own.parameter for own in model._predictors if own.prefix == own.parameter != ""
    ]
    of = quantities[0].of
    if (on is not None or quantities[0].kind == "parameter") and (
        model._levels is not None or not isinstance(of, str) or of not in with_formulas
    ):
        known = "none" if model._levels is not None else listing(with_formulas) or "none"
        raise InputError(
            f"{of!r} has no formula, and so no marginal means. The parameters that have: {known}."
        )
    return quantities, levels


def _with_exposure(model: "Model", grid: Grid, rows: Averaged) -> Averaged:
    source = model._recipe.sources["exposure"]
    if not isinstance(source, str):
        seen = observed_rows(model)
        mean = np.average(model._numbers("exposure")[seen], weights=model._weights[seen])
        return replace(rows, offset=rows.offset + np.log(mean))
    if (grid.axes[source].column.numbers() <= 0).any():
        raise InputError(f"The exposure {source!r} must be above 0. Choose its values with at=.")
    logs = grid.average([source], lambda table: np.log(table.numbers(source, "exposure"))[:, None])
    return replace(rows, offset=rows.offset + logs.toarray()[:, 0])


def cells_of(
    fit: "Fit", shown: Sequence[str], at: Any, kind: Any, on: Any, times: Any
) -> tuple[Grid, list[Cells], pd.Index | None]:
    """Return the grid, what `kind` stands for in it, and the levels or times if that is several."""
    if fit.model not in fit.model._parts.values():
        first = next(iter(fit.model._parts))
        raise InputError(f"Each part has its own means, as in fit[{first!r}].means(...).")
    fit = fit._fitted_alone() if fit.method == "ml" else fit
    model = fit.model
    quantities, levels = _choose_quantities(model, kind, on, times)
    by_predictor = quantities[0].kind in ("link", "parameter")
    wanted = {quantity.of for quantity in quantities}
    predictors = [own for own in model._predictors if not by_predictor or own.parameter in wanted]
    sources, main = model._recipe.sources, model._predictors[0]
    exposed = "exposure" in sources and main in predictors and kind != "rate"
    further = [sources["exposure"]] if exposed else []
    if model._baselines is not None and "strata" in sources and not by_predictor:
        further.append(strata := sources["strata"])
        if not isinstance(strata, str) or strata not in shown:
            raise InputError(
                "Each stratum has a baseline of its own. Give the model its strata as a column, "
                "and name that in by=."
            )
    grid = Grid(model, predictors, shown, at, [name for name in further if isinstance(name, str)])
    averaged = {own: grid.rows_of(own) for own in predictors}
    if exposed:
        averaged[main] = _with_exposure(model, grid, averaged[main])
    return grid, [Cells(fit, grid, averaged, quantity) for quantity in quantities], levels
