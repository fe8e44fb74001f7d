"""Coordinate systems, held as strings so that they hash and pickle.

None is the system of a game board: plain x and y that lie nowhere on a planet.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats
from hexdb.grid.definition import LONLAT
from hexdb.grid.sphere import EARTH_RADIUS_M

NO_CRS = "none"
"""What a user gives as the CRS of a file that is in a game board's own coordinates."""


def parse_crs(given: Any) -> str | None:
    """A user's CRS as a checked string; NO_CRS and None pass through."""
    if given is None:
        return None
    if isinstance(given, str) and given.lower() == NO_CRS:
        return NO_CRS
    try:
        return CRS.from_user_input(given).srs
    except CRSError as error:
        raise InputError(
            f"{given!r} is not a coordinate system.",
            "Give --crs (crs= in Python) a code such as EPSG:32633, a PROJ string or WKT.",
        ) from error


@lru_cache(maxsize=64)
def definition(crs: str) -> CRS:
    return CRS.from_user_input(crs)


@lru_cache(maxsize=64)
def is_degrees(crs: str | None) -> bool:
    """Whether coordinates are longitudes and latitudes in degrees."""
    if crs is None or not definition(crs).is_geographic:
        return False
    return bool(np.isclose(definition(crs).axis_info[0].unit_conversion_factor, np.pi / 180))


def body_radius_m(crs: str) -> float:
    """The radius of the body that a system describes; every datum of the Earth counts alike."""
    ellipsoid = definition(crs).ellipsoid
    if ellipsoid is None or abs(ellipsoid.semi_major_metre / EARTH_RADIUS_M - 1) < 0.01:
        return EARTH_RADIUS_M
    return ellipsoid.semi_major_metre


@lru_cache(maxsize=64)
def _transformer(source: str | None, target: str | None) -> Transformer | None:
    if source is None or target is None or source == target:
        return None
    start, end = definition(source), definition(target)
    # On another body LONLAT stands for that body's own longitudes and latitudes.
    if target == LONLAT and body_radius_m(source) != EARTH_RADIUS_M:
        end = start.geodetic_crs or end
    if source == LONLAT and body_radius_m(target) != EARTH_RADIUS_M:
        start = end.geodetic_crs or start
    try:
        transformer = Transformer.from_crs(start, end, always_xy=True)
    except ProjError as error:
        raise InputError(
            f"Coordinates cannot be carried from {start.name!r} to {end.name!r}.",
            "Give the file a coordinate system of the same body as the map's.",
        ) from error
    return None if "proj=noop" in transformer.definition else transformer


def is_same(source: str | None, target: str | None) -> bool:
    """Whether coordinates pass from one system to the other unchanged."""
    return _transformer(source, target) is None


def convert(x: Floats, y: Floats, source: str | None, target: str | None) -> tuple[Floats, Floats]:
    """Carry points to another system; NaN where they have no place in it."""
    transformer = _transformer(source, target)
    if transformer is None:
        return x, y
    x, y = np.broadcast_arrays(x, y)
    if x.size == 1:  # pyproj would turn a lone element into a scalar, which NumPy deprecates
        moved = np.array(transformer.transform(x.item(), y.item()))
    else:
        moved = np.array(transformer.transform(x.ravel(), y.ravel()))
    moved = moved.reshape(2, *x.shape)
    moved = np.where(np.isfinite(moved).all(axis=0), moved, np.nan)
    return moved[0], moved[1]


@lru_cache(maxsize=64)
def world_width(crs: str) -> float:
    """In a cylindrical projection, how far x runs once around the planet; else 0."""
    if not definition(crs).is_projected:
        return 0.0
    lon, lat = np.meshgrid(np.arange(-175.0, 180, 10), [-50.0, 0, 30])
    x, _ = convert(lon, lat, LONLAT, crs)
    steps = np.sort(np.diff(x), axis=1)[:, 1:]  # without the leap at the projection's seam
    is_cylindrical = np.allclose(steps, steps[0, 0], rtol=1e-4) and steps[0, 0] > 0
    return 36 * float(np.median(steps)) if is_cylindrical else 0.0


def in_space(x: Floats, y: Floats, crs: str | None, radius_m: float) -> Floats:
    """Points in three dimensions (the last axis), where no seam or pole upsets distances."""
    if crs is None:
        return np.stack([x, y, np.zeros_like(x)], axis=-1)
    lon, lat = np.radians(convert(x, y, crs, LONLAT))
    across = np.cos(lat)
    return radius_m * np.stack([across * np.cos(lon), across * np.sin(lon), np.sin(lat)], axis=-1)


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def ball_around(points: Floats) -> tuple[Floats, float]:
    """The middle and the radius of a ball that holds rows of points, passing over NaN."""
    points = points[~np.isnan(points).any(axis=1)]
    middle = points.sum(axis=0) / max(len(points), 1)
    return middle, float(lengths(points - middle).max(initial=0))


def spread_points(count: int) -> tuple[Floats, Floats]:
    """Longitudes and latitudes spread evenly over the globe, along a golden spiral."""
    index = np.arange(count) + 0.5
    return index * 137.507764 % 360 - 180, np.degrees(np.arcsin(2 * index / count - 1))
