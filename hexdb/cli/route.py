"""`hexdb route` and `hexdb reach`."""

from typing import Annotated

import typer

from hexdb.cli.console import open_database
from hexdb.cli.options import Database, MapName
from hexdb.cli.places import Srid, read_place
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
from hexdb.cli.search_reports import off_map_hint, report_bands, report_route
from hexdb.errors import InputError


def route(
    map_name: MapName,
    start: Start,
    end: End,
    via: Via = None,
    profile: Profile = "distance",
    smooth: Annotated[
        bool, typer.Option("--smooth", help="Run at any angle, not from center to center.")
    ] = False,
    scenarios: Scenarios = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    as_json: RouteJson = False,
    out: RouteFile = None,
    database: Database = None,
) -> None:
    """Find the cheapest path of cells between two places. Exits with 3 if there is none."""
    first, *stops, last = (read_place(text, srid) for text in [start, *(via or []), end])
    stored = open_database(database).map(map_name)
    found = stored.route(
        first,
        last,
        via=stops,
        profile=profile,
        smooth=smooth,
        max_snap_m=max_snap_m,
        scenarios=scenarios,
    )
    report_route(stored, found, profile, as_json, out)


def reach(
    map_name: MapName,
    places: Annotated[list[str], typer.Argument(metavar="FROM...", help="LON,LAT; one or many.")],
    limits: Limits,
    profile: Profile = "distance",
    reverse: Reverse = False,
    scenarios: Scenarios = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    as_json: BandsJson = False,
    out: BandsFile = None,
    database: Database = None,
) -> None:
    """Find the cells within given costs of the nearest of some places."""
    points = {text: read_place(text, srid) for text in places}
    stored = open_database(database).map(map_name)
    sources = []
    for text, point in points.items():
        cell = stored.snap(point, profile=profile, max_snap_m=max_snap_m, scenarios=scenarios)
        if cell is None:
            raise InputError(f"{text} is off the map.", off_map_hint(profile))
        sources.append(cell)
    bands = stored.reach_bands(
        sources, limits, profile=profile, reverse=reverse, scenarios=scenarios
    )
    report_bands(stored, bands, as_json, out)
