"""The packed graph that searches read, with the costs of the built-in profiles.

sql/40_graph/graph.sql describes the format.
"""

import struct
from dataclasses import fields
from types import SimpleNamespace
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray

from hexdb.grid.arrays import Floats, Ints, distinct
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT, SLOT_BITS, slot_of
from hexdb.grid.mesh import Mesh
from hexdb.grid.packed import Packed, pack
from hexdb.storage.built_in_profiles import BUILT_IN
from hexdb.storage.copy import Column, copy_rows
from hexdb.terrain.sampling import Sampled

_TYPE_OIDS = {"int16": 21, "int64": 20, "float64": 701}


class GraphTile:
    """The steps out of a mesh's cells.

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

        self._blocks, starts = np.unique(mesh.cells >> GRAPH_BLOCK_SHIFT, return_index=True)
        self._rows = list(map(slice, starts, [*starts[1:], len(mesh.cells)]))

    def own_terrain(self, sampled: Sampled) -> Sampled:
        """What was sampled for this tile, cut down to the parts that belong to the mesh."""
        own_edges = np.searchsorted(self.edges, self._mesh.edges)
        picks = {"by_land": own_edges, "by_water": own_edges, "corner_elevation_m": slice(None)}
        names = (field.name for field in fields(sampled))
        return Sampled(
            **{name: getattr(sampled, name)[picks.get(name, self._own)] for name in names}
        )

    def write(self, connection: psycopg.Connection[Any], build: int, sampled: Sampled) -> None:
        """Add the tile's rows to `graph_blocks` and `cost_blocks`."""
        if not self._rows:
            return
        # On the tetrahedron, an edge may take its ID from a third cell.
        named = distinct(np.append(self.cells, self.edges - slot_of(self.edges)))
        points = self._surface.centers(named)
        patches = np.column_stack(
            [sampled.land_x, sampled.land_y, sampled.water_x, sampled.water_y]
        )[self._own]

        ids, neighbors, edges = zip(*map(self._links, self._rows), strict=True)
        columns: dict[str, Column] = {
            "build": np.int64(build),
            "block": self._blocks,
            "size": np.array([rows.stop - rows.start for rows in self._rows], np.int32),
            "ids": _arrays(*ids),
            "neighbors": _arrays(*neighbors),
            "edges": _arrays(*edges),
            "xyz": _arrays(*(points.T[np.searchsorted(named, some)] for some in ids)),
            "patches": _arrays(*(patches[rows] for rows in self._rows)),
        }
        copy_rows(connection, "hexdb.graph_blocks", columns)

        at = np.searchsorted(named, self.cells)
        ends = np.broadcast_arrays(at[self._own, None], at[self._far])
        distance_m = np.full(self._is_step.shape, np.nan)
        distance_m[self._is_step] = self._surface.distance_m(
            *(points[:, end[self._is_step]] for end in ends)
        )
        self._write_costs(connection, build, self._costs(sampled, distance_m), distance_m)

    def _links(self, rows: slice) -> tuple[Ints, NDArray[np.int16], NDArray[np.int16]]:
        """One block's `ids`, and its `neighbors` and `edges` as 1-based indexes into them."""
        cells, is_step = self._mesh.cells[rows], self._is_step[rows]
        neighbors, edges = self._mesh.neighbors[rows], self._mesh.cell_edges[rows]
        owners = edges - slot_of(edges)
        named = distinct(np.concatenate([cells, neighbors[is_step], owners[is_step]]))
        is_halo = ~np.isin(named, cells, assume_unique=True)
        order = np.argsort(is_halo, kind="stable")
        place = np.argsort(order) + 1

        def places(ids: Ints) -> Ints:
            return place.take(np.searchsorted(named, ids), mode="clip")

        return (
            named[order],
            (places(neighbors) * is_step).astype(np.int16),
            ((places(owners) << SLOT_BITS | slot_of(edges)) * is_step).astype(np.int16),
        )

    def _costs(self, sampled: Sampled, distance_m: Floats) -> dict[str, Floats]:
        """Each built-in profile's cost for each step, NaN where it is closed."""
        stored_m = sampled.elevation_m.astype(np.float32).astype(np.float64)
        parts = {
            "edge": SimpleNamespace(
                distance_m=distance_m,
                by_land=sampled.by_land[self._crossed],
                by_water=sampled.by_water[self._crossed],
            ),
            "from_cell": SimpleNamespace(elevation_m=stored_m[self._own, None]),
            "to_cell": SimpleNamespace(elevation_m=stored_m[self._far]),
        }
        return {p.name: np.where(self._is_step, p.costs(**parts), np.nan) for p in BUILT_IN}

    def _write_costs(
        self,
        connection: psycopg.Connection[Any],
        build: int,
        profiles: dict[str, Floats],
        distance_m: Floats,
    ) -> None:
        starts = [rows.start for rows in self._rows]
        names, blocks, rates, tables = [], [], [], []
        for name, costs in profiles.items():
            lowest = np.fmin.reduceat((costs / distance_m).ravel(), np.multiply(starts, 6))
            costs = np.where(np.isnan(costs), np.inf, costs)
            for index in np.flatnonzero(~np.isnan(lowest)):
                names.append(name.encode())
                blocks.append(self._blocks[index])
                rates.append(lowest[index])
                tables.append(costs[self._rows[index]])
        columns: dict[str, Column] = {
            "build": np.int64(build),
            "profile": pack(names),
            "block": np.array(blocks, np.int64),
            "min_rate": np.array(rates, np.float64),
            "costs": _arrays(*tables),
        }
        copy_rows(connection, "hexdb.cost_blocks", columns)


def _arrays(*tables: NDArray[Any]) -> Packed:
    """A column that holds each table as a flat PostgreSQL array."""
    return pack([_array(table.ravel()) for table in tables])


def _array(values: NDArray[Any]) -> bytes:
    items = np.empty(len(values), [("length", ">i4"), ("value", values.dtype.newbyteorder(">"))])
    items["length"], items["value"] = values.itemsize, values
    dimensions, has_nulls, first_index = 1, 0, 1
    header = dimensions, has_nulls, _TYPE_OIDS[values.dtype.name], len(values), first_index
    return struct.pack(">5i", *header) + items.tobytes()
