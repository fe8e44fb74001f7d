"""Choosing the pixels of a raster to write: another raster's, or those of a resolution."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid.arguments import positive
from hexdb.grid.arrays import Floats
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.sources.coordinates import NO_CRS, convert, definition, is_degrees, is_same, parse_crs
from hexdb.sources.rasters.opening import open_tiles
from hexdb.sources.rasters.pixel_grid import PixelGrid
from hexdb.terrain.vectors.overlay import nearest_parts
from hexdb.view.export.fields import CellValues

MAX_PIXELS = 10**10

_POLES = np.array([[0, 90.0], [0, -90]])


def choose_pixels(
    source: CellValues, like: Any, variable: str | None, crs: Any, resolution: float | None
) -> PixelGrid:
    grid, given = source.stored.grid, parse_crs(crs)
    given = None if given == NO_CRS else given
    if given and grid.crs is None:
        raise InputError(
            f"The map {source.stored.name!r} is a board, which lies nowhere on Earth.",
            "Leave out --crs (crs= in Python).",
        )
    if given and definition(given).is_geocentric:
        raise InputError(
            f"{definition(given).name!r} is a geocentric system, which has no pixels.",
            "Give a geographic or a projected one, such as EPSG:4326.",
        )
    if like is None:
        pixels = _around(source, given or grid.crs, resolution)
    elif resolution is None:
        pixels = _like(like, variable, given if grid.crs else NO_CRS)
    else:
        raise InputError(
            "--like and --resolution (like= and resolution= in Python) each choose the pixels.",
            "Give only one of them.",
        )
    radii = pixels.radius_m, grid.radius_m or EARTH_RADIUS_M
    if not is_same(pixels.crs, grid.crs) and abs(radii[0] / radii[1] - 1) > 0.01:
        raise InputError(
            f"Those pixels lie on a body of radius {radii[0]:,.0f} m, and the map's is "
            f"{radii[1]:,.0f} m.",
            "Give a raster or a coordinate system of the map's own body.",
        )
    return pixels


def _like(raster: Any, variable: str | None, crs: str | None) -> PixelGrid:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*reading the first")  # any band will do
        first, *others = open_tiles(raster, crs, variable)
    if others:
        raise InputError(f"{raster} is several rasters.", "Give --like (like= in Python) only one.")
    if first.crs and crs and not is_same(first.crs, crs):
        raise InputError(
            f"{first.source.name} is in {definition(first.crs).name!r}, not in {crs}.",
            "Leave out --crs (crs= in Python), or give it with --resolution in place of --like.",
        )
    return first.pixel_grid


def _around(source: CellValues, crs: str | None, resolution: float | None) -> PixelGrid:
    """Square pixels, aligned with the system's origin, that hold all the cells."""
    grid = source.stored.grid
    if resolution is None:
        resolution = grid.spacing / 2 if crs is None else grid.spacing_m / 2 / _unit_m(source, crs)
    resolution = positive("resolution", resolution)
    bounds = _bounds(source, crs)
    first, last = np.floor(bounds[:2] / resolution + 1e-9), np.ceil(bounds[2:] / resolution - 1e-9)
    low, counts = first * resolution, (last - first).clip(1)
    if is_degrees(crs):  # no pixel's center may lie beyond a pole, or come round a second time
        is_whole = counts * resolution >= (360, 180)
        low = np.where(is_whole, (-180, -90), low)
        counts = np.where(is_whole, np.round(np.array([360, 180]) / resolution).clip(1), counts)
        sides = np.where(is_whole, (360, 180) / counts, resolution)
    else:
        sides = np.array([resolution, resolution])
    if counts.prod() > MAX_PIXELS or counts.max() >= 2**31:
        unit = definition(crs).axis_info[0].unit_name if crs else "board's unit"
        raise InputError(
            f"That is {counts.prod():,.0f} pixels, over the limit of {MAX_PIXELS:,}.",
            f"Give a coarser resolution, whose unit is the {unit}, or a smaller region.",
        )
    transform = np.array([sides[0], 0, low[0], 0, -sides[1], low[1] + counts[1] * sides[1]])
    return PixelGrid(crs, tuple(transform.tolist()), np.array([[0, 0, *counts]], np.int64))


def _unit_m(source: CellValues, crs: str) -> float:
    factor = definition(crs).axis_info[0].unit_conversion_factor
    if not definition(crs).is_geographic:
        return factor
    return factor * (source.stored.grid.radius_m or EARTH_RADIUS_M)


def _bounds(source: CellValues, crs: str | None) -> Floats:
    """West, south, east and north. In degrees, east runs on past 180° if that makes it narrower."""
    grid = source.stored.grid
    is_all = source.region is None and source.ids is None and source.stored._record.region is None
    if is_all and is_degrees(crs):
        return np.array([-180.0, -90, 180, 90])
    low, high = np.full(3, np.inf), np.full(3, -np.inf)
    for x, y in [_area_of_use(grid.crs, crs)] if crs and is_all else _outlines(source, crs):
        low = np.fmin(low, np.fmin.reduce([x, y, x % 360], axis=1))
        high = np.fmax(high, np.fmax.reduce([x, y, x % 360], axis=1))
    if not np.isfinite(low).all():
        raise InputError(
            f"No cell of the map {source.stored.name!r} lies in that region and system.",
            "A box is west, south, east, north.",
        )
    across = 2 if is_degrees(crs) and high[2] - low[2] < min(high[0] - low[0] - 1, 270) else 0
    return np.array([low[across], low[1], high[across], high[1]])


def _outlines(source: CellValues, crs: str | None) -> Iterator[tuple[Floats, Floats]]:
    """The cells' vertices in a system, a batch at a time."""
    grid = source.stored.grid
    for cells in source.cells():
        x, y = shapely.get_coordinates(grid.boundary(cells)).T
        yield convert(x, y, grid.crs, crs)
        if grid.is_plane and is_degrees(crs):  # a plane's outlines are not closed over a pole
            at_poles, kept = nearest_parts(grid, "cell", _POLES, LONLAT)
            for lat in _POLES[kept[np.isin(at_poles, cells)], 1]:
                yield np.arange(-180.0, 181), np.full(361, lat)


def _area_of_use(map_crs: str | None, crs: str) -> tuple[Floats, Floats]:
    """Points all over it, in that system. Beyond it, a projection may have no end."""
    area = definition(crs).area_of_use
    west, south, east, north = area.bounds if area else (-180, -90, 180, 90)
    lon = np.linspace(west, east + 360 * (east < west), 721)
    x, y = np.reshape(np.meshgrid(lon, np.linspace(south, north, 361)), (2, -1))
    return convert(x, y, map_crs, crs)
