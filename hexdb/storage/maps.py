"""A map's row in `hexdb.maps`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from hexdb.grid import Grid

Storage: TypeAlias = Literal["tables", "packed"]

Execute: TypeAlias = Callable[[str, Any], Any]
"""Runs a statement with parameters for named rows, on a connection of either library."""


def grid_of(record: Any) -> "Grid":
    from hexdb.grid import Grid

    if record.shape == "plane":
        origin = record.origin_x, record.origin_y
        return Grid(shape="plane", side=record.side, crs=record.crs, origin=origin)
    return Grid(
        frequency=record.frequency,
        shape=record.shape,
        projection=record.projection,
        radius_m=record.radius_m,
    )
