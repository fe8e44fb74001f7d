"""The samples of a pixel grid that lie in a block of cells, a chunk at a time.

A sample is a pixel, or an equal part of one where pixels are too coarse for the cells. Samples
and chunks are fixed on the pixel grid and know nothing of the block, so a cell sees the same
samples in the same order, and gets the very same values, however a map is cut up.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import convert, lengths
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.terrain.groups import changes, positions, ranges
from hexdb.terrain.scanning.blocks import Block

SQUARE_CHUNK = (512, 512)
WIDE_CHUNK = (64, 4096)  # for files stored in rows, which would otherwise be decoded many times
_AREA_PROBES = 17
_LONGEST_RUN = 32  # where area changes along a row, since the samples of a run weigh the same
_WGS84_ECCENTRICITY_SQUARED = 0.00669438


@dataclass(frozen=True)
class Plan:
    """How to sample something."""

    pixel_grid: PixelGrid
    samples_per_spacing: float = 4
    chunk_shape: tuple[int, int] = SQUARE_CHUNK


@dataclass(frozen=True)
class Runs:
    """Stretches of one row in one of the block's cells and of one kind, in reading order."""

    cuts: Ints
    """The flat start of every stretch in the chunk, in the block or not."""
    kept: Ints
    """Which of the cuts are these runs."""
    row: Ints
    column: Ints
    length: Ints
    cell: Ints
    """Positions in the block."""
    kind: NDArray[Any]
    sample_area: Floats

    @cached_property
    def area(self) -> Floats:
        return self.sample_area * self.length

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        return operation.reduceat(values.ravel(), self.cuts)[self.kept]


