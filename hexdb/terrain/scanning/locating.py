"""Which cell each sample lies in, without projecting every one.

Only the nodes of a coarse mesh are projected onto the lattice. Between them a sample's place is
interpolated, and the nodes' differences bound the error of that. A sample that comes within the
bound of a side is projected after all, so the answer is always that of `cell_at`.
"""

from collections.abc import Callable

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.lattice import Position
from hexdb.grid.surfaces import Globe

NOWHERE = np.iinfo(np.int64).min
"""The key of no cell."""

_DIAMOND_GAP = 1 << 25  # diamonds are laid along x, too far apart for a mesh to bridge
_SPARE_NODES = 2  # on each side, for the differences
_SAFETY = 1.25
_LEAST_ERROR = 1e-4  # covers rounding, and the width within which a point lies on a side
_BATCH = 16384


def keys_of(cells: Position) -> Ints:
    """A number for each cell that is quicker to compute from a place than its ID."""
    return ((cells.diamond * _DIAMOND_GAP + cells.x // 6) << 32) + cells.y // 6


class Locator:
    """For the samples in `rows` and from `left` to `right`, with nodes so many samples apart."""

    def __init__(
        self,
        grid: Grid,
        coordinates: Callable[[Ints, Ints], tuple[Floats, Floats]],
        rows: Ints,
        columns: tuple[int, int],
        gaps: tuple[int, int],
    ) -> None:
        self._grid, self._coordinates, self._top = grid, coordinates, rows[0]
        self._across, down = gaps
        self._first, last = (column // self._across for column in columns)
        node_columns = np.arange(self._first - _SPARE_NODES, last + 2 + _SPARE_NODES)
        node_rows = np.arange(-_SPARE_NODES, (len(rows) - 1) // down + 2 + _SPARE_NODES)
        u, v = self._project(node_columns * self._across, self._top + node_rows[:, None] * down)
        nodes = np.array([u, v, u + v])
        errors = _error_along_rows(nodes) + _error_along_rows(nodes.swapaxes(1, 2)).T
        clearance = np.nan_to_num(0.5 - _SAFETY * errors - _LEAST_ERROR)

        # Interpolate down the columns of nodes now, which leaves one step along the row.
        nodes = np.nan_to_num(nodes[:2, _SPARE_NODES:-_SPARE_NODES, _SPARE_NODES:-_SPARE_NODES])
        share = np.arange(down)[:, None] / down
        self._width = nodes.shape[2]
        self._u, self._v = (
            nodes[:, :-1, None] + share * np.diff(nodes, axis=1)[:, :, None]
        ).reshape(2, -1)
        self._clearance = np.pad(clearance, ((0, 0), (0, 1))).repeat(down, axis=0).ravel()

    def keys(self, columns: Ints, rows: Ints, offsets: Ints) -> Ints:
        """A row for each offset from the columns. No offset may carry a sample past a node."""
        node = columns // self._across
        before = (rows - self._top) * self._width + (node - self._first)
        past = columns - node * self._across
        shape = len(offsets), len(columns)
        keys, is_sure = np.empty(shape, np.int64), np.empty(shape, bool)
        size = _BATCH // len(offsets)
        for start in range(0, len(columns), size):
            part = np.s_[..., start : start + size]
            share = (past[part] + offsets[:, None]) / self._across
            keys[part], is_sure[part] = _estimate(
                self._u, self._v, self._clearance, before[part], share
            )
        if len(unsure := np.flatnonzero(~is_sure)):
            offset, which = np.divmod(unsure, len(columns))
            keys.ravel()[unsure] = self._exactly(columns[which] + offsets[offset], rows[which])
        return keys

    def _place(self, columns: Ints, rows: Ints) -> tuple[Bools, Floats, Floats]:
        """Which samples have a place on the grid, and the coordinates of those."""
        x, y = self._coordinates(columns, rows)
        is_placed = np.isfinite(x) if self._grid.is_plane else np.abs(y) <= 90
        return is_placed, x[is_placed], y[is_placed]

    def _exactly(self, columns: Ints, rows: Ints) -> Ints:
        is_placed, x, y = self._place(columns, rows)
        keys = np.full(len(columns), NOWHERE)
        keys[is_placed] = keys_of(self._grid.lattice.decode(self._grid.surface.cell_at(x, y)))
        return keys

    def _project(self, columns: Ints, rows: Ints) -> Floats:
        """2x − y and 2y − x in lattice steps; NaN where interpolating them would mislead."""
        surface = self._grid.surface
        nodes = np.full((2, len(rows), len(columns)), np.nan)
        if isinstance(surface, Globe) and surface.is_recursive:  # they bend within every cell
            return nodes
        is_placed, x, y = self._place(columns, rows)
        diamond, x, y = surface.locate(surface.from_coordinates(x, y))
        x, y = x / 6, y / 6
        first, last = surface.lattice.extent
        # A cell on the rim may belong to another diamond.
        x[(np.minimum(x, y) < first + 1) | (np.maximum(x, y) > last)] = np.nan
        x += diamond * _DIAMOND_GAP
        nodes[0][is_placed], nodes[1][is_placed] = 2 * x - y, 2 * y - x
        return nodes


def _error_along_rows(nodes: Floats) -> Floats:
    """For each quadrangle of the mesh, the most that interpolating along its rows can be off.

    A smooth bend costs an eighth of the second difference. The projection also has creases, which
    cost less than half of the largest third difference near them.
    """
    second = np.diff(nodes[:, _SPARE_NODES:-_SPARE_NODES], 2)
    third, second = (np.abs(differences).max(axis=0) for differences in (np.diff(second), second))
    errors = np.maximum(second[:, 1:-2], second[:, 2:-1]) / 8
    errors += np.maximum(np.maximum(third[:, :-2], third[:, 2:]), third[:, 1:-1]) / 2
    return np.maximum(errors[:-1], errors[1:])


def _estimate(
    us: Floats, vs: Floats, clearance: Floats, before: Ints, share: Floats
) -> tuple[Ints, Bools]:
    """The key at a share of the way from one node to the next, and whether it is certain.

    The sides of all cells lie on the lines where u, v or their sum is a whole number.
    """
    u, v = us[before], vs[before]
    u, v = u + share * (us[before + 1] - u), v + share * (vs[before + 1] - v)
    w = u + v
    below_u, below_v, below_w = np.floor(u), np.floor(v), np.floor(w)
    off_middle = np.maximum(np.abs(u - below_u - 0.5), np.abs(v - below_v - 0.5))
    is_sure = np.maximum(off_middle, np.abs(w - below_w - 0.5)) < clearance[before]
    i, j = ((below + below_w + 2).astype(np.int64) // 3 for below in (below_u, below_v))
    return (i << 32) + j, is_sure
