"""One band of one raster: where it lies, and its values window by window."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.grid.arrays import Floats
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import is_degrees
from hexdb.sources.files import Source
from hexdb.sources.rasters.pixel_grid import PixelGrid, Transform
from hexdb.sources.shapes import WORLD, reproject

Window = tuple[int, int, int, int]
"""Left, top, right and bottom."""
Total = Callable[[Floats], Floats]

_PREVIEW_WIDTH = 4096
_ABSURD = 1e30  # beyond this a number is a fill value, declared or not


class Pixels(Protocol):
    def read(self, window: Window, *, keeps_zero: bool = False) -> NDArray[Any]:
        """A new array: of integers, or of float64 with NaN for what the format calls nodata."""


@dataclass(frozen=True, eq=False)
class Tile:
    source: Source
    pixels: Pixels
    crs: str | None
    transform: Transform
    width: int
    height: int
    scale: float = 1.0
    offset: float = 0.0
    unit: str | None = None
    converted_from: str | None = None
    """The unit in which the file holds its values, if they are read in another."""
    attributes: dict[str, str] = field(default_factory=dict)
    is_striped: bool = False
    nodata: float | None = None
    is_8_bit: bool = False
    is_in_memory: bool = False
    companions: tuple[Source, ...] | None = None
    """The other local files that decide its pixels, such as a VRT's tiles, if it may have any."""
    voids: tuple[float, ...] = ()
    """Values before scaling that mean nodata, beside what the file declares."""
    flags: tuple[float, ...] = ()
    """Values that the file gives names to."""
    keeps_zero: bool = False
    """Whether 0 is data even where the file calls it nodata, as masks often do."""
    total: str | None = None
    """With "sum" or "count", what is read adds up to that of the file's own pixels."""

    @cached_property
    def pixel_grid(self) -> PixelGrid:
        return PixelGrid(self.crs, self.transform, np.array([[0, 0, self.width, self.height]]))

    def describe(self) -> dict[str, Any]:
        """Its file, with a digest of all else that decides its values: a .prj, a VRT's tiles."""
        if self.source.is_built_in or self.companions is None:
            return self.source.describe()
        files = [(Path(file.location).name, file.size, file.mtime_ns) for file in self.companions]
        facts = repr((self.crs, self.transform, self.scale, self.offset, self.nodata, files))
        return {**self.source.describe(), "digest": hashlib.sha256(facts.encode()).hexdigest()[:16]}

    def digest(self) -> str:
        """Of all its values, for a raster that has no file's size and time to be known by."""
        hashed = hashlib.sha256(repr((self.crs, self.transform)).encode())
        for top in range(0, self.height, 256):
            hashed.update(self.read(0, top, self.width, min(top + 256, self.height)).tobytes())
        return hashed.hexdigest()[:16]

    def read(
        self, left: int, top: int, right: int, bottom: int, *, narrow: bool = False
    ) -> NDArray[Any]:
        """A window of scaled values, NaN where there are none.

        With `narrow`, integers that need no change keep their type, and are not made float64.
        """
        window = left, top, right, bottom
        values = self.pixels.read(window, keeps_zero=self.keeps_zero)
        is_plain = (self.scale, self.offset, self.voids, self.total) == (1, 0, (), None)
        if narrow and is_plain and values.dtype.kind != "f":
            return values
        values = self._clean(values.astype(np.float64, copy=False))
        if self.total and (share_out := getattr(self.pixels, "share_out", None)):
            return share_out(window, values, self._clean)
        return values

    def _clean(self, values: Floats) -> Floats:
        lowest, highest = (f.reduce(values, None, initial=np.nan) for f in (np.fmin, np.fmax))
        if max(-lowest, highest) > _ABSURD:
            values[np.abs(values) > _ABSURD] = np.nan
        if any(lowest <= void <= highest for void in self.voids):
            values[np.isin(values, self.voids)] = np.nan
        if self.total == "count":
            return np.where(np.isnan(values), np.nan, 1)
        return values if (self.scale, self.offset) == (1, 0) else values * self.scale + self.offset

    def preview(self) -> Floats:
        """The distinct values in a few rows, the first and the last among them."""
        rows = np.unique(np.linspace(0, self.height - 1, 5).astype(int)).tolist()
        right = min(self.width, _PREVIEW_WIDTH)
        values = np.hstack([self.read(0, row, right, row + 1) for row in rows])
        return np.unique(values[~np.isnan(values)])

    def has_flags_among_a_quantity(self) -> bool:
        """If the flags were classes, few other values would lie beside them."""
        if not self.flags or (self.scale, self.offset) != (1, 0):
            return False
        return len(np.setdiff1d(self.preview(), self.flags)) > len(self.flags)

    def footprint(self, crs: str | None) -> shapely.Geometry:
        if self.pixel_grid.is_torn:
            return reproject(self._traced_footprint(), LONLAT, crs)
        corners = np.array([[0, self.width, self.width, 0], [0, 0, self.height, self.height]])
        x, y = self.pixel_grid.to_world(*corners.astype(float))
        if is_degrees(self.crs):
            y = y.clip(-90, 90)
        if self.width >= self.pixel_grid.period > 0:
            return reproject(shapely.box(-180, y.min(), 180, y.max()), self.crs, crs)
        return reproject(shapely.Polygon(np.column_stack([x, y])), self.crs, crs)

    def _traced_footprint(self) -> shapely.Geometry:
        """The outline of a world map has no longitudes, so ask which degrees fall inside it."""
        lon, lat = np.meshgrid(np.arange(-179.5, 180), np.arange(-89.5, 90))
        columns, rows = self.pixel_grid.to_pixels(lon, lat, LONLAT)
        inside = (columns >= 0) & (columns <= self.width) & (rows >= 0) & (rows <= self.height)
        if not inside.any():
            return WORLD
        steps = np.diff(inside.astype(int), axis=1, prepend=0, append=0)
        (row, west), (_, east) = np.nonzero(steps == 1), np.nonzero(steps == -1)
        strips = shapely.box(west - 181, row - 91, east - 179, row - 88)  # a degree to spare
        return shapely.intersection(shapely.union_all(strips), WORLD)
