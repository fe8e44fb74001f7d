"""Some blocks of a map, as the columns that its tables store."""

from functools import cached_property

import numpy as np

from hexdb.grid import polygons, wkb
from hexdb.grid.arrays import Bools, Floats, Ints, Vectors, distinct, positions
from hexdb.grid.ids import BLOCK_SHIFT, slot_of
from hexdb.grid.regions import Selection
from hexdb.grid.sides import Segments, trace
from hexdb.grid.strings import Strings


class Mesh:
    """Some blocks' cells, and the edges and corners whose lowest stored cell is among them.

    So meshes share no row, and together they hold every edge and corner of every stored cell.
    The blocks must be in order, and should lie side by side.
    """

    def __init__(self, selection: Selection, *blocks: int) -> None:
        self.surface, self.blocks = selection.surface, blocks
        self._lattice = lattice = self.surface.lattice

        self.cells = cells = np.concatenate([selection.cells(block) for block in blocks])
        self.sides = lattice.sides(cells)
        self.neighbors = lattice.cell_cells(cells)
        self.cell_edges = lattice.cell_edges(cells)

        self.is_stored = positions(cells, self.neighbors) >= 0
        """Which of `neighbors` are on the map."""
        self.halo = distinct(self.neighbors[~self.is_stored])
        """Those that are not its own cells."""
        foreign = ~self.is_stored & (self.neighbors != 0)
        foreign[foreign] = ~np.isin(self.neighbors[foreign] >> BLOCK_SHIFT, blocks)
        self.is_stored[foreign] = selection.contains(self.neighbors[foreign])
        self.is_border = self.is_stored @ np.ones(6, np.uint8) < self.sides

    @cached_property
    def all_edges(self) -> Ints:
        """Of its cells, whichever block they belong to."""
        return distinct(self.cell_edges)

    @cached_property
    def edges(self) -> Ints:
        return distinct(self.cell_edges * ~self._yields)

    @cached_property
    def corners(self) -> Ints:
        # Corner k of a cell lies between its neighbors k and k + 1.
        following = np.roll(self._yields, -1, axis=1)
        odd = np.flatnonzero(self.sides < 6)
        following[odd, self.sides[odd] - 1] = self._yields[odd, 0]
        return distinct(self._lattice.cell_corners(self.cells) * ~(self._yields | following))

    @property
    def area_m2(self) -> Floats:
        return self.surface.area_m2(self.cells)

    @property
    def center(self) -> tuple[Floats, Floats]:
        return self.surface.coordinates(self.points(self.cells))

    @property
    def corner_xy(self) -> tuple[Floats, Floats]:
        return self.surface.coordinates(self.surface.centers(self.corners))

    @cached_property
    def edge_cells(self) -> Ints:
        return self._lattice.edge_cells(self.edges)

    @cached_property
    def edge_corners(self) -> Ints:
        return self._lattice.edge_corners(self.edges)

    @property
    def distance_m(self) -> Floats:
        return self.surface.distance_m(*map(self.points, self.edge_cells.T))

    def points(self, cells: Ints) -> Vectors:
        """The centers of its cells, their neighbors, and the cells that its edges are named for."""
        known, points = self._centers
        return points.take(positions(known, cells), axis=1)

    def cell_wkb(self, srid: int) -> Strings:
        shapes = polygons.cell_shapes(self.surface, self.cells, self.all_edges, self._sides)
        return wkb.encode(shapes, srid)

    def edge_wkb(self, srid: int) -> Strings:
        own = self._sides.take(positions(self.all_edges, self.edges))
        return wkb.encode(polygons.line_shapes(own), srid)

    @cached_property
    def _yields(self) -> Bools:
        """Which neighbors are stored and come first, and so hold what the two share."""
        return self.is_stored & (self.neighbors < self.cells[:, None])

    @cached_property
    def _centers(self) -> tuple[Ints, Vectors]:
        # On the tetrahedron, an edge may take its ID from a third cell.
        owners = self.all_edges - slot_of(self.all_edges)
        known = distinct(np.concatenate([self.cells, self.halo, owners]))
        return known, self.surface.centers(known)

    @cached_property
    def _sides(self) -> Segments:
        return trace(self.surface, self.all_edges)
