"""Terrain for a block of cells: heights, land and water, and which edges they leave open."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints, distinct, positions
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.files import Rasters, is_cube
from hexdb.sources.rasters.heights import in_meters
from hexdb.sources.rasters.opening import open_tiles
from hexdb.sources.tables.reading import is_vector
from hexdb.terrain.coasts.links import Coast, trace_coast
from hexdb.terrain.coasts.runs import CoastScan
from hexdb.terrain.rasters.fields import Formula, Function, Mosaic
from hexdb.terrain.relief import Relief
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.patches import LAND, UNKNOWN, WATER, LandAndWater, trace
from hexdb.terrain.water import WaterMask, WaterPolygons


@dataclass(frozen=True)
class Sampled:
    """Arrays that line up with the cells, edges and corners asked for. NaN is missing data."""

    elevation_m: Floats
    elevation_min_m: Floats
    elevation_max_m: Floats
    land_fraction: Floats
    land_x: Floats
    land_y: Floats
    """A point near the middle of the cell's largest patch of land, in the grid's coordinates."""
    water_x: Floats
    water_y: Floats
    by_land: Bools
    by_water: Bools
    corner_elevation_m: Floats


class Terrain:
    """Where a map's heights and water come from. Checked when made; safe to pickle and share.

    `elevation` is "etopo5", rasters (a path, URL, folder, glob or list), a function of
    longitudes and latitudes, or None for flat land. `water` is "shoreline", polygons, a mask
    raster, "none", or None for whatever lies below `sea_level`. `crs` serves the files that declare
    none; `z_scale` is the meters in one unit of elevation; `variable` picks a variable or band.
    """

    def __init__(
        self,
        elevation: Rasters | Function | None = None,
        *,
        water: Rasters | shapely.Geometry | None = None,
        sea_level: float = 0.0,
        crs: Any = None,
        z_scale: float | None = None,
        variable: str | int | None = None,
    ) -> None:
        crs = parse_crs(crs)
        if not math.isfinite(sea_level):
            raise InputError(
                f"The sea level cannot be {sea_level}.",
                "Give --sea-level (sea_level= in Python) a height in meters.",
            )
        if z_scale is not None and not (math.isfinite(z_scale) and z_scale):
            raise InputError(
                f"Heights cannot be scaled by {z_scale}.",
                "Give --z-scale (z_scale= in Python) the meters in one unit: 0.3048 for feet.",
            )
        self._options = {
            "sea_level": float(sea_level),
            "crs": crs,
            "z_scale": None if z_scale is None else float(z_scale),
            "variable": variable,
        }
        self._is_dry = isinstance(water, str) and water.lower() == "none"
        self._sea_level = -math.inf if self._is_dry else sea_level

        self._elevation: Mosaic | Formula | None = None
        if callable(elevation):
            self._elevation = Formula(elevation, z_scale or 1)
        elif elevation is not None:
            self._elevation = Mosaic(in_meters(open_tiles(elevation, crs, variable), z_scale))

        self._water: WaterMask | WaterPolygons | None = None
        if is_vector(water):
            self._water = WaterPolygons(water, crs)
        elif (
            isinstance(water, str | os.PathLike | list | tuple) or is_cube(water)
        ) and not self._is_dry:
            self._water = WaterMask(open_tiles(water, crs, None), self._elevation, sea_level)
        elif water is not None and not self._is_dry:
            raise InputError(
                f"Water cannot be a {type(water).__name__}.",
                "Give polygons (a file or Shapely geometry), a mask raster, or 'none'.",
            )

    def describe(self) -> dict[str, Any]:
        """The sources and options, as JSON values: equal for the same terrain, free of secrets."""
        water = self._water.describe() if self._water else None
        return {
            "elevation": self._elevation.describe() if self._elevation else None,
            "water": "none" if self._is_dry else water,
            **self._options,
        }

    def footprint(self, crs: str | None = LONLAT) -> shapely.Geometry | None:
        """The area of the elevation rasters; None if there are none, or they cover the globe."""
        return self._elevation.region(crs) if isinstance(self._elevation, Mosaic) else None

    @property
    def assumes_a_sea(self) -> bool:
        """Whether low ground is water only because nothing else was asked for."""
        return self._elevation is not None and self._water is None and self._sea_level == 0

    @property
    def pixel_m(self) -> float | None:
        """The longer side of the finest elevation pixels."""
        return min(self._elevation.pixel_sizes()) if isinstance(self._elevation, Mosaic) else None

    def pixels_a_cell(self, grid: Grid) -> float:
        """About how many are read, of heights and of a mask."""
        mask_m = self._water.pixel_m if isinstance(self._water, WaterMask) else None
        return sum((grid.spacing_m / size) ** 2 for size in (self.pixel_m, mask_m) if size)

    def check(self, grid: Grid) -> None:
        """Refuse a grid that this terrain cannot serve, before any work is done."""
        if self._water:
            self._water.check(grid.crs)
        if isinstance(self._elevation, Mosaic):
            self._elevation.check_grid(grid)

    def sample(self, grid: Grid, cells: ArrayLike, edges: ArrayLike, corners: ArrayLike) -> Sampled:
        """The terrain of cells that lie close together, and of edges and corners that touch them.

        A part gets the same values whichever others it is asked with.
        """
        return self.survey(grid, cells, edges, corners)[0]

    def survey(
        self, grid: Grid, cells: ArrayLike, edges: ArrayLike, corners: ArrayLike
    ) -> tuple[Sampled, Iterator[Coast]]:
        """As `sample`, with the coasts by each source of water, which are traced if asked for."""
        cells, edges, corners = (np.asarray(ids, dtype=np.int64) for ids in (cells, edges, corners))
        edge_cells = grid.lattice.edge_cells(edges)
        block = Block(grid, distinct(np.append(cells, edge_cells)))
        own, ends = positions(block.cells, cells), positions(block.cells, edge_cells)

        if self._elevation is None:
            heights, corner_heights = np.zeros((3, len(block))), np.zeros(len(corners))
            relief = None
        else:
            relief = Relief(self._elevation, self._sea_level, block)
            heights = relief.heights
            corner_heights = relief.at_corners[positions(block.corners[0], corners)]
        surface, scans = self._surface(block, ends, relief)

        sampled = Sampled(
            elevation_m=heights[0, own],
            elevation_min_m=heights[1, own],
            elevation_max_m=heights[2, own],
            land_fraction=surface.land_fraction[own],
            land_x=surface.x[own, LAND],
            land_y=surface.y[own, LAND],
            water_x=surface.x[own, WATER],
            water_y=surface.y[own, WATER],
            by_land=surface.is_open[:, LAND],
            by_water=surface.is_open[:, WATER],
            corner_elevation_m=corner_heights,
        )
        runs = (scan.finish(block.cells[is_its_own]) for scan, is_its_own in scans)
        return sampled, map(trace_coast, filter(None, runs))

    def _surface(
        self, block: Block, ends: Ints, relief: Relief | None
    ) -> tuple[LandAndWater, list[tuple[CoastScan, Bools]]]:
        """Land and water by the water source; by the heights where that knows too little.

        Each scan comes with the cells that it alone decides.
        """
        of_heights, of_water = CoastScan(), CoastScan()

        def by_heights() -> LandAndWater:
            if relief is None:
                return LandAndWater.of_whole_cells(block, block.areas[:, None] * [1, 0], ends)
            return relief.surface(ends, of_heights)

        if (water := self._water) is None:
            return by_heights(), [(of_heights, np.ones(len(block), bool))]
        kinds = water.uniform(block)
        surface = trace(
            block,
            ends,
            areas=block.areas[:, None] * (kinds[:, None] == [LAND, WATER]),
            is_settled=kinds != UNKNOWN,
            plan=water.plan(block),
            runs=of_water.watching(lambda chunk: chunk.runs(water.kinds(chunk))),
        )
        fills = surface.fills(block)
        scans = [(of_water, fills), (of_heights, surface.known == 0)]
        return surface if fills.all() else surface.over(by_heights(), block, ends), scans


def is_same_terrain(stored: Any, described: Any) -> bool:
    """Of two descriptions. A netCDF file has a digest only if it was read without xarray."""
    if isinstance(stored, list) and isinstance(described, list):
        return len(stored) == len(described) and all(map(is_same_terrain, stored, described))
    if isinstance(stored, dict) and isinstance(described, dict):
        return stored.keys() ^ described.keys() <= {"digest"} and all(
            is_same_terrain(stored[key], described[key]) for key in stored.keys() & described.keys()
        )
    return bool(stored == described)
