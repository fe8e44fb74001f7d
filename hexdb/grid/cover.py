"""Which cells a geometry covers: as IDs, as ranges of IDs, or with their shares."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from hexdb.errors import InputError, warn_user
from hexdb.grid import rims
from hexdb.grid.arguments import choice
from hexdb.grid.arrays import Bools, Floats, Geometries, Ints, Vectors, simple_parts
from hexdb.grid.lattice import Lattice
from hexdb.grid.measures import areas
from hexdb.grid.polygons import boundaries
from hexdb.grid.shares import shares
from hexdb.grid.surfaces import Globe, Surface

Mode: TypeAlias = Literal["center", "overlap", "within"]

_BATCH = 8192
_CELL_RADIUS = 0.6
"""In lattice steps: a little more than from a center to its corners."""


def clean(surface: Surface[Lattice], geometry: shapely.Geometry) -> BaseGeometry:
    """A valid copy of a user's geometry, within ±180°."""
    if not isinstance(geometry, BaseGeometry):
        raise InputError(
            f"A {type(geometry).__name__} is not a geometry.",
            "Give Shapely geometry, such as shapely.box(5.9, 45.8, 10.5, 47.8).",
        )
    x, y = shapely.get_coordinates(geometry).T
    surface.check(x, y)
    if np.isnan(x + y).any():
        raise InputError("The geometry has a NaN coordinate.", "Drop that point.")
    if isinstance(surface, Globe) and (np.abs(x) > 720).any():
        raise InputError(
            f"The geometry has longitude {x[np.abs(x).argmax()]:.10g}.",
            "Transform it to degrees of longitude and latitude (EPSG:4326).",
        )
    geometry = shapely.force_2d(geometry)
    if not geometry.is_valid:
        reason = shapely.is_valid_reason(geometry)
        warn_user(f"Repaired an invalid geometry: {reason}.")
        geometry = shapely.make_valid(geometry, method="structure")
    if isinstance(surface, Globe) and (np.abs(x) > 180).any():
        world = shapely.box(-180, -90, 180, 90)
        turns = range(-720, 721, 360)
        geometry = shapely.union_all([translate(geometry, turn) & world for turn in turns])
    return geometry


def polygons_of(geometry: BaseGeometry) -> BaseGeometry:
    """A geometry's area alone, with what several members of a collection cover only once."""
    if isinstance(geometry, shapely.Polygon | shapely.MultiPolygon):
        return geometry
    parts, _ = simple_parts(np.array([geometry]))
    return shapely.union_all([shapely.Polygon(), *parts[shapely.get_dimensions(parts) == 2]])


def cover(surface: Surface[Lattice], geometry: BaseGeometry, mode: Mode, limit: int) -> Ints:
    """The sorted cells of a clean geometry."""
    _refuse_if_far_too_large(surface, geometry, limit)
    batches = _at_most(limit, cover_ranges(surface, geometry, mode).cells(surface.lattice))
    return np.concatenate([np.empty(0, np.int64), *(cells for _, cells in batches)])


def cover_ranges(surface: Surface[Lattice], geometry: BaseGeometry, mode: Mode) -> rims.Runs:
    choice("mode", mode, get_args(Mode))
    if mode == "within":
        geometry = polygons_of(geometry)
    geometries = np.array([geometry])
    owner, rim = rims.rim(surface, geometries)
    batches = np.array_split(rim, len(rim) // _BATCH + 1)
    chosen = np.concatenate([select(surface, geometry, cells, mode) for cells in batches])
    return rims.inside(surface, geometries, owner, rim).joined(owner[chosen], rim[chosen])


def cover_shares(
    surface: Surface[Lattice], geometry: BaseGeometry, limit: int
) -> tuple[Ints, Floats]:
    """The sorted cells of a clean geometry, and how much of each it covers."""
    _refuse_if_far_too_large(surface, geometry, limit)
    batches = _at_most(limit, shares(surface, np.array([polygons_of(geometry)])))
    _, cells, portions = (np.concatenate(column) for column in zip(*batches, strict=True))
    order = np.argsort(cells, kind="stable")
    return cells[order], portions[order]


def select(surface: Surface[Lattice], geometry: BaseGeometry, cells: Ints, mode: Mode) -> Bools:
    """Which of these cells count as covered."""
    shapely.prepare(geometry)
    centers = surface.centers(cells)
    chosen = shapely.intersects_xy(geometry, *surface.coordinates(centers))
    if mode == "overlap":
        # Boxes cost a fraction of what polygons do, and rule most cells out.
        rest = np.flatnonzero(~chosen)
        boxes = _boxes(surface, centers[:, rest], np.full(len(rest), _CELL_RADIUS))
        near = rest[shapely.intersects(geometry, boxes).any(axis=0)]
        chosen[near] = shapely.intersects(geometry, boundaries(surface, cells[near]))
    elif mode == "within":
        chosen[chosen] = shapely.covers(geometry, boundaries(surface, cells[chosen]))
    return chosen


def _refuse_if_far_too_large(surface: Surface[Lattice], geometry: BaseGeometry, limit: int) -> None:
    """At once, by its area. No projection makes a cell four times as large as the mean."""
    in_degrees = isinstance(surface, Globe)
    most = 4 * max(limit, _BATCH) * surface.hexagon_area_m2 / surface.unit_m**2
    # The flat area is no less than the true one, and far quicker.
    flat = geometry.area * (np.radians(1) ** 2 if in_degrees else 1)
    if flat > most and areas(np.array([geometry]), in_degrees=in_degrees)[0] > most:
        raise _too_many(limit)


def _at_most(limit: int, batches: Iterable[Any]) -> Iterator[Any]:
    count = 0
    for batch in batches:
        if (count := count + len(batch[0])) > limit:
            raise _too_many(limit)
        yield batch


def _too_many(limit: int) -> InputError:
    return InputError(
        f"The geometry covers more than {limit:,} cells.",
        "Use cover_ranges, a coarser grid or a smaller geometry, or raise max_cells.",
    )


def _boxes(surface: Surface[Lattice], centers: Vectors, steps: Floats) -> Geometries:
    """A row of boxes; on a globe a second row too, for what reaches past ±180°, or None."""
    west, south, east, north = surface.boxes(centers, steps)
    if isinstance(surface, Globe):
        west = np.array([west.clip(-180), np.where(east > 180, -180, west + 360)])
        east = np.array([east.clip(max=180), np.where(east > 180, east - 360, 180)])
        west[west >= 180] = np.nan
    return np.atleast_2d(shapely.box(west, south, east, north))
