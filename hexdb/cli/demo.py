"""`hexdb demo`: a tour in SQL. What it prints is what it runs."""

import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from hexdb.cli.console import open_database, say
from hexdb.cli.options import Database
from hexdb.errors import ConflictError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    import hexdb
    from hexdb.db.results import Route

FREQUENCY = 128
WATER = "shoreline"


class Scene(NamedTuple):
    title: str
    sql: str
    route: str | None = None
    """Its name in the picture, if the query gives a route."""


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
        "Give merchant ships the world's canals, straits and rivers, and close the Arctic:",
        "SELECT count(*) AS seaways FROM hexdb.add_seaways('{map}')",
    ),
    Scene(
        "From Rotterdam to Singapore:",
        """
        SELECT status, length_m, roads, geom
        FROM hexdb.travel('{map}', ST_Point(3.9, 52.05), ST_Point(103.9, 1.2), 'merchant')""",
        "Rotterdam to Singapore",
    ),
    Scene(
        "With the Suez Canal closed, the ship goes round the Cape:",
        """
        SELECT status, length_m, roads, geom
        FROM hexdb.travel('{map}', ST_Point(3.9, 52.05), ST_Point(103.9, 1.2), 'merchant',
                          scenarios => ARRAY['no_suez'])""",
        "The same, with no_suez",
    ),
    Scene(
        "Ports may lie far inland. From Chicago to Manaus:",
        """
        SELECT status, length_m, roads, geom
        FROM hexdb.travel('{map}', ST_Point(-87.6, 41.9), ST_Point(-60, -3.15), 'merchant')""",
        "Chicago to Manaus",
    ),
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
    from hexdb.view.plot import plot

    db = open_database(database, writing=True)
    _upgrade(db, name, is_embedded=not database)
    earth = _load(db, name)
    with db.link.long_transaction() as connection:
        connection.exec_driver_sql(f"SET LOCAL search_path = {db.link.postgis.schema}")
        played = {scene.route: _play(connection, scene, name) for scene in SCENES}
    routes = {label: _route(row) for label, row in played.items() if label}
    plot(earth, out, routes=routes, view="world", center=(20, 0), roads=False, marks=False)
    say(f"\nDrew {out}. Next, try 'hexdb serve' or 'hexdb psql'.")


def _upgrade(db: "hexdb.Database", name: str, *, is_embedded: bool) -> None:
    """Bring an earlier demo's schema up to date, unless a server of the user's has other maps."""
    from hexdb.db import install

    if install.installed_release(db.link) in (None, install.this_release()):
        return
    with db.link.transaction() as connection:
        others = set(connection.exec_driver_sql("SELECT name FROM hexdb.maps").scalars()) - {name}
    if is_embedded or not others:
        say("Upgrading hexdb's schema.")
        db.init()


def _load(db: "hexdb.Database", name: str) -> "hexdb.Map":
    """The only map that it replaces is an earlier demo's, which lacks the shoreline."""
    from hexdb.grid import Grid

    load = partial(db.load, name, Grid(FREQUENCY), elevation="etopo5")
    try:
        return load(water=WATER)
    except ConflictError:
        try:
            load()  # This changes nothing, and is refused unless the map is that one.
        except ConflictError as error:
            raise ConflictError(error.message, "Give the demo another name with --map.") from error
    say(f"Giving '{name}' the shoreline. Its layers, marks and profiles stay.")
    return load(water=WATER, replace=True)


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
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def _route(row: Any) -> "Route":
    import shapely

    from hexdb.db.results import Route

    return Route(row.status, None, row.length_m, None, [], shapely.from_wkb(row.geom))
