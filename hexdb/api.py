"""What `hexdb.connect()` and `db.map()` return. The work is done in the folders they join."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Engine

from hexdb.db import install, native
from hexdb.db.check import check_map
from hexdb.db.connection import Link, Target
from hexdb.db.info import describe_map
from hexdb.db.names import check_name
from hexdb.db.queries.grid import GridQueries
from hexdb.db.queries.layers import LayerQueries
from hexdb.db.queries.marks import MarkQueries
from hexdb.db.queries.profiles import ProfileQueries
from hexdb.db.queries.routing import RoutingQueries

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hexdb.db.results import Route
    from hexdb.grid import Grid
    from hexdb.ingest.job import IngestReport
    from hexdb.view.export import ExportReport

Path = str | os.PathLike[str]


class Map(GridQueries, LayerQueries, RoutingQueries, MarkQueries, ProfileQueries):
    """A stored map. Its methods are the SQL functions of the same names."""

    def info(self) -> dict[str, Any]:
        """The map's grid, sources, size, layers and profiles, as `hexdb info` shows them."""
        return describe_map(self.link, self.name)

    def check(self) -> list[str]:
        """Verify what is stored, and name each thing that is wrong. A sound map gives []."""
        return check_map(self.link, self.name)

    def ingest(self, name: str, source: Any, **options: Any) -> "IngestReport":
        """Store a raster, vectors, a table or arrays as a layer. See docs/layers.md."""
        from hexdb.ingest.job import ingest

        return ingest(self, name, source, **options)

    def export(self, path: Path, **options: Any) -> "ExportReport":
        """Write the map to a file, in the format that its suffix names."""
        from hexdb.view.export import export

        return export(self._as_now(), path, **options)

    def export_route(self, routes: "Route | Sequence[Route]", path: Path, **options: Any) -> None:
        """Write a route of this map, or several, to GeoJSON or GPX."""
        from hexdb.view.export import export_route

        export_route(self._as_now(), routes, path, **options)

    def to_geodataframe(self, rows: Any = None, **options: Any) -> Any:
        """The map's parts with their layers, or the `rows` of a query with their geometry."""
        from hexdb.view.export import to_geodataframe

        return to_geodataframe(self._as_now(), rows, **options)

    def plot(self, path: Path | None = None, **options: Any) -> "Figure":
        """Draw the map, and save the picture if a path is given. See docs/plotting.md."""
        from hexdb.view.plot import plot

        return plot(self._as_now(), path, **options)


class Database:
    """A database that holds maps, or is to."""

    def __init__(self, link: Link) -> None:
        self.link = link

    def __repr__(self) -> str:
        return f"<Database {self.link.label}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def engine(self) -> Engine:
        """An SQLAlchemy engine for the same database."""
        return self.link.engine

    def init(self) -> None:
        """Install hexdb's tables and functions, or upgrade them."""
        with self.link.transaction() as connection:
            install.install(Link(connection))
            native.refresh(Link(connection))

    def maps(self) -> list[str]:
        """The names of the stored maps."""
        if not install.is_installed(self.link):
            return []
        with self.link.transaction() as connection:
            return sorted(connection.exec_driver_sql("SELECT name FROM hexdb.maps").scalars())

    def map(self, name: str) -> Map:
        """A map that was loaded before."""
        install.require(self.link)
        return Map(self.link, name)

    def load(
        self, name: str, grid: "Grid | Mapping[str, Any] | None" = None, **options: Any
    ) -> Map:
        """Store a grid with its terrain as a map, installing hexdb first if need be.

        The options are `elevation`, `water`, `sea_level`, `crs`, `z_scale`, `variable`, `region`,
        `replace`, `workers`, `scheduler`, `max_cells` and `progress`: see docs/loading.md.
        A load commits on connections of its own, whatever this database was opened with.
        """
        from hexdb.load import load_map

        check_name("map", name)
        committing = Link(self.engine) if self.link.is_borrowed else self.link
        if not install.is_installed(committing):
            Database(committing).init()
        load_map(committing, name, grid, **options)
        return Map(self.link, name)

    def drop(self, name: str, *, missing_ok: bool = False) -> None:
        """Delete a map with its layers, marks and profiles. Like a load, this commits."""
        from hexdb.load import drop_map

        if missing_ok and name not in self.maps():
            return
        install.require(self.link)
        drop_map(self.link, name, missing_ok=missing_ok)

    def close(self) -> None:
        """Close the connections that hexdb opened."""
        self.link.close()


def connect(target: Target = None) -> Database:
    """Open a database: a URL, or an SQLAlchemy Engine, Connection or Session.

    With none, it is $HEXDB_URL, or else the embedded server. Through a Connection or a Session,
    queries see the caller's uncommitted changes, and never commit them.
    """
    return Database(Link(target))
