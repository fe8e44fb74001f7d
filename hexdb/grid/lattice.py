"""The triangular lattice under every grid, in integers alone.

A part lies at (diamond, x, y), counted in sixths of a lattice step so that cells, edges and
corners all have whole coordinates. Every relation is then the same three moves: decode an ID,
add an offset, encode again. Encoding carries a point over a seam into the diamond that owns it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hexdb import compiled
from hexdb.errors import InputError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import SLOT_AT, SLOT_BITS, SLOT_OFFSETS, Kind, deinterleave, interleave, slot_of
from hexdb.grid.solids import DIAMOND_CORNERS, DIRECTIONS, TURNS, Solid

MAX_FREQUENCY = 2**23
PLANE_REACH = 11_000_000
"""How many steps from its origin the plane's IDs go."""

BETWEEN = DIRECTIONS + np.roll(DIRECTIONS, -1, axis=0)
"""The direction halfway between each step and the next."""


class Position(NamedTuple):
    diamond: Ints
    x: NDArray[Any]
    y: NDArray[Any]

    def moved(self, offset: NDArray[Any]) -> "Position":
        x, y = self.x + offset[..., 0], self.y + offset[..., 1]
        return Position(np.broadcast_to(self.diamond, x.shape), x, y)

    def take(self, index: Any) -> "Position":
        return Position(self.diamond[index], self.x[index], self.y[index])


Relation: TypeAlias = Callable[[Any, Ints], Ints]


def _in_c(kind: Kind, width: int) -> Callable[[Relation], Relation]:
    """Leave a relation, which gives so many parts of a kind, to its twin in C if that is built."""

    def decorate(relation: Relation) -> Relation:
        @wraps(relation)
        def relate(lattice: "Lattice", ids: Ints) -> Ints:
            found = compiled.related(lattice.spec, ids, kind, width)
            return relation(lattice, ids) if found is None else found

        return relate

    return decorate


