"""PostgreSQL's flat arrays of numbers, in their binary form."""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hexdb.grid.packed import Packed, pack

_TYPE_OIDS = {"int16": 21, "int64": 20, "float32": 700, "float64": 701}
_HEADER = struct.Struct(">5i")


def array_column(tables: Iterable[NDArray[Any] | None]) -> Packed:
    """A column for COPY that holds each table as one array, or NULL."""
    return pack([None if table is None else encode(table.ravel()) for table in tables])


def decode(data: bytes, dtype: DTypeLike) -> NDArray[Any]:
    """What `array_send` gives for an array with no NULL in it."""
    return np.frombuffer(data[_HEADER.size :], _items(np.dtype(dtype)))["value"].astype(dtype)


def encode(values: NDArray[Any]) -> bytes:
    items = np.empty(len(values), _items(values.dtype))
    items["length"], items["value"] = values.itemsize, values
    dimensions, has_nulls, first_index = 1, 0, 1
    type_oid = _TYPE_OIDS[values.dtype.name]
    return _HEADER.pack(dimensions, has_nulls, type_oid, len(values), first_index) + items.tobytes()


def _items(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("length", ">i4"), ("value", dtype.newbyteorder(">"))])
