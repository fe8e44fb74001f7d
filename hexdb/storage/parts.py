"""Which parts a map has, asked within the caller's transaction. The graph's blocks tell."""

from functools import cached_property
from typing import Any

import numpy as np
import shapely
from sqlalchemy import Connection

from hexdb.grid.arrays import Bools, Ints, distinct
from hexdb.grid.ids import BLOCK_SHIFT, GRAPH_BLOCK_SHIFT, SLOT_BITS, SLOTS, Kind, slot_of
from hexdb.grid.regions import Selection
from hexdb.storage.copy import as_literal
from hexdb.storage.maps import Execute, grid_of
from hexdb.storage.session import Session

_BLOCK_CELLS = 1 << BLOCK_SHIFT - SLOT_BITS
_TO_BLOCK = BLOCK_SHIFT - GRAPH_BLOCK_SHIFT
_GRAPH_BLOCK_CELLS = _BLOCK_CELLS >> _TO_BLOCK
_SCATTERED_BLOCKS = 100
"""A few cells in each of so many are a sample of the map. Only their own rows are read for it."""

# Of each block asked about: the graph's blocks that are full, and the cells of the others.
# A block is 2 ^ shift of the graph's.
_CELLS = f"""
SELECT string_agg(int8send(s.block), '') FILTER (WHERE size = {_GRAPH_BLOCK_CELLS}) AS blocks,
    string_agg((SELECT string_agg(int8send(id), '') FROM unnest(ids[:size]) id), '')
        FILTER (WHERE size < {_GRAPH_BLOCK_CELLS}) AS cells
FROM unnest(%(blocks)s::bigint[]) asked, LATERAL (
    SELECT * FROM hexdb.graph_blocks
    WHERE build = %(build)s AND block >= asked << %(shift)s AND block < asked + 1 << %(shift)s
    OFFSET 0) s
"""

_NEAR = f"""
SELECT DISTINCT block >> {_TO_BLOCK}
FROM unnest(%s::float8[], %s::float8[], %s::float8[], %s::float8[]) asked (west, south, east, north)
JOIN hexdb.graph_blocks ON build = %s AND box && box(point(west, south), point(east, north))
"""

_BORDER = {
    "tables": "SELECT id FROM hexdb.cells WHERE map = %s AND is_border",
    "packed": "SELECT * FROM hexdb._packed_border(%s)",
}


class StoredCells(Selection):
    """The cells that a map holds. It remembers each block that it reads, in 512 bytes."""

    def __init__(self, execute: Execute, record: Any) -> None:
        super().__init__(grid_of(record).surface)
        self._execute, self._record = execute, record
        self._bitmaps: dict[int, np.ndarray] = {}

    @property
    def estimate(self) -> int:
        return self._record.cell_count

    def describe(self) -> dict[str, Any] | None:
        return self._record.region

    def blocks(self) -> Ints:
        return np.unique(self.graph_blocks() >> _TO_BLOCK)

    def graph_blocks(self) -> Ints:
        query = "SELECT block FROM hexdb.graph_blocks WHERE build = %s"
        return fetch_ids(self._execute, query, self._record.build)

    def contains(self, cells: Ints) -> Bools:
        if self._record.region is None or not cells.size:
            return super().contains(cells)
        blocks, block = np.unique(cells >> BLOCK_SHIFT, return_inverse=True)
        if unread := [each for each in blocks.tolist() if each not in self._bitmaps]:
            graph_blocks = distinct(cells >> GRAPH_BLOCK_SHIFT)
            if len(unread) >= _SCATTERED_BLOCKS and len(graph_blocks) < 8 * len(unread):
                full, others = self._fetch(graph_blocks, 0)
                return np.isin(cells >> GRAPH_BLOCK_SHIFT, full) | np.isin(cells, others)
            self._read(np.array(unread))
        bitmaps = np.array([self._bitmaps[each] for each in blocks.tolist()])
        bit = (cells >> SLOT_BITS) % _BLOCK_CELLS
        return (bitmaps[block.reshape(cells.shape), bit >> 3] >> (bit & 7) & 1).astype(bool)

    def _fetch(self, blocks: Ints, shift: int) -> list[Ints]:
        asked = {"blocks": as_literal(blocks), "shift": shift, "build": self._record.build}
        return list(map(_as_ids, self._execute(_CELLS, asked).fetchone()))

    def _read(self, blocks: Ints) -> None:
        full, cells = self._fetch(blocks, _TO_BLOCK)
        bits = np.zeros((len(blocks), _BLOCK_CELLS), bool)
        quarters = bits.reshape(len(blocks), -1, _GRAPH_BLOCK_CELLS)
        quarters[blocks.searchsorted(full >> _TO_BLOCK), full % (1 << _TO_BLOCK)] = True
        bits[blocks.searchsorted(cells >> BLOCK_SHIFT), (cells >> SLOT_BITS) % _BLOCK_CELLS] = True
        packed = np.packbits(bits, axis=1, bitorder="little")
        self._bitmaps.update(zip(blocks.tolist(), packed, strict=True))


