"""`hexdb server …` and `hexdb psql`."""

import os
import shutil
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.options import Database

if TYPE_CHECKING:
    from hexdb.db.server import EmbeddedServer

app = typer.Typer(help="Manage the embedded PostgreSQL server.", no_args_is_help=True)


@app.command()
def start(
    port: Annotated[
        int | None,
        typer.Option(help="Also listen on this loopback port, with a password, for GIS clients."),
    ] = None,
) -> None:
    """Start the server. Other commands do so by themselves."""
    server = _server()
    server.start(port)
    _describe(server)


@app.command()
def stop() -> None:
    """Stop the server. Its data stays."""
    server = _server()
    server.stop()
    _describe(server)


@app.command()
def status() -> None:
    """Say whether the server runs, and where. Exits with 3 if it does not, as pg_ctl does."""
    server = _server()
    _describe(server)
    if not server.status().running:
        raise typer.Exit(3)


@app.command()
def url() -> None:
    """Print the server's URL, starting it if need be: with the password, if a port is open."""
    server = _server()
    private_url = server.ensure()
    typer.echo(server.loopback_url or private_url)


@app.command()
def upgrade() -> None:
    """Copy the server's data to the current major version of PostgreSQL."""
    server = _server()
    if old_data := server.upgrade():
        typer.echo(f"Upgraded. The old data is kept in {old_data}; delete it when you are content.")
        typer.echo("Run 'hexdb init' to build the C kernels for the new version.")
    else:
        typer.echo("There is nothing to upgrade.")
    _describe(server)


def psql(context: typer.Context, database: Database = None) -> None:
    """Open psql on the database. Other arguments go to psql."""
    if database:
        program = shutil.which("psql") or str(_server().bin("psql"))
    else:
        server = _server()
        database, program = server.ensure(), str(server.bin("psql"))
    conninfo, password = _without_password(database)
    # Any user can read a process's arguments, but not its environment.
    environment = os.environ | ({"PGPASSWORD": password} if password else {})
    os.execve(program, [program, "--dbname", conninfo, *context.args], environment)


def _without_password(database: str) -> tuple[str, str]:
    from psycopg.conninfo import make_conninfo

    from hexdb.db import urls

    parts = urls.parse(database)
    password = parts.pop("password", "")
    return make_conninfo("", **parts), password


def _server() -> "EmbeddedServer":
    from hexdb.db.server import EmbeddedServer

    return EmbeddedServer()


def _describe(server: "EmbeddedServer") -> None:
    state = server.status()
    if state.major is None:
        typer.echo(f"There is no server in {server.home} yet; 'hexdb server start' makes one.")
    elif state.running:
        typer.echo(f"PostgreSQL {state.major} is running in {server.home} (process {state.pid}).")
    else:
        typer.echo(f"PostgreSQL {state.major} is stopped; its data is in {server.home}.")
    if state.port:
        typer.echo(
            f"It listens on loopback port {state.port}; 'hexdb server url' prints the login."
        )
