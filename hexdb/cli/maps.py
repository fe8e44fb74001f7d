"""`hexdb info`, `hexdb check` and `hexdb drop`."""

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from hexdb.cli import grids
from hexdb.cli.console import open_database
from hexdb.cli.grids import format_area, format_length
from hexdb.cli.options import AsJson, Database, MapName
from hexdb.errors import InputError

Facts = dict[str, Any]

ODD_CELLS = {3: "triangles", 4: "squares", 5: "pentagons"}
KERNELS = {"native": "C (hexdb_native)", "plpgsql": "PL/pgSQL"}


def info(
    name: Annotated[
        str | None, typer.Argument(metavar="[MAP]", help="A stored map.", show_default=False)
    ] = None,
    frequency: grids.Frequency = None,
    spacing: grids.Spacing = None,
    shape: grids.Shape = None,
    projection: grids.Projection = None,
    radius: grids.Radius = None,
    side: grids.Side = None,
    plane_crs: grids.PlaneCrs = None,
    origin: grids.Origin = None,
    region: grids.Region = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Describe the database, one map, or (given a frequency or a spacing) a grid not yet loaded."""
    grid = grids.grid_arguments(
        frequency, spacing, shape, projection, radius, side, plane_crs, origin
    )
    if name is not None and (grid or region):
        raise InputError("A stored map has its own grid.", "Give a map's name or a grid, not both.")
    if grid or region:
        facts, lines = _facts_of_grid(grid, region), _grid_lines
    elif name is not None:
        facts, lines = _facts_of_map(database, name), _map_lines
    else:
        facts, lines = _facts_of_database(database), _database_lines
    if as_json:
        typer.echo(json.dumps(facts, default=lambda time: time.isoformat()))
    else:
        for label, text in lines(facts):
            typer.echo(f"{label:<11} {text}".rstrip())


def check(name: MapName, as_json: AsJson = False, database: Database = None) -> None:
    """Verify a stored map against its grid, and name what is wrong. Exits with 3 if anything is."""
    from hexdb.db.check import check_map

    problems = check_map(open_database(database).map(name).link, name)
    if as_json:
        typer.echo(json.dumps({"name": name, "problems": problems}))
    else:
        typer.echo("\n".join(problems) or f"'{name}' is sound.")
    if problems:
        raise typer.Exit(3)


def drop(
    name: MapName,
    if_exists: Annotated[
        bool, typer.Option("--if-exists", help="Succeed if there is no such map.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing on a terminal.")] = False,
    database: Database = None,
) -> None:
    """Delete a map with its layers, marks, roads and profiles."""
    from hexdb.db.info import dependents

    db = open_database(database, writing=True)
    if if_exists and name not in db.maps():
        typer.echo(f"There is no map '{name}'.")
        return
    if sys.stdin.isatty() and not yes and (work := dependents(db.map(name).link, name)):
        typer.confirm(f"'{name}' has {', '.join(work)}. Drop it?", abort=True, err=True)
    db.drop(name, missing_ok=if_exists)
    typer.echo(f"Dropped '{name}'.")


def _facts_of_database(url: str | None) -> Facts:
    from hexdb.db.info import describe_maps, describe_server

    db = open_database(url)
    maps = describe_maps(db.link) if db.maps() else []
    return {"database": db.link.label, **describe_server(db.link), "maps": maps}


def _facts_of_map(url: str | None, name: str) -> Facts:
    from hexdb.db.info import describe_map, describe_server

    stored = open_database(url).map(name)
    evenness = stored.grid.summary()._asdict()
    return (
        dict(describe_map(stored.link, name))
        | {key: value for key, value in evenness.items() if key.startswith(("min_", "max_"))}
        | {"odd_sides": evenness["odd_sides"], "kernels": describe_server(stored.link)["kernels"]}
    )


def _facts_of_grid(arguments: Facts, region: str | None) -> Facts:
    from hexdb.grid import Grid
    from hexdb.load.plan import select_region
    from hexdb.storage.summary import BYTES_PER_CELL

    grid = Grid(**arguments)
    summary = grid.summary()
    in_region = select_region(grid, grids.read_board(region)).estimate if region else None
    cells = in_region or summary.cells
    names = "shape", "frequency", "projection", "radius_m", "side", "crs"
    return {
        **{name: getattr(grid, name) for name in names},
        **summary._asdict(),
        "cells_in_region": in_region,
        "disk_bytes": cells and cells * BYTES_PER_CELL["tables"],
        "packed_disk_bytes": cells and cells * BYTES_PER_CELL["packed"],
    }


def _database_lines(facts: Facts) -> Iterable[tuple[str, str]]:
    from hexdb.db.info import format_bytes

    postgis = f"PostGIS {facts['postgis']}" if facts["postgis"] else "no PostGIS yet"
    yield "Database", facts["database"]
    yield "Server", f"PostgreSQL {facts['postgresql']}, {postgis}"
    yield "Kernels", KERNELS[facts["kernels"]]
    yield "Maps", str(len(facts["maps"]) or "none yet: try 'hexdb demo' or 'hexdb load'")
    for found in facts["maps"]:
        size = f"{found['cell_count']:,} cells, {format_length(found['spacing_m'])} apart"
        yield f"  {found['name']}", f"{_grid(found)}; {size}; {format_bytes(found['disk_bytes'])}"


def _map_lines(facts: Facts) -> Iterable[tuple[str, str]]:
    from hexdb.db.info import format_bytes

    terrain, region = facts["terrain"], facts["region"]
    yield "Map", f"{facts['name']}, loaded {facts['loaded_at']:%Y-%m-%d %H:%M %Z}"
    yield "Grid", f"{_grid(facts)}; SRID {facts['srid']}"
    yield "Region", f"{_region(region)}; {format_area(facts['map_area_m2'] or 0)}"
    yield "Parts", _counts(facts["cell_count"], facts["edge_count"], facts["corner_count"])
    if facts["odd_cells"]:
        yield "Odd cells", f"{facts['odd_cells']} {ODD_CELLS[facts['odd_sides']]}"
    yield from _evenness(facts)
    yield "Elevation", _sources(terrain["elevation"]) or "none: flat land"
    if terrain["elevation"] and facts["elevation_mean_m"] is not None:
        least, mean, most = (facts[f"elevation_{key}_m"] for key in ("min", "mean", "max"))
        yield "", f"{least:,.0f} to {most:,.0f} m, mean {mean:,.0f} m"
    if missing := facts["cells_without_elevation"]:
        yield "", f"{missing:,} cells have no data"
    land = "" if facts["land_fraction"] is None else f"; {facts['land_fraction']:.1%} is land"
    yield "Water", (_sources(terrain["water"]) or f"below {terrain['sea_level']:g} m") + land
    yield "Layers", ", ".join(facts["layers"]) or "none"
    yield "Profiles", ", ".join(facts["profiles"])
    yield "Marks", f"{facts['marks']:,}"
    yield "Roads", f"{facts['roads']:,}"
    yield "On disk", f"{format_bytes(facts['disk_bytes'])}, without layers"
    if facts["storage"] == "packed":
        yield "", "packed, with no rows in the tables cells, edges and corners"
    yield "Kernels", KERNELS[facts["kernels"]]


def _grid_lines(facts: Facts) -> Iterable[tuple[str, str]]:
    from hexdb.db.info import format_bytes
    from hexdb.storage.summary import BYTES_PER_CELL

    yield "Grid", _grid(facts)
    if facts["cells"]:
        yield "Parts", _counts(facts["cells"], facts["edges"], facts["corners"])
        yield "Odd cells", f"{facts['odd_cells']} {ODD_CELLS[facts['odd_sides']]}"
    yield from _evenness(facts)
    if facts["cells_in_region"]:
        yield "Region", f"about {facts['cells_in_region']:,} cells"
    size = format_bytes(facts["disk_bytes"] or BYTES_PER_CELL["tables"])
    yield "On disk", f"about {size}" + ("" if facts["disk_bytes"] else " a cell")
    yield "", f"or {format_bytes(facts['packed_disk_bytes'] or BYTES_PER_CELL['packed'])} packed"


def _grid(facts: Facts) -> str:
    from hexdb.grid import Grid

    if facts["shape"] == "plane":
        crs = facts["crs"] or "no CRS"
        return f"plane, side {facts['side']:.6g}, {crs if len(crs) < 30 else 'its own CRS'}"
    text = f"{facts['shape']}, {facts['projection']}, frequency {facts['frequency']}"
    is_earth = facts["radius_m"] == Grid(1).radius_m
    return text if is_earth else f"{text}, radius {format_length(facts['radius_m'])}"


def _counts(cells: int, edges: int, corners: int) -> str:
    return f"{cells:,} cells, {edges:,} edges, {corners:,} corners"


def _evenness(facts: Facts) -> Iterable[tuple[str, str]]:
    spacing, least, most = (facts[f"{key}spacing_m"] for key in ("", "min_", "max_"))
    spread = f", from {least / spacing - 1:+.1%} to {most / spacing - 1:+.1%}"
    yield "Spacing", format_length(spacing) + (spread if most > least else "")
    least, most = format_area(facts["min_area_m2"]), format_area(facts["max_area_m2"])
    ratio = facts["max_area_m2"] / facts["min_area_m2"]
    yield "Cell area", least if ratio < 1.0005 else f"{least} to {most} ({ratio:.2f}×)"


def _region(region: Facts | None) -> str:
    if region is None:
        return "the globe"
    if "bounds" in region:
        return "within " + ",".join(f"{number:.7g}" for number in region["bounds"])
    return f"a {region['board']} of size {'x'.join(map(str, region['size']))}"


def _sources(sources: str | list[Facts] | None) -> str:
    if not isinstance(sources, list):
        return sources or ""
    first = sources[0].get("source") or f"the function {sources[0].get('function')}"
    return first if len(sources) == 1 else f"{first} and {len(sources) - 1:,} more"
