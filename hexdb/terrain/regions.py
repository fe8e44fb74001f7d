"""The region of a map, from the ways in which people name one."""

import os
import re
from typing import Any

import numpy as np
import shapely
from shapely import Geometry

from hexdb.errors import InputError
from hexdb.grid.arrays import Geometries, simple_parts
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import NO_CRS, definition, is_degrees, parse_crs
from hexdb.sources.features import read_features
from hexdb.sources.notices import warn
from hexdb.sources.rasters.opening import open_tiles
from hexdb.sources.shapes import repair, reproject, wrap
from hexdb.sources.tables.reading import is_vector
from hexdb.terrain.rasters.fields import Mosaic

Box = tuple[float, float, float, float]

_NUMBERS = re.compile(r"[\s(\[]*[-+.\d][-+.\deE]*([\s,;]+[-+.\d][-+.\deE]*)+[\s)\]]*")
_BOX_HINT = "Give west, south, east and north, such as 5.9,45.8,10.5,47.8."


def read_region(
    spec: Any, crs: str | None, *, source_crs: Any = None, variable: str | int | None = None
) -> Geometry:
    """Polygons in the coordinates of a grid whose system is `crs` (None on a game board).

    `spec` is a box (west, south, east, north) as text or numbers, a vector file, rasters, or
    Shapely geometry, which is in the grid's coordinates unless it has an SRID.
    `source_crs` serves the files that declare no system, and `variable` those with several grids.
    """
    source_crs = parse_crs(source_crs) or (NO_CRS if crs is None else None)
    region = _read(spec, crs, source_crs, variable)
    if not shapely.area(region):
        raise InputError(
            "The region has no area in the map's coordinate system.",
            "Give one that lies where the plane's projection is used.",
        )
    return region


def _read(
    spec: Any, crs: str | None, source_crs: str | None, variable: str | int | None
) -> Geometry:
    if isinstance(spec, Geometry):
        return _from_geometry(spec, crs)
    if (box := _parse_box(spec)) is not None:
        return _from_box(box, crs)
    if is_vector(spec):
        features = read_features(spec, crs=source_crs, map_crs=crs)
        return _area_of(features.in_crs(crs), features.name)
    if not isinstance(spec, str | os.PathLike | list | tuple):
        raise InputError(
            f"A region cannot be a {type(spec).__name__}.",
            "Give a box (west, south, east, north), a vector file, a raster or Shapely polygons.",
        )
    mosaic = Mosaic(open_tiles(spec, source_crs, variable))
    mosaic.check(crs)
    return mosaic.footprint(crs)


def _from_geometry(geometry: Geometry, crs: str | None) -> Geometry:
    srid = int(shapely.get_srid(geometry))
    own = parse_crs(f"EPSG:{srid}") if srid and crs else crs
    if not np.isfinite(shapely.get_coordinates(geometry)).all():
        raise InputError("The region has a coordinate that is not a number.", "Remove that point.")
    area = _area_of(repair(np.array([geometry]), "The region"), "The region")
    if is_degrees(own):
        _check_latitudes(*shapely.bounds(area)[1::2])
    return reproject(area, own, crs)


def _area_of(geometries: Geometries, name: str) -> Geometry:
    parts, _ = simple_parts(geometries)
    polygons = parts[shapely.get_dimensions(parts) == 2]
    if not len(polygons):
        raise InputError(
            f"{name} holds no polygon, so it encloses no cell.",
            "Buffer its points or lines, or give a box: west, south, east, north.",
        )
    return shapely.union_all(polygons)


def _parse_box(spec: Any) -> Box | None:
    """The four numbers of a box; None if this is no attempt at one."""
    if isinstance(spec, str):
        text = spec.replace("−", "-")
        if not _NUMBERS.fullmatch(text):
            return None
        items = re.findall(r"[^\s,;()\[\]]+", text)
    elif isinstance(spec, list | tuple | np.ndarray):
        if any(isinstance(item, str | os.PathLike) for item in spec):
            return None
        items = list(spec)
    else:
        return None
    try:
        west, south, east, north = map(float, items)
    except (TypeError, ValueError):
        raise InputError(f"The region {spec!r} is not four numbers.", _BOX_HINT) from None
    if not np.isfinite([west, south, east, north]).all():
        raise InputError(f"The region {spec!r} is not four finite numbers.", _BOX_HINT)
    return west, south, east, north


def _from_box(box: Box, crs: str | None) -> Geometry:
    west, south, east, north = box
    in_degrees = is_degrees(crs) or (crs is not None and _means_degrees(box, crs))
    if in_degrees:
        _check_latitudes(south, north)
    if south >= north or west == east or (west > east and not in_degrees):
        raise InputError(f"The box {_as_text(box)} is empty or upside down.", _BOX_HINT)
    if not in_degrees:
        return shapely.box(*box)
    if west < -360 or east > 360 or east < -180 or west > 360 or east - west > 360:
        raise InputError(f"The longitudes of the box {_as_text(box)} are off the globe.", _BOX_HINT)
    return reproject(_degree_box(box), LONLAT, crs)


def _degree_box(box: Box) -> Geometry:
    """A box whose west is greater than its east crosses 180°."""
    west, south, east, north = box
    width = (east - west) % 360
    if not width:
        return shapely.box(-180, south, 180, north)
    if west > east and width > 300:
        warn(
            f"The box runs east from {west:g}° nearly around the globe. Are west and east swapped?"
        )
    if west > east and west <= 180:
        halves = [shapely.box(west, south, 180, north), shapely.box(-180, south, east, north)]
        return shapely.union_all([half for half in halves if half.area])
    return wrap(shapely.box(west, south, east if west < east else west + width, north))


def _means_degrees(box: Box, crs: str) -> bool:
    """On a projected plane, a box is in degrees if it then lies where the projection is used."""
    west, south, east, north = box
    if max(abs(west), abs(east)) > 360 or max(abs(south), abs(north)) > 90:
        return False
    area = definition(crs).area_of_use
    if area is not None and shapely.intersects(_degree_box(box), _degree_box(area.bounds)):
        return True
    warn(
        f"Reading the box {_as_text(box)} in the plane's own coordinates, not as degrees. "
        "For degrees, give a vector file, or Shapely geometry with SRID 4326."
    )
    return False


def _check_latitudes(south: float, north: float) -> None:
    worst = max(south, north, key=abs)
    if abs(worst) > 90:
        raise InputError(
            f"The region reaches latitude {worst:g}, which is past a pole.",
            "Longitude comes first, and both are in degrees: west, south, east, north.",
        )


def _as_text(box: Box) -> str:
    return ",".join(f"{number:.10g}" for number in box)
