"""The arrays that rows.c takes and fills."""

from collections.abc import Sequence

import numpy as np

from hexdb.compiled.library import Bytes, Ints, call


def join_rows(columns: Sequence[tuple[Bytes, Ints]], totals: Ints) -> Bytes:
    """Each row's strings, one after the other. `totals` are the rows' lengths."""
    rows, places = np.empty(totals.sum(), np.uint8), np.cumsum(totals) - totals
    for strings, lengths in columns:
        if lengths.min(initial=0) < 0 or lengths.sum() != len(strings):
            raise ValueError("A column's lengths do not add up to its bytes.")
        given = np.ascontiguousarray(strings), np.ascontiguousarray(lengths, np.int64)
        call("append_strings", *given, len(places), rows, places)
    return rows
