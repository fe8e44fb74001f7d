"""The shapes and measures of parts, and how cells nest in other grids."""

# A scalar is also an ArrayLike, so each pair of overloads overlaps. The first that fits counts.
# mypy: disable-error-code="overload-overlap"

from typing import overload

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.geometry.base import BaseGeometry

from hexdb.db.queries.batches import BatchQueries, Integer, Integers
from hexdb.grid.arguments import Batch, integers
from hexdb.grid.arrays import Floats, Geometries, Ints, OneOrMany
from hexdb.grid.ids import Kind
from hexdb.grid.rows import CellShare


class PartQueries(BatchQueries):
    @overload
    def part_kind(self, ids: Integer) -> Kind: ...
    @overload
    def part_kind(self, ids: ArrayLike) -> NDArray[np.str_]: ...
    def part_kind(self, ids: Integers) -> OneOrMany:
        return self.grid.part_kind(ids)

    @overload
    def center(self, ids: Integer) -> tuple[float, float] | tuple[None, None]: ...
    @overload
    def center(self, ids: ArrayLike) -> tuple[Floats, Floats]: ...
    def center(self, ids: Integers) -> tuple[OneOrMany, OneOrMany]:
        """Longitudes and latitudes: of a cell's center, a side's middle, or a corner."""
        batch = self._parts(None, ids)
        points = self._geometries("center", batch)
        if not batch.shape and not any(points):
            return None, None
        return batch.give(shapely.get_x(points)), batch.give(shapely.get_y(points))

    @overload
    def boundary(self, ids: Integer) -> BaseGeometry | None: ...
    @overload
    def boundary(self, ids: ArrayLike) -> Geometries: ...
    def boundary(self, ids: Integers) -> OneOrMany:
        """A cell's polygon, an edge drawn as a wall from corner to corner, or a corner's point."""
        batch = self._parts(None, ids)
        return batch.give(self._geometries("boundary", batch))

    @overload
    def pipe(self, edge: Integer) -> BaseGeometry | None: ...
    @overload
    def pipe(self, edge: ArrayLike) -> Geometries: ...
    def pipe(self, edge: Integers) -> OneOrMany:
        """An edge drawn from the center of its first cell to that of its second."""
        batch = self._parts("edge", edge)
        return batch.give(self._geometries("pipe", batch))

    @overload
    def sides(self, cell: Integer) -> int | None: ...
    @overload
    def sides(self, cell: ArrayLike) -> Ints: ...
    def sides(self, cell: Integers) -> OneOrMany:
        return self._whole_numbers("sides", self._parts("cell", cell))

    @overload
    def area_m2(self, cell: Integer) -> float: ...
    @overload
    def area_m2(self, cell: ArrayLike) -> Floats: ...
    def area_m2(self, cell: Integers) -> OneOrMany:
        """The area of cells, on the whole grid."""
        return self._as_now().grid.area_m2(cell)

    @overload
    def distance_m(self, a: Integer, b: Integer) -> float: ...
    @overload
    def distance_m(self, a: ArrayLike, b: ArrayLike) -> Floats: ...
    def distance_m(self, a: Integers, b: Integers) -> OneOrMany:
        """Between the centers of parts, on the whole grid."""
        return self._as_now().grid.distance_m(a, b)

    @overload
    def is_valid(self, ids: Integer) -> bool: ...
    @overload
    def is_valid(self, ids: ArrayLike) -> NDArray[np.bool_]: ...
    def is_valid(self, ids: Integers) -> OneOrMany:
        """Whether each number is the ID of a part in the map."""
        batch = Batch([integers(ids)], [np.array(ids is None)])
        _, valid = self._for_each("is_valid", batch)
        return batch.give(np.array(valid, bool))

    # Nesting, on the whole grid: `grid.coarser` and `grid.finer` name the other

    @overload
    def parent(self, cell: Integer, factor: int) -> int: ...
    @overload
    def parent(self, cell: ArrayLike, factor: int) -> Ints: ...
    def parent(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.parent(cell, factor)

    @overload
    def children(self, cell: Integer, factor: int) -> list[int]: ...
    @overload
    def children(self, cell: ArrayLike, factor: int) -> Ints: ...
    def children(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.children(cell, factor)

    @overload
    def parent_shares(self, cell: Integer, factor: int) -> list[CellShare]: ...
    @overload
    def parent_shares(self, cell: ArrayLike, factor: int) -> CellShare: ...
    def parent_shares(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.parent_shares(cell, factor)

    @overload
    def child_shares(self, cell: Integer, factor: int) -> list[CellShare]: ...
    @overload
    def child_shares(self, cell: ArrayLike, factor: int) -> CellShare: ...
    def child_shares(self, cell: Integers, factor: int) -> OneOrMany:
        return self._as_now().grid.child_shares(cell, factor)

    def _geometries(self, function: str, batch: Batch) -> NDArray[np.object_]:
        return shapely.from_wkb(np.array(self._for_each(function, batch)[1], object))
