"""`hexdb export`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from hexdb.cli.console import open_database
from hexdb.cli.options import AsJson, Database, MapName
from hexdb.errors import InputError


def export(
    map_name: MapName,
    out: Annotated[
        str,
        typer.Argument(metavar="OUT", help="A .parquet, .gpkg, .geojson, .csv, .nc or .tif file."),
    ],
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind", metavar="KIND", help="cell (the default), edge, corner; for .gpkg, all."
        ),
    ] = None,
    layers: Annotated[
        list[str] | None,
        typer.Option(
            "--layer", metavar="NAME", help="A layer to include; repeat it. By default, all."
        ),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(
            "--time", metavar="TIME", help="This slice, not the latest; for .nc, also 'all'."
        ),
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="FILE|W,S,E,N", help="Only the parts that touch this.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="The format, if the suffix does not tell.")
    ] = None,
    no_geometry: Annotated[
        bool, typer.Option("--no-geometry", help="In CSV, give only the centers, and no WKT.")
    ] = False,
    h3: Annotated[
        int | None,
        typer.Option("--h3", metavar="RESOLUTION", help="Write H3's cells, filled by area."),
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="RASTER", help="For .tif: take this raster's pixels.")
    ] = None,
    variable: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --like: one of a cube's variables.")
    ] = None,
    crs: Annotated[
        str | None,
        typer.Option("--crs", metavar="CRS", help="For .tif: its system. By default, the map's."),
    ] = None,
    resolution: Annotated[
        float | None,
        typer.Option(metavar="SIZE", help="For .tif: a pixel's side, in that system's units."),
    ] = None,
    stats: Annotated[
        list[str] | None,
        typer.Option(
            "--stat",
            metavar="[LAYER=]NAME",
            help="For H3 and .tif: mean, min, max, sum, mode or direction. "
            "By default, as the layer was made.",
        ),
    ] = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Write a map's cells, edges or corners, with their layers, to a file."""
    from hexdb.view.export import export

    with open_database(database) as db:
        report = export(
            db.map(map_name),
            out,
            kind=kind,
            layers=layers or None,
            time=time,
            region=region,
            format=format,
            geometry=not no_geometry,
            h3=h3,
            like=like,
            variable=variable,
            crs=crs,
            resolution=resolution,
            stat=_stats(stats or []),
        )
    system = "" if h3 is None else "H3 "
    counts = ", ".join(f"{count:,} {system}{kind}s" for kind, count in report.counts.items())
    counts = counts or f"{report.pixels:,} pixels"
    included = f", with {', '.join(report.layers)}" if report.layers else ""
    typer.echo(json.dumps(asdict(report)) if as_json else f"Wrote {counts} to {out}{included}")


def _stats(given: list[str]) -> str | dict[str, str] | None:
    if len(given) == 1 and "=" not in given[0]:
        return given[0]
    if not all("=" in item for item in given):
        raise InputError("Several --stat must each name a layer.", "Write --stat people=sum.")
    return dict(item.split("=", 1) for item in given) or None
