"""The earlier values of an exposure, found for each row by its time and series."""

from dataclasses import dataclass

import numpy as np

from filbert import _core
from filbert._column import Column, Floats, Mask
from filbert._labels import Codes
from filbert._state import storable
from filbert._table import Source
from filbert.errors import RowError
from filbert.latent.terms.clock import Clock
from filbert.latent.terms.sources import Reader


@storable
@dataclass(frozen=True, eq=False)
class Exposure:
    """Where a table has an exposure, and how far back it acts."""

    x: Source
    time: Source
    series: Source
    lags: int
    step: float | None

    def sources(self) -> list[Source]:
        """List the columns and arrays that it reads."""
        return [source for source in (self.x, self.time, self.series) if source is not None]


class History:
    """The exposures of the fitted table, on which any other rows may draw."""

    def __init__(self, exposure: Exposure, fitted: Reader) -> None:
        self.exposure = exposure
        self._measure = Clock(fitted.factor(exposure.time, "time")).in_steps(exposure.step)
        self._series = (
            None if exposure.series is None else fitted.factor(exposure.series, "replicate").labels
        )
        self._fitted = self._read(fitted)
        self.values = self._fitted[0]

    def _read(self, rows: Reader) -> tuple[Floats, Floats, Codes]:
        times = rows.factor(self.exposure.time, "time")
        series = np.empty(0, np.int32)
        if self._series is not None:
            series, _ = rows.factor(self.exposure.series, "replicate").extend(self._series)
        steps = self._measure(times.labels, times.what)[times.codes]
        return rows.numbers(self.exposure.x, ""), steps, series

    def of(self, rows: Reader) -> Floats:
        """Return a matrix of rows by lags, with NaN where neither table has that time."""
        try:
            found = _core.lag_histories(self._read(rows), self.exposure.lags, self._fitted)
        except RowError as error:
            clashes = np.isin(np.arange(rows.table.rows), error.rows)
            Column(f"The term {rows.name!r}", clashes, index=rows.table.index).refuse(
                clashes,
                "has different values at one time",
                "If those are of separate series, such as cities, name them with replicate=.",
            )
            raise
        return found.reshape(-1, self.exposure.lags + 1)

    def has_times_of(self, rows: Reader) -> Mask:
        """Mark the rows whose series has a fitted exposure at their time."""
        _, steps, series = self._read(rows)
        _, fitted_steps, fitted_series = self._fitted
        if self._series is None:
            return np.isin(steps, fitted_steps)
        return np.isin(steps + 1j * series, fitted_steps + 1j * fitted_series)
