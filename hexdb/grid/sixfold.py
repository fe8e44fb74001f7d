"""Sixfold coordinates: one skewed integer lattice that names every part of the plane.

Cell (q, r) is at 6·(q + r, r), an edge is halfway between its two cells, and a corner is at the
mean of its three. The coordinates next to a part name that part with an orientation, which
counts 30° turns counterclockwise from (1, 0).

Every function takes whole numbers or arrays of them. Where a plain answer is None, an array of
numbers holds −1.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hexdb.errors import InputError
from hexdb.grid.arguments import Batch, check_ids, integers
from hexdb.grid.arrays import Ints, OneOrMany
from hexdb.grid.grid import Grid
from hexdb.grid.ids import SLOT_AT, SLOT_KINDS, SLOT_OFFSETS, Kind
from hexdb.grid.lattice import BETWEEN, PlaneLattice, Position
from hexdb.grid.solids import DIRECTIONS, TURNS

_LIMIT = 2**31 - 1  # as SQL's integer
_OFFSETS = np.stack([DIRECTIONS, BETWEEN], axis=1).reshape(12, 2)
_SLOT_ORIENTATIONS = (range(12), (0, 6), (2, 8), (4, 10), (2, 6, 10), (0, 4, 8))
"""A cell faces any way, an edge one of its two cells, and a corner one of its three."""


def _tables() -> tuple[Ints, Ints]:
    """By (x mod 6, y mod 6): the slot of the part named there, and its orientation."""
    slots, orientations = SLOT_AT.copy(), np.full((6, 6), -1)
    for slot, ways in enumerate(_SLOT_ORIENTATIONS):
        x, y = (SLOT_OFFSETS[slot] + _OFFSETS[list(ways)]).T % 6
        slots[x, y], orientations[x, y] = slot, ways
    return slots, orientations


_SLOT, _ORIENTATION = _tables()


def from_part(grid: Grid, ids: ArrayLike) -> tuple[OneOrMany, OneOrMany]:
    """The coordinates (x, y) of cells, edges or corners of a plane grid."""
    return _place(grid, None, ids)


def to_part(grid: Grid, x: ArrayLike, y: ArrayLike) -> OneOrMany:
    """The ID of the part that coordinates name, with an orientation or without."""
    x, y = _anchors(*_coordinates(x, y))
    return _plain(_plane(grid).encode(Position(np.zeros_like(x), x, y)))


def kind(x: ArrayLike, y: ArrayLike) -> OneOrMany:
    """What coordinates name: "cell", "edge", "corner" or, for one in six, None."""
    x, y = _coordinates(x, y)
    return np.array([*SLOT_KINDS, None])[_SLOT[x % 6, y % 6]]


def orientation(x: ArrayLike, y: ArrayLike) -> OneOrMany:
    """Which way an oriented part faces, from 0 to 11; None for any other coordinates."""
    x, y = _coordinates(x, y)
    return _plain_or_none(_ORIENTATION[x % 6, y % 6])


def anchor(x: ArrayLike, y: ArrayLike) -> tuple[OneOrMany, OneOrMany]:
    """The coordinates of the same part with no orientation."""
    x, y = _anchors(*_coordinates(x, y))
    return _plain(x), _plain(y)


def orient(x: ArrayLike, y: ArrayLike, orientation: ArrayLike) -> tuple[OneOrMany, OneOrMany]:
    """The coordinates of the same part, facing a given way (taken modulo 12)."""
    x, y, way = _coordinates(x, y, orientation)
    x, y = _anchors(x, y)
    slot = _SLOT[x % 6, y % 6]
    x, y = x + _OFFSETS[way % 12, 0], y + _OFFSETS[way % 12, 1]
    if (wrong := _ORIENTATION[x % 6, y % 6] != way % 12).any():
        culprit = slot[wrong][0]
        raise InputError(
            f"This {SLOT_KINDS[culprit]} cannot have the orientation {way[wrong][0]}.",
            f"It can face its cells: {', '.join(map(str, _SLOT_ORIENTATIONS[culprit]))}.",
        )
    return _plain(x), _plain(y)


def rotate(
    x: ArrayLike, y: ArrayLike, turns: ArrayLike = 1, *, about: tuple[ArrayLike, ArrayLike] = (0, 0)
) -> tuple[OneOrMany, OneOrMany]:
    """Coordinates after so many 60° turns counterclockwise about the cell at `about`."""
    x, y, turns, pivot_x, pivot_y = _coordinates(x, y, turns, *about)
    _check_cells(pivot_x, pivot_y)
    matrix, x, y = TURNS[turns % 6], x - pivot_x, y - pivot_y
    return (
        _plain(pivot_x + matrix[..., 0, 0] * x + matrix[..., 0, 1] * y),
        _plain(pivot_y + matrix[..., 1, 0] * x + matrix[..., 1, 1] * y),
    )


def rotate_part(grid: Grid, ids: ArrayLike, turns: ArrayLike, about: ArrayLike) -> OneOrMany:
    """The IDs of parts after so many 60° turns counterclockwise about the cell with that ID."""
    pivot = _place(grid, "cell", about)
    return to_part(grid, *rotate(*from_part(grid, ids), turns, about=pivot))


def hexant(x: ArrayLike, y: ArrayLike, *, about: tuple[ArrayLike, ArrayLike] = (0, 0)) -> OneOrMany:
    """Which sixth of the plane around a cell holds the coordinates, from 0 to 5.

    Each holds its first axis: (1, 0) is in 0 and (1, 1) in 1. The cell itself gives None.
    """
    x, y, pivot_x, pivot_y = _coordinates(x, y, *about)
    _check_cells(pivot_x, pivot_y)
    x, y = x - pivot_x, y - pivot_y
    left_of_axis = [y, y - x, -x, -y, x - y, x]
    within = [(left_of_axis[k] >= 0) & (left_of_axis[(k + 1) % 6] < 0) for k in range(6)]
    return _plain_or_none(np.select(within, range(6), -1))


def _plane(grid: Grid) -> PlaneLattice:
    if not isinstance(lattice := getattr(grid, "lattice", None), PlaneLattice):
        raise InputError(
            f"Only a plane has sixfold coordinates, and {grid!r} is not a plane grid.",
            "Pass Grid(shape='plane', side=1), or the grid of such a map.",
        )
    return lattice


def _place(grid: Grid, kind: Kind | None, ids: ArrayLike) -> tuple[OneOrMany, OneOrMany]:
    lattice, parts = _plane(grid), integers(ids)
    check_ids(lattice, kind, parts.ravel())
    _, x, y = lattice.decode(parts)
    return _plain(x), _plain(y)


def _anchors(x: Ints, y: Ints) -> tuple[Ints, Ints]:
    if (wrong := _SLOT[x % 6, y % 6] < 0).any():
        raise InputError(
            f"({x[wrong][0]}, {y[wrong][0]}) names no part.",
            "Cells are at multiples of 6, edges at the other multiples of 3, "
            "and corners at (4, 2) and (2, 4) modulo 6.",
        )
    way = _ORIENTATION[x % 6, y % 6]
    return x - _OFFSETS[way, 0] * (way >= 0), y - _OFFSETS[way, 1] * (way >= 0)


def _check_cells(x: Ints, y: Ints) -> None:
    if (wrong := (x % 6 != 0) | (y % 6 != 0)).any():
        raise InputError(
            f"({x[wrong][0]}, {y[wrong][0]}) is not the center of a cell.",
            "Cell (q, r) is at 6 * (q + r, r).",
        )


def _coordinates(*values: ArrayLike) -> list[Ints]:
    columns = [integers(value, "Sixfold coordinates") for value in values]
    # NaN is not within the limit either.
    if not all((np.abs(np.asarray(value, float)) <= _LIMIT).all() for value in values):
        raise InputError(
            f"Sixfold coordinates go up to {_LIMIT:,}, and cannot be missing.",
            "For the coordinates of an ID, use from_part.",
        )
    batch = Batch(columns, [])
    return [column.reshape(batch.shape) for column in batch.columns]


def _plain(values: NDArray[Any]) -> OneOrMany:
    return values if values.ndim else values.item()


def _plain_or_none(values: Ints) -> OneOrMany:
    return None if values.ndim == 0 and values < 0 else _plain(values)
