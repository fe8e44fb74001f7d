"""The three solids, as data: vertices, and diamonds that each join two faces.

A diamond has its own lattice frame, with axes 120° apart. Everything else (faces, seams, the
fan of faces around a vertex) is derived from the two tables.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hexdb.grid.arrays import Floats, Ints

DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1), (0, -1)])
"""The six steps of the lattice, counterclockwise."""

TURNS = np.array([np.column_stack([DIRECTIONS[k], DIRECTIONS[(k + 2) % 6]]) for k in range(6)])
"""The matrix of each turn by a multiple of 60°."""

DIAMOND_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
FACE_CORNERS = np.array([(0, 1, 2), (0, 2, 3)])
"""A diamond's lower face (x ≥ y) and upper face, as indexes into its corners."""


@dataclass(frozen=True, eq=False)
class Solid:
    name: str
    vertices: Floats
    diamonds: Ints
    """Each diamond's vertices, in the order of DIAMOND_CORNERS."""
    acute: Ints
    """1 where a diamond owns its corner (1, 0) and the sides there, 0 where it owns (0, 0)."""
    max_stretch: float
    """No projection lengthens a line by more than this, against the mean spacing."""
    max_kinked_frequency: int
    """Beyond this, `kinked` is not known to keep its cells simple."""

    @cached_property
    def faces(self) -> Ints:
        """Each face's vertices, counterclockwise. Faces 2d and 2d + 1 make diamond d."""
        return self.diamonds[:, FACE_CORNERS].reshape(-1, 3)

    @cached_property
    def face_corners(self) -> Ints:
        """Where each face's vertices lie in the frame of its diamond."""
        return np.tile(DIAMOND_CORNERS[FACE_CORNERS], (len(self.diamonds), 1, 1))

    @property
    def odd_sides(self) -> int:
        """How many faces meet at a vertex, and so how many sides an odd cell has."""
        return self.faces.size // len(self.vertices)

    @cached_property
    def vertex_rank(self) -> Ints:
        """The diamond that owns each vertex; the two with no owner follow the last diamond."""
        owned = self.diamonds[np.arange(len(self.diamonds)), self.acute]
        return np.argsort(np.append(owned, np.setdiff1d(np.arange(len(self.vertices)), owned)))

    def face_left_of(self, start: int, end: int) -> tuple[int, int]:
        """The face on the left of a solid's edge, and the place of `start` among its vertices."""
        found = (self.faces == start) & (np.roll(self.faces, -1, axis=1) == end)
        face, place = np.argwhere(found)[0]
        return int(face), int(place)

    @cached_property
    def seams(self) -> Ints:
        """For the sides y = 0, x = 1, y = 1 and x = 0 of each diamond, the way into the next.

        A row is (diamond, turn, x, y): turn a point, then move it by (x, y) diamond sides.
        """
        table = np.empty((len(self.diamonds), 4, 4), np.int64)
        for diamond, side in np.ndindex(table.shape[:2]):
            ends = [side, (side + 1) % 4]
            start, end = self.diamonds[diamond, ends]
            face, place = self.face_left_of(end, start)
            here = DIAMOND_CORNERS[ends]
            there = self.face_corners[face, [(place + 1) % 3, place]]
            turn = (_direction(there[1] - there[0]) - _direction(here[1] - here[0])) % 6
            table[diamond, side] = (face // 2, turn, *(there[0] - TURNS[turn] @ here[0]))
        return table

    @cached_property
    def fans(self) -> Ints:
        """The faces around each vertex, counterclockwise, as rows (diamond, x, y, direction).

        (x, y) is the vertex in that diamond, and the face begins at that direction from it.
        """
        table = np.empty((len(self.vertices), self.odd_sides, 4), np.int64)
        for vertex in range(len(self.vertices)):
            face, place = np.argwhere(self.faces == vertex)[0]
            for wedge in range(self.odd_sides):
                origin, ahead = self.face_corners[face, [place, (place + 1) % 3]]
                table[vertex, wedge] = (face // 2, *origin, _direction(ahead - origin))
                face, place = self.face_left_of(vertex, self.faces[face, (place + 2) % 3])
        return table


def _direction(step: Ints) -> int:
    return int(np.flatnonzero((step == DIRECTIONS).all(axis=1))[0])


def _icosahedron() -> Solid:
    golden = (1 + 5**0.5) / 2
    top = np.array([(1, 0, golden)])
    upper = np.array(
        [(-1, 0, golden), (0, -golden, 1), (golden, -1, 0), (golden, 1, 0), (0, golden, 1)]
    )
    vertices = np.concatenate([top, upper, -np.roll(upper, 2, axis=0), -top]) / np.hypot(1, golden)
    sin, cos = np.sin(np.radians(11.2)), np.cos(np.radians(11.2))
    eastward = np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)])
    diamonds = [
        diamond
        for k, after in enumerate([1, 2, 3, 4, 0])
        for diamond in ((1 + k, 6 + k, 1 + after, 0), (6 + k, 11, 6 + after, 1 + after))
    ]
    return Solid(
        "icosahedron", vertices @ eastward, np.array(diamonds), np.zeros(10, np.int64), 1.4, 1024
    )


def _octahedron() -> Solid:
    vertices = [(0, 0, 1), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0), (0, 0, -1)]
    diamonds = [(1, 5, 2, 0), (2, 5, 3, 0), (3, 5, 4, 0), (4, 5, 1, 0)]
    return Solid(
        "octahedron", np.array(vertices, float), np.array(diamonds), np.zeros(4, np.int64), 2.5, 512
    )


def _tetrahedron() -> Solid:
    x, y = 2**0.5, 6**0.5
    vertices = np.array([(0, 0, 3), (2 * x, 0, -1), (-x, y, -1), (-x, -y, -1)]) / 3
    diamonds = [(1, 3, 2, 0), (0, 2, 3, 1)]
    return Solid("tetrahedron", vertices, np.array(diamonds), np.array([0, 1]), 5.0, 64)


SOLIDS = {solid.name: solid for solid in (_icosahedron(), _octahedron(), _tetrahedron())}
