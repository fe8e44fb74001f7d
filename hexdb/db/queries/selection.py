"""Listing and deleting what users have laid over a map: rows of `marks` or of `roads`."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from hexdb.db.queries.arguments import Ids, Names, as_ids, as_names
from hexdb.db.queries.base import MapBase
from hexdb.db.results import MarkRow, RoadRow
from hexdb.errors import InputError

Row = TypeVar("Row", MarkRow, RoadRow)


class Selection:
    """A map's rows that match every filter which is not None. Filters go by their columns."""

    def __init__(
        self,
        stored: MapBase,
        table: Literal["marks", "roads"],
        ids: Mapping[str, Ids | None],
        names: Mapping[str, Names],
    ) -> None:
        self._stored, self._table, self._columns = stored, table, [*ids, *names]
        self._given: dict[str, Any] = {
            **{column: as_ids(value) for column, value in ids.items() if value is not None},
            **{column: as_names(value) for column, value in names.items() if value is not None},
        }
        tests = ["map = %s", *(f"{column} = ANY (%s)" for column in self._given)]
        self._source = f"FROM hexdb.{table} WHERE {' AND '.join(tests)}"
        self._values = stored.name, *self._given.values()

    def rows(self, row_type: type[Row]) -> list[Row]:
        """Oldest first."""
        query = f"SELECT {', '.join(row_type._fields)} {self._source} ORDER BY id"
        return list(map(row_type._make, self._stored._fetch(query, self._values)[1]))

    def delete(self, everything: bool) -> int:
        if not self._given and not everything:
            raise InputError(
                f"That would remove every {self._table[:-1]} of the map.",
                f"Choose them by {', '.join(self._columns[:-1])} or {self._columns[-1]}; "
                "or give --all (everything=True in Python).",
            )
        with self._stored.link.transaction() as connection:
            connection.exec_driver_sql("SELECT hexdb._lock_map(%s, 'mark')", (self._stored.name,))
            return connection.exec_driver_sql(f"DELETE {self._source}", self._values).rowcount
