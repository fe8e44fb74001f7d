"""Opening a map for one request, and what the page must know before it draws."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import shapely

from hexdb.db.connection import Link
from hexdb.db.queries.marks import MarkQueries
from hexdb.db.queries.profiles import ProfileQueries
from hexdb.db.queries.routing import RoutingQueries
from hexdb.errors import DatabaseError
from hexdb.grid import Grid, sphere
from hexdb.grid.arrays import Bools, Ints, Vectors
from hexdb.storage import reading
from hexdb.view import values

COST_UNITS = {"distance": "m", "ship": "m", "walk": "s", "steps": "steps"}
SAMPLED_CELLS = 50_000
QUERY_CANCELED = "57014"


class OpenMap(RoutingQueries, MarkQueries, ProfileQueries):
    """A map whose queries all run in one transaction."""

    def query(self, statement: str, **parameters: object) -> list[Any]:
        """The rows of a statement, in which `%(map)s` is this map's name."""
        with self.link.transaction() as connection:
            return list(connection.exec_driver_sql(statement, {"map": self.name, **parameters}))

    def holds(self, cells: Ints) -> Bools:
        return values.read(self, "cell", ["area_m2"], cells)[0]

    def sample(self, *columns: str) -> list[Any]:
        """Rows from cells all over the map, the same each time, without reading them all."""
        share = SAMPLED_CELLS / self._record.cell_count
        with self.link.transaction() as connection:
            return reading.sample_cells(connection, self.name, columns, share)

    def describe(self) -> dict[str, Any]:
        grid, record = self.grid, self._record
        odd, cells = grid.odd_cells(), np.empty(0, np.int64)
        if record.region is not None:
            cells = np.append(values.border_cells(self), [row.id for row in self.sample("id")])
        scenarios = self.query(
            "SELECT DISTINCT scenario FROM hexdb.marks"
            " WHERE map = %(map)s AND scenario IS NOT NULL ORDER BY 1"
        )
        return {
            "name": self.name,
            "shape": grid.shape,
            "frequency": grid.frequency,
            "srid": self.srid,
            "cell_count": record.cell_count,
            "spacing_m": grid.spacing_m,
            "unit_m": grid.radius_m or record.meters_per_unit,
            "area": _area(grid, cells) if len(cells) else None,
            "roots": _roots(grid, cells),
            "layers": [field._asdict() for field in values.fields(self).values()],
            "profiles": [
                {"name": row.name, "unit": COST_UNITS.get(row.name)} for row in self.profiles()
            ],
            "scenarios": [row.scenario for row in scenarios],
            "odd_cells": [
                {
                    "id": cell,
                    "sides": grid.sides(cell),
                    "center": grid.center(cell),
                    "lines": lines(grid, grid.boundary(grid.cell_edges(cell))),
                }
                for cell in odd[self.holds(odd)].tolist()
            ],
        }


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
        with self._transaction(writing=writing) as link:
            yield OpenMap(link, name)

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Link]:
        try:
            with self._link.transaction() as connection:
                connection.exec_driver_sql(
                    ("" if writing else "SET TRANSACTION READ ONLY; ")
                    + f"SET LOCAL statement_timeout = {max(1, round(1000 * self._timeout_s))}"
                )
                link = Link(connection)
                link.postgis = self._link.postgis
                yield link
        except DatabaseError as error:
            if getattr(error.__cause__, "sqlstate", None) != QUERY_CANCELED:
                raise
            raise DatabaseError(
                f"The database did not answer within {self._timeout_s:g} s.",
                "Ask for less, or start 'hexdb serve' with a longer --timeout.",
            ) from error


def page_points(grid: Grid, points: Vectors) -> Vectors:
    """Points as the page has them: it takes latitudes as they are, and knows no ellipsoid."""
    if grid.is_plane:
        return points
    return sphere.to_vectors(*grid.surface.coordinates(points), authalic=False)


def lines(grid: Grid, geometries: Any) -> list[list[list[float]]]:
    """Lines as lists of coordinates, close enough together to be joined straight on a globe."""
    parts = shapely.get_parts(geometries if grid.is_plane else shapely.segmentize(geometries, 1))
    return [shapely.get_coordinates(part).tolist() for part in parts]


def _area(grid: Grid, cells: Ints) -> dict[str, Any]:
    """A circle around the cells. Taken in space, it needs no case for a pole or for ±180°."""
    points = grid.surface.centers(cells)
    middle = (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2
    if not grid.is_plane:
        length = np.linalg.norm(middle)
        middle = middle / length if length > 0.01 else points[:, :1]
    return {
        "center": np.ravel(grid.surface.coordinates(middle)).tolist(),
        "radius_m": float(grid.surface.distance_m(middle, points).max()) + grid.spacing_m,
    }


def _roots(grid: Grid, cells: Ints) -> list[tuple[int, int, int, int]]:
    """The coarsest tiles: the diamonds of a solid, or up to four around a plane's cells."""
    if not grid.is_plane:
        diamonds, _, _, level = grid.lattice.roots()
        return [(diamond, level, 0, 0) for diamond in diamonds.tolist()]
    steps = np.array(grid.lattice.decode(cells)[1:]) // 6
    low, high = steps.min(axis=1) - 1, steps.max(axis=1) + 1
    level = int((high - low).max()).bit_length()
    columns, rows = (range(a >> level, (b >> level) + 1) for a, b in zip(low, high, strict=True))
    return [(0, level, i, j) for i in columns for j in rows]
