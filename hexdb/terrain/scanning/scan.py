"""The samples of a pixel grid that lie in a block of cells, a chunk at a time.

A sample is a pixel, or an equal part of one where pixels are too coarse for the cells. Samples
and chunks are fixed on the pixel grid and know nothing of the block, so a cell sees the same
samples in the same order, and gets the very same values, however a map is cut up.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb import compiled
from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import convert, lengths
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.sources.rasters.tiles import Window
from hexdb.terrain.groups import changes
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.locating import cut_rows

SQUARE_CHUNK = (512, 512)
WIDE_CHUNK = (64, 4096)  # for files stored in rows, which would otherwise be decoded many times
_AREA_PROBES = 17
_FAR = 1 << 62
_PIXELS_FOR_A_MARGIN = 24  # to a spacing: a cell's box then takes in every pixel that touches it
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

    start: Ints
    """As a flat index into the chunk."""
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
        limits = np.column_stack([self.start, self.start + self.length]).ravel()
        return operation.reduceat(values.ravel(), limits[limits < values.size])[::2]


@dataclass(frozen=True)
class Chunk:
    """A rectangle of samples. Rows and columns count samples from the pixel grid's origin."""

    block: Block
    pixel_grid: PixelGrid
    splits: tuple[int, int]
    """The samples in a pixel, across and down."""
    frame: Window
    """The fixed (left, top, right, bottom) that this chunk is cropped from."""
    columns: Ints
    rows: Ints
    cuts: Ints
    """The flat start of each stretch of one row that lies in one cell, or in none of the block."""
    owners: Ints
    """The position in the block of each stretch's cell, or -1."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @cached_property
    def is_inside(self) -> Bools:
        """Which samples lie in the block."""
        counts = np.diff(self.cuts, append=math.prod(self.shape))
        return (self.owners >= 0).repeat(counts).reshape(self.shape)

    def without(self, is_off: Bools) -> "Chunk":
        cuts, owners = self._cut(changes(is_off))
        return replace(self, cuts=cuts, owners=np.where(is_off.ravel()[cuts], -1, owners))

    def _cut(self, starts: Bools) -> tuple[Ints, Ints]:
        """The cuts and their owners, with more cuts at `starts`, which this overwrites."""
        starts = starts.ravel()
        starts[self.cuts] = True
        cuts = np.flatnonzero(starts)
        if len(cuts) == len(self.cuts):
            return self.cuts, self.owners
        starts[self.cuts] = False
        return cuts, self.owners[np.cumsum(~starts[cuts]) - 1]

    def points(self, columns: NDArray[Any], rows: NDArray[Any]) -> tuple[Floats, Floats]:
        """The centers of samples, in the pixel grid's coordinates."""
        return _points(self.pixel_grid, self.splits, columns, rows)

    def runs(self, kinds: NDArray[Any]) -> Runs:
        width, longest = len(self.columns), 0 if self.pixel_grid.period else _LONGEST_RUN
        if kinds.itemsize == 1 and compiled.is_ready():
            phase = int(self.columns[0]) % _LONGEST_RUN
            row, column, length, cell, kind = compiled.split_runs(
                self.cuts, self.owners, kinds, longest, phase
            )
            start = row * width + column
        else:
            starts_run = changes(kinds)
            if longest:
                starts_run[:, self.columns % longest == 0] = True
            cuts, cell = self._cut(starts_run)
            kept = np.flatnonzero(cell >= 0)
            start, length, cell = cuts[kept], np.diff(cuts, append=kinds.size)[kept], cell[kept]
            (row, column), kind = np.divmod(start, width), kinds.ravel()[start]
        areas = self._sample_areas(column + length / 2, row)
        return Runs(start, row, column, length, cell, kind, areas)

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
        from scipy.ndimage import map_coordinates  # each worker would take a while to import it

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


def scan(block: Block, plan: Plan, around: Bools | None = None) -> Iterator[Chunk]:
    """The chunks that hold the block's samples, row by row.

    With `around`, they may hold only the samples of those cells, and the ones that touch them.
    """
    pixel_grid = plan.pixel_grid
    width, height = pixel_grid.pixel_size(block.radius_m)
    is_fine = block.spacing >= _PIXELS_FOR_A_MARGIN * max(width, height)
    boxes = (block.take(around) if is_fine and around is not None else block).boxes(pixel_grid)
    chunk_height, chunk_width = plan.chunk_shape
    step = block.spacing / plan.samples_per_spacing
    down = _splits(height, step)
    top, bottom = enclose(boxes[:, 1], boxes[:, 3], down)
    for row, in_strip in tile(top, bottom, chunk_height):
        if pixel_grid.period:  # pixels narrow toward the poles, and need less splitting there
            widest = pixel_grid.widest(row / down, (row + chunk_height) / down)
            width = math.radians(pixel_grid.transform[0]) * block.radius_m * widest
        across = _splits(width, step)
        strides = _stride(block.spacing * across / width), _stride(block.spacing * down / height)
        left, right = enclose(boxes[in_strip, 0], boxes[in_strip, 2], across)
        strip = np.array([left, top[in_strip], right, bottom[in_strip]])
        for column, in_chunk in tile(left, right, chunk_width):
            end = column + chunk_width
            end = min(end, pixel_grid.period * across) if pixel_grid.period else end
            frame = (column, row, end, row + chunk_height)
            yield _locate(
                block, pixel_grid, (across, down), frame, crop(strip, in_chunk, frame), strides
            )


def crop(boxes: Ints, which: Ints, frame: Window) -> Ints:
    """Some of the boxes, within a frame. Left, top, right and bottom are the first axis."""
    first, last = np.array([frame[:2] * 2, frame[2:] * 2])[..., None]
    return np.minimum(np.maximum(boxes.take(which, axis=1), first), last)


def _stride(samples_per_spacing: float) -> int:
    return min(round(math.sqrt(samples_per_spacing)), 64)


def _splits(size: float, step: float) -> int:
    return max(math.ceil(size / step - 1e-9), 1)


def enclose(first: Floats, last: Floats, splits: int) -> tuple[Ints, Ints]:
    return np.floor(first * splits).astype(np.int64), np.ceil(last * splits).astype(np.int64)


def tile(first: Ints, last: Ints, size: int) -> Iterator[tuple[int, Ints]]:
    """The multiples of `size` whose stretch some intervals reach, each with those intervals."""
    start = int(first.min(initial=_FAR))
    while start < _FAR:
        start -= start % size
        yield start, np.flatnonzero((first < start + size) & (last > start))
        start = max(start + size, int(first[last > start + size].min(initial=_FAR)))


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
    frame: Window,
    boxes: Ints,
    strides: tuple[int, int],
) -> Chunk:
    def coordinates(columns: Ints, rows: Ints) -> tuple[Floats, Floats]:
        x, y = _points(pixel_grid, splits, columns, rows)
        return convert(x, y, pixel_grid.crs, block.grid.crs)

    (left, top), (right, bottom) = boxes[:2].min(axis=1), boxes[2:].max(axis=1)
    cuts, owners = cut_rows(block, coordinates, boxes, strides)
    columns, rows = np.arange(left, right), np.arange(top, bottom)
    return Chunk(block, pixel_grid, splits, frame, columns, rows, cuts, owners)
