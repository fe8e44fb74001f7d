"""Choosing the reader for a file, a data frame, or geometry in memory."""

import os
import re
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np

from hexdb.errors import InputError
from hexdb.sources.files import RASTER_SUFFIXES, Source
from hexdb.sources.tables import frames
from hexdb.sources.tables.delimited import read_delimited
from hexdb.sources.tables.geojson import from_mapping, read_geojson
from hexdb.sources.tables.table import Request, Table
from hexdb.sources.tables.text import open_text

_DELIMITED = (".csv", ".tsv", ".txt", ".psv", ".csv.gz", ".tsv.gz", ".txt.gz")
_JSON = (".geojson", ".json", ".geojsonl", ".geojsons", ".ndjson", ".jsonl", ".geojson.gz")
_PARQUET = (".parquet", ".geoparquet", ".pq")
_GDAL = (".shp", ".shp.zip", ".fgb", ".gml", ".kml", ".kmz", ".gpx", ".gdb", ".xlsx", ".ods")


def is_vector(given: Any) -> bool:
    """Whether `read_table` is the reader for this, rather than the reader of rasters."""
    if not isinstance(given, str | os.PathLike):
        first = given[0] if isinstance(given, list | tuple) and given else given
        if isinstance(first, np.ndarray) and first.size:
            first = first.flat[0]
        return hasattr(first, "__geo_interface__") or isinstance(first, Mapping)
    name = _plain_name(given)
    is_file = os.path.isfile(os.path.expanduser(given))  # noqa: PTH111, PTH113 (never raises)
    if name.endswith(".txt") and (is_file or "*" in name):  # only rasters come several at once
        return is_file and not _is_ascii_grid(Source.find(given))
    if name.endswith((*_DELIMITED, *_JSON, *_PARQUET, *_GDAL, ".xls")):
        return True
    if name.endswith(RASTER_SUFFIXES) or not is_file:
        return name.endswith(".gpkg")
    if find_spec("pyogrio") is None:
        return name.endswith((".gpkg", ".zip"))
    import pyogrio

    try:  # a GeoPackage or an archive may hold either
        return bool(len(pyogrio.list_layers(Source.find(given).location)))
    except pyogrio.errors.DataSourceError:
        return False


def _is_ascii_grid(source: Source) -> bool:
    """ArcGIS saves its ASCII grids as .txt."""
    with open_text(source, "latin-1") as file:
        return bool(re.search(r"ncols\s+\d+\s+nrows\s", file.read(100), re.IGNORECASE))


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
    if name.endswith(".xls"):
        raise InputError(f"{source.name} is an old kind of workbook.", "Save it as .xlsx or CSV.")
    if source.is_local and name.endswith(_DELIMITED):
        return read_delimited(source, request, encoding)
    if source.is_local and name.endswith(_PARQUET):
        return frames.read_parquet(source, request)
    table = None
    if source.is_local and name.endswith(_JSON):
        table = read_geojson(source, request, encoding)
    return table or frames.read_with_gdal(source, request, sublayer, encoding)
