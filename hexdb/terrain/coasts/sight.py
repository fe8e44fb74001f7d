"""Whether straight lines among a cell's samples keep to its land, or to its water."""

import numpy as np

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.terrain.scanning.patches import LAND, WATER

_HAIR = 1e-3  # of a sample, so that no line slips between two that touch at a corner
_SPAN = 1 << 16


class Sight:
    """Every row of every cell is laid on one axis, once for each kind, with what is in the way."""

    def __init__(self, cell: Ints, kind: Ints, row: Ints, start: Ints, end: Ints) -> None:
        """Given runs that are sorted by cell, row and start."""
        last = np.flatnonzero(np.diff(cell, append=-1))
        self._top, self._bottom = np.zeros((2, cell.max(initial=0) + 1), np.int64)
        self._top[cell[last]], self._bottom[cell[last]] = (
            row[np.roll(last + 1, 1) % len(row)],
            row[last],
        )
        heights = self._bottom - self._top + 1
        self._first_row, self._row_count = np.cumsum(heights) - heights - self._top, heights.sum()
        limits = (self._first_row[cell] + row) * _SPAN + np.array([start, end], dtype=float)
        obstacles = [
            limits[:, kind != own] + own * self._row_count * _SPAN for own in (LAND, WATER)
        ]
        self._starts, ends = np.hstack(obstacles)
        self._ends_before = np.append(-np.inf, ends)

    def sees(self, cell: Ints, kind: Ints, start: Floats, finish: Floats) -> Bools:
        """The lines' ends are rows of x and of y."""
        (x0, y0), (x1, y1) = np.where(start[1] <= finish[1], [start, finish], [finish, start])
        top = np.maximum(np.floor(y0 - _HAIR), self._top[cell])
        bottom = np.minimum(np.floor(y1 + _HAIR), self._bottom[cell])
        counts = np.maximum(bottom - top + 1, 0).astype(np.int64)
        ends = np.cumsum(counts)
        # What lies in each row of a line is so far from its middle, either way, short of its ends.
        slope = (x1 - x0) / np.maximum(y1 - y0, _HAIR)
        reach = (np.abs(slope) * (0.5 + 2 * _HAIR) + _HAIR).repeat(counts)
        down = np.arange(counts.sum(), dtype=float) - (ends - counts).repeat(counts)
        middle = (x0 + slope * (top + 0.5 - y0)).repeat(counts) + slope.repeat(counts) * down
        left = np.maximum(middle - reach, (np.minimum(x0, x1) - _HAIR).repeat(counts))
        right = np.minimum(middle + reach, (np.maximum(x0, x1) + _HAIR).repeat(counts))

        axis = (
            (kind * self._row_count + self._first_row[cell] + top).repeat(counts) + down
        ) * _SPAN
        is_hit = self._ends_before[np.searchsorted(self._starts, axis + right)] > axis + left
        is_seen = np.ones(len(cell), dtype=bool)
        is_seen[np.searchsorted(ends, np.flatnonzero(is_hit), side="right")] = False
        return is_seen
