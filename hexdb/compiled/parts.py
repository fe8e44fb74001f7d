"""The arrays that parts.c takes and fills. Each function gives None where NumPy is to do it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hexdb.compiled.library import Bytes, Floats, Ints, call, is_ready

_GRID_BYTES = 128
_FEW = 200
_KINDS = ("cell", "edge", "corner")


class GridSpec(NamedTuple):
    """A frequency of 0 is the plane. Relations need only the first two fields."""

    shape: str = "plane"
    frequency: int = 0
    projection: str = "gnomonic"
    radius_m: float = 1
    side: float = 1
    origin: tuple[float, float] = (0, 0)


def grid_of(spec: GridSpec) -> Bytes | None:
    """A Grid of core/grid.h, which lacks the recursive projections."""
    return _define(spec) if is_ready() else None


def related(spec: GridSpec, ids: Ints, kind: str, width: int) -> Ints | None:
    if ids.ndim != 1 or len(ids) < _FEW or (grid := grid_of(spec)) is None:
        return None
    rows, ids = np.empty((len(ids), width), np.int64), np.ascontiguousarray(ids, np.int64)
    return (
        rows if call("relate_parts", grid, ids, len(ids), _KINDS.index(kind), width, rows) else None
    )


def places(spec: GridSpec, ids: Ints) -> Floats | None:
    if (grid := grid_of(spec)) is None:
        return None
    rows = np.empty((2, len(ids)))
    return rows if call("place_parts", grid, np.ascontiguousarray(ids), len(ids), rows) else None


@lru_cache(maxsize=16)
def _define(spec: GridSpec) -> Bytes | None:
    grid = np.zeros(_GRID_BYTES, np.uint8)
    shape, projection = (
        np.frombuffer(f"{name}\0".encode(), np.uint8) for name in (spec.shape, spec.projection)
    )
    sizes = spec.radius_m, spec.side, *spec.origin
    return grid if call("define_grid", grid, shape, spec.frequency, projection, *sizes) else None
