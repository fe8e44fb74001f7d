"""Options that several commands share."""

from typing import Annotated

import typer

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
