"""The edge, corner or part under a point, as a map editor's pointer needs it.

All is judged on the flat lattice, from the point's three barycentric weights in its triangle.
The answer always belongs to the point's own cell, and a tie goes to the lowest ID.
"""

from numbers import Real
from typing import NamedTuple

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.lattice import Lattice, Position
from hexdb.grid.solids import DIAMOND_CORNERS, FACE_CORNERS

_TRIANGLES = 6 * DIAMOND_CORNERS[FACE_CORNERS]
_CENTROIDS = _TRIANGLES.sum(axis=1) // 3
_OPPOSITE_SIDES = (3 * _CENTROIDS[:, None] - _TRIANGLES) // 2
_NO_ID = np.iinfo(np.int64).max


class _Pick(NamedTuple):
    cell: Ints
    edge: Ints
    corner: Ints
    toward_center: Floats
    """1 at the cell's center, 0 on its boundary."""
    toward_corner: Floats
    """1 at the corner, 0 on the way from the center to the edge's middle."""


def edge_at(lattice: Lattice, at: Position) -> Ints:
    """The nearest edge of each point's cell."""
    return _pick(lattice, at).edge


def corner_at(lattice: Lattice, at: Position) -> Ints:
    """The nearest corner of each point's cell."""
    return _pick(lattice, at).corner


def part_at(lattice: Lattice, at: Position, room: float = 0.5) -> Ints:
    """The cell, edge or corner at each point.

    Edges and corners get the outer `room` of the way from a cell's center to its boundary.
    """
    if not isinstance(room, Real) or not 0 <= room <= 1:
        raise InputError(
            f"The room for edges and corners must be from 0 to 1, not {room!r}.",
            "0 picks only cells, and the default is 0.5.",
        )
    pick = _pick(lattice, at)
    in_cell = np.maximum(pick.toward_center, 0) >= room - lattice.tie_width
    at_corner = pick.toward_corner > 1 - room + lattice.tie_width
    return np.select([in_cell, at_corner], [pick.cell, pick.corner], pick.edge)


def _pick(lattice: Lattice, at: Position) -> _Pick:
    x, y = at.x / 6, at.y / 6
    cell = lattice.nearest_cell(at.diamond, x, y)
    i, j = lattice.rhombus(x), lattice.rhombus(y)
    a, b = x - i, y - j
    half = (a <= b).astype(np.int64)
    weights = np.column_stack([1 - np.maximum(a, b), np.minimum(a, b), np.abs(a - b)])
    weights = np.where(half[:, None], weights, weights[:, [0, 2, 1]])
    rhombus = Position(at.diamond, 6 * i.astype(np.int64), 6 * j.astype(np.int64))
    origin = rhombus.take((slice(None), None))

    own = lattice.encode(origin.moved(_TRIANGLES[half])) == cell[:, None]
    others = weights[~own].reshape(-1, 2)
    second, third = others.max(axis=1), others.min(axis=1)
    nearest = ~own & (weights <= third[:, None] + lattice.tie_width)
    sides = lattice.encode(origin.moved(_OPPOSITE_SIDES[half]))
    edge = np.where(nearest, sides, _NO_ID).min(axis=1)
    corner = lattice.encode(rhombus.moved(_CENTROIDS[half]))

    # On a side or a vertex of the triangle, the triangles beyond are as near as this one.
    on_link, on_center = third <= lattice.tie_width, second <= lattice.tie_width
    corner[on_link] = _lowest(lattice.edge_corners(edge[on_link]))
    edge[on_center] = _lowest(lattice.cell_edges(cell[on_center]))
    corner[on_center] = _lowest(lattice.cell_corners(cell[on_center]))
    return _Pick(cell, edge, corner, weights[own] - second, 3 * third)


def _lowest(parts: Ints) -> Ints:
    return np.asarray(np.where(parts == 0, _NO_ID, parts).min(axis=1))
