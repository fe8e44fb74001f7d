"""A layer's values to and from the database, by COPY, within the caller's transaction."""

import io
from datetime import datetime
from typing import Any

import numpy as np
import psycopg
from psycopg import sql
from sqlalchemy import Connection

from hexdb.grid.arrays import Floats, Ints
from hexdb.sources.times import Times
from hexdb.storage.copy import copy_rows

_HEADER_BYTES, _TRAILER_BYTES = 19, 2
_ROW = np.dtype("i2, i4, >i8, i4, >f8")  # the number of fields, and each one's length and bytes


def in_slice(map: str, layer: str, time: datetime | None) -> str:
    """The table and the condition for one slice, in a form that its index serves."""
    when = "IS NULL" if time is None else f"= '{time.isoformat()}'"
    key = sql.SQL("map = {} AND layer = {}").format(map, layer).as_string()
    return f"hexdb.layer_values WHERE {key} AND time {when}"


def read_values(connection: Connection, rows: str, limit: int | None = None) -> tuple[Ints, Floats]:
    """The parts and values of rows of `in_slice`, in order. NULL is NaN."""
    statement = (
        f"COPY (SELECT part, coalesce(value, 'NaN') FROM {rows} ORDER BY time, part"
        f" LIMIT {limit or 'ALL'}) TO STDOUT (FORMAT binary)"
    )
    driver: Any = connection.connection.driver_connection
    received = io.BytesIO()
    with driver.cursor() as cursor:
        if isinstance(driver, psycopg.Connection):
            with cursor.copy(statement) as copy:
                received.writelines(copy)
        else:
            cursor.copy_expert(statement, received)
    found = np.frombuffer(received.getbuffer()[_HEADER_BYTES:-_TRAILER_BYTES], _ROW)
    return found["f2"].astype(np.int64), found["f4"].astype(np.float64)


def write_values(
    connection: Connection, map: str, layer: str, times: Times, parts: Ints, values: Floats
) -> None:
    """NaT is the timeless slice."""
    columns: Any = {"map": map, "layer": layer, "time": times, "part": parts, "value": values}
    copy_rows(connection.connection.driver_connection, "hexdb.layer_values", columns)
