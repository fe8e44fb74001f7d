"""`hexdb init`."""

from typing import Annotated

import typer

from hexdb.cli.console import open_database
from hexdb.cli.options import Database
from hexdb.errors import InputError


def init(
    sql: Annotated[
        bool, typer.Option("--sql", help="Print the script for a DBA, and connect to nothing.")
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="REVISION", help="With --sql: upgrade a schema of this revision."),
    ] = None,
    database: Database = None,
) -> None:
    """Install hexdb's tables and functions, or upgrade them."""
    from hexdb.db import install

    if sql:
        typer.echo(install.script(since), nl=False)
        return
    if since:
        raise InputError("--since goes with --sql.", "Without both, hexdb finds the revision.")
    with open_database(database, writing=True) as db:
        before, now = install.installed_release(db.link), install.this_release()
        db.init()
    if before is None:
        typer.echo(f"Installed hexdb {now.version}.")
    elif before == now:
        typer.echo(f"hexdb {now.version} is up to date.")
    elif before.version == now.version:
        typer.echo(f"Installed this build of hexdb {now.version} in place of another.")
    else:
        typer.echo(f"Upgraded hexdb from {before.version} to {now.version}.")
