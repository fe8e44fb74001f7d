"""The largest patch of land and of water in each cell, and which of them touch.

Each chunk is labeled alone, into pieces. Only the pieces that could matter are kept, with their
contacts and their traces on the chunk's border; these are joined into patches band by band.
Water is 8-connected and land 4-connected, so the two never cross each other at a pixel's corner.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hexdb import compiled
from hexdb.grid.arrays import Bools, Floats, Ints, distinct, positions
from hexdb.sources.coordinates import convert, in_space, lengths
from hexdb.terrain.groups import best, divide, largest, ranges, totals
from hexdb.terrain.scanning.blocks import Block
from hexdb.terrain.scanning.scan import Chunk, Plan, Runs, scan

LAND, WATER, UNKNOWN = 0, 1, 2
Kinds = NDArray[np.int8]

_SPECK = 1e-9  # of a cell
_ENOUGH = 0.75  # likewise: its samples may add up to somewhat more or less than its area
_BAND_ROWS = 1024  # pieces are merged after each such band, so that a huge cell takes little memory


@dataclass(frozen=True)
class LandAndWater:
    """Land and water in a block. The last axis of each array is LAND, WATER."""

    area: Floats
    """Per cell."""
    x: Floats
    y: Floats
    """Per cell, a point in its largest patch."""
    is_open: Bools
    """Per edge."""

    @classmethod
    def of_whole_cells(cls, block: Block, area: Floats, ends: Ints) -> "LandAndWater":
        """Where no cell has both land and water. Two of one kind touch along their side."""
        has = area > 0
        x, y = (np.where(has, axis[:, None], np.nan) for axis in (block.x, block.y))
        return cls(area.copy(), x, y, has.take(ends[:, 0], axis=0) & has.take(ends[:, 1], axis=0))

    @property
    def land_fraction(self) -> Floats:
        return divide(self.area[:, LAND], self.known)

    @property
    def known(self) -> Floats:
        return self.area[:, LAND] + self.area[:, WATER]

    def fills(self, block: Block) -> Bools:
        """In which cells it knows so much that no other surface is needed."""
        return self.known >= _ENOUGH * block.areas

    def over(self, other: "LandAndWater", block: Block, ends: Ints) -> "LandAndWater":
        """This surface in the cells where it knows at least half as much as the other."""
        mine = ((self.known > 0) & (2 * self.known >= other.known) | self.fills(block))[:, None]
        area = np.where(mine, self.area, other.area)
        is_open = np.where(mine[ends].all(axis=1), self.is_open, other.is_open)
        x, y = np.where(mine, self.x, other.x), np.where(mine, self.y, other.y)
        return LandAndWater(area, x, y, is_open & (area[ends] > 0).all(axis=1))


class KindAreas:
    """The area of LAND, WATER and UNKNOWN in each cell."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self.areas = np.zeros((len(block), 3))

    def add(self, runs: Runs) -> None:
        self.areas += totals(3 * runs.cell + runs.kind, runs.area, self.areas.size).reshape(-1, 3)

    def assume(self, kinds: Kinds) -> None:
        """Give each cell that no sample fell in a tiny patch, of the kind given for it."""
        land, water, _ = self.areas.T
        unseen = np.flatnonzero((land + water == 0) & (kinds != UNKNOWN))
        if len(unseen):
            self.areas[unseen, kinds[unseen]] = _SPECK * self._block.areas[unseen]

    @property
    def is_settled(self) -> Bools:
        """Which cells are wholly of one kind, and so have no patches to tell apart."""
        land, water, unknown = self.areas.T
        return np.maximum(np.maximum(land, water), unknown) == land + water + unknown


