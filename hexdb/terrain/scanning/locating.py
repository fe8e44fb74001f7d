"""The cell of each sample in some boxes. compiled/locating.c is its twin.

Cells are convex, near enough, so a row is asked at a knot every `stride` samples, and in between
only where the answers differ. A row that grazes a side may miss doing so.
"""

from collections.abc import Callable

import numpy as np

from hexdb import compiled
from hexdb.grid import Grid
from hexdb.grid.arrays import Floats, Ints, positions
from hexdb.terrain.scanning.blocks import Block

Coordinates = Callable[[Ints, Ints], tuple[Floats, Floats]]
"""The grid's x and y, of the samples at some columns and rows."""


def cut_rows(
    block: Block, coordinates: Coordinates, boxes: Ints, strides: tuple[int, int]
) -> tuple[Ints, Ints]:
    """The `cuts` and `owners` of the smallest chunk that holds the boxes."""
    if (grid := compiled.grid_of(block.grid.surface.spec)) is not None:
        return compiled.cut_rows(grid, block.cells, coordinates, boxes, strides)
    return _cut_rows_in_numpy(block, coordinates, boxes, strides)


def _cut_rows_in_numpy(
    block: Block, coordinates: Coordinates, boxes: Ints, strides: tuple[int, int]
) -> tuple[Ints, Ints]:
    (left, top), (right, bottom) = boxes[:2].min(axis=1), boxes[2:].max(axis=1)
    stride, width, height = strides[0], right - left, bottom - top
    row, column = _knots(boxes, strides)
    cells = _cells_at(block.grid, *coordinates(column, row))

    # Only the boxes' knots are asked, so a row may have several series of them.
    is_last = np.append((np.diff(column) != stride) | (row[1:] != row[:-1]), True)
    first, last = np.flatnonzero(np.roll(is_last, 1)), np.flatnonzero(is_last)
    differ = np.flatnonzero((cells[1:] != cells[:-1]) & ~is_last[:-1])
    between = np.empty((len(differ), stride + 1), np.int64)
    between[:, 0], between[:, -1] = cells[differ], cells[differ + 1]
    samples = column[differ, None] + np.arange(1, stride), row[differ, None]
    between[:, 1:-1] = _cells_at(block.grid, *coordinates(*samples))
    which, offset = np.nonzero(between[:, 1:] != between[:, :-1])

    # Cut where a row starts, and where a series starts, changes and ends. At one sample, the
    # last of these holds.
    knot = np.concatenate([first, differ[which], last])
    column = column[knot]
    column[len(first) : -len(last)] += offset + 1
    found = positions(block.cells, np.append(cells[first], between[which, offset + 1]))
    cuts = np.append(np.arange(height) * width, (row[knot] - top) * width + (column - left).clip(0))
    owners = np.concatenate([np.full(height, -1), found, np.full(len(last), -1)])
    order = np.flatnonzero(np.append(np.full(height, True), column < right))
    order = order[np.argsort(cuts[order], kind="stable")]
    order = order[np.diff(cuts[order], append=-1) != 0]
    return cuts[order], owners[order]


def _cells_at(grid: Grid, x: Floats, y: Floats) -> Ints:
    """0 where the coordinates are no place."""
    is_placed = np.isfinite(x) if grid.is_plane else np.abs(y) <= 90
    cells = np.zeros(x.shape, np.int64)
    cells[is_placed] = grid.surface.cell_at(x[is_placed], y[is_placed])
    return cells


def _knots(boxes: Ints, strides: tuple[int, int]) -> tuple[Ints, Ints]:
    """The rows and columns, in reading order, of the knots in and beside some boxes."""
    stride, down = strides
    start, top, bottom = boxes[0].min() // stride, boxes[1].min(), boxes[3].max()
    west, east = boxes[0] // stride - start, (boxes[2] - 1) // stride + 2 - start
    north, south = (boxes[1] - top) // down, (boxes[3] - 1 - top) // down + 1
    height, width = south.max() + 1, east.max() + 1
    # Count the boxes over each knot, by summing up marks at their corners.
    plus = np.bincount(
        np.append(north * width + west, south * width + east), minlength=height * width
    )
    minus = np.bincount(np.append(north * width + east, south * width + west), minlength=len(plus))
    is_wanted = (plus - minus).reshape(height, width).cumsum(axis=0).cumsum(axis=1) > 0
    wanted = np.flatnonzero(is_wanted.repeat(down, axis=0)[: bottom - top])
    row = wanted // width
    return top + row, (wanted - row * width + start) * stride
