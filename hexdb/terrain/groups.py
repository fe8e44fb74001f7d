"""The few grouping operations that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Bools, Floats, Ints, ragged_range


def changes(values: NDArray[Any]) -> Bools:
    """Where a run of equal values starts, along the last axis."""
    starts = np.ones(values.shape, dtype=bool)
    np.not_equal(values[..., 1:], values[..., :-1], out=starts[..., 1:])
    return starts


def ranks(values: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The distinct values in order, and each value's position among them."""
    if values.dtype.kind != "i" or not len(values) or np.ptp(values) > 8 * len(values):
        return np.unique(values, return_inverse=True)
    lowest = values.min()  # integers that lie close together need no sorting
    offsets = values - lowest
    is_present = np.zeros(offsets.max() + 1, dtype=bool)
    is_present[offsets] = True
    return np.flatnonzero(is_present) + lowest, (np.cumsum(is_present) - 1)[offsets]


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every integer of several ranges: (which range it is in, the integer)."""
    owners, places = ragged_range(np.maximum(stops - starts, 0))
    return owners, starts[owners] + places


def totals(groups: Ints, values: Floats, count: int) -> Floats:
    """The sum of each group's values."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def best(groups: Ints, scores: Floats, count: int) -> Ints:
    """For each group the first member with its highest score, or -1 if it has none."""
    highest = np.full(count, -np.inf)
    np.maximum.at(highest, groups, scores)
    leaders = np.flatnonzero(scores == highest[groups])
    first = np.full(count, len(groups))
    np.minimum.at(first, groups[leaders], leaders)
    return np.where(first < len(groups), first, -1)


def largest(groups: Ints, areas: Floats, count: int) -> Ints:
    """As `best`, but areas that differ only by the rounding of their sums are equal."""
    return best(groups, areas.astype(np.float32).astype(np.float64), count)


def divide(dividends: Floats, divisors: Floats) -> Floats:
    """Quotients, NaN where the divisor is not positive."""
    return np.divide(dividends, divisors, out=np.full(dividends.shape, np.nan), where=divisors > 0)


def direction(east: Floats, north: Floats, weight: Floats) -> Floats:
    """Degrees clockwise from north of a sum of vectors. NaN where they cancel out."""
    degrees = np.degrees(np.arctan2(east, north)).round(9) % 360
    return np.where(np.hypot(east, north) > 1e-9 * weight, degrees, np.nan)
