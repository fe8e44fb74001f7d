"""A solid laid flat around each of its faces, in every way that a shortest path can take.

A shortest path crosses a strip of faces, and is straight once that strip is unfolded. The strips
that leave one face form a small tree, the same at every frequency. Each node of it is an *image*
of a face: a far face has several, one for each way around the solid's vertices.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from hexdb.grid.arrays import Ints
from hexdb.grid.solids import TURNS, Solid

LONGEST_STRIP = 6
"""No shortest path on any of the solids crosses more faces."""

DETOUR_FACES = {3: 2, 4: 1, 5: 1}
"""By an odd cell's sides: how many faces a shortest path may cross beyond the fewest possible."""


class Image(NamedTuple):
    """A face at the end of a strip, and the way from the first face's frame into its own."""

    face: int
    parent: int
    """The image before it in the strip. The first face is image 0, and its own parent."""
    turn: int
    x: int
    y: int
    """After the turn, a point moves by (x, y) diamond sides."""


@dataclass(frozen=True, eq=False)
class Unfolding:
    """The fields of every Image, as tables by first face and image."""

    face: Ints
    parent: Ints
    turn: Ints
    shift: Ints
    images_of: Ints
    """By first and last face, the images of the last. Short lists repeat to fill the table."""

    def carry(self, start: Ints, image: Ints, points: Ints, frequency: int) -> Ints:
        """Points (x, y) in the frame of a first face, in the frame of one of its images."""
        turn = TURNS[self.turn[start, image]]
        turned = turn[..., 0] * points[..., :1] + turn[..., 1] * points[..., 1:]
        return turned + frequency * self.shift[start, image]

    def carry_back(self, start: Ints, image: Ints, points: Ints, frequency: int) -> Ints:
        turn = TURNS[-self.turn[start, image]]
        moved = points - frequency * self.shift[start, image]
        return turn[..., 0] * moved[..., :1] + turn[..., 1] * moved[..., 1:]


@cache
def unfold(solid: Solid) -> Unfolding:
    faces = range(len(solid.faces))
    trees = np.array([images_from(solid, face) for face in faces])
    found = [np.flatnonzero(tree[:, 0] == face) for tree in trees for face in faces]
    most = max(map(len, found))
    images_of = np.reshape([np.resize(row, most) for row in found], (len(faces), -1, most))
    return Unfolding(trees[..., 0], trees[..., 1], trees[..., 2], trees[..., 3:], images_of)


def images_from(solid: Solid, start: int) -> list[Image]:
    """The tree of the strips from a face that can hold a shortest path, shortest first."""
    detour = DETOUR_FACES[solid.odd_sides]
    images, strips, shortest = [Image(start, 0, 0, 0, 0)], [[start]], {start: 1}
    for parent, strip in enumerate(strips):  # grows as it goes
        for image in _beyond(solid, images[parent], parent):
            longer = [*strip, image.face]
            limit = min(shortest.setdefault(image.face, len(longer)) + detour, LONGEST_STRIP)
            if image.face not in strip and len(longer) <= limit:
                images.append(image)
                strips.append(longer)
    return images


def _beyond(solid: Solid, image: Image, index: int) -> list[Image]:
    """The three faces next to an image: the other half of its diamond, and two over seams."""
    diamond, half = divmod(image.face, 2)
    found = [image._replace(face=image.face ^ 1, parent=index)]
    for side in (2 * half, 2 * half + 1):
        start, end = solid.diamonds[diamond, [side, (side + 1) % 4]]
        face, _ = solid.face_left_of(end, start)
        _, turn, *shift = solid.seams[diamond, side].tolist()
        x, y = (TURNS[turn] @ (image.x, image.y) + shift).tolist()
        found.append(Image(face, index, (image.turn + turn) % 6, x, y))
    return found
