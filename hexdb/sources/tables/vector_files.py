"""GeoPackages, Shapefiles and the other formats that GDAL reads."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import shapely

from hexdb.errors import InputError, import_extra
from hexdb.sources.files import Source
from hexdb.sources.tables.columns import as_column
from hexdb.sources.tables.frames import make_table
from hexdb.sources.tables.headings import Request, choose_tables
from hexdb.sources.tables.table import BATCH_FEATURES, Table
from hexdb.sources.tables.text import encoding_of

DAMAGED = "Check that the file is whole, and that its suffix names its format."

_SHAPEFILE = "ESRI Shapefile"
_GPX_VERTICES = ("route_points", "track_points")


def read_with_gdal(source: Source, request: Request) -> Iterator[Table]:
    pyogrio = import_extra("pyogrio", "files")
    warnings.filterwarnings("ignore", "Measured .* geometry types are not supported")
    try:
        count = 0
        for name in _choose_tables(pyogrio, source, request):
            for table in _read_table(pyogrio, source, name, request):
                yield replace(table, numbers=table.numbers + count)
                count += len(table.numbers)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        raise source.unreadable(error, DAMAGED) from None  # the cause may hold a password


def _path(source: Source) -> str:
    """GDAL reads an archive on the web only if the server gives ranges of bytes."""
    is_archive = source.has_path and source.has_suffix(".zip", ".kmz")
    return str(source.path) if is_archive else source.location


def _choose_tables(pyogrio: Any, source: Source, request: Request) -> list[str]:
    listed = pyogrio.list_layers(_path(source))
    names = [str(name) for name, _ in listed]
    if not names:
        raise InputError(f"{source.name} holds no table.", DAMAGED)
    # Beside its geometry, a GeoPackage often holds tables of styles.
    likely = [str(name) for name, geometry in listed if geometry] or names
    if len(likely) > 1 and request.table is None:
        if source.has_suffix(".gpx"):
            likely = [name for name in likely if name not in _GPX_VERTICES]
        first = {"max_features": 1, "columns": [], "return_fids": True}
        likely = [n for n in likely if len(pyogrio.raw.read(_path(source), n, **first)[1])] or [
            likely[0]
        ]
        if source.has_suffix(".kml", ".kmz"):  # its tables are the folders of one document
            return likely
    return choose_tables(names, likely, request.table, source.name)


def _read_table(pyogrio: Any, source: Source, name: str, request: Request) -> Iterator[Table]:
    path, encoding, guessed = _path(source), request.encoding, None
    info = pyogrio.read_info(path, name, encoding, force_feature_count=True)
    if info["driver"] == _SHAPEFILE and info["encoding"] != "UTF-8" and not encoding:
        encoding = guessed = encoding_of(_undeclared_text(pyogrio, path, name), source)
        info = pyogrio.read_info(path, name, encoding)
    headings = list(info["fields"])
    picked = request.pick(headings, source.name, located=bool(info["geometry_type"]))
    options: dict[str, Any] = {
        "layer": name,
        "encoding": encoding,
        "columns": [headings[p] for p in picked.values()],
    }
    if "time" in picked:  # as times, they would lose their zones
        options["datetime_as_string"] = True
    # GDAL takes GeoJSON that names no system for degrees, even if the user names another.
    is_geojson = info["driver"].startswith("GeoJSON") and info["crs"] in ("EPSG:4326", "EPSG:4979")
    # Of other formats, GDAL streams only those in UTF-8.
    can_stream = info["driver"] == _SHAPEFILE or info["encoding"] == "UTF-8"
    read = _stream if can_stream and info["features"] > BATCH_FEATURES else _read_at_once
    for columns, geometries in read(pyogrio, path, options):
        table = make_table(
            source.name,
            {**source.describe(), "table": name},
            {role: (headings[place], columns[headings[place]]) for role, place in picked.items()},
            geometries,
            None if is_geojson else info["crs"],
        )
        yield replace(table, is_file=True, is_geojson=is_geojson, guessed_encoding=guessed)


def _undeclared_text(pyogrio: Any, path: str, name: str) -> bytes:
    """Of a Shapefile that names no encoding, the bytes of its first texts that are not ASCII."""
    meta, _, _, arrays = pyogrio.raw.read(
        path, name, "ISO-8859-1", read_geometry=False, max_features=BATCH_FEATURES
    )
    texts = (text for array in (meta["fields"], *arrays) if array.dtype == object for text in array)
    odd = dict.fromkeys(text for text in texts if isinstance(text, str) and not text.isascii())
    return "".join(f"{text}\n" for text in odd).encode("latin-1")


def _read_at_once(pyogrio: Any, path: str, options: dict[str, Any]) -> Iterator[Any]:
    meta, _, wkb, arrays = pyogrio.raw.read(path, force_2d=True, **options)
    geometries = None if wkb is None else shapely.from_wkb(wkb, on_invalid="fix")
    yield dict(zip(meta["fields"], arrays, strict=True)), geometries


def _stream(pyogrio: Any, path: str, options: dict[str, Any]) -> Iterator[Any]:
    with pyogrio.raw.open_arrow(
        path, batch_size=BATCH_FEATURES, return_fids=True, use_pyarrow=True, **options
    ) as (meta, batches):
        for batch in batches:
            geometries = None
            try:
                if meta["geometry_type"]:
                    wkb = batch[meta["geometry_name"] or "wkb_geometry"]
                    geometries = shapely.from_wkb(wkb.to_numpy(False), on_invalid="fix")
            except NotImplementedError:  # arcs, which only the other way of reading straightens
                fids = batch[meta["fid_column"]].to_numpy()
                yield from _read_at_once(pyogrio, path, options | {"fids": fids})
            else:
                yield {name: as_column(batch[name]) for name in options["columns"]}, geometries
