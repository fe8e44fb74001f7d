"""`hexdb export`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from hexdb.cli.console import open_database
from hexdb.cli.options import AsJson, Database, MapName


def export(
    map_name: MapName,
    out: Annotated[
        str, typer.Argument(metavar="OUT", help="A .parquet, .gpkg, .geojson, .csv or .nc file.")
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
        )
    counts = ", ".join(f"{count:,} {kind}s" for kind, count in report.counts.items())
    included = f", with {', '.join(report.layers)}" if report.layers else ""
    typer.echo(json.dumps(asdict(report)) if as_json else f"Wrote {counts} to {out}{included}")
