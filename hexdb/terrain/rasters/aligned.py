"""Tiles whose pixels line up, read as one seamless raster."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.sources.coordinates import is_same
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.sources.rasters.tiles import Tile
from hexdb.terrain.groups import changes, divide
from hexdb.terrain.scanning.scan import SQUARE_CHUNK, WIDE_CHUNK, Chunk, Plan

_SLACK = 0.02  # of a pixel: text formats round their corners and steps
_LOOKUP_WINDOW = 512
_WIDE_FILE = 8192  # pixels


class AlignedTiles:
    """A group of tiles on one pixel grid. Where they overlap, the first that has data wins."""

    def __init__(self, first: Tile) -> None:
        self._lattice = first.pixel_grid
        self._joined = [(first, 0, 0)]  # each tile with its left column and top row on the lattice

    def join(self, tile: Tile) -> bool:
        """Add a tile if its pixels are pixels of this group."""
        lattice = self._lattice
        if not is_same(tile.crs, lattice.crs) or bool(tile.pixel_grid.period) != bool(
            lattice.period
        ):
            return False
        corners = np.array([[0, tile.width, 0], [0, 0, tile.height]], dtype=float)
        x, y = tile.pixel_grid.to_world(*corners)
        if lattice.period:
            x -= 360 * np.round((x[0] - lattice.transform[2]) / 360)
        found = np.array(lattice.from_world(x, y))
        left, top = origin = np.round(found[:, 0])
        if not (np.abs(found - corners - origin[:, None]) < _SLACK).all():
            return False
        self._joined.append((tile, int(left), int(top)))
        return True

    @cached_property
    def _west(self) -> int:
        """The lattice's column at which the pixel grid starts."""
        return min(left for _, left, _ in self._joined)

    @cached_property
    def _placed(self) -> list[tuple[Tile, int, int]]:
        """The tiles on the pixel grid; one that runs past the seam comes around again."""
        period, placed = self._lattice.period, []
        for tile, left, top in self._joined:
            placed.append((tile, left - self._west, top))
            if period and left - self._west + tile.width > period:
                placed.append((tile, left - self._west - period, top))
        return placed

    @cached_property
    def _boxes(self) -> Ints:
        boxes = np.array([[x, y, x + tile.width, y + tile.height] for tile, x, y in self._placed])
        if self._lattice.period:
            boxes[:, ::2] = boxes[:, ::2].clip(0, self._lattice.period)
        return boxes

    @cached_property
    def pixel_grid(self) -> PixelGrid:
        a, b, c, d, e, f = self._lattice.transform
        transform = (a, b, c + a * self._west, d, e, f + d * self._west)
        return PixelGrid(self._lattice.crs, transform, self._boxes)

    def plan(self, samples_per_spacing: float) -> Plan:
        is_wide = any(tile.is_striped and tile.width > _WIDE_FILE for tile, _, _ in self._joined)
        return Plan(self.pixel_grid, samples_per_spacing, WIDE_CHUNK if is_wide else SQUARE_CHUNK)

    def values(self, chunk: Chunk, *, narrow: bool = False) -> NDArray[Any]:
        """The value of each sample's pixel, for a chunk of this group's plan."""
        columns, rows = chunk.columns // chunk.splits[0], chunk.rows // chunk.splits[1]
        left, top = int(columns[0]), int(rows[0])
        window = self.read(left, top, int(columns[-1]) + 1, int(rows[-1]) + 1, narrow=narrow)
        if chunk.splits == (1, 1):
            return window
        return window.take(columns - left, axis=1).take(rows - top, axis=0)

    def read(
        self, left: int, top: int, right: int, bottom: int, *, narrow: bool = False
    ) -> NDArray[Any]:
        """As a tile's, but any window. Columns run on around the planet."""
        west, north, east, south = self._boxes.T
        reached = np.flatnonzero((west < right) & (east > left) & (north < bottom) & (south > top))
        if len(reached) == 1:
            west, north, east, south = self._boxes[reached[0]].tolist()
            if west <= left and north <= top and right <= east and bottom <= south:
                tile, x, y = self._placed[reached[0]]
                return tile.read(left - x, top - y, right - x, bottom - y, narrow=narrow)
        values = np.full((bottom - top, right - left), np.nan)
        period = self.pixel_grid.period
        turns = range(left // period, (right - 1) // period + 1) if period else [0]
        for turn in turns:
            self._fill(values, left - turn * period, top)
        return values

    def _fill(self, values: Floats, left: int, top: int) -> None:
        first = np.maximum(self._boxes[:, :2], [left, top])
        last = np.minimum(self._boxes[:, 2:], [left + values.shape[1], top + values.shape[0]])
        for index in np.flatnonzero((first < last).all(axis=1)):
            tile, x, y = self._placed[index]
            (x0, y0), (x1, y1) = first[index].tolist(), last[index].tolist()
            part = values[y0 - top : y1 - top, x0 - left : x1 - left]
            missing = np.isnan(part)
            if missing.any():
                np.copyto(part, tile.read(x0 - x, y0 - y, x1 - x, y1 - y), where=missing)

    def covers(self, x: Floats, y: Floats, crs: str | None) -> Bools:
        """Whether points lie on a tile, with data there or not."""
        columns, rows = self.pixel_grid.to_pixels(x, y, crs)
        pixels = np.nan_to_num([columns, rows], nan=-np.inf)
        first, last = pixels.min(axis=1, initial=np.inf), pixels.max(axis=1, initial=-np.inf)
        is_near = ((self._boxes[:, :2] <= last) & (self._boxes[:, 2:] >= first)).all(axis=1)
        found = np.zeros(len(columns), dtype=bool)
        for left, top, right, bottom in self._boxes[is_near]:
            found |= (left <= columns) & (columns <= right) & (top <= rows) & (rows <= bottom)
        return found

    def at(self, x: Floats, y: Floats, crs: str | None, *, smooth: bool) -> Floats:
        """Values at points: those of their pixels, or bilinear between pixel centers."""
        columns, rows = self.pixel_grid.to_pixels(x, y, crs)
        left, top, right, bottom = self.pixel_grid.bounds
        # A point on the outer border, as a pole often is, belongs to the last pixel.
        slack = 1 if right - left == self.pixel_grid.period else 1e-6
        inside = (columns >= left - slack) & (columns <= right + slack)
        inside &= (rows >= top - 1e-6) & (rows <= bottom + 1e-6)
        columns = columns[inside].clip(left, right - 1e-6)
        rows = rows[inside].clip(top, bottom - 1e-6)
        found = np.empty(len(columns))
        for members in _by_window(columns, rows):
            found[members] = self._lookup(columns[members], rows[members], smooth=smooth)
        values = np.full(inside.shape, np.nan)
        values[inside] = found
        return values

    def _lookup(self, columns: Floats, rows: Floats, *, smooth: bool) -> Floats:
        column, row = np.floor(columns).astype(np.int64), np.floor(rows).astype(np.int64)
        left, top = int(column.min()) - 1, int(row.min()) - 1
        window = self.read(left, top, int(column.max()) + 2, int(row.max()) + 2)
        pixels, width = window.ravel(), window.shape[1]
        own = pixels[(row - top) * width + (column - left)]
        if not smooth:
            return own
        column, row = np.floor(columns - 0.5), np.floor(rows - 0.5)
        across, down = columns - 0.5 - column, rows - 0.5 - row
        first = ((row - top) * width + (column - left)).astype(np.int64)
        rises = pixels[first + np.array([[0], [1], [width], [width + 1]])] - own
        weights = (np.array([1 - down, down])[:, None] * [1 - across, across]).reshape(4, -1)
        # Neighbors without data drop out, so that values reach the very edge of a void.
        if (is_void := np.isnan(rises)).any():
            weights[is_void] = rises[is_void] = 0
        return own + divide((weights * rises).sum(0), weights.sum(0))


def _by_window(columns: Floats, rows: Floats) -> Iterator[Ints | slice]:
    """The positions of points, grouped so that each group needs one small read."""
    if not len(columns):
        return
    if (np.ptp(columns) + 1) * (np.ptp(rows) + 1) <= _LOOKUP_WINDOW**2:
        yield slice(None)
        return
    keys = np.floor(rows / _LOOKUP_WINDOW) * 2**26 + np.floor(columns / _LOOKUP_WINDOW)
    order = np.argsort(keys, kind="stable")
    yield from np.split(order, np.flatnonzero(changes(keys[order]))[1:])


def group_tiles(tiles: list[Tile]) -> list[AlignedTiles]:
    groups: list[AlignedTiles] = []
    for tile in tiles:
        if not any(group.join(tile) for group in groups):
            groups.append(AlignedTiles(tile))
    return groups
