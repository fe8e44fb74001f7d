"""A column is a NumPy array or, for text, perhaps an Arrow array, which is far quicker to parse."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Bools, Ints

Array = NDArray[Any]
Column = Any


def as_column(given: Any) -> Column:
    """From a column of pandas, Polars or Arrow, a masked array or a list."""
    if np.ma.isMaskedArray(given):
        return np.atleast_1d(blanked(given.data, np.ma.getmaskarray(given)))
    if hasattr(getattr(given, "type", None), "index_type"):  # Arrow's categories lose their nulls
        given = given.cast(given.type.value_type)
    if hasattr(given, "null_count") and str(getattr(given, "type", "")).endswith("string"):
        return given.combine_chunks() if hasattr(given, "chunks") else given
    column = np.atleast_1d(np.asarray(given))
    if column.dtype.kind == "f" and _is_of_integers(given) and (np.abs(column) >= 2**53).any():
        # A missing value has made floats of them, which cannot hold such IDs.
        column = np.fromiter(given.to_pylist() if hasattr(given, "to_pylist") else given, object)
    if column.dtype == object and hasattr(given, "isna"):  # pandas has NA and NaT beside NaN
        return blanked(column, given.isna())
    return column


def _is_of_integers(given: Any) -> bool:
    return "int" in str(getattr(given, "type", getattr(given, "dtype", ""))).lower()


def is_arrow(column: Column) -> bool:
    return not isinstance(column, np.ndarray)


def is_text(column: Column) -> bool:
    return is_arrow(column) or column.dtype.kind in "OTUS"


def as_array(column: Column) -> Array:
    return column.to_numpy(zero_copy_only=False) if is_arrow(column) else column


def items(column: Column, rows: Bools | Ints) -> list[Any]:
    if is_arrow(column):
        return (column.filter(rows) if rows.dtype == bool else column.take(rows)).to_pylist()
    return column[rows].tolist()


def sample(column: Column, size: int) -> list[Any]:
    """At most so many items, spread evenly."""
    return items(column, np.arange(0, len(column), len(column) // size + 1))


def factorize(column: Column) -> tuple[list[Any], Ints]:
    """The distinct items, and for each row the position of its own among them."""
    if is_arrow(column):
        encoded = column.dictionary_encode(null_encoding="encode")
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    if not is_text(column):
        distinct, codes = np.unique(column, return_inverse=True)
        return distinct.tolist(), codes
    seen: dict[Any, int] = {}
    keys = (item if item.__hash__ else str(item) for item in column.tolist())
    codes = np.fromiter((seen.setdefault(key, len(seen)) for key in keys), np.int64, len(column))
    return list(seen), codes


def blanked(column: Array, where: Any) -> Array:
    """A copy with None in some places."""
    return np.where(where, np.array(None), column)
