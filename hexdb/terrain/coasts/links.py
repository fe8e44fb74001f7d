"""The straight links by which a search passes through coastal cells, never far from its medium.

Two patches are joined by a portal wherever they touch, unless the step between their cells' centers
joins them already. A patch has one behind each large island too. Each portal has a way to its
patch's hub, and the bends and ends of those ways are linked to all others that they see.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT, SLOT_BITS
from hexdb.terrain.coasts.masks import Masks
from hexdb.terrain.coasts.runs import CoastRuns
from hexdb.terrain.coasts.ways import joined, shortcuts, ways_to_hubs
from hexdb.terrain.groups import best, changes, largest, ranges, ranks, totals
from hexdb.terrain.scanning.patches import LAND, UNKNOWN, WATER

Table = NDArray[np.void]

_LEAST_GAP = 0.05  # of a cell's radius: a smaller island on a side gets no portal on either hand
_LEAST_LOOP = 1.2  # likewise: the way round an island, for it to get links on either hand
_LOWEST_KEY = 1 - (1 << 63)


@dataclass(frozen=True)
class Coast:
    """Tables of records, each with the ID of its `cell`."""

    cells: Table
    """frame, center_run"""
    runs: Table
    """row, start, end, parent, patch"""
    contacts: Table
    """kind, patch, far_cell, far_patch, is_clear"""
    links: Table
    """kind, key, point, far_cell, far_key. Each leaves a waypoint; a center's key is its cell."""


