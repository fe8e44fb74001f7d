"""`hexdb profiles …`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.console import counted, open_database
from hexdb.cli.options import AsJson, Database, MapName

if TYPE_CHECKING:
    from hexdb.db.results import ProfileIndex

app = typer.Typer(help="Define ways of traveling.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The profile's name.")]


@app.command()
def create(
    context: typer.Context,
    map_name: MapName,
    name: Name,
    cost: Annotated[
        str,
        typer.Option(
            metavar="SQL",
            help="A step's cost, from edge, from_cell, to_cell and step.bearing.",
            show_default="edge.distance_m, or 1 with --base",
        ),
    ] = "edge.distance_m",
    passable: Annotated[str, typer.Option(metavar="SQL", help="Whether a step is open.")] = "true",
    replace: Annotated[
        bool, typer.Option("--replace", help="Redefine the profile if it exists.")
    ] = False,
    unit: Annotated[
        str | None, typer.Option(help="What costs are counted in: m, s, min, h or your own word.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="PROFILE", help="Make the cost a factor on this one's.")
    ] = None,
    timed: Annotated[
        bool, typer.Option("--timed", help="Keep costs for every slice of time, for --depart-at.")
    ] = False,
    database: Database = None,
) -> None:
    """Define a profile, and compute its costs."""
    if base and getattr(context.get_parameter_source("cost"), "name", None) == "DEFAULT":
        cost = "1"
    with open_database(database, writing=True) as db:
        db.map(map_name).create_profile(
            name, cost, passable=passable, replace=replace, unit=unit, base=base, timed=timed
        )
    typer.echo(f"Created profile {name} on {map_name}.")


@app.command("list")
def list_profiles(
    map_name: MapName,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Show a map's profiles."""
    with open_database(database) as db:
        stored = db.map(map_name)
        profiles = [row._asdict() for row in stored.profiles()]
        if as_json:
            typer.echo(json.dumps(profiles))
            return
        profiles = [row | asdict(stored.profile(row["name"])) for row in profiles]
        for profile in profiles:
            index = stored.profile_index(profile["name"])
            profile["index"] = index and _describe(index)
    for profile in profiles:
        notes = " (built in)" * profile["is_built_in"] + " (out of date)" * profile["is_stale"]
        typer.echo(f"{profile['name']}{notes}")
        for key in "cost", "passable", "base", "unit", "index":
            if profile[key] is not None:
                typer.echo(f"  {key + ':':<9} {profile[key]}")
        if times := profile["times"]:
            since = f", from {times[0].isoformat()}" if times[0] else ""
            typer.echo(f"  timed:    {counted(len(times), 'slice')}{since}")


def _describe(index: "ProfileIndex") -> str:
    text = counted(index.landmarks, "landmark")
    if index.is_stale:
        return f"{text} (out of date)"
    if index.stale_scenarios:
        return f"{text} (out of date for {', '.join(index.stale_scenarios)})"
    return text


@app.command()
def refresh(
    map_name: MapName,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="By default, all that are out of date.")
    ] = None,
    database: Database = None,
) -> None:
    """Compute costs again, after you changed what a profile reads."""
    with open_database(database, writing=True) as db:
        names = db.map(map_name).refresh_profile(name)
    typer.echo(f"Refreshed {', '.join(names)}." if names else "No profile is out of date.")


@app.command()
def drop(map_name: MapName, name: Name, database: Database = None) -> None:
    """Remove a profile of your own."""
    with open_database(database, writing=True) as db:
        db.map(map_name).drop_profile(name)
    typer.echo(f"Dropped profile {name} from {map_name}.")


@app.command()
def index(
    map_name: MapName,
    name: Name,
    landmarks: Annotated[
        int | None,
        typer.Option(
            help="More take more room, and steer better.",
            show_default="as before; or 32, and 16 on a large map",
        ),
    ] = None,
    database: Database = None,
) -> None:
    """Speed up a profile's routes on the lattice. No cost changes."""
    with open_database(database, writing=True) as db:
        db.map(map_name).index_profile(name, landmarks=landmarks)
    typer.echo(f"Indexed profile {name} on {map_name}.")


@app.command()
def drop_index(map_name: MapName, name: Name, database: Database = None) -> None:
    """Remove a profile's index."""
    with open_database(database, writing=True) as db:
        db.map(map_name).drop_profile_index(name)
    typer.echo(f"Dropped the index of profile {name} on {map_name}.")
