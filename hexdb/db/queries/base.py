"""A map in the database, and how Python calls the SQL functions on it."""

from collections import namedtuple
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import shapely
from sqlalchemy import Connection

from hexdb.db.connection import Link
from hexdb.storage.maps import grid_of

if TYPE_CHECKING:
    from hexdb.grid import Grid


class MapBase:
    """The base of each topic's queries. Making one checks that the map exists."""

    def __init__(self, link: Link, name: str) -> None:
        self.link = link
        self.name = name
        (self._record,) = self._rows("_map")
        self.srid: int = self._record.srid

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} in {self.link.label}>"

    def __reduce__(self) -> tuple[type[Self], tuple[Link, str]]:
        return type(self), (self.link, self.name)

    @cached_property
    def grid(self) -> "Grid":
        """The map's geometry, as of when it was opened. It answers without the database."""
        return grid_of(self._record)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        """A transaction that has its turn to change the map's layers, and may take long."""
        with self.link.long_transaction() as connection:
            connection.exec_driver_sql("SELECT hexdb._lock_map(%s)", (self.name,))
            yield connection

    def _as_now(self) -> Self:
        """The map may have been replaced, by another grid, since it was opened."""
        now = type(self)(self.link, self.name)
        return self if now._record.build == self._record.build else now

    def _rows(self, function: str, /, *args: object, **named: object) -> list[Any]:
        """Call `hexdb.<function>(map, *args, name => value)`, and return named tuples."""
        names, rows = self._call(function, args, named)
        return list(map(_row_type(names)._make, rows))

    def _column(self, function: str, /, *args: object, **named: object) -> list[Any]:
        """The first value of each row."""
        return [row[0] for row in self._call(function, args, named)[1]]

    def _value(self, function: str, /, *args: object, **named: object) -> Any:
        """The first value of the first row, or None if there is no row."""
        return next(iter(self._column(function, *args, **named)), None)

    def _change(self, function: str, /, *args: object, **named: object) -> list[Any]:
        """As `_column`, for a function that writes and may take long."""
        return [row[0] for row in self._call(function, args, named, is_long=True)[1]]

    def _call(
        self,
        function: str,
        args: tuple[object, ...],
        named: dict[str, object],
        *,
        is_long: bool = False,
    ) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
        call, values = self._invocation(function, args, named)
        return self._fetch(f"SELECT * FROM {call}", values, is_long=is_long)

    def _invocation(
        self, function: str, args: tuple[object, ...], named: dict[str, object]
    ) -> tuple[str, tuple[Any, ...]]:
        """A call's SQL, and the values of its placeholders."""
        prefixes = [""] * len(args) + [f'"{name}" => ' for name in named]
        slots, values = ["%s::text"], [self.name]
        for prefix, argument in zip(prefixes, (*args, *named.values()), strict=True):
            cast, value = self._adapt(argument)
            slots.append(f"{prefix}%s{cast}")
            values.append(value)
        return f"hexdb.{function}({', '.join(slots)})", tuple(values)

    def _fetch(
        self, statement: str, values: tuple[Any, ...], *, is_long: bool = False
    ) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
        """The names of a query's columns, and its rows, with geometry as Shapely's."""
        geometry_oid = self.link.postgis.geometry_oid
        with self.link.long_transaction() if is_long else self.link.transaction() as connection:
            result = connection.exec_driver_sql(statement, values)
            types = [column[1] for column in result.cursor.description or ()]
            names, rows = tuple(result.keys()), [tuple(row) for row in result]
        if rows and geometry_oid in types:
            columns = [
                shapely.from_wkb(column) if oid == geometry_oid else column
                for oid, column in zip(types, zip(*rows, strict=True), strict=True)
            ]
            rows = list(zip(*columns, strict=True))
        return names, rows

    def _adapt(self, value: object) -> tuple[str, Any]:
        """The cast that an argument needs, and the value as the driver takes it."""
        if isinstance(value, shapely.Geometry):
            cast = f"::{self.link.postgis.schema.replace('%', '%%')}.geometry"
            return cast, shapely.to_wkb(value, hex=True, include_srid=True)
        if isinstance(value, np.ndarray | np.generic):
            return "", value.tolist()
        if isinstance(value, Iterable) and not isinstance(value, str | bytes):
            return "", [item.item() if isinstance(item, np.generic) else item for item in value]
        return "", value


@cache
def _row_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Row", names, rename=True)
