"""`hexdb route` and `hexdb reach`."""

import json
from datetime import UTC, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.console import open_database, print_features, printable, say
from hexdb.cli.options import Database, MapName
from hexdb.cli.places import Srid, read_place
from hexdb.errors import InputError
from hexdb.view import wording

if TYPE_CHECKING:
    from hexdb.api import Map
    from hexdb.db.results import Bands, Route

NO_ROUTE = 3
"""The exit status when the question is sound, and the answer is that there is no way."""

Profile = Annotated[
    str, typer.Option(help="How to travel: distance, steps, ship, walk, or one of your own.")
]
Scenarios = Annotated[
    list[str] | None,
    typer.Option("--scenario", help="Also heed this scenario's marks and roads. May be repeated."),
]
MaxSnap = Annotated[
    float | None,
    typer.Option(
        "--max-snap-m",
        help="How far a place may be moved to a cell that the profile can use."
        " By default, three spacings.",
    ),
]
Start = Annotated[str, typer.Argument(metavar="FROM", help="LON,LAT; on a plane, X,Y.")]
End = Annotated[str, typer.Argument(metavar="TO", help="The same.")]
Via = Annotated[
    list[str] | None, typer.Option(metavar="LON,LAT", help="Pass here. May be repeated.")
]
RouteJson = Annotated[
    bool, typer.Option("--json", help="Print the whole row, with its line as GeoJSON.")
]
RouteFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write it to a .geojson or .gpx file.")
]
Limits = Annotated[
    list[float], typer.Option("--limit", metavar="COST", help="Where a band ends. May be repeated.")
]
Reverse = Annotated[
    bool, typer.Option("--reverse", help="Count the cost of getting to the places.")
]
BandsJson = Annotated[
    bool, typer.Option("--json", help="Print the bands as a GeoJSON feature collection.")
]
BandsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write them to a .geojson file.")
]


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
            raise InputError(f"{text} is off the map.", _off_map(profile))
        sources.append(cell)
    bands = stored.reach_bands(
        sources, limits, profile=profile, reverse=reverse, scenarios=scenarios
    )
    report_bands(stored, bands, as_json, out)


def report_route(
    stored: "Map", found: "Route", profile: str, as_json: bool, out: Path | None
) -> None:
    if out and found.ok:
        stored.export_route(found, out)
    if as_json:
        feature = found.__geo_interface__
        typer.echo(json.dumps(feature["properties"] | {"geom": feature["geometry"]}))
    else:
        typer.echo(_summary(found, stored.profile(profile).unit))
    if found.status == "unreachable":
        say(no_way(profile))
    elif found.status == "off_map":
        say(_off_map(profile))
    if not found.ok:
        raise typer.Exit(NO_ROUTE)


def report_bands(stored: "Map", bands: "Bands", as_json: bool, out: Path | None) -> None:
    if out:
        stored.export_route(bands, out)
    if as_json:
        print_features(bands)
        return
    unit = f" {bands.unit}" if bands.unit else ""
    for band in bands:
        typer.echo(
            f"{band.min_cost:,.10g} to {band.max_cost:,.10g}{unit}: {band.cell_count:,} cells"
        )


def no_way(profile: str) -> str:
    return f"No way is open by {profile}. A door opens one: see 'hexdb marks door --help'."


def _off_map(profile: str) -> str:
    return (
        f"A place lies off the map, or too far from any cell that the profile {profile!r} can use. "
        "Check its coordinates (longitude, or x, comes first), or raise --max-snap-m."
    )


def _summary(found: "Route", unit: str | None) -> str:
    lines = {"status": str(found.status)}
    if found.cost is not None and found.length_m is not None:
        lines["length"] = _length(found.length_m)
        lines["cost"] = _cost(found.cost, unit)
        lines["cells"] = f"{len(found.cells):,}"
    if arrive_at := getattr(found, "arrive_at", None):
        lines["arrives"] = (
            f"{arrive_at.astimezone(UTC) + timedelta(seconds=0.5):%Y-%m-%d %H:%M:%S} UTC"
        )
    if labels := getattr(found, "roads", None):
        lines["roads"] = ", ".join(map(printable, labels))
    if found.snap_m is not None:
        lines["snapped"] = _length(found.snap_m)
    return "\n".join(f"{name:8} {value}" for name, value in lines.items())


def _length(meters: float) -> str:
    return f"{meters / 1000:,.1f} km" if meters >= 10_000 else f"{meters:,.1f} m"


def _cost(cost: float, unit: str | None) -> str:
    exact = (f"{cost:,.0f}" if cost >= 1e5 else f"{cost:,.6g}") + (f" {unit}" if unit else "")
    return f"{exact} ({wording.duration(cost)})" if unit == "s" and cost >= 60 else exact
