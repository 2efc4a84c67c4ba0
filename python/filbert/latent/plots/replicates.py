"""The observed responses beside sets of them that are simulated from the fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from filbert import _core
from filbert._column import Floats
from filbert.latent.plots.fitted import counted_rows, fitted_rows
from filbert.latent.prediction import Quantity, request_for, shown_responses

if TYPE_CHECKING:
    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

_SIMULATIONS, _LEAST_SIMULATIONS = 400, 40
_MOST_VALUES = 2 * 10**7
_MOST_COPIES = 200


@dataclass(frozen=True)
class Replicates:
    """Responses with their weights. A row of weight 4 stands for four, so it is here four times."""

    rows: NDArray[np.intp]  # positions in the model's table
    observed: Floats
    simulated: Floats  # by simulation, and then like `observed`
    weights: Floats

    def quantiles(self, levels: Floats, above: float) -> tuple[Floats, Floats]:
        """Return those of the responses above a value, and of each simulation that has any."""
        equal = np.ptp(self.weights) == 0
        found = [
            np.quantile(
                values[kept],
                levels,
                method="inverted_cdf",
                weights=None if equal else self.weights[kept],
            )
            for values in (self.observed, *self.simulated)
            if (kept := values > above).any()
        ]
        return found[0], np.reshape(found[1:], (-1, len(levels)))

    def totals(self, edges: Floats) -> tuple[Floats, Floats]:
        """Count the responses from each edge up to the next, and likewise each simulation's."""
        found = [
            np.bincount(np.searchsorted(edges, values, "right"), self.weights, len(edges) + 1)
            for values in (self.observed, *self.simulated)
        ]
        counts = np.array(found, np.float64)[:, 1:-1]
        return counts[0], counts[1:]


def _draws(fit: "Fit", quantity: Quantity, stream: int = 0) -> Floats:
    """Predict by simulation and row. Every call has the same draws, and a stream its own noise."""
    model, joint = fit.model, fit._joint_draws()
    each = int(np.clip(_simulations(model) // joint.chains, 1, joint.kept))
    rows = fitted_rows(model, quantity.kind)
    with fit._running(fit.seed ^ stream) as run:
        request = request_for(model, rows, quantity, run, draws=each)
        return _core.predict_draws(model._design, joint, request).reshape(rows.table.rows, -1).T


def _simulations(model: "Model") -> int:
    values = model._table.rows * (1 if model._levels is None else len(model._levels))
    return int(np.clip(_MOST_VALUES // values, _LEAST_SIMULATIONS, _SIMULATIONS))


def replicate(fit: "Fit") -> Replicates:
    """Simulate the rows that have a response and a weight."""
    response, weights = shown_responses(fit.model), fit.model._weights
    most = np.clip(_MOST_VALUES // (_simulations(fit.model) * len(response)), 1, _MOST_COPIES)
    copies = counted_rows(fit.model) * np.minimum(np.ceil(weights), most)
    rows = [np.flatnonzero(copies > copy) for copy in range(int(copies.max()))]
    simulated = [_draws(fit, Quantity("response"), k)[:, own] for k, own in enumerate(rows)]
    kept = np.concatenate(rows)
    return Replicates(kept, response[kept], np.hstack(simulated), weights[kept] / copies[kept])


def chances(fit: "Fit") -> Floats:
    """Return what `replicate` drew from, by simulation, row and level, or of the one event."""
    levels = fit.model._levels
    wanted = [Quantity("probability", str(own)) for own in (() if levels is None else levels)]
    return np.stack([_draws(fit, own) for own in wanted or [Quantity("mean")]], axis=-1)
