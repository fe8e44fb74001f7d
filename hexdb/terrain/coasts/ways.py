"""Straight ways within a patch: from points to its hub, and between the bends of those."""

from typing import NamedTuple

import numpy as np

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.terrain.coasts.masks import Masks
from hexdb.terrain.groups import best, changes, ranges

_TOLERANCE = 0.5  # the samples by which a way may cut a corner
_MOST_SHORTCUTS = 24  # tried from one point, so that a maze takes no quadratic time


class Ways(NamedTuple):
    patch: Ints
    start: Floats
    finish: Floats
    """Both are rows of x and of y, in samples."""

    def take(self, which: Bools) -> "Ways":
        return Ways(self.patch[which], self.start[:, which], self.finish[:, which])


def joined(several: list[Ways]) -> Ways:
    return Ways(*map(np.hstack, zip(*several, strict=True)))


def ways_to_hubs(masks: Masks, run: Ints, start: Floats) -> Ways:
    """The straight pieces from points in some runs to their hubs.

    A way passes a gate from each run to its parent. While a piece is hidden, it is bent at the end
    of the gate that it misses most.
    """
    ways = Ways(masks.patch[run], start, masks.hubs[:, masks.patch[run]])
    is_seen = _are_seen(masks, ways)
    done, ways = [ways.take(is_seen)], ways.take(~is_seen)
    gates, counts = _gates(masks, run[~is_seen])
    last = np.cumsum(counts)
    first = last - counts
    while len(ways.patch):
        is_bent, gate, bend = _bends(ways, gates, first, last)
        done.append(ways.take(~is_bent))
        patch, start, finish = ways.take(is_bent)
        ways = joined([Ways(patch, start, bend), Ways(patch, bend, finish)])
        first, last = np.append(first[is_bent], gate + 1), np.append(gate, last[is_bent])

        is_seen = _are_seen(masks, ways)
        done.append(ways.take(is_seen))
        ways, first, last = ways.take(~is_seen), first[~is_seen], last[~is_seen]
    return joined(done)


def shortcuts(masks: Masks, ways: Ways) -> Ways:
    """The straight ways between any ends of some others in one patch."""
    ends = np.vstack([np.tile(ways.patch, 2), np.hstack([ways.start, ways.finish])])
    ends = ends[:, np.lexsort(ends[::-1])]
    ends = ends[:, changes(ends).any(axis=0)]
    patch, at = ends[0].astype(np.int64), ends[1:]
    following = np.arange(len(patch)) + 1
    last = np.minimum(np.searchsorted(patch, patch, "right"), following + _MOST_SHORTCUTS)
    a, b = ranges(following, last)
    tried = Ways(patch[a], at.take(a, axis=1), at.take(b, axis=1))
    return tried.take(_are_seen(masks, tried))


def _are_seen(masks: Masks, ways: Ways) -> Bools:
    root = masks.root[ways.patch]
    return masks.sees(masks.cell[root], masks.kind[root], ways.start, ways.finish)


def _bends(ways: Ways, gates: Floats, first: Ints, last: Ints) -> tuple[Bools, Ints, Floats]:
    """Which ways miss a gate of their range; and for those, the worst one and its nearer end."""
    way, gate = ranges(first, last)
    (x, y), ahead = ways.start[:, way], ways.finish - ways.start
    right, down = (ahead / np.hypot(*ahead).clip(1e-9))[:, way]
    aside = right * (gates[2, gate] - y) - down * (gates[:2, gate] - x)
    miss = np.maximum(-aside[0], aside[1])
    worst = best(way, miss, len(first))
    is_bent = np.append(miss, 0)[worst] > _TOLERANCE
    worst = worst[is_bent]
    gate, end = gate[worst], (aside[1, worst] == miss[worst]).astype(int)
    return is_bent, gate, np.array([gates[end, gate], gates[2, gate]])


def _gates(masks: Masks, run: Ints) -> tuple[Floats, Ints]:
    """The gates from runs to their roots, as rows of left x, right x and y; and how many for each.

    A gate lies along the middle of the run entered, between the samples that touch the one left.
    """
    count = len(run)
    way, ways, runs = np.arange(count), [], []
    while (goes_on := masks.parent[run] >= 0).any():
        way, run = way[goes_on], run[goes_on]
        ways.append(way)
        runs.append(run)
        run = masks.parent[run].astype(np.int64)
    way, child = (np.concatenate([np.empty(0, np.int64), *steps]) for steps in (ways, runs))
    child = child[np.argsort(way, kind="stable")]
    parent = masks.parent[child]
    low, high = masks.overlap(child, parent)
    ends = np.clip([low + 0.5, high - 0.5], masks.start[parent] + 0.5, masks.end[parent] - 0.5)
    ends = np.where(masks.row[parent] > masks.row[child], ends, ends[::-1])
    return np.vstack([ends, masks.row[parent] + 0.5]), np.bincount(way, minlength=count)
