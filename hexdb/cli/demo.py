"""`hexdb demo`: a tour in SQL. What it prints is what it runs."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from hexdb.cli.console import open_database, say
from hexdb.cli.options import Database
from hexdb.errors import ConflictError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from hexdb.db.results import Route

FREQUENCY = 128


class Scene(NamedTuple):
    title: str
    sql: str
    route: str | None = None
    """Its name in the picture, if the query gives a route."""


VOYAGE = """
    SELECT status, length_m, snap_m, geom
    FROM hexdb.route('{map}', ST_Point(-73.8, 40.4, 4326), ST_Point(-122.7, 37.7, 4326),
                     profile => 'ship', smooth => true)"""

SCENES = [
    Scene(
        "Which cell is Zurich in?",
        """
        SELECT id, sides, area_m2, elevation_m, land_fraction
        FROM hexdb.cells WHERE map = '{map}' AND id = hexdb.cell_at('{map}', 8.54, 47.37)""",
    ),
    Scene(
        "What is next to it?",
        "SELECT * FROM hexdb.neighbors('{map}', hexdb.cell_at('{map}', 8.54, 47.37))",
    ),
    Scene(
        "Twelve cells are pentagons, with 5/6 of the area. One lies off Sweden:",
        """
        SELECT id, sides, area_m2, ST_AsLatLonText(center, 'D.D°C') AS center
        FROM hexdb.cells WHERE map = '{map}' AND id = hexdb.cell_at('{map}', 11.2, 58.4)""",
    ),
    Scene(
        "A ship from New York to San Francisco takes the Northwest Passage:",
        VOYAGE,
        "By the Northwest Passage",
    ),
    Scene(
        "Ice closes the Arctic, as a wall along 66°N:",
        """
        SELECT count(*) AS edges
        FROM hexdb.add_wall('{map}', 'LINESTRING(-180 66, 180 66)', 'ship')""",
    ),
    Scene("Now it must sail round South America:", VOYAGE, "With a wall of ice at 66°N"),
    Scene(
        "Dig a canal, as a door at Panama:",
        """
        SELECT count(*) AS edges
        FROM hexdb.add_door('{map}', 'LINESTRING(-79.9 9.8, -79.5 8.4)', 'ship')""",
    ),
    Scene("The very next query uses it:", VOYAGE, "With a door at Panama"),
    Scene(
        "A walk from Cape Town to Magadan, slowed by slopes:",
        """
        SELECT status, length_m, cost / 86400 AS days, geom
        FROM hexdb.route('{map}', ST_Point(19.5, -33.3, 4326), ST_Point(150.8, 60.2, 4326),
                         profile => 'walk')""",
        "On foot, Cape Town to Magadan",
    ),
]


def demo(
    out: Annotated[Path, typer.Option(help="Where to put the picture.")] = Path("hexdb-demo.png"),
    name: Annotated[str, typer.Option("--map", help="The name of the map to load.")] = "earth",
    database: Database = None,
) -> None:
    """Load the Earth, ask it some questions in SQL, and draw the answers."""
    from hexdb.api import connect
    from hexdb.grid import Grid
    from hexdb.view.plot import plot

    db = open_database(database, writing=True)
    try:
        db.load(name, Grid(FREQUENCY), elevation="etopo5", progress=True)
    except ConflictError as error:
        raise ConflictError(error.message, "Give the demo another name with --map.") from error

    # The wall and the door last only for this transaction, so the map stays as it was.
    with db.link.translating_errors(), db.link.engine.connect() as connection:
        connection.exec_driver_sql(f"SET LOCAL search_path = {db.link.postgis.schema}")
        played = {scene.route: _play(connection, scene, name) for scene in SCENES}
        routes = {label: _route(row) for label, row in played.items() if label}
        plot(connect(connection).map(name), out, routes=routes, view="world", center=(-20, 0))
        connection.rollback()
    say(f"\nDrew {out}. Next, try 'hexdb serve' or 'hexdb psql'.")


def _play(connection: "Connection", scene: Scene, name: str) -> Any:
    from rich.console import Console
    from rich.syntax import Syntax
    from rich.table import Table

    console = Console(highlight=False, markup=False)
    sql = textwrap.dedent(scene.sql).strip().format(map=name) + ";"
    console.print(f"\n{scene.title}", style="bold")
    console.print(
        Syntax(sql, "postgresql", theme="ansi_dark").highlight(sql), soft_wrap=True, end=""
    )
    result = connection.exec_driver_sql(sql)
    table = Table(box=None, header_style="dim")
    columns, rows = list(result.keys()), result.all()
    for column in columns:
        table.add_column(column, justify="right")
    for row in rows:
        table.add_row(*map(_shown, columns, row))
    console.print(table)
    return rows[0]


def _shown(column: str, value: Any) -> str:
    if value is None:
        return "NULL"
    if column == "geom":
        return "(drawn)"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def _route(row: Any) -> "Route":
    import shapely

    from hexdb.db.results import Route

    return Route(row.status, None, row.length_m, None, [], shapely.from_wkb(row.geom))
