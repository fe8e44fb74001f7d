"""Where each cell's mask lies: an affine map between its samples and the graph's space.

Samples of longitude and latitude on a globe are mapped to those angles. Any others are mapped to a
plane that touches the cell, which is true to within a sample unless the cell is very large.
"""

from dataclasses import dataclass

import numpy as np

from hexdb.grid.arrays import Floats, Ints, Vectors
from hexdb.sources.coordinates import convert
from hexdb.terrain.coasts.runs import CoastRuns


@dataclass(frozen=True)
class Frames:
    """Each array has an element, or a vector, for each of a block's cells."""

    is_plane: bool
    is_angular: bool
    center: Vectors
    radius: Floats
    """No sample is farther from the center."""
    origin: Vectors
    along: Vectors
    down: Vectors
    """From one sample to the next in its row, and in its column."""

    @classmethod
    def fit(cls, runs: CoastRuns, column: Floats, row: Floats, width: Floats) -> "Frames":
        """Given each origin, and the width of a sample, in the units of the runs."""
        grid, cells, pixel_grid = runs.block.grid, runs.block.cells, runs.pixel_grid
        is_angular = bool(pixel_grid.period) and not grid.is_plane

        def place(right: float, below: float) -> Vectors:
            x, y = pixel_grid.to_world(column + right * width, (row + below) / runs.down)
            y = y.clip(-90, 90) if pixel_grid.period else y
            points = grid.surface.from_coordinates(*convert(x, y, pixel_grid.crs, grid.crs))
            return _flattened(points, grid.is_plane, is_angular)

        along, down = place(0.5, 0) - place(-0.5, 0), place(0, 0.5) - place(0, -0.5)
        if is_angular:
            along[0], down[0] = _wrapped(along[0]), 0
        center = grid.surface.centers(cells)
        corners = grid.lattice.cell_corners(cells)
        spokes = (
            grid.surface.centers(np.where(corners, corners, cells[:, None])) - center[..., None]
        )
        radius = 1.3 * np.linalg.norm(spokes, axis=0).max(axis=1)
        if not grid.is_plane:
            radius = radius.clip(max=1.5)
        return cls(grid.is_plane, is_angular, center, radius, place(0, 0), along, down)

    @property
    def height(self) -> Floats:
        """Of a sample."""
        return np.linalg.norm(self.down, axis=0)

    @property
    def aspect(self) -> Floats:
        """A sample's width over its height."""
        narrowing = np.cos(self.origin[1]) if self.is_angular else 1
        return narrowing * np.linalg.norm(self.along, axis=0) / self.height

    @property
    def stride(self) -> Floats:
        """The length of a straight line that is straight among the samples too, to half of one."""
        if not self.is_angular:
            return 2 * self.radius
        farthest = np.abs(np.arcsin(self.center[2])) + self.radius
        return np.sqrt(2 * self.height / np.tan(np.minimum(farthest, np.pi / 2 - self.height)))

    def to_points(self, cell: Ints, x: Floats, y: Floats) -> Vectors:
        flat = self.origin[:, cell] + x * self.along[:, cell] + y * self.down[:, cell]
        if self.is_angular:
            lon, lat, _ = flat
            return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        return flat * [[1], [1], [0]] if self.is_plane else flat / np.linalg.norm(flat, axis=0)

    def to_samples(self, cell: Ints, points: Vectors) -> tuple[Floats, Floats]:
        origin, along, down = self.origin[:, cell], self.along[:, cell], self.down[:, cell]
        if not self.is_plane:
            points = points / np.linalg.norm(points, axis=0)
        flat, normal = _flattened(points, self.is_plane, self.is_angular), _cross(along, down)
        offset = flat * (_dot(origin, normal) / _dot(flat, normal)) - origin
        if self.is_angular:
            # A pole has no longitude but what rounding gives it, so it takes the origin's.
            offset[0] = np.where(np.hypot(*points[:2]) < 1e-12, 0, _wrapped(offset[0]))
        normal /= _dot(normal, normal)
        return _dot(_cross(offset, down), normal), _dot(_cross(along, offset), normal)

    def rows(self) -> Floats:
        """As they are stored."""
        flags = np.full(len(self.radius), self.is_angular)
        vectors = self.center, self.origin, self.along, self.down
        return np.vstack([*vectors, self.radius, self.stride, flags]).T


def _flattened(points: Vectors, is_plane: bool, is_angular: bool) -> Vectors:
    x, y, z = points
    if is_angular:
        x, y = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    return np.array([x, y, np.ones_like(z) if is_plane or is_angular else z])


def _wrapped(radians: Floats) -> Floats:
    return radians - 2 * np.pi * np.rint(radians / (2 * np.pi))


def _dot(a: Vectors, b: Vectors) -> Floats:
    return (a * b).sum(axis=0)


def _cross(a: Vectors, b: Vectors) -> Vectors:
    return np.cross(a, b, axis=0)
