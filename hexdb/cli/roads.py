"""`hexdb roads …`."""

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.console import counted, open_database, print_features, print_table
from hexdb.cli.marks import Where
from hexdb.cli.options import Database, Encoding, MapName, TableName, option
from hexdb.cli.places import NEGATIVE_NUMBERS, Srid, read_where
from hexdb.errors import InputError

if TYPE_CHECKING:
    from hexdb.db.results import RoadRow

app = typer.Typer(help="Add, list and remove roads, ferries and canals.", no_args_is_help=True)

Profile = Annotated[str | None, typer.Option(help="Only those of this profile.")]
Scenario = Annotated[str | None, typer.Option(help="Only in this scenario.")]
Label = Annotated[str | None, typer.Option(help="Only those with this label.")]


@app.command(context_settings=NEGATIVE_NUMBERS)
def add(
    map_name: MapName,
    where: Where,
    profile: Annotated[str, typer.Option(help="The profile that may use them.")],
    speed_kmh: Annotated[str | None, option("NUMBER|COLUMN", "Their speed.")] = None,
    cost_per_m: Annotated[
        str | None, option("NUMBER|COLUMN", "Or their rate, in the profile's unit.")
    ] = None,
    default_speed_kmh: Annotated[
        float | None, option("NUMBER", "The speed where the column is blank or 0.")
    ] = None,
    one_way: Annotated[
        bool, typer.Option("--one-way", help="Each leads only from its first point to its last.")
    ] = False,
    one_way_field: Annotated[
        str | None, option("COLUMN", "Or the column that says so: yes, no or -1.")
    ] = None,
    access: Annotated[
        str, typer.Option(metavar="anywhere|ends", help="Where one gets on and off.")
    ] = "anywhere",
    scenario: Scenario = None,
    label: Annotated[str | None, option("TEXT|COLUMN", "A name to find them by.")] = None,
    srid: Srid = None,
    variable: TableName = None,
    encoding: Encoding = None,
    database: Database = None,
) -> None:
    """Lay roads along lines. If one is refused, none is added."""
    if one_way and one_way_field:
        raise InputError("--one-way and --one-way-field exclude each other.", "Leave one out.")
    source, crs = read_where(where, srid, as_line=True)
    stored = open_database(database, writing=True).map(map_name)
    ids = stored.add_roads(
        source,
        profile,
        speed_kmh=_number_or_column(speed_kmh),
        cost_per_m=_number_or_column(cost_per_m),
        default_speed_kmh=default_speed_kmh,
        one_way=one_way_field or one_way,
        access=access,  # type: ignore[arg-type]
        scenario=scenario,
        label=label,
        crs=crs,
        variable=variable,
        encoding=encoding,
    )
    typer.echo(f"Added {counted(len(ids), 'road')}.")


@app.command("list")
def list_roads(
    map_name: MapName,
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print every road, as a GeoJSON feature collection.")
    ] = False,
    database: Database = None,
) -> None:
    """Count the roads by profile, scenario and access."""
    stored = open_database(database).map(map_name)
    roads = stored.roads(profile=profile, scenario=scenario, label=label)
    if as_json:
        print_features(roads)
        return
    if not roads:
        typer.echo("There are no such roads.")
        return
    groups = defaultdict(list)
    for road in roads:
        groups[road.profile, road.scenario or "(always)", road.access].append(road)
    rows = [(f"{len(some):,}", *key, _speeds(some), _labels(some)) for key, some in groups.items()]
    print_table([("roads", "profile", "scenario", "access", "km/h", "labels"), *rows])


@app.command()
def remove(
    map_name: MapName,
    ids: Annotated[list[int] | None, typer.Argument(metavar="[ROAD_ID...]")] = None,
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    everything: Annotated[bool, typer.Option("--all", help="Every road of the map.")] = False,
    database: Database = None,
) -> None:
    """Delete the roads that match all that is given."""
    stored = open_database(database, writing=True).map(map_name)
    count = stored.remove_roads(
        ids or None, profile=profile, scenario=scenario, label=label, everything=everything
    )
    typer.echo(f"Removed {counted(count, 'road')}.")


def _number_or_column(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def _speeds(roads: list["RoadRow"]) -> str:
    speeds = sorted({road.speed_kmh for road in roads if road.speed_kmh})
    return " to ".join(f"{speed:.4g}" for speed in speeds[:1] + speeds[1:][-1:])


def _labels(roads: list["RoadRow"], shown: int = 3) -> str:
    labels = list(dict.fromkeys(road.label for road in roads if road.label))
    more = f" and {len(labels) - shown:,} more" if len(labels) > shown else ""
    return ", ".join(labels[:shown]) + more
