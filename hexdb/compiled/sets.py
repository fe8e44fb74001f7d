"""Sorting and finding IDs. Both give None where NumPy is to do it: for few or scattered ones."""

import numpy as np

from hexdb.compiled.library import Ints, call, is_ready

_FEW = 1000


def distinct(ids: Ints) -> Ints | None:
    if ids.size < _FEW or ids.dtype != np.int64 or not is_ready():
        return None
    ordered = np.empty(ids.size + 1, np.int64)
    end = call("sort_distinct", ids.ravel("K"), ids.size, ordered)
    return ordered[: end - 1].copy() if end else None


def positions(ordered: Ints, ids: Ints) -> Ints | None:
    if ids.size < max(_FEW, len(ordered) / 8) or not is_ready():
        return None
    found = np.empty(ids.shape, np.int64)
    ordered, ids = (np.ascontiguousarray(each, np.int64) for each in (ordered, ids))
    return found if call("find_positions", ordered, len(ordered), ids, ids.size, found) else None
