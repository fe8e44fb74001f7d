"""What queries return. The fields are the columns of the SQL functions."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypedDict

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


class MapInfo(TypedDict):
    """A map's row in `hexdb.maps`, what is built on it, and a summary of its parts."""

    name: str
    shape: str
    frequency: int | None
    projection: str | None
    srid: int
    crs: str | None
    radius_m: float | None
    side: float | None
    origin_x: float | None
    origin_y: float | None
    spacing_m: float
    cell_count: int
    region: dict[str, Any] | None
    terrain: dict[str, Any]
    loaded_at: datetime
    disk_bytes: int
    layers: list[str]
    profiles: list[str]
    marks: int
    odd_cells: int
    border_cells: int
    cells_without_elevation: int
    map_area_m2: float | None
    elevation_min_m: float | None
    elevation_mean_m: float | None
    elevation_max_m: float | None
    land_fraction: float | None
    edge_count: int
    corner_count: int


@dataclass(frozen=True)
class Profile:
    """A way of traveling, as it was defined."""

    name: str
    cost: str
    passable: str
    is_built_in: bool
    unit: str | None
    """`m`, `s`, `min`, `h`, or a word of your own."""
    base: str | None
    """The profile on whose costs `cost` is a factor."""


class ProfileRow(NamedTuple):
    name: str
    cost: str
    passable: str
    is_built_in: bool
    is_stale: bool
    """Whether what it reads has changed, so that searches refuse it until it is refreshed."""
