"""Which parts a map has, asked within the caller's transaction."""

import numpy as np
from sqlalchemy import Connection

from hexdb.grid.arrays import Bools, Ints, distinct
from hexdb.grid.ids import BLOCK_SHIFT, Kind
from hexdb.storage.copy import as_literal
from hexdb.terrain.groups import ranks

# A skip along the key, so that finding the blocks does not read their parts.
_BLOCKS = """
WITH RECURSIVE blocks (block) AS (
    SELECT min(id) >> {shift} FROM hexdb.{kind}s WHERE map = %(map)s
    UNION ALL
    SELECT (SELECT min(id) >> {shift} FROM hexdb.{kind}s
            WHERE map = %(map)s AND id >= (block + 1) << {shift})
    FROM blocks WHERE block IS NOT NULL
)
SELECT block FROM blocks WHERE block IS NOT NULL
"""
_WORTH_A_BLOCK = 200  # to look up more IDs than this takes longer than to read all of their block


class StoredParts:
    def __init__(self, connection: Connection, map: str) -> None:
        self._connection, self._map = connection, map
        self._blocks: dict[Kind, list[int]] = {}
        self._bitmaps: dict[tuple[Kind, int], np.ndarray] = {}

    def blocks(self, kind: Kind) -> list[int]:
        if kind not in self._blocks:
            query = _BLOCKS.format(kind=kind, shift=BLOCK_SHIFT)
            found = self._connection.exec_driver_sql(query, {"map": self._map})
            self._blocks[kind] = list(found.scalars())
        return self._blocks[kind]

    def in_block(self, kind: Kind, block: int) -> Ints:
        first, last = block << BLOCK_SHIFT, ((block + 1) << BLOCK_SHIFT) - 1
        return self._ids(kind, f"BETWEEN {first} AND {last}")

    def has(self, kind: Kind, ids: Ints) -> Bools:
        """A block that many IDs lie in is read whole, and remembered in 4 kB."""
        blocks, block = ranks(ids >> BLOCK_SHIFT)
        is_known = np.array([(kind, each) in self._bitmaps for each in blocks.tolist()], dtype=bool)
        is_whole = is_known | (np.bincount(block) > _WORTH_A_BLOCK)
        found, in_whole = np.zeros(len(ids), dtype=bool), is_whole[block]
        if is_whole.any():
            bitmaps = np.array([self._bitmap(kind, each) for each in blocks[is_whole].tolist()])
            row, bit = (
                (np.cumsum(is_whole) - 1)[block[in_whole]],
                ids[in_whole] % (1 << BLOCK_SHIFT),
            )
            found[in_whole] = bitmaps[row, bit >> 3] >> (bit & 7) & 1
        if not is_whole.all():
            few = ids[~in_whole]
            stored = self._ids(kind, "= ANY (%(ids)s::bigint[])", ids=as_literal(distinct(few)))
            found[~in_whole] = np.isin(few, stored)
        return found

    def _bitmap(self, kind: Kind, block: int) -> np.ndarray:
        if (kind, block) not in self._bitmaps:
            bits = np.zeros(1 << BLOCK_SHIFT, dtype=bool)
            bits[self.in_block(kind, block) % len(bits)] = True
            self._bitmaps[kind, block] = np.packbits(bits, bitorder="little")
        return self._bitmaps[kind, block]

    def _ids(self, kind: Kind, test: str, **parameters: str) -> Ints:
        found = self._connection.exec_driver_sql(
            f"SELECT string_agg(int8send(id), '') FROM hexdb.{kind}s"
            f" WHERE map = %(map)s AND id {test}",
            {"map": self._map, **parameters},
        ).scalar()
        return np.sort(np.frombuffer(found or b"", ">i8").astype(np.int64))
