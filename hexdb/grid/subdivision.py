"""The recursive projections, `midpoint` and `kinked`: each round splits a triangle in four.

The rounds fix only lattice points, the middles of links, and corners. Between those, each sixth
of a lattice triangle is mapped gnomonically, so that cells have great-circle sides and these
projections can be used like the closed-form ones.

Arrays here hold triangles along the first axis and x, y, z along the last.
"""

from typing import NamedTuple

import numpy as np

from hexdb.grid.arrays import Floats, Ints, Vectors
from hexdb.grid.projections import Projection
from hexdb.grid.solids import Solid
from hexdb.grid.sphere import dot, triangle_area

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
_CENTER_CHILD = 3
_ON_LINE = 1e-14

# Of a triangle's 3 vertices, 3 middles, 3 new dividing lines' middles and 6 half sides' middles,
# the vertices and the middles of each child. Child k holds vertex k.
_CHILD_VERTICES = np.array([(0, 5, 4), (5, 1, 3), (4, 3, 2), (3, 4, 5)])
_CHILD_MIDDLES = np.array([(6, 12, 9), (10, 7, 13), (14, 11, 8), (6, 7, 8)])

# Of a triangle's 3 vertices, 3 middles and corner: each sixth, counterclockwise.
_SIXTHS = np.array([(0, 5, 6), (4, 0, 6), (1, 3, 6), (5, 1, 6), (2, 4, 6), (3, 2, 6)])
_FLAT_POINTS = np.vstack([np.eye(3), (1 - np.eye(3)) / 2, np.full(3, 1 / 3)])
_FLAT_SIXTHS = _FLAT_POINTS[_SIXTHS]
_TO_SIXTH = np.linalg.inv(_FLAT_SIXTHS).round()


class Triangles(NamedTuple):
    vertices: Floats
    middles: Floats
    """The middle, or the kink, of the side opposite each vertex."""


class Subdivision(Projection):
    def __init__(self, solid: Solid, frequency: int, *, kinked: bool) -> None:
        super().__init__(solid)
        self.kinked = kinked
        self.rounds = frequency.bit_length() - 1
        vertices = self._face_vertices
        self._faces = Triangles(vertices, _unit(vertices[:, _NEXT] + vertices[:, _LAST]))

    def inflate(self, face: Ints, weights: Floats) -> Vectors:
        triangles, which, weights = self._faces, face, weights.T
        for done in range(self.rounds):
            child = np.where(weights.max(axis=1) > 0.5, weights.argmax(axis=1), _CENTER_CHILD)
            at_vertex = 2 * weights - np.eye(4, 3)[child]
            weights = np.where(child[:, None] == _CENTER_CHILD, 1 - 2 * weights, at_vertex)
            kinks = self._dividing_middles(triangles, done)
            triangles, which = _children(triangles, kinks, which, child)
        in_sixths = np.einsum("ni,sij->nsj", weights, _TO_SIXTH)
        sixth = in_sixths.min(axis=2).argmax(axis=1)
        spans = self._sixths(triangles)[which, sixth]
        return _unit(np.einsum("ni,nij->nj", in_sixths[np.arange(len(sixth)), sixth], spans)).T

    def flatten(self, face: Ints, points: Vectors) -> Floats:
        triangles, which, points = self._faces, face, points.T.copy()
        # Weights on the face are `scale` times those in the current triangle, plus `offset`.
        scale, offset = np.ones(len(face)), np.zeros((len(face), 3))
        for done in range(self.rounds):
            kinks = self._dividing_middles(triangles, done)
            child = self._child_holding(points, triangles, kinks, which)
            offset += scale[:, None] * np.vstack([np.eye(3), np.ones(3)])[child] / 2
            scale *= np.where(child == _CENTER_CHILD, -0.5, 0.5)
            triangles, which = _children(triangles, kinks, which, child)
        sixths = self._sixths(triangles)
        normals = _normal(sixths[:, :, _NEXT], sixths[:, :, _LAST])
        in_sixths = np.einsum("nsij,nj->nsi", normals[which], points)
        in_sixths /= np.abs(in_sixths).sum(axis=2, keepdims=True)
        sixth = in_sixths.min(axis=2).argmax(axis=1)
        within = in_sixths[np.arange(len(sixth)), sixth].clip(0)
        within /= within.sum(axis=1, keepdims=True)
        return (scale[:, None] * np.einsum("ni,nij->nj", within, _FLAT_SIXTHS[sixth]) + offset).T

    def _dividing_middles(self, triangles: Triangles, done: int) -> Floats:
        """The middle of the line that cuts off each vertex."""
        start, end = triangles.middles[:, _LAST], triangles.middles[:, _NEXT]
        middle = _unit(start + end)
        if not self.kinked:
            return middle
        quarter = np.pi / (len(self.solid.faces) * 4**done)
        lacking = quarter - triangle_area(triangles.vertices, start, end)
        base = 2 * np.arcsin(np.linalg.norm(end - start, axis=-1) / 2)
        height = 2 * np.arctan(np.tan(lacking / 4) / np.tan(base / 4))[..., None]
        return np.cos(height) * middle + np.sin(height) * _unit(_normal(end, start))

    def _child_holding(
        self, points: Floats, triangles: Triangles, kinks: Floats, which: Ints
    ) -> Ints:
        vertex = triangles.vertices
        start, end = triangles.middles[:, _LAST], triangles.middles[:, _NEXT]

        def left_of(a: Floats, b: Floats) -> Floats:
            return np.einsum("nkj,nj->nk", _unit(_normal(a, b)).take(which, axis=0), points)

        if self.kinked:
            # A child need not be convex, but the two halves either side of its kink are.
            diagonal = left_of(vertex, kinks)
            first = np.minimum(np.minimum(left_of(vertex, start), left_of(start, kinks)), -diagonal)
            second = np.minimum(np.minimum(left_of(kinks, end), left_of(end, vertex)), diagonal)
            depth = np.maximum(first, second)
        else:
            depth = left_of(start, end)
        inside = depth > -_ON_LINE
        return np.select(list(inside.T), [0, 1, 2], _CENTER_CHILD)

    def _sixths(self, triangles: Triangles) -> Floats:
        corner = _corner(triangles)[:, None]
        return np.concatenate([*triangles, corner], axis=1)[:, _SIXTHS]


