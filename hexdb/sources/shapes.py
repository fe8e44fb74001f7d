"""Shapely geometry carried between coordinate systems, over the antimeridian and the poles."""

from typing import Any

import numpy as np
import shapely
from shapely import Geometry

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Geometries, simple_parts
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import convert, is_degrees, is_same
from hexdb.sources.notices import warn

WORLD = shapely.box(-180, -90, 180, 90)
_PIECES_PER_EXTENT = 64  # how finely straight sides are cut before they bend
_TOO_SMALL_TO_BEND_DEGREES = 0.01  # a straight kilometer strays by centimeters


def repair(geometries: Geometries, name: str) -> Geometries:
    """Make invalid polygons valid, with a warning that names the first fault."""
    invalid = (shapely.get_dimensions(geometries) == 2) & ~shapely.is_valid(geometries)
    if not invalid.any():
        return geometries
    reason = shapely.is_valid_reason(geometries[invalid][0])
    warn(f"{name}: repaired {invalid.sum()} invalid polygon(s); the first had: {reason}.")
    repaired = geometries.copy()
    repaired[invalid] = _valid(geometries[invalid])
    return repaired


def _valid(polygons: Any) -> Any:
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)


def wrap(geometry: Geometry) -> Geometry:
    """Cut longitude/latitude geometry at 180°, and bring every piece into −180°..180°."""
    if shapely.is_empty(geometry):
        return geometry
    west, _, east, _ = shapely.bounds(geometry)
    if west >= -180 and east <= 180:
        return geometry
    turns = range(int((west + 180) // 360), int((east + 180) // 360) + 1)
    pieces = [_shift(geometry, -360 * turn).intersection(WORLD) for turn in turns]
    parts, _ = simple_parts(np.array(pieces))
    return shapely.union_all(
        parts[shapely.get_dimensions(parts) == shapely.get_dimensions(geometry)]
    )


def _shift(geometry: Geometry, degrees: float) -> Any:
    return shapely.transform(geometry, lambda points: points + np.array([degrees, 0]))


def reproject(geometry: Geometry, source: str | None, target: str | None) -> Geometry:
    """Carry geometry to another system. In degrees it is cut at 180° and closed over a pole."""
    if shapely.is_empty(geometry) or is_same(source, target):
        return wrap(geometry) if is_degrees(target) else geometry
    west, south, east, north = shapely.bounds(geometry)
    extent = max(east - west, north - south)
    if extent and shapely.get_dimensions(geometry):
        geometry = shapely.segmentize(geometry, extent / _PIECES_PER_EXTENT)
    if is_degrees(source) and is_degrees(target):
        return wrap(shapely.transform(geometry, lambda points: _nudge(points, source, target)))
    if is_degrees(target):
        parts, _ = simple_parts(np.array([geometry]))
        return shapely.union_all([wrap(_unproject(part, source, target)) for part in parts])
    moved = shapely.transform(geometry, lambda points: _move(points, source, target))
    return _valid(moved) if shapely.get_dimensions(moved) == 2 else moved


def carry(geometries: Geometries, source: str | None, target: str | None) -> Geometries:
    """`reproject` for many. Most need no cutting and no new vertices, and so go all at once."""
    if is_same(source, target):
        moved, is_done = geometries.copy(), np.ones(len(geometries), dtype=bool)
    else:
        moved = move_vertices(geometries, source, target)
        west, south, east, north = shapely.bounds(moved).T
        is_small = np.maximum(east - west, north - south) < _TOO_SMALL_TO_BEND_DEGREES
        is_done = is_small & shapely.is_valid(moved) & is_degrees(target)
    if is_degrees(target):
        is_done &= (np.abs(shapely.bounds(moved)[:, ::2]) <= 180).all(axis=1)
    moved[~is_done] = [reproject(geometry, source, target) for geometry in geometries[~is_done]]
    return moved


def move_vertices(geometries: Any, source: str | None, target: str | None) -> Any:
    """Carry geometry vertex by vertex. One that has no place ends up far off any map."""

    def move(points: Floats) -> Floats:
        moved = convert(points[:, 0], points[:, 1], source, target)
        return np.nan_to_num(np.column_stack(moved), nan=1e30)

    return shapely.transform(geometries, move)


def _move(points: Floats, source: str | None, target: str | None) -> Floats:
    moved = np.column_stack(convert(points[:, 0], points[:, 1], source, target))
    lost = np.isnan(moved[:, 0])
    if lost.any():
        x, y = points[lost][0]
        raise InputError(
            f"The point {x:g}, {y:g} has no place in the map's coordinate system.",
            "Check the file's own system (--crs; crs= in Python), or clip it to the map's area.",
        )
    return moved


def _nudge(points: Floats, source: str | None, target: str | None) -> Floats:
    """Change the datum, keeping each longitude on its own side of the antimeridian."""
    moved = _move(points, source, target)
    moved[:, 0] += 360 * np.round((points[:, 0] - moved[:, 0]) / 360)
    return moved


def _unproject(part: Any, source: str | None, target: str | None) -> Geometry:
    """A single projected shape in degrees, with longitudes that run on past 180°."""
    if not isinstance(part, shapely.Polygon):
        return shapely.transform(part, lambda points: _unwrap(_move(points, source, target)))
    shell, *holes = (wrap(_inside(ring, source, target)) for ring in shapely.get_rings(part))
    return shapely.difference(shell, shapely.union_all(holes)) if holes else shell


def _unwrap(points: Floats) -> Floats:
    return np.column_stack([np.unwrap(points[:, 0], period=360), points[:, 1]])


def _inside(ring: Geometry, source: str | None, target: str | None) -> Geometry:
    outline = shapely.get_coordinates(ring)
    points = _unwrap(_move(outline, source, target))
    first, last = points[0, 0], points[-1, 0]
    if abs(last - first) > 180:  # the ring goes once around a pole
        x, y = convert(np.zeros(1), np.array([90.0]), LONLAT, source)
        pole = 90 if shapely.intersects_xy(shapely.Polygon(outline), x, y)[0] else -90
        points = np.vstack([points, [last, pole], [first, pole]])
        # Rounding lets the two ends meet exactly once they are wrapped onto each other.
        points[:, 0] = np.round(points[:, 0] * 2**32) / 2**32
    return _valid(shapely.Polygon(points))
