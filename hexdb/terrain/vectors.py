"""Vector files, tables and geometry in memory, read as features with a known coordinate system."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import shapely

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid.arrays import Floats, Geometries
from hexdb.terrain import frames
from hexdb.terrain.coordinates import LONLAT, convert, is_degrees, is_same, parse_crs
from hexdb.terrain.delimited import read_delimited
from hexdb.terrain.geojson import from_mapping, read_geojson
from hexdb.terrain.places import locate
from hexdb.terrain.shapes import reproject
from hexdb.terrain.sources import RASTER_SUFFIXES, Source
from hexdb.terrain.table import Request, Sieve, Table

_TOO_SMALL_TO_BEND_DEGREES = 0.01  # a straight kilometer strays by centimeters
_DELIMITED = (".csv", ".tsv", ".txt", ".psv", ".csv.gz", ".tsv.gz", ".txt.gz")
_JSON = (".geojson", ".json", ".geojsonl", ".geojsons", ".ndjson", ".jsonl", ".geojson.gz")
_PARQUET = (".parquet", ".geoparquet", ".pq")
_GDAL = (".shp", ".shp.zip", ".fgb", ".gml", ".kml", ".kmz", ".gpx", ".gdb", ".xlsx", ".ods")


@dataclass(frozen=True)
class Features:
    """Valid, flat geometries in one coordinate system."""

    name: str
    record: dict[str, Any]
    geometries: Geometries
    crs: str | None

    def describe(self) -> dict[str, Any]:
        return self.record

    def in_crs(self, crs: str | None) -> Geometries:
        """The geometries in another system; in degrees, cut at 180°."""
        return carry(self.geometries, self.crs, crs)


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


def is_vector(given: Any) -> bool:
    """Whether `read_table` is the reader for this, rather than the reader of rasters."""
    if not isinstance(given, str | os.PathLike):
        first = given[0] if isinstance(given, list | tuple) and given else given
        if isinstance(first, np.ndarray) and first.size:
            first = first.flat[0]
        return hasattr(first, "__geo_interface__") or isinstance(first, Mapping)
    name = _plain_name(given)
    if name.endswith(_DELIMITED + _JSON + _PARQUET + _GDAL):
        return True
    if name.endswith(RASTER_SUFFIXES) or not os.path.isfile(os.path.expanduser(given)):  # noqa: PTH111, PTH113
        return name.endswith(".gpkg")
    if find_spec("pyogrio") is None:
        return name.endswith((".gpkg", ".zip"))
    import pyogrio

    try:  # a GeoPackage or an archive may hold either
        return bool(len(pyogrio.list_layers(Source.find(given).location)))
    except pyogrio.errors.DataSourceError:
        return False


def _plain_name(path: Any) -> str:
    text = os.fspath(path).lower().rstrip("/")
    return text.partition("?")[0] if "://" in text else text


def read_table(
    given: Any,
    request: Request,
    *,
    values: Any = None,
    sublayer: str | int | None = None,
    encoding: str | None = None,
) -> Table:
    """The rows of a file, a data frame, GeoJSON, or geometries or IDs with their `values`."""
    is_file = isinstance(given, str | os.PathLike)
    if values is not None and (is_file or isinstance(given, Mapping) or hasattr(given, "columns")):
        raise InputError(
            "values= goes with an array of IDs or geometries.", "Name a table's column with field=."
        )
    if callable(given):
        raise InputError(
            "A layer cannot be made from a function.",
            "Call it on grid.center(ids), and give those IDs with the result as values=.",
        )
    if is_file:
        return _read_file(Source.find(given), request, sublayer, encoding)
    if isinstance(given, Mapping) and "type" in given and (table := from_mapping(given, request)):
        return table
    if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
        names = dict.fromkeys(name for row in given for name in row)
        columns = {name: np.fromiter((row.get(name) for row in given), object) for name in names}
        return from_mapping(given, request) or frames.from_frame(columns, request)
    if hasattr(given, "columns"):
        return frames.from_frame(given, request)
    if isinstance(given, Mapping):
        if given and all(isinstance(key, str) and not key.isdigit() for key in given):
            return frames.from_frame(given, request)
        return frames.from_arrays(list(given), np.fromiter(given.values(), dtype=object))
    if values is None and isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]):
        return frames.from_arrays(*given)
    if values is None and hasattr(given, "iloc") and not hasattr(given, "crs"):
        return frames.from_arrays(given.index, given)
    return frames.from_arrays(given, values)


def _read_file(
    source: Source, request: Request, sublayer: str | int | None, encoding: str | None
) -> Table:
    name = _plain_name(source.location)
    if source.is_local and name.endswith(_DELIMITED):
        return read_delimited(source, request, encoding)
    if source.is_local and name.endswith(_PARQUET):
        return frames.read_parquet(source, request)
    table = None
    if source.is_local and name.endswith(_JSON):
        table = read_geojson(source, request, encoding)
    return table or frames.read_with_gdal(source, request, sublayer, encoding)


def read_features(given: Any, crs: Any = None) -> Features:
    """The geometry in anything that `read_table` reads. `crs` serves if it declares none."""
    table = read_table(given, Request())
    sieve = Sieve(table)
    places = locate(table, sieve, parse_crs(crs), LONLAT)
    bad = sieve.bad
    if not sieve.is_good.any():
        cause = f"; {table.unit} {bad[0].number}: {bad[0].reason}" if bad else ""
        raise InputError(f"{table.name} holds no usable geometry{cause}.", "Check its contents.")
    if bad:
        warnings.warn(
            f"{table.name}: left out {len(bad)} {table.unit}(s); "
            f"the first is {table.unit} {bad[0].number}: {bad[0].reason}.",
            HexdbWarning,
            stacklevel=2,
        )
    geometries = places.as_geometries()[sieve.is_good]
    record = table.record
    if "size" not in record:  # in memory, only its content tells one source from the next
        digest = hashlib.sha256(b"".join(shapely.to_wkb(geometries)))
        record = {**record, "sha256": digest.hexdigest()}
    return Features(table.name, record, geometries, places.crs)
