"""`hexdb zonal-stats`."""

import csv
import json
import re
import sys
from typing import Annotated, Any

import typer

from hexdb.cli.console import open_database
from hexdb.cli.options import AsJson, Crs, Database, Encoding, MapName, TableName

# A CSV file's columns are all text, and these a spreadsheet shows as they are.
_PLAIN_NUMBER = re.compile(r"(?=.{1,11}$)-?(0|[1-9]\d*)(\.\d*[1-9])?")


def _needs_guard(item: object) -> bool:
    return isinstance(item, str) and not _PLAIN_NUMBER.fullmatch(item)


def zonal_stats(
    map_name: MapName,
    zones: Annotated[
        str, typer.Argument(metavar="ZONES", help="A file of polygons, or an SQL query.")
    ],
    field: Annotated[
        str, typer.Argument(metavar="FIELD", help="A layer, or a column such as elevation_m.")
    ],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A column of the zones; repeat it. By default, all."),
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="The slice in force then, not the latest.")
    ] = None,
    crs: Crs = None,
    variable: TableName = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Print each zone's area, and a field's sum, mean, min, max and majority in it, as CSV."""
    from hexdb.view.export.text import as_text
    from hexdb.view.zones import zonal_columns

    with open_database(database) as db:
        _, columns = zonal_columns(
            db.map(map_name),
            zones,
            field,
            as_of=as_of,
            keep=keep or None,
            crs=crs,
            variable=variable,
            encoding=encoding,
        )
    rows = [
        [None if item != item else item for item in row]  # NaN and NaT
        for row in zip(*(column.tolist() for column in columns.values()), strict=True)
    ]
    if as_json:
        typer.echo(json.dumps([dict(zip(columns, row, strict=True)) for row in rows], default=str))
    else:
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [as_text(item) if _needs_guard(item) else item for item in row]
            for row in (list[Any](columns), *rows)
        )
