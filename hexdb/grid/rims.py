"""A geometry's rim is the cells along its outline. The rest lie wholly inside it or outside.

So work follows the outline, and not the area. These functions take an array of clean geometries;
a row's `owner` is the position of its geometry.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats, Geometries, Ints, ragged_batches, simple_parts
from hexdb.grid.ids import SLOT_BITS
from hexdb.grid.lattice import Lattice, PlaneLattice, Position
from hexdb.grid.surfaces import Globe, Plane, Surface

MAX_OUTLINE = 50_000_000
"""The longest outline, in spacings."""

_STRIDE = 0.25
"""In lattice steps. All within 0.28 of a triangle lies in the three cells on its vertices."""
_BATCH = 32_768
_CELL = 1 << SLOT_BITS


class Runs(NamedTuple):
    """Ranges of IDs, from `start` up to but not including `stop`. Some may name no cell."""

    owner: Ints
    start: Ints
    stop: Ints

    def joined(self, owner: Ints, cells: Ints) -> "Runs":
        """With some more cells: in order, and with those that adjoin made one."""
        more = owner, cells, cells + _CELL
        owner, start, stop = (np.concatenate(pair) for pair in zip(self, more, strict=True))
        order = np.lexsort((start, owner))
        owner, start, stop = owner[order], start[order], stop[order]
        is_first = _changes(owner) | (start != np.roll(stop, 1))
        return Runs(owner[is_first], start[is_first], stop[np.roll(is_first, -1)])

    def cells(self, lattice: Lattice, size: int = _BATCH) -> Iterator[tuple[Ints, Ints]]:
        """Owners and cells, up to so many at a time."""
        for run, place in ragged_batches((self.stop - self.start) // _CELL, size):
            ids = self.start[run] + _CELL * place
            is_cell = lattice.nearest_id(ids) == ids
            yield self.owner[run[is_cell]], ids[is_cell]


def strides(
    surface: Surface[Lattice], geometries: Geometries
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Outlines in short pieces: their owners, and rows of x and y for their starts and their ends.

    A polygon lies on the left of its pieces, and a point is a piece of no length.
    """
    parts, owners = simple_parts(shapely.orient_polygons(geometries))
    rings, part = shapely.get_rings(parts, return_index=True)
    is_other = shapely.get_dimensions(parts) < 2
    points, line = shapely.get_coordinates(np.append(rings, parts[is_other]), return_index=True)
    owner = np.append(owners[part], owners[is_other])[line]
    following = np.arange(len(line)) + (np.diff(line, append=-1) == 0)
    starts, ends = points.T, points[following].T
    lengths, least = _lengths(surface, starts, ends)
    if (longest := np.bincount(owner, lengths).max(initial=0)) > MAX_OUTLINE:
        raise InputError(
            f"The geometry's outline is {longest:.3g} cells long, over the limit of "
            f"{MAX_OUTLINE:,}.",
            "Use a coarser grid or a smaller geometry.",
        )
    stretch = surface.lattice.solid.max_stretch if isinstance(surface, Globe) else 1
    counts = np.maximum(lengths * stretch / _STRIDE, least).astype(np.int64) + 1
    for side, place in ragged_batches(counts, _BATCH):
        a, b, count = starts[:, side], ends[:, side], counts[side]
        # In this form a piece ends exactly where the next one starts.
        first, last = ((1 - t) * a + t * b for t in (place / count, (place + 1) / count))
        yield owner[side], first, last


