"""A layer's values by COPY, within the caller's transaction: from any map, and to rows."""

import io
from datetime import datetime
from typing import Any

import numpy as np
import psycopg
from psycopg import sql
from sqlalchemy import Connection

from hexdb.grid.arrays import Floats, Ints
from hexdb.sources.times import Times, as_numpy
from hexdb.storage.copy import as_literal, copy_rows

_ROWS_PER_COPY = 100_000
_ROWS_WORTH_ANALYZING = 100_000
_HEADER_BYTES, _TRAILER_BYTES = 19, 2
_ROW = np.dtype("i2, i4, >i8, i4, >f8")  # the number of fields, and each one's length and bytes


def in_slice(map: str, layer: str, time: datetime | None) -> str:
    """The table and the condition for one slice, in a form that its index serves."""
    when = "IS NULL" if time is None else f"= '{time.isoformat()}'"
    key = sql.SQL("map = {} AND layer = {}").format(map, layer).as_string()
    return f"hexdb.layer_values WHERE {key} AND time {when}"


def read_slice(
    connection: Connection, map: str, layer: str, time: datetime | None
) -> tuple[Ints, Floats]:
    """The parts that have a value, in order, and their values."""
    query = sql.SQL("SELECT * FROM hexdb._slice_values({}, {}, {})").format(map, layer, time)
    parts, values = _copy_out(connection, query.as_string())
    order = np.argsort(parts, kind="stable")
    return parts[order], values[order]


def _copy_out(connection: Connection, query: str) -> tuple[Ints, Floats]:
    statement = f"COPY ({query}) TO STDOUT (FORMAT binary)"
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


class RowWriter:
    """Of a slice that is replaced, only the rows that differ are written."""

    def __init__(self, connection: Connection, map: str, layer: str, old_times: set[Any]) -> None:
        self._connection, self._map, self._layer = connection, map, layer
        self._old_times = old_times
        self._last_parts: dict[datetime | None, int] = {}
        self._waiting: list[tuple[Times, Ints, Floats]] = []
        self._waiting_rows = self._copied_rows = 0

    def write(self, time: datetime | None, parts: Ints, values: Floats) -> None:
        after, self._last_parts[time] = self._last_parts.get(time), int(parts[-1])
        if time in self._old_times:
            is_new = self._delete_others(time, after, parts, values)
            parts, values = parts[is_new], values[is_new]
        moment = np.datetime64("NaT", "us") if time is None else as_numpy(time)
        self._waiting.append((np.full(len(parts), moment), parts, values))
        self._waiting_rows += len(parts)
        if self._waiting_rows >= _ROWS_PER_COPY:
            self._copy()

    def flush(self) -> None:
        self._copy()
        if self._copied_rows >= _ROWS_WORTH_ANALYZING:
            self._run("ANALYZE (SKIP_LOCKED) hexdb.layer_values")

    def delete_rest(self, time: datetime | None) -> None:
        """What a slice has beyond the last part that it was given."""
        self._run(f"DELETE FROM {self._rows(time, self._last_parts.get(time))}")

    def _delete_others(
        self, time: datetime | None, after: int | None, parts: Ints, values: Floats
    ) -> Any:
        """Up to the last of these parts, delete the rows that differ. Returns which are lacking."""
        is_lacking = np.ones(len(parts), dtype=bool)
        while True:
            rows = f"{self._rows(time, after)} AND part <= {parts[-1]}"
            old_parts, old_values = _copy_out(
                self._connection,
                f"SELECT part, coalesce(value, 'NaN') FROM {rows}"
                f" ORDER BY time, part LIMIT {_ROWS_PER_COPY}",
            )
            place = parts.searchsorted(old_parts)
            is_same = (parts[place] == old_parts) & (values[place] == old_values)
            is_lacking[place[is_same]] = False
            if not is_same.all():
                differing = as_literal(old_parts[~is_same])
                among = " AND part = ANY (%(parts)s::bigint[])" if is_same.any() else ""
                self._run(f"DELETE FROM {rows} AND part <= {old_parts[-1]}{among}", parts=differing)
            if len(old_parts) < _ROWS_PER_COPY:
                return is_lacking
            after = int(old_parts[-1])

    def _rows(self, time: datetime | None, after: int | None) -> str:
        rows = in_slice(self._map, self._layer, time)
        return rows if after is None else f"{rows} AND part > {after}"

    def _copy(self) -> None:
        if self._waiting_rows:
            times, parts, values = map(np.concatenate, zip(*self._waiting, strict=True))
            key: Any = {"map": self._map, "layer": self._layer}
            columns = key | {"time": times, "part": parts, "value": values}  # NaT is timeless
            copy_rows(self._connection.connection.driver_connection, "hexdb.layer_values", columns)
        self._copied_rows += self._waiting_rows
        self._waiting, self._waiting_rows = [], 0

    def _run(self, statement: str, **parameters: object) -> None:
        self._connection.exec_driver_sql(statement, parameters)
