"""Bringing a raster's values to meters above sea level."""

import re
from dataclasses import replace

import numpy as np

from hexdb.errors import InputError
from hexdb.sources.coordinates import definition
from hexdb.sources.notices import one_warning_of_each_kind, warn
from hexdb.sources.rasters.tiles import Tile

_SPELLINGS = {
    1.0: ("m", "meter", "meters", "metre", "metres", "gpm", "masl", "mamsl"),
    1000.0: ("km", "kilometer", "kilometers", "kilometre", "kilometres"),
    0.1: ("dm", "decimeter", "decimeters", "decimetre", "decimetres"),
    0.01: ("cm", "centimeter", "centimeters", "centimetre", "centimetres"),
    0.001: ("mm", "millimeter", "millimeters", "millimetre", "millimetres"),
    0.3048: ("ft", "foot", "feet", "international foot", "international feet"),
    1200 / 3937: ("us survey foot", "us survey feet", "us ft", "ftus", "foot us", "us foot"),
    1.8288: ("fathom", "fathoms"),
}
_METERS = {spelling: size for size, spellings in _SPELLINGS.items() for spelling in spellings}
_UNDECLARED = ("", "1", "unknown", "unspecified", "none")
_VOIDS = (-32768.0, -32767.0, -99999.0, -999999.0)  # common fill values, deeper than any sea
_NINES = -9999.0
_DEEP_SEA_M = -3000
_RATE = re.compile(r"[-−^][1-3]\b|/| per ")  # as in m s-1
_DEPTH = re.compile(r"depth(_below_\w+)?|sea_floor_depth\w*")  # CF's standard names
_OPTION = "--z-scale (z_scale= in Python)"


def in_meters(tiles: list[Tile], z_scale: float | None) -> list[Tile]:
    """The same tiles, read in meters. A `z_scale` takes the place of a declared unit."""
    with one_warning_of_each_kind():
        return [_in_meters(tile, z_scale) for tile in tiles]


def _in_meters(tile: Tile, z_scale: float | None) -> Tile:
    if tile.source.name == "shoreline":
        raise InputError(
            "The shoreline is a mask of the sea, and has no heights.",
            "Give it to --water (water= in Python).",
        )
    factor = _declared_factor(tile) if z_scale is None else z_scale
    voids: tuple[float, ...]
    voids = _VOIDS if (tile.scale, tile.offset, abs(factor)) == (1, 0, 1) else _VOIDS[:1]
    if _fills_with_nines(tile):
        voids += (_NINES,)
    voids += tile.voids
    return replace(tile, scale=tile.scale * factor, offset=tile.offset * factor, voids=voids)


def _fills_with_nines(tile: Tile) -> bool:
    """Whether −9999 is an undeclared fill value. In a deep trench it is a real depth."""
    if tile.source.is_built_in or tile.nodata is not None or (tile.scale, tile.offset) != (1, 0):
        return False
    values = tile.preview()
    if _NINES not in values:  # a void may lie between the rows seen
        return not (values < _DEEP_SEA_M).any()
    if np.count_nonzero(np.abs(values - _NINES) < 2000) > 1:
        return False
    warn(f"{tile.source.name} declares no nodata value; reading {_NINES:g} as one.")
    return True


def _is_depth(tile: Tile) -> bool:
    if positive := tile.attributes.get("positive"):
        return positive.lower() == "down"
    if not _DEPTH.fullmatch(tile.attributes.get("standard_name", "")):
        return False
    values = tile.preview()
    if np.count_nonzero(values < 0) <= len(values) / 2:
        return True
    warn(f"{tile.source.name} calls its values depths, but most are negative; reading heights.")
    return False


def _declared_factor(tile: Tile) -> float:
    axes = definition(tile.crs).axis_info if tile.crs else []
    vertical = next((axis for axis in axes if axis.direction in ("up", "down")), None)
    sign = -1 if (vertical and vertical.direction == "down") or _is_depth(tile) else 1
    unit = (tile.unit or "").strip().lower().replace("_", " ").replace("-", " ")
    if unit not in _UNDECLARED:
        size = _METERS.get(unit) or _METERS.get(unit.split()[0])  # as in "meters above geoid"
        if size is None or _RATE.search(tile.unit or ""):
            raise InputError(
                f"The values of {tile.source.name} are in {tile.unit!r}, which is not a height.",
                f"Ingest it as a layer, or give the meters in one unit with {_OPTION}.",
            )
        return sign * size
    if vertical:
        return sign * vertical.unit_conversion_factor
    if axes and "foot" in axes[0].unit_name.lower():
        warn(
            f"{tile.source.name} has coordinates in feet and no unit for its heights; reading "
            f"them as meters. Give {_OPTION} 0.3048 if they are feet, or 1 if not.",
        )
    return sign