class Patches:
    """Gathers a scan's chunks. A slot is 2·cell + kind: the land or the water of one cell."""

    def __init__(self, block: Block, is_whole: Bools) -> None:
        """A cell that `is_whole` is known to be one patch, so any part of it may go unseen."""
        self._block = block
        self._is_whole = is_whole.repeat(2)
        self.tally = KindAreas(block)
        self._count = 0
        self._slots = [np.empty(0, dtype=np.int64)]
        self._pieces = [np.empty((3, 0))]  # area, x and y
        self._contacts = [np.empty((2, 0), dtype=np.int64)]
        # For each line between chunks, the (start, end, piece) on either side of it.
        self._seams: dict[tuple[str, float | None], tuple[list[Floats], list[Floats]]]
        self._seams = defaultdict(lambda: ([], []))
        self._crs: str | None = None
        self._band: int | None = None

    def add(self, chunk: Chunk, runs: Runs) -> None:
        self._crs, top = chunk.pixel_grid.crs, chunk.frame[1]
        if self._band not in (None, top // _BAND_ROWS):
            self._merge(open_row=top)
        self._band = top // _BAND_ROWS
        self.tally.add(runs)
        known = np.flatnonzero(runs.kind != UNKNOWN)
        if not len(known):
            return
        slot = (2 * runs.cell + runs.kind)[known]
        row, column, length = runs.row[known], runs.column[known], runs.length[known]
        if compiled.is_ready():
            piece, contacts = compiled.join_runs(row, column, length, slot)
            count = int(piece.max()) + 1
            contacts = _distinct_pairs(contacts[0], contacts[1], count)
        else:
            count, piece, contacts = _join(slot, _neighbors(chunk, row, column, length, slot))
        area = totals(piece, runs.area[known], count)
        piece_slot = np.empty(count, dtype=np.int64)
        piece_slot[piece] = slot

        # A piece that ends within the chunk matters only if it is the largest of its slot here.
        borders = _borders(chunk, row, column, length)
        keep = _is_largest(piece_slot, area, len(self._block)) | self._is_whole[piece_slot]
        for *_, along in borders:
            keep[piece[along]] = True
        number = np.where(keep, self._count + np.cumsum(keep) - 1, -1)

        x, y = _middles(chunk, runs, known, piece, area)
        self._count += int(keep.sum())
        self._slots.append(piece_slot[keep])
        self._pieces.append(np.array([area, x, y])[:, keep])
        self._contacts.append(number[contacts[:, keep[contacts].all(axis=0)]])
        for seam, side, limits, along in borders:
            self._seams[seam][side].append(np.vstack([limits, number[piece[along]]]))

    def _merge(self, open_row: int | None) -> None:
        """Join pieces into patches. Keep the largest, and those that may grow past `open_row`."""
        slot = np.concatenate(self._slots)
        area, x, y = np.hstack(self._pieces)
        met = [_meetings(*sides, slot) for sides in self._seams.values() if all(sides)]
        parts = np.flatnonzero(self._is_whole[slot])
        one_part = np.zeros(len(self._is_whole), np.int64)
        one_part[slot[parts]] = parts
        met.append(np.array([parts, one_part[slot[parts]]]))
        count, patch, contacts = _join(slot, np.hstack(self._contacts + met))
        middle = _most_central(in_space(x, y, self._crs, 1), area, patch, count)
        slot, area = slot[middle], totals(patch, area, count)

        traces = [] if open_row is None else self._seams["row", open_row][0]
        reaching = [patch[trace[2].astype(np.int64)] for trace in traces]
        keep = _is_largest(slot, area, len(self._block))
        for patches in reaching:
            keep[patches] = True
        number = np.cumsum(keep) - 1

        self._count = int(keep.sum())
        self._slots = [slot[keep]]
        self._pieces = [np.array([area, x[middle], y[middle]])[:, keep]]
        self._contacts = [number[contacts[:, keep[contacts].all(axis=0)]]]
        self._seams.clear()
        for trace, patches in zip(traces, reaching, strict=True):
            self._seams["row", open_row][0].append(np.vstack([trace[:2], number[patches]]))

    def surface(self, ends: Ints) -> LandAndWater:
        """Finish, for the edges between these pairs of positions in the block."""
        self._merge(open_row=None)
        block, count = self._block, self._count
        (slot,), ((_, x, y),), (contacts,) = self._slots, self._pieces, self._contacts
        patch = np.full((len(block), 2), -1)
        patch.flat[slot] = np.arange(count)

        pairs = np.sort(patch[ends], axis=1)
        touching = positions(contacts[0] * count + contacts[1], pairs[:, 0] * count + pairs[:, 1])
        is_open = (touching >= 0) & (pairs[:, 0] >= 0)

        x, y = (np.append(axis, np.nan)[patch] for axis in convert(x, y, self._crs, block.grid.crs))
        if not block.grid.is_plane:
            x = (x + 180) % 360 - 180

        # Two cells wholly of one kind touch, even if no samples lie along their shared side.
        areas = self.tally.areas[:, :UNKNOWN]
        whole = (areas > 0) & self.tally.is_settled[:, None]
        x, y = np.where(whole, block.x[:, None], x), np.where(whole, block.y[:, None], y)
        return LandAndWater(areas, x, y, is_open | whole[ends].all(axis=1))


def trace(
    block: Block,
    ends: Ints,
    *,
    areas: Floats,
    is_settled: Bools,
    plan: Plan,
    runs: Callable[[Chunk], Runs],
    assumed: Kinds | None = None,
) -> LandAndWater:
    """A block's surface, given the `areas` of land and water in the cells that are of one kind.

    Only the other cells are scanned, with what they touch across their edges.
    """
    surface = LandAndWater.of_whole_cells(block, areas, ends)
    edges = np.flatnonzero(~(is_settled[ends[:, 0]] & is_settled[ends[:, 1]]))
    is_near = ~is_settled
    is_near[ends[edges]] = True
    if not is_near.any():
        return surface
    coast = block.take(is_near)
    patches = Patches(coast, is_settled[is_near])
    for chunk in scan(coast, plan, around=~is_settled[is_near]):
        patches.add(chunk, runs(chunk))
    if assumed is not None:
        patches.tally.assume(assumed[is_near])
    found = patches.surface((np.cumsum(is_near) - 1)[ends[edges]])
    surface.is_open[edges] = found.is_open
    for name in "area", "x", "y":
        getattr(surface, name)[~is_settled] = getattr(found, name)[~is_settled[is_near]]
    return surface


def _is_largest(slot: Ints, area: Floats, cells: int) -> Bools:
    winners = largest(slot, area, 2 * cells)
    found = np.zeros(len(slot), dtype=bool)
    found[winners[winners >= 0]] = True
    return found


def _neighbors(chunk: Chunk, row: Ints, column: Ints, length: Ints, slot: Ints) -> Ints:
    """Pairs of runs of one kind that touch. Of two that do, one starts beside the other."""
    # Paint each sample with its run, or -1, and leave a margin above, below and to the left.
    height, width = chunk.shape[0] + 2, chunk.shape[1] + 1
    start = (row + 1) * width + column + 1
    limits = np.column_stack([start, start + length]).ravel()
    numbers = np.full(len(limits) + 1, -1, np.int32)
    numbers[1::2] = np.arange(len(slot))
    flat = numbers.repeat(np.diff(limits, prepend=0, append=height * width))
    kind = np.append(slot & 1, UNKNOWN)
    pairs = []
    for offset in (-1, -width, width):
        other = flat[start + offset]
        run = np.flatnonzero(kind[other] == kind[:-1])
        pairs.append([run, other[run]])
    water = np.flatnonzero(kind == WATER)
    for offset in (-width, width):
        other = flat[start[water] + offset - 1]
        found = np.flatnonzero((kind[other] == WATER) & (other != flat[start[water] + offset]))
        pairs.append([water[found], other[found]])
    return np.hstack(pairs)


def _join(slot: Ints, pairs: Ints) -> tuple[int, Ints, Ints]:
    """Merge touching things of one slot: (how many are left, what each became, their contacts).

    Groups are numbered by their first members, which is what breaks ties in area.
    """
    within = slot[pairs[0]] == slot[pairs[1]]
    first, second = pairs.compress(within, axis=1)
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(len(slot), len(slot)))
    count, labels = connected_components(graph, directed=False)
    group = labels.astype(np.int64)
    first, second = group[pairs.compress(~within, axis=1)]
    return (
        count,
        group,
        _distinct_pairs(np.minimum(first, second), np.maximum(first, second), count),
    )


