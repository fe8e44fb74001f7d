"""Choosing the reader for a file, a query, data frames, or geometry in memory."""

import os
import re
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np

from hexdb.errors import InputError, MissingExtraError
from hexdb.sources.files import RASTER_SUFFIXES, Source, is_cube, is_raster_name
from hexdb.sources.open_files import close_files
from hexdb.sources.tables import frames
from hexdb.sources.tables.delimited import read_delimited
from hexdb.sources.tables.geojson import from_mapping, read_geojson
from hexdb.sources.tables.headings import Request
from hexdb.sources.tables.parquet import read_parquet
from hexdb.sources.tables.queries import Query, read_query
from hexdb.sources.tables.table import Table, TableSource
from hexdb.sources.tables.text import open_text
from hexdb.sources.tables.vector_files import read_with_gdal
from hexdb.sources.tables.workbooks import read_workbook

_DELIMITED = (".csv", ".tsv", ".txt", ".psv", ".csv.gz", ".tsv.gz", ".txt.gz")
_JSON = (".geojson", ".json", ".geojsonl", ".geojsons", ".ndjson", ".jsonl", ".geojson.gz")
_PARQUET = (".parquet", ".geoparquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_GDAL = (".shp", ".shp.zip", ".fgb", ".gml", ".kml", ".kmz", ".gpx", ".gdb")
_IN_ARCHIVES = (".csv", ".tsv", ".geojson", ".gpkg", ".gdbtable", *_GDAL)
_LARGE_JSON_BYTES = 32 << 20


def is_vector(given: Any) -> bool:
    """Whether `read_tables` is the reader for this, rather than the reader of rasters."""
    if is_cube(given):
        return False
    if not isinstance(given, str | os.PathLike):
        first = given[0] if isinstance(given, list | tuple) and given else given
        if isinstance(first, np.ndarray) and first.size:
            first = first.flat[0]
        return hasattr(first, "__geo_interface__") or isinstance(first, Mapping)
    named = Source(os.fspath(given))
    is_file = os.path.isfile(os.path.expanduser(given))  # noqa: PTH111, PTH113 (never raises)
    # Only rasters come several at once.
    if named.has_suffix(".txt") and (is_file or "*" in named.location):
        return is_file and not _is_ascii_grid(Source.find(given))
    if named.has_suffix(*_DELIMITED, *_JSON, *_PARQUET, *_WORKBOOKS, *_GDAL):
        return True
    if named.has_suffix(".zip") and (is_file or named.has_path):
        with suppress(zipfile.BadZipFile):
            names = [name.lower() for name in Source.find(given).members()]
            if not any(map(is_raster_name, names)):
                return any(name.endswith(_IN_ARCHIVES) for name in names)
    if named.has_suffix(*RASTER_SUFFIXES, ".zarr.zip") or not is_file:
        return named.has_suffix(".gpkg")
    if find_spec("pyogrio") is None:
        return named.has_suffix(".gpkg", ".zip")
    import pyogrio

    try:  # a GeoPackage or an archive may hold either
        return bool(len(pyogrio.list_layers(Source.find(given).location)))
    except pyogrio.errors.DataSourceError:
        return False


def _is_ascii_grid(source: Source) -> bool:
    """ArcGIS saves its ASCII grids as .txt."""
    with open_text(source, "latin-1") as file:
        return bool(re.search(r"ncols\s+\d+\s+nrows\s", file.read(100), re.IGNORECASE))


def read_tables(given: Any, request: Request, values: Any = None) -> Iterable[Table]:
    """The rows of a source, in at least one batch. Only an iterator cannot be read twice.

    `values` go with geometries or IDs.
    """
    is_file = isinstance(given, str | os.PathLike)
    if values is not None and (
        is_file or isinstance(given, Mapping | Query) or frames.is_frame(given)
    ):
        raise InputError(
            "values= goes with an array of IDs or geometries.", "Name a table's column with field=."
        )
    if callable(given):
        raise InputError(
            "A layer cannot be made from a function.",
            "Call it on grid.center(ids), and give those IDs with the result as values=.",
        )
    if is_file:
        return _read_file(Source.find(given), request)
    if isinstance(given, TableSource):
        return given.tables(request)
    if isinstance(given, Query):
        return read_query(given, request)
    if hasattr(given, "collect_batches"):  # a lazy frame of Polars
        given = iter(given.collect_batches())
    if is_iterator(given):
        rest = iter(given)
        first = [item for _, item in zip([0], rest, strict=False)]
        if first and _is_one_of_frames(first[0]):
            return frames.from_frames(chain(first, rest), request)
        given = [*first, *rest]
    if isinstance(given, list | tuple) and given and _is_one_of_frames(given[0]):
        return frames.from_frames(given, request)
    table = _read_whole(given, request, values)
    needed = [field for field in request.fields if not field.is_optional]
    if len(needed) > 1 and table.record["source"] in ("geometry", "arrays"):
        raise InputError(
            f"{table.name} has no columns to name.", "Give a data frame, or a dict of columns."
        )
    return table.batches()


def is_iterator(given: Any) -> bool:
    return isinstance(given, Iterator) or hasattr(given, "read_next_batch")


def _is_one_of_frames(item: Any) -> bool:
    """A frame, and not one row as a dict."""
    if isinstance(item, Mapping):
        return frames.is_frame(item) and all(
            hasattr(column, "__len__") and not isinstance(column, str | bytes | Mapping)
            for column in item.values()
        )
    return frames.is_frame(item)


def _read_whole(given: Any, request: Request, values: Any) -> Table:
    if isinstance(given, Mapping) and "type" in given and (table := from_mapping(given, request)):
        return table
    if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
        names = dict.fromkeys(name for row in given for name in row)
        columns = {name: np.fromiter((row.get(name) for row in given), object) for name in names}
        return from_mapping(given, request) or frames.from_frame(columns, request)
    if frames.is_frame(given):
        return frames.from_frame(given, request)
    if isinstance(given, Mapping):
        return frames.from_arrays(list(given), np.fromiter(given.values(), dtype=object))
    if values is None and isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]):
        return frames.from_arrays(*given)
    if values is None and hasattr(given, "iloc") and not hasattr(given, "crs"):
        return frames.from_arrays(given.index, given)
    return frames.from_arrays(given, values)


