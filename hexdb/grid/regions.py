"""The cells of a grid that a map holds: all, those that a geometry touches, or a board's."""

import hashlib
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hexdb.errors import InputError
from hexdb.grid import cover
from hexdb.grid.arrays import Bools, Ints, distinct
from hexdb.grid.boards import Board, hexagon, parallelogram, rectangle
from hexdb.grid.ids import SLOT_BITS
from hexdb.grid.lattice import PlaneLattice

if TYPE_CHECKING:
    from hexdb.grid.grid import Grid

__all__ = ["Board", "Region", "Selection", "hexagon", "parallelogram", "rectangle", "select"]

Region: TypeAlias = shapely.Geometry | Board | None

BLOCK_LEVEL = 6
BLOCK_SHIFT = 2 * BLOCK_LEVEL + SLOT_BITS
"""`id >> BLOCK_SHIFT` is a block of at most 64 by 64 cells."""

_WORLD = (-180, -90, 180, 90)


class Selection:
    """The whole globe. It and its kin answer block by block, and never list all their cells."""

    def __init__(self, grid: "Grid", geometry: BaseGeometry | None = None) -> None:
        self.grid = grid
        self.geometry = shapely.box(*_WORLD) if geometry is None else geometry
        """Its own copy, and not for several threads: GEOS builds an index in it on first use."""

    @property
    def estimate(self) -> int:
        """About how many cells there are, known at once."""
        return self.grid.cell_count

    def contains(self, cells: Ints) -> Bools:
        """For IDs of any shape; the zeros that pad a table are not in it."""
        return cells != 0

    def describe(self) -> dict[str, Any] | None:
        """JSON values that are equal for equal regions."""
        return None

    def blocks(self) -> Ints:
        """The blocks that hold a cell, in order."""
        lattice = self.grid.lattice
        sure, unsure = [lattice.ownerless[:0]], [lattice.ownerless]
        for squares, is_inside in cover.descend(self.grid.surface, self.geometry, BLOCK_LEVEL):
            diamond, i, j, _ = squares.split(BLOCK_LEVEL, lattice)
            first = lattice.join(diamond, i.clip(lattice.extent[0]), j.clip(lattice.extent[0]))
            (sure if is_inside else unsure).append(first)
        blocks, doubtful = (np.unique(np.concatenate(ids) >> BLOCK_SHIFT) for ids in (sure, unsure))
        return np.union1d(blocks, doubtful[[self._reaches(block) for block in doubtful]])

    def cells(self, block: int) -> Ints:
        cells = self.grid.lattice.cells_of_block(block, BLOCK_SHIFT)
        return cells[self.contains(cells)]

    def all_cells(self) -> Ints:
        return np.concatenate([np.empty(0, np.int64), *map(self.cells, self.blocks())])

    def _reaches(self, block: int) -> bool:
        return len(self.cells(block)) > 0


class _Touched(Selection):
    """Every cell that a geometry touches, so that each of its points is on the map."""

    @property
    def estimate(self) -> int:
        grid, geometry = self.grid, self.geometry
        if grid.radius_m is None:
            area, length = geometry.area / grid.spacing**2, geometry.length / grid.spacing
        else:
            steps = grid.radius_m / grid.spacing_m  # in a radian
            x, y = shapely.get_coordinates(geometry).T
            flat = shapely.transform(shapely.segmentize(geometry, 1), _sinusoidal(x.mean()))
            area = flat.area * steps**2
            length = np.radians(geometry.length) * np.cos(np.radians(y)).mean() * steps
        count = round(area / (3**0.5 / 2) + 0.6 * length) + int(
            shapely.get_num_geometries(geometry)
        )
        return count if grid.is_plane else min(count, grid.cell_count)

    def contains(self, cells: Ints) -> Bools:
        asked = distinct(cells)
        return np.isin(
            cells, asked[cover.select(self.grid.surface, self.geometry, asked, "overlap")]
        )

    def describe(self) -> dict[str, Any]:
        digest = hashlib.sha256(shapely.to_wkb(self.geometry.normalize(), byte_order=1))
        return {"bounds": list(self.geometry.bounds), "sha256": digest.hexdigest()}

    def _reaches(self, block: int) -> bool:
        # A center in the region settles it, without the cost of polygons.
        cells = self.grid.lattice.cells_of_block(block, BLOCK_SHIFT)
        has_center = cover.select(self.grid.surface, self.geometry, cells, "center").any()
        return bool(has_center) or super()._reaches(block)


class _OnBoard(Selection):
    def __init__(self, grid: "Grid", board: Board) -> None:
        corners = grid.center(grid.cell_from_axial(*board.corner_cells().T))
        super().__init__(grid, shapely.MultiPoint(np.column_stack(corners)).convex_hull)
        self.board = board

    @property
    def estimate(self) -> int:
        return self.board.cell_count

    def contains(self, cells: Ints) -> Bools:
        return (cells != 0) & self.board.holds(*PlaneLattice().axial(cells))

    def describe(self) -> dict[str, Any]:
        return self.board.describe()


def select(grid: "Grid", region: Region) -> Selection:
    if isinstance(region, Board):
        if not grid.is_plane:
            raise InputError(
                f"A {region.shape} of cells is a region of the plane, not of the {grid.shape}.",
                "Use Grid(shape='plane', side=…), or give a geometry as the region.",
            )
        return _OnBoard(grid, region)
    if region is None:
        if grid.is_plane:
            raise InputError(
                "The plane is endless, so it needs a region.",
                "Give one such as hexdb.hexagon(10), hexdb.rectangle(20, 12) or a geometry.",
            )
        return Selection(grid)
    geometry = cover.clean(grid.surface, region)
    if geometry.is_empty:
        raise InputError("The region is empty.", "Give a geometry that covers some ground.")
    is_everywhere = not grid.is_plane and geometry.covers(shapely.box(*_WORLD))
    return Selection(grid) if is_everywhere else _Touched(grid, geometry)


def _sinusoidal(middle: float) -> Any:
    """An equal-area projection of the unit sphere, for `shapely.transform`."""

    def project(points: Any) -> Any:
        lon, lat = np.radians(points - (middle, 0)).T
        return np.column_stack([lon * np.cos(lat), lat])

    return project
