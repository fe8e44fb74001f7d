"""Where a lattice lies: on a globe, or on a plane.

A place has three forms. A `Position` is on the lattice, in sixths of a step. A point is in
space: a unit vector on a globe, (x, y, 0) on a plane. Coordinates are what users see:
longitude and latitude, or x and y.
"""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

from hexdb import compiled
from hexdb.errors import InputError
from hexdb.grid import sphere
from hexdb.grid.arrays import Floats, Ints, Vectors
from hexdb.grid.lattice import Lattice, PlaneLattice, Position, SolidLattice
from hexdb.grid.projections import EqualArea, Gnomonic, Projection
from hexdb.grid.subdivision import Subdivision

PROJECTIONS = ("equal_area", "gnomonic", "midpoint", "kinked")
RECURSIVE = ("midpoint", "kinked")
MAX_LONGITUDE = 36_000
"""A hundred turns, for tracks whose longitudes run on."""

_ROOT_3 = 3**0.5
_BATCH = 8192
"""Points that are looked up together: few enough for their temporaries to stay in the cache."""

L = TypeVar("L", bound=Lattice, covariant=True)


class Surface(ABC, Generic[L]):
    lattice: L
    spec: compiled.GridSpec
    hexagon_area_m2: float
    """Of a hexagon, if all had the same area."""
    unit_m: float
    """The meters in one unit of its points."""

    @property
    def spacing_m(self) -> float:
        return (2 * self.hexagon_area_m2 / _ROOT_3) ** 0.5

    @abstractmethod
    def points(self, at: Position) -> Vectors: ...

    @abstractmethod
    def locate(self, points: Vectors) -> Position: ...

    @abstractmethod
    def coordinates(self, points: Vectors) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def from_coordinates(self, x: Floats, y: Floats) -> Vectors: ...

    @abstractmethod
    def distance_m(self, p: Vectors, q: Vectors) -> Floats: ...

    @abstractmethod
    def azimuth(self, p: Vectors, q: Vectors) -> Floats: ...

    @abstractmethod
    def boxes(self, centers: Vectors, steps: Floats) -> Floats:
        """Rows of west, south, east and north that hold all within so many lattice steps.

        On a globe a box may reach past ±180°.
        """

    def check(self, x: Floats, y: Floats) -> None:
        """Refuse coordinates that name no place."""
        if np.isinf(x).any() or np.isinf(y).any():
            raise InputError("A coordinate is infinite.", "Drop that point, or make it NaN.")

    def centers(self, ids: Ints) -> Vectors:
        """The points of parts, with the shape of the IDs after the first axis."""
        return self.points(self.lattice.decode(ids.ravel())).reshape(3, *ids.shape)

    def places(self, ids: Ints) -> Floats:
        """Rows of the parts' x and y, quickly. Their last bits vary, so store nothing by them."""
        found = compiled.places(self.spec, ids)
        return np.array(self.coordinates(self.centers(ids))) if found is None else found

    def cell_at(self, x: Floats, y: Floats) -> Ints:
        cells = np.empty(len(x), np.int64)
        for start in range(0, len(x), _BATCH):
            batch = slice(start, start + _BATCH)
            at = self.locate(self.from_coordinates(x[batch], y[batch]))
            cells[batch] = self.lattice.nearest_cell(at.diamond, at.x / 6, at.y / 6)
        return cells

    def bearing(self, p: Vectors, q: Vectors) -> Floats:
        """Degrees clockwise from north, rounded so that due north is never 359.999…"""
        return np.degrees(self.azimuth(p, q)).round(9) % 360

    def area_m2(self, cells: Ints) -> Floats:
        return self.lattice.sides(cells) / 6 * self.hexagon_area_m2


