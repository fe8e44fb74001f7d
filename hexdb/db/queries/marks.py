"""Adding, listing and removing marks: walls, doors, blocked cells, and kinds of your own."""

from typing import Any

from shapely.geometry.base import BaseGeometry

from hexdb.db.queries.arguments import Ids, Names, Shape, as_geometry, as_ids, as_names
from hexdb.db.queries.base import MapBase
from hexdb.db.results import MarkRow
from hexdb.errors import InputError


class MarkQueries(MapBase):
    """A new mark holds for one `profile` or all, in one `scenario` or always.

    The methods that add marks return their IDs.
    """

    def add_wall(
        self,
        geom: Shape,
        *,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
    ) -> list[int]:
        """Close the chain of edges along a line, or around a polygon."""
        shape = as_geometry(geom)
        return self._column("add_wall", shape, profile=profile, scenario=scenario, label=label)

    def add_door(
        self,
        geom: Shape,
        *,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
    ) -> list[int]:
        """Open a way along a line, whatever the terrain: a canal, a bridge, a tunnel."""
        shape = as_geometry(geom)
        return self._column("add_door", shape, profile=profile, scenario=scenario, label=label)

    def block(
        self,
        cells: Ids | BaseGeometry | str,
        *,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
    ) -> list[int]:
        """Close cells: those with these IDs, or those that a shape touches."""
        where = as_geometry(cells) if isinstance(cells, BaseGeometry | str) else as_ids(cells)
        function = "block_area" if isinstance(where, BaseGeometry) else "block"
        return self._column(function, where, profile=profile, scenario=scenario, label=label)

    def block_border(
        self, *, profile: str | None = None, scenario: str | None = None, label: str | None = None
    ) -> list[int]:
        """Close the cells on the rim of a board or a region."""
        return self._column("block_border", profile=profile, scenario=scenario, label=label)

    def add_marks(
        self,
        parts: Ids,
        kind: str,
        *,
        value: float | None = None,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
    ) -> list[int]:
        """Mark parts by their IDs, with a kind that routing reads or with one of your own."""
        scope = {"profile": profile, "scenario": scenario, "label": label}
        return self._column("add_marks", as_ids(parts), kind, value=value, **scope)

    def marks(
        self,
        *,
        ids: Ids | None = None,
        parts: Ids | None = None,
        kind: Names = None,
        profile: Names = None,
        scenario: Names = None,
        label: Names = None,
    ) -> list[MarkRow]:
        """The marks that match every filter given, oldest first."""
        condition, values = self._matching(ids, parts, kind, profile, scenario, label)
        query = f"SELECT {', '.join(MarkRow._fields)} FROM hexdb.marks WHERE {condition}"
        with self.link.transaction() as connection:
            rows = connection.exec_driver_sql(f"{query} ORDER BY id", values)
            return [MarkRow._make(row) for row in rows]

    def remove_marks(
        self,
        ids: Ids | None = None,
        *,
        parts: Ids | None = None,
        kind: Names = None,
        profile: Names = None,
        scenario: Names = None,
        label: Names = None,
        everything: bool = False,
    ) -> int:
        """Delete the marks that match every filter given, and return how many they were."""
        filters = ids, parts, kind, profile, scenario, label
        if not everything and all(value is None for value in filters):
            raise InputError(
                "That would remove every mark of the map.",
                "Give IDs, parts, a kind, a profile, a scenario or a label; or everything=True.",
            )
        condition, values = self._matching(*filters)
        with self.link.transaction() as connection:
            statement = f"DELETE FROM hexdb.marks WHERE {condition}"
            return connection.exec_driver_sql(statement, values).rowcount

    def _matching(
        self, ids: Ids | None, parts: Ids | None, *names: Names
    ) -> tuple[str, tuple[Any, ...]]:
        columns = "id", "part", "kind", "profile", "scenario", "label"
        numbers = [None if value is None else as_ids(value) for value in (ids, parts)]
        wanted = dict(zip(columns, [*numbers, *map(as_names, names)], strict=True))
        given = {column: values for column, values in wanted.items() if values is not None}
        tests = ["map = %s", *(f"{column} = ANY (%s)" for column in given)]
        return " AND ".join(tests), (self.name, *given.values())