def trace_coast(runs: CoastRuns) -> Coast:
    masks = Masks(runs)
    run, other = _portals(masks)
    is_clear = _is_step_clear(masks, run, other)
    is_clear = is_clear & np.roll(is_clear, len(run) // 2)
    loops = masks.loops(_LEAST_LOOP)
    links = _links(masks, *np.hstack([(run[~is_clear], other[~is_clear]), loops, loops[::-1]]))

    # Runs are numbered from 1 in their cell, and a patch by its root: negative for land.
    number = np.arange(len(masks.cell)) - np.searchsorted(masks.cell, masks.cell) + 1
    is_kept = masks.is_coastal[masks.cell]
    patch = number[masks.root[masks.patch]] * np.array([-1, 1, 0])[masks.kind] * is_kept
    number, ids = np.append(number, 0), masks.ids[masks.cell]
    return Coast(
        cells=_table(
            cell=masks.ids, frame=masks.frames.rows(), center_run=number[masks.center_run]
        )[masks.is_coastal],
        runs=_table(
            cell=ids,
            row=masks.row,
            start=masks.start,
            end=masks.end,
            parent=number[masks.parent.clip(-1)],
            patch=patch,
        )[is_kept],
        contacts=_table(
            cell=ids[run],
            kind=masks.kind[run],
            patch=patch[run],
            far_cell=ids[other],
            far_patch=patch[other],
            is_clear=is_clear,
        ),
        links=links,
    )


def _table(**columns: NDArray[Any]) -> Table:
    types = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    table = np.empty(len(next(iter(columns.values()))), types)
    for name, column in columns.items():
        table[name] = column
    return table


def _portals(masks: Masks) -> Ints:
    """The runs in the middle of each stretch along which two patches touch, both ways round."""
    pairs = masks.contacts[:, masks.is_coastal[masks.cell[masks.contacts]].any(axis=0)]
    pairs = np.where(masks.patch[pairs[0]] < masks.patch[pairs[1]], pairs, pairs[::-1])
    x, width = masks.meeting(*pairs)
    patches = masks.patch[pairs[0]] * len(masks.root) + masks.patch[pairs[1]]
    # A side is nearly straight, so this is their order along it.
    order = np.argsort(ranks(patches)[1] * len(masks.cell) + pairs[0], kind="stable")
    pairs, cell = pairs[:, order], masks.cell[pairs[0, order]]
    x, width = (masks.frames.aspect[cell] * along[order] for along in (x, width))
    y = masks.row[pairs[0]]
    gaps = np.hypot(np.diff(x, prepend=0), np.diff(y, prepend=0)) - width - np.roll(width, 1)
    least_gap = _LEAST_GAP * (masks.frames.radius / masks.frames.height)[cell]
    stretch = np.cumsum(changes(patches[order]) | (gaps > least_gap.clip(1.5))) - 1
    count = stretch.max(initial=-1) + 1
    offsets = (
        along - (totals(stretch, width * along, count) / totals(stretch, width, count))[stretch]
        for along in (x, y)
    )
    chosen = pairs[:, best(stretch, -np.hypot(*offsets).round(3), count)]
    return np.hstack([chosen, chosen[::-1]])


def _is_step_clear(masks: Masks, run: Ints, other: Ints) -> Bools:
    """Whether the line between two patches' centers keeps to the first of them, in its cell."""
    frames, cell, far_cell = masks.frames, masks.cell[run], masks.cell[other]
    is_clear = masks.is_central[masks.patch[run]] & masks.is_central[masks.patch[other]]
    is_clear &= cell != far_cell
    doubtful = np.flatnonzero(is_clear & masks.is_coastal[cell])
    start = frames.center[:, cell[doubtful]]
    way = frames.center[:, far_cell[doubtful]] - start
    line, shares = _pieces(np.linalg.norm(way, axis=0) / frames.stride[cell[doubtful]])
    line_cell = cell[doubtful[line]]
    ends = np.array(
        [frames.to_samples(line_cell, start[:, line] + t * way[:, line]) for t in shares]
    )
    is_seen = masks.sees(line_cell, masks.kind[run[doubtful[line]]], *ends)
    is_clear[doubtful[line[~is_seen]]] = False
    return is_clear


def _pieces(strides: Floats) -> tuple[Ints, Floats]:
    """Lines cut into pieces of at most a stride: the line of each, and its ends as shares."""
    counts = np.ceil(strides).clip(1).astype(np.int64)
    line, piece = ranges(np.zeros_like(counts), counts)
    return line, np.array([piece, piece + 1]) / counts[line]


def _links(masks: Masks, run: Ints, other: Ints) -> Table:
    is_own = masks.is_coastal[masks.cell[run]]
    run, other = run[is_own], other[is_own]
    portal, far_portal = (
        np.array([masks.meeting(a, b)[0], masks.row[a] + 0.5])
        for a, b in ((run, other), (other, run))
    )
    patch, far_patch = masks.patch[run], masks.patch[other]
    is_whole = ~masks.is_coastal[masks.cell[other]]
    far_portal[:, is_whole] = masks.hubs[:, far_patch[is_whole]]
    crossings = _link_table(masks, patch, portal, far_patch, far_portal)

    ways = ways_to_hubs(masks, run, portal)
    patch, start, finish = joined([ways, shortcuts(masks, ways)])
    cell = masks.cell[masks.root[patch]]
    length = np.hypot(*(finish - start) * [masks.frames.aspect[cell], np.ones(len(cell))])
    line, shares = _pieces(length * (masks.frames.height / masks.frames.stride)[cell])
    start, finish = (start[:, line] * (1 - t) + finish[:, line] * t for t in shares)
    inner = [
        _link_table(masks, patch[line], a, patch[line], b)
        for a, b in ((start, finish), (finish, start))
    ]
    links = np.concatenate([crossings, *inner, _links_ashore(masks)])
    is_loop = (links["key"] == links["far_key"]) & (links["cell"] == links["far_cell"])
    links = links.compress((links["key"] < 0) & ~is_loop)
    names = np.array([links[name] for name in ("far_key", "far_cell", "key", "cell")])
    order = np.lexsort(names)
    return links.take(order[changes(names[:, order]).any(axis=0)])


def _link_table(masks: Masks, patch: Ints, at: Floats, far_patch: Ints, far_at: Floats) -> Table:
    root, far_root = masks.root[patch], masks.root[far_patch]
    return _table(
        cell=masks.ids[masks.cell[root]],
        kind=masks.kind[root],
        key=_keys(masks, patch, at),
        point=masks.frames.to_points(masks.cell[root], *at).T,
        far_cell=masks.ids[masks.cell[far_root]],
        far_key=_keys(masks, far_patch, far_at),
    )


def _keys(masks: Masks, patch: Ints, at: Floats) -> Ints:
    """Made from a point's cell and place alone, so that any block can name it."""
    cell = masks.ids[masks.cell[masks.root[patch]]]
    x, y = np.rint(8 * at).astype(np.int64) + (1 << 19)
    in_block = cell % (1 << GRAPH_BLOCK_SHIFT) >> SLOT_BITS
    is_center = masks.is_central[patch] & (at == masks.hubs[:, patch]).all(axis=0)
    return np.where(is_center, cell, _LOWEST_KEY + (in_block << 40 | y << 20 | x))


def _links_ashore(masks: Masks) -> Table:
    """A center that lies in the other medium takes its cost from its cell's largest patch."""
    cell, kind = masks.cell[masks.root], masks.kind[masks.root]
    patch = largest(3 * cell + kind, masks.area, 3 * len(masks.ids)).reshape(-1, 3)
    center_kind = np.append(masks.kind, UNKNOWN)[masks.center_run]
    patch = patch[:, :UNKNOWN][masks.is_coastal[:, None] & (center_kind[:, None] != [LAND, WATER])]
    links = _link_table(masks, patch, masks.hubs[:, patch], patch, masks.hubs[:, patch])
    links["far_key"] = links["cell"]
    return links