class Lattice(ABC):
    """IDs and the relations between parts. Tables of a cell's parts are padded with zeros."""

    spec = compiled.GridSpec()
    tie_width: float
    """Within this many lattice steps of a side, a point counts as lying on it."""
    extent: tuple[int, int]
    """The first and the last rhombus along either axis of a diamond."""
    ownerless: Ints
    """The cells that have no rhombus."""

    @abstractmethod
    def roots(self) -> tuple[Ints, Ints, Ints, int]:
        """Squares that hold every rhombus: their diamond, first i and j, and log₂ of their side."""

    @abstractmethod
    def join(self, diamond: Ints, i: Ints, j: Ints) -> Ints:
        """The cell that owns each rhombus."""

    @abstractmethod
    def decode(self, ids: Ints) -> Position: ...

    @abstractmethod
    def encode(self, at: Position) -> Ints:
        """The IDs at positions in their diamond, or in a face that shares a side with it."""

    @abstractmethod
    def nearest_id(self, ids: Ints) -> Ints:
        """Each ID itself if it names a part, else a close one that does."""

    @abstractmethod
    def sides(self, cells: Ints) -> Ints: ...

    @abstractmethod
    def fold(self, at: Position) -> Position:
        """Carry points, whole or not, that lie just over a seam into the diamond there."""

    @abstractmethod
    def _around_cells(self, cells: Ints, offsets: Ints) -> Ints:
        """The part at one offset per direction from each cell, counterclockwise."""

    @abstractmethod
    def rhombus(self, x: Floats) -> Floats:
        """The i or j of the rhombus that holds an x or y."""

    def cells_of_block(self, block: int, shift: int) -> Ints:
        """The cells whose `id >> shift` is `block`."""
        ids = (int(block) << shift) + np.arange(0, 1 << shift, 1 << SLOT_BITS)
        return ids[self.nearest_id(ids) == ids]

    @_in_c("cell", 6)
    def cell_cells(self, cells: Ints) -> Ints:
        return self._around_cells(cells, 6 * DIRECTIONS)

    @_in_c("edge", 6)
    def cell_edges(self, cells: Ints) -> Ints:
        return self._around_cells(cells, 3 * DIRECTIONS)

    @_in_c("corner", 6)
    def cell_corners(self, cells: Ints) -> Ints:
        """Corner k lies between edges k and k + 1."""
        return self._around_cells(cells, 2 * BETWEEN)

    @_in_c("cell", 2)
    def edge_cells(self, edges: Ints) -> Ints:
        """The lower ID first."""
        return np.sort(self._edge_ends(edges), axis=1)

    @_in_c("corner", 2)
    def edge_corners(self, edges: Ints) -> Ints:
        """From the first to the second, the edge's first cell lies on the left."""
        return self._around(edges, BETWEEN[np.add.outer(self.heading(edges), [4, 1]) % 6])

    def edge_edges(self, edges: Ints) -> Ints:
        """The two that meet it at its first corner, then the two at its second."""
        turned = np.add.outer(self.heading(edges), [4, 5, 1, 2]) % 6
        return self._around(edges, 3 * DIRECTIONS[turned])

    def corner_cells(self, corners: Ints) -> Ints:
        return self._around(corners, -2 * self._toward_sides(corners))

    def corner_edges(self, corners: Ints) -> Ints:
        """Edge k leads away from cell k, to corner k."""
        return self._around(corners, self._toward_sides(corners))

    def corner_corners(self, corners: Ints) -> Ints:
        return self._around(corners, 2 * self._toward_sides(corners))

    def heading(self, edges: Ints) -> Ints:
        """The direction from an edge's first cell to its second, in the edge's own diamond."""
        ends = self._edge_ends(edges)
        return slot_of(edges) - 1 + 3 * (ends[:, 0] > ends[:, 1])

    def nearest_cell(self, diamond: Ints, x: Floats, y: Floats) -> Ints:
        """The cell at points given in lattice steps.

        Of a triangle's three cells, the one with the largest barycentric weight is nearest.
        A tie goes to the lowest ID, a rule that does not depend on the diamond at hand.
        """
        i, j = self.rhombus(x), self.rhombus(y)
        a, b = x - i, y - j
        weights = (1 - np.maximum(a, b), np.abs(a - b), np.minimum(a, b))
        enough = np.maximum(np.maximum(weights[0], weights[1]), weights[2]) - self.tie_width
        first, middle, last = (weight >= enough for weight in weights)
        origin = Position(diamond, 6 * i.astype(np.int64), 6 * j.astype(np.int64))
        lower = a > b
        cells = self.encode(
            Position(
                diamond,
                origin.x + 6 * (last | middle & lower),
                origin.y + 6 * (last | middle & ~lower),
            )
        )
        if (tied := np.flatnonzero(first & (middle | last) | middle & last)).size:
            triangle = DIAMOND_CORNERS[np.where(lower[tied, None], [0, 1, 2], [0, 3, 2])]
            candidates = self.encode(origin.take((tied, None)).moved(6 * triangle))
            nearest = np.column_stack([first[tied], middle[tied], last[tied]])
            cells[tied] = np.where(nearest, candidates, np.iinfo(np.int64).max).min(axis=1)
        return cells

    def _around(self, ids: Ints, offsets: Ints) -> Ints:
        return self.encode(self.decode(ids[:, None]).moved(offsets))

    def _edge_ends(self, edges: Ints) -> Ints:
        return self._around(edges, 3 * DIRECTIONS[np.add.outer(slot_of(edges), [2, -1])])

    @staticmethod
    def _toward_sides(corners: Ints) -> Ints:
        return BETWEEN[np.add.outer(slot_of(corners), [-4, -2, 0])]


