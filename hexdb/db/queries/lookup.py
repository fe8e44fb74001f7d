"""The parts at given points, or at a plane's whole coordinates."""

# A scalar is also an ArrayLike, so each pair of overloads overlaps. The first that fits counts.
# mypy: disable-error-code="overload-overlap"

from types import EllipsisType
from typing import TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from hexdb.db.queries.batches import LARGEST_INTEGER, BatchQueries, Integer, Integers
from hexdb.errors import InputError
from hexdb.grid.arguments import Batch, integers, whole_number
from hexdb.grid.arrays import Ints, OneOrMany

Where: TypeAlias = ArrayLike | BaseGeometry | None
Latitudes: TypeAlias = ArrayLike | EllipsisType | None


class LookupQueries(BatchQueries):
    # Look-up: at longitudes and latitudes, or at one Shapely point in any SRID

    @overload
    def cell_at(self, lon: float | BaseGeometry, lat: float = ...) -> int | None: ...
    @overload
    def cell_at(self, lon: ArrayLike, lat: ArrayLike) -> Ints: ...
    def cell_at(self, lon: Where, lat: Latitudes = ...) -> OneOrMany:
        """The cell at each point. On a plane, the arguments are x and y."""
        return self._look_up("cell_at", lon, lat)

    @overload
    def edge_at(self, lon: float | BaseGeometry, lat: float = ...) -> int | None: ...
    @overload
    def edge_at(self, lon: ArrayLike, lat: ArrayLike) -> Ints: ...
    def edge_at(self, lon: Where, lat: Latitudes = ...) -> OneOrMany:
        return self._look_up("edge_at", lon, lat)

    @overload
    def corner_at(self, lon: float | BaseGeometry, lat: float = ...) -> int | None: ...
    @overload
    def corner_at(self, lon: ArrayLike, lat: ArrayLike) -> Ints: ...
    def corner_at(self, lon: Where, lat: Latitudes = ...) -> OneOrMany:
        return self._look_up("corner_at", lon, lat)

    @overload
    def part_at(
        self, lon: float | BaseGeometry, lat: float = ..., *, room: float = 0.5
    ) -> int | None: ...
    @overload
    def part_at(self, lon: ArrayLike, lat: ArrayLike, *, room: float = 0.5) -> Ints: ...
    def part_at(self, lon: Where, lat: Latitudes = ..., *, room: float = 0.5) -> OneOrMany:
        """The nearest cell, edge or corner. `room`, 0 to 1, is how much edges and corners get."""
        return self._look_up("part_at", lon, lat, room)

    # A plane's coordinates

    @overload
    def cell_from_axial(self, q: Integer, r: Integer) -> int | None: ...
    @overload
    def cell_from_axial(self, q: ArrayLike, r: ArrayLike) -> Ints: ...
    def cell_from_axial(self, q: Integers, r: Integers) -> OneOrMany:
        return self._whole_numbers("cell_from_axial", _coordinates(q, r))

    @overload
    def axial(self, cell: Integer) -> tuple[int, int]: ...
    @overload
    def axial(self, cell: ArrayLike) -> tuple[Ints, Ints]: ...
    def axial(self, cell: Integers) -> tuple[OneOrMany, OneOrMany]:
        return self._as_now().grid.axial(cell)

    @overload
    def part_from_sixfold(self, x: Integer, y: Integer) -> int | None: ...
    @overload
    def part_from_sixfold(self, x: ArrayLike, y: ArrayLike) -> Ints: ...
    def part_from_sixfold(self, x: Integers, y: Integers) -> OneOrMany:
        return self._whole_numbers("part_from_sixfold", _coordinates(x, y))

    @overload
    def sixfold(self, ids: Integer) -> tuple[int, int]: ...
    @overload
    def sixfold(self, ids: ArrayLike) -> tuple[Ints, Ints]: ...
    def sixfold(self, ids: Integers) -> tuple[OneOrMany, OneOrMany]:
        batch = self._parts(None, ids)
        if batch.shape and not batch.present.all():
            raise InputError("A missing ID has no (x, y).", "Leave out the zeros: ids[ids != 0].")
        _, x, y = self._for_each("sixfold", batch)
        return batch.give(np.array(x, np.int64)), batch.give(np.array(y, np.int64))

    @overload
    def rotate_part(self, ids: Integer, turns: int, about: int) -> int | None: ...
    @overload
    def rotate_part(self, ids: ArrayLike, turns: int, about: int) -> Ints: ...
    def rotate_part(self, ids: Integers, turns: int, about: int) -> OneOrMany:
        """Parts turned counterclockwise, 60° a turn, about a cell."""
        turns = whole_number("number of turns", turns, least=None) % 6
        about = whole_number("cell", about, least=None)
        return self._whole_numbers("rotate_part", self._parts(None, ids), turns, about)

    def _look_up(self, function: str, x: Where, y: Latitudes, *more: object) -> OneOrMany:
        if isinstance(x, BaseGeometry):
            if not isinstance(y, EllipsisType):
                raise InputError(
                    f"{function} was given a point and then {y!r}.",
                    "A Shapely point needs no latitude, and options go by name, as in room=0.2.",
                )
            return self._value(function, x, *more)
        if isinstance(y, EllipsisType):
            raise InputError(
                f"{function} needs latitudes too.",
                "Give longitudes and latitudes as two arguments, or one Shapely point.",
            )
        return self._whole_numbers(function, Batch.of_points(x, y), *more)


def _coordinates(*pair: ArrayLike) -> Batch:
    # What is too large for an integer is as far outside the map when clipped.
    whole = (
        integers(values, "Coordinates").clip(-LARGEST_INTEGER, LARGEST_INTEGER) for values in pair
    )
    missing = [np.isnan(np.asarray(values, float)) for values in pair]
    return Batch([np.asarray(values, np.int32) for values in whole], missing)
