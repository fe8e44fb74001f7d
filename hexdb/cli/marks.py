"""`hexdb marks …`."""

import json
from collections import Counter
from typing import Annotated

import typer

from hexdb.cli.console import counted, open_database, print_table
from hexdb.cli.options import Database, MapName
from hexdb.cli.places import NEGATIVE_NUMBERS, Srid, read_where

app = typer.Typer(help="Add, list and remove walls, doors and other marks.", no_args_is_help=True)

Where = Annotated[
    list[str],
    typer.Argument(metavar="WHERE...", help="A line as LON,LAT points; or WKT; or a vector file."),
]
Profile = Annotated[str | None, typer.Option(help="Only for this profile.")]
Scenario = Annotated[str | None, typer.Option(help="Only in this scenario.")]
Label = Annotated[str | None, typer.Option(help="A name to find the marks by.")]
Kind = Annotated[str | None, typer.Option(help="Only of this kind, such as wall or door.")]


@app.command(context_settings=NEGATIVE_NUMBERS)
def wall(
    map_name: MapName,
    where: Where,
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    srid: Srid = None,
    database: Database = None,
) -> None:
    """Close the edges along a line, or around a polygon."""
    stored = open_database(database, writing=True).map(map_name)
    shape, crs = read_where(where, srid, as_line=True)
    _added(stored.add_wall(shape, profile=profile, scenario=scenario, label=label, crs=crs))


@app.command(context_settings=NEGATIVE_NUMBERS)
def door(
    map_name: MapName,
    where: Where,
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    srid: Srid = None,
    database: Database = None,
) -> None:
    """Open a way along a line, whatever the terrain: a canal, a bridge, a tunnel."""
    stored = open_database(database, writing=True).map(map_name)
    shape, crs = read_where(where, srid, as_line=True)
    _added(stored.add_door(shape, profile=profile, scenario=scenario, label=label, crs=crs))


@app.command(context_settings=NEGATIVE_NUMBERS)
def block(
    map_name: MapName,
    where: Annotated[
        list[str],
        typer.Argument(metavar="WHERE...", help="As for a wall; or 'border' for the map's rim."),
    ],
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    srid: Srid = None,
    database: Database = None,
) -> None:
    """Close the cells that a shape touches."""
    stored = open_database(database, writing=True).map(map_name)
    scope = {"profile": profile, "scenario": scenario, "label": label}
    if where == ["border"]:
        _added(stored.block_border(**scope))
    else:
        shape, crs = read_where(where, srid, as_line=True)
        _added(stored.block(shape, crs=crs, **scope))


@app.command()
def add(
    map_name: MapName,
    kind: Annotated[str, typer.Argument(help="one_way, factor, or any other kind.")],
    parts: Annotated[list[int], typer.Argument(metavar="ID...", help="Cells, edges or corners.")],
    value: Annotated[float | None, typer.Option(help="The factor, or the direction.")] = None,
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    database: Database = None,
) -> None:
    """Mark parts by their IDs."""
    stored = open_database(database, writing=True).map(map_name)
    scope = {"profile": profile, "scenario": scenario, "label": label}
    _added(stored.add_marks(parts, kind, value=value, **scope))


@app.command("list")
def list_marks(
    map_name: MapName,
    kind: Kind = None,
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every mark.")] = False,
    database: Database = None,
) -> None:
    """Count the marks by kind, profile, scenario and label."""
    stored = open_database(database).map(map_name)
    marks = stored.marks(kind=kind, profile=profile, scenario=scenario, label=label)
    if as_json:
        typer.echo(json.dumps([mark._asdict() for mark in marks]))
        return
    if not marks:
        typer.echo("There are no such marks.")
        return
    groups = Counter(
        (mark.kind, mark.profile or "(all)", mark.scenario or "(always)", mark.label or "")
        for mark in marks
    )
    rows = [(f"{count:,}", *group) for group, count in groups.items()]
    print_table([("marks", "kind", "profile", "scenario", "label"), *rows])


@app.command()
def remove(
    map_name: MapName,
    ids: Annotated[list[int] | None, typer.Argument(metavar="[MARK_ID...]")] = None,
    kind: Kind = None,
    profile: Profile = None,
    scenario: Scenario = None,
    label: Label = None,
    everything: Annotated[bool, typer.Option("--all", help="Every mark of the map.")] = False,
    database: Database = None,
) -> None:
    """Delete the marks that match all that is given."""
    filters = {"kind": kind, "profile": profile, "scenario": scenario, "label": label}
    stored = open_database(database, writing=True).map(map_name)
    count = stored.remove_marks(ids or None, parts=None, everything=everything, **filters)
    typer.echo(f"Removed {counted(count, 'mark')}.")


def _added(ids: list[int]) -> None:
    typer.echo(f"Added {counted(len(ids), 'mark')}.")
