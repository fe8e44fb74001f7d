"""Which cells lie wholly on land or wholly in water, told from the boxes of pixels around them.

That needs no sample's cell, so it is far quicker than a scan, which is then left the coasts.
"""

from collections.abc import Callable

import numpy as np

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.terrain.groups import totals
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.patches import LAND, UNKNOWN, WATER, Kinds
from hexdb.terrain.scanning.scan import Plan, crop, enclose, tile

_SQUARES_A_SPACING = 4
_LARGEST_SQUARE = 64


def uniform_kinds(block: Block, plan: Plan, read: Callable[[int, int, int, int], Kinds]) -> Kinds:
    """Each cell's kind, or UNKNOWN if it may have several. `read` gives a window of pixels."""
    pixel_grid = plan.pixel_grid
    owners, boxes = block.own_boxes(pixel_grid)
    is_read = _is_mostly_on(pixel_grid, boxes)
    has_other = np.ones((2, len(block)), bool)  # than land, and than water
    has_other[:, owners] = False
    has_other[:, owners[~is_read]] = True
    owners, boxes = owners[is_read], boxes[is_read].T

    # Small pixels are taken together in squares, which the boxes are widened to.
    pixels = block.spacing / max(pixel_grid.pixel_size(block.radius_m)) / _SQUARES_A_SPACING
    side = min(1 << int(np.log2(max(pixels, 1))), _LARGEST_SQUARE)
    squares = np.vstack(enclose(boxes[:2] / side, boxes[2:] / side, 1))
    height, width = (max(size // side, 1) for size in plan.chunk_shape)
    for row, in_strip in tile(squares[1], squares[3], height):
        for column, in_window in tile(squares[0, in_strip], squares[2, in_strip], width):
            which = in_strip[in_window]
            inside = crop(squares, which, (column, row, column + width, row + height))
            first, last = inside[:2].min(axis=1), inside[2:].max(axis=1)
            kinds = read(*(side * np.append(first, last)).tolist())
            found = _has_other(kinds, side, inside - np.tile(first, 2)[:, None])
            for kind in LAND, WATER:
                has_other[kind, owners[which[found[kind]]]] = True
    return np.select([~has_other[LAND], ~has_other[WATER]], [LAND, WATER], UNKNOWN).astype(np.int8)


def _is_mostly_on(pixel_grid: PixelGrid, boxes: Floats) -> Bools:
    """The others cannot be of one kind, and may be far too large to read."""

    def areas(boxes: Floats) -> Floats:
        return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])

    owners, parts = pixel_grid.clip(boxes)
    return 2 * totals(owners, areas(parts), len(boxes)) > areas(boxes)


def _has_other(kinds: Kinds, side: int, boxes: Ints) -> Bools:
    """Whether each box of squares has other pixels than land; in a second row, than water."""
    if (lowest := kinds.min()) == kinds.max():
        return np.broadcast_to([[lowest != LAND], [lowest != WATER]], (2, boxes.shape[1]))
    # One more than its kind, land is one bit, water another, and the unknown both.
    bits = np.bitwise_or.reduce((kinds + 1).reshape(-1, side, kinds.shape[1]), axis=1)
    bits = np.bitwise_or.reduce(bits.reshape(len(bits), -1, side).transpose(2, 0, 1).copy())
    sums = np.zeros((2, bits.shape[0] + 1, bits.shape[1] + 1), np.int32)
    sums[:, 1:, 1:] = bits != LAND + 1, bits != WATER + 1
    sums = sums.cumsum(axis=2, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    left, top, right, bottom = boxes
    return sums[:, bottom, right] + sums[:, top, left] > sums[:, top, right] + sums[:, bottom, left]
