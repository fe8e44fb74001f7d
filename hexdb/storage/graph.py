"""The graph that searches read, with the costs of the built-in profiles.

sql/40_graph/graph.sql describes the format.
"""

from __future__ import annotations

from dataclasses import fields, replace
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Bools, Floats, Ints, Vectors, distinct, positions
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT, SLOT_BITS, slot_of
from hexdb.grid.mesh import Mesh
from hexdb.grid.strings import pack
from hexdb.storage.arrays import array_column
from hexdb.storage.built_in_profiles import BUILT_IN
from hexdb.storage.copy import Column

if TYPE_CHECKING:
    from hexdb.terrain.sampling import Sampled

_ROUNDING = 1e-14


class Links(NamedTuple):
    """One block's `ids`, and its `neighbors` and `edges` as 1-based indexes into them."""

    ids: Ints
    neighbors: NDArray[np.int16]
    edges: NDArray[np.int16]


class _Pattern(NamedTuple):
    """Which IDs of a list, that ends with a zero, are the same."""

    firsts: Ints
    """Where each but zero first stands."""
    rows: NDArray[np.int16]
    """For each, its 1-based index into those; 0 for a zero."""

    @classmethod
    def of(cls, named: Ints) -> _Pattern:
        _, firsts, which = np.unique(named, return_index=True, return_inverse=True)
        order = np.argsort(firsts[1:])
        return cls(firsts[1:][order], np.append(0, np.argsort(order) + 1).astype(np.int16)[which])

    def fits(self, named: Ints) -> bool:
        """Much quicker than finding a list's own."""
        if len(named) != len(self.rows):
            return False
        ids = np.append(0, named[self.firsts])
        return bool((ids.take(self.rows) == named).all() and np.diff(np.sort(ids)).all())