def _lengths(surface: Surface[Lattice], starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
    """The most spacings that each side may be long; and its degrees, since near a pole it curls."""
    across, up = ends - starts
    if isinstance(surface, Plane):
        return np.hypot(across, up) / (3**0.5 * surface.side), np.zeros(len(up))
    assert isinstance(surface, Globe)
    widest = np.cos(np.radians(np.clip(0, *np.sort([starts[1], ends[1]], axis=0))))
    radians = np.radians(np.hypot(across * widest, up))
    return radians * surface.radius_m / surface.spacing_m, np.abs(across)


def locate(surface: Surface[Lattice], xy: Floats) -> Position:
    return surface.locate(surface.from_coordinates(*xy))


def triangles(lattice: Lattice, at: Position) -> Position:
    """The vertices of the triangle at each spot, as three rows."""
    first, last = lattice.extent
    last -= isinstance(lattice, PlaneLattice)  # no cell lies beyond its last rhombus
    i, j = (6 * np.floor(sixths / 6).clip(first, last).astype(np.int64) for sixths in at[1:])
    is_lower = at.x - i > at.y - j
    x, y = np.array([i, i + 6 * is_lower, i + 6]), np.array([j, j + 6 * ~is_lower, j + 6])
    return Position(np.broadcast_to(at.diamond, x.shape), x, y)


def rim(surface: Surface[Lattice], geometries: Geometries) -> tuple[Ints, Ints]:
    """Owners and cells, in order: all that an outline touches, and some beside those."""
    found = [np.empty((2, 0), np.int64)]
    for owner, starts, ends in strides(surface, geometries):
        vertices = triangles(surface.lattice, locate(surface, (starts + ends) / 2))
        is_new = _changes(owner, vertices.diamond[0], *vertices.x[:2], vertices.y[0])
        cells = surface.lattice.encode(vertices.take((slice(None), is_new)))
        found.append(distinct_pairs(np.tile(owner[is_new], 3), cells.ravel())[0])
    owner, cells = distinct_pairs(*np.concatenate(found, axis=1))[0]
    return owner, cells


def distinct_pairs(owner: Ints, cells: Ints) -> tuple[Ints, Ints]:
    """A row of owners and one of cells, in order; and where each given pair stands in them."""
    order = np.lexsort((cells, owner))
    pairs = np.array([owner[order], cells[order]])
    is_first = _changes(*pairs)
    places = np.empty_like(order)
    places[order] = np.cumsum(is_first) - 1
    return pairs[:, is_first], places


def inside(surface: Surface[Lattice], geometries: Geometries, owner: Ints, rim: Ints) -> Runs:
    """The cells within the geometries that are not of their rims.

    IDs that share their upper bits make a square. Going up from the rim, each square of the
    quadtree that holds no cell of it is all in or all out, so one center decides.
    """
    lattice = surface.lattice
    top = lattice.roots()[3]
    origin = PlaneLattice.FIRST_ID if isinstance(lattice, PlaneLattice) else 0
    squares, found = (rim - origin) >> SLOT_BITS, []
    for level in range(top + 1):
        width = 4 if level < top else 16  # above the top, one parent holds every diamond
        parents, child = np.divmod(squares, width)
        is_first = _changes(owner, parents)
        is_free = np.ones((is_first.sum(), width), bool)
        is_free[np.cumsum(is_first) - 1, child] = False
        owner, squares = owner[is_first], parents[is_first]
        row, child = np.nonzero(is_free)
        size = _CELL << 2 * level
        start = origin + (squares[row] * width + child) * size
        found.append((owner[row], start, start + size))
    owner, start, stop = np.concatenate(found, axis=1)
    cells = lattice.nearest_id(start) & -_CELL
    is_kept = (start <= cells) & (cells < stop)
    is_kept[is_kept] = holds(surface, geometries[owner[is_kept]], cells[is_kept])
    return Runs(owner[is_kept], start[is_kept], stop[is_kept])


def holds(surface: Surface[Lattice], geometries: Geometries, cells: Ints) -> Bools:
    """Whether each geometry holds its cell's center."""
    shapely.prepare(geometries)
    return shapely.intersects_xy(geometries, *surface.coordinates(surface.centers(cells)))


def _changes(*columns: Ints) -> Bools:
    """Where a run of equal rows starts."""
    is_first = np.ones(len(columns[0]), bool)
    is_first[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return is_first
