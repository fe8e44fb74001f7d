"""A stored map as the source of another: its terrain, and its cells within a region."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT, Kind
from hexdb.grid.regions import Selection
from hexdb.storage.packed_parts import CELL_TERRAIN, read_blocks
from hexdb.storage.parts import StoredCells, StoredParts
from hexdb.storage.reading import column_values
from hexdb.storage.stored_coasts import stored_coasts
from hexdb.terrain.coasts.links import Coast
from hexdb.terrain.sampling import Sampled, Terrain


class StoredTerrain(Terrain):
    """As it is now, with any edits. It reads through one connection, so it cannot be pickled."""

    def __init__(self, parts: StoredParts) -> None:
        super().__init__()
        self._parts = parts

    def survey(
        self, grid: Grid, cells: ArrayLike, edges: ArrayLike, corners: ArrayLike
    ) -> tuple[Sampled, Iterator[Coast]]:
        """The IDs must be in order."""
        land_x, land_y, water_x, water_y = self._patches(np.asarray(cells))
        by_land, by_water = self._columns("edge", ("by_land", "by_water"), edges) == 1
        sampled = Sampled(
            **dict(zip(CELL_TERRAIN, self._columns("cell", CELL_TERRAIN, cells), strict=True)),
            land_x=land_x,
            land_y=land_y,
            water_x=water_x,
            water_y=water_y,
            by_land=by_land,
            by_water=by_water,
            corner_elevation_m=self._columns("corner", ("elevation_m",), corners)[0],
        )
        return sampled, stored_coasts(self._parts, np.asarray(cells))

    def _columns(self, kind: Kind, names: tuple[str, ...], ids: ArrayLike) -> Floats:
        ids = np.asarray(ids)
        is_stored, table = self._parts.has(kind, ids), np.full((len(names), len(ids)), np.nan)
        table[:, is_stored] = column_values(self._parts, kind, names, ids[is_stored])
        return table

    def _patches(self, cells: Ints) -> Floats:
        """Those at a center are infinite, as they are stored."""
        parts, patches = self._parts, np.full((len(cells), 4), np.nan)
        blocks = np.unique(cells >> GRAPH_BLOCK_SHIFT)
        for batch in read_blocks(parts.execute, parts.record.build, ("ids", "patches"), blocks):
            for row in batch.values():
                own = row["patches"].reshape(-1, 4)
                _, asked, rows = np.intersect1d(cells, row["ids"][: len(own)], True, True)
                patches[asked] = own[rows]
        return patches.T


class SharedCells(Selection):
    """The cells of a region that a map holds."""

    def __init__(self, stored: StoredCells, region: Selection) -> None:
        super().__init__(region.surface)
        self._stored, self._region = stored, region

    @property
    def estimate(self) -> int:
        return min(self._stored.estimate, self._region.estimate)

    def contains(self, cells: Ints) -> Bools:
        return self._stored.contains(cells) & self._region.contains(cells)

    def describe(self) -> dict[str, Any] | None:
        whole, part = self._stored.describe(), self._region.describe()
        return part | {"within": whole} if whole and part else whole or part

    def blocks(self) -> Ints:
        both = np.intersect1d(self._stored.blocks(), self._region.blocks())
        if self._stored.describe() is None:
            return both
        return both[np.array([len(self.cells(block)) > 0 for block in both], bool)]
