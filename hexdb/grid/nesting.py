"""How the cells of a grid lie in those of one whose lattice has every k-th of its points.

A coarse cell's sides run along or between the fine cells' own, or cut them through the center. So
it is enough to ask where a fine center lies: in a coarse cell, on an edge, or on a corner.
"""

import math

import numpy as np

from hexdb.errors import InputError
from hexdb.grid import ranges
from hexdb.grid.arrays import Floats, Ints, padded
from hexdb.grid.ids import SLOTS, slot_of
from hexdb.grid.lattice import Lattice, Position, SolidLattice

MAX_CHILD_FACTOR = 5_000
"""A cell then has 25 million children."""

_FACTORS_SHOWN = 12


def coarser_frequency(frequency: int, factor: int) -> int:
    if frequency % factor:
        small = [k for k in range(1, math.isqrt(frequency) + 1) if frequency % k == 0]
        factors = sorted({*small, *(frequency // k for k in small)})
        nearest = sorted(factors, key=lambda k: abs(k - factor))[:_FACTORS_SHOWN]
        raise InputError(
            f"The factor {factor} does not divide the frequency {frequency}.",
            f"Use one that does: {', '.join(map(str, sorted(nearest)))}."
            f" Or use a grid of frequency {max(frequency // factor, 1) * factor}.",
        )
    return frequency // factor


def parents(fine: Lattice, coarse: Lattice, cells: Ints, factor: int) -> Ints:
    return _owners(coarse, _parts_under(fine, coarse, cells, factor))


def parent_shares(fine: Lattice, coarse: Lattice, cells: Ints, factor: int) -> tuple[Ints, Floats]:
    """Tables of each cell's one, two or three coarse cells, by ID, and of its share in each."""
    parts = _parts_under(fine, coarse, cells, factor)
    is_cell, is_corner = slot_of(parts) == 0, slot_of(parts) >= SLOTS["corner"].start
    is_edge = ~is_cell & ~is_corner
    table = np.zeros((len(cells), 3), np.int64)
    table[is_cell, 0] = parts[is_cell]
    table[is_edge, :2] = coarse.edge_cells(parts[is_edge])
    table[is_corner] = np.sort(coarse.corner_cells(parts[is_corner]), axis=1)
    return table, (table != 0) / np.count_nonzero(table, axis=1, keepdims=True)


def children(coarse: Lattice, fine: Lattice, cells: Ints, factor: int) -> Ints:
    """A table of each cell's children, by ID."""
    row, near = _fine_cells_near(coarse, fine, cells, factor)
    is_child = parents(fine, coarse, near, factor) == cells[row]
    return padded(row[is_child], near[is_child], len(cells))


def child_shares(coarse: Lattice, fine: Lattice, cells: Ints, factor: int) -> tuple[Ints, Floats]:
    """Tables of the fine cells that each cell holds some of, by ID, and of how much of each."""
    row, near = _fine_cells_near(coarse, fine, cells, factor)
    holders, _ = parent_shares(fine, coarse, near, factor)
    is_held = (holders == cells[row, None]).any(axis=1)
    table = padded(row[is_held], near[is_held], len(cells))
    shares = np.zeros(table.shape)
    shares[table != 0] = 1 / np.count_nonzero(holders[is_held], axis=1)
    return table, shares


def _parts_under(fine: Lattice, coarse: Lattice, cells: Ints, factor: int) -> Ints:
    """The coarse part at each fine center: the mean of the nearest vertices of its triangle."""
    diamond, x, y = fine.decode(cells)
    (i, a), (j, b) = np.divmod(x // 6, factor), np.divmod(y // 6, factor)
    weights = np.array([factor - np.maximum(a, b), np.abs(a - b), np.minimum(a, b)])
    _, middle, last = is_nearest = weights == weights.max(axis=0)
    sixths = 6 // is_nearest.sum(axis=0)
    x = 6 * i + sixths * (middle & (a > b)) + sixths * last
    y = 6 * j + sixths * (middle & (a <= b)) + sixths * last
    return coarse.encode(Position(diamond, x, y))


def _owners(lattice: Lattice, parts: Ints) -> Ints:
    """A cell beside each part, such that a hexagon gets three edges and two corners."""
    if not (isinstance(lattice, SolidLattice) and lattice.solid.acute.any()):
        return parts - slot_of(parts)
    # On the tetrahedron, a part may take its ID from a cell that it does not touch.
    diamond, x, y = lattice.decode(parts)
    is_ahead = np.isin(slot_of(parts), (1, 4))
    return lattice.encode(Position(diamond, 6 * (x // 6 + is_ahead), 6 * (y // 6)))


def _fine_cells_near(coarse: Lattice, fine: Lattice, cells: Ints, factor: int) -> tuple[Ints, Ints]:
    """The fine cells as far out as each cell's corners, by its row and then by ID."""
    if factor > MAX_CHILD_FACTOR:
        raise InputError(
            f"A factor of {factor} gives too many children.",
            f"The most that works is {MAX_CHILD_FACTOR}.",
        )
    diamond, x, y = coarse.decode(cells)
    centers = fine.encode(Position(diamond, factor * x, factor * y))
    row, near, _ = ranges.disk(fine, centers, 2 * factor // 3)
    order = np.lexsort((near, row))
    return row[order], near[order]
