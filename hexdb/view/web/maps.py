"""Opening a map for one request."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import shapely

from hexdb.db.connection import Link
from hexdb.db.messages import CHECK_THE_SERVER, collecting_warnings
from hexdb.db.queries.layers import LayerQueries
from hexdb.db.queries.marks import MarkQueries
from hexdb.db.queries.profiles import ProfileQueries
from hexdb.db.queries.roads import RoadQueries
from hexdb.errors import DatabaseError, NotFoundError
from hexdb.grid import Grid, sphere
from hexdb.grid.arrays import Bools, Ints, Vectors
from hexdb.storage import reading
from hexdb.view import values

Place = tuple[float, float]
Lines = list[list[list[float]]]

SAMPLED_CELLS = 50_000
QUERY_CANCELED = "57014"


class DatabaseDownError(DatabaseError):
    code = "database_down"


class MapGoneError(NotFoundError):
    code = "map_gone"


class OpenMap(LayerQueries, MarkQueries, ProfileQueries, RoadQueries):
    """A map whose queries all run in one transaction."""

    warnings: list[str]
    """What the database has warned of so far."""

    @property
    def record(self) -> Any:
        """Its row of `hexdb.maps`."""
        return self._record

    @property
    def unit_m(self) -> float:
        """The length of one unit of the grid's points."""
        return self.grid.radius_m or self.record.meters_per_unit

    def query(self, statement: str, **parameters: object) -> list[Any]:
        """The rows of a statement, in which `%(map)s` is this map's name."""
        with self.link.transaction() as connection:
            return list(connection.exec_driver_sql(statement, {"map": self.name, **parameters}))

    def run(self, statement: str) -> list[Any]:
        """The rows of a statement that has no parameters."""
        return self.query(statement.replace("%", "%%"))

    def holds(self, cells: Ints) -> Bools:
        return values.read(self, "cell", [], cells)[0]

    def sample(self, *columns: str) -> list[Any]:
        """Rows from cells all over the map, the same each time, without reading them all."""
        share = SAMPLED_CELLS / self.record.cell_count
        with self.link.transaction() as connection:
            return reading.sample_cells(connection, self.name, columns, share)


class Maps:
    """The maps of a database. Nothing about them is kept, so a request sees the latest load."""

    def __init__(self, link: Link, timeout_s: float) -> None:
        self._link = link
        self._timeout_s = timeout_s

    def names(self) -> list[str]:
        with self._transaction(writing=False) as link, link.transaction() as connection:
            return sorted(connection.exec_driver_sql("SELECT name FROM hexdb.maps").scalars())

    @contextmanager
    def open(self, name: str, *, writing: bool = False) -> Iterator[OpenMap]:
        with collecting_warnings() as warnings, self._transaction(writing=writing) as link:
            try:
                stored = OpenMap(link, name)
            except NotFoundError as error:
                hint = f"{error.hint} If it was dropped, load it again."
                raise MapGoneError(error.message, hint) from error
            stored.warnings = warnings
            yield stored

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Link]:
        try:
            postgis = self._link.postgis
            with self._link.transaction() as connection:
                connection.exec_driver_sql(
                    "SELECT set_config('transaction_read_only', %s, true),"
                    " set_config('statement_timeout', %s, true), set_config('search_path',"
                    " concat_ws(', ', nullif(current_setting('search_path'), ''), %s::text), true)",
                    (str(not writing), str(max(1, round(1000 * self._timeout_s))), postgis.schema),
                )
                link = Link(connection)
                link.postgis = postgis
                yield link
        except DatabaseError as error:
            if getattr(error.__cause__, "sqlstate", None) == QUERY_CANCELED:
                raise DatabaseError(
                    f"The database did not answer within {self._timeout_s:g} s.",
                    "Ask for less, or start 'hexdb serve' with a longer --timeout.",
                ) from error
            if error.hint == CHECK_THE_SERVER:
                hint = "Start the database again: for the embedded one, run 'hexdb server start'."
                raise DatabaseDownError(error.message, hint) from error
            raise


def page_points(grid: Grid, points: Vectors) -> Vectors:
    """Points as the page has them: it takes latitudes as they are, and knows no ellipsoid."""
    if grid.is_plane:
        return points
    return sphere.to_vectors(*grid.surface.coordinates(points), authalic=False)


def lines(grid: Grid, geometries: Any, step: float = 1) -> Lines:
    """Lines as lists of coordinates. A globe's are `step` degrees apart, to be joined straight."""
    dense = geometries if grid.is_plane else shapely.segmentize(geometries, step)
    return [shapely.get_coordinates(part).tolist() for part in shapely.get_parts(dense)]
