"""`hexdb copy`."""

import json
from dataclasses import asdict
from typing import Annotated, Any, cast

import typer

from hexdb.cli import grids
from hexdb.cli.console import open_database
from hexdb.cli.options import AsJson, Database, Storage


def copy(
    source: Annotated[str, typer.Argument(metavar="MAP", help="The map to copy.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new map's name.")],
    region: grids.Region = None,
    storage: Storage = None,
    max_cells: Annotated[
        int | None, typer.Option(help="Refuse a larger copy. By default, 200 million.")
    ] = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Make a new map of a map or a region of it, with its layers, profiles, marks and roads."""
    from hexdb.load.copy import copy_map
    from hexdb.storage.summary import MAX_CELLS

    link = open_database(database, writing=True).map(source).link
    report = copy_map(
        link,
        source,
        name,
        region=grids.read_board(region),
        storage=cast(Any, storage),
        max_cells=MAX_CELLS if max_cells is None else max_cells,
    )
    typer.echo(
        json.dumps(asdict(report) | {"database": link.label})
        if as_json
        else f"Copied '{source}' to '{name}' in {report.seconds:.1f} s: {report.cells:,} cells."
    )
