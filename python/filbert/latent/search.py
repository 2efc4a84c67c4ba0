"""What a fit's search for modes did."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats


@dataclass(frozen=True)
class Pilot:
    """The heaviest mode of the hyperparameters, on the unconstrained scale of `Model.hyper_names`.

    Attributes:
        mode: Where it lies.
        covariance: The inverse of the curvature there.
        inverse_metric: The one that sampling ended with; otherwise `covariance`.
        evaluations: How often the search evaluated the Laplace approximation.
    """

    mode: Floats
    covariance: Floats
    inverse_metric: Floats
    evaluations: int


@dataclass(frozen=True)
class Search:
    """The search for every mode, and what the method made of them.

    Attributes:
        modes: For each mode, its `mass` (its share of the posterior; NaN for "ml") and its `height`
            (the log density of the hyperparameters, or the log likelihood that was searched).
        places: For each mode, the coefficients and free hyperparameters there.
        starts: For each ascent, its `start`, the `mode` that it reached, if any, and its
            `evaluations`.
        evaluations: How often the search evaluated the Laplace approximation.
        choices: The designs and retries that followed, and any starts left out, as sentences.
    """

    modes: pd.DataFrame
    places: pd.DataFrame
    starts: pd.DataFrame
    evaluations: int
    choices: list[str]


def pilot_of(result: _core.Fit) -> Pilot:
    """Shape the core's record."""
    pilot = result.pilot
    square = (len(pilot.mode),) * 2
    matrices = (pilot.covariance.reshape(square), pilot.inverse_metric.reshape(square))
    return Pilot(pilot.mode, *matrices, evaluations=pilot.evaluations)


def search_of(result: _core.Fit) -> Search:
    """Label the core's record."""
    report = result.search
    index = pd.RangeIndex(len(report.heights), name="mode")
    reached = np.array(report.start_modes, dtype=np.int64)
    starts = {
        "start": report.starts,
        "mode": pd.arrays.IntegerArray(reached, reached < 0),
        "evaluations": report.start_evaluations,
    }
    return Search(
        pd.DataFrame({"mass": report.masses, "height": report.heights}, index),
        pd.DataFrame(report.places.reshape(len(index), len(result.names)), index, result.names),
        pd.DataFrame(starts),
        result.pilot.evaluations,
        report.choices,
    )
