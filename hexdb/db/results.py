"""What queries return. The fields are the columns of the SQL functions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from math import inf
from typing import Any, Literal, NamedTuple, TypedDict

from shapely.geometry.base import BaseGeometry

from hexdb.grid.arrays import Floats, Ints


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
        return _feature({field.name: getattr(self, field.name) for field in fields(self)})


@dataclass(frozen=True)
class Journey(Route):
    """A way over the ground, between the very places given."""

    unit: str | None = None
    arrive_at: datetime | None = None
    """None unless it had a `depart_at`."""
    roads: list[str] = field(default_factory=list)
    """The labels of the roads used."""


class TravelEntry(NamedTuple):
    """From one place to another, both numbered from 1. Only if ok has it a cost and a length."""

    source_index: int
    target_index: int
    status: Literal["ok", "unreachable", "off_map"]
    cost: float | None
    length_m: float | None


class SurfaceCell(NamedTuple):
    cell: int
    cost: float
    source_index: int


class CorridorCell(NamedTuple):
    cell: int
    cost: float


@dataclass(frozen=True, eq=False, repr=False)
class CellCosts:
    """Cells and their costs, as arrays in the order of ID. It iterates as rows.

    `ingest`, `to_geodataframe`, `export` and `plot` take it as it is.
    """

    unit: str | None
    cell: Ints
    cost: Floats

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} cells>"

    def __len__(self) -> int:
        return len(self.cell)

    def arrays(self) -> dict[str, Ints | Floats]:
        """The columns by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}


@dataclass(frozen=True, eq=False, repr=False)
class CostSurface(CellCosts):
    """The cost to each center from the nearest place, and that place's number, from 1."""

    source_index: Ints

    def __iter__(self) -> Iterator[SurfaceCell]:
        return map(SurfaceCell, self.cell.tolist(), self.cost.tolist(), self.source_index.tolist())


@dataclass(frozen=True, eq=False, repr=False)
class Corridor(CellCosts):
    """The cost of the best way through each cell."""

    def __iter__(self) -> Iterator[CorridorCell]:
        return map(CorridorCell, self.cell.tolist(), self.cost.tolist())


class Band(NamedTuple):
    """What is reached for more than one cost and at most another, as one area."""

    min_cost: float
    max_cost: float
    cell_count: int
    geom: BaseGeometry

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON feature, in the map's coordinates."""
        return _feature(self._asdict())


class Bands(list[Band]):
    """Bands in rising order, and the unit of their costs."""

    def __init__(self, bands: Iterable[Band] = (), unit: str | None = None) -> None:
        super().__init__(bands)
        self.unit = unit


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


class CellRow(NamedTuple):
    """The columns of the table `cells`."""

    map: str
    id: int
    sides: int
    is_border: bool
    area_m2: float
    center: BaseGeometry
    geom: BaseGeometry
    elevation_m: float | None
    elevation_min_m: float | None
    elevation_max_m: float | None
    land_fraction: float | None


class MarkRow(NamedTuple):
    id: int
    part: int
    kind: str
    value: float | None
    profile: str | None
    scenario: str | None
    label: str | None


class RoadRow(NamedTuple):
    id: int
    profile: str
    speed_kmh: float | None
    cost_per_m: float
    one_way: bool
    access: Literal["anywhere", "ends"]
    scenario: str | None
    label: str | None
    geom: BaseGeometry

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON feature, in the map's coordinates."""
        return _feature(self._asdict())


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
    storage: str
    loaded_at: datetime
    disk_bytes: int
    layers: list[str]
    profiles: list[str]
    marks: int
    roads: int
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
    timed: bool = False
    """Whether searches may give it a `depart_at`."""
    times: list[datetime | None] = field(default_factory=list)
    """When each slice of a timed profile begins. The first is None if it holds from all time."""


@dataclass(frozen=True)
class ProfileIndex:
    """A profile's index. Where it is out of date, searches do without it."""

    landmarks: int
    is_stale: bool
    """Whether it is out of date for every search."""
    stale_scenarios: list[str]
    """The scenarios whose later marks could undercut it."""


class ProfileRow(NamedTuple):
    name: str
    cost: str
    passable: str
    is_built_in: bool
    is_stale: bool
    """Whether what it reads has changed, so that searches refuse it until it is refreshed."""


def _feature(columns: dict[str, Any]) -> dict[str, Any]:
    geom = columns.pop("geom")
    return {
        "type": "Feature",
        "geometry": None if geom is None else geom.__geo_interface__,
        "properties": {name: _in_json(value) for name, value in columns.items()},
    }


def _in_json(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return None if value == inf else value
