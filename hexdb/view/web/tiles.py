"""Tiles: squares of the lattice itself, with where they lie and what their cells hold.

Tile (diamond, level, i, j) spans 2^level lattice steps each way, from (i, j) times as many. It
has at most 65 by 65 samples, so a large one skips cells, and any tile costs about the same.

A cell is the image of a flat hexagon, so the page needs no polygons. It stretches the tile over
a mesh of points, and colors each pixel as the nearest lattice point. Poles, ±180° and the odd
cells are then no special cases.
"""

from base64 import b64encode
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hexdb.errors import NotFoundError
from hexdb.grid import Grid
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import SLOT_OFFSETS, SLOTS, Kind
from hexdb.grid.lattice import PLANE_REACH, Position
from hexdb.grid.solids import DIRECTIONS
from hexdb.view import values
from hexdb.view.web.maps import OpenMap, page_points
from hexdb.view.web.reaches import Reach

SAMPLE_STEPS = 64
MESH_STEPS = 32


class Tile:
    def __init__(self, grid: Grid, diamond: int, level: int, i: int, j: int) -> None:
        diamonds, _, _, top_level = grid.lattice.roots()
        self.grid, self.diamond = grid, diamond
        self.limits = (0, grid.frequency) if grid.frequency else (1 - PLANE_REACH, PLANE_REACH - 1)
        if not (
            0 <= diamond < len(diamonds)
            and 0 <= level <= top_level
            and all(self.limits[0] >> level <= k <= (self.limits[1] - 1) >> level for k in (i, j))
        ):
            raise NotFoundError(
                f"There is no tile {diamond}/{level}/{i}/{j}.", "Start from the map's roots."
            )
        self.span = 1 << level
        self.start = i << level, j << level
        self.size = [min(self.span, self.limits[1] - first) for first in self.start]
        self.stride = max(1, self.span // SAMPLE_STEPS)
        self.samples = self._at(*(np.arange(0, n + self.stride, self.stride) for n in self.size))

    def mesh(self) -> tuple[Floats, Floats]:
        """A point in the tile, and the offsets from it, which stay exact as 32-bit floats."""
        steps = np.linspace(0, self.span, MESH_STEPS + 1)
        points = page_points(self.grid, self.grid.surface.points(self._at(steps, steps)))
        points = points.reshape(3, -1).T
        return points[0], points - points[0]

    def parts(self, kind: Kind) -> Ints:
        """By slot, row and column. 0 for those that lie past the diamond's rim."""
        at = self.samples.moved(SLOT_OFFSETS[SLOTS[kind], None, None])
        is_inside = np.maximum(at.x, at.y) <= 6 * self.limits[1]
        ids = np.zeros(is_inside.shape, np.int64)
        ids[is_inside] = self.grid.lattice.encode(at.take(is_inside))
        return ids

    def around(self, cells: Ints) -> Ints:
        """The six samples next to each, or the sample itself where it has fewer."""
        if self.stride == 1:  # true neighbors give a cell on a seam one shade in both its tiles
            ids = self.grid.lattice.cell_cells(cells.ravel()).T.reshape(6, *cells.shape)
            return np.where(ids != 0, ids, cells)
        at = self.samples.moved(6 * self.stride * DIRECTIONS[:, None, None])
        return self.grid.lattice.encode(self._clipped(at))

    def _at(self, across: Any, up: Any) -> Position:
        x, y = np.meshgrid(6 * (self.start[0] + across), 6 * (self.start[1] + up))
        return self._clipped(Position(np.full(x.shape, self.diamond), x, y))

    def _clipped(self, at: Position) -> Position:
        low, high = (6 * limit for limit in self.limits)
        return Position(at.diamond, at.x.clip(low, high), at.y.clip(low, high))


def read(
    stored: OpenMap,
    tile: Tile,
    layer: str | None,
    time: datetime | None,
    reach: Reach | None,
    exact: bool,
) -> dict[str, Any]:
    [cells] = tile.parts("cell")
    origin, offsets = tile.mesh()
    arrays = (
        _terrain(stored, tile, cells) if layer is None else _layer(stored, tile, cells, layer, time)
    )
    if reach is not None:
        arrays["costs"] = reach.costs_of(cells)
    return {
        "size": tile.size,
        "stride": tile.stride,
        "rows": cells.shape[0],
        "columns": cells.shape[1],
        "origin": origin.tolist(),
        "arrays": {
            name: _pack(array, "<f8" if exact and name in ("values", "costs") else "<f4")
            for name, array in {"mesh": offsets, **arrays}.items()
        },
    }


def _terrain(stored: OpenMap, tile: Tile, cells: Ints) -> dict[str, ArrayLike]:
    ids = np.concatenate([cells[None], tile.around(cells)])
    is_stored, (heights, land) = values.read(stored, "cell", ["elevation_m", "land_fraction"], ids)
    return {
        "stored": is_stored[0],
        "values": heights[0],
        "land": land[0],
        "relief": _relief(tile.grid, ids, heights),
    }


def _layer(
    stored: OpenMap, tile: Tile, cells: Ints, name: str, time: datetime | None
) -> dict[str, ArrayLike]:
    kind = values.field(stored, name).kind
    if kind == "cell":
        is_stored, (land, found) = values.read(stored, kind, ["land_fraction", name], cells, time)
    else:
        is_stored, [land] = values.read(stored, "cell", ["land_fraction"], cells)
        [found] = values.read(stored, kind, [name], tile.parts(kind), time)[1]
    return {"stored": is_stored, "values": found, "land": land}


def _relief(grid: Grid, ids: Ints, heights: Floats) -> Floats:
    """Meters that the ground falls toward the northwest, from one sample to the next."""
    cells, places = np.unique(ids, return_inverse=True)
    points = grid.surface.centers(cells)[:, places.reshape(ids.shape)]
    azimuth = grid.surface.azimuth(points[:, :1], points[:, 1:])
    falls = np.nan_to_num(heights[:1] - heights[1:])
    return (falls * np.cos(azimuth + np.pi / 4)).sum(axis=0) / 3


def _pack(array: ArrayLike, dtype: str) -> str:
    most = np.finfo(dtype).max
    return b64encode(np.asarray(array, float).clip(-most, most).astype(dtype).tobytes()).decode()
