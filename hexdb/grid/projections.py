"""The closed-form projections between a solid's flat faces and the unit sphere.

A point on a flat face is three barycentric weights that sum to 1. A point on the sphere is
also a weighted sum of its face's vertices, so a projection only turns weights into weights.
"""

from abc import ABC, abstractmethod

import numpy as np

from hexdb.grid.arrays import Floats, Ints, Vectors
from hexdb.grid.solids import Solid


class Projection(ABC):
    def __init__(self, solid: Solid) -> None:
        self.solid = solid
        self._face_vertices = solid.vertices[solid.faces]
        self._face_centers = self._face_vertices.sum(axis=1)

    def face_of(self, points: Vectors) -> Ints:
        return np.argmax(points.T @ self._face_centers.T, axis=1)

    @abstractmethod
    def flatten(self, face: Ints, points: Vectors) -> Floats:
        """The weights, on their flat faces, of points on the sphere."""

    @abstractmethod
    def inflate(self, face: Ints, weights: Floats) -> Vectors:
        """The points on the sphere, of weights on flat faces."""


class Gnomonic(Projection):
    """Straight out from the center."""

    def __init__(self, solid: Solid) -> None:
        super().__init__(solid)
        # The face goes last, so that picking faces leaves each matrix entry contiguous.
        self._to_points = self._face_vertices.transpose(2, 1, 0).copy()
        self._to_weights = np.linalg.inv(self._face_vertices).transpose(2, 1, 0).astype(float, "C")

    def flatten(self, face: Ints, points: Vectors) -> Floats:
        weights = _apply(self._to_weights, face, points)
        return weights / weights.sum(axis=0)

    def inflate(self, face: Ints, weights: Floats) -> Vectors:
        points = _apply(self._to_points, face, weights)
        return points / np.linalg.norm(points, axis=0)


class EqualArea(Gnomonic):
    """Slice and dice (van Leeuwen and Strebe, 2006), radial from the solid's vertices.

    A face is six right triangles: a vertex A, the middle M of an edge AB, and the face's center.
    The great circle from A through a point meets the far side at D. The area of AMD, as a share
    of the triangle, says how far along the flat far side D lies (the slice); the area of the cap
    about A, as a share of the cap through D, says how far out the point lies (the dice).
    Sorting a point's weights picks its triangle: A has the largest, B the next.
    """

    def __init__(self, solid: Solid) -> None:
        super().__init__(solid)
        self.cos_edge = float(self._face_vertices[0, 0] @ self._face_vertices[0, 1])
        self.sin_edge = (1 - self.cos_edge**2) ** 0.5
        self.cos_half_edge = ((1 + self.cos_edge) / 2) ** 0.5
        self.cos_angle = float(np.cos(2 * np.pi / solid.odd_sides))
        self.sin_angle = float(np.sin(2 * np.pi / solid.odd_sides))
        self.triangle_area = 4 * np.pi / (6 * len(solid.faces))

    def flatten(self, face: Ints, points: Vectors) -> Floats:
        weights = _apply(self._to_weights, face, points)
        a, b, c = _descending(weights)
        # A frame with A on the z axis and M in the plane y = 0.
        x = self.sin_edge * (b + self.cos_angle * c)
        y = self.sin_edge * self.sin_angle * c
        z = a + self.cos_edge * (b + c)
        sin_from_a = np.sqrt(x * x + y * y + 1e-300)
        sin_turn, cos_turn = y / sin_from_a, x / sin_from_a
        sin_at_d, cap_to_d = self._far_side(sin_turn, cos_turn)
        along = np.arcsin(sin_turn * sin_at_d * cap_to_d) / self.triangle_area
        out = sin_from_a / np.sqrt((1 + z) * cap_to_d)
        flat_c = out * along / 3
        flat_b = (out - flat_c) / 2
        return _in_order_of(weights, 1 - flat_b - flat_c, flat_b, flat_c)

    def inflate(self, face: Ints, weights: Floats) -> Vectors:
        _, flat_b, flat_c = _descending(weights)
        out = 2 * flat_b + flat_c
        area = self.triangle_area * 3 * flat_c / np.maximum(out, 1e-300)
        sin_turn, cos_turn = np.sin(area), np.cos(area) - self.cos_half_edge
        length = np.sqrt(sin_turn * sin_turn + cos_turn * cos_turn)
        sin_turn, cos_turn = sin_turn / length, cos_turn / length
        cap = out * out * self._far_side(sin_turn, cos_turn)[1]
        scale = np.sqrt(cap * (2 - cap)) / (self.sin_angle * self.sin_edge)
        b = scale * (self.sin_angle * cos_turn - self.cos_angle * sin_turn)
        c = scale * sin_turn
        a = 1 - cap - self.cos_edge * (b + c)
        return _apply(self._to_points, face, _in_order_of(weights, a, b, c))

    def _far_side(self, sin_turn: Floats, cos_turn: Floats) -> tuple[Floats, Floats]:
        """The sine of the angle at D, and 1 − cos AD, for a ray turned so far from AM."""
        sin_at_d = np.sqrt(1 - (sin_turn * self.cos_half_edge) ** 2)
        return sin_at_d, 1 - cos_turn * self.cos_half_edge / sin_at_d


def _apply(matrices: Floats, face: Ints, values: Floats) -> Floats:
    # Spelled out, since einsum's rounding may depend on how many points come together.
    terms = matrices.take(face, axis=2)
    terms *= values
    return terms[:, 0] + terms[:, 1] + terms[:, 2]


def _descending(weights: Floats) -> tuple[Floats, Floats, Floats]:
    high, low = np.maximum(weights[0], weights[1]), np.minimum(weights[0], weights[1])
    middle = np.minimum(high, np.maximum(low, weights[2]))
    return np.maximum(high, weights[2]), middle, np.minimum(low, weights[2])


def _in_order_of(weights: Floats, high: Floats, middle: Floats, low: Floats) -> Floats:
    """Undo `_descending`: put three values where the largest, next and least weights stand."""
    first, second, third = weights
    rank_first = (second > first).astype(np.int64) + (third > first)
    rank_second = (first >= second).astype(np.int64) + (third > second)
    ranks = np.array([rank_first, rank_second, 3 - rank_first - rank_second])
    return np.concatenate([high, middle, low]).take(ranks * len(high) + np.arange(len(high)))
