"""`hexdb serve`."""

import contextlib
import threading
from typing import Annotated

import typer

from hexdb.cli.console import open_database, say
from hexdb.cli.options import Database
from hexdb.errors import NotFoundError


def serve(
    map_name: Annotated[
        str | None, typer.Argument(metavar="[MAP]", help="The map to open on.", show_default=False)
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes any that is free.")
    ] = 8000,
    edit: Annotated[
        bool, typer.Option("--edit", help="Let the page add walls, doors and roads.")
    ] = False,
    timeout_s: Annotated[
        float,
        typer.Option("--timeout", min=0.001, max=86_400, help="Seconds that a query may take."),
    ] = 30,
    browse: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    database: Database = None,
) -> None:
    """Show the maps in a browser: a globe with layers, routes and isochrones."""
    import webbrowser

    from hexdb.view import web

    with web.listen(port) as listener, open_database(database, writing=edit) as db:
        if not (names := db.maps()):
            raise NotFoundError(
                f"The database {db.link.label} has no map to show.",
                "Make one with 'hexdb demo' or 'hexdb load'.",
            )
        db.map(map_name or names[0])  # an unknown map or an old schema fails here, not on the page
        address = "http://{}:{}/".format(*listener.getsockname())
        address += f"#map={map_name}" if map_name else ""
        typer.echo(address)
        say(f"{'Editing is on' if edit else 'Read-only'}. Press Ctrl+C to stop.")
        if browse:  # some browsers hold up their caller until they quit
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            web.run(web.create_app(db.link, edit=edit, timeout_s=timeout_s), listener)
