"""A model's own rows, as the checks of a fit need them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from filbert._column import Mask
from filbert.latent.row_kinds import with_row_kinds
from filbert.latent.rows import Rows, rows_of

if TYPE_CHECKING:
    from filbert.latent.model import Model


def _has_precisions(model: "Model") -> bool:
    return "se" in model._columns or "precision_weights" in model._columns


def counted_rows(model: "Model") -> Mask:
    """Mark the rows that add to the likelihood."""
    counted: Mask = ~np.isnan(model._response) & (model._weights > 0)
    return counted & (model._trials > 0) if _has_precisions(model) else counted


def fitted_rows(model: "Model", kind: str = "link", exclude: Any = ()) -> Rows:
    """Prepare the rows for the core. Those that do not count may be predicted wrongly."""
    rows = rows_of(model, None, exclude, dict.fromkeys(("exposure", "trials", "offset")), ())
    if _has_precisions(model):  # a row without a response may lack its own
        return replace(rows, trials=np.where(model._trials > 0, model._trials, 1))
    return with_row_kinds(model, rows, kind)
