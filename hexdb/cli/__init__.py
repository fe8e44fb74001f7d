"""The command line. Commands parse, call and print, and import what is heavy only when run."""

import logging
import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from hexdb import __version__
from hexdb.cli import (
    copy,
    demo,
    export,
    init,
    layers,
    load,
    maps,
    marks,
    native,
    plot,
    profiles,
    roads,
    route,
    seaways,
    serve,
    server,
    travel,
    zones,
)
from hexdb.cli.console import say
from hexdb.cli.places import NEGATIVE_NUMBERS
from hexdb.errors import HexdbError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they can show local variables, and so a password
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True}

app.command(short_help="Load the Earth, ask it some questions and draw it.")(demo.demo)
app.command()(init.init)
app.command()(load.load)
app.command(short_help="Make a new map of a map, or of a region of it.")(copy.copy)
app.command(short_help="Describe the database, a map or a grid.")(maps.info)
app.command(short_help="Verify a stored map against its grid.")(maps.check)
app.command()(maps.drop)
app.command()(layers.ingest)
app.command(short_help="Make a layer of slope or aspect.")(layers.derive)
app.command(short_help="Add the world's ship canals, straits and deep rivers.")(seaways.seaways)
for command, summary in (
    (travel.travel, None),
    (travel.isochrones, "Find the ground within given costs of some places."),
    (travel.cost_surface, "Find the cost from some places to every cell."),
    (travel.corridor, None),
    (travel.travel_matrix, "Print the cost from every source to every target."),
    (route.route, None),
    (route.reach, "Find the cells within given costs of some places."),
):
    app.command(short_help=summary, context_settings=NEGATIVE_NUMBERS)(command)
app.command(short_help="Sum up a layer or the terrain within polygons.")(zones.zonal_stats)
app.command(short_help="Draw a map, with journeys, isochrones, roads and walls.")(plot.plot)
app.command(short_help="Write a map's parts and layers to a file.")(export.export)
app.command(short_help="Show the maps in a browser.")(serve.serve)
app.add_typer(layers.app, name="layers")
app.add_typer(profiles.app, name="profiles")
app.add_typer(marks.app, name="marks")
app.add_typer(roads.app, name="roads")
app.command(context_settings=PASSING_ON | {"help_option_names": ["--help"]})(server.psql)
app.add_typer(native.app, name="native")
app.add_typer(server.app, name="server")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"hexdb {__version__}")
        raise typer.Exit


@app.callback()
def _hexdb(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A hexagonal grid of the real planet in PostGIS. Start with 'hexdb demo'."""


def main() -> None:
    """Run a command. What the user can put right ends in one message, with no traceback."""
    logger = logging.getLogger("hexdb")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    try:
        app(prog_name="hexdb")
    except HexdbError as error:
        _fail(error.message, error.hint)
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except MemoryError:
        _fail("There is not enough memory.", "Try a coarser grid or a smaller region.")


def _fail(message: str, hint: str | None = None) -> NoReturn:
    if os.environ.get("HEXDB_DEBUG"):
        raise
    say(f"Error: {message}\n{hint}" if hint else f"Error: {message}")
    sys.exit(1)
