"""The cells at hand: how large they are, and which pixels of a pixel grid they may cover."""

from functools import cached_property, lru_cache

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints, distinct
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
        self.x, self.y = grid.center(cells)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def corners(self) -> tuple[Ints, Ints]:
        """The corners' IDs, and for each cell the positions of its six; an odd cell repeats one."""
        ids = self.grid.lattice.cell_corners(self.cells)
        ids = np.where(ids == 0, ids[:, :1], ids)
        ordered = distinct(ids)
        return ordered, np.searchsorted(ordered, ids)

    @cached_property
    def corner_points(self) -> tuple[Floats, Floats]:
        return self.grid.center(self.corners[0])

    def in_space(self, x: Floats, y: Floats) -> Floats:
        return in_space(x, y, self.grid.crs, self.radius_m)

    @cached_property
    def _centers(self) -> Floats:
        return self.in_space(self.x, self.y)

    @cached_property
    def _reach(self) -> Floats:
        """The chord from each center to its farthest corner."""
        corners = self.in_space(*self.corner_points)[self.corners[1]]
        return lengths(corners - self._centers[:, None]).max(axis=1)

    @cached_property
    def areas(self) -> Floats:
        if self.grid.is_plane:
            return 1.5 * np.sqrt(3) * self._reach**2
        return self.grid.area_m2(self.cells)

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
        boxes = self._cap_boxes(pixel_grid) if pixel_grid.period else self._corner_boxes(pixel_grid)
        return pixel_grid.clip(boxes[~np.isnan(boxes).any(axis=1)])

    @cached_property
    def _radians(self) -> Floats:
        return 2 * np.arcsin(np.minimum(self._reach / (2 * self.radius_m), 1)) * _MARGIN

    def _cap_boxes(self, pixel_grid: PixelGrid) -> Floats:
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
        boxes = np.column_stack([columns - across, top, columns + across, bottom])
        turn = np.array([360 / width, 0, 360 / width, 0])
        return np.vstack(
            [boxes, boxes[boxes[:, 0] < 0] + turn, boxes[boxes[:, 2] > pixel_grid.period] - turn]
        )

    def _corner_boxes(self, pixel_grid: PixelGrid) -> Floats:
        corners = np.array(pixel_grid.to_pixels(*self.corner_points, self.grid.crs))[
            :, self.corners[1]
        ]
        first, last = np.fmin.reduce(corners, axis=2), np.fmax.reduce(corners, axis=2)
        margin = 0.1 * (last - first)
        boxes = np.vstack([first - margin, last + margin]).T
        if pixel_grid.crs is None:
            return boxes
        # A projection may tear or fold a cell that is huge, on its outline or at its pole.
        unsure = (self._radians > _HUGE_RADIANS) | np.isnan(corners[0]).any(axis=1)
        if not pixel_grid.is_torn:
            boxes[unsure] = pixel_grid.bounds
            return boxes[self.is_near(pixel_grid)]
        _, lat = convert(self.x, self.y, self.grid.crs, LONLAT)
        unsure |= np.radians(90 - np.abs(lat)) < 2 * self._radians
        boxes[unsure & self.is_near(pixel_grid)] = pixel_grid.bounds
        return boxes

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
