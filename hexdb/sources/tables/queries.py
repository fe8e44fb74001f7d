"""The rows of an SQL query or an SQLAlchemy select, fetched from a cursor a batch at a time."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid.arrays import Geometries
from hexdb.sources.tables.frames import make_table
from hexdb.sources.tables.headings import Request
from hexdb.sources.tables.table import BATCH_FEATURES, Table

_QUERY = re.compile(r"(\s|\(|--[^\n]*\n|/\*.*?\*/)*(select|with|table|values)[\s(*]", re.I | re.S)
_SHAPE_TYPES = (
    "SELECT oid, typname::text FROM pg_catalog.pg_type WHERE typname IN ('geometry', 'geography')"
)
_GEODESICS = """
SELECT hexdb.geodesic(wkb) FROM pg_catalog.unnest(%s::bytea[]) WITH ORDINALITY given (wkb, place)
ORDER BY place
"""


class Query(NamedTuple):
    statement: Any
    connection: Any
    """An SQLAlchemy connection, in a transaction."""


def is_query(given: Any) -> bool:
    if isinstance(given, str):
        return bool(_QUERY.match(given)) and not _names_files(given)
    return hasattr(given, "_execute_on_connection")


def _names_files(text: str) -> bool:
    """Such as "table (1).csv" or "values*.tif"."""
    return os.path.exists(text) or bool(glob.glob(text))  # noqa: PTH110, PTH207 (never raise)


def read_query(query: Query, request: Request) -> Iterator[Table]:
    statement, connection = query
    if not getattr(statement, "is_select", True) and not hasattr(statement, "text"):
        raise InputError("The statement is no query.", "Give a select.")
    # A cursor also makes PostgreSQL refuse a second statement, and one that changes rows.
    options = {"stream_results": True, "max_row_buffer": BATCH_FEATURES, "no_parameters": True}
    if isinstance(statement, str):
        result = connection.exec_driver_sql(statement, execution_options=options)
    else:
        result = connection.execute(statement, execution_options=options | {"no_parameters": False})
    with result:
        names = list(result.keys())
        types = shape_types(query, result)
        rows = result.fetchmany(BATCH_FEATURES)
        # GeoAlchemy wraps the bytes that it has asked for.
        is_shape = [
            bool(type) or any(hasattr(row[place], "as_ewkb") for row in rows[:1000])
            for place, type in enumerate(types)
        ]
        shape = _choose_shape(names, is_shape, request)
        headings = ["" if flag else name for name, flag in zip(names, is_shape, strict=True)]
        picked = request.pick(headings, "The query", located=shape is not None)
        record, count = {"source": "query", "query": str(statement)}, 0
        while True:
            table = make_table(
                "The query",
                record,
                {role: (names[place], _column(rows, place)) for role, place in picked.items()},
                None
                if shape is None
                else decode_shapes(connection, (row[shape] for row in rows), types[shape]),
            )
            yield replace(table, numbers=table.numbers + count, unit="row")
            count += len(rows)
            if not (rows := result.fetchmany(BATCH_FEATURES)):
                return


def _choose_shape(names: list[str], is_shape: list[bool], request: Request) -> int | None:
    shapes = [place for place, flag in enumerate(is_shape) if flag]
    if len(shapes) > 1 and not request.x:
        raise InputError(
            f"The query has several columns of geometry: {', '.join(names[p] for p in shapes)}.",
            "Select only one.",
        )
    return shapes[0] if shapes else None


def _column(rows: list[Any], place: int) -> Any:
    items = [row[place] for row in rows]
    if {*map(type, items)} in ({float}, {int}, {float, type(None)}):
        return np.array(items, dtype=np.int64 if type(items[0]) is int else np.float64)
    return np.fromiter(items, object)


def shape_types(query: Query, result: Any) -> list[str | None]:
    """For each column of a query's result: "geometry", "geography", or None for any other type."""
    by_oid = dict(query.connection.exec_driver_sql(_SHAPE_TYPES).all())
    types = [by_oid.get(column[1]) for column in result.cursor.description]
    # GeoAlchemy asks for bytes, so only the statement knows what they are.
    selected = getattr(query.statement, "selected_columns", {})
    declared = {key: getattr(column.type, "name", None) for key, column in selected.items()}
    return [
        "geography" if declared.get(key) == "geography" else type
        for key, type in zip(result.keys(), types, strict=True)
    ]


def decode_shapes(connection: Any, items: Iterable[Any], type: str | None) -> Geometries:
    """From hexadecimal text, or GeoAlchemy's elements. A geography keeps its great circles."""
    wkb = (getattr(item, "desc", item) for item in items)
    try:
        shapes = shapely.from_wkb(np.fromiter(wkb, object), on_invalid="fix")
    except NotImplementedError:
        raise InputError("The query gives arcs.", "Straighten them with ST_CurveToLine.") from None
    if type == "geography" and (has_sides := shapely.get_dimensions(shapes) > 0).any():
        given = shapely.to_wkb(shapes[has_sides], include_srid=True).tolist()
        drawn = connection.exec_driver_sql(_GEODESICS, (given,)).scalars()
        shapes[has_sides] = shapely.from_wkb(drawn.all())
    return shapes
