"""The values of many parts at once, as arrays."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from hexdb.db.queries.base import MapBase
from hexdb.errors import NotFoundError
from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.ids import Kind
from hexdb.storage import reading
from hexdb.storage.columns import terrain_columns

CELL_COLUMNS = (*(column.name for column in terrain_columns("cell")), "area_m2")
BEFORE_ALL_SLICES = datetime(1, 1, 2, tzinfo=UTC)
"""A time at which a layer has its timeless values."""


class Field(NamedTuple):
    """Something to color a map by: a layer, or a column of its cells."""

    name: str
    kind: Kind
    classes: list[str] | None
    """The text that the values 1, 2, 3 … stand for."""
    is_categorical: bool
    unit: str | None = None

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def fields(stored: MapBase) -> dict[str, Field]:
    query = (
        "SELECT name, kind, classes, classes IS NOT NULL OR options ->> 'stat' = 'mode' IS TRUE,"
        " value_unit FROM hexdb.layers WHERE map = %s ORDER BY name"
    )
    with stored.link.transaction() as connection:
        layers = [Field(*row) for row in connection.exec_driver_sql(query, (stored.name,))]
    columns = [Field(name, "cell", None, False) for name in CELL_COLUMNS]
    return {field.name: field for field in layers + columns}


def field(stored: MapBase, name: str) -> Field:
    known = fields(stored)
    if name not in known:
        raise NotFoundError(
            f"The map {stored.name} has no layer {name!r}.", f"Use one of: {', '.join(known)}."
        )
    return known[name]


def read(
    stored: MapBase, kind: Kind, columns: Sequence[str], ids: Ints, as_of: datetime | None = None
) -> tuple[Bools, Floats]:
    """Which of these parts are stored, and their values by column, with NaN for NULL.

    The IDs may have any shape, repeat, and be 0. The names must be those of `fields`.
    """
    with stored.link.transaction() as connection:
        return reading.values(connection, stored.name, kind, columns, ids, as_of)


def border_cells(stored: MapBase) -> Ints:
    """The rim of a bounded map. A whole globe has none."""
    with stored.link.transaction() as connection:
        return reading.border_cells(connection, stored.name)
