"""Array types, and the few array idioms that the grid shares."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.compiled import sets

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]
Geometries: TypeAlias = NDArray[np.object_]

Vectors: TypeAlias = NDArray[np.float64]
"""Points in space with x, y and z along the first axis, so that each is contiguous."""

OneOrMany: TypeAlias = Any
"""A plain Python value where the arguments were scalars, else an array of their shape."""


def starts_of(counts: Ints) -> Ints:
    """Where each run begins, when runs of these lengths are laid end to end."""
    return np.cumsum(counts) - counts


def ragged_range(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each item's run, and its place in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - starts_of(counts)[run]


def ragged_batches(counts: Ints, size: int) -> Iterator[tuple[Ints, Ints]]:
    """`ragged_range`, so many items at a time."""
    stops = np.cumsum(counts)
    starts = stops - counts
    for first in range(0, counts.sum(), size):
        runs = np.arange(stops.searchsorted(first, "right"), starts.searchsorted(first + size))
        run = runs.repeat(stops[runs].clip(max=first + size) - starts[runs].clip(first))
        yield run, np.arange(first, first + len(run)) - starts[run]


def padded(row: Ints, values: Ints, rows: int) -> Ints:
    """Values that are sorted by row, as a table filled up with zeros."""
    counts = np.bincount(row, minlength=rows)
    table = np.zeros((rows, counts.max(initial=0)), np.int64)
    table[ragged_range(counts)] = values
    return table


def distinct(values: Ints) -> Ints:
    """The sorted IDs among the values, without the zeros that pad a table."""
    if (found := sets.distinct(values)) is not None:
        return found
    ordered = np.sort(values, axis=None)
    return ordered[np.diff(ordered, prepend=0) != 0]


def simple_parts(geometries: Geometries) -> tuple[Geometries, Ints]:
    """Single points, lines and polygons, each with the position of the geometry it is part of."""
    parts, owners = geometries, np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owners = owners[inner]
    filled = ~(shapely.is_empty(parts) | shapely.is_missing(parts))
    return parts[filled], owners[filled]


def positions(ordered: Ints, values: Ints) -> Ints:
    """Where each value stands among sorted, distinct ones, or -1."""
    if not len(ordered):
        return np.full(values.shape, -1)
    if (found := sets.positions(ordered, values)) is not None:
        return found
    found = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[found] == values, found, -1)
