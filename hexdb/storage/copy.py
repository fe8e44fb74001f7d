"""Rows for binary COPY, encoded from NumPy columns with no loop over rows.

Each array's dtype must be the column's type: int16 for smallint, int32 for integer, int64 for
bigint, float32 for real, float64 for double precision, bool, or datetime64 for a timestamp.
NaN, NaT and masked values become NULL.
"""

import io
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg import sql

from hexdb.grid.strings import Bytes, Strings, join_rows

Column: TypeAlias = NDArray[Any] | tuple[Bytes, NDArray[Any]] | np.generic | str | bytes | None
"""A value for each row, as an array or as `Strings`; or one value for all rows."""

_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_TRAILER = b"\xff\xff"
_EPOCH = np.datetime64("2000-01-01", "us")
_EWKB_POINT, _EWKB_HAS_SRID = 1, 0x20000000


def copy_rows(connection: Any, table: str | sql.Composable, columns: Mapping[str, Column]) -> None:
    """Add rows to a table, named as "schema.table" or as an identifier.

    The connection is psycopg's or psycopg2's.
    """
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(
        sql.Identifier(*table.split(".")) if isinstance(table, str) else table,
        sql.SQL(", ").join(map(sql.Identifier, columns)),
    )
    data = _HEADER, encode(list(columns.values())).data, _TRAILER
    with connection.cursor() as cursor:
        if isinstance(connection, psycopg.Connection):
            with cursor.copy(statement) as copy:
                for stretch in data:
                    copy.write(stretch)
        else:
            cursor.copy_expert(statement.as_string(), io.BytesIO(b"".join(data)))


def points(x: NDArray[np.float64], y: NDArray[np.float64], srid: int) -> NDArray[np.void]:
    """A column of PostGIS points."""
    ewkb = np.empty(len(x), [("order", "u1"), ("type", "<u4"), ("srid", "<u4"), ("xy", "<f8", 2)])
    ewkb["order"], ewkb["type"], ewkb["srid"] = 1, _EWKB_POINT | _EWKB_HAS_SRID, srid
    ewkb["xy"] = np.column_stack([x, y])
    return ewkb.view(f"V{ewkb.itemsize}")


def as_literal(numbers: NDArray[Any]) -> str:
    """A PostgreSQL array as text, which is much quicker to send than a long list."""
    return "{" + ",".join(map(str, numbers.tolist())) + "}"


def encode(columns: Sequence[Column]) -> Bytes:
    """The rows alone, without COPY's header and trailer."""
    counts = {len(c[1] if isinstance(c, tuple) else c) for c in columns if _varies(c)}  # type: ignore[arg-type]
    if len(counts) != 1:
        raise ValueError(f"Columns must have one length, not {sorted(counts)}.")
    (count,) = counts
    if not count:
        return np.empty(0, np.uint8)

    # A row is a run of stretches: fixed ones, which are joined as matrices, and varying ones.
    stretches: list[Strings] = []
    fixed = [_as_bytes(np.array([len(columns)], np.int16))]
    for column in columns:
        data, lengths = _field(column)
        fixed.append(_as_bytes(lengths.astype(np.int32)))
        if data.ndim == 2:
            fixed.append(data)
        else:
            stretches += [_join(fixed, count), Strings(data, np.maximum(lengths, 0))]
            fixed = []
    if fixed:
        stretches.append(_join(fixed, count))
    return join_rows(stretches).buffer


def _varies(column: Column) -> bool:
    return isinstance(column, tuple | np.ndarray)


def _field(column: Column) -> tuple[Bytes, NDArray[np.integer]]:
    """A column's bytes and lengths. The bytes are a matrix if all rows have the same length."""
    if column is None:
        return np.empty((1, 0), np.uint8), np.array([-1])
    if isinstance(column, str | bytes):
        data = np.frombuffer(column.encode() if isinstance(column, str) else column, np.uint8)
        return data[None], np.array([len(data)])
    if isinstance(column, tuple):
        return column[0], np.asarray(column[1])

    values, is_null = np.atleast_1d(np.ma.getdata(column)), np.ma.getmask(column)
    if values.dtype.kind in "fM":
        is_null = is_null | np.isnan(values)
    if values.dtype.kind == "M":
        values = (values.astype("datetime64[us]") - _EPOCH).view(np.int64)
    data = _as_bytes(values)
    if not np.any(is_null):
        return data, np.array([values.itemsize])
    if not _varies(column):
        return _field(None)
    return data.compress(~is_null, axis=0).ravel(), np.where(is_null, -1, values.itemsize)


def _as_bytes(values: NDArray[Any]) -> Bytes:
    if values.ndim != 1 or values.dtype.kind not in "bifV":
        raise TypeError(f"COPY cannot take a {values.ndim}-dimensional array of {values.dtype}.")
    big_endian = np.ascontiguousarray(values, values.dtype.newbyteorder(">"))
    return big_endian.view(np.uint8).reshape(len(values), values.itemsize)


def _join(matrices: list[Bytes], count: int) -> Strings:
    # A stretch is copied as one item, which is far quicker than byte by byte.
    items = [matrix.view(f"V{matrix.shape[1]}")[:, 0] for matrix in matrices if matrix.shape[1]]
    joined = np.empty(count, [("", item.dtype) for item in items])
    for name, item in zip(joined.dtype.names or (), items, strict=True):
        joined[name] = item
    return Strings(joined.view(np.uint8), np.full(count, joined.itemsize))
