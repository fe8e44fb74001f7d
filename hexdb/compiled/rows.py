"""The arrays that rows.c takes and fills."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from hexdb.compiled.library import call

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int64]


def join_rows(columns: Sequence[tuple[Bytes, Ints]], totals: Ints) -> Bytes:
    """Each row's strings, one after the other. `totals` are the rows' lengths."""
    rows, places = np.empty(totals.sum(), np.uint8), np.cumsum(totals) - totals
    for strings, lengths in columns:
        if lengths.min(initial=0) < 0 or lengths.sum() != len(strings):
            raise ValueError("A column's lengths do not add up to its bytes.")
        given = np.ascontiguousarray(strings), np.ascontiguousarray(lengths, np.int64)
        call("append_strings", *given, len(places), rows, places)
    return rows
