"""Statistics per cell, gathered chunk by chunk."""

import numpy as np

from hexdb import compiled
from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.terrain.groups import changes, divide, largest, totals
from hexdb.terrain.rasters.border_fill import fill_border
from hexdb.terrain.rasters.fields import Formula, Mosaic
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.scan import Runs

# These bound the memory that a mode takes: so many classes a cell, and so many more in a block.
_MOST_CLASSES = 256
_SPARE_CLASSES = 1 << 18


class Summary:
    """The area-weighted mean and the extremes. No run may mix values with NaN."""

    def __init__(self, count: int) -> None:
        self._area = np.zeros(count)
        self._integral = np.zeros(count)
        self.lowest = np.full(count, np.nan)
        self.highest = np.full(count, np.nan)

    def add(self, runs: Runs, values: Floats) -> None:
        if compiled.is_ready():
            held = self._area, self._integral, self.lowest, self.highest
            compiled.summarize_runs(values, runs, *held)
            return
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


class Total:
    """The sum of each cell's samples; NaN while it has none. No run may mix values with NaN."""

    def __init__(self, count: int) -> None:
        self.value = np.full(count, np.nan)

    def add(self, runs: Runs, values: Floats) -> None:
        sums = runs.reduce(np.add, values)
        cell, sums = runs.cell[~np.isnan(sums)], sums[~np.isnan(sums)]
        self.value[cell] = np.nan_to_num(self.value[cell])
        self.value += totals(cell, sums, len(self.value))


class Classes:
    """The area of each class in each cell. A run's kind is its class, or infinity for none."""

    def __init__(self, count: int, name: str) -> None:
        self._count = count
        self._name = name
        self._cell = np.empty(0, dtype=np.int64)
        self._value, self._area = np.empty(0), np.empty(0)

    def add(self, runs: Runs) -> None:
        known = np.isfinite(runs.kind)
        cell = np.append(self._cell, runs.cell[known])
        value = np.append(self._value, runs.kind[known])
        area = np.append(self._area, runs.area[known])
        order = np.lexsort((value, cell))
        cell, value = cell[order], value[order]
        first = changes(cell) | changes(value)
        self._cell, self._value = cell[first], value[first]
        self._area = totals(np.cumsum(first) - 1, area[order], len(self._cell))
        if len(self._cell) > _MOST_CLASSES * self._count + _SPARE_CLASSES:
            raise InputError(
                f"{self._name} has too many different values to be classes.",
                "The mode is for classes; for a measured quantity give --stat mean.",
            )

    @property
    def mode(self) -> Floats:
        """The class with the most area; of equals, the lowest."""
        return np.append(self._value, np.nan)[largest(self._cell, self._area, self._count)]


def summarize(field: Mosaic | Formula, block: Block, summary: Summary) -> Floats:
    """Rows of mean, least and greatest value, interpolated where the samples say too little.

    That is in cells finer than their pixels, and in those that no sample fell in.
    """
    rows = np.array([summary.mean, summary.lowest, summary.highest])
    is_thin = field.outsizes(block) | np.isnan(rows[0])
    if is_thin.any():
        found = interpolate(field, block.take(is_thin))
        rows[:, is_thin] = np.where(np.isnan(found), rows[:, is_thin], found)
    if isinstance(field, Mosaic) and np.isnan(rows).any():
        rows = np.where(
            np.isnan(rows), fill_border(field.groups_under(block), block, rows[0]), rows
        )
    return rows


def interpolate(field: Mosaic | Formula, block: Block, at_corners: Floats | None = None) -> Floats:
    """The value at each center, and the extremes of it and the corners; NaN if it has none."""
    centers = field.at(block.x, block.y, block.grid.crs)
    if np.isnan(centers).all():
        return np.array([centers] * 3)
    if at_corners is None:
        at_corners = field.at(*block.corner_points, block.grid.crs)
    corners = at_corners[block.corners[1].T]
    lowest, highest = (f(f.reduce(corners), centers) for f in (np.fmin, np.fmax))
    return np.where(np.isnan(centers), np.nan, [centers, lowest, highest])
