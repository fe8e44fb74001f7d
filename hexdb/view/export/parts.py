"""Cells, edges and corners with their layers, written to a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexdb.db.queries.arguments import Region
from hexdb.db.queries.layers import LayerQueries, parse_kind
from hexdb.db.results import CellCosts
from hexdb.errors import InputError
from hexdb.grid.ids import SLOTS, Kind
from hexdb.sources.open_files import closing_files
from hexdb.sources.times import Time
from hexdb.view.export import arrow, text, ugrid
from hexdb.view.export.fields import CellValues
from hexdb.view.export.files import PathLike, choose_format, replacing
from hexdb.view.export.stream import Stream, choose_layers, choose_region, snapshot

if TYPE_CHECKING:
    from pyproj import CRS

    from hexdb.sources.files import Rasters

SUFFIXES = {
    "parquet": "geoparquet",
    "geoparquet": "geoparquet",
    "gpkg": "geopackage",
    "geojson": "geojson",
    "json": "geojson",
    "csv": "csv",
    "nc": "ugrid",
    "netcdf": "ugrid",
    "tif": "geotiff",
    "tiff": "geotiff",
}


@dataclass(frozen=True)
class ExportReport:
    path: str
    format: str
    counts: dict[Kind, int]
    layers: list[str]
    pixels: int | None = None
    """For a GeoTIFF, in place of `counts`: how many have a value."""


def export(
    stored: LayerQueries,
    path: PathLike,
    *,
    kind: str | None = None,
    layers: str | Sequence[str] | None = None,
    time: Time | None = None,
    region: Region | None = None,
    format: str | None = None,
    geometry: bool = True,
    rows: CellCosts | None = None,
    h3: int | None = None,
    like: "Rasters | None" = None,
    variable: str | None = None,
    crs: "str | int | CRS | None" = None,
    resolution: float | None = None,
    stat: str | Mapping[str, str] | None = None,
) -> ExportReport:
    """Write a map to GeoParquet, GeoPackage, GeoJSON, CSV, netCDF or GeoTIFF, as the suffix says.

    `kind` is cell (the default), edge or corner; a GeoPackage also takes "all", and a netCDF file
    always holds all. `layers` are by default all, at their latest slice or the one at `time`;
    netCDF takes time="all". `region` is a box, a file or Shapely polygons that parts must touch.
    A CSV file without `geometry` has only the parts' centers. `rows`, a cost surface or a corridor,
    chooses the cells and adds its columns.

    `h3`, a resolution, writes H3's cells in place of the map's. A GeoTIFF has the pixels of the
    raster `like` (or of its `variable`), or else of a `crs` and a `resolution`. For both, `layers`
    may also name columns of cells, and `stat` says how cells are combined: for all, or in a dict.
    """
    format = choose_format(path, format, SUFFIXES)
    kinds = _kinds(kind, format)
    if not geometry and format != "csv":
        raise InputError("Only CSV can leave the geometry out.", "Export to a .csv file.")
    if isinstance(time, str) and time == "all" and format != "ugrid":
        raise InputError("Only netCDF holds all times.", "Export to a .nc file, or give one time.")
    given = {} if rows is None else _columns_of(rows, kinds)
    ids = given.pop("cell", None)
    of_raster = {"like": like, "variable": variable, "crs": crs, "resolution": resolution}
    _check_resampling(format, kinds, h3, stat, of_raster)

    with replacing(path) as draft, snapshot(stored) as (connection, stored):
        area = choose_region(stored, region)
        if format == "geotiff" or h3 is not None:
            values = CellValues(connection, stored, layers, stat, time, area, ids, given)
            names = [field.name for field in values.fields]
            if h3 is None:
                pixels = _write_raster(values, draft, of_raster)
                return ExportReport(str(path), format, {}, names, pixels)
            from hexdb.view.export.h3 import H3Stream  # SciPy is slow to import

            streams: list[Stream] = [H3Stream(values, h3)]
        else:
            chosen = choose_layers(stored, layers, kinds, time)
            names = [layer.name for layer in chosen]
            of_kind = {kind: [layer for layer in chosen if layer.kind == kind] for kind in kinds}
            streams = [
                Stream(connection, stored, kind, of_kind[kind], time, area, ids, given)
                for kind in kinds
            ]
        _write(streams, format, draft, geometry=geometry)
        if not any(stream.count for stream in streams):
            raise InputError(
                f"No {kinds[0]} of the map {stored.name!r} lies in that region.",
                "A box is west, south, east, north.",
            )
    return ExportReport(str(path), format, {stream.kind: stream.count for stream in streams}, names)


def _write(streams: list[Stream], format: str, path: Path, *, geometry: bool) -> None:
    match format:
        case "geoparquet":
            arrow.write_geoparquet(streams[0], path)
        case "geopackage":
            arrow.write_geopackage(streams, path)
        case "geojson":
            text.write_geojson(streams[0], path)
        case "csv":
            text.write_csv(streams[0], path, geometry=geometry)
        case "ugrid":
            ugrid.write_ugrid(streams, path)


@closing_files()
def _write_raster(values: CellValues, path: Path, options: dict[str, Any]) -> int:
    from hexdb.view.export.geotiff import write_geotiff  # GDAL is slow to import
    from hexdb.view.export.pixels import choose_pixels

    if count := write_geotiff(values, choose_pixels(values, **options), path):
        return count
    raise values.nothing("on those pixels")


def _check_resampling(
    format: str, kinds: list[Kind], h3: int | None, stat: object, of_raster: dict[str, Any]
) -> None:
    for name, value in of_raster.items():
        if value is not None and format != "geotiff":
            raise InputError(f"--{name} ({name}=) is for a GeoTIFF.", "Export to a .tif file.")
    if h3 is not None and format in ("geotiff", "ugrid"):
        raise InputError("H3 cells go in a table.", "Export to .parquet, .csv, .gpkg or .geojson.")
    if h3 is None and format != "geotiff":
        if stat is not None:
            raise InputError("--stat (stat=) is for H3 cells or a GeoTIFF.", "Leave it out.")
    elif kinds != ["cell"]:
        raise InputError("Only cells have areas to carry over.", "Leave out --kind (kind=).")


def _columns_of(rows: CellCosts, kinds: list[Kind]) -> dict[str, Any]:
    if not isinstance(rows, CellCosts):
        raise InputError(
            "rows= takes a cost surface or a corridor.",
            "Write routes and isochrones with export_route, and other rows by to_geodataframe.",
        )
    if kinds != ["cell"]:
        raise InputError(
            "Costs belong to cells, and this file would hold other parts.",
            "Leave out --kind (kind=); for netCDF, first ingest them as a layer.",
        )
    if not len(rows):
        raise InputError("There are no cells to write.", "The search reached none.")
    return rows.arrays()


def _kinds(kind: str | None, format: str) -> list[Kind]:
    if format == "ugrid" and kind not in (None, "all"):
        raise InputError("A UGRID mesh holds all kinds of part.", "Leave out --kind (kind=).")
    if format == "ugrid" or (format == "geopackage" and kind == "all"):
        return list(SLOTS)
    if kind == "all":
        raise InputError(
            "A file of this format holds one kind of part.",
            "Export each kind to a file of its own, or all to a .gpkg or .nc file.",
        )
    return [parse_kind(kind or "cell")]
