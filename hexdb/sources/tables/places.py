"""Where the rows of a table lie, checked: coordinates or geometry, and their system."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats, Geometries, simple_parts
from hexdb.grid.definition import LONLAT
from hexdb.sources import h3_cells
from hexdb.sources.coordinates import NO_CRS, definition, is_degrees, is_same, parse_crs
from hexdb.sources.notices import warn
from hexdb.sources.shapes import carry, repair
from hexdb.sources.tables.columns import as_array, blanked
from hexdb.sources.tables.headings import Request, Role
from hexdb.sources.tables.numerals import DecimalMark, to_numbers
from hexdb.sources.tables.table import Sieve, Table

_CRS_OPTION = "--crs (crs= in Python)"
_SLACK_DEGREES = 1e-3  # published outlines overshoot the poles by rounding


@dataclass
class Places:
    """A box for each row, and its geometry unless all are points."""

    bounds: Floats
    geometries: Geometries | None
    crs: str | None = None

    def as_geometries(self) -> Geometries:
        if self.geometries is None:
            return np.asarray(shapely.points(self.bounds[:, :2]))
        return self.geometries

    def where(self, rows: Bools) -> "Places":
        geometries = None if self.geometries is None else self.geometries[rows]
        return self if rows.all() else Places(self.bounds[rows], geometries, self.crs)

    @classmethod
    def join(cls, several: "Sequence[Places]") -> "Places":
        """In the first one's system."""
        crs = several[0].crs
        geometries = np.concatenate(
            [
                p.as_geometries() if p.crs == crs else carry(p.as_geometries(), p.crs, crs)
                for p in several
            ]
        )
        return cls(shapely.bounds(geometries), geometries, crs)


class PlaceReader:
    """Reads the batches of one source, for a map in `map_crs`."""

    def __init__(self, request: Request, map_crs: str | None) -> None:
        self._request, self._map_crs = request, map_crs
        self._mark = DecimalMark()
        self.mark: str | None = None
        """The decimal mark that the coordinates show."""
        self._systems: dict[str | None, str | None] = {}  # the one in use, by the one declared
        self.start()

    def start(self) -> None:
        self._count = self._swappable = 0
        self._swap_example = ""
        self._has_far_longitudes = False

    def read(self, table: Table, sieve: Sieve) -> Places:
        if "h3" in table.columns:
            return _h3_cells(table, sieve, self._map_crs)
        places = self._points(table, sieve) if "x" in table.columns else _shapes(table, sieve)
        if self._request.lat_first:
            places.bounds = places.bounds[:, [1, 0, 3, 2]]
            if places.geometries is not None:
                places.geometries = shapely.transform(places.geometries, np.fliplr)
        declared = table.crs or places.crs
        if declared not in self._systems and sieve.is_good.any():
            given = self._request.crs
            self._systems[declared] = _choose_crs(table, sieve, places, given, self._map_crs)
        places.crs = self._systems.get(declared, self._map_crs)
        if is_degrees(places.crs):
            self._check_degrees(table, sieve, places)
        if places.geometries is not None:
            geometries = blanked(places.geometries, ~sieve.is_good)
            if is_degrees(places.crs):
                _warn_of_uncut_polygons(table, geometries)
            places.geometries = repair(geometries, table.name)
            sieve.reject(shapely.is_empty(places.geometries), "its polygon has no area")
        return places

    def finish(self, table: Table) -> None:
        # Under the headings lon and lat, one such row among others is more likely a slip.
        enough = min(max(2, self._count / 20), self._count) * table.has_named_axes
        if self._swappable >= max(enough, 1) and not self._has_far_longitudes:
            raise InputError(
                f"{table.name} seems to have latitude before longitude: {self._swap_example}.",
                "If all its coordinates are swapped, give --lat-first (lat_first=True in Python).",
            )

    def _points(self, table: Table, sieve: Sieve) -> Places:
        def guess(example: str | None) -> str:
            if example and table.has_named_axes:  # degrees have no thousands
                return "," if "," in example else "."
            return self._request.decimal or "."

        mark = self._mark.learn([table.columns["x"], table.columns["y"]], guess)
        if self._mark.proven or (self._mark.example and table.has_named_axes):
            self.mark = mark
        places = Places(np.empty((len(table.numbers), 4), order="F"), None)
        axes: list[tuple[Role, str]] = [("x", "ew"), ("y", "ns")]
        for axis, (role, hemispheres) in enumerate(axes):
            column, heading = table.columns[role], table.headings[role]
            numbers, unreadable = to_numbers(column, mark, hemispheres)
            sieve.reject(unreadable, f"its {heading}, {{}}, is not a number", column)
            sieve.reject(np.isnan(numbers), f"it has no {heading}")
            places.bounds[:, axis] = places.bounds[:, axis + 2] = numbers
        return places

    def _check_degrees(self, table: Table, sieve: Sieve, places: Places) -> None:
        west, south, east, north = places.bounds.T
        lon, lat = np.where(-west > east, west, east), np.where(-south > north, south, north)
        beyond = sieve.is_good & (np.abs(lat) > 90 + _SLACK_DEGREES)
        swappable = np.flatnonzero(beyond & (np.abs(lat) <= 360))
        if len(swappable) and not self._swappable:
            number, latitude = table.numbers[swappable[0]], lat[swappable[0]]
            self._swap_example = f"{table.unit} {number} has the latitude {latitude:g}"
        self._swappable += len(swappable)
        self._count += int(sieve.is_good.sum())
        self._has_far_longitudes |= bool((sieve.is_good & (np.abs(lon) > 90)).any())
        sieve.reject(beyond, "its latitude, {}, is beyond ±90 (is it the longitude?)", lat)
        sieve.reject(np.abs(lon) > 360 + _SLACK_DEGREES, "its longitude, {}, is beyond ±360", lon)
        places.bounds[:, 1::2] = places.bounds[:, 1::2].clip(-90, 90)