def _distinct_pairs(lower: Ints, higher: Ints, count: int) -> Ints:
    return np.array(np.divmod(distinct(lower * count + higher), max(count, 1)))


def _borders(
    chunk: Chunk, row: Ints, column: Ints, length: Ints
) -> list[tuple[tuple[str, float], int, Floats, Ints]]:
    """The sides of its frame that a chunk reaches: (seam, side of it, the runs' limits, runs)."""
    left, top, right, bottom = chunk.frame
    across, period = chunk.splits[0], chunk.pixel_grid.period
    east = right / across % period if period else right / across
    row, start = chunk.rows[0] + row, chunk.columns[0] + column
    end = start + length
    borders = []
    for seam, side, is_along in [
        (("row", float(top)), 1, row == top),
        (("row", float(bottom)), 0, row == bottom - 1),
        (("column", left / across), 1, start == left),
        (("column", east), 0, end == right),
    ]:
        if len(along := np.flatnonzero(is_along)):
            # Strips split their pixels differently, so columns are compared in whole pixels.
            by_column = np.array([start[along], end[along]]) / across
            limits = by_column if seam[0] == "row" else row[along] + np.array([[0.0], [1.0]])
            borders.append((seam, side, limits, along))
    return borders


def _meetings(before: list[Floats], after: list[Floats], slot: Ints) -> Ints:
    """Pairs of pieces of one kind that touch across a seam. Traces come in order along it."""
    ours, theirs = np.hstack(before), np.hstack(after)
    mine, other = ranges(
        np.searchsorted(theirs[1], ours[0]), np.searchsorted(theirs[0], ours[1], side="right")
    )
    pairs = np.array([ours[2, mine], theirs[2, other]], dtype=np.int64)
    kinds = slot[pairs] & 1
    share_a_side = (ours[0, mine] < theirs[1, other]) & (theirs[0, other] < ours[1, mine])
    return pairs[:, (kinds[0] == kinds[1]) & (share_a_side | (kinds[0] == WATER))]


def _middles(
    chunk: Chunk, runs: Runs, known: Ints, piece: Ints, area: Floats
) -> tuple[Floats, Floats]:
    """For each piece, its sample that is nearest to its centroid."""
    row, first = chunk.rows[runs.row[known]], chunk.columns[runs.column[known]]
    last = first + runs.length[known] - 1
    weight = runs.area[known]
    column_mean, row_mean = (
        np.nan_to_num(divide(totals(piece, weight * along, len(area)), area))[piece]
        for along in ((first + last) / 2, row)
    )
    column = np.clip(np.rint(column_mean), first, last)
    nearest = best(piece, -((column - column_mean) ** 2) - (row - row_mean) ** 2, len(area))
    return chunk.points(column[nearest], row[nearest].astype(float))


def _most_central(points: Floats, area: Floats, patch: Ints, count: int) -> Ints:
    """For each patch, the piece whose middle is nearest to the centroid of them all."""
    moments = np.array([totals(patch, area * axis, count) for axis in points.T])
    centroids = np.nan_to_num(divide(moments, totals(patch, area, count))).T
    return best(patch, -np.nan_to_num(lengths(points - centroids[patch])), count)
