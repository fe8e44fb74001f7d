"""How much of each cell polygons cover.

Where the projection keeps areas, that is summed along the outline on the flat lattice, where all
cells are one hexagon. What this leaves in doubt is cut out of the cells' polygons, as in SQL.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import shapely

from hexdb.grid import rims
from hexdb.grid.arrays import Bools, Floats, Geometries, Ints, simple_parts
from hexdb.grid.lattice import Lattice, Position
from hexdb.grid.measures import SLIVER, areas, clip, subdivide
from hexdb.grid.polygons import boundaries
from hexdb.grid.projections import EqualArea
from hexdb.grid.solids import DIRECTIONS
from hexdb.grid.sphere import EARTH_FLATTENING
from hexdb.grid.surfaces import Globe, Surface

_DOUBT = 0.002
"""A cell's polygon strays from its true sides, so a share this near to 0 or 1 may be 0 or 1."""
_MAX_BEND = 4e-6
"""The share of a cell that may lie between a piece of an outline and its chord."""
_MAX_VERTICES = 512
_BATCH = 32_768

_NORMALS = DIRECTIONS @ np.array([(2, -1), (-1, 2)])
"""A point's product with one of these is 1 on that side of the hexagon about (0, 0)."""


def shares(
    surface: Surface[Lattice], polygons: Geometries, size: int = _BATCH
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Batches of owners, cells and shares above 0, in no order. The polygons must be clean."""
    owner, cells, swept, is_touched = _sweep(surface, polygons)
    found = swept % 1
    found[~is_touched] = rims.holds(surface, polygons[owner[~is_touched]], cells[~is_touched])
    is_clear = (np.abs(found - 0.5) < 0.5 - _DOUBT) & (surface.lattice.sides(cells) == 6)
    is_doubtful = is_touched & ~is_clear
    # A strip between a true side and a polygon's may count twice or not at all. A small zone
    # cannot afford that, so all of it is cut out.
    is_small = np.bincount(owner, np.where(is_doubtful, -1, found)) < 0
    if (doubtful := np.flatnonzero(is_doubtful | is_small[owner])).size:
        found[doubtful] = _cut_out(surface, polygons, owner[doubtful], cells[doubtful])
    yield owner[found > 0], cells[found > 0], found[found > 0]
    for owners, whole in rims.inside(surface, polygons, owner, cells).cells(surface.lattice, size):
        yield owners, whole, np.ones(len(whole))


def _sweep(surface: Surface[Lattice], polygons: Geometries) -> tuple[Ints, Ints, Floats, Bools]:
    """The rims: owners, cells, their shares give or take whole ones, and which the outline enters.

    A share is NaN where the outline crosses a seam, or if the projection distorts areas.
    """
    if isinstance(surface, Globe) and not isinstance(surface.projection, EqualArea):
        owner, cells = rims.rim(surface, polygons)
        return owner, cells, np.full(len(cells), np.nan), np.ones(len(cells), bool)
    found: list[Any] = [(np.empty((2, 0), np.int64), np.empty(0), np.empty(0))]
    for owner, start, middle, end in _chords(surface, polygons):
        centers = rims.triangles(surface.lattice, middle)
        a, b = (np.array([at.x - centers.x, at.y - centers.y]) / 6 for at in (start, end))
        swept, is_in = _in_hexagon(a.reshape(2, -1), b.reshape(2, -1))
        is_torn = np.tile((start.diamond != middle.diamond) | (end.diamond != middle.diamond), 3)
        swept[is_torn] = np.nan
        pairs, row = rims.distinct_pairs(np.tile(owner, 3), surface.lattice.encode(centers).ravel())
        found.append((pairs, np.bincount(row, swept), np.bincount(row, is_in | is_torn)))
    pairs, swept, pieces = (np.concatenate(column, axis=-1) for column in zip(*found, strict=True))
    (owner, cells), row = rims.distinct_pairs(*pairs)
    return owner, cells, np.bincount(row, swept).astype(float), np.bincount(row, pieces) > 0


def _chords(
    surface: Surface[Lattice], polygons: Geometries
) -> Iterator[tuple[Ints, Position, Position, Position]]:
    """The outlines in pieces that are straight on the lattice: owners, starts, middles and ends."""
    for owner, starts, ends in rims.strides(surface, polygons):
        while len(owner):
            middles = (starts + ends) / 2
            a, m, b = (rims.locate(surface, xy) for xy in (starts, middles, ends))
            bend = np.abs((m.x - a.x) * (b.y - a.y) - (m.y - a.y) * (b.x - a.x)) / 72
            is_bent = (bend > _MAX_BEND) & (a.diamond == m.diamond) & (b.diamond == m.diamond)
            yield owner[~is_bent], a.take(~is_bent), m.take(~is_bent), b.take(~is_bent)
            owner, middles = np.tile(owner[is_bent], 2), middles[:, is_bent]
            starts, ends = np.c_[starts[:, is_bent], middles], np.c_[middles, ends[:, is_bent]]


def _in_hexagon(a: Floats, b: Floats) -> tuple[Floats, Bools]:
    """What each piece adds to the share of the hexagon about (0, 0), and whether it enters it.

    By Green's theorem a share is the area that a ray from the center sweeps, along the outline
    within the hexagon and then along the hexagon's sides, back to where the outline came in. The
    way along the sides undoes the turn of each piece, but for whole turns.
    """
    start, slope = _NORMALS[:3] @ a, _NORMALS[:3] @ (b - a)
    slope[slope == 0] = 1e-300
    near, far = (-1 - start) / slope, (1 - start) / slope
    enter, leave = np.minimum(near, far).max(axis=0), np.maximum(near, far).min(axis=0)
    enter, leave = enter.clip(0), leave.clip(max=1)
    is_in = enter < leave
    a, b = a[:, is_in], b[:, is_in]
    p, q = ((1 - t) * a + t * b for t in (enter[is_in], leave[is_in]))
    swept = np.zeros(len(is_in))
    swept[is_in] = (p[0] * q[1] - p[1] * q[0]) / 2 + _turn(p) - _turn(q)
    return swept, is_in


def _turn(points: Floats) -> Floats:
    """The share of the hexagon that a ray sweeps, from the first side's middle to each point."""
    reach = np.array([x * points[0] + y * points[1] for x, y in _NORMALS])
    side = reach.argmax(axis=0)
    x, y = DIRECTIONS[side].T
    return side / 6 + (x * points[1] - y * points[0]) / (4 * reach.max(axis=0).clip(1e-300))


def _cut_out(surface: Surface[Lattice], polygons: Geometries, owner: Ints, cells: Ints) -> Floats:
    """The share of each cell's polygon that lies in its owner."""
    parts, owners = simple_parts(polygons)
    pieces, part = subdivide(parts, _MAX_VERTICES)
    shapely.prepare(pieces)
    is_earth = isinstance(surface, Globe) and surface.is_earth
    measure = partial(
        areas, in_degrees=isinstance(surface, Globe), flattening=EARTH_FLATTENING * is_earth
    )
    # Each owner's boxes are moved aside from the others', so that one tree serves them all.
    west, _, east, _ = shapely.total_bounds(pieces)
    aside = 2 * (east - west) * np.array([1, 0, 1, 0])
    tree = shapely.STRtree(shapely.box(*(shapely.bounds(pieces) + np.outer(owners[part], aside)).T))
    found = []
    for first in range(0, len(cells), _BATCH):
        own = owner[first : first + _BATCH]
        distinct, which = np.unique(cells[first : first + _BATCH], return_inverse=True)
        shapes = boundaries(surface, distinct)
        wholes, shapes = measure(shapes)[which], shapes[which]
        bounds = shapely.bounds(shapes)
        bounds[:, ::2] = bounds[:, ::2].clip(west, east)
        row, piece = tree.query(shapely.box(*(bounds + np.outer(own, aside)).T))
        meets = shapely.intersects(pieces[piece], shapes[row])
        row, piece = row[meets], piece[meets]
        covered = clip(shapes[row], pieces[piece])[0]
        # A tiny polygon counts, but not the sliver that rounding leaves along a side.
        least = SLIVER * np.minimum(shapely.area(shapes[row]), shapely.area(pieces[piece]))
        kept = shapely.area(covered) > least
        found.append(np.bincount(row[kept], measure(covered[kept]), len(own)) / wholes)
    portions = np.concatenate(found)
    return np.where(portions > 1 - SLIVER, 1, portions)
