"""Decoded chunks, kept from one read to the next.

A cube is often compressed a whole step or more at a time, and read in hundreds of windows.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from numpy.typing import NDArray

from hexdb.sources.open_files import Key, kept_open

MOST_VALUES = 25_000_000
"""So many fit among those that a thread keeps, with room to spare."""
MOST_STEPS = 24
"""So many steps of a series are read together."""


class _Chunks(OrderedDict[Hashable, NDArray[Any]]):
    size = 0

    def close(self) -> None:
        self.clear()


def kept_chunk(key: Hashable, decode: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """Do not change what it returns."""
    chunks: _Chunks = kept_open(Key("", "", "chunks"), _Chunks)
    if key not in chunks:
        chunks[key] = decode()
        chunks.size += chunks[key].size
        while chunks.size > 1.3 * MOST_VALUES and len(chunks) > 1:
            chunks.size -= chunks.popitem(last=False)[1].size
    chunks.move_to_end(key)
    return chunks[key]
