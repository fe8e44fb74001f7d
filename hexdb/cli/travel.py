"""`hexdb travel`, `isochrones`, `cost-surface`, `corridor` and `travel-matrix`."""

import csv
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hexdb.cli.console import open_database
from hexdb.cli.options import AsJson, Database, MapName
from hexdb.cli.places import Srid, read_place, read_where
from hexdb.cli.search_options import (
    BandsFile,
    BandsJson,
    End,
    Limits,
    MaxSnap,
    Profile,
    Reverse,
    RouteFile,
    RouteJson,
    Scenarios,
    Start,
    Via,
)
from hexdb.cli.search_reports import (
    report_bands,
    report_cells,
    report_route,
)

if TYPE_CHECKING:
    from hexdb.api import Map

_PLACES = "LON,LAT points; or WKT; or a file of points, lines or polygons."

Places = Annotated[list[str], typer.Argument(metavar="PLACES...", help=_PLACES)]
Avoid = Annotated[
    str | None,
    typer.Option(metavar="FILE|WKT", help="Cross none of these lines, and enter no polygon."),
]
DepartAt = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Travel through a timed profile's slices from then (UTC)."),
]
Layer = Annotated[str | None, typer.Option(metavar="NAME", help="Store the costs as this layer.")]
CellsFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Write the cells to .gpkg, .parquet, .geojson or .csv, or draw a .png."
    ),
]


def travel(
    map_name: MapName,
    start: Start,
    end: End,
    via: Via = None,
    profile: Profile = "distance",
    scenarios: Scenarios = None,
    avoid: Avoid = None,
    depart_at: DepartAt = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    as_json: RouteJson = False,
    out: RouteFile = None,
    database: Database = None,
) -> None:
    """Find the cheapest way over the ground and its roads. Exits with 3 if there is none."""
    first, *stops, last = (read_place(text, srid) for text in [start, *(via or []), end])
    stored = open_database(database).map(map_name)
    options = _options(stored, profile, scenarios, avoid, depart_at, max_snap_m, srid)
    report_route(stored, stored.travel(first, last, via=stops, **options), profile, as_json, out)


def isochrones(
    map_name: MapName,
    places: Places,
    limits: Limits,
    profile: Profile = "distance",
    reverse: Reverse = False,
    scenarios: Scenarios = None,
    avoid: Avoid = None,
    depart_at: DepartAt = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    as_json: BandsJson = False,
    out: BandsFile = None,
    database: Database = None,
) -> None:
    """Find the ground within given costs of the nearest of some places."""
    given, crs = read_where(places, srid)
    stored = open_database(database).map(map_name)
    options = _options(stored, profile, scenarios, avoid, depart_at, max_snap_m, srid)
    bands = stored.isochrones(given, limits, reverse=reverse, crs=crs, **options)
    report_bands(stored, bands, as_json, out)


def cost_surface(
    map_name: MapName,
    places: Places,
    profile: Profile = "distance",
    max_cost: Annotated[float | None, typer.Option(metavar="COST", help="Go no farther.")] = None,
    reverse: Reverse = False,
    scenarios: Scenarios = None,
    avoid: Avoid = None,
    depart_at: DepartAt = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    layer: Layer = None,
    out: CellsFile = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Find the cost to every cell from the nearest of some places."""
    given, crs = read_where(places, srid)
    stored = open_database(database, writing=bool(layer)).map(map_name)
    options = _options(stored, profile, scenarios, avoid, depart_at, max_snap_m, srid)
    surface = stored.cost_surface(given, max_cost=max_cost, reverse=reverse, crs=crs, **options)
    report_cells(stored, surface, scenarios, layer, out, as_json)


def corridor(
    map_name: MapName,
    start: Start,
    end: End,
    profile: Profile = "distance",
    tolerance: Annotated[
        float, typer.Option(metavar="SHARE", help="How much dearer than the best a way may be.")
    ] = 0.05,
    scenarios: Scenarios = None,
    avoid: Avoid = None,
    depart_at: Annotated[str | None, typer.Option(hidden=True)] = None,  # refused, with the reason
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    layer: Layer = None,
    out: CellsFile = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Find the cells on ways that are nearly the best. Exits with 3 if there is none."""
    ends = read_place(start, srid), read_place(end, srid)
    stored = open_database(database, writing=bool(layer)).map(map_name)
    options = _options(stored, profile, scenarios, avoid, depart_at, max_snap_m, srid)
    found = stored.corridor(*ends, tolerance=tolerance, **options)
    report_cells(stored, found, scenarios, layer, out, as_json)


def travel_matrix(
    map_name: MapName,
    sources: Annotated[
        str, typer.Argument(metavar="FROM", help="A file of points, or LON,LAT:LON,LAT:…")
    ],
    targets: End,
    profile: Profile = "distance",
    scenarios: Scenarios = None,
    avoid: Avoid = None,
    depart_at: DepartAt = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Print the cost and the length from every source to every target, as CSV."""
    from hexdb.db.results import TravelEntry

    starts, ends = read_where([sources], srid), read_where([targets], srid)
    stored = open_database(database).map(map_name)
    options = _options(stored, profile, scenarios, avoid, depart_at, max_snap_m, srid)
    entries = stored.travel_matrix(starts.given, ends.given, crs=starts.crs or ends.crs, **options)
    if as_json:
        typer.echo(json.dumps([entry._asdict() for entry in entries]))
    else:
        csv.writer(sys.stdout, lineterminator="\n").writerows([TravelEntry._fields, *entries])


def _options(
    stored: "Map",
    profile: str,
    scenarios: list[str] | None,
    avoid: str | None,
    depart_at: str | None,
    max_snap_m: float | None,
    srid: int | None,
) -> dict[str, Any]:
    from hexdb.db.queries.shapes import read_shape

    shape = read_shape(stored, *read_where([avoid], srid, as_line=True)) if avoid else None
    return {
        "profile": profile,
        "scenarios": scenarios,
        "avoid": shape,
        "depart_at": depart_at,
        "max_snap_m": max_snap_m,
    }
