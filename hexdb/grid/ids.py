"""The bits of an ID. This is a stored format: see docs/formats.md."""

from typing import Literal, TypeAlias

import numpy as np

from hexdb.grid.arrays import Ints

Kind: TypeAlias = Literal["cell", "edge", "corner"]

SLOT_BITS = 3
SLOT_KINDS: tuple[Kind, ...] = ("cell", "edge", "edge", "edge", "corner", "corner")
SLOTS: dict[Kind, range] = {"cell": range(1), "edge": range(1, 4), "corner": range(4, 6)}

BLOCK_LEVEL = 6
BLOCK_SHIFT = 2 * BLOCK_LEVEL + SLOT_BITS
"""`id >> BLOCK_SHIFT` is a block of at most 64 × 64 cells: the unit of a load or an ingest."""

GRAPH_BLOCK_SHIFT = 2 * 4 + SLOT_BITS
"""`id >> GRAPH_BLOCK_SHIFT` is a block of at most 16 × 16 cells: what a search reads at once."""

SLOT_OFFSETS = np.array([(0, 0), (3, 0), (3, 3), (0, 3), (4, 2), (2, 4)])
"""Where each slot lies in its rhombus, in sixths of a lattice step."""

SLOT_AT = np.full((6, 6), -1)
SLOT_AT[SLOT_OFFSETS[:, 0], SLOT_OFFSETS[:, 1]] = range(6)

_MASKS = (
    0x5555555555555555,
    0x3333333333333333,
    0x0F0F0F0F0F0F0F0F,
    0x00FF00FF00FF00FF,
    0x0000FFFF0000FFFF,
    0x00000000FFFFFFFF,
)

_SPREAD = (np.arange(1 << 13)[:, None] >> np.arange(13) & 1) @ 4 ** np.arange(13)
"""Each number of 13 bits, with a zero put before every bit."""


def slot_of(ids: Ints) -> Ints:
    return ids & 7


def interleave(i: Ints, j: Ints) -> Ints:
    """The place of (i, j) along the Z-order curve: i in the even bits, j in the odd ones."""
    return _spread(i) | _spread(j) << 1


def deinterleave(code: Ints) -> tuple[Ints, Ints]:
    return _squeeze(code), _squeeze(code >> 1)


def _spread(bits: Ints) -> Ints:
    low, high = (_SPREAD.take(half & 0x1FFF) for half in (bits, bits >> 13))
    return low | high << 26


def _squeeze(bits: Ints) -> Ints:
    bits = bits & _MASKS[0]
    for level in range(5):
        bits = (bits | bits >> (1 << level)) & _MASKS[level + 1]
    return bits
