"""Each coastal cell's mask: its runs, its patches, and in each patch a tree of ways to its hub."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.terrain.coasts.frames import Frames
from hexdb.terrain.coasts.runs import CoastRuns
from hexdb.terrain.coasts.sight import SPAN, Sight
from hexdb.terrain.groups import best, ranks, totals

MOST_RUNS = 32_000
"""In a cell, and the samples across it: they are stored as small integers."""


class Masks:
    """Runs are sorted by cell, row and start, and measured in samples from their cell's origin.

    A cell that is not coastal is one patch of each kind that it has, whose hub is its center.
    """

    def __init__(self, runs: CoastRuns) -> None:
        self.ids = runs.block.cells
        count = len(self.ids)
        left, right = _unwrapped(runs)
        across = _extreme(np.maximum, runs.cell, runs.across, count, 1)
        start, end = (np.rint(x * across[runs.cell]).astype(np.int64) for x in (left, right))
        (column, width), (row, _) = (
            _middle_and_extent(runs.cell, first, last, count)
            for first, last in ((start, end), (runs.row, runs.row + 1))
        )
        self.frames = Frames.fit(runs, column / across, row.astype(float), 1 / across)
        run_counts = np.bincount(runs.cell, minlength=count)
        self.is_coastal = runs.is_mixed & (np.maximum(run_counts, width) <= MOST_RUNS)

        # Of the other cells, only the runs that touch a coastal one are of use.
        pairs, is_kept = runs.touching(), self.is_coastal[runs.cell]
        pairs = pairs.compress(is_kept[pairs[0]] | is_kept[pairs[1]], axis=1)
        is_kept[pairs] = True
        order = np.flatnonzero(is_kept)
        keys = _key(runs.cell, runs.row - row[runs.cell], start - column[runs.cell])
        order = order[np.argsort(keys[order], kind="stable")]
        cell = self.cell = runs.cell[order]
        self.kind, self.row = runs.kind[order], runs.row[order] - row[cell]
        self.start, self.end = start[order] - column[cell], end[order] - column[cell]
        self._left, self._right = runs.left[order], runs.right[order]
        self.sees = Sight(cell, self.kind, self.row, self.start, self.end).sees

        place = np.empty(len(is_kept), np.int64)
        place[order] = np.arange(len(order))
        a, b = pairs = place[pairs]
        # In a cell that holds a pole, rows are cut where they close, and that is a contact too.
        is_own, is_stacked = cell[a] == cell[b], self.row[a] != self.row[b]
        self.contacts = pairs.compress(
            ~is_own | ~is_stacked & (self.end[a] != self.start[b]), axis=1
        )
        self._find_patches(
            pairs.compress(is_own & (is_stacked | (self.end[a] == self.start[b])), axis=1)
        )

    def _find_patches(self, pairs: Ints) -> None:
        size, (a, b) = len(self.cell), pairs
        _, labels = connected_components(coo_array((np.ones(len(a)), pairs), (size, size)), False)
        patch = np.where(self.is_coastal[self.cell], labels, size + 3 * self.cell + self.kind)
        _, self.patch = ranks(patch)
        count = self.patch.max() + 1

        # A patch's hub is the cell's center if it holds that, or else the middle of a wide run.
        length, middle = self.end - self.start, (self.start + self.end) / 2
        self.area = totals(self.patch, length.astype(float), count)
        mean_x, mean_y = (
            (totals(self.patch, length * along, count) / self.area)[self.patch]
            for along in (middle, self.row)
        )
        aspect = self.frames.aspect[self.cell]
        score = aspect * length / 4 - np.hypot(aspect * (middle - mean_x), self.row - mean_y)
        center_x, center_y = self.frames.to_samples(np.arange(len(self.ids)), self.frames.center)
        self.center_run = self._runs_at(np.flatnonzero(self.is_coastal), center_x, center_y)
        score[self.center_run[self.center_run >= 0]] = np.inf
        self.root = best(self.patch, score, count)
        cell = self.cell[self.root]
        self.is_central = ~self.is_coastal[cell] | (self.center_run[cell] == self.root)
        self.hubs = np.where(
            self.is_central,
            [center_x[cell], center_y[cell]],
            [middle[self.root], self.row[self.root] + 0.5],
        )

        # A way's length is taken as if it kept as near to the hub's column as it could.
        hub_x = self.hubs[0, self.patch]
        nearest = hub_x.clip(self.start, self.end)
        gate = hub_x[a].clip(*self.overlap(a, b))
        lengths = 1 + aspect[a] * (np.abs(nearest[a] - gate) + np.abs(nearest[b] - gate))
        self._depth, self.parent, _ = dijkstra(
            coo_array((lengths, pairs.astype(np.int32)), (size, size)).tocsr(),  # for SciPy 1.13
            directed=False,
            indices=self.root,
            return_predecessors=True,
            min_only=True,
        )
        self._loops = pairs.compress((self.parent[a] != b) & (self.parent[b] != a), axis=1)

    def loops(self, least_radii: float) -> Ints:
        """Pairs of runs where ways from a hub meet again, from either side of an island."""
        a, b = self._loops.copy()
        apart = np.arange(len(a))
        while len(apart := apart[a[apart] != b[apart]]):
            is_deeper = self._depth[a[apart]] > self._depth[b[apart]]
            a[apart], b[apart] = (
                np.where(climbs, self.parent[run[apart]], run[apart])
                for climbs, run in ((is_deeper, a), (~is_deeper, b))
            )
        lengths = self._depth[self._loops].sum(axis=0) - 2 * self._depth[a]
        radii = (self.frames.radius / self.frames.height)[self.cell[a]]
        return self._loops[:, lengths > least_radii * radii]

    def _runs_at(self, cells: Ints, x: Floats, y: Floats) -> Ints:
        """For each cell, the run that holds a point of it; -1 for the others, or if none does."""
        column, row = (np.floor(along[cells]).astype(np.int64) for along in (x, y))
        first, last = np.searchsorted(self.cell, [cells, cells + 1])
        row = row.clip(self.row[first], self.row[last - 1])  # a pole is at the very end of a row
        keys = _key(self.cell, self.row, self.start)
        run = np.searchsorted(keys, _key(cells, row, column), side="right") - 1
        found = np.full(len(self.ids), -1)
        holds = (self.cell[run] == cells) & (self.row[run] == row) & (column < self.end[run])
        found[cells[holds]] = run[holds]
        return found

    def overlap(self, a: Ints, b: Ints) -> tuple[Ints, Ints]:
        """The columns that touching runs of one cell share."""
        return np.maximum(self.start[a], self.start[b]), np.minimum(self.end[a], self.end[b])

    def meeting(self, run: Ints, other: Ints) -> tuple[Floats, Floats]:
        """The middle of the sample at which a run meets any other, and how long they touch."""
        left, right = self._left[run], self._right[run]
        first, last = np.maximum(left, self._left[other]), np.minimum(right, self._right[other])
        share = ((first + last) / 2 - left) / (right - left)
        share = np.where(first > last, left > 0, share)  # they meet where the rows close
        length = self.end[run] - self.start[run]
        x = self.start[run] + np.floor(share * length).clip(0, length - 1) + 0.5
        return x, np.maximum((last - first) / (right - left) * length, 1)


def _key(cell: Ints, row: Ints, column: Ints) -> Ints:
    return (cell * SPAN + row) * SPAN * SPAN + column


def _unwrapped(runs: CoastRuns) -> tuple[Floats, Floats]:
    """The ends of the runs, moved a whole turn where their cell lies across the first column."""
    period, count = runs.pixel_grid.period, len(runs.block)
    if not period:
        return runs.left, runs.right

    def reach(column: float) -> Bools:
        holds = (runs.left <= column) & (column <= runs.right)
        return np.bincount(runs.cell[holds], minlength=count) > 0

    is_cut = reach(0) & ~reach(period / 2)
    turn = period * (is_cut[runs.cell] & (runs.left > period / 2))
    return runs.left - turn, runs.right - turn


def _extreme(pick: np.ufunc, cell: Ints, values: Ints, count: int, default: int) -> Ints:
    found = np.full(count, default)
    found[cell] = values
    pick.at(found, cell, values)
    return found


def _middle_and_extent(cell: Ints, first: Ints, last: Ints, count: int) -> tuple[Ints, Ints]:
    low = _extreme(np.minimum, cell, first, count, first[0])
    high = _extreme(np.maximum, cell, last, count, last[0])
    return (low + high) // 2, high - low
