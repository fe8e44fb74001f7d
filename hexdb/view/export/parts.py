"""Cells, edges and corners with their layers, written to a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hexdb.db.queries.arguments import Region
from hexdb.db.queries.layers import LayerQueries, parse_kind
from hexdb.db.results import CellCosts
from hexdb.errors import InputError
from hexdb.grid.ids import SLOTS, Kind
from hexdb.sources.times import Time
from hexdb.view.export import arrow, text, ugrid
from hexdb.view.export.files import PathLike, choose_format, replacing
from hexdb.view.export.stream import Stream, choose_layers, choose_region, snapshot

SUFFIXES = {
    "parquet": "geoparquet",
    "geoparquet": "geoparquet",
    "gpkg": "geopackage",
    "geojson": "geojson",
    "json": "geojson",
    "csv": "csv",
    "nc": "ugrid",
    "netcdf": "ugrid",
}


@dataclass(frozen=True)
class ExportReport:
    path: str
    format: str
    counts: dict[Kind, int]
    layers: list[str]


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
) -> ExportReport:
    """Write a map to GeoParquet, GeoPackage, GeoJSON, CSV or UGRID netCDF, as the suffix says.

    `kind` is cell (the default), edge or corner; a GeoPackage also takes "all", and a netCDF file
    always holds all. `layers` are by default all, at their latest slice or the one at `time`;
    netCDF takes time="all". `region` is a box, a file or Shapely polygons that parts must touch.
    A CSV file without `geometry` has only the parts' centers. `rows`, a cost surface or a corridor,
    chooses the cells and adds its columns.
    """
    format = choose_format(path, format, SUFFIXES)
    kinds = _kinds(kind, format)
    if not geometry and format != "csv":
        raise InputError("Only CSV can leave the geometry out.", "Export to a .csv file.")
    if isinstance(time, str) and time == "all" and format != "ugrid":
        raise InputError("Only netCDF holds all times.", "Export to a .nc file, or give one time.")
    given = {} if rows is None else _columns_of(rows, kinds)
    ids = given.pop("cell", None)

    with replacing(path) as draft, snapshot(stored) as (connection, stored):
        chosen = choose_layers(stored, layers, kinds, time)
        area = choose_region(stored, region)
        of_kind = {kind: [layer for layer in chosen if layer.kind == kind] for kind in kinds}
        streams = [
            Stream(connection, stored, kind, of_kind[kind], time, area, ids, given)
            for kind in kinds
        ]
        match format:
            case "geoparquet":
                arrow.write_geoparquet(streams[0], draft)
            case "geopackage":
                arrow.write_geopackage(streams, draft)
            case "geojson":
                text.write_geojson(streams[0], draft)
            case "csv":
                text.write_csv(streams[0], draft, geometry=geometry)
            case "ugrid":
                ugrid.write_ugrid(streams, draft)
        if not any(stream.count for stream in streams):
            raise InputError(
                f"No {kinds[0]} of the map {stored.name!r} lies in that region.",
                "A box is west, south, east, north.",
            )
    counts = {stream.kind: stream.count for stream in streams}
    return ExportReport(str(path), format, counts, [layer.name for layer in chosen])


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
