"""How commands speak: results on standard output, and all else on standard error."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from hexdb.api import Database


def say(message: str) -> None:
    """Tell the user something that is no part of the result."""
    typer.echo(message, err=True)


def open_database(url: str | None, *, writing: bool = False) -> "Database":
    """Connect. A command that is going to write says where."""
    from hexdb.api import connect

    database = connect(url)
    if writing:
        say(f"Writing to {database.link.label if url else _embedded_server()}")
    return database


def _embedded_server() -> str:
    from hexdb.db.server import EmbeddedServer

    return f"the embedded server in {EmbeddedServer().home}"