class GraphTile:
    """The steps out of a mesh's cells, as the blocks of the graph that they fill.

    A step's cost depends on the edge crossed and the cell entered, which may belong to another
    mesh. So terrain must be sampled for `cells` and `edges` here, which include those.
    """

    def __init__(self, mesh: Mesh) -> None:
        self._mesh, self._surface = mesh, mesh.surface
        self.cells = distinct(np.append(mesh.cells, mesh.halo))
        self.edges = mesh.all_edges
        self._own = positions(self.cells, mesh.cells)
        self._far = positions(self.cells, mesh.neighbors)
        self._crossed = positions(self.edges, mesh.cell_edges)
        self._is_step = mesh.is_stored

        blocks = mesh.cells >> GRAPH_BLOCK_SHIFT
        self._starts = np.flatnonzero(np.diff(blocks, prepend=-1))
        self.blocks = blocks[self._starts]
        self._rows = list(starmap(slice, pairwise([*self._starts.tolist(), len(blocks)])))

    @property
    def corners(self) -> Ints:
        """Those to sample."""
        return self._mesh.corners

    @property
    def has_xyz(self) -> bool:
        """Whether its blocks store their cells' centers."""
        return True

    @cached_property
    def links(self) -> list[Links]:
        """The halo comes in the order that steps name it, so most blocks get the same links."""
        mesh, found = self._mesh, []
        slots = slot_of(mesh.cell_edges).astype(np.int16) * self._is_step
        entered, owners = (ids * self._is_step for ids in (mesh.neighbors, mesh.cell_edges - slots))
        pattern = None
        for rows in self._rows:
            cells = mesh.cells[rows]
            named = np.concatenate([cells, entered[rows].ravel(), owners[rows].ravel(), [0]])
            if pattern is None or not pattern.fits(named):
                pattern = _Pattern.of(named)
            far, owner = pattern.rows[len(cells) : -1].reshape(2, -1, 6)
            found.append(Links(named[pattern.firsts], far, owner << SLOT_BITS | slots[rows]))
        return found

    def points(self, cells: Ints) -> Vectors:
        return self._mesh.points(cells)

    def own_terrain(self, sampled: Sampled) -> Sampled:
        """What was sampled for this tile, cut down to the parts that belong to the mesh."""
        own_edges = positions(self.edges, self._mesh.edges)
        picks = {"by_land": own_edges, "by_water": own_edges, "corner_elevation_m": slice(None)}
        names = (field.name for field in fields(sampled))
        return replace(
            sampled, **{name: getattr(sampled, name)[picks.get(name, self._own)] for name in names}
        )

    def count_heights(self, sampled: Sampled) -> int:
        return int(np.isfinite(sampled.elevation_m[self._own]).sum())

    def graph_rows(self, sampled: Sampled) -> dict[str, Column]:
        """For `graph_blocks`, but for the build."""
        firsts: dict[bytes, int] = {}
        holders = np.array(
            [
                firsts.setdefault(links.neighbors.tobytes() + links.edges.tobytes(), block)
                for block, links in zip(self.blocks, self.links, strict=True)
            ]
        )
        is_holder = holders == self.blocks
        held = [
            links if holds else None for links, holds in zip(self.links, is_holder, strict=True)
        ]
        return {
            "block": self.blocks,
            "size": np.diff(self._starts, append=len(self._own)).astype(np.int32),
            "ids": self._by_links(self._linked),
            "neighbors": array_column(links and links.neighbors for links in held),
            "edges": array_column(links and links.edges for links in held),
            "links_of": np.ma.masked_array(holders, is_holder),
            "xyz": self._by_links(self.points(self._linked).T) if self.has_xyz else None,
            "patches": self._by_block(self._patches(sampled)),
        }

    def costs(self, sampled: Sampled) -> dict[str, Floats]:
        """Each built-in profile's cost for each step, NaN where it is closed."""
        parts = self._step_parts(
            sampled, slice(None), sampled.by_land[self._crossed], sampled.by_water[self._crossed]
        )
        return {p.name: np.where(self._is_step, p.costs(**parts), np.nan) for p in BUILT_IN}

    def open_costs(self, sampled: Sampled, profile: str, rows: Ints) -> Floats:
        """What one of them would pay for the steps out of some cells, were every edge open."""
        (built_in,) = (p for p in BUILT_IN if p.name == profile)
        return built_in.costs(**self._step_parts(sampled, rows, by_land=True, by_water=True))

    def _step_parts(
        self, sampled: Sampled, rows: Ints | slice, by_land: Bools | bool, by_water: Bools | bool
    ) -> dict[str, SimpleNamespace]:
        stored_m = sampled.elevation_m.astype(np.float32).astype(np.float64)
        return {
            "edge": SimpleNamespace(
                distance_m=self._distance_m[rows], by_land=by_land, by_water=by_water
            ),
            "from_cell": SimpleNamespace(elevation_m=stored_m[self._own[rows], None]),
            "to_cell": SimpleNamespace(elevation_m=stored_m[self._far[rows]]),
        }

    def min_rates(self, costs: Floats) -> Floats:
        """Each block's lowest cost per meter, NaN if no step is open."""
        return np.fmin.reduceat((costs / self._distance_m).ravel(), 6 * self._starts)

    def cost_rows(self, profiles: dict[str, Floats]) -> dict[str, Column]:
        """For `cost_blocks`, but for the build."""
        names, blocks, rates, tables = [], [], [], []
        for name, costs in profiles.items():
            lowest = self.min_rates(costs)
            costs = np.where(np.isnan(costs), np.inf, costs)
            for index in np.flatnonzero(~np.isnan(lowest)):
                names.append(name.encode())
                blocks.append(self.blocks[index])
                rates.append(lowest[index])
                tables.append(costs[self._rows[index]])
        return {
            "profile": pack(names),
            "block": np.array(blocks, np.int64),
            "min_rate": np.array(rates, np.float64),
            "costs": array_column(tables),
        }

    @cached_property
    def _distance_m(self) -> Floats:
        points = self.points(self.cells)
        here, there = points.take(self._own, axis=1)[:, None], points.take(self._far.T, axis=1)
        return np.where(self._is_step, self._surface.distance_m(here, there).T, np.nan)

    @cached_property
    def _linked(self) -> Ints:
        """The `ids` of all blocks."""
        return np.concatenate([links.ids for links in self.links])

    def _by_links(self, values: NDArray[np.generic]) -> Column:
        """A column of arrays, from a row for each of `_linked`."""
        ends = accumulate((len(links.ids) for links in self.links), initial=0)
        return array_column(values[start:end] for start, end in pairwise(ends))

    def _by_block(self, values: NDArray[np.generic]) -> Column:
        """A column of arrays, from a row for each of the mesh's cells."""
        return array_column(values[rows] for rows in self._rows)

    def _patches(self, sampled: Sampled) -> Floats:
        """Most lie at the center, which as infinity compresses to nothing."""
        patches = np.array([[sampled.land_x, sampled.land_y], [sampled.water_x, sampled.water_y]])
        patches = patches.take(self._own, axis=2)
        centers = np.array(self._mesh.center)
        is_near = np.abs(patches - centers) <= _ROUNDING * np.abs(centers).max(initial=0)
        is_center = is_near[:, :1] & is_near[:, 1:]
        return np.where(is_center, np.inf, patches).transpose(2, 0, 1).copy()
