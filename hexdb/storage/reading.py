"""Reading parts with the values of their layers, for plots and the web page.

A layer is read in the slice that is in force `as_of` a time, or else in its latest. Of a large
packed map, what summarizes it reads only some blocks, from all over it.
"""

from collections import namedtuple
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from hexdb.grid.arrays import Bools, Floats, Ints, distinct
from hexdb.grid.ids import Kind
from hexdb.storage.columns import COLUMNS, plain_columns
from hexdb.storage.copy import as_literal
from hexdb.storage.layer_values import in_slice
from hexdb.storage.packed_parts import as_bytes_sql, packed_columns
from hexdb.storage.parts import StoredParts, fetch_ids

_BATCH = 200_000
_SUMMARIZED_CELLS = 250_000
_SUMMARIZED_BLOCKS = 250

# The same blocks each time, of about so many cells in all.
_SOME_CELLS = """
SELECT unnest(ids[:size]) FROM hexdb.graph_blocks WHERE build = %s AND block = ANY (ARRAY(
    SELECT block FROM hexdb.graph_blocks WHERE build = %s ORDER BY hashint8(block) LIMIT %s))
"""
_SOME_VALUES = f"""
(SELECT value FROM hexdb.layer_blocks, unnest(numbers) value
 WHERE {{key}} AND value <> 'NaN' AND block = ANY (ARRAY(
    SELECT block FROM hexdb.layer_blocks WHERE {{key}}
    ORDER BY hashint8(block) LIMIT {_SUMMARIZED_BLOCKS}))) found
""".format(
    key="(map, layer, slice) = (%(map)s, %(layer)s, coalesce(%(slice)s::timestamptz, '-infinity'))"
)


def values(
    connection: Connection,
    map: str,
    kind: Kind,
    fields: Sequence[str],
    ids: Ints,
    as_of: datetime | None = None,
) -> tuple[Bools, Floats]:
    """Which of the parts are stored, and the values of some columns or layers, NaN for NULL."""
    parts = StoredParts(connection, map)
    asked = distinct(ids)
    stored = asked[parts.has(kind, asked)]
    is_column = np.array([_is_column(kind, name) for name in fields], bool)
    columns = [name for name in fields if _is_column(kind, name)]
    table = np.full((len(fields), len(stored) + 1), np.nan)
    for start in range(0, len(stored), _BATCH):
        batch = slice(start, min(start + _BATCH, len(stored)))
        if columns:
            table[is_column, batch] = column_values(parts, kind, columns, stored[batch])
        for row in np.flatnonzero(~is_column).tolist():
            time = _slice(connection, map, fields[row], as_of)
            table[row, batch] = slice_values(parts, fields[row], time, stored[batch])
    places = np.searchsorted(stored, ids)
    is_stored = np.append(stored, -1)[places] == ids
    return is_stored, table[:, np.where(is_stored, places, -1)]


def column_values(parts: StoredParts, kind: Kind, columns: Sequence[str], ids: Ints) -> Floats:
    """A row for each column, of parts that are stored and in order."""
    if parts.is_packed:
        return np.array(list(packed_columns(parts, kind, columns, ids).values()), float)
    query = (
        f"SELECT string_agg({' || '.join(map(as_bytes_sql, ['id', *columns]))}, '')"
        f" FROM unnest(%s::bigint[]) asked (id) JOIN hexdb.{kind}s USING (id) WHERE map = %s"
    )
    (data,) = parts.execute(query, (as_literal(ids), parts.record.name)).fetchone()
    found = np.frombuffer(data or b"", ">f8").reshape(-1, 1 + len(columns)).T
    table = np.full((len(columns), len(ids)), np.nan)
    table[:, ids.searchsorted(found[0])] = found[1:]
    return table


def slice_values(parts: StoredParts, layer: str, time: datetime | None, ids: Ints) -> Floats:
    query = (
        f"SELECT string_agg({as_bytes_sql('value')}, '')"
        " FROM unnest(hexdb._values_of(%s, %s, %s::timestamptz, %s::bigint[])) value"
    )
    (data,) = parts.execute(query, (parts.record.name, layer, time, as_literal(ids))).fetchone()
    return np.frombuffer(data or b"", ">f8").astype(np.float64)