class SolidLattice(Lattice):
    def __init__(self, solid: Solid, frequency: int) -> None:
        self.solid = solid
        self.frequency = frequency
        self.spec = compiled.GridSpec(solid.name, frequency)
        self.bits = (frequency - 1).bit_length()
        self.tie_width = frequency * 1e-12
        self._diamond_shift = 2 * self.bits + SLOT_BITS
        self._curve_mask = 4**self.bits - 1
        self._vertex_of_rank = np.argsort(solid.vertex_rank)
        rank = solid.vertex_rank
        is_acute = np.append(solid.acute, [0, 0])[rank]
        self.vertex_ids = self.join(rank, (frequency - 1) * is_acute, np.zeros_like(rank))
        self.ownerless = np.sort(self.vertex_ids)[len(solid.diamonds) :]
        self.extent = (0, frequency - 1)
        rhombi = len(solid.diamonds) * frequency**2
        self.counts = (rhombi + len(self.ownerless), 3 * rhombi, 2 * rhombi)
        """Of cells, edges and corners."""

    def roots(self) -> tuple[Ints, Ints, Ints, int]:
        diamonds = np.arange(len(self.solid.diamonds))
        return diamonds, np.zeros_like(diamonds), np.zeros_like(diamonds), self.bits

    def index(self, ids: Ints) -> Ints:
        """Each part's place among all the cells, then edges, then corners, in order of ID."""
        f, owners = self.frequency, len(self.solid.diamonds)
        diamond, i, j = self.split(ids)
        rank = np.where(diamond < owners, diamond * f * f, owners * f * f + diamond - owners)
        for level in range(self.bits):
            # Count the rhombi in the quadrants that the curve has passed, up to the diamond's rim.
            size = 1 << level
            width = np.minimum(2 * size, f - (i & -2 * size))
            height = np.minimum(size, f - (j & -size))
            rank += (j & size) * width + (i & size) * height
        cells, edges, _ = self.counts
        slot = slot_of(ids)
        return np.select(
            [slot == 0, slot < 4],
            [rank, cells + 3 * rank + slot - 1],
            cells + edges + 2 * rank + slot - 4,
        )

    def split(self, ids: Ints) -> tuple[Ints, Ints, Ints]:
        """The diamond and the rhombus (i, j) of each ID."""
        i, j = deinterleave((ids >> SLOT_BITS) & self._curve_mask)
        return (ids >> self._diamond_shift) - 1, i, j

    def join(self, diamond: Ints, i: Ints, j: Ints) -> Ints:
        return (diamond + 1) << self._diamond_shift | interleave(i, j) << SLOT_BITS

    def decode(self, ids: Ints) -> Position:
        diamond, i, j = self.split(ids)
        offset = SLOT_OFFSETS.T.take(slot_of(ids), axis=1)
        x, y = 6 * i + offset[0], 6 * j + offset[1]
        if (ownerless := diamond >= len(self.solid.diamonds)).any():
            wedge = self.solid.fans[self._vertex_of_rank[diamond[ownerless]], 0]
            diamond[ownerless] = wedge[:, 0]
            x[ownerless], y[ownerless] = 6 * self.frequency * wedge[:, 1:3].T
        if self.solid.acute.any():
            x += 6 * (self.solid.acute[diamond] & (offset[0] == 0) & ~ownerless)
        return Position(diamond, x, y)

    def encode(self, at: Position) -> Ints:
        size = 6 * self.frequency
        ids = self._encode_owned(at)
        rim = (np.minimum(at.x, at.y) <= 0) | (np.maximum(at.x, at.y) >= size)
        if rim.any():
            ids[rim] = self._encode_rim(self.fold(at.take(rim)))
        return ids

    def nearest_id(self, ids: Ints) -> Ints:
        diamond, i, j = self.split(np.maximum(ids, 1 << self._diamond_shift))
        diamond = np.minimum(diamond, len(self.solid.vertices) - 1)
        has_rhombi = diamond < len(self.solid.diamonds)
        last = (self.frequency - 1) * has_rhombi
        cells = self.join(diamond, np.minimum(i, last), np.minimum(j, last))
        return cells | np.minimum(slot_of(ids), 5) * has_rhombi

    def sides(self, cells: Ints) -> Ints:
        return np.where(self._is_vertex(cells), self.solid.odd_sides, 6)

    def fold(self, at: Position) -> Position:
        size = 6 * self.frequency
        side = np.select([at.y < 0, at.x > size, at.y > size, at.x < 0], [0, 1, 2, 3], -1)
        return self._cross(at, side)

    def _cross(self, at: Position, side: Ints) -> Position:
        """The same points in the diamond beyond a side of theirs; −1 leaves a point alone."""
        if not (crossing := side >= 0).any():
            return at
        diamond, x, y = (values.copy() for values in at)
        seam = self.solid.seams[diamond[crossing], side[crossing]]
        turned = np.einsum("nij,jn->in", TURNS[seam[:, 1]], [x[crossing], y[crossing]])
        diamond[crossing] = seam[:, 0]
        x[crossing], y[crossing] = turned + 6 * self.frequency * seam[:, 2:].T
        return Position(diamond, x, y)

    def _encode_owned(self, at: Position) -> Ints:
        i, j = at.x // 6, at.y // 6
        slot = SLOT_AT.ravel()[6 * (at.x - 6 * i) + at.y - 6 * j]
        if self.solid.acute.any():
            i = (at.x - self.solid.acute[at.diamond]) // 6
        return self.join(at.diamond, i, j) | slot

    def _encode_rim(self, at: Position) -> Ints:
        size = 6 * self.frequency
        acute = self.solid.acute[at.diamond] == 1
        foreign = [at.y == size, ~acute & (at.x == size), acute & (at.x == 0)]
        ids = self._encode_owned(self._cross(at, np.select(foreign, [2, 1, 3], -1)))
        corner = np.where(at.y == 0, at.x // size, 3 - at.x // size) % 4
        vertices = self.vertex_ids[self.solid.diamonds[at.diamond, corner]]
        return np.where((at.x % size == 0) & (at.y % size == 0), vertices, ids)

    def _is_vertex(self, cells: Ints) -> NDArray[np.bool_]:
        if self.solid.acute.any():
            return np.isin(cells, self.vertex_ids)
        return cells & self._curve_mask << SLOT_BITS == 0

    def _around_cells(self, cells: Ints, offsets: Ints) -> Ints:
        parts = self._around(cells, offsets)
        if (odd := np.flatnonzero(self._is_vertex(cells))).size:
            fan = self.solid.fans[self._vertex_of_rank[self.split(cells[odd])[0]]]
            size = 6 * self.frequency
            vertex = Position(fan[..., 0], size * fan[..., 1], size * fan[..., 2])
            parts[odd] = 0
            parts[odd, : self.solid.odd_sides] = self.encode(vertex.moved(offsets[fan[..., 3]]))
        return parts

    def rhombus(self, x: Floats) -> Floats:
        return np.clip(np.floor(x), 0, self.frequency - 1)


class PlaneLattice(Lattice):
    """One endless diamond. Its rhombi are numbered in base −2, so IDs near the origin are small."""

    tie_width = 1e-7
    FIRST_ID = 1 << 15
    NEGATIVE_DIGITS = 0xAAAAAA
    extent = (-PLANE_REACH, PLANE_REACH)
    ownerless = np.empty(0, np.int64)

    def roots(self) -> tuple[Ints, Ints, Ints, int]:
        first = np.array([-self.NEGATIVE_DIGITS])
        return np.zeros(1, np.int64), first, first, self.NEGATIVE_DIGITS.bit_length() + 1

    def join(self, diamond: Ints, i: Ints, j: Ints) -> Ints:
        return self.encode(Position(diamond, 6 * i, 6 * j))

    def from_axial(self, q: Ints, r: Ints) -> Ints:
        q, r = (values.clip(-4 * PLANE_REACH, 4 * PLANE_REACH) for values in (q, r))  # no overflow
        return self.join(np.zeros_like(q), q + r, r)

    def axial(self, cells: Ints) -> tuple[Ints, Ints]:
        _, x, y = self.decode(cells)
        return (x - y) // 6, y // 6

    def decode(self, ids: Ints) -> Position:
        i, j = (
            (digits ^ self.NEGATIVE_DIGITS) - self.NEGATIVE_DIGITS
            for digits in deinterleave((ids - self.FIRST_ID) >> SLOT_BITS)
        )
        return Position(np.zeros_like(ids), 6 * i, 6 * j).moved(SLOT_OFFSETS[slot_of(ids)])

    def encode(self, at: Position) -> Ints:
        if np.abs([at.x, at.y]).max(initial=0) > 6 * PLANE_REACH:
            raise InputError(
                f"That place is over {PLANE_REACH:,} cells from the plane's origin.",
                "Check the coordinates, or give the grid an origin nearer to them.",
            )
        i, j = ((v // 6 + self.NEGATIVE_DIGITS) ^ self.NEGATIVE_DIGITS for v in (at.x, at.y))
        return self.FIRST_ID + (interleave(i, j) << SLOT_BITS | SLOT_AT[at.x % 6, at.y % 6])

    def nearest_id(self, ids: Ints) -> Ints:
        ids = np.clip(ids, self.FIRST_ID, 2**53 - 1)
        diamond, x, y = self.decode(ids - np.maximum(slot_of(ids) - 5, 0))
        far = np.maximum(np.abs(x), np.abs(y)) > 6 * PLANE_REACH
        x, y = (np.where(far, 6 * np.clip(v // 6, -PLANE_REACH, PLANE_REACH), v) for v in (x, y))
        return self.encode(Position(diamond, x, y))

    def sides(self, cells: Ints) -> Ints:
        return np.full_like(cells, 6)

    def fold(self, at: Position) -> Position:
        return at

    def _around_cells(self, cells: Ints, offsets: Ints) -> Ints:
        return self._around(cells, offsets)

    def rhombus(self, x: Floats) -> Floats:
        return np.floor(np.clip(x, -2 * PLANE_REACH, 2 * PLANE_REACH))
