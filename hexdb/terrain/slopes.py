"""Slope and aspect, from the plane that best fits the corners in and round a cell.

A corner's height is that of a point, so a tilted plane comes out exactly, whatever the shape of the
cells and however few of the corners have a height. A cell's mean height would not give that.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hexdb.grid import Grid
from hexdb.grid.arrays import Floats, Ints, Vectors

_IN_LINE = 0.01  # corners that spread less across than this share of their length fix no plane
_LEVEL = 1e-12  # a gradient that is only rounding


class Slopes(NamedTuple):
    """In degrees. NaN where too few heights are known."""

    slope: Floats
    aspect: Floats
    """Downhill, clockwise from north. NaN on the level."""


def slopes(grid: Grid, cells: Ints, heights_of: Callable[[Ints], Floats]) -> Slopes:
    """`heights_of` gives the heights of corners, NaN where there is none."""
    surface, lattice = grid.surface, grid.lattice
    known, place = _corners_around(grid, cells)
    heights, points = np.full(len(known), np.nan), np.zeros((3, len(known)))
    heights[known > 0] = heights_of(known[known > 0])
    points[:, known > 0] = surface.centers(known[known > 0])

    # Any two level directions at right angles will do, and unlike north they exist at a pole.
    centers = surface.centers(cells)
    up = np.array([[0.0], [0.0], [1.0]]) if grid.is_plane else centers
    corner = surface.centers(lattice.cell_corners(cells)[:, 0])
    side = np.linalg.norm(corner - centers, axis=0)
    across = np.cross(up, corner - centers, axis=0)
    across /= np.linalg.norm(across, axis=0)
    along = np.cross(across, up, axis=0)
    offsets = points[:, place] - centers[..., None]
    x, y = (np.einsum("dc,dck->ck", axis, offsets) for axis in (along, across))

    rise_x, rise_y = _fit_planes(x, y, heights[place])
    rise = np.hypot(rise_x, rise_y)
    gradient = rise * side / surface.distance_m(centers, corner)
    with np.errstate(invalid="ignore"):
        downhill: Vectors = -(along * rise_x + across * rise_y) / rise
    aspect = surface.bearing(centers, centers + downhill * side)
    return Slopes(np.degrees(np.arctan(gradient)), np.where(gradient > _LEVEL, aspect, np.nan))


def _corners_around(grid: Grid, cells: Ints) -> tuple[Ints, Ints]:
    """The corners of the cells' neighbors, with 0 for none, and each cell's row of indices there.

    The nearer corners come twice in a row, and so weigh more.
    """
    near, neighbors = np.unique(grid.lattice.cell_cells(cells), return_inverse=True)
    corners = np.zeros((len(near), 6), np.int64)
    corners[near > 0] = grid.lattice.cell_corners(near[near > 0])
    known, place = np.unique(corners, return_inverse=True)
    return known, place.reshape(-1, 6)[neighbors].reshape(len(cells), -1)


def _fit_planes(x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
    """For each row, the rise of z along x and along y, by least squares over its known values."""
    is_known = ~np.isnan(z)
    count = is_known.sum(axis=1, keepdims=True).clip(1)
    x, y, z = (np.where(is_known, each, 0) for each in (x, y, z))
    x, y, z = ((each - each.sum(axis=1, keepdims=True) / count) * is_known for each in (x, y, z))
    xx, xy, yy, xz, yz = (
        np.einsum("ck,ck->c", a, b) for a, b in [(x, x), (x, y), (y, y), (x, z), (y, z)]
    )
    determinant = xx * yy - xy**2
    determinant[determinant <= _IN_LINE * (xx + yy) ** 2] = np.nan
    return (yy * xz - xy * yz) / determinant, (xx * yz - xy * xz) / determinant
