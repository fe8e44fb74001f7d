"""PostgreSQL's flat arrays of numbers, in their binary form."""

import math
import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hexdb.grid.arrays import Ints
from hexdb.grid.strings import Strings, join_rows, pack

_TYPE_OIDS = {"int16": 21, "int32": 23, "int64": 20, "float32": 700, "float64": 701}
_HEADER = struct.Struct(">5i")


def array_column(tables: Iterable[NDArray[Any] | None]) -> Strings:
    """A column for COPY that holds each table as one array, or NULL."""
    tables = list(tables)
    if not (given := [table.ravel() for table in tables if table is not None]):
        return pack([None] * len(tables))
    items = _as_items(np.concatenate(given))  # all at once, since each is short
    type_oid, body = _TYPE_OIDS[given[0].dtype.name], items.view(np.uint8).data
    arrays: list[bytes | None] = []
    for table in tables:
        size = 0 if table is None else table.size * items.itemsize
        arrays.append(None if table is None else _header(type_oid, table.size) + body[:size])
        body = body[size:]
    return pack(arrays)


def ragged_column(values: NDArray[Any], counts: Ints) -> Strings:
    """A column of many small arrays, which take so many of the rows of `values` each."""
    lengths = counts * math.prod(values.shape[1:])
    header = np.frombuffer(_header(_TYPE_OIDS[values.dtype.name], 0), ">i4")
    headers, items = np.tile(header, (len(counts), 1)), _as_items(values.ravel())
    headers[:, 3] = lengths
    return join_rows(
        [
            Strings(headers.view(np.uint8).ravel(), np.full(len(counts), header.nbytes)),
            Strings(items.view(np.uint8), lengths * items.itemsize),
        ]
    )


def decode(data: bytes, dtype: DTypeLike) -> NDArray[Any]:
    """What `array_send` gives for an array with no NULL in it."""
    return np.frombuffer(data[_HEADER.size :], _items(np.dtype(dtype)))["value"].astype(dtype)


def encode(values: NDArray[Any]) -> bytes:
    return _header(_TYPE_OIDS[values.dtype.name], len(values)) + _as_items(values).tobytes()


def _header(type_oid: int, count: int) -> bytes:
    dimensions, has_nulls, first_index = 1, 0, 1
    return _HEADER.pack(dimensions, has_nulls, type_oid, count, first_index)


def _as_items(values: NDArray[Any]) -> NDArray[np.void]:
    items = np.empty(len(values), _items(values.dtype))
    items["length"], items["value"] = values.itemsize, values
    return items


def _items(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("length", ">i4"), ("value", dtype.newbyteorder(">"))])
