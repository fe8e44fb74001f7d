"""Printing and saving what a search found."""

import json
from datetime import UTC, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from hexdb.cli.console import counted, print_features, printable, say
from hexdb.view import wording

if TYPE_CHECKING:
    from hexdb.api import Map
    from hexdb.db.results import Bands, CellCosts, Route


NO_ROUTE = 3
"""The exit status when the question is sound, and the answer is that there is no way."""

_PICTURES = ".png", ".jpg", ".jpeg", ".pdf", ".svg"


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
        say(f"No way is open by {profile}. A door opens one: see 'hexdb marks door --help'.")
    elif found.status == "off_map":
        say(off_map_hint(profile))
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


def report_cells(
    stored: "Map",
    found: "CellCosts",
    scenarios: list[str] | None,
    layer: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    if not len(found):
        say("The search reached no cell. 'hexdb travel' tells whether a place is off the map.")
        raise typer.Exit(NO_ROUTE)
    if out and out.suffix.lower() in _PICTURES:
        stored.plot(out, layer=found, scenarios=scenarios)
    elif out:
        stored.export(out, rows=found)
    if layer:
        stored.ingest(layer, found)
    low, high = float(found.cost.min()), float(found.cost.max())
    if as_json:
        facts = {"cell_count": len(found), "min_cost": low, "max_cost": high, "unit": found.unit}
        typer.echo(json.dumps(facts))
        return
    costs = " to ".join(wording.cost(value, found.unit) for value in (low, high))
    typer.echo(f"{counted(len(found), 'cell')}, at costs of {costs}")
    if not (layer or out):
        say("To keep them, give --layer or --out.")


def off_map_hint(profile: str) -> str:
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
