"""Writing the values of a packed map's layer. sql/20_maps/values.sql describes the format."""

import hashlib
from collections import defaultdict
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import BLOCK_SHIFT, SLOT_BITS, SLOTS, Kind, slot_of
from hexdb.grid.strings import pack
from hexdb.sources.times import as_numpy
from hexdb.storage.arrays import decode, encode
from hexdb.storage.copy import Column, as_literal, copy_rows

_NUMBERS_PER_COPY = 1_000_000
_TIMELESS = np.int64(np.iinfo(np.int64).min)  # -infinity, as COPY takes a time
_SLICE = """hexdb.layer_blocks
WHERE (map, layer, slice) = (%(map)s, %(layer)s, coalesce(%(time)s::timestamptz, '-infinity'))"""


class BlockWriter:
    """Of a slice that is replaced, only the blocks that differ are written."""

    def __init__(
        self, connection: Connection, map: str, layer: str, kind: Kind, old_times: set[Any]
    ) -> None:
        self._connection, self._map, self._layer = connection, map, layer
        self._slots, self._old_times = SLOTS[kind], old_times
        self._waiting: dict[datetime | None, dict[int, Floats]] = defaultdict(dict)
        self._waiting_numbers = 0
        self._last_blocks: dict[datetime | None, int] = {}

    def write(self, time: datetime | None, parts: Ints, values: Floats) -> None:
        blocks, starts = np.unique(parts >> BLOCK_SHIFT, return_index=True)
        owners = parts % (1 << BLOCK_SHIFT) >> SLOT_BITS
        places = owners * len(self._slots) + slot_of(parts) - self._slots.start
        for block, own_places, own_values in zip(
            blocks.tolist(), np.split(places, starts[1:]), np.split(values, starts[1:]), strict=True
        ):
            begun = self._begun(time, block)
            if self._waiting_numbers >= _NUMBERS_PER_COPY and not len(begun):
                self.flush()
            numbers = np.full(own_places[-1] + 1, np.nan)
            numbers[: len(begun)], numbers[own_places] = begun, own_values
            self._waiting[time][block] = numbers
            self._waiting_numbers += len(numbers) - len(begun)

    def delete_rest(self, time: datetime | None) -> None:
        """What a slice has beyond the last part that it was given."""
        self._run(f"DELETE FROM {_SLICE} AND block > {self._last_blocks.get(time, -1)}", time)

    def flush(self) -> None:
        for time, blocks in self._waiting.items():
            if not blocks:
                continue
            arrays = {block: encode(numbers) for block, numbers in blocks.items()}
            after = self._last_blocks.get(time, -1)
            if time in self._old_times or after in arrays:
                for block in self._delete_others(time, min(after + 1, *arrays), arrays):
                    del arrays[block]
            self._last_blocks[time] = max(blocks)
            columns: dict[str, Column] = {
                "map": self._map,
                "layer": self._layer,
                "slice": _TIMELESS if time is None else as_numpy(time),
                "block": np.array(list(arrays), np.int64),
                "numbers": pack(list(arrays.values())),
            }
            copy_rows(self._connection.connection.driver_connection, "hexdb.layer_blocks", columns)
        self._waiting.clear()
        self._waiting_numbers = 0

    def _begun(self, time: datetime | None, block: int) -> Floats:
        """What earlier pieces gave a block."""
        if block == self._last_blocks.get(time) and block not in self._waiting[time]:
            query = f"SELECT array_send(numbers) FROM {_SLICE} AND block = {block}"
            return decode(self._run(query, time).scalar_one(), np.float64)
        return self._waiting[time].get(block, np.empty(0))

    def _delete_others(
        self, time: datetime | None, first: int, arrays: dict[int, bytes]
    ) -> set[int]:
        """From a block up to the last of these, delete the rows that differ. Returns the rest."""
        query = (
            f"SELECT block, sha256(array_send(numbers)) FROM {_SLICE}"
            f" AND block BETWEEN {first} AND {max(arrays)}"
        )
        digests = dict(self._run(query, time).all())
        same = {
            block
            for block in digests.keys() & arrays.keys()
            if bytes(digests[block]) == hashlib.sha256(arrays[block]).digest()
        }
        differing = as_literal(np.array(list(digests.keys() - same), np.int64))
        self._run(f"DELETE FROM {_SLICE} AND block = ANY ('{differing}')", time)
        return same

    def _run(self, statement: str, time: datetime | None) -> Any:
        key = {"map": self._map, "layer": self._layer, "time": time}
        return self._connection.exec_driver_sql(statement, key)