class Globe(Surface[SolidLattice]):
    def __init__(self, lattice: SolidLattice, projection: str, radius_m: float) -> None:
        self.lattice = lattice
        self.spec = lattice.spec._replace(projection=projection, radius_m=radius_m)
        self.radius_m = self.unit_m = radius_m
        self.is_earth = radius_m == sphere.EARTH_RADIUS_M
        self.is_equal_area = projection in ("equal_area", "kinked")
        self.is_recursive = projection in RECURSIVE
        solid, frequency = lattice.solid, lattice.frequency
        self.hexagon_area_m2 = 8 * np.pi * radius_m**2 / (len(solid.faces) * frequency**2)
        self.projection: Projection
        if self.is_recursive:
            self.projection = Subdivision(solid, frequency, kinked=projection == "kinked")
        else:
            self.projection = EqualArea(solid) if self.is_equal_area else Gnomonic(solid)

    def points(self, at: Position) -> Vectors:
        if at.x.ndim != 1:
            flat = Position(*(values.ravel() for values in np.broadcast_arrays(*at)))
            return self.points(flat).reshape(3, *at.x.shape)
        diamond, x, y = self.lattice.fold(at)
        size, upper = 6 * self.lattice.frequency, x < y
        weights = [size - np.maximum(x, y), np.where(upper, x, x - y), np.where(upper, y - x, y)]
        return self.projection.inflate(2 * diamond + upper, np.array(weights) / size)

    def locate(self, points: Vectors) -> Position:
        face = self.projection.face_of(points)
        _, second, third = self.projection.flatten(face, points) * (6 * self.lattice.frequency)
        upper = face & 1
        return Position(face >> 1, second + third * (1 - upper), third + second * upper)

    def coordinates(self, points: Vectors) -> tuple[Floats, Floats]:
        return sphere.to_degrees(points, authalic=self.is_earth)

    def from_coordinates(self, x: Floats, y: Floats) -> Vectors:
        return sphere.to_vectors(x, y, authalic=self.is_earth)

    def distance_m(self, p: Vectors, q: Vectors) -> Floats:
        return self.radius_m * sphere.arc(p, q)

    def azimuth(self, p: Vectors, q: Vectors) -> Floats:
        return sphere.azimuth(p, q)

    def boxes(self, centers: Vectors, steps: Floats) -> Floats:
        radius = steps * self.lattice.solid.max_stretch * self.spacing_m / self.radius_m
        lon, lat = self.coordinates(centers)
        south, north = lat - np.degrees(radius), lat + np.degrees(radius)
        has_pole = (south <= -90) | (north >= 90)
        sideways = np.degrees(np.arcsin((np.sin(radius) / np.cos(np.radians(lat))).clip(0, 1)))
        west, east = np.where(has_pole, [[-180], [180]], [lon - sideways, lon + sideways])
        return np.array([west, south.clip(-90), east, north.clip(max=90)])

    def check(self, x: Floats, y: Floats) -> None:
        super().check(x, y)
        check_degrees(x, y)

    def area_m2(self, cells: Ints) -> Floats:
        if self.is_equal_area:
            return super().area_m2(cells)
        # The other projections join a side's middle to its corners by great circles.
        edges = self.lattice.cell_edges(cells)
        row, edges = np.nonzero(edges)[0], edges[edges != 0]
        center, middle = self.centers(cells)[:, row, None], self.centers(edges)[..., None]
        ends = self.centers(self.lattice.edge_corners(edges))
        halves = sphere.triangle_area(*(np.moveaxis(p, 0, -1) for p in (center, middle, ends)))
        areas: Floats = np.bincount(row, np.abs(halves).sum(axis=1), len(cells)).astype(float)
        return self.radius_m**2 * areas


class Plane(Surface[PlaneLattice]):
    """Flat-topped hexagons. Cell (q, r) is at lattice point (q + r, r)."""

    def __init__(self, side: float, origin: tuple[float, float], meters_per_unit: float) -> None:
        self.lattice = PlaneLattice()
        self.spec = compiled.GridSpec(side=side, origin=origin)
        self.side = side
        self.origin = origin
        self.meters_per_unit = self.unit_m = meters_per_unit
        self.hexagon_area_m2 = 1.5 * _ROOT_3 * (side * meters_per_unit) ** 2

    def points(self, at: Position) -> Vectors:
        x = self.origin[0] + self.side * (at.x - at.y) / 4
        y = self.origin[1] + self.side * _ROOT_3 * (at.x + at.y) / 12
        return self.from_coordinates(x, y)

    def locate(self, points: Vectors) -> Position:
        difference = 4 * (points[0] - self.origin[0]) / self.side
        total = 12 * (points[1] - self.origin[1]) / (self.side * _ROOT_3)
        x, y = (total + difference) / 2, (total - difference) / 2
        return Position(np.zeros(x.shape, np.int64), x, y)

    def coordinates(self, points: Vectors) -> tuple[Floats, Floats]:
        return points[0], points[1]

    def from_coordinates(self, x: Floats, y: Floats) -> Vectors:
        return np.array([x, y, np.zeros_like(x)])

    def distance_m(self, p: Vectors, q: Vectors) -> Floats:
        return self.meters_per_unit * sphere.length(q - p)

    def azimuth(self, p: Vectors, q: Vectors) -> Floats:
        return np.arctan2(q[0] - p[0], q[1] - p[1])

    def boxes(self, centers: Vectors, steps: Floats) -> Floats:
        radius = steps * _ROOT_3 * self.side
        return np.concatenate([centers[:2] - radius, centers[:2] + radius])


def check_degrees(x: Floats, y: Floats) -> None:
    """Refuse what cannot be longitudes and latitudes."""
    if (beyond := np.abs(y) > 90).any():
        lon, lat = x[beyond][0], y[beyond][0]
        raise InputError(
            f"Latitude {lat:.10g} is outside −90 to 90.",
            f"Longitude comes first: is the pair swapped? Try {lat:.10g}, {lon:.10g}."
            if abs(lon) <= 90 and abs(lat) <= 360
            else "Give degrees, longitude first.",
        )
    if (beyond := np.abs(x) > MAX_LONGITUDE).any():
        raise InputError(
            f"Longitude {x[beyond][0]:.10g} is outside −{MAX_LONGITUDE} to {MAX_LONGITUDE}.",
            "Give degrees of longitude and latitude (EPSG:4326).",
        )
