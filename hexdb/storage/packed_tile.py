"""The rows of a packed map: blocks of the graph that also hold the terrain.

sql/20_maps/packed.sql describes the format.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Floats, Ints, distinct, positions
from hexdb.grid.ids import SLOTS, slot_of
from hexdb.grid.surfaces import Globe
from hexdb.storage.arrays import array_column
from hexdb.storage.copy import Column
from hexdb.storage.graph import GraphTile

if TYPE_CHECKING:
    from hexdb.terrain.sampling import Sampled

FLAG_BITS = {"by_land": 0, "by_water": 6, "is_border": 12}
"""The first two have a bit for each side."""


class PackedTile(GraphTile):
    @property
    def has_xyz(self) -> bool:
        """They would be half of its size, and only a recursive projection is slow to give them."""
        return isinstance(self._surface, Globe) and self._surface.is_recursive

    @cached_property
    def corners(self) -> Ints:
        return distinct(np.concatenate([self._owned_corners.ravel(), *self.rim_corners]))

    @cached_property
    def rim_corners(self) -> list[Ints]:
        """For each block, the corners of its cells whose owners are not known to be stored."""
        mesh = self._mesh
        # A corner's owner is one of its cells, except on the tetrahedron.
        is_acute = isinstance(self._surface, Globe) and self._surface.lattice.solid.acute.any()
        is_asked = mesh.is_border | is_acute
        if not is_asked.any():
            return [mesh.cells[:0]] * len(self._rows)
        around = self._surface.lattice.cell_corners(mesh.cells) * is_asked[:, None]
        owners = around - slot_of(around)
        for stored in mesh.cells, *(mesh.neighbors * mesh.is_stored).T:
            around[owners == stored[:, None]] = 0
        return [distinct(around[rows]) for rows in self._rows]

    def graph_rows(self, sampled: Sampled) -> dict[str, Column]:
        heights = _by_id(self.cells, sampled.elevation_m)
        corner_heights = _by_id(self.corners, sampled.corner_elevation_m)
        owned = corner_heights(self._owned_corners)
        return super().graph_rows(sampled) | {
            "box": np.ascontiguousarray(self.boxes().T, ">f8").view("V32").ravel(),
            "has_border": np.logical_or.reduceat(self._mesh.is_border, self._starts),
            "flags": self._by_block(self._flags(sampled)),
            "elevation_m": self._by_links(heights(self._linked)),
            **{
                name: self._by_block(getattr(sampled, name)[self._own].astype(np.float32))
                for name in ("elevation_min_m", "elevation_max_m", "land_fraction")
            },
            "corner_elevation_m": array_column(
                np.append(owned[rows], corner_heights(rim)) if len(rim) else owned[rows]
                for rows, rim in zip(self._rows, self.rim_corners, strict=True)
            ),
            "rim_corners": array_column(self.rim_corners),
        }

    def boxes(self) -> Floats:
        """Rows of west, south, east and north, around each block."""
        surface, sizes = self._surface, np.diff(self._starts, append=len(self._own))
        points = self.points(self._mesh.cells)
        middles = np.add.reduceat(points, self._starts, axis=1) / sizes
        stretch = 1.0
        if isinstance(surface, Globe):
            lengths = np.linalg.norm(middles, axis=0)  # 0 if the block is the whole globe
            middles = np.where(lengths > 0.1, middles / lengths.clip(0.1), points[:, self._starts])
            stretch = surface.lattice.solid.max_stretch
        away_m = surface.distance_m(middles.repeat(sizes, axis=1), points)
        steps = np.maximum.reduceat(away_m, self._starts) / surface.spacing_m / stretch
        boxes = surface.boxes(middles, steps + 1)
        if isinstance(surface, Globe):
            boxes[::2, np.abs(boxes[::2]).max(axis=0) >= 180] = [[-180], [180]]
        return boxes

    @cached_property
    def _owned_corners(self) -> Ints:
        """Two for each cell; zeros for the cells that own none."""
        cells = self._mesh.cells
        owns = ~np.isin(cells, self._surface.lattice.ownerless)
        return np.column_stack([(cells + slot) * owns for slot in SLOTS["corner"]])

    def _flags(self, sampled: Sampled) -> NDArray[np.int16]:
        has_side, side_bits = self._mesh.cell_edges != 0, 1 << np.arange(6, dtype=np.int16)
        flags = self._mesh.is_border << FLAG_BITS["is_border"]
        for name in "by_land", "by_water":
            is_open = getattr(sampled, name).take(self._crossed) & has_side
            flags |= is_open @ side_bits << FLAG_BITS[name]
        return flags.astype(np.int16)


def _by_id(ids: Ints, values: Floats) -> Callable[[Ints], NDArray[np.float32]]:
    """Look-up of the values of sorted IDs. Any other ID has NaN."""
    stored = np.append(values, np.nan).astype(np.float32)
    return lambda asked: stored[positions(ids, asked)]
