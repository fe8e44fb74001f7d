"""Options that several commands share."""

from typing import Annotated, Any

import typer


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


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
Crs = Annotated[
    str | None, typer.Option("--crs", metavar="CRS", help="For a file that declares none.")
]
Encoding = Annotated[str | None, option("NAME", "The text's encoding, such as cp1251.")]
TableName = Annotated[str | None, option("NAME", "One of the file's several tables.")]
Storage = Annotated[
    str | None,
    typer.Option(
        metavar="tables|packed",
        help="A row for each part, or arrays that take a twentieth of the room.",
    ),
]
