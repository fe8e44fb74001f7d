"""The cells at hand: how large they are, and which pixels of a pixel grid they may cover."""

from functools import cached_property, lru_cache

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints, Vectors, distinct, positions
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import convert, in_space, lengths, spread_points
from hexdb.sources.rasters.pixel_grid import PixelGrid

_MARGIN = 1.05  # for curved sides, and for measuring an ellipsoid on a sphere
_HUGE_RADIANS = 0.1  # past this, a cell's corners say little of its shape in a projection


class Block:
    """Sorted, distinct cells that lie near each other. Lengths are meters, or a board's units."""

    def __init__(self, grid: Grid, cells: Ints) -> None:
        self.grid = grid
        self.cells = cells
        self.radius_m = (None if grid.is_plane else grid.radius_m) or EARTH_RADIUS_M
        self._points = grid.surface.centers(cells)
        self.x, self.y = grid.surface.coordinates(self._points)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, which: Bools) -> "Block":
        """Some of the cells, sampled as this block is."""
        if which.all():
            return self
        part = object.__new__(Block)
        part.grid, part.radius_m, part.spacing = self.grid, self.radius_m, self.spacing
        for name in "cells", "x", "y", "_points", "_reach":
            setattr(part, name, getattr(self, name)[..., which])
        part.corners = self.corners[0], self.corners[1][which]
        part.corner_points = self.corner_points
        return part

    @cached_property
    def corners(self) -> tuple[Ints, Ints]:
        """The corners' IDs, and for each cell the positions of its six; an odd cell repeats one."""
        ids = self.grid.lattice.cell_corners(self.cells)
        ids = np.where(ids == 0, ids[:, :1], ids)
        ordered = distinct(ids)
        return ordered, positions(ordered, ids)

    @cached_property
    def corner_points(self) -> tuple[Floats, Floats]:
        return self.grid.surface.coordinates(self._corner_vectors)

    @cached_property
    def _corner_vectors(self) -> Vectors:
        return self.grid.surface.centers(self.corners[0])

    def in_space(self, x: Floats, y: Floats) -> Floats:
        return in_space(x, y, self.grid.crs, self.radius_m)

    @cached_property
    def _centers(self) -> Floats:
        return self.in_space(self.x, self.y)

    @cached_property
    def _reach(self) -> Floats:
        """The chord from each center to its farthest corner."""
        if self.grid.is_plane:
            corners = self.in_space(*self.corner_points)[self.corners[1]]
            return lengths(corners - self._centers[:, None]).max(axis=1)
        chords = self._corner_vectors.take(self.corners[1].T, axis=1)
        chords -= self._points[:, None]
        return self.radius_m * np.sqrt(np.einsum("ijk,ijk->jk", chords, chords).max(axis=0))

    @cached_property
    def areas(self) -> Floats:
        if self.grid.is_plane:
            return 1.5 * np.sqrt(3) * self._reach**2
        return self.grid.surface.area_m2(self.cells)

    @cached_property
    def spacing(self) -> float:
        """The spacing that sampling must resolve: the same for every block of a map."""
        if not self.grid.is_plane:
            return _least_chord(self.grid) * self.radius_m
        if self.grid.crs is None:
            return self.grid.spacing
        # Where a projection magnifies much, as Mercator does, cells are smaller on the ground.
        on_ground = np.sqrt(3) * np.fmin.reduce(self._reach, initial=self.grid.spacing_m)
        halvings = np.floor(np.log2(on_ground / self.grid.spacing_m) + 0.3)
        return self.grid.spacing_m * 2 ** float(np.clip(halvings, -4, 0))

    def holds(self, which: Ints, x: Floats, y: Floats) -> Bools:
        """Whether points lie in the cells at these positions."""
        found = lengths(self.in_space(x, y) - self._centers[which]) <= 2 * self._reach[which]
        if not self.grid.is_plane:
            found &= np.abs(y) <= 90
        cells = np.broadcast_to(self.cells[which], found.shape)
        found[found] = self.grid.cell_at(x[found], y[found]) == cells[found]
        return found

    def boxes(self, pixel_grid: PixelGrid) -> Floats:
        """Rows of (left, top, right, bottom), in pixels, that together cover the cells."""
        return pixel_grid.clip(self.own_boxes(pixel_grid)[1])[1]

    def own_boxes(self, pixel_grid: PixelGrid) -> tuple[Ints, Floats]:
        """Positions of cells, and boxes around them that may reach off the pixel grid's extents."""
        around = self._cap_boxes if pixel_grid.period else self._corner_boxes
        owners, boxes = around(pixel_grid)
        is_placed = ~np.isnan(boxes.sum(axis=0))
        return owners[is_placed], boxes.compress(is_placed, axis=1).T

    @cached_property
    def _radians(self) -> Floats:
        return 2 * np.arcsin(np.minimum(self._reach / (2 * self.radius_m), 1)) * _MARGIN

    def _cap_boxes(self, pixel_grid: PixelGrid) -> tuple[Ints, Floats]:
        """Around each cell's circle: exact at the poles and across the pixel grid's seam."""
        width, _, _, _, height, _ = pixel_grid.transform
        columns, rows = pixel_grid.to_pixels(self.x, self.y, self.grid.crs)
        lat, radians = np.radians(pixel_grid.latitudes(rows)), self._radians
        holds_pole = np.abs(lat) + radians >= np.pi / 2
        spread = np.arcsin(np.minimum(np.sin(radians) / np.cos(lat), 1))
        across = np.where(holds_pole, 360, np.degrees(spread)) / width
        down = np.degrees(radians) / abs(height)
        poles = np.sort((np.array([-90, 90]) - pixel_grid.transform[5]) / height)
        top, bottom = np.clip([rows - down, rows + down], *poles)
        left, right, turn = columns - across, columns + across, 360 / width
        west, east = np.flatnonzero(left < 0), np.flatnonzero(right > pixel_grid.period)
        owners = np.concatenate([np.arange(len(self)), west, east])
        turns = np.repeat([0, turn, -turn], [len(self), len(west), len(east)])
        left, right = ((side[owners] + turns).clip(0, pixel_grid.period) for side in (left, right))
        return owners, np.array([left, top[owners], right, bottom[owners]])

    def _corner_boxes(self, pixel_grid: PixelGrid) -> tuple[Ints, Floats]:
        pixels = np.array(pixel_grid.to_pixels(*self.corner_points, self.grid.crs))
        corners = pixels.take(self.corners[1].T, axis=1)
        first, last = np.fmin.reduce(corners, axis=1), np.fmax.reduce(corners, axis=1)
        margin = 0.1 * (last - first)
        owners, boxes = np.arange(len(self)), np.vstack([first - margin, last + margin])
        if pixel_grid.crs is None:
            return owners, boxes
        # A projection may tear or fold a cell that is huge, on its outline or at its pole.
        unsure = (self._radians > _HUGE_RADIANS) | np.isnan(corners[0]).any(axis=0)
        is_near = self.is_near(pixel_grid)
        whole = pixel_grid.bounds[:, None] + [[-1], [-1], [1], [1]]  # the cell may reach off it
        if not pixel_grid.is_torn:
            return owners[is_near], np.where(unsure, whole, boxes)[:, is_near]
        _, lat = convert(self.x, self.y, self.grid.crs, LONLAT)
        unsure |= np.radians(90 - np.abs(lat)) < 2 * self._radians
        return owners, np.where(unsure & is_near, whole, boxes)

    def is_near(self, pixel_grid: PixelGrid) -> Bools:
        """Which cells may reach a pixel grid; far away, its projection is not to be trusted."""
        middle, extent = pixel_grid.ball
        return lengths(self._centers / self.radius_m - middle) <= extent + self._radians


@lru_cache(maxsize=16)
def _least_chord(grid: Grid) -> float:
    """The shortest distance between neighbors on the unit sphere, from probes spread over it."""
    edges = distinct(grid.cell_edges(distinct(grid.cell_at(*spread_points(2000)))))
    first, second = grid.edge_cells(edges).T
    chords = in_space(*grid.center(first), LONLAT, 1) - in_space(*grid.center(second), LONLAT, 1)
    return float(lengths(chords).min())
