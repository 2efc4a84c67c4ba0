"""Ranking fits of one response."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats
from filbert._sparse import to_scipy
from filbert.errors import InputError
from filbert.latent.fit import Fit
from filbert.latent.left_out_groups import group_codes
from filbert.latent.model import Model
from filbert.latent.tables.nesting import Shape, nested_tests


class _Scored:
    """The rows that a model's likelihood is of."""

    def __init__(self, model: Model) -> None:
        table, response = model._table, model._response
        per_row = {name: model._numbers(name) for name in ("trials", "weights", "exposure")}
        per_row = {name: v if len(v) else np.ones(table.rows) for name, v in per_row.items()}
        counted = ~np.isnan(response) & np.all([v > 0 for v in per_row.values()], axis=0)
        if len(model._trials):  # or precisions
            counted &= model._trials > 0
        self.counted = counted
        self.name, self.given_rows = model.response_name, table.given_rows
        self.positions = np.flatnonzero(counted) if table.kept is None else table.kept[counted]
        self.response: Floats = response[counted]
        self.trials: Floats = per_row["trials"][counted]
        self.weights: Floats = per_row["weights"][counted]
        strata = model._columns.get("strata")
        self.strata = pd.factorize(strata.factor().codes[counted])[0] if strata else np.empty(0)
        self.bounds = [own[counted] if len(own) else own for own in model._bounds]
        self.risk_sets = None if model._baselines is None else model._trials.tobytes()

    def difference(self, other: "_Scored") -> str | None:
        """Say how two models' data differ, if they do."""
        sizes = len(self.response), len(other.response)
        if sizes[0] != sizes[1]:
            return f"use different rows ({sizes[0]:,} and {sizes[1]:,}). Fit both to the same rows"
        if self.given_rows == other.given_rows and (self.positions != other.positions).any():
            return "use different rows. Fit both to the same rows"
        if (self.response != other.response).any():
            if self.name == other.name:
                return "use different rows, or the same in another order. Fit both to one table"
            return (
                f"have different responses ({self.name!r} and {other.name!r}), so their densities "
                'are in different units. For a log response, fit y with family="lognormal"'
            )
        if not all(map(np.array_equal, self.bounds, other.bounds)):
            return "have different censoring"
        if self.risk_sets != other.risk_sets:
            return "are not both Cox models with the same strata, whose likelihoods alone compare"
        for what in ("trials", "weights", "strata"):
            if not np.array_equal(getattr(self, what), getattr(other, what)):
                return f"have different {what}"
        return None


def _same_coefficients(first: Model, second: Model) -> bool:
    def columns(model: Model) -> set[tuple[str, bytes]]:
        found = set()
        for predictor in model._predictors:
            matrix = to_scipy(predictor.regression.matrix(model._table)).tocsc()
            matrix.eliminate_zeros()
            parts = np.split(np.c_[matrix.indices, matrix.data], matrix.indptr[1:-1])
            found |= {(predictor.parameter, part.tobytes()) for part in parts}
        return found

    def estimated(model: Model) -> int:
        priors, names = model.priors, model._own_names(model._design.coefficient_names)
        return sum(not isinstance(priors[name], float) for name in names)

    return estimated(first) == estimated(second) and columns(first) == columns(second)


def _obstacle(first: Fit, second: Fit) -> str | None:
    """Say why two fits cannot be ranked, if they cannot."""
    if (first.method == "ml") != (second.method == "ml"):
        return 'are scored differently: "ml" by AIC and the others by loo(). Fit both one way'
    if first.method == "ml" and any(fit.model._own_rows != slice(None) for fit in (first, second)):
        return "include a part of a joint fit, which has no likelihood of its own. Compare wholes"
    if len(first.model._parts) != len(second.model._parts):
        return "have different numbers of responses"
    pairs = list(zip(first.model._parts.values(), second.model._parts.values(), strict=True))
    for one, other in pairs:
        if difference := _Scored(one).difference(_Scored(other)):
            return difference
    if first._result.reml != second._result.reml:
        return "have different likelihoods, since only one is by REML. Refit it with reml=False"
    if first._result.reml and not all(_same_coefficients(*pair) for pair in pairs):
        return (
            "are REML fits with different coefficients, so their likelihoods are of different "
            "residuals. Refit both with reml=False"
        )
    return None


