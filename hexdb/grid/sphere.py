"""Trigonometry on the unit sphere, and the way there from the WGS84 ellipsoid."""

import numpy as np

from hexdb.grid.arrays import Floats, Vectors

EARTH_RADIUS_M = 6_371_007.181
"""Of the authalic sphere, which has the area of the WGS84 ellipsoid."""

EARTH_FLATTENING = 1 / 298.257223563

# tan(authalic) / tan(geodetic) as a polynomial in sin²(geodetic), highest power first, and its
# inverse in sin²(authalic). Both hold to the last bit of a float, and cost no trigonometry.
TO_AUTHALIC = (
    1.7906353222353157e-13,
    4.251642121410944e-11,
    1.0801494961503602e-08,
    2.985081774983443e-06,
    0.9955300884366168,
)
FROM_AUTHALIC = (
    8.071283478007871e-13,
    -1.0928184047756555e-10,
    1.6283682131045453e-08,
    -3.039055777123156e-06,
    1.0044899813830868,
)

ROUNDING = 2e-14
"""A unit vector this near a pole or the antimeridian was meant to be on it."""


def to_vectors(lon: Floats, lat: Floats, *, authalic: bool) -> Vectors:
    (sin_lon, cos_lon), (z, across) = _sine_and_cosine(lon), _sine_and_cosine(lat)
    if authalic:
        z *= np.polyval(TO_AUTHALIC, z * z)
        scale = np.sqrt(z * z + across * across)
        z, across = z / scale, across / scale
    return np.array([across * cos_lon, across * sin_lon, z])


def to_degrees(points: Vectors, *, authalic: bool) -> tuple[Floats, Floats]:
    """Longitudes are above −180 and at most 180; that of a pole is 0."""
    x, y, z = np.where(np.abs(points) < ROUNDING, 0.0, points)
    if authalic:
        z = z * np.polyval(FROM_AUTHALIC, z * z)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.sqrt(x * x + y * y)))


def arc(p: Vectors, q: Vectors) -> Floats:
    """The angle between points, as exact for neighbors as for antipodes."""
    return 2 * np.arctan2(length(p - q), length(p + q))


def length(vectors: Vectors) -> Floats:
    x, y, z = vectors
    return np.sqrt(x * x + y * y + z * z)


def azimuth(p: Vectors, q: Vectors) -> Floats:
    """Radians clockwise from north at p. From the north pole every way is south."""
    (x, y, z), (dx, dy, dz) = p, q - p
    across = x * x + y * y
    away = np.arctan2(x * dy - y * dx, across * dz - z * (x * dx + y * dy))
    return np.where(across < ROUNDING**2, np.pi * (z > 0), away)


def dot(a: Floats, b: Floats) -> Floats:
    """With x, y and z along the last axis."""
    return np.einsum("...j,...j->...", a, b)


def triangle_area(a: Floats, b: Floats, c: Floats) -> Floats:
    """Positive when counterclockwise (Van Oosterom and Strackee, 1983). x, y and z come last."""
    return 2 * np.arctan2(dot(a, np.cross(b - a, c - a)), 1 + dot(a, b) + dot(b, c) + dot(c, a))


def _sine_and_cosine(degrees: Floats) -> tuple[Floats, Floats]:
    """Both from the tangent of half the angle, which takes a fraction of the time."""
    tangent = np.tan(degrees * (np.pi / 360))
    scale = 2 / (1 + tangent * tangent)
    return tangent * scale, scale - 1
