"""Things that have a value at every point: rasters, and functions of longitude and latitude."""

import hashlib
import math
from collections.abc import Callable
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, simple_parts
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import ball_around, convert, in_space, lengths, spread_points
from hexdb.sources.notices import warn
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.sources.rasters.tiles import Tile
from hexdb.sources.shapes import WORLD
from hexdb.terrain.rasters.aligned import AlignedTiles, group_tiles
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.scan import Chunk, Plan

Function = Callable[[Floats, Floats], ArrayLike]

_FEW_GROUPS = 3
_MOST_OVERSAMPLING = 32  # the most samples across one pixel of the coarsest of mixed rasters


def free_plan(block: Block, samples_per_spacing: float, rows: int) -> Plan:
    """Samples for something with no pixels of its own: at least `rows` from pole to pole."""
    if block.grid.crs is None:
        return Plan(PixelGrid.of_board(block.spacing / samples_per_spacing), samples_per_spacing)
    return Plan(PixelGrid.of_world(rows), samples_per_spacing)


def evaluate(chunk: Chunk, function: Callable[[Floats, Floats], Floats]) -> Floats:
    """Call a function of the pixel grid's coordinates at the samples in the block alone."""
    row, column = np.nonzero(chunk.is_inside)
    values = np.full(chunk.shape, np.nan)
    if len(row):
        values[row, column] = function(*chunk.points(chunk.columns[column], chunk.rows[row]))
    return values


class Mosaic:
    """Any number of raster files as one. Where they overlap, the earlier group wins."""

    def __init__(self, tiles: list[Tile]) -> None:
        self.name = tiles[0].source.name
        self.tiles = tiles
        self.groups = group_tiles(tiles)
        # Patches are traced on one lattice, on which neighbors on the ground lie side by side.
        torn = self.groups[0].pixel_grid.is_torn
        self.aligned: AlignedTiles | None = (
            self.groups[0] if len(self.groups) == 1 and not torn else None
        )
        """The one group, if its pixels are what is sampled."""

    def describe(self) -> list[dict[str, Any]]:
        return [
            tile.describe() | ({"digest": tile.digest()} if tile.is_in_memory else {})
            for tile in self.tiles
        ]

    def footprint(self, crs: str | None) -> shapely.Geometry:
        return shapely.union_all([tile.footprint(crs) for tile in self.tiles])

    def region(self, crs: str | None) -> shapely.Geometry | None:
        """The footprint, or None if that is the globe."""
        self.check(crs)
        return None if self.is_global else self.footprint(crs)

    @property
    def is_on_board(self) -> bool:
        return self.tiles[0].crs is None

    @cached_property
    def is_global(self) -> bool:
        return not self.is_on_board and bool(
            shapely.area(self.footprint(LONLAT)) > 0.999 * WORLD.area
        )

    def pixel_sizes(self, radius_m: float | None = None) -> list[float]:
        """The longer side of each group's pixels."""
        pixel_grids = [group.pixel_grid for group in self.groups]
        return [
            max(pixel_grid.pixel_size(radius_m or pixel_grid.radius_m))
            for pixel_grid in pixel_grids
        ]

    def check(self, crs: str | None) -> None:
        """Refuse a map that lies on a planet when the files do not, and the reverse."""
        if self.is_on_board and crs is not None:
            raise InputError(
                f"{self.name} is read with no coordinate system, but the map is no game board.",
                "Give its real one with --crs (crs= in Python).",
            )
        if crs is None and not self.is_on_board:
            raise InputError(
                f"{self.name} lies on a planet, but the map is a game board.",
                "Give the plane a projected coordinate system with --plane-crs (Grid's crs=), or "
                "use the file's coordinates as they are: --crs none (crs='none' in Python).",
            )

    def check_grid(self, grid: Grid) -> None:
        self.check(grid.crs)
        radius_m = self.tiles[0].pixel_grid.radius_m
        if grid.radius_m and not math.isclose(radius_m, grid.radius_m, rel_tol=0.02):
            warn(
                f"{self.name} shows a body of radius {radius_m:,.0f} m, but the grid's is "
                f"{grid.radius_m:,.0f} m: distances and slopes will be the grid's."
            )

    def groups_near(self, x: Floats, y: Floats, crs: str | None) -> list[AlignedTiles]:
        """All groups that may hold some of the points; of many, most are far away."""
        if len(self.groups) <= _FEW_GROUPS:
            return self.groups
        middle, radius = ball_around(in_space(x, y, crs, 1))
        middles, radii = map(np.array, zip(*(s.pixel_grid.ball for s in self.groups), strict=True))
        return list(compress(self.groups, lengths(middles - middle) <= radii + radius))

    def groups_under(self, block: Block) -> list[AlignedTiles]:
        """All groups that may reach into some of the cells."""
        if len(self.groups) <= _FEW_GROUPS or self.is_on_board:
            return self.groups
        return [group for group in self.groups if block.is_near(group.pixel_grid).any()]

    def outsizes(self, block: Block) -> Bools:
        """Which cells are finer than the pixels under them."""
        spacing = block.spacing if block.grid.is_plane else block.grid.spacing_m
        is_coarse = 0.999 * np.array(self.pixel_sizes(block.radius_m)) > spacing
        found = np.full(len(block), is_coarse[-1])
        if (is_coarse != is_coarse[-1]).any():
            for group, coarse in zip(self.groups[-2::-1], is_coarse[-2::-1], strict=True):
                found[~np.isnan(group.at(block.x, block.y, block.grid.crs, smooth=False))] = coarse
        return found

    def plan(self, block: Block, samples_per_spacing: float = 4) -> Plan:
        self.check(block.grid.crs)
        if self.aligned:
            return self.aligned.plan(samples_per_spacing)
        # With no lattice in common, sample so finely that every pixel is seen.
        sizes = self.pixel_sizes(block.radius_m)
        if min(max(sizes), block.spacing / samples_per_spacing) > _MOST_OVERSAMPLING * min(sizes):
            raise InputError(
                f"The rasters' pixels range from {min(sizes):,.4g} m to {max(sizes):,.4g} m, "
                "too widely to be read together for cells this large.",
                "Resample the finest (gdalwarp -r average), or choose a finer spacing.",
            )
        step = min(sizes) / 1.5
        if self.is_on_board:
            return Plan(PixelGrid.of_board(step), samples_per_spacing)
        rows = math.ceil(math.pi * block.radius_m / step)
        return Plan(PixelGrid.of_world(rows, self._bounds), samples_per_spacing)

    @cached_property
    def _bounds(self) -> Floats:
        parts, _ = simple_parts(np.array([tile.footprint(LONLAT) for tile in self.tiles]))
        return shapely.bounds(parts)

    def values(self, chunk: Chunk, *, narrow: bool = False) -> NDArray[Any]:
        """The value of each sample's pixel, for a chunk of this mosaic's plan."""
        if self.aligned is None:
            return evaluate(chunk, lambda x, y: self.at(x, y, chunk.pixel_grid.crs, smooth=False))
        return self.aligned.values(chunk, narrow=narrow)

    def trim(self, chunk: Chunk, values: Floats) -> Chunk:
        """The chunk without the samples that lie on no tile, which must not count as nodata."""
        if self.aligned and len(self.tiles) == 1:
            return chunk
        is_off = np.isnan(values) & chunk.is_inside
        if not is_off.any():
            return chunk
        row, column = np.nonzero(is_off)
        x, y = chunk.points(chunk.columns[column], chunk.rows[row])
        for group in self.groups_near(x, y, chunk.pixel_grid.crs):
            is_off[row, column] &= ~group.covers(x, y, chunk.pixel_grid.crs)
        return chunk.without(is_off)

    def at(self, x: Floats, y: Floats, crs: str | None, *, smooth: bool = True) -> Floats:
        values = np.full(x.shape, np.nan)
        for group in self.groups_near(x, y, crs):
            missing = np.isnan(values)
            values[missing] = group.at(x[missing], y[missing], crs, smooth=smooth)
        return values


