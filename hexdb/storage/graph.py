"""The graph that searches read, with the costs of the built-in profiles.

sql/40_graph/graph.sql describes the format.
"""

from __future__ import annotations

from dataclasses import fields, replace
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Floats, Ints, Vectors, distinct
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT, SLOT_BITS, slot_of
from hexdb.grid.mesh import Mesh
from hexdb.grid.packed import pack
from hexdb.storage.arrays import array_column
from hexdb.storage.built_in_profiles import BUILT_IN
from hexdb.storage.copy import Column

if TYPE_CHECKING:
    from hexdb.terrain.sampling import Sampled


class Links(NamedTuple):
    """One block's `ids`, and its `neighbors` and `edges` as 1-based indexes into them."""

    ids: Ints
    neighbors: NDArray[np.int16]
    edges: NDArray[np.int16]


class GraphTile:
    """The steps out of a mesh's cells, as the blocks of the graph that they fill.

    A step's cost depends on the edge crossed and the cell entered, which may belong to another
    mesh. So terrain must be sampled for `cells` and `edges` here, which include those.
    """

    def __init__(self, mesh: Mesh) -> None:
        self._mesh, self._surface = mesh, mesh.surface
        self.cells = distinct(np.append(mesh.cells, mesh.neighbors))
        self.edges = distinct(mesh.cell_edges)
        self._own = np.searchsorted(self.cells, mesh.cells)
        self._far = np.searchsorted(self.cells, mesh.neighbors)
        self._crossed = np.searchsorted(self.edges, mesh.cell_edges)
        self._is_step = mesh.is_stored

        self.blocks, self._starts = np.unique(mesh.cells >> GRAPH_BLOCK_SHIFT, return_index=True)
        self._rows = list(map(slice, self._starts, [*self._starts[1:], len(mesh.cells)]))
        # On the tetrahedron, an edge may take its ID from a third cell.
        self._named = distinct(np.append(self.cells, self.edges - slot_of(self.edges)))
        self._points = self._surface.centers(self._named)

    @property
    def corners(self) -> Ints:
        """Those to sample."""
        return self._mesh.corners

    @cached_property
    def links(self) -> list[Links]:
        return list(map(self._links, self._rows))

    def points(self, cells: Ints) -> Vectors:
        return self._points[:, np.searchsorted(self._named, cells)]

    def own_terrain(self, sampled: Sampled) -> Sampled:
        """What was sampled for this tile, cut down to the parts that belong to the mesh."""
        own_edges = np.searchsorted(self.edges, self._mesh.edges)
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
            "ids": array_column(links.ids for links in self.links),
            "neighbors": array_column(links and links.neighbors for links in held),
            "edges": array_column(links and links.edges for links in held),
            "links_of": np.ma.masked_array(holders, is_holder),
            "xyz": array_column(self.points(links.ids).T for links in self.links),
            "patches": self._by_block(self._patches(sampled)),
        }

    def costs(self, sampled: Sampled) -> dict[str, Floats]:
        """Each built-in profile's cost for each step, NaN where it is closed."""
        stored_m = sampled.elevation_m.astype(np.float32).astype(np.float64)
        parts = {
            "edge": SimpleNamespace(
                distance_m=self._distance_m,
                by_land=sampled.by_land[self._crossed],
                by_water=sampled.by_water[self._crossed],
            ),
            "from_cell": SimpleNamespace(elevation_m=stored_m[self._own, None]),
            "to_cell": SimpleNamespace(elevation_m=stored_m[self._far]),
        }
        return {p.name: np.where(self._is_step, p.costs(**parts), np.nan) for p in BUILT_IN}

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
        at = np.searchsorted(self._named, self.cells)
        ends = np.broadcast_arrays(at[self._own, None], at[self._far])
        distance_m = np.full(self._is_step.shape, np.nan)
        distance_m[self._is_step] = self._surface.distance_m(
            *(self._points[:, end[self._is_step]] for end in ends)
        )
        return distance_m

    def _by_block(self, values: NDArray[np.generic]) -> Column:
        """A column of arrays, from a row for each of the mesh's cells."""
        return array_column(values[rows] for rows in self._rows)

    def _links(self, rows: slice) -> Links:
        """The halo comes in the order that steps name it, so most blocks get the same links."""
        cells, is_step = self._mesh.cells[rows], self._is_step[rows]
        entered, crossed = self._mesh.neighbors[rows][is_step], self._mesh.cell_edges[rows][is_step]
        named = np.concatenate([cells, entered, crossed - slot_of(crossed)])
        ids, first, which = np.unique(named, return_index=True, return_inverse=True)
        order = np.argsort(first)
        far, owners = np.split((np.argsort(order) + 1)[which[len(cells) :]], 2)
        neighbors, edges = np.zeros((2, *is_step.shape), np.int16)
        neighbors[is_step], edges[is_step] = far, owners << SLOT_BITS | slot_of(crossed)
        return Links(ids[order], neighbors, edges)

    def _patches(self, sampled: Sampled) -> Floats:
        """Most lie at the center, which as infinity compresses to nothing."""
        patches = np.array([[sampled.land_x, sampled.land_y], [sampled.water_x, sampled.water_y]])
        patches = patches[..., self._own].transpose(2, 0, 1)
        centers = np.column_stack(self._surface.coordinates(self.points(self._mesh.cells)))
        patches[np.isclose(patches, centers[:, None], rtol=1e-14, atol=0).all(axis=2)] = np.inf
        return patches