def _read_file(source: Source, request: Request) -> Iterator[Table]:
    source = replace(source, job=uuid.uuid4().hex)
    try:
        yield from _choose_reader(_unzipped(source), request)
    finally:
        close_files(source.job)


def _unzipped(source: Source) -> Source:
    """The text in an archive that holds no other table."""
    if source.has_path and source.has_suffix(".zip"):
        with suppress(zipfile.BadZipFile):
            tables = [name for name in source.members() if name.lower().endswith(_IN_ARCHIVES)]
            if len(tables) == 1 and tables[0].lower().endswith((".csv", ".tsv", ".geojson")):
                return replace(source, member=tables[0])
    return source


def _choose_reader(source: Source, request: Request) -> Iterable[Table]:
    if not source.has_path:
        return read_with_gdal(source, request)
    if source.has_suffix(*_DELIMITED):
        return read_delimited(source, request)
    if source.has_suffix(*_PARQUET):
        return read_parquet(source, request)
    # Where only GDAL is installed it reads a tidy workbook.
    if source.has_suffix(*_WORKBOOKS) and (
        find_spec("python_calamine") or not find_spec("pyogrio")
    ):
        return read_workbook(source, request)
    if source.has_suffix(*_JSON):
        return _read_json(source, request)
    return read_with_gdal(source, request)


def _read_json(source: Source, request: Request) -> Iterable[Table]:
    """GDAL streams a large file if it is well formed; hexdb's own reader forgives slips."""
    if (source.size or 0) > _LARGE_JSON_BYTES and not (request.encoding or source.member):
        with suppress(InputError, MissingExtraError):
            tables = read_with_gdal(source, request)
            return chain([next(tables)], tables)
    table = read_geojson(source, request)
    return table.batches() if table else read_with_gdal(source, request)
