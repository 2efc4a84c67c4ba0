"""The analysis of variance of a fit by maximum likelihood."""

from typing import TYPE_CHECKING

import pandas as pd

from filbert import _core
from filbert.errors import InputError
from filbert.latent.options import core_options
from filbert.latent.predictors import prefixed
from filbert.latent.tables.hypotheses import hypotheses_of_part

if TYPE_CHECKING:
    from filbert.latent.fit import Fit

# What the core calls each.
_COLUMNS = {
    "df": "df",
    "df_residual": "residual_df",
    "statistic": "statistic",
    "p_value": "p_value",
    "df_reference": "reference_df",
}


def anova(fit: "Fit") -> pd.DataFrame:
    """Return the type III test of each term of the formulas, and the test of each smooth.

    The columns are `df`, `df_residual` (Satterthwaite's), `statistic` (F) and `p_value`. A term is
    averaged equally over the other factors, with the numbers that it interacts with at 0, whatever
    the coding. A smooth's `df` is its effective one, and `df_reference` is that of its F.

    Raises:
        InputError: The fit is not by "ml".
    """
    if fit.method != "ml":
        raise InputError(
            f'anova needs a fit by "ml", not {fit.method!r}. For a Bayesian fit, use '
            "fit.differences, or fb.compare with and without the term."
        )
    rows, has_smooths = {}, False
    for prefix in fit.model._parts:
        part = fit._of_part(prefix)._fitted_alone()
        with part._running() as run:
            options = core_options(part._settings, run)
            for name, hypothesis in hypotheses_of_part(part.model).items():
                test = _core.test(part.model._core_model, part._result, hypothesis, options)
                rows[prefixed(prefix, name)] = [getattr(test, own) for own in _COLUMNS.values()]
                has_smooths |= hypothesis.smooth >= 0
    index = pd.Index(list(rows), name="term")
    table = pd.DataFrame(list(rows.values()), index, list(_COLUMNS), dtype=float)
    return table if has_smooths else table.drop(columns="df_reference")
