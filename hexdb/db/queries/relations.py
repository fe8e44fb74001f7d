"""Which parts meet, and which cells lie within some steps."""

# A scalar is also an ArrayLike, so each pair of overloads overlaps. The first that fits counts.
# mypy: disable-error-code="overload-overlap"

from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from hexdb.db.queries.batches import LARGEST_INTEGER, BatchQueries, Integer, Integers, as_table
from hexdb.grid.arguments import Batch, whole_number
from hexdb.grid.arrays import Ints, OneOrMany
from hexdb.grid.rows import DiskCell, Neighbor


class RelationQueries(BatchQueries):
    @overload
    def neighbors(self, cell: Integer) -> list[Neighbor]: ...
    @overload
    def neighbors(self, cell: ArrayLike) -> Neighbor: ...
    def neighbors(self, cell: Integers) -> OneOrMany:
        """`Neighbor` rows, counterclockwise from a fixed first."""
        batch = self._parts("cell", cell)
        row, *columns = self._for_each("neighbors", batch)
        places = as_table(batch, row, np.arange(1, len(row) + 1), width=6)
        blanks = 0, 0, np.nan, "", np.nan
        tables = (np.array([blank, *v])[places] for blank, v in zip(blanks, columns, strict=True))
        return batch.give_rows(Neighbor(*tables))

    @overload
    def cell_cells(self, cell: Integer) -> list[int]: ...
    @overload
    def cell_cells(self, cell: ArrayLike) -> Ints: ...
    def cell_cells(self, cell: Integers) -> OneOrMany:
        """The IDs alone of `neighbors`."""
        return self._related("cell_cells", self._parts("cell", cell), 6)

    @overload
    def cell_edges(self, cell: Integer) -> list[int]: ...
    @overload
    def cell_edges(self, cell: ArrayLike) -> Ints: ...
    def cell_edges(self, cell: Integers) -> OneOrMany:
        """Counterclockwise, from that of the first neighbor."""
        return self._related("cell_edges", self._parts("cell", cell), 6)

    @overload
    def cell_corners(self, cell: Integer) -> list[int]: ...
    @overload
    def cell_corners(self, cell: ArrayLike) -> Ints: ...
    def cell_corners(self, cell: Integers) -> OneOrMany:
        """Corner k lies between edges k and k + 1."""
        return self._related("cell_corners", self._parts("cell", cell), 6)

    @overload
    def edge_cells(self, edge: Integer) -> list[int]: ...
    @overload
    def edge_cells(self, edge: ArrayLike) -> Ints: ...
    def edge_cells(self, edge: Integers) -> OneOrMany:
        """The lower ID first. An edge on the border of a map has one."""
        return self._related("edge_cells", self._parts("edge", edge), 2)

    @overload
    def edge_corners(self, edge: Integer) -> list[int]: ...
    @overload
    def edge_corners(self, edge: ArrayLike) -> Ints: ...
    def edge_corners(self, edge: Integers) -> OneOrMany:
        """From the first to the second, the edge's first cell lies on the left."""
        return self._related("edge_corners", self._parts("edge", edge), 2)

    @overload
    def edge_edges(self, edge: Integer) -> list[int]: ...
    @overload
    def edge_edges(self, edge: ArrayLike) -> Ints: ...
    def edge_edges(self, edge: Integers) -> OneOrMany:
        """Those that meet it at its first corner, then those at its second."""
        return self._related("edge_edges", self._parts("edge", edge), 4)

    @overload
    def corner_cells(self, corner: Integer) -> list[int]: ...
    @overload
    def corner_cells(self, corner: ArrayLike) -> Ints: ...
    def corner_cells(self, corner: Integers) -> OneOrMany:
        return self._related("corner_cells", self._parts("corner", corner), 3)

    @overload
    def corner_edges(self, corner: Integer) -> list[int]: ...
    @overload
    def corner_edges(self, corner: ArrayLike) -> Ints: ...
    def corner_edges(self, corner: Integers) -> OneOrMany:
        return self._related("corner_edges", self._parts("corner", corner), 3)

    @overload
    def corner_corners(self, corner: Integer) -> list[int]: ...
    @overload
    def corner_corners(self, corner: ArrayLike) -> Ints: ...
    def corner_corners(self, corner: Integers) -> OneOrMany:
        return self._related("corner_corners", self._parts("corner", corner), 3)

    @overload
    def edge_between(self, a: Integer, b: Integer) -> int | None: ...
    @overload
    def edge_between(self, a: ArrayLike, b: ArrayLike) -> Ints: ...
    def edge_between(self, a: Integers, b: Integers) -> OneOrMany:
        """The edge that two cells share; None, or 0 in an array, if the map has no such edge."""
        return self._whole_numbers("edge_between", Batch.of_ids(self.grid.lattice, "cell", a, b))

    # Ranges

    @overload
    def steps(self, a: Integer, b: Integer) -> int: ...
    @overload
    def steps(self, a: ArrayLike, b: ArrayLike) -> Ints: ...
    def steps(self, a: Integers, b: Integers) -> OneOrMany:
        """The fewest moves from one cell to another, on the whole grid."""
        return self._as_now().grid.steps(a, b)

    @overload
    def line(self, a: Integer, b: Integer) -> list[int]: ...
    @overload
    def line(self, a: ArrayLike, b: ArrayLike) -> Ints: ...
    def line(self, a: Integers, b: Integers) -> OneOrMany:
        """The cells of the straightest way with the fewest moves, on the whole grid."""
        return self._as_now().grid.line(a, b)

    @overload
    def ring(self, cell: Integer, k: int) -> list[int]: ...
    @overload
    def ring(self, cell: ArrayLike, k: int) -> Ints: ...
    def ring(self, cell: Integers, k: int) -> OneOrMany:
        """The cells exactly k steps away."""
        batch = self._parts("cell", cell)
        return batch.give_ids(as_table(batch, *self._for_each("ring", batch, _radius(k))))

    @overload
    def disk(self, cell: Integer, k: int) -> list[DiskCell]: ...
    @overload
    def disk(self, cell: ArrayLike, k: int) -> DiskCell: ...
    def disk(self, cell: Integers, k: int) -> OneOrMany:
        """`DiskCell` rows for the cells at most k steps away."""
        batch = self._parts("cell", cell)
        row, *columns = self._for_each("disk", batch, _radius(k))
        return batch.give_rows(DiskCell(*(as_table(batch, row, values) for values in columns)))

    def _related(self, function: str, batch: Batch, width: int) -> OneOrMany:
        _, lists = self._for_each(function, batch)
        table = np.array([ids + [0] * (width - len(ids)) for ids in lists], np.int64)
        return batch.give_ids(table.reshape(-1, width))


def _radius(k: int) -> int:
    return min(whole_number("radius", k, least=0), LARGEST_INTEGER)
