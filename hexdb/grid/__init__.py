"""Pure geometry, which knows no database and reads no file.

solids, lattice, ids          which parts there are and how they meet, in integers
projections, subdivision      from a solid's flat faces to the sphere
sphere, surfaces              where parts lie on a globe or a plane
sides, polygons, wkb, mesh    the geometry that a map stores, as byte `strings`
cover, boards, regions        sets of cells
rims, shares, measures        the cells along an outline, and how much of each it encloses
arcs                          shapes whose sides are great circles
nesting                       the cells of one grid in those of a coarser
ranges, unfolding             steps, lines, rings and disks, across the seams
picking, search, summary      the nearest part, the cheapest path, how even a grid is
sixfold                       one integer lattice for every part of the plane
grid                          the public class, with definition, arguments and rows
"""

from hexdb.grid.arcs import geodesic
from hexdb.grid.boards import Board, hexagon, parallelogram, rectangle
from hexdb.grid.grid import Grid
from hexdb.grid.rows import CellShare, DiskCell, Neighbor, PathStep, Reached

__all__ = [
    "Board",
    "CellShare",
    "DiskCell",
    "Grid",
    "Neighbor",
    "PathStep",
    "Reached",
    "geodesic",
    "hexagon",
    "parallelogram",
    "rectangle",
]