def part(connection: Connection, map: str, kind: Kind, id: int) -> dict[str, Any] | None:
    """One part's columns and layers, without its ID and geometry. None if it is not stored."""
    query = "SELECT hexdb._parts_sql(%s, %s, %s)"
    source = connection.exec_driver_sql(query, (map, kind, f"ARRAY[{id:d}::bigint]")).scalar_one()
    query = "SELECT name FROM hexdb.layers WHERE map = %s AND kind = %s ORDER BY name"
    layers = connection.exec_driver_sql(query, (map, kind)).scalars()
    names = [*(column.name for column in plain_columns(kind)[1:]), *layers]
    quoted = ", ".join(f'"{name}"' for name in names)
    row = connection.exec_driver_sql(f"SELECT {quoted} FROM ({source}) p").mappings().first()
    return None if row is None else dict(row)


def border_cells(connection: Connection, map: str) -> Ints:
    return StoredParts(connection, map).border


def sample_cells(
    connection: Connection, map: str, columns: Sequence[str], share: float
) -> list[Any]:
    """Rows from about that share of the cells, all over the map, and the same each time."""
    parts = StoredParts(connection, map)
    if parts.is_packed:
        cells = _some_cells(parts, share * parts.record.cell_count)
        found = packed_columns(parts, "cell", columns, cells).values()
        with_nulls = (np.where(np.isnan(each), np.array(None), each).tolist() for each in found)
        row = namedtuple("Row", columns)  # type: ignore[misc]
        return [row(*each) for each in zip(*with_nulls, strict=True)]
    query = (
        f"SELECT {', '.join(columns)} FROM hexdb.cells TABLESAMPLE SYSTEM (%s) REPEATABLE (0)"
        " WHERE map = %s"
    )
    return list(connection.exec_driver_sql(query, (min(100, 100 * share), map)))


def value_range(
    connection: Connection, map: str, kind: Kind, field: str, as_of: datetime | None = None
) -> Floats:
    """The least and the greatest value of a column or a layer."""
    found = _summarize(connection, map, kind, field, as_of, "unnest(ARRAY[min(value), max(value)])")
    return np.array([np.fmin.reduce(found, initial=np.nan), np.fmax.reduce(found, initial=np.nan)])


def distinct_values(
    connection: Connection, map: str, kind: Kind, field: str, as_of: datetime | None = None
) -> Floats:
    return np.unique(_summarize(connection, map, kind, field, as_of, "DISTINCT value"))


def _summarize(
    connection: Connection, map: str, kind: Kind, field: str, as_of: datetime | None, wanted: str
) -> Floats:
    """A field's values, which the server may cut down to those that are `wanted`."""
    parts, time = StoredParts(connection, map), None
    if not _is_column(kind, field):
        time = _slice(connection, map, field, as_of)
        source = _SOME_VALUES if parts.is_packed else in_slice(map, field, time)
    elif parts.is_packed:
        ids = parts.parts_of(kind, _some_cells(parts, _SUMMARIZED_CELLS))
        return column_values(parts, kind, [field], ids)[0]
    else:
        source = f"(SELECT {field} AS value FROM hexdb.{kind}s WHERE map = %(map)s) found"
    key = {"map": map, "layer": field, "slice": time}
    # As text, a real would be rounded, and so differ from what `values` gives for its part.
    query = f"SELECT wanted::float8 FROM (SELECT {wanted} FROM {source}) summary (wanted)"
    found = connection.exec_driver_sql(query, key)
    return np.array(found.scalars().all(), float)


def _some_cells(parts: StoredParts, count: float) -> Ints:
    build = parts.record.build
    blocks = None if count >= parts.record.cell_count else 1 + int(count) // 256
    return fetch_ids(parts.execute, _SOME_CELLS, build, build, blocks)


def _is_column(kind: Kind, field: str) -> bool:
    return any(column.name == field for column in COLUMNS[kind])


def _slice(connection: Connection, map: str, layer: str, as_of: datetime | None) -> datetime | None:
    """Before its first slice, a layer has its timeless values, if any."""
    query = (
        "SELECT max(time) FROM unnest(hexdb._slices(hexdb._layer(%s, %s))) time"
        " WHERE time <= coalesce(%s::timestamptz, 'infinity')"
    )
    return connection.exec_driver_sql(query, (map, layer, as_of)).scalar()
