"""What routing queries return. The fields are the columns of the SQL functions."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from shapely.geometry.base import BaseGeometry


@dataclass(frozen=True)
class Route:
    """A way between places. Unless it is `ok`, it has no cost, length, cells or geometry."""

    status: Literal["ok", "unreachable", "off_map"]
    cost: float | None
    """In the profile's own unit."""
    length_m: float | None
    snap_m: float | None
    """The farthest that a place was moved to reach a cell that the profile can use."""
    cells: list[int] = field(repr=False)
    geom: BaseGeometry | None = field(repr=False)
    """A LineString; a MultiLineString if 180° cuts it; a Point if it has no length."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON feature, in the map's coordinates."""
        return {
            "type": "Feature",
            "geometry": None if self.geom is None else self.geom.__geo_interface__,
            "properties": {
                name: getattr(self, name)
                for name in ("status", "cost", "length_m", "snap_m", "cells")
            },
        }


class Reached(NamedTuple):
    """A cell, the cost from its nearest source, and the cell before it on the way."""

    cell: int
    cost: float
    source: int
    previous: int | None


class Band(NamedTuple):
    """The cells reached for more than one cost and at most another, as one area."""

    min_cost: float
    max_cost: float
    cell_count: int
    geom: BaseGeometry


class Trip(NamedTuple):
    """An entry of a cost matrix. Its cost and length are None if there is no way."""

    source: int
    target: int
    cost: float | None
    length_m: float | None


class Member(NamedTuple):
    cell: int
    component: int


class PgrEdge(NamedTuple):
    """An edge as pgRouting takes it. A negative cost closes that direction."""

    id: int
    source: int
    target: int
    cost: float
    reverse_cost: float


class MarkRow(NamedTuple):
    id: int
    part: int
    kind: str
    value: float | None
    profile: str | None
    scenario: str | None
    label: str | None
