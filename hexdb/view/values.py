"""The values of many parts at once, from a map's views into arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hexdb.db.queries.base import MapBase
from hexdb.errors import NotFoundError
from hexdb.grid.arrays import Bools, Floats, Ints, distinct
from hexdb.grid.ids import Kind
from hexdb.storage.copy import as_literal

CELL_COLUMNS = ("elevation_m", "elevation_min_m", "elevation_max_m", "land_fraction", "area_m2")
_BATCH = 200_000


class Field(NamedTuple):
    """Something to color a map by: a layer, or a column of its cells."""

    name: str
    kind: Kind
    classes: list[str] | None
    """The text that the values 1, 2, 3 … stand for."""
    is_categorical: bool


def fields(stored: MapBase) -> dict[str, Field]:
    query = (
        "SELECT name, kind, classes, classes IS NOT NULL OR options ->> 'stat' = 'mode' IS TRUE"
        " FROM hexdb.layers WHERE map = %s ORDER BY name"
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


def read(stored: MapBase, kind: Kind, columns: Sequence[str], ids: Ints) -> tuple[Bools, Floats]:
    """Which of these parts are stored, and their values by column, with NaN for NULL.

    The IDs may have any shape, repeat, and be 0. The names must be those of `fields`.
    """
    asked = np.append(0, distinct(ids))
    row = np.dtype([("id", ">i8"), ("values", ">f8", (len(columns),))])
    packed = "".join(f""" || float8send(coalesce("{name}", 'NaN'))""" for name in columns)
    query = (
        f"SELECT string_agg(int8send(id){packed}, '') FROM unnest(%s::bigint[]) asked (id)"
        f' JOIN hexdb_maps."{stored.name}_{kind}s" USING (id)'
    )
    is_stored, values = np.zeros(len(asked), bool), np.full((len(columns), len(asked)), np.nan)
    with stored.link.transaction() as connection:
        for batch in np.array_split(asked, len(asked) // _BATCH + 1):
            literal = as_literal(batch)
            found = np.frombuffer(
                connection.exec_driver_sql(query, (literal,)).scalar() or b"", row
            )
            places = np.searchsorted(asked, found["id"])
            is_stored[places], values[:, places] = True, found["values"].T
    places = np.searchsorted(asked, ids)
    return is_stored[places], values[:, places]


def border_cells(stored: MapBase) -> Ints:
    """The rim of a bounded map. A whole globe has none."""
    query = (
        "SELECT string_agg(int8send(id), '') FROM hexdb.cells WHERE map = %(map)s AND is_border"
        " AND (SELECT region IS NOT NULL FROM hexdb.maps WHERE name = %(map)s)"
    )
    with stored.link.transaction() as connection:
        packed = connection.exec_driver_sql(query, {"map": stored.name}).scalar()
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)