def _by_aic(fits: list[Fit], names: list[Hashable]) -> pd.DataFrame:
    table = pd.DataFrame(
        [(fit.aic, fit.bic, fit.log_likelihood) for fit in fits],
        columns=["aic", "bic", "log_likelihood"],
    )
    table.insert(1, "aic_diff", table["aic"] - table["aic"].min())
    shapes = [Shape(f, [_Scored(part).counted for part in f.model._parts.values()]) for f in fits]
    p_values, smaller = zip(*nested_tests(shapes), strict=True)
    table["p_value"] = p_values
    table["against"] = pd.Series([None if k is None else names[k] for k in smaller], dtype=object)
    return table.sort_values("aic", kind="stable")


def _by_loo(fits: list[Fit], groups: Any) -> pd.DataFrame:
    if groups is not None:
        first, *others = (group_codes(fit.model, groups)[0][fit.model._own_rows] for fit in fits)
        if any(len(own) == len(first) and (own != first).any() for own in others):
            raise InputError("The fits' tables put the rows in different groups.")
    loos = [fit.loo(groups) for fit in fits]
    if groups is not None and not all(
        loo.pointwise.index.equals(loos[0].pointwise.index) for loo in loos
    ):
        raise InputError("The fits' tables have different groups.")
    best = max(loos, key=lambda loo: loo.elpd)
    weights = loos[0]._weights
    rows = []
    for loo in loos:
        gaps = loo.pointwise.to_numpy() - best.pointwise.to_numpy()
        se_diff = _core.standard_error_of_sum(gaps, weights)
        rows.append((loo.elpd, loo.se, loo.elpd - best.elpd, se_diff, loo.p_loo))
    table = pd.DataFrame(rows, columns=["elpd", "se", "elpd_diff", "se_diff", "p_loo"])
    return table.sort_values("elpd", ascending=False, kind="stable")


def compare(fits: Mapping[Any, Fit], groups: Any = None) -> pd.DataFrame:
    """Rank fits of the same rows, with the best first.

    Bayesian fits are ranked by `Fit.loo`: `elpd`, `se` and `p_loo`, with `elpd_diff` from the best
    and its standard error `se_diff`. Fits by "ml" are ranked by `aic`, with `aic_diff`, `bic` and
    `log_likelihood`. `converged` repeats each fit's flag.

    A fit by "ml" that has others as special cases is tested against the largest of those, which
    `against` names. `p_value` is that of the likelihood ratio, with the boundary allowed for where
    a variance is tested. It is NaN for the other fits.

    Args:
        fits: The fits by name, as in `{"spatial": fit1, "plain": fit2}`.
        groups: Rank by leaving out these groups, as in `Fit.loo`; fits by "ml" too.

    Raises:
        InputError: The scores cannot be compared. The message says why.
    """
    if not isinstance(fits, Mapping) or not fits:
        raise InputError('compare takes a dict of fits by name, such as {"a": fit1, "b": fit2}.')
    names: list[Hashable] = list(fits)
    for name, fit in fits.items():
        if not isinstance(fit, Fit):
            raise InputError(
                f"compare takes fits of fb.Model, but {name!r} is a {type(fit).__name__}."
            )
        if fit.method == "prior":
            raise InputError(f"{name!r} holds draws from the prior, which have no score. Fit it.")
    ordered = list(fits.values())
    for name, fit in zip(names[1:], ordered[1:], strict=True):
        if obstacle := _obstacle(ordered[0], fit):
            raise InputError(f"{names[0]!r} and {name!r} {obstacle}.")
    by_aic = ordered[0].method == "ml" and groups is None
    table = _by_aic(ordered, names) if by_aic else _by_loo(ordered, groups)
    table["converged"] = [ordered[place].converged for place in table.index]
    table.index = pd.Index([names[place] for place in table.index], tupleize_cols=False)
    return table