def _shapes(table: Table, sieve: Sieve) -> Places:
    places = Places(np.empty(0), None)
    geometries = table.geometries
    if geometries is None:
        column = as_array(table.columns["wkt"])
        geometries = np.fromiter(map(_parse_shape, column.tolist()), dtype=object)
        unreadable = shapely.is_missing(geometries) & column.astype(bool)
        sieve.reject(unreadable, "{} is not WKT or WKB", column)
    geometries = blanked(geometries, ~shapely.is_geometry(geometries))
    places.crs = _own_crs(table, geometries)
    geometries = shapely.force_2d(geometries)
    sieve.reject(shapely.get_num_coordinates(geometries) == 0, "it has no geometry")
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    undefined = np.isin(np.arange(len(geometries)), owners[~np.isfinite(points).all(axis=1)])
    sieve.reject(undefined, "a coordinate of it is not a number")
    places.bounds = shapely.bounds(geometries).reshape(-1, 4)
    if (shapely.get_type_id(geometries[sieve.is_good]) != shapely.GeometryType.POINT).any():
        places.geometries = geometries
    return places


def _h3_cells(table: Table, sieve: Sieve, map_crs: str | None) -> Places:
    if map_crs is None:
        raise InputError(
            "A board lies nowhere on Earth, so it has no H3 cells.", "Use another map."
        )
    cells, is_given = h3_cells.parse(
        as_array(table.columns["h3"]),
        lambda row: f"{table.name}: {table.unit} {table.numbers[row]}",
    )
    sieve.reject(~is_given, f"it has no {table.headings['h3']}")
    geometries = np.empty(len(is_given), object)
    geometries[is_given] = h3_cells.polygons(cells)
    return Places(shapely.bounds(geometries).reshape(-1, 4), geometries, LONLAT)


def _own_crs(table: Table, geometries: Geometries) -> str | None:
    srids = np.unique(shapely.get_srid(geometries))
    srids = srids[srids > 0].tolist()
    if len(srids) > 1 and not table.crs:
        raise InputError(
            f"{table.name} mixes the SRIDs {srids}.", "Transform all into one of them."
        )
    return parse_crs(f"EPSG:{srids[0]}") if len(srids) == 1 else None


def _parse_shape(item: object) -> shapely.Geometry | None:
    if isinstance(item, str) and not item.startswith("0"):
        prefix, _, text = item.rpartition(";")  # PostGIS writes SRID=4326; before it
        srid = prefix.upper().removeprefix("SRID=")
        shape = shapely.from_wkt(text, on_invalid="ignore")
        return shapely.set_srid(shape, int(srid)) if srid.isdecimal() and len(srid) < 7 else shape
    if isinstance(item, str | bytes):
        return shapely.from_wkb(item, on_invalid="ignore")
    return item if isinstance(item, shapely.Geometry) else None


def _choose_crs(
    table: Table, sieve: Sieve, places: Places, given: str | None, map_crs: str | None
) -> str | None:
    if given == NO_CRS and map_crs not in (None, LONLAT):
        return map_crs
    if given == NO_CRS or map_crs is None:
        return None
    is_file = table.is_file
    is_in_degrees = table.has_named_axes or table.is_geojson  # by its headings, or by the standard
    too_large = np.abs(places.bounds[sieve.is_good]).max(axis=1) > 360
    is_projected = too_large.sum() > len(too_large) / 2

    own = None if "x" in table.columns else table.crs or places.crs
    if not own and given and not is_degrees(given) and is_in_degrees and not is_projected:
        own = LONLAT  # the option was meant for another file, or for the map
    if own:
        if given and not is_same(own, given):
            warn(
                f"{table.name} declares {definition(own).name!r}, which is used: "
                f"{_CRS_OPTION} only supplies a missing coordinate system."
            )
        return own
    if given:
        return given

    if not is_in_degrees and map_crs != LONLAT and not is_file:
        return map_crs
    if is_projected:
        x, y = places.bounds[sieve.is_good][too_large][0, :2]
        if map_crs != LONLAT:
            warn(f"{table.name} has no coordinate system; reading it in the map's own.")
            return map_crs
        raise InputError(
            f"{table.name} has no coordinate system, and {x:.10g}, {y:.10g} is not in degrees.",
            f"Name it with {_CRS_OPTION}, such as EPSG:32633; on a game board, 'none'."
            + ("" if is_file else " Shapely geometry can carry an SRID."),
        )
    if is_file and not is_in_degrees and len(too_large):
        warn(f"{table.name} has no coordinate system; reading it as longitude and latitude.")
    return LONLAT


def _warn_of_uncut_polygons(table: Table, geometries: Geometries) -> None:
    west, _, east, _ = shapely.bounds(geometries).T
    rows = np.flatnonzero((shapely.get_dimensions(geometries) == 2) & (east - west > 270))
    parts, owners = simple_parts(geometries[rows])
    rings, part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    steps = np.abs(np.diff(points[:, 0]))
    leaps = ring[1:][(steps > 270) & (steps < 360 - _SLACK_DEGREES) & (ring[1:] == ring[:-1])]
    if len(leaps):
        number = table.numbers[rows[owners[part[leaps[0]]]]]
        warn(
            f"{table.name}: a side of {table.unit} {number} goes "
            "most of the way round the world. If it should cross 180°, write 190 for −170."
        )