def _children(
    triangles: Triangles, kinks: Floats, which: Ints, child: Ints
) -> tuple[Triangles, Ints]:
    """Only the children that hold a point, and the place of each point's child among them."""
    wanted = np.zeros((len(kinks), 4), bool)
    wanted[which, child] = True
    parent, number = np.nonzero(wanted)
    vertices, middles = triangles
    halves = [_unit(vertices + middles[:, side]) for side in (_LAST, _NEXT)]
    points = np.concatenate([vertices, middles, kinks, *halves], axis=1)
    children = (points[parent[:, None], rule[number]] for rule in (_CHILD_VERTICES, _CHILD_MIDDLES))
    return Triangles(*children), np.cumsum(wanted)[4 * which + child] - 1


def _corner(triangles: Triangles) -> Floats:
    """The point that, joined to the middles, gives each vertex a third of the triangle.

    Its weight on a middle is the determinant that it spans with the other two, and the area
    formula gives that determinant from the area wanted there and the point itself: iterate.
    """
    middles = triangles.middles
    start, end = middles[:, _LAST], middles[:, _NEXT]
    tips = triangle_area(triangles.vertices, start, end)
    third = (tips.sum(axis=1) + triangle_area(middles[:, 0], middles[:, 1], middles[:, 2])) / 3
    wanted = np.tan((third[:, None] - tips) / 2)
    corner = _unit(middles.sum(axis=1))
    for _ in range(60):
        weights = wanted * (1 + dot(start, end) + dot(corner[:, None], start + end))
        better = _unit(np.einsum("nk,nkj->nj", weights, middles))
        # Each triangle stops by itself, so its corner does not depend on the others in the batch.
        moving = np.abs(better - corner).max(axis=1) > 1e-15
        if not moving.any():
            break
        corner[moving] = better[moving]
    return corner


def _unit(points: Floats) -> Floats:
    return points / np.sqrt(dot(points, points))[..., None]


def _normal(a: Floats, b: Floats) -> Floats:
    """a × b, without the cancellation that ruins it for close points."""
    return np.cross(a, b - a)
