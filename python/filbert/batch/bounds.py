"""The censoring of a batch's responses."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from filbert._column import Column
from filbert.batch.columns import Columns
from filbert.batch.latent import Block, one_row
from filbert.batch.rows import Positions
from filbert.errors import InputError
from filbert.formula.responses import interval_bounds, time_bounds
from filbert.latent.censoring import lower_ends

if TYPE_CHECKING:
    from filbert.latent.model import Model


class Censoring:
    """The events that go with the times of `Surv`, or the upper ends of `between`."""

    def __init__(self, model: "Model", given: Any, responses: Columns) -> None:
        self._model, self._own, self._shared = model, None, np.empty(0)
        if (given is None) == (len(model._bounds.upper) > 0):
            raise InputError(
                "censoring= goes with a model whose response is Surv(...) or between(...), and "
                "such a model needs it: the events of the times, or the upper ends."
            )
        if isinstance(given, Mapping) or len(getattr(given, "shape", ())) == 2:
            self._own = own = Columns(given, model._table, "censoring")
            named = own.names and responses.names
            if own.count != responses.count or (named and own.names != responses.names):
                raise InputError("censoring must have the columns of responses, in their order.")
        elif given is not None:
            self._shared = model._table.numbers(given, "censoring", missing=True)

    def applied(self, block: Block, positions: Positions) -> Block:
        """Give some responses their bounds."""
        model = self._model
        if len(model._bounds.upper) == 0:
            return block
        given, faults = self._own.read(positions) if self._own else (one_row(self._shared), {})
        given = np.broadcast_to(given, block.values.shape)
        for row in range(len(given) if model._is_time else 0):
            try:
                Column("censoring", given[row], index=model._table.index).events(missing=True)
                times = Column("The response", block.values[row], index=model._table.index)
                times.refuse(times.values < 0, "is a negative time")
            except InputError as error:
                faults[row] = str(error)
        low, upper = (time_bounds if model._is_time else interval_bounds)(block.values, given)
        low = lower_ends(low, upper, model._core_family, is_time=model._is_time)
        entry = one_row(model._bounds.entry)
        return replace(block, values=low, upper=upper, entry=entry, faults=faults | block.faults)
