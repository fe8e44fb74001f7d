"""One block of a map, as the columns that its tables store."""

from functools import cached_property

import numpy as np

from hexdb.grid import polygons, wkb
from hexdb.grid.arrays import distinct
from hexdb.grid.ids import BLOCK_SHIFT
from hexdb.grid.packed import Packed
from hexdb.grid.regions import Selection
from hexdb.grid.sides import Segments, trace


class Mesh:
    """A block's cells, and the edges and corners whose lowest stored cell is among them.

    So blocks share no row, and together they hold every edge and corner of every stored cell.
    """

    def __init__(self, selection: Selection, block: int) -> None:
        self.surface, self.block = selection.surface, int(block)
        surface, lattice = self.surface, self.surface.lattice

        self.cells = cells = selection.cells(block)
        self.sides = lattice.sides(cells)
        self.area_m2 = surface.area_m2(cells)
        self.center = surface.coordinates(surface.centers(cells))
        self.neighbors = lattice.cell_cells(cells)
        self.cell_edges = lattice.cell_edges(cells)

        self.is_stored = np.isin(self.neighbors, cells)
        """Which of `neighbors` are on the map."""
        foreign = (self.neighbors != 0) & (self.neighbors >> BLOCK_SHIFT != block)
        self.is_stored[foreign] = selection.contains(self.neighbors[foreign])
        self.is_border = self.is_stored.sum(axis=1) < self.sides

        # Corner k of a cell lies between its neighbors k and k + 1.
        yields = self.is_stored & (self.neighbors < cells[:, None])
        following = np.take_along_axis(yields, (np.arange(6) + 1) % self.sides[:, None], axis=1)
        self.edges = distinct(self.cell_edges[~yields])
        self.corners = distinct(lattice.cell_corners(cells)[~yields & ~following])

        self.edge_cells = lattice.edge_cells(self.edges)
        self.edge_corners = lattice.edge_corners(self.edges)
        ends, which = np.unique(self.edge_cells, return_inverse=True)
        centers = surface.centers(ends)
        self.distance_m = surface.distance_m(centers[:, which[:, 0]], centers[:, which[:, 1]])
        self.corner_xy = surface.coordinates(surface.centers(self.corners))
        self._all_edges = distinct(self.cell_edges)

    def cell_wkb(self, srid: int) -> Packed:
        shapes = polygons.cell_shapes(self.surface, self.cells, self._all_edges, self._sides)
        return wkb.encode(shapes, srid)

    def edge_wkb(self, srid: int) -> Packed:
        own = self._sides.take(np.searchsorted(self._all_edges, self.edges))
        return wkb.encode(polygons.line_shapes(own), srid)

    @cached_property
    def _sides(self) -> Segments:
        return trace(self.surface, self._all_edges)
