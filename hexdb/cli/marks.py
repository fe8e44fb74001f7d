"""`hexdb marks …`."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.console import open_database
from hexdb.cli.options import Database, MapName
from hexdb.cli.places import NEGATIVE_NUMBERS, Srid, read_place, refuse_option
from hexdb.errors import InputError

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

    from hexdb.api import Map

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
    shape = _read_shape(stored, where, srid)
    _added(stored.add_wall(shape, profile=profile, scenario=scenario, label=label))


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
    shape = _read_shape(stored, where, srid)
    _added(stored.add_door(shape, profile=profile, scenario=scenario, label=label))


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
        _added(stored.block(_read_shape(stored, where, srid), **scope))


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
    rows = [("marks", "kind", "profile", "scenario", "label")]
    for group, count in groups.items():
        kind, profile, scenario, label = map(_printable, group)
        rows.append((f"{count:,}", kind, profile, scenario, label))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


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
    if not ids and not everything and all(value is None for value in filters.values()):
        raise InputError(
            "That would remove every mark of the map.",
            "Give IDs, --kind, --profile, --scenario or --label; or --all.",
        )
    stored = open_database(database, writing=True).map(map_name)
    count = stored.remove_marks(ids or None, parts=None, everything=everything, **filters)
    typer.echo(f"Removed {_marks(count)}.")


def _read_shape(stored: "Map", words: list[str], srid: int | None) -> "BaseGeometry":
    import shapely

    from hexdb.db.queries.arguments import as_geometry

    for word in words:
        refuse_option(word)
    text = " ".join(words)
    if text[:1].isalpha() and "(" in text and not Path(text[:255]).exists():
        shape = as_geometry(text)
    elif len(words) == 1 and ("," not in text or Path(text).exists()):
        from hexdb.sources.features import read_features

        features = read_features(text, f"EPSG:{srid}" if srid else None, map_crs=stored.grid.crs)
        return shapely.GeometryCollection(list(features.in_crs(stored.grid.crs)))
    else:
        shape = as_geometry([read_place(word, srid).coords[0] for word in words])
    return shapely.set_srid(shape, srid) if srid else shape


def _added(ids: list[int]) -> None:
    typer.echo(f"Added {_marks(len(ids))}.")


def _marks(count: int) -> str:
    return "1 mark" if count == 1 else f"{count:,} marks"


def _printable(text: str) -> str:
    """A label may hold line breaks, or a terminal's control codes."""
    return text if text.isprintable() else repr(text)