class Formula:
    """A user's function of longitudes and latitudes; on a game board, of x and y."""

    aligned = None

    def __init__(self, function: Function, scale: float) -> None:
        self._function = function
        self._scale = scale
        self._name = getattr(function, "__qualname__", type(function).__qualname__)
        self._call(np.array([10.0, 10.5]), np.array([45.0, 45.5]))

    def describe(self) -> list[dict[str, Any]]:
        """Its name, and a digest of its values, which tells it from another of that name."""
        values = self._call(*spread_points(1000))
        digest = hashlib.sha256(values.astype(np.float32).tobytes()).hexdigest()[:16]
        return [{"function": self._name, "digest": digest}]

    def trim(self, chunk: Chunk, values: Floats) -> Chunk:
        return chunk

    def outsizes(self, block: Block) -> Bools:
        return np.zeros(len(block), dtype=bool)

    def plan(self, block: Block) -> Plan:
        return free_plan(block, samples_per_spacing=4, rows=180)

    def values(self, chunk: Chunk) -> Floats:
        return evaluate(chunk, self._call)

    def at(self, x: Floats, y: Floats, crs: str | None, *, smooth: bool = True) -> Floats:
        return self._call(*convert(x, y, crs, LONLAT)) if len(x) else np.empty(0)

    def _call(self, x: Floats, y: Floats) -> Floats:
        hint = "It must take two NumPy arrays, and return an array of numbers of the same shape."
        try:
            result = np.ma.filled(np.ma.asarray(self._function(x, y), dtype=np.float64), np.nan)
            values = np.broadcast_to(result, x.shape)
        except (TypeError, ValueError) as error:
            raise InputError(f"The function {self._name} failed: {error}.", hint) from error
        return np.where(np.isfinite(values), values * self._scale, np.nan)
