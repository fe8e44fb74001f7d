"""The runs of land and water in and beside a block's coastal cells, and which of them touch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hexdb import compiled
from hexdb.grid.arrays import Bools, Floats, Ints, positions
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.terrain.groups import ranges
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.patches import LAND, UNKNOWN, WATER
from hexdb.terrain.scanning.scan import Chunk, Runs

MOST_ROWS = 1100
"""Across one cell. A finer scan is not kept, since it would not fit in memory."""
_HAIR = 1e-5  # of a pixel


@dataclass(frozen=True)
class CoastRuns:
    """In reading order. Rows count samples, but columns pixels, which strips split differently."""

    block: Block
    pixel_grid: PixelGrid
    down: int
    """The rows in a pixel."""
    is_mixed: Bools
    """For each of the block's cells, whether it has both land and water."""
    cell: Ints
    kind: Ints
    row: Ints
    left: Floats
    right: Floats
    across: Ints
    """The samples in a pixel, along the run's row."""

    def touching(self) -> Ints:
        """Pairs of runs of one kind that touch. Water does so at a corner too."""
        row, left, right = self.row - self.row[0], self.left, self.right
        side_by_side = np.flatnonzero((row[1:] == row[:-1]) & (left[1:] == right[:-1]))
        pairs = [self._alike(side_by_side, side_by_side + 1)]

        width = np.ceil(right.max() - left.min()) + 1
        starts, ends = row * width + left, row * width + right
        if compiled.is_ready():
            pairs.append(compiled.stack_runs(starts, ends, self.kind, width, _HAIR))
        else:
            reach = np.where(self.kind == WATER, _HAIR, -_HAIR)
            first = np.searchsorted(ends, starts + (width - reach))
            last = np.searchsorted(starts, ends + (width + reach))
            pairs.append(self._alike(*ranges(first, last)))

        if period := self.pixel_grid.period:
            last, first = np.flatnonzero(right == period), np.flatnonzero(left == 0)
            found = positions(row[first], row[last])
            pairs.append(self._alike(last[found >= 0], first[found[found >= 0]]))

        found = np.hstack(pairs)
        return found.compress(self.kind[found[0]] != UNKNOWN, axis=1)

    def _alike(self, run: Ints, other: Ints) -> Ints:
        return np.array([run, other]).compress(self.kind[run] == self.kind[other], axis=1)


class CoastScan:
    """Gathers the runs of one scan, which must cover the mixed cells and those beside them."""

    def __init__(self) -> None:
        self._chunk: Chunk | None = None
        self._runs: list[Ints] = []
        self._is_too_fine = False

    def watching(self, runs_of: Callable[[Chunk], Runs]) -> Callable[[Chunk], Runs]:
        """A function that does the same, and keeps what it gives."""

        def watched(chunk: Chunk) -> Runs:
            self._add(chunk, runs := runs_of(chunk))
            return runs

        return watched

    def _add(self, chunk: Chunk, runs: Runs) -> None:
        if self._chunk is None:
            row_height = chunk.pixel_grid.pixel_size(chunk.block.radius_m)[1] / chunk.splits[1]
            self._chunk, self._is_too_fine = chunk, chunk.block.spacing > MOST_ROWS * row_height
        if self._is_too_fine or not len(runs.cell):
            return
        start = chunk.columns[0] + runs.column
        across = np.full(len(start), chunk.splits[0])
        columns = runs.cell, runs.kind, chunk.rows[runs.row], across, start, start + runs.length
        self._runs.append(_joined(np.array(columns)))

    def finish(self, wanted: Ints) -> CoastRuns | None:
        """For some of the cells. None if none of those is mixed."""
        if self._chunk is None or not self._runs:
            return None
        block, runs = self._chunk.block, np.hstack(self._runs)
        runs = runs.compress(np.isin(block.cells, wanted)[runs[0]], axis=1)
        has_kind = np.zeros((len(block), UNKNOWN + 1), dtype=bool)
        has_kind[runs[0], runs[1]] = True
        is_mixed = has_kind[:, LAND] & has_kind[:, WATER]
        if not is_mixed.any():
            return None
        # Chunks come from left to right, so the runs of each row are in order already.
        cell, kind, row, across, start, end = _joined(
            runs.take(np.argsort(runs[2], kind="stable"), axis=1)
        )
        pixel_grid, down = self._chunk.pixel_grid, self._chunk.splits[1]
        return CoastRuns(
            block, pixel_grid, down, is_mixed, cell, kind, row, start / across, end / across, across
        )


def _joined(runs: Ints) -> Ints:
    """Runs that a scan cut short, whole again. The last two rows are their starts and ends."""
    goes_on = (runs[:3, 1:] == runs[:3, :-1]).all(axis=0) & (runs[-2, 1:] == runs[-1, :-1])
    whole = runs.compress(np.append(True, ~goes_on), axis=1)
    whole[-1] = runs[-1, np.append(~goes_on, True)]
    return whole
