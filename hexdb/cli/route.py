"""`hexdb route` and `hexdb reach`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.console import open_database, say
from hexdb.cli.options import Database, MapName
from hexdb.cli.places import Srid, read_place
from hexdb.errors import InputError

if TYPE_CHECKING:
    from hexdb.db.results import Route

NO_ROUTE = 3
"""The exit status when the question is sound, and the answer is that there is no way."""

Profile = Annotated[
    str, typer.Option(help="How to travel: distance, steps, ship, walk, or one of your own.")
]
Scenarios = Annotated[
    list[str] | None,
    typer.Option("--scenario", help="Also heed this scenario's marks. May be repeated."),
]
MaxSnap = Annotated[
    float | None,
    typer.Option(
        "--max-snap-m",
        help="How far a place may be moved to a cell that the profile can use."
        " By default, three spacings.",
    ),
]


def route(
    map_name: MapName,
    start: Annotated[str, typer.Argument(metavar="FROM", help="LON,LAT; on a plane, X,Y.")],
    end: Annotated[str, typer.Argument(metavar="TO", help="The same.")],
    via: Annotated[
        list[str] | None, typer.Option(metavar="LON,LAT", help="Pass here. May be repeated.")
    ] = None,
    profile: Profile = "distance",
    smooth: Annotated[
        bool, typer.Option("--smooth", help="Run at any angle, not from center to center.")
    ] = False,
    scenarios: Scenarios = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the whole row, with its line as GeoJSON.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write it to a .geojson or .gpx file.")
    ] = None,
    database: Database = None,
) -> None:
    """Find the cheapest way between two places. Exits with 3 if there is none."""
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
    if out and found.ok:
        from hexdb.view.export import export_route

        export_route(stored, found, out)
    if as_json:
        feature = found.__geo_interface__
        typer.echo(json.dumps(feature["properties"] | {"geom": feature["geometry"]}))
    else:
        typer.echo(_summary(found, profile))
    if found.status == "unreachable":
        say(f"No way is open by {profile}. A door opens one: see 'hexdb marks door --help'.")
    elif found.status == "off_map":
        say(_off_map(profile))
    if not found.ok:
        raise typer.Exit(NO_ROUTE)


def reach(
    map_name: MapName,
    places: Annotated[list[str], typer.Argument(metavar="FROM...", help="LON,LAT; one or many.")],
    limits: Annotated[
        list[float],
        typer.Option("--limit", metavar="COST", help="Where a band ends. May be repeated."),
    ],
    profile: Profile = "distance",
    reverse: Annotated[
        bool, typer.Option("--reverse", help="Count the cost of getting to the places.")
    ] = False,
    scenarios: Scenarios = None,
    max_snap_m: MaxSnap = None,
    srid: Srid = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the bands as a GeoJSON feature collection.")
    ] = False,
    database: Database = None,
) -> None:
    """Find the areas within given costs of the nearest of some places."""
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
    if as_json:
        features = [
            {"type": "Feature", "geometry": row.pop("geom").__geo_interface__, "properties": row}
            for row in (band._asdict() for band in bands)
        ]
        typer.echo(json.dumps({"type": "FeatureCollection", "features": features}))
        return
    for band in bands:
        typer.echo(f"{band.min_cost:,.10g} to {band.max_cost:,.10g}: {band.cell_count:,} cells")


def _off_map(profile: str) -> str:
    return (
        f"A place lies off the map, or too far from any cell that the profile {profile!r} can use. "
        "Check its coordinates (longitude, or x, comes first), or raise --max-snap-m."
    )


def _summary(found: "Route", profile: str) -> str:
    lines = {"status": str(found.status)}
    if found.cost is not None and found.length_m is not None:
        lines["length"] = _length(found.length_m)
        lines["cost"] = _cost(found.cost, profile)
        lines["cells"] = f"{len(found.cells):,}"
    if found.snap_m is not None:
        lines["snapped"] = _length(found.snap_m)
    return "\n".join(f"{name:8} {value}" for name, value in lines.items())


def _length(meters: float) -> str:
    return f"{meters / 1000:,.1f} km" if meters >= 10_000 else f"{meters:,.1f} m"


def _cost(cost: float, profile: str) -> str:
    if profile == "walk":
        return f"{cost:,.0f} s ({cost / 3600:,.1f} hours)"
    return f"{cost:,.0f}" if cost >= 1e5 else f"{cost:,.6g}"
