"""What `hexdb.connect()` and `db.map()` return. The work is done in the folders they join."""

from typing import TYPE_CHECKING, Any, Self

from hexdb.db import install
from hexdb.db.link import Link, Target
from hexdb.db.marks import MarkQueries
from hexdb.db.names import check_name
from hexdb.db.routing import RoutingQueries

if TYPE_CHECKING:
    from hexdb.grid import Grid


class Map(RoutingQueries, MarkQueries):
    """A stored map. Its methods are the SQL functions of the same names."""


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

    def init(self) -> None:
        """Install hexdb's tables and functions, or upgrade them."""
        install.install(self.link)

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

    def load(self, name: str, grid: "Grid", **options: Any) -> Map:
        """Store a grid with its terrain as a map, installing hexdb first if need be."""
        from hexdb.load import load_map

        check_name("map", name)
        committing = Link(self.link.engine) if self.link.is_borrowed else self.link
        if not install.is_installed(committing):
            install.install(committing)
        load_map(committing, name, grid, **options)
        return Map(self.link, name)

    def drop(self, name: str, **options: Any) -> None:
        """Delete a map with its layers, marks and profiles."""
        from hexdb.load import drop_map

        install.require(self.link)
        drop_map(self.link, name, **options)

    def close(self) -> None:
        """Close the connections that hexdb opened."""
        self.link.close()


def connect(target: Target = None) -> Database:
    """Open a database: a URL, or an SQLAlchemy Engine, Connection or Session.

    With none, it is $HEXDB_URL, or else the embedded server. Through a Connection or a Session,
    queries see the caller's uncommitted changes, and never commit them.
    """
    return Database(Link(target))