class StoredParts:
    """A map's cells, and all their edges and corners."""

    def __init__(self, connection: Connection | Session, map: str) -> None:
        is_psycopg = not isinstance(connection, Connection)
        self.execute: Execute = getattr(connection, "execute" if is_psycopg else "exec_driver_sql")
        self.record = self.execute("SELECT * FROM hexdb._map(%s)", (map,)).fetchone()
        self.is_packed: bool = self.record.storage == "packed"
        self.cells = StoredCells(self.execute, self.record)
        self.lattice = self.cells.surface.lattice
        self._blocks: dict[Kind, list[int]] = {}

    @cached_property
    def border(self) -> Ints:
        """The cells that have a neighbor beyond the map."""
        if self.record.region is None:
            return np.empty(0, np.int64)
        return fetch_ids(self.execute, _BORDER[self.record.storage], self.record.name)

    def blocks(self, kind: Kind) -> list[int]:
        if kind not in self._blocks:
            blocks = self.cells.blocks()
            if kind != "cell":  # a part has the ID of the cell that owns it, if any does
                blocks = np.union1d(blocks, self.parts_of(kind, self.border) >> BLOCK_SHIFT)
                doubtful = np.intersect1d(blocks, self.lattice.ownerless >> BLOCK_SHIFT)
                empty = [block for block in doubtful if not len(self.in_block(kind, block))]
                blocks = blocks[~np.isin(blocks, empty)]
            self._blocks[kind] = blocks.tolist()
        return self._blocks[kind]

    def blocks_near(self, kind: Kind, region: shapely.Geometry) -> list[int]:
        """Of a packed map: the blocks whose parts may touch a geometry."""
        boxes = map(as_literal, shapely.bounds(shapely.get_parts(region)).T)
        near: set[int] = set()
        for block in fetch_ids(self.execute, _NEAR, *boxes, self.record.build):
            parts = self.parts_of(kind, self.cells.cells(block))
            near.update(np.unique(parts >> BLOCK_SHIFT).tolist())
        return sorted(near)

    def in_block(self, kind: Kind, block: int) -> Ints:
        owners = self.lattice.cells_of_block(block, BLOCK_SHIFT)
        ids = np.add.outer(owners, SLOTS[kind]).ravel()
        return ids[self.has(kind, ids)]

    def has(self, kind: Kind, ids: Ints) -> Bools:
        """Any numbers may be asked about."""
        found = np.isin(slot_of(ids), SLOTS[kind]) & (self.lattice.nearest_id(ids) == ids)
        if self.record.region is not None:
            found[found] = self.cells.contains(self.cells_at(kind, ids[found])).any(axis=1)
        return found

    def cells_at(self, kind: Kind, ids: Ints) -> Ints:
        """A row for each part, of the grid's cells that have it."""
        if kind == "cell":
            return ids[:, None]
        return self.lattice.edge_cells(ids) if kind == "edge" else self.lattice.corner_cells(ids)

    def parts_of(self, kind: Kind, cells: Ints) -> Ints:
        """The parts that some cells have, in order."""
        if kind == "cell":
            return distinct(cells)
        around = self.lattice.cell_edges if kind == "edge" else self.lattice.cell_corners
        return distinct(around(cells))


def fetch_ids(execute: Execute, query: str, *parameters: object) -> Ints:
    """The numbers that a query gives, in order."""
    joined = f"SELECT string_agg(int8send(id), '') FROM ({query}) found (id)"
    return np.sort(_as_ids(execute(joined, parameters).fetchone()[0]))


def _as_ids(data: bytes | None) -> Ints:
    return np.frombuffer(data or b"", ">i8").astype(np.int64)
