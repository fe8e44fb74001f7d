"""`hexdb load`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from hexdb.cli import grids
from hexdb.cli.console import open_database
from hexdb.cli.options import Database, Storage
from hexdb.errors import InputError

if TYPE_CHECKING:
    from hexdb.load import LoadReport


def load(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new map's name.")],
    more_tiles: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="Further rasters, after --elevation's first."),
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
    elevation: Annotated[
        list[str] | None,
        typer.Option(
            metavar="etopo5|FILE...",
            help="The bundled etopo5, or rasters: files, a URL, a folder or a glob. "
            "With none, the map is flat land.",
        ),
    ] = None,
    water: Annotated[
        str | None,
        typer.Option(
            metavar="shoreline|FILE|none",
            help="The bundled shoreline, polygons, a mask raster, or none. "
            "By default, what lies below the sea level.",
        ),
    ] = None,
    sea_level: Annotated[float, typer.Option(help="In meters.")] = 0.0,
    crs: Annotated[
        str | None, typer.Option(help="The coordinate system of files that declare none.")
    ] = None,
    z_scale: Annotated[
        float | None, typer.Option(help="The meters in one unit of height: 0.3048 for feet.")
    ] = None,
    variable: Annotated[
        str | None, typer.Option(help="The variable or band that holds the heights.")
    ] = None,
    storage: Storage = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace",
            help="Replace the map's terrain, grow its region, or change an unused map's grid.",
        ),
    ] = False,
    workers: Annotated[
        int | None, typer.Option(help="How many local processes. By default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Load on this Dask cluster.")
    ] = None,
    max_cells: Annotated[
        int | None, typer.Option(help="Refuse a larger map. By default, 200 million.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    database: Database = None,
) -> None:
    """Store a grid with its terrain as a map. Running the same load again changes nothing.

    With no region, the map covers the elevation raster. With no frequency or spacing, a region's
    cells are about as large as its pixels.
    """
    from hexdb.db import install
    from hexdb.db.names import check_name
    from hexdb.load import load_map
    from hexdb.storage.summary import MAX_CELLS

    check_name("map", name)
    # A shell turns `--elevation *.tif` into one value of the option, and further arguments.
    if more_tiles and not elevation:
        raise InputError(
            f"There is one argument too many: {more_tiles[0]}.", "Put --elevation before rasters."
        )
    tiles = [*(elevation or []), *(more_tiles or [])]
    if shape == "plane" and plane_crs is None and _is_projected(crs):
        plane_crs = crs
    grid = grids.grid_arguments(
        frequency, spacing, shape, projection, radius, side, plane_crs, origin
    )
    area = grids.read_board(region)

    db = open_database(database, writing=True)
    link = db.link
    if not install.is_installed(link):
        db.init()
    report = load_map(
        link,
        name,
        grid,
        elevation=tiles[0] if len(tiles) == 1 else tiles or None,
        water=water,
        sea_level=sea_level,
        crs=crs,
        z_scale=z_scale,
        variable=int(variable) if variable and variable.isdecimal() else variable,
        region=area,
        storage=cast(Any, storage),
        replace=replace,
        workers=workers,
        scheduler=scheduler,
        max_cells=MAX_CELLS if max_cells is None else max_cells,
    )
    typer.echo(
        json.dumps(asdict(report) | {"database": link.label}) if as_json else _in_words(report)
    )


def _is_projected(crs: str | None) -> bool:
    from hexdb.sources.coordinates import is_degrees, parse_crs

    return crs is not None and not is_degrees(parse_crs(crs))


def _in_words(report: "LoadReport") -> str:
    cells = f"{report.cells:,} cells, {grids.format_length(report.spacing_m)} apart"
    took = f"in {report.seconds:.1f} s"
    if report.action == "unchanged":
        return f"'{report.name}' is loaded already, from the same sources: {cells}."
    if report.action == "updated":
        changed = f"{report.parts_changed:,} parts changed"
        return f"Updated the terrain of '{report.name}' {took}: {changed}."
    verb = "Loaded" if report.action == "created" else "Replaced"
    return f"{verb} '{report.name}' {took}: {cells}."
