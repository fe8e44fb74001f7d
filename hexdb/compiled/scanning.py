"""The arrays that locating.c and runs.c take and fill. terrain/scanning says what they mean."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.compiled.library import Bytes, Floats, Ints, call

_NODE_GAP = 12  # samples, near enough: a whole number of knots, and at least two
_SPARE_NODES = 2


def cut_rows(
    grid: Bytes,
    cells: Ints,
    coordinates: Callable[[Ints, Ints], tuple[Floats, Floats]],
    boxes: Ints,
    strides: tuple[int, int],
) -> tuple[Ints, Ints]:
    """The cuts and owners of the smallest chunk that holds the boxes."""
    left, top = boxes[:2].min(axis=1).tolist()
    boxes = np.ascontiguousarray(boxes - [[left], [top], [left], [top]])
    width, height = boxes[2:].max(axis=1).tolist()
    (stride, band), start = strides, -(left % strides[0])
    across, down = (size * min(max(_NODE_GAP // size, 2), 4) for size in strides)
    columns = np.arange(-_SPARE_NODES, (width + stride - start) // across + 2 + _SPARE_NODES)
    rows = np.arange(-_SPARE_NODES, (height - 1) // down + 2 + _SPARE_NODES)
    layout = np.array([width, height, stride, band, start, across, down, len(columns), len(rows)])
    nodes = coordinates(left + start + across * columns, top + down * rows[:, None])

    room = height * (width + 2 * stride + 1)
    listed = np.empty(room, np.int32), np.empty(room, np.int64), np.empty(height, np.int64)
    found = np.empty((2, room), np.int64)
    count = call(
        "estimate_cells", grid, layout, boxes, boxes.shape[1], *_dense(*nodes), *listed, *found
    )
    unsure = coordinates(left + found[0, :count], top + found[1, :count])
    count = call("cut_rows", grid, layout, *listed, *_dense(*unsure, cells), len(cells), *found)
    return found[0, :count].copy(), found[1, :count].copy()


def split_runs(cuts: Ints, owners: Ints, kinds: NDArray[Any], longest: int, phase: int) -> Ints:
    """Rows of the runs' row, column, length, cell and kind. Each kind is one byte."""
    height, width = kinds.shape
    runs = np.empty((kinds.size, 5), np.int64)
    arguments = cuts, owners, len(cuts), *_dense(kinds.view(np.int8)), width, height
    return runs[: call("split_runs", *arguments, longest, phase, runs)].T.copy()


def summarize_runs(values: Floats, runs: Any, *totals: Floats) -> None:
    """Add to each cell's area, integral, lowest and highest."""
    columns = _dense(values, runs.start, runs.length, runs.cell, runs.sample_area)
    call("summarize_runs", *columns, len(runs.cell), *totals)


def join_runs(row: Ints, column: Ints, length: Ints, slot: Ints) -> tuple[Ints, Ints]:
    """Each run's piece, and two rows of pieces that touch: the lower first, perhaps repeated."""
    pieces, contacts = np.empty_like(slot), np.empty((5 * len(slot), 2), np.int64)
    count = call("join_runs", *_dense(row, column, length, slot), len(slot), pieces, contacts)
    return pieces, contacts[:count].T


def _dense(*arrays: NDArray[Any]) -> list[NDArray[Any]]:
    return list(map(np.ascontiguousarray, arrays))
