"""A raster as features: its pixels that are neither 0 nor nodata, joined by their value."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
import shapely
from rasterio.features import shapes

from hexdb.errors import InputError
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.features import Features
from hexdb.sources.open_files import closing_files
from hexdb.sources.rasters.opening import open_tiles
from hexdb.sources.rasters.tiles import Tile
from hexdb.sources.shapes import carry

_WINDOW = 1024
_MOST_VALUES = 1000
_MOST_PATCHES = 20_000
_REMEDY = "Give a mask, which is 0 or nodata except at the places."


@closing_files()
def read_mask(given: Any, crs: Any, map_crs: str | None) -> Features:
    """A feature for each value, the lowest first."""
    tiles = open_tiles(given, parse_crs(crs), None)
    name = tiles[0].source.name
    found = list(islice(_patches(tiles, map_crs), _MOST_PATCHES + 1))
    if not found:
        raise InputError(f"{name} is 0 or nodata throughout.", _REMEDY)
    if len(found) > _MOST_PATCHES or len({value for value, _ in found}) > _MOST_VALUES:
        raise InputError(
            f"{name} has over {_MOST_VALUES:,} values or {_MOST_PATCHES:,} patches.", _REMEDY
        )
    values, patches = zip(*sorted(found, key=lambda patch: patch[0]), strict=True)
    which = np.unique(values, return_inverse=True)[1]
    geometries = np.asarray(shapely.geometrycollections(patches, indices=which))
    return Features(name, geometries, map_crs, {}, np.arange(len(geometries)))


def _patches(tiles: list[Tile], crs: str | None) -> Iterator[tuple[float, Any]]:
    for tile in tiles:
        for left, top in product(range(0, tile.width, _WINDOW), range(0, tile.height, _WINDOW)):
            right, bottom = min(left + _WINDOW, tile.width), min(top + _WINDOW, tile.height)
            values = np.nan_to_num(tile.read(left, top, right, bottom))
            found = list(islice(shapes(values.astype(np.float32), values != 0), _MOST_PATCHES + 1))
            patches = np.array([shapely.geometry.shape(patch) for patch, _ in found], object)
            columns, rows = (shapely.get_coordinates(patches) + np.array([left, top])).T
            shapely.set_coordinates(
                patches, np.column_stack(tile.pixel_grid.to_world(columns, rows))
            )
            yield from zip(
                (value for _, value in found), carry(patches, tile.crs, crs), strict=True
            )
