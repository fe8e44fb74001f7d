"""Where the pixels of a raster lie, or the points at which a function is sampled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import (
    ball_around,
    body_radius_m,
    convert,
    in_space,
    is_degrees,
    lengths,
    world_width,
)

Transform = tuple[float, ...]
"""(a, b, c, d, e, f), with x = a·column + b·row + c and y = d·column + e·row + f."""

_PROBES = 33  # points along each side, where a projection is measured


@dataclass(frozen=True, eq=False)
class PixelGrid:
    crs: str | None
    transform: Transform
    extents: Ints
    """The pixels that may hold data, as rows of (left, top, right, bottom)."""

    @classmethod
    def of_world(cls, rows: int, bounds: Floats | None = None) -> "PixelGrid":
        """Square pixels of longitude and latitude, within rows of (west, south, east, north)."""
        step = 180 / rows
        west, south, east, north = np.array([[-180, -90, 180, 90]] if bounds is None else bounds).T
        first = np.floor(np.column_stack([west + 180, 90 - north]) / step)
        last = np.ceil(np.column_stack([east + 180, 90 - south]) / step)
        extents = np.hstack([first, last]).clip(0, [2 * rows, rows] * 2).astype(np.int64)
        return cls(LONLAT, (step, 0, -180, 0, -step, 90), extents)

    @classmethod
    def of_board(cls, step: float) -> "PixelGrid":
        """Square pixels over the whole of a game board."""
        return cls(None, (step, 0, 0, 0, -step, 0), np.array([[-1, -1, 1, 1]]) << 40)

    @cached_property
    def period(self) -> int:
        """The columns in 360°, if rows are parallels and columns run east; else 0."""
        a, b, _, d, _, _ = self.transform
        return round(360 / a) if a > 0 and b == d == 0 and is_degrees(self.crs) else 0

    @cached_property
    def bounds(self) -> Ints:
        """The box around all extents."""
        return np.concatenate([self.extents[:, :2].min(axis=0), self.extents[:, 2:].max(axis=0)])

    def to_world(self, columns: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """Coordinates in the pixel grid's system; the first pixel's center is at 0.5, 0.5."""
        a, b, c, d, e, f = self.transform
        if b == d == 0:
            return a * columns + c, e * rows + f
        return a * columns + b * rows + c, d * columns + e * rows + f

    def to_pixels(self, x: Floats, y: Floats, crs: str | None) -> tuple[Floats, Floats]:
        """Fractional columns and rows of points given in any system."""
        x, y = convert(x, y, crs, self.crs)
        if is_degrees(self.crs):
            west = self.transform[2] if self.period else float(self._probes[0].mean()) - 180
            x = (x - west) % 360 + west
        elif self.crs and (turn := world_width(self.crs)):  # a Mercator chart may run past 180°
            west = float(self._probes[0].mean()) - turn / 2
            x = np.where((x < west) | (x > west + turn), (x - west) % turn + west, x)
        return self.from_world(x, y)

    def to_nearby_pixels(self, x: Floats, y: Floats, crs: str | None) -> tuple[Floats, Floats]:
        """As `to_pixels`, but a point just west of the pixel grid gets a negative column."""
        columns, rows = self.to_pixels(x, y, crs)
        if self.period:
            turn = 360 / self.transform[0]
            columns = np.where(columns > (self.bounds[2] + turn) / 2, columns - turn, columns)
        return columns, rows

    def from_world(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        a, b, c, d, e, f = self.transform
        if b == d == 0:
            return (x - c) / a, (y - f) / e
        determinant = a * e - b * d
        return (e * (x - c) - b * (y - f)) / determinant, (a * (y - f) - d * (x - c)) / determinant

    def latitudes(self, rows: Floats) -> Floats:
        """On a pixel grid with a period, the latitudes of rows, held within the poles."""
        return np.clip(self.transform[4] * rows + self.transform[5], -90, 90)

    def in_space(self, columns: Floats, rows: Floats, radius_m: float) -> Floats:
        x, y = np.broadcast_arrays(*self.to_world(columns, rows))
        return in_space(x, y, self.crs, radius_m)

    def pixel_sides(self, columns: Floats, rows: Floats, radius_m: float) -> tuple[Floats, Floats]:
        """The vectors in space along a pixel's row and down its column."""
        start = self.in_space(columns, rows, radius_m)
        along = self.in_space(columns + 0.25, rows, radius_m) - start
        down = self.in_space(columns, rows + 0.25, radius_m) - start
        return 4 * along, 4 * down

    @cached_property
    def _probe_pixels(self) -> tuple[Floats, Floats]:
        left, top, right, bottom = self.bounds
        rows, columns = np.meshgrid(
            np.linspace(top, bottom, _PROBES), np.linspace(left, right, _PROBES), indexing="ij"
        )
        return columns, rows

    @cached_property
    def _probes(self) -> tuple[Floats, Floats]:
        return self.to_world(*self._probe_pixels)

    def pixel_size(self, radius_m: float) -> tuple[float, float]:
        """The width and height on the ground of the largest pixels; on a board, in its units."""
        a, b, _, d, e, _ = self.transform
        if self.crs is None:
            return float(np.hypot(a, d)), float(np.hypot(b, e))
        if self.period:
            degree = radius_m * np.pi / 180
            return a * degree * self.widest(*self.bounds[1::2]), abs(e) * degree
        width, height = self._unit_pixel_size
        return width * radius_m, height * radius_m

    @cached_property
    def _unit_pixel_size(self) -> tuple[float, float]:
        sides = lengths(np.array(self.pixel_sides(*self._probe_pixels, 1))).reshape(2, -1)
        # At the outline of a picture of the globe pixels grow without bound.
        width, height = np.minimum(np.nanmax(sides, axis=1), 2 * np.nanmedian(sides, axis=1))
        return float(width), float(height)

    def widest(self, top: float, bottom: float) -> float:
        """On a pixel grid with a period, the greatest cosine of latitude between two rows."""
        first, last = self.latitudes(np.array([top, bottom], dtype=float))
        return 1.0 if first * last <= 0 else float(np.cos(np.radians(min(abs(first), abs(last)))))

    @property
    def radius_m(self) -> float:
        return body_radius_m(self.crs) if self.crs else EARTH_RADIUS_M

    @cached_property
    def unit_points(self) -> Floats:
        """Points all over the pixel_grid, on the unit sphere; NaN where they miss the planet."""
        return in_space(*self._probes, self.crs, 1)

    @cached_property
    def ball(self) -> tuple[Floats, float]:
        """The middle and the radius of a ball that holds the pixel_grid, on the unit sphere."""
        middle, radius = ball_around(self.unit_points.reshape(-1, 3))
        return middle, radius * (1.5 if self.is_torn else 1.1)  # for what lies between probes

    @cached_property
    def is_torn(self) -> bool:
        """Whether this projection leaves the planet or parts neighbors, as world maps do."""
        if self.crs is None or self.period:
            return False
        lon, lat = convert(*self._probes, self.crs, LONLAT)
        if np.isnan(lon).any():
            return True
        columns, rows = self.to_pixels(lon, lat, LONLAT)
        strays = np.hypot(columns - self._probe_pixels[0], rows - self._probe_pixels[1])
        points = self.unit_points
        closed = lengths(points[:, 0] - points[:, -1]) < lengths(points[:, 0] - points[:, 1]) / 2
        return bool(closed.any() or not (strays < 1).all())

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(np.asarray(shapely.box(*self.extents.T)))

    def clamp(self, pixels: Floats) -> Floats:
        """The nearest points just inside the extents. Columns and rows are the first axis."""
        flat = pixels.reshape(2, -1).T
        extents = np.tile(self.extents[0], (len(flat), 1))
        if len(self.extents) > 1:
            points = shapely.points(np.nan_to_num(flat))
            extents = self.extents[self._tree.query_nearest(points, all_matches=False)[1]]
        return flat.clip(extents[:, :2] + 1e-5, extents[:, 2:] - 1e-5).T.reshape(pixels.shape)

    def clip(self, boxes: Floats) -> tuple[Ints, Floats]:
        """The parts of boxes of pixels that lie in the extents, after the box that each is of."""
        owners, sides, extents = np.arange(len(boxes)), boxes.T, self.extents.T
        if len(self.extents) > 1:
            owners, found = self._tree.query(shapely.box(*sides))
            sides, extents = sides[:, owners], extents[:, found]
        first, last = np.maximum(sides[:2], extents[:2]), np.minimum(sides[2:], extents[2:])
        has_area = (first < last).all(axis=0)
        return owners[has_area], np.vstack([first, last]).compress(has_area, axis=1).T