@dataclass(frozen=True)
class Chunk:
    """A rectangle of samples. Rows and columns count samples from the pixel grid's origin."""

    block: Block
    pixel_grid: PixelGrid
    splits: tuple[int, int]
    """The samples in a pixel, across and down."""
    frame: tuple[int, int, int, int]
    """The fixed (left, top, right, bottom) that this chunk is cropped from."""
    columns: Ints
    rows: Ints
    cells: Ints
    """The ID of each sample's cell; far from the block, 0 or any cell outside it."""

    def points(self, columns: NDArray[Any], rows: NDArray[Any]) -> tuple[Floats, Floats]:
        """The centers of samples, in the pixel grid's coordinates."""
        return _points(self.pixel_grid, self.splits, columns, rows)

    def runs(self, kinds: NDArray[Any]) -> Runs:
        starts_run = changes(self.cells) | changes(kinds)
        if not self.pixel_grid.period:
            starts_run[:, self.columns % _LONGEST_RUN == 0] = True
        cuts = np.flatnonzero(starts_run)
        cell = positions(self.block.cells, self.cells.ravel()[cuts])
        kept = np.flatnonzero(cell >= 0)
        starts, length = cuts[kept], np.diff(cuts, append=self.cells.size)[kept]
        row = starts // len(self.columns)
        column = starts - row * len(self.columns)
        areas = self._sample_areas(column + length / 2, row)
        return Runs(cuts, kept, row, column, length, cell[kept], kinds.ravel()[starts], areas)

    def _sample_areas(self, column: Floats, row: Ints) -> Floats:
        across, down = self.splits
        pixel_grid, radius_m = self.pixel_grid, self.block.radius_m
        if pixel_grid.period:
            first, last = np.radians(
                pixel_grid.latitudes(np.array([self.rows, self.rows + 1]) / down)
            )
            middle = (first + last) / 2
            areas = np.cos(middle) * 2 * np.abs(np.sin((last - first) / 2))
            if radius_m == EARTH_RADIUS_M:
                squared = _WGS84_ECCENTRICITY_SQUARED
                areas *= (1 - 2 * squared / 3) / (1 - squared * np.sin(middle) ** 2) ** 2
            return (areas * radius_m**2 * math.radians(pixel_grid.transform[0]) / across)[row]
        # A projection's scale changes slowly: measure it at a few points, and interpolate.
        left, top, right, bottom = self.frame
        columns = np.linspace(left, right, _AREA_PROBES) / across
        rows = np.linspace(top, bottom, _AREA_PROBES)[:, None] / down
        areas = lengths(np.cross(*pixel_grid.pixel_sides(columns, rows, radius_m)))
        areas[np.isnan(areas)] = math.prod(pixel_grid.pixel_size(radius_m))
        where = [
            (self.rows[row] + 0.5 - top) / (bottom - top) * (_AREA_PROBES - 1),
            (self.columns[0] + column - left) / (right - left) * (_AREA_PROBES - 1),
        ]
        return map_coordinates(areas, where, order=1, mode="nearest") / (across * down)

    def pixel_shares(self) -> Floats:
        """For each row, the part of its pixel that a sample is. None goes past a pole."""
        across, down = self.splits
        if not self.pixel_grid.period:
            return np.full(len(self.rows), 1 / (across * down))
        ends = np.array([[0], [1]])
        sample = np.diff(self.pixel_grid.latitudes((self.rows + ends) / down), axis=0)[0]
        pixel = np.diff(self.pixel_grid.latitudes(self.rows // down + ends * 1.0), axis=0)[0]
        return np.divide(sample, pixel * across, out=np.zeros(len(sample)), where=pixel != 0)


def scan(block: Block, plan: Plan) -> Iterator[Chunk]:
    """The chunks that hold the block's samples, row by row."""
    pixel_grid = plan.pixel_grid
    boxes = block.boxes(pixel_grid)
    chunk_height, chunk_width = plan.chunk_shape
    step = block.spacing / plan.samples_per_spacing
    width, height = pixel_grid.pixel_size(block.radius_m)
    down = _splits(height, step)
    top, bottom = _enclose(boxes[:, 1], boxes[:, 3], down)
    for row, in_strip in _tile(top, bottom, chunk_height):
        if pixel_grid.period:  # pixels narrow toward the poles, and need less splitting there
            widest = pixel_grid.widest(row / down, (row + chunk_height) / down)
            width = math.radians(pixel_grid.transform[0]) * block.radius_m * widest
        across = _splits(width, step)
        stride = min(round(math.sqrt(block.spacing * across / width)), 64)
        left, right = _enclose(boxes[in_strip, 0], boxes[in_strip, 2], across)
        strip = np.column_stack([left, top[in_strip], right, bottom[in_strip]])
        for column, in_chunk in _tile(left, right, chunk_width):
            end = column + chunk_width
            end = min(end, pixel_grid.period * across) if pixel_grid.period else end
            frame = (column, row, end, row + chunk_height)
            inside = strip[in_chunk].clip(frame[:2] * 2, frame[2:] * 2)
            yield _locate(block, pixel_grid, (across, down), frame, inside, stride)


def _splits(size: float, step: float) -> int:
    return max(math.ceil(size / step - 1e-9), 1)


def _enclose(first: Floats, last: Floats, splits: int) -> tuple[Ints, Ints]:
    return np.floor(first * splits).astype(np.int64), np.ceil(last * splits).astype(np.int64)


def _tile(first: Ints, last: Ints, size: int) -> Iterator[tuple[int, Ints]]:
    """The multiples of `size` whose stretch some intervals reach, each with those intervals."""
    _, reached = ranges(first // size, (last - 1) // size + 1)
    for start in (np.unique(reached) * size).tolist():
        yield start, np.flatnonzero((first < start + size) & (last > start))


def _points(
    pixel_grid: PixelGrid, splits: tuple[int, int], columns: NDArray[Any], rows: NDArray[Any]
) -> tuple[Floats, Floats]:
    x, y = pixel_grid.to_world((columns + 0.5) / splits[0], (rows + 0.5) / splits[1])
    if pixel_grid.period and np.abs(y).max(initial=0) + abs(pixel_grid.transform[4]) > 90:
        # A row that hangs over a pole is centered on the part of it that exists.
        first, last = (
            pixel_grid.latitudes(rows / splits[1]),
            pixel_grid.latitudes((rows + 1) / splits[1]),
        )
        y = np.where(np.maximum(np.abs(first), np.abs(last)) == 90, (first + last) / 2, y)
    x, y = np.broadcast_arrays(x, y)
    return x, y


def _locate(
    block: Block,
    pixel_grid: PixelGrid,
    splits: tuple[int, int],
    frame: tuple[int, int, int, int],
    boxes: Ints,
    stride: int,
) -> Chunk:
    """Find the cell of every sample in the boxes.

    Cells are convex, near enough, so a row is asked at every `stride` samples, and
    in between only where the answers differ. A row that grazes a side may miss doing so.
    """

    def cells_at(columns: Ints, rows: Ints) -> Ints:
        x, y = convert(*_points(pixel_grid, splits, columns, rows), pixel_grid.crs, block.grid.crs)
        placed = np.isfinite(x) if block.grid.is_plane else np.abs(y) <= 90
        if placed.all():
            return block.grid.surface.cell_at(x.ravel(), y.ravel()).reshape(x.shape)
        found = np.zeros(x.shape, dtype=np.int64)
        found[placed] = block.grid.surface.cell_at(x[placed], y[placed])
        return found

    (left, top), (right, bottom) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    rows = np.arange(top, bottom)
    owner, row = ranges(boxes[:, 1] - top, boxes[:, 3] - top)
    first, last = np.full(len(rows), right + stride), np.full(len(rows), left - stride)
    np.minimum.at(first, row, boxes[owner, 0])
    np.maximum.at(last, row, boxes[owner, 2])

    start = left // stride
    row, knot = ranges(first // stride, (last - 1) // stride + 2)
    knots = np.zeros((len(rows), (right - 1) // stride + 2 - start), dtype=np.int64)
    found = knots[row, knot - start] = cells_at(knot * stride, top + row)
    cells = np.repeat(knots[:, :-1, None], stride, axis=2)
    if stride > 1:
        differ = np.flatnonzero((found[1:] != found[:-1]) & (row[1:] == row[:-1]))
        row, knot = row[differ], knot[differ]
        between = knot[:, None] * stride + np.arange(1, stride)
        cells[row, knot - start, 1:] = cells_at(between, top + row[:, None])
    cells = cells.reshape(len(rows), -1)[:, left - start * stride : right - start * stride]
    columns = np.arange(left, right)
    return Chunk(block, pixel_grid, splits, frame, columns, rows, np.ascontiguousarray(cells))
