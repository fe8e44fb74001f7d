"""The cells of a grid that a map holds: all, those that a geometry touches, or a board's."""

import hashlib
from typing import Any, TypeAlias

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hexdb.errors import InputError
from hexdb.grid import cover, rims
from hexdb.grid.arrays import Bools, Ints, distinct, ragged_range
from hexdb.grid.boards import Board
from hexdb.grid.ids import BLOCK_SHIFT
from hexdb.grid.lattice import Lattice, PlaneLattice
from hexdb.grid.surfaces import Globe, Plane, Surface

Region: TypeAlias = shapely.Geometry | Board | None

_WORLD = (-180, -90, 180, 90)


class Selection:
    """The whole globe; subclasses select less. They work block by block, to keep memory flat."""

    def __init__(self, surface: Surface[Lattice], geometry: BaseGeometry | None = None) -> None:
        self.surface = surface
        self.geometry = shapely.box(*_WORLD) if geometry is None else geometry
        """Its own copy, and not for several threads: GEOS builds an index in it on first use."""

    @property
    def estimate(self) -> int:
        """About how many cells there are, known at once."""
        assert isinstance(self.surface, Globe)
        return self.surface.lattice.counts[0]

    def contains(self, cells: Ints) -> Bools:
        """For IDs of any shape; the zeros that pad a table are not in it."""
        return cells != 0

    def describe(self) -> dict[str, Any] | None:
        """JSON values that are equal for equal regions."""
        return None

    def blocks(self) -> Ints:
        """The blocks that hold a cell, in order."""
        geometries = np.array([self.geometry])
        owner, rim = rims.rim(self.surface, geometries)
        _, start, stop = rims.inside(self.surface, geometries, owner, rim)
        first, last = start >> BLOCK_SHIFT, (stop - 1) >> BLOCK_SHIFT
        run, place = ragged_range(last - first + 1)
        blocks = np.unique(first[run] + place)
        nearest = self.surface.lattice.nearest_id(blocks << BLOCK_SHIFT)
        blocks = blocks[nearest >> BLOCK_SHIFT == blocks]  # a run may reach past a diamond's rim
        doubtful = np.setdiff1d(rim >> BLOCK_SHIFT, blocks)
        return np.union1d(blocks, doubtful[[self._reaches(block) for block in doubtful]])

    def cells(self, block: int) -> Ints:
        cells = self.surface.lattice.cells_of_block(block, BLOCK_SHIFT)
        return cells[self.contains(cells)]

    def all_cells(self) -> Ints:
        return np.concatenate([np.empty(0, np.int64), *map(self.cells, self.blocks())])

    def _reaches(self, block: int) -> bool:
        return len(self.cells(block)) > 0


class _Touched(Selection):
    """Every cell that a geometry touches, so that each of its points is on the map."""

    @property
    def estimate(self) -> int:
        surface, geometry = self.surface, self.geometry
        if isinstance(surface, Plane):
            spacing = 3**0.5 * surface.side
            area, length = geometry.area / spacing**2, geometry.length / spacing
        else:
            assert isinstance(surface, Globe)
            steps = surface.radius_m / surface.spacing_m  # in a radian
            x, y = shapely.get_coordinates(geometry).T
            flat = shapely.transform(shapely.segmentize(geometry, 1), _sinusoidal(x.mean()))
            area = flat.area * steps**2
            length = np.radians(geometry.length) * np.cos(np.radians(y)).mean() * steps
        count = round(area / (3**0.5 / 2) + 0.6 * length) + int(
            shapely.get_num_geometries(geometry)
        )
        return count if isinstance(surface, Plane) else min(count, super().estimate)

    def contains(self, cells: Ints) -> Bools:
        asked = distinct(cells)
        if len(asked) and self.geometry.covers(self._box_around(asked)):
            return cells != 0
        return np.isin(cells, asked[cover.select(self.surface, self.geometry, asked, "overlap")])

    def describe(self) -> dict[str, Any]:
        digest = hashlib.sha256(shapely.to_wkb(self.geometry.normalize(), byte_order=1))
        return {"bounds": list(self.geometry.bounds), "sha256": digest.hexdigest()}

    def _box_around(self, cells: Ints) -> BaseGeometry:
        """Their centers. Most of a region's blocks lie well inside it, and this settles them."""
        shapely.prepare(self.geometry)
        places = self.surface.places(cells)
        return shapely.multipoints([places.min(axis=1), places.max(axis=1)]).envelope

    def _reaches(self, block: int) -> bool:
        # A center in the region settles it, without the cost of polygons.
        cells = self.surface.lattice.cells_of_block(block, BLOCK_SHIFT)
        has_center = cover.select(self.surface, self.geometry, cells, "center").any()
        return bool(has_center) or super()._reaches(block)


class _OnBoard(Selection):
    def __init__(self, plane: Plane, board: Board) -> None:
        corners = plane.centers(plane.lattice.from_axial(*board.corner_cells().T))
        super().__init__(plane, shapely.MultiPoint(corners[:2].T).convex_hull)
        self.board = board

    @property
    def estimate(self) -> int:
        return self.board.cell_count

    def contains(self, cells: Ints) -> Bools:
        return (cells != 0) & self.board.holds(*PlaneLattice().axial(cells))

    def describe(self) -> dict[str, Any]:
        return self.board.describe()


def select(surface: Surface[Lattice], region: Region) -> Selection:
    if isinstance(region, Board):
        if not isinstance(surface, Plane):
            raise InputError(
                f"A {region.shape} of cells is a region of the plane, not of a globe.",
                "Use Grid(shape='plane', side=…), or give a geometry as the region.",
            )
        return _OnBoard(surface, region)
    if region is None:
        if isinstance(surface, Plane):
            raise InputError(
                "The plane is endless, so it needs a region.",
                "Give one such as hexdb.hexagon(10), hexdb.rectangle(20, 12) or a geometry.",
            )
        return Selection(surface)
    geometry = cover.clean(surface, region)
    if geometry.is_empty:
        raise InputError("The region is empty.", "Give a geometry that covers some ground.")
    is_everywhere = isinstance(surface, Globe) and geometry.covers(shapely.box(*_WORLD))
    return Selection(surface) if is_everywhere else _Touched(surface, geometry)


def _sinusoidal(middle: float) -> Any:
    """An equal-area projection of the unit sphere, for `shapely.transform`."""

    def project(points: Any) -> Any:
        lon, lat = np.radians(points - (middle, 0)).T
        return np.column_stack([lon * np.cos(lat), lat])

    return project
