"""What makes one grid differ from another, checked and put in its one standard form."""

import math
from typing import Any, NamedTuple

from hexdb.errors import InputError
from hexdb.grid.arguments import choice, positive, whole_number
from hexdb.grid.lattice import MAX_FREQUENCY, Lattice, SolidLattice
from hexdb.grid.solids import SOLIDS
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.grid.surfaces import PROJECTIONS, RECURSIVE, Globe, Plane, Surface

SHAPES = (*SOLIDS, "plane")
LONLAT = "EPSG:4326"


class Definition(NamedTuple):
    shape: str
    frequency: int | None = None
    projection: str | None = None
    radius_m: float | None = None
    side: float | None = None
    crs: str | None = None
    origin: tuple[float, float] | None = None


def define(given: Definition, spacing_m: float | None) -> tuple[Definition, Surface[Lattice]]:
    choice("shape", given.shape, SHAPES)
    is_plane = given.shape == "plane"
    size = "side" if is_plane else "frequency"
    foreign = ("frequency", "projection", "radius_m") if is_plane else ("side", "crs", "origin")
    for name in foreign:
        if getattr(given, name) is not None and not (name == "crs" and given.crs == LONLAT):
            raise InputError(
                f"A grid on the {given.shape} has no {name}.",
                f"Leave it out, or choose {'another shape' if is_plane else 'the shape plane'}.",
            )
    if (getattr(given, size) is None) == (spacing_m is None):
        raise InputError(
            f"A grid on the {given.shape} needs a {size} or a spacing, and not both.",
            f"Give one, such as {size}={1 if is_plane else 128} or spacing_m=60_000.",
        )
    if spacing_m is not None:
        spacing_m = positive("spacing", spacing_m)
    return _plane(given, spacing_m) if is_plane else _globe(given, spacing_m)


def _globe(given: Definition, spacing_m: float | None) -> tuple[Definition, Globe]:
    solid = SOLIDS[given.shape]
    projection = PROJECTIONS[0] if given.projection is None else given.projection
    choice("projection", projection, PROJECTIONS)
    radius_m = EARTH_RADIUS_M if given.radius_m is None else positive("radius", given.radius_m)
    most = solid.max_kinked_frequency if projection == "kinked" else MAX_FREQUENCY
    coarsest_m = radius_m * math.sqrt(16 * math.pi / (math.sqrt(3) * len(solid.faces)))

    wanted = coarsest_m / spacing_m if spacing_m else whole_number("frequency", given.frequency)
    wanted = min(max(wanted, 1), 4 * MAX_FREQUENCY)
    frequency = 2 ** round(math.log2(wanted)) if projection in RECURSIVE else round(wanted)
    if frequency > most:
        why = "its cells would fold" if projection == "kinked" else "its IDs would pass 2^53"
        raise InputError(
            f"The {projection} {solid.name} cannot be that fine: {why}.",
            f"The nearest that works is frequency {most}, a spacing of {coarsest_m / most:,.2f} m.",
        )
    if spacing_m is None and frequency != wanted:
        raise InputError(
            f"The {projection} projection needs a power of two, not frequency {wanted}.",
            f"The nearest that works is {frequency}.",
        )
    globe = Globe(SolidLattice(solid, frequency), projection, radius_m)
    return Definition(solid.name, frequency, projection, radius_m, crs=LONLAT), globe


def _plane(given: Definition, spacing_m: float | None) -> tuple[Definition, Plane]:
    crs, meters_per_unit = (None, 1.0) if given.crs is None else _projected(given.crs)
    side = spacing_m / meters_per_unit / math.sqrt(3) if spacing_m else positive("side", given.side)
    origin = (0.0, 0.0) if given.origin is None else _point(given.origin)
    plane = Plane(side, origin, meters_per_unit)
    return Definition("plane", side=side, crs=crs, origin=origin), plane


def _projected(crs: Any) -> tuple[str, float]:
    """A CRS as its EPSG code or else as WKT, and the meters in its unit."""
    import pyproj

    try:
        parsed = pyproj.CRS.from_user_input(crs).to_2d()
    except pyproj.exceptions.CRSError:
        raise InputError(
            f"{crs!r:.80} is not a known CRS.", "Give a code such as EPSG:32632, or WKT."
        ) from None
    if not parsed.is_projected:
        raise InputError(
            f"A plane needs a projected CRS, and {parsed.name} is not one.",
            "Give one such as a UTM zone, or use the icosahedron with a region.",
        )
    code = parsed.to_epsg(min_confidence=90)
    return f"EPSG:{code}" if code else parsed.to_wkt(), parsed.axis_info[0].unit_conversion_factor


def _point(origin: Any) -> tuple[float, float]:
    try:
        x, y = map(float, origin)
    except (TypeError, ValueError):
        x = y = math.nan
    if not math.isfinite(x + y):
        raise InputError(f"The origin cannot be {origin!r}.", "Give a pair of numbers, (x, y).")
    return x, y
