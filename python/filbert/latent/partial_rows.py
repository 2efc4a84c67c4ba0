"""The rows of a partial effect: some terms and fixed effects, and nothing else."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from filbert._labels import listing
from filbert._run import one_or_several
from filbert._table import Table
from filbert.errors import InputError
from filbert.latent.lag_rows import with_new_histories
from filbert.latent.regression import FormulaRegression
from filbert.latent.rows import Rows, no_fixed_part, term_rows

if TYPE_CHECKING:
    from filbert.latent.model import Model


def partial_rows(model: Model, data: Any, only: str | Iterable[str]) -> tuple[Rows, set[str]]:
    """Prepare the rows, and name the predictors that they reach by their parameters."""
    regression, names = model._regression, one_or_several(only)
    expansion = regression.expansion if isinstance(regression, FormulaRegression) else None
    known = dict.fromkeys([*model._terms, *(expansion.columns if expansion else ())])
    if not names or not all(isinstance(name, str) and name in known for name in names):
        raise InputError(
            f"only must be some of the terms and the columns of the fixed effects "
            f"({listing(known) or 'none'}), not {only!r}."
        )
    terms = [name for name in model._terms if name in names]
    table = model._table
    if data is not None:
        table = with_new_histories((model._terms[name] for name in terms), Table(data))
    columns = {name for name in names if expansion and name in expansion.columns}
    matrix = expansion.matrix_of(columns, table) if expansion and columns else None
    if matrix is None and not terms:
        raise InputError(
            f"The fixed effects use {listing(sorted(columns))} only together with other columns. "
            "Add those to only."
        )
    fixed, parameters = [], set()
    for own in model._predictors:
        has_matrix = matrix is not None and own.regression is regression
        fixed.append((matrix, np.empty(0)) if has_matrix else no_fixed_part(own, table.rows))
        if has_matrix or any(name in terms for name, _ in own.named_terms()):
            parameters.add(own.parameter)
    return Rows(table, fixed, term_rows(model, terms, None if data is None else table)), parameters
