"""What a layer's sampling asks of a map, and what it gives back."""

from collections.abc import Generator, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.ids import Kind


class MapParts(Protocol):
    def blocks(self, kind: Kind) -> Sequence[int]:
        """The numbers of the blocks that have parts of a kind, in order."""

    def in_block(self, kind: Kind, block: int) -> Ints:
        """Their IDs, in order."""

    def has(self, kind: Kind, ids: Ints) -> Bools: ...


class Piece(NamedTuple):
    """Some of the values of one slice of one layer."""

    layer: int
    """Its position among the layers asked for."""
    time: datetime | None
    """None unless the source's own times are used."""
    parts: Ints
    values: Floats


Pieces = Generator[Piece, None, None]
"""Each slice's parts come in order."""
