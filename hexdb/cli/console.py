"""How commands speak: results on standard output, and all else on standard error."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from hexdb.api import Database


def say(message: str) -> None:
    """Tell the user something that is no part of the result."""
    typer.echo(message, err=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def print_features(rows: Iterable[Any]) -> None:
    features = [row.__geo_interface__ for row in rows]
    typer.echo(json.dumps({"type": "FeatureCollection", "features": features}))


def printable(text: str) -> str:
    """Users' text may hold line breaks, or a terminal's control codes."""
    return text if text.isprintable() else repr(text)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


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
