"""Shapes whose sides are great circles, as flat geometry: cut at ±180°, and closed over a pole."""

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry, BaseMultipartGeometry

from hexdb.errors import InputError
from hexdb.grid import sphere
from hexdb.grid.arrays import Floats
from hexdb.grid.surfaces import check_degrees

TOLERANCE = np.degrees(1 / sphere.EARTH_RADIUS_M)
"""A meter, in degrees of arc."""

_WORLD = shapely.box(-180, -90, 180, 90)


def geodesic(shape: BaseGeometry) -> BaseGeometry:
    """A shape in degrees, read as PostGIS reads a geography, and redrawn for any other function.

    Its sides follow great circles to within a meter, it is cut at ±180°, and it is closed over a
    pole. A ring encloses the smaller of its two sides, whichever way it runs.
    """
    if not isinstance(shape, BaseGeometry):
        raise InputError(
            f"A {type(shape).__name__} is not a geometry.",
            "Give one Shapely geometry, in degrees of longitude and latitude.",
        )
    lon, lat = shapely.get_coordinates(shape).T
    if not np.isfinite([lon, lat]).all():
        raise InputError("A coordinate is not a finite number.", "Drop that point.")
    check_degrees(lon, lat)
    drawn = shape if shape.is_empty else _redrawn(shape)
    return shapely.set_srid(drawn, shapely.get_srid(shape))


def _redrawn(shape: BaseGeometry) -> BaseGeometry:
    if isinstance(shape, BaseMultipartGeometry):
        drawn = [_redrawn(part) for part in shape.geoms if not part.is_empty]
        parts = shapely.get_parts(shapely.get_parts(drawn))
        is_area = shapely.get_dimensions(parts) == 2
        return _collect([*parts[~is_area], *shapely.get_parts(shapely.union_all(parts[is_area]))])
    if isinstance(shape, shapely.Polygon):
        shell, *holes = (_enclosed(_along_arcs(ring)) for ring in shapely.get_rings(shape))
        return shell - shapely.union_all(holes) if holes else shell
    points = _along_arcs(shape)
    return shapely.Point(points[0]) if len(points) == 1 else _cut(points)


def _collect(parts: list[BaseGeometry]) -> BaseGeometry:
    parts = [part for part in parts if not part.is_empty]
    kinds = {type(part) for part in parts}
    if len(kinds) != 1:
        return shapely.GeometryCollection(parts)
    collection: BaseGeometry = getattr(shapely, f"Multi{kinds.pop().__name__}")(parts)
    return parts[0] if len(parts) == 1 else collection


def _along_arcs(line: BaseGeometry) -> Floats:
    """A line's points, and enough between them. Longitudes run on past ±180°."""
    lon, lat = shapely.get_coordinates(line).T
    points = sphere.to_vectors(lon, lat, authalic=False)
    if (opposite := np.linalg.norm(points[:, 1:] + points[:, :-1], axis=0) < 1e-10).any():
        raise InputError(
            f"A side runs from ({lon[:-1][opposite][0]:g}, {lat[:-1][opposite][0]:g}) to the"
            " opposite point of the globe, so it could go any way.",
            "Add a point between the two.",
        )
    while (bowed := np.flatnonzero(_bows(lon, lat) > TOLERANCE)).size:
        middles = points[:, bowed] + points[:, bowed + 1]
        middles /= np.linalg.norm(middles, axis=0)
        points = np.insert(points, bowed + 1, middles, axis=1)
        lon, lat = np.insert([lon, lat], bowed + 1, sphere.to_degrees(middles, authalic=False), 1)
    turns = np.rint(np.diff(lon, prepend=0) / 360).cumsum()
    return np.column_stack([lon - 360 * turns, lat])


def _bows(lon: Floats, lat: Floats) -> Floats:
    """At most how far, in degrees, each arc strays from the straight line between its ends."""
    eastward = np.abs((np.diff(lon) + 180) % 360 - 180)
    low, high = np.radians(np.sort(np.abs([lat[:-1], lat[1:]]), axis=0))
    length = eastward * np.cos(low) + 2 * np.abs(np.diff(lat))
    bows: Floats = np.radians(eastward) * np.sin(high) / 8 * length
    return bows


def _cut(points: Floats) -> BaseGeometry:
    """The line through points, in order, as a piece for each time round the globe."""
    lon, lat = points.T
    meridian = 360 * np.floor((np.maximum(lon[:-1], lon[1:]) - 180) / 360) + 180
    crossing = np.flatnonzero((lon[:-1] - meridian) * (lon[1:] - meridian) < 0)
    share = (meridian - lon[:-1])[crossing] / np.diff(lon)[crossing]
    cuts = np.column_stack([meridian[crossing], lat[crossing] + share * np.diff(lat)[crossing]])
    points = np.insert(points, crossing + 1, cuts, axis=0)
    turns = np.rint((points[:-1, 0] + points[1:, 0]) / 720)
    starts = np.flatnonzero(np.diff(turns, prepend=np.nan))
    return _collect(
        [
            shapely.LineString(points[start : stop + 1] - (360 * turns[start], 0))
            for start, stop in zip(starts, [*starts[1:], len(turns)], strict=True)
        ]
    )


def _enclosed(points: Floats) -> BaseGeometry:
    """The smaller side of a ring."""
    lon, lat = np.radians(points.T)
    above_equator = np.diff(lon) @ np.sin((lat[:-1] + lat[1:]) / 2)  # an area, with a sign
    if laps := round((lon[-1] - lon[0]) / (2 * np.pi)):
        points = _closed_over_pole(points, 360 * laps, 90 if above_equator * laps >= 0 else -90)
    flat = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    turns = np.rint(points[:, 0] / 360).astype(int)
    pieces = shapely.get_parts(
        [translate(flat, -360 * turn) & _WORLD for turn in range(turns.min(), turns.max() + 1)]
    )
    area = shapely.union_all([shapely.Polygon(), *pieces[shapely.get_dimensions(pieces) == 2]])
    return _WORLD - area if not laps and abs(above_equator) > 2 * np.pi else area


def _closed_over_pole(points: Floats, eastward: int, pole: int) -> Floats:
    """From its point nearest the pole, no part of the ring lies in the way there."""
    points = np.round(points * 2**32) / 2**32  # so that its ends meet exactly, once it is wrapped
    top = np.argmax(points[:, 1] * pole)
    points = np.concatenate([points[top:-1], np.add(points[: top + 1], (eastward, 0))])
    return np.concatenate([points, [(points[-1, 0], pole), (points[0, 0], pole)]])
