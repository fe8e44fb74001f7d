"""`hexdb seaways`."""

import json
import textwrap
from typing import Annotated

import typer

from hexdb.cli.console import counted, open_database
from hexdb.cli.options import AsJson, Database, MapName


def seaways(
    map_name: MapName,
    profile: Annotated[
        str, typer.Option(help="The profile to equip. A new one is made like 'ship'.")
    ] = "merchant",
    speed_kmh: Annotated[
        float | None, typer.Option(help="The speed in them, for a profile that counts time.")
    ] = None,
    cost_per_m: Annotated[
        float | None, typer.Option(help="Or their rate, in the profile's unit.")
    ] = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Add the world's ship canals, straits and deep rivers, and close ice and shallows.

    Running it again adds only what is missing. It is not for navigation.
    """
    stored = open_database(database, writing=True).map(map_name)
    ids = stored.add_seaways(profile, speed_kmh=speed_kmh, cost_per_m=cost_per_m)
    named = {mark.scenario for mark in stored.marks(profile=profile)}
    named |= {road.scenario for road in stored.roads(profile=profile)}
    scenarios = sorted({name.removeprefix("unless:") for name in named if name})
    if as_json:
        typer.echo(json.dumps({"profile": profile, "roads": ids, "scenarios": scenarios}))
        return
    typer.echo(f"Profile '{profile}' has {counted(len(ids), 'seaway')} on '{map_name}'.")
    if scenarios:
        typer.echo(textwrap.fill(f"Its scenarios: {', '.join(scenarios)}.", 100))
