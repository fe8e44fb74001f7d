"""Statistics per cell, gathered chunk by chunk."""

import numpy as np

from hexdb.terrain.arrays import Floats, divide, totals
from hexdb.terrain.scan import Runs


class Summary:
    """The area-weighted mean and the extremes. No run may mix values with NaN."""

    def __init__(self, count: int) -> None:
        self._area = np.zeros(count)
        self._integral = np.zeros(count)
        self.lowest = np.full(count, np.nan)
        self.highest = np.full(count, np.nan)

    def add(self, runs: Runs, values: Floats) -> None:
        sums = runs.reduce(np.add, values)
        known = np.flatnonzero(~np.isnan(sums))
        cell, count = runs.cell[known], len(self._area)
        self._area += totals(cell, runs.area[known], count)
        self._integral += totals(cell, (sums * runs.sample_area)[known], count)
        np.fmin.at(self.lowest, cell, runs.reduce(np.minimum, values)[known])
        np.fmax.at(self.highest, cell, runs.reduce(np.maximum, values)[known])

    @property
    def mean(self) -> Floats:
        # Rounding must not carry the mean of a flat cell past its extremes.
        return divide(self._integral, self._area).clip(self.lowest, self.highest)


def extremes(*columns: Floats) -> tuple[Floats, Floats]:
    """The least and greatest of each cell's values, passing over NaN."""
    values = np.column_stack(columns)
    return np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
