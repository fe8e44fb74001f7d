"""What says where the water is: a sea level, polygons, or a mask raster."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import Affine
from rasterio.features import rasterize

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats, Geometries, simple_parts
from hexdb.grid.definition import LONLAT
from hexdb.sources.features import features_of
from hexdb.sources.notices import warn
from hexdb.sources.rasters.tiles import Tile
from hexdb.sources.tables.headings import Request
from hexdb.sources.tables.reading import read_tables
from hexdb.sources.tables.table import digest
from hexdb.terrain.rasters.fields import Formula, Mosaic, free_plan
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.patches import LAND, UNKNOWN, WATER, Kinds
from hexdb.terrain.scanning.scan import Chunk, Plan
from hexdb.terrain.scanning.uniform import uniform_kinds

_CELLS_TOGETHER = 16


def below(heights: Floats, sea_level: float) -> Kinds:
    return _kinds(heights < sea_level, heights)


def _kinds(is_water: Bools, values: NDArray[Any]) -> Kinds:
    kinds = is_water.view(np.int8)
    if values.dtype.kind == "f":
        kinds[np.isnan(values)] = UNKNOWN
    return kinds


def uniform(
    field: Mosaic | Formula, block: Block, plan: Plan, classify: Callable[[NDArray[Any]], Kinds]
) -> Kinds:
    """The kind of the cells that lie among pixels of one kind; UNKNOWN for the others."""
    if (group := field.aligned) is None:
        return np.full(len(block), UNKNOWN, np.int8)
    return uniform_kinds(block, plan, lambda *window: classify(group.read(*window, narrow=True)))


class WaterMask:
    """Zero is land and any other value water. Where the mask has no data, heights decide."""

    def __init__(
        self, tiles: list[Tile], elevation: Mosaic | Formula | None, sea_level: float
    ) -> None:
        self._mosaic = Mosaic([replace(tile, keeps_zero=True) for tile in tiles])
        self._elevation = elevation
        self._sea_level = sea_level
        if len(tiles[0].preview()) > 2:
            warn(
                f"{self._mosaic.name} has more than the two values of a water mask; "
                "reading 0 as land and all else as water."
            )

    @property
    def pixel_m(self) -> float:
        return min(self._mosaic.pixel_sizes())

    def describe(self) -> list[dict[str, Any]]:
        return self._mosaic.describe()

    def check(self, crs: str | None) -> None:
        self._mosaic.check(crs)

    def plan(self, block: Block) -> Plan:
        plan = self._mosaic.plan(block)
        if not (self._mosaic.aligned and plan.pixel_grid.period):
            return plan
        # Coasts fill little of a chunk, so larger ones pay.
        return replace(plan, chunk_shape=(2 * plan.chunk_shape[0], 2 * plan.chunk_shape[1]))

    def uniform(self, block: Block) -> Kinds:
        return uniform(
            self._mosaic, block, self.plan(block), lambda values: _kinds(values != 0, values)
        )

    def kinds(self, chunk: Chunk) -> Kinds:
        values = self._mosaic.values(chunk, narrow=True)
        kinds = _kinds(values != 0, values)
        if kinds.max() != UNKNOWN:
            return kinds
        row, column = np.nonzero((kinds == UNKNOWN) & chunk.is_inside)
        if self._elevation is None:
            kinds[row, column] = LAND
        else:
            x, y = chunk.points(chunk.columns[column], chunk.rows[row])
            heights = self._elevation.at(x, y, chunk.pixel_grid.crs, smooth=False)
            kinds[row, column] = below(heights, self._sea_level)
        return kinds


class WaterPolygons:
    """Water is inside the polygons, and land is everywhere else."""

    def __init__(self, given: Any, crs: str | None) -> None:
        # As for a region, geometry in memory is in the map's coordinates: `crs` is for files.
        self._crs = crs if isinstance(given, str | os.PathLike) else None
        self._tables = list(read_tables(given, Request()))
        self._record = {**self._tables[0].record, "digest": digest(self._tables)}
        self._trees: dict[str | None, shapely.STRtree] = {}

    def describe(self) -> list[dict[str, Any]]:
        return [self._record]

    def check(self, crs: str | None) -> None:
        self._tree(crs)

    def plan(self, block: Block) -> Plan:
        return free_plan(block, samples_per_spacing=12, rows=720)

    def uniform(self, block: Block) -> Kinds:
        """The kind of the cells whose boxes no outline crosses; UNKNOWN for the others."""
        pixel_grid = self.plan(block).pixel_grid
        owners, boxes = block.own_boxes(pixel_grid)
        kinds = np.full(len(block), UNKNOWN, np.int8)
        if not len(owners):
            return kinds
        x, y = np.sort(pixel_grid.to_world(boxes.T[::2], boxes.T[1::2]), axis=1)
        low, high = np.array([x[0], y[0]]), np.array([x[1], y[1]])
        margin = (high - low).max(axis=1)
        polygons = self._within(block, *(low.min(axis=1) - margin), *(high.max(axis=1) + margin))

        # Cells that follow each other lie together, and most such groups are settled at once.
        starts = np.arange(0, len(owners), _CELLS_TOGETHER)
        around = np.minimum.reduceat(low, starts, 1), np.maximum.reduceat(high, starts, 1)
        found = _kinds_of_boxes(polygons, *around)[np.arange(len(owners)) // _CELLS_TOGETHER]
        unsure = found == UNKNOWN
        found[unsure] = _kinds_of_boxes(polygons, low[:, unsure], high[:, unsure])
        kinds[owners] = found
        kinds[owners[found != kinds[owners]]] = UNKNOWN  # at ±180°, a cell has two boxes
        return kinds

    def _within(
        self, block: Block, west: float, south: float, east: float, north: float
    ) -> Geometries:
        """New geometries, of the parts that lie in a box."""
        tree = self._tree(block.grid.crs)
        near = tree.geometries[tree.query(shapely.box(west, south, east, north))]
        return simple_parts(shapely.clip_by_rect(near, west, south, east, north))[0]

    def _tree(self, map_crs: str | None) -> shapely.STRtree:
        """The polygons in the pixel grid's coordinates: degrees, or a board's own."""
        if map_crs not in self._trees:
            features = features_of(self._tables, self._crs, map_crs)
            parts, _ = simple_parts(features.in_crs(None if map_crs is None else LONLAT))
            polygons = parts[shapely.get_dimensions(parts) == 2]
            if not len(polygons):
                raise InputError(
                    f"{features.name} holds no polygon to be water.",
                    "Give --water (water= in Python) polygons or a mask; buffer lines first.",
                )
            self._trees[map_crs] = shapely.STRtree(polygons)
        return self._trees[map_crs]

    def kinds(self, chunk: Chunk) -> Kinds:
        # The whole frame is drawn, so that rounding does not depend on how the chunk is cropped.
        left, top, right, bottom = chunk.frame
        across, down = chunk.splits
        (west, east), (north, south) = chunk.pixel_grid.to_world(
            np.array([left, right]) / across, np.array([top, bottom]) / down
        )
        clipped = self._within(chunk.block, west, south, east, north)
        if not len(clipped):
            return np.full(chunk.shape, LAND, dtype=np.int8)
        width, height = (east - west) / (right - left), (south - north) / (bottom - top)
        drawn = rasterize(
            clipped,
            out_shape=(bottom - top, right - left),
            transform=Affine(width, 0, west, 0, height, north),
            dtype="uint8",
        )
        return drawn[np.ix_(chunk.rows - top, chunk.columns - left)].astype(np.int8)


def _kinds_of_boxes(polygons: Geometries, low: Floats, high: Floats) -> Kinds:
    """Given rows of their least x and y, and of their greatest."""
    boxes = np.asarray(shapely.box(*low, *high))
    box, polygon = shapely.STRtree(polygons).query(boxes)
    shapely.prepare(polygons)
    kinds = np.full(len(boxes), LAND, np.int8)
    kinds[box[shapely.intersects(polygons[polygon], boxes[box])]] = UNKNOWN
    kinds[box[shapely.contains_properly(polygons[polygon], boxes[box])]] = WATER
    return kinds
