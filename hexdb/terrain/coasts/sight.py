"""Whether straight lines among a cell's samples keep to its land, or to its water."""

from typing import NamedTuple

import numpy as np

from hexdb import compiled
from hexdb.grid.arrays import Bools, Floats, Ints, ragged_range
from hexdb.terrain.scanning.patches import LAND, WATER

SPAN = 1 << 16
"""More than the samples across a cell, and than its rows."""
_HAIR = 1e-3  # of a sample, so that no line slips between two that touch at a corner


class Lines(NamedTuple):
    """Lines that run down the rows, and in each cover `reach` on either side of a middle."""

    row: Floats
    """The first, as counted along the axis."""
    row_count: Floats
    middle: Floats
    """In the first row. In each next one, it is `slope` farther right."""
    slope: Floats
    reach: Floats
    left: Floats
    right: Floats
    """The columns that it ends at."""


class Sight:
    """Every row of every cell is laid on one axis, once for each kind, with what is in the way."""

    def __init__(self, cell: Ints, kind: Ints, row: Ints, start: Ints, end: Ints) -> None:
        """Given runs that are sorted by cell, row and start."""
        last = np.flatnonzero(np.diff(cell, append=-1))
        first = np.roll(last + 1, 1) % len(row)
        self._top, self._bottom = np.zeros((2, cell.max(initial=0) + 1), np.int64)
        self._top[cell[last]], self._bottom[cell[last]] = row[first], row[last]
        heights = self._bottom - self._top + 1
        self._first_row, self._row_count = np.cumsum(heights) - heights - self._top, heights.sum()
        limits = (self._first_row[cell] + row) * SPAN + np.array([start, end], dtype=float)
        obstacles = [
            limits.compress(kind != own, axis=1) + own * self._row_count * SPAN
            for own in (LAND, WATER)
        ]
        self._starts, ends = np.hstack(obstacles)
        self._ends_before = np.append(-np.inf, ends)

    def sees(self, cell: Ints, kind: Ints, start: Floats, finish: Floats) -> Bools:
        """The lines' ends are rows of x and of y."""
        (x0, y0), (x1, y1) = np.where(start[1] <= finish[1], [start, finish], [finish, start])
        top = np.maximum(np.floor(y0 - _HAIR), self._top[cell])
        bottom = np.minimum(np.floor(y1 + _HAIR), self._bottom[cell])
        slope = (x1 - x0) / np.maximum(y1 - y0, _HAIR)
        lines = Lines(
            row=kind * self._row_count + self._first_row[cell] + top,
            row_count=np.maximum(bottom - top + 1, 0),
            middle=x0 + slope * (top + 0.5 - y0),
            slope=slope,
            reach=np.abs(slope) * (0.5 + 2 * _HAIR) + _HAIR,
            left=np.minimum(x0, x1) - _HAIR,
            right=np.maximum(x0, x1) + _HAIR,
        )
        if compiled.is_ready():
            return compiled.clear_lines(self._starts, self._ends_before, np.array(lines), SPAN)
        return self._are_clear(lines)

    def _are_clear(self, lines: Lines) -> Bools:
        counts = lines.row_count.astype(np.int64)
        line, down = ragged_range(counts)
        row, _, middle, slope, reach, left, right = (field.repeat(counts) for field in lines)
        axis, x = (row + down) * SPAN, middle + slope * down
        passed = np.searchsorted(self._starts, axis + np.minimum(x + reach, right))
        is_hit = self._ends_before[passed] > axis + np.maximum(x - reach, left)
        return np.bincount(line[is_hit], minlength=len(counts)) == 0
