"""Options that several commands share."""

from typing import Annotated

import typer

MapName = Annotated[str, typer.Argument(metavar="MAP", help="The map's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for a program to read.")]
Database = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="HEXDB_URL",
        metavar="URL",
        help="The database, as postgresql://user@host/name. By default, the embedded server.",
        show_default=False,
    ),
]
Storage = Annotated[
    str | None,
    typer.Option(
        metavar="tables|packed",
        help="A row for each part, or arrays that take a twentieth of the room.",
    ),
]
