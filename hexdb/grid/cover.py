"""Which cells a geometry covers, found down a quadtree so that work follows the answer."""

import warnings
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from hexdb.errors import HexdbWarning, InputError
from hexdb.grid.arguments import choice
from hexdb.grid.arrays import Bools, Floats, Geometries, Ints, Vectors
from hexdb.grid.lattice import Lattice, Position
from hexdb.grid.polygons import boundaries
from hexdb.grid.surfaces import Globe, Surface

Mode: TypeAlias = Literal["center", "overlap", "within"]

_LEAF_LEVEL = 1
_BATCH = 2048
_CELL_RADIUS = 0.6
"""In lattice steps: a little more than from a center to its corners."""


class Squares(NamedTuple):
    """Nodes of the quadtree: 2^level by 2^level rhombi, starting from (i, j)."""

    diamond: Ints
    i: Ints
    j: Ints
    level: int

    def take(self, index: Bools | slice) -> "Squares":
        return Squares(self.diamond[index], self.i[index], self.j[index], self.level)

    def split(self, level: int, lattice: Lattice) -> "Squares":
        """The smaller squares in these, but for those beyond the lattice."""
        if level >= self.level:
            return self
        steps = np.arange(0, 1 << self.level, 1 << level)
        grown = (self.diamond[:, None, None], self.i[:, None, None] + steps[:, None])
        diamond, i, j = (
            values.ravel() for values in np.broadcast_arrays(*grown, self.j[:, None, None] + steps)
        )
        first, last = lattice.extent
        beyond = (np.maximum(i, j) > last) | (np.minimum(i, j) + (1 << level) <= first)
        return Squares(diamond, i, j, level).take(~beyond)

    def cells(self, lattice: Lattice) -> Ints:
        return lattice.join(*self.split(0, lattice)[:3])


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
        warnings.warn(f"Repaired an invalid geometry: {reason}.", HexdbWarning, stacklevel=4)
        geometry = shapely.make_valid(geometry, method="structure")
    if isinstance(surface, Globe) and (np.abs(x) > 180).any():
        world = shapely.box(-180, -90, 180, 90)
        turns = range(-720, 721, 360)
        geometry = shapely.union_all([translate(geometry, turn) & world for turn in turns])
    return geometry


def cover(surface: Surface[Lattice], geometry: BaseGeometry, mode: Mode, limit: int) -> Ints:
    """The sorted cells of a clean geometry."""
    choice("mode", mode, get_args(Mode))
    if mode == "within" and isinstance(geometry, shapely.GeometryCollection):
        # GEOS finds that a prepared mix of areas and points covers nothing.
        parts = shapely.get_parts(shapely.union_all(geometry))
        geometry = shapely.union_all(parts[shapely.get_dimensions(parts) == 2])
    lattice, count = surface.lattice, 0
    first, last = lattice.extent
    found = [lattice.ownerless[select(surface, geometry, lattice.ownerless, mode)]]
    for squares, is_inside in descend(surface, geometry, _LEAF_LEVEL):
        count += len(squares.i) * min(1 << squares.level, last - first + 1) ** 2
        if count > limit:
            raise InputError(
                f"The geometry covers more than {limit:,} cells.",
                "Use a coarser grid or a smaller geometry, or raise max_cells.",
            )
        cells = squares.cells(lattice)
        if not is_inside:
            cells = cells[select(surface, geometry, cells, mode)]
            count -= len(squares.i) * 4**squares.level - len(cells)
        found.append(cells)
    return np.sort(np.concatenate(found))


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


def descend(
    surface: Surface[Lattice], geometry: BaseGeometry, level: int
) -> Iterator[tuple[Squares, bool]]:
    """Squares that lie wholly in a geometry, and those of this level that may touch it."""
    shapely.prepare(geometry)
    stack = [Squares(*surface.lattice.roots())]
    while stack:
        squares = stack.pop()
        if len(squares.i) > _BATCH:
            stack += [squares.take(slice(_BATCH, None)), squares.take(slice(_BATCH))]
            continue
        touches, is_inside = _relate(surface, geometry, squares)
        yield squares.take(is_inside), True
        partial = squares.take(touches & ~is_inside)
        if squares.level <= level:
            yield partial, False
        elif len(partial.i):
            stack.append(partial.split(squares.level - 1, surface.lattice))


def _relate(
    surface: Surface[Lattice], geometry: BaseGeometry, squares: Squares
) -> tuple[Bools, Bools]:
    """Whether a box around each square's cells touches the geometry, and lies in it."""
    span = np.minimum(1 << squares.level, surface.lattice.extent[1] + 1 - np.array(squares[1:3]))
    x, y = 6 * np.array(squares[1:3]) + 3 * span
    # Half the long diagonal, and room for the cells on the rim.
    steps = 3**0.5 / 2 * span.max(axis=0) + _CELL_RADIUS
    boxes = _boxes(surface, surface.points(Position(squares.diamond, x, y)), steps)
    touches = shapely.intersects(geometry, boxes)
    is_inside = shapely.is_missing(boxes)
    is_inside[touches] = shapely.covers(geometry, boxes[touches])
    return np.logical_or.reduce(touches), np.logical_and.reduce(is_inside)


def _boxes(surface: Surface[Lattice], centers: Vectors, steps: Floats) -> Geometries:
    """A row of boxes; on a globe a second row too, for what reaches past ±180°, or None."""
    west, south, east, north = surface.boxes(centers, steps)
    if isinstance(surface, Globe):
        west = np.array([west.clip(-180), np.where(east > 180, -180, west + 360)])
        east = np.array([east.clip(max=180), np.where(east > 180, east - 360, 180)])
        west[west >= 180] = np.nan
    return np.atleast_2d(shapely.box(west, south, east, north))
