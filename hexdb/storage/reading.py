"""Reading parts with the values of their layers, for plots and the web page.

A layer is read in the slice that is in force `as_of` a time, or else in its latest.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from hexdb.grid.arrays import Bools, Floats, Ints, distinct
from hexdb.grid.ids import Kind
from hexdb.storage.columns import COLUMNS
from hexdb.storage.copy import as_literal
from hexdb.storage.layer_values import in_slice

_BATCH = 200_000


def values(
    connection: Connection,
    map: str,
    kind: Kind,
    fields: Sequence[str],
    ids: Ints,
    as_of: datetime | None = None,
) -> tuple[Bools, Floats]:
    """Which of the parts are stored, and the values of some columns or layers, NaN for NULL."""
    asked = np.append(0, distinct(ids))
    row = np.dtype([("id", ">i8"), ("values", ">f8", (len(fields),))])
    sources = (
        f'"{name}"'
        if as_of is None or _is_column(kind, name)
        else f"(SELECT value FROM {_slice(connection, map, name, as_of)} AND part = id)"
        for name in fields
    )
    packed = "".join(f" || float8send(coalesce({source}, 'NaN'))" for source in sources)
    query = (
        f"SELECT string_agg(int8send(id){packed}, '') FROM unnest(%s::bigint[]) asked (id)"
        f" JOIN {_view(map, kind)} USING (id)"
    )
    is_stored, table = np.zeros(len(asked), bool), np.full((len(fields), len(asked)), np.nan)
    for batch in np.array_split(asked, len(asked) // _BATCH + 1):
        data = connection.exec_driver_sql(query, (as_literal(batch),)).scalar()
        found = np.frombuffer(data or b"", row)
        places = np.searchsorted(asked, found["id"])
        is_stored[places], table[:, places] = True, found["values"].T
    places = np.searchsorted(asked, ids)
    return is_stored[places], table[:, places]


def part(connection: Connection, map: str, kind: Kind, id: int) -> dict[str, Any] | None:
    """One part's columns and layers, without its ID and geometry. None if it is not stored."""
    query = f"SELECT * FROM {_view(map, kind)} WHERE id = %s"
    if (row := connection.exec_driver_sql(query, (id,)).mappings().first()) is None:
        return None
    return {k: v for k, v in row.items() if k not in ("id", "geom") and not k.startswith("_")}


def border_cells(connection: Connection, map: str) -> Ints:
    query = (
        "SELECT string_agg(int8send(id), '') FROM hexdb.cells WHERE map = %(map)s AND is_border"
        " AND (SELECT region IS NOT NULL FROM hexdb.maps WHERE name = %(map)s)"
    )
    packed = connection.exec_driver_sql(query, {"map": map}).scalar()
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)


def sample_cells(
    connection: Connection, map: str, columns: Sequence[str], share: float
) -> list[Any]:
    """Rows from about that share of the cells, all over the map, and the same each time."""
    query = (
        f"SELECT {', '.join(columns)} FROM hexdb.cells TABLESAMPLE SYSTEM (%s) REPEATABLE (0)"
        " WHERE map = %s"
    )
    return list(connection.exec_driver_sql(query, (min(100, 100 * share), map)))


def value_range(
    connection: Connection, map: str, kind: Kind, field: str, as_of: datetime | None = None
) -> Floats:
    """The least and the greatest value of a column or a layer."""
    return _summarize(connection, map, kind, field, as_of, "unnest(ARRAY[min(value), max(value)])")


def distinct_values(
    connection: Connection, map: str, kind: Kind, field: str, as_of: datetime | None = None
) -> Floats:
    return _summarize(connection, map, kind, field, as_of, "DISTINCT value")


def _summarize(
    connection: Connection, map: str, kind: Kind, field: str, as_of: datetime | None, wanted: str
) -> Floats:
    source = (
        f"(SELECT {field} AS value FROM hexdb.{kind}s WHERE map = %(map)s) found"
        if _is_column(kind, field)
        else _slice(connection, map, field, as_of)
    )
    found = connection.exec_driver_sql(f"SELECT {wanted} FROM {source}", {"map": map})
    return np.array(found.scalars().all(), float)


def _is_column(kind: Kind, field: str) -> bool:
    return any(column.name == field for column in COLUMNS[kind])


def _slice(connection: Connection, map: str, layer: str, as_of: datetime | None) -> str:
    """Before its first slice, a layer has its timeless values, if any."""
    query = (
        "SELECT max(time) FROM unnest(hexdb._slices(hexdb._layer(%s, %s))) time"
        " WHERE time <= coalesce(%s::timestamptz, 'infinity')"
    )
    return in_slice(map, layer, connection.exec_driver_sql(query, (map, layer, as_of)).scalar())


def _view(map: str, kind: Kind) -> str:
    return f'hexdb_maps."{map}_{kind}s"'
