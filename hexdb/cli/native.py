"""`hexdb native …`: the C kernels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.console import open_database, say
from hexdb.cli.options import Database

if TYPE_CHECKING:
    from hexdb.db.connection import Link

app = typer.Typer(help="Manage hexdb_native, the optional C kernels.", no_args_is_help=True)


@app.command()
def install(
    database: Database = None,
    pg_config: Annotated[
        Path | None,
        typer.Option(help="Only put the files into this PostgreSQL, and connect to no database."),
    ] = None,
) -> None:
    """Build the kernels and enable them. Run it on the server's machine, as its superuser."""
    from hexdb.db import compiler, native

    if pg_config:
        target = compiler.Installation.from_program(pg_config)
        compiler.install_files(target)
        say(f"Installed {target.library}. In each database, run 'hexdb native install'.")
        return
    with open_database(database, writing=True) as db:
        native.install(db.link)
        _describe(db.link)


@app.command()
def disable(database: Database = None) -> None:
    """Go back to PL/pgSQL in one database. No data is lost."""
    from hexdb.db import native

    with open_database(database, writing=True) as db:
        native.disable(db.link)
        _describe(db.link)


@app.command()
def status(database: Database = None) -> None:
    """Say which kernels a database runs."""
    with open_database(database) as db:
        _describe(db.link)


def _describe(link: "Link") -> None:
    from hexdb.db import native

    typer.echo(f"Kernels: {native.describe(link)}")
