"""The shapes of bounded maps on the plane, in axial coordinates."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.arguments import whole_number
from hexdb.grid.arrays import Bools, Ints
from hexdb.grid.lattice import PLANE_REACH


@dataclass(frozen=True)
class Board:
    """A region of the plane. Make one with `hexagon`, `rectangle` or `parallelogram`."""

    shape: Literal["hexagon", "rectangle", "parallelogram"]
    size: tuple[int, ...]
    anchor: tuple[int, int]
    """The axial coordinates of a hexagon's center, or of another shape's lower left cell."""

    def __post_init__(self) -> None:
        if max(*self.size, *map(abs, self.anchor)) > 2 * PLANE_REACH:
            raise InputError(
                f"That {self.shape} has too many cells, or lies too far out.",
                f"A plane reaches {PLANE_REACH:,} cells from its origin.",
            )

    @property
    def cell_count(self) -> int:
        if self.shape == "hexagon":
            return 3 * self.size[0] * (self.size[0] + 1) + 1
        return self.size[0] * self.size[1]

    def holds(self, q: Ints, r: Ints) -> Bools:
        q, r = q - self.anchor[0], r - self.anchor[1]
        if self.shape == "hexagon":
            return np.abs([q, r, q + r]).max(axis=0) <= self.size[0]
        row = r + q // 2 if self.shape == "rectangle" else r
        return (q >= 0) & (q < self.size[0]) & (row >= 0) & (row < self.size[1])

    def corner_cells(self) -> Ints:
        """Rows of (q, r). Every other cell lies within a step of their hull."""
        if self.shape == "hexagon":
            corners = self.size[0] * np.array([(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)])
        else:
            corners = (np.array(self.size) - 1) * [(0, 0), (1, 0), (1, 1), (0, 1)]
            if self.shape == "rectangle":
                corners[:, 1] -= corners[:, 0] // 2
        return corners + self.anchor

    def describe(self) -> dict[str, Any]:
        return {"board": self.shape, "size": list(self.size), "anchor": list(self.anchor)}


def hexagon(radius: int, *, center: tuple[int, int] = (0, 0)) -> Board:
    """The cells within `radius` steps of the cell whose axial coordinates are `center`."""
    return Board("hexagon", (whole_number("radius", radius, least=0),), _axial(center))


def rectangle(columns: int, rows: int, *, corner: tuple[int, int] = (0, 0)) -> Board:
    """Upright columns of cells, every second one half a cell higher, from a lower left `corner`."""
    return Board("rectangle", _size(columns, rows), _axial(corner))


def parallelogram(columns: int, rows: int, *, corner: tuple[int, int] = (0, 0)) -> Board:
    """The cells with 0 ≤ q < columns and 0 ≤ r < rows, counted from `corner`."""
    return Board("parallelogram", _size(columns, rows), _axial(corner))


def _size(columns: int, rows: int) -> tuple[int, int]:
    return whole_number("number of columns", columns), whole_number("number of rows", rows)


def _axial(cell: tuple[int, int]) -> tuple[int, int]:
    return whole_number("q", cell[0], least=None), whole_number("r", cell[1], least=None)
